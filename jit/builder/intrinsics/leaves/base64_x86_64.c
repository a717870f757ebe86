// The leaf functions that write and read Base64, in groups of three bytes and four letters.
//
// With AVX-512's byte permutations, a letter or its value is looked up in a table. With AVX2, it is computed.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <immintrin.h>
#include <pthread.h>
#include <string.h>

#define USES_VBMI __attribute__((target("arch=x86-64-v4,avx512vbmi")))

// How many groups a vector holds.
enum { NARROW_GROUPS = 8, WIDE_GROUPS = 16 };
enum { LETTER_COUNT = 64, NOT_A_LETTER = 0x80 };

typedef int8_t NarrowBytes __attribute__((vector_size(4 * NARROW_GROUPS)));
typedef uint32_t NarrowWords __attribute__((vector_size(4 * NARROW_GROUPS)));
typedef uint8_t WideBytes __attribute__((vector_size(4 * WIDE_GROUPS)));

static const WideBytes positions = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
                                    32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
                                    48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};

typedef struct {
    int8_t letters[LETTER_COUNT + 1];
    uint8_t values[2 * LETTER_COUNT]; // By ASCII code.
} Alphabet;

// The second is for URLs.
static Alphabet alphabets[] = {{"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"},
                               {"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"}};
static bool has_vbmi;

static void prepare_once(void) {
    has_vbmi = processor_usable_instructions() == INSTRUCTIONS_AVX512 && __builtin_cpu_supports("avx512vbmi");
    for (Alphabet *alphabet = alphabets; alphabet < alphabets + 2; alphabet++) {
        memset(alphabet->values, NOT_A_LETTER, sizeof alphabet->values);
        for (int value = 0; value < LETTER_COUNT; value++) alphabet->values[alphabet->letters[value]] = value;
    }
}

static bool prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    return processor_usable_instructions() >= INSTRUCTIONS_AVX2;
}

USES_VBMI static uint64_t first_bytes(int64_t count) {
    return _bzhi_u64(UINT64_MAX, count);
}

USES_VBMI static void encode_widely(const Alphabet *alphabet, const char *from, char *to, int64_t groups) {
    const __m512i letters = _mm512_loadu_si512(alphabet->letters);
    // Each group becomes a 24-bit number, from which the letters take the bits at 18, 12, 6 and 0.
    const __m512i spread = (__m512i)(positions / 4 * 3 + 2 - positions % 4);
    const __m512i shifts = (__m512i)(positions / 4 % 2 * 32 + 18 - positions % 4 * 6);
    for (int64_t done = 0; done < groups; done += WIDE_GROUPS) {
        const int64_t count = MIN(WIDE_GROUPS, groups - done);
        const __m512i input = _mm512_maskz_loadu_epi8(first_bytes(3 * count), from + 3 * done);
        const __m512i values = _mm512_multishift_epi64_epi8(shifts, _mm512_permutexvar_epi8(spread, input));
        _mm512_mask_storeu_epi8(to + 4 * done, first_bytes(4 * count), _mm512_permutexvar_epi8(values, letters));
    }
}

USES_AVX2 static inline void encode_vector(int8_t second_last, int8_t last, const char *from, char *to) {
    // The halves overlap, so that the second ends with the last group.
    const __m256i input = _mm256_loadu2_m128i((const __m128i_u *)(from + 8), (const __m128i_u *)from);
    const NarrowWords numbers = (NarrowWords)_mm256_shuffle_epi8(
        input, _mm256_setr_epi8(2, 1, 0, -1, 5, 4, 3, -1, 8, 7, 6, -1, 11, 10, 9, -1, 6, 5, 4, -1, 9, 8, 7, -1, 12, 11,
                                10, -1, 15, 14, 13, -1));
    const NarrowBytes values = (NarrowBytes)(numbers >> 18 | (numbers >> 4 & 63 << 8) | (numbers << 10 & 63 << 16) |
                                             (numbers << 24 & 63 << 24));
    // The capitals are range 0, the small letters range 1, and each later value is a range of its own.
    const NarrowBytes ranges = (NarrowBytes)_mm256_subs_epu8((__m256i)values, _mm256_set1_epi8(51)) - (values > 25);
    const int8_t digit = '0' - 52;
    const __m128i offsets = _mm_setr_epi8('A', 'a' - 26, digit, digit, digit, digit, digit, digit, digit, digit, digit,
                                          digit, (char)(second_last - 62), (char)(last - 63), 0, 0);
    const NarrowBytes letters =
        values + (NarrowBytes)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(offsets), (__m256i)ranges);
    memcpy(to, &letters, sizeof letters);
}

USES_AVX2 static void encode_narrowly(const Alphabet *alphabet, const char *from, char *to, int64_t groups) {
    const int8_t second_last = alphabet->letters[62], last = alphabet->letters[63];
    if (groups < NARROW_GROUPS) {
        char buffer[sizeof(NarrowBytes)] = {0};
        memcpy(buffer, from, 3 * groups);
        encode_vector(second_last, last, buffer, buffer);
        memcpy(to, buffer, 4 * groups);
        return;
    }
    // The last vector may do some groups again.
    const int64_t final = groups - NARROW_GROUPS;
    for (int64_t done = 0; done < final; done += NARROW_GROUPS)
        encode_vector(second_last, last, from + 3 * done, to + 4 * done);
    encode_vector(second_last, last, from + 3 * final, to + 4 * final);
}

