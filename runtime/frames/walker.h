// The one stack walker. It yields a thread's Java frames, newest first, whichever tier runs them, inlined ones
// included. The thread must be the caller or be stopped. Walking never collects, and a walker of the calling thread
// stays valid across collections and calls into Java.
#pragma once

#include "runtime/code/code.h"
#include "runtime/threads/thread.h"

// A compiled frame that is waiting for a call to return.
typedef struct {
    Code *code;
    const CodeSite *site;
    void **callee; // The frame pointer of what it called, where its own is saved below the return address.
    struct SavedRegisters *registers; // NULL unless it called a slow path.
} CompiledFrame;

typedef struct {
    Method *method;
    int bci;          // -1 in a native method.
    bool is_compiled; // Otherwise interpreted or native.
    // The frame's locks are this range of `stack->locks`, oldest first. Elided locks are not among them.
    uint32_t first_lock, lock_count;
    const JavaStack *stack;

    struct Frame *frame;
    CompiledFrame compiled;
    const CodeScope *scope;
    void **interrupted_frame;
} Walker;

// for (Walker walker = walker_start(thread); walker_next(&walker);) ...
// It goes on from a continuation into its caller, but not from a virtual thread into its carrier.
Walker walker_start(const Thread *thread);
// Starts at the top of any stack that is not running. NULL stands for an empty one.
Walker walker_start_at(const JavaStack *stack);
bool walker_next(Walker *walker);

// Reads a local slot, or past max_locals a slot of the operand stack. Returns its type, or T_VOID if it is dead or
// holds an object that was never allocated.
BasicType walker_read_slot(const Walker *walker, int index, Value *value);
// The depth of the frame's operand stack.
int walker_stack_depth(const Walker *walker);

// For the crash report: starts from the registers of the calling thread as a signal interrupted it.
Walker walker_start_interrupted(void *pc, void *frame_pointer);
