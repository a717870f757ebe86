// Translates whatever leaves the compiled code: calls, slow paths of allocations and polls, and exits.
#include "jit/ir/fold.h"
#include "jit/llvm/helper/translation/translator.h"
#include "runtime/classes/class.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/threads/thread.h"

#include <stdio.h>

// The C API has no name for preserve_none.
#define JAVA_CONVENTION 21
#define SLOW_PATH_PROBABILITY 1e-4

// How many arguments have gone to each kind of place. The Method takes the first integer register.
typedef struct {
    unsigned integers, floats, overflows;
} Arguments;

// Returns the offset in the Thread at which the next argument is passed, or 0 if it gets a register.
static size_t place_argument(Arguments *used, BasicType type) {
    bool has_register = type_is_floating(type) ? used->floats++ < FLOAT_ARGUMENT_REGISTERS
                                               : ++used->integers < INTEGER_ARGUMENT_REGISTERS;
    return has_register ? 0 : offsetof(Thread, overflow_arguments) + (used->overflows++ * sizeof(Value));
}

// With an entry count LLVM trusts the branch weights: it keeps cold blocks out of loops and short loops rolled.
static void declare_profiled(const Unit *unit) {
    static const char kind[] = "function_entry_count";
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(unit->context, kind, sizeof kind - 1),
                               LLVMValueAsMetadata(unit_long(unit, 1000000))};
    LLVMGlobalSetMetadata(unit->function, LLVMGetMDKindIDInContext(unit->context, "prof", 4),
                          LLVMMDNodeInContext2(unit->context, parts, COUNT_OF(parts)));
}

static void add_function(Unit *unit, const Graph *graph) {
    LLVMTypeRef types[INTEGER_ARGUMENT_REGISTERS + FLOAT_ARGUMENT_REGISTERS] = {unit->i64};
    unsigned count = 1;
    Arguments used = {0};
    VEC_EACH (type, &graph->parameters) {
        if (!place_argument(&used, *type)) types[count++] = unit_type(unit, *type);
    }
    LLVMTypeRef type = LLVMFunctionType(unit_type(unit, graph->result), types, count, false);
    LLVMValueRef function = unit->function = LLVMAddFunction(unit->module, "method", type);
    LLVMSetFunctionCallConv(function, JAVA_CONVENTION);
    LLVMSetGC(function, "statepoint-example");
    char frame_limit[16];
    (void)snprintf(frame_limit, sizeof frame_limit, "%zu", MAX_COMPILED_FRAME_BYTES);
    unit_add_attribute(unit, function, "warn-stack-size", frame_limit);
    unit_add_attribute(unit, function, "frame-pointer", "all");
    unit_add_attribute(unit, function, "prefer-vector-width", "512");
    unit_add_attribute(unit, function, "nounwind", NULL);
    // A search through raw memory must not become a call that the VM does not link.
    unit_add_attribute(unit, function, "no-builtin-strlen", "");
    unit_add_attribute(unit, function, "no-builtin-wcslen", "");
    declare_profiled(unit);
}

void translate_signature(Translator *translator) {
    Unit *unit = translator->unit;
    const Graph *graph = translator->graph;
    add_function(unit, graph);
    LLVMPositionBuilderAtEnd(unit->builder, translator_add_block(translator));
    LLVMValueRef parameters[MAX_ARGUMENTS] = {0};
    Arguments used = {0};
    for (unsigned i = 0, registers = 1; i < graph->parameters.count; i++) {
        BasicType type = graph->parameters.items[i];
        size_t offset = place_argument(&used, type);
        parameters[i] = offset ? translate_thread_load(translator, unit_type(unit, type), offset)
                               : LLVMGetParam(unit->function, registers++);
    }
    IR_EACH_NODE (id, graph, ENTRY_BLOCK) {
        if (ir_node(graph, id)->op == IR_PARAMETER) translator->values[id] = parameters[ir_node(graph, id)->constant];
    }
}

