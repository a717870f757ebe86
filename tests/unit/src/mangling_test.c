// The spelling of names in JNI's function names.
#include "src/jni/jni_internal.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void special_characters_are_escaped(void **state) {
    static const char *const cases[][2] = {
        {"java/lang/Object", "java_lang_Object"},
        {"a_b$C4", "a_1b_00024C4"},
        {"[Lp/Q;I", "_3Lp_Q_2I"},
        {"\xc3\xa9\xe2\x82\xac\xc0\x80", "_000e9_020ac_00000"},
        {"\xed\xa0\xbd\xed\xb8\x80", "_0d83d_0de00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_TEXT(text);
        assert_true(native_append_mangled(&text, cases[i][0], strlen(cases[i][0])));
        assert_string_equal(text_string(&text), cases[i][1]);
    }
}

static void a_digit_that_reads_as_an_escape_is_refused(void **state) {
    SCOPED_TEXT(text);
    assert_false(native_append_mangled(&text, "a/1b", 4));
    assert_false(native_append_mangled(&text, "0a", 2));
    assert_true(native_append_mangled(&text, "a/4b", 4));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_characters_are_escaped),
        cmocka_unit_test(a_digit_that_reads_as_an_escape_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
