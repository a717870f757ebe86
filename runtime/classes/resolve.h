// Resolves symbolic references to classes, fields and methods (JVMS 5.4.3), with access control (5.4.4).
// Unless it says otherwise, a function here may collect, and fails by returning NULL or false with an exception
// pending.
#pragma once

#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/class.h"

// An entry of the pool of `from`. The field and method forms also make the checks of the instruction that uses the
// entry, but initialize no class. For invokespecial the result is the method that the instruction selects.
Class *resolve_class(Class *from, uint32_t index);
Field *resolve_field(const Method *from, uint32_t index, Opcode opcode);
Method *resolve_method(Class *from, uint32_t index, Opcode opcode);

// The same by name, for method handles and JNI. A NULL `from` skips access checks and loader constraints.
// A signature-polymorphic name resolves to its declaration, whatever the descriptor.
Field *resolve_field_in(Class *from, Class *klass, const Symbol *name, const Symbol *descriptor, Opcode opcode);
Method *resolve_method_in(Class *from, Class *klass, const Symbol *name, const Symbol *descriptor, Opcode opcode);

// For compilers: the result if it can be had without loading a class, running Java code, collecting or throwing,
// and otherwise NULL.
Class *resolve_class_quietly(Class *from, uint32_t index);
Field *resolve_field_quietly(const Method *from, uint32_t index, Opcode opcode);
Method *resolve_method_quietly(Class *from, uint32_t index, Opcode opcode);

bool method_is_signature_polymorphic(const Method *method);

// A failed resolution must fail the same way again. The first records the pending LinkageError under a key, which is
// a pool index or an address in the class's metadata. The second throws it again, and says whether there was one.
void resolution_record_failure(Class *from, uintptr_t key);
bool resolution_rethrow_failure(Class *from, uintptr_t key);

// Throws the error for calling a METHOD_ABSTRACT, METHOD_CONFLICT or METHOD_NOT_PUBLIC on the receiver.
void method_throw_unusable(const Method *method, const Class *receiver);

// These two never collect or throw.
bool class_same_package(const Class *a, const Class *b);
bool class_can_access_class(const Class *from, const Class *klass);
// A class whose claimed host does not check out hosts itself. NULL only with a VirtualMachineError pending.
Class *class_nest_host(Class *klass);

// Appends what a ClassCastException says in parentheses: "A is in module m of loader 'app'; B is in ...".
void class_append_origins(Text *text, const Class *a, const Class *b);
