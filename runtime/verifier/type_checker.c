// Drives the type checker over a class's methods, and reports what it rejects.
//
// A first pass over a method finds where its instructions start, and trusts nothing. The tables that point into the
// code are checked against that. The second pass then carries one frame of types from each instruction to the next.
// Wherever control can arrive from elsewhere, the StackMapTable declares a frame: every way in must be assignable to
// it, and checking goes on from the declared types. So no instruction is visited twice.
#include "runtime/verifier/checker.h"

enum { NO_BCI = -1 };

static void append_location(const Checker *checker) {
    const Method *method = checker->method;
    text_printf(checker->message, "\nException Details:\n  Location:\n    %s.%s%s", checker->klass->name->text,
                method->name->text, method->descriptor->text);
    if (checker->bci == NO_BCI) return;
    Opcode opcode = method->code[checker->bci];
    text_printf(checker->message, " @%d: %s", checker->bci, opcode < OP_COUNT ? opcode_name(opcode) : "<illegal>");
}

_Noreturn static void finish(Checker *checker, Verdict verdict) {
    checker->verdict = verdict;
    longjmp(checker->exit, 1);
}

void checker_reject(Checker *checker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(checker->message, format, arguments);
    va_end(arguments);
    append_location(checker);
    finish(checker, VERDICT_VERIFY_ERROR);
}

void checker_reject_format(Checker *checker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(checker->message, format, arguments);
    va_end(arguments);
    text_printf(checker->message, " in method %s.%s%s", checker->klass->name->text, checker->method->name->text,
                checker->method->descriptor->text);
    finish(checker, VERDICT_FORMAT_ERROR);
}

void checker_reject_type(Checker *checker, const char *problem, VerifyType actual, VerifyType expected) {
    text_append(checker->message, problem);
    append_location(checker);
    text_append(checker->message, "\n  Reason:\n    Type ");
    vt_append(checker->message, actual);
    text_append(checker->message, " is not assignable to ");
    vt_append(checker->message, expected);
    finish(checker, VERDICT_VERIFY_ERROR);
}

bool checker_answer(Checker *checker, Answer answer) {
    if (answer == ANSWER_FAILED) finish(checker, VERDICT_UNANSWERED);
    return answer == ANSWER_YES;
}

static void find_instructions(Checker *checker) {
    const Method *method = checker->method;
    checker->points = arena_array(&checker->method_arena, CodePoint, method->code_length + 1);
    for (checker->bci = 0; checker->bci < (int)method->code_length;) {
        int length = bytecode_checked_length(method, checker->bci);
        if (!length) checker_reject(checker, "Bad instruction");
        checker->points[checker->bci].starts_instruction = true;
        checker->bci += length;
    }
    checker->bci = NO_BCI;
}

static bool starts_instruction(const Checker *checker, uint32_t bci) {
    return bci < checker->method->code_length && checker->points[bci].starts_instruction;
}

static bool is_code_range(const Checker *checker, uint32_t start, uint32_t end) {
    return starts_instruction(checker, start) &&
           (end == checker->method->code_length || starts_instruction(checker, end));
}

static VerifyType caught_type(Checker *checker, const ExceptionHandler *handler) {
    return handler->catch_type ? vt_of_class_entry(checker, handler->catch_type) : VT_CLASS("java/lang/Throwable");
}

static void check_exception_table(Checker *checker) {
    for (int i = 0; i < checker->method->handler_count; i++) {
        const ExceptionHandler *handler = &checker->method->handlers[i];
        if (handler->start >= handler->end || !is_code_range(checker, handler->start, handler->end))
            checker_reject_format(checker, "Illegal exception table range %d to %d", handler->start, handler->end);
        if (!starts_instruction(checker, handler->handler))
            checker_reject_format(checker, "Illegal exception table handler_pc %d", handler->handler);
        if (!vt_is_assignable(checker, caught_type(checker, handler), VT_CLASS("java/lang/Throwable")))
            checker_reject(checker, "Catch type is not a subclass of Throwable in exception handler %d",
                           handler->handler);
        checker->points[handler->start].starts_try = true;
    }
}

