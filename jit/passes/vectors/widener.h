// What the parts that build a group's trip share.
#pragma once

#include "jit/passes/vectors/nest.h"

// What a node of the nest has become. A consecutive value's `scalar` is that of its first lane.
typedef struct {
    NodeId scalar, vector;
    NodeId *lanes; // If each was computed by itself.
} Wide;

// What the lanes have stored in a cell so far. Memory changes only when the group is complete.
typedef struct {
    NodeId first_index;
    NodeId value, mask;
    NodeId read_bits; // A long: the lanes whose elements other accesses have read.
    bool may_be_stored;
} CellContents;

typedef struct {
    const Nest *nest;
    Graph *graph;
    Cursor at;
    int lanes;
    bool is_masked;
    Arena arena;
    Wide *values;            // By node.
    NodeId *masks;           // By block.
    NodeId (*edge_masks)[2]; // By block and successor.
    CellContents *cells;
    BlockId retreat; // Drops the group, and goes on with ordinary trips.
    // While no lane can have dropped out, where to go if one would fail a test of its counter. Otherwise 0.
    BlockId unless_full;

    BlockId block; // Of the nest, being widened.
    NodeId active; // The lanes that are still in the trip of its loop.
    NodeId count;  // The group's trips.
    NodeId fuel;   // The trips that inner loops may still make, or 0 if they are bounded.
} Widener;

// Building (vector_values.c). Masks have the type T_BOOLEAN.

NodeId widener_add(Widener *widener, Node shape, const NodeId *inputs, uint32_t count);
#define WIDE(widener, shape, ...) \
    widener_add(widener, shape, (const NodeId[]){__VA_ARGS__}, COUNT_OF(((const NodeId[]){__VA_ARGS__})))
#define VECTOR_NODE(widener, operation, result) \
    ((Node){.op = (operation), .type = (result), .lanes = (uint8_t)(widener)->lanes})

NodeId widener_lane_of_trip(Widener *widener, NodeId trip);
NodeId widener_broadcast(Widener *widener, BasicType type, NodeId scalar);
NodeId widener_lane_numbers(Widener *widener, BasicType type);
NodeId widener_select(Widener *widener, NodeId mask, NodeId if_set, NodeId if_clear);
NodeId mask_of_all(Widener *widener, bool is_set);
NodeId mask_join(Widener *widener, IrOp op, NodeId left, NodeId right);
// These give a long and an int.
NodeId mask_bits(Widener *widener, NodeId mask);
NodeId mask_is_empty(Widener *widener, NodeId mask);

// A node of the nest, or an invariant, in each of its forms.
NodeId widener_scalar(const Widener *widener, NodeId id);
NodeId widener_vector(Widener *widener, NodeId id);
NodeId widener_lane(Widener *widener, NodeId id, NodeId lane);
// The lanes in which a value is nonzero, or in which it is zero.
NodeId widener_truth(Widener *widener, NodeId id, bool is_nonzero);

// Goes to the target if the condition holds, and on in a new block otherwise.
void widener_leave_if(Widener *widener, NodeId condition, BlockId target, float probability);
void widener_retreat_if(Widener *widener, NodeId condition);
// Tests a consecutive value for all lanes at once, by its ends, if the group is still full. Returns whether it could.
bool widener_require_of_full_group(Widener *widener, NodeId condition, bool is_nonzero);
// Unless the condition is nonzero, or zero, in every lane of the current block.
void widener_require(Widener *widener, NodeId condition, bool is_nonzero);

// Any node but a phi or a terminator.
void widen_node(Widener *widener, NodeId id);

// Memory (vector_memory.c).

void start_cells(Widener *widener);
void widen_element_load(Widener *widener, NodeId id);
void widen_element_store(Widener *widener, NodeId id);
// Notes a load of one element, so that the group retreats if a lane stores to it.
void note_element_read(Widener *widener, NodeId load, NodeId array, NodeId index);
void write_cells(Widener *widener);

// Control flow (vector_control.c).

// Widens the blocks of one trip, up to its back edge.
void widen_trip(Widener *widener);

// Runs the serial values through the group's lanes, leaving each header phi's `scalar` at what it is afterwards
// (serial.c).
void run_serial_values(Widener *widener);
