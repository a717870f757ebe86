// The types of a frame's slots. Each case asks about its method's last nop.
#include "runtime/bytecode/bytecode.h"
#include "runtime/bytecode/slot_types.h"
#include "tests/unit/runtime/assembler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MAX_STACK = 6, MAX_LOCALS = 4 };

void *meta_allocate(MetaArena *arena, size_t size) {
    return arena_allocate((Arena *)arena, size);
}

// `expected` has a letter for each local, a bar, and a letter for each slot of the stack.
static void expect_types(const char *signature, const char *code, const char *expected) {
    SCOPED_ARENA(arena);
    Method *method = assemble(&arena, signature, MAX_STACK, MAX_LOCALS, code);
    int place = 0;
    for (int bci = 0; bci < (int)method->code_length; bci += bytecode_decode(method, bci).length)
        if (method->code[bci] == OP_NOP) place = bci;
    BasicType types[MAX_LOCALS + MAX_STACK];
    int depth = slot_types_at(method, place, types);
    char actual[MAX_LOCALS + MAX_STACK + 2] = {[MAX_LOCALS] = '|'};
    for (int i = 0; i < MAX_LOCALS + depth; i++) actual[i + (i >= MAX_LOCALS)] = "-AR???FD??IJ"[types[i]];
    assert_string_equal(actual, expected);
}

static void straight_code(void **state) {
    expect_types("run(JZ)V", "nop return", "AJ-I|");
    expect_types("static run()V", "aconst_null lconst_0 dup2_x1 nop return", "----|J-AJ-");
    expect_types("static run()V", "fconst_0 iconst_0 invokestatic A.m:(I)[I swap nop return", "----|AF");
}

static void overwriting_half_a_long_kills_it(void **state) {
    expect_types("static run(J)V", "aconst_null astore_1 nop return", "-A--|");
    expect_types("static run(J)V", "aconst_null astore_0 nop return", "A---|");
    expect_types("static run(J[I)V", "dconst_0 dstore_1 nop return", "-D--|");
}

static void paths_that_disagree_leave_nothing(void **state) {
    expect_types("static run(I[I[I)V", "iload_0 ifeq join iconst_0 istore_1 aconst_null astore_3 join: nop return",
                 "I-A-|");
    expect_types("static run(I[I)V", "top: nop iconst_0 istore_1 iload_0 ifeq top return", "I---|");
    expect_types("static run(I[I)V",
                 "iload_0 lookupswitch .case join .u32 1 .u32 5 .case five five: fconst_0 fstore_1 join: nop return",
                 "I---|");
}

static void handlers_see_locals_before_each_instruction(void **state) {
    expect_types("static run([I[I)V", ".catch a b h any a: iconst_0 istore_0 iconst_0 istore_1 b: return h: nop athrow",
                 "-A--|A");
    expect_types("static run([I)V",
                 ".catch a b h any a: iconst_0 istore_0 aconst_null astore_0 return b: h: nop athrow", "----|A");
    expect_types("static run(J)V", ".catch a b h any a: iconst_0 istore_1 return b: h: nop athrow", "----|A");
    expect_types("static run()V", ".catch a b h any aconst_null astore_2 a: return b: h: nop athrow", "--A-|A");
}

static void unreachable_code_has_no_effect(void **state) {
    expect_types("static run([I)V", "goto end iconst_0 istore_0 end: nop return", "A---|");
    expect_types("static run([I)V", "return pop nop return", "----|");
}

static void subroutines_return_their_stack_to_their_own_callers(void **state) {
    expect_types("static run()V", "fconst_0 jsr s return s: nop astore_0 ret 0", "----|FR");
    expect_types("static run()V", "jsr s nop return s: astore_0 aconst_null ret 0", "R---|A");
    expect_types("static run()V", "jsr s jsr t nop return s: astore_0 aconst_null ret 0 t: astore_0 iconst_0 ret 0",
                 "R---|AI");
    // The inner subroutine returns from the outer one.
    expect_types("static run()V", "jsr s nop return s: astore_0 jsr t return t: astore_1 fconst_0 ret 0", "RR--|F");
}

static void a_huge_method_with_nested_handlers(void **state) {
    enum { HANDLERS = 8000 };
    SCOPED_TEXT(code);
    for (int i = 0; i < HANDLERS; i++)
        text_printf(&code, ".catch a%d end h%d any a%d: iconst_0 istore_1 aconst_null astore_1 ", i, i, i);
    text_append(&code, "end: return ");
    for (int i = 0; i < HANDLERS; i++) text_printf(&code, "h%d: nop athrow ", i);
    expect_types("static run([I[I)V", text_string(&code), "A---|A");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(straight_code),
        cmocka_unit_test(overwriting_half_a_long_kills_it),
        cmocka_unit_test(paths_that_disagree_leave_nothing),
        cmocka_unit_test(handlers_see_locals_before_each_instruction),
        cmocka_unit_test(unreachable_code_has_no_effect),
        cmocka_unit_test(subroutines_return_their_stack_to_their_own_callers),
        cmocka_unit_test(a_huge_method_with_nested_handlers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
