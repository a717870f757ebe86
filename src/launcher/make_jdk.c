// `kiln --make-jdk`: a folder that looks like the JDK and has kiln as its only VM. Nearly all of it is symbolic links.
#include "base/text.h"
#include "src/launcher/launcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void EntryAction(const char *source, const char *target, const char *name);

static int is_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

// Creates `target`, which may already exist if it is empty, and acts on each entry of `source`.
static void mirror_folder(const char *source, const char *target, EntryAction *action) {
    struct dirent **entries = NULL;
    int count = scandir(source, &entries, is_entry, alphasort);
    if (count < 0) launcher_fail("Cannot read %s: %m", source);
    if (mkdir(target, 0777) != 0 && errno != EEXIST) launcher_fail("Cannot create %s: %m", target);
    for (int i = 0; i < count; i++) {
        SCOPED_TEXT(from);
        SCOPED_TEXT(to);
        text_printf(&from, "%s/%s", source, entries[i]->d_name);
        text_printf(&to, "%s/%s", target, entries[i]->d_name);
        action(text_string(&from), text_string(&to), entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
}

static void link_entry(const char *source, const char *target, const char *name) {
    if (symlink(source, target) != 0) launcher_fail("Cannot create %s: %m", target);
}

// A tool finds its JDK from its own real path, and so does the VM, so a link to either would lead out of the image.
static void copy_program(const char *source, const char *target, const char *name) {
    int from = open(source, O_RDONLY | O_CLOEXEC);
    if (from < 0) launcher_fail("Cannot read %s: %m", source);
    int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0777);
    if (to < 0) launcher_fail("Cannot create %s: %m", target);
    ssize_t copied = 1;
    while (copied > 0) copied = sendfile(to, from, NULL, GIB);
    if (copied < 0 || close(to) != 0) launcher_fail("Cannot write %s: %m", target);
    close(from);
}

static void write_vm_list(const char *path) {
    FILE *file = fopen(path, "wxe");
    if (!file) launcher_fail("Cannot create %s: %m", path);
    bool written = fputs("-server KNOWN\n-client IGNORE\n", file) >= 0;
    if (fclose(file) != 0 || !written) launcher_fail("Cannot write %s: %m", path);
}

static void mirror_library(const char *source, const char *target, const char *name) {
    SCOPED_TEXT(vm);
    text_printf(&vm, "%s/libjvm.so", source);
    if (strcmp(name, "jvm.cfg") == 0) {
        write_vm_list(target);
    } else if (strcmp(name, "server") != 0 && access(text_string(&vm), F_OK) != 0) {
        link_entry(source, target, name);
    }
}

static void mirror_top_entry(const char *source, const char *target, const char *name) {
    if (strcmp(name, "bin") == 0) {
        mirror_folder(source, target, copy_program);
    } else if (strcmp(name, "lib") == 0) {
        mirror_folder(source, target, mirror_library);
    } else {
        link_entry(source, target, name);
    }
}

void launcher_make_jdk(const char *jdk, const char *vm_folder, const char *image) {
    struct dirent **entries = NULL;
    if (scandir(image, &entries, is_entry, NULL) > 0) launcher_fail("%s exists and is not empty.", image);
    free((void *)entries);
    mirror_folder(jdk, image, mirror_top_entry);
    SCOPED_TEXT(server);
    text_printf(&server, "%s/lib/server", image);
    mirror_folder(vm_folder, text_string(&server), copy_program);
    text_append(&server, "/libjsig.so");
    link_entry("../libjsig.so", text_string(&server), "libjsig.so");
}
