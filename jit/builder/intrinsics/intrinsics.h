// Library methods that the builder writes in IR itself. table.c lists them all.
#pragma once

#include "jit/builder/bytecodes/bytecodes.h"

// Returns false, having done nothing visible, if the target is no intrinsic or this call does not suit it.
bool build_intrinsic(Builder *builder, const Call *call, NodeId *result);
// At the entry of the method that is being compiled: returns at once where a leaf does all of its work. This serves
// callers that are not compiled.
void build_entry_intrinsic(Builder *builder, NodeId *parameters, int count);
bool intrinsic_exists(const Method *method);

// One call of an intrinsic, while it is being built.
typedef struct {
    Builder *builder;
    const Method *method;
    NodeId *arguments;
    int argument_count;
    intptr_t detail; // From the table, for a function that serves several methods.
    float frequency; // As a Call has it.
    Merge fallback;  // The paths that call the method itself.
    NodeId result;
} Expansion;

// Returns false to decline, which it must do before it requires anything.
typedef bool Intrinsic(Expansion *expansion);

// The intrinsic goes on only where the condition holds. This is a guard until one has failed at this call, and then a
// branch to the method itself. It must come before anything visible. Returns the guard, or 0.
NodeId intrinsic_require(Expansion *expansion, NodeId condition);
// The same for a condition that is known to fail now and then, so that it is always a branch.
void intrinsic_prefer(Expansion *expansion, NodeId condition);
NodeId intrinsic_require_non_null(Expansion *expansion, NodeId value);
// Requires that `start` and `count` describe a range within `length`.
void intrinsic_require_range(Expansion *expansion, NodeId start, NodeId count, NodeId length);
// Requires that so many elements are few enough to be dealt with between two safepoints.
void intrinsic_require_short(Expansion *expansion, NodeId count, BasicType type);

// Sets the result, and returns true.
static inline bool intrinsic_give(Expansion *expansion, NodeId result) {
    expansion->result = result;
    return true;
}

// language.c
Intrinsic intrinsic_get_class, intrinsic_identity_hash, intrinsic_current_thread, intrinsic_nano_time;
Intrinsic intrinsic_scoped_value_cache, intrinsic_set_thread_field, intrinsic_nothing;
Intrinsic intrinsic_keep_allocated, intrinsic_clear_reference, intrinsic_pin;
Intrinsic intrinsic_is_instance, intrinsic_cast, intrinsic_is_assignable_from, intrinsic_class_property;
Intrinsic intrinsic_caller_class, intrinsic_refers_to, intrinsic_keep_alive, intrinsic_allocate_instance;
Intrinsic intrinsic_superclass, intrinsic_access_flags, intrinsic_modifiers, intrinsic_clone;
Intrinsic intrinsic_notify, intrinsic_holds_lock, intrinsic_time_of_day;
Intrinsic intrinsic_is_compile_constant, intrinsic_profile_boolean, intrinsic_spin_wait;
typedef enum { PROPERTY_IS_ARRAY, PROPERTY_IS_PRIMITIVE, PROPERTY_IS_INTERFACE, PROPERTY_IS_HIDDEN } ClassProperty;

// arrays.c
Intrinsic intrinsic_arraycopy, intrinsic_clone_array, intrinsic_copy_of, intrinsic_new_array, intrinsic_array_length;
Intrinsic intrinsic_check_index, intrinsic_access_char, intrinsic_fill, intrinsic_chars_to_bytes;

// leaf_calls.c
Intrinsic intrinsic_reading_leaf, intrinsic_writing_leaf, intrinsic_machine_leaf, intrinsic_strip_zeros;
// Calls a function of leaves.h, requires that it does not decline, and returns its result as an int.
NodeId intrinsic_call_leaf(Expansion *expansion, const void *function, LeafEffect effect, const NodeId *arguments,
                           uint32_t count);

// strings.c
Intrinsic intrinsic_bytes_equal, intrinsic_latin1_compare, intrinsic_decimal_length;

// numbers.c
Intrinsic intrinsic_operation, intrinsic_avx2_operation, intrinsic_exact, intrinsic_exact_step, intrinsic_negate_exact;
Intrinsic intrinsic_unsigned_division, intrinsic_reverse_two_bytes, intrinsic_strict;
Intrinsic intrinsic_floor_division, intrinsic_round, intrinsic_random_pair;

// math.c
Intrinsic intrinsic_elementary, intrinsic_pow;

// unsafe.c
Intrinsic intrinsic_unsafe_access, intrinsic_fence;
