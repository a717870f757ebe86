// `kiln --list-cache` and `kiln --clear-cache`.
#include "base/cache_folder.h"
#include "src/launcher/launcher.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Returns -1 if there is no such folder yet.
static int open_folder(Text *path) {
    if (!cache_folder_find(path)) launcher_fail("The cache is off. Set KILN_CACHE to its folder.");
    int folder = cache_folder_open(text_string(path));
    if (folder >= 0 || errno == ENOENT) return folder;
    if (errno != EPERM) launcher_fail("Cannot open %s: %m", text_string(path));
    launcher_fail("%s is not used as a cache, because another user owns it or can write to it.", text_string(path));
}

// A damaged file's label can hold anything.
static void append_label(Text *label, int folder, const char *name) {
    struct stat status;
    CacheHeader header;
    AUTO_CLOSE int file = cache_folder_open_file(folder, name, &status);
    if (file < 0 || read(file, &header, sizeof header) != sizeof header) {
        text_append(label, "(unreadable)");
        return;
    }
    if (!header.label[0]) text_append(label, "(boot snapshot)");
    for (size_t i = 0; i < sizeof header.label && header.label[i]; i++)
        text_append_bytes(label, iscntrl((unsigned char)header.label[i]) ? "?" : &header.label[i], 1);
}

static size_t kibibytes(size_t bytes) {
    return align_up(bytes, KIB) / KIB;
}

static void print_file(int folder, const CacheFile *file) {
    char last_use[32] = "";
    struct tm local;
    if (localtime_r(&file->last_use.tv_sec, &local)) (void)strftime(last_use, sizeof last_use, "%F %R", &local);
    SCOPED_TEXT(label);
    append_label(&label, folder, file->name);
    printf("%-16s  %8zu  %-32s  %s\n", last_use, kibibytes(file->size), file->name, text_string(&label));
}

void launcher_list_cache(void) {
    SCOPED_TEXT(path);
    AUTO_CLOSE int folder = open_folder(&path);
    CacheFiles files = {0};
    if (folder >= 0) cache_folder_list(folder, &files);
    if (files.count) printf("%-16s  %8s  %-32s  %s\n", "Last used", "KiB", "File", "Program");
    size_t total = 0;
    VEC_EACH (file, &files) {
        print_file(folder, file);
        total += file->size;
    }
    printf("%u file%s, %zu KiB, in %s\n", files.count, files.count == 1 ? "" : "s", kibibytes(total), path.bytes);
    vec_free(&files);
}

void launcher_clear_cache(void) {
    SCOPED_TEXT(path);
    AUTO_CLOSE int folder = open_folder(&path);
    if (folder >= 0 && !cache_folder_trim(folder, 0, "")) launcher_fail("Cannot clear %s: %m", text_string(&path));
    printf("The cache in %s is empty.\n", text_string(&path));
}
