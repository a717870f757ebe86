// Generates the stubs through which compiled code calls JNI methods. Methods of one shape share a stub, which stays.
//
// A stub does what transition_enter_runtime and native_call do together, and leaves every rare case to C. Both
// conventions hand out xmm0 to xmm7 in order, so floating arguments stay where they are. The integer ones move along,
// to make room for the JNIEnv and the class. Of all the arguments, only references are stored in the method's frame,
// where the collector finds them and where the function's jobjects point.
#include "runtime/frames/stubs_x86_64.h"
#include "base/counters.h"
#include "base/flags.h"
#include "base/map.h"
#include "jit/observe/perf_map.h"
#include "jit/tier1/allocation/conventions.h"
#include "runtime/code/code.h"
#include "runtime/continuations/os_stack.h"
#include "runtime/frames/frame.h"
#include "src/jni/jni_internal.h"

// A stub takes as long to generate as some hundreds of calls take without it.
enum { CALLS_BEFORE_STUB = 100 };
enum { MOST_INTEGERS = INTEGER_ARGUMENT_REGISTERS - 1, STACK_WORDS = 8, MOST_JUMPS = 8 };

// What lies at a stub's stack pointer.
typedef struct {
    Value stack_arguments[STACK_WORDS];
    LocalFrame locals;
    void *function;
} StubFrame;

// The C function leaves all of these alone.
#define METHOD R12
#define CALLER RBX
#define LOCALS_MARK R13
#define WAS_IN_NATIVE R14
#define HIDDEN_STACK R15
// It carries no argument in either convention.
#define EXIT R10

#define FIELD_SIZE(Type, field) sizeof(((Type *)0)->field)
#define FIELD_AT(base, offset, Type, field) \
    in_memory(base, (int64_t)((offset) + offsetof(Type, field)), FIELD_SIZE(Type, field))
#define FIELD(base, Type, field) FIELD_AT(base, 0, Type, field)
#define OF_STUB(field) FIELD(RSP, StubFrame, field)
#define OF_THREAD(field) in_area(FROM_THREAD, offsetof(Thread, field), FIELD_SIZE(Thread, field))

_Static_assert(offsetof(Frame, kind) + sizeof(int32_t) == sizeof(Frame), "one store sets the kind and the flags");

// Jumps to code that is not written yet.
typedef struct {
    JumpId jumps[MOST_JUMPS];
    int count;
} Label;

typedef struct {
    Assembler as;
    const Method *method;
    Label runtime, finish, leave_slowly;
} Stub;

static Operand word(Register reg) {
    return in_register(reg, sizeof(int64_t));
}

static void jump_if(Stub *stub, Test test, Label *label) {
    CHECK(label->count < MOST_JUMPS);
    label->jumps[label->count++] = asm_jump(&stub->as, test);
}

static void jump_if_compared(Stub *stub, Operand left, Test test, Operand right, Label *label) {
    ASM(&stub->as, CMP, left, right);
    jump_if(stub, test, label);
}

static void jump_if_set(Stub *stub, Operand value, Label *label) {
    jump_if_compared(stub, value, IF_NOT_EQUAL, immediate(0), label);
}

static void bind(Stub *stub, const Label *label) {
    for (int i = 0; i < label->count; i++) asm_bind(&stub->as, label->jumps[i], asm_here(&stub->as));
}

static void go_far(Assembler *as, ZydisMnemonic mnemonic, const void *function) {
    asm_move(as, word(R10), immediate((intptr_t)function));
    ASM_OP(as, mnemonic, word(R10));
}

// A general register must carry what goes from memory to memory, since the vector ones hold arguments.
static void copy(Assembler *as, Operand to, Operand from) {
    asm_move(as, word(RAX), from);
    asm_move(as, to, word(RAX));
}

static void store_address(Assembler *as, Operand to, Operand place) {
    ASM(as, LEA, word(RAX), resized(place, sizeof(int64_t)));
    asm_move(as, to, word(RAX));
}

