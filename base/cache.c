// Reads and replaces the cache's files.
//
// A file is never changed in place: a writer fills a new one and renames it. So readers need no lock, and of two racing
// writers the last wins. Nothing is flushed to the disk, since the checksum exposes whatever a power cut leaves. No
// descriptor stays open, where the program could see or close it.
#include "base/cache.h"

#include "base/cache_folder.h"
#include "base/counters.h"
#include "base/events.h"
#include "base/flags.h"
#include "base/huge_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CONTENTS_ALIGNMENT 64
// Address space for all that a run reads.
#define SPACE_BYTES GIB
#define SMALL_FILES_BYTES (1200 * KIB)
// A file's modification time stands for its last use, and is brought up to date no more often than this.
#define SECONDS_BETWEEN_TOUCHES 60
// The size of a directory with one or two hundred files.
#define SHORT_DIRECTORY_BYTES (12 * KIB)
#define TRIMS_PER_LIMIT 32
#define PARTS_PER_WRITE 256

static Text folder_path;
static struct {
    bool is_on;
    uint64_t key;
    char label[CACHE_LABEL_BYTES];
} scopes[2];
static CacheRole own_role;
static _Atomic size_t written_bytes; // As the limit counts them.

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

int cache_claim_training(size_t size) {
    if (!cache_is_on(CACHE_BOOT) || size > flags.MaxCacheSize) return -1;
    const int folder = cache_folder_open_to_write(text_string(&folder_path));
    struct statvfs disk;
    if (folder < 0) return -1;
    // Where the file system has no locks, runs that start together all train.
    if (fstatvfs(folder, &disk) == 0 && disk.f_bavail * disk.f_frsize >= size &&
        (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        return folder;
    close(folder);
    return -1;
}

void cache_set_role(CacheRole role) {
    own_role = role;
    scopes[CACHE_PROGRAM].is_on = false;
}

bool cache_is_training(void) {
    return own_role == ROLE_TRAINING;
}

bool cache_is_rehearsing(void) {
    return own_role == ROLE_REHEARSAL;
}

static void append_name(Text *name, CacheScope scope, const char *purpose, const char *suffix) {
    text_printf(name, "%016" PRIx64 "-%s%s", scopes[scope].key, purpose, suffix);
}

static size_t piece_count(size_t size) {
    return align_up(size, CACHE_PIECE_BYTES) / CACHE_PIECE_BYTES;
}

static size_t contents_offset(size_t size) {
    return sizeof(CacheHeader) + (piece_count(size) * sizeof(uint64_t));
}

static uint64_t header_checksum(const Text *name, const CacheHeader *header, const uint64_t *checksums) {
    uint64_t checksum = XXH3_64bits(name->bytes, name->length);
    checksum = XXH3_64bits_withSeed(&header->size, sizeof *header - offsetof(CacheHeader, size), checksum);
    return XXH3_64bits_withSeed(checksums, piece_count(header->size) * sizeof *checksums, checksum);
}

// Reading.

typedef struct {
    CacheView view;
    Text path;
    uint64_t *checksums;
    ino_t inode;
    bool is_lost;
} OpenFile;

void cache_view_close(CacheView *view) {
    OpenFile *file = (OpenFile *)view;
    text_free(&file->path);
    free(file->checksums);
    free((void *)file->view.has_piece);
    free(file);
}

// Files share huge pages, each of which costs about as much as fifty faults on small ones. The small files have the
// start of the first, since the end of a large one is seldom read.
static pthread_mutex_t space_lock = PTHREAD_MUTEX_INITIALIZER;
static char *space;

static char *allocate_contents(size_t size) {
    static size_t small_top, top = SMALL_FILES_BYTES;
    size = align_up(MAX(size, 1), CONTENTS_ALIGNMENT);
    pthread_mutex_lock(&space_lock);
    if (!space) {
        space = (char *)align_up((uintptr_t)pages_allocate(SPACE_BYTES + HUGE_PAGE_BYTES), HUGE_PAGE_BYTES);
        if (space) huge_pages_prefer(space, SPACE_BYTES);
    }
    size_t *used = size <= SMALL_FILES_BYTES - small_top ? &small_top : &top;
    char *contents = space && size <= SPACE_BYTES - *used ? space + *used : NULL;
    if (contents) *used += size;
    pthread_mutex_unlock(&space_lock);
    return contents;
}

static void prepare_contents(const char *start, size_t size) {
    static bool is_prepared[SPACE_BYTES / HUGE_PAGE_BYTES];
    pthread_mutex_lock(&space_lock);
    for (size_t page = (size_t)(start - space) / HUGE_PAGE_BYTES; space + (page * HUGE_PAGE_BYTES) < start + size;
         page++) {
        if (!is_prepared[page]) huge_pages_prepare(space + (page * HUGE_PAGE_BYTES), HUGE_PAGE_BYTES);
        is_prepared[page] = true;
    }
    pthread_mutex_unlock(&space_lock);
}

// Removing it lets a later run make a good one.
static void reject(const OpenFile *file) {
    COUNT("cache.files_rejected");
    events_cache((CacheEvent){"reject", "file", basename(file->path.bytes), "damaged"});
    (void)unlink(file->path.bytes);
}

static bool read_header(OpenFile *file, int descriptor, const Text *name, size_t file_size) {
    CacheHeader header;
    if (read(descriptor, &header, sizeof header) != sizeof header || header.size > file_size ||
        contents_offset(header.size) + header.size != file_size)
        return false;
    const size_t table_size = piece_count(header.size) * sizeof *file->checksums;
    file->view.size = header.size;
    file->checksums = memory_zeroed(table_size);
    return read(descriptor, file->checksums, table_size) == (ssize_t)table_size &&
           header_checksum(name, &header, file->checksums) == header.checksum;
}

// The checksums, which came from a private file, vouch for these bytes whatever the path leads to by now.
static bool read_pieces(OpenFile *file, int descriptor, size_t first, size_t end) {
    CacheView *view = &file->view;
    for (size_t piece = first; piece < end; piece++) {
        if (view->has_piece[piece]) continue;
        const size_t offset = piece * CACHE_PIECE_BYTES, size = MIN(view->size - offset, CACHE_PIECE_BYTES);
        char *bytes = view->bytes + offset;
        prepare_contents(bytes, size);
        if (pread(descriptor, bytes, size, (off_t)(contents_offset(view->size) + offset)) != (ssize_t)size ||
            XXH3_64bits(bytes, size) != file->checksums[piece]) {
            struct stat status;
            if (fstat(descriptor, &status) == 0 && status.st_ino == file->inode) reject(file);
            file->is_lost = true;
            return false;
        }
        view->has_piece[piece] = true;
        COUNT("cache.pieces_read");
    }
    return true;
}

const void *cache_fetch_slowly(CacheView *view, size_t offset, size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    CHECK(offset + size <= view->size);
    size_t first = offset / CACHE_PIECE_BYTES, end = piece_count(offset + size);
    while (first < end && view->has_piece[first]) first++;
    if (first >= end) return view->bytes + offset;

    OpenFile *file = (OpenFile *)view;
    pthread_mutex_lock(&lock);
    AUTO_CLOSE int descriptor = file->is_lost ? -1 : open(file->path.bytes, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool is_read = descriptor >= 0 && read_pieces(file, descriptor, first, end);
    file->is_lost = !is_read;
    pthread_mutex_unlock(&lock);
    return is_read ? view->bytes + offset : NULL;
}

static int open_file(const Text *name, struct stat *status) {
    AUTO_CLOSE int folder = cache_folder_open(text_string(&folder_path));
    return folder < 0 ? -1 : cache_folder_open_file(folder, text_string(name), status);
}

static int64_t age_of(const struct stat *status) {
    return labs(time(NULL) - status->st_mtim.tv_sec);
}

// Reads this many pieces at once.
static CacheView *open_view(CacheScope scope, const char *purpose, size_t pieces) {
    if (!cache_is_on(scope) || cache_is_training()) return NULL;
    SCOPED_TEXT(name);
    append_name(&name, scope, purpose, CACHE_SUFFIX);
    struct stat status;
    AUTO_CLOSE int descriptor = open_file(&name, &status);
    if (descriptor < 0) return NULL;

    OpenFile *file = memory_zeroed(sizeof *file);
    file->inode = status.st_ino;
    text_printf(&file->path, "%s/%s", folder_path.bytes, name.bytes);
    if (read_header(file, descriptor, &name, (size_t)status.st_size)) {
        file->view.bytes = allocate_contents(file->view.size);
        file->view.has_piece = memory_zeroed(piece_count(file->view.size) + 1);
    } else {
        reject(file);
    }
    if (!file->view.bytes || !read_pieces(file, descriptor, 0, MIN(pieces, piece_count(file->view.size)))) {
        cache_view_close(&file->view);
        return NULL;
    }
    COUNT("cache.files_read");
    if (age_of(&status) > SECONDS_BETWEEN_TOUCHES) (void)futimens(descriptor, NULL);
    return &file->view;
}

CacheView *cache_view(CacheScope scope, const char *purpose) {
    return open_view(scope, purpose, 1);
}

CacheBytes cache_read(CacheScope scope, const char *purpose) {
    CacheView *view = open_view(scope, purpose, SIZE_MAX);
    if (!view) return (CacheBytes){0};
    const CacheBytes contents = {view->bytes, view->size};
    cache_view_close(view);
    return contents;
}

int64_t cache_age_seconds(CacheScope scope, const char *purpose) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/", text_string(&folder_path));
    append_name(&path, scope, purpose, CACHE_SUFFIX);
    struct stat status;
    return cache_is_on(scope) && stat(path.bytes, &status) == 0 ? age_of(&status) : -1;
}

// Writing.

// A write to a file falls short only if the rest would fail.
static bool write_all(int file, const CacheBytes *parts, size_t count) {
    for (size_t done = 0; done < count;) {
        struct iovec batch[PARTS_PER_WRITE];
        size_t size = 0;
        int batched = 0;
        for (; batched < PARTS_PER_WRITE && done < count; size += parts[done++].size)
            batch[batched++] = (struct iovec){(void *)parts[done].bytes, parts[done].size};
        if (writev(file, batch, batched) != (ssize_t)size) return false;
    }
    return true;
}

static uint64_t *checksum_pieces(const CacheBytes *parts, size_t part_count, size_t size) {
    uint64_t *checksums = memory_zeroed(piece_count(size) * sizeof *checksums);
    XXH3_state_t state;
    size_t position = 0;
    for (const CacheBytes *part = parts; part < parts + part_count; part++) {
        for (size_t done = 0; done < part->size;) {
            const size_t in_piece = position % CACHE_PIECE_BYTES;
            const size_t count = MIN(part->size - done, CACHE_PIECE_BYTES - in_piece);
            if (in_piece == 0) XXH3_64bits_reset(&state);
            XXH3_64bits_update(&state, (const char *)part->bytes + done, count);
            done += count;
            position += count;
            if (position % CACHE_PIECE_BYTES == 0 || position == size)
                checksums[(position - 1) / CACHE_PIECE_BYTES] = XXH3_64bits_digest(&state);
        }
    }
    return checksums;
}

void cache_write(CacheScope scope, const char *purpose, const CacheBytes *parts, size_t part_count) {
    if (!cache_is_on(scope)) return;
    AUTO_CLOSE int folder = cache_folder_open_to_write(text_string(&folder_path));
    if (folder < 0) return;
    SCOPED_TEXT(name);
    SCOPED_TEXT(draft);
    append_name(&name, scope, purpose, CACHE_SUFFIX);
    append_name(&draft, scope, purpose, ".");
    text_printf(&draft, "%x%" PRIx64 CACHE_PART_SUFFIX, gettid(), clock_nanos());
    CacheHeader header = {0};
    memcpy(header.label, scopes[scope].label, sizeof header.label);
    for (size_t i = 0; i < part_count; i++) header.size += parts[i].size;
    const size_t file_size = contents_offset(header.size) + header.size;
    written_bytes += MAX(file_size, CACHE_LEAST_CHARGE);
    if (file_size > flags.MaxCacheSize) return;
    AUTO_FREE uint64_t *checksums = checksum_pieces(parts, part_count, header.size);
    header.checksum = header_checksum(&name, &header, checksums);

    AUTO_CLOSE int file = openat(folder, draft.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return;
    (void)flock(file, LOCK_EX | LOCK_NB);
    // Without this, ext4 would start writing to the disk when the file is renamed over another.
    (void)fallocate(file, 0, 0, (off_t)file_size);
    const CacheBytes front[] = {{&header, sizeof header}, {checksums, piece_count(header.size) * sizeof *checksums}};
    const bool is_whole = write_all(file, front, COUNT_OF(front)) && write_all(file, parts, part_count);
    if (is_whole && renameat(folder, draft.bytes, folder, name.bytes) == 0) {
        COUNT("cache.files_written");
    } else {
        (void)unlinkat(folder, draft.bytes, 0);
    }
}

// Listing many files would take longer than a short run. So then a run does it by chance, and the more likely the more
// it has written.
static bool is_trimming_due(int folder) {
    struct stat status;
    if (fstat(folder, &status) != 0 || (size_t)status.st_size <= SHORT_DIRECTORY_BYTES) return true;
    const int64_t now = clock_nanos();
    return XXH3_64bits(&now, sizeof now) % ((flags.MaxCacheSize / TRIMS_PER_LIMIT) + 1) < written_bytes;
}

void cache_close(void) {
    if (!written_bytes) return;
    AUTO_CLOSE int folder = cache_folder_open(text_string(&folder_path));
    SCOPED_TEXT(boot_files);
    append_name(&boot_files, CACHE_BOOT, "", "");
    if (folder >= 0 && is_trimming_due(folder)) cache_folder_trim(folder, flags.MaxCacheSize, boot_files.bytes);
}
