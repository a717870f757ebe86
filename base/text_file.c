// Reads a whole file of text.
#include "base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool text_file_read(const char *path, Text *contents) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    SCOPED_TEXT(raw);
    char buffer[4096];
    int error = 0;
    for (ssize_t size; !error && (size = read(file, buffer, sizeof buffer)) != 0;) {
        if (size < 0) {
            error = errno == EINTR ? 0 : errno;
        } else if (memchr(buffer, '\0', (size_t)size)) {
            error = EILSEQ;
        } else {
            text_append_bytes(&raw, buffer, (size_t)size);
        }
    }
    close(file);
    const char *text = text_string(&raw);
    const size_t mark = strlen(BYTE_ORDER_MARK);
    text_append(contents, strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? text + mark : text);
    errno = error;
    return !error;
}
