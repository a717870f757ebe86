// Register tiling: unrolls the two outer loops of a nest that sweeps over rows, and jams the copies into one inner
// loop. An element of a row is then loaded and stored once for several sweeps, and what the rows have in common is
// loaded once for all of them. Each element goes through its own operations in their order, so every result keeps its
// bits.
//
// The outer loop keeps its ordinary trip, and gets a second kind that does a group of rows. A group stores to a later
// row before an earlier one is finished, so once it has begun nothing may stop it. It therefore has two parts:
//
// - The rehearsal runs all of its trips but for the inner loop, which has no checks. It changes nothing. If a check
//   fails, a loop ends early, or an array that is read is one of the rows, it retreats to an ordinary trip.
// - The performance does the work, with no checks. Another thread may have changed what the rehearsal loaded, so it
//   takes those values from a tape, which the rehearsal has written to the free part of the slot stack.
//
// A group has no safepoint, so no object moves while the tape refers to it. LLVM vectorizes the jammed loop.
#include "base/flags.h"
#include "base/processor.h"
#include "jit/passes/tiling/row_nest.h"
#include "runtime/frames/frame.h"

#define MAX_TILED_NESTS 3
#define MIN_SWEEPS 8
#define MIN_WIDTH 16
// For each run of the method.
#define MIN_INNER_FREQUENCY 500
// The simple operations that one row of a group may take, since a group has no poll.
#define MAX_ROW_WORK (1 << 26)
#define DIVISION_WORK 32
#define RETREAT_PROBABILITY 1e-4F
#define MAX_INPUTS 3
#define MAX_ROWS 8

// A place in a tile.
typedef struct {
    int row, sweep;
} Place;

typedef struct {
    const RowNest *nest;
    Graph *graph;
    Cursor at;
    int rows, sweeps; // Of a tile.
    BlockId retreat;
    Map copies;       // By node and place.
    NodeId tape;      // Its address.
    int record_bytes; // What the tape holds of each sweep.
    NodeId count;     // Of the group's sweeps.
    NodeId width;     // The trips of the inner loop, which are the same each time.
} Tiler;

static NodeId int_constant(const Tiler *tiler, int64_t value) {
    return ir_constant(tiler->graph, T_INT, value);
}

// A node has a copy only for the places in which it differs.
static Place place_of_copy(const Tiler *tiler, NodeId id, Place place) {
    Variation variation = tiler->nest->variations[id];
    return (Place){variation & VARIES_BY_ROW ? place.row : 0, variation & VARIES_BY_SWEEP ? place.sweep : 0};
}

static bool needs_copy(const Tiler *tiler, NodeId id, Place place) {
    Place own = place_of_copy(tiler, id, place);
    return own.row == place.row && own.sweep == place.sweep;
}

static uint64_t key_of(NodeId id, Place place) {
    return (uint64_t)id << 16 | (uint64_t)place.row << 8 | (uint64_t)place.sweep;
}

static NodeId value_at(const Tiler *tiler, NodeId id, Place place) {
    if (!row_nest_defines(tiler->nest, LEVEL_OUTER, id)) return id;
    return (NodeId)map_find(&tiler->copies, key_of(id, place_of_copy(tiler, id, place)))->value;
}

static NodeId input_at(const Tiler *tiler, NodeId id, uint32_t index, Place place) {
    return value_at(tiler, ir_input(tiler->graph, id, index), place);
}

static void define(Tiler *tiler, NodeId id, Place place, NodeId value) {
    map_insert(&tiler->copies, key_of(id, place))->value = value;
}

static NodeId copy_at(Tiler *tiler, NodeId id, Place place) {
    Node node = *ir_node(tiler->graph, id);
    NodeId inputs[MAX_INPUTS];
    CHECK(node.input_count <= MAX_INPUTS);
    for (uint32_t i = 0; i < node.input_count; i++) inputs[i] = input_at(tiler, id, i, place);
    return ir_insert(&tiler->at, node, inputs, node.input_count);
}

static NodeId stride_at(const Tiler *tiler, Level level, NodeId phi, Place place) {
    return value_at(tiler, flow_stride(tiler->nest->flow, tiler->nest->loops[level], phi), place);
}

