// Links the call sites that javac makes for lambdas, string concatenation and the methods of records, without running
// their bootstrap methods.
//
// The library takes tens of milliseconds over the first of those, and about one over each later one, and ends with a
// chain of method handles that only a compiler makes fast. The VM instead writes a class with the code that the chain
// stands for, and the site calls a static method of it. Only arguments that the bootstrap method is sure to accept are
// handled here. Any others go to the library, so its errors and its rarer features remain its own.
#pragma once

#include "runtime/invoke/linkage.h"

// It may collect. The target is NULL if the library must link the site, or if an error such as StackOverflowError is
// pending.
LinkedCall generated_link(Class *host, uint32_t index);
