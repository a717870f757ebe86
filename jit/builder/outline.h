// What the graph builder knows of a method before it translates it: basic blocks, loops, locks and live locals.
#pragma once

#include "base/arena.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/known.h"

typedef struct CodeBlock CodeBlock;

typedef struct CodeEdge {
    CodeBlock *block;
    struct CodeEdge *next;
} CodeEdge;

#define UNREACHABLE_ORDER (-1)

// The same handlers cover all of a block's instructions.
struct CodeBlock {
    const Instruction *first, *last;
    CodeEdge *successors, *predecessors;
    CodeEdge *handlers;      // Up to the first that catches everything.
    int order;               // Its place in Outline.ordered, or UNREACHABLE_ORDER.
    int lock_depth;          // On entry, without the lock of a synchronized method.
    CodeBlock *loop;         // The header of the innermost loop that it is in, which is itself for a header.
    CodeBlock *outer;        // For a header, that of the enclosing loop.
    uint64_t *stored;        // For a header, the locals that the loop assigns.
    bool is_backward_target; // Of an edge from code at or after it.
};

typedef struct {
    const Method *method;
    const char *refusal; // Why the method cannot be compiled. If this is set, nothing below is.
    CodeBlock **ordered; // In reverse postorder.
    int ordered_count;
    CodeBlock **block_at; // By the bci that starts it. A block may have copies too.
    uint64_t **live;      // By bci: the locals that may be read later, by the instruction there or by a handler.
    int max_locks;
    bool has_calls, has_copies;
} Outline;

const Outline *outline_analyze(const Method *method, Arena *arena);
// The block, or the copy of it, that a jump or an exception from another leads to.
const CodeBlock *outline_target(const Outline *outline, const CodeBlock *from, int bci);

static inline bool outline_has_local(const uint64_t *set, int local) {
    return set[local / 64] >> (local % 64) & 1;
}

static inline bool outline_loop_contains(const CodeBlock *header, const CodeBlock *block) {
    const CodeBlock *loop = block->loop;
    while (loop && loop != header) loop = loop->outer;
    return loop != NULL;
}

static inline bool method_is_constructor(const Method *method) {
    return method->name == SYMBOL("<init>");
}

static inline bool method_is_object_constructor(const Method *method) {
    return method->holder == known.Object && method_is_constructor(method);
}

static inline bool handler_covers(const ExceptionHandler *handler, int bci) {
    return handler->start <= bci && bci < handler->end;
}

static inline int instruction_end(const Instruction *instruction) {
    return instruction->bci + instruction->length;
}

// Fills in, for each local, the class that the method's stack map gives it at `bci`, or NULL.
void outline_declared_classes(const Method *method, int bci, Class **classes);
// The class of a field descriptor in `from`, if it is loaded.
Class *outline_descriptor_class(const Class *from, const char *descriptor);
