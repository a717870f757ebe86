// Finds, checks, lists and trims the cache's folder.
#include "base/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define KEY_DIGITS 16

void descriptor_close_local(int *descriptor) {
    int error = errno;
    if (*descriptor >= 0) close(*descriptor);
    errno = error;
}

static bool append_below(Text *path, const char *variable, const char *rest) {
    const char *base = secure_getenv(variable);
    if (!base || *base != '/') return false;
    text_printf(path, "%s/%s", base, rest);
    return true;
}

bool cache_folder_find(Text *path) {
    const char *choice = secure_getenv("KILN_CACHE");
    if (!choice || !*choice)
        return append_below(path, "XDG_CACHE_HOME", "kiln") || append_below(path, "HOME", ".cache/kiln");
    if (strcmp(choice, "off") == 0) return false;
    text_append(path, choice);
    return true;
}

static int open_private(int folder, const char *path, int options, struct stat *status) {
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | options);
    if (descriptor < 0) return -1;
    if (fstat(descriptor, status) == 0 && status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH)))
        return descriptor;
    close(descriptor);
    errno = EPERM;
    return -1;
}

int cache_folder_open(const char *path) {
    struct stat status;
    return open_private(AT_FDCWD, path, O_DIRECTORY, &status);
}

int cache_folder_open_file(int folder, const char *name, struct stat *status) {
    return open_private(folder, name, O_NOFOLLOW | O_NONBLOCK, status);
}

// Root, with another user's HOME, must not leave a ~/.cache there that its owner cannot use.
static bool belongs_to_other_user(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 && status.st_uid != geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static void make_folders(const char *path) {
    AUTO_FREE char *parent = memory_copy_string(path);
    char *slash = strrchr(parent, '/');
    if (slash && slash != parent) {
        *slash = '\0';
        if (access(parent, F_OK) != 0) make_folders(parent);
        if (belongs_to_other_user(parent)) return;
    }
    (void)mkdir(path, S_IRWXU);
}

int cache_folder_open_to_write(const char *path) {
    if (access(path, F_OK) != 0) make_folders(path);
    return access(path, W_OK) == 0 ? cache_folder_open(path) : -1;
}

static bool is_ours(const char *name, const char *suffix) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && name[KEY_DIGITS] == '-' &&
           strcmp(strrchr(name, '.') ?: "", suffix) == 0;
}

static void list_by_suffix(int folder, const char *suffix, CacheFiles *files) {
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        if (is_ours(name, suffix) && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            CacheFile file = {.size = (size_t)status.st_size, .last_use = status.st_mtim};
            memcpy(file.name, name, strlen(name) + 1);
            vec_push(files, file);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static int newest_first(const void *left, const void *right) {
    struct timespec a = ((const CacheFile *)left)->last_use, b = ((const CacheFile *)right)->last_use;
    if (a.tv_sec != b.tv_sec) return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

void cache_folder_list(int folder, CacheFiles *files) {
    list_by_suffix(folder, CACHE_SUFFIX, files);
    if (files->count) qsort(files->items, files->count, sizeof *files->items, newest_first);
}

static bool remove_file(int folder, const char *name) {
    return unlinkat(folder, name, 0) == 0 || errno == ENOENT;
}

// A writer holds a lock on its file for as long as it lives.
static bool is_abandoned(int folder, const char *name) {
    struct stat status;
    AUTO_CLOSE int file = cache_folder_open_file(folder, name, &status);
    return file >= 0 && flock(file, LOCK_SH | LOCK_NB) == 0;
}

bool cache_folder_trim(int folder, size_t limit, const char *favourites) {
    bool succeeded = true;
    CacheFiles parts = {0}, files = {0};
    list_by_suffix(folder, CACHE_PART_SUFFIX, &parts);
    cache_folder_list(folder, &files);
    VEC_EACH (part, &parts) {
        if (is_abandoned(folder, part->name)) succeeded &= remove_file(folder, part->name);
    }
    size_t total = 0;
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (file, &files) {
            if ((strncmp(file->name, favourites, strlen(favourites)) == 0) != (pass == 0)) continue;
            total += MAX(file->size, CACHE_LEAST_CHARGE);
            if (total > limit) succeeded &= remove_file(folder, file->name);
        }
    }
    vec_free(&parts);
    vec_free(&files);
    return succeeded;
}
