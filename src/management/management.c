// JVM_GetManagement, and the attributes and switches that cut across the beans.
#include "src/management/management.h"
#include "base/jdk.h"
#include "base/pages.h"
#include "base/vm_log.h"
#include "jit/jit.h"
#include "runtime/classes/loader.h"
#include "src/boot/boot.h"
#include "src/services/services.h"

#include <string.h>
#include <unistd.h>

#define OLDEST_MANAGEMENT_VERSION 0x20030000
// One bit each: memory thresholds, compile time, contention times, the current and other threads' CPU times, monitor
// and synchronizer usage, allocated bytes, and diagnostic commands.
#define ALL_OPTIONAL_FEATURES 0x1ff

static ManagementTable table;
static void *newer_table[(sizeof table / sizeof(void *)) + 1];
static _Atomic unsigned measures = 1U << SWITCH_CPU_TIMES | 1U << SWITCH_ALLOCATED_BYTES;

// A switch is some bits of a set.
typedef struct {
    _Atomic unsigned *set;
    unsigned bits;
} SwitchPlace;

static SwitchPlace place_of(Switch which) {
    if (which == SWITCH_VERBOSE_GC) return (SwitchPlace){&vm_log_stdout.topics, 1U << LOG_GC};
    if (which == SWITCH_VERBOSE_CLASS) return (SwitchPlace){&vm_log_stdout.topics, LOG_CLASSES};
    return (SwitchPlace){&measures, 1U << which};
}

static jint get_version(JNIEnv *env) {
    return jdk.management_version;
}

static jint get_optional_support(JNIEnv *env, uint32_t *features) {
    *features = ALL_OPTIONAL_FEATURES;
    return 0;
}

bool management_switch_is_on(Switch which) {
    const SwitchPlace place = place_of(which);
    return *place.set & place.bits;
}

static jboolean get_switch(JNIEnv *env, Switch which) {
    return management_switch_is_on(which);
}

static jboolean set_switch(JNIEnv *env, Switch which, jboolean is_on) {
    const SwitchPlace place = place_of(which);
    const unsigned earlier = is_on ? atomic_fetch_or(place.set, place.bits) : atomic_fetch_and(place.set, ~place.bits);
    return (earlier & place.bits) != 0;
}

// The library reads -1 as "not available".
static jlong get_attribute(JNIEnv *env, jobject subject, LongAttribute attribute) {
    ENTER_VM;
    if (subject) return management_collector_attribute(jni_handle(subject), attribute);
    switch (attribute) {
    case ATTRIBUTE_CLASSES_LOADED: return (jlong)classes_counts().loaded;
    case ATTRIBUTE_CLASSES_UNLOADED: return (jlong)classes_counts().unloaded;
    case ATTRIBUTE_THREADS_STARTED: return java_thread_counts().started;
    case ATTRIBUTE_THREADS_LIVE: return java_thread_counts().live;
    case ATTRIBUTE_THREADS_PEAK: return java_thread_counts().peak;
    case ATTRIBUTE_THREADS_DAEMON: return java_thread_counts().daemons;
    case ATTRIBUTE_START_TIME: return boot_done_millis;
    case ATTRIBUTE_COMPILE_MILLIS: return millis_of(jit_total_compile_nanos());
    case ATTRIBUTE_UPTIME_MILLIS: return millis_of(clock_nanos() - boot_start_nanos);
    case ATTRIBUTE_FLAG_COUNT: return management_flag_count();
    case ATTRIBUTE_VM_THREAD_COUNT: return management_vm_thread_count();
    case ATTRIBUTE_PROCESS_ID: return getpid();
    case ATTRIBUTE_PHYSICAL_MEMORY: return sysconf(_SC_PHYS_PAGES) * (jlong)PAGE_BYTES;
    default: return -1;
    }
}

// Returns how many are available.
static jint get_attributes(JNIEnv *env, jobject subject, const LongAttribute *attributes, jint count, jlong *results) {
    jint available = 0;
    for (jint i = 0; i < count; i++) {
        results[i] = get_attribute(env, subject, attributes[i]);
        available += results[i] != -1;
    }
    return available;
}

static jboolean reset_statistic(JNIEnv *env, jvalue subject, Statistic statistic) {
    ENTER_VM;
    switch (statistic) {
    case STATISTIC_PEAK_THREADS: java_threads_reset_peak(); return true;
    case STATISTIC_CONTENTION_COUNT:
    case STATISTIC_CONTENTION_TIME: management_reset_contention(subject.j, statistic); return true;
    case STATISTIC_PEAK_POOL_USAGE: management_reset_pool_peak(jni_handle(subject.l)); return true;
    default: return false;
    }
}

// Later versions have one more entry near the start, for a function that the oldest has in a reserved place.
static void fill_newer_table(void) {
    const size_t place = offsetof(ManagementTable, thread_allocated_bytes), index = place / sizeof(void *);
    memcpy((void *)newer_table, &table, place);
    newer_table[index] = (void *)table.total_allocated_bytes;
    memcpy((void *)&newer_table[index + 1], (char *)&table + place, sizeof table - place);
}

static void fill_table(void) {
    table = (ManagementTable){
        .version = get_version,
        .optional_support = get_optional_support,
        .get_switch = get_switch,
        .set_switch = set_switch,
        .attribute = get_attribute,
        .attributes = get_attributes,
        .reset_statistic = reset_statistic,
    };
    management_add_diagnostics(&table);
    management_add_memory(&table);
    management_add_notifications(&table);
    management_add_threads(&table);
    fill_newer_table();
}

EXPORT void *JVM_GetManagement(jint version) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    if (version != jdk.management_version) return NULL;
    return version == OLDEST_MANAGEMENT_VERSION ? &table : (void *)newer_table;
}
