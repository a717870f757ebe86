// Lets an @argfile start with a byte order mark, which libjli would take for part of the first argument.
#include "base/text_file.h"
#include "src/launcher/launcher.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

int launcher_copy_argument_file(const char *argument) {
    struct stat status;
    // A pipe can be read only once.
    if (argument[0] != '@' || stat(argument + 1, &status) != 0 || !S_ISREG(status.st_mode)) return -1;
    SCOPED_TEXT(contents);
    if (!text_file_read(argument + 1, &contents)) {
        if (errno == EILSEQ) launcher_fail("The argument file %s is not plain text. Save it as UTF-8.", argument + 1);
        return -1;
    }
    if (contents.length == (size_t)status.st_size) return -1;
    const int copy = memfd_create("arguments", MFD_CLOEXEC);
    if (copy < 0 || dprintf(copy, "%s", text_string(&contents)) < 0) launcher_fail("Cannot copy %s: %m", argument + 1);
    return copy;
}
