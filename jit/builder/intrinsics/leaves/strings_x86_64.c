// The leaf functions for strings.
//
// Most strings are short, so a loop over the odd bytes at the end would cost more than the rest. These functions read
// whole words or SSE2 vectors instead, and drop what they did not want. That is safe in two ways: an array is padded to
// whole words, and its header is as long as a vector, so one that ends with any element starts inside the array.
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "jit/builder/intrinsics/leaves/long_runs.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#include <emmintrin.h>
#include <string.h>

enum { VECTOR = sizeof(__m128i), WORD = sizeof(uint64_t) };
// What a search for a string may spend on false candidates, in characters compared.
enum { MAX_FALSE_WORK = 1 << 22, CANDIDATE_WORK = 4 };
_Static_assert(sizeof(Array) >= VECTOR && OBJECT_ALIGNMENT >= WORD, "reads stay inside an array");

static inline __m128i load(const void *start) {
    return _mm_loadu_si128(start);
}

static inline uint32_t unit_at(const Object *text, int shift, int64_t index) {
    return shift ? ARRAY_ELEMENTS(uint16_t, text)[index] : ARRAY_ELEMENTS(uint8_t, text)[index];
}

// The index of the first byte that differs, or at least `size` if none before that does.
static inline int64_t first_difference(const Object *a, const Object *b, int64_t size) {
    const char *left = ARRAY_ELEMENTS(char, a), *right = ARRAY_ELEMENTS(char, b);
    int64_t at = run_is_long(size) ? run_skip_equal(left, right, size) : 0;
    for (; at + VECTOR <= size; at += VECTOR) {
        const uint16_t unequal = ~_mm_movemask_epi8(_mm_cmpeq_epi8(load(left + at), load(right + at)));
        if (unequal) return at + __builtin_ctz(unequal);
    }
    for (; at < size; at += WORD) {
        const uint64_t unequal = *(const uint64_t *)(left + at) ^ *(const uint64_t *)(right + at);
        if (unequal) return at + __builtin_ctzll(unequal) / 8;
    }
    return at;
}

int64_t leaf_bytes_equal(const Object *a, const Object *b) {
    if (!a || !b) return LEAF_DECLINED;
    const int32_t length = array_length(a);
    if (length != array_length(b)) return false;
    if (length <= 2 * VECTOR) return first_difference(a, b, length) >= length;
    if (is_too_long(length, 0)) return LEAF_DECLINED;
    return memcmp(ARRAY_ELEMENTS(char, a), ARRAY_ELEMENTS(char, b), length) == 0;
}

static inline int64_t compare(const Object *a, const Object *b, int shift) {
    if (!a || !b) return LEAF_DECLINED;
    const int64_t a_length = array_length(a) >> shift, b_length = array_length(b) >> shift;
    const int64_t shorter = MIN(a_length, b_length);
    if (is_too_long(shorter, shift)) return LEAF_DECLINED;
    const int64_t at = first_difference(a, b, shorter << shift) >> shift;
    return at < shorter ? (int64_t)unit_at(a, shift, at) - unit_at(b, shift, at) : a_length - b_length;
}

int64_t leaf_latin1_compare(const Object *a, const Object *b) {
    return compare(a, b, 0);
}

int64_t leaf_utf16_compare(const Object *a, const Object *b) {
    return compare(a, b, 1);
}

int64_t leaf_mixed_compare(const Object *latin1, const Object *utf16) {
    if (!latin1 || !utf16) return LEAF_DECLINED;
    const int64_t a_length = array_length(latin1), b_length = array_length(utf16) / 2;
    const int64_t shorter = MIN(a_length, b_length);
    if (is_too_long(shorter, 1)) return LEAF_DECLINED;
    int64_t at = 0;
    for (; at + VECTOR <= shorter; at += VECTOR) {
        const __m128i bytes = load(ARRAY_ELEMENTS(char, latin1) + at), zero = _mm_setzero_si128();
        const uint16_t *units = ARRAY_ELEMENTS(uint16_t, utf16) + at;
        const __m128i equal = _mm_cmpeq_epi16(_mm_unpacklo_epi8(bytes, zero), load(units)) &
                              _mm_cmpeq_epi16(_mm_unpackhi_epi8(bytes, zero), load(units + VECTOR / 2));
        if (_mm_movemask_epi8(equal) != UINT16_MAX) break;
    }
    while (at < shorter && unit_at(latin1, 0, at) == unit_at(utf16, 1, at)) at++;
    return at < shorter ? (int64_t)unit_at(latin1, 0, at) - unit_at(utf16, 1, at) : a_length - b_length;
}