// The runtime binds methods, answers requests, extends the handles and throws StackOverflowError.
static void emit_checks(Stub *stub) {
    Assembler *as = &stub->as;
    jump_if_set(stub, OF_THREAD(requests), &stub->runtime);
    jump_if_set(stub, OF_THREAD(critical_depth), &stub->runtime);
    jump_if_compared(stub, word(RSP), IF_BELOW, OF_THREAD(stack.native_limit), &stub->runtime);
    if (method_is_static(stub->method)) {
        asm_move(as, word(R10), OF_THREAD(stack.handles.top));
        jump_if_compared(stub, word(R10), IF_EQUAL, OF_THREAD(stack.handles.end), &stub->runtime);
    }
    asm_move(as, word(EXIT), OF_THREAD(stack.top_frame));
    asm_move(as, word(EXIT), FIELD(EXIT, Frame, sp));
    jump_if_compared(stub, word(EXIT), IF_NOT_BELOW, OF_THREAD(stack.slots_limit), &stub->runtime);
    asm_move(as, word(RBX), FIELD(METHOD, Method, native_function));
    jump_if_compared(stub, word(RBX), IF_EQUAL, immediate(0), &stub->runtime);
    ASM(as, PUSH, word(RBP));
    asm_move(as, word(RBP), word(RSP));
    ASM(as, SUB, word(RSP), immediate((int64_t)align_up(sizeof(StubFrame), STACK_ALIGNMENT)));
    asm_move(as, OF_STUB(function), word(RBX));
}

// The JNIEnv is the first.
static Operand c_integer_argument(int index) {
    Arguments arguments = arguments_start(IR_LEAF_CALL);
    for (Register reg; (reg = arguments_next(&arguments, T_LONG)); index--)
        if (!index) return word(reg);
    return FIELD_AT(RSP, index * sizeof(Value), StubFrame, stack_arguments[0]);
}

// Going from the last to the first, none overwrites one that has yet to move.
static void emit_arguments(Stub *stub) {
    Assembler *as = &stub->as;
    struct {
        Register reg;
        BasicType type;
        int slot;
    } integers[MOST_INTEGERS];
    Arguments java = arguments_start(IR_CALL);
    arguments_next(&java, T_LONG);
    int count = 0, slot = 0;
    for (const BasicType *type = stub->method->argument_types; *type != T_VOID; slot += type_slots(*type++)) {
        const Register reg = arguments_next(&java, *type);
        if (type_is_floating(*type)) continue;
        integers[count++] = (typeof(*integers)){reg == SCRATCH_STAND_IN ? SCRATCH : reg, *type, slot};
    }
    while (count--) {
        Operand argument = word(integers[count].reg);
        if (integers[count].type == T_REF) {
            const Operand place = FIELD_AT(EXIT, sizeof(Frame) + (integers[count].slot * sizeof(Value)), Value, j);
            asm_move(as, place, argument);
            ASM(as, LEA, word(RBX), place);
            ASM(as, TEST, argument, argument);
            asm_move_if(as, IF_NOT_EQUAL, argument, word(RBX));
        }
        asm_move(as, c_integer_argument(1 + method_is_static(stub->method) + count), argument);
    }
}

// As frame_push_boundary and frame_push do.
static void emit_frames(Stub *stub) {
    Assembler *as = &stub->as;
    asm_move(as, word(CALLER), OF_THREAD(stack.top_frame));
    asm_move(as, FIELD(EXIT, Frame, caller), word(CALLER));
    asm_move(as, FIELD(EXIT, Frame, stub_frame), word(RBP));
    asm_move(as, FIELD(EXIT, Frame, pc), immediate((intptr_t)frame_boundary_pc));
    store_address(as, FIELD(EXIT, Frame, sp), in_memory(EXIT, sizeof(Frame), 0));
    asm_move(as, resized(FIELD(EXIT, Frame, kind), sizeof(int32_t)), immediate(FRAME_EXIT));

    const size_t native = sizeof(Frame) + (stub->method->argument_slots * sizeof(Value));
    asm_move(as, FIELD_AT(EXIT, native, Frame, caller), word(EXIT));
    asm_move(as, FIELD_AT(EXIT, native, Frame, method), word(METHOD));
    store_address(as, FIELD_AT(EXIT, native, Frame, sp), in_memory(EXIT, (int64_t)(native + sizeof(Frame)), 0));
    asm_move(as, word(RAX), OF_THREAD(stack.lock_top));
    ASM(as, SUB, word(RAX), OF_THREAD(stack.locks));
    ASM(as, SHR, word(RAX), immediate(__builtin_ctz(sizeof(HeldLock))));
    asm_move(as, FIELD_AT(EXIT, native, Frame, lock_base), in_register(RAX, sizeof(uint32_t)));
    asm_move(as, resized(FIELD_AT(EXIT, native, Frame, kind), sizeof(int32_t)), immediate(FRAME_NATIVE));
    store_address(as, OF_THREAD(stack.top_frame), in_memory(EXIT, (int64_t)native, 0));
}

