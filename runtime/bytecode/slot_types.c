// Infers the type of each slot of a frame, by forward dataflow over a method's blocks.
//
// The state at the start of a block is two rows of types, the locals and the operand stack. Where paths meet, a slot
// on which they disagree becomes T_VOID. Rows are interned, so most merges are one comparison, and the cache holds each
// distinct row once. Calls start blocks too, because that is where nearly every frame stands during a collection: such
// a query is a search and two copies. Any other query replays a few instructions.
//
// A handler receives the locals from before every instruction that it covers. An edge from each block to each handler
// would be quadratic, so the blocks are the leaves of a segment tree. Locals flow from a leaf towards the root for as
// long as they change something, and each handler listens at the few nodes that make up its range.
//
// While the analysis runs, a return address also names its subroutine, so that `ret` finds the calls that it returns
// to. It hands them its operand stack, and they keep their own locals.
#include "runtime/bytecode/slot_types.h"

#include "base/arena.h"
#include "base/map.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/class.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_REPLAY_BYTES = 48, LOCALS_PER_CODE_BYTE = 32 };

// A BasicType, or FIRST_SUBROUTINE + n for an address that subroutine n returns to.
typedef uint16_t Slot;
enum { FIRST_SUBROUTINE = T_COUNT };

typedef struct {
    uint16_t bci, depth;
    uint32_t locals, stack; // Offsets in `rows`.
} Checkpoint;

// The cache. It has a checkpoint for each reachable block.
typedef struct SlotTypes {
    const BasicType *rows;
    uint32_t count;
    Checkpoint checkpoints[];
} SlotTypes;

typedef struct {
    Slot *locals, *stack;
    int depth;
} State;

typedef struct {
    uint32_t length;
    uint32_t offset; // In the cache, once `is_kept`.
    bool is_kept;
    Slot slots[];
} Row;

typedef struct BlockList {
    struct BlockList *next;
    int block;
} BlockList;

typedef struct {
    int start, end;
    Row *locals, *stack; // NULL until the block is reached.
    Slot return_address; // If a subroutine starts here.
} Block;

typedef struct {
    Row *locals;
    BlockList *handlers;
} TreeNode;

typedef struct {
    BlockList *callers;  // The blocks that end in a jsr to it.
    Row *locals, *stack; // At its ret instructions.
} Subroutine;

typedef struct {
    const Method *method;
    Arena *arena;
    Map rows; // By the hash of their contents.
    Block *blocks;
    int block_count;
    uint16_t *block_at; // By bci, for the starts of blocks and the end of the code.
    TreeNode *tree;     // Block n is node block_count + n, and the parent of node n is n / 2.
    Subroutine *subroutines;
    uint64_t *pending; // A bit for each block to run.
    int first_pending_word;
    State state;
    Slot *thrown, *merged;
    Row *exception_stack;
} Analysis;

static void store_local(State *state, int index, int width) {
    Slot below = index > 0 ? state->locals[index - 1] : T_VOID;
    if (below == T_LONG || below == T_DOUBLE) state->locals[index - 1] = T_VOID;
    state->depth -= width;
    memcpy(state->locals + index, state->stack + state->depth, width * sizeof(Slot));
}

static void step(State *state, const Method *method, const Instruction *instruction) {
    if (opcode_has(instruction->opcode, TRAIT_SHUFFLES)) {
        state->depth += bytecode_shuffle(instruction->opcode, state->stack + state->depth);
    } else if (opcode_has(instruction->opcode, TRAIT_STORES)) {
        store_local(state, instruction->index, opcode_info[instruction->opcode].pop_count);
    } else {
        StackEffect effect = bytecode_stack_effect(method, instruction);
        state->depth -= effect.popped;
        if (effect.pushed != T_VOID) state->stack[state->depth++] = effect.pushed;
        if (type_slots(effect.pushed) == 2) state->stack[state->depth++] = T_VOID;
    }
    ASSERT(state->depth >= 0 && state->depth <= method->max_stack);
}

static void narrow(BasicType *types, const Slot *slots, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) types[i] = slots[i] >= FIRST_SUBROUTINE ? T_RETURN_ADDRESS : slots[i];
}

// Rows.

static Row *intern(Analysis *analysis, const Slot *slots, uint32_t length) {
    size_t size = length * sizeof(Slot);
    for (uint64_t key = XXH3_64bits(slots, size) | 1;; key += 2) {
        MapEntry *entry = map_insert(&analysis->rows, key);
        Row *row = entry->pointer;
        if (!row) {
            row = entry->pointer = arena_allocate(analysis->arena, sizeof *row + size);
            row->length = length;
            memcpy(row->slots, slots, size);
            return row;
        }
        if (row->length == length && memcmp(row->slots, slots, size) == 0) return row;
    }
}

