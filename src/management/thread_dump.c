// Writes the thread dump in the format that tools know from jstack. Objects move, so their identity hashes name them.
#include "src/management/thread_dump.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "src/management/census.h"
#include "src/options/options.h"
#include "src/services/services.h"

#include <time.h>

typedef struct {
    ThreadStatus status;
    const char *activity, *state, *awaiting;
} StatusWords;

static const StatusWords status_words[] = {
    {THREAD_RUNNABLE, "runnable", "RUNNABLE"},
    {THREAD_SLEEPING, "waiting on condition", "TIMED_WAITING (sleeping)"},
    {THREAD_IN_WAIT, "in Object.wait()", "WAITING (on object monitor)", "waiting on"},
    {THREAD_IN_TIMED_WAIT, "in Object.wait()", "TIMED_WAITING (on object monitor)", "waiting on"},
    {THREAD_PARKED, "waiting on condition", "WAITING (parking)", "parking to wait for "},
    {THREAD_PARKED_TIMED, "waiting on condition", "TIMED_WAITING (parking)", "parking to wait for "},
    {THREAD_BLOCKED, "waiting for monitor entry", "BLOCKED (on object monitor)", "waiting to lock"},
};

// A thread that is still being attached has no status yet, and is running.
static const StatusWords *words_for(const ThreadRecord *record) {
    for (size_t i = 0; i < COUNT_OF(status_words); i++)
        if (status_words[i].status == record->status) return &status_words[i];
    return &status_words[0];
}

static const char *name_of(const ThreadRecord *record) {
    return java_thread_name(*record->thread);
}

static const char *describe_lock(Handle object) {
    const Class *klass = object_class(*object), *mirrored = klass == known.Class ? mirror_class(*object) : NULL;
    return scratch_printf("<0x%016x> (a %s%s%s)", object_hash(*object), class_external_name(klass),
                          mirrored ? " for " : "", mirrored ? class_external_name(mirrored) : "");
}

static void append_monitors(Text *text, const ThreadRecord *record, int32_t depth) {
    VEC_EACH (monitor, &record->monitors) {
        // A frame lists the monitor that it is entering too.
        bool is_awaited = record->status == THREAD_BLOCKED && *monitor->object == handle_get(record->awaited);
        if (monitor->depth == depth && !is_awaited)
            text_printf(text, "\t- locked %s\n", describe_lock(monitor->object));
    }
}

static void append_stack(Text *text, const ThreadRecord *record) {
    for (uint32_t depth = 0; depth < record->frames.count; depth++) {
        text_append(text, "\tat ");
        frame_append_description(text, record->frames.items[depth].method, record->frames.items[depth].bci);
        text_append(text, "\n");
        if (depth == 0 && record->awaited && !record->carried)
            text_printf(text, "\t- %s %s\n", words_for(record)->awaiting, describe_lock(record->awaited));
        append_monitors(text, record, (int32_t)depth);
    }
    append_monitors(text, record, NO_FRAME);
}

static void append_thread(Text *text, const ThreadRecord *record) {
    const Object *fields = thread_fields(*record->thread);
    const StatusWords *words = words_for(record);
    text_printf(text, "\"%s\" #%ld %sprio=%d cpu=%.2fms %s\n   java.lang.Thread.State: %s\n", name_of(record),
                record->id, fields && OBJECT_FIELD(const bool, fields, OFFSET(ThreadFields, daemon)) ? "daemon " : "",
                fields ? OBJECT_FIELD(const int32_t, fields, OFFSET(ThreadFields, priority)) : 0,
                (double)record->cpu_nanos / 1e6, words->activity, words->state);
    if (record->carried) text_printf(text, "   Carrying virtual thread #%ld\n", record->carried->id);
    append_stack(text, record);
    if (record->carried) {
        text_printf(text, "   Mounted virtual thread #%ld\n", record->carried->id);
        append_stack(text, record->carried);
    }
    text_append(text, "\n");
}

static void append_synchronizers(Text *text, const ThreadRecord *record) {
    text_append(text, "   Locked ownable synchronizers:\n");
    VEC_EACH (synchronizer, &record->synchronizers) text_printf(text, "\t- %s\n", describe_lock(*synchronizer));
    text_append(text, record->synchronizers.count ? "\n" : "\t- None\n\n");
}

static void append_deadlock(Text *text, const ThreadRecord *first) {
    text_append(text, "\nFound one Java-level deadlock:\n=============================\n");
    const ThreadRecord *record = first;
    do {
        text_printf(text, "\"%s\":\n  %s %s,\n  which is held by \"%s\"\n\n", name_of(record),
                    record->status == THREAD_BLOCKED ? "waiting to lock monitor" : "waiting for ownable synchronizer",
                    describe_lock(record->awaited), name_of(record->rival));
        record = record->rival;
    } while (record != first);

    text_append(text, "Java stack information for the threads listed above:\n"
                      "===================================================\n");
    do {
        text_printf(text, "\"%s\":\n", name_of(record));
        append_stack(text, record);
        record = record->rival;
    } while (record != first);
}

static void append_heading(Text *text) {
    time_t now = time(NULL);
    struct tm local;
    char date[32];
    if (localtime_r(&now, &local) && strftime(date, sizeof date, "%F %T", &local)) text_printf(text, "%s\n", date);
    text_printf(text, "Full thread dump " VM_NAME " (" KILN_VERSION " %s):\n\n", property_get("java.vm.info"));
}

void thread_dump_append(Text *text, bool with_synchronizers) {
    HANDLE_SCOPE;
    CLEANUP(census_free)
    Census census =
        census_take((CensusDetail){.max_depth = -1, .find_synchronizers = with_synchronizers, .reads_clocks = true});
    append_heading(text);
    VEC_EACH (record, &census) {
        append_thread(text, record);
        if (with_synchronizers) append_synchronizers(text, record);
    }
    Deadlocks deadlocks = census_find_deadlocks(&census, false);
    VEC_EACH (first, &deadlocks) append_deadlock(text, *first);
    if (deadlocks.count)
        text_printf(text, "\nFound %u deadlock%s.\n\n", deadlocks.count, deadlocks.count > 1 ? "s" : "");
    vec_free(&deadlocks);
}

void thread_dump_print(void) {
    SCOPED_TEXT(text);
    thread_dump_append(&text, false);
    // The output may be a full pipe.
    thread_become_safe();
    log_printf("%s", text_string(&text));
    thread_become_running();
}
