// The rare work around a call of a builtin or a JNI method.
#include "runtime/frames/native_frame.h"

#include "runtime/interpreter/interpreter.h"
#include "runtime/threads/monitor.h"
#include "runtime/threads/safepoint.h"

bool native_frame_enter_slowly(const Frame *frame) {
    interpreter_lock_method(frame);
    const Thread *thread = thread_current();
    if (thread->requests) safepoint_answer_requests();
    return !thread->exception;
}

Value native_frame_leave_slowly(Thread *thread, const Frame *frame, Value result) {
    if (thread->requests & ~REQUEST_SAFEPOINT) {
        Handle object = frame->method->result_type == T_REF && !thread->exception ? handle_new(result.ref) : NULL;
        safepoint_answer_requests();
        if (object) result.ref = *object;
    }
    if (frame->method->access & ACC_SYNCHRONIZED) monitor_exit_down_to(thread, frame->lock_base);
    return result;
}
