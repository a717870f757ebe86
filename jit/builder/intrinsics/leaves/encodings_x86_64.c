// The leaf functions that read decimal numbers, and that write and read Base64.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/objects/strings.h"

#include <immintrin.h>

enum { MAX_NUMBER_CHARS = 32, MAX_DIGITS = 19, MAX_EXPONENT_DIGITS = 2, SIGNIFICAND_BITS = 53 };

typedef unsigned __int128 Wide;

// Appends digits to `value`, and returns how many. It stops short of an overflow, at a digit.
static int read_digits(const uint16_t **at, uint64_t *value) {
    const uint16_t *start = *at;
    for (; (uint32_t)(**at - '0') <= 9 && *value < leaf_powers_of_ten[MAX_DIGITS - 1]; ++*at)
        *value = *value * 10 + (**at - '0');
    return (int)(*at - start);
}

static bool read_minus(const uint16_t **at) {
    const bool is_minus = **at == '-';
    *at += is_minus || **at == '+';
    return is_minus;
}

// The nearest double to a quotient by ten or more. That of the integers has 62 bits or more, and its last tells whether
// any are left.
static double divide_exactly(uint64_t dividend, uint64_t divisor) {
    if (!(dividend >> SIGNIFICAND_BITS)) return (double)(int64_t)dividend / (double)divisor;
    const int shift = 62 + __builtin_clzll(dividend) - __builtin_clzll(divisor);
    const Wide scaled = (Wide)dividend << shift;
    const uint64_t quotient = scaled / divisor, is_inexact = (uint64_t)scaled != quotient * divisor;
    return (double)(int64_t)(quotient | is_inexact) * __builtin_bit_cast(double, (uint64_t)(1023 - shift) << 52);
}

// It takes a plain number with a 64-bit significand and a 64-bit power of ten, and gives the bits of the nearest
// double.
static int64_t parse_double(const Object *string) {
    const int32_t length = string ? string_length(string) : 0;
    if (!length || length > MAX_NUMBER_CHARS) return LEAF_DECLINED;
    uint16_t text[MAX_NUMBER_CHARS + 1];
    string_get_utf16(string, 0, length, text);
    text[length] = 0;
    const uint16_t *at = text;
    const bool is_negative = read_minus(&at);
    uint64_t digits = 0, exponent = 0;
    const int whole_count = read_digits(&at, &digits),
              fraction_count = *at == '.' ? (at++, read_digits(&at, &digits)) : 0;
    int64_t power = -fraction_count;
    if (*at == 'e' || *at == 'E') {
        at++;
        const bool is_small = read_minus(&at);
        const int count = read_digits(&at, &exponent);
        if (!count || count > MAX_EXPONENT_DIGITS) return LEAF_DECLINED;
        power += is_small ? -(int64_t)exponent : (int64_t)exponent;
    }
    if (at != text + length || !(whole_count + fraction_count) || power < -MAX_DIGITS || power > MAX_DIGITS)
        return LEAF_DECLINED;
    const double size = power < 0 ? divide_exactly(digits, leaf_powers_of_ten[-power])
                                  : (double)((Wide)digits * leaf_powers_of_ten[power]);
    // Negative zero has the bits of LEAF_DECLINED, which is just as good.
    return __builtin_bit_cast(int64_t, is_negative ? -size : size);
}

static bool always(void) {
    return true;
}

#define USES_VBMI __attribute__((target("arch=x86-64-v4,avx512vbmi")))

// A vector holds this many groups of three bytes or four letters.
enum { GROUPS = 16 };

typedef uint8_t Bytes __attribute__((vector_size(4 * GROUPS)));

static const Bytes positions = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43,
                                44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};

static bool has_vbmi(void) {
    return processor_usable_instructions() == INSTRUCTIONS_AVX512 && __builtin_cpu_supports("avx512vbmi");
}

USES_VBMI static uint64_t first_bytes(int64_t count) {
    return _bzhi_u64(UINT64_MAX, count);
}

