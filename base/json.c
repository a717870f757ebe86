// Writes JSON's numbers and strings. It avoids printf, which would be most of the cost of an event.
#include "base/json.h"

#include <math.h>

#define REPLACEMENT_CHARACTER 0xfffd
// Enough for most events.
#define FIRST_CAPACITY 512

void json_grow(Text *json, size_t extra) {
    json->capacity = MAX(2 * (json->length + extra + 1), FIRST_CAPACITY);
    json->bytes = memory_resize(json->bytes, json->capacity);
}

static char *write_digits(char *end, uint64_t value) {
    char *last = end;
    for (uint64_t bound = 10; value >= bound; bound *= 10) last++;
    for (char *digit = last; digit > end; digit--, value /= 10) *digit = (char)('0' + (value % 10));
    *end = (char)('0' + value);
    return last + 1;
}

void json_finish_number(Text *json, char *end, int64_t value, bool is_in_thousandths) {
    const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0) *end++ = '-';
    end = write_digits(end, is_in_thousandths ? magnitude / 1000 : magnitude);
    if (is_in_thousandths && magnitude % 1000) {
        // The leading 1 keeps the fraction's zeros, and gives way to the point.
        char *point = end;
        end = write_digits(point, 1000 + (magnitude % 1000));
        *point = '.';
        while (end[-1] == '0') end--;
    }
    json_end_piece(json, end);
}

int64_t json_thousandths(double value) {
    const double limit = 1e15;
    const double bounded = isfinite(value) ? MAX(-limit, MIN(value, limit)) : 0;
    return (int64_t)((bounded * 1000) + (bounded < 0 ? -0.5 : 0.5));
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
        json_append(json, (char)character);
    } else {
        int following = 1 + (character >= 0x800) + (character >= 0x10000);
        json_append(json, (char)((0xff80 >> following) | (character >> (6 * following))));
        while (following-- > 0) json_append(json, (char)(0x80 | ((character >> (6 * following)) & 0x3f)));
    }
}

// Whether each of eight bytes is printable ASCII, and neither a quote nor a backslash.
static bool is_plain_word(uint64_t bytes) {
    const uint64_t ones = UINT64_MAX / 0xff;
    const uint64_t control = bytes - (' ' * ones), beyond_ascii = bytes | (bytes + ones);
    const uint64_t quote = (bytes ^ ('"' * ones)) - ones, backslash = (bytes ^ ('\\' * ones)) - ones;
    return !((control | beyond_ascii | quote | backslash) & (0x80 * ones));
}

static bool is_plain(uint8_t byte) {
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

// Copies up to the first byte that is not plain, and returns where that is.
static const uint8_t *copy_plain(Text *json, const uint8_t *cursor, const uint8_t *end) {
    char *copy = json_begin_piece(json, (size_t)(end - cursor));
    for (uint64_t word; end - cursor >= (ptrdiff_t)sizeof word; cursor += sizeof word) {
        memcpy(&word, cursor, sizeof word);
        if (!is_plain_word(word)) break;
        copy = mempcpy(copy, &word, sizeof word);
    }
    while (cursor < end && is_plain(*cursor)) *copy++ = (char)*cursor++;
    json_end_piece(json, copy);
    return cursor;
}

void json_finish_string(Text *json, char *end, const char *bytes, size_t length) {
    *end = '"';
    json_end_piece(json, end + 1);
    const uint8_t *cursor = (const uint8_t *)bytes, *limit = cursor + length;
    while ((cursor = copy_plain(json, cursor, limit)) < limit) append_character(json, read_character(&cursor, limit));
    json_append(json, '"');
}
