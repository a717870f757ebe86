// Writes data into the page, in <script> elements that the browser keeps as text and never runs.
#pragma once

#include "src/report/mapped_file.h"

#include <stdio.h>

typedef enum {
    BLOCK_JSON,     // Left readable, so the page can use it at once.
    BLOCK_BYTES,    // Any bytes, in base 64.
    BLOCK_DEFLATED, // Bytes that are compressed already, in base 64.
} BlockEncoding;

// `keys` are the words, separated by spaces, by which the page asks for the block. They must be safe in an attribute.
void block_write(FILE *page, const char *keys, BlockEncoding encoding, Bytes content);
void block_write_compressed(FILE *page, const char *keys, Bytes content);
