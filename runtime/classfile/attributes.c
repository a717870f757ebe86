// Reads the attributes of a class that has been parsed.
#include "runtime/classfile/attributes.h"

AttributeKind attribute_kind(const Symbol *name, uint16_t major_version) {
#define X(id, places, since, repeats) \
    if (name == SYMBOL(#id)) return major_version >= (since) ? ATTRIBUTE_##id : ATTRIBUTE_UNKNOWN;
    ATTRIBUTES(X)
#undef X
    return ATTRIBUTE_UNKNOWN;
}

// Finds the next attribute of this name among those that `remaining` counts, and moves the cursor past it.
static Attribute find_next(const Class *klass, const uint8_t **cursor, uint32_t *remaining, const Symbol *name) {
    while (*remaining > 0) {
        const uint8_t *header = *cursor;
        Attribute attribute = {header + 6, read_u32(header + 2)};
        *cursor = attribute.bytes + attribute.length;
        --*remaining;
        if (pool_symbol(&klass->pool, read_u16(header)) == name) return attribute;
    }
    return (Attribute){0};
}

Attribute attribute_find(const Class *klass, Attributes attributes, const Symbol *name) {
    if (!attributes.bytes) return (Attribute){0};
    const uint8_t *cursor = attributes.bytes + 2;
    uint32_t remaining = read_u16(attributes.bytes);
    Attribute found = find_next(klass, &cursor, &remaining, name);
    bool is_too_new = found.bytes && attribute_kind(name, klass->major_version) != attribute_kind(name, UINT16_MAX);
    return is_too_new ? (Attribute){0} : found;
}

bool attribute_lists_class(const Class *klass, Attribute attribute, const Symbol *name) {
    for (uint32_t at = 2; at < attribute.length; at += 2) {
        if (pool_symbol(&klass->pool, read_u16(attribute.bytes + at)) == name) return true;
    }
    return false;
}

uint16_t class_nesting(const Class *klass, int column, uint16_t otherwise) {
    Attribute table = attribute_find(klass, klass->attributes, SYMBOL("InnerClasses"));
    for (uint32_t at = 2; at < table.length; at += 2 * INNER_COLUMNS) {
        uint16_t inner = read_u16(table.bytes + at);
        if (inner && pool_symbol(&klass->pool, inner) == klass->name)
            return read_u16(table.bytes + at + (2 * (size_t)column));
    }
    return otherwise;
}

int method_line_number(const Method *method, int bci) {
    if (!method->code_attributes.bytes) return -1;
    const uint8_t *cursor = method->code_attributes.bytes + 2;
    uint32_t remaining = read_u16(method->code_attributes.bytes);
    int line = -1, closest = 0;
    for (;;) {
        Attribute table = find_next(method->holder, &cursor, &remaining, SYMBOL("LineNumberTable"));
        if (!table.bytes) return line;
        for (uint32_t at = 2; at < table.length; at += 4) {
            int start = read_u16(table.bytes + at);
            if (start > bci || start < closest) continue;
            closest = start;
            line = read_u16(table.bytes + at + 2);
            if (start == bci) return line;
        }
    }
}

const Symbol *class_source_file(const Class *klass) {
    Attribute attribute = attribute_find(klass, klass->attributes, SYMBOL("SourceFile"));
    return attribute.bytes ? pool_symbol(&klass->pool, read_u16(attribute.bytes)) : NULL;
}
