// Reads and replaces the cache's files.
//
// A file is never changed in place: a writer fills a new one and renames it. So readers need no lock, and of two racing
// writers the last wins. Nothing is flushed to the disk, since the checksum exposes whatever a power cut leaves. No
// descriptor stays open, where the program could see or close it.
#include "base/cache.h"

#include "base/cache_folder.h"
#include "base/counters.h"
#include "base/flags.h"
#include "base/huge_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CONTENTS_ALIGNMENT 64
// Small enough that the checksum finds each piece still in the processor's cache.
#define READ_PIECE_BYTES (128 * KIB)
#define SMALLEST_SPACE (64 * MIB)
// A file's modification time stands for its last use, and is brought up to date no more often than this.
#define SECONDS_BETWEEN_TOUCHES 60

static Text folder_path;
static struct {
    bool is_on;
    uint64_t key;
    char label[CACHE_LABEL_BYTES];
} scopes[2];
static bool is_training;
static _Atomic bool has_written;

void cache_open(uint64_t boot_key, uint64_t program_key, const char *program) {
    if (!cache_folder_find(&folder_path)) return;
    scopes[CACHE_BOOT].is_on = true;
    scopes[CACHE_BOOT].key = boot_key;
    if (!program) return;
    scopes[CACHE_PROGRAM].is_on = true;
    scopes[CACHE_PROGRAM].key = XXH3_64bits_withSeed(&program_key, sizeof program_key, boot_key);
    (void)snprintf(scopes[CACHE_PROGRAM].label, CACHE_LABEL_BYTES, "%s", program);
}

bool cache_is_on(CacheScope scope) {
    return scopes[scope].is_on;
}

void cache_begin_training(void) {
    is_training = true;
    scopes[CACHE_PROGRAM].is_on = false;
}

bool cache_is_training(void) {
    return is_training;
}

static void append_name(Text *name, CacheScope scope, const char *purpose) {
    text_printf(name, "%016" PRIx64 "-%s", scopes[scope].key, purpose);
}

static void start_checksum(XXH3_state_t *state, const Text *name, const CacheHeader *header) {
    XXH3_64bits_reset(state);
    XXH3_64bits_update(state, name->bytes, name->length);
    XXH3_64bits_update(state, &header->size, sizeof *header - offsetof(CacheHeader, size));
}

// Files share huge pages, each of which costs about as much as forty faults on small ones.
static char *allocate_contents(size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char *top, *prepared, *end;
    size = align_up(MAX(size, 1), CONTENTS_ALIGNMENT);
    pthread_mutex_lock(&lock);
    if (size > (size_t)(end - top)) {
        size_t space = align_up(MAX(size, SMALLEST_SPACE), HUGE_PAGE_BYTES);
        char *mapping = pages_allocate(space + HUGE_PAGE_BYTES);
        top = prepared = (char *)align_up((uintptr_t)mapping, HUGE_PAGE_BYTES);
        end = mapping ? top + space : NULL;
        if (mapping) huge_pages_prefer(top, space);
    }
    char *contents = top;
    if (contents) {
        top += size;
        char *needed = (char *)align_up((uintptr_t)top, HUGE_PAGE_BYTES);
        huge_pages_prepare(prepared, (size_t)(needed - prepared));
        prepared = needed;
    }
    pthread_mutex_unlock(&lock);
    return contents;
}

static CacheBytes read_checked(int file, const Text *name, size_t file_size) {
    CacheHeader header;
    if (read(file, &header, sizeof header) != sizeof header || header.size != file_size - sizeof header)
        return (CacheBytes){0};
    char *contents = allocate_contents(header.size);
    if (!contents) return (CacheBytes){0};
    XXH3_state_t state;
    start_checksum(&state, name, &header);
    for (size_t done = 0; done < header.size;) {
        ssize_t count = read(file, contents + done, MIN(header.size - done, READ_PIECE_BYTES));
        if (count <= 0) return (CacheBytes){0};
        XXH3_64bits_update(&state, contents + done, (size_t)count);
        done += (size_t)count;
    }
    return XXH3_64bits_digest(&state) == header.checksum ? (CacheBytes){contents, header.size} : (CacheBytes){0};
}

CacheBytes cache_read(CacheScope scope, const char *purpose) {
    if (!cache_is_on(scope) || is_training) return (CacheBytes){0};
    SCOPED_TEXT(name);
    append_name(&name, scope, purpose);
    text_append(&name, CACHE_SUFFIX);
    struct stat status;
    AUTO_CLOSE int folder = cache_folder_open(text_string(&folder_path));
    AUTO_CLOSE int file = folder < 0 ? -1 : cache_folder_open_file(folder, text_string(&name), &status);
    if (file < 0) return (CacheBytes){0};

    CacheBytes contents = read_checked(file, &name, (size_t)status.st_size);
    if (!contents.bytes) {
        COUNT("cache.files_rejected");
        return contents;
    }
    COUNT("cache.files_read");
    if (labs(time(NULL) - status.st_mtim.tv_sec) > SECONDS_BETWEEN_TOUCHES) (void)futimens(file, NULL);
    return contents;
}

static bool write_all(int file, CacheBytes part) {
    for (size_t done = 0; done < part.size;) {
        ssize_t count = write(file, (const char *)part.bytes + done, part.size - done);
        if (count < 0 && errno != EINTR) return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

static CacheHeader header_for(CacheScope scope, const Text *name, const CacheBytes *parts, size_t part_count) {
    CacheHeader header = {0};
    memcpy(header.label, scopes[scope].label, sizeof header.label);
    for (size_t i = 0; i < part_count; i++) header.size += parts[i].size;
    XXH3_state_t state;
    start_checksum(&state, name, &header);
    for (size_t i = 0; i < part_count; i++) XXH3_64bits_update(&state, parts[i].bytes, parts[i].size);
    header.checksum = XXH3_64bits_digest(&state);
    return header;
}

void cache_write(CacheScope scope, const char *purpose, const CacheBytes *parts, size_t part_count) {
    if (!cache_is_on(scope)) return;
    AUTO_CLOSE int folder = cache_folder_open_to_write(text_string(&folder_path));
    if (folder < 0) return;
    has_written = true;
    SCOPED_TEXT(name);
    SCOPED_TEXT(draft);
    append_name(&name, scope, purpose);
    text_printf(&draft, "%s.%x%" PRIx64 CACHE_PART_SUFFIX, text_string(&name), gettid(), clock_nanos());
    text_append(&name, CACHE_SUFFIX);
    CacheHeader header = header_for(scope, &name, parts, part_count);
    if (sizeof header + header.size > flags.MaxCacheSize) return;

    AUTO_CLOSE int file = openat(folder, draft.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return;
    (void)flock(file, LOCK_EX | LOCK_NB);
    // Without this, ext4 would start writing to the disk when the file is renamed over another.
    (void)fallocate(file, 0, 0, (off_t)(sizeof header + header.size));
    bool is_whole = write_all(file, (CacheBytes){&header, sizeof header});
    for (size_t i = 0; is_whole && i < part_count; i++) is_whole = write_all(file, parts[i]);
    if (is_whole && renameat(folder, draft.bytes, folder, name.bytes) == 0) {
        COUNT("cache.files_written");
    } else {
        (void)unlinkat(folder, draft.bytes, 0);
    }
}

void cache_close(void) {
    if (!has_written) return;
    AUTO_CLOSE int folder = cache_folder_open(text_string(&folder_path));
    if (folder >= 0) cache_folder_trim(folder, flags.MaxCacheSize);
}
