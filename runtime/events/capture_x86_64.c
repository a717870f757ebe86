// Reads a thread's Java stack from a signal handler, at any instruction.
//
// The ordinary walker trusts what it finds, because it runs only where frames are complete. Here the newest compiled
// frame may be half built, an interpreter frame may be linked in before it is filled, and C code may keep no frame
// pointer. So each address is checked before it is believed, the walk ends at the first that fails, and a fault in
// spite of that ends it too. The worst outcome is one sample with a short or wrong stack.
//
// Compiled frames that have called out through a stub are found from their exit frames, as usual. Only those that are
// newer than the top of the slot stack have to be found from the registers.
#include "runtime/events/capture.h"
#include "runtime/events/places.h"
#include "runtime/events/profiler.h"
#include "runtime/frames/frame.h"
#include "runtime/frames/stubs_x86_64.h"
#include "runtime/interpreter/cell.h"

#include <setjmp.h>
#include <string.h>

// How many frames of C may lie between the interrupted instruction and compiled code that made a leaf call.
#define MAX_LEAF_DEPTH 8
// How far to search the stack for such a call, if there is no frame pointer to follow.
#define MAX_SEARCHED_WORDS 2048
#define MAX_NATIVE_FRAME_BYTES (256 * KIB)

#define READS_ANYTHING __attribute__((no_sanitize("address", "undefined")))

// The bounds of the interpreter's handlers, from the linker.
extern const uint8_t handlers_start[] __asm__("__start_kiln_handlers") __attribute__((visibility("hidden")));
extern const uint8_t handlers_end[] __asm__("__stop_kiln_handlers") __attribute__((visibility("hidden")));

static _Thread_local sigjmp_buf *way_out __attribute__((tls_model("initial-exec")));

// A native frame's link to its caller.
typedef struct {
    void *const *return_slot;
    void *const *callers_frame;
} Link;

void profiler_recover_from_fault(void) {
    if (way_out) siglongjmp(*way_out, 1);
}

READS_ANYTHING static bool is_method(const Method *method) {
    const uintptr_t address = (uintptr_t)method;
    if (address < MIB || address >= 2 * GIB || address % sizeof(void *) || !method->holder) return false;
    const uintptr_t offset = address - (uintptr_t)method->holder->methods;
    return offset % sizeof(Method) == 0 && offset / sizeof(Method) < method->holder->method_count;
}

// These return whether the walk goes on.
static bool add_frame(Capture *capture, const Method *method, CapturedFrame frame) {
    capture->is_truncated = capture->frame_count == MAX_CAPTURED_FRAMES;
    if (capture->is_truncated || !is_method(method)) return false;
    frame.method = (uint32_t)(uintptr_t)method;
    capture->frames[capture->frame_count++] = frame;
    return true;
}

static bool add_compiled(Capture *capture, const Code *code, const Method *method, int bci, bool is_inlined) {
    return add_frame(capture, method, (CapturedFrame){0, code->id, bci, code->tier, is_inlined});
}

static bool add_site(Capture *capture, const Code *code, const CodeSite *site) {
    for (uint32_t index = site->scope; index != NO_SCOPE; index = code->scopes[index].caller) {
        const CodeScope *scope = &code->scopes[index];
        if (!add_compiled(capture, code, scope->method, scope->bci, scope->caller != NO_SCOPE)) return false;
    }
    return true;
}

static uint32_t origin_at(const CodeOrigins *table, uint32_t offset) {
    if (!table || !table->range_count) return 0;
    const OriginRange *range = table->ranges;
    for (uint32_t count = table->range_count; count > 1; count -= count / 2)
        if (range[count / 2].offset <= offset) range += count / 2;
    return range->origin;
}

// Code from the cache has no origins, so all that is known there is whose code it is.
static bool add_instruction(Capture *capture, const Code *code, const uint8_t *pc) {
    uint32_t index = origin_at(code->origins, (uint32_t)(pc - code->start));
    if (!index) return add_compiled(capture, code, code->method, -1, false);
    for (; index; index = code->origins->origins[index].caller) {
        const CodeOrigin *origin = &code->origins->origins[index];
        if (!add_compiled(capture, code, origin->method, origin->bci, origin->caller != 0)) return false;
    }
    return true;
}

READS_ANYTHING static const uint8_t *return_address(const JavaStack *stack, void *const *slot) {
    if (*slot != (void *)stub_deoptimize_return) return *slot;
    VEC_EACH (patch, &stack->patched_returns) {
        if (patch->slot == slot) return patch->original;
    }
    return NULL;
}

READS_ANYTHING static Link link_of(void *const *frame) {
    return (Link){frame + 1, frame[0]};
}

static bool is_frame_above(void *const *frame, void *const *below) {
    return (uintptr_t)frame % sizeof(void *) == 0 && (uintptr_t)frame - (uintptr_t)below < MAX_NATIVE_FRAME_BYTES;
}

static bool add_compiled_callers(Capture *capture, const JavaStack *stack, Link link) {
    for (;; link = link_of(link.callers_frame)) {
        const uint8_t *pc = return_address(stack, link.return_slot);
        const Code *code = code_find(pc);
        if (!code) return true;
        const CodeSite *site = code_find_site(code, pc);
        if (!(site ? add_site(capture, code, site) : add_instruction(capture, code, pc - 1))) return false;
    }
}

