// Reading descriptors, and telling well-formed names and descriptors from others.
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/syntax.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void a_parenthesis_in_a_class_name_does_not_end_the_parameters(void **state) {
    const Symbol *descriptor = symbol_from("(JLa)b;[DD)[La)b;");
    assert_int_equal(descriptor_parameter_slots(descriptor), 6);
    assert_string_equal(descriptor_result(descriptor), "[La)b;");
}

static void class_names_lose_only_an_outer_wrapping(void **state) {
    assert_string_equal(descriptor_class_name(NULL, "Ljava/lang/String;I)V")->text, "java/lang/String");
    assert_string_equal(descriptor_class_name(NULL, "[[Ljava/lang/String;I)V")->text, "[[Ljava/lang/String;");
    assert_string_equal(descriptor_class_name(NULL, "[II)V")->text, "[I");
}

static void methods_are_spelled_as_in_source(void **state) {
    SCOPED_TEXT(text);
    descriptor_append_method(&text, "p.Q", symbol_from("run"), symbol_from("(Z[[Ljava/lang/String;J)V"));
    assert_string_equal(text_string(&text), "void p.Q.run(boolean, java.lang.String[][], long)");
}

static void letters_and_types_correspond(void **state) {
    for (BasicType type = T_BOOLEAN; type < T_COUNT; type++) assert_int_equal(descriptor_type(type_letter(type)), type);
    assert_int_equal(descriptor_type('['), T_REF);
    assert_int_equal(descriptor_type('V'), T_VOID);
}

static void grammars_accept_and_reject(void **state) {
    static const struct {
        Syntax syntax;
        const char *legal[5], *illegal[9];
    } cases[] = {
        {SYNTAX_FIELD_NAME, {"a", "<x>", "1 -"}, {"", "a.b", "a/b", "a;", "["}},
        {SYNTAX_METHOD_NAME, {"a-b", "<init>", "<clinit>"}, {"", "<x>", "a>", "a/b"}},
        {SYNTAX_CLASS_NAME, {"a", "a/b", "[I", "[[La/b;"}, {"", "/a", "a/", "a//b", "a.b", "La;", "[", "[V"}},
        {SYNTAX_FIELD_DESCRIPTOR, {"I", "La;", "[[Z"}, {"", "V", "II", "L;", "La", "Q", "()V"}},
        {SYNTAX_METHOD_DESCRIPTOR, {"()V", "(I[JLa;)La;"}, {"", "(", "()", "(V)V", "()VV", "()[V", "I"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (const char *const *text = cases[i].legal; *text; text++) {
            assert_true(syntax_matches(cases[i].syntax, symbol_from(*text), false));
        }
        for (const char *const *text = cases[i].illegal; *text; text++) {
            assert_false(syntax_matches(cases[i].syntax, symbol_from(*text), false));
        }
    }
    assert_false(syntax_matches(SYNTAX_METHOD_NAME, symbol_from("a-b"), true));
}

static void arrays_have_at_most_255_dimensions(void **state) {
    char text[MAX_ARRAY_DIMENSIONS + 2];
    memset(text, '[', sizeof text);
    text[sizeof text - 1] = 'I';
    assert_false(syntax_matches(SYNTAX_FIELD_DESCRIPTOR, symbol_intern(text, sizeof text), false));
    assert_true(syntax_matches(SYNTAX_FIELD_DESCRIPTOR, symbol_intern(text + 1, sizeof text - 1), false));
}

#define IS_UTF8(literal, allows_overlong) \
    syntax_is_utf8((const uint8_t *)(literal), sizeof(literal) - 1, allows_overlong)

static void utf8_must_be_the_modified_kind(void **state) {
    assert_true(IS_UTF8("a\xc0\x80\xc3\xa9\xed\xa0\x80", false));
    assert_false(IS_UTF8("a\0b", false));
    assert_false(IS_UTF8("\xf0\x9f\x98\x80", false));
    assert_false(IS_UTF8("\xe2\x82", false));
    assert_false(IS_UTF8("\xc1\x81", false));
    assert_true(IS_UTF8("\xc1\x81", true));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parenthesis_in_a_class_name_does_not_end_the_parameters),
        cmocka_unit_test(class_names_lose_only_an_outer_wrapping),
        cmocka_unit_test(methods_are_spelled_as_in_source),
        cmocka_unit_test(letters_and_types_correspond),
        cmocka_unit_test(grammars_accept_and_reject),
        cmocka_unit_test(arrays_have_at_most_255_dimensions),
        cmocka_unit_test(utf8_must_be_the_modified_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
