// Parses and checks attributes (JVMS 4.7). While one is read, the parser's `end` is the attribute's own.
#include "runtime/classfile/parse/reader.h"

#define MAX_CODE_LENGTH 65535

// What Parser.seen records of a local variable.
enum { HAS_DESCRIPTOR = 1, HAS_SIGNATURE = 2 };

static const struct {
    uint8_t places;
    bool repeats;
} rules[] = {
#define X(name, places, since, repeats) [ATTRIBUTE_##name] = {places, repeats},
    ATTRIBUTES(X)
#undef X
};

static void parse_handlers(Parser *parser, Method *method) {
    method->handler_count = take_count(parser, sizeof(ExceptionHandler));
    if (method->handler_count == 0) return;
    ExceptionHandler *handlers = arena_array(parser->arena, ExceptionHandler, method->handler_count);
    for (ExceptionHandler *handler = handlers; handler < handlers + method->handler_count; handler++) {
        handler->start = take_u16(parser);
        handler->end = take_u16(parser);
        handler->handler = take_u16(parser);
        handler->catch_type = take_optional_index(parser, POOL_CLASS, "catch type");
        if (handler->start >= handler->end || handler->end > method->code_length) {
            REJECT(parser, "Illegal exception table range");
        }
        if (handler->handler >= method->code_length) REJECT(parser, "Illegal exception table handler");
    }
    method->handlers = handlers;
}

// A method that has a LocalVariableTable must list there each variable of its LocalVariableTypeTable.
static void match_local_variables(Parser *parser) {
    uint64_t unmatched = 0;
    bool has_table = false;
    MAP_EACH (entry, &parser->seen) {
        has_table |= entry->value & HAS_DESCRIPTOR;
        if (entry->value == HAS_SIGNATURE) unmatched = entry->key;
    }
    if (has_table && unmatched) {
        parser_fail(parser, "ClassFormatError", "LVTT entry for '%s' in class file %s does not match any LVT entry",
                    pool_symbol(parser->pool, (uint16_t)unmatched)->text, parser->class_name);
    }
    map_free(&parser->seen);
}

static void parse_code(Parser *parser, Method *method) {
    if (method->kind != METHOD_BYTECODE) REJECT(parser, "Code attribute in native or abstract methods");
    // The very first class files had narrower counts here.
    bool is_narrow = parser->version == VERSION_OLDEST && parser->klass->minor_version <= 2;
    method->max_stack = is_narrow ? take_u8(parser) : take_u16(parser);
    method->max_locals = is_narrow ? take_u8(parser) : take_u16(parser);
    method->code_length = is_narrow ? take_u16(parser) : take_u32(parser);
    if (method->max_locals < method->argument_slots) REJECT(parser, "Arguments can't fit into locals");
    if (method->code_length == 0 || method->code_length > MAX_CODE_LENGTH) {
        REJECT(parser, "Invalid method Code length %u", method->code_length);
    }
    method->code = take_bytes(parser, method->code_length);
    parse_handlers(parser, method);
    if (!parser->is_strict) {
        method->code_attributes.bytes = take_bytes(parser, parser->end - parser->at);
        return;
    }
    method->code_attributes = parse_attributes(parser, &(AttributeOwner){IN_CODE, .method = method});
    match_local_variables(parser);
}

static bool is_loadable(PoolTag tag) {
    return (tag >= POOL_INTEGER && tag <= POOL_STRING) || (tag >= POOL_METHOD_HANDLE && tag <= POOL_DYNAMIC);
}

static void parse_bootstrap_methods(Parser *parser) {
    Pool *pool = parser->pool;
    pool->bootstrap_count = take_count(parser, 4);
    if (pool->bootstrap_count < parser->bootstraps_needed) REJECT(parser, "Short length on BootstrapMethods");
    pool->bootstraps = arena_array(parser->arena, BootstrapMethod, MAX(pool->bootstrap_count, 1));
    for (uint32_t i = 0; i < pool->bootstrap_count; i++) {
        uint16_t handle = take_index(parser, POOL_METHOD_HANDLE, "bootstrap method");
        uint16_t count = take_count(parser, 2);
        uint16_t *arguments = arena_array(parser->arena, uint16_t, count);
        for (uint32_t j = 0; j < count; j++) {
            arguments[j] = take_u16(parser);
            if (!is_loadable(tag_at(parser, arguments[j]))) {
                REJECT(parser, "argument_index %u has bad constant type", arguments[j]);
            }
        }
        pool->bootstraps[i] = (BootstrapMethod){handle, count, arguments};
    }
    if (parser->at != parser->end) REJECT(parser, "Bad length on BootstrapMethods");
}

