// Appends JSON to a text. It avoids printf, which would be most of the cost of an event.
#include "base/json.h"

#include <math.h>
#include <string.h>

#define REPLACEMENT_CHARACTER 0xfffd
// Enough for most events.
#define FIRST_CAPACITY 512

// Most pieces are a few bytes long, so they are written in place. This returns where, with room for `size` of them.
static char *begin_piece(Text *json, size_t size) {
    if (UNLIKELY(json->length + size >= json->capacity)) {
        json->capacity = MAX(2 * (json->length + size + 1), FIRST_CAPACITY);
        json->bytes = memory_resize(json->bytes, json->capacity);
    }
    return json->bytes + json->length;
}

static void end_piece(Text *json, char *end) {
    *end = '\0';
    json->length = (size_t)(end - json->bytes);
}

static void append_char(Text *json, char character) {
    char *end = begin_piece(json, 1);
    *end++ = character;
    end_piece(json, end);
}

// Writes the comma and the key, and leaves room for `size` bytes of value.
static char *begin_value(Text *json, const char *key, size_t size) {
    const size_t key_length = key ? strlen(key) : 0;
    char *end = begin_piece(json, key_length + sizeof ",\"\":" + size);
    if (json->length && end[-1] != '{' && end[-1] != '[' && end[-1] != '\n') *end++ = ',';
    if (!key) return end;
    *end++ = '"';
    end = mempcpy(end, key, key_length);
    return mempcpy(end, "\":", 2);
}

void json_verbatim(Text *json, const char *key, const char *value, size_t length) {
    end_piece(json, mempcpy(begin_value(json, key, length), value, length));
}

static void add_word(Text *json, const char *key, const char *word) {
    json_verbatim(json, key, word, strlen(word));
}

void json_open_object(Text *json, const char *key) {
    add_word(json, key, "{");
}

void json_close_object(Text *json) {
    append_char(json, '}');
}

void json_open_list(Text *json, const char *key) {
    add_word(json, key, "[");
}

void json_close_list(Text *json) {
    append_char(json, ']');
}

void json_boolean(Text *json, const char *key, bool value) {
    add_word(json, key, value ? "true" : "false");
}

void json_flag(Text *json, const char *key, bool value) {
    if (value) json_boolean(json, key, true);
}

void json_null(Text *json, const char *key) {
    add_word(json, key, "null");
}

// Writes value / 10^decimals, without trailing zeros after the point.
static void add_number(Text *json, const char *key, int64_t value, int decimals) {
    char digits[24];
    char *const end = digits + sizeof digits;
    char *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (; decimals > 0; decimals--, rest /= 10)
        if (start != end || rest % 10) *--start = (char)('0' + (rest % 10));
    if (start != end) *--start = '.';
    do {
        *--start = (char)('0' + (rest % 10));
        rest /= 10;
    } while (rest);
    if (value < 0) *--start = '-';
    json_verbatim(json, key, start, (size_t)(end - start));
}

void json_integer(Text *json, const char *key, int64_t value) {
    add_number(json, key, value, 0);
}

void json_decimal(Text *json, const char *key, double value) {
    const double limit = 1e15;
    const double bounded = isfinite(value) ? MAX(-limit, MIN(value, limit)) : 0;
    add_number(json, key, (int64_t)((bounded * 1000) + (bounded < 0 ? -0.5 : 0.5)), 3);
}

void json_millis(Text *json, const char *key, int64_t nanos) {
    add_number(json, key, nanos / 1000, 3);
}

// Reads one sequence of any length, so surrogates and overlong forms get through. A stray byte is consumed alone.
static uint32_t read_sequence(const uint8_t **cursor, const uint8_t *end) {
    const uint8_t *bytes = (*cursor)++;
    if (bytes[0] < 0x80) return bytes[0];
    const int length = __builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4 || length > end - bytes) return REPLACEMENT_CHARACTER;
    uint32_t character = bytes[0] & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return REPLACEMENT_CHARACTER;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    *cursor = bytes + length;
    return character;
}

static uint32_t read_character(const uint8_t **cursor, const uint8_t *end) {
    const uint32_t first = read_sequence(cursor, end);
    if (first < 0xd800 || first > 0xdfff) return first > 0x10ffff ? REPLACEMENT_CHARACTER : first;
    const uint8_t *after = *cursor;
    const uint32_t second = first < 0xdc00 && after < end ? read_sequence(&after, end) : 0;
    if (second < 0xdc00 || second > 0xdfff) return REPLACEMENT_CHARACTER;
    *cursor = after;
    return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

static void append_character(Text *json, uint32_t character) {
    // Some readers end a line at the last three.
    const bool is_control = character < ' ' || (character >= 0x7f && character < 0xa0);
    if (character == '"' || character == '\\') {
        text_printf(json, "\\%c", (char)character);
    } else if (is_control || character == 0x2028 || character == 0x2029) {
        text_printf(json, "\\u%04x", character);
    } else if (character < 0x80) {
        append_char(json, (char)character);
    } else {
        int following = 1 + (character >= 0x800) + (character >= 0x10000);
        append_char(json, (char)((0xff80 >> following) | (character >> (6 * following))));
        while (following-- > 0) append_char(json, (char)(0x80 | ((character >> (6 * following)) & 0x3f)));
    }
}

static bool is_plain(uint8_t byte) {
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

void json_bytes(Text *json, const char *key, const char *bytes, size_t length) {
    add_word(json, key, "\"");
    const uint8_t *cursor = (const uint8_t *)bytes, *end = cursor + length;
    while (cursor < end) {
        char *copy = begin_piece(json, (size_t)(end - cursor));
        while (cursor < end && is_plain(*cursor)) *copy++ = (char)*cursor++;
        end_piece(json, copy);
        if (cursor < end) append_character(json, read_character(&cursor, end));
    }
    append_char(json, '"');
}

void json_string(Text *json, const char *key, const char *string) {
    if (string) json_bytes(json, key, string, strlen(string));
}
