// Builds small graphs for the tests of the IR and its passes.
#include "tests/unit/jit/small_graphs.h"

static void define_class(Class *klass, Class *super, uint16_t access) {
    *klass = (Class){.layout = {.kind = LAYOUT_INSTANCE, .size = 24}, .super = super, .access = access, .type = T_REF};
    klass->display_index = super ? super->display_index + 1 : 0;
    for (uint32_t i = 0; i < klass->display_index; i++) klass->display[i] = super->display[i];
    klass->display[klass->display_index] = klass;
}

SketchClasses *sketch_classes(void) {
    static SketchClasses classes;
    define_class(&classes.object, NULL, 0);
    define_class(&classes.shape, &classes.object, 0);
    define_class(&classes.circle, &classes.shape, 0);
    define_class(&classes.square, &classes.shape, ACC_FINAL);
    define_class(&classes.ints, &classes.object, ACC_FINAL);
    classes.ints.layout.kind = LAYOUT_PRIMITIVE_ARRAY;
    classes.ints.element_type = T_INT;
    return &classes;
}

void sketch_start(Sketch *sketch, BasicType result) {
    *sketch = (Sketch){.graph = &sketch->compilation.graph};
    ir_initialize(sketch->graph);
    sketch->graph->result = result;
    sketch->at = (Cursor){sketch->graph, ENTRY_BLOCK};
    compilation_add_trap(&sketch->compilation, &sketch->method, 1, TRAP_RANGE_CHECK);
}

void sketch_free(Sketch *sketch) {
    compilation_free(&sketch->compilation);
}

NodeId sketch_parameter(Sketch *sketch, BasicType type) {
    Node shape = {.op = IR_PARAMETER, .type = type, .constant = vec_push(&sketch->graph->parameters, type)};
    return ir_insert(&sketch->at, shape, NULL, 0);
}

NodeId sketch_int(Sketch *sketch, int32_t value) {
    return ir_constant(sketch->graph, T_INT, value);
}

StateId sketch_state(Sketch *sketch, const NodeId *values, uint32_t count, uint32_t lock_count) {
    FrameState shape = {&sketch->method, .local_count = count - lock_count, .lock_count = lock_count};
    return ir_add_state(sketch->graph, shape, values);
}

NodeId sketch_guard(Sketch *sketch, NodeId condition, StateId state) {
    return IR_EMIT(&sketch->at, ((Node){.op = IR_GUARD, .state = state}), condition);
}

NodeId sketch_null_check(Sketch *sketch, NodeId object) {
    NodeId is_there = ir_compare(&sketch->at, COND_NE, object, ir_constant(sketch->graph, T_REF, 0));
    NodeId guard = sketch_guard(sketch, is_there, STATE(sketch, 0));
    return IR_EMIT(&sketch->at, ((Node){.op = IR_CAST, .type = T_REF, .stamp.is_non_null = true}), object, guard);
}

NodeId sketch_bounds_check(Sketch *sketch, NodeId array, NodeId index) {
    NodeId length = ir_unary(&sketch->at, IR_ARRAY_LENGTH, T_INT, array);
    Node shape = {.op = IR_CHECK_BOUNDS, .type = T_INT, .state = STATE(sketch, 0)};
    return IR_EMIT(&sketch->at, shape, index, length);
}

NodeId sketch_element(Sketch *sketch, NodeId array, NodeId index) {
    array = sketch_null_check(sketch, array);
    Node shape = {.op = IR_LOAD_ELEMENT, .type = T_INT, .mode = T_INT, .aux = ALIAS_ELEMENTS + T_INT};
    return IR_EMIT(&sketch->at, shape, array, sketch_bounds_check(sketch, array, index));
}

NodeId sketch_new(Sketch *sketch, Class *klass) {
    Node shape = {.op = IR_NEW_INSTANCE, .type = T_REF, .constant = (intptr_t)klass, .state = STATE(sketch, 0)};
    return ir_insert(&sketch->at, shape, NULL, 0);
}

NodeId sketch_load(Sketch *sketch, BasicType type, NodeId object, int offset) {
    return ir_load(&sketch->at, type, object, offset, ALIAS_FIELDS + offset);
}

