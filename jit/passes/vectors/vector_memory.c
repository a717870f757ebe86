// Widens loads and stores of array elements.
//
// Stores wait until the group is complete, so no lane sees another's. That is right only if none would have. A lane's
// own cell is followed through the trip, and every other access of the same type is checked at run time to be in
// another array or out of the way. A load of a single element conflicts only if some lane does store to it.
#include "jit/passes/vectors/widener.h"

static NodeId compute_early(Widener *widener, NodeId id) {
    const Graph *graph = widener->graph;
    Node node = *ir_node(graph, id);
    if (node.op == IR_PHI || !nest_contains(widener->nest, node.block)) return widener_scalar(widener, id);
    NodeId inputs[3];
    for (uint32_t i = 0; i < node.input_count; i++) inputs[i] = compute_early(widener, ir_input(graph, id, i));
    return widener_add(widener, node, inputs, node.input_count);
}

// Retreats if the array is the cell's, and the index lies from `low` to `high` past that of the cell's first lane.
static void keep_away(Widener *widener, uint32_t cell, NodeId access, NodeId array, NodeId index, int low, int high) {
    Graph *graph = widener->graph;
    const Cursor *at = &widener->at;
    NodeId store = widener->nest->cells.items[cell];
    if (ir_node(graph, store)->aux != ir_node(graph, access)->aux) return;
    NodeId distance = ir_binary(at, IR_SUB, index, widener->cells[cell].first_index);
    NodeId is_near = ir_compare(at, COND_ULE, ir_binary(at, IR_SUB, distance, ir_constant(graph, T_INT, low)),
                                ir_constant(graph, T_INT, high - low));
    BlockId join = ir_add_block(graph);
    widener_leave_if(widener, ir_compare(at, COND_NE, array, ir_input(graph, store, 0)), join, 0.999F);
    widener_retreat_if(widener, is_near);
    ir_jump(graph, at->block, join);
    widener->at.block = join;
}

void note_element_read(Widener *widener, NodeId load, NodeId array, NodeId index) {
    Graph *graph = widener->graph;
    const Cursor *at = &widener->at;
    for (uint32_t i = 0; i < widener->nest->cells.count; i++) {
        NodeId store = widener->nest->cells.items[i];
        CellContents *cell = &widener->cells[i];
        if (ir_node(graph, store)->aux != ir_node(graph, load)->aux) continue;
        BlockId join = ir_add_block(graph);
        NodeId bits = ir_add_phi(graph, join, T_LONG);
        ir_add_input(graph, bits, cell->read_bits);
        widener_leave_if(widener, ir_compare(at, COND_NE, array, ir_input(graph, store, 0)), join, 0.999F);
        NodeId lane = ir_binary(at, IR_SUB, index, cell->first_index);
        NodeId is_near = ir_compare(at, COND_ULT, lane, ir_constant(graph, T_INT, widener->lanes));
        NodeId bit = ir_binary(at, IR_SHL, ir_unary(at, IR_ZERO_EXTEND, T_LONG, is_near), lane);
        ir_add_input(graph, bits, ir_binary(at, IR_OR, cell->read_bits, bit));
        ir_jump(graph, at->block, join);
        widener->at.block = join;
        cell->read_bits = bits;
    }
}

void start_cells(Widener *widener) {
    Graph *graph = widener->graph;
    for (uint32_t cell = 0; cell < widener->nest->cells.count; cell++) {
        NodeId store = widener->nest->cells.items[cell], index = compute_early(widener, ir_input(graph, store, 1));
        BasicType type = type_widened(ir_node(graph, store)->mode);
        NodeId zeros = widener_broadcast(widener, type, ir_constant(graph, type, 0));
        widener->cells[cell] = (CellContents){index, zeros, mask_of_all(widener, false), ir_constant(graph, T_LONG, 0)};
        for (uint32_t other = 0; other < cell; other++)
            keep_away(widener, other, store, ir_input(graph, store, 0), index, 1 - widener->lanes, widener->lanes - 1);
    }
}

static bool has_all_lanes(Graph *graph, NodeId mask) {
    return ir_op(graph, mask) == IR_BROADCAST && ir_input(graph, mask, 0) == ir_constant(graph, T_INT, 1);
}

