// The faults that are no crash.
//
// Compiled code may leave a null check to the access that follows it, which then raises SIGSEGV. So does a write
// barrier on cards that the collector has sealed.
//
// A mapped file may shrink under a MappedByteBuffer, and then an access past its end raises SIGBUS. The library
// specifies an exception "at the time of the access or at some later time". Compiled code has no stack map there, so
// the instruction is skipped, and the thread throws InternalError at its next poll.
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/events/profiler.h"
#include "runtime/frames/frame.h"
#include "runtime/frames/walker.h"
#include "src/boot/boot.h"

#include <Zydis/Zydis.h>

// Such memory is touched only through Unsafe, which is a builtin or is part of compiled code.
static bool is_unsafe_access(const void *pc) {
    const Thread *thread = thread_current();
    if (!thread || thread->is_safe || thread->critical_depth) return false;
    const Frame *frame = thread->stack.top_frame;
    return code_find(pc) || leaf_is_in_raw_memory || (frame && frame->kind == FRAME_NATIVE && frame->method->builtin);
}

static bool leave_by_null_check(ucontext_t *context) {
    const void *exit = code_null_check_exit((const void *)context->uc_mcontext.gregs[REG_RIP]);
    if (exit) context->uc_mcontext.gregs[REG_RIP] = (greg_t)exit;
    return exit;
}

bool fault_recover(const siginfo_t *info, ucontext_t *context) {
    if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR && heap_absorb_fault(info->si_addr)) return true;
    if (info->si_code > 0) profiler_recover_from_fault();
    if (info->si_signo == SIGSEGV && info->si_code > 0) return leave_by_null_check(context);
    const void *pc = (const void *)context->uc_mcontext.gregs[REG_RIP];
    if (info->si_signo != SIGBUS || info->si_code != BUS_ADRERR || !is_unsafe_access(pc)) return false;
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, pc, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction)))
        return false;
    context->uc_mcontext.gregs[REG_RIP] += instruction.length;
    thread_post_memory_fault();
    return true;
}