// A call that carries the values of the node's state, and whose stack map will name the node.
static LLVMValueRef call_at_site(Translator *translator, NodeId id, LLVMTypeRef type, LLVMValueRef callee,
                                 Values arguments, unsigned convention) {
    NodeList *inputs = &translator->state_inputs;
    inputs->count = 0;
    ir_state_inputs(translator->graph, ir_node(translator->graph, id)->state, inputs);
    AUTO_FREE LLVMValueRef *values = memory_zeroed((inputs->count + 1) * sizeof *values);
    for (uint32_t i = 0; i < inputs->count; i++) values[i] = translator_value(translator, inputs->items[i]);
    LLVMOperandBundleRef state = LLVMCreateOperandBundle("deopt", 5, values, inputs->count);
    LLVMValueRef call = LLVMBuildCallWithOperandBundles(translator->builder, type, callee, arguments.items,
                                                        arguments.count, &state, 1, "");
    LLVMDisposeOperandBundle(state);
    LLVMSetInstructionCallConv(call, convention);
    char number[16];
    (void)snprintf(number, sizeof number, "%u", id);
    unit_add_attribute(translator->unit, call, "statepoint-id", number);
    return call;
}

static LLVMValueRef java_call(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef registers[INTEGER_ARGUMENT_REGISTERS + FLOAT_ARGUMENT_REGISTERS] = {
        translator_input(translator, id, 0)};
    Values arguments = {registers, 1};
    Arguments used = {0};
    for (uint32_t i = 1; i < node->input_count; i++) {
        LLVMValueRef value = translator_input(translator, id, i);
        size_t offset = place_argument(&used, ir_node(translator->graph, ir_input(translator->graph, id, i))->type);
        if (offset) {
            translate_thread_store(translator, value, offset);
        } else {
            registers[arguments.count++] = value;
        }
    }
    _Static_assert(offsetof(Method, entry) == 0, "a Method starts with its entry");
    LLVMValueRef method = LLVMBuildIntToPtr(unit->builder, registers[0], unit->pointer, "");
    LLVMValueRef entry = LLVMBuildLoad2(unit->builder, unit->pointer, method, "");
    LLVMTypeRef type = unit_function_type(unit_type(unit, node->type), arguments);
    LLVMValueRef call = call_at_site(translator, id, type, entry, arguments, JAVA_CONVENTION);
    unit_set_touches(unit, call, TOUCHES_ANYTHING);
    return call;
}

// The first argument is the slow path.
static void call_slow_path(Translator *translator, NodeId id, Values arguments, Touches touches) {
    const Unit *unit = translator->unit;
    LLVMTypeRef type = unit_function_type(unit_type(unit, T_VOID), arguments);
    LLVMValueRef stub = unit_symbol(unit, LINK_stub_slow_call);
    unit_set_touches(unit, call_at_site(translator, id, type, stub, arguments, LLVMPreserveAllCallConv), touches);
}

static void slow_call(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef arguments[5] = {unit_address(unit, node->constant)};
    CHECK(node->input_count < COUNT_OF(arguments));
    for (uint32_t i = 0; i < node->input_count; i++) {
        LLVMValueRef value = translator_input(translator, id, i);
        arguments[i + 1] = LLVMTypeOf(value) == unit->i32 ? LLVMBuildSExt(unit->builder, value, unit->i64, "") : value;
    }
    call_slow_path(translator, id, (Values){arguments, node->input_count + 1}, TOUCHES_ANYTHING);
}

static LLVMValueRef leaf_call(Translator *translator, NodeId id) {
    static const Touches touches[] = {
        [LEAF_PURE] = TOUCHES_NOTHING, [LEAF_READS] = TOUCHES_READS, [LEAF_WRITES] = TOUCHES_ANYTHING};
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef values[node->input_count + 1];
    for (uint32_t i = 0; i < node->input_count; i++) values[i] = translator_input(translator, id, i);
    LLVMTypeRef type = unit_function_type(unit_type(unit, node->type), (Values){values, node->input_count});
    LLVMValueRef callee = LLVMBuildIntToPtr(unit->builder, unit_address(unit, node->constant), unit->pointer, "");
    LLVMValueRef call = LLVMBuildCall2(unit->builder, type, callee, values, node->input_count, "");
    unit_add_attribute(unit, call, "gc-leaf-function", "");
    unit_set_touches(unit, call, touches[node->mode]);
    return call;
}

static void poll(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMBasicBlockRef slow = translator_add_block(translator), done = translator_add_block(translator);
    translator_branch(translator, unit_call_opaque(unit, OPAQUE_MUST_POLL, NO_VALUES), slow, done, 0);
    LLVMPositionBuilderAtEnd(unit->builder, slow);
    call_slow_path(translator, id, VALUES(unit_symbol(unit, LINK_slow_poll)), TOUCHES_COLLECTS);
    LLVMBuildBr(unit->builder, done);
    LLVMPositionBuilderAtEnd(unit->builder, done);
}

