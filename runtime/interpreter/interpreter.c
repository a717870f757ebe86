// The interpreter's operations. Each is a function that ends by tail-calling the next, so the frame, the program
// counter and the stack pointer stay in registers, and each dispatch has its own branch to predict.
//
// Slots are always written whole: a later 8-byte load from a 4-byte store would stall.
#include "runtime/interpreter/interpreter.h"

#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/code/slow_paths.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/java_math.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/monitor.h"

#include <string.h>

// `extra` passes one value from an operation to the shared tail that finishes it.
#define PARAMETERS Cell *pc, Value *sp, Frame *frame, Thread *thread, const struct Handlers *table, intptr_t extra
#define HANDLER(name) __attribute__((preserve_none)) static void name(PARAMETERS)
#define TAIL(name) __attribute__((noinline)) HANDLER(name)

struct Handlers;
typedef __attribute__((preserve_none)) void Handler(PARAMETERS);
typedef struct Handlers {
    Handler *of[OPERATION_COUNT];
} Handlers;

#define GO_WITH(handler, value) \
    __attribute__((musttail)) return (handler)(pc, sp, frame, thread, table, (intptr_t)(value))
#define GO(handler) GO_WITH(handler, extra)
// An operation reads its operands only after the jump, so a plain load is ordered enough, and is shorter.
#define DISPATCH() GO(table->of[*(volatile Operation *)&pc->operation])
#define SAVE() (frame->pc = pc, frame->sp = sp)
// Runs a slow path, and continues with whatever frame it leaves on top.
#define SLOWLY(...)  \
    do {             \
        SAVE();      \
        __VA_ARGS__; \
        GO(resume);  \
    } while (0)

// An operation whose body falls through to the next instruction.
#define SIMPLE(name, ...)    \
    HANDLER(do_##name) {     \
        __VA_ARGS__;         \
        pc += LENGTH_##name; \
        DISPATCH();          \
    }
#define OPERAND (pc->operand)
#define LOCAL (((Value *)frame)[OPERAND])

static inline Value of_i(int32_t value) {
    return (Value){.j = (uint32_t)value};
}

static inline Value of_j(int64_t value) {
    return (Value){.j = value};
}

static inline Value of_f(float value) {
    return of_i((Value){.f = value}.i);
}

static inline Value of_d(double value) {
    return (Value){.d = value};
}

static inline Value of_ref(Object *value) {
    return (Value){.ref = value};
}

enum { SLOTS_i = 1, SLOTS_f = 1, SLOTS_ref = 1, SLOTS_j = 2, SLOTS_d = 2 };
#define POP(kind) ((sp -= SLOTS_##kind)->kind)
#define PUSH(kind, value) (*sp = of_##kind(value), sp += SLOTS_##kind)

TAIL(resume) {
    if (UNLIKELY(thread->exception)) interpreter_unwind(thread);
    frame = thread->stack.top_frame;
    pc = frame->pc;
    sp = frame->sp;
    DISPATCH();
}

// Exceptions that instructions raise. The operands are dead by now.

#define THROWING(...)               \
    do {                            \
        sp = frame_operands(frame); \
        SLOWLY(__VA_ARGS__);        \
    } while (0)

TAIL(null_pointer) {
    THROWING(throw_null_pointer());
}

TAIL(division_by_zero) {
    THROWING(slow_throw_failed_check(TRAP_ZERO_CHECK, 0, 0));
}

// The array and the index have been popped.
TAIL(out_of_bounds) {
    const int32_t index = sp[1].i;
    const int32_t length = array_length(sp[0].ref);
    THROWING(throw_index_out_of_bounds(index, length));
}

#define NOT_NULL(object) \
    if (UNLIKELY(!(object))) GO(null_pointer)

// The instruction runs again afterwards.
TAIL(initialize_class) {
    SLOWLY(class_initialize((Class *)extra));
}

#define INITIALIZED(klass)                                                                 \
    if (UNLIKELY((klass)->state != CLASS_INITIALIZED) &&                                   \
        !((klass)->state == CLASS_INITIALIZING && (klass)->initializing_thread == thread)) \
    GO_WITH(initialize_class, klass)

HANDLER(do_RESOLVE) {
    SLOWLY(interpreter_quicken(frame));
}

HANDLER(do_LEAVE) {
    SAVE();
}

// Constants, locals and the operand stack.

static Value resolved_constant(const Frame *frame, int32_t index) {
    Value value;
    CHECK(constant_peek(frame->method->holder, index, &value));
    return value;
}

