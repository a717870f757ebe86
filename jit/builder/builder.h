// What the parts of the graph builder share.
//
// The builder interprets bytecode abstractly: it follows one path at a time, whose frame holds IR nodes in place of
// values. A branch forks the path, and paths that meet wait in a Merge until all of them have arrived. Inlining runs
// the same process on the callee, in a nested Scope.
//
// A path can die in the middle of an instruction, as when a guard turns out to fail always. Everything here accepts a
// dead path: it then adds nothing to the graph, and gives a zero for a value.
#pragma once

#include "base/flags.h"
#include "jit/builder/outline.h"
#include "jit/compilation.h"
#include "jit/ir/fold.h"
#include "jit/observe/observe.h"
#include "runtime/classes/known.h"

typedef struct {
    BlockId block;  // Where nodes are added, or 0 once the path is dead.
    StateId resume; // A state since which nothing visible has happened, or 0. Guards share it.
    int depth;      // Of the operand stack.
    int lock_count;
    NodeId *slots; // The locals, the operand stack and the locked objects. 0 is dead.
} Path;

typedef struct Arrival {
    Path path;
    NodeId value;
    struct Arrival *next;
} Arrival;

typedef struct {
    Arrival *arrivals;
} Merge;

typedef struct CopyCounts CopyCounts;

// A call that a loop makes on every trip has a frequency of up to this.
#define LOOP_FREQUENCY 8.0F

// A call costs the back end as much time as this many bytes of other bytecode.
enum { CALL_COST = 16 };

// A callee that competes for the budget. See priorities.c.
typedef struct {
    float priority;
    uint32_t bytes; // Those that it has been translated to, with its small callees, or else an estimate.
    bool is_inlined;
} Contender;

// One activation of a method: the one being compiled, or an inlined copy.
typedef struct Scope {
    struct Scope *caller;
    Method *method;
    const Outline *outline;
    int nesting;
    uint32_t number;    // Among the copies of an observed compile.
    int frame_slots;    // That its interpreter frame and those of its callers take.
    float frequency;    // How often it runs, where 1 is about as often as the compiled method's own hot code.
    float certainty;    // The product of the shares of the receivers that were tested for on the way to it.
    bool is_profiled;   // It has run, and its profile describes this use of it.
    bool may_prune;     // It has run so often that what has not happened is unlikely to.
    bool is_protected;  // A caller has a handler for the call, or holds a lock.
    bool is_reentering; // It is synchronized on an object that a caller has locked, so its own lock is elided.
    bool has_set_final; // It is a constructor, and has stored to a final field.

    Contender *contender; // That its bytes count towards, or NULL.

    // See survey.c. Either may be NULL.
    const CopyCounts *surveyed;
    CopyCounts *counted;
    float frequency_of_run; // What one count in `surveyed` stands for.

    NodeId receiver; // Or 0.
    const CodeBlock *block;
    const Instruction *instruction;
    int depth_before; // The operand stack's depth before the instruction took its operands.
    Merge returns, unwinds;

    // While a callee is being inlined.
    Path waiting;
    StateId waiting_state;

    // See blocks.c.
    struct BlockCopy *copies;
    int copy;
    const CodeBlock **peeled; // The loops around the entry of on-stack replacement, innermost first.
    int peeled_count;
} Scope;

// A callee is inlined if it meets any one rule.
typedef struct {
    uint32_t max_size;   // Of the callee's bytecode, without what has never run.
    float min_frequency; // Of the call.
    uint32_t max_parsed; // The bytecode that has been translated so far.
} InliningRule;

typedef struct {
    InliningRule rules[7];
    // Other callees compete for `ranked_bytes`, if that is not 0.
    uint32_t ranked_bytes, max_ranked_size;
    float min_priority;
    bool counts_own_code;       // The compiled method's own bytecode counts as parsed.
    uint32_t trivial_size;      // A callee this small is inlined even if it has never run.
    uint32_t small_size;        // A callee this small is inlined whatever its own compiled code is like.
    uint32_t max_compiled_size; // Other callees are not inlined if they are known to compile to more.
    uint32_t max_nodes;         // Beyond this not even @ForceInline counts.
    uint32_t max_total_nodes;   // Beyond this the compile is given up.
    int max_nesting, max_forced_nesting;
    int max_recursion; // The copies of a method that may enclose another.
    uint32_t max_recursive_size;
    uint32_t max_recursive_bytes; // There may be more, or larger ones, while they add up to no more bytecode than this.
    float min_certainty;          // A less certain receiver is inlined only if it makes no calls.
    int max_receivers;            // The targets that a virtual call tests for.
} InliningBudget;

