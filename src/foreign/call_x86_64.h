// The registers and stack words of a call under the System V convention, as call_x86_64.S reads and writes them.
#pragma once

// Places, in words. Results have their own, since some share a register with an argument.
#define C_INTEGERS 0         // rdi, rsi, rdx, rcx, r8, r9.
#define C_FLOATS 6           // xmm0 to xmm7.
#define C_INTEGER_RESULTS 14 // rax, rdx.
#define C_FLOAT_RESULTS 16   // xmm0, xmm1.
// The next two are the frame pointer and the return address of an upcall, so that its stack arguments follow.
#define C_REGISTER_WORDS 18
#define C_STACK 20

// The distance from an upcall's thunk to its two words of data: the Upcall, and where to jump.
#define THUNK_DATA_DISTANCE 4096
#define THUNK_BYTES 16

#ifndef __ASSEMBLER__

#include "runtime/types.h"

// Places that the library names for the operands of a downcall that the function does not get.
enum { C_FUNCTION = -1, C_RESULT_BUFFER = -2, C_ERRNO_BUFFER = -3, C_UNUSED = -4 };

// The place of an argument, which is a VMStorage.
int32_t c_argument_place(const Object *storage);

// Where the parts of a result are. Several go through a buffer, as a struct in registers does.
typedef struct {
    uint8_t count;
    uint8_t places[2], buffer_words[2];
} CResult;

// Reads a VMStorage[].
CResult c_result_of(const Object *storages);

// Calls the function with the arguments in their places, and stores the result registers in theirs.
void c_call(Value *places, void *function, size_t stack_words);

// The code of a thunk, which works wherever it is copied to.
extern const uint8_t c_upcall_thunk[THUNK_BYTES];
// Where a thunk jumps to. It calls upcall_run.
void c_upcall_entry(void);
struct Upcall;
void upcall_run(const struct Upcall *upcall, Value *places);

#endif
