// The leaf functions for CRC-32, CRC-32C and Adler-32.
//
// A CRC is the remainder of the message, read as a polynomial, by the CRC's own. So 16 bytes can be dropped if their
// product with the remainder of x^n is added to the bytes n bits further on. Four such lanes, or sixteen with
// AVX-512, fold a long message into its last bytes, and tables finish it. All values have their bits reversed, as these
// CRCs define them.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <immintrin.h>
#include <pthread.h>
#include <string.h>

enum { LANES = 4, LANE_BYTES = 16, STRIDE = LANES * LANE_BYTES, WIDE_STRIDE = LANES * STRIDE };

typedef struct {
    uint32_t tables[8][256]; // What a byte adds when this many bytes follow it.
    __m128i over_wide_stride, over_stride, over_lane;
} Crc;

static Crc crc32, crc32c;

static uint32_t times_power_of_x(uint32_t value, int power, uint32_t polynomial) {
    while (power--) value = value >> 1 ^ (value & 1 ? polynomial : 0);
    return value;
}

// For each half of a lane, the factor that moves it this many bytes on.
static __m128i folding_factors(int bytes, uint32_t polynomial) {
    const uint32_t one = 1U << 31;
    return _mm_set_epi64x((int64_t)times_power_of_x(one, 8 * bytes - 32, polynomial) << 1,
                          (int64_t)times_power_of_x(one, 8 * bytes + 32, polynomial) << 1);
}

static void fill_crc(Crc *crc, uint32_t polynomial) {
    for (uint32_t byte = 0; byte < 256; byte++)
        for (int table = 0; table < 8; table++)
            crc->tables[table][byte] = times_power_of_x(table ? crc->tables[table - 1][byte] : byte, 8, polynomial);
    crc->over_wide_stride = folding_factors(WIDE_STRIDE, polynomial);
    crc->over_stride = folding_factors(STRIDE, polynomial);
    crc->over_lane = folding_factors(LANE_BYTES, polynomial);
}

static void fill_both(void) {
    fill_crc(&crc32, 0xedb88320);
    fill_crc(&crc32c, 0x82f63b78);
}

static bool prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_both);
    return __builtin_cpu_supports("pclmul");
}

static uint32_t update_by_tables(const Crc *crc, uint32_t value, const uint8_t *bytes, size_t size) {
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        word ^= value;
        value = 0;
        for (int i = 0; i < 8; i++) value ^= crc->tables[7 - i][(uint8_t)(word >> 8 * i)];
    }
    while (size--) value = value >> 8 ^ crc->tables[0][(uint8_t)value ^ *bytes++];
    return value;
}

__attribute__((target("pclmul"))) static __m128i fold_into(__m128i later, __m128i lane, __m128i factors) {
    return later ^ _mm_clmulepi64_si128(lane, factors, 0x00) ^ _mm_clmulepi64_si128(lane, factors, 0x11);
}

#define USES_WIDE_PRODUCTS __attribute__((target("arch=x86-64-v4,pclmul,vpclmulqdq")))

USES_WIDE_PRODUCTS static inline __m512i fold_four_into(__m512i later, __m512i lanes, __m128i factors) {
    const __m512i each = _mm512_broadcast_i32x4(factors);
    return later ^ _mm512_clmulepi64_epi128(lanes, each, 0x00) ^ _mm512_clmulepi64_epi128(lanes, each, 0x11);
}

// Folds as many wide strides as there are into the lanes, and returns how many bytes that was.
USES_WIDE_PRODUCTS static size_t fold_widely(const Crc *crc, __m128i *lanes, const uint8_t *bytes, size_t size) {
    __m512i wide[LANES];
    memcpy(wide, bytes, WIDE_STRIDE);
    wide[0] = fold_four_into(wide[0], _mm512_loadu_si512(lanes), crc->over_stride);
    size_t done = WIDE_STRIDE;
    for (; done + WIDE_STRIDE <= size; done += WIDE_STRIDE)
        for (size_t i = 0; i < LANES; i++)
            wide[i] = fold_four_into(_mm512_loadu_si512(bytes + done + i * STRIDE), wide[i], crc->over_wide_stride);
    for (int i = 1; i < LANES; i++) wide[0] = fold_four_into(wide[i], wide[0], crc->over_stride);
    _mm512_storeu_si512(lanes, wide[0]);
    return done;
}

static bool has_wide_products(void) {
    return processor_usable_instructions() == INSTRUCTIONS_AVX512 && __builtin_cpu_supports("vpclmulqdq");
}

__attribute__((target("pclmul"))) static uint32_t update(const Crc *crc, uint32_t value, const uint8_t *bytes,
                                                         size_t size) {
    if (size < STRIDE) return update_by_tables(crc, value, bytes, size);
    __m128i lanes[LANES];
    memcpy(lanes, bytes, STRIDE);
    lanes[0] ^= _mm_cvtsi32_si128((int)value);
    size_t done = STRIDE;
    if (size >= 2UL * WIDE_STRIDE && has_wide_products()) done += fold_widely(crc, lanes, bytes + done, size - done);
    for (bytes += done, size -= done; size >= STRIDE; bytes += STRIDE, size -= STRIDE)
        for (int i = 0; i < LANES; i++)
            lanes[i] = fold_into(_mm_loadu_si128((const __m128i *)bytes + i), lanes[i], crc->over_stride);
    __m128i last = lanes[0];
    for (int i = 1; i < LANES; i++) last = fold_into(lanes[i], last, crc->over_lane);
    for (; size >= LANE_BYTES; bytes += LANE_BYTES, size -= LANE_BYTES)
        last = fold_into(_mm_loadu_si128((const __m128i *)bytes), last, crc->over_lane);
    return update_by_tables(crc, update_by_tables(crc, 0, (const uint8_t *)&last, sizeof last), bytes, size);
}