typedef struct {
    NodeId node;
    LLVMValueRef size, klass;
    LLVMValueRef length;     // NULL for an instance.
    LLVMValueRef objects[2]; // From the fast path and the slow one.
} Allocation;

static Allocation describe_allocation(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMBuilderRef builder = unit->builder;
    const Node *node = ir_node(translator->graph, id);
    if (node->op == IR_NEW_INSTANCE)
        return (Allocation){id, unit_long(unit, node->aux), unit_address(unit, node->constant)};
    LLVMValueRef length = translator_input(translator, id, 1);
    LLVMValueRef shift = unit_long(unit, type_shift(node->mode));
    LLVMValueRef size = LLVMBuildShl(builder, LLVMBuildZExt(builder, length, unit->i64, ""), shift, "");
    size = LLVMBuildAdd(builder, size, unit_long(unit, sizeof(Array) + OBJECT_ALIGNMENT - 1), "");
    size = LLVMBuildAnd(builder, size, unit_long(unit, -OBJECT_ALIGNMENT), "");
    return (Allocation){id, size, translator_input(translator, id, 0), length};
}

// Goes to `slow` unless all fit in the thread's buffer. Only the first can be too large to be made in line.
static void allocate_in_line(Translator *translator, Allocation *group, int count, LLVMBasicBlockRef slow) {
    const Unit *unit = translator->unit;
    LLVMBuilderRef builder = unit->builder;
    if (group->length) {
        LLVMBasicBlockRef small = translator_add_block(translator);
        LLVMValueRef limit = unit_long(unit, HEAP_INLINE_ALLOCATION_LIMIT);
        translator_branch(translator, LLVMBuildICmp(builder, LLVMIntULE, group->size, limit, ""), small, slow,
                          1 - SLOW_PATH_PROBABILITY);
        LLVMPositionBuilderAtEnd(builder, small);
    }
    LLVMValueRef starts[MAX_MERGED_ALLOCATIONS + 1] = {
        translate_thread_load(translator, unit->i64, offsetof(Thread, tlab.top))};
    for (int i = 0; i < count; i++) starts[i + 1] = LLVMBuildAdd(builder, starts[i], group[i].size, "");
    LLVMValueRef end = translate_thread_load(translator, unit->i64, offsetof(Thread, tlab.end));
    LLVMBasicBlockRef fits = translator_add_block(translator);
    translator_branch(translator, LLVMBuildICmp(builder, LLVMIntULE, starts[count], end, ""), fits, slow,
                      1 - SLOW_PATH_PROBABILITY);
    LLVMPositionBuilderAtEnd(builder, fits);
    translate_thread_store(translator, starts[count], offsetof(Thread, tlab.top));
    for (int i = 0; i < count; i++) {
        Allocation *made = &group[i];
        made->objects[0] = made->length
                               ? unit_call_opaque(unit, OPAQUE_NEW_ARRAY, VALUES(starts[i], made->klass, made->length))
                               : unit_call_opaque(unit, OPAQUE_NEW_INSTANCE, VALUES(starts[i], made->klass));
    }
}

static LLVMValueRef call_allocator(Translator *translator, const Allocation *made) {
    const Unit *unit = translator->unit;
    bool is_filled = ir_node(translator->graph, made->node)->input_count > 2;
    LLVMValueRef arguments[] = {unit_symbol(unit, made->length ? LINK_slow_new_array : LINK_slow_new_instance),
                                made->klass, made->length, NULL};
    if (is_filled) {
        arguments[0] = unit_symbol(unit, LINK_slow_new_array_to_fill);
        arguments[3] = translator_input(translator, made->node, 2);
    }
    call_slow_path(translator, made->node, (Values){arguments, made->length ? 3 + is_filled : 2}, TOUCHES_COLLECTS);
    return translate_thread_load(translator, unit->wide, offsetof(Thread, slow_result));
}

