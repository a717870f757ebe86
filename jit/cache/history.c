// Reads and writes the cache's file of profiles and code, and keeps its contents by method.
#include "jit/cache/history.h"

#include "base/cache.h"
#include "base/counters.h"
#include "base/events.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/cell.h"
#include "runtime/objects/strings.h"

#include <pthread.h>

#define PURPOSE "code"
// For one entry of a method.
#define MAX_VERSIONS 4
// The most that one run adds, and about the most that the file holds.
#define MAX_BYTES (64 * MIB)
// A method that is not called in this many runs that write the file is dropped.
#define MAX_IDLE_RUNS 24
// A method that has run less has no profile worth keeping.
#define MIN_PROFILED_HEAT 8
// Less new time than this is no reason to write the file.
#define MIN_NEW_MICROS 5000

// The file has a header, the hashes of contested literals, and then these. Each is followed by an EarlierProfile and
// its versions.
typedef struct {
    uint64_t fingerprint;
    uint32_t tier1_micros;
    uint16_t idle_runs, version_count;
} MethodRecord;

typedef struct {
    uint32_t method_count, literal_count;
} FileHeader;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Map histories; // By a method's fingerprint.
static Arena arena;
static size_t added_bytes;
static _Atomic bool has_changed;

void history_lock(void) {
    pthread_mutex_lock(&lock);
}

void history_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void history_note_change(void) {
    has_changed = true;
}

static History *find_or_add(uint64_t fingerprint) {
    MapEntry *entry = map_insert(&histories, fingerprint);
    if (!entry->pointer) entry->pointer = arena_array(&arena, History, 1);
    return entry->pointer;
}

// Returns where the next one starts.
static char *read_record(char *at, bool is_shared) {
    const MethodRecord *record = (const MethodRecord *)at;
    const EarlierProfile *profile = (const EarlierProfile *)(record + 1);
    History *history = find_or_add(record->fingerprint);
    vec_free(&history->versions);
    *history = (History){profile, record->tier1_micros, record->version_count, .idle_runs = record->idle_runs,
                         .is_shared = is_shared};
    at += sizeof *record + earlier_profile_size(profile);
    for (int i = 0; i < record->version_count; i++) {
        vec_push(&history->versions, (Version){(SavedCode *)at, .is_waiting = true});
        at += ((SavedCode *)at)->size;
    }
    return at;
}

static void read_file(CacheScope scope) {
    const int64_t start = clock_nanos();
    const CacheBytes file = cache_read(scope, PURPOSE);
    if (!file.bytes) return;
    const FileHeader *header = file.bytes;
    const uint64_t *literals = (const uint64_t *)(header + 1);
    for (uint32_t i = 0; i < header->literal_count; i++) string_mark_contested((uint32_t)literals[i]);
    char *at = (char *)(literals + header->literal_count);
    for (uint32_t i = 0; i < header->method_count; i++) at = read_record(at, scope == CACHE_BOOT);
    events_cache((CacheEvent){"load", "profiles and code", .count = header->method_count, .bytes = file.size,
                              .nanos = clock_nanos() - start});
}

bool history_open(void) {
    if (!cache_is_on(CACHE_PROGRAM)) return false;
    read_file(CACHE_PROGRAM);
    return true;
}

History *history_of(Method *method) {
    static History none;
    CompileState *state = profile_compile_state(method);
    if (UNLIKELY(!state->history)) {
        const uint64_t fingerprint = method_fingerprint(method);
        history_lock();
        const MapEntry *entry = fingerprint ? map_find(&histories, fingerprint) : NULL;
        History *history = entry ? entry->pointer : &none;
        if (!state->history) state->tier1_micros += history->tier1_micros;
        state->history = history;
        history_unlock();
    }
    return state->history == &none ? NULL : state->history;
}

void history_add_version(Method *method, SavedCode *saved, uint32_t code_id) {
    CompileState *state = profile_compile_state(method);
    history_lock();
    const bool has_room = added_bytes + saved->size <= MAX_BYTES;
    if (has_room) {
        added_bytes += saved->size;
        state->history = find_or_add(method_fingerprint(method));
        state->history->is_shared = false;
        vec_push(&state->history->versions, (Version){saved, code_id});
        has_changed = true;
    }
    history_unlock();
    if (!has_room) free(saved);
}

// Code that has held is better than any that has not. Then the higher tier is, and then what this run has used last.
static int best_first(const void *left, const void *right) {
    const Version *a = left, *b = right;
    if (a->saved->has_failed != b->saved->has_failed) return a->saved->has_failed - b->saved->has_failed;
    if (a->saved->tier != b->saved->tier) return b->saved->tier - a->saved->tier;
    if (a->code_id != b->code_id) return a->code_id > b->code_id ? -1 : 1;
    return (a->saved > b->saved) - (a->saved < b->saved);
}

