// Parses the constant pool (JVMS 4.4), and checks the names and descriptors in it.
#include "runtime/classfile/parse/reader.h"
#include "runtime/classfile/reference_kind.h"

enum { TAG_MODULE = 19, TAG_PACKAGE = 20 };

#define LAST_VERSION_WITH_OVERLONG_UTF8 47

static bool matches(Parser *parser, Syntax syntax, uint16_t index) {
    if (!parser->is_strict || parser->facts[index].checked & 1 << syntax) return true;
    if (!syntax_matches(syntax, pool_symbol(parser->pool, index), parser->version < VERSION_JAVA_5)) return false;
    parser->facts[index].checked |= 1 << syntax;
    return true;
}

void check_name(Parser *parser, Syntax syntax, uint16_t name) {
    if (matches(parser, syntax, name)) return;
    const char *text = pool_symbol(parser->pool, name)->text;
    if (syntax == SYNTAX_CLASS_NAME) REJECT(parser, "Illegal class name \"%s\"", text);
    parser_fail(parser, "ClassFormatError", "Illegal %s name \"%s\" in class %s",
                syntax == SYNTAX_FIELD_NAME ? "field" : "method", text, parser->class_name);
}

static _Noreturn void reject_type(Parser *parser, const char *kind, uint16_t name, uint16_t descriptor) {
    if (parser->version >= VERSION_JAVA_5 && syntax_has_bad_class_name(pool_symbol(parser->pool, descriptor))) {
        REJECT(parser, "Class name is empty or contains illegal character in descriptor");
    }
    parser_fail(parser, "ClassFormatError", "%s \"%s\" in class %s has illegal signature \"%s\"", kind,
                pool_symbol(parser->pool, name)->text, parser->class_name, pool_symbol(parser->pool, descriptor)->text);
}

void check_field_type(Parser *parser, const char *kind, uint16_t name, uint16_t descriptor) {
    if (!matches(parser, SYNTAX_FIELD_DESCRIPTOR, descriptor)) reject_type(parser, kind, name, descriptor);
}

void check_method_type(Parser *parser, uint16_t name, uint16_t descriptor) {
    if (!parser->is_strict) return;
    const Symbol *method = pool_symbol(parser->pool, name), *type = pool_symbol(parser->pool, descriptor);
    bool is_legal = matches(parser, SYNTAX_METHOD_DESCRIPTOR, descriptor);
    if (is_legal && method->text[0] == '<') is_legal = type->text[type->length - 1] == 'V';
    if (is_legal && method == SYMBOL("<clinit>") && parser->version >= VERSION_JAVA_7) is_legal = type == SYMBOL("()V");
    if (!is_legal) reject_type(parser, "Method", name, descriptor);
}

static void take_text(Parser *parser, PoolEntry *entry) {
    entry->text = -(intptr_t)parser->at;
    uint16_t length = take_u16(parser);
    const uint8_t *bytes = take_bytes(parser, length);
    if (parser->is_strict && !syntax_is_utf8(bytes, length, parser->version <= LAST_VERSION_WITH_OVERLONG_UTF8)) {
        REJECT(parser, "Illegal UTF8 string in constant pool");
    }
}

typedef struct {
    SymbolRequest requests[64];
    size_t count;
} Batch;

static void batch_finish(const Parser *parser, Batch *batch) {
    symbols_hold_all(parser->request->symbols, batch->requests, batch->count);
    batch->count = 0;
}

static inline void batch_add(const Parser *parser, Batch *batch, uint32_t index) {
    if (tag_at(parser, index) != POOL_UTF8 || parser->pool->entries[index].text >= 0) return;
    PoolEntry *entry = &parser->pool->entries[index];
    const uint8_t *length = (const uint8_t *)-entry->text;
    batch->requests[batch->count++] = (SymbolRequest){(const char *)length + 2, read_u16(length), &entry->symbol};
    if (batch->count == COUNT_OF(batch->requests)) batch_finish(parser, batch);
}

static bool interns_on_demand(const Parser *parser) {
    return parser->request->is_lasting && !parser->is_strict && !parser->request->symbols;
}