static int64_t encode_base64(const Object *bytes, int32_t start, int32_t end, Object *letters, int32_t letters_start,
                             int32_t is_for_url) {
    const int64_t groups = ((int64_t)end - start) / 3;
    if (groups * 3 != (int64_t)end - start || groups < 0 || groups > INT32_MAX / 4 ||
        !has_range(bytes, 0, start, end - start) || !has_short_range(letters, 0, letters_start, (int32_t)groups * 4) ||
        bytes == letters)
        return LEAF_DECLINED;
    (has_vbmi ? encode_widely : encode_narrowly)(&alphabets[is_for_url != 0], ARRAY_ELEMENTS(char, bytes) + start,
                                                 ARRAY_ELEMENTS(char, letters) + letters_start, groups);
    return 0;
}

// These multipliers join each two values of six bits, and then each two of those pairs.
enum { JOIN_VALUES = 1 << 8 | 1 << 6, JOIN_PAIRS = 1 << 16 | 1 << 12 };

// This and the next decode groups up to the first with a byte that is no letter, and return how many.
USES_VBMI static int64_t decode_widely(const Alphabet *alphabet, const char *from, char *to, int64_t groups) {
    const __m512i low_table = _mm512_loadu_si512(alphabet->values);
    const __m512i high_table = _mm512_loadu_si512(alphabet->values + LETTER_COUNT);
    for (int64_t done = 0;; done += WIDE_GROUPS) {
        const __m512i input = LIKELY(groups - done >= WIDE_GROUPS)
                                  ? _mm512_loadu_si512(from + 4 * done)
                                  : _mm512_maskz_loadu_epi8(first_bytes(4 * (groups - done)), from + 4 * done);
        const __m512i values = _mm512_permutex2var_epi8(low_table, input, high_table);
        const __m512i numbers = _mm512_madd_epi16(_mm512_maddubs_epi16(values, _mm512_set1_epi16(JOIN_VALUES)),
                                                  _mm512_set1_epi32(JOIN_PAIRS));
        const __m512i output = _mm512_permutexvar_epi8((__m512i)(positions / 3 * 4 + 2 - positions % 3), numbers);
        const uint64_t others = _mm512_movepi8_mask(values | input);
        if (LIKELY(!others)) {
            _mm512_mask_storeu_epi8(to + 3 * done, first_bytes(3L * WIDE_GROUPS), output);
            continue;
        }
        const int64_t count = (int64_t)_tzcnt_u64(others) / 4;
        _mm512_mask_storeu_epi8(to + 3 * done, first_bytes(3 * count), output);
        return done + count;
    }
}

// Does nothing, and returns false, unless every byte is a letter.
USES_AVX2 static inline bool decode_vector(int8_t second_last, int8_t last, const char *from, char *to) {
    NarrowBytes input;
    memcpy(&input, from, sizeof input);
    const NarrowBytes offsets =
        ((input >= 'A') & (input <= 'Z') & -'A') | ((input >= 'a') & (input <= 'z') & (26 - 'a')) |
        ((input >= '0') & (input <= '9') & (52 - '0')) | ((input == second_last) & (int8_t)(62 - second_last)) |
        ((input == last) & (int8_t)(63 - last));
    if (_mm256_movemask_epi8((__m256i)(offsets == 0))) return false;
    const __m256i numbers =
        _mm256_madd_epi16(_mm256_maddubs_epi16((__m256i)(input + offsets), _mm256_set1_epi16(JOIN_VALUES)),
                          _mm256_set1_epi32(JOIN_PAIRS));
    const __m128i order = _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
    const __m256i halves = _mm256_shuffle_epi8(numbers, _mm256_broadcastsi128_si256(order));
    const __m256i output = _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
    memcpy(to, &output, 3L * NARROW_GROUPS);
    return true;
}

USES_AVX2 static int64_t decode_narrowly(const Alphabet *alphabet, const char *from, char *to, int64_t groups) {
    const int8_t second_last = alphabet->letters[62], last = alphabet->letters[63];
    int64_t done = 0;
    while (done + NARROW_GROUPS <= groups && decode_vector(second_last, last, from + 4 * done, to + 3 * done))
        done += NARROW_GROUPS;
    for (; done < groups; done++) {
        uint32_t number = 0, seen = 0;
        for (int64_t i = 4 * done; i < 4 * done + 4; i++) {
            const uint8_t letter = from[i], value = alphabet->values[letter % sizeof alphabet->values];
            number = number << 6 | value;
            seen |= letter | value;
        }
        if (seen & NOT_A_LETTER) break;
        for (int i = 0; i < 3; i++) to[3 * done + i] = (char)(number >> (16 - 8 * i));
    }
    return done;
}

// Returns how many bytes it decoded. It may stop early, since the library calls it again for the rest.
static int64_t decode_base64(const Object *letters, int32_t start, int32_t end, Object *bytes, int32_t bytes_start,
                             int32_t is_for_url) {
    if (end < start || !has_range(letters, 0, start, end - start) || !has_range(bytes, 0, bytes_start, 0) ||
        bytes == letters)
        return LEAF_DECLINED;
    const int64_t room = (array_length(bytes) - bytes_start) / 3;
    const int64_t groups = MIN(MIN(end - start, (int32_t)MAX_BYTES_AT_ONCE) / 4, room);
    return 3 * (has_vbmi ? decode_widely : decode_narrowly)(&alphabets[is_for_url != 0],
                                                            ARRAY_ELEMENTS(char, letters) + start,
                                                            ARRAY_ELEMENTS(char, bytes) + bytes_start, groups);
}

const MachineLeaf leaf_encode_base64 = {encode_base64, prepare, .writes = true, .skips_receiver = true};
const MachineLeaf leaf_decode_base64 = {decode_base64, prepare, .writes = true, .skips_receiver = true};
