// A whole file in memory, for reading.
#pragma once

#include "base/common.h"

typedef struct {
    const char *start;
    size_t length;
} Bytes;

typedef Bytes MappedFile;

// These return false, with errno set, for anything but a regular file that can be read.
bool mapped_file_open(MappedFile *file, const char *path);
bool mapped_file_of_descriptor(MappedFile *file, int descriptor);
void mapped_file_close(MappedFile *file);

// A hash of the bytes that can be the key of a Map.
uint64_t bytes_key(Bytes bytes);
