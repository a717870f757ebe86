// java.lang.String from C, and the weak table of interned strings.
// Whatever allocates may collect, and fails by returning NULL with an exception pending.
#pragma once

#include "base/text.h"
#include "runtime/classfile/symbol.h"

// Accepts modified and standard UTF-8. The first returns null for NULL.
Object *string_new(const char *utf8);
Object *string_from_utf8(const char *bytes, size_t length);
Object *string_from_utf16(const uint16_t *units, int32_t length);

Object *string_intern(Handle string);
Object *string_intern_symbol(const Symbol *symbol);
// For one of the library's literals that comes from a snapshot. It never collects.
Object *string_intern_restored(Object *string);

// None of these collects. The UTF-8 is modified UTF-8.
bool string_is_interned(const Object *string);
int32_t string_length(const Object *string);
void string_get_utf16(const Object *string, int32_t start, int32_t length, uint16_t *units);
void string_append_utf8(Text *text, const Object *string, int32_t start, int32_t length);
// Lasts until the enclosing HANDLE_SCOPE ends. NULL for null.
const char *string_to_utf8(const Object *string);
const Symbol *string_to_symbol(const Object *string);
const Symbol *string_hold_symbol(SymbolSet *holder, const Object *string);

// A literal is contested if, in this run or an earlier one, the program interned an equal string before the literal was
// first used. Resolving it ahead of time would change what String.intern gives the program.
bool string_is_contested(const Symbol *literal);
void string_mark_contested(uint32_t hash);
// Appends their symbols' hashes as 64-bit numbers, and returns how many.
uint32_t strings_write_contested(Text *bytes);
