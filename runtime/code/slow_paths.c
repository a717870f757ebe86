// What compiled code calls when a fast path does not apply.
#include "runtime/code/slow_paths.h"

#include "base/flags.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/frames/frame.h"
#include "runtime/interpreter/call.h"
#include "runtime/interpreter/profile.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/monitor.h"
#include "runtime/threads/safepoint.h"
#include "runtime/threads/stack_limits.h"

#include <string.h>

void slow_poll(void) {
    Thread *thread = thread_current();
    if (thread->polls_until_sample < 0) {
        thread->polls_until_sample = (int32_t)flags.PollsPerSample - 1;
        thread_request_sample(thread);
    }
    safepoint_answer_requests();
    const uintptr_t compiled_stack_pointer = (uintptr_t)(thread->stack.top_frame->stub_frame + 2);
    if (compiled_stack_pointer < thread->stack.native_limit && !stack_may_use_reserve(thread, NULL))
        throw_stack_overflow();
}

// Code holds its classes weakly, and the caller's site need not name this one.
static Class *kept_loaded(Class *klass) {
    if (klass->layout.unloadable) handle_new(class_mirror(klass));
    return klass;
}

// Compiled code marks no card for its first stores into a new object.
static void return_allocated(Object *object) {
    if (object && !heap_is_young(object) && object_layout(object)->kind != LAYOUT_PRIMITIVE_ARRAY)
        card_mark_range(object, object_size(object));
    thread_current()->slow_result.ref = object;
}

void slow_new_instance(Class *klass) {
    HANDLE_SCOPE;
    return_allocated(object_new(kept_loaded(klass)));
}

void slow_new_array(Class *array_class, int32_t length) {
    slow_new_array_to_fill(array_class, length, 0);
}

void slow_new_array_to_fill(Class *array_class, int32_t length, size_t filled) {
    HANDLE_SCOPE;
    return_allocated(array_new_to_fill(kept_loaded(array_class), length, filled));
}

void slow_new_multi_array(Class *array_class, Object *lengths) {
    int32_t copy[UINT8_MAX];
    const int dimensions = array_length(lengths);
    memcpy(copy, ARRAY_ELEMENTS(int32_t, lengths), dimensions * sizeof(int32_t));
    HANDLE_SCOPE;
    return_allocated(array_new_multi(kept_loaded(array_class), dimensions, copy));
}

void slow_monitor_enter(Object *object) {
    monitor_enter_or_yield(object);
}

void slow_register_finalizer(Object *object) {
    HANDLE_SCOPE;
    Handle handle = handle_new(object);
    if (class_initialize(known.Finalizer))
        call_method(KNOWN_METHOD(Finalizer, "register", "(Ljava/lang/Object;)V"), &(Value){.ref = *handle});
}

void slow_throw(Object *exception) {
    throw_object(exception);
}

void slow_throw_failed_check(int32_t reason, int64_t first, int64_t second) {
    HANDLE_SCOPE;
    switch ((TrapReason)reason) {
    case TRAP_NULL_CHECK: throw_null_pointer(); break;
    case TRAP_ZERO_CHECK: throw_new("ArithmeticException", "/ by zero"); break;
    case TRAP_RANGE_CHECK: throw_index_out_of_bounds((int32_t)first, (int32_t)second); break;
    case TRAP_SIZE_CHECK: throw_new("NegativeArraySizeException", "%d", (int32_t)first); break;
    case TRAP_CLASS_CHECK: throw_class_cast(kept_loaded((Class *)first), kept_loaded((Class *)second)); break;
    case TRAP_STORE_CHECK: throw_new("ArrayStoreException", "%s", class_external_name((const Class *)first)); break;
    default: UNREACHABLE();
    }
}
