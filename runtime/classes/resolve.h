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

// The class of the field descriptor that starts here, as a method type or a dynamic constant of `from` names it.
Class *resolve_descriptor(const Class *from, const char *descriptor);
// With a security manager, asks the loader whether the protection domain of `from` may use a class that it loaded.
bool class_check_package_access(const Class *from, const Loader *loader, const Class *klass);

// A method by name, for method handles and JNI. A NULL `from` skips access checks and loader constraints.
// A signature-polymorphic name resolves to its declaration, whatever the descriptor.
Method *resolve_method_in(Class *from, Class *klass, const Symbol *name, const Symbol *descriptor, Opcode opcode);
// Requires the loaders of `from`, if any, and of the field's holder to agree on its type.
bool field_add_constraints(Class *from, const Field *field);
void throw_no_such_field(const Class *klass, const Symbol *name, const Symbol *descriptor);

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

// Takes over a call from the top frame that selected a METHOD_ABSTRACT, METHOD_CONFLICT or METHOD_NOT_PUBLIC. It
// throws, except that only invokeinterface insists on a public method: any other call goes on to that method.
void method_throw_unusable(const Method *method, const Class *receiver);

// These two never collect or throw.
bool class_same_package(const Class *a, const Class *b);
bool class_can_access_class(const Class *from, const Class *klass);
// A class whose claimed host does not check out hosts itself. NULL only with a VirtualMachineError pending.
Class *class_nest_host(Class *klass);

// Appends what a ClassCastException says in parentheses: "A is in module m of loader 'app'; B is in ...".
void class_append_origins(Text *text, const Class *a, const Class *b);