static void merge_slots(Slot *result, const Slot *a, const Slot *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) result[i] = a[i] == b[i] ? a[i] : T_VOID;
}

// Returns whether that changed the row.
static bool merge(Analysis *analysis, Row **row, Row *incoming) {
    Row *old = *row;
    if (old && old != incoming) {
        CHECK(old->length == incoming->length);
        merge_slots(analysis->merged, old->slots, incoming->slots, old->length);
        if (memcmp(analysis->merged, old->slots, old->length * sizeof(Slot)) == 0) return false;
        incoming = intern(analysis, analysis->merged, old->length);
    }
    *row = incoming;
    return incoming != old;
}

// Blocks and their edges.

static void list_add(Analysis *analysis, BlockList **list, int block) {
    BlockList *item = arena_array(analysis->arena, BlockList, 1);
    *item = (BlockList){*list, block};
    *list = item;
}

static void mark_block_starts(const Method *method, uint16_t *starts) {
    starts[0] = 1;
    for (int i = 0; i < method->handler_count; i++) {
        const ExceptionHandler *handler = &method->handlers[i];
        starts[handler->start] = starts[handler->end] = starts[handler->handler] = 1;
    }
    // A method with very many locals gets fewer of the optional starts, since each may cost a row.
    int least_distance = method->max_locals / LOCALS_PER_CODE_BYTE, previous = 0;
    for (int bci = 0; bci < (int)method->code_length;) {
        Instruction instruction = bytecode_decode(method, bci);
        bool is_wanted = opcode_is_invoke(instruction.opcode) || bci - previous >= MAX_REPLAY_BYTES;
        if (is_wanted && bci - previous >= least_distance) starts[bci] = 1;
        if (starts[bci]) previous = bci;
        int targets = bytecode_target_count(&instruction);
        for (int i = 0; i < targets; i++) starts[bytecode_target(&instruction, i)] = 1;
        bci += instruction.length;
        if (targets || !opcode_falls_through(instruction.opcode)) starts[bci] = 1;
    }
}

static void find_blocks(Analysis *analysis) {
    int code_length = (int)analysis->method->code_length, count = 0;
    uint16_t *block_at = analysis->block_at = arena_array(analysis->arena, uint16_t, code_length + 1);
    mark_block_starts(analysis->method, block_at);
    for (int bci = 0; bci < code_length; bci++) count += block_at[bci];
    analysis->blocks = arena_array(analysis->arena, Block, count);
    analysis->block_count = block_at[code_length] = count;
    for (int bci = code_length - 1, end = code_length; bci >= 0; bci--) {
        if (!block_at[bci]) continue;
        block_at[bci] = --count;
        analysis->blocks[count] = (Block){.start = bci, .end = end};
        end = bci;
    }
}

static void find_subroutines(Analysis *analysis) {
    const Method *method = analysis->method;
    int count = 0;
    for (int block = 0; block < analysis->block_count; block++) {
        for (int bci = analysis->blocks[block].start; bci < analysis->blocks[block].end;) {
            Instruction instruction = bytecode_decode(method, bci);
            bci += instruction.length;
            if (instruction.opcode != OP_JSR) continue;
            if (!count) analysis->subroutines = arena_array(analysis->arena, Subroutine, analysis->block_count);
            Block *entry = &analysis->blocks[analysis->block_at[instruction.target]];
            if (!entry->return_address) entry->return_address = FIRST_SUBROUTINE + count++;
            list_add(analysis, &analysis->subroutines[entry->return_address - FIRST_SUBROUTINE].callers, block);
        }
    }
}

static void attach_handlers(Analysis *analysis) {
    const Method *method = analysis->method;
    if (!method->handler_count) return;
    analysis->tree = arena_array(analysis->arena, TreeNode, 2 * analysis->block_count);
    analysis->exception_stack = intern(analysis, (Slot[]){T_REF}, 1);
    for (int i = 0; i < method->handler_count; i++) {
        const ExceptionHandler *handler = &method->handlers[i];
        int target = analysis->block_at[handler->handler];
        int low = analysis->block_count + analysis->block_at[handler->start];
        int high = analysis->block_count + analysis->block_at[handler->end];
        for (; low < high; low /= 2, high /= 2) {
            if (low % 2) list_add(analysis, &analysis->tree[low++].handlers, target);
            if (high % 2) list_add(analysis, &analysis->tree[--high].handlers, target);
        }
    }
}

// The dataflow.

static void schedule(Analysis *analysis, int block) {
    analysis->pending[block / 64] |= 1ULL << block % 64;
    analysis->first_pending_word = MIN(analysis->first_pending_word, block / 64);
}