// Copies the top `count` slots to below the `under` slots beneath them.
static inline Value *duplicate(Value *sp, int count, int under) {
    for (int i = 1; i <= count + under; i++) sp[count - i] = sp[-i];
    if (under)
        for (int i = 0; i < count; i++) sp[i - count - under] = sp[i];
    return sp + count;
}

// clang-format off
SIMPLE(NOP, )
SIMPLE(SKIP2, )
SIMPLE(PUSH_1, PUSH(i, OPERAND))
SIMPLE(PUSH_2, PUSH(i, OPERAND))
SIMPLE(PUSH_3, PUSH(i, OPERAND))
SIMPLE(PUSH_SMALL_LONG, PUSH(j, OPERAND))
SIMPLE(PUSH_SMALL_DOUBLE, PUSH(d, OPERAND))
SIMPLE(PUSH_LONG, PUSH(j, pc[1].value.j))
SIMPLE(PUSH_CONSTANT, *sp++ = resolved_constant(frame, OPERAND))
SIMPLE(PUSH_LONG_CONSTANT, PUSH(j, resolved_constant(frame, OPERAND).j))
SIMPLE(LOAD_1, *sp++ = LOCAL)
SIMPLE(LOAD_2, *sp++ = LOCAL)
SIMPLE(LOAD_LONG_1, PUSH(j, LOCAL.j))
SIMPLE(LOAD_LONG_2, PUSH(j, LOCAL.j))
SIMPLE(STORE_1, LOCAL = *--sp)
SIMPLE(STORE_2, LOCAL = *--sp)
SIMPLE(STORE_LONG_1, LOCAL.j = POP(j))
SIMPLE(STORE_LONG_2, LOCAL.j = POP(j))
SIMPLE(IINC, LOCAL = of_i(LOCAL.i + pc[1].value.i))
SIMPLE(POP, sp--)
SIMPLE(POP2, sp -= 2)
SIMPLE(DUP, sp = duplicate(sp, 1, 0))
SIMPLE(DUP_X1, sp = duplicate(sp, 1, 1))
SIMPLE(DUP_X2, sp = duplicate(sp, 1, 2))
SIMPLE(DUP2, sp = duplicate(sp, 2, 0))
SIMPLE(DUP2_X1, sp = duplicate(sp, 2, 1))
SIMPLE(DUP2_X2, sp = duplicate(sp, 2, 2))
SIMPLE(SWAP, const Value top = sp[-1]; sp[-1] = sp[-2]; sp[-2] = top)

// Arithmetic, in terms of the operands `a` and `b`.

#define UNARY(name, from, to, result) SIMPLE(name, const __auto_type a = POP(from); PUSH(to, result))
#define MIXED(name, left, right, to, result) \
    SIMPLE(name, const __auto_type b = POP(right); const __auto_type a = POP(left); PUSH(to, result))
#define BINARY(name, kind, result) MIXED(name, kind, kind, kind, result)
#define ON_INTEGERS(name, result) BINARY(I##name, i, result) BINARY(L##name, j, result)
#define ON_FLOATS(name, result) BINARY(F##name, f, result) BINARY(D##name, d, result)
#define DIVISION(name, kind, by_minus_one, result) \
    SIMPLE(name, const __auto_type b = POP(kind); const __auto_type a = POP(kind); \
           if (UNLIKELY(b == 0)) GO(division_by_zero); \
           PUSH(kind, UNLIKELY(b == -1) ? (by_minus_one) : (result)))