static void intern_all(const Parser *parser) {
    Batch batch;
    batch.count = 0;
    for (uint32_t i = 1; i < parser->pool->count; i++) batch_add(parser, &batch, i);
    batch_finish(parser, &batch);
}

void intern_member_names(Parser *parser, uint32_t count) {
    if (!interns_on_demand(parser)) return;
    const uint8_t *start = parser->at;
    Batch batch;
    batch.count = 0;
    for (; count > 0; count--) {
        take_u16(parser);
        batch_add(parser, &batch, take_u16(parser));
        batch_add(parser, &batch, take_u16(parser));
        for (uint32_t attributes = take_u16(parser); attributes > 0; attributes--) {
            take_u16(parser);
            take_bytes(parser, take_u32(parser));
        }
    }
    batch_finish(parser, &batch);
    parser->at = start;
}

static void parse_entry(Parser *parser, uint8_t tag, PoolEntry *entry) {
    if (tag >= POOL_METHOD_HANDLE && tag <= POOL_INVOKE_DYNAMIC &&
        parser->version < (tag == POOL_DYNAMIC ? VERSION_JAVA_11 : VERSION_JAVA_7)) {
        REJECT(parser, "Class file version does not support constant tag %u", tag);
    }
    switch (tag) {
    case POOL_UTF8: take_text(parser, entry); break;
    case POOL_INTEGER:
    case POOL_FLOAT: entry->number.i = (int32_t)take_u32(parser); break;
    case POOL_LONG:
    case POOL_DOUBLE: {
        const uint8_t *bytes = take_bytes(parser, 8);
        entry->number.j = (int64_t)((uint64_t)read_u32(bytes) << 32 | read_u32(bytes + 4));
        break;
    }
    case POOL_CLASS:
    case POOL_STRING:
    case POOL_METHOD_TYPE: entry->first = take_u16(parser); break;
    case POOL_FIELD:
    case POOL_METHOD:
    case POOL_INTERFACE_METHOD:
    case POOL_NAME_AND_TYPE:
    case POOL_METHOD_HANDLE:
    case POOL_DYNAMIC:
    case POOL_INVOKE_DYNAMIC:
        entry->first = tag == POOL_METHOD_HANDLE ? take_u8(parser) : take_u16(parser);
        entry->second = take_u16(parser);
        break;
    default:
        if ((tag != TAG_MODULE && tag != TAG_PACKAGE) || parser->version < VERSION_JAVA_9) {
            REJECT(parser, "Unknown constant tag %u", tag);
        }
        // A module-info gets another error, once its access flags show what it is.
        parser->module_tag = tag;
        take_u16(parser);
    }
}

static void expect(Parser *parser, uint16_t index, PoolTag tag) {
    if (tag_at(parser, index) != tag) REJECT(parser, "Invalid constant pool index %u", index);
}

static PoolTag method_handle_target(Parser *parser, uint32_t index) {
    const PoolEntry *entry = &parser->pool->entries[index];
    if (entry->first < REF_GET_FIELD || entry->first > REF_INVOKE_INTERFACE) {
        REJECT(parser, "Bad method handle kind at constant pool index %u", index);
    }
    if (entry->first <= REF_PUT_STATIC) return POOL_FIELD;
    if (entry->first == REF_INVOKE_INTERFACE) return POOL_INTERFACE_METHOD;
    bool takes_either =
        (entry->first == REF_INVOKE_STATIC || entry->first == REF_INVOKE_SPECIAL) && parser->version >= VERSION_JAVA_8;
    return takes_either && tag_at(parser, entry->second) == POOL_INTERFACE_METHOD ? POOL_INTERFACE_METHOD : POOL_METHOD;
}

