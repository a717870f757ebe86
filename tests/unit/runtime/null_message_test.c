// The messages of NullPointerExceptions. In each case the last instruction is the one that fails.
#include "runtime/bytecode/bytecode.h"
#include "runtime/bytecode/null_message.h"
#include "tests/unit/runtime/assembler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void expect_message(const char *code, const char *expected) {
    SCOPED_ARENA(arena);
    SCOPED_TEXT(message);
    Method *method = assemble(&arena, "run(J[II)V", 8, 6, code);
    int last = 0;
    for (int bci = 0; bci < (int)method->code_length; bci += bytecode_decode(method, bci).length) last = bci;
    assert_int_equal(null_message_append(&message, method, last), *expected != 0);
    assert_string_equal(text_string(&message), expected);
}

static void expect_thrown(const char *code, const char *expression) {
    SCOPED_TEXT(throwing);
    SCOPED_TEXT(expected);
    text_printf(&throwing, "%s athrow", code);
    text_printf(&expected, "Cannot throw exception because \"%s\" is null", expression);
    expect_message(text_string(&throwing), text_string(&expected));
}

static void actions(void **state) {
    expect_message("aconst_null lconst_0 putfield A.f:J", "Cannot assign field \"f\" because \"null\" is null");
    expect_message("aconst_null iconst_0 baload", "Cannot load from byte/boolean array because \"null\" is null");
    expect_message("aconst_null iconst_0 aload_0 aastore", "Cannot store to object array because \"null\" is null");
    expect_message("invokestatic java/lang/String.m:()[I arraylength",
                   "Cannot read the array length because the return value of \"String.m()\" is null");
    expect_message("aconst_null dup lconst_0 invokevirtual java/lang/StringBuilder.m:([Ljava/lang/StringBuilder;J)V",
                   "Cannot invoke \"java.lang.StringBuilder.m(StringBuilder[], long)\" because \"null\" is null");
    expect_message("new java/lang/NullPointerException dup invokespecial java/lang/NullPointerException.<init>:()V",
                   "");
}

static void locals(void **state) {
    expect_thrown("aload_0", "this");
    expect_thrown("aload_3", "<parameter2>");
    expect_thrown("iload 4 ifeq join aconst_null astore_3 join: aload_3", "<local3>");
    expect_thrown(".local 3 values aload_3 checkcast A", "values");
}

static void chains(void **state) {
    expect_thrown("getstatic p/A.s:[[I aload_3 iload 4 iaload aaload", "p.A.s[<parameter2>[<parameter3>]]");
    expect_thrown("iconst_1 anewarray A iconst_0 ineg aaload", "<array>[...]");
    expect_thrown("aload_0 getfield A.a:LA; getfield A.b:LA; getfield A.c:LA; getfield A.d:LA; getfield A.e:LA;",
                  "a.b.c.d.e");
    expect_message("iload 4 ifeq b aload_3 goto join b: aload_3 join: monitorenter", "Cannot enter synchronized block");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(actions), cmocka_unit_test(locals), cmocka_unit_test(chains)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