// Takes the pending block with the lowest bci, which makes one pass enough for most code. Returns -1 if none is left.
static int take_pending(Analysis *analysis) {
    for (; analysis->first_pending_word * 64 < analysis->block_count; analysis->first_pending_word++) {
        uint64_t *word = &analysis->pending[analysis->first_pending_word];
        if (!*word) continue;
        int bit = __builtin_ctzll(*word);
        *word &= *word - 1;
        return analysis->first_pending_word * 64 + bit;
    }
    return -1;
}

static void flow(Analysis *analysis, int block, Row *locals, Row *stack) {
    if (block == analysis->block_count) return;
    bool changed = merge(analysis, &analysis->blocks[block].locals, locals);
    changed |= merge(analysis, &analysis->blocks[block].stack, stack);
    if (changed) schedule(analysis, block);
}

static void flow_to_handlers(Analysis *analysis, int block, Row *locals) {
    for (int index = analysis->block_count + block; index > 0; index /= 2) {
        TreeNode *node = &analysis->tree[index];
        if (!merge(analysis, &node->locals, locals)) return;
        for (const BlockList *item = node->handlers; item; item = item->next)
            flow(analysis, item->block, node->locals, analysis->exception_stack);
    }
}

// A subroutine may have stored the address that an enclosing one returns to, so those addresses come back with it.
static void flow_past_call(Analysis *analysis, int block, const Subroutine *subroutine) {
    if (!subroutine->locals) return;
    Slot *locals = analysis->state.locals;
    for (int i = 0; i < analysis->method->max_locals; i++)
        if (locals[i] < FIRST_SUBROUTINE && subroutine->locals->slots[i] >= FIRST_SUBROUTINE)
            locals[i] = subroutine->locals->slots[i];
    flow(analysis, block + 1, intern(analysis, locals, analysis->method->max_locals), subroutine->stack);
}

static void flow_from_ret(Analysis *analysis, Slot address, Row *locals, Row *stack) {
    if (address < FIRST_SUBROUTINE) return;
    Subroutine *subroutine = &analysis->subroutines[address - FIRST_SUBROUTINE];
    bool changed = merge(analysis, &subroutine->locals, locals);
    changed |= merge(analysis, &subroutine->stack, stack);
    for (const BlockList *caller = subroutine->callers; changed && caller; caller = caller->next)
        if (analysis->blocks[caller->block].locals) schedule(analysis, caller->block);
}

static void leave_block(Analysis *analysis, int block, const Instruction *last, Row *locals) {
    State *state = &analysis->state;
    Slot address = last->opcode == OP_JSR ? analysis->blocks[analysis->block_at[last->target]].return_address : 0;
    if (address) state->stack[state->depth - 1] = address;
    Row *stack = intern(analysis, state->stack, state->depth);
    for (int i = 0; i < bytecode_target_count(last); i++)
        flow(analysis, analysis->block_at[bytecode_target(last, i)], locals, stack);
    if (opcode_falls_through(last->opcode)) flow(analysis, block + 1, locals, stack);
    if (address) flow_past_call(analysis, block, &analysis->subroutines[address - FIRST_SUBROUTINE]);
    if (last->opcode == OP_RET) flow_from_ret(analysis, state->locals[last->index], locals, stack);
}

static void run_block(Analysis *analysis, int index) {
    const Method *method = analysis->method;
    const Block *block = &analysis->blocks[index];
    Row *locals = block->locals, *thrown = locals;
    State *state = &analysis->state;
    state->depth = (int)block->stack->length;
    memcpy(state->stack, block->stack->slots, state->depth * sizeof(Slot));
    memcpy(state->locals, locals->slots, method->max_locals * sizeof(Slot));
    if (analysis->tree) memcpy(analysis->thrown, locals->slots, method->max_locals * sizeof(Slot));

    bool has_stored = false;
    Instruction instruction;
    int bci = block->start;
    do {
        instruction = bytecode_decode(method, bci);
        step(state, method, &instruction);
        bci += instruction.length;
        if (!opcode_has(instruction.opcode, TRAIT_STORES)) continue;
        has_stored = true;
        // No instruction of this block can throw after its last one has stored.
        if (!analysis->tree || bci == block->end) continue;
        int low = MAX(instruction.index - 1, 0), high = MIN(instruction.index + 2, method->max_locals);
        merge_slots(analysis->thrown + low, analysis->thrown + low, state->locals + low, high - low);
    } while (bci < block->end);

    if (has_stored) {
        locals = intern(analysis, state->locals, method->max_locals);
        if (analysis->tree) thrown = intern(analysis, analysis->thrown, method->max_locals);
    }
    if (analysis->tree) flow_to_handlers(analysis, index, thrown);
    leave_block(analysis, index, &instruction, locals);
}

