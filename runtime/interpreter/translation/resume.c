// Lets a frame with a plain operand stack go on from any bytecode index, as deoptimization needs.
//
// Such a frame waits at a cell of its own. To find where that leads, the method is translated again as far as the
// index. The cells that follow expect each deferred value in its source, which compiled code may have dropped as a dead
// local, so the values are copied back there. If the instruction was fused into the one before it, it has no cell to
// start from: it is a store, a branch on one int or a goto, and is done here.
#include "runtime/interpreter/translation/translator.h"

typedef struct ResumePoint {
    Cell cell;
    struct ResumePoint *next;
    Cell *continuation; // NULL for a fused instruction.
    int32_t sources[DEFERRABLE_SLOTS];
} ResumePoint;

static ResumePoint *make_resume_point(Method *method, int bci) {
    ResumePoint *point = meta_array(method->holder->arena, ResumePoint, 1);
    point->cell = (Cell){.operation = DO_RESUME, .bci = bci};
    Translator translator = translator_run(method, bci);
    if (translator.next_bci == bci) point->continuation = method->cells + translator.cell_count;
    for (int position = 0; position < DEFERRABLE_SLOTS; position++) {
        const Source *source = translator_source(&translator, position);
        point->sources[position] = source ? source->slot : NO_SLOT;
    }
    translator_free(&translator);
    return point;
}

Cell *interpreter_resume_point(Method *method, int bci) {
    MethodProfile *profile = profile_of(method);
    for (ResumePoint *point = profile->resume_points; point; point = point->next)
        if (point->cell.bci == bci) return &point->cell;
    ResumePoint *point = make_resume_point(method, bci);
    while (!atomic_compare_exchange_weak(&profile->resume_points, &point->next, point)) {
    }
    return &point->cell;
}

static bool branch_is_taken(Opcode opcode, int32_t value) {
    switch (opcode) {
    case OP_IFEQ: return value == 0;
    case OP_IFNE: return value != 0;
    case OP_IFLT: return value < 0;
    case OP_IFGE: return value >= 0;
    case OP_IFGT: return value > 0;
    default: return value <= 0;
    }
}

// Returns the bytecode index that comes next.
static int run_fused_instruction(Frame *frame) {
    const Instruction instruction = bytecode_decode(frame->method, frame_bci(frame));
    const int next = instruction.bci + instruction.length;
    frame->sp -= opcode_info[instruction.opcode].pop_count;
    if (instruction.opcode == OP_GOTO) return instruction.target;
    if (opcode_has(instruction.opcode, TRAIT_STORES)) {
        frame_locals(frame)[instruction.index] = *frame->sp;
        return next;
    }
    BranchProfile *counts = &cell_of_instruction(frame->method, instruction.bci)[1].branch;
    const bool is_taken = branch_is_taken(instruction.opcode, frame->sp->i);
    ++*(is_taken ? &counts->taken : &counts->not_taken);
    return is_taken ? instruction.target : next;
}

void interpreter_leave_resume_point(Frame *frame) {
    const ResumePoint *point = (const ResumePoint *)frame->pc;
    if (!point->continuation) {
        frame->pc = interpreter_resume_point(frame->method, run_fused_instruction(frame));
        return;
    }
    for (int position = 0; position < DEFERRABLE_SLOTS; position++)
        if (point->sources[position] != NO_SLOT)
            *frame_slot(frame, point->sources[position]) = frame_operands(frame)[position];
    frame->pc = point->continuation;
}
