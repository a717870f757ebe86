// Calls from Java to C functions.
//
// No code is generated. The "stub" that the library asks for is a Downcall, which lists where each operand goes, and
// MethodHandle.linkToNative follows that list. Its last operand is the NativeEntryPoint that holds the Downcall.
//
// The interpreter calls linkToNative as a builtin, which can make any call. Compiled code calls an entry that
// makes only the plainest calls. That leaves others to call_from_registers, which leaves those with arguments on the
// stack to the builtin.
#include "base/counters.h"
#include "runtime/continuations/os_stack.h"
#include "runtime/frames/frame.h"
#include "runtime/frames/register_entry_x86_64.h"
#include "src/entry.h"
#include "src/foreign/call_x86_64.h"
#include "src/foreign/foreign.h"
#include "src/library/results.h"

#include <errno.h>

enum { C_INTEGER_COUNT = C_FLOATS - C_INTEGERS };
// The Method takes the first register, so in a list of the integer registers its index can stand for no operand.
enum { NO_OPERAND, PLAIN_FUNCTION, FIRST_PLAIN_ARGUMENT };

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
    bool is_plain; // It fits, and its integer operands are just the function and then the arguments in order.
    Source function, result_buffer, errno_buffer, integers[C_INTEGER_COUNT]; // If it fits.
    CResult result;
    uint32_t stack_words, move_count;
    Move moves[];
} Downcall;

static Source *source_for(Downcall *downcall, int32_t place) {
    if (place == C_FUNCTION) return &downcall->function;
    if (place == C_RESULT_BUFFER) return &downcall->result_buffer;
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
    downcall->fits_registers = floats_stay && !downcall->stack_words && integers < INTEGER_ARGUMENT_REGISTERS;
}

static bool is_plain(const Downcall *downcall) {
    for (int i = 0; i < C_INTEGER_COUNT; i++) {
        const Source source = downcall->integers[i];
        if (source.offset || (source.value && source.value != FIRST_PLAIN_ARGUMENT + i)) return false;
    }
    return downcall->fits_registers && !downcall->is_critical && downcall->function.value == PLAIN_FUNCTION &&
           !downcall->result_buffer.value && !downcall->errno_buffer.value;
}

// Takes the method type, the ABI, the storages of the operands and of the result, whether there is a result buffer,
// what to capture, and whether the thread is to be safe. Both buffers show among the storages too.
static Value make_downcall(Value *args) {
    const Object *storages = args[2].ref;
    Downcall *downcall = memory_zeroed(sizeof(Downcall) + (array_length(storages) * sizeof(Move)));
    downcall->result = c_result_of(args[3].ref);
    downcall->is_critical = !args[6].i;
    plan_moves(downcall, object_get_ref(args[0].ref, OFFSET(MethodType, ptypes)), storages);
    downcall->is_plain = is_plain(downcall);
    return (Value){.j = (intptr_t)downcall};
}

static Value free_downcall(Value *args) {
    free((void *)args[0].j);
    return (Value){.j = true};
}

static inline const Downcall *downcall_of(const Object *entry_point) {
    return OBJECT_FIELD(Downcall *const, entry_point, OFFSET_IN(entry_point, downcallStubAddress));
}

static inline int64_t read_source(const int64_t *integers, Source source) {
    return integers[source.value] + integers[source.offset];
}

// This is the poll and the stack check.
PART_OF_ENTRY bool can_call(const Thread *thread, void **frame_pointer) {
    return (uintptr_t)frame_pointer >= thread->poll_limit && thread->stack.top_frame->sp < thread->stack.slots_limit;
}

// A function ignores the registers that it does not expect.
#define CALL_RETURNING(Type, function, c) \
    ((Type (*)(int64_t, ...))(function))((c)[0], (c)[1], (c)[2], (c)[3], (c)[4], (c)[5], FLOAT_OPERANDS)

// Stores a struct that comes back in two registers.
PART_OF_ENTRY void call_into_buffer(void *function, const int64_t *c, CResult result, Value *buffer, FLOAT_PARAMETERS) {
    typedef struct {
        int64_t first, second;
    } Integers;
    typedef struct {
        double first, second;
    } Floats;
    Value *first = &buffer[result.buffer_words[0]], *second = &buffer[result.buffer_words[1]];
    const bool is_first_floating = result.places[0] >= C_FLOAT_RESULTS;
    if (is_first_floating != (result.places[1] >= C_FLOAT_RESULTS)) {
        const RegisterResults mixed = CALL_RETURNING(RegisterResults, function, c);
        (is_first_floating ? first : second)->d = mixed.floating;
        (is_first_floating ? second : first)->j = mixed.integer;
    } else if (is_first_floating) {
        const Floats floats = CALL_RETURNING(Floats, function, c);
        first->d = floats.first;
        second->d = floats.second;
    } else {
        const Integers integers = CALL_RETURNING(Integers, function, c);
        first->j = integers.first;
        second->j = integers.second;
    }
}

