// Checks the blocks, loops, locks and liveness that the builder finds in small methods.
#include "jit/builder/outline.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define BRANCH(opcode, offset) opcode, (uint8_t)((offset) >> 8), (uint8_t)(offset)

static Arena arena;

static const Outline *analyze(const uint8_t *code, size_t length, const ExceptionHandler *handlers, int handler_count) {
    static Class holder;
    Method *method = arena_array(&arena, Method, 1);
    *method = (Method){.holder = &holder, .max_locals = 4, .max_stack = 2, .code = code, .code_length = length};
    method->handlers = handlers;
    method->handler_count = handler_count;
    return outline_analyze(method, &arena);
}

static void nested_loops_know_their_blocks_and_stores(void **state) {
    static const uint8_t code[] = {
        OP_ILOAD_0, BRANCH(OP_IFEQ, 19), // 0
        OP_ILOAD_1, BRANCH(OP_IFEQ, 9),  // 4
        OP_IINC,    1,
        1,          BRANCH(OP_GOTO, -7), // 8
        OP_IINC,    0,
        1,          BRANCH(OP_GOTO, -17), // 14
        OP_ILOAD_2, OP_IRETURN,           // 20
    };
    const Outline *outline = analyze(code, sizeof code, NULL, 0);
    assert_null(outline->refusal);
    const CodeBlock *outer = outline->block_at[0], *inner = outline->block_at[4];
    assert_ptr_equal(outline->block_at[8]->loop, inner);
    assert_ptr_equal(outline->block_at[14]->loop, outer);
    assert_ptr_equal(inner->outer, outer);
    assert_null(outline->block_at[20]->loop);
    assert_int_equal(*inner->stored, 0x2);
    assert_int_equal(*outer->stored, 0x3);
    assert_int_equal(*outline->live[8], 0x7);
    assert_int_equal(*outline->live[20], 0x4);
}

static void a_second_entry_of_a_loop_leads_to_a_copy(void **state) {
    static const uint8_t code[] = {OP_ILOAD_0, BRANCH(OP_IFEQ, 4), OP_NOP, OP_NOP, BRANCH(OP_GOTO, -2)};
    const Outline *outline = analyze(code, sizeof code, NULL, 0);
    assert_null(outline->refusal);
    assert_int_equal(outline->ordered_count, 4);
    const CodeBlock *first = outline_target(outline, outline->ordered[0], 4);
    const CodeBlock *second = outline_target(outline, outline->ordered[0], 5);
    assert_true((first->loop == first && !second->loop) || (second->loop == second && !first->loop));
}

static void a_handler_keeps_its_locals_alive(void **state) {
    static const uint8_t code[] = {OP_ALOAD_0, OP_ARRAYLENGTH, OP_IRETURN, OP_POP, OP_ILOAD_3, OP_IRETURN};
    static const ExceptionHandler handler = {0, 2, 3};
    const Outline *outline = analyze(code, sizeof code, &handler, 1);
    assert_int_equal(*outline->live[0], 0x9);
    assert_int_equal(*outline->live[1], 0x8);
    assert_int_equal(*outline->live[2], 0);
}

static void a_handler_that_covers_itself_is_no_loop(void **state) {
    static const uint8_t code[] = {
        OP_ALOAD_0, OP_MONITORENTER,                                                        // 0
        OP_ALOAD_1, OP_ARRAYLENGTH,  OP_ALOAD_0, OP_MONITOREXIT, OP_IRETURN,                // 2
        OP_ALOAD_1, OP_ARRAYLENGTH,  OP_POP,     OP_ALOAD_0,     OP_MONITOREXIT, OP_ATHROW, // 7
    };
    static const ExceptionHandler handlers[] = {{2, 6, 7}, {7, 12, 7}};
    const Outline *outline = analyze(code, sizeof code, handlers, COUNT_OF(handlers));
    assert_null(outline->refusal);
    assert_null(outline->block_at[7]->loop);
    assert_int_equal(outline->block_at[7]->lock_depth, 1);
    assert_int_equal(outline->max_locks, 1);
}

static void a_lock_taken_on_one_path_is_refused(void **state) {
    static const uint8_t code[] = {OP_ILOAD_0, BRANCH(OP_IFEQ, 5), OP_ALOAD_1, OP_MONITORENTER, OP_RETURN};
    assert_string_equal(analyze(code, sizeof code, NULL, 0)->refusal, "has unbalanced locks");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_know_their_blocks_and_stores),
        cmocka_unit_test(a_second_entry_of_a_loop_leads_to_a_copy),
        cmocka_unit_test(a_handler_keeps_its_locals_alive),
        cmocka_unit_test(a_handler_that_covers_itself_is_no_loop),
        cmocka_unit_test(a_lock_taken_on_one_path_is_refused),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