static NodeId stepped(const Tiler *tiler, NodeId start, NodeId stride, NodeId trips) {
    const Cursor *at = &tiler->at;
    NodeId count = ir_unary(at, IR_CONVERT, ir_type(tiler->graph, start), trips);
    return ir_binary(at, IR_ADD, start, ir_binary(at, IR_MUL, count, stride));
}

// Goes on in a new block if the condition holds, and otherwise to the target.
static void leave_unless(Tiler *tiler, NodeId condition, BlockId target, float leaving) {
    BlockId next = ir_add_block(tiler->graph);
    ir_branch(tiler->graph, tiler->at.block, condition, next, target, 1 - leaving);
    tiler->at.block = next;
}

static void require(Tiler *tiler, Condition condition, NodeId left, NodeId right) {
    leave_unless(tiler, ir_compare(&tiler->at, condition, left, right), tiler->retreat, RETREAT_PROBABILITY);
}

// Starts a loop, and returns its header.
static BlockId open_loop(Tiler *tiler) {
    BlockId header = ir_add_block(tiler->graph);
    ir_jump(tiler->graph, tiler->at.block, header);
    return tiler->at.block = header;
}

static NodeId add_phi(const Tiler *tiler, BlockId header, NodeId start) {
    NodeId phi = ir_add_phi(tiler->graph, header, ir_type(tiler->graph, start));
    ir_add_input(tiler->graph, phi, start);
    return phi;
}

static void close_loop(Tiler *tiler, BlockId header, BlockId exit) {
    ir_jump(tiler->graph, tiler->at.block, header);
    tiler->at.block = exit;
}

static double trips_of(const RowNest *nest, Level level) {
    return nest->flow->loops[nest->loops[level]].trips;
}

static float share_of_exit(double trips) {
    return (float)(1 / MAX(trips, 2));
}

static NodeId passes_check(const Tiler *tiler, NodeId check, Place place) {
    bool wants_true = ir_op(tiler->graph, check) == IR_GUARD || row_nest_stays_if_true(tiler->nest, check);
    return ir_compare(&tiler->at, wants_true ? COND_NE : COND_EQ, input_at(tiler, check, 0, place),
                      int_constant(tiler, 0));
}

static bool is_check(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_GUARD || ir_op(graph, id) == IR_BRANCH;
}

// The outer loop's own part of each row's trip.
static void start_rows(Tiler *tiler) {
    const RowNest *nest = tiler->nest;
    for (Place place = {0}; place.row < tiler->rows; place.row++) {
        VEC_EACH (id, &nest->nodes[LEVEL_OUTER]) {
            if (!needs_copy(tiler, *id, place)) continue;
            if (ir_op(tiler->graph, *id) == IR_PHI) {
                NodeId stride = stride_at(tiler, LEVEL_OUTER, *id, place);
                define(tiler, *id, place, stepped(tiler, *id, stride, int_constant(tiler, place.row)));
            } else if (is_check(tiler->graph, *id)) {
                bool is_end = *id == ir_block(tiler->graph, row_nest_header(nest, LEVEL_OUTER))->last;
                leave_unless(tiler, passes_check(tiler, *id, place), tiler->retreat,
                             is_end ? share_of_exit(MAX(trips_of(nest, LEVEL_OUTER), 32)) : RETREAT_PROBABILITY);
            } else {
                define(tiler, *id, place, copy_at(tiler, *id, place));
            }
        }
    }
}

static void require_not_a_row(Tiler *tiler, NodeId array) {
    NodeId store = tiler->nest->store;
    for (Place reader = {0}; reader.row < tiler->rows && needs_copy(tiler, array, reader); reader.row++)
        for (Place writer = {0}; writer.row < tiler->rows; writer.row++)
            if (needs_copy(tiler, ir_input(tiler->graph, store, 0), writer))
                require(tiler, COND_NE, value_at(tiler, array, reader), input_at(tiler, store, 0, writer));
}

