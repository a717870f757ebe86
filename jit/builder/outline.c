// Splits a method into basic blocks, orders them, and finds its loops, lock depths and live locals.
//
// A handler is a successor of the blocks that can throw to it, but an exceptional edge never closes a loop. Such edges
// come from handlers that cover themselves, as javac writes for `synchronized`, and are left to the interpreter.
//
// A loop with a second entry, as in a coroutine's state machine, gets a copy of the part that leads from there to its
// header. The copy lies before the loop, which then has one entry. Copies share their instructions and live locals.
#include "jit/builder/outline.h"

#include <string.h>

enum { MAX_LIVENESS_WORDS = 1 << 20, UNKNOWN_DEPTH = -1, BEING_VISITED = -2, VISITED = -3 };
// Handlers that overlap have edges in proportion to the square of their number.
enum { MAX_HANDLER_EDGES = 1 << 20 };
// Copying can take exponential space, so it stops at this many times the method's own blocks, or at the least limit.
enum { MAX_GROWTH = 8, LEAST_BLOCK_LIMIT = 512 };

typedef struct {
    Outline *outline;
    const Method *method;
    Arena *arena;
    Instruction *instructions;
    int instruction_count;
    CodeBlock *blocks; // In the order of the code.
    int block_count;
    int copy_count; // The blocks that have been added to those.
    int words;      // In a set of locals.
    int handler_edge_count;
} Analysis;

// Returns and monitorexit throw only if locks are unbalanced, which compiled code leaves to the interpreter.
static bool throws_when_compiled(Opcode opcode) {
    return opcode_can_throw(opcode) && opcode != OP_MONITOREXIT && !opcode_has(opcode, TRAIT_RETURNS);
}

static bool block_can_throw(const CodeBlock *block) {
    for (const Instruction *instruction = block->first; instruction <= block->last; instruction++)
        if (throws_when_compiled(instruction->opcode)) return true;
    return false;
}

static void add_edge(Analysis *analysis, CodeEdge **list, CodeBlock *block) {
    CodeEdge *edge = arena_array(analysis->arena, CodeEdge, 1);
    *edge = (CodeEdge){block, *list};
    *list = edge;
}

static const char *decode(Analysis *analysis) {
    const Method *method = analysis->method;
    if ((size_t)method->code_length * analysis->words > MAX_LIVENESS_WORDS) return "too many locals";
    analysis->instructions = arena_array(analysis->arena, Instruction, method->code_length);
    for (uint32_t bci = 0; bci < method->code_length;) {
        Instruction instruction = bytecode_decode(method, (int)bci);
        if (instruction.opcode == OP_JSR || instruction.opcode == OP_RET) return "uses subroutines";
        analysis->instructions[analysis->instruction_count++] = instruction;
        analysis->outline->has_calls |= opcode_is_invoke(instruction.opcode);
        bci += instruction.length;
    }
    return NULL;
}

static bool *find_block_starts(Analysis *analysis) {
    const Method *method = analysis->method;
    bool *starts = arena_array(analysis->arena, bool, method->code_length + 1);
    starts[0] = true;
    for (int i = 0; i < analysis->instruction_count; i++) {
        const Instruction *instruction = &analysis->instructions[i];
        int targets = bytecode_target_count(instruction);
        for (int target = 0; target < targets; target++) starts[bytecode_target(instruction, target)] = true;
        if (targets || !opcode_falls_through(instruction->opcode)) starts[instruction_end(instruction)] = true;
    }
    for (int i = 0; i < method->handler_count; i++) {
        const ExceptionHandler *handler = &method->handlers[i];
        starts[handler->start] = starts[handler->end] = starts[handler->handler] = true;
    }
    return starts;
}

static void make_blocks(Analysis *analysis) {
    const bool *starts = find_block_starts(analysis);
    int count = 0;
    for (uint32_t bci = 0; bci < analysis->method->code_length; bci++) count += starts[bci];
    analysis->blocks = arena_array(analysis->arena, CodeBlock, count);
    analysis->outline->block_at = arena_array(analysis->arena, CodeBlock *, analysis->method->code_length + 1);
    for (int i = 0; i < analysis->instruction_count; i++) {
        const Instruction *instruction = &analysis->instructions[i];
        if (starts[instruction->bci]) {
            CodeBlock *block = &analysis->blocks[analysis->block_count++];
            *block = (CodeBlock){.first = instruction, .order = UNREACHABLE_ORDER, .lock_depth = UNKNOWN_DEPTH};
            analysis->outline->block_at[instruction->bci] = block;
        }
        analysis->blocks[analysis->block_count - 1].last = instruction;
    }
}