static void enter_method(Analysis *analysis) {
    Slot *slot = analysis->state.locals;
    for (const BasicType *type = analysis->method->argument_types; *type != T_VOID; type++) {
        *slot = type_widened(*type);
        slot += type_slots(*type);
    }
    Row *locals = intern(analysis, analysis->state.locals, analysis->method->max_locals);
    flow(analysis, 0, locals, intern(analysis, analysis->state.stack, 0));
}

// The cache.

static uint32_t keep_row(Row *row, uint32_t *size) {
    if (!row->is_kept) {
        row->is_kept = true;
        row->offset = *size;
        *size += row->length;
    }
    return row->offset;
}

static SlotTypes *make_cache(const Analysis *analysis) {
    MetaArena *arena = analysis->method->holder->arena;
    uint32_t count = 0, size = 0;
    for (int i = 0; i < analysis->block_count; i++) count += analysis->blocks[i].locals != NULL;
    SlotTypes *cache = meta_allocate(arena, sizeof *cache + count * sizeof(Checkpoint));
    for (int i = 0; i < analysis->block_count; i++) {
        const Block *block = &analysis->blocks[i];
        if (!block->locals) continue;
        uint32_t locals = keep_row(block->locals, &size), stack = keep_row(block->stack, &size);
        cache->checkpoints[cache->count++] = (Checkpoint){block->start, block->stack->length, locals, stack};
    }
    BasicType *rows = meta_array(arena, BasicType, MAX(size, 1));
    MAP_EACH (entry, &analysis->rows) {
        const Row *row = entry->pointer;
        if (row->is_kept) narrow(rows + row->offset, row->slots, row->length);
    }
    cache->rows = rows;
    return cache;
}

static SlotTypes *analyze(const Method *method) {
    SCOPED_ARENA(arena);
    int width = method->max_locals + method->max_stack + 1;
    Analysis analysis = {.method = method, .arena = &arena};
    analysis.state.locals = arena_array(&arena, Slot, width);
    analysis.state.stack = analysis.state.locals + method->max_locals;
    analysis.thrown = arena_array(&arena, Slot, width);
    analysis.merged = arena_array(&arena, Slot, width);
    find_blocks(&analysis);
    find_subroutines(&analysis);
    attach_handlers(&analysis);
    analysis.pending = arena_array(&arena, uint64_t, analysis.block_count / 64 + 1);
    enter_method(&analysis);
    for (int block; (block = take_pending(&analysis)) >= 0;) run_block(&analysis, block);
    SlotTypes *cache = make_cache(&analysis);
    map_free(&analysis.rows);
    return cache;
}

static const Checkpoint *find_checkpoint(const SlotTypes *cache, int bci) {
    const Checkpoint *first = cache->checkpoints;
    for (uint32_t count = cache->count; count > 1; count -= count / 2)
        if (first[count / 2].bci <= bci) first += count / 2;
    return first;
}

// Advances `types` from one bci to a later one of the same block, and returns the new depth.
static int replay(const Method *method, int bci, int end, BasicType *types, int depth) {
    AUTO_FREE Slot *slots = memory_zeroed((method->max_locals + method->max_stack + 1) * sizeof(Slot));
    for (int i = 0; i < method->max_locals + depth; i++) slots[i] = types[i];
    State state = {slots, slots + method->max_locals, depth};
    while (bci < end) {
        Instruction instruction = bytecode_decode(method, bci);
        if (!opcode_falls_through(instruction.opcode)) {
            // No path leads to `end`.
            memset(types, T_VOID, method->max_locals);
            return 0;
        }
        step(&state, method, &instruction);
        bci += instruction.length;
    }
    narrow(types, slots, method->max_locals + state.depth);
    return state.depth;
}

static const SlotTypes *cache_of(Method *method) {
    // Threads that race here make equal caches, and either will do.
    SlotTypes *cache = atomic_load_explicit(&method->slot_types, memory_order_acquire);
    if (UNLIKELY(!cache)) method->slot_types = cache = analyze(method);
    return cache;
}

int slot_types_depth_at(Method *method, int bci) {
    const Checkpoint *checkpoint = find_checkpoint(cache_of(method), bci);
    return checkpoint->bci == bci ? checkpoint->depth : -1;
}

int slot_types_at(Method *method, int bci, BasicType *types) {
    const SlotTypes *cache = cache_of(method);
    const Checkpoint *checkpoint = find_checkpoint(cache, bci);
    memcpy(types, cache->rows + checkpoint->locals, method->max_locals);
    memcpy(types + method->max_locals, cache->rows + checkpoint->stack, checkpoint->depth);
    return checkpoint->bci == bci ? checkpoint->depth : replay(method, checkpoint->bci, bci, types, checkpoint->depth);
}
