// Changes of the native stack. switch.c declares these.
    .intel_syntax noprefix
    .text

.macro FUNCTION name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    push rbp
    mov rbp, rsp
.endm

.macro SUSPEND
    .irp register, rbx, r12, r13, r14, r15
    push \register
    .endr
    mov rax, [rdi]
    mov [rdi], rsp
    mov rsp, rax
.endm

FUNCTION native_stack_exchange
    SUSPEND
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop \register
    .endr
    ret
    .size native_stack_exchange, . - native_stack_exchange

FUNCTION native_stack_begin
    SUSPEND
    // The chain of frame pointers ends here, since the caller's frames do not follow the stack to other threads.
    xor ebp, ebp
    mov rdi, rdx
    call rsi
    ud2
    .size native_stack_begin, . - native_stack_begin

FUNCTION native_stack_call
    mov rsp, rdi
    and rsp, -16
    mov rdi, rdx
    call rsi
    leave
    ret
    .size native_stack_call, . - native_stack_call

    .section .note.GNU-stack, "", @progbits