// As jni_enter_frame does, and handle_new for the class.
static void emit_locals(Stub *stub) {
    Assembler *as = &stub->as;
    asm_move(as, word(LOCALS_MARK), OF_THREAD(stack.handles.top));
    asm_move(as, OF_STUB(locals.mark.top), word(LOCALS_MARK));
    copy(as, OF_STUB(locals.mark.strings), OF_THREAD(stack.handles.strings));
    copy(as, OF_STUB(locals.outer), OF_THREAD(jni_frame));
    asm_move(as, OF_STUB(locals.is_pushed), immediate(false));
    store_address(as, OF_THREAD(jni_frame), OF_STUB(locals));
    if (!method_is_static(stub->method)) return;
    asm_move(as, word(RAX), FIELD(METHOD, Method, holder));
    copy(as, in_memory(LOCALS_MARK, 0, sizeof(Object *)), FIELD(RAX, Class, layout.mirror));
    store_address(as, OF_THREAD(stack.handles.top), in_memory(LOCALS_MARK, sizeof(Object *), 0));
    asm_move(as, c_integer_argument(1), word(LOCALS_MARK));
}

__attribute__((preserve_all)) static void begin_on_os_stack(void **function) {
    *function = os_stack_begin_call(thread_current(), *function).function;
}

static void emit_call(Stub *stub) {
    Assembler *as = &stub->as;
    Label in_continuation = {0};
    asm_move(as, word(HIDDEN_STACK), OF_THREAD(stack.os_stack.pointer));
    jump_if_set(stub, word(HIDDEN_STACK), &in_continuation);
    const Place resume = asm_enter_cold(as);
    bind(stub, &in_continuation);
    ASM(as, LEA, word(RDI), OF_STUB(function));
    go_far(as, ZYDIS_MNEMONIC_CALL, (const void *)begin_on_os_stack);
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_leave_cold(as, resume);

    asm_move(as, word(RDI), OF_THREAD(jni_env));
    ASM(as, MOVZX, in_register(WAS_IN_NATIVE, sizeof(int32_t)), OF_THREAD(in_native));
    asm_move(as, OF_THREAD(in_native), immediate(true));
    asm_move(as, OF_THREAD(is_safe), immediate(true));
    ASM(as, CALL, OF_STUB(function));
    asm_move(as, OF_THREAD(is_safe), immediate(false));
    asm_move(as, word(RCX), immediate((intptr_t)&safepoint_is_wanted));
    jump_if_set(stub, in_memory(RCX, 0, sizeof safepoint_is_wanted), &stub->finish);
}

// As native_result does.
static void emit_result(Assembler *as, BasicType type) {
    const Operand result = in_register(RAX, sizeof(int32_t));
    if (type == T_REF) {
        ASM(as, TEST, word(RAX), word(RAX));
        const JumpId is_null = asm_jump(as, IF_EQUAL);
        asm_move(as, word(RAX), in_memory(RAX, 0, sizeof(Object *)));
        asm_bind(as, is_null, asm_here(as));
    } else if (type == T_BOOLEAN) {
        ASM(as, CMP, resized(result, sizeof(jboolean)), immediate(0));
        asm_set_if(as, IF_NOT_EQUAL, RAX);
    } else if (type_widened(type) != type) {
        ASM_OP(as, type == T_CHAR ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOVSX, result,
               resized(result, type == T_BYTE ? sizeof(jbyte) : sizeof(jshort)));
    }
}

// What emit_plain_finish does, for any case.
static Value finish_call(const LocalFrame *locals, Value raw, const Method *method, bool was_in_native,
                         void *const *hidden_stack) {
    Thread *thread = thread_current();
    thread_leave_native(thread, was_in_native);
    os_stack_end_call(thread, (OsStackCall){.hidden = hidden_stack});
    return native_leave(locals, method, raw);
}

