// Encodes blocks so that no content can end its element or open a comment.
#include "src/report/blocks.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { ZLIB_MEMORY_LEVEL = 8 };

// In JSON a '<' can only be in a string, where an escape means the same.
static void write_json(FILE *page, Bytes json) {
    const char *at = json.start, *end = at + json.length;
    for (const char *bracket = NULL; (bracket = memchr(at, '<', end - at)); at = bracket + 1) {
        (void)fwrite(at, 1, bracket - at, page);
        (void)fputs("\\u003c", page);
    }
    (void)fwrite(at, 1, end - at, page);
}

// The page's decoder needs no padding.
static void write_base64(FILE *page, Bytes bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    int count = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        bits = bits << 8 | (uint8_t)bytes.start[i];
        for (count += 8; count >= 6; count -= 6) (void)putc_unlocked(digits[bits >> (count - 6) & 63], page);
    }
    if (count) (void)putc_unlocked(digits[bits << (6 - count) & 63], page);
}

void block_write(FILE *page, const char *keys, BlockEncoding encoding, Bytes content) {
    static const char *const names[] = {[BLOCK_JSON] = "json", [BLOCK_BYTES] = "bytes", [BLOCK_DEFLATED] = "deflated"};
    (void)fprintf(page, "<script type=\"text/plain\" data-keys=\"%s\" data-encoding=\"%s\">", keys, names[encoding]);
    (encoding == BLOCK_JSON ? write_json : write_base64)(page, content);
    (void)fputs("</script>\n", page);
}

void block_write_compressed(FILE *page, const char *keys, Bytes content) {
    z_stream stream = {.next_in = (const Bytef *)content.start, .avail_in = (uInt)content.length};
    CHECK(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, content.length);
    AUTO_FREE char *packed = memory_resize(NULL, stream.avail_out);
    stream.next_out = (Bytef *)packed;
    CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    block_write(page, keys, BLOCK_DEFLATED, (Bytes){packed, stream.total_out});
    deflateEnd(&stream);
}
