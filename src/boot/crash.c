// The crash report. It runs in a signal handler of a broken process, so it avoids malloc and stdio's locks, and a
// second fault only ends the section that caused it.
#include "base/host.h"
#include "runtime/frames/walker.h"
#include "src/boot/boot.h"
#include "src/services/chaining.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#define MAX_FRAMES 100
#define DWARF_RBP 6

typedef struct {
    uint8_t *pc;
    void **frame_pointer, **stack_pointer;
} NativeFrame;

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static _Atomic pid_t reporting_thread;
static sigjmp_buf next_section;
static NativeFrame top; // The newest frame from which frame pointers can be followed.

PRINTF_LIKE(1) static void say(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (length > 0) (void)!write(STDERR_FILENO, line, MIN((size_t)length, sizeof line - 1));
}

static void say_method(const char *prefix, const Method *method) {
    say("%s%s.%s%s", prefix, method->holder->name->text, method->name->text, method->descriptor->text);
}

static void *saved_register(const ucontext_t *context, int which) {
    return (void *)context->uc_mcontext.gregs[which];
}

static void report_thread(const ucontext_t *context) {
    const Thread *thread = thread_current();
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    say("Thread %d \"%s\"", gettid(), thread && thread->name ? thread->name : name);
    if (!thread) {
        say(", not attached to the VM\n");
        return;
    }
    say(", %s\n", thread->is_safe ? "in native code or blocked" : "in Java code or the VM");
    if (thread->compiling) {
        say_method("Compiling ", thread->compiling);
        say("\n");
    }
    if (thread->exception) say("Pending exception: %s\n", object_class(thread->exception)->name->text);
}

static void report_registers(const ucontext_t *context) {
    static const char *const names[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
                                        "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp"};
    say("\nRegisters:\n");
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        say("  %-3s %016llx%s", names[i], context->uc_mcontext.gregs[REG_R8 + i], i % 4 == 3 ? "\n" : "");
}

static void report_native_frame(const uint8_t *pc) {
    const Code *code = code_find(pc);
    if (code) {
        say("  %p compiled #%u+0x%tx", pc, code->id, pc - code->start);
        say_method(" ", code->method);
        say("\n");
    } else {
        char name[512];
        crash_name_address(pc, name, sizeof name);
        say("  %p %s\n", pc, name);
    }
}

static bool keeps_frame_pointer(const void *pc) {
    Dl_info own, other;
    return code_find(pc) || (dladdr(&java_vm, &own) && dladdr(pc, &other) && own.dli_fbase == other.dli_fbase);
}

// Prints a frame from the unwind tables, once the handler's own frames are behind.
static _Unwind_Reason_Code report_unwound_frame(struct _Unwind_Context *unwinder, void *count_address) {
    int *count = count_address, is_interrupted = 0;
    uint8_t *pc = (uint8_t *)_Unwind_GetIPInfo(unwinder, &is_interrupted);
    if (*count == 0 && !is_interrupted) return _URC_NO_REASON;
    if (!pc) return _URC_END_OF_STACK;
    top = (NativeFrame){pc, (void **)_Unwind_GetGR(unwinder, DWARF_RBP), (void **)_Unwind_GetCFA(unwinder)};
    report_native_frame(is_interrupted ? pc : pc - 1);
    return keeps_frame_pointer(pc) || ++*count == MAX_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

// Other libraries keep no frame pointers, and every abort happens in libc, so unwind tables lead out of them.
static void report_foreign_frames(const ucontext_t *context) {
    say("\nNative stack:\n");
    top = (NativeFrame){saved_register(context, REG_RIP), saved_register(context, REG_RBP),
                        saved_register(context, REG_RSP)};
    int count = 0;
    if (keeps_frame_pointer(top.pc)) {
        report_native_frame(top.pc);
    } else {
        _Unwind_Backtrace(report_unwound_frame, &count);
    }
}

static void report_chained_frames(const ucontext_t *context) {
    void **lowest = top.stack_pointer, **frame = top.frame_pointer;
    for (int i = 0; i < MAX_FRAMES && frame >= lowest && (uintptr_t)frame % sizeof(void *) == 0; i++) {
        // One byte back is inside the call, which matters after a call that never returns.
        report_native_frame((const uint8_t *)frame[1] - 1);
        lowest = frame + 2;
        frame = (void **)frame[0];
    }
}

static void report_java_stack(const ucontext_t *context) {
    if (!thread_current()) return;
    say("\nJava stack, the running method first:\n");
    // Between two sites there is no record of the bytecode index, or of what is inlined.
    const Code *interrupted = code_find(top.pc);
    if (interrupted) {
        say_method("  ", interrupted->method);
        say(" compiled, or a method that it inlines\n");
    }
    Walker walker = walker_start_interrupted(top.pc, (void *)top.frame_pointer);
    for (int i = 0; i < MAX_FRAMES && walker_next(&walker); i++) {
        say_method("  ", walker.method);
        if (walker.bci < 0) {
            say(" native\n");
        } else {
            say(" %s, bci %d, line %d\n", walker.is_compiled ? "compiled" : "interpreted", walker.bci,
                method_line_number(walker.method, walker.bci));
        }
    }
}

static void run_section(void (*section)(const ucontext_t *context), const ucontext_t *context) {
    if (sigsetjmp(next_section, true) == 0) {
        section(context);
    } else {
        say("\n  (the rest is unreadable)\n");
    }
}

// A fault in Java code or the VM is a crash even if the host has a handler, which could do nothing about it.
static bool may_belong_to_host(const siginfo_t *info) {
    const Thread *thread = thread_current();
    const bool was_sent = info->si_code == SI_USER || info->si_code == SI_QUEUE;
    return was_sent || !thread || thread->is_safe || thread->critical_depth || boot_has_stopped();
}

static void on_crash(int number, siginfo_t *info, void *context) {
    if (reporting_thread == gettid()) siglongjmp(next_section, 1);
    if (fault_recover(info, context)) return;
    if (may_belong_to_host(info) && chaining_pass_to_host(number, info, context)) return;
    pid_t nobody = 0;
    while (!atomic_compare_exchange_strong(&reporting_thread, &nobody, gettid())) pause();

    say("\nkiln " KILN_VERSION " crashed with SIG%s", sigabbrev_np(number));
    if (info->si_code > 0) say(" at address %p", info->si_addr);
    say(" in process %d\n", getpid());
    run_section(report_thread, context);
    run_section(report_registers, context);
    run_section(report_foreign_frames, context);
    run_section(report_chained_frames, context);
    run_section(report_java_stack, context);

    chaining_restore_default(number);
    if (host_hooks.abort) host_hooks.abort();
    (void)raise(number);
}

void crash_install(void) {
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++) chaining_install(crash_signals[i], &action);
}