typedef struct {
    Compilation *compilation;
    Graph *graph;
    Arena *arena;
    const InliningBudget *budget;
    Scope *scope;
    Path path;
    bool is_apart; // The path is one of several that translate this tail of a block. See tails.c.
    uint32_t parsed_bytes;
    VEC(Contender *) contenders;
    float least_priority, top_frequency;
    bool is_trial;       // The graph only serves to find the least priority.
    Map *peeled_loops;   // From build to build, or NULL if there is only one. See unrolling.c.
    Map outlines;        // By Method.
    Map stable_arrays;   // By the node of a constant array: how many of its dimensions are @Stable.
    Map mirror_classes;  // By the node of a mirror that was loaded from a class: the node of that class.
    Map stored, origins; // See origins.c.
} Builder;

// A call whose arguments have left the operand stack.
typedef struct {
    Method *target;
    NodeId *arguments; // One for each, whatever its size.
    int argument_count;
    float frequency, certainty; // As a Scope has them.
} Call;

// Values (values.c). Nodes that are passed in or returned are never forwarded ones.

#define NODES(...) (const NodeId[]){__VA_ARGS__}, COUNT_OF(((const NodeId[]){__VA_ARGS__}))
// BUILD(builder, ((Node){.op = IR_ADD, .type = T_INT}), a, b)
#define BUILD(builder, shape, ...) build_node(builder, shape, NODES(__VA_ARGS__))

NodeId build_node(Builder *builder, Node shape, const NodeId *inputs, uint32_t count);
NodeId build_unary(Builder *builder, IrOp op, BasicType type, NodeId value);
NodeId build_binary(Builder *builder, IrOp op, NodeId left, NodeId right);
NodeId build_compare(Builder *builder, Condition condition, NodeId left, NodeId right);
NodeId build_narrow(Builder *builder, BasicType type, NodeId value);
NodeId build_load(Builder *builder, BasicType type, NodeId base, int64_t offset, uint32_t alias);
NodeId build_load_thread(Builder *builder, BasicType type, size_t offset, Stamp stamp);
NodeId build_leaf(Builder *builder, const void *function, LeafEffect effect, BasicType type, const NodeId *arguments,
                  uint32_t count);
// `object` is the one that the fence is for, or 0.
void build_fence(Builder *builder, Ordering ordering, NodeId object);

NodeId build_int(Builder *builder, int32_t value);
NodeId build_long(Builder *builder, int64_t value);
// No node for T_VOID.
NodeId build_zero(Builder *builder, BasicType type);
NodeId build_constant(Builder *builder, BasicType type, Value value);
NodeId build_object(Builder *builder, Object *object);
// What a constant object holds at an offset, for a field or element that will not change. A zero may, if it
// `is_stable`, and then the result is 0.
NodeId build_folded_load(Builder *builder, Object *object, size_t offset, BasicType type, bool is_stable);
NodeId build_class(Builder *builder, Class *klass);
NodeId build_method(Builder *builder, Method *method);

NodeId build_is_null(Builder *builder, NodeId value);
NodeId build_is_non_null(Builder *builder, NodeId value);
NodeId build_instance_of(Builder *builder, NodeId value, Class *klass);
// These take references that are not null.
NodeId build_class_of(Builder *builder, NodeId object);
NodeId build_has_class(Builder *builder, NodeId object, Class *klass);
NodeId build_array_length(Builder *builder, NodeId array);
NodeId build_class_of_mirror(Builder *builder, NodeId mirror);
NodeId build_mirror(Builder *builder, NodeId klass);
// A member of a Class that never changes, no wider than an int.
NodeId build_class_field(Builder *builder, NodeId klass, BasicType type, size_t offset);

// The object that a node always is, or NULL. It may move at the builder's next poll.
Object *value_object(const Builder *builder, NodeId value);
// The class whose address a node is, or NULL.
Class *value_class(const Builder *builder, NodeId value);
// The node of the class that a mirror stands for, if that takes no load. Otherwise 0.
NodeId value_class_of_mirror(Builder *builder, NodeId mirror);
Stamp value_stamp(const Builder *builder, NodeId value);

static inline const Node *value_node(const Builder *builder, NodeId value) {
    return ir_node(builder->graph, value);
}

static inline bool value_is_constant(const Builder *builder, NodeId value) {
    return value_node(builder, value)->op == IR_CONSTANT;
}

static inline bool value_is_zero(const Builder *builder, NodeId value) {
    return value_is_constant(builder, value) && !value_node(builder, value)->constant;
}

static inline uint32_t alias_of_elements(BasicType type) {
    return ALIAS_ELEMENTS + (type == T_BOOLEAN ? T_BYTE : type);
}

// Types (types.c).

