// The SSA IR: a control-flow graph of blocks, each with an ordered list of nodes.
//
// Everything refers to everything else by index, so a graph can be sent to the LLVM helper, which never follows the
// Class and Method addresses in it. Index 0 means none. Adding to a graph moves its arrays: hold indices, not pointers.
// There are no use lists: a replaced node forwards to its replacement, and ir_input follows that.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "base/vec.h"
#include "runtime/code/code.h"

typedef uint32_t NodeId;
typedef uint32_t BlockId;
typedef uint32_t StateId;

typedef enum : uint8_t {
#define OP(name, properties) IR_##name,
#include "jit/ir/ops.def"
#undef OP
    IR_OP_COUNT
} IrOp;

enum {
    IR_IS_FLOATING = 1 << 0,
    IR_IS_PURE = 1 << 1,
    IR_IS_COMMUTATIVE = 1 << 2,
    IR_IS_READS = 1 << 3,
    IR_IS_EFFECT = 1 << 4,
    IR_IS_SAFEPOINT = 1 << 5,
    IR_IS_EXIT = 1 << 6,
    IR_IS_TERMINATOR = 1 << 7,
    IR_IS_HIGH = 1 << 8,
};

extern const uint16_t ir_op_properties[IR_OP_COUNT];

static inline bool ir_op_is(IrOp op, unsigned any_of_properties) {
    return ir_op_properties[op] & any_of_properties;
}

const char *ir_op_name(IrOp op);

// For integers the U forms are unsigned. For floating point they also hold when either operand is NaN, as NE does.
// References have only EQ and NE.
typedef enum : uint8_t {
    COND_EQ,
    COND_NE,
    COND_LT,
    COND_GE,
    COND_LE,
    COND_GT,
    COND_ULT,
    COND_UGE,
    COND_ULE,
    COND_UGT
} Condition;

typedef enum : uint8_t {
    ORDERING_PLAIN,
    ORDERING_OPAQUE,
    ORDERING_ACQUIRE,
    ORDERING_RELEASE,
    ORDERING_VOLATILE
} Ordering;

typedef enum : uint8_t { ADDRESS_OTHER, ADDRESS_CLASS, ADDRESS_METHOD } AddressKind;

// What a LEAF_CALL touches. One that writes is kept even if its result is unused.
typedef enum : uint8_t { LEAF_PURE, LEAF_READS, LEAF_WRITES } LeafEffect;

// A WATCH of the second kind is dropped unless it can leave its loop.
typedef enum : uint8_t { WATCH_ALWAYS, WATCH_IF_INVARIANT } WatchKind;

// Accesses of different alias classes never overlap, except that ALIAS_ANY overlaps all.
enum {
    ALIAS_ANY,
    ALIAS_IMMUTABLE,                         // Metadata that no longer changes. Never used for references.
    ALIAS_THREAD,                            // The Thread and its lock stack.
    ALIAS_STATUS,                            // Objects' status words.
    ALIAS_OFF_HEAP,                          // What Unsafe reaches by a plain address. It stays behind its checks.
    ALIAS_ELEMENTS,                          // Plus the element's BasicType, with T_BYTE for booleans.
    ALIAS_FIELDS = ALIAS_ELEMENTS + T_COUNT, // From here up, a field's class is the address of its Field.
};

// What is known of a reference.
typedef struct {
    Class *klass;  // It is null or an instance of this. NULL if unknown. An interface only after a real check.
    bool is_exact; // Not of a subclass.
    bool is_non_null;
} Stamp;

#define MAX_MERGED_ALLOCATIONS 4