// Of the arrays that are read, checks either those that each sweep chooses anew or the others.
static void require_reads_apart(Tiler *tiler, bool are_of_sweep) {
    const RowNest *nest = tiler->nest;
    for (Level level = 0; level < LEVEL_COUNT; level++) {
        VEC_EACH (id, &nest->nodes[level]) {
            if (!row_nest_may_read_row(nest, *id)) continue;
            NodeId array = ir_input(tiler->graph, *id, 0);
            if (row_nest_defines(nest, LEVEL_MIDDLE, array) == are_of_sweep) require_not_a_row(tiler, array);
        }
    }
}

// What the store's index is in the inner loop's first trip.
static NodeId first_index(const Tiler *tiler, NodeId id, Place place) {
    const Graph *graph = tiler->graph;
    if (!row_nest_defines(tiler->nest, LEVEL_INNER, id)) return value_at(tiler, id, place);
    if (ir_op(graph, id) == IR_PHI) return input_at(tiler, id, LOOP_ENTRY, place);
    NodeId left = first_index(tiler, ir_input(graph, id, 0), place);
    return ir_binary(&tiler->at, ir_op(graph, id), left, first_index(tiler, ir_input(graph, id, 1), place));
}

// Rows may be parts of one array. The rehearsal has shown that their indices are in bounds.
static void require_rows_apart(Tiler *tiler) {
    const Cursor *at = &tiler->at;
    NodeId store = tiler->nest->store, index = ir_input(tiler->graph, store, 1);
    for (Place a = {0}; a.row < tiler->rows; a.row++) {
        for (Place b = {0}; b.row < a.row; b.row++) {
            NodeId gap = ir_binary(at, IR_SUB, first_index(tiler, index, a), first_index(tiler, index, b));
            NodeId is_far = ir_compare(at, COND_GE, ir_unary(at, IR_ABS, T_INT, gap), tiler->width);
            NodeId differ = ir_compare(at, COND_NE, input_at(tiler, store, 0, a), input_at(tiler, store, 0, b));
            require(tiler, COND_NE, ir_binary(at, IR_OR, differ, is_far), int_constant(tiler, 0));
        }
    }
}

static int count_record_bytes(const Tiler *tiler) {
    int bytes = 0;
    VEC_EACH (id, &tiler->nest->nodes[LEVEL_MIDDLE])
        for (Place place = {0}; place.row < tiler->rows; place.row++)
            if (is_plain_load(ir_node(tiler->graph, *id)) && needs_copy(tiler, *id, place)) bytes += sizeof(Value);
    return bytes;
}

static NodeId record_of(const Tiler *tiler, NodeId sweep) {
    return stepped(tiler, tiler->tape, ir_constant(tiler->graph, T_LONG, tiler->record_bytes), sweep);
}

static NodeId middle_phi_at(const Tiler *tiler, NodeId phi, Place place, NodeId sweep) {
    return stepped(tiler, input_at(tiler, phi, LOOP_ENTRY, place), stride_at(tiler, LEVEL_MIDDLE, phi, place), sweep);
}

// The middle loop's own part of one trip for all rows. It goes to `end` if the loop ends for the first row, so the
// loop's test must be the same for all.
static void rehearse_sweep(Tiler *tiler, NodeId sweep, BlockId end) {
    const RowNest *nest = tiler->nest;
    Graph *graph = tiler->graph;
    NodeId record = record_of(tiler, sweep);
    int64_t offset = 0;
    VEC_EACH (id, &nest->nodes[LEVEL_MIDDLE]) {
        bool is_end = *id == ir_block(graph, row_nest_header(nest, LEVEL_MIDDLE))->last;
        NodeId goes_on = is_end ? passes_check(tiler, *id, (Place){0}) : 0;
        for (Place place = {0}; place.row < tiler->rows && needs_copy(tiler, *id, place); place.row++) {
            if (is_check(graph, *id)) {
                require(tiler, COND_EQ, passes_check(tiler, *id, place), is_end ? goes_on : int_constant(tiler, 1));
                continue;
            }
            NodeId copy =
                ir_op(graph, *id) == IR_PHI ? middle_phi_at(tiler, *id, place, sweep) : copy_at(tiler, *id, place);
            define(tiler, *id, place, copy);
            if (!is_plain_load(ir_node(graph, *id))) continue;
            NodeId inputs[] = {record, ir_constant(graph, T_LONG, offset), copy};
            ir_insert(&tiler->at, (Node){IR_STORE, .mode = ir_type(graph, copy), .aux = ALIAS_ANY}, inputs, 3);
            offset += sizeof(Value);
        }
        if (is_end) leave_unless(tiler, goes_on, end, share_of_exit(trips_of(nest, LEVEL_MIDDLE)));
    }
}

