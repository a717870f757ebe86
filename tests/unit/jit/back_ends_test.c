// Compiles hand-built graphs with each back end, and runs the code against a thread and stubs of the test's own.
#include "base/flags.h"
#include "base/pages.h"
#include "gc/barrier.h"
#include "jit/ir/fold.h"
#include "jit/llvm/client.h"
#include "jit/tier1/tier1.h"
#include "runtime/threads/thread.h"
#include "tests/unit/jit/small_graphs.h"

#include <asm/prctl.h>
#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define JAVA __attribute__((preserve_none))
#define LOW_MEMORY_BYTES (8 * MIB)
#define CODE_BYTES (64 * KIB)

static Tier tier;
static LlvmClient client;
static Thread thread;
static Request request;
static Reply reply;
static Cursor at;
static uint8_t *text, *cards;
static char *heap;
static jmp_buf trapped;
static int slow_calls, last_trap;

__attribute__((preserve_all)) static void count_slow_call(void) {
    slow_calls++;
    thread.poll_limit = 0;
}

__attribute__((preserve_all)) static void leave_by_trap(int index) {
    last_trap = index;
    longjmp(trapped, 1);
}

__attribute__((naked)) static void leave_by_trap_in_place(void) {
    __asm__("mov %%r11d, %%edi; jmp %P0" : : "X"(leave_by_trap));
}

