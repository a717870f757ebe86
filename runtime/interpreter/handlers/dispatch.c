// Starts and resumes the interpreter.
#include "base/flags.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/handlers/handler.h"
#include "runtime/objects/exceptions.h"

// The accumulator is lost, so the first operation takes its operands from their slots.
HANDLER(handler_resume) {
    thread = thread_current(); // A continuation may have moved.
    if (UNLIKELY(thread->exception)) interpreter_unwind(thread);
    frame = thread->stack.top_frame;
    pc = frame->pc;
    GO(table->of[pc->operation & ~(FORM_A | FORM_B)]);
}

TAIL(handler_null_pointer) {
    LEAVING(throw_null_pointer());
}

TAIL(handler_initialize_class) {
    SLOWLY(class_initialize((Class *)last));
}

TAIL(handler_quicken) {
    SLOWLY(interpreter_quicken(frame));
}

// clang-format off
UNARY(RESOLVE, GO(handler_quicken))
PLAIN(RESUME, frame->pc = pc; interpreter_leave_resume_point(frame); GO(handler_resume))
PLAIN(LEAVE, return)
PLAIN(LABEL, )
// clang-format on

static const Handlers handlers = {{
#define TABLE_ENTRY(form_name, name) [DO_##name + FORM_##form_name] = do_##name##_##form_name,
#define OPERATION(name, length, forms) FORMS_##forms(TABLE_ENTRY, name)
#include "runtime/interpreter/operations.def"
#undef OPERATION
}};

void interpreter_run(Thread *thread) {
    handler_resume(NULL, NULL, 0, thread, &handlers, flags.UseCompiler, 0);
}
