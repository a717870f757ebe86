// The steps of defining a class that concern its supertypes. Each may collect, and fails by throwing.
#pragma once

#include "runtime/classfile/parser.h"

// Fills in the parsed class's `super` and `interfaces`.
bool supertypes_load(ClassFile *file, Arena *arena);
// Access, sealing and final members. The parsed class must have its package.
bool supertypes_check(const Class *parsed);
// Asks any security manager. This needs the protection domain, which the mirror holds.
bool supertypes_check_packages(const Class *klass);
