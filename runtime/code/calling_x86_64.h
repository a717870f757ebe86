// How compiled code calls and is called.
//
// Java calls use LLVM's preserve_none convention: no register but rbp survives. The first argument is the callee's
// Method, and the call goes to that method's `entry`. Java's arguments follow: ints (extended to 32 bits), longs and
// references (plain pointers) in the next integer register, floats and doubles in the next of xmm0 to xmm7. Those
// left without a register go, in order, to the thread's `overflow_arguments`, which the callee reads before its first
// safepoint; nothing is passed on the stack. The result is in rax or xmm0, already narrowed to the return type.
//
// Code for on-stack replacement takes the Method and the address of the interpreter frame's locals, which it reads
// before its first safepoint. Its operand stack starts OSR_STACK_GAP slots after the last local.
//
// Every compiled frame starts with `push rbp; mov rbp, rsp`, and is at most MAX_COMPILED_FRAME_BYTES long.
#pragma once

#include "runtime/types.h"

// r12 (the Method), r13, r14, r15, rdi, rsi, rdx, rcx, r8, r9, r11, rax.
#define INTEGER_ARGUMENT_REGISTERS 12
#define FLOAT_ARGUMENT_REGISTERS 8
#define STACK_ALIGNMENT 16
#define OSR_STACK_GAP 5
#define MAX_COMPILED_FRAME_BYTES (16 * KIB)
// The interpreter frames that one compiled frame stands for may take this many slots, with OSR_STACK_GAP for each.
#define MAX_DEOPTIMIZED_SLOTS 8192

// A result comes back in the first integer or float.
typedef struct {
    Value integers[INTEGER_ARGUMENT_REGISTERS];
    Value floats[FLOAT_ARGUMENT_REGISTERS];
} ArgumentRegisters;

// The entry of a method that has no compiled code.
void stub_enter_runtime(void);

// These two use preserve_all: every general register but r11 survives, and so do ymm0 to ymm15, but no wider or
// higher vector register and no mask register. Stack maps at their sites may name registers.
// stub_slow_call(function, a, b, c, d) calls a SlowPath, and returns nothing. stub_trap(index) deoptimizes the frame
// because of the code's trap with that index, and never returns.
void stub_slow_call(void);
void stub_trap(void);
// The same for code that has no register to spare. The function or the index is in r11, and a slow path's arguments
// are the first of the thread's `registers`.
void stub_slow_call_in_place(void);
void stub_trap_in_place(void);
