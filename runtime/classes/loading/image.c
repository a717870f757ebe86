// Finds class files in the JDK's image.
//
// The file is a header, an index and the resources. The index is a perfect hash table of names such as
// "/java.base/java/lang/Object.class": a first hash selects an entry of `redirects`, which is either the place in
// `offsets` or the seed of a second hash that gives it. There lies the offset of a location, a list of numbers that
// give the parts of the name and where the bytes are. Any name leads to some location, so the name must then be
// compared.
//
// libjimage would copy each class, and brings in the C++ library, so it is loaded only for a compressed image.
#include "runtime/classes/image.h"

#include "base/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0xCAFEDADA
#define FORMAT_VERSION 0x10000
#define HASH_MULTIPLIER 0x01000193
// The version that libjimage asks for.
#define LIBRARY_VERSION "9.0"

typedef struct {
    uint32_t magic, version, flags, resource_count, table_length, locations_size, strings_size;
} Header;

// The numbers of a location. The first four are offsets of strings.
enum { PART_END, PART_MODULE, PART_FOLDER, PART_BASE, PART_EXTENSION, PART_OFFSET, PART_PACKED_SIZE, PART_SIZE, PARTS };

static struct {
    Text path, library_path;
    const uint8_t *start;
    size_t size;
    Header header;
    const int32_t *redirects;
    const uint32_t *offsets;
    const uint8_t *locations;
    const char *strings;
    size_t index_size;
} image;

static struct {
    void *file;
    int64_t (*find)(void *image, const char *module, const char *version, const char *name, int64_t *size);
    int64_t (*read)(void *image, int64_t location, char *buffer, int64_t size);
} library;

static bool map_file(void) {
    int file = open(image.path.bytes, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    struct stat status;
    void *start = fstat(file, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (start == MAP_FAILED) return false;
    image.start = start;
    image.size = status.st_size;
    return true;
}

static bool read_header(void) {
    Header *header = &image.header;
    if (image.size < sizeof *header) return false;
    memcpy(header, image.start, sizeof *header);
    size_t tables_size = header->table_length * (sizeof *image.redirects + sizeof *image.offsets);
    image.index_size = sizeof *header + tables_size + header->locations_size + header->strings_size;
    if (header->magic != MAGIC || header->version != FORMAT_VERSION || !header->table_length ||
        image.index_size > image.size)
        return false;
    image.redirects = (const int32_t *)(image.start + sizeof *header);
    image.offsets = (const uint32_t *)image.redirects + header->table_length;
    image.locations = (const uint8_t *)(image.offsets + header->table_length);
    image.strings = (const char *)image.locations + header->locations_size;
    return true;
}

const char *image_open(const char *java_home) {
    static Text problem;
    text_printf(&image.path, "%s/lib/modules", java_home);
    text_printf(&image.library_path, "%s/lib/libjimage.so", java_home);
    if (map_file() && read_header()) return NULL;
    text_printf(&problem, "Cannot open the image %s", image.path.bytes);
    return problem.bytes;
}

static uint32_t place_of(const Text *path, uint32_t seed) {
    for (size_t i = 0; i < path->length; i++) seed = (seed * HASH_MULTIPLIER) ^ (uint8_t)path->bytes[i];
    return (seed & INT32_MAX) % image.header.table_length;
}

// Each number follows a byte that has its kind and its size.
static bool read_location(size_t at, uint64_t parts[PARTS]) {
    while (at < image.header.locations_size) {
        size_t kind = image.locations[at] >> 3, end = at + 2 + (image.locations[at] & 7);
        if (kind == PART_END) return true;
        if (kind >= PARTS || end > image.header.locations_size) break;
        for (at++; at < end; at++) parts[kind] = parts[kind] << 8 | image.locations[at];
    }
    return false;
}

static bool has_path(const uint64_t parts[PARTS], const char *path) {
    for (int part = PART_MODULE; part <= PART_EXTENSION; part++) {
        if (parts[part] >= image.header.strings_size) return false;
        const char *text = image.strings + parts[part];
        size_t length = strnlen(text, image.header.strings_size - parts[part]);
        if (!length) continue;
        if (*path != (part == PART_EXTENSION ? '.' : '/') || strncmp(path + 1, text, length) != 0) return false;
        path += 1 + length;
    }
    return !*path;
}

static bool find_location(const Text *path, uint64_t parts[PARTS]) {
    int32_t redirect = image.redirects[place_of(path, HASH_MULTIPLIER)];
    if (!redirect) return false;
    uint32_t place = redirect < 0 ? (uint32_t)~redirect : place_of(path, redirect);
    return place < image.header.table_length && read_location(image.offsets[place], parts) &&
           has_path(parts, path->bytes);
}

static void open_library(void) {
    void *handle = dlopen(image.library_path.bytes, RTLD_LAZY);
    if (!handle) return;
    void *(*open_file)(const char *path, int32_t *error) = dlsym(handle, "JIMAGE_Open");
    library.find = dlsym(handle, "JIMAGE_FindResource");
    library.read = dlsym(handle, "JIMAGE_GetResource");
    if (open_file && library.find && library.read) library.file = open_file(image.path.bytes, &(int32_t){0});
}

static const uint8_t *unpack(const char *module, const char *file_name) {
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    pthread_once(&opened, open_library);
    int64_t size;
    int64_t location = library.file ? library.find(library.file, module, LIBRARY_VERSION, file_name, &size) : 0;
    if (!location) return NULL;
    char *bytes = memory_resize(NULL, size);
    library.read(library.file, location, bytes, size);
    return (const uint8_t *)bytes;
}

const uint8_t *image_read_class(const char *module, const char *name, size_t *length) {
    SCOPED_TEXT(path);
    const char *const pieces[] = {"/", module, "/", name, ".class"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) text_append(&path, pieces[i]);
    uint64_t parts[PARTS] = {0};
    if (!find_location(&path, parts)) return NULL;
    *length = parts[PART_SIZE];
    if (parts[PART_PACKED_SIZE]) return unpack(module, path.bytes + strlen(module) + 2);
    size_t room = image.size - image.index_size;
    bool is_inside = parts[PART_OFFSET] < room && parts[PART_SIZE] <= room - parts[PART_OFFSET];
    return is_inside ? image.start + image.index_size + parts[PART_OFFSET] : NULL;
}

bool image_contains(const void *address) {
    return (uintptr_t)address - (uintptr_t)image.start < image.size;
}

const uint8_t *image_start(void) {
    return image.start;
}

const void *image_mapping(const char *path, size_t *size) {
    *size = image.size;
    return strcmp(path, image.path.bytes) == 0 ? image.start : NULL;
}