// A later call may promote an earlier object, whose first stores mark no card. It is smaller than a card.
static void allocate_one_by_one(Translator *translator, Allocation *group, int count) {
    const Unit *unit = translator->unit;
    for (int i = 0; i < count; i++) group[i].objects[1] = call_allocator(translator, &group[i]);
    for (const Allocation *made = group; made < group + count - 1; made++) {
        if (made->length && ir_node(translator->graph, made->node)->mode != T_REF) continue;
        LLVMValueRef last = LLVMBuildSub(unit->builder, made->size, unit_long(unit, 1), "");
        unit_call_opaque(unit, OPAQUE_CARD_MARK, VALUES(made->objects[1]));
        unit_call_opaque(unit, OPAQUE_CARD_MARK, VALUES(unit_offset(unit, made->objects[1], last)));
    }
}

// Also makes the objects whose allocations are merged with this one.
static LLVMValueRef allocate(Translator *translator, NodeId first) {
    const Graph *graph = translator->graph;
    LLVMBuilderRef builder = translator->builder;
    if (ir_node(graph, first)->flags & NODE_MERGED) return translator->values[first];
    Allocation group[MAX_MERGED_ALLOCATIONS] = {describe_allocation(translator, first)};
    int count = 1;
    for (NodeId id = ir_node(graph, first)->next;
         ir_is_allocation(graph, id) && (ir_node(graph, id)->flags & NODE_MERGED); id = ir_node(graph, id)->next)
        group[count++] = describe_allocation(translator, id);

    LLVMBasicBlockRef slow = translator_add_block(translator), done = translator_add_block(translator);
    allocate_in_line(translator, group, count, slow);
    LLVMBasicBlockRef paths[] = {LLVMGetInsertBlock(builder), slow};
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, slow);
    allocate_one_by_one(translator, group, count);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
    for (Allocation *made = group; made < group + count; made++) {
        translator->values[made->node] = LLVMBuildPhi(builder, translator->unit->wide, "");
        LLVMAddIncoming(translator->values[made->node], made->objects, paths, COUNT_OF(paths));
    }
    return translator->values[first];
}

// Returns the phi that takes the trap's index.
static LLVMValueRef add_exit(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMPositionBuilderAtEnd(unit->builder, translator_add_block(translator));
    LLVMValueRef trap = LLVMBuildPhi(unit->builder, unit->i32, "");
    BasicType result = translator->graph->result;
    LLVMValueRef deoptimize =
        unit_intrinsic(unit, "llvm.experimental.deoptimize", (LLVMTypeRef[]){unit_type(unit, result), NULL});
    LLVMSetFunctionCallConv(deoptimize, LLVMPreserveAllCallConv);
    LLVMValueRef call = call_at_site(translator, id, LLVMGlobalGetValueType(deoptimize), deoptimize, VALUES(trap),
                                     LLVMPreserveAllCallConv);
    // Nothing is live afterwards, so there is nothing to relocate, and it saves time not to look.
    unit_add_attribute(unit, call, "gc-leaf-function", "");
    LLVMBuildRet(unit->builder, result == T_VOID ? NULL : call);
    return trap;
}

// The block that leaves with the node's state. The caller must go there from the current block.
static LLVMBasicBlockRef exit_for(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    LLVMBasicBlockRef from = LLVMGetInsertBlock(translator->builder);
    LLVMValueRef *phi = &translator->exits[node->state];
    if (!*phi) *phi = add_exit(translator, id);
    LLVMValueRef trap = unit_int(translator->unit, (int32_t)node->aux);
    LLVMAddIncoming(*phi, &trap, &from, 1);
    LLVMPositionBuilderAtEnd(translator->builder, from);
    return LLVMGetInstructionParent(*phi);
}

static void guard(Translator *translator, NodeId id) {
    LLVMValueRef holds = translator_condition(translator, id, 0);
    LLVMBasicBlockRef next = translator_add_block(translator);
    translator_branch(translator, holds, next, exit_for(translator, id), 1);
    LLVMPositionBuilderAtEnd(translator->builder, next);
}

LLVMValueRef translate_call(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    switch (node->op) {
    case IR_CALL: return java_call(translator, id);
    case IR_LEAF_CALL: return leaf_call(translator, id);
    case IR_NEW_INSTANCE:
    case IR_NEW_ARRAY: return allocate(translator, id);
    case IR_SLOW_CALL: slow_call(translator, id); break;
    case IR_POLL: poll(translator, id); break;
    case IR_GUARD: guard(translator, id); break;
    case IR_DEOPTIMIZE: LLVMBuildBr(unit->builder, exit_for(translator, id)); break;
    default: fatal("no translation of %s", ir_op_name(node->op));
    }
    return NULL;
}
