// Keeps the histories by method, and reads and writes the cache's file of them.
#include "jit/cache/history.h"

#include "base/cache.h"
#include "base/counters.h"
#include "base/events.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/loader.h"
#include "runtime/events/places.h"
#include "runtime/interpreter/cell.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/strings.h"

#include <pthread.h>
#include <string.h>

#define PURPOSE "profiles"
// For one entry of a method.
#define MAX_VERSIONS 4
// The most code that one run adds, and the most that is kept of what it has not asked for.
#define MAX_CODE_BYTES (64 * MIB)
// A history is dropped when this many runs that write the file have not asked for it.
#define MAX_IDLE_RUNS 24
// Fewer calls and loop trips add nothing to a profile that is worth keeping.
#define MIN_PROFILED_HEAT 8
// Less new time than this is no reason to write the file.
#define MIN_NEW_MICROS 5000

// The file has this, the hashes of contested literals, and the methods.
typedef struct {
    PackLabel packs[PACK_FILE_COUNT];
    uint32_t method_count, literal_count;
} FileHeader;

// It is followed by its VersionRecords and an EarlierProfile.
typedef struct {
    uint64_t fingerprint;
    uint32_t tier1_micros;
    uint16_t idle_runs, version_count;
} MethodRecord;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Map histories; // By a method's fingerprint.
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
    if (!entry->pointer) entry->pointer = memory_zeroed(sizeof(History));
    return entry->pointer;
}

// Returns where the next one starts.
static const void *read_method(const MethodRecord *record) {
    const VersionRecord *versions = (const VersionRecord *)(record + 1);
    const EarlierProfile *profile = (const EarlierProfile *)(versions + record->version_count);
    History *history = find_or_add(record->fingerprint);
    *history = (History){profile, record->tier1_micros, record->version_count, .idle_runs = record->idle_runs};
    for (int i = 0; i < record->version_count; i++)
        vec_push(&history->versions, (Version){versions[i], .is_waiting = true});
    return (const char *)profile + earlier_profile_size(profile);
}

bool history_open(void) {
    const int64_t start = clock_nanos();
    const CacheBytes file = cache_read(CACHE_PROGRAM, PURPOSE);
    if (!file.bytes) return cache_is_on(CACHE_PROGRAM);
    const FileHeader *header = file.bytes;
    packs_open(header->packs);
    const uint64_t *literals = (const uint64_t *)(header + 1);
    for (uint32_t i = 0; i < header->literal_count; i++) string_mark_contested((uint32_t)literals[i]);
    const void *next = literals + header->literal_count;
    for (uint32_t i = 0; i < header->method_count; i++) next = read_method(next);
    events_cache((CacheEvent){"load", PURPOSE, .count = header->method_count, .bytes = file.size,
                              .nanos = clock_nanos() - start});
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

// Code that has held is better than any that has not. Then the higher grade is, and then what this run has used last.
static bool is_better(const Version *a, const Version *b) {
    if (a->record.has_failed != b->record.has_failed) return b->record.has_failed;
    return a->record.grade != b->record.grade ? a->record.grade > b->record.grade : a->code_id > b->code_id;
}

static bool is_unwritten(const Version *version) {
    return version->record.code.pack == PACK_UNWRITTEN;
}

// This run's versions come last, so those of earlier runs keep their places.
static void drop_unwritten(History *history, Version *version) {
    added_bytes -= version->record.code.size;
    free((void *)version->record.code.place);
    memmove(version, version + 1, (&vec_last(&history->versions) - version) * sizeof *version);
    history->versions.count--;
}

// A method may be compiled again and again, and no more than a few of its versions would be written.
static void make_room_for_version(History *history, int osr_bci) {
    Version *worst = NULL;
    uint32_t count = 0;
    VEC_EACH (version, &history->versions) {
        if (!is_unwritten(version) || version->record.osr_bci != osr_bci) continue;
        if (!worst || is_better(worst, version)) worst = version;
        count++;
    }
    if (count < MAX_VERSIONS) return;
    drop_unwritten(history, worst);
    COUNT("cache.versions_displaced");
}

void history_add_version(const Code *code, Grade grade, SavedCode *saved) {
    CompileState *state = profile_compile_state(code->method);
    const VersionRecord record = {{PACK_UNWRITTEN, saved->size, (uintptr_t)saved}, code->osr_bci, grade};
    history_lock();
    const bool has_room = added_bytes + saved->size <= MAX_CODE_BYTES;
    if (has_room) {
        added_bytes += saved->size;
        state->history = find_or_add(method_fingerprint(code->method));
        make_room_for_version(state->history, code->osr_bci);
        vec_push(&state->history->versions, (Version){record, code->id});
        has_changed = true;
    }
    history_unlock();
    if (!has_room) free(saved);
}

void history_forget_class(const Class *klass) {
    history_lock();
    for (const Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        const uint64_t fingerprint = method->profile ? method_fingerprint(method) : 0;
        const MapEntry *entry = fingerprint ? map_find(&histories, fingerprint) : NULL;
        if (!entry) continue;
        History *history = entry->pointer;
        while (history->versions.count && is_unwritten(&vec_last(&history->versions)))
            drop_unwritten(history, &vec_last(&history->versions));
        if (history->profile) continue;
        vec_free(&history->versions);
        free(history);
        map_remove(&histories, fingerprint);
    }
    history_unlock();
}

// Puts the best first, keeps the order of equals, and leaves out code that is lost.
static void sort_versions(History *history) {
    Version *versions = history->versions.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < history->versions.count; i++) {
        const Version version = versions[i];
        if (!packs_find(version.record.code)) continue;
        uint32_t place = count++;
        for (; place > 0 && is_better(&version, &versions[place - 1]); place--) versions[place] = versions[place - 1];
        versions[place] = version;
    }
    history->versions.count = count;
}

