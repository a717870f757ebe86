// How the VM prints and gives up.
#include "base/host.h"

#include "base/flags.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

HostHooks host_hooks;

bool host_write(int descriptor, const char *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(descriptor, bytes + done, length - done);
        if (written < 0 && errno != EINTR) return false;
        done += MAX(written, 0);
    }
    return true;
}

void host_vprintf(FILE *stream, const char *format, va_list arguments) {
    if (host_hooks.print) {
        host_hooks.print(stream, format, arguments);
        return;
    }
    SCOPED_TEXT(line);
    text_vprintf(&line, format, arguments);
    (void)host_write(fileno(stream), line.bytes, line.length);
}

void log_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    host_vprintf(flags.DisplayVMOutputToStderr ? stderr : stdout, format, arguments);
    va_end(arguments);
}

void error_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    host_vprintf(stderr, format, arguments);
    va_end(arguments);
}

void host_fail_to_start(const char *format, ...) {
    SCOPED_TEXT(reason);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    log_printf("Error occurred during initialization of VM\n%s\n", text_string(&reason));
    host_give_up();
}

void host_give_up(void) {
    if (host_hooks.abort) host_hooks.abort();
    exit(1);
}
