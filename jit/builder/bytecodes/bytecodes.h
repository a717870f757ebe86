// The translation of each kind of instruction. A function named for an instruction reads its operands with
// path_operand, and returns what it pushes.
#pragma once

#include "jit/builder/builder.h"

// translate.c
void build_instruction(Builder *builder, const Instruction *instruction);
// `op` is a division or remainder of integers.
NodeId build_division(Builder *builder, IrOp op, NodeId dividend, NodeId divisor, NodeId guard);

// branches.c
void build_if(Builder *builder, const Instruction *instruction);
void build_switch(Builder *builder, const Instruction *instruction);

// fields.c
NodeId build_ldc(Builder *builder, const Instruction *instruction);
NodeId build_field_access(Builder *builder, const Instruction *instruction);
// `object` is not null. For a static field it is the holder's mirror.
NodeId build_field_load(Builder *builder, NodeId object, const Field *field, Ordering ordering);
void build_field_store(Builder *builder, NodeId object, const Field *field, NodeId value, Ordering ordering);

static inline uint32_t alias_of_field(const Field *field) {
    return (uint32_t)(uintptr_t)field;
}

// objects.c
NodeId build_new(Builder *builder, const Instruction *instruction);
NodeId build_newarray(Builder *builder, const Instruction *instruction);
NodeId build_multianewarray(Builder *builder, const Instruction *instruction);
NodeId build_array_load(Builder *builder, BasicType type);
void build_array_store(Builder *builder, BasicType type);
NodeId build_type_test(Builder *builder, const Instruction *instruction);
// 1 if the value is null or an instance of the class.
NodeId build_is_assignable(Builder *builder, NodeId value, Class *klass);
NodeId build_instance_allocation(Builder *builder, Class *klass);
// The length is not negative. `element_type` is that of every class that `array_class` can be.
NodeId build_array_allocation(Builder *builder, NodeId array_class, BasicType element_type, NodeId length);
// Returns false unless the call is of a valueOf that has a cache.
bool build_box(Builder *builder, const Call *call, NodeId *result);
NodeId build_has_finalizer(Builder *builder, NodeId object);
// What Object's constructor does.
void build_finalizer_registration(Builder *builder, NodeId object);

static inline bool class_is_instantiable(const Class *klass) {
    return !(klass->access & (ACC_ABSTRACT | ACC_INTERFACE)) && klass != known.Class;
}

// exits.c
void build_monitorenter(Builder *builder, const Instruction *instruction);
void build_monitorexit(Builder *builder);
void build_return(Builder *builder, NodeId value);
// These do nothing unless the scope's method is synchronized.
void build_method_lock(Builder *builder);
void build_method_unlock(Builder *builder);

static inline int scope_own_locks(const Scope *scope) {
    return scope->method->access & ACC_SYNCHRONIZED ? 1 : 0;
}

// Whether an exception here would meet a handler or a lock in any scope.
bool path_is_protected(const Builder *builder);
// Whether an exception of this class would reach a handler, in any scope, that never looks at it.
bool path_ignores_exception(const Builder *builder, const Class *klass);
// For a safepoint that has no compiled exception edge.
Unwind path_unwind(const Builder *builder);
// Adds a call or slow call, with an exception edge if it is known to need one.
NodeId build_throwing(Builder *builder, Node shape, const NodeId *inputs, uint32_t count);
// Ends the path with a slow path that always throws.
void build_raise(Builder *builder, const void *slow_path, const NodeId *arguments, uint32_t count);
// Ends the path by throwing an exception, which is not null, from the current instruction.
void build_throw(Builder *builder, NodeId exception);

// calls.c
NodeId build_invoke(Builder *builder, const Instruction *instruction);
// Calls exactly the target, in the best way: as an intrinsic, inlined, or plainly. Any receiver is not null.
NodeId build_direct_call(Builder *builder, const Call *call);
// Calls the Method that `callee` gives, whose signature is that of the call's target.
NodeId build_plain_call(Builder *builder, const Call *call, NodeId callee);
// Calls what the target selects for the receiver. `referenced` is the class that the call names.
NodeId build_virtual_call(Builder *builder, const Call *call, Class *referenced);
// A copy whose arguments can be changed.
Call call_copy(Builder *builder, const Call *call);

// handles.c
NodeId build_method_handle_call(Builder *builder, const Call *call);

// inlining.c
// Why the target would not be inlined, or NULL.
const char *inlining_refusal(Builder *builder, const Call *call);
NodeId build_inlined_call(Builder *builder, const Call *call);
// For the event log and -XX:+PrintInlining. observe/calls.c explains each decision.
void inlining_log(Builder *builder, const Call *call, const char *decision);
