// Runs random loops before and after they are optimized. The optimized one may leave early for the interpreter, but it
// must never read out of bounds, wrap where it claims not to, or give another result.
#include "tests/unit/jit/small_graphs.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ARRAY_LENGTH = 40, PARAMETER_COUNT = 4, SHORT_RUN = 3000 };

typedef enum { RETURNED, FAILED_CHECK, FAILED_GUESS, RAN_ON } Ending;

typedef struct {
    Ending ending;
    int64_t result;
    int64_t longest_stretch; // The most blocks between two polls.
} Run;

// The folder does the arithmetic, in a scratch graph.
typedef struct {
    const Compilation *compilation;
    const int64_t *arguments;
    Graph scratch;
    int64_t *values;
} Machine;

static int64_t value_of(const Machine *machine, NodeId user, uint32_t input) {
    const Graph *graph = &machine->compilation->graph;
    NodeId id = ir_optional_input(graph, user, input);
    return ir_is_constant(graph, id) ? ir_node(graph, id)->constant : machine->values[id];
}

static int64_t compute(Machine *machine, NodeId id) {
    const Graph *graph = &machine->compilation->graph;
    const Node *node = ir_node(graph, id);
    int64_t a = value_of(machine, id, 0), b = value_of(machine, id, 1);
    switch (node->op) {
    case IR_PARAMETER: return machine->arguments[node->constant];
    case IR_ANCHOR: return 0;
    case IR_CAST: return a;
    case IR_SELECT: return a ? b : value_of(machine, id, 2);
    case IR_ARRAY_LENGTH: return ARRAY_LENGTH;
    case IR_LOAD_ELEMENT: assert_in_range(b, 0, ARRAY_LENGTH - 1); return b * b;
    default: break;
    }
    if (node->flags & NODE_NO_SIGNED_WRAP) {
        __int128 exact = node->op == IR_MUL ? (__int128)a * b : (__int128)a + (node->op == IR_SUB ? -(__int128)b : b);
        if (node->op == IR_SHL) exact = (__int128)a * (1L << b);
        assert_true(exact >= range_of_type(node->type).low && exact <= range_of_type(node->type).high);
    }
    BasicType type = ir_type(graph, ir_input(graph, id, 0));
    Graph *scratch = &machine->scratch;
    scratch->nodes.count = 1;
    NodeId left = vec_push(&scratch->nodes, (Node){.op = IR_CONSTANT, .type = type, .constant = a});
    NodeId right = vec_push(&scratch->nodes, (Node){.op = IR_CONSTANT, .type = type, .constant = b});
    map_free(&scratch->floating);
    NodeId result = fold_constants(scratch, node, left, right);
    assert_int_not_equal(result, NOT_FOLDED);
    return ir_node(scratch, result)->constant;
}

static void enter(Machine *machine, BlockId from, BlockId to) {
    const Graph *graph = &machine->compilation->graph;
    int64_t incoming[8] = {0};
    int count = 0;
    IR_EACH_PHI (phi, graph, to) incoming[count++] = value_of(machine, phi, ir_predecessor_index(graph, to, from));
    count = 0;
    IR_EACH_PHI (phi, graph, to) machine->values[phi] = incoming[count++];
}

// Returns the next block, or 0 if the run has ended.
static BlockId run_block(Machine *machine, BlockId block, Run *run, int64_t *stretch) {
    const Graph *graph = &machine->compilation->graph;
    IR_EACH_NODE (id, graph, block) {
        const Node *node = ir_node(graph, id);
        int64_t first = value_of(machine, id, 0);
        if (ir_op_is(node->op, IR_IS_EXIT)) {
            machine->values[id] = first;
            if (node->op == IR_CHECK_BOUNDS ? first >= 0 && first < value_of(machine, id, 1) : first) continue;
            run->ending =
                machine->compilation->traps.items[node->aux].reason == TRAP_RANGE_CHECK ? FAILED_CHECK : FAILED_GUESS;
            return 0;
        }
        switch (node->op) {
        case IR_PHI: break;
        case IR_POLL: *stretch = 0; break;
        case IR_JUMP: return ir_successor(graph, block, 0);
        case IR_BRANCH: return ir_successor(graph, block, !first);
        case IR_RETURN: *run = (Run){RETURNED, first, run->longest_stretch}; break;
        default: machine->values[id] = compute(machine, id);
        }
    }
    return 0;
}

