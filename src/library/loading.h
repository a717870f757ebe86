// Class names as the library passes them to the VM.
#pragma once

#include "runtime/classes/loader.h"

// Appends a String that holds a binary name, with slashes for dots. It never collects.
void loading_append_internal_name(Text *text, const Object *name);
// As class_define, under a name that may be NULL, or longer than any class file allows.
Class *loading_define(const char *name, ClassDefinition *definition);
// Throws the error for such a name.
void loading_refuse_long_name(const char *name);