ON_INTEGERS(ADD, a + b)
ON_INTEGERS(SUB, a - b)
ON_INTEGERS(MUL, a * b)
ON_INTEGERS(AND, a & b)
ON_INTEGERS(OR, a | b)
ON_INTEGERS(XOR, a ^ b)
ON_FLOATS(ADD, a + b)
ON_FLOATS(SUB, a - b)
ON_FLOATS(MUL, a * b)
ON_FLOATS(DIV, a / b)
BINARY(FREM, f, java_frem(a, b))
BINARY(DREM, d, java_drem(a, b))
DIVISION(IDIV, i, -a, a / b)
DIVISION(LDIV, j, -a, a / b)
DIVISION(IREM, i, 0, a % b)
DIVISION(LREM, j, 0, a % b)
BINARY(ISHL, i, (int32_t)((uint32_t)a << (b & 31)))
BINARY(ISHR, i, a >> (b & 31))
BINARY(IUSHR, i, (int32_t)((uint32_t)a >> (b & 31)))
MIXED(LSHL, j, i, j, (int64_t)((uint64_t)a << (b & 63)))
MIXED(LSHR, j, i, j, a >> (b & 63))
MIXED(LUSHR, j, i, j, (int64_t)((uint64_t)a >> (b & 63)))
UNARY(INEG, i, i, -a)
UNARY(LNEG, j, j, -a)
UNARY(FNEG, f, f, -a)
UNARY(DNEG, d, d, -a)
UNARY(I2L, i, j, a)
UNARY(I2F, i, f, (float)a)
UNARY(I2D, i, d, a)
UNARY(L2I, j, i, (int32_t)a)
UNARY(L2F, j, f, (float)a)
UNARY(L2D, j, d, (double)a)
UNARY(F2I, f, i, java_to_int(a))
UNARY(F2L, f, j, java_to_long(a))
UNARY(F2D, f, d, a)
UNARY(D2I, d, i, java_to_int(a))
UNARY(D2L, d, j, java_to_long(a))
UNARY(D2F, d, f, (float)a)
UNARY(I2B, i, i, (int8_t)a)
UNARY(I2C, i, i, (uint16_t)a)
UNARY(I2S, i, i, (int16_t)a)
MIXED(LCMP, j, j, i, (a > b) - (a < b))
MIXED(FCMPL, f, f, i, (a > b) - !(a >= b))
MIXED(DCMPL, d, d, i, (a > b) - !(a >= b))
MIXED(FCMPG, f, f, i, !(a <= b) - (a < b))
MIXED(DCMPG, d, d, i, !(a <= b) - (a < b))

// Arrays.

#define ELEMENT_ACCESS(name, value_slots, ...) \
    SIMPLE(name, sp -= 2 + (value_slots); Object *array = sp[0].ref; const int32_t index = sp[1].i; \
           NOT_NULL(array); \
           if (UNLIKELY((uint32_t)index >= (uint32_t)array_length(array))) GO(out_of_bounds); \
           __VA_ARGS__)
#define ELEMENT(Type) ARRAY_ELEMENTS(Type, array)[index]

ELEMENT_ACCESS(BALOAD, 0, PUSH(i, ELEMENT(int8_t)))
ELEMENT_ACCESS(CALOAD, 0, PUSH(i, ELEMENT(uint16_t)))
ELEMENT_ACCESS(SALOAD, 0, PUSH(i, ELEMENT(int16_t)))
ELEMENT_ACCESS(IALOAD, 0, PUSH(i, ELEMENT(int32_t)))
ELEMENT_ACCESS(LALOAD, 0, PUSH(j, ELEMENT(int64_t)))
ELEMENT_ACCESS(AALOAD, 0, PUSH(ref, ref_decode(ELEMENT(Ref))))
ELEMENT_ACCESS(BASTORE, 1, ELEMENT(int8_t) = (int8_t)(object_class(array)->element_type == T_BOOLEAN ? sp[2].i & 1 : sp[2].i))
ELEMENT_ACCESS(SASTORE, 1, ELEMENT(int16_t) = (int16_t)sp[2].i)
ELEMENT_ACCESS(IASTORE, 1, ELEMENT(int32_t) = sp[2].i)
ELEMENT_ACCESS(LASTORE, 2, ELEMENT(int64_t) = sp[2].j)
SIMPLE(ARRAYLENGTH, const Object *array = POP(ref); NOT_NULL(array); PUSH(i, array_length(array)))

TAIL(wrong_element) {
    THROWING(slow_throw_failed_check(TRAP_STORE_CHECK, extra, 0));
}

ELEMENT_ACCESS(AASTORE, 1,
    const Object *value = sp[2].ref;
    receivers_record(CELL_POINTER(Receivers, pc), array);
    if (!value) pc->saw_null = true;
    else if (UNLIKELY(!class_is_subtype(object_class(value), object_class(array)->component)))
        GO_WITH(wrong_element, object_class(value));
    array_set_ref(array, index, value))

// Fields.

