// Asks the processor for its features.
#include "base/processor.h"

#include "base/flags.h"

InstructionSet processor_instructions(void) {
    if (__builtin_cpu_supports("x86-64-v4")) return INSTRUCTIONS_AVX512;
    return __builtin_cpu_supports("x86-64-v3") ? INSTRUCTIONS_AVX2 : INSTRUCTIONS_SSE2;
}

InstructionSet processor_usable_instructions(void) {
    if (flags.UseAVX < INSTRUCTIONS_AVX2) return INSTRUCTIONS_SSE2;
    return (InstructionSet)MIN(flags.UseAVX, processor_instructions());
}
