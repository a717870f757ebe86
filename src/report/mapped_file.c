// Maps files into memory.
#include "src/report/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

bool mapped_file_of_descriptor(MappedFile *file, int descriptor) {
    *file = (MappedFile){"", 0};
    struct stat status;
    if (fstat(descriptor, &status) != 0) return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return false;
    }
    if (status.st_size == 0) return true;
    const char *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start != MAP_FAILED) *file = (MappedFile){start, status.st_size};
    return start != MAP_FAILED;
}

bool mapped_file_open(MappedFile *file, const char *path) {
    *file = (MappedFile){"", 0};
    // Opening a named pipe would otherwise wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    bool is_mapped = mapped_file_of_descriptor(file, descriptor);
    close(descriptor);
    return is_mapped;
}

void mapped_file_close(MappedFile *file) {
    if (file->length) munmap((void *)file->start, file->length);
    *file = (MappedFile){"", 0};
}

uint64_t bytes_key(Bytes bytes) {
    return XXH3_64bits(bytes.start, bytes.length) | 1;
}