NodeId sketch_store(Sketch *sketch, BasicType type, NodeId object, int offset, NodeId value) {
    Node shape = {.op = IR_STORE, .mode = type, .aux = ALIAS_FIELDS + offset};
    return IR_EMIT(&sketch->at, shape, object, ir_constant(sketch->graph, T_LONG, offset), value);
}

void sketch_call(Sketch *sketch, NodeId argument) {
    Node shape = {.op = IR_CALL, .state = STATE(sketch, 0)};
    IR_EMIT(&sketch->at, shape, ir_address(sketch->graph, &sketch->method), argument);
}

void sketch_return(Sketch *sketch, NodeId value) {
    ir_insert(&sketch->at, (Node){.op = IR_RETURN}, &value, value != 0);
}

BlockId sketch_if(Sketch *sketch, NodeId condition, float probability) {
    BlockId if_true = ir_add_block(sketch->graph), if_false = ir_add_block(sketch->graph);
    ir_branch(sketch->graph, sketch->at.block, condition, if_true, if_false, probability);
    sketch->at.block = if_true;
    return if_false;
}

BlockId sketch_join(Sketch *sketch, BlockId other) {
    BlockId join = ir_add_block(sketch->graph);
    ir_jump(sketch->graph, sketch->at.block, join);
    if (other) ir_jump(sketch->graph, other, join);
    sketch->at.block = join;
    return join;
}

NodeId sketch_phi(Sketch *sketch, NodeId first, NodeId second) {
    NodeId phi = ir_add_phi(sketch->graph, sketch->at.block, ir_type(sketch->graph, first));
    ir_add_input(sketch->graph, phi, first);
    if (second) ir_add_input(sketch->graph, phi, second);
    return phi;
}

BlockId sketch_loop(Sketch *sketch, NodeId *values, uint32_t count) {
    BlockId header = sketch_join(sketch, 0);
    for (uint32_t i = 0; i < count; i++) values[i] = sketch_phi(sketch, values[i], 0);
    ir_insert(&sketch->at, (Node){.op = IR_POLL, .state = sketch_state(sketch, values, count, 0)}, NULL, 0);
    return header;
}

static void verify(Sketch *sketch) {
    const char *problem = ir_verify(sketch->graph);
    if (problem) fatal("%s", problem);
}

void sketch_run(Sketch *sketch, bool (*pass)(Compilation *compilation)) {
    verify(sketch);
    pass(&sketch->compilation);
    verify(sketch);
}

static int count_nodes(Sketch *sketch, IrOp op, bool only_in_loops, NodeId *last) {
    SCOPED_FLOW(flow, sketch->graph);
    int count = 0;
    IR_EACH_BLOCK (block, sketch->graph)
        IR_EACH_NODE (id, sketch->graph, block) {
            if (ir_op(sketch->graph, id) != op || (only_in_loops && !flow.blocks[block].loop)) continue;
            *last = id;
            count++;
        }
    return count;
}

int sketch_count(Sketch *sketch, IrOp op) {
    return count_nodes(sketch, op, false, &(NodeId){0});
}

int sketch_count_in_loops(Sketch *sketch, IrOp op) {
    return count_nodes(sketch, op, true, &(NodeId){0});
}

NodeId sketch_find(Sketch *sketch, IrOp op) {
    NodeId last = 0;
    count_nodes(sketch, op, false, &last);
    return last;
}

uint64_t sketch_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return *seed >> 32;
}

int64_t sketch_awkward_number(uint64_t *seed, BasicType type) {
    uint64_t near = sketch_random(seed) % 7 - 3, bits;
    switch (sketch_random(seed) % 5) {
    case 0: bits = range_of_type(type).high + near; break;
    case 1: bits = (1UL << sketch_random(seed) % 64) - sketch_random(seed) % 2; break;
    case 2: bits = sketch_random(seed) << 32 | sketch_random(seed); break;
    default: bits = near;
    }
    return type == T_INT ? (int32_t)bits : (int64_t)bits;
}
