// The JSON writer: its commas, its numbers, and what it makes of text that is not UTF-8.
#include "base/json.h"

#include <iconv.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void test_structure_and_numbers(void **state) {
    SCOPED_TEXT(json);
    json_open_object(&json, NULL);
    json_open_list(&json, "a");
    json_integer(&json, NULL, INT64_MIN);
    json_decimal(&json, NULL, -0.0405);
    json_decimal(&json, NULL, 10);
    json_decimal(&json, NULL, NAN);
    json_millis(&json, NULL, 1050000);
    json_null(&json, NULL);
    json_close_list(&json);
    json_flag(&json, "no", false);
    json_string(&json, "absent", NULL);
    json_string(&json, "b", "[");
    json_flag(&json, "c", true);
    json_close_object(&json);
    assert_string_equal(json.bytes, "{\"a\":[-9223372036854775808,-0.041,10,0,1.05,null],\"b\":\"[\",\"c\":true}");
}

static void test_strings(void **state) {
    static const struct {
        const char *given, *written;
    } cases[] = {
        {"a\"\\\n\x7f", "a\\\"\\\\\\u000a\\u007f"},       {"\xc0\x80", "\\u0000"},
        {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "é€😀"}, {"\xed\xa0\xbd\xed\xb8\x80", "😀"},
        {"\xed\xb8\x80\xed\xa0\xbdz", "\uFFFD\uFFFDz"},   {"\xe2\x80\xa8", "\\u2028"},
        {"\xff\x80\xe2\x82", "\uFFFD\uFFFD\uFFFD\uFFFD"}, {"\xf7\xbf\xbf\xbf", "\uFFFD"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_TEXT(json);
        SCOPED_TEXT(expected);
        json_string(&json, NULL, cases[i].given);
        text_printf(&expected, "\"%s\"", cases[i].written);
        assert_string_equal(json.bytes, expected.bytes);
    }
}

// Eight bytes are checked at once.
static void test_a_byte_is_escaped_alike_at_any_place(void **state) {
    static const char padding[] = "0123456789abcdefghij";
    const int length = (int)strlen(padding);
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        SCOPED_TEXT(alone);
        json_bytes(&alone, NULL, &(char){(char)byte}, 1);
        for (int place = 0; place < length; place++) {
            char given[sizeof padding];
            memcpy(given, padding, sizeof given);
            given[place] = (char)byte;
            SCOPED_TEXT(json);
            SCOPED_TEXT(expected);
            json_bytes(&json, NULL, given, (size_t)length);
            text_printf(&expected, "\"%.*s%.*s%s\"", place, padding, (int)alone.length - 2, alone.bytes + 1,
                        padding + place + 1);
            assert_string_equal(json.bytes, expected.bytes);
        }
    }
}

static void test_any_bytes_give_utf8(void **state) {
    static const uint8_t alphabet[] = {0,    '\n', '"',  'a',  0x80, 0x9f, 0xa0, 0xbf,
                                       0xc0, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xff};
    iconv_t decoder = iconv_open("UTF-16", "UTF-8");
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char given[8], decoded[256], *to = decoded;
        for (size_t i = 0; i < sizeof given; i++) given[i] = (char)alphabet[rand_r(&seed) % COUNT_OF(alphabet)];
        SCOPED_TEXT(json);
        json_bytes(&json, NULL, given, sizeof given);
        char *from = json.bytes;
        size_t left = json.length, room = sizeof decoded;
        assert_int_equal(iconv(decoder, &from, &left, &to, &room), 0);
        assert_int_equal(strcspn(json.bytes, "\n"), json.length);
    }
    iconv_close(decoder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_structure_and_numbers),
        cmocka_unit_test(test_strings),
        cmocka_unit_test(test_a_byte_is_escaped_alike_at_any_place),
        cmocka_unit_test(test_any_bytes_give_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