// Returns the trips of the inner loop in the sweep at hand, as a long.
static NodeId measure_width(Tiler *tiler) {
    const RowNest *nest = tiler->nest;
    const Cursor *at = &tiler->at;
    NodeId first = 0;
    for (Place place = {0}; place.row < tiler->rows; place.row++) {
        if (!needs_copy(tiler, nest->counter, place) && !needs_copy(tiler, nest->limit, place)) break;
        NodeId start = ir_unary(at, IR_CONVERT, T_LONG, input_at(tiler, nest->counter, LOOP_ENTRY, place));
        NodeId width =
            ir_binary(at, IR_SUB, ir_unary(at, IR_CONVERT, T_LONG, value_at(tiler, nest->limit, place)), start);
        if (first) require(tiler, COND_EQ, width, first);
        first = first ?: width;
    }
    return ir_binary(at, IR_ADD, first, ir_constant(tiler->graph, T_LONG, nest->includes_limit));
}

static NodeId thread_field(const Tiler *tiler, size_t offset) {
    return ir_insert(&tiler->at, (Node){IR_LOAD_THREAD, T_LONG, .constant = (int64_t)offset}, NULL, 0);
}

static int work_of_element(const RowNest *nest) {
    int work = 0;
    VEC_EACH (id, &nest->nodes[LEVEL_INNER]) work += ir_uses_divider(ir_op(nest->graph, *id)) ? DIVISION_WORK : 1;
    return MAX(work, 1);
}

static void rehearse(Tiler *tiler) {
    Graph *graph = tiler->graph;
    const Cursor *at = &tiler->at;
    NodeId zero = int_constant(tiler, 0), one = int_constant(tiler, 1), none = ir_constant(graph, T_LONG, 0);
    NodeId frame = thread_field(tiler, offsetof(Thread, stack.top_frame));
    tiler->tape = ir_load(at, T_LONG, frame, offsetof(Frame, sp), ALIAS_ANY);
    tiler->record_bytes = count_record_bytes(tiler);
    NodeId tape_end = thread_field(tiler, offsetof(Thread, stack.slots_limit));

    BlockId header = open_loop(tiler), end = ir_add_block(graph);
    NodeId sweep = add_phi(tiler, header, zero), last_width = add_phi(tiler, header, none);
    NodeId work = add_phi(tiler, header, none), next = ir_binary(at, IR_ADD, sweep, one);
    require(tiler, COND_LE, record_of(tiler, next), tape_end);
    rehearse_sweep(tiler, sweep, end);
    require_reads_apart(tiler, true);
    NodeId width = measure_width(tiler), more_work = ir_binary(at, IR_ADD, work, width);
    NodeId is_first = ir_compare(at, COND_EQ, sweep, zero);
    require(tiler, COND_NE, ir_binary(at, IR_OR, is_first, ir_compare(at, COND_EQ, width, last_width)), zero);
    require(tiler, COND_GT, width, none);
    require(tiler, COND_LE, more_work, ir_constant(graph, T_LONG, MAX_ROW_WORK / work_of_element(tiler->nest)));
    ir_add_input(graph, sweep, next);
    ir_add_input(graph, last_width, width);
    ir_add_input(graph, work, more_work);
    close_loop(tiler, header, end);
    tiler->count = sweep;
    tiler->width = ir_unary(at, IR_CONVERT, T_INT, last_width);
}

