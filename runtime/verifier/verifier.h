// Bytecode verification (JVMS 4.10).
#pragma once

#include "runtime/types.h"

// Verifies every method of a loaded class, and may load other classes to do so. The caller decides which classes
// need it. Fails with an exception pending.
bool verify_class(Class *klass);
