// The interpreter's slow paths for calls, returns, back edges and exceptions.
#include "base/flags.h"
#include "base/pages.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/frames/native_frame.h"
#include "runtime/frames/transitions.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/monitor.h"
#include "runtime/threads/safepoint.h"
#include "runtime/threads/stack_limits.h"

#include <string.h>

// How often to look whether a compiler has started, while there is none.
#define COUNTDOWN_WITHOUT_COMPILER 2000

static Cell boundary_cells[] = {[INVOKE_LENGTH] = {.operation = DO_LEAVE}};
Cell *const frame_boundary_pc = boundary_cells;

int frame_bci(const Frame *frame) {
    return frame->pc->bci;
}

void interpreter_lock_method(const Frame *frame) {
    const Method *method = frame->method;
    if (!(method->access & ACC_SYNCHRONIZED)) return;
    monitor_enter_or_yield(method_is_static(method) ? class_mirror(method->holder) : frame_locals(frame)->ref);
}

// Throws unless the top frame's code has left the locks as it found them.
static bool check_locks_balanced(const Thread *thread) {
    Frame *frame = thread->stack.top_frame;
    const uint32_t expected = frame->lock_base + ((frame->method->access & ACC_SYNCHRONIZED) != 0);
    if (LIKELY(stack_lock_depth(&thread->stack) == expected)) return true;
    frame->sp = frame_operands(frame);
    throw_without_message("IllegalMonitorStateException");
    return false;
}

// Pops the top frame and releases its locks.
static void pop_frame(Thread *thread) {
    const Frame *frame = thread->stack.top_frame;
    monitor_exit_down_to(thread, frame->lock_base);
    thread->stack.top_frame = frame->caller;
}

static void invoke_native(Thread *thread, Method *method) {
    Frame *caller = thread->stack.top_frame;
    const Value result = native_frame_call(thread, method, caller->sp);
    if (LIKELY(!thread_current()->exception)) interpreter_finish_call(caller, result);
}

static void separate_reference_locals(Frame *frame) {
    const Method *method = frame->method;
    frame->has_reference_locals = true;
    frame->sp = frame_operands(frame);
    Value *references = frame_reference_locals(frame);
    memset(references, 0, method->max_locals * sizeof(Value));
    int slot = 0;
    for (const BasicType *type = method->argument_types; *type != T_VOID; slot += type_slots(*type++))
        if (*type == T_REF) references[slot] = frame_locals(frame)[slot];
}

static void invoke_bytecode(Thread *thread, Method *method) {
    interpreter_prepare(method);
    Frame *caller = thread->stack.top_frame;
    const bool has_subroutines = cells_have_subroutines(method->cells);
    // Such a method has its locals twice.
    if (UNLIKELY(has_subroutines) && !interpreter_has_room(&thread->stack, method, caller->sp + method->max_locals)) {
        throw_stack_overflow();
        return;
    }
    Frame *frame = frame_push(&thread->stack, FRAME_INTERPRETED, method, caller->sp);
    if (method->calls++ == 0) safepoint_stress();
    if (UNLIKELY(has_subroutines)) {
        // Its countdown stays at zero, which brings every call here.
        method->countdown = 0;
        separate_reference_locals(frame);
    } else if (--method->countdown < 0) {
        method->countdown = COUNTDOWN_WITHOUT_COMPILER;
        if (compiler_hooks.method_is_hot) compiler_hooks.method_is_hot(method);
        const void *entry = method->entry;
        if (entry != (void *)stub_enter_runtime) {
            thread->stack.top_frame = caller;
            transition_call_compiled(thread, method, entry);
            return;
        }
    }
    interpreter_lock_method(frame);
    if (UNLIKELY(thread_current()->requests)) safepoint_answer_requests();
}

// The method that a method handle intrinsic passes its arguments on to, or NULL with an exception pending.
static Method *intrinsic_target(const Method *intrinsic, const Value *arguments) {
    if (intrinsic->kind == METHOD_INVOKE_BASIC) return method_handle_entry(arguments[0].ref);
    Method *target = member_name_method(arguments[intrinsic->argument_slots - 1].ref);
    if (intrinsic->kind == METHOD_LINK_TO_STATIC) return target;
    if (!arguments[0].ref) {
        throw_null_pointer();
        return NULL;
    }
    if (intrinsic->kind == METHOD_LINK_TO_SPECIAL) return target;
    const Class *receiver = object_class(arguments[0].ref);
    Method *selected = method_select(receiver, target);
    if (!selected) throw_not_implemented_interface(receiver, target->holder);
    return selected;
}

// linkToNative passes nothing on to another method. It is a builtin.
static bool is_native(const Method *method) {
    return method->kind == METHOD_NATIVE || method->kind == METHOD_LINK_TO_NATIVE;
}