static void emit_plain_finish(Stub *stub) {
    Assembler *as = &stub->as;
    jump_if_set(stub, word(HIDDEN_STACK), &stub->finish);
    jump_if_set(stub, OF_THREAD(exception), &stub->finish);
    ASM(as, LEA, word(RCX), OF_STUB(locals.mark.top));
    jump_if_compared(stub, word(RCX), IF_NOT_EQUAL, OF_THREAD(jni_frame), &stub->finish);
    asm_move(as, word(RCX), OF_STUB(locals.mark.strings));
    jump_if_compared(stub, word(RCX), IF_NOT_EQUAL, OF_THREAD(stack.handles.strings), &stub->finish);
    asm_move(as, word(RCX), OF_THREAD(stack.handles.end));
    ASM(as, SUB, word(RCX), word(LOCALS_MARK));
    jump_if_compared(stub, word(RCX), IF_ABOVE, immediate(CHUNK_HANDLES * sizeof(Object *)), &stub->finish);

    asm_move(as, OF_THREAD(in_native), in_register(WAS_IN_NATIVE, sizeof(bool)));
    asm_move(as, OF_THREAD(stack.handles.top), word(LOCALS_MARK));
    asm_move(as, word(RCX), OF_STUB(locals.outer));
    asm_move(as, OF_THREAD(jni_frame), word(RCX));
    emit_result(as, stub->method->result_type);
}

static void emit_return(Stub *stub) {
    Assembler *as = &stub->as;
    const Operand result = word(type_is_floating(stub->method->result_type) ? XMM0 : RAX);
    const Place finished = asm_here(as);
    jump_if_set(stub, OF_THREAD(requests), &stub->leave_slowly);
    asm_move(as, OF_THREAD(stack.top_frame), word(CALLER));
    ASM_BARE(as, LEAVE);
    ASM_BARE(as, RET);

    bind(stub, &stub->finish);
    ASM(as, LEA, c_integer_argument(0), OF_STUB(locals.mark.top));
    const Operand others[] = {result, word(METHOD), word(WAS_IN_NATIVE), word(HIDDEN_STACK)};
    for (int i = 0; i < (int)COUNT_OF(others); i++) asm_move(as, c_integer_argument(1 + i), others[i]);
    go_far(as, ZYDIS_MNEMONIC_CALL, (const void *)finish_call);
    asm_move(as, result, word(RAX));
    ASM(as, CMP, OF_THREAD(exception), immediate(0));
    asm_bind(as, asm_jump(as, IF_EQUAL), finished);

    bind(stub, &stub->leave_slowly);
    asm_move(as, word(R13), result);
    ASM_BARE(as, LEAVE);
    go_far(as, ZYDIS_MNEMONIC_JMP, (const void *)stub_leave_native);

    bind(stub, &stub->runtime);
    go_far(as, ZYDIS_MNEMONIC_JMP, (const void *)stub_enter_runtime);
}

// NULL if the code cache is full.
static const void *generate(const Method *method) {
    Stub stub = {asm_start(false), method};
    asm_start_piece(&stub.as, ENTRY_PIECE);
    emit_checks(&stub);
    emit_arguments(&stub);
    emit_frames(&stub);
    emit_locals(&stub);
    emit_call(&stub);
    emit_plain_finish(&stub);
    emit_return(&stub);
    CLEANUP(machine_code_free) MachineCode code = {0};
    asm_lay_out(&stub.as, &code);
    asm_free(&stub.as);
    ASSERT(!code.relocations.count);
    const void *start = code_add_stub(code.bytes.items, code.bytes.count);
    if (start && flags.WritePerfMap) perf_map_add_named(start, code.bytes.count, "JNI stub");
    return start;
}

// All that a stub depends on, or zero if an argument comes in no register.
static uint64_t shape_of(const Method *method) {
    enum { REFERENCE = 1, NUMBERS, KINDS = NUMBERS + 4 };
    Arguments java = arguments_start(IR_CALL);
    arguments_next(&java, T_LONG);
    uint64_t shape = 1 + method_is_static(method);
    for (const BasicType *type = method->argument_types; *type != T_VOID; type++) {
        if (!arguments_next(&java, *type)) return 0;
        shape = (shape * KINDS) +
                (*type == T_REF ? REFERENCE : NUMBERS + (2 * type_is_floating(*type)) + type_slots(*type) - 1);
    }
    return (shape * T_COUNT) + method->result_type;
}

void native_count_compiled_call(Method *method) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Map stubs;
    if (method->native_calls >= CALLS_BEFORE_STUB) return;
    if (++method->native_calls != CALLS_BEFORE_STUB) return;
    const uint64_t shape = shape_of(method);
    if (!shape || (method->access & ACC_SYNCHRONIZED)) return;
    pthread_mutex_lock(&mutex);
    MapEntry *stub = map_insert(&stubs, shape);
    if (!stub->pointer) stub->pointer = (void *)generate(method);
    if (stub->pointer) {
        method->entry = stub->pointer;
        COUNT("jni.entries");
    }
    pthread_mutex_unlock(&mutex);
}