static void check_constant_value(Parser *parser, const Field *field) {
    static const PoolTag tags[T_COUNT] = {
        [T_INT] = POOL_INTEGER,   [T_LONG] = POOL_LONG,  [T_FLOAT] = POOL_FLOAT,
        [T_DOUBLE] = POOL_DOUBLE, [T_REF] = POOL_STRING,
    };
    ASSERT(field);
    uint16_t index = take_u16(parser);
    if (index == 0 || index >= parser->pool->count) {
        REJECT(parser, "Bad initial value index %u in ConstantValue attribute", index);
    }
    bool fits = tag_at(parser, index) == tags[type_widened(field->type)];
    if (field->type == T_REF && (!fits || field->descriptor != SYMBOL("Ljava/lang/String;"))) {
        REJECT(parser, "Bad string initial value");
    }
    if (!fits) REJECT(parser, "Inconsistent constant value type");
}

static void check_line_numbers(Parser *parser, const Method *method) {
    for (uint32_t count = take_count(parser, 4); count > 0; count--) {
        if (read_u16(take_bytes(parser, 4)) >= method->code_length) REJECT(parser, "Invalid pc in LineNumberTable");
    }
}

static void check_local_variable(Parser *parser, const Method *method, uint64_t table) {
    uint32_t start = take_u16(parser), length = take_u16(parser);
    uint16_t name = take_index(parser, POOL_UTF8, "local variable name");
    uint16_t type = take_index(parser, POOL_UTF8, "local variable signature");
    uint32_t slot = take_u16(parser), last_slot = slot;
    if (start >= method->code_length) REJECT(parser, "Invalid start_pc %u in %s", start, parser->attribute);
    if (start + length > method->code_length) REJECT(parser, "Invalid length %u in %s", length, parser->attribute);
    check_name(parser, SYNTAX_FIELD_NAME, name);
    if (table == HAS_DESCRIPTOR) {
        check_field_type(parser, "Field", name, type);
        char letter = pool_symbol(parser->pool, type)->text[0];
        if (letter == 'J' || letter == 'D') last_slot++;
    }
    if (last_slot >= method->max_locals) REJECT(parser, "Invalid index %u in %s", slot, parser->attribute);
    if (parser->version < VERSION_JAVA_5) return;
    MapEntry *entry = map_insert(&parser->seen, (uint64_t)(start << 16 | length) << 32 | slot << 16 | name);
    if (entry->value & table) {
        REJECT(parser, "Duplicated %s attribute entry for '%s'", parser->attribute,
               pool_symbol(parser->pool, name)->text);
    }
    entry->value |= table;
}

static void check_inner_classes(Parser *parser) {
    for (uint32_t count = take_count(parser, 8); count > 0; count--) {
        uint64_t inner = take_index(parser, POOL_CLASS, "inner class");
        uint64_t outer = take_optional_index(parser, POOL_CLASS, "outer class");
        uint64_t name = take_optional_index(parser, POOL_UTF8, "inner class name");
        uint16_t access = take_u16(parser);
        check_class_access(parser, access);
        if (outer && pool_symbol(parser->pool, outer)->text[0] == '[') {
            REJECT(parser, "Outer class is an array class");
        }
        if (inner == outer) REJECT(parser, "Class is both outer and inner class");
        bool is_repeated = map_insert(&parser->seen, inner << 48 | outer << 32 | name << 16 | access)->value++;
        if (is_repeated && parser->version >= VERSION_JAVA_5)
            REJECT(parser, "Duplicate entry in InnerClasses attribute");
    }
    map_free(&parser->seen);
    if (parser->version < VERSION_JAVA_5) parser->at = parser->end;
}

static void check_class_entry(Parser *parser, const char *role) {
    uint16_t index = take_u16(parser);
    if (tag_at(parser, index) != POOL_CLASS)
        REJECT(parser, "%s class_info_index %u has bad constant type", role, index);
}

static void check_class_list(Parser *parser, const char *role) {
    for (uint32_t count = take_count(parser, 2); count > 0; count--) check_class_entry(parser, role);
}

static void check_record(Parser *parser) {
    for (uint32_t count = take_count(parser, 6); count > 0; count--) {
        uint16_t name = take_index(parser, POOL_UTF8, "name in Record attribute");
        uint16_t descriptor = take_index(parser, POOL_UTF8, "descriptor in Record attribute");
        check_name(parser, SYNTAX_FIELD_NAME, name);
        check_field_type(parser, "Field", name, descriptor);
        parse_attributes(parser, &(AttributeOwner){IN_COMPONENT});
    }
}

