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
#define MAX_LEAF_DEPTH 10
// How far to search the stack for such a call, if there is no frame pointer to follow.
#define MAX_SEARCHED_WORDS 16384
#define MAX_NATIVE_FRAME_BYTES (256 * KIB)

#define READS_ANYTHING __attribute__((no_sanitize("address", "undefined")))

// The bounds of the interpreter's handlers and of all of the VM's code, from the linker.
#define LINKER_SYMBOL(name) __asm__(name) __attribute__((visibility("hidden")))
extern const uint8_t handlers_start[] LINKER_SYMBOL("__start_kiln_handlers");
extern const uint8_t handlers_end[] LINKER_SYMBOL("__stop_kiln_handlers");
extern const uint8_t library_start[] LINKER_SYMBOL("__ehdr_start");
extern const uint8_t library_code_end[] LINKER_SYMBOL("_etext");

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

static bool is_own_code(const uint8_t *pc) {
    return (pc > library_start && pc < library_code_end) || code_find(pc);
}

// Follows the VM's own frames upwards. Returns whether they make sense, and sets the link if compiled code called them.
READS_ANYTHING static bool follow_own_frames(void *const *frame, void *const *exit, Link *link) {
    for (int depth = 0; depth < MAX_LEAF_DEPTH && frame != exit; depth++, frame = frame[0]) {
        if (!is_frame_above(frame[0], frame + 2) || !is_own_code(frame[1])) return false;
        if (!code_find(frame[1])) continue;
        *link = link_of(frame);
        break;
    }
    return true;
}

// Of the calls that compiled code makes, only these have no site.
static bool is_return_from_leaf(const void *pc) {
    const Code *code = code_find(pc);
    return code && !code_find_site(code, pc);
}

// Finds the call by which compiled code has entered C with no exit frame. The link has no slot if there is none.
READS_ANYTHING static Link find_leaf_call(const JavaStack *stack, void *const *sp, void *const *fp) {
    if (is_return_from_leaf(sp[0])) return (Link){sp, fp};
    void *const *exit = newest_exit(stack);
    Link link = {0};
    if (is_frame_above(fp, sp) && follow_own_frames(fp, exit, &link)) return link;
    // A library is using the frame pointer for something else, so any two words may be the nearest frame of ours.
    for (fp = sp; fp < sp + MAX_SEARCHED_WORDS; fp++)
        if (follow_own_frames(fp, exit, &link)) break;
    return link;
}

READS_ANYTHING static int bci_of_cell(const Method *method, const Cell *cell) {
    const Cell *cells = method->cells;
    const uintptr_t offset = (uintptr_t)cell - (uintptr_t)cells;
    if (!cells || !cell || offset % sizeof(Cell) || offset / sizeof(Cell) >= (size_t)cells_count(cells)) return -1;
    return cell->bci < method->code_length ? cell->bci : -1;
}

// `running_cell` is where the interpreter may be in the top frame, whose own `pc` is stored only at calls.
READS_ANYTHING static bool add_slot_stack(Capture *capture, const JavaStack *stack, const Cell *running_cell) {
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
        if (!goes_on || frame->caller >= frame) return false;
    }
    return true;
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

static void walk(Capture *capture, const Thread *thread, const greg_t *registers, bool seeks_leaf_call) {
    const JavaStack *stack = &thread->stack;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    void *const *sp = (void *const *)registers[REG_RSP], *const *fp = (void *const *)registers[REG_RBP];
    const Code *code = code_find(pc);
    capture->state = code ? (SampledState)code->tier : state_outside_compiled_code(thread, pc);
    if (thread->is_switching) return;
    Link link = {0};
    if (code) {
        capture->offset = (int32_t)(pc - code->start);
        if (!add_instruction(capture, code, pc)) return;
        link = link_of_interrupted(code, pc, sp, fp);
    } else if (seeks_leaf_call && capture->state == STATE_VM && !thread->is_safe) {
        link = find_leaf_call(stack, sp, fp);
    }
    if (link.return_slot && !add_compiled_callers(capture, stack, link)) return;
    // A handler's first argument, its cell, comes in this register.
    const Cell *cell = capture->state == STATE_INTERPRETER ? (const Cell *)registers[REG_R12] : NULL;
    for (; stack && add_slot_stack(capture, stack, cell); cell = NULL) stack = stack_caller(stack);
}

void capture_thread(Capture *capture, const ucontext_t *context) {
    *capture = (Capture){.offset = NO_OFFSET, .state = STATE_VM};
    sigjmp_buf after_fault;
    way_out = &after_fault;
    // The search for a leaf call may run off the end of a shallow stack, whose Java frames are still worth having.
    for (volatile int attempt = 0; attempt < 2 && !capture->frame_count; attempt++) {
        if (sigsetjmp(after_fault, false) != 0) continue;
        walk(capture, thread_current(), context->uc_mcontext.gregs, attempt == 0);
        break;
    }
    way_out = NULL;
}
