// Where the boot loader finds class files: patches of modules, the JDK's image, and the appended class path.
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/module.h"
#include "runtime/classfile/syntax.h"
#include "runtime/threads/safepoint.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// The version of the image's format that libjimage asks for.
#define IMAGE_VERSION "9.0"

typedef struct {
    const Symbol *module; // The one that it patches, or NULL on the appended path.
    const char *path;
    void *archive; // NULL for a directory.
} PathEntry;

static VEC(PathEntry) entries;

static struct {
    void *file;
    int64_t (*find)(void *image, const char *module, const char *version, const char *name, int64_t *size);
    int64_t (*read)(void *image, int64_t location, char *buffer, int64_t size);
} image;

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

static void *open_library(const char *java_home, const char *name) {
    return dlopen(scratch_printf("%s/lib/%s", java_home, name), RTLD_LAZY);
}

static const char *open_image(const char *java_home) {
    void *library = open_library(java_home, "libjimage.so");
    if (!library) return dlerror();
    void *(*open)(const char *path, int32_t *error) = dlsym(library, "JIMAGE_Open");
    image.find = dlsym(library, "JIMAGE_FindResource");
    image.read = dlsym(library, "JIMAGE_GetResource");
    if (!open || !image.find || !image.read) return "The JDK's libjimage.so lacks a function that the VM needs";
    int32_t error;
    image.file = open(scratch_printf("%s/lib/modules", java_home), &error);
    return image.file ? NULL : memory_copy_string(scratch_printf("Cannot open the image %s/lib/modules", java_home));
}

static const char *open_zip_library(const char *java_home) {
    void *library = open_library(java_home, "libzip.so");
    if (!library) return dlerror();
    zip.open = dlsym(library, "ZIP_Open");
    zip.find = dlsym(library, "ZIP_FindEntry");
    zip.read = dlsym(library, "ZIP_ReadEntry");
    return zip.open && zip.find && zip.read ? NULL : "The JDK's libzip.so lacks a function that the VM needs";
}

const char *boot_path_open(const char *java_home, const char *appended) {
    HANDLE_SCOPE;
    const char *problem = open_image(java_home);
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

static uint8_t *read_from_image(const Module *module, const char *name, size_t *length) {
    int64_t size;
    int64_t location = image.find(image.file, module->name->text, IMAGE_VERSION, name, &size);
    if (!location) return NULL;
    uint8_t *bytes = memory_resize(NULL, size + 1);
    *length = image.read(image.file, location, (char *)bytes, size);
    return bytes;
}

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

static uint8_t *read_from_entries(const Module *module, const char *name, ClassDefinition *definition) {
    VEC_EACH (entry, &entries) {
        if (entry->module != (module ? module->name : NULL)) continue;
        thread_become_safe();
        uint8_t *bytes = entry->archive ? read_from_archive(entry->archive, name, &definition->length)
                                        : read_from_directory(entry->path, name, &definition->length);
        thread_become_running();
        definition->source = entry->path;
        if (bytes) return bytes;
    }
    return NULL;
}

Class *boot_path_load(const Symbol *name) {
    // This also keeps a name from leading out of a directory.
    if (!syntax_matches(SYNTAX_CLASS_NAME, name, false)) return NULL;
    HANDLE_SCOPE;
    const Module *module = boot_module_of(name);
    const char *file_name = scratch_printf("%s.class", name->text);
    ClassDefinition definition = {.loader = boot_loader, .name = name};
    AUTO_FREE uint8_t *bytes = read_from_entries(module, file_name, &definition);
    bool is_from_image = !bytes && module;
    if (is_from_image) {
        bytes = read_from_image(module, file_name, &definition.length);
        definition.source = symbol_from(scratch_printf("jrt:/%s", module->name->text))->text;
    }
    if (!bytes) return NULL;
    definition.bytes = bytes;
    Class *klass = class_define_found(&definition, is_from_image);
    CLASSES_LOCKED;
    if (klass) klass->package->boot_source = definition.source;
    return klass;
}