// Checks an attribute that is read later, if at all.
static void check_attribute(Parser *parser, AttributeKind kind, const AttributeOwner *owner) {
    switch (kind) {
    case ATTRIBUTE_ConstantValue: check_constant_value(parser, owner->field); break;
    case ATTRIBUTE_LineNumberTable: check_line_numbers(parser, owner->method); break;
    case ATTRIBUTE_LocalVariableTable:
    case ATTRIBUTE_LocalVariableTypeTable:
        for (uint32_t count = take_count(parser, 10); count > 0; count--) {
            check_local_variable(parser, owner->method,
                                 kind == ATTRIBUTE_LocalVariableTable ? HAS_DESCRIPTOR : HAS_SIGNATURE);
        }
        break;
    case ATTRIBUTE_MethodParameters: take_bytes(parser, (size_t)4 * take_u8(parser)); break;
    case ATTRIBUTE_SourceFile:
    case ATTRIBUTE_Signature: take_index(parser, POOL_UTF8, parser->attribute); break;
    case ATTRIBUTE_InnerClasses: check_inner_classes(parser); break;
    case ATTRIBUTE_EnclosingMethod:
        take_index(parser, POOL_CLASS, "enclosing class");
        take_optional_index(parser, POOL_NAME_AND_TYPE, "enclosing method");
        break;
    case ATTRIBUTE_NestHost: check_class_entry(parser, "Nest-host"); break;
    case ATTRIBUTE_PermittedSubclasses:
        if (parser->klass->access & ACC_FINAL) REJECT(parser, "PermittedSubclasses attribute in final class");
        check_class_list(parser, "Permitted subclass");
        break;
    case ATTRIBUTE_NestMembers: check_class_list(parser, "Nest member"); break;
    case ATTRIBUTE_Exceptions: check_class_list(parser, "Exception"); break;
    case ATTRIBUTE_Record: check_record(parser); break;
    case ATTRIBUTE_Synthetic:
    case ATTRIBUTE_Deprecated: break;
    default: parser->at = parser->end;
    }
}

static void parse_attribute(Parser *parser, AttributeKind kind, const AttributeOwner *owner) {
    if (kind == ATTRIBUTE_Synthetic && owner->access) *owner->access |= ACC_SYNTHETIC;
    if (kind == ATTRIBUTE_ConstantValue && owner->field && parser->end - parser->at >= 2)
        owner->field->constant = read_u16(parser->at);
    if (kind == ATTRIBUTE_Record) parser->klass->is_record = true;
    if (kind == ATTRIBUTE_RuntimeVisibleAnnotations && owner->hints) parse_hints(parser, owner);
    if (kind == ATTRIBUTE_Code) {
        parse_code(parser, owner->method);
    } else if (kind == ATTRIBUTE_BootstrapMethods) {
        parse_bootstrap_methods(parser);
    } else if (parser->is_strict) {
        check_attribute(parser, kind, owner);
    } else {
        return;
    }
    if (parser->at != parser->end) REJECT(parser, "Wrong %s attribute length", parser->attribute);
}

static AttributeKind kind_at(Parser *parser, uint16_t name, AttributePlace place) {
    AttributeKind *kind = &parser->facts[name].attribute;
    if (*kind == ATTRIBUTE_UNKNOWN) *kind = attribute_kind(pool_symbol(parser->pool, name), parser->version);
    return rules[*kind].places & place ? *kind : ATTRIBUTE_UNKNOWN;
}

// Whether the attribute's contents have one possible size, and it claims another.
static bool has_wrong_size(AttributeKind kind, uint32_t length) {
    if (kind == ATTRIBUTE_EnclosingMethod) return length != 4;
    return (kind == ATTRIBUTE_NestHost || kind == ATTRIBUTE_SourceFile || kind == ATTRIBUTE_Signature) && length != 2;
}

static void check_company(Parser *parser, AttributeKind kind, uint32_t present, const AttributeOwner *owner) {
    if ((present & 1U << kind) && !rules[kind].repeats) {
        const char *place = owner->field ? " for field" : "";
        if (owner->place == IN_METHOD && kind >= ATTRIBUTE_Signature) place = " for method";
        REJECT(parser, "Multiple %s attributes%s", parser->attribute, place);
    }
    if (kind == ATTRIBUTE_NestMembers && (present & 1U << ATTRIBUTE_NestHost)) {
        REJECT(parser, "Conflicting NestHost and NestMembers attributes");
    }
    if (kind == ATTRIBUTE_NestHost && (present & 1U << ATTRIBUTE_NestMembers)) {
        REJECT(parser, "Conflicting NestMembers and NestHost attributes");
    }
}

Attributes parse_attributes(Parser *parser, const AttributeOwner *owner) {
    const uint8_t *start = parser->at, *outer_end = parser->end;
    const char *outer_name = parser->attribute;
    uint32_t count = take_u16(parser), present = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t name = take_index(parser, POOL_UTF8, "attribute name");
        uint32_t length = take_u32(parser);
        AttributeKind kind = kind_at(parser, name, owner->place);
        const char *text = pool_symbol(parser->pool, name)->text;
        if (has_wrong_size(kind, length)) REJECT(parser, "Wrong %s attribute length %u", text, length);
        const uint8_t *contents = take_bytes(parser, length), *end = parser->at;
        if (kind == ATTRIBUTE_UNKNOWN) continue;
        parser->attribute = text;
        check_company(parser, kind, present, owner);
        present |= 1U << kind;
        parser->at = contents;
        parser->end = end;
        parse_attribute(parser, kind, owner);
        parser->at = end;
        parser->end = outer_end;
        parser->attribute = outer_name;
    }
    return (Attributes){count ? start : NULL};
}