enum {
    NODE_NO_SIGNED_WRAP = 1, // On ADD, SUB, MUL and SHL: proved not to overflow.
    NODE_CONSTANT_FIELD = 2, // On a LOAD: a trusted final field, which calls and fences do not change.
    NODE_PATTERNED = 2,      // On a BRANCH: the processor can predict it, whatever its probability.
    NODE_INITIALIZING = 4,   // On a store: fills in an object whose allocation was moved here.
    NODE_MERGED = 4,         // On an allocation: it is made together with the one just before it, and has its state.
    NODE_NO_NARROWING = 32,  // On a terminator: no load from its block on needs a branch above to say what its base is.
    NODE_UNPREDICTABLE = 64, // On a SELECT, or a BRANCH that tests several things: must not become more branches.
    NODE_ENDS_COUNT = 128,   // On a BRANCH: the test of a counted loop.
    NODE_BRIEF_LOOP = 8,     // On the only phi of a loop's header: the loop seldom makes a second trip.
    NODE_BOOLEAN = 16,       // On a PHI or CALL: it gives 0 or 1.
};

typedef struct {
    IrOp op;
    BasicType type; // T_VOID, T_INT, T_LONG, T_FLOAT, T_DOUBLE or T_REF.
    uint8_t mode;
    uint8_t flags;
    Ordering ordering;
    Unwind unwind; // Of a safepoint.
    uint8_t lanes; // Of a vector, or 0.
    BlockId block;
    NodeId previous, next;
    uint32_t first_input, input_count; // In Graph.operands.
    StateId state;
    uint32_t aux;
    uint32_t origin; // The bytecode that it comes from, if the compile is observed, or 0. See observe/observation.h.
    int64_t constant;
    Stamp stamp;
} Node;

typedef struct {
    BlockId target;
    int32_t key; // In a switch.
    float probability;
} Edge;

// A block has at most one edge to any other, and appears once in that one's predecessors.
typedef struct {
    NodeId first, last;
    VEC(BlockId) predecessors;
    VEC(Edge) successors;
} Block;

// An interpreter frame, as CodeScope describes it. Its values are `local_count` locals, `stack_depth` operand slots
// and `lock_count` locks; 0 is a dead slot. A lock is the locked object until lowering, which leaves only the elided
// ones and puts 0 for those on the lock stack. States are shared, so a pass changes one only in a way that is right
// for all of its users.
typedef struct {
    Method *method;
    StateId caller;
    uint16_t bci, local_count, stack_depth, lock_count;
    Resume resume;
    bool is_reentering;                // The first lock is elided, because a caller holds it.
    uint32_t first_value;              // In Graph.operands.
    uint32_t first_field, field_count; // In Graph.fields: the contents of every virtual object, in the innermost state.
} FrameState;

typedef struct {
    NodeId object, value;
    uint32_t offset;
    BasicType type;
} StateField;

#define ENTRY_BLOCK ((BlockId)1)

typedef struct {
    VEC(Node) nodes;
    VEC(NodeId) operands;
    VEC(Block) blocks;
    VEC(FrameState) states;
    VEC(StateField) fields;
    VEC(BlockId) order;        // The reachable blocks in reverse postorder, as of the last ir_compute_order.
    VEC(BasicType) parameters; // Widened.
    BasicType result;          // Widened.
    Map floating;              // Finds equal floating nodes.
    uint32_t origin;           // For new nodes, while the graph is built.
    uint32_t edits;            // Counts the changes of edges that the functions below have made.
    uint32_t edits_in_order;   // That count as of the last ir_compute_order.
} Graph;

// Adds the unused entries at index 0, and the entry block.
void ir_initialize(Graph *graph);
void ir_free(Graph *graph);

static inline Node *ir_node(const Graph *graph, NodeId id) {
    return &graph->nodes.items[id];
}

static inline Block *ir_block(const Graph *graph, BlockId id) {
    return &graph->blocks.items[id];
}

static inline FrameState *ir_state(const Graph *graph, StateId id) {
    return &graph->states.items[id];
}

static inline NodeId ir_resolve(const Graph *graph, NodeId id) {
    while (id && ir_node(graph, id)->op == IR_FORWARD) id = ir_node(graph, id)->aux;
    return id;
}

static inline NodeId ir_input(const Graph *graph, NodeId id, uint32_t index) {
    return ir_resolve(graph, graph->operands.items[ir_node(graph, id)->first_input + index]);
}

