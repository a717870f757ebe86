// Tests untrusted text against the grammars of names and descriptors.
// Each skip function returns the end of what starts at its argument, or NULL if that is malformed.
#include "runtime/classfile/syntax.h"

#include "runtime/classfile/descriptor.h"

#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c, bool only_identifiers) {
    if (!only_identifiers) return c != '\0' && c != '.' && c != ';' && c != '[' && c != '/';
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' || (c & 0x80);
}

static const char *skip_name(const char *start, bool only_identifiers) {
    const char *at = start;
    while (is_name_character(*at, only_identifiers)) at++;
    return at == start ? NULL : at;
}

static const char *skip_class_name(const char *at, bool only_identifiers) {
    for (;;) {
        at = skip_name(at, only_identifiers);
        if (!at || *at != '/') return at;
        at++;
    }
}

static const char *skip_type(const char *start, bool only_identifiers) {
    const char *at = start;
    while (*at == '[') at++;
    if (at - start > MAX_ARRAY_DIMENSIONS || descriptor_type(*at) == T_VOID) return NULL;
    if (*at != 'L') return at + 1;
    at = skip_class_name(at + 1, only_identifiers);
    return at && *at == ';' ? at + 1 : NULL;
}

static const char *skip_method_descriptor(const char *at, bool only_identifiers) {
    if (*at++ != '(') return NULL;
    while (at && *at != ')') at = skip_type(at, only_identifiers);
    if (!at) return NULL;
    return at[1] == 'V' ? at + 2 : skip_type(at + 1, only_identifiers);
}

static bool test(Syntax syntax, const Symbol *symbol, bool only_identifiers) {
    const char *text = symbol->text, *end = text + symbol->length;
    switch (syntax) {
    case SYNTAX_METHOD_NAME:
        if (strpbrk(text, "<>")) return symbol == SYMBOL("<init>") || symbol == SYMBOL("<clinit>");
        __attribute__((fallthrough));
    case SYNTAX_FIELD_NAME: return !(only_identifiers && is_digit(*text)) && skip_name(text, only_identifiers) == end;
    case SYNTAX_CLASS_NAME: return (*text == '[' ? skip_type : skip_class_name)(text, only_identifiers) == end;
    case SYNTAX_FIELD_DESCRIPTOR: return skip_type(text, only_identifiers) == end;
    case SYNTAX_METHOD_DESCRIPTOR: return skip_method_descriptor(text, only_identifiers) == end;
    }
    UNREACHABLE();
}

// The same names and descriptors come up in class after class, so a symbol remembers what it has passed. If two threads
// race, one of the answers is only worked out again.
bool syntax_matches(Syntax syntax, const Symbol *symbol, bool only_identifiers) {
    if (only_identifiers) return test(syntax, symbol, true);
    uint8_t known = atomic_load_explicit(&symbol->syntaxes, memory_order_relaxed);
    if (known & 1 << syntax) return true;
    if (!test(syntax, symbol, false)) return false;
    atomic_store_explicit(&((Symbol *)symbol)->syntaxes, known | 1 << syntax, memory_order_relaxed);
    return true;
}

bool syntax_has_bad_class_name(const Symbol *descriptor) {
    for (const char *at = strchr(descriptor->text, 'L'), *end; at && (end = strchr(at, ';')); at = strchr(end, 'L')) {
        if (skip_class_name(at + 1, false) != end) return true;
    }
    return false;
}

// Whether each of eight bytes is from 1 to 127. Subtracting one borrows only from a zero.
static bool is_plain_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !((word | (word - 0x0101010101010101)) & 0x8080808080808080);
}

static bool is_long_and_plain(const uint8_t *bytes, size_t length) {
    if (length < sizeof(uint64_t)) return false;
    size_t last = length - sizeof(uint64_t);
    for (size_t i = 0; i < last; i += sizeof(uint64_t))
        if (!is_plain_word(bytes + i)) return false;
    return is_plain_word(bytes + last);
}

bool syntax_is_utf8(const uint8_t *bytes, size_t length, bool allows_overlong) {
    if (is_long_and_plain(bytes, length)) return true;
    for (size_t i = 0; i < length;) {
        uint8_t lead = bytes[i++];
        if (LIKELY(lead > 0 && lead < 0x80)) continue;
        if (lead < 0xc0 || lead >= 0xf0) return false;
        bool has_three = lead >= 0xe0;
        uint32_t value = lead & (has_three ? 0x0f : 0x1f);
        for (int rest = has_three ? 2 : 1; rest > 0; rest--) {
            if (i == length || (bytes[i] & 0xc0) != 0x80) return false;
            value = value << 6 | (bytes[i++] & 0x3f);
        }
        bool is_shortest = has_three ? value >= 0x800 : value >= 0x80 || value == 0;
        if (!is_shortest && !allows_overlong) return false;
    }
    return true;
}
