// What the parts of the parser share. A failure jumps straight out of the parser, so none of these returns one.
#pragma once

#include "base/map.h"
#include "runtime/classfile/attributes.h"
#include "runtime/classfile/syntax.h"

#include <setjmp.h>

// What is known of a UTF8 entry, so that a long one that is used many times is still read once.
typedef struct {
    uint32_t argument_types; // One past where a method descriptor's list starts in the ClassFile, or zero.
    uint16_t parameter_slots;
    BasicType result_type;
    uint8_t checked; // A bit for each Syntax that it matches.
    AttributeKind attribute;
} TextFacts;

typedef struct {
    const ParseRequest *request;
    Arena *arena;
    ClassFile *file;
    Class *klass;
    Pool *pool;
    uint16_t version;
    bool is_strict;
    const uint8_t *at, *end;
    const char *attribute;  // The name of the one that `end` belongs to, or NULL.
    const char *class_name; // For messages.
    TextFacts *facts;
    uint8_t module_tag; // A tag that was seen and that only module-info may have.
    uint32_t bootstraps_needed;
    Map seen; // For finding duplicates. Whoever uses it leaves it empty.
    jmp_buf escape;
} Parser;

_Noreturn void parser_fail(Parser *parser, const char *error, const char *format, ...) PRINTF_LIKE(3);
// A ClassFormatError whose message goes on to name the class file.
#define REJECT(parser, format, ...) \
    parser_fail(parser, "ClassFormatError", format " in class file %s", ##__VA_ARGS__, (parser)->class_name)
_Noreturn void parser_overrun(Parser *parser);

static inline const uint8_t *take_bytes(Parser *parser, size_t length) {
    if (UNLIKELY(length > (size_t)(parser->end - parser->at))) parser_overrun(parser);
    parser->at += length;
    return parser->at - length;
}

static inline uint8_t take_u8(Parser *parser) {
    return *take_bytes(parser, 1);
}

static inline uint16_t take_u16(Parser *parser) {
    return read_u16(take_bytes(parser, 2));
}

static inline uint32_t take_u32(Parser *parser) {
    return read_u32(take_bytes(parser, 4));
}

// Takes the count of a table, which must have room for that many entries of at least this size.
static inline uint16_t take_count(Parser *parser, size_t entry_size) {
    uint16_t count = take_u16(parser);
    if (count * entry_size > (size_t)(parser->end - parser->at)) parser_overrun(parser);
    return count;
}

static inline PoolTag tag_at(const Parser *parser, uint32_t index) {
    return index < parser->pool->count ? parser->pool->tags[index] : POOL_UNUSED;
}

// `what` says what the index is for, such as "field name".
static inline uint16_t take_index(Parser *parser, PoolTag tag, const char *what) {
    uint16_t index = take_u16(parser);
    if (tag_at(parser, index) != tag) REJECT(parser, "Invalid constant pool index %u for %s", index, what);
    return index;
}

// The same for an index that may be zero.
static inline uint16_t take_optional_index(Parser *parser, PoolTag tag, const char *what) {
    return parser->end - parser->at >= 2 && read_u16(parser->at) == 0 ? take_u16(parser)
                                                                      : take_index(parser, tag, what);
}

void parse_pool(Parser *parser);
// Looks ahead at this many fields or methods, to intern their names and descriptors in one batch.
void intern_member_names(Parser *parser, uint32_t count);
// These take the indices of UTF8 entries. `kind` is "Field" or the like.
void check_name(Parser *parser, Syntax syntax, uint16_t name);
void check_field_type(Parser *parser, const char *kind, uint16_t name, uint16_t descriptor);
void check_method_type(Parser *parser, uint16_t name, uint16_t descriptor);

// Each returns the flags that count.
uint16_t check_class_access(Parser *parser, uint16_t access);
uint16_t check_field_access(Parser *parser, uint16_t access);
uint16_t check_method_access(Parser *parser, uint16_t access, const Symbol *name);

// What a run of attributes belongs to. The members that do not apply are NULL.
typedef struct {
    AttributePlace place;
    uint16_t *access, *hints;
    Field *field;
    Method *method;
} AttributeOwner;

Attributes parse_attributes(Parser *parser, const AttributeOwner *owner);

// Notes the hints in a RuntimeVisibleAnnotations attribute, and consumes nothing. It is no error for one to be
// malformed.
void parse_hints(const Parser *parser, const AttributeOwner *owner);
