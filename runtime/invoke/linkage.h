// Linkage that the library's java.lang.invoke does for the VM: loadable constants, invokedynamic, and calls of
// signature-polymorphic methods.
// Unless it says otherwise, a function here may run Java code and collect, and fails with an exception pending.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/classfile/reference_kind.h"

// The value of any entry that `ldc` can load. A primitive dynamic constant comes unboxed.
Value constant_resolve(Class *from, uint32_t index);
// For compilers: the value if the entry is resolved or is a number. It never collects or throws.
bool constant_peek(Class *from, uint32_t index, Value *value);
// The same, but it resolves a string if the program is not known to notice. It may collect, and does not throw.
bool constant_foresee(Class *from, uint32_t index, Value *value);

// What a linked site calls, as if by invokestatic or invokespecial, with the appendix as an extra last argument.
typedef struct {
    Method *target;    // NULL on failure. The calling class keeps it alive, and its class is initialized.
    uint32_t appendix; // An index for class_kept of the calling class, or 0 for none.
} LinkedCall;

// Links an invokedynamic of this entry. The caller picks one winner among racing threads, and records failures.
LinkedCall linkage_call_site(Class *from, uint32_t index);
// Links a pool entry that resolved to a signature-polymorphic method. For invokeBasic and the linkTo methods the
// target is the intrinsic for the erased descriptor, and there is no appendix.
LinkedCall linkage_polymorphic_call(Class *from, uint32_t index, Method *declaration);
// For compilers: the same if that needs no Java code, and otherwise a NULL target. It never collects or throws.
LinkedCall linkage_peek_polymorphic_call(const Class *from, uint32_t index, const Method *declaration);

// The intrinsic that a signature-polymorphic method becomes when it is called with this descriptor, or NULL if the
// library links its calls. It never collects or throws.
Method *linkage_intrinsic(const Method *declaration, const Symbol *descriptor);

// The method that a resolved MemberName stands for, and the one that invokeBasic on a method handle runs.
// These never collect.
Method *member_name_method(const Object *member_name);
Method *method_handle_entry(const Object *method_handle);
