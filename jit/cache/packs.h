// The two files that hold a program's saved code. Most of it is in one that seldom changes, and what later runs add
// goes to a small one, so that they have little to write.
#pragma once

#include "jit/cache/saved_code.h"

typedef enum : uint32_t { PACK_MAIN, PACK_RECENT, PACK_FILE_COUNT, PACK_UNWRITTEN = PACK_FILE_COUNT } PackId;

typedef struct {
    PackId pack;
    uint32_t size;
    uintptr_t place; // An offset in the file, or the address of unwritten code.
} PackedCode;

// Tells the pack that some offsets are for from one that another run has written since.
typedef struct {
    uint64_t stamp, size;
} PackLabel;

// Reads the packs with these labels, on another thread if they are large.
void packs_open(const PackLabel labels[PACK_FILE_COUNT]);
// NULL if its pack has not been read yet, or is lost.
const SavedCode *packs_find(PackedCode code);
// Returns once the packs have been read.
void packs_await(void);

typedef VEC(PackedCode *) PackedCodeList;

// Makes the files hold all of this code, which packs_find must have, and updates its places and the labels.
void packs_write(const PackedCodeList *codes, PackLabel labels[PACK_FILE_COUNT]);