static inline bool build_is_initialized(const Builder *builder, const Class *klass) {
    return premises_class_is(builder->compilation, klass, CLASS_INITIALIZED);
}

// For a value that the verifier takes to be of this class, which may be NULL.
Stamp build_declared_stamp(Builder *builder, Class *klass);
Stamp build_descriptor_stamp(Builder *builder, Class *from, const char *descriptor);
// The class of a pool entry of the current method, or NULL if it is not resolved.
Class *build_class_entry(Builder *builder, uint32_t index);
// Returns the value with what `stamp` adds, which holds after `guard` or else from here on, and puts it in the frame.
NodeId build_cast(Builder *builder, NodeId value, Stamp stamp, NodeId guard);
// Casts the references that a condition tells something about, now that its outcome is known.
void build_learn(Builder *builder, NodeId condition, bool holds, NodeId guard);
// The profile without the classes that `value` cannot have.
TypeProfile value_narrow_profile(const Builder *builder, NodeId value, TypeProfile seen);
// The same for the instruction's own profile.
TypeProfile build_type_profile(Builder *builder, NodeId value);
// Guards that an object has the one class that the instruction has seen, if there is one, and returns it.
NodeId build_guess_class(Builder *builder, NodeId object);

static inline Stamp exact_stamp(Class *klass) {
    return (Stamp){klass, .is_exact = true, .is_non_null = true};
}

#define NON_NULL_STAMP ((Stamp){.is_non_null = true})

// Where references that are loaded from new objects come from (origins.c). A place is an offset or an index.

void origins_note_store(Builder *builder, NodeId object, uint32_t place, NodeId value);
void origins_note_load(Builder *builder, NodeId object, uint32_t place, NodeId value);
// The value that this one probably is. It may not be available here.
NodeId value_likely_origin(const Builder *builder, NodeId value);

// Paths and states (paths.c).

#define UNLIKELY_PROBABILITY 0.001F
#define LIKELY_PROBABILITY (1 - UNLIKELY_PROBABILITY)

static inline bool path_is_alive(const Builder *builder) {
    return builder->path.block != 0;
}

static inline NodeId *path_stack(const Builder *builder) {
    return builder->path.slots + builder->scope->method->max_locals;
}

static inline const CodeBlock *scope_target(const Scope *scope, int bci) {
    return outline_target(scope->outline, scope->block, bci);
}

// The operand stack has room for an exception even where the method needs none.
static inline int scope_first_lock(const Scope *scope) {
    return scope->method->max_locals + scope->method->max_stack + 1;
}

static inline NodeId *path_locks(const Builder *builder) {
    return builder->path.slots + scope_first_lock(builder->scope);
}

// The slots that the instruction has popped, deepest first. They stay in place until it pushes its result.
static inline NodeId path_operand(const Builder *builder, int index) {
    return path_stack(builder)[builder->path.depth + index];
}

static inline void path_push(Builder *builder, NodeId value, BasicType type) {
    path_stack(builder)[builder->path.depth++] = value;
    if (type_slots(type) == 2) path_stack(builder)[builder->path.depth++] = 0;
}

int scope_slot_count(const Scope *scope);
Path path_copy(Builder *builder, const Path *path);
// The current path goes on where the condition holds. The result is the other one. Either may be dead.
Path path_fork(Builder *builder, NodeId condition, float probability);
// Ends the current path, which brings `value` (or 0) to the merge.
void merge_add(Builder *builder, Merge *merge, NodeId value);
// Joins the paths into the current one, and returns the value that they brought, or 0.
NodeId merge_finish(Builder *builder, Merge *merge);

StateId build_state(Builder *builder, int bci, int depth, Resume resume);
// The state that executes the current instruction again, and the one that waits for it to return.
StateId build_state_before(Builder *builder);
StateId build_state_after(Builder *builder);
StateId build_resume_state(Builder *builder);
// For an instruction whose result only a branch is likely to use. If that branch became a guard that resumed at itself,
// its state would hold the result, which would then have to be computed as a value.
void build_resume_before_test(Builder *builder);

// Speculation (checks.c). Traps are blamed on the current instruction.

