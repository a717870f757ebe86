// The entries through which compiled code calls JNI methods.
//
// No code is generated: four functions serve every method whose arguments come in registers. Both conventions hand out
// xmm0 to xmm7 in order, so floating arguments stay where they are. The integer ones move along, to make room for the
// JNIEnv and the class. Of all the arguments, only references are stored in the method's frame, where the collector
// finds them and where the function's jobjects point.
#include "base/counters.h"
#include "runtime/continuations/os_stack.h"
#include "runtime/frames/frame.h"
#include "runtime/frames/register_entry_x86_64.h"
#include "src/jni/jni_internal.h"

// A method's `native_plan` has a field for each integer argument. It is one more than the slot of a reference, and zero
// for any other. The flags follow the fields.
enum { PLACE_BITS = 5, PLACE_MASK = (1 << PLACE_BITS) - 1, MOST_INTEGERS = INTEGER_ARGUMENT_REGISTERS - 1 };
#define PLAN_HAS_REFERENCES ((uint64_t)1 << 61)
#define PLAN_CONVERTS_RESULT ((uint64_t)1 << 62)
#define PLAN_IS_MADE ((uint64_t)1 << 63)

// What the System V convention passes in registers after the JNIEnv and the class or receiver.
enum { SHORT_LIST = 4 };

// A function ignores the registers and stack words that it does not expect.
typedef RegisterResults AnyFunction(JNIEnv *env, ...);

// The runtime binds methods, answers requests and throws StackOverflowError.
PART_OF_ENTRY bool can_call(const Thread *thread, const void *function, void **frame_pointer) {
    const JavaStack *stack = &thread->stack;
    return function && !thread->requests && (uintptr_t)frame_pointer >= stack->native_limit &&
           stack->top_frame->sp < stack->slots_limit;
}

// Stores the references among the arguments in their slots, and puts jobjects in their places.
PART_OF_ENTRY void pass_references(uint64_t plan, Value *slots, int64_t *integers, int count) {
#pragma unroll
    for (int i = 0; i < count; i++) {
        const uint64_t place = plan >> (i * PLACE_BITS) & PLACE_MASK;
        if (!place) continue;
        slots[place - 1].j = integers[i];
        if (integers[i]) integers[i] = (intptr_t)&slots[place - 1];
    }
}

// `c` has the class or the receiver, and then the other integer arguments.
PART_OF_ENTRY RegisterResults call_function(AnyFunction *function, Thread *thread, const int64_t *c, bool is_long,
                                            FLOAT_PARAMETERS) {
    const OsStackCall os_call = os_stack_begin_call(thread, (void *)function);
    function = (AnyFunction *)os_call.function;
    const bool was_in_native = thread_enter_native(thread);
    JNIEnv *env = jni_env(thread);
    const RegisterResults results = is_long ? function(env, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9],
                                                       c[10], c[11], FLOAT_OPERANDS)
                                            : function(env, c[0], c[1], c[2], c[3], c[4], FLOAT_OPERANDS);
    thread_leave_native(thread, was_in_native);
    os_stack_end_call(thread, os_call);
    return results;
}

// Leaves the method's frame on top of the exit frame. `c` has the integer arguments from its second word on.
PART_OF_ENTRY RegisterResults call(Method *method, AnyFunction *function, Thread *thread, Frame *exit, int64_t *c,
                                   bool is_static, bool is_long, FLOAT_PARAMETERS) {
    const uint64_t plan = method->native_plan;
    Value *slots = (Value *)(exit + 1);
    if (!is_static || (plan & PLAN_HAS_REFERENCES))
        pass_references(plan, slots, c + 1, is_long ? MOST_INTEGERS : SHORT_LIST + !is_static);
    frame_push_above(&thread->stack, exit, FRAME_NATIVE, method, slots);
    LocalFrame locals;
    jni_enter_frame(&locals);
    if (is_static) c[0] = (intptr_t)handle_new(class_mirror(method->holder));
    RegisterResults results = call_function(function, thread, c + !is_static, is_long, FLOAT_OPERANDS);
    if ((plan & PLAN_CONVERTS_RESULT) && !thread->exception)
        results.integer = native_result(method->result_type, (Value){.j = results.integer}).j;
    jni_leave_frame(&locals);
    return results;
}

static inline int64_t result_bits(const Method *method, RegisterResults results) {
    return type_is_floating(method->result_type) ? (Value){.d = results.floating}.j : results.integer;
}

#define DEFINE_ENTRY(name, is_static, is_long)                                                                        \
    static REGISTER_ENTRY(name) {                                                                                     \
        Thread *thread = thread_current();                                                                            \
        AnyFunction *function = (AnyFunction *)method->native_function;                                               \
        if (UNLIKELY(!can_call(thread, function, __builtin_frame_address(0)))) PASS_CALL_TO(entry_of_runtime);        \
        Frame *caller = thread->stack.top_frame;                                                                      \
        Frame *exit = frame_push_boundary(&thread->stack, FRAME_EXIT, __builtin_frame_address(0));                    \
        int64_t c[MOST_INTEGERS + 2] = {0, INTEGER_OPERANDS};                                                         \
        const RegisterResults results = call(method, function, thread, exit, c, is_static, is_long, FLOAT_OPERANDS);  \
        if (UNLIKELY(thread->exception || thread->requests)) __attribute__                                            \
            ((musttail)) return entry_leaving_native(method, result_bits(method, results), 0, 0, 0, 0, 0, 0, 0, 0, 0, \
                                                     0, 0, 0, 0, 0, 0, 0, 0, 0);                                      \
        thread->stack.top_frame = caller;                                                                             \
        return results;                                                                                               \
    }

DEFINE_ENTRY(enter_short_instance_method, false, false)
DEFINE_ENTRY(enter_long_instance_method, false, true)
DEFINE_ENTRY(enter_short_static_method, true, false)
DEFINE_ENTRY(enter_long_static_method, true, true)

void native_offer_entry(Method *method) {
    const BasicType result = method->result_type;
    uint64_t plan = PLAN_IS_MADE | (result == T_REF || type_widened(result) != result ? PLAN_CONVERTS_RESULT : 0);
    int slot = 0, integers = 0, floats = 0;
    bool fits = !(method->access & ACC_SYNCHRONIZED);
    for (const BasicType *type = method->argument_types; fits && *type != T_VOID; slot += type_slots(*type++)) {
        if (*type == T_REF) plan |= PLAN_HAS_REFERENCES | (uint64_t)(slot + 1) << (integers * PLACE_BITS);
        ++*(type_is_floating(*type) ? &floats : &integers);
        fits = integers <= MOST_INTEGERS && floats <= FLOAT_ARGUMENT_REGISTERS && slot < PLACE_MASK;
    }
    method->native_plan = plan;
    if (!fits) return;
    COUNT("jni.entries");
    if (method_is_static(method)) {
        method->entry = (void *)(integers <= SHORT_LIST ? enter_short_static_method : enter_long_static_method);
    } else {
        method->entry = (void *)(integers <= SHORT_LIST + 1 ? enter_short_instance_method : enter_long_instance_method);
    }
}
