// Sorts the events into blocks by when the page needs them.
//
// Most of a log is detail about compiles that nobody will open. That is compressed, in chunks large enough to compress
// well and small enough to unpack in a moment. The findings are made while the page loads, from what stays as JSON:
// the run's own events, and the decisions of the hot compiles.
//
//   events:0       Everything that is not below
//   decisions:N    The inline, loop and allocation events of compile N
//   listing:N      Its listing
//   bytecode:N     The bytecode of method N. The last block with a key is the one that counts
//   source:N       The source file of method N
#include "src/report/page.h"

#include "base/events.h"
#include "src/report/blocks.h"
#include "src/report/examined.h"
#include "src/report/log_lines.h"
#include "src/report/sources.h"

#include <inttypes.h>
#include <string.h>

#define CHUNK_BYTES (256 * KIB)

// From assets.S: the page up to its data, and the script that follows.
extern const char report_page_head[], report_page_tail[];

typedef struct {
    Text keys, content;
} Chunk;

typedef struct {
    char *name;
    bool is_jdk;
    Text keys;
} SourceFile;

typedef struct {
    FILE *page;
    Map examined_compiles; // Those whose decisions the findings read.
    Map listed_methods;    // Those with bytecode.
    Map files;             // From the hash of a name to its SourceFile.
    Chunk events, decisions, details;
} Packer;

const char *page_check_log(Bytes log) {
    Bytes start;
    SCOPED_TEXT(format);
    if (!log_next_event(&log, &start) || !log_string(start, "format", &format) ||
        strcmp(text_string(&format), "kiln-events") != 0)
        return "it does not start as a log from -XX:EventLog does";
    return log_number(start, "version") == EVENT_FORMAT_VERSION ? NULL : "its format is of another version of kiln";
}

static bool has_number(const Map *set, uint64_t number) {
    return number && map_find(set, number);
}

static Map find_listed_methods(Bytes log) {
    Map methods = {0};
    for (Bytes event; log_next_event(&log, &event);) {
        const uint64_t method = log_is(event, "bytecode") ? log_number(event, "method") : 0;
        if (method) map_insert(&methods, method);
    }
    return methods;
}

static void flush(Packer *packer, Chunk *chunk) {
    Bytes content = {chunk->content.bytes, chunk->content.length};
    if (!content.length) return;
    if (chunk == &packer->details)
        block_write_compressed(packer->page, text_string(&chunk->keys), content);
    else
        block_write(packer->page, text_string(&chunk->keys), BLOCK_JSON, content);
    text_free(&chunk->keys);
    text_free(&chunk->content);
}

// Events with the same key follow one another, and stay in one block.
static void add_event(Packer *packer, Chunk *chunk, const char *kind, uint64_t number, Bytes event) {
    char key[48];
    size_t length = snprintf(key, sizeof key, " %s:%" PRIu64, kind, number);
    if (chunk->keys.length < length || strcmp(text_string(&chunk->keys) + chunk->keys.length - length, key) != 0) {
        if (chunk == &packer->decisions || chunk->content.length >= CHUNK_BYTES) flush(packer, chunk);
        text_append(&chunk->keys, key);
    }
    text_append_bytes(&chunk->content, event.start, event.length);
    text_append(&chunk->content, "\n");
}

// The JDK's files are large and many, so only those with compiled code are taken.
static void note_source(Packer *packer, Bytes method) {
    SCOPED_TEXT(name);
    SCOPED_TEXT(file);
    bool is_jdk = log_flag(method, "jdk");
    uint64_t id = log_number(method, "id");
    if (is_jdk && !has_number(&packer->listed_methods, id)) return;
    if (!log_string(method, "class", &name) || !name.length || !log_string(method, "file", &file)) return;
    // A class file can name any file as its source, and a page gets passed around.
    if (!file.length || strchr(file.bytes, '/') || file.bytes[0] == '.') return;
    const char *dot = strrchr(name.bytes, '.');
    name.length = dot ? dot + 1 - name.bytes : 0;
    for (size_t i = 0; i < name.length; i++)
        if (name.bytes[i] == '.') name.bytes[i] = '/';
    text_append(&name, file.bytes);

    MapEntry *entry = map_insert(&packer->files, bytes_key((Bytes){name.bytes, name.length}));
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(sizeof(SourceFile));
        *(SourceFile *)entry->pointer = (SourceFile){memory_copy_string(name.bytes), is_jdk};
    }
    text_printf(&((SourceFile *)entry->pointer)->keys, " source:%" PRIu64, id);
}

static void pack_event(Packer *packer, Bytes event) {
    if (log_is(event, "inline") || log_is(event, "loop") || log_is(event, "allocation")) {
        uint64_t compile = log_number(event, "compile");
        Chunk *chunk = has_number(&packer->examined_compiles, compile) ? &packer->decisions : &packer->details;
        add_event(packer, chunk, "decisions", compile, event);
    } else if (log_is(event, "listing")) {
        add_event(packer, &packer->details, "listing", log_number(event, "compile"), event);
    } else if (log_is(event, "bytecode")) {
        add_event(packer, &packer->details, "bytecode", log_number(event, "method"), event);
    } else {
        if (log_is(event, "method")) note_source(packer, event);
        // A browser limits the length of a string.
        if (packer->events.content.length >= CHUNK_BYTES) flush(packer, &packer->events);
        add_event(packer, &packer->events, "events", 0, event);
    }
}

static void write_sources(Packer *packer, Bytes start, const char *chosen) {
    SourcePath path;
    source_path_open(&path, start, chosen);
    MAP_EACH (entry, &packer->files) {
        SourceFile *file = entry->pointer;
        Source source;
        if (source_find(&path, file->name, file->is_jdk, &source))
            block_write(packer->page, text_string(&file->keys), source.entry.is_deflated ? BLOCK_DEFLATED : BLOCK_BYTES,
                        source.entry.content);
        mapped_file_close(&source.file);
        text_free(&file->keys);
        free(file->name);
        free(file);
    }
    source_path_close(&path);
}

void page_write(FILE *page, Bytes log, const char *sources) {
    Packer packer = {page, examined_compiles_find(log), find_listed_methods(log)};
    (void)fputs(report_page_head, page);
    Bytes rest = log, event;
    while (log_next_event(&rest, &event)) pack_event(&packer, event);
    flush(&packer, &packer.events);
    flush(&packer, &packer.decisions);
    flush(&packer, &packer.details);
    if (log_next_event(&log, &event)) write_sources(&packer, event, sources);
    (void)fputs(report_page_tail, page);
    map_free(&packer.examined_compiles);
    map_free(&packer.listed_methods);
    map_free(&packer.files);
}
