// The pattern forms of -XX:CompileCommand.
#include "jit/policy/commands.h"

#include <setjmp.h>

#include <cmocka.h>

static Class string;
static Method index_of = {.holder = &string};

static int set_up(void **state) {
    string.name = symbol_from("java/lang/String");
    index_of.name = symbol_from("indexOf");
    index_of.descriptor = symbol_from("(Ljava/lang/String;)I");
    return 0;
}

static bool is_excluded_by(const char *pattern) {
    SCOPED_TEXT(command);
    text_printf(&command, "exclude,%s", pattern);
    assert_null(commands_parse(text_string(&command)));
    return !commands_allow_compiling(&index_of);
}

static void patterns_match(void **state) {
    static const char *const matching[] = {
        "java.lang.String::indexOf",
        "java/lang/String.indexOf",
        "java/lang/String,indexOf",
        "java/lang/String indexOf",
        "java.lang.String.indexOf",
        "*::*",
        "*.*",
        "*String::index*",
        "*lang*::*Of",
        "java.*::indexOf(Ljava/lang/String;)I",
        "*::indexOf (Ljava.lang.String;)",
    };
    static const char *const others[] = {"String::indexOf", "*::index", "*::indexOf(I)I", "*Strin::*", "*::*indexOfs*"};
    for (size_t i = 0; i < COUNT_OF(matching); i++) assert_true(is_excluded_by(matching[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++) assert_false(is_excluded_by(others[i]));
}

static void commands_combine(void **state) {
    assert_null(commands_parse("quiet\ncompileonly,Other::*"));
    assert_false(commands_allow_compiling(&index_of));
    assert_null(commands_parse("compileonly,Other::*\nCompileOnly *::indexOf\ndontinline,*String::*"));
    assert_true(commands_allow_compiling(&index_of));
    assert_false(commands_allow_inlining(&index_of));
    assert_null(commands_parse("print,*::*\noption,*::indexOf,Vectorize\nblackhole,*::indexOf"));
    assert_true(commands_allow_compiling(&index_of));
    assert_false(commands_allow_inlining(&index_of));
    assert_true(commands_want_assembly(&index_of));
    assert_false(commands_force_inlining(&index_of));
    assert_null(commands_parse("inline,*::indexOf"));
    assert_true(commands_force_inlining(&index_of));
    assert_false(commands_want_assembly(&index_of));
    assert_null(commands_parse(NULL));
    assert_true(commands_allow_inlining(&index_of));
}

static void bad_commands_are_explained(void **state) {
    static const char *const bad[] = {"", "exclude", "exclude,String", "exclude,a*b::c", "exclude,a::", "explode,a::b"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) assert_non_null(commands_parse(bad[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match),
        cmocka_unit_test(commands_combine),
        cmocka_unit_test(bad_commands_are_explained),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