static void link_to(Analysis *analysis, const CodeBlock *from, CodeEdge **list, int bci) {
    CodeBlock *target = analysis->outline->block_at[bci];
    target->is_backward_target |= bci <= from->first->bci;
    add_edge(analysis, list, target);
}

static void link_block(Analysis *analysis, CodeBlock *block) {
    CodeBlock **block_at = analysis->outline->block_at;
    const Instruction *last = block->last;
    // Unreachable code may run off the end.
    if (opcode_falls_through(last->opcode) && block_at[instruction_end(last)])
        add_edge(analysis, &block->successors, block_at[instruction_end(last)]);
    for (int i = 0; i < bytecode_target_count(last); i++)
        link_to(analysis, block, &block->successors, bytecode_target(last, i));
    for (int i = 0; i < analysis->method->handler_count; i++) {
        const ExceptionHandler *handler = &analysis->method->handlers[i];
        if (!handler_covers(handler, last->bci)) continue;
        link_to(analysis, block, &block->handlers, handler->handler);
        analysis->handler_edge_count++;
        if (!handler->catch_type) break;
    }
}

typedef struct {
    CodeBlock *block;
    const CodeEdge *handlers, *successors; // Those still to visit.
} Visit;

static Visit begin_visit(CodeBlock *block) {
    block->order = BEING_VISITED;
    return (Visit){block, block_can_throw(block) ? block->handlers : NULL, block->successors};
}

// What is visited first ends up last, so handlers follow normal code, and branch targets follow what falls through.
static void order_blocks(Analysis *analysis) {
    Outline *outline = analysis->outline;
    int count = analysis->block_count + analysis->copy_count;
    Visit *stack = arena_array(analysis->arena, Visit, count);
    CodeBlock **end = arena_array(analysis->arena, CodeBlock *, count) + count;
    outline->ordered = end;
    int depth = 0;
    stack[depth++] = begin_visit(analysis->blocks);
    while (depth) {
        Visit *visit = &stack[depth - 1];
        bool is_exceptional = visit->handlers != NULL;
        const CodeEdge **edges = is_exceptional ? &visit->handlers : &visit->successors;
        if (!*edges) {
            visit->block->order = VISITED;
            *--outline->ordered = visit->block;
            depth--;
            continue;
        }
        CodeBlock *target = (*edges)->block;
        *edges = (*edges)->next;
        if (!is_exceptional || target->order != BEING_VISITED) add_edge(analysis, &target->predecessors, visit->block);
        if (target->order == UNREACHABLE_ORDER) stack[depth++] = begin_visit(target);
    }
    outline->ordered_count = (int)(end - outline->ordered);
    for (int i = 0; i < outline->ordered_count; i++) outline->ordered[i]->order = i;
}

// Walks back from the header's back edges. Inner loops are known already. Returns false if the walk gets past the
// header, which means that the loop has a second entry.
static bool find_loop(Analysis *analysis, CodeBlock *header) {
    CodeEdge *work = NULL;
    for (const CodeEdge *edge = header->predecessors; edge; edge = edge->next)
        if (edge->block->order >= header->order) add_edge(analysis, &work, edge->block);
    if (!work) return true;
    header->loop = header;
    header->stored = arena_array(analysis->arena, uint64_t, analysis->words);
    while (work) {
        CodeBlock *block = work->block;
        work = work->next;
        if (block->order < header->order) return false;
        if (block->loop) {
            block = block->loop;
            while (block->outer) block = block->outer;
            if (block == header) continue;
            block->outer = header;
        } else {
            block->loop = header;
        }
        for (const CodeEdge *edge = block->predecessors; edge; edge = edge->next)
            add_edge(analysis, &work, edge->block);
    }
    return true;
}

static void add_local(uint64_t *set, int local) {
    set[local / 64] |= (uint64_t)1 << (local % 64);
}

static void note_stores(const CodeBlock *block) {
    for (const Instruction *instruction = block->first; instruction <= block->last; instruction++) {
        if (!opcode_has(instruction->opcode, TRAIT_STORES) && instruction->opcode != OP_IINC) continue;
        for (CodeBlock *loop = block->loop; loop; loop = loop->outer) add_local(loop->stored, instruction->index);
    }
}

