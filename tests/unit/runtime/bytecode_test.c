// Decoding, and the table behind it.
#include "runtime/bytecode/bytecode.h"
#include "tests/unit/runtime/assembler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void variants_fold_into_one_opcode(void **state) {
    static const struct {
        const char *code;
        Instruction expected;
    } cases[] = {
        {"iload_2", {OP_ILOAD, .length = 1, .index = 2}},
        {"dstore 200", {OP_DSTORE, .length = 2, .index = 200}},
        {"wide aload 40000", {OP_ALOAD, .length = 4, .index = 40000}},
        {"iinc 3 -1", {OP_IINC, .length = 3, .index = 3, .value = -1}},
        {"wide iinc 300 -300", {OP_IINC, .length = 6, .index = 300, .value = -300}},
        {"iconst_m1", {OP_SIPUSH, .length = 1, .value = -1}},
        {"bipush -128", {OP_SIPUSH, .length = 2, .value = -128}},
        {"sipush -32768", {OP_SIPUSH, .length = 3, .value = -32768}},
        {"ldc2_w long", {OP_LDC, .length = 3, .index = 1}},
        {"goto_w end nop end:", {OP_GOTO, .length = 5, .target = 6}},
        {"jsr_w end end:", {OP_JSR, .length = 5, .target = 5}},
        {"multianewarray [[I 200", {OP_MULTIANEWARRAY, .length = 4, .index = 2, .value = 200}},
        {"caload", {OP_CALOAD, .length = 1, .value = T_CHAR}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        const Method *method = assemble(&arena, "static run()V", 0, 0, cases[i].code);
        Instruction actual = bytecode_decode(method, 0);
        assert_int_equal(actual.opcode, cases[i].expected.opcode);
        assert_int_equal(actual.length, cases[i].expected.length);
        assert_int_equal(actual.index, cases[i].expected.index);
        assert_int_equal(actual.value, cases[i].expected.value);
        assert_int_equal(actual.target, cases[i].expected.target);
        assert_int_equal(bytecode_checked_length(method, 0), actual.length);
    }
}

static void switches_decode_at_every_alignment(void **state) {
    static const char *const switches[] = {"tableswitch .case top .u32 -1 .u32 0 .case end .case top",
                                           "lookupswitch .case top .u32 2 .u32 -1 .case end .u32 0 .case top"};
    for (int variant = 0; variant < 8; variant++) {
        SCOPED_ARENA(arena);
        SCOPED_TEXT(code);
        int bci = variant / 2;
        text_printf(&code, "top: %.*s %s end:", 4 * bci, "nop nop nop ", switches[variant % 2]);
        const Method *method = assemble(&arena, "static run()V", 0, 0, text_string(&code));
        Instruction instruction = bytecode_decode(method, bci);
        assert_int_equal(bci + instruction.length, method->code_length);
        assert_int_equal(bytecode_target_count(&instruction), 3);
        assert_int_equal(instruction.target, 0);
        assert_int_equal(bytecode_switch_case(&instruction, 0).key, -1);
        assert_int_equal(bytecode_switch_case(&instruction, 0).target, method->code_length);
        assert_int_equal(bytecode_switch_case(&instruction, 1).key, 0);
        assert_int_equal(bytecode_target(&instruction, 2), 0);
    }
}

static void malformed_instructions_have_no_length(void **state) {
    static const char *const cases[] = {
        ".u8 202",
        ".u8 17 .u8 0",
        "wide",
        "wide nop nop nop",
        "wide .u8 255 nop nop",
        "wide .u8 132 nop nop nop",
        "tableswitch .u32 0 .u32 0",
        "tableswitch .u32 0 .u32 1 .u32 0",
        "tableswitch .u32 0 .u32 -2147483648 .u32 2147483647",
        "lookupswitch .u32 0 .u32 -1",
        "lookupswitch .u32 0 .u32 536870912",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        assert_int_equal(bytecode_checked_length(assemble(&arena, "static run()V", 0, 0, cases[i]), 0), 0);
    }
}

static void stack_effects_follow_the_pool(void **state) {
    static const struct {
        const char *code;
        StackEffect expected;
    } cases[] = {
        {"lshl", {3, T_LONG}},
        {"ldc string", {0, T_REF}},
        {"getfield A.f:Z", {1, T_INT}},
        {"putfield A.f:D", {3, T_VOID}},
        {"invokestatic A.m:(J[J)F", {3, T_FLOAT}},
        {"invokeinterface A.m:(D)V 3", {3, T_VOID}},
        {"multianewarray [[[I 2", {2, T_REF}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        const Method *method = assemble(&arena, "static run()V", 0, 0, cases[i].code);
        Instruction instruction = bytecode_decode(method, 0);
        StackEffect effect = bytecode_stack_effect(method, &instruction);
        assert_int_equal(effect.popped, cases[i].expected.popped);
        assert_int_equal(effect.pushed, cases[i].expected.pushed);
    }
}

static void folding_keeps_the_stack_effect(void **state) {
    assert_int_equal(OP_JSR_W, 201);
    for (Opcode opcode = 0; opcode < OP_COUNT; opcode++) {
        const OpcodeInfo *info = &opcode_info[opcode], *folded = &opcode_info[info->folded];
        assert_int_equal(folded->folded, info->folded);
        assert_int_equal(folded->traits, info->traits);
        assert_string_equal(folded->pops, info->pops);
        assert_string_equal(folded->pushes, info->pushes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variants_fold_into_one_opcode),         cmocka_unit_test(switches_decode_at_every_alignment),
        cmocka_unit_test(malformed_instructions_have_no_length), cmocka_unit_test(stack_effects_follow_the_pool),
        cmocka_unit_test(folding_keeps_the_stack_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