static void check_local_variable_table(Checker *checker) {
    enum { ENTRY_SIZE = 10 };
    Attribute table = attribute_find(checker->klass, checker->method->code_attributes, SYMBOL("LocalVariableTable"));
    for (uint32_t offset = 2; offset + ENTRY_SIZE <= table.length; offset += ENTRY_SIZE) {
        uint32_t start = read_u16(table.bytes + offset), end = start + read_u16(table.bytes + offset + 2);
        if (!is_code_range(checker, start, end))
            checker_reject_format(checker, "Illegal local variable table range %u to %u", start, end);
    }
}

void checker_check_handlers(Checker *checker) {
    // Most instructions change nothing that a handler can see.
    const bool is_unchanged = checker->handlers_version == checker->locals_version;
    if (is_unchanged && !checker->points[checker->bci].starts_try) return;
    checker->handlers_version = checker->locals_version;
    for (int i = 0; i < checker->method->handler_count; i++) {
        const ExceptionHandler *handler = &checker->method->handlers[i];
        if (checker->bci < handler->start || checker->bci >= handler->end) continue;
        if (is_unchanged && checker->bci != handler->start) continue;
        VerifyType exception = caught_type(checker, handler);
        type_frame_match(checker, handler->handler, &exception, 1,
                         "Stack map does not match the one at exception handler");
    }
}

static void check_code(Checker *checker) {
    bool is_reached = true;
    for (int bci = 0; bci < (int)checker->method->code_length;) {
        checker->bci = bci;
        if (checker->points[bci].frame) {
            if (is_reached)
                type_frame_match(checker, bci, checker->stack, checker->depth,
                                 "Instruction type does not match stack map at");
            type_frame_adopt(checker, &checker->frames[checker->points[bci].frame - 1]);
        } else if (!is_reached) {
            checker_reject(checker, "Expecting a stack map frame");
        }
        checker_check_handlers(checker);
        Instruction instruction = bytecode_decode(checker->method, bci);
        rules_check_instruction(checker, &instruction);
        is_reached = opcode_falls_through(instruction.opcode);
        bci += instruction.length;
    }
    if (is_reached) checker_reject(checker, "Control flow falls through code end");
}

static void check_method(Checker *checker, const Method *method) {
    checker->method = method;
    find_instructions(checker);
    check_exception_table(checker);
    check_local_variable_table(checker);
    const Signature *signature = vt_parse_signature(checker, &checker->method_arena, method->descriptor);
    checker->result_type = signature->result;
    DeclaredFrame entry = stack_map_table_read(checker, signature);
    checker->locals = arena_array(&checker->method_arena, VerifyType, method->max_locals + 1);
    checker->stack = arena_array(&checker->method_arena, VerifyType, method->max_stack + 1);
    checker->local_count = 0;
    type_frame_adopt(checker, &entry);
    check_code(checker);
    arena_free(&checker->method_arena);
}

// The checker belongs to the caller, since a local of this function would be indeterminate after longjmp.
__attribute__((noinline)) static void check_methods(Checker *checker) {
    if (setjmp(checker->exit)) return;
    for (uint32_t i = 0; i < checker->klass->method_count; i++)
        if (checker->klass->methods[i].kind == METHOD_BYTECODE) check_method(checker, &checker->klass->methods[i]);
}

Verdict type_check_class(Class *klass, const Hierarchy *hierarchy, Text *message) {
    Checker checker = {.klass = klass, .hierarchy = hierarchy, .this_type = vt_named(klass->name), .message = message};
    checker.signatures = arena_array(&checker.class_arena, const Signature *, klass->pool.count);
    check_methods(&checker);
    arena_free(&checker.method_arena);
    arena_free(&checker.class_arena);
    symbols_release(&checker.symbols);
    return checker.verdict;
}
