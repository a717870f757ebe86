// The conversions between a lambda's interface and its implementation, which LambdaMetafactory specifies.
#pragma once

#include "runtime/invoke/generated/writer.h"

// Whether a value can be converted. If it is `strict` no cast may be needed. Of the pairs that the library accepts,
// those that Java's own conversions lack are refused.
bool conversion_exists(const Class *from, const Class *to, bool is_strict);
// Converts the value on top of the stack.
void conversion_emit(Writer *writer, const Class *from, Class *to);