// Between `push rbp; mov rbp, rsp` and `pop rbp` the frame pointer is the code's own. Outside them it is its caller's.
static Link link_of_interrupted(const Code *code, const uint8_t *pc, void *const *sp, void *const *fp) {
    static const uint8_t ret = 0xc3, vzeroupper_ret[] = {0xc5, 0xf8, 0x77, 0xc3};
    const uint8_t *entry = code->start + code->entry_offset;
    if (pc == entry || *pc == ret || memcmp(pc, vzeroupper_ret, sizeof vzeroupper_ret) == 0) return (Link){sp, fp};
    return link_of(pc == entry + 1 ? sp : fp);
}

// Where the newest compiled frames that the slot stack knows of have called out, or NULL.
READS_ANYTHING static void *const *newest_exit(const JavaStack *stack) {
    const Frame *frame = stack->top_frame;
    for (int depth = 0; frame && depth < MAX_CAPTURED_FRAMES; depth++, frame = frame->caller)
        if (frame->kind == FRAME_EXIT) return frame->stub_frame;
    return NULL;
}

// Finds the call by which compiled code has entered C with no exit frame. The link has no slot if there is none.
READS_ANYTHING static Link find_leaf_call(const JavaStack *stack, void *const *sp, void *const *fp) {
    void *const *exit = newest_exit(stack);
    if (!is_frame_above(fp, sp)) {
        // A library is using the register for something else.
        for (fp = sp; fp < sp + MAX_SEARCHED_WORDS && fp != exit; fp++)
            if (code_find(fp[1]) && is_frame_above(fp[0], fp)) break;
    } else if (code_find(sp[0]) && sp != exit + 1) {
        return (Link){sp, fp};
    }
    for (int depth = 0; depth < MAX_LEAF_DEPTH && fp != exit; depth++, fp = fp[0]) {
        if (code_find(fp[1])) return link_of(fp);
        if (!is_frame_above(fp[0], fp + 2)) break;
    }
    return (Link){0};
}

READS_ANYTHING static int bci_of_cell(const Method *method, const Cell *cell) {
    const Cell *cells = method->cells;
    const uintptr_t offset = (uintptr_t)cell - (uintptr_t)cells;
    const bool is_inside = cells && offset % sizeof(Cell) == 0 && offset / sizeof(Cell) < (size_t)cells_count(cells);
    return is_inside && cell->bci < method->code_length ? cell->bci : -1;
}

// `running_cell` is where the interpreter may be in the top frame, whose own `pc` is stored only at calls.
READS_ANYTHING static void add_slot_stack(Capture *capture, const JavaStack *stack, const Cell *running_cell) {
    for (const Frame *frame = stack->top_frame; frame; frame = frame->caller, running_cell = NULL) {
        bool goes_on = true;
        if (frame->kind == FRAME_EXIT) {
            goes_on = add_compiled_callers(capture, stack, link_of(frame->stub_frame));
        } else if (frame->kind == FRAME_NATIVE) {
            goes_on = add_frame(capture, frame->method, (CapturedFrame){.bci = -1, .tier = NO_TIER});
        } else if (frame->kind == FRAME_INTERPRETED && is_method(frame->method)) {
            const int running_bci = bci_of_cell(frame->method, running_cell);
            const int bci = running_bci >= 0 ? running_bci : bci_of_cell(frame->method, frame->pc);
            goes_on = add_frame(capture, frame->method, (CapturedFrame){.bci = bci});
        }
        if (!goes_on || frame->caller >= frame) return;
    }
}

static bool is_collecting(CollectionKind kind) {
    const CollectorStatistics statistics = heap_statistics(kind);
    return statistics.last_start_nanos > statistics.last_end_nanos;
}

static SampledState state_outside_compiled_code(const Thread *thread, const uint8_t *pc) {
    if (pc >= handlers_start && pc < handlers_end) return STATE_INTERPRETER;
    // Every thread but the collecting one is safe meanwhile.
    if (!thread->is_safe && (is_collecting(COLLECTION_YOUNG) || is_collecting(COLLECTION_FULL))) return STATE_GC;
    if (thread->compiling) return STATE_COMPILER;
    return thread->in_native ? STATE_NATIVE : STATE_VM;
}

static void walk(Capture *capture, const Thread *thread, const greg_t *registers) {
    const JavaStack *stack = &thread->stack;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    void *const *sp = (void *const *)registers[REG_RSP], *const *fp = (void *const *)registers[REG_RBP];
    const Code *code = code_find(pc);
    capture->state = code ? (SampledState)code->tier : state_outside_compiled_code(thread, pc);
    Link link = {0};
    if (code) {
        capture->offset = (int32_t)(pc - code->start);
        if (!add_instruction(capture, code, pc)) return;
        link = link_of_interrupted(code, pc, sp, fp);
    } else if (capture->state == STATE_VM && !thread->is_safe) {
        link = find_leaf_call(stack, sp, fp);
    }
    if (link.return_slot && !add_compiled_callers(capture, stack, link)) return;
    // A handler's first argument, its cell, comes in this register.
    add_slot_stack(capture, stack, capture->state == STATE_INTERPRETER ? (const Cell *)registers[REG_R12] : NULL);
    while (!capture->is_truncated && (stack = stack_caller(stack))) add_slot_stack(capture, stack, NULL);
}

void capture_thread(Capture *capture, const ucontext_t *context) {
    *capture = (Capture){.offset = NO_OFFSET, .state = STATE_VM};
    sigjmp_buf after_fault;
    way_out = &after_fault;
    if (!thread_current()->is_switching && sigsetjmp(after_fault, false) == 0)
        walk(capture, thread_current(), context->uc_mcontext.gregs);
    way_out = NULL;
}