static void bind_builtin(Method *method) {
    const bool may_have_one = is_native(method) || (method->hints & HINT_INTRINSIC);
    if (may_have_one && method->holder->loader == boot_loader) method->builtin = library_hooks.find_builtin(method);
}

void interpreter_invoke(Thread *thread, Method *method) {
    const Value *arguments = thread->stack.top_frame->sp;
    while (UNLIKELY(method->kind >= METHOD_INVOKE_BASIC) && !is_native(method)) {
        method->countdown = 0;
        method = intrinsic_target(method, arguments);
        if (!method) return;
    }
    const bool has_room = interpreter_has_room(&thread->stack, method, arguments) &&
                          (uintptr_t)__builtin_frame_address(0) >= thread->stack.native_limit;
    if (UNLIKELY(!has_room) && !stack_may_use_reserve(thread, method)) {
        throw_stack_overflow();
        return;
    }
    // A JNI method's entry is for compiled code, and sends the calls that it cannot make here.
    const void *entry = method->entry;
    if (entry != (void *)stub_enter_runtime && method->kind != METHOD_NATIVE) {
        transition_call_compiled(thread, method, entry);
        return;
    }
    if (UNLIKELY(!method->builtin && !method->cells && !method->native_function)) bind_builtin(method);
    if (method->kind == METHOD_BYTECODE && !method->builtin) {
        invoke_bytecode(thread, method);
        return;
    }
    method->countdown = 0;
    if (LIKELY(method->kind == METHOD_BYTECODE || is_native(method))) {
        invoke_native(thread, method);
    } else {
        HANDLE_SCOPE;
        method_throw_unusable(method, object_class(arguments[0].ref));
    }
}

void interpreter_return_slowly(Thread *thread, Value result) {
    if (!check_locks_balanced(thread)) return;
    const BasicType type = thread->stack.top_frame->method->result_type;
    if (type_widened(type) != type) result.j = type_narrow(type, result.i);
    pop_frame(thread);
    interpreter_finish_call(thread->stack.top_frame, result);
}

// A loop that makes no call must not overflow either stack by being compiled, or by coming back from that.
static bool has_room_to_replace(const JavaStack *stack, const Frame *frame) {
    return interpreter_has_room(stack, frame->method, frame_locals(frame)) &&
           (uintptr_t)__builtin_frame_address(0) >= stack->native_limit + MAX_COMPILED_FRAME_BYTES + PAGE_BYTES;
}

void interpreter_loop_slowly(Thread *thread) {
    Frame *frame = thread->stack.top_frame;
    Method *method = frame->method;
    if (thread->requests) safepoint_answer_requests();
    if (thread->exception || method->countdown >= 0) return;
    method->countdown = frame->has_reference_locals ? 0 : COUNTDOWN_WITHOUT_COMPILER;
    if (!compiler_hooks.loop_is_hot || frame->has_reference_locals) return;
    const int lock_count = (int)(stack_lock_depth(&thread->stack) - frame->lock_base);
    const Code *code = compiler_hooks.loop_is_hot(method, frame_bci(frame), lock_count);
    if (code && has_room_to_replace(&thread->stack, frame)) transition_enter_osr(thread, code);
}

// Resolving a handler's class can fail, and then that error is what the search goes on with.
static bool handler_catches(Thread *thread, Class *holder, const ExceptionHandler *handler) {
    if (!handler->catch_type) return true;
    HANDLE_SCOPE;
    Handle exception = handle_new(exception_take());
    const Class *klass = resolve_class(holder, handler->catch_type);
    if (!klass) return false;
    thread->exception = *exception;
    return class_is_subtype(object_class(*exception), klass);
}

static bool enter_handler(Thread *thread, Frame *frame) {
    const Method *method = frame->method;
    const int bci = frame_bci(frame);
    const Cell *thrower = frame->pc->operation == DO_RESUME ? cell_of_instruction(method, bci) : frame->pc;
    if (thrower && !cell_note(method, thrower)->saw_exception) cell_note(method, thrower)->saw_exception = true;
    frame->sp = frame_operands(frame);
    for (int i = 0; i < method->handler_count; i++) {
        const ExceptionHandler *handler = &method->handlers[i];
        if (bci < handler->start || bci >= handler->end || !handler_catches(thread, method->holder, handler)) continue;
        frame->pc = cell_of_handler(method, handler->handler);
        (frame->sp++)->ref = exception_take();
        // A handler can close a loop that has no back edge.
        if (UNLIKELY(thread->requests)) safepoint_poll();
        return true;
    }
    return false;
}

void interpreter_unwind(Thread *thread) {
    while (thread->stack.top_frame->kind == FRAME_INTERPRETED) {
        if (enter_handler(thread, thread->stack.top_frame)) return;
        check_locks_balanced(thread);
        pop_frame(thread);
    }
    thread->stack.top_frame->pc = &boundary_cells[INVOKE_LENGTH];
}
