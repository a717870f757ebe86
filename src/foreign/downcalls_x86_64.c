// Calls from Java to C functions.
//
// No code is generated. The "stub" that the library asks for is a Downcall, which lists where each operand goes, and
// MethodHandle.linkToNative follows that list. Its last operand is the NativeEntryPoint that holds the Downcall.
//
// The interpreter calls linkToNative as a builtin, which can make any call. Compiled code calls call_from_registers,
// which makes those that need no stack arguments and no result buffer, and leaves the rest to the builtin.
#include "base/counters.h"
#include "runtime/continuations/continuation.h"
#include "runtime/frames/frame.h"
#include "src/entry.h"
#include "src/foreign/call_x86_64.h"
#include "src/foreign/foreign.h"
#include "src/library/results.h"

#include <errno.h>

enum { C_INTEGER_COUNT = C_FLOATS - C_INTEGERS };
// The Method takes the first register, so in a list of the integer registers its index can stand for no operand.
enum { NO_OPERAND = 0 };

// An address in the heap comes as two operands, an object and an offset, whose sum it is. Nothing moves during such a
// call, since it is critical.
typedef struct {
    uint8_t value, offset;
} Source;

typedef struct {
    int32_t place;
    uint16_t slot; // In linkToNative's frame.
    bool is_pair;
} Move;

typedef struct {
    bool is_critical; // The thread stays running.
    bool fits_registers;
    Source function, errno_buffer, integers[C_INTEGER_COUNT]; // If it fits.
    CResult result;
    uint32_t stack_words, move_count;
    Move moves[];
} Downcall;

static Source *source_for(Downcall *downcall, int32_t place) {
    if (place == C_FUNCTION) return &downcall->function;
    if (place == C_ERRNO_BUFFER) return &downcall->errno_buffer;
    return place >= C_INTEGERS && place < C_FLOATS ? &downcall->integers[place - C_INTEGERS] : NULL;
}

// Floating operands need no moving, since both conventions hand out xmm0 to xmm7 in order.
static void plan_moves(Downcall *downcall, const Object *parameter_types, const Object *storages) {
    int slot = 0, integers = 1, floats = 0;
    bool floats_stay = true;
    for (int32_t i = 0; i < array_length(storages); i++) {
        const BasicType type = mirror_class(array_get_ref(parameter_types, i))->type;
        const Object *storage = array_get_ref(storages, i);
        // An offset has no storage of its own.
        if (storage) {
            const int32_t place = c_argument_place(storage);
            downcall->moves[downcall->move_count++] = (Move){place, (uint16_t)slot, type == T_REF};
            if (place >= C_STACK) downcall->stack_words = MAX(downcall->stack_words, (uint32_t)place - C_STACK + 1);
            Source *source = source_for(downcall, place);
            if (source) *source = (Source){(uint8_t)integers, type == T_REF ? (uint8_t)(integers + 1) : NO_OPERAND};
            if (type_is_floating(type)) floats_stay &= place == C_FLOATS + floats++;
        }
        integers += !type_is_floating(type);
        slot += type_slots(type);
    }
    downcall->fits_registers =
        floats_stay && !downcall->stack_words && downcall->result.count <= 1 && integers < INTEGER_ARGUMENT_REGISTERS;
}

// Takes the method type, the ABI, the storages of the operands and of the result, whether there is a result buffer,
// what to capture, and whether the thread is to be safe. Both buffers show among the storages too.
static Value make_downcall(Value *args) {
    const Object *storages = args[2].ref;
    Downcall *downcall = memory_zeroed(sizeof(Downcall) + (array_length(storages) * sizeof(Move)));
    downcall->result = c_result_of(args[3].ref);
    downcall->is_critical = !args[6].i;
    plan_moves(downcall, object_get_ref(args[0].ref, OFFSET(MethodType, ptypes)), storages);
    return (Value){.j = (intptr_t)downcall};
}

static Value free_downcall(Value *args) {
    free((void *)args[0].j);
    return (Value){.j = true};
}

static inline const Downcall *downcall_of(const Object *entry_point) {
    return OBJECT_FIELD(Downcall *const, entry_point, OFFSET_IN(entry_point, downcallStubAddress));
}

// Returns what to pass to leave_native.
static inline bool enter_native(Thread *thread) {
    const bool was_in_native = thread->in_native;
    thread->in_native = true;
    thread_become_safe();
    return was_in_native;
}

static inline void leave_native(Thread *thread, bool was_in_native) {
    thread_become_running();
    thread->in_native = was_in_native;
}

// It comes back in rax and xmm0.
typedef struct {
    int64_t integer;
    double floating;
} Results;

#define REGISTER_PARAMETERS                                                                                      \
    const Method *method, int64_t i1, int64_t i2, int64_t i3, int64_t i4, int64_t i5, int64_t i6, int64_t i7,    \
        int64_t i8, int64_t i9, int64_t i10, int64_t i11, double f0, double f1, double f2, double f3, double f4, \
        double f5, double f6, double f7
#define INTEGER_OPERANDS i1, i2, i3, i4, i5, i6, i7, i8, i9, i10, i11
#define FLOAT_OPERANDS f0, f1, f2, f3, f4, f5, f6, f7

// The entry of a method, as compiled code calls it.
typedef __attribute__((preserve_none)) Results Entry(REGISTER_PARAMETERS);
// stub_enter_runtime, under the type that a tail call needs.
__attribute__((visibility("hidden"))) Entry enter_runtime __asm__("stub_enter_runtime");
typedef Results AnyFunction(int64_t first, ...);

