// Explains a NullPointerException: what the instruction could not do, and which expression was null (JEP 358).
#pragma once

#include "base/text.h"
#include "runtime/types.h"

// Returns false if the instruction does not raise one by itself, as when a program constructs the exception.
bool null_message_append(Text *text, Method *method, int bci);