// Returns the header of a loop that has a second entry, or NULL.
static CodeBlock *find_loops(Analysis *analysis) {
    const Outline *outline = analysis->outline;
    for (int i = outline->ordered_count; i-- > 0;)
        if (!find_loop(analysis, outline->ordered[i])) return outline->ordered[i];
    return NULL;
}

// By order: whether a block is on a way from the header back to it.
static bool *find_cycle(Analysis *analysis, CodeBlock *header) {
    const Outline *outline = analysis->outline;
    bool *is_reached = arena_array(analysis->arena, bool, outline->ordered_count);
    is_reached[header->order] = true;
    for (int i = header->order + 1; i < outline->ordered_count; i++)
        for (const CodeEdge *edge = outline->ordered[i]->predecessors; edge; edge = edge->next)
            is_reached[i] |= is_reached[edge->block->order];
    bool *is_in_cycle = arena_array(analysis->arena, bool, outline->ordered_count);
    is_in_cycle[header->order] = true;
    CodeEdge *work = NULL;
    for (add_edge(analysis, &work, header); work;) {
        const CodeEdge *edge = work->block->predecessors;
        for (work = work->next; edge; edge = edge->next) {
            if (!is_reached[edge->block->order] || is_in_cycle[edge->block->order]) continue;
            is_in_cycle[edge->block->order] = true;
            add_edge(analysis, &work, edge->block);
        }
    }
    return is_in_cycle;
}

// A list of the same edges, which lead to the copies of their blocks where there are any.
static CodeEdge *redirected(Analysis *analysis, const CodeEdge *edges, CodeBlock *const *copies) {
    CodeEdge *result = NULL, **end = &result;
    for (; edges; edges = edges->next, end = &(*end)->next) {
        int order = edges->block->order;
        add_edge(analysis, end, order != UNREACHABLE_ORDER && copies[order] ? copies[order] : edges->block);
    }
    return result;
}

static CodeBlock unvisited(const CodeBlock *block) {
    return (CodeBlock){.first = block->first,
                       .last = block->last,
                       .successors = block->successors,
                       .handlers = block->handlers,
                       .order = UNREACHABLE_ORDER,
                       .lock_depth = UNKNOWN_DEPTH,
                       .is_backward_target = block->is_backward_target};
}

// Afterwards the blocks must be ordered again.
static void copy_side_entries(Analysis *analysis, CodeBlock *header) {
    Outline *outline = analysis->outline;
    const bool *is_in_cycle = find_cycle(analysis, header);
    CodeBlock **copies = arena_array(analysis->arena, CodeBlock *, outline->ordered_count);
    for (int i = header->order + 1; i < outline->ordered_count; i++) {
        const CodeEdge *edge = outline->ordered[i]->predecessors;
        while (edge && is_in_cycle[edge->block->order] && !copies[edge->block->order]) edge = edge->next;
        if (!is_in_cycle[i] || !edge) continue;
        copies[i] = arena_array(analysis->arena, CodeBlock, 1);
        *copies[i] = unvisited(outline->ordered[i]);
        analysis->copy_count++;
    }
    for (int i = 0; i < outline->ordered_count; i++) {
        if (is_in_cycle[i] && !copies[i]) continue;
        CodeBlock *outside = is_in_cycle[i] ? copies[i] : outline->ordered[i];
        outside->successors = redirected(analysis, outside->successors, copies);
        outside->handlers = redirected(analysis, outside->handlers, copies);
    }
    for (int i = 0; i < outline->ordered_count; i++) *outline->ordered[i] = unvisited(outline->ordered[i]);
    outline->has_copies = true;
}

static const char *order_loops(Analysis *analysis) {
    const Outline *outline = analysis->outline;
    for (;;) {
        order_blocks(analysis);
        CodeBlock *header = find_loops(analysis);
        if (!header) break;
        int copied = analysis->copy_count;
        copy_side_entries(analysis, header);
        if (analysis->copy_count == copied ||
            analysis->copy_count > MAX(MAX_GROWTH * analysis->block_count, LEAST_BLOCK_LIMIT))
            return "has loops with too many entries";
    }
    for (int i = 0; i < outline->ordered_count; i++)
        if (outline->ordered[i]->loop) note_stores(outline->ordered[i]);
    return NULL;
}

static bool pass_lock_depth(const CodeEdge *edges, int depth) {
    for (const CodeEdge *edge = edges; edge; edge = edge->next) {
        if (edge->block->lock_depth == UNKNOWN_DEPTH) edge->block->lock_depth = depth;
        if (edge->block->lock_depth != depth) return false;
    }
    return true;
}

