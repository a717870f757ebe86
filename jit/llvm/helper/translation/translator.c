// Translates a graph's control flow into LLVM's IR, and hands each other node to the file for its kind.
#include "jit/llvm/helper/translation/translator.h"
#include "base/arena.h"
#include "jit/llvm/helper/notes.h"

static LLVMValueRef constant(const Unit *unit, const Node *node) {
    LLVMTypeRef type = unit_type(unit, node->type);
    if (node->type == T_REF) return LLVMConstNull(type);
    bool is_long = type_slots(node->type) == 2;
    return LLVMConstBitCast(is_long ? unit_long(unit, node->constant) : unit_int(unit, (int32_t)node->constant), type);
}

LLVMValueRef translator_value(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    switch (node->op) {
    case IR_CONSTANT: return constant(translator->unit, node);
    case IR_ADDRESS: return unit_address(translator->unit, node->constant);
    case IR_OBJECT: return translate_object(translator, (uint32_t)node->constant);
    default:
        if (!translator->values[id]) fatal("node %u (%s) is used before it has a value", id, ir_op_name(node->op));
        return translator->values[id];
    }
}

LLVMValueRef translator_input(Translator *translator, NodeId id, uint32_t index) {
    return translator_value(translator, ir_input(translator->graph, id, index));
}

LLVMValueRef translator_condition(Translator *translator, NodeId id, uint32_t index) {
    LLVMValueRef value = translator_input(translator, id, index);
    if (ir_type(translator->graph, ir_input(translator->graph, id, index)) == T_BOOLEAN) return value;
    if (LLVMIsAZExtInst(value) && LLVMTypeOf(LLVMGetOperand(value, 0)) == translator->unit->i1)
        return LLVMGetOperand(value, 0);
    return LLVMBuildIsNotNull(translator->builder, value, "");
}

LLVMTypeRef translator_type(const Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    LLVMTypeRef type = node->type == T_BOOLEAN ? translator->unit->i1 : unit_type(translator->unit, node->type);
    return node->lanes ? LLVMVectorType(type, node->lanes) : type;
}

LLVMBasicBlockRef translator_add_block(Translator *translator) {
    return LLVMAppendBasicBlockInContext(translator->unit->context, translator->unit->function, "");
}

void translator_branch(Translator *translator, LLVMValueRef condition, LLVMBasicBlockRef if_true,
                       LLVMBasicBlockRef if_false, double probability) {
    LLVMValueRef branch = LLVMBuildCondBr(translator->builder, condition, if_true, if_false);
    unit_set_weights(translator->unit, branch, (double[]){probability, 1 - probability}, 2);
}

static void translate_switch(Translator *translator, NodeId id, const Edge *edges, uint32_t count) {
    const Edge *otherwise = &edges[count - 1];
    LLVMValueRef branch = LLVMBuildSwitch(translator->builder, translator_input(translator, id, 0),
                                          translator->starts[otherwise->target], count - 1);
    AUTO_FREE double *probabilities = memory_zeroed(count * sizeof *probabilities);
    probabilities[0] = otherwise->probability;
    for (uint32_t i = 0; i + 1 < count; i++) {
        LLVMAddCase(branch, unit_int(translator->unit, edges[i].key), translator->starts[edges[i].target]);
        probabilities[i + 1] = edges[i].probability;
    }
    unit_set_weights(translator->unit, branch, probabilities, count);
}

static void translate_terminator(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    const Block *block = ir_block(translator->graph, node->block);
    const Edge *edges = block->successors.items;
    switch (node->op) {
    case IR_JUMP: LLVMBuildBr(translator->builder, translator->starts[edges[0].target]); break;
    case IR_BRANCH:
        translator_branch(translator, translator_condition(translator, id, 0), translator->starts[edges[0].target],
                          translator->starts[edges[1].target], edges[0].probability);
        if (node->flags & NODE_UNPREDICTABLE)
            unit_set_marker(translator->unit, LLVMGetLastInstruction(LLVMGetInsertBlock(translator->builder)),
                            "unpredictable");
        break;
    case IR_SWITCH: translate_switch(translator, id, edges, block->successors.count); break;
    default: LLVMBuildRet(translator->builder, node->input_count ? translator_input(translator, id, 0) : NULL);
    }
}

static LLVMValueRef translate_node(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    if (ir_op_is(node->op, IR_IS_HIGH)) fatal("%s was not lowered", ir_op_name(node->op));
    if (ir_op_is(node->op, IR_IS_SAFEPOINT | IR_IS_EXIT)) return translate_call(translator, id);
    if (node->op >= IR_BROADCAST && node->op <= IR_STORE_LANES) return translate_vector(translator, id);
    if (ir_op_is(node->op, IR_IS_PURE)) return translate_arithmetic(translator, id);
    if (ir_op_is(node->op, IR_IS_TERMINATOR)) {
        translate_terminator(translator, id);
        return NULL;
    }
    switch (node->op) {
    case IR_PARAMETER: return translator->values[id];
    case IR_PHI: return LLVMBuildPhi(translator->builder, translator_type(translator, id), "");
    case IR_LEAF_CALL: return translate_call(translator, id);
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM: return translate_arithmetic(translator, id);
    default: return translate_memory(translator, id);
    }
}

static void connect_phis(Translator *translator, BlockId id) {
    const Graph *graph = translator->graph;
    const Block *block = ir_block(graph, id);
    IR_EACH_PHI (phi, graph, id) {
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            LLVMBasicBlockRef from = translator->ends[block->predecessors.items[i]];
            LLVMPositionBuilderBefore(translator->builder, LLVMGetBasicBlockTerminator(from));
            LLVMValueRef value = translator_input(translator, phi, i);
            LLVMAddIncoming(translator->values[phi], &value, &from, 1);
        }
    }
}

void unit_translate(Unit *unit, const Graph *graph) {
    SCOPED_ARENA(arena);
    Translator translator = {
        .unit = unit,
        .builder = unit->builder,
        .graph = graph,
        .values = arena_array(&arena, LLVMValueRef, graph->nodes.count),
        .starts = arena_array(&arena, LLVMBasicBlockRef, graph->blocks.count),
        .ends = arena_array(&arena, LLVMBasicBlockRef, graph->blocks.count),
        .exits = arena_array(&arena, LLVMValueRef, graph->states.count),
    };
    translate_signature(&translator);
    notes_begin(unit, graph);
    IR_EACH_BLOCK (block, graph) translator.starts[block] = translator_add_block(&translator);
    LLVMBuildBr(unit->builder, translator.starts[ENTRY_BLOCK]);
    IR_EACH_BLOCK (block, graph) {
        LLVMPositionBuilderAtEnd(unit->builder, translator.starts[block]);
        IR_EACH_NODE (id, graph, block) {
            notes_set_position(unit, graph, id);
            translator.values[id] = translate_node(&translator, id);
        }
        translator.ends[block] = LLVMGetInsertBlock(unit->builder);
    }
    IR_EACH_BLOCK (block, graph) connect_phis(&translator, block);
    map_free(&translator.alias_tags);
    vec_free(&translator.state_inputs);
}
