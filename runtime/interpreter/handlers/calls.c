// The operations that call and return.
#include "runtime/classes/loader.h"
#include "runtime/code/slow_paths.h"
#include "runtime/interpreter/handlers/handler.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"

#include <math.h>

// Takes the callee.
__attribute__((noinline)) static HANDLER(invoke_slowly) {
    interpreter_invoke(thread, (Method *)last);
    GO(handler_resume);
}

#define COUNT_CALL() \
    if (is_profiling) pc->b++

// Only a translated method without subroutines ever has a positive countdown.
#define INVOKE(first_argument, target)                                                                    \
    do {                                                                                                  \
        Method *callee = (target);                                                                        \
        Value *arguments = &SLOT(pc->to);                                                                 \
        *arguments = (first_argument);                                                                    \
        frame->pc = pc;                                                                                   \
        frame->sp = arguments;                                                                            \
        COUNT_CALL();                                                                                     \
        if (UNLIKELY(callee->countdown <= 0) || UNLIKELY(callee->access & ACC_SYNCHRONIZED) ||            \
            UNLIKELY(handler_has_requests(thread)) ||                                                     \
            UNLIKELY(!interpreter_has_room(&thread->stack, callee, arguments)))                           \
            GO_WITH(invoke_slowly, callee);                                                               \
        if (is_profiling) {                                                                               \
            if (atomic_load_explicit(&callee->entry, memory_order_relaxed) != (void *)stub_enter_runtime) \
                GO_WITH(invoke_slowly, callee);                                                           \
            callee->countdown--;                                                                          \
            callee->calls++;                                                                              \
        }                                                                                                 \
        frame = frame_push_above(&thread->stack, frame, FRAME_INTERPRETED, callee, arguments);            \
        pc = frame->pc + LENGTH_LABEL;                                                                    \
        DISPATCH();                                                                                       \
    } while (0)

#define TARGET META_POINTER(Method, cell_call_target(pc).method)
#define FIRST_ARGUMENT ((Value){.j = A(j)})
#define RECEIVER()             \
    Object *receiver = A(ref); \
    NOT_NULL(receiver)
#define INVOKE_ON_RECEIVER(target) INVOKE((Value){.ref = receiver}, target)

static TAIL(foreign_receiver) {
    LEAVING(throw_foreign_receiver((const Class *)last, frame->method->holder));
}

static TAIL(missing_interface) {
    const Class *interface = META_POINTER(Class, cell_receivers(pc)->interface);
    LEAVING(throw_not_implemented_interface((const Class *)last, interface));
}

// Takes a receiver that is not of the first class that came.
__attribute__((noinline)) static HANDLER(invoke_polymorphic) {
    Receivers *receivers = cell_receivers(pc);
    if (UNLIKELY(!receivers)) GO(handler_quicken);
    Object *receiver = LAST_ref;
    const Class *klass = object_class(receiver);
    const Class *interface = META_POINTER(Class, receivers->interface);
    const Supertype *supertype = interface ? class_find_supertype(klass, interface) : NULL;
    if (UNLIKELY(interface && !supertype)) GO_WITH(missing_interface, klass);
    if (is_profiling) receivers_record(receivers, receiver->layout);
    Method *const *methods = supertype ? supertype->methods : klass->vtable;
    const int32_t index = receivers->table_index;
    INVOKE_ON_RECEIVER(index == NO_TABLE_INDEX ? method_select(klass, META_POINTER(Method, receivers->method))
                                               : methods[index]);
}

// clang-format off
UNARY(INVOKE_STATIC, Method *method = TARGET; INITIALIZED(method->holder); INVOKE(FIRST_ARGUMENT, method))
UNARY(INVOKE_SPECIAL, RECEIVER(); INVOKE_ON_RECEIVER(TARGET))

// The verifier lets any object pass for an interface.
UNARY(INVOKE_SPECIAL_IN_INTERFACE,
    RECEIVER();
    const Class *klass = object_class(receiver);
    if (UNLIKELY(!class_find_supertype(klass, frame->method->holder))) GO_WITH(foreign_receiver, klass);
    INVOKE_ON_RECEIVER(TARGET))

#define EXPECTED_RECEIVER() \
    RECEIVER(); \
    const CallTarget expected = cell_call_target(pc); \
    if (UNLIKELY(receiver->layout != expected.receiver_class)) GO_WITH(invoke_polymorphic, receiver)

UNARY(INVOKE_VIRTUAL, EXPECTED_RECEIVER(); INVOKE_ON_RECEIVER(META_POINTER(Method, expected.method)))

#define GETTER(type, kind, result_kind) \
    UNARY(INVOKE_GETTER_##type, EXPECTED_RECEIVER(); COUNT_CALL(); \
          RESULT(result_kind, object_get(receiver, pc[1].getter_offset, T_##type).kind))
FIELD_TYPES(GETTER)

UNARY(INVOKE_OBJECT_INIT, if (UNLIKELY(object_class(A(ref))->has_finalizer)) GO(do_INVOKE_SPECIAL_SLOTS); COUNT_CALL())
UNARY(INVOKE_SQRT, COUNT_CALL(); RESULT(d, sqrt(A(d))))

UNARY(INVOKE_LINKED,
    const CallTarget call = cell_call_target(pc);
    Method *method = META_POINTER(Method, call.method);
    Value *slots = &SLOT(pc->to);
    slots[0] = FIRST_ARGUMENT;
    if (pc[1].has_receiver) NOT_NULL(slots[0].ref);
    if (call.appendix) slots[method->argument_slots - 1].ref = class_kept(frame->method->holder, call.appendix);
    INVOKE(slots[0], method))

#define RETURN(...) \
    frame = thread->stack.top_frame = frame->caller; \
    __VA_ARGS__; \
    pc = frame->pc + INVOKE_LENGTH; \
    DISPATCH()
#define RETURN_WITH(kind, value) KEEP_##kind(value); RETURN(frame->sp->j = last)

PLAIN(RETURN, RETURN())
UNARY(RETURN_VALUE, RETURN_WITH(wide, A(j)))
PLAIN(RETURN_CONSTANT, RETURN_WITH(wide, pc->constant.j))
UNARY(RETURN_NARROW, RETURN_WITH(i, ((A(i) & pc->b) ^ pc->to) - pc->to))
PLAIN(RETURN_SLOWLY, LEAVING(interpreter_return_slowly(thread, SLOT(pc->a))))

PLAIN(RETURN_CONSTRUCTED,
    Object *object = frame_locals(frame)->ref;
    if (object_class(object)->has_finalizer) {
        handler_settle(frame, pc);
        slow_register_finalizer(object);
        if (thread->exception) GO(handler_resume);
    }
    RETURN())
// clang-format on
