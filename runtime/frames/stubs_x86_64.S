// The passages between compiled code and C. calling_x86_64.h has the conventions.
#include "base/assembly_x86_64.inc"
#include "runtime/frames/stubs_x86_64.h"

.macro ENTER_FRAME size
    push rbp
    mov rbp, rsp
    sub rsp, \size
.endm

// Applies `operation register, offset` to each register of an ArgumentRegisters or a SavedRegisters.
.macro EACH operation, start, stride, registers:vararg
    .set .Loffset, \start
    .irp register, \registers
    .ifnc \register, unused
    \operation \register, .Loffset
    .endif
    .set .Loffset, .Loffset + \stride
    .endr
.endm

.macro EACH_ARGUMENT integer_operation, float_operation
    EACH \float_operation, ARGUMENT_FLOATS, 8, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    EACH \integer_operation, 0, 8, r12, r13, r14, r15, rdi, rsi, rdx, rcx, r8, r9, r11, rax
.endm

.macro EACH_SAVED general_operation, ymm_operation, xmm_operation
    EACH \general_operation, 0, 8, rax, rdx, rcx, rbx, rsi, rdi, unused, unused, r8, r9, r10, unused, r12, r13, r14, r15
    cmp byte ptr [rip + stub_has_avx], 0
    je .Lno_avx\@
    EACH \ymm_operation, SAVED_VECTORS, 32, ymm0, ymm1, ymm2, ymm3, ymm4, ymm5, ymm6, ymm7
    EACH \ymm_operation, SAVED_VECTORS+256, 32, ymm8, ymm9, ymm10, ymm11, ymm12, ymm13, ymm14, ymm15
    .ifc \ymm_operation, STORE_YMM
    vzeroupper
    .endif
    jmp .Ldone\@
.Lno_avx\@:
    EACH \xmm_operation, SAVED_VECTORS, 32, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    EACH \xmm_operation, SAVED_VECTORS+256, 32, xmm8, xmm9, xmm10, xmm11, xmm12, xmm13, xmm14, xmm15
.Ldone\@:
.endm

.macro STORE register, at
    mov [rsp + \at], \register
.endm
.macro LOAD register, at
    mov \register, [rsp + \at]
.endm
.macro STORE_XMM register, at
    movups [rsp + \at], \register
.endm
.macro LOAD_XMM register, at
    movups \register, [rsp + \at]
.endm
.macro STORE_YMM register, at
    vmovups [rsp + \at], \register
.endm
.macro LOAD_YMM register, at
    vmovups \register, [rsp + \at]
.endm
.macro STORE_ARGUMENT register, at
    mov gs:[\at], \register
.endm
.macro STORE_FLOAT_ARGUMENT register, at
    movq qword ptr gs:[\at], \register
.endm
.macro LOAD_ARGUMENT register, at
    mov \register, gs:[\at]
.endm
.macro LOAD_FLOAT_ARGUMENT register, at
    movq \register, qword ptr gs:[\at]
.endm

// Calls a transition, and returns its result from the frame that it names.
.macro TRANSITION function
    mov rdi, rbp
    call \function
    mov rbp, rax
    LOAD_ARGUMENT rax, 0
    LOAD_FLOAT_ARGUMENT xmm0, ARGUMENT_FLOATS
    leave
    ret
.endm

FUNCTION stub_call_compiled
    push rbp
    mov rbp, rsp
    push rbx
    push r12
    push r13
    push r14
    push r15
    push rax // Aligns the stack.
    mov r10, rdi
    EACH_ARGUMENT LOAD_ARGUMENT, LOAD_FLOAT_ARGUMENT
    call r10
    STORE_ARGUMENT rax, 0
    STORE_FLOAT_ARGUMENT xmm0, ARGUMENT_FLOATS
    pop rax
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbx
    pop rbp
    ret
END stub_call_compiled

FUNCTION stub_enter_runtime
    push rbp
    mov rbp, rsp
    EACH_ARGUMENT STORE_ARGUMENT, STORE_FLOAT_ARGUMENT
    TRANSITION transition_enter_runtime
END stub_enter_runtime

FUNCTION stub_leave_native
    push rbp
    mov rbp, rsp
    mov rsi, r13
    TRANSITION transition_leave_native
END stub_leave_native

FUNCTION stub_slow_call_in_place
    ENTER_FRAME SAVED_REGISTERS_SIZE
    EACH_SAVED STORE, STORE_YMM, STORE_XMM
    mov rdi, r11
    EACH LOAD_ARGUMENT, 0, 8, rsi, rdx, rcx, r8
    jmp .Lslow_call
END stub_slow_call_in_place

FUNCTION stub_slow_call
    ENTER_FRAME SAVED_REGISTERS_SIZE
    EACH_SAVED STORE, STORE_YMM, STORE_XMM
.Lslow_call:
    mov r9, rbp
    call transition_slow_call
    mov rbp, rax
    EACH_SAVED LOAD, LOAD_YMM, LOAD_XMM
    leave
    ret
END stub_slow_call

FUNCTION stub_deoptimize_return
    // Put back the return address that brought us here, so that the frame looks as it did during its call.
    lea r11, [rip + stub_deoptimize_return]
    push r11
    mov r11d, -1
    jmp stub_trap_in_place
END stub_deoptimize_return

FUNCTION stub_trap
    mov r11d, edi
    jmp stub_trap_in_place
END stub_trap

FUNCTION stub_trap_in_place
    ENTER_FRAME SAVED_REGISTERS_SIZE
    EACH_SAVED STORE, STORE_YMM, STORE_XMM
    mov edi, r11d
    mov rsi, rbp
    call deoptimize_frame
    // Take the compiled frame's place, so that its caller gets the result.
    mov rbp, rax
    mov rsp, rbp
    TRANSITION transition_resume_deoptimized
END stub_trap_in_place