static inline int64_t read_source(const int64_t *integers, Source source) {
    return integers[source.value] + integers[source.offset];
}

// `last` is the index of the entry point among the integer registers. The Downcall may be freed during the call.
static inline __attribute__((always_inline, no_sanitize("function"))) bool
try_call(Results *results, const int64_t *integers, int last, void **frame_pointer, double f0, double f1, double f2,
         double f3, double f4, double f5, double f6, double f7) {
    Thread *thread = thread_current();
    const Downcall *downcall = downcall_of((const Object *)integers[last]);
    // This is the poll and the stack check.
    if (UNLIKELY(!downcall->fits_registers || continuation_hides_os_stack(thread) ||
                 (uintptr_t)frame_pointer < atomic_load_explicit(&thread->poll_limit, memory_order_relaxed) ||
                 thread->stack.top_frame->sp >= thread->stack.slots_limit))
        return false;
    AnyFunction *function = (AnyFunction *)integers[downcall->function.value];
    int32_t *errno_buffer = (int32_t *)read_source(integers, downcall->errno_buffer);
    int64_t c[C_INTEGER_COUNT];
    for (int i = 0; i < C_INTEGER_COUNT; i++) c[i] = read_source(integers, downcall->integers[i]);

    const Frame *exit = downcall->is_critical ? NULL : frame_push_boundary(&thread->stack, FRAME_EXIT, frame_pointer);
    const bool was_in_native = exit && enter_native(thread);
    *results = function(c[0], c[1], c[2], c[3], c[4], c[5], FLOAT_OPERANDS);
    if (errno_buffer) __builtin_memcpy(errno_buffer, &errno, sizeof errno);
    if (exit) {
        leave_native(thread, was_in_native);
        thread->stack.top_frame = exit->caller;
    }
    return true;
}

static __attribute__((preserve_none)) Results call_from_registers(REGISTER_PARAMETERS) {
    const int64_t integers[INTEGER_ARGUMENT_REGISTERS] = {0, INTEGER_OPERANDS};
    Results results;
    if (LIKELY(try_call(&results, integers, method->table_index, __builtin_frame_address(0), FLOAT_OPERANDS)))
        return results;
    __attribute__((musttail)) return enter_runtime(method, INTEGER_OPERANDS, FLOAT_OPERANDS);
}

// linkToNative is made up for each shape of operands. It is in no dispatch table, so its index is free to say which
// register has the entry point.
static void offer_register_entry(Method *method) {
    int integers = 0;
    for (const BasicType *type = method->argument_types; *type != T_VOID; type++) integers += !type_is_floating(*type);
    method->table_index = integers;
    method->entry = (void *)call_from_registers;
}

typedef struct {
    const Downcall *downcall;
    const Value *operands;
    Value result;
} GeneralCall;

static void call_generally(void *general_call) {
    GeneralCall *call = general_call;
    const Downcall *downcall = call->downcall;
    Value storage[C_STACK + downcall->stack_words - C_UNUSED];
    Value *places = storage - C_UNUSED;
    places[C_FUNCTION] = places[C_RESULT_BUFFER] = places[C_ERRNO_BUFFER] = NO_VALUE;
    for (const Move *move = downcall->moves; move < downcall->moves + downcall->move_count; move++)
        places[move->place].j = call->operands[move->slot].j + (move->is_pair ? call->operands[move->slot + 1].j : 0);

    Thread *thread = thread_current();
    const bool was_in_native = !downcall->is_critical && enter_native(thread);
    c_call(places, (void *)places[C_FUNCTION].j, downcall->stack_words);
    if (places[C_ERRNO_BUFFER].j) __builtin_memcpy((void *)places[C_ERRNO_BUFFER].j, &errno, sizeof errno);
    if (!downcall->is_critical) leave_native(thread, was_in_native);

    const CResult *result = &downcall->result;
    if (result->count == 1) call->result = places[result->places[0]];
    Value *buffer = (Value *)places[C_RESULT_BUFFER].j;
    for (int i = 0; buffer && i < result->count; i++) buffer[result->buffer_words[i]] = places[result->places[i]];
}

static Value link_to_native(Value *args) {
    COUNT("foreign.general_downcalls");
    Thread *thread = thread_current();
    Method *method = thread->stack.top_frame->method;
    GeneralCall call = {downcall_of(args[method->argument_slots - 1].ref), args};
    if (call.downcall->fits_registers && method->entry == (void *)stub_enter_runtime) offer_register_entry(method);
    // A request that has been withdrawn leaves the limit raised, which would bring every call here.
    if (thread->poll_limit == UINTPTR_MAX) safepoint_answer_requests();
    if (thread->exception) return NO_VALUE;
    if (continuation_hides_os_stack(thread)) {
        continuation_call_on_os_stack(call_generally, &call);
    } else {
        call_generally(&call);
    }
    return call.result;
}

EXPORT jboolean JVM_IsForeignLinkerSupported(void) {
    return true;
}

#define ENTRY_POINT "jdk/internal/foreign/abi/NativeEntryPoint"

const BuiltinEntry downcall_builtins[] = {
    {ENTRY_POINT, "registerNatives", NULL, builtin_nothing},
    {ENTRY_POINT, "makeDowncallStub", NULL, make_downcall},
    {ENTRY_POINT, "freeDowncallStub0", NULL, free_downcall},
    {"java/lang/invoke/MethodHandle", "linkToNative", NULL, link_to_native},
    {0},
};