// The method's `table_index` is that of the entry point among the integer registers. The Downcall may be freed during
// the call.
static REGISTER_ENTRY(call_from_registers) {
    const int64_t integers[INTEGER_ARGUMENT_REGISTERS] = {0, INTEGER_OPERANDS};
    const Downcall *downcall = downcall_of((const Object *)integers[method->table_index]);
    Thread *thread = thread_current();
    void **frame_pointer = __builtin_frame_address(0);
    if (UNLIKELY(!downcall->fits_registers || !can_call(thread, frame_pointer))) PASS_CALL_TO(entry_of_runtime);
    const OsStackCall os_call = os_stack_begin_call(thread, (void *)integers[downcall->function.value]);
    Value *result_buffer = (Value *)read_source(integers, downcall->result_buffer);
    int32_t *errno_buffer = (int32_t *)read_source(integers, downcall->errno_buffer);
    int64_t c[C_INTEGER_COUNT];
    for (int i = 0; i < C_INTEGER_COUNT; i++) c[i] = read_source(integers, downcall->integers[i]);
    const CResult result = downcall->result;

    const Frame *exit = downcall->is_critical ? NULL : frame_push_boundary(&thread->stack, FRAME_EXIT, frame_pointer);
    const bool was_in_native = exit && thread_enter_native(thread);
    RegisterResults results = {0};
    if (result_buffer) {
        call_into_buffer(os_call.function, c, result, result_buffer, FLOAT_OPERANDS);
    } else {
        results = CALL_RETURNING(RegisterResults, os_call.function, c);
    }
    if (errno_buffer) __builtin_memcpy(errno_buffer, &errno, sizeof errno);
    if (exit) {
        thread_leave_native(thread, was_in_native);
        thread->stack.top_frame = exit->caller;
    }
    os_stack_end_call(thread, os_call);
    return results;
}

PART_OF_ENTRY RegisterResults call_plainly(Thread *thread, void **frame_pointer, int64_t function, const int64_t *c,
                                           FLOAT_PARAMETERS) {
    Frame *caller = thread->stack.top_frame;
    frame_push_boundary(&thread->stack, FRAME_EXIT, frame_pointer);
    const OsStackCall os_call = os_stack_begin_call(thread, (void *)function);
    const bool was_in_native = thread_enter_native(thread);
    const RegisterResults results = CALL_RETURNING(RegisterResults, os_call.function, c);
    thread_leave_native(thread, was_in_native);
    os_stack_end_call(thread, os_call);
    thread->stack.top_frame = caller;
    return results;
}

// There is one for each register that can have the entry point of a plain call.
#define PLAIN_ENTRIES(X) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define X(last)                                                                                                    \
    static REGISTER_ENTRY(call_plainly_##last) {                                                                   \
        Thread *thread = thread_current();                                                                         \
        void **frame_pointer = __builtin_frame_address(0);                                                         \
        if (UNLIKELY(!downcall_of((const Object *)i##last)->is_plain || !can_call(thread, frame_pointer)))         \
            PASS_CALL_TO(call_from_registers);                                                                     \
        return call_plainly(thread, frame_pointer, i1, (const int64_t[]){i2, i3, i4, i5, i6, i7}, FLOAT_OPERANDS); \
    }
PLAIN_ENTRIES(X)
#undef X

// linkToNative is made up for each shape of operands. It is in no dispatch table, so its index is free to say which
// register has the entry point.
static void offer_register_entry(Method *method) {
#define X(last) [last] = (void *)call_plainly_##last,
    static void *const plain_entries[INTEGER_ARGUMENT_REGISTERS] = {PLAIN_ENTRIES(X)};
#undef X
    int integers = 0;
    for (const BasicType *type = method->argument_types; *type != T_VOID; type++) integers += !type_is_floating(*type);
    method->table_index = integers;
    method->entry = plain_entries[integers] ?: (void *)call_from_registers;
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
    const bool was_in_native = !downcall->is_critical && thread_enter_native(thread);
    c_call(places, (void *)places[C_FUNCTION].j, downcall->stack_words);
    if (places[C_ERRNO_BUFFER].j) __builtin_memcpy((void *)places[C_ERRNO_BUFFER].j, &errno, sizeof errno);
    if (!downcall->is_critical) thread_leave_native(thread, was_in_native);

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
    os_stack_call(call_generally, &call);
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
