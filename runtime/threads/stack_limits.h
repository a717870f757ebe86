// How much of its two stacks a thread may use: the native one for compiled frames, and the slots for the rest.
#pragma once

#include "runtime/threads/thread.h"

// Below the limit of Java frames there is room for the VM's own C code and for JNI libraries.
#define NATIVE_STACK_RESERVE (160 * KIB)
// The limit of -XX:StackReservedPages.
#define MOST_RESERVED_PAGES 10

// How large a native stack must be to hold as many Java frames as a stack of `size` bytes should.
size_t stack_native_size(size_t size);
// The same for the slot stack.
size_t stack_slots_size(size_t size);

// These make and free the lock stack and the handles, which start with so much room.
void stack_initialize(JavaStack *stack, uint32_t lock_count, uint32_t handle_count);
void stack_finalize(JavaStack *stack);

// Maps the slot stack. Returns false if there is no memory for it.
bool stack_allocate(JavaStack *stack, size_t size);
void stack_free(JavaStack *stack);
// Takes the native limits from the calling OS thread.
void stack_bind(JavaStack *stack);

// Whether a call past a limit may go ahead because a @ReservedStackAccess method, such as one in the middle of taking
// a lock, is making it. `callee` may be NULL.
bool stack_may_use_reserve(const Thread *thread, const Method *callee);