static bool follow_locks(Outline *outline, const CodeBlock *block) {
    int depth = block->lock_depth;
    for (const Instruction *instruction = block->first; instruction <= block->last; instruction++) {
        if (throws_when_compiled(instruction->opcode) && !pass_lock_depth(block->handlers, depth)) return false;
        if (instruction->opcode == OP_MONITORENTER) depth++;
        if (instruction->opcode == OP_MONITOREXIT && --depth < 0) return false;
        outline->max_locks = MAX(outline->max_locks, depth);
    }
    return pass_lock_depth(block->successors, depth);
}

static const char *find_lock_depths(Outline *outline) {
    outline->ordered[0]->lock_depth = 0;
    for (int i = 0; i < outline->ordered_count; i++)
        if (!follow_locks(outline, outline->ordered[i])) return "has unbalanced locks";
    return NULL;
}

static void add_live_at_targets(const Analysis *analysis, uint64_t *set, const CodeEdge *edges) {
    for (const CodeEdge *edge = edges; edge; edge = edge->next) {
        const uint64_t *live = analysis->outline->live[edge->block->first->bci];
        for (int word = 0; word < analysis->words; word++) set[word] |= live[word];
    }
}

// Returns whether the block's start has changed. Handlers count for every instruction, since a poll can throw anywhere.
static bool update_liveness(const Analysis *analysis, const CodeBlock *block, uint64_t *set) {
    bool changed = false;
    memset(set, 0, analysis->words * sizeof *set);
    add_live_at_targets(analysis, set, block->successors);
    // The interpreter looks at the new object when Object's constructor returns.
    if (method_is_object_constructor(analysis->method)) add_local(set, 0);
    for (const Instruction *instruction = block->last + 1; instruction-- > block->first;) {
        int local = instruction->index;
        if (opcode_has(instruction->opcode, TRAIT_LOADS) || instruction->opcode == OP_IINC)
            add_local(set, local);
        else if (opcode_has(instruction->opcode, TRAIT_STORES))
            set[local / 64] &= ~((uint64_t)1 << (local % 64));
        add_live_at_targets(analysis, set, block->handlers);
        uint64_t *live = analysis->outline->live[instruction->bci];
        changed = false;
        for (int word = 0; word < analysis->words; word++) {
            changed |= live[word] != set[word];
            live[word] = set[word];
        }
    }
    return changed;
}

static void find_live_locals(Analysis *analysis) {
    Outline *outline = analysis->outline;
    uint64_t *sets = arena_array(analysis->arena, uint64_t, (analysis->instruction_count + 1) * analysis->words);
    outline->live = arena_array(analysis->arena, uint64_t *, analysis->method->code_length);
    for (int i = 0; i < analysis->instruction_count; i++)
        outline->live[analysis->instructions[i].bci] = sets + (i + 1) * analysis->words;
    for (bool changed = true; changed;) {
        changed = false;
        for (const CodeBlock *block = analysis->blocks + analysis->block_count; block-- > analysis->blocks;)
            changed |= update_liveness(analysis, block, sets) && block->is_backward_target;
    }
}

const CodeBlock *outline_target(const Outline *outline, const CodeBlock *from, int bci) {
    if (!outline->has_copies) return outline->block_at[bci];
    for (int is_handler = 0; is_handler < 2; is_handler++)
        for (const CodeEdge *edge = is_handler ? from->handlers : from->successors; edge; edge = edge->next)
            if (edge->block->first->bci == bci) return edge->block;
    UNREACHABLE();
}

const Outline *outline_analyze(const Method *method, Arena *arena) {
    Outline *outline = arena_array(arena, Outline, 1);
    outline->method = method;
    Analysis analysis = {outline, method, arena, .words = method->max_locals / 64 + 1};
    outline->refusal = decode(&analysis);
    if (outline->refusal) return outline;
    make_blocks(&analysis);
    for (int i = 0; i < analysis.block_count; i++) {
        link_block(&analysis, &analysis.blocks[i]);
        if (analysis.handler_edge_count <= MAX_HANDLER_EDGES) continue;
        outline->refusal = "too many overlapping handlers";
        return outline;
    }
    outline->refusal = order_loops(&analysis);
    if (!outline->refusal) outline->refusal = find_lock_depths(outline);
    if (!outline->refusal) find_live_locals(&analysis);
    return outline;
}
