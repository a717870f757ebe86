// The memory of class metadata. It lies below 2 GiB, so a 32-bit value, signed or not, can hold any address in it.
#pragma once

#include "gc/heap.h"

// One for each loader, and for each hidden class that can be unloaded alone.
typedef struct MetaArena MetaArena;

// Reserves the address space. Returns false if there is no room.
bool method_area_initialize(void);

MetaArena *meta_arena_new(void) __attribute__((returns_nonnull));
void meta_arena_free(MetaArena *arena);

// Returns zeroed memory, aligned to 8 bytes. It is thread-safe and never collects or fails: MaxMetaspaceSize is
// enforced where classes are defined.
void *meta_allocate(MetaArena *arena, size_t size) __attribute__((returns_nonnull));
#define meta_array(arena, Type, count) ((Type *)meta_allocate(arena, sizeof(Type) * (size_t)(count)))
// NULL for no bytes.
void *meta_copy(MetaArena *arena, const void *bytes, size_t size);

// The most that may be committed when a class is defined.
size_t method_area_limit(void);
MemoryUsage method_area_usage(void);
