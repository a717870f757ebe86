// The cache's folder as a whole, and the form of its files. The launcher uses this without a VM.
#pragma once

#include "base/text.h"
#include "base/vec.h"

#include <limits.h>
#include <sys/stat.h>

// A file is named KEY-PURPOSE.kiln, with sixteen hexadecimal digits of key, and is written as KEY-PURPOSE.UNIQUE.part.
#define CACHE_SUFFIX ".kiln"
#define CACHE_PART_SUFFIX ".part"
#define CACHE_LABEL_BYTES 112
// A file counts as at least this much towards the limit, which bounds their number too.
#define CACHE_LEAST_CHARGE (32 * KIB)

// After the header come the checksum of each piece of the contents, and then the contents.
typedef struct {
    uint64_t checksum;             // Of the file's name, the rest of the header and the pieces' checksums.
    uint64_t size;                 // Of the contents.
    char label[CACHE_LABEL_BYTES]; // Names the program. It is empty in the boot scope.
} CacheHeader;

// Appends the folder's path. Returns false if the cache is off, or the environment gives it no place.
bool cache_folder_find(Text *path);
// Returns a descriptor, or -1 with errno set: to EPERM if another user owns the folder or can write to it.
int cache_folder_open(const char *path);
// The same, after creating what is missing of the path. It also fails if the folder is read-only.
int cache_folder_open_to_write(const char *path);
// Opens one of the folder's files to read, unless another user could have written it. Returns -1 on failure.
int cache_folder_open_file(int folder, const char *name, struct stat *status);

// Closes a descriptor, unless it is negative, at the end of its scope.
void descriptor_close_local(int *descriptor);
#define AUTO_CLOSE CLEANUP(descriptor_close_local)

typedef struct {
    char name[NAME_MAX + 1];
    size_t size;
    struct timespec last_use;
} CacheFile;
typedef VEC(CacheFile) CacheFiles;

// Lists the finished files, most recently used first. Files that are not kiln's are left out.
void cache_folder_list(int folder, CacheFiles *files);
// Removes what killed writers have left, and the least recently used files until the rest take at most `limit` bytes.
// Those whose names start with `favourites` go last. Returns false, with errno set, if one cannot be removed.
bool cache_folder_trim(int folder, size_t limit, const char *favourites);
