// Picks the JDK's internal annotations out of an attribute (JVMS 4.7.16).
#include "runtime/classfile/parse/reader.h"

#define DEEPEST_NESTING 64

typedef struct {
    const uint8_t *at, *end;
} Cursor;

// Past the end this yields zeros, which end every loop.
static uint32_t next(Cursor *cursor, int size) {
    if (cursor->end - cursor->at < size) {
        cursor->at = cursor->end;
        return 0;
    }
    cursor->at += size;
    return size == 1 ? cursor->at[-1] : read_u16(cursor->at - 2);
}

// Skips a count and that many element values, each after its name if they are an annotation's.
static void skip_values(Cursor *cursor, bool are_named, int depth) {
    if (depth > DEEPEST_NESTING) cursor->at = cursor->end;
    for (uint32_t count = next(cursor, 2); count > 0 && cursor->at < cursor->end; count--) {
        if (are_named) next(cursor, 2);
        uint32_t tag = next(cursor, 1);
        if (tag != '[') next(cursor, 2);
        if (tag == 'e') next(cursor, 2);
        if (tag == '[' || tag == '@') skip_values(cursor, tag == '@', depth + 1);
    }
}

static uint16_t hint_of(const Symbol *type) {
    static struct {
        const char *descriptor;
        uint16_t hint;
        const Symbol *_Atomic symbol;
    } annotations[] = {
        {"Ljdk/internal/vm/annotation/ForceInline;", HINT_FORCE_INLINE},
        {"Ljdk/internal/vm/annotation/IntrinsicCandidate;", HINT_INTRINSIC},
        {"Ljdk/internal/vm/annotation/Hidden;", HINT_HIDDEN},
        {"Ljdk/internal/vm/annotation/DontInline;", HINT_DONT_INLINE},
        {"Ljdk/internal/vm/annotation/Stable;", HINT_STABLE},
        {"Ljdk/internal/vm/annotation/Contended;", HINT_CONTENDED},
        {"Ljdk/internal/vm/annotation/ReservedStackAccess;", HINT_RESERVED_STACK},
        {"Ljdk/internal/reflect/CallerSensitive;", HINT_CALLER_SENSITIVE},
        {"Ljava/lang/invoke/LambdaForm$Compiled;", HINT_LAMBDA_FORM},
        {"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", HINT_SCOPED},
    };
    for (size_t i = 0; i < COUNT_OF(annotations); i++) {
        if (!annotations[i].symbol) annotations[i].symbol = symbol_from(annotations[i].descriptor);
        if (annotations[i].symbol == type) return annotations[i].hint;
    }
    return 0;
}

// The UTF8 entry that is the only element of the annotation, or zero if it is absent or empty.
static uint16_t group_name(const Parser *parser, Cursor cursor) {
    if (next(&cursor, 2) != 1) return 0;
    next(&cursor, 2);
    uint32_t tag = next(&cursor, 1), name = next(&cursor, 2);
    return tag == 's' && tag_at(parser, name) == POOL_UTF8 && pool_symbol(parser->pool, name)->length ? name : 0;
}

void parse_hints(const Parser *parser, const AttributeOwner *owner) {
    const ParseRequest *request = parser->request;
    uint16_t honoured = (request->is_privileged ? ~HINT_CONTENDED : 0) | (request->allows_padding ? HINT_CONTENDED : 0);
    Cursor cursor = {parser->at, parser->end};
    for (uint32_t count = honoured ? next(&cursor, 2) : 0; count > 0; count--) {
        uint32_t type = next(&cursor, 2);
        if (tag_at(parser, type) != POOL_UTF8) break;
        uint16_t hint = hint_of(pool_symbol(parser->pool, type)) & honoured;
        *owner->hints |= hint;
        if (hint == HINT_CONTENDED && owner->field) owner->field->contention_group = group_name(parser, cursor);
        skip_values(&cursor, true, 0);
    }
}
