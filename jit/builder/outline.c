// Splits a method into basic blocks, orders them, and finds its loops, lock depths and live locals.
//
// A handler is a successor of the blocks that can throw to it, but an exceptional edge never closes a loop. Such edges
// come from handlers that cover themselves, as javac writes for `synchronized`, and are left to the interpreter.
#include "jit/builder/outline.h"

#include <string.h>

enum { MAX_LIVENESS_WORDS = 1 << 20, UNKNOWN_DEPTH = -1, BEING_VISITED = -2, VISITED = -3 };

typedef struct {
    Outline *outline;
    const Method *method;
    Arena *arena;
    Instruction *instructions;
    int instruction_count;
    CodeBlock *blocks; // In the order of the code.
    int block_count;
    int words; // In a set of locals.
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

static void link_block(Analysis *analysis, CodeBlock *block) {
    CodeBlock **block_at = analysis->outline->block_at;
    const Instruction *last = block->last;
    // Unreachable code may run off the end.
    if (opcode_falls_through(last->opcode) && block_at[instruction_end(last)])
        add_edge(analysis, &block->successors, block_at[instruction_end(last)]);
    for (int i = 0; i < bytecode_target_count(last); i++)
        add_edge(analysis, &block->successors, block_at[bytecode_target(last, i)]);
    for (int i = 0; i < analysis->method->handler_count; i++) {
        const ExceptionHandler *handler = &analysis->method->handlers[i];
        if (!handler_covers(handler, last->bci)) continue;
        add_edge(analysis, &block->handlers, block_at[handler->handler]);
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
    Visit *stack = arena_array(analysis->arena, Visit, analysis->block_count);
    CodeBlock **end = arena_array(analysis->arena, CodeBlock *, analysis->block_count) + analysis->block_count;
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

static const char *find_loops(Analysis *analysis) {
    const Outline *outline = analysis->outline;
    for (int i = outline->ordered_count; i-- > 0;)
        if (!find_loop(analysis, outline->ordered[i])) return "has a loop with two entries";
    for (int i = 0; i < outline->ordered_count; i++) note_stores(outline->ordered[i]);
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

// Returns whether anything changed. Handlers count for every instruction, since a poll can throw anywhere.
static bool update_liveness(const Analysis *analysis, const CodeBlock *block, uint64_t *set) {
    size_t size = analysis->words * sizeof *set;
    bool changed = false;
    memset(set, 0, size);
    add_live_at_targets(analysis, set, block->successors);
    for (const Instruction *instruction = block->last + 1; instruction-- > block->first;) {
        int local = instruction->index;
        if (opcode_has(instruction->opcode, TRAIT_LOADS) || instruction->opcode == OP_IINC)
            add_local(set, local);
        else if (opcode_has(instruction->opcode, TRAIT_STORES))
            set[local / 64] &= ~((uint64_t)1 << (local % 64));
        add_live_at_targets(analysis, set, block->handlers);
        // The interpreter looks at the new object when Object's constructor returns.
        if (method_is_object_constructor(analysis->method)) add_local(set, 0);
        uint64_t *live = analysis->outline->live[instruction->bci];
        changed |= memcmp(live, set, size) != 0;
        memcpy(live, set, size);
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
        for (int i = analysis->block_count; i-- > 0;) changed |= update_liveness(analysis, &analysis->blocks[i], sets);
    }
}

const Outline *outline_analyze(const Method *method, Arena *arena) {
    Outline *outline = arena_array(arena, Outline, 1);
    outline->method = method;
    Analysis analysis = {outline, method, arena, .words = method->max_locals / 64 + 1};
    outline->refusal = decode(&analysis);
    if (outline->refusal) return outline;
    make_blocks(&analysis);
    for (int i = 0; i < analysis.block_count; i++) link_block(&analysis, &analysis.blocks[i]);
    order_blocks(&analysis);
    outline->refusal = find_loops(&analysis);
    if (!outline->refusal) outline->refusal = find_lock_depths(outline);
    if (!outline->refusal) find_live_locals(&analysis);
    return outline;
}