static uint32_t count_for_entry(const History *history, int osr_bci) {
    uint32_t count = 0;
    VEC_EACH (version, &history->versions) count += version->saved->osr_bci == osr_bci;
    return count;
}

// Drops the worst of an entry that has too many, starting with those that this run had no use for.
static void choose_versions(History *history) {
    __auto_type versions = &history->versions;
    if (versions->count > 1) qsort(versions->items, versions->count, sizeof(Version), best_first);
    for (int pass = 0; pass < 2 && versions->count > MAX_VERSIONS; pass++) {
        for (uint32_t i = versions->count - 1; i > 0; i--) {
            const Version *version = &versions->items[i];
            if ((version->code_id && !pass) || count_for_entry(history, version->saved->osr_bci) <= MAX_VERSIONS)
                continue;
            for (uint32_t later = i + 1; later < versions->count; later++)
                versions->items[later - 1] = versions->items[later];
            versions->count--;
        }
    }
}

// Time is carried over for as long as it may lead to LLVM.
static uint32_t micros_to_carry(const History *history) {
    if (!history->method) return history->tier1_micros;
    const Code *code = history->method->compiled;
    return code && code->tier == TIER_LLVM ? 0 : profile_compile_state(history->method)->tier1_micros;
}

static void claim_histories(Class *klass, void *new_micros) {
    for (Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        const uint64_t fingerprint = method->profile ? method_fingerprint(method) : 0;
        if (!fingerprint) continue;
        const bool is_profiled = (uint64_t)method->calls + method->loop_trips >= MIN_PROFILED_HEAT;
        if (!is_profiled && !method->profile->failed_guesses && !map_find(&histories, fingerprint)) continue;
        History *history = find_or_add(fingerprint);
        history_of(method);
        history->method = method;
        history->is_shared &= !is_profiled;
        *(int64_t *)new_micros += MAX((int64_t)micros_to_carry(history) - history->tier1_micros, 0);
    }
}

// The parts of the file. Those without an address are the next stretch of `records`.
typedef struct {
    Text records;
    size_t records_placed, size;
    VEC(CacheBytes) parts;
    uint32_t method_count;
} Writer;

static void add_part(Writer *writer, const void *bytes, size_t size) {
    if (size) vec_push(&writer->parts, (CacheBytes){bytes, size});
    writer->size += size;
}

static void place_records(Writer *writer) {
    add_part(writer, NULL, writer->records.length - writer->records_placed);
    writer->records_placed = writer->records.length;
}

static void write_record(Writer *writer, uint64_t fingerprint, History *history) {
    choose_versions(history);
    const MethodRecord record = {fingerprint, micros_to_carry(history), history->method ? 0 : history->idle_runs + 1,
                                 (uint16_t)history->versions.count};
    text_append_bytes(&writer->records, &record, sizeof record);
    if (history->method) {
        earlier_profile_write(&writer->records, history->method);
    } else {
        const EarlierProfile *profile = history->profile ?: &(EarlierProfile){0};
        text_append_bytes(&writer->records, profile, earlier_profile_size(profile));
    }
    writer->method_count++;
    if (record.version_count) place_records(writer);
    for (int i = 0; i < record.version_count; i++)
        add_part(writer, history->versions.items[i].saved, history->versions.items[i].saved->size);
}

// The methods of this run come first, and the others fill what room is left.
static void write_records(Writer *writer, bool of_this_run) {
    MAP_EACH (entry, &histories) {
        History *history = entry->pointer;
        if (!history->method == of_this_run || history->is_shared) continue;
        if (of_this_run || (history->idle_runs < MAX_IDLE_RUNS && writer->size < MAX_BYTES))
            write_record(writer, entry->key, history);
    }
}

static void write_file(CacheScope scope) {
    const int64_t start = clock_nanos();
    Writer writer = {0};
    text_append_bytes(&writer.records, &(FileHeader){0}, sizeof(FileHeader));
    const uint32_t literal_count = strings_write_contested(&writer.records);
    write_records(&writer, true);
    write_records(&writer, false);
    place_records(&writer);
    *(FileHeader *)writer.records.bytes = (FileHeader){writer.method_count, literal_count};
    const char *stretch = writer.records.bytes;
    VEC_EACH (part, &writer.parts) {
        if (part->bytes) continue;
        part->bytes = stretch;
        stretch += part->size;
    }
    cache_write(scope, PURPOSE, writer.parts.items, writer.parts.count);
    COUNT_BY("cache.code_bytes_written", writer.size);
    events_cache((CacheEvent){"save", "profiles and code", .count = writer.method_count, .bytes = writer.size,
                              .nanos = clock_nanos() - start});
    text_free(&writer.records);
    vec_free(&writer.parts);
}

void history_save(void) {
    int64_t new_micros = 0;
    classes_each(claim_histories, &new_micros);
    if (has_changed || new_micros >= MIN_NEW_MICROS) write_file(CACHE_PROGRAM);
}
