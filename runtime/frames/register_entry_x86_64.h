// C functions that stand as a method's `entry`, so that compiled code calls them as it calls compiled code.
//
// Such a function's frame pointer serves as the `stub_frame` of an exit frame. It leaves any call that it cannot make
// to entry_of_runtime.
#pragma once

#include "runtime/types.h"

// It comes back in rax and xmm0, from Java code and from C alike.
typedef struct {
    int64_t integer;
    double floating;
} RegisterResults;

#define FLOAT_PARAMETERS double f0, double f1, double f2, double f3, double f4, double f5, double f6, double f7
#define INTEGER_OPERANDS i1, i2, i3, i4, i5, i6, i7, i8, i9, i10, i11
#define FLOAT_OPERANDS f0, f1, f2, f3, f4, f5, f6, f7

// The parameters are all the argument registers of calling_x86_64.h. Those that the method does not use hold anything.
#define REGISTER_ENTRY(name)                                                                                        \
    __attribute__((preserve_none)) RegisterResults name(Method *method, int64_t i1, int64_t i2, int64_t i3,         \
                                                        int64_t i4, int64_t i5, int64_t i6, int64_t i7, int64_t i8, \
                                                        int64_t i9, int64_t i10, int64_t i11, FLOAT_PARAMETERS)

// For a function that an entry calls, so that the operands stay in their registers. It may call any C function.
#define PART_OF_ENTRY static inline __attribute__((always_inline, no_sanitize("function")))

#define PASS_CALL_TO(entry) __attribute__((musttail)) return entry(method, INTEGER_OPERANDS, FLOAT_OPERANDS)

// stub_enter_runtime, under the type that a tail call needs.
REGISTER_ENTRY(entry_of_runtime) __asm__("stub_enter_runtime") __attribute__((visibility("hidden")));
