// The leaf function that reads decimal numbers.
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/objects/strings.h"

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

const MachineLeaf leaf_parse_double = {parse_double, always, .may_decline = true};