static Run execute(const Sketch *sketch, const int64_t *arguments, int64_t most_blocks) {
    AUTO_FREE int64_t *values = memory_zeroed(sketch->graph->nodes.count * sizeof(int64_t));
    Machine machine = {&sketch->compilation, arguments, .values = values};
    ir_initialize(&machine.scratch);
    Run run = {RAN_ON};
    int64_t stretch = 0;
    for (BlockId block = ENTRY_BLOCK, next; most_blocks-- && (next = run_block(&machine, block, &run, &stretch));
         block = next) {
        enter(&machine, block, next);
        stretch++;
        run.longest_stretch = MAX(run.longest_stretch, stretch);
    }
    ir_free(&machine.scratch);
    return run;
}

static void optimize(Sketch *sketch) {
    bool (*const passes[])(Compilation *) = {simplify, eliminate_redundancy, tidy, optimize_loops, eliminate_redundancy,
                                             tidy,     finish_lowering};
    for (size_t i = 0; i < COUNT_OF(passes); i++) sketch_run(sketch, passes[i]);
}

typedef struct {
    Sketch *sketch;
    uint64_t seed;
    BasicType type;
    NodeId array, pool[16];
    uint32_t pool_count;
} Maker;

static uint32_t choose(Maker *maker, uint32_t count) {
    return sketch_random(&maker->seed) % count;
}

static NodeId small_constant(Maker *maker) {
    return ir_constant(maker->sketch->graph, maker->type, (int)choose(maker, 7) - 2);
}

static NodeId any_value(Maker *maker) {
    return choose(maker, 3) ? maker->pool[choose(maker, maker->pool_count)] : small_constant(maker);
}

static NodeId add_element(Maker *maker, NodeId sum) {
    static const IrOp operations[] = {IR_ADD, IR_ADD, IR_SUB, IR_MUL, IR_SHR, IR_USHR};
    Sketch *sketch = maker->sketch;
    NodeId index = maker->pool[maker->pool_count - 1 - choose(maker, 2)];
    for (uint32_t steps = choose(maker, 3); steps > 0; steps--) {
        IrOp op = operations[choose(maker, COUNT_OF(operations))];
        index = ir_binary(&sketch->at, op, index, op >= IR_SHR ? sketch_int(sketch, 1) : any_value(maker));
    }
    NodeId element = sketch_element(sketch, maker->array, ir_unary(&sketch->at, IR_CONVERT, T_INT, index));
    return ir_binary(&sketch->at, IR_ADD, ir_binary(&sketch->at, IR_MUL, sum, sketch_int(sketch, 31)), element);
}

static NodeId make_loop(Maker *maker, NodeId sum, int depth) {
    Sketch *sketch = maker->sketch;
    const Cursor *at = &sketch->at;
    NodeId phis[] = {sum, any_value(maker), any_value(maker)}, limit = any_value(maker);
    NodeId strides[] = {0, any_value(maker), choose(maker, 4) ? small_constant(maker) : any_value(maker)};
    BlockId header = sketch_loop(sketch, phis, COUNT_OF(phis));
    sum = ir_binary(at, IR_ADD, phis[0], sketch_int(sketch, 1));
    maker->pool[maker->pool_count++] = phis[1];
    maker->pool[maker->pool_count++] = phis[2];
    if (!choose(maker, 4)) sum = add_element(maker, sum);
    NodeId tested = choose(maker, 2) ? phis[2] : ir_binary(at, IR_ADD, phis[2], small_constant(maker));
    BlockId done =
        sketch_if(sketch, ir_compare(at, COND_NE + choose(maker, 5), tested, limit), choose(maker, 2) ? 0.9F : 1);
    NodeId result = sum;
    if (depth > 1)
        sum = make_loop(maker, sum, depth - 1);
    else if (choose(maker, 4))
        sum = add_element(maker, sum);
    for (uint32_t i = 0; i < COUNT_OF(phis); i++)
        ir_add_input(sketch->graph, phis[i], i ? ir_binary(at, IR_ADD, phis[i], strides[i]) : sum);
    ir_jump(sketch->graph, at->block, header);
    sketch->at.block = done;
    maker->pool_count -= 2;
    return result;
}

static void make_method(Sketch *sketch, uint64_t seed, BasicType type) {
    Maker maker = {sketch, seed, type, sketch_parameter(sketch, T_REF)};
    while (maker.pool_count < PARAMETER_COUNT - 1) maker.pool[maker.pool_count++] = sketch_parameter(sketch, type);
    sketch_return(sketch, make_loop(&maker, sketch_int(sketch, 0), 1 + (int)choose(&maker, 2)));
}

