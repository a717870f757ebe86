// Calls to and from C functions of any signature.
#include "base/assembly_x86_64.inc"
#include "src/foreign/call_x86_64.h"

.macro EACH operation, instruction, base, place, registers:vararg
    .set .Loffset, 8 * \place
    .irp register, \registers
    \operation \instruction, \register, \base, .Loffset
    .set .Loffset, .Loffset + 8
    .endr
.endm

.macro LOAD instruction, register, base, at
    \instruction \register, qword ptr [\base + \at]
.endm
.macro STORE instruction, register, base, at
    \instruction qword ptr [\base + \at], \register
.endm

.macro EACH_ARGUMENT operation, base
    EACH \operation, mov, \base, C_INTEGERS, rdi, rsi, rdx, rcx, r8, r9
    EACH \operation, movq, \base, C_FLOATS, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
.endm

.macro EACH_RESULT operation, base
    EACH \operation, mov, \base, C_INTEGER_RESULTS, rax, rdx
    EACH \operation, movq, \base, C_FLOAT_RESULTS, xmm0, xmm1
.endm

FUNCTION c_call
    push rbp
    mov rbp, rsp
    push rbx
    mov rbx, rdi
    mov r11, rsi
    // The stack must be aligned after the pushes.
    test dl, 1
    jnz .Lnext_word
    push rax
    jmp .Lnext_word
.Lpush_word:
    push qword ptr [rbx + 8 * rdx + 8 * C_STACK]
.Lnext_word:
    dec rdx
    jns .Lpush_word
    EACH_ARGUMENT LOAD, rbx
    mov eax, 8 // For a variadic function: at most this many vector registers are in use.
    call r11
    EACH_RESULT STORE, rbx
    mov rbx, [rbp - 8]
    leave
    ret
END c_call

FUNCTION c_upcall_entry
    push rbp
    mov rbp, rsp
    sub rsp, 8 * C_REGISTER_WORDS
    EACH_ARGUMENT STORE, rsp
    mov rdi, r10
    mov rsi, rsp
    call upcall_run
    EACH_RESULT LOAD, rsp
    leave
    ret
END c_upcall_entry

FUNCTION c_upcall_thunk
.Lthunk:
    mov r10, [rip + .Lthunk + THUNK_DATA_DISTANCE]
    jmp [rip + .Lthunk + THUNK_DATA_DISTANCE + 8]
    .p2align 4, 0xcc
END c_upcall_thunk
