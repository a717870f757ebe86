// Gives the frequent cases of a switch in a loop their own copies of the way back to it, and of its jump.
//
// An interpreter then takes one jump for each instruction and not two, and each jump has fewer targets. The code
// generator copies an indirect jump by itself, but only with the one block that it ends. So the switch is left with no
// default, which makes it a bare jump through a table, and the blocks before it, with their checks, are copied here.
// That is done while every value that crosses blocks lives in a stack slot, which spares the repair of phis.
#include "jit/llvm/helper/unit.h"

#define MIN_CASES 4
// Of the runs of the switch, for a way to get a copy.
#define MIN_SHARE 0.01
#define MAX_TRACE_BLOCKS 16
#define MAX_TRACE_INSTRUCTIONS 32
#define MAX_TRACES 16
// A switch may span this many keys for each of its cases.
#define MAX_KEYS_PER_CASE 10
// A trace follows only an edge that is this likely.
#define MIN_TRACE_PROBABILITY 0.8

// An edge into shared code, and the likely blocks from there to the switch.
typedef struct {
    LLVMValueRef branch;
    unsigned successor;
    double share;
    LLVMBasicBlockRef blocks[MAX_TRACE_BLOCKS + 1];
    unsigned block_count;
} Trace;

typedef struct {
    const Unit *unit;
    LLVMBasicBlockRef dispatch; // Ends with the switch in hand.
    Map visited;
    VEC(Trace) traces;
} Planner;

// Fills in one for each successor.
static void read_probabilities(const Unit *unit, LLVMValueRef branch, double *probabilities) {
    unsigned count = LLVMGetNumSuccessors(branch);
    LLVMValueRef profile = LLVMGetMetadata(branch, LLVMGetMDKindIDInContext(unit->context, "prof", 4));
    // The weights follow the name of their kind.
    LLVMValueRef parts[count + 1];
    bool has_weights = profile && LLVMGetMDNodeNumOperands(profile) == count + 1;
    if (has_weights) LLVMGetMDNodeOperands(profile, parts);
    double total = 0;
    for (unsigned i = 0; i < count; i++)
        total += probabilities[i] = 1 + (has_weights ? (double)LLVMConstIntGetZExtValue(parts[i + 1]) : 0);
    for (unsigned i = 0; i < count; i++) probabilities[i] /= total;
}

static LLVMBasicBlockRef likely_successor(const Unit *unit, LLVMBasicBlockRef block) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    double probabilities[LLVMGetNumSuccessors(branch) + 1];
    read_probabilities(unit, branch, probabilities);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
        if (probabilities[i] >= MIN_TRACE_PROBABILITY) return LLVMGetSuccessor(branch, i);
    return NULL;
}

static unsigned size_of(LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        return !LLVMIsAAllocaInst(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1));
    if (LLVMIsACallInst(instruction) && LLVMGetNumOperandBundles(instruction)) return MAX_TRACE_INSTRUCTIONS + 1;
    return !LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction);
}

static bool reaches_dispatch(const Planner *planner, Trace *trace) {
    unsigned size = 0;
    for (LLVMBasicBlockRef block = LLVMGetSuccessor(trace->branch, trace->successor);
         block && trace->block_count < MAX_TRACE_BLOCKS; block = likely_successor(planner->unit, block)) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each))
            size += size_of(each);
        if (size > MAX_TRACE_INSTRUCTIONS) return false;
        trace->blocks[trace->block_count++] = block;
        if (block == planner->dispatch) return true;
    }
    return false;
}

static bool is_shared(LLVMBasicBlockRef block) {
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    return use && LLVMGetNextUse(use);
}

static void explore(Planner *planner, LLVMBasicBlockRef block, double share) {
    if (map_insert(&planner->visited, (uintptr_t)block)->value++) return;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    unsigned count = LLVMGetNumSuccessors(branch);
    AUTO_FREE double *probabilities = memory_zeroed((count + 1) * sizeof *probabilities);
    read_probabilities(planner->unit, branch, probabilities);
    for (unsigned i = 0; i < count; i++) {
        Trace trace = {branch, i, share * probabilities[i]};
        if (trace.share < MIN_SHARE) continue;
        if (block != planner->dispatch && is_shared(LLVMGetSuccessor(branch, i)) && reaches_dispatch(planner, &trace))
            vec_push(&planner->traces, trace);
        else
            explore(planner, LLVMGetSuccessor(branch, i), trace.share);
    }
}

