// Where the boot loader finds class files: patches of modules, the JDK's image, and the appended class path.
#include "runtime/classes/image.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/module.h"
#include "runtime/classes/saved/saved_class.h"
#include "runtime/classfile/syntax.h"
#include "runtime/threads/safepoint.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Symbol *module; // The one that it patches, or NULL on the appended path.
    const char *path;
    void *archive; // NULL for a directory.
} PathEntry;

static VEC(PathEntry) entries;

static struct {
    void *(*open)(const char *path, char **error);
    void *(*find)(void *archive, const char *name, int32_t *size, int32_t *name_length);
    uint8_t (*read)(void *archive, void *entry, uint8_t *buffer, char *name);
} zip;

static void add_entries(const Symbol *module, const char *paths) {
    while (paths && *paths) {
        size_t length = strcspn(paths, ":");
        if (length > 0) vec_push(&entries, (PathEntry){module, symbol_intern(paths, length)->text});
        paths += length + (paths[length] == ':');
    }
}

void modules_add_patch(const char *patch) {
    const char *separator = strchr(patch, '=');
    if (separator) add_entries(symbol_intern(patch, separator - patch), separator + 1);
}

static const char *open_zip_library(const char *java_home) {
    void *library = dlopen(scratch_printf("%s/lib/libzip.so", java_home), RTLD_LAZY);
    if (!library) return dlerror();
    zip.open = dlsym(library, "ZIP_Open");
    zip.find = dlsym(library, "ZIP_FindEntry");
    zip.read = dlsym(library, "ZIP_ReadEntry");
    return zip.open && zip.find && zip.read ? NULL : "The JDK's libzip.so lacks a function that the VM needs";
}

const char *boot_path_open(const char *java_home, const char *appended) {
    HANDLE_SCOPE;
    const char *problem = image_open(java_home);
    if (problem) return problem;
    add_entries(NULL, appended);
    // A path that is missing, or is no archive, is ignored, as it is on the class path.
    VEC_EACH (entry, &entries) {
        struct stat status;
        if (stat(entry->path, &status) != 0 || !S_ISREG(status.st_mode)) continue;
        if (!zip.open) problem = open_zip_library(java_home);
        if (problem) return problem;
        char *error = NULL;
        thread_become_safe();
        entry->archive = zip.open(entry->path, &error);
        thread_become_running();
    }
    return NULL;
}

// The readers return a buffer to free, or NULL.

static uint8_t *read_from_archive(void *archive, const char *name, size_t *length) {
    int32_t size, name_length;
    void *entry = zip.find(archive, name, &size, &name_length);
    if (!entry || size < 0) return NULL;
    AUTO_FREE char *entry_name = memory_zeroed((size_t)name_length + 1);
    uint8_t *bytes = memory_zeroed((size_t)size + 1);
    *length = size;
    if (zip.read(archive, entry, bytes, entry_name)) return bytes;
    free(bytes);
    return NULL;
}

static uint8_t *read_from_directory(const char *directory, const char *name, size_t *length) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/%s", directory, name);
    FILE *file = fopen(path.bytes, "rbe");
    if (!file) return NULL;
    struct stat status;
    uint8_t *bytes = NULL;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= INT32_MAX) {
        bytes = memory_zeroed(status.st_size + 1);
        *length = fread(bytes, 1, status.st_size, file);
    }
    fclose(file);
    return bytes;
}

static uint8_t *read_from_entries(const Module *module, ClassDefinition *definition) {
    VEC_EACH (entry, &entries) {
        if (entry->module != (module ? module->name : NULL)) continue;
        const char *name = scratch_printf("%s.class", definition->name->text);
        thread_become_safe();
        uint8_t *bytes = entry->archive ? read_from_archive(entry->archive, name, &definition->length)
                                        : read_from_directory(entry->path, name, &definition->length);
        thread_become_running();
        definition->source = entry->path;
        if (bytes) return bytes;
    }
    return NULL;
}

static const char *image_source(const Module *module) {
    SCOPED_TEXT(source);
    text_append(&source, "jrt:/");
    text_append(&source, module->name->text);
    return symbol_intern(source.bytes, source.length)->text;
}

Class *boot_path_load(const Symbol *name) {
    // This also keeps a name from leading out of a directory.
    if (!syntax_matches(SYNTAX_CLASS_NAME, name, false)) return NULL;
    HANDLE_SCOPE;
    const Module *module = boot_module_of(name);
    ClassDefinition definition = {.loader = boot_loader, .name = name};
    definition.bytes = read_from_entries(module, &definition);
    bool is_from_image = !definition.bytes && module;
    if (is_from_image) {
        definition.bytes = saved_class_read_image(module->name, name, &definition.length);
        definition.source = image_source(module);
    }
    if (!definition.bytes) return NULL;
    Class *klass = class_define_found(&definition, is_from_image);
    if (!image_contains(definition.bytes)) free((void *)definition.bytes);
    CLASSES_LOCKED;
    if (klass) klass->package->boot_source = definition.source;
    return klass;
}
