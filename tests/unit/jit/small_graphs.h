// Builds small graphs for the tests of the IR and its passes.
#pragma once

#include "jit/passes/passes.h"
#include "runtime/classes/class.h"

typedef struct {
    Compilation compilation;
    Graph *graph;
    Cursor at; // The end of the block being built.
    Method method;
} Sketch;

// A small hierarchy: Shape extends Object, and Circle and Square extend Shape. Only Square is final.
typedef struct {
    Class object, shape, circle, square, ints;
} SketchClasses;

SketchClasses *sketch_classes(void);

// Fields are known by their offsets.
enum { FIELD_X = 8, FIELD_Y = 12, FIELD_NEXT = 16 };

void sketch_start(Sketch *sketch, BasicType result);
void sketch_free(Sketch *sketch);
#define SKETCH(name, result)             \
    CLEANUP(sketch_free) Sketch name##_; \
    Sketch *name = &name##_;             \
    sketch_start(name, result)

NodeId sketch_parameter(Sketch *sketch, BasicType type);
NodeId sketch_int(Sketch *sketch, int32_t value);
// The last `lock_count` values are locks.
StateId sketch_state(Sketch *sketch, const NodeId *values, uint32_t count, uint32_t lock_count);
#define STATE(sketch, ...) \
    sketch_state(sketch, (const NodeId[]){__VA_ARGS__}, COUNT_OF(((const NodeId[]){__VA_ARGS__})), 0)

NodeId sketch_guard(Sketch *sketch, NodeId condition, StateId state);
NodeId sketch_null_check(Sketch *sketch, NodeId object);
NodeId sketch_bounds_check(Sketch *sketch, NodeId array, NodeId index);
NodeId sketch_element(Sketch *sketch, NodeId array, NodeId index);
NodeId sketch_new(Sketch *sketch, Class *klass);
NodeId sketch_load(Sketch *sketch, BasicType type, NodeId object, int offset);
NodeId sketch_store(Sketch *sketch, BasicType type, NodeId object, int offset, NodeId value);
void sketch_call(Sketch *sketch, NodeId argument);
void sketch_return(Sketch *sketch, NodeId value);
// Goes on where the condition holds, and returns the block where it does not.
BlockId sketch_if(Sketch *sketch, NodeId condition, float probability);
// Joins the current block and another, in that order, and goes on there.
BlockId sketch_join(Sketch *sketch, BlockId other);
NodeId sketch_phi(Sketch *sketch, NodeId first, NodeId second);
// Starts a loop with a phi for each value, which it puts in that value's place. Returns the header.
BlockId sketch_loop(Sketch *sketch, NodeId *values, uint32_t count);

// Runs a pass, and fails the test if the graph is malformed before or after.
void sketch_run(Sketch *sketch, bool (*pass)(Compilation *compilation));
int sketch_count(Sketch *sketch, IrOp op);
int sketch_count_in_loops(Sketch *sketch, IrOp op);
// The last node with this operation.
NodeId sketch_find(Sketch *sketch, IrOp op);

uint64_t sketch_random(uint64_t *seed);
// Most often a value at which arithmetic is likely to go wrong.
int64_t sketch_awkward_number(uint64_t *seed, BasicType type);
