// The IR as text, for -XX:+PrintIR.
#include "jit/ir/listing.h"
#include "runtime/classes/class.h"

static const char *const type_names[T_COUNT] = {
    [T_VOID] = "void",     [T_REF] = "ref",   [T_BOOLEAN] = "boolean", [T_CHAR] = "char", [T_FLOAT] = "float",
    [T_DOUBLE] = "double", [T_BYTE] = "byte", [T_SHORT] = "short",     [T_INT] = "int",   [T_LONG] = "long",
};
static const char *const condition_names[] = {"eq", "ne", "lt", "ge", "le", "gt", "ult", "uge", "ule", "ugt"};
static const char *const ordering_names[] = {"", " opaque", " acquire", " release", " volatile"};
static const char *const resume_names[] = {"at", "after", "entering"};

static const char *class_name(int64_t address) {
    return ((const Class *)address)->name->text;
}

static void print_method(Text *text, const Method *method) {
    text_printf(text, " %s.%s", method->holder->name->text, method->name->text);
}

static void print_constant(Text *text, const Node *node) {
    Value value = {.j = node->constant};
    switch (node->type) {
    case T_REF: text_append(text, " null"); break;
    case T_FLOAT: text_printf(text, " %gf", value.f); break;
    case T_DOUBLE: text_printf(text, " %gd", value.d); break;
    default: text_printf(text, " %ld%s", value.j, node->type == T_LONG ? "L" : "");
    }
}

static void print_value(Text *text, const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    switch (node->op) {
    case IR_FORWARD: text_append(text, " _"); break;
    case IR_CONSTANT: print_constant(text, node); break;
    case IR_ADDRESS: text_printf(text, " @%lx", node->constant); break;
    case IR_OBJECT: text_printf(text, " object%ld", node->constant); break;
    case IR_VIRTUAL: text_printf(text, " virtual%u", id); break;
    default: text_printf(text, " v%u", id);
    }
}

static void print_access(Text *text, const Node *node) {
    text_printf(text, " %s%s", type_names[node->mode], ordering_names[node->ordering]);
    if (node->aux >= ALIAS_FIELDS)
        text_printf(text, " .%s", ((const Field *)(uintptr_t)node->aux)->name->text);
    else if (node->aux == ALIAS_ANY)
        text_append(text, " anywhere");
    else if (node->aux == ALIAS_OFF_HEAP)
        text_append(text, " off-heap");
}

static void print_details(Text *text, const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    switch (node->op) {
    case IR_COMPARE: text_printf(text, " %s", condition_names[node->mode]); break;
    case IR_NARROW:
    case IR_NEW_ARRAY: text_printf(text, " %s", type_names[node->mode]); break;
    case IR_LOAD:
    case IR_STORE:
    case IR_LOAD_ELEMENT:
    case IR_STORE_ELEMENT:
    case IR_COMPARE_EXCHANGE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD:
    case IR_COPY: print_access(text, node); break;
    case IR_FENCE: text_append(text, ordering_names[node->ordering]); break;
    case IR_PARAMETER:
    case IR_ORDER:
    case IR_LOAD_THREAD:
    case IR_STORE_THREAD: text_printf(text, " #%ld", node->constant); break;
    case IR_INSTANCE_OF: text_printf(text, " %s", class_name(node->constant)); break;
    case IR_SELECT_METHOD: print_method(text, (const Method *)node->constant); break;
    case IR_SLOW_CALL:
    case IR_LEAF_CALL: text_printf(text, " @%lx", node->constant); break;
    case IR_CALL: {
        const Node *target = ir_node(graph, ir_input(graph, id, 0));
        if (target->op == IR_ADDRESS) print_method(text, (const Method *)target->constant);
        break;
    }
    default: break;
    }
    if (node->flags & NODE_NO_SIGNED_WRAP) text_append(text, " exact");
}

static void print_node(Text *text, const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    text_printf(text, "  v%-4u %-6s %s", id, node->type ? type_names[node->type] : "", ir_op_name(node->op));
    if (node->lanes) text_printf(text, " x%u", node->lanes);
    print_details(text, graph, id);
    for (uint32_t i = 0; i < node->input_count; i++) print_value(text, graph, ir_input(graph, id, i));
    if (node->stamp.klass || node->stamp.is_non_null)
        text_printf(text, " :%s%s%s", node->stamp.is_exact ? "=" : "",
                    node->stamp.klass ? node->stamp.klass->name->text : "", node->stamp.is_non_null ? "!" : "");
    if (ir_op_is(node->op, IR_IS_EXIT)) text_printf(text, " trap%u", node->aux);
    if (node->state) text_printf(text, " s%u", node->state);
    if (ir_op_is(node->op, IR_IS_TERMINATOR))
        VEC_EACH (edge, &ir_block(graph, node->block)->successors) {
            text_printf(text, " -> b%u", edge->target);
            if (node->op == IR_SWITCH) text_printf(text, " key %d", edge->key);
            if (node->op != IR_JUMP) text_printf(text, " (%.3g)", edge->probability);
        }
}

// Prints each state once, callers first.
static void print_state(Listing *listing, const Graph *graph, StateId id, bool *is_printed) {
    Text *text = &listing->text;
    if (!id || is_printed[id]) return;
    is_printed[id] = true;
    const FrameState *state = ir_state(graph, id);
    print_state(listing, graph, state->caller, is_printed);
    text_printf(text, "        ; s%u =", id);
    print_method(text, state->method);
    text_printf(text, " %s %u [", resume_names[state->resume], state->bci);
    for (uint32_t i = 0; i < ir_state_size(state); i++) {
        if (i == state->local_count) text_append(text, " |");
        if (i == (uint32_t)state->local_count + state->stack_depth) text_append(text, " locks");
        print_value(text, graph, ir_state_value(graph, id, i));
    }
    text_append(text, " ]");
    for (uint32_t i = 0; i < state->field_count; i++) {
        const StateField *field = &graph->fields.items[state->first_field + i];
        text_printf(text, " virtual%u+%u =", field->object, field->offset);
        print_value(text, graph, ir_resolve(graph, field->value));
    }
    if (state->caller) text_printf(text, " in s%u", state->caller);
    listing_end_line(listing, 0, NO_CODE_OFFSET);
}

static void print_block(Listing *listing, const Graph *graph, BlockId block, bool *is_printed) {
    Text *text = &listing->text;
    text_printf(text, "b%u:", block);
    VEC_EACH (from, &ir_block(graph, block)->predecessors) text_printf(text, " <- b%u", *from);
    listing_end_line(listing, 0, NO_CODE_OFFSET);
    IR_EACH_NODE (id, graph, block) {
        print_state(listing, graph, ir_node(graph, id)->state, is_printed);
        print_node(text, graph, id);
        listing_end_line(listing, ir_node(graph, id)->origin, NO_CODE_OFFSET);
    }
}

void ir_list(Listing *listing, const Graph *graph) {
    AUTO_FREE bool *is_printed = memory_zeroed(graph->states.count);
    IR_EACH_BLOCK (block, graph) print_block(listing, graph, block, is_printed);
}

void ir_print(Text *text, const Graph *graph) {
    CLEANUP(listing_free) Listing listing = {0};
    ir_list(&listing, graph);
    text_append(text, text_string(&listing.text));
}