// Does again what the rehearsal did, but for the checks.
static void replay_sweep(Tiler *tiler, int number, NodeId sweep) {
    Graph *graph = tiler->graph;
    NodeId record = record_of(tiler, sweep);
    int64_t offset = 0;
    VEC_EACH (id, &tiler->nest->nodes[LEVEL_MIDDLE]) {
        if (is_check(graph, *id)) continue;
        for (Place place = {0, number}; place.row < tiler->rows && needs_copy(tiler, *id, place); place.row++) {
            if (ir_op(graph, *id) == IR_PHI) {
                define(tiler, *id, place, middle_phi_at(tiler, *id, place, sweep));
            } else if (is_plain_load(ir_node(graph, *id))) {
                define(tiler, *id, place, ir_load(&tiler->at, ir_type(graph, *id), record, offset, ALIAS_ANY));
                offset += sizeof(Value);
            } else {
                define(tiler, *id, place, copy_at(tiler, *id, place));
            }
        }
    }
}

#define EACH_PLACE(place, tiler, sweeps)                                \
    for (Place place = {0}; (place).row < (tiler)->rows; (place).row++) \
        for ((place).sweep = 0; (place).sweep < (sweeps); (place).sweep++)

// One trip of the inner loop at one place. `element` is what the row holds so far, or 0 if it has not been loaded.
static void update_element(Tiler *tiler, Place place, NodeId *element) {
    const RowNest *nest = tiler->nest;
    Graph *graph = tiler->graph;
    VEC_EACH (id, &nest->nodes[LEVEL_INNER]) {
        if (ir_op(graph, *id) == IR_PHI || is_check(graph, *id) || !needs_copy(tiler, *id, place)) continue;
        if (*id == nest->store) {
            *element = ir_as_stored(&tiler->at, ir_node(graph, *id)->mode, input_at(tiler, *id, 2, place));
        } else if (row_nest_reads_own_element(nest, *id)) {
            *element = *element ?: copy_at(tiler, *id, place);
            define(tiler, *id, place, *element);
        } else {
            define(tiler, *id, place, copy_at(tiler, *id, place));
        }
    }
}

static void add_jammed_loop(Tiler *tiler, int sweeps) {
    const RowNest *nest = tiler->nest;
    Graph *graph = tiler->graph;
    const Cursor *at = &tiler->at;
    BlockId original = row_nest_header(nest, LEVEL_INNER);
    NodeId limit = ir_binary(at, IR_ADD, input_at(tiler, nest->counter, LOOP_ENTRY, (Place){0}), tiler->width);
    BlockId header = open_loop(tiler), end = ir_add_block(graph);
    IR_EACH_PHI (phi, graph, original)
        EACH_PLACE (place, tiler, sweeps)
            if (needs_copy(tiler, phi, place))
                define(tiler, phi, place, add_phi(tiler, header, input_at(tiler, phi, LOOP_ENTRY, place)));
    leave_unless(tiler, ir_compare(at, COND_LT, value_at(tiler, nest->counter, (Place){0}), limit), end,
                 share_of_exit(trips_of(nest, LEVEL_INNER)));
    ir_node(graph, ir_block(graph, header)->last)->flags |= NODE_ENDS_COUNT;

    NodeId elements[MAX_ROWS] = {0};
    EACH_PLACE (place, tiler, sweeps) update_element(tiler, place, &elements[place.row]);
    EACH_PLACE (place, tiler, 1) {
        NodeId inputs[] = {input_at(tiler, nest->store, 0, place), input_at(tiler, nest->store, 1, place),
                           elements[place.row]};
        ir_insert(at, *ir_node(graph, nest->store), inputs, COUNT_OF(inputs));
    }
    IR_EACH_PHI (phi, graph, original)
        EACH_PLACE (place, tiler, sweeps)
            if (needs_copy(tiler, phi, place))
                ir_add_input(graph, value_at(tiler, phi, place), input_at(tiler, phi, LOOP_BACK_EDGE, place));
    close_loop(tiler, header, end);
}

