// A frame with a plain operand stack can go on from each instruction, whatever the cells have made of it.
#include "runtime/interpreter/interpreter.h"
#include "tests/unit/runtime/assembler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAX_STACK = 4, MAX_LOCALS = 3, DEAD = 0x5eed, STACK_SLOTS = 64 };

// As compiled code leaves it, with nothing in the locals that the bytecode will not read.
typedef struct {
    int bci;
    int64_t locals[MAX_LOCALS];
    int depth;
    int64_t stack[MAX_STACK];
    int32_t result;
} State;

static Method *make_method(Arena *arena) {
    Method *method = assemble(arena, "static run(II)I", MAX_STACK, MAX_LOCALS,
                              "iload_0 iload_1 iconst_3 imul iadd istore_2 iload_2 i2l lconst_0 lcmp ifge end "
                              "iinc 2 100 goto end end: iload_2 dup iadd ireturn");
    method->holder->arena = meta_arena_new();
    method->result_type = T_INT;
    interpreter_prepare(method);
    return method;
}

static int32_t resume(Method *method, const State *state) {
    static Thread thread;
    Value slots[STACK_SLOTS];
    thread.stack = (JavaStack){.slots = slots};
    const Frame *entry = frame_push_boundary(&thread.stack, FRAME_ENTRY, NULL);
    Frame *frame = frame_push(&thread.stack, FRAME_INTERPRETED, method, entry->sp);
    frame->pc = interpreter_resume_point(method, state->bci);
    for (int i = 0; i < MAX_LOCALS; i++) frame_locals(frame)[i].j = state->locals[i];
    for (int i = 0; i < state->depth; i++) (frame->sp++)->j = state->stack[i];
    current_thread = &thread;
    interpreter_run(&thread);
    return frame_operands(entry)->i;
}

static void every_instruction(void **unused) {
    static const State states[] = {
        {0, {1, -2, DEAD}, 0, {0}, 190},
        {1, {DEAD, -2, DEAD}, 1, {1}, 190},
        {2, {DEAD, DEAD, DEAD}, 2, {1, -2}, 190},
        {3, {DEAD, DEAD, DEAD}, 3, {1, -2, 3}, 190},
        {4, {DEAD, DEAD, DEAD}, 2, {1, -6}, 190},
        {5, {DEAD, DEAD, DEAD}, 1, {-5}, 190},
        {6, {DEAD, DEAD, -5}, 0, {0}, 190},
        {7, {DEAD, DEAD, -5}, 1, {-5}, 190},
        {8, {DEAD, DEAD, -5}, 2, {-5, DEAD}, 190},
        {9, {DEAD, DEAD, -5}, 4, {-5, DEAD, 0, DEAD}, 190},
        {10, {DEAD, DEAD, -5}, 1, {-1}, 190},
        {10, {DEAD, DEAD, 4}, 1, {1}, 8},
        {13, {DEAD, DEAD, -5}, 0, {0}, 190},
        {16, {DEAD, DEAD, 95}, 0, {0}, 190},
        {19, {DEAD, DEAD, 95}, 0, {0}, 190},
        {20, {DEAD, DEAD, DEAD}, 1, {95}, 190},
        {21, {DEAD, DEAD, DEAD}, 2, {95, 95}, 190},
        {22, {DEAD, DEAD, DEAD}, 1, {190}, 190},
    };
    SCOPED_ARENA(arena);
    Method *method = make_method(&arena);
    for (size_t i = 0; i < COUNT_OF(states); i++) assert_int_equal(resume(method, &states[i]), states[i].result);
}

// Otherwise the next compile would leave out the same path.
static void a_fused_branch_is_counted(void **unused) {
    SCOPED_ARENA(arena);
    Method *method = make_method(&arena);
    resume(method, &(State){.bci = 10, .depth = 1, .stack = {1}});
    assert_int_equal(profile_branch(method, 10).taken, 1);
    assert_int_equal(profile_branch(method, 10).not_taken, 0);
}

int main(void) {
    CHECK(method_area_initialize());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction),
        cmocka_unit_test(a_fused_branch_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