static bool has_too_many(const History *history, int osr_bci) {
    uint32_t count = 0;
    VEC_EACH (version, &history->versions) count += version->record.osr_bci == osr_bci;
    return count > MAX_VERSIONS;
}

// Drops the worst versions of each entry that has too many.
static void drop_versions(History *history, bool even_if_used) {
    for (uint32_t i = history->versions.count; i-- > 1 && history->versions.count > MAX_VERSIONS;) {
        Version *version = &history->versions.items[i];
        if ((even_if_used || !version->code_id) && has_too_many(history, version->record.osr_bci))
            memmove(version, version + 1, (--history->versions.count - i) * sizeof *version);
    }
}

// Time is carried over for as long as it may lead to LLVM.
static uint32_t micros_to_carry(const History *history) {
    if (!history->method) return history->tier1_micros;
    const Code *code = history->method->compiled;
    return code && code->tier == TIER_LLVM ? 0 : profile_compile_state(history->method)->tier1_micros;
}

static bool has_new_profile(const Method *method) {
    return (uint64_t)method->calls + method->loop_trips >= MIN_PROFILED_HEAT || method->profile->failed_guesses ||
           method->profile->watched_values;
}

// Tells of the method's best code, if it was wanted and never became usable.
static void report_miss(const History *history) {
    const Version *best = history->versions.items;
    if (!events_are_on || !best || !best->attempts || !best->is_waiting) return;
    HANDLE_SCOPE;
    SCOPED_TEXT(name);
    SCOPED_TEXT(reason);
    places_append_method(&name, history->method);
    saved_code_describe_obstacle(&reason, packs_find(best->record.code), best->obstacle);
    events_cache((CacheEvent){"miss", "code", text_string(&name), text_string(&reason)});
}

static void claim_histories(Class *klass, void *new_micros) {
    for (Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        if (!method->profile || !method_fingerprint(method)) continue;
        History *history = history_of(method)
                               ?: has_new_profile(method) ? find_or_add(method_fingerprint(method))
                                                          : NULL;
        if (!history) continue;
        history->method = method;
        report_miss(history);
        *(int64_t *)new_micros += MAX((int64_t)micros_to_carry(history) - history->tier1_micros, 0);
    }
}

// Leaves the histories that are not to be kept marked as idle for too long.
static PackedCodeList choose_code(void) {
    PackedCodeList codes = {0};
    size_t idle_bytes = 0;
    MAP_EACH (entry, &histories) {
        History *history = entry->pointer;
        history->idle_runs = history->method ? 0 : history->idle_runs + 1;
        if (history->idle_runs && idle_bytes > MAX_CODE_BYTES) history->idle_runs = MAX_IDLE_RUNS;
        if (history->idle_runs >= MAX_IDLE_RUNS) continue;
        sort_versions(history);
        drop_versions(history, false);
        drop_versions(history, true);
        VEC_EACH (version, &history->versions) {
            vec_push(&codes, &version->record.code);
            if (history->idle_runs) idle_bytes += version->record.code.size;
        }
    }
    return codes;
}

static void write_method(Text *file, uint64_t fingerprint, const History *history) {
    const MethodRecord record = {fingerprint, micros_to_carry(history), history->idle_runs,
                                 (uint16_t)MIN(history->versions.count, UINT16_MAX)};
    text_append_bytes(file, &record, sizeof record);
    for (int i = 0; i < record.version_count; i++)
        text_append_bytes(file, &history->versions.items[i].record, sizeof(VersionRecord));
    if (history->method && has_new_profile(history->method)) {
        earlier_profile_write(file, history->method);
    } else {
        const EarlierProfile *profile = history->profile ?: &(EarlierProfile){0};
        text_append_bytes(file, profile, earlier_profile_size(profile));
    }
}

static void write_files(void) {
    FileHeader header = {0};
    packs_await();
    PackedCodeList codes = choose_code();
    packs_write(&codes, header.packs);
    vec_free(&codes);

    const int64_t start = clock_nanos();
    SCOPED_TEXT(body);
    header.literal_count = strings_write_contested(&body);
    MAP_EACH (entry, &histories) {
        if (((const History *)entry->pointer)->idle_runs >= MAX_IDLE_RUNS) continue;
        write_method(&body, entry->key, entry->pointer);
        header.method_count++;
    }
    cache_write(CACHE_PROGRAM, PURPOSE, (CacheBytes[]){{&header, sizeof header}, {body.bytes, body.length}}, 2);
    events_cache((CacheEvent){"save", PURPOSE, .count = header.method_count, .bytes = body.length,
                              .nanos = clock_nanos() - start});
}

void history_erase(void) {
    if (cache_age_seconds(CACHE_PROGRAM, PURPOSE) < 0) return;
    cache_write(CACHE_PROGRAM, PURPOSE, &(CacheBytes){&(FileHeader){0}, sizeof(FileHeader)}, 1);
}

void history_save(void) {
    int64_t new_micros = 0;
    classes_each(claim_histories, &new_micros);
    if (has_changed || new_micros >= MIN_NEW_MICROS) write_files();
}