static void check_operands(Parser *parser, uint32_t index) {
    const PoolEntry *entry = &parser->pool->entries[index];
    switch (parser->pool->tags[index]) {
    case POOL_NAME_AND_TYPE: expect(parser, entry->second, POOL_UTF8); __attribute__((fallthrough));
    case POOL_CLASS:
    case POOL_STRING:
    case POOL_METHOD_TYPE: expect(parser, entry->first, POOL_UTF8); break;
    case POOL_FIELD:
    case POOL_METHOD:
    case POOL_INTERFACE_METHOD:
        expect(parser, entry->first, POOL_CLASS);
        expect(parser, entry->second, POOL_NAME_AND_TYPE);
        break;
    case POOL_METHOD_HANDLE: expect(parser, entry->second, method_handle_target(parser, index)); break;
    case POOL_DYNAMIC:
    case POOL_INVOKE_DYNAMIC:
        parser->bootstraps_needed = MAX(parser->bootstraps_needed, entry->first + 1U);
        expect(parser, entry->second, POOL_NAME_AND_TYPE);
        break;
    default: break;
    }
}

static void check_member(Parser *parser, const PoolEntry *name_and_type, bool is_method) {
    check_name(parser, is_method ? SYNTAX_METHOD_NAME : SYNTAX_FIELD_NAME, name_and_type->first);
    if (is_method) {
        check_method_type(parser, name_and_type->first, name_and_type->second);
    } else {
        check_field_type(parser, "Field", name_and_type->first, name_and_type->second);
    }
}

static void check_handle_name(Parser *parser, const PoolEntry *handle) {
    const Pool *pool = parser->pool;
    const Symbol *name = pool_member_name(pool, handle->second);
    const uint16_t name_index = pool->entries[pool->entries[handle->second].second].first;
    if (handle->first == REF_NEW_INVOKE_SPECIAL) {
        if (name != SYMBOL("<init>")) REJECT(parser, "Bad constructor name at constant pool index %u", name_index);
    } else if (handle->first >= REF_INVOKE_VIRTUAL && name->text[0] == '<') {
        REJECT(parser, "Bad method name at constant pool index %u", name_index);
    }
}

static void check_texts(Parser *parser, uint32_t index) {
    const Pool *pool = parser->pool;
    const PoolEntry *entry = &pool->entries[index];
    switch (pool->tags[index]) {
    case POOL_CLASS: check_name(parser, SYNTAX_CLASS_NAME, entry->first); break;
    case POOL_NAME_AND_TYPE: check_member(parser, entry, pool_symbol(pool, entry->second)->text[0] == '('); break;
    case POOL_FIELD:
    case POOL_DYNAMIC: check_member(parser, &pool->entries[entry->second], false); break;
    case POOL_METHOD:
        if (pool_member_name(pool, index) == SYMBOL("<clinit>")) {
            REJECT(parser, "Bad method name at constant pool index %u", pool->entries[entry->second].first);
        }
        __attribute__((fallthrough));
    case POOL_INTERFACE_METHOD:
    case POOL_INVOKE_DYNAMIC: check_member(parser, &pool->entries[entry->second], true); break;
    case POOL_METHOD_TYPE: check_method_type(parser, entry->first, entry->first); break;
    case POOL_METHOD_HANDLE: check_handle_name(parser, entry); break;
    default: break;
    }
}

void parse_pool(Parser *parser) {
    Pool *pool = parser->pool;
    pool->count = take_u16(parser);
    if (pool->count == 0) REJECT(parser, "Illegal constant pool size 0");
    pool->tags = arena_array(parser->arena, PoolTag, pool->count + 1);
    pool->entries = arena_array(parser->arena, PoolEntry, pool->count + 1);
    parser->facts = arena_array(parser->arena, TextFacts, pool->count);
    for (uint32_t i = 1; i < pool->count; i++) {
        uint8_t tag = pool->tags[i] = take_u8(parser);
        parse_entry(parser, tag, &pool->entries[i]);
        if ((tag == POOL_LONG || tag == POOL_DOUBLE) && ++i == pool->count) {
            REJECT(parser, "Invalid constant pool entry %u", i - 1);
        }
    }
    if (!interns_on_demand(parser)) intern_all(parser);
    if (!parser->is_strict) return;
    for (uint32_t i = 1; i < pool->count; i++) check_operands(parser, i);
    for (uint32_t i = 1; i < pool->count; i++) check_texts(parser, i);
}
