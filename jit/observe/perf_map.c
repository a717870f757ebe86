// Names compiled code for `perf report`. The stubs need no entry, since they are functions of libjvm.so.
#include "jit/observe/perf_map.h"

#include "runtime/events/places.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int file = -1;

static void open_map(void) {
    SCOPED_TEXT(path);
    text_printf(&path, "/tmp/perf-%d.map", getpid());
    file = open(text_string(&path), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0644);
}

void perf_map_add_named(const void *start, uint32_t size, const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_map);
    if (file >= 0) dprintf(file, "%lx %x %s\n", (uintptr_t)start, size, name);
}

void perf_map_add(const Code *code) {
    SCOPED_TEXT(name);
    places_append_method(&name, code->method);
    for (char *newline = name.bytes; (newline = strchr(newline, '\n'));) *newline = ' ';
    text_printf(&name, "%s #%u", code->osr_bci == NOT_OSR ? "" : " (OSR)", code->id);
    perf_map_add_named(code->start, code->size, text_string(&name));
}
