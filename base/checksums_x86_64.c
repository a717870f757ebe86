// Computes CRC-32, CRC-32C and Adler-32.
//
// A CRC is the remainder of the message, read as a polynomial, by the CRC's own. So 16 bytes can be dropped if their
// product with the remainder of x^n is added to the bytes n bits further on. Four such lanes, or sixteen with
// AVX-512, fold a long message into its last bytes, and tables finish it. All values have their bits reversed, as these
// CRCs define them.
#include "base/checksums.h"
#include "base/processor.h"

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

void checksums_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_both);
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
    if (size < STRIDE || !__builtin_cpu_supports("pclmul")) return update_by_tables(crc, value, bytes, size);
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
uint32_t checksum_crc32(uint32_t value, const uint8_t *bytes, size_t size) {
    return ~update(&crc32, ~value, bytes, size);
}

uint32_t checksum_crc32c(uint32_t value, const uint8_t *bytes, size_t size) {
    return update(&crc32c, value, bytes, size);
}

enum { ADLER_MODULUS = 65521, ADLER_VECTOR = sizeof(__m256i), ADLER_CHUNK = 1 << 16 };

// Adler-32 is the sum of the bytes, and the sum of all of those sums.
static inline uint32_t adler_by_bytes(uint64_t low, uint64_t high, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) {
        low += bytes[at];
        high += low;
    }
    return (uint32_t)(high % ADLER_MODULUS << 16 | low % ADLER_MODULUS);
}

// A chunk is short enough for no lane to overflow.
__attribute__((target("avx2"))) static uint32_t adler_by_vectors(uint32_t value, const uint8_t *bytes, size_t size) {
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
    return adler_by_bytes(low, high, bytes + at, size - at);
}

uint32_t checksum_adler32(uint32_t value, const uint8_t *bytes, size_t size) {
    const bool uses_vectors = size >= ADLER_VECTOR && processor_usable_instructions() >= INSTRUCTIONS_AVX2;
    for (size_t at = 0; at < size; at += ADLER_CHUNK) {
        const size_t count = MIN(size - at, (size_t)ADLER_CHUNK);
        value = uses_vectors ? adler_by_vectors(value, bytes + at, count)
                             : adler_by_bytes((uint16_t)value, value >> 16, bytes + at, count);
    }
    return value;
}
