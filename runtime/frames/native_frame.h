// Runs a builtin or a JNI method in a frame of its own. The interpreter calls this way, and so does compiled code
// unless the method has an entry of its own.
#pragma once

#include "runtime/frames/frame.h"
#include "runtime/hooks.h"
#include "runtime/objects/handles.h"

// Takes the lock of a synchronized method and answers requests. Returns whether the call may go ahead.
bool native_frame_enter_slowly(const Frame *frame);
// Answers requests and releases that lock. Returns the result, which may have moved.
Value native_frame_leave_slowly(Thread *thread, const Frame *frame, Value result);

// The arguments are at the top frame's `sp`, and both stacks have room. The result means nothing after an exception.
// In a continuation it may return on another thread.
static inline Value native_frame_call(Thread *thread, Method *method, Value *arguments) {
    HANDLE_SCOPE;
    Frame *caller = thread->stack.top_frame;
    const Frame *frame = frame_push(&thread->stack, FRAME_NATIVE, method, arguments);
    const bool is_synchronized = method->access & ACC_SYNCHRONIZED;
    Value result = NO_VALUE;
    // A compiled loop that makes a call has no poll of its own.
    if (LIKELY(!is_synchronized && !thread->requests) || native_frame_enter_slowly(frame))
        result = method->builtin ? method->builtin(arguments) : library_hooks.call_native(method, arguments);
    thread = thread_current();
    // A thread that was stopped or suspended, or that faulted, while it was in there must not go back to Java code.
    if (UNLIKELY(is_synchronized || thread->requests)) result = native_frame_leave_slowly(thread, frame, result);
    thread->stack.top_frame = caller;
    return result;
}
