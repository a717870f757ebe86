// Turns pool entries into the objects that the library's linkage methods take.
// Each function may run Java code and collect, and fails with an exception pending.
#pragma once

#include "runtime/classes/class.h"

// The MethodType of a method descriptor, or the Class of a field descriptor, as `from` sees it.
Object *bootstrap_type(Class *from, const Symbol *descriptor);
// The value of a loadable entry, boxed if it is primitive.
Object *bootstrap_argument(Class *from, uint32_t index);

// Runs the bootstrap method of a DYNAMIC entry, and returns the boxed constant. For an INVOKE_DYNAMIC entry it returns
// the MemberName to call, and leaves the appendix in `appendix_box`, an Object[1].
Object *bootstrap_run(Class *from, uint32_t index, Handle appendix_box);