static inline NodeId ir_state_value(const Graph *graph, StateId id, uint32_t index) {
    return ir_resolve(graph, graph->operands.items[ir_state(graph, id)->first_value + index]);
}

static inline uint32_t ir_state_size(const FrameState *state) {
    return (uint32_t)state->local_count + state->stack_depth + state->lock_count;
}

static inline IrOp ir_op(const Graph *graph, NodeId id) {
    return ir_node(graph, id)->op;
}

static inline BasicType ir_type(const Graph *graph, NodeId id) {
    return ir_node(graph, id)->type;
}

static inline NodeId ir_optional_input(const Graph *graph, NodeId id, uint32_t index) {
    return index < ir_node(graph, id)->input_count ? ir_input(graph, id, index) : 0;
}

static inline BlockId ir_successor(const Graph *graph, BlockId block, uint32_t index) {
    return ir_block(graph, block)->successors.items[index].target;
}

static inline BlockId ir_predecessor(const Graph *graph, BlockId block, uint32_t index) {
    return ir_block(graph, block)->predecessors.items[index];
}

// The body may remove or replace the current node, and insert before it.
#define IR_EACH_NODE(id, graph, block)                                                                             \
    for (NodeId id = ir_block(graph, block)->first, next_##id; id && (next_##id = ir_node(graph, id)->next, true); \
         id = next_##id)

#define IR_EACH_PHI(id, graph, block)                          \
    for (NodeId id = ir_block(graph, block)->first, next_##id; \
         id && ir_op(graph, id) == IR_PHI && (next_##id = ir_node(graph, id)->next, true); id = next_##id)

// Visits `order`. The body may add blocks, but must not compute the order anew.
#define IR_EACH_BLOCK(id, graph)        \
    for (BlockId id, position_##id = 0; \
         position_##id < (graph)->order.count && (id = (graph)->order.items[position_##id]); position_##id++)

// Floating nodes are shared.
NodeId ir_constant(Graph *graph, BasicType type, int64_t bits);
NodeId ir_address_of_kind(Graph *graph, const void *address, AddressKind kind);
#define ir_address(graph, address)                         \
    ir_address_of_kind(graph, address,                     \
                       _Generic(address,                   \
                           Class *: ADDRESS_CLASS,         \
                           const Class *: ADDRESS_CLASS,   \
                           Method *: ADDRESS_METHOD,       \
                           const Method *: ADDRESS_METHOD, \
                           default: ADDRESS_OTHER))
NodeId ir_object(Graph *graph, uint32_t index, Class *exact_class);
// Each virtual object is a node of its own.
NodeId ir_add_virtual(Graph *graph, Class *klass, uint32_t length);

// The value behind any casts and bounds checks.
static inline NodeId ir_uncast(const Graph *graph, NodeId id) {
    id = ir_resolve(graph, id);
    while (ir_op(graph, id) == IR_CAST || ir_op(graph, id) == IR_CHECK_BOUNDS) id = ir_input(graph, id, 0);
    return id;
}

// Where new nodes go: before `before`, or if that is 0 at the end of `block`.
typedef struct {
    Graph *graph;
    BlockId block;
    NodeId before;
} Cursor;

static inline Cursor ir_before(Graph *graph, NodeId id) {
    return (Cursor){graph, ir_node(graph, id)->block, id};
}

static inline Cursor ir_before_terminator(Graph *graph, BlockId block) {
    return ir_before(graph, ir_block(graph, block)->last);
}

Cursor ir_after_phis(Graph *graph, BlockId block);

// Inserts a node like `shape` as it is. The inputs must not point into the graph.
NodeId ir_insert(const Cursor *cursor, Node shape, const NodeId *inputs, uint32_t input_count);
// The same after folding constants, identities and what stamps decide, so the result may be another node, or 0 for
// a guard that cannot fail. Terminators are never folded.
NodeId ir_emit(const Cursor *cursor, Node shape, const NodeId *inputs, uint32_t input_count);
// IR_EMIT(&cursor, ((Node){.op = IR_ADD, .type = T_INT}), a, b)
#define IR_EMIT(cursor, shape, ...) \
    ir_emit(cursor, shape, (const NodeId[]){__VA_ARGS__}, COUNT_OF(((const NodeId[]){__VA_ARGS__})))
NodeId ir_unary(const Cursor *cursor, IrOp op, BasicType type, NodeId value);
// The result has the type of `left`.
NodeId ir_binary(const Cursor *cursor, IrOp op, NodeId left, NodeId right);
NodeId ir_compare(const Cursor *cursor, Condition condition, NodeId left, NodeId right);
// A plain load at a constant offset.
NodeId ir_load(const Cursor *cursor, BasicType type, NodeId base, int64_t offset, uint32_t alias);

// Adds a phi with no inputs at the start of a block.
NodeId ir_add_phi(Graph *graph, BlockId block, BasicType type);
void ir_add_input(Graph *graph, NodeId id, NodeId input);
void ir_set_input(Graph *graph, NodeId id, uint32_t index, NodeId input);
void ir_remove(Graph *graph, NodeId id);
// Removes the node and forwards its uses.
void ir_replace(Graph *graph, NodeId id, NodeId replacement);
void ir_move(const Cursor *cursor, NodeId id);

// The alias class that a node may change, or whose changes by other threads it may make visible.
// ALIAS_IMMUTABLE means none.
uint32_t ir_clobbered_alias(const Node *node);

BlockId ir_add_block(Graph *graph);
// Appends to the successors of `from` and the predecessors of the target. The caller extends the target's phis.
void ir_add_edge(Graph *graph, BlockId from, Edge edge);
// End a block with a terminator and its edges.
void ir_jump(Graph *graph, BlockId from, BlockId to);
void ir_branch(Graph *graph, BlockId from, NodeId condition, BlockId if_true, BlockId if_false, float probability);
uint32_t ir_predecessor_index(const Graph *graph, BlockId block, BlockId predecessor);
// Removes a successor, and the inputs of its phis for that edge. The caller mends the terminator.
void ir_remove_edge(Graph *graph, BlockId from, uint32_t index);
// Puts a block that only jumps on an edge, and returns it.
BlockId ir_split_edge(Graph *graph, BlockId from, uint32_t index);
// Moves a node and what follows it to a new block, which it returns. The old one is left without a terminator.
BlockId ir_split_block(Graph *graph, NodeId first);
// Joins a block that ends in a jump with its target, which has no other predecessor.
void ir_absorb_successor(Graph *graph, BlockId block);
// Leads some of a block's predecessors through a new block, which becomes its last predecessor and is returned.
BlockId ir_gather_predecessors(Graph *graph, BlockId block, const BlockId *predecessors, uint32_t count);
// Fills `order`, and cuts the edges that leave unreachable blocks.
void ir_compute_order(Graph *graph);

static inline void ir_update_order(Graph *graph) {
    if (graph->edits_in_order != graph->edits) ir_compute_order(graph);
}

// `values` has the state's locals, stack and locks.
StateId ir_add_state(Graph *graph, FrameState shape, const NodeId *values);
// Calls `visit` for each value and field of one state, but not of its callers. It skips dead slots.
typedef void NodeVisitor(void *context, NodeId value);
void ir_visit_state(const Graph *graph, StateId state, NodeVisitor *visit, void *context);
// Returns the state with `map` applied to its values, its fields' values and its callers', copying what changes.
typedef NodeId NodeMapper(void *context, NodeId value);
StateId ir_map_state(Graph *graph, StateId state, NodeMapper *map, void *context);

// The distinct nodes that are not floating among the values and fields of a state and its callers, in a fixed order.
// A back end reports a location for each. They replace what the list held.
typedef VEC(NodeId) NodeList;
void ir_state_inputs(const Graph *graph, StateId state, NodeList *inputs);

// Prints the blocks in `order`. Only in the VM, since it follows Class and Method addresses.
void ir_print(Text *text, const Graph *graph);
// Returns NULL, or what is wrong with the graph. It computes the order.
const char *ir_verify(Graph *graph);
