// Where options come from: variables, the host, and files that name further options.
#pragma once

#include "src/options/options.h"

#define OPTIONS_FILE "-XX:VMOptionsFile="

typedef struct {
    StringList settings; // Those of -XX:Flags files, as whole options. They come first, so that all others win.
    StringList options;  // In order. What an options file holds follows the option that names it.
} OptionSources;

// Also takes the host's hooks. Returns false with a message in `error`.
bool sources_gather(OptionSources *sources, const JavaVMInitArgs *given, Text *error);
void sources_free(OptionSources *sources);

// Reads a file that an option names. `kind` is for the message of a failure.
bool sources_read_file(const char *kind, const char *path, Text *contents, Text *error);