bool scope_has_trapped(const Scope *scope, TrapReason reason);
// Returns the guard, or 0 if there is none.
NodeId build_guard(Builder *builder, NodeId condition, TrapReason reason);
// These give a constant if the value has always been one (specializing.c). The branch leaves its loop when taken.
NodeId build_specialized_divisor(Builder *builder, NodeId divisor);
NodeId build_specialized_limit(Builder *builder, NodeId limit, BranchProfile exits);
void build_deoptimize(Builder *builder, TrapReason reason);
// For what compiled code cannot do: `reason` while compiling again may help, and then TRAP_INTERPRET.
TrapReason build_fallback_reason(Builder *builder, TrapReason reason);
// Leaves for the interpreter, which resolves the instruction's reference. Returns 0.
NodeId build_unresolved(Builder *builder);
// Throws unless the condition holds. `first` and `second` are as for slow_throw_failed_check, or 0, but with objects
// in place of their classes. Returns the guard or anchor that the good case follows, or 0.
NodeId build_check(Builder *builder, NodeId condition, TrapReason reason, NodeId first, NodeId second);
// These return the value that has passed.
NodeId build_null_check(Builder *builder, NodeId value);
NodeId build_bounds_check(Builder *builder, NodeId index, NodeId length);
NodeId build_bounds_guard(Builder *builder, NodeId index, NodeId length, TrapReason reason);
void build_initialization_check(Builder *builder, Class *klass);

// Methods and their blocks (blocks.c).

// Counts translated bytecode against the inlining budget.
static inline void build_spend(Builder *builder, uint32_t bytes) {
    if (builder->scope->caller || builder->budget->counts_own_code) builder->parsed_bytes += bytes;
    if (builder->scope->contender) builder->scope->contender->bytes += bytes;
}

// Makes the current instruction the origin of new nodes.
static inline void build_note_position(const Builder *builder) {
    const Scope *scope = builder->scope;
    if (builder->compilation->observation)
        observe_position(builder->compilation, scope->number, scope->instruction->bci);
}

// Whether the profile describes the method, and whether it is believed about what never happens.
bool method_is_profiled(const Method *method);
bool method_is_mature(const Method *method);
const Outline *build_outline(Builder *builder, const Method *method);
// Makes a scope for the target current, with a frame whose slots are dead.
void scope_enter(Builder *builder, Scope *scope, const Call *call);
// Puts the arguments in the first locals.
void scope_set_arguments(Builder *builder, const NodeId *arguments);
// Translate the method from its start, or from a loop. Afterwards the current path is the one that returns, and the
// result is its value. The exceptions that leave an inlined scope wait in its `unwinds`.
NodeId build_body(Builder *builder);
NodeId build_body_from(Builder *builder, const CodeBlock *start);
// What a path does once it has returned, in the method's own scope: fence the final fields and leave the lock.
void build_method_end(Builder *builder);
// Makes the caller's scope current, and gives the current path the frame that the caller had at the call.
void scope_return_to_caller(Builder *builder);
void build_goto(Builder *builder, int bci);
// The stamps that the locals have at the start of a block.
Stamp *build_local_stamps(Builder *builder, const CodeBlock *block);

// Tails of blocks (tails.c). The current path must be dead for the last two, and is dead again after each.

// Translates the current block from this instruction on.
void build_block_tail(Builder *builder, const Instruction *first);
// These take out of a merge, and translate apart, the paths whose values decide the test that comes next: those into
// the current block, and those that return from the current scope, which is an inlined one.
void build_deciding_entries(Builder *builder, Merge *entries);
void build_deciding_returns(Builder *builder);

// Surveys (survey.c).

// Whether the graph inlines about what the method's latest survey did, which is then as good as a new one.
bool survey_would_repeat(const Compilation *compilation);
void survey_enter(Builder *builder, Scope *scope);
// The rest concern the current instruction. These add nothing unless the compile is for a survey. A call has way 0, and
// a branch is taken by way 0.
void survey_count_entry(Builder *builder);
void survey_count(Builder *builder, int way);
void survey_count_receiver(Builder *builder, NodeId receiver);
void survey_note_pattern(Builder *builder, NodeId is_taken);
// Whether such a branch has gone the same way for long runs, or each way in turn.
bool survey_saw_pattern(const Scope *scope);
// These improve on what the interpreter's profile gives.
float survey_probability(const Scope *scope, int way, float earlier);
float survey_call_frequency(const Scope *scope, float earlier);
// Returns how many receivers were counted, or 0 if it has left the profile alone.
uint32_t survey_receivers(const Scope *scope, TypeProfile *profile);

// Priorities (priorities.c).

float priority_of_call(float frequency, uint32_t size);
// Notes a callee of the current scope.
Contender *priorities_add(Builder *builder, float frequency, uint32_t size);
// For a finished graph: the least priority that would have kept it within the budget.
float priorities_find_least(Builder *builder);

// Unrolling (unrolling.c).

enum { MAX_UNROLLED_TRIPS = 12 };
// Whether the next trip of the loop that the current path has reached should be translated by itself.
bool unrolling_is_due(const Builder *builder);
bool unrolling_wants_first_trip(const Builder *builder);
// Looks at a finished phi of the loop whose header is at `bci`, for the sake of the next build.
void unrolling_note_phi(Builder *builder, NodeId phi, int bci);