// Loads for the idle lanes too, and retreats if one of them lies outside the array. Until some lane wants an element,
// there need be no array.
static NodeId load_all_lanes(Widener *widener, Node shape, NodeId array, NodeId index) {
    Graph *graph = widener->graph;
    const Cursor *at = &widener->at;
    BlockId join = ir_add_block(graph);
    NodeId value = ir_add_phi(graph, join, shape.type);
    ir_node(graph, value)->lanes = shape.lanes;
    ir_add_input(graph, value, widener_broadcast(widener, shape.type, ir_constant(graph, shape.type, 0)));
    widener_leave_if(widener, mask_is_empty(widener, widener->masks[widener->block]), join, 0.1F);
    NodeId length = WIDE(widener, ((Node){IR_ARRAY_LENGTH, T_INT}), array);
    NodeId end =
        ir_binary(at, IR_ADD, ir_unary(at, IR_ZERO_EXTEND, T_LONG, index), ir_constant(graph, T_LONG, widener->lanes));
    widener_retreat_if(widener, ir_compare(at, COND_GT, end, ir_unary(at, IR_ZERO_EXTEND, T_LONG, length)));
    NodeId loaded = WIDE(widener, shape, array, index, mask_of_all(widener, true));
    ir_add_input(graph, value, loaded);
    ir_jump(graph, at->block, join);
    widener->at.block = join;
    COUNT("jit.unmasked_loads");
    return value;
}

void widen_element_load(Widener *widener, NodeId id) {
    Graph *graph = widener->graph;
    NodeId array = widener_scalar(widener, ir_input(graph, id, 0)),
           index = widener_scalar(widener, ir_input(graph, id, 1));
    int own = nest_find_cell(widener->nest, id);
    // Reading what a later trip will store is harmless, and so is reading a trip's own element before it is stored.
    for (int cell = 0; cell < (int)widener->nest->cells.count; cell++) {
        int nearest = !widener->cells[cell].may_be_stored, furthest = widener->lanes - 1;
        if (cell == own) continue;
        if (widener->nest->is_descending)
            keep_away(widener, cell, id, array, index, nearest, furthest);
        else
            keep_away(widener, cell, id, array, index, -furthest, -nearest);
    }
    Node shape = *ir_node(graph, id);
    shape.op = IR_LOAD_LANES;
    shape.lanes = (uint8_t)widener->lanes;
    NodeId mask = widener->masks[widener->block];
    NodeId value = is_unmaskable_load(ir_node(graph, id)) && !has_all_lanes(graph, mask)
                       ? load_all_lanes(widener, shape, array, index)
                       : WIDE(widener, shape, array, index, mask);
    if (own >= 0) value = widener_select(widener, widener->cells[own].mask, widener->cells[own].value, value);
    widener->values[id] = (Wide){.vector = value};
}

void widen_element_store(Widener *widener, NodeId id) {
    CellContents *cell = &widener->cells[nest_find_cell(widener->nest, id)];
    NodeId value = widener_vector(widener, ir_input(widener->graph, id, 2)), mask = widener->masks[widener->block];
    Node narrow = VECTOR_NODE(widener, IR_NARROW, T_INT);
    narrow.mode = ir_node(widener->graph, id)->mode == T_BOOLEAN ? T_BYTE : ir_node(widener->graph, id)->mode;
    if (narrow.mode != type_widened(narrow.mode)) value = WIDE(widener, narrow, value);
    cell->value = widener_select(widener, mask, value, cell->value);
    cell->mask = mask_join(widener, IR_OR, cell->mask, mask);
    cell->may_be_stored = true;
}

void write_cells(Widener *widener) {
    for (CellContents *cell = widener->cells; cell < widener->cells + widener->nest->cells.count; cell++) {
        cell->mask = mask_join(widener, IR_AND, cell->mask, widener->active);
        if (ir_is_constant(widener->graph, cell->read_bits)) continue;
        NodeId conflicts = ir_binary(&widener->at, IR_AND, mask_bits(widener, cell->mask), cell->read_bits);
        widener_retreat_if(widener,
                           ir_compare(&widener->at, COND_NE, conflicts, ir_constant(widener->graph, T_LONG, 0)));
    }
    for (uint32_t i = 0; i < widener->nest->cells.count; i++) {
        NodeId store = widener->nest->cells.items[i];
        const CellContents *cell = &widener->cells[i];
        Node shape = *ir_node(widener->graph, store);
        shape.op = IR_STORE_LANES;
        shape.lanes = (uint8_t)widener->lanes;
        WIDE(widener, shape, ir_input(widener->graph, store, 0), cell->first_index, cell->value, cell->mask);
    }
}