// The hash of the characters in a word, combined in pairs and then in pairs of pairs.
static inline uint32_t hash_word(uint64_t word, int shift) {
    const uint64_t even_bytes = 0x00ff00ff00ff00ff, even_shorts = 0x0000ffff0000ffff;
    const uint32_t short_weight = shift ? 31 : 31 * 31;
    if (!shift) word = (word & even_bytes) * 31 + (word >> 8 & even_bytes);
    word = (word & even_shorts) * short_weight + (word >> 16 & even_shorts);
    return (uint32_t)word * (short_weight * short_weight) + (uint32_t)(word >> 32);
}

// Leading zeros do not change a hash, so the odd characters go first, at the end of a word of zeros.
static inline int64_t hash_text(const Object *text, int shift) {
    if (!text) return LEAF_DECLINED;
    const int64_t size = array_length(text) >> shift << shift, head = (size - 1) % WORD + 1;
    if (!size || is_too_long(size, 0)) return size ? LEAF_DECLINED : 0;
    const uint32_t fourth_power = 31 * 31 * 31 * 31, word_weight = shift ? fourth_power : fourth_power * fourth_power;
    uint32_t hash = hash_word(*ARRAY_ELEMENTS(uint64_t, text) << 8 * (WORD - head), shift);
    int64_t at = head;
    if (run_is_long(size - at)) {
        const int64_t count = ((size - at) >> shift) / HASH_STRIDE * HASH_STRIDE;
        const void *rest = ARRAY_ELEMENTS(char, text) + at;
        hash = shift ? run_hash_uint16_t(hash, rest, count) : run_hash_uint8_t(hash, rest, count);
        at += count << shift;
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; at < size; at += WORD) {
        uint64_t word;
        memcpy(&word, ARRAY_ELEMENTS(char, text) + at, WORD);
        hash = hash * word_weight + hash_word(word, shift);
    }
    return hash;
}

int64_t leaf_latin1_hash(const Object *text) {
    return hash_text(text, 0);
}

int64_t leaf_utf16_hash(const Object *text) {
    return hash_text(text, 1);
}

// A bit for the first byte of each character that equals `unit`, among those from `at` that end by `end`.
static inline uint32_t find_in_vector(const char *at, const char *end, int shift, uint32_t unit) {
    const int64_t excess = MAX(0, at + VECTOR - end);
    const __m128i units = load(at - excess);
    const uint32_t hits = shift ? _mm_movemask_epi8(_mm_cmpeq_epi16(units, _mm_set1_epi16((int16_t)unit))) & 0x5555
                                : _mm_movemask_epi8(_mm_cmpeq_epi8(units, _mm_set1_epi8((char)unit)));
    return hits >> excess;
}

static inline int64_t index_of_char(const Object *text, int shift, int32_t unit, int64_t start, int64_t end) {
    const char *bytes = ARRAY_ELEMENTS(char, text), *limit = bytes + (end << shift);
    for (const char *at = bytes + (start << shift); at < limit; at += VECTOR) {
        const uint32_t hits = find_in_vector(at, limit, shift, unit);
        if (hits) return (at - bytes + __builtin_ctz(hits)) >> shift;
    }
    return -1;
}

// A search of a long text mostly ends soon, so it is declined only once it has come this far.
static inline int64_t end_of_search(int64_t start, int64_t end, int shift) {
    return MIN(end, start + ((int64_t)MAX_BYTES_AT_ONCE >> shift));
}

int64_t leaf_latin1_index_of_char(const Object *text, int32_t unit, int32_t start, int32_t end) {
    if (start >= end || (uint32_t)unit > UINT8_MAX) return -1;
    if (!has_range(text, 0, start, end - start)) return LEAF_DECLINED;
    if (end - start <= VECTOR) return index_of_char(text, 0, unit, start, end);
    const int64_t stop = end_of_search(start, end, 0);
    const char *bytes = ARRAY_ELEMENTS(char, text), *found = memchr(bytes + start, unit, stop - start);
    if (found) return found - bytes;
    return stop < end ? LEAF_DECLINED : -1;
}

