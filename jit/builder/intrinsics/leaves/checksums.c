// The leaf functions for CRC-32, CRC-32C and Adler-32.
#include "base/checksums.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

static bool prepare(void) {
    checksums_prepare();
    return true;
}

static int64_t sum_of_array(Checksum *checksum, int32_t value, const Object *bytes, int32_t start, int32_t count) {
    if (!has_short_range(bytes, 0, start, count)) return LEAF_DECLINED;
    return checksum(value, ARRAY_ELEMENTS(uint8_t, bytes) + start, count);
}

// Of part of a direct buffer. A mapped file may have to be read meanwhile.
static int64_t sum_of_memory(Checksum *checksum, int32_t value, const uint8_t *address, int32_t start, int64_t count) {
    if (!address || count < 0 || is_too_long(count, 0)) return LEAF_DECLINED;
    leaf_set_in_raw_memory(true);
    const uint32_t result = checksum(value, address + start, count);
    leaf_set_in_raw_memory(false);
    return result;
}

static int64_t crc32_of_byte(int32_t value, int32_t byte) {
    return checksum_crc32(value, &(uint8_t){byte}, 1);
}

static int64_t crc32_of_bytes(int32_t value, const Object *bytes, int32_t start, int32_t count) {
    return sum_of_array(checksum_crc32, value, bytes, start, count);
}

static int64_t crc32_of_memory(int32_t value, const uint8_t *address, int32_t start, int32_t count) {
    return sum_of_memory(checksum_crc32, value, address, start, count);
}

static int64_t crc32c_of_bytes(int32_t value, const Object *bytes, int32_t start, int32_t end) {
    return start < 0 || end < start ? LEAF_DECLINED : sum_of_array(checksum_crc32c, value, bytes, start, end - start);
}

static int64_t crc32c_of_memory(int32_t value, const uint8_t *address, int32_t start, int32_t end) {
    return sum_of_memory(checksum_crc32c, value, address, start, (int64_t)end - start);
}

static int64_t adler32_of_byte(int32_t value, int32_t byte) {
    return checksum_adler32(value, &(uint8_t){byte}, 1);
}

static int64_t adler32_of_bytes(int32_t value, const Object *bytes, int32_t start, int32_t count) {
    return sum_of_array(checksum_adler32, value, bytes, start, count);
}

static int64_t adler32_of_memory(int32_t value, const uint8_t *address, int32_t start, int32_t count) {
    return sum_of_memory(checksum_adler32, value, address, start, count);
}

const MachineLeaf leaf_adler32_byte = {adler32_of_byte, prepare};
const MachineLeaf leaf_adler32 = {adler32_of_bytes, prepare};
const MachineLeaf leaf_adler32_direct = {adler32_of_memory, prepare, .may_decline = true};
const MachineLeaf leaf_crc32_byte = {crc32_of_byte, prepare};
const MachineLeaf leaf_crc32 = {crc32_of_bytes, prepare};
const MachineLeaf leaf_crc32_direct = {crc32_of_memory, prepare, .may_decline = true};
const MachineLeaf leaf_crc32c = {crc32c_of_bytes, prepare};
const MachineLeaf leaf_crc32c_direct = {crc32c_of_memory, prepare, .may_decline = true};
