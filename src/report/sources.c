// Looks for source files where people and build tools keep them.
#include "src/report/sources.h"

#include "src/report/log_lines.h"

#include <string.h>
#include <sys/stat.h>

// Maven's classes are two folders below its project, and Gradle's four.
enum { MAX_PROJECT_DEPTH = 4 };

static const char *const usual_folders[] = {
    ".", "src", "src/main/java", "src/test/java", "src/java", "src/main/kotlin", "src/main/scala", "java", "source",
};

static bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// Returns NULL if there is no such file.
static char *resolve(const char *directory, const char *path) {
    SCOPED_TEXT(joined);
    text_printf(&joined, "%s/%s", *path == '/' ? "" : directory, path);
    return realpath(text_string(&joined), NULL);
}

static void add_folder(SourcePath *path, const char *directory, const char *name) {
    AUTO_FREE char *folder = resolve(directory, name);
    if (!folder || !is_folder(folder)) return;
    VEC_EACH (known, &path->folders)
        if (strcmp(*known, folder) == 0) return;
    vec_push(&path->folders, memory_copy_string(folder));
}

static void add_archive(SourcePath *path, const char *file) {
    Zip zip;
    if (zip_open(&zip, file)) vec_push(&path->archives, zip);
}

// Adds the usual folders of the projects that a folder or an archive may be part of. It cuts `place` short.
static void add_projects_around(SourcePath *path, char *place, int depth) {
    for (char *slash = place; slash && *place && depth >= 0; depth--) {
        for (size_t i = 0; i < COUNT_OF(usual_folders); i++) add_folder(path, place, usual_folders[i]);
        slash = strrchr(place, '/');
        if (slash) *slash = '\0';
    }
}

static void add_class_path_entry(SourcePath *path, char *entry) {
    if (has_suffix(entry, ".jar")) {
        SCOPED_TEXT(sources);
        text_printf(&sources, "%.*s-sources.jar", (int)(strlen(entry) - strlen(".jar")), entry);
        add_archive(path, text_string(&sources));
        add_archive(path, entry);
    }
    add_projects_around(path, entry, MAX_PROJECT_DEPTH);
}

static void add_chosen_entry(SourcePath *path, char *entry) {
    add_archive(path, entry);
    add_projects_around(path, entry, 0);
}

static void add_each(SourcePath *path, const char *directory, const char *list, void (*add)(SourcePath *, char *)) {
    AUTO_FREE char *copy = memory_copy_string(list);
    for (char *rest = copy; rest;) {
        AUTO_FREE char *entry = resolve(directory, strsep(&rest, ":\n"));
        if (entry) add(path, entry);
    }
}

// The command is the launcher's class, the file and the arguments, joined by spaces, which the file may have too.
static char *find_launched_file(const char *directory, const char *command) {
    static const char launcher[] = "jdk.compiler/com.sun.tools.javac.launcher.";
    const char *file = strchr(command, ' ');
    if (!file || strncmp(command, launcher, strlen(launcher)) != 0) return NULL;
    for (const char *end = file++; *end;) {
        end = strchrnul(end + 1, ' ');
        SCOPED_TEXT(name);
        text_append_bytes(&name, file, end - file);
        char *found = resolve(directory, text_string(&name));
        if (found && !is_folder(found)) return found;
        free(found);
    }
    return NULL;
}

static void open_jdk(SourcePath *path, Bytes start) {
    SCOPED_TEXT(archive);
    if (!log_string(start, "java_home", &archive)) return;
    text_append(&archive, "/lib/src.zip");
    if (!zip_open(&path->jdk, text_string(&archive))) return;
    MAP_EACH (entry, &path->jdk.headers) {
        Bytes name = zip_name(entry);
        SCOPED_TEXT(module);
        text_append_bytes(&module, name.start, name.length);
        if (!has_suffix(text_string(&module), "/module-info.java")) continue;
        *strrchr(module.bytes, '/') = '\0';
        vec_push(&path->jdk_modules, memory_copy_string(module.bytes));
    }
}

void source_path_open(SourcePath *path, Bytes start, const char *chosen) {
    *path = (SourcePath){0};
    SCOPED_TEXT(directory);
    SCOPED_TEXT(class_path);
    SCOPED_TEXT(command);
    log_string(start, "directory", &directory);
    log_string(start, "class_path", &class_path);
    log_string(start, "command", &command);
    if (chosen) add_each(path, ".", chosen, add_chosen_entry);
    add_each(path, text_string(&directory), text_string(&class_path), add_class_path_entry);
    add_each(path, text_string(&directory), ".", add_chosen_entry);
    // A saved log may have been moved together with its project.
    add_each(path, ".", ".", add_chosen_entry);
    path->launched = find_launched_file(text_string(&directory), text_string(&command));
    open_jdk(path, start);
}

void source_path_close(SourcePath *path) {
    VEC_EACH (folder, &path->folders) free(*folder);
    VEC_EACH (archive, &path->archives) zip_close(archive);
    VEC_EACH (module, &path->jdk_modules) free(*module);
    vec_free(&path->folders);
    vec_free(&path->archives);
    vec_free(&path->jdk_modules);
    zip_close(&path->jdk);
    free(path->launched);
}

static bool read_file(const char *folder, const char *name, Source *source) {
    SCOPED_TEXT(file);
    text_printf(&file, "%s/%s", folder, name);
    if (!mapped_file_open(&source->file, text_string(&file))) return false;
    source->entry = (ZipEntry){source->file};
    return true;
}

static bool find_in_jdk(const SourcePath *path, const char *name, Source *source) {
    VEC_EACH (module, &path->jdk_modules) {
        SCOPED_TEXT(entry);
        text_printf(&entry, "%s/%s", *module, name);
        if (zip_find(&path->jdk, text_string(&entry), &source->entry)) return true;
    }
    return false;
}

// A small program is often not in the folders that its package calls for. The file must then name that package.
static bool declares_package(Bytes text, const char *name) {
    SCOPED_TEXT(declaration);
    text_printf(&declaration, "package %.*s;", (int)(basename(name) - name - 1), name);
    for (char *slash = NULL; (slash = strchr(declaration.bytes, '/'));) *slash = '.';
    return memmem(text.start, text.length, declaration.bytes, declaration.length);
}

bool source_find(const SourcePath *path, const char *name, bool is_jdk, Source *source) {
    *source = (Source){0};
    if (is_jdk) return find_in_jdk(path, name, source);
    if (path->launched && strcmp(basename(path->launched), basename(name)) == 0)
        return read_file("", path->launched, source);
    VEC_EACH (folder, &path->folders)
        if (read_file(*folder, name, source)) return true;
    VEC_EACH (archive, &path->archives)
        if (zip_find(archive, name, &source->entry)) return true;
    if (!strchr(name, '/')) return false;
    VEC_EACH (folder, &path->folders) {
        if (read_file(*folder, basename(name), source) && declares_package(source->file, name)) return true;
        mapped_file_close(&source->file);
    }
    return false;
}