static int by_falling_share(const void *left, const void *right) {
    const Trace *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

typedef struct {
    int64_t low, count;
} Keys;

static int64_t key_of(LLVMValueRef branch, unsigned successor) {
    return LLVMConstIntGetSExtValue(LLVMGetSwitchCaseValue(branch, successor));
}

// Gives no keys unless the terminator is a switch that suits a table.
static Keys keys_of(LLVMValueRef branch) {
    unsigned count = LLVMGetNumSuccessors(branch);
    if (!LLVMIsASwitchInst(branch) || count <= MIN_CASES) return (Keys){0};
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (unsigned i = 1; i < count; i++) {
        low = MIN(low, key_of(branch, i));
        high = MAX(high, key_of(branch, i));
    }
    bool is_dense = (uint64_t)high - (uint64_t)low < (uint64_t)(count - 1) * MAX_KEYS_PER_CASE;
    return is_dense ? (Keys){low, high - low + 1} : (Keys){0};
}

// Returns whether the block ends in a switch that has traces enough to be worth it.
static bool plan(Planner *planner, LLVMBasicBlockRef block) {
    planner->traces.count = 0;
    if (!keys_of(LLVMGetBasicBlockTerminator(block)).count) return false;
    planner->dispatch = block;
    explore(planner, block, 1);
    map_free(&planner->visited);
    if (planner->traces.count < 2) return false;
    qsort(planner->traces.items, planner->traces.count, sizeof(Trace), by_falling_share);
    planner->traces.count = MIN(planner->traces.count, MAX_TRACES);
    return true;
}

static LLVMBasicBlockRef start_block(const Unit *unit) {
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(unit->context, unit->function, "");
    LLVMPositionBuilderAtEnd(unit->builder, block);
    return block;
}

// Returns a block with a switch like this one on the key's distance from the lowest, which is in the slot.
static LLVMBasicBlockRef add_bare_switch(const Unit *unit, LLVMValueRef old, Keys keys, LLVMValueRef slot) {
    LLVMBasicBlockRef nowhere = start_block(unit);
    LLVMBuildUnreachable(unit->builder);
    LLVMBasicBlockRef block = start_block(unit);
    LLVMValueRef bare = LLVMBuildSwitch(unit->builder, LLVMBuildLoad2(unit->builder, unit->i64, slot, ""), nowhere, 0);
    for (int64_t i = 0; i < keys.count; i++) LLVMAddCase(bare, unit_long(unit, i), LLVMGetSwitchDefaultDest(old));
    unsigned count = LLVMGetNumSuccessors(old);
    AUTO_FREE double *before = memory_zeroed(count * sizeof *before);
    AUTO_FREE double *after = memory_zeroed((keys.count + 1) * sizeof *after);
    read_probabilities(unit, old, before);
    for (unsigned i = 1; i < count; i++) {
        unsigned successor = (unsigned)(key_of(old, i) - keys.low) + 1;
        LLVMSetSuccessor(bare, successor, LLVMGetSuccessor(old, i));
        after[successor] = before[i];
    }
    unit_set_weights(unit, bare, after, keys.count + 1);
    return block;
}

// Replaces a switch with the test of its range. Returns the block between that and the jump.
static LLVMBasicBlockRef detach_jump(const Unit *unit, LLVMValueRef old) {
    LLVMBuilderRef builder = unit->builder;
    Keys keys = keys_of(old);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(unit->function)));
    LLVMValueRef slot = LLVMBuildAlloca(builder, unit->i64, ""), key = LLVMGetOperand(old, 0);
    LLVMBasicBlockRef jump = add_bare_switch(unit, old, keys, slot);
    // A jump is copied only into a block that has no other successor, and an empty block would be removed.
    LLVMBasicBlockRef pad = start_block(unit);
    unit_keep_alive(unit, LLVMBuildLoad2(builder, unit->i64, slot, ""));
    LLVMBuildBr(builder, jump);
    LLVMPositionBuilderBefore(builder, old);
    LLVMValueRef distance = LLVMBuildSub(builder, key, LLVMConstInt(LLVMTypeOf(key), keys.low, true), "");
    distance = LLVMBuildIntCast2(builder, distance, unit->i64, false, "");
    LLVMBuildStore(builder, distance, slot);
    LLVMValueRef is_within = LLVMBuildICmp(builder, LLVMIntULT, distance, unit_long(unit, keys.count), "");
    unit_set_weights(unit, LLVMBuildCondBr(builder, is_within, pad, LLVMGetSwitchDefaultDest(old)), (double[]){1, 0},
                     2);
    LLVMInstructionEraseFromParent(old);
    return pad;
}

// Returns the copy's terminator.
static LLVMValueRef copy_block(const Unit *unit, LLVMBasicBlockRef block) {
    start_block(unit);
    Map copies = {0};
    LLVMValueRef copy = NULL;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
        copy = LLVMInstructionClone(each);
        for (int i = 0; i < LLVMGetNumOperands(copy); i++) {
            LLVMValueRef operand = map_get(&copies, LLVMGetOperand(copy, i));
            if (operand) LLVMSetOperand(copy, i, operand);
        }
        LLVMInsertIntoBuilder(unit->builder, copy);
        map_put(&copies, each, copy);
    }
    map_free(&copies);
    return copy;
}

// An edge that an earlier trace has redirected already leads to a copy.
static void copy_trace(const Unit *unit, const Trace *trace) {
    LLVMValueRef branch = trace->branch;
    for (unsigned i = 0; i < trace->block_count; i++) {
        unsigned edge = 0, count = LLVMGetNumSuccessors(branch);
        while (edge < count && LLVMGetSuccessor(branch, edge) != trace->blocks[i]) edge++;
        if (edge == count) return;
        LLVMValueRef copy = copy_block(unit, trace->blocks[i]);
        LLVMSetSuccessor(branch, edge, LLVMGetInstructionParent(copy));
        branch = copy;
    }
}

bool unit_has_dispatch(const Unit *unit) {
    Planner planner = {unit};
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(unit->function);
    while (block && !plan(&planner, block)) block = LLVMGetNextBasicBlock(block);
    vec_free(&planner.traces);
    return block;
}

void unit_thread_dispatch(const Unit *unit) {
    Planner planner = {unit};
    // Going backwards, it never meets the blocks that it adds.
    for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(unit->function); block;
         block = LLVMGetPreviousBasicBlock(block)) {
        if (!plan(&planner, block)) continue;
        LLVMBasicBlockRef pad = detach_jump(unit, LLVMGetBasicBlockTerminator(block));
        VEC_EACH (trace, &planner.traces) {
            trace->blocks[trace->block_count++] = pad;
            copy_trace(unit, trace);
        }
    }
    vec_free(&planner.traces);
}
