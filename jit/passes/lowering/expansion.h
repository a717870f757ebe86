// Replacing one node with a small piece of control flow.
#pragma once

#include "jit/passes/passes.h"

// New nodes go to `cursor`. The first branch splits the block before the node, and each path ends at that join.
typedef struct {
    Cursor cursor;
    NodeId node;
    BlockId join;
    NodeId result; // The join's phi, if the node has a value.

    // A type test that only a guard or a branch uses is expanded there, and goes straight to where each outcome leads.
    NodeId user;
    bool is_negated;    // The user's condition is the opposite of the test.
    bool is_null_known; // The test is not reached with null.
    BlockId targets[2]; // Where the user goes if its condition fails, and if it holds. Made on first use.
    float probability;  // That the test holds.
} Expansion;

// Returns a block that is entered if the condition holds. The cursor goes on where it does not.
BlockId expansion_fork(Expansion *expansion, NodeId condition, float probability);
// Adds another way into a block that expansion_fork returned.
void expansion_fork_to(Expansion *expansion, NodeId condition, BlockId target, float probability);
void expansion_continue_in(Expansion *expansion, BlockId block);
// Ends the current path with the node's value, if it has one.
void expansion_yield(Expansion *expansion, NodeId value);
void expansion_yield_if(Expansion *expansion, NodeId condition, NodeId value, float probability);

// Starts a loop that seldom makes a second trip, and returns its counter, an int.
NodeId expansion_open_loop(Expansion *expansion, NodeId start);
// Goes round again, with the next count, if the condition holds.
void expansion_repeat_if(Expansion *expansion, NodeId counter, NodeId condition, float probability);

#define RARELY 0.001F

void expand_box(Expansion *expansion);
void expand_instance_of(Expansion *expansion);
void expand_is_subtype(Expansion *expansion);
void expand_select_method(Expansion *expansion);
void expand_monitor_enter(Expansion *expansion);
void expand_monitor_exit(Expansion *expansion);
