// The folder in which runs leave their work for later ones. Whatever goes wrong with it, a reader gets the bytes that
// some writer gave or nothing, and a writer is silent.
#pragma once

#include "base/common.h"

typedef enum {
    CACHE_BOOT,    // Serves every program on one JDK.
    CACHE_PROGRAM, // Serves one program.
} CacheScope;

// Opens the folder that KILN_CACHE names, or the default one. `boot_key` stands for everything that all files depend
// on: this build, the JDK, the processor and the options that shape classes, objects or code. `program` names the
// program for people and, with `program_key`, selects its files; NULL leaves that scope off.
void cache_open(uint64_t boot_key, uint64_t program_key, const char *program);
bool cache_is_on(CacheScope scope);

// Returns a descriptor that keeps other runs from training until it is closed. Returns -1 if another run has that, or
// if the folder cannot take this many bytes.
int cache_claim_training(size_t size);

// Two processes fill the boot scope, one after the other. Neither runs any of the user's code.
typedef enum {
    ROLE_PROGRAM,
    ROLE_TRAINING,  // Boots with no help from the cache, and saves objects.
    ROLE_REHEARSAL, // Starts from those as a program would, and saves the classes that it still needs.
} CacheRole;

void cache_set_role(CacheRole role);
bool cache_is_training(void);
bool cache_is_rehearsing(void);

typedef struct {
    const void *bytes;
    size_t size;
} CacheBytes;

// The contents of a scope's file for one purpose, such as "code", after checking its checksum. They are a private copy,
// aligned to 64 bytes, which lasts for ever. `bytes` is NULL if there is none. A purpose is a few lower-case letters.
CacheBytes cache_read(CacheScope scope, const char *purpose);

// The same for a large file, whose pieces are read and checked only when they are needed.
#define CACHE_PIECE_BYTES (64 * KIB)

typedef struct {
    char *bytes;
    size_t size;
    _Atomic bool *has_piece;
} CacheView;

// NULL if there is no such file.
CacheView *cache_view(CacheScope scope, const char *purpose);
// What has been fetched stays.
void cache_view_close(CacheView *view);
const void *cache_fetch_slowly(CacheView *view, size_t offset, size_t size);

// Returns a range of the contents, or NULL if the file is damaged there or has been replaced or removed.
static inline const void *cache_fetch(CacheView *view, size_t offset, size_t size) {
    const size_t piece = offset / CACHE_PIECE_BYTES;
    const bool is_read = offset + size <= MIN((piece + 1) * CACHE_PIECE_BYTES, view->size) && view->has_piece[piece];
    return LIKELY(is_read) ? view->bytes + offset : cache_fetch_slowly(view, offset, size);
}

// How long ago the file was written or read, roughly, or -1 if there is none. A damaged one goes when it is read.
int64_t cache_age_seconds(CacheScope scope, const char *purpose);

// Replaces that file, in one step, by the parts one after another.
void cache_write(CacheScope scope, const char *purpose, const CacheBytes *parts, size_t part_count);
// If this run has written, evicts files until the folder is within its limit.
void cache_close(void);
