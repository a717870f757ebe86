// Assembles a method from text, in a class called Test, for the tests of everything that reads bytecode.
//
// Code is a list of words. A mnemonic is followed by its operands: numbers, labels, class names, members written as
// Owner.name:descriptor, or one of int, long and string for a constant. The other words are:
//
//   name:                            A label.
//   .u8 N, .u32 N                    Raw bytes.
//   .case LABEL                      The offset from the last instruction, for a switch.
//   .catch FROM TO HANDLER CLASS     A handler. The class may be `any`.
//   .frame LOCALS STACK              A full stack map frame here. Each list has commas, or is `-`. Its items are I, F,
//                                    J, D, top, null, this (uninitialized), @LABEL (of a `new`), or a class name.
//   .map HEX                         A raw stack map frame.
//   .local SLOT NAME                 A local variable's name, throughout the method.
#pragma once

#include "base/arena.h"
#include "runtime/classes/class.h"

// `signature` is as in "static run(I)V". The result, and its holder, last as long as the arena. The holder's MetaArena
// is that arena.
Method *assemble(Arena *arena, const char *signature, int max_stack, int max_locals, const char *code);
