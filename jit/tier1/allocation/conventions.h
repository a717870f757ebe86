// The registers in which each kind of call, and a return, takes its inputs.
#pragma once

#include "jit/tier1/assembler/assembler.h"
#include "runtime/code/calling_x86_64.h"

// Java's convention passes an argument in the scratch register. It waits in this one, which carries no argument.
#define SCRATCH_STAND_IN R10

typedef struct {
    const Register *next_integer; // The list ends with NO_REGISTER.
    Register next_float;
} Arguments;

static inline bool is_call(IrOp op) {
    return op == IR_CALL || op == IR_LEAF_CALL || op == IR_COPY;
}

static inline Arguments arguments_start(IrOp op) {
    static const Register java[INTEGER_ARGUMENT_REGISTERS + 1] = {
        R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, SCRATCH_STAND_IN, RAX};
    static const Register c[] = {RDI, RSI, RDX, RCX, R8, R9, NO_REGISTER};
    // Once each offset is added to its base, these are memmove's arguments.
    static const Register copy[] = {RDI, RAX, RSI, RCX, RDX, NO_REGISTER};
    static const Register result[] = {RAX, NO_REGISTER};
    switch (op) {
    case IR_CALL: return (Arguments){java, XMM0};
    case IR_LEAF_CALL: return (Arguments){c, XMM0};
    case IR_COPY: return (Arguments){copy, XMM0};
    default: return (Arguments){result, XMM0};
    }
}

// NO_REGISTER once they have run out.
static inline Register arguments_next(Arguments *arguments, BasicType type) {
    if (type_is_floating(type))
        return arguments->next_float < XMM0 + FLOAT_ARGUMENT_REGISTERS ? arguments->next_float++ : NO_REGISTER;
    return *arguments->next_integer ? *arguments->next_integer++ : NO_REGISTER;
}
