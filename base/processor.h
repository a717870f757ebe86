// Which of the processor's instructions compiled code may use.
#pragma once

// The numbers are those of -XX:UseAVX.
typedef enum : unsigned char {
    INSTRUCTIONS_SSE2,
    INSTRUCTIONS_AVX2 = 2, // With the rest of x86-64-v3: BMI, FMA and so on.
    INSTRUCTIONS_AVX512,
} InstructionSet;

// For a function that is called only where the processor has them.
#define USES_AVX2 __attribute__((target("arch=x86-64-v3")))
#define USES_AVX512 __attribute__((target("arch=x86-64-v4"), min_vector_width(512)))

InstructionSet processor_instructions(void);
// The same, as far as -XX:UseAVX allows.
InstructionSet processor_usable_instructions(void);