static void random_loops_keep_their_meaning(void **state) {
    uint64_t seed = 7;
    int finished = 0, needless_exits = 0;
    for (int round = 0; round < 1500; round++) {
        BasicType type = round % 4 ? T_INT : T_LONG;
        SKETCH(plain, T_INT);
        SKETCH(optimized, T_INT);
        make_method(plain, seed, type);
        make_method(optimized, seed, type);
        optimize(optimized);
        for (int trial = 0; trial < 12; trial++) {
            int64_t arguments[PARAMETER_COUNT] = {1};
            for (int i = 1; i < PARAMETER_COUNT; i++)
                arguments[i] =
                    trial % 3 ? (int64_t)(sketch_random(&seed) % 24) - 2 : sketch_awkward_number(&seed, type);
            Run expected = execute(plain, arguments, SHORT_RUN / 10), found = execute(optimized, arguments, SHORT_RUN);
            if (expected.ending == RAN_ON) continue;
            finished += expected.ending == RETURNED;
            needless_exits += expected.ending == RETURNED && found.ending == FAILED_GUESS;
            if (found.ending == FAILED_GUESS) continue;
            assert_int_equal(found.ending, expected.ending);
            assert_int_equal(found.result, expected.result);
        }
    }
    // Many of these loops are empty or step the wrong way, which a guess before them does not allow for.
    assert_true(needless_exits < finished / 3);
    assert_true(counter_value("jit.predicated_checks") > 300 && counter_value("jit.strip_mined_loops") > 100);
}

// Builds `for (i = 0; i < limit; i++) sum += array ? array[i] : i`, with the test first or last.
static void make_sum(Sketch *sketch, bool reads_array, bool is_tested_last, float probability) {
    const Cursor *at = &sketch->at;
    NodeId array = sketch_parameter(sketch, T_REF), limit = sketch_parameter(sketch, T_INT);
    NodeId phis[] = {sketch_int(sketch, 0), sketch_int(sketch, 0)};
    BlockId header = sketch_loop(sketch, phis, 2), done = 0;
    if (!is_tested_last) done = sketch_if(sketch, ir_compare(at, COND_LT, phis[0], limit), probability);
    NodeId sum = ir_binary(at, IR_ADD, phis[1], reads_array ? sketch_element(sketch, array, phis[0]) : phis[0]);
    NodeId next = ir_binary(at, IR_ADD, phis[0], sketch_int(sketch, 1));
    if (is_tested_last) done = sketch_if(sketch, ir_compare(at, COND_LT, next, limit), probability);
    ir_add_input(sketch->graph, phis[0], next);
    ir_add_input(sketch->graph, phis[1], sum);
    ir_jump(sketch->graph, at->block, header);
    sketch->at.block = done;
    sketch_return(sketch, is_tested_last ? sum : phis[1]);
}

static void a_short_loop_keeps_no_check_and_no_poll(void **state) {
    for (int is_tested_last = 0; is_tested_last < 2; is_tested_last++) {
        SKETCH(sketch, T_INT);
        make_sum(sketch, true, is_tested_last, 0.9F);
        optimize(sketch);
        assert_int_equal(sketch_count_in_loops(sketch, IR_GUARD) + sketch_count(sketch, IR_POLL), 0);
        assert_int_equal(execute(sketch, (int64_t[]){1, ARRAY_LENGTH}, SHORT_RUN).ending, RETURNED);
        assert_int_equal(execute(sketch, (int64_t[]){1, -5}, SHORT_RUN).ending, RETURNED);
        assert_int_equal(execute(sketch, (int64_t[]){1, ARRAY_LENGTH + 1}, SHORT_RUN).ending, FAILED_GUESS);
    }
}

static void a_long_loop_polls_between_strips(void **state) {
    const int64_t trips = 600001;
    for (int is_tested_last = 0; is_tested_last < 2; is_tested_last++) {
        SKETCH(sketch, T_INT);
        make_sum(sketch, false, is_tested_last, 1);
        optimize(sketch);
        Run run = execute(sketch, (int64_t[]){0, trips}, 4 * trips);
        assert_int_equal(run.ending, RETURNED);
        assert_int_equal(run.result, (int32_t)(trips * (trips - 1) / 2));
        assert_in_range(run.longest_stretch, trips / 10, trips);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_loops_keep_their_meaning),
        cmocka_unit_test(a_short_loop_keeps_no_check_and_no_poll),
        cmocka_unit_test(a_long_loop_polls_between_strips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
