// One large stack that threads borrow in turn.
#include "jit/policy/spare_stack.h"

#include "base/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

static atomic_flag is_taken = ATOMIC_FLAG_INIT;
// The rest belongs to the thread that has taken it.
static void *stack;
static ucontext_t caller, callee;
static void (*pending_function)(const void *argument);
static const void *pending_argument;

static void run_pending(void) {
    pending_function(pending_argument);
}

static void *map_stack(void) {
    void *pages = pages_allocate(COMPILER_STACK_BYTES);
    if (pages) mprotect(pages, PAGE_BYTES, PROT_NONE);
    return pages;
}

bool spare_stack_try_call(void (*function)(const void *argument), const void *argument) {
    if (atomic_flag_test_and_set(&is_taken)) return false;
    if (!stack) stack = map_stack();
    const bool has_stack = stack;
    if (has_stack) {
        pending_function = function;
        pending_argument = argument;
        getcontext(&callee);
        callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = COMPILER_STACK_BYTES};
        callee.uc_link = &caller;
        makecontext(&callee, run_pending, 0);
        swapcontext(&caller, &callee);
    }
    atomic_flag_clear(&is_taken);
    return has_stack;
}