// CRC32 keeps the complement of the remainder, and CRC32C the remainder itself.

static int64_t crc32_of_byte(int32_t value, int32_t byte) {
    return ~update_by_tables(&crc32, ~value, &(uint8_t){byte}, 1);
}

static int64_t crc32_of_bytes(int32_t value, const Object *bytes, int32_t start, int32_t count) {
    if (!has_range(bytes, 0, start, count)) return LEAF_DECLINED;
    return ~update(&crc32, ~value, ARRAY_ELEMENTS(uint8_t, bytes) + start, count);
}

static int64_t crc32c_of_bytes(int32_t value, const Object *bytes, int32_t start, int32_t end) {
    if (end < start || !has_range(bytes, 0, start, end - start)) return LEAF_DECLINED;
    return update(&crc32c, value, ARRAY_ELEMENTS(uint8_t, bytes) + start, end - start);
}

enum { ADLER_MODULUS = 65521, ADLER_VECTOR = sizeof(__m256i), ADLER_CHUNK = 1 << 16 };

static bool has_avx2(void) {
    return processor_usable_instructions() >= INSTRUCTIONS_AVX2;
}

// Adler-32 is the sum of the bytes, and the sum of all of those sums. A chunk is short enough for no lane to overflow.
__attribute__((target("avx2"))) static uint32_t adler_of_chunk(uint32_t value, const uint8_t *bytes, size_t size) {
    const __m256i weights = _mm256_setr_epi8(32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14,
                                             13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1);
    __m256i sums = {0}, earlier = {0}, weighted = {0};
    size_t at = 0;
    for (; at + ADLER_VECTOR <= size; at += ADLER_VECTOR) {
        const __m256i vector = _mm256_loadu_si256((const __m256i_u *)(bytes + at));
        earlier += sums;
        sums += _mm256_sad_epu8(vector, _mm256_setzero_si256());
        weighted =
            _mm256_add_epi32(weighted, _mm256_madd_epi16(_mm256_maddubs_epi16(vector, weights), _mm256_set1_epi16(1)));
    }
    uint64_t low = (uint16_t)value, high = (value >> 16) + low * at;
    high += __builtin_reduce_add(earlier * ADLER_VECTOR + (weighted >> 32) + (weighted & UINT32_MAX));
    low += __builtin_reduce_add(sums);
    for (; at < size; at++) {
        low += bytes[at];
        high += low;
    }
    return (uint32_t)(high % ADLER_MODULUS << 16 | low % ADLER_MODULUS);
}

static uint32_t adler(uint32_t value, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at += ADLER_CHUNK)
        value = adler_of_chunk(value, bytes + at, MIN(size - at, (size_t)ADLER_CHUNK));
    return value;
}

static int64_t adler32_of_byte(int32_t value, int32_t byte) {
    return adler(value, &(uint8_t){byte}, 1);
}

static int64_t adler32_of_bytes(int32_t value, const Object *bytes, int32_t start, int32_t count) {
    if (!has_range(bytes, 0, start, count)) return LEAF_DECLINED;
    return adler(value, ARRAY_ELEMENTS(uint8_t, bytes) + start, count);
}

// The sum of part of a direct buffer: a CRC, or with none Adler-32. A mapped file may have to be read meanwhile.
static int64_t sum_of_memory(const Crc *crc, uint32_t value, const uint8_t *address, int32_t start, int64_t count) {
    if (!address || count < 0 || count > MAX_MESSAGE_BYTES) return LEAF_DECLINED;
    leaf_set_in_raw_memory(true);
    value = crc ? update(crc, value, address + start, count) : adler(value, address + start, count);
    leaf_set_in_raw_memory(false);
    return value;
}

static int64_t crc32_of_memory(int32_t value, const uint8_t *address, int32_t start, int32_t count) {
    const int64_t remainder = sum_of_memory(&crc32, ~value, address, start, count);
    return remainder == LEAF_DECLINED ? LEAF_DECLINED : ~remainder;
}

static int64_t crc32c_of_memory(int32_t value, const uint8_t *address, int32_t start, int32_t end) {
    return sum_of_memory(&crc32c, value, address, start, (int64_t)end - start);
}

static int64_t adler32_of_memory(int32_t value, const uint8_t *address, int32_t start, int32_t count) {
    return sum_of_memory(NULL, value, address, start, count);
}

const MachineLeaf leaf_adler32_byte = {adler32_of_byte, has_avx2};
const MachineLeaf leaf_adler32 = {adler32_of_bytes, has_avx2};
const MachineLeaf leaf_adler32_direct = {adler32_of_memory, has_avx2, .may_decline = true};
const MachineLeaf leaf_crc32_direct = {crc32_of_memory, prepare, .may_decline = true};
const MachineLeaf leaf_crc32c_direct = {crc32c_of_memory, prepare, .may_decline = true};
const MachineLeaf leaf_crc32_byte = {crc32_of_byte, prepare};
const MachineLeaf leaf_crc32 = {crc32_of_bytes, prepare};
const MachineLeaf leaf_crc32c = {crc32c_of_bytes, prepare};
