// The leaf functions for CRC-32 and CRC-32C.
//
// A CRC is the remainder of the message, read as a polynomial, by the CRC's own. So 16 bytes can be dropped if their
// product with the remainder of x^n is added to the bytes n bits further on. Four such lanes fold a long message into
// its last 64 bytes, and tables finish it. All values have their bits reversed, as these CRCs define them.
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <immintrin.h>
#include <pthread.h>
#include <string.h>

enum { LANES = 4, LANE_BYTES = 16, STRIDE = LANES * LANE_BYTES };

typedef struct {
    uint32_t tables[8][256]; // What a byte adds when this many bytes follow it.
    __m128i over_stride, over_lane;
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

__attribute__((target("pclmul"))) static uint32_t update(const Crc *crc, uint32_t value, const uint8_t *bytes,
                                                         size_t size) {
    if (size < STRIDE) return update_by_tables(crc, value, bytes, size);
    __m128i lanes[LANES];
    memcpy(lanes, bytes, STRIDE);
    lanes[0] ^= _mm_cvtsi32_si128((int)value);
    for (bytes += STRIDE, size -= STRIDE; size >= STRIDE; bytes += STRIDE, size -= STRIDE)
        for (int i = 0; i < LANES; i++)
            lanes[i] = fold_into(_mm_loadu_si128((const __m128i *)bytes + i), lanes[i], crc->over_stride);
    __m128i last = lanes[0];
    for (int i = 1; i < LANES; i++) last = fold_into(lanes[i], last, crc->over_lane);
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

const MachineLeaf leaf_crc32_byte = {crc32_of_byte, prepare};
const MachineLeaf leaf_crc32 = {crc32_of_bytes, prepare};
const MachineLeaf leaf_crc32c = {crc32c_of_bytes, prepare};
