// CRC-32, CRC-32C and Adler-32, with the processor's vectors where it has them.
#pragma once

#include "base/common.h"

// Must be called before a CRC is computed. It is thread-safe.
void checksums_prepare(void);

// Goes on from an earlier value, in the form that java.util.zip's class keeps.
typedef uint32_t Checksum(uint32_t value, const uint8_t *bytes, size_t size);
Checksum checksum_crc32, checksum_crc32c, checksum_adler32;
