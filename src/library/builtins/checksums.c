// The checksums of arrays. The JDK's natives would keep the world from stopping until they had read the whole array.
#include "base/checksums.h"
#include "runtime/objects/pieces.h"
#include "src/library/builtins.h"

// The arguments are the earlier value, an array, and a start. The library has checked the range.
static Value sum_in_pieces(Checksum *checksum, Value *args, int32_t count) {
    const MovingAddress bytes = moving_element(&args[1].ref, args[2].i);
    uint32_t value = args[0].i;
    checksums_prepare();
    EACH_PIECE (piece, count) value = checksum(value, (const uint8_t *)moving_resolve(bytes, piece.start), piece.size);
    return (Value){.i = (int32_t)value};
}

static Value update_crc32(Value *args) {
    return sum_in_pieces(checksum_crc32, args, args[3].i);
}

static Value update_crc32c(Value *args) {
    return sum_in_pieces(checksum_crc32c, args, args[3].i - args[2].i);
}

static Value update_adler32(Value *args) {
    return sum_in_pieces(checksum_adler32, args, args[3].i);
}

const BuiltinEntry checksum_builtins[] = {
    {"java/util/zip/CRC32", "updateBytes0", NULL, update_crc32},
    {"java/util/zip/CRC32C", "updateBytes", NULL, update_crc32c},
    {"java/util/zip/Adler32", "updateBytes", NULL, update_adler32},
    {0},
};
