// How the interpreter's operations are written. Each form of each is a function, a handler, that ends by tail-calling
// the next. So the interpreter's state stays in registers, and each dispatch has its own branch to predict.
//
// Slots are always written whole: a later 8-byte load from a 4-byte store would stall.
#pragma once

#include "runtime/interpreter/interpreter.h"

// `last` is the accumulator. It also carries the argument of a tail. A result that may be a double is in `last_double`
// as well. Under -Xint `is_profiling` is false, and threads that run the same code write to nothing that they share.
#define PARAMETERS                                                                                        \
    Cell *pc, Frame *frame, int64_t last, Thread *thread, const struct Handlers *table, int is_profiling, \
        double last_double
#define HANDLER(name) __attribute__((preserve_none)) void name(PARAMETERS)
// The rare end of one or more handlers.
#define TAIL(name) __attribute__((noinline, cold)) HANDLER(name)

struct Handlers;
typedef __attribute__((preserve_none)) void Handler(PARAMETERS);
typedef struct Handlers {
    Handler *of[OPERATION_COUNT];
} Handlers;

// clang-format off
#define FORMS_PLAIN(X, ...) X(SLOTS, __VA_ARGS__)
#define FORMS_UNARY(X, ...) X(SLOTS, __VA_ARGS__) X(A, __VA_ARGS__)
#define FORMS_BINARY(X, ...) \
    X(SLOTS, __VA_ARGS__) X(A, __VA_ARGS__) X(B, __VA_ARGS__) X(IMMEDIATE, __VA_ARGS__) X(A_IMMEDIATE, __VA_ARGS__)
// clang-format on

// The section lets a sample tell the interpreter from the rest of the VM.
#define DECLARE_FORM(form_name, name) \
    __attribute__((visibility("hidden"), section("kiln_handlers"))) HANDLER(do_##name##_##form_name);
#define OPERATION(name, length, forms) FORMS_##forms(DECLARE_FORM, name)
#include "runtime/interpreter/operations.def"
#undef OPERATION

// Defines an operation's handlers. A body that reaches its end goes on to the next operation.
#define DEFINE_FORM(form_name, name, ...) \
    HANDLER(do_##name##_##form_name) {    \
        enum { form = FORM_##form_name }; \
        __VA_ARGS__;                      \
        pc += LENGTH_##name;              \
        DISPATCH();                       \
    }
#define PLAIN(name, ...) FORMS_PLAIN(DEFINE_FORM, name, __VA_ARGS__)
#define UNARY(name, ...) FORMS_UNARY(DEFINE_FORM, name, __VA_ARGS__)
#define BINARY(name, ...) FORMS_BINARY(DEFINE_FORM, name, __VA_ARGS__)

#define GO(handler) \
    __attribute__((musttail)) return (handler)(pc, frame, last, thread, table, is_profiling, last_double)
#define GO_WITH(handler, value)   \
    do {                          \
        last = (intptr_t)(value); \
        GO(handler);              \
    } while (0)
// An operation reads its operands only after the jump, so a plain load is ordered enough, and is shorter.
#define DISPATCH() GO(table->of[*(volatile Operation *)&pc->operation])

// Goes on with whatever frame is on top, or throws the pending exception there.
HANDLER(handler_resume);
TAIL(handler_null_pointer);
// Resolves what the instruction names. The operation that this leaves in its cell runs next.
TAIL(handler_quicken);
// Takes the class. The operation runs again afterwards.
TAIL(handler_initialize_class);

// Runs a slow path that needs the operand stack. Deferred slots are cleared, so that the collector finds no stale
// pointer in them; the operation does not read them.
#define SLOWLY(...)                \
    do {                           \
        handler_settle(frame, pc); \
        __VA_ARGS__;               \
        GO(handler_resume);        \
    } while (0)
// Runs one after which the operand stack is dead.
#define LEAVING(...)                       \
    do {                                   \
        frame->pc = pc;                    \
        frame->sp = frame_operands(frame); \
        __VA_ARGS__;                       \
        GO(handler_resume);                \
    } while (0)

static inline void handler_settle(Frame *frame, Cell *pc) {
    const CellNote note = *cell_note(frame->method, pc);
    Value *operands = frame_operands(frame);
    for (uint32_t left = note.deferred; left; left &= left - 1) operands[__builtin_ctz(left)] = NO_VALUE;
    frame->pc = pc;
    frame->sp = operands + note.depth;
}

static inline bool handler_has_requests(const Thread *thread) {
    return atomic_load_explicit(&thread->requests, memory_order_relaxed);
}

#define NOT_NULL(object) \
    if (UNLIKELY(!(object))) GO(handler_null_pointer)

#define INITIALIZED(klass)                                                                       \
    if (UNLIKELY((klass)->state != CLASS_INITIALIZED) &&                                         \
        !LIKELY((klass)->state == CLASS_INITIALIZING && (klass)->initializing_thread == thread)) \
    GO_WITH(handler_initialize_class, klass)

// Operands and results. A kind is a member of Value, or for a result `wide`: 64 bits that may be a double.

#define SLOT(index) (*frame_slot(frame, index))
#define LAST_i (int32_t)last
#define LAST_j last
#define LAST_f (Value){.i = LAST_i}.f
#define LAST_d last_double
#define LAST_ref (Object *)last
#define IMMEDIATE_i pc->b
#define IMMEDIATE_j (int64_t)pc->b
#define IMMEDIATE_f (Value){.i = pc->b}.f
#define IMMEDIATE_d (double)IMMEDIATE_f
#define A(kind) (form & FORM_A ? LAST_##kind : SLOT(pc->a).kind)
#define B(kind) (form & FORM_B ? LAST_##kind : form & FORM_IMMEDIATE ? IMMEDIATE_##kind : SLOT(pc->b).kind)

#define KEEP_i(value) (last = (uint32_t)(value))
#define KEEP_j(value) (last = (value))
#define KEEP_f(value) KEEP_i((Value){.f = (value)}.i)
#define KEEP_d(value) (last = (Value){.d = last_double = (value)}.j)
#define KEEP_ref(value) (last = (intptr_t)(value))
#define KEEP_wide(value) (last_double = (Value){.j = last = (value)}.d)
#define RESULT(kind, value) (KEEP_##kind(value), SLOT(pc->to).j = last)

// Applies X(type, kind of its values in a field, kind of a result) to the types in operations.def's field families.
// clang-format off
#define FIELD_TYPES(X) \
    X(BOOLEAN, i, i) X(CHAR, i, i) X(BYTE, i, i) X(SHORT, i, i) X(INT, i, i) X(LONG, j, wide) X(REF, ref, ref)
// clang-format on