int64_t leaf_utf16_index_of_char(const Object *text, int32_t unit, int32_t start, int32_t end) {
    if (end < start || !has_range(text, 1, start, end - start)) return LEAF_DECLINED;
    if ((uint32_t)unit > UINT16_MAX) return -1;
    const uint16_t *units = ARRAY_ELEMENTS(uint16_t, text) + start;
    const int64_t stop = end_of_search(start, end, 1);
    const int64_t skipped = run_is_long(stop - start) ? run_skip_other_chars(units, stop - start, (uint16_t)unit) : 0;
    const int64_t index = index_of_char(text, 1, unit, start + skipped, stop);
    return index < 0 && stop < end ? LEAF_DECLINED : index;
}

// Candidates are the places where both the first and the last character match. A search that meets very many false
// ones is declined.
__attribute__((always_inline)) static inline int64_t index_of(const Object *text, int shift, int32_t length,
                                                              const Object *part, int part_shift, int32_t part_length,
                                                              int32_t start) {
    if (start < 0 || part_length < 1 || part_length > MAX_FALSE_WORK || !has_range(text, shift, 0, length) ||
        !has_range(part, part_shift, 0, part_length))
        return LEAF_DECLINED;
    const int64_t last = part_length - 1, reach = last << shift;
    if (start >= length - last) return -1;
    const int64_t stop = end_of_search(start, length - last, shift);
    const char *bytes = ARRAY_ELEMENTS(char, text), *limit = bytes + (stop << shift);
    const uint32_t first_unit = unit_at(part, part_shift, 0), last_unit = unit_at(part, part_shift, last);
    int64_t budget = MAX_FALSE_WORK;
    for (const char *at = bytes + ((int64_t)start << shift); at < limit; at += VECTOR) {
        uint32_t hits =
            find_in_vector(at, limit, shift, first_unit) & find_in_vector(at + reach, limit + reach, shift, last_unit);
        for (; hits; hits &= hits - 1) {
            const int64_t index = (at - bytes + __builtin_ctz(hits)) >> shift;
            int64_t matched = 1;
            while (matched < last && unit_at(text, shift, index + matched) == unit_at(part, part_shift, matched))
                matched++;
            if (matched >= last) return index;
            budget -= matched + CANDIDATE_WORK;
            if (budget < 0) return LEAF_DECLINED;
        }
    }
    return stop < length - last ? LEAF_DECLINED : -1;
}

int64_t leaf_latin1_index_of(const Object *text, int32_t length, const Object *part, int32_t part_length,
                             int32_t start) {
    return index_of(text, 0, length, part, 0, part_length, start);
}

int64_t leaf_utf16_index_of(const Object *text, int32_t length, const Object *part, int32_t part_length,
                            int32_t start) {
    return index_of(text, 1, length, part, 1, part_length, start);
}

int64_t leaf_utf16_index_of_latin1(const Object *text, int32_t length, const Object *part, int32_t part_length,
                                   int32_t start) {
    return index_of(text, 1, length, part, 0, part_length, start);
}

// DecimalFormatSymbols skips invisible format characters with a stream, in every call of String.format. There is none
// in ASCII, and a symbol's usual character is none either.
int64_t leaf_first_visible_char(const Object *symbols, const Object *string, int32_t usual) {
    if (!string || !string_length(string)) return LEAF_DECLINED;
    uint16_t first;
    string_get_utf16(string, 0, 1, &first);
    return first <= INT8_MAX || first == usual ? first : LEAF_DECLINED;
}

int64_t leaf_has_negatives(const Object *bytes, int32_t start, int32_t count) {
    if (!has_short_range(bytes, 0, start, count)) return LEAF_DECLINED;
    const char *at = ARRAY_ELEMENTS(char, bytes) + start, *end = at + count;
    for (; end - at > (ptrdiff_t)2 * VECTOR; at += (ptrdiff_t)2 * VECTOR)
        if (_mm_movemask_epi8(load(at) | load(at + VECTOR))) return true;
    const uint32_t last = (uint32_t)_mm_movemask_epi8(load(end - VECTOR)) >> MAX(0, at + VECTOR - end);
    return (last | _mm_movemask_epi8(end - at > VECTOR ? load(at) : _mm_setzero_si128())) != 0;
}