#define STATIC_HOLDER() Class *holder = CELL_POINTER(Class, pc); INITIALIZED(holder)
#define FIELD_ACCESSES(type, kind) \
    SIMPLE(GETFIELD_##type, const Object *object = POP(ref); NOT_NULL(object); \
           PUSH(kind, object_get(object, (uint32_t)OPERAND, T_##type).kind)) \
    SIMPLE(PUTFIELD_##type, sp -= 1 + SLOTS_##kind; NOT_NULL(sp[0].ref); \
           object_set(sp[0].ref, (uint32_t)OPERAND, T_##type, sp[1])) \
    SIMPLE(GETSTATIC_##type, STATIC_HOLDER(); PUSH(kind, object_get(class_mirror(holder), pc[1].count, T_##type).kind)) \
    SIMPLE(PUTSTATIC_##type, STATIC_HOLDER(); sp -= SLOTS_##kind; \
           object_set(class_mirror(holder), pc[1].count, T_##type, *sp))

FIELD_ACCESSES(BOOLEAN, i)
FIELD_ACCESSES(CHAR, i)
FIELD_ACCESSES(BYTE, i)
FIELD_ACCESSES(SHORT, i)
FIELD_ACCESSES(INT, i)
FIELD_ACCESSES(LONG, j)
FIELD_ACCESSES(REF, ref)
// clang-format on

HANDLER(do_PUT_VOLATILE) {
    const Field *field = CELL_POINTER(Field, pc);
    const bool is_static = field->access & ACC_STATIC;
    if (is_static) INITIALIZED(field->holder);
    sp -= type_slots(field->type);
    const Value value = *sp;
    Object *object = is_static ? class_mirror(field->holder) : POP(ref);
    NOT_NULL(object);
    object_set(object, field->offset, field->type, value);
    atomic_thread_fence(memory_order_seq_cst);
    pc += LENGTH_PUT_VOLATILE;
    DISPATCH();
}

// Branches.

static inline bool has_requests(const Thread *thread) {
    return atomic_load_explicit(&thread->requests, memory_order_relaxed);
}

TAIL(loop_slowly) {
    SLOWLY(interpreter_loop_slowly(thread));
}

#define JUMP(distance)                                                                             \
    do {                                                                                           \
        const int32_t cells = (distance);                                                          \
        pc += cells;                                                                               \
        if (cells <= 0) {                                                                          \
            frame->method->loop_trips++;                                                           \
            if (UNLIKELY(--frame->method->countdown < 0 || has_requests(thread))) GO(loop_slowly); \
        }                                                                                          \
        DISPATCH();                                                                                \
    } while (0)

#define BRANCH(name, slots, condition) \
    HANDLER(do_##name) {               \
        sp -= (slots);                 \
        if (condition) {               \
            pc[1].count++;             \
            JUMP(OPERAND);             \
        }                              \
        pc[2].count++;                 \
        pc += LENGTH_##name;           \
        DISPATCH();                    \
    }
#define COMPARISONS(name, operator) \
    BRANCH(IF##name, 1, sp[0].i operator 0) BRANCH(IF_ICMP##name, 2, sp[0].i operator sp[1].i)

// clang-format off
COMPARISONS(EQ, ==)
COMPARISONS(NE, !=)
COMPARISONS(LT, <)
COMPARISONS(GE, >=)
COMPARISONS(GT, >)
COMPARISONS(LE, <=)
BRANCH(IF_ACMPEQ, 2, sp[0].ref == sp[1].ref)
BRANCH(IF_ACMPNE, 2, sp[0].ref != sp[1].ref)
BRANCH(IFNULL, 1, !sp[0].ref)
BRANCH(IFNONNULL, 1, sp[0].ref)
BRANCH(GOTO, 0, true)
// clang-format on

HANDLER(do_JSR) {
    *sp++ = pc[1].value;
    JUMP(OPERAND);
}

HANDLER(do_RET) {
    JUMP((int32_t)((Cell *)(LOCAL.j - 1) - pc));
}

HANDLER(do_TABLESWITCH) {
    SwitchTable *cases = CELL_POINTER(SwitchTable, pc);
    const uint32_t index = (uint32_t)POP(i) - (uint32_t)cases->targets[0].key;
    SwitchTarget *target = &cases->targets[MIN(index, cases->case_count)];
    target->count++;
    JUMP(target->distance);
}

HANDLER(do_LOOKUPSWITCH) {
    SwitchTable *cases = CELL_POINTER(SwitchTable, pc);
    const int32_t key = POP(i);
    uint32_t low = 0;
    for (uint32_t high = cases->case_count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (cases->targets[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    SwitchTarget *target = &cases->targets[cases->targets[low].key == key ? low : cases->case_count];
    target->count++;
    JUMP(target->distance);
}

// Calls and returns.

TAIL(invoke_slowly) {
    interpreter_invoke(thread, (Method *)extra);
    GO(resume);
}

// `sp` is at the first argument. Only a translated method without subroutines ever has a positive countdown.
#define INVOKE(target)                                                                                           \
    do {                                                                                                         \
        Method *callee = (target);                                                                               \
        pc[1].count++;                                                                                           \
        SAVE();                                                                                                  \
        if (UNLIKELY(atomic_load_explicit(&callee->entry, memory_order_relaxed) != (void *)stub_enter_runtime || \
                     callee->countdown <= 0 || (callee->access & ACC_SYNCHRONIZED) || has_requests(thread) ||    \
                     !interpreter_has_room(&thread->stack, callee, sp)))                                         \
            GO_WITH(invoke_slowly, callee);                                                                      \
        callee->countdown--;                                                                                     \
        callee->calls++;                                                                                         \
        frame = frame_push(&thread->stack, FRAME_INTERPRETED, callee, sp);                                       \
        pc = frame->pc;                                                                                          \
        sp = (Value *)(frame + 1);                                                                               \
        DISPATCH();                                                                                              \
    } while (0)

#define POP_RECEIVER_AND_ARGUMENTS()           \
    Method *method = CELL_POINTER(Method, pc); \
    sp -= method->argument_slots;              \
    const Object *receiver = sp->ref;          \
    NOT_NULL(receiver)

HANDLER(do_INVOKE_STATIC) {
    Method *method = CELL_POINTER(Method, pc);
    INITIALIZED(method->holder);
    sp -= method->argument_slots;
    INVOKE(method);
}

HANDLER(do_INVOKE_SPECIAL) {
    POP_RECEIVER_AND_ARGUMENTS();
    INVOKE(method);
}

TAIL(foreign_receiver) {
    THROWING(throw_foreign_receiver((const Class *)extra, frame->method->holder));
}

// The verifier lets any object pass for an interface.
HANDLER(do_INVOKE_SPECIAL_IN_INTERFACE) {
    POP_RECEIVER_AND_ARGUMENTS();
    const Class *klass = object_class(receiver);
    if (UNLIKELY(!class_find_supertype(klass, frame->method->holder))) GO_WITH(foreign_receiver, klass);
    INVOKE(method);
}

HANDLER(do_INVOKE_FINAL) {
    POP_RECEIVER_AND_ARGUMENTS();
    receivers_record(pc[2].receivers, receiver);
    INVOKE(method);
}

HANDLER(do_INVOKE_VIRTUAL) {
    POP_RECEIVER_AND_ARGUMENTS();
    receivers_record(pc[2].receivers, receiver);
    INVOKE(method_select(object_class(receiver), method));
}

TAIL(missing_interface) {
    const Class *interface = pc[4].klass;
    THROWING(throw_not_implemented_interface((const Class *)extra, interface));
}

HANDLER(do_INVOKE_INTERFACE) {
    POP_RECEIVER_AND_ARGUMENTS();
    const Class *klass = object_class(receiver);
    if (UNLIKELY(!class_find_supertype(klass, pc[4].klass))) GO_WITH(missing_interface, klass);
    receivers_record(pc[2].receivers, receiver);
    INVOKE(method_select(klass, method));
}

HANDLER(do_INVOKE_LINKED) {
    const LinkedCall call = cell_linked_call(pc);
    if (call.appendix) PUSH(ref, class_kept(frame->method->holder, call.appendix));
    sp -= call.target->argument_slots;
    if (OPERAND) NOT_NULL(sp->ref);
    INVOKE(call.target);
}

#define RETURN(slots, value)                             \
    do {                                                 \
        const Value result = (value);                    \
        frame = thread->stack.top_frame = frame->caller; \
        pc = frame->pc + INVOKE_LENGTH;                  \
        sp = frame->sp;                                  \
        if (slots) *sp = result;                         \
        sp += (slots);                                   \
        DISPATCH();                                      \
    } while (0)

HANDLER(do_RETURN) {
    RETURN(0, NO_VALUE);
}

HANDLER(do_RETURN_VALUE) {
    RETURN(1, sp[-1]);
}

HANDLER(do_RETURN_LONG) {
    RETURN(2, sp[-2]);
}

HANDLER(do_RETURN_NARROW) {
    RETURN(1, of_i(type_narrow((BasicType)OPERAND, sp[-1].i)));
}

HANDLER(do_RETURN_SLOWLY) {
    SLOWLY(interpreter_return_slowly(thread));
}

HANDLER(do_RETURN_CONSTRUCTED) {
    Object *object = frame_locals(frame)->ref;
    if (UNLIKELY(object_class(object)->has_finalizer)) {
        SAVE();
        slow_register_finalizer(object);
        if (thread->exception) GO(resume);
    }
    GO(do_RETURN);
}

// Objects.

// Ends an instruction whose slow path made an object, or failed to.
static void push_allocated(Frame *frame, Object *object, int length) {
    if (!object) return;
    (frame->sp++)->ref = object;
    frame->pc += length;
}

TAIL(new_slowly) {
    SLOWLY(push_allocated(frame, object_new(CELL_POINTER(Class, pc)), LENGTH_NEW));
}

HANDLER(do_NEW) {
    Class *klass = CELL_POINTER(Class, pc);
    INITIALIZED(klass);
    Object *object = tlab_allocate(&thread->tlab, klass->layout.size);
    if (UNLIKELY(!object)) GO(new_slowly);
    object->layout = (uint32_t)OPERAND;
    PUSH(ref, object);
    pc += LENGTH_NEW;
    DISPATCH();
}

// The length has been popped, and `extra` is the length of the instruction.
TAIL(new_array) {
    Class *klass = CELL_POINTER(Class, pc);
    const int32_t length = sp->i;
    const size_t size = array_size(&klass->layout, length);
    Object *array = length >= 0 && size <= HEAP_INLINE_ALLOCATION_LIMIT ? tlab_allocate(&thread->tlab, size) : NULL;
    if (UNLIKELY(!array)) SLOWLY(push_allocated(frame, array_new(klass, length), (int)extra));
    array->layout = (uint32_t)OPERAND;
    ((Array *)array)->length = length;
    PUSH(ref, array);
    pc += extra;
    DISPATCH();
}

HANDLER(do_NEW_ARRAY_2) {
    sp--;
    GO_WITH(new_array, LENGTH_NEW_ARRAY_2);
}

HANDLER(do_NEW_ARRAY_3) {
    sp--;
    GO_WITH(new_array, LENGTH_NEW_ARRAY_3);
}

__attribute__((noinline)) static Object *new_multi_array(Class *klass, int dimensions, const Value *slots) {
    int32_t lengths[UINT8_MAX];
    for (int i = 0; i < dimensions; i++) lengths[i] = slots[i].i;
    return array_new_multi(klass, dimensions, lengths);
}

HANDLER(do_NEW_MULTI_ARRAY) {
    const int dimensions = (int)pc[1].count;
    sp -= dimensions;
    SLOWLY(push_allocated(frame, new_multi_array(CELL_POINTER(Class, pc), dimensions, sp), LENGTH_NEW_MULTI_ARRAY));
}

static inline bool profile_and_test(Cell *pc, const Object *object, bool if_null) {
    if (!object) {
        pc->saw_null = true;
        return if_null;
    }
    receivers_record(pc[2].receivers, object);
    return class_is_subtype(object_class(object), CELL_POINTER(Class, pc));
}

TAIL(failed_cast) {
    const Class *actual = object_class(sp[-1].ref);
    THROWING(throw_class_cast(actual, CELL_POINTER(Class, pc)));
}

SIMPLE(CHECKCAST, if (UNLIKELY(!profile_and_test(pc, sp[-1].ref, true))) GO(failed_cast))
SIMPLE(INSTANCEOF, sp[-1] = of_i(profile_and_test(pc, sp[-1].ref, false)))

HANDLER(do_ATHROW) {
    NOT_NULL(sp[-1].ref);
    SLOWLY(thread->exception = sp[-1].ref);
}

SIMPLE(MONITORENTER, Object *object = POP(ref); NOT_NULL(object); SAVE(); monitor_enter(object))

HANDLER(do_MONITOREXIT) {
    const Object *object = POP(ref);
    NOT_NULL(object);
    if (UNLIKELY(!monitor_exit_above(thread, frame->lock_base, object)))
        THROWING(throw_without_message("IllegalMonitorStateException"));
    pc += LENGTH_MONITOREXIT;
    DISPATCH();
}

static const Handlers handlers = {{
#define OPERATION(name, length) do_##name,
#include "runtime/interpreter/operations.def"
#undef OPERATION
}};

void interpreter_run(Thread *thread) {
    resume(NULL, NULL, NULL, thread, &handlers, 0);
}
