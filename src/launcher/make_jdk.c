// `kiln --make-jdk`: a folder that looks like the JDK and has kiln as its only VM. Nearly all of it is symbolic links.
#include "base/jdk_release.h"
#include "base/text.h"
#include "src/launcher/launcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

// What the user has put in the place of a link stays.
static void link_entry(const char *source, const char *target, const char *name) {
    if (symlink(source, target) != 0 && errno != EEXIST) launcher_fail("Cannot create %s: %m", target);
}

// A process that is running an earlier file of that name keeps it.
static int create_file(const char *path, mode_t mode) {
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) launcher_fail("Cannot create %s: %m", path);
    return file;
}

static void copy_file(const char *source, const char *target, mode_t mode) {
    int from = open(source, O_RDONLY | O_CLOEXEC);
    if (from < 0) launcher_fail("Cannot read %s: %m", source);
    int to = create_file(target, mode);
    ssize_t copied = 1;
    while (copied > 0) copied = sendfile(to, from, NULL, GIB);
    if (copied < 0 || close(to) != 0) launcher_fail("Cannot write %s: %m", target);
    close(from);
}

// A tool finds its JDK from its own real path, and so does the VM, so a link to either would lead out of the image.
static void copy_program(const char *source, const char *target, const char *name) {
    copy_file(source, target, 0777);
}

static void write_file(const char *path, mode_t mode, const char *text) {
    int file = create_file(path, mode);
    if (dprintf(file, "%s", text) < 0 || close(file) != 0) launcher_fail("Cannot write %s: %m", path);
}

static void mirror_library(const char *source, const char *target, const char *name) {
    SCOPED_TEXT(vm);
    text_printf(&vm, "%s/libjvm.so", source);
    if (strcmp(name, "jvm.cfg") == 0) {
        write_file(target, 0666, "-server KNOWN\n-client IGNORE\n");
    } else if (strcmp(name, "server") != 0 && access(text_string(&vm), F_OK) != 0) {
        link_entry(source, target, name);
    }
}

// jshell's usual engine starts a VM with a debugger's agent, which kiln would refuse.
static const char jshell_script[] =
    "#!/bin/sh\n"
    "bin=$(dirname \"$(readlink -f \"$0\")\")\n"
    "for argument; do\n"
    "    case $argument in --execution* | -execution*) exec \"$bin/.jshell\" \"$@\" ;; esac\n"
    "done\n"
    "exec \"$bin/.jshell\" \"-J-Djava.class.path=$bin/.." IMAGE_VM_FOLDER
    "/jshell-engine.jar\" --execution kiln \"$@\"\n";

static void mirror_program(const char *source, const char *target, const char *name) {
    if (strcmp(name, "java") == 0) {
        // kiln's own launcher needs nothing of the JDK to say that the JDK is gone.
        copy_program("/proc/self/exe", target, name);
    } else if (strcmp(name, "jshell") == 0) {
        SCOPED_TEXT(hidden);
        text_printf(&hidden, "%.*s.%s", (int)(strlen(target) - strlen(name)), target, name);
        copy_program(source, text_string(&hidden), name);
        write_file(target, 0777, jshell_script);
    } else {
        copy_program(source, target, name);
    }
}

static void mirror_top_entry(const char *source, const char *target, const char *name) {
    if (strcmp(name, "bin") == 0) {
        mirror_folder(source, target, mirror_program);
    } else if (strcmp(name, "lib") == 0) {
        mirror_folder(source, target, mirror_library);
    } else {
        link_entry(source, target, name);
    }
}

static void remove_links(const char *image, const char *subfolder, const char *origin) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s%s", image, subfolder);
    DIR *folder = opendir(text_string(&path));
    if (!folder) launcher_fail("Cannot read %s: %m", text_string(&path));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        SCOPED_TEXT(link);
        SCOPED_TEXT(expected);
        text_printf(&link, "%s/%s", text_string(&path), entry->d_name);
        text_printf(&expected, "%s%s/%s", origin, subfolder, entry->d_name);
        char target[PATH_MAX] = "";
        if (readlink(text_string(&link), target, sizeof target - 1) < 0) continue;
        if (strcmp(target, text_string(&expected)) == 0 && unlink(text_string(&link)) != 0)
            launcher_fail("Cannot remove %s: %m", text_string(&link));
    }
    closedir(folder);
}

// An earlier image is renewed in place.
static void make_way(const char *image) {
    SCOPED_TEXT(origin);
    struct dirent **entries = NULL;
    if (jdk_image_origin(image, &origin)) {
        remove_links(image, "/lib", text_string(&origin));
        remove_links(image, "", text_string(&origin));
    } else if (scandir(image, &entries, is_entry, NULL) > 0) {
        launcher_fail("%s exists and is not empty.", image);
    }
    free((void *)entries);
}

void launcher_make_jdk(const char *jdk, const char *vm_folder, const char *image) {
    make_way(image);
    mirror_folder(jdk, image, mirror_top_entry);
    SCOPED_TEXT(server);
    SCOPED_TEXT(release);
    SCOPED_TEXT(record);
    text_printf(&server, "%s" IMAGE_VM_FOLDER, image);
    mirror_folder(vm_folder, text_string(&server), copy_program);
    text_printf(&release, "%s/release", jdk);
    text_printf(&record, "%s/release", text_string(&server));
    copy_file(text_string(&release), text_string(&record), 0666);
    text_append(&server, "/libjsig.so");
    link_entry("../libjsig.so", text_string(&server), "libjsig.so");
}