static void *map_low(void) {
    int protection = PROT_READ | PROT_WRITE;
    void *memory = mmap(NULL, LOW_MEMORY_BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

static int set_up(void) {
    static Text program;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    text_printf(&program, "%s/../lib/kiln/kiln-llvm", dirname(self));
    client.program = text_string(&program);
    // UndefinedBehaviorSanitizer reads the bytes before a function that is called through a pointer.
    text = (uint8_t *)map_low() + PAGE_BYTES;
    cards = map_low();
    heap = map_low();
    return (int)syscall(SYS_arch_prctl, ARCH_SET_GS, &thread);
}

static NodeId add(Node shape, const NodeId *inputs, uint32_t count) {
    return ir_insert(&at, shape, inputs, count);
}

#define ADD(shape, ...) add(shape, (const NodeId[]){__VA_ARGS__}, COUNT_OF(((const NodeId[]){__VA_ARGS__})))

static NodeId number(BasicType type, int64_t bits) {
    return ir_constant(at.graph, type, bits);
}

static void begin(BasicType result) {
    ir_free(&request.graph);
    request = (Request){.instructions = processor_usable_instructions()};
    ir_initialize(&request.graph);
    request.graph.result = result;
    at = (Cursor){&request.graph, ENTRY_BLOCK};
}

static NodeId parameter(BasicType type) {
    return add((Node){IR_PARAMETER, type, .constant = vec_push(&at.graph->parameters, type)}, NULL, 0);
}

static StateId state_of(NodeId local) {
    return ir_add_state(at.graph, (FrameState){.local_count = 1}, &local);
}

static uintptr_t address_of(const Relocation *relocation) {
    switch (relocation->target) {
    case LINK_ADDRESS: return relocation->address;
    case LINK_CODE: return (uintptr_t)text;
    case LINK_CARD_TABLE: return (uintptr_t)cards;
    case LINK_stub_slow_call:
    case LINK_stub_slow_call_in_place: return (uintptr_t)count_slow_call;
    case LINK_stub_trap: return (uintptr_t)leave_by_trap;
    case LINK_stub_trap_in_place: return (uintptr_t)leave_by_trap_in_place;
    case LINK_memset: return (uintptr_t)memset;
    default: return 0;
    }
}

// Ends the graph by returning the value, and gives its code.
static void *finish(NodeId result) {
    ADD((Node){IR_RETURN}, result);
    ir_compute_order(at.graph);
    reply_free(&reply);
    if (tier == TIER_FAST)
        assert_null(tier1_generate(at.graph, &reply.code));
    else
        llvm_compile(&client, &request, &reply);
    assert_string_equal(text_string(&reply.failure), "");
    mprotect(text, CODE_BYTES, PROT_READ | PROT_WRITE);
    memcpy(text, reply.code.bytes.items, reply.code.bytes.count);
    VEC_EACH (relocation, &reply.code.relocations) {
        uintptr_t value = address_of(relocation) + relocation->addend;
        if (relocation->kind == RELOCATION_RELATIVE_32) value -= (uintptr_t)text + relocation->offset;
        memcpy(text + relocation->offset, &value, relocation->kind == RELOCATION_ABSOLUTE_64 ? 8 : 4);
    }
    mprotect(text, CODE_BYTES, PROT_READ | PROT_EXEC);
    return text;
}

static int64_t evaluate(IrOp op, int64_t left, int64_t right, BasicType right_type) {
    begin(T_LONG);
    NodeId a = parameter(T_LONG), b = parameter(right_type);
    int64_t (*JAVA code)(void *, int64_t, int64_t) = finish(ADD(((Node){op, T_LONG}), a, b));
    return code(NULL, left, right);
}

static void integers_behave_as_in_java(void **state) {
    assert_int_equal(evaluate(IR_DIV, INT64_MIN, -1, T_LONG), INT64_MIN);
    assert_int_equal(evaluate(IR_DIV, 7, -1, T_LONG), -7);
    assert_int_equal(evaluate(IR_REM, INT64_MIN, -1, T_LONG), 0);
    assert_int_equal(evaluate(IR_REM, -7, 2, T_LONG), -1);
    assert_int_equal(evaluate(IR_SHL, 1, 65, T_INT), 2);
    assert_int_equal(evaluate(IR_USHR, -1, -1, T_INT), 1);
    assert_int_equal(evaluate(IR_MUL_HIGH, INT64_MIN, 4, T_LONG), -2);
    assert_int_equal(evaluate(IR_MIN, -3, 2, T_LONG), -3);
}

// Values pass through the code as longs that hold their bits.
static NodeId from_bits(NodeId bits, BasicType type) {
    if (type_slots(type) == 1) bits = ADD(((Node){IR_CONVERT, T_INT}), bits);
    return type_is_floating(type) ? ADD(((Node){IR_BITCAST, type}), bits) : bits;
}

static NodeId to_bits(NodeId value) {
    BasicType type = ir_type(at.graph, value);
    if (type_is_floating(type)) value = ADD(((Node){IR_BITCAST, type == T_FLOAT ? T_INT : T_LONG}), value);
    return type_slots(type) == 1 ? ADD(((Node){IR_CONVERT, T_LONG}), value) : value;
}

static bool is_nan(BasicType type, int64_t bits) {
    Value value = {.j = bits};
    return (type == T_FLOAT && isnan(value.f)) || (type == T_DOUBLE && isnan(value.d));
}

// The right operand is a parameter in the first round, and a constant in the others.
static void check_against_folder(Node shape, BasicType left_type, BasicType right_type, int rounds) {
    uint64_t seed = shape.op;
    for (int round = 0; round < (right_type ? rounds : 1); round++) {
        int64_t right = right_type ? sketch_awkward_number(&seed, right_type) : 0;
        begin(T_LONG);
        NodeId inputs[] = {parameter(T_LONG), parameter(T_LONG)};
        inputs[0] = from_bits(inputs[0], left_type);
        if (right_type) inputs[1] = round ? number(right_type, right) : from_bits(inputs[1], right_type);
        int64_t (*JAVA code)(void *, int64_t, int64_t) = finish(to_bits(add(shape, inputs, 1 + !!right_type)));
        for (int i = 0; i < 200; i++) {
            int64_t left = sketch_awkward_number(&seed, left_type);
            if (right_type && !round) right = sketch_awkward_number(&seed, right_type);
            NodeId folded =
                fold_constants(at.graph, &shape, number(left_type, left), right_type ? number(right_type, right) : 0);
            if (folded == NOT_FOLDED) continue;
            int64_t expected = ir_node(at.graph, folded)->constant, actual = code(NULL, left, right);
            if (actual != expected && !(is_nan(shape.type, actual) && is_nan(shape.type, expected)))
                fail_msg("%s %d of %#lx and %#lx gave %#lx, not %#lx", ir_op_name(shape.op), shape.mode, left, right,
                         actual, expected);
        }
    }
}

static void integer_operations_agree_with_the_folder(void **state) {
    for (BasicType type = T_INT; type <= T_LONG; type++) {
        for (IrOp op = IR_ADD; op <= IR_ABS; op++) {
            bool is_shift = op == IR_SHL || op == IR_SHR || op == IR_USHR, is_unary = op == IR_NEG || op == IR_ABS;
            BasicType right_type = is_shift ? T_INT : type;
            check_against_folder((Node){op, type}, type, is_unary ? T_VOID : right_type,
                                 op == IR_DIV || op == IR_REM ? 300 : 20);
        }
        for (IrOp op = IR_BIT_COUNT; op <= IR_TRAILING_ZEROS; op++)
            check_against_folder((Node){op, T_INT}, type, T_VOID, 1);
        for (IrOp op = IR_ADD_OVERFLOWS; op <= IR_MUL_OVERFLOWS; op++)
            check_against_folder((Node){op, T_INT}, type, type, 10);
        check_against_folder((Node){IR_BYTE_SWAP, type}, type, T_VOID, 1);
    }
}

static void floating_operations_agree_with_the_folder(void **state) {
    static const IrOp binary[] = {IR_ADD, IR_SUB, IR_MUL, IR_DIV, IR_MIN, IR_MAX};
    static const IrOp unary[] = {IR_NEG, IR_ABS, IR_SQRT, IR_FLOOR, IR_CEIL, IR_RINT};
    for (BasicType type = T_FLOAT; type <= T_DOUBLE; type++) {
        for (size_t i = 0; i < COUNT_OF(binary); i++) check_against_folder((Node){binary[i], type}, type, type, 10);
        for (size_t i = 0; i < COUNT_OF(unary); i++) check_against_folder((Node){unary[i], type}, type, T_VOID, 1);
    }
}

static void comparisons_and_conversions_agree_with_the_folder(void **state) {
    static const BasicType types[] = {T_INT, T_LONG, T_FLOAT, T_DOUBLE};
    for (const BasicType *type = types; type < types + COUNT_OF(types); type++) {
        for (Condition condition = COND_EQ; condition <= COND_UGT; condition++)
            check_against_folder((Node){IR_COMPARE, T_INT, condition}, *type, *type, 10);
        for (const BasicType *to = types; to < types + COUNT_OF(types); to++)
            if (to != type) check_against_folder((Node){IR_CONVERT, *to}, *type, T_VOID, 1);
    }
}

// More values than there are registers change places in each trip, so the moves form cycles through slots too.
static void phis_are_assigned_all_at_once(void **state) {
    enum { COUNT = 24, TRIPS = 5 };
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++) {
        begin(T_LONG);
        Graph *graph = at.graph;
        NodeId trips = parameter(T_INT), phis[COUNT];
        BlockId loop = ir_add_block(graph), done = ir_add_block(graph);
        ir_jump(graph, ENTRY_BLOCK, loop);
        at.block = loop;
        int64_t values[TRIPS][COUNT];
        for (int i = 0; i < COUNT; i++) phis[i] = ir_add_phi(graph, loop, T_LONG);
        NodeId counter = ir_add_phi(graph, loop, T_INT), next = ir_binary(&at, IR_ADD, counter, number(T_INT, -1));
        ir_branch(graph, loop, next, loop, done, 0.9F);
        ir_add_input(graph, counter, trips);
        ir_add_input(graph, counter, next);
        int sources[COUNT];
        for (int i = 0; i < COUNT; i++) {
            int other = (int)(sketch_random(&seed) % (i + 1));
            sources[i] = other < i ? sources[other] : i;
            sources[other] = i;
            values[0][i] = (int64_t)sketch_random(&seed);
        }
        for (int i = 0; i < COUNT; i++) {
            ir_add_input(graph, phis[i], number(T_LONG, values[0][i]));
            ir_add_input(graph, phis[i], phis[sources[i]]);
        }
        for (int trip = 1; trip < TRIPS; trip++)
            for (int i = 0; i < COUNT; i++) values[trip][i] = values[trip - 1][sources[i]];
        at.block = done;
        NodeId hash = number(T_LONG, 0);
        int64_t expected = 0;
        for (int i = 0; i < COUNT; i++) {
            hash = ir_binary(&at, IR_ADD, ir_binary(&at, IR_MUL, hash, number(T_LONG, 31)), phis[i]);
            expected = (expected * 31) + values[TRIPS - 1][i];
        }
        int64_t (*JAVA code)(void *, int) = finish(hash);
        assert_int_equal(code(NULL, TRIPS), expected);
    }
}

static void a_load_stands_in_for_a_null_check(void **state) {
    for (int is_near = 0; is_near < 2; is_near++) {
        begin(T_INT);
        NodeId object = parameter(T_REF);
        ADD(((Node){IR_GUARD, .state = state_of(object)}), ir_compare(&at, COND_NE, object, number(T_REF, 0)));
        finish(ir_load(&at, T_INT, object, is_near ? PAGE_BYTES - 4 : PAGE_BYTES, ALIAS_FIELDS));
        assert_int_equal(reply.code.null_checks.count, is_near);
    }
}

static void conversions_saturate(void **state) {
    begin(T_INT);
    int (*JAVA code)(void *, double) = finish(ADD(((Node){IR_CONVERT, T_INT}), parameter(T_DOUBLE)));
    assert_int_equal(code(NULL, NAN), 0);
    assert_int_equal(code(NULL, 1e30), INT32_MAX);
    assert_int_equal(code(NULL, -2.9), -2);
}

static void spare_arguments_come_from_the_thread(void **state) {
    begin(T_LONG);
    NodeId last[2] = {0};
    for (int i = 0; i < 12; i++) last[i % 2] = parameter(T_LONG);
    int64_t (*JAVA code)(void *, long, long, long, long, long, long, long, long, long, long, long) =
        finish(ADD(((Node){IR_SUB, T_LONG}), last[1], last[0]));
    thread.overflow_arguments[0].j = 100;
    assert_int_equal(code(NULL, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), 89);
}

static void guards_share_an_exit(void **state) {
    begin(T_INT);
    NodeId a = parameter(T_INT), b = parameter(T_INT);
    StateId shared = state_of(a);
    ADD(((Node){IR_GUARD, .state = shared, .aux = 1}), a);
    ADD(((Node){IR_GUARD, .state = shared, .aux = 2}), b);
    int (*JAVA code)(void *, int, int) = finish(b);
    assert_int_equal(code(NULL, 3, 4), 4);
    assert_in_range(reply.code.sites.count, 1, 2);
    if (!setjmp(trapped)) code(NULL, 3, 0);
    assert_int_equal(last_trap, 2);
}

static void allocation_bumps_and_stores_mark_cards(void **state) {
    begin(T_REF);
    NodeId length = parameter(T_INT), offset = number(T_LONG, sizeof(Array));
    NodeId array = ADD(((Node){IR_NEW_ARRAY, T_REF, T_REF, .state = state_of(length)}), number(T_LONG, 0x1230), length);
    ADD(((Node){IR_STORE, .mode = T_REF}), array, offset, array);
    ADD((Node){IR_CARD_MARK}, array, offset);
    Object *(*JAVA code)(void *, int) = finish(array);
    thread.tlab = (Tlab){heap, heap + 40};
    Object *object = code(NULL, 3);
    assert_ptr_equal(object, heap);
    assert_ptr_equal(thread.tlab.top, heap + 32);
    assert_int_equal(object->layout, 0x1230);
    assert_int_equal(array_length(object), 3);
    assert_ptr_equal(array_get_ref(object, 0), object);
    assert_int_equal(cards[(uintptr_t)heap >> CARD_SHIFT], CARD_DIRTY);
    slow_calls = 0;
    thread.slow_result.ref = (Object *)(heap + 64);
    assert_ptr_equal(code(NULL, 3), heap + 64);
    assert_int_equal(slow_calls, 1);
}

// Sums the ints in the array that the first field of the argument refers to.
static void *compile_sum(bool polls) {
    begin(T_INT);
    Graph *graph = at.graph;
    NodeId holder = parameter(T_REF), count = parameter(T_INT), zero = number(T_INT, 0);
    BlockId loop = ir_add_block(graph), done = ir_add_block(graph);
    ir_jump(graph, ENTRY_BLOCK, loop);
    at.block = loop;
    NodeId index = ir_add_phi(graph, loop, T_INT), sum = ir_add_phi(graph, loop, T_INT);
    if (polls) add((Node){IR_POLL, .state = state_of(sum)}, NULL, 0);
    NodeId array = ir_load(&at, T_REF, holder, sizeof(Object), ALIAS_FIELDS);
    NodeId element = ADD(((Node){IR_LOAD_ELEMENT, T_INT, T_INT, .aux = ALIAS_ELEMENTS + T_INT}), array, index);
    NodeId new_sum = ir_binary(&at, IR_ADD, sum, element);
    NodeId next = ADD(((Node){IR_ADD, T_INT, .flags = NODE_NO_SIGNED_WRAP}), index, number(T_INT, 1));
    ir_branch(graph, loop, ir_compare(&at, COND_LT, next, count), loop, done, 0.999F);
    ir_add_input(graph, index, zero);
    ir_add_input(graph, index, next);
    ir_add_input(graph, sum, zero);
    ir_add_input(graph, sum, new_sum);
    at.block = done;
    return finish(new_sum);
}

static void loops_run_and_report_their_references(void **state) {
    Object *holder = (Object *)(heap + KIB), *array = (Object *)(heap + (2 * KIB));
    OBJECT_FIELD(Ref, holder, sizeof(Object)) = ref_encode(array);
    for (int i = 0; i < 1001; i++) ARRAY_ELEMENTS(int, array)[i] = i;
    for (int polls = 0; polls < 2; polls++) {
        int (*JAVA code)(void *, Object *, int) = compile_sum(polls);
        slow_calls = 0;
        thread.poll_limit = UINTPTR_MAX;
        assert_int_equal(code(NULL, holder, 1001), 500500);
        assert_int_equal(slow_calls, polls);
        assert_int_equal(reply.code.sites.count > 0, polls);
        VEC_EACH (site, &reply.code.sites) assert_true(site->root_count > 0);
    }
}

static void an_object_is_kept_alive_on_request(void **state) {
    begin(T_INT);
    NodeId object = parameter(T_REF), value = parameter(T_INT);
    add((Node){IR_SLOW_CALL, .state = state_of(value), .constant = (intptr_t)abort}, NULL, 0);
    ADD((Node){IR_KEEP_ALIVE}, object);
    finish(value);
    assert_int_equal(reply.code.sites.count, 1);
    assert_int_equal(reply.code.sites.items[0].root_count, 1);
}

static void the_helper_is_no_child_and_is_replaced(void **state) {
    assert_int_equal(llvm_connect(&client), 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    assert_int_equal(errno, ECHILD);
    llvm_interrupt(&client);
    assert_int_equal(evaluate(IR_ADD, 1, 2, T_LONG), 3);
}

static void a_useless_helper_only_fails_compiles(void **state) {
    static const char *const programs[] = {"/nonexistent/kiln-llvm", "/bin/false"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        LlvmClient useless = {.program = programs[i]};
        while (!llvm_is_broken(&useless)) {
            reply_free(&reply);
            llvm_compile(&useless, &request, &reply);
            assert_non_null(strstr(text_string(&reply.failure), "kiln-llvm"));
        }
    }
}

static int use_llvm(void **state) {
    tier = TIER_LLVM;
    return 0;
}

static int use_tier1(void **state) {
    tier = TIER_FAST;
    return 0;
}

#define SHARED_TESTS                                                                                    \
    cmocka_unit_test(integers_behave_as_in_java), cmocka_unit_test(conversions_saturate),               \
        cmocka_unit_test(spare_arguments_come_from_the_thread), cmocka_unit_test(guards_share_an_exit), \
        cmocka_unit_test(allocation_bumps_and_stores_mark_cards),                                       \
        cmocka_unit_test(loops_run_and_report_their_references), cmocka_unit_test(an_object_is_kept_alive_on_request)

int main(void) {
    const struct CMUnitTest llvm_tests[] = {
        SHARED_TESTS,
        cmocka_unit_test(the_helper_is_no_child_and_is_replaced),
        cmocka_unit_test(a_useless_helper_only_fails_compiles),
    };
    const struct CMUnitTest tier1_tests[] = {
        SHARED_TESTS,
        cmocka_unit_test(integer_operations_agree_with_the_folder),
        cmocka_unit_test(floating_operations_agree_with_the_folder),
        cmocka_unit_test(comparisons_and_conversions_agree_with_the_folder),
        cmocka_unit_test(phis_are_assigned_all_at_once),
        cmocka_unit_test(a_load_stands_in_for_a_null_check),
    };
    int failures = set_up() != 0;
    for (flags.UseAVX = INSTRUCTIONS_SSE2; flags.UseAVX <= INSTRUCTIONS_AVX2; flags.UseAVX += INSTRUCTIONS_AVX2)
        failures += cmocka_run_group_tests(tier1_tests, use_tier1, NULL);
    return failures + cmocka_run_group_tests(llvm_tests, use_llvm, NULL);
}
