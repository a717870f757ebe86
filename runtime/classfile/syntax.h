// Tests untrusted text against the grammars of names and descriptors (JVMS 4.2 and 4.3).
#pragma once

#include "runtime/classfile/symbol.h"

#define MAX_ARRAY_DIMENSIONS 255

typedef enum : uint8_t {
    SYNTAX_FIELD_NAME,
    SYNTAX_METHOD_NAME,
    SYNTAX_CLASS_NAME, // Of a class, an interface or an array class.
    SYNTAX_FIELD_DESCRIPTOR,
    SYNTAX_METHOD_DESCRIPTOR,
} Syntax;

// Before Java 5, names had to be identifiers of the language.
bool syntax_matches(Syntax syntax, const Symbol *symbol, bool only_identifiers);
// Whether what is wrong with a descriptor lies between an L and its semicolon.
bool syntax_has_bad_class_name(const Symbol *descriptor);

// Whether the bytes are modified UTF-8. The oldest class files may encode a character in more bytes than it needs.
bool syntax_is_utf8(const uint8_t *bytes, size_t length, bool allows_overlong);