// Does so many sweeps at a time, from the given one on, for as long as that many are left. Returns the next.
static NodeId perform(Tiler *tiler, NodeId first, int sweeps, double trips) {
    const Cursor *at = &tiler->at;
    BlockId header = open_loop(tiler), end = ir_add_block(tiler->graph);
    NodeId sweep = add_phi(tiler, header, first), next = ir_binary(at, IR_ADD, sweep, int_constant(tiler, sweeps));
    leave_unless(tiler, ir_compare(at, COND_LE, next, tiler->count), end, share_of_exit(trips));
    for (int number = 0; number < sweeps; number++)
        replay_sweep(tiler, number, ir_binary(at, IR_ADD, sweep, int_constant(tiler, number)));
    add_jammed_loop(tiler, sweeps);
    ir_add_input(tiler->graph, sweep, next);
    close_loop(tiler, header, end);
    return sweep;
}

// Makes each trip of the outer loop try a group first.
static void connect(Tiler *tiler, BlockId start) {
    Graph *graph = tiler->graph;
    BlockId header = row_nest_header(tiler->nest, LEVEL_OUTER);
    IR_EACH_PHI (phi, graph, header) {
        NodeId stride = stride_at(tiler, LEVEL_OUTER, phi, (Place){0});
        ir_add_input(graph, phi, stepped(tiler, phi, stride, int_constant(tiler, tiler->rows)));
    }
    ir_jump(graph, tiler->at.block, header);
    NodeId first = ir_after_phis(graph, header).before;
    ir_jump(graph, tiler->retreat,
            ir_split_block(graph, ir_op(graph, first) == IR_POLL ? ir_node(graph, first)->next : first));
    ir_jump(graph, header, start);
}

// With AVX-512 a tile's invariants fill 24 of the 32 vector registers, and otherwise 8 of the 16.
static void tile_nest(const RowNest *nest) {
    Graph *graph = nest->graph;
    bool is_wide = processor_usable_instructions() == INSTRUCTIONS_AVX512;
    BlockId start = ir_add_block(graph);
    Tiler tiler = {nest, graph, {graph, start}, is_wide ? 6 : 4, is_wide ? 4 : 2, ir_add_block(graph)};
    // The outer loop may count on the polls of the middle one, which only an ordinary trip makes.
    require(&tiler, COND_NE, thread_field(&tiler, offsetof(Thread, poll_limit)), ir_constant(graph, T_LONG, -1));
    start_rows(&tiler);
    require_reads_apart(&tiler, false);
    rehearse(&tiler);
    require_rows_apart(&tiler);
    double sweeps = trips_of(nest, LEVEL_MIDDLE);
    perform(&tiler, perform(&tiler, int_constant(&tiler, 0), tiler.sweeps, sweeps / tiler.sweeps), 1, 2);
    connect(&tiler, start);
    map_free(&tiler.copies);
}

// It pays if the rows have a load in common.
static bool is_worth_tiling(const RowNest *nest) {
    if (flags.ForceVectorLanes) return true;
    bool shares_load = false;
    VEC_EACH (id, &nest->nodes[LEVEL_INNER])
        shares_load |= ir_op(nest->graph, *id) == IR_LOAD_ELEMENT && nest->variations[*id] == VARIES_BY_SWEEP;
    return shares_load && trips_of(nest, LEVEL_MIDDLE) >= MIN_SWEEPS && trips_of(nest, LEVEL_INNER) >= MIN_WIDTH &&
           nest->flow->blocks[row_nest_header(nest, LEVEL_INNER)].frequency >= MIN_INNER_FREQUENCY &&
           is_vectorized_by_llvm(nest->flow, nest->loops[LEVEL_INNER]);
}

static bool tile_next_nest(Compilation *compilation) {
    flow_shape_loops(compilation_flow(compilation));
    const Flow *flow = compilation_flow(compilation);
    for (LoopId loop = 1; loop <= flow->loop_count; loop++) {
        if (!flow_is_innermost(flow, loop)) continue;
        CLEANUP(row_nest_free) RowNest nest;
        if (!row_nest_analyze(&nest, flow, loop) || !is_worth_tiling(&nest)) continue;
        tile_nest(&nest);
        COUNT("jit.tiled_nests");
        return true;
    }
    return false;
}

bool tile_loops(Compilation *compilation) {
    int count = 0;
    while (count < MAX_TILED_NESTS && tile_next_nest(compilation)) count++;
    if (count) remove_dead_code(compilation);
    return count;
}
