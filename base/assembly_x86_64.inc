// How each assembly file starts.
    .section .note.GNU-stack, "", @progbits
    .intel_syntax noprefix
    .text

.macro FUNCTION name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
.endm

.macro END name
    .size \name, . - \name
.endm