int64_t leaf_count_positives(const Object *bytes, int32_t start, int32_t count) {
    if (!has_short_range(bytes, 0, start, count)) return LEAF_DECLINED;
    const char *first = ARRAY_ELEMENTS(char, bytes) + start, *at = first, *end = first + count;
    while (end - at > (ptrdiff_t)2 * VECTOR && !_mm_movemask_epi8(load(at) | load(at + VECTOR)))
        at += (ptrdiff_t)2 * VECTOR;
    for (; at < end; at += VECTOR) {
        const int64_t excess = MAX(0, at + VECTOR - end);
        const uint32_t negatives = (uint32_t)_mm_movemask_epi8(load(at - excess)) >> excess;
        if (negatives) return at - first + __builtin_ctz(negatives);
    }
    return count;
}

// Both conversions take this many characters at a time, and the last group overlaps the one before it.
enum { GROUP = VECTOR / sizeof(uint16_t) };

int64_t leaf_inflate(const Object *latin1, int32_t source_start, Object *utf16, int32_t target_start, int32_t count) {
    if (!has_range(latin1, 0, source_start, count) || !has_short_range(utf16, 1, target_start, count))
        return LEAF_DECLINED;
    const uint8_t *source = ARRAY_ELEMENTS(uint8_t, latin1) + source_start;
    uint16_t *target = ARRAY_ELEMENTS(uint16_t, utf16) + target_start;
    if (count < GROUP) {
        for (int64_t i = 0; i < count; i++) target[i] = source[i];
        return 0;
    }
    for (int64_t next = run_is_long(count) ? run_inflate(source, target, count) : 0; next < count; next += GROUP) {
        const int64_t at = MIN(next, count - GROUP);
        _mm_storeu_si128((__m128i *)(target + at), _mm_unpacklo_epi8(_mm_loadu_si64(source + at), _mm_setzero_si128()));
    }
    return 0;
}

// Copies characters up to the first that is above `limit`. Returns how many.
static inline int64_t narrow(const Object *utf16, int32_t source_start, Object *bytes, int32_t target_start,
                             int32_t count, int16_t limit) {
    if (!has_short_range(utf16, 1, source_start, count) || !has_range(bytes, 0, target_start, count))
        return LEAF_DECLINED;
    const uint16_t *source = ARRAY_ELEMENTS(uint16_t, utf16) + source_start;
    uint8_t *target = ARRAY_ELEMENTS(uint8_t, bytes) + target_start;
    int64_t done = run_is_long(count) ? run_narrow(source, target, count, limit) : 0;
    while (count >= GROUP && done < count) {
        const int64_t at = MIN(done, count - GROUP);
        const __m128i units = load(source + at), excess = _mm_subs_epu16(units, _mm_set1_epi16(limit));
        if (_mm_movemask_epi8(_mm_cmpeq_epi16(excess, _mm_setzero_si128())) != UINT16_MAX) break;
        _mm_storeu_si64(target + at, _mm_packus_epi16(units, units));
        done = at + GROUP;
    }
    for (; done < count && source[done] <= limit; done++) target[done] = (uint8_t)source[done];
    return done;
}

int64_t leaf_encode_ascii(const Object *utf16, int32_t source_start, Object *ascii, int32_t target_start,
                          int32_t count) {
    return narrow(utf16, source_start, ascii, target_start, count, INT8_MAX);
}

int64_t leaf_encode_latin1(const Object *utf16, int32_t source_start, Object *latin1, int32_t target_start,
                           int32_t count) {
    return narrow(utf16, source_start, latin1, target_start, count, UINT8_MAX);
}

int64_t leaf_get_chars(const Object *utf16, int32_t start, int32_t end, Object *chars, int32_t target_start) {
    if (end < start || !has_short_range(utf16, 1, start, end - start) ||
        !has_range(chars, 1, target_start, end - start))
        return LEAF_DECLINED;
    elements_move(ARRAY_ELEMENTS(uint16_t, chars) + target_start, ARRAY_ELEMENTS(uint16_t, utf16) + start,
                  (size_t)(end - start) << 1, 1);
    return 0;
}
