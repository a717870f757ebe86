// A library to preload, which denies the VM what the environment says:
//
//   SCARCE_THREADS=N      Only the first N threads can be made.
//   SCARCE_MAPPINGS=N     Only the first N calls of mmap succeed.
//   SCARCE_ALLOCATIONS=N  Only the first N calls of malloc, calloc and realloc succeed.
//   SCARCE_LIBRARY=TEXT   No library whose name has this text can be loaded.
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// These take the places of the C library's functions.
int scarce_thread(void *thread, const void *attributes, void *body, void *argument) __asm__("pthread_create");
void *scarce_mapping(void *at, size_t size, int access, int options, int file, off_t offset) __asm__("mmap");
void *scarce_malloc(size_t size) __asm__("malloc");
void *scarce_calloc(size_t count, size_t size) __asm__("calloc");
void *scarce_realloc(void *memory, size_t size) __asm__("realloc");
void *scarce_library(const char *name, int options) __asm__("dlopen");

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static _Atomic long threads, mappings, allocations;

static bool is_spent(_Atomic long *used, const char *setting) {
    const char *limit = getenv(setting);
    if (!limit || ++*used <= strtol(limit, NULL, 10)) return false;
    errno = ENOMEM;
    return true;
}

int scarce_thread(void *thread, const void *attributes, void *body, void *argument) {
    if (is_spent(&threads, "SCARCE_THREADS")) return EAGAIN;
    return ((__typeof__(&scarce_thread))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body, argument);
}

void *scarce_mapping(void *at, size_t size, int access, int options, int file, off_t offset) {
    if (is_spent(&mappings, "SCARCE_MAPPINGS")) return MAP_FAILED;
    return (void *)syscall(SYS_mmap, at, size, access, options, file, offset);
}

void *scarce_malloc(size_t size) {
    return is_spent(&allocations, "SCARCE_ALLOCATIONS") ? NULL : real_malloc(size);
}

void *scarce_calloc(size_t count, size_t size) {
    return is_spent(&allocations, "SCARCE_ALLOCATIONS") ? NULL : real_calloc(count, size);
}

void *scarce_realloc(void *memory, size_t size) {
    return is_spent(&allocations, "SCARCE_ALLOCATIONS") ? NULL : real_realloc(memory, size);
}

void *scarce_library(const char *name, int options) {
    const char *missing = getenv("SCARCE_LIBRARY");
    if (name && missing && strstr(name, missing)) name = "/no/such/library.so";
    return ((__typeof__(&scarce_library))dlsym(RTLD_NEXT, "dlopen"))(name, options);
}
