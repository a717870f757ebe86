// Finds files in a ZIP archive. They are not unpacked: the page does that for those that someone opens.
#pragma once

#include "base/map.h"
#include "src/report/mapped_file.h"

typedef struct {
    MappedFile file;
    Map headers; // From the hash of a name to its header in the central directory.
} Zip;

typedef struct {
    Bytes content;
    bool is_deflated;
} ZipEntry;

// Returns false if the file cannot be read or is not an archive. Archives of 4 GiB or more are not supported.
bool zip_open(Zip *zip, const char *path);
bool zip_find(const Zip *zip, const char *name, ZipEntry *entry);
// The name of the file that an entry of `headers` stands for.
Bytes zip_name(const MapEntry *entry);
void zip_close(Zip *zip);
