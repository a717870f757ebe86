// Builds the hash tables through which class_declared_field and class_declared_method search a large class.
#pragma once

#include "base/arena.h"
#include "runtime/classes/class.h"

// Each returns a member that has the name and descriptor of an earlier one, or NULL.
const Field *members_index_fields(Class *klass, Arena *arena);
const Method *members_index_methods(Class *klass, Arena *arena);
