// Packs an event log and its source files into the page.
#pragma once

#include "src/report/mapped_file.h"

#include <stdio.h>

// Returns why the bytes are not an event log that can be shown, or NULL.
const char *page_check_log(Bytes log);
// Takes a log that has passed the check, and `sources` as source_path_open does. Errors are left on the stream.
void page_write(FILE *page, Bytes log, const char *sources);
