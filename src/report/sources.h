// Finds the source files of the classes in an event log.
#pragma once

#include "base/vec.h"
#include "src/report/zip.h"

// Where to look, in order.
typedef struct {
    VEC(char *) folders;
    VEC(Zip) archives;
    Zip jdk;
    VEC(char *) jdk_modules; // The folders at the top of the JDK's archive.
    char *launched;          // The file that the source launcher ran, or NULL.
} SourcePath;

// `start` is the log's first event. `chosen` has folders and archives separated by colons or newlines, or is NULL.
void source_path_open(SourcePath *path, Bytes start, const char *chosen);
void source_path_close(SourcePath *path);

typedef struct {
    ZipEntry entry;
    MappedFile file; // To be closed by the caller.
} Source;

// `name` is relative to the root of the packages, as in java/lang/String.java.
bool source_find(const SourcePath *path, const char *name, bool is_jdk, Source *source);