USES_VBMI static int64_t encode_base64(const Object *bytes, int32_t start, int32_t end, Object *letters,
                                       int32_t letters_start, int32_t is_for_url) {
    const int64_t groups = ((int64_t)end - start) / 3;
    if (groups * 3 != (int64_t)end - start || groups < 0 || groups > INT32_MAX / 4 ||
        !has_range(bytes, 0, start, end - start) || !has_short_range(letters, 0, letters_start, (int32_t)groups * 4) ||
        bytes == letters)
        return LEAF_DECLINED;
    const __m512i alphabet =
        _mm512_loadu_si512(is_for_url ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
                                      : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    // Each group becomes a 24-bit number, from which the letters take the bits at 18, 12, 6 and 0.
    const __m512i spread = (__m512i)(positions / 4 * 3 + 2 - positions % 4);
    const __m512i shifts = (__m512i)(positions / 4 % 2 * 32 + 18 - positions % 4 * 6);
    for (int64_t done = 0; done < groups; done += GROUPS) {
        const int64_t count = MIN(GROUPS, groups - done);
        const __m512i input =
            _mm512_maskz_loadu_epi8(first_bytes(3 * count), ARRAY_ELEMENTS(char, bytes) + start + 3 * done);
        const __m512i values = _mm512_multishift_epi64_epi8(shifts, _mm512_permutexvar_epi8(spread, input));
        _mm512_mask_storeu_epi8(ARRAY_ELEMENTS(char, letters) + letters_start + 4 * done, first_bytes(4 * count),
                                _mm512_permutexvar_epi8(values, alphabet));
    }
    return 0;
}

// What each letter stands for. Any other byte gives one with its top bit set.
USES_VBMI static inline __m512i letter_values(Bytes letters, uint8_t second_last, uint8_t last) {
    const Bytes capital = letters - 'A', small = letters - 'a', digit = letters - '0';
    return (__m512i) ~((~capital & (Bytes)(capital < 26)) | (~(small + 26) & (Bytes)(small < 26)) |
                       (~(digit + 52) & (Bytes)(digit < 10)) | ((uint8_t)~62 & (Bytes)(letters == second_last)) |
                       ((uint8_t)~63 & (Bytes)(letters == last)));
}

// Packs each four values of six bits into three bytes.
USES_VBMI static inline __m512i pack_values(__m512i values) {
    const __m512i pairs = _mm512_maddubs_epi16(values, _mm512_set1_epi16(1 << 8 | 1 << 6));
    const __m512i numbers = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 1 << 12));
    return _mm512_permutexvar_epi8((__m512i)(positions / 3 * 4 + 2 - positions % 3), numbers);
}

// Decodes whole groups up to the first with any other byte, and returns how many bytes that gave. It may stop
// sooner, since the library calls it again for the rest.
USES_VBMI static int64_t decode_base64(const Object *letters, int32_t start, int32_t end, Object *bytes,
                                       int32_t bytes_start, int32_t is_for_url) {
    if (end < start || !has_range(letters, 0, start, end - start) || !has_range(bytes, 0, bytes_start, 0) ||
        bytes == letters)
        return LEAF_DECLINED;
    const int64_t groups = MIN(end - start, (int32_t)MAX_BYTES_AT_ONCE) / 4;
    const int64_t room = (array_length(bytes) - bytes_start) / 3;
    const uint8_t second_last = is_for_url ? '-' : '+', last = is_for_url ? '_' : '/';
    const __m512i low_table = letter_values(positions, second_last, last);
    const __m512i high_table = letter_values(positions + (uint8_t)sizeof(Bytes), second_last, last);
    const char *from = ARRAY_ELEMENTS(char, letters) + start;
    char *to = ARRAY_ELEMENTS(char, bytes) + bytes_start;
    for (int64_t done = 0;; done += GROUPS) {
        const __m512i input = LIKELY(groups - done >= GROUPS)
                                  ? _mm512_loadu_si512(from + 4 * done)
                                  : _mm512_maskz_loadu_epi8(first_bytes(4 * (groups - done)), from + 4 * done);
        const __m512i values = _mm512_permutex2var_epi8(low_table, input, high_table);
        const uint64_t others = _mm512_movepi8_mask(values | input);
        if (LIKELY(!others && done + GROUPS <= room)) {
            _mm512_mask_storeu_epi8(to + 3 * done, first_bytes(3L * GROUPS), pack_values(values));
            continue;
        }
        const int64_t count = (int64_t)_tzcnt_u64(others) / 4;
        if (done + count > room) return LEAF_DECLINED;
        _mm512_mask_storeu_epi8(to + 3 * done, first_bytes(3 * count), pack_values(values));
        return 3 * (done + count);
    }
}

const MachineLeaf leaf_parse_double = {parse_double, always, .may_decline = true};
const MachineLeaf leaf_encode_base64 = {encode_base64, has_vbmi, .writes = true, .skips_receiver = true};
const MachineLeaf leaf_decode_base64 = {decode_base64, has_vbmi, .writes = true, .skips_receiver = true};
