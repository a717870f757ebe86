// Changes of the native stack. switch.c and os_stack.h declare these.
#include "base/assembly_x86_64.inc"

.macro FRAMED name
    FUNCTION \name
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

FRAMED native_stack_exchange
    SUSPEND
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop \register
    .endr
    ret
END native_stack_exchange

FRAMED native_stack_begin
    SUSPEND
    // The chain of frame pointers ends here, since the caller's frames do not follow the stack to other threads.
    xor ebp, ebp
    mov rdi, rdx
    call rsi
    ud2
END native_stack_begin

FRAMED os_stack_relay
    mov rsp, gs:[8]
    and rsp, -16
    .irp index, 7, 6, 5, 4, 3, 2, 1, 0
    push qword ptr [rbp + 16 + 8 * \index]
    .endr
    call qword ptr gs:[0]
    leave
    ret
END os_stack_relay
