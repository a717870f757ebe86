// Class names as the library passes them to the VM.
#pragma once

#include "base/text.h"
#include "runtime/types.h"

// Appends a String that holds a binary name, with slashes for dots. It never collects.
void loading_append_internal_name(Text *text, const Object *name);
