// Reads the central directory of a ZIP archive, as PKWARE's APPNOTE lays it out.
#include "src/report/zip.h"

#include <string.h>

typedef struct __attribute__((packed)) {
    uint32_t signature;
    uint16_t disk, first_disk, count_on_disk, count;
    uint32_t size, offset;
    uint16_t comment_length;
} DirectoryEnd;

typedef struct __attribute__((packed)) {
    uint32_t signature;
    uint16_t made_by, needs, options, method;
    uint32_t time, crc, packed_size, size;
    uint16_t name_length, extra_length, comment_length, disk, inner_attributes;
    uint32_t outer_attributes, offset;
    char name[];
} CentralHeader;

typedef struct __attribute__((packed)) {
    uint32_t signature;
    uint16_t needs, options, method;
    uint32_t time, crc, packed_size, size;
    uint16_t name_length, extra_length;
} LocalHeader;

enum { END_SIGNATURE = 0x06054b50, CENTRAL_SIGNATURE = 0x02014b50, LOCAL_SIGNATURE = 0x04034b50 };
enum { STORED = 0, DEFLATED = 8 };

// The bytes at an offset, or NULL if the file is too short for them.
static const void *bytes_at(const Zip *zip, size_t offset, size_t length) {
    return offset + length <= zip->file.length ? zip->file.start + offset : NULL;
}

static const DirectoryEnd *find_end(const Zip *zip) {
    for (size_t back = sizeof(DirectoryEnd); back <= MIN(zip->file.length, sizeof(DirectoryEnd) + UINT16_MAX); back++) {
        const DirectoryEnd *end = (const DirectoryEnd *)(zip->file.start + zip->file.length - back);
        if (end->signature == END_SIGNATURE) return end;
    }
    return NULL;
}

bool zip_open(Zip *zip, const char *path) {
    *zip = (Zip){0};
    const DirectoryEnd *end = mapped_file_open(&zip->file, path) ? find_end(zip) : NULL;
    if (!end) {
        zip_close(zip);
        return false;
    }
    for (size_t offset = end->offset;;) {
        const CentralHeader *header = bytes_at(zip, offset, sizeof *header);
        if (!header || header->signature != CENTRAL_SIGNATURE) return true;
        offset += sizeof *header;
        if (!bytes_at(zip, offset, header->name_length)) return true;
        map_insert(&zip->headers, bytes_key((Bytes){header->name, header->name_length}))->pointer = (void *)header;
        offset += (size_t)header->name_length + header->extra_length + header->comment_length;
    }
}

bool zip_find(const Zip *zip, const char *name, ZipEntry *entry) {
    const MapEntry *found = map_find(&zip->headers, bytes_key((Bytes){name, strlen(name)}));
    if (!found) return false;
    const CentralHeader *header = found->pointer;
    const LocalHeader *local = bytes_at(zip, header->offset, sizeof *local);
    if (!local || local->signature != LOCAL_SIGNATURE) return false;
    size_t offset = header->offset + sizeof *local + local->name_length + local->extra_length;
    *entry = (ZipEntry){{bytes_at(zip, offset, header->packed_size), header->packed_size}, header->method == DEFLATED};
    return entry->content.start && (header->method == STORED || header->method == DEFLATED);
}

Bytes zip_name(const MapEntry *entry) {
    const CentralHeader *header = entry->pointer;
    return (Bytes){header->name, header->name_length};
}

void zip_close(Zip *zip) {
    mapped_file_close(&zip->file);
    map_free(&zip->headers);
}
