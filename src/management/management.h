// The interface through which the JDK's libmanagement implements java.lang.management. The JDK fixes the layout of
// these structures and the numbers of the attributes.
#pragma once

#include "src/entry.h"

typedef enum {
    ATTRIBUTE_CLASSES_LOADED = 1,
    ATTRIBUTE_CLASSES_UNLOADED,
    ATTRIBUTE_THREADS_STARTED,
    ATTRIBUTE_THREADS_LIVE,
    ATTRIBUTE_THREADS_PEAK,
    ATTRIBUTE_THREADS_DAEMON,
    ATTRIBUTE_START_TIME,
    ATTRIBUTE_COMPILE_MILLIS,
    ATTRIBUTE_COLLECTION_MILLIS,
    ATTRIBUTE_COLLECTION_COUNT,
    ATTRIBUTE_UPTIME_MILLIS,
    ATTRIBUTE_FLAG_COUNT = 104,
    ATTRIBUTE_VM_THREAD_COUNT = 109,
    ATTRIBUTE_PROCESS_ID = 201,
    ATTRIBUTE_PHYSICAL_MEMORY,
    ATTRIBUTE_COLLECTOR_EXTRA_COUNT = 401,
} LongAttribute;

typedef enum {
    SWITCH_VERBOSE_GC = 21,
    SWITCH_VERBOSE_CLASS,
    SWITCH_CONTENTION_TIMES,
    SWITCH_CPU_TIMES,
    SWITCH_ALLOCATED_BYTES,
} Switch;

typedef enum {
    STATISTIC_PEAK_THREADS = 801,
    STATISTIC_CONTENTION_COUNT,
    STATISTIC_CONTENTION_TIME,
    STATISTIC_PEAK_POOL_USAGE = 805,
} Statistic;

typedef enum {
    THRESHOLD_USAGE_HIGH = 901,
    THRESHOLD_USAGE_LOW,
    THRESHOLD_COLLECTION_HIGH,
    THRESHOLD_COLLECTION_LOW,
} ThresholdKind;

typedef struct FlagReport FlagReport;
typedef struct ExtraAttribute ExtraAttribute;
typedef struct CollectionReport CollectionReport;
typedef struct CommandReport CommandReport;
typedef struct ArgumentReport ArgumentReport;

typedef struct {
    void *reserved[2];
    jint (*version)(JNIEnv *env);
    jint (*optional_support)(JNIEnv *env, uint32_t *features);
    jint (*thread_infos)(JNIEnv *env, jlongArray ids, jint max_depth, jobjectArray infos);
    jobjectArray (*pools)(JNIEnv *env, jobject manager);
    jobjectArray (*managers)(JNIEnv *env, jobject pool);
    jobject (*pool_usage)(JNIEnv *env, jobject pool);
    jobject (*pool_peak_usage)(JNIEnv *env, jobject pool);
    jlong (*thread_allocated_bytes)(JNIEnv *env, jlong id);
    void (*threads_allocated_bytes)(JNIEnv *env, jlongArray ids, jlongArray results);
    jobject (*memory_usage)(JNIEnv *env, jboolean of_heap);
    jlong (*attribute)(JNIEnv *env, jobject subject, LongAttribute attribute);
    jboolean (*get_switch)(JNIEnv *env, Switch which);
    jboolean (*set_switch)(JNIEnv *env, Switch which, jboolean is_on);
    jint (*attributes)(JNIEnv *env, jobject subject, const LongAttribute *attributes, jint count, jlong *results);
    jobjectArray (*monitor_deadlocks)(JNIEnv *env);
    jlong (*thread_total_cpu_time)(JNIEnv *env, jlong id);
    jobjectArray (*flag_names)(JNIEnv *env);
    jint (*flag_reports)(JNIEnv *env, jobjectArray names, FlagReport *reports, jint capacity);
    jint (*vm_thread_times)(JNIEnv *env, jobjectArray names, jlongArray times);
    jboolean (*reset_statistic)(JNIEnv *env, jvalue subject, Statistic statistic);
    void (*set_pool_sensor)(JNIEnv *env, jobject pool, ThresholdKind kind, jobject sensor);
    jlong (*set_pool_threshold)(JNIEnv *env, jobject pool, ThresholdKind kind, jlong bytes);
    jobject (*pool_collection_usage)(JNIEnv *env, jobject pool);
    jint (*collector_extras)(JNIEnv *env, jobject collector, ExtraAttribute *extras, jint capacity);
    void (*last_collection)(JNIEnv *env, jobject collector, CollectionReport *report);
    jlong (*thread_cpu_time)(JNIEnv *env, jlong id, jboolean with_system_time);
    void (*threads_cpu_time)(JNIEnv *env, jlongArray ids, jlongArray results, jboolean with_system_time);
    jint (*dump_heap)(JNIEnv *env, jstring path, jboolean live_only);
    jobjectArray (*deadlocks)(JNIEnv *env, jboolean monitors_only);
    void (*set_flag)(JNIEnv *env, jstring name, jvalue value);
    jlong (*total_allocated_bytes)(JNIEnv *env);
    jobjectArray (*dump_threads)(JNIEnv *env, jlongArray ids, jboolean monitors, jboolean synchronizers,
                                 jint max_depth);
    void (*set_collector_notifications)(JNIEnv *env, jobject collector, jboolean is_on);
    jobjectArray (*command_names)(JNIEnv *env);
    void (*command_reports)(JNIEnv *env, jobjectArray names, CommandReport *reports);
    void (*command_argument_reports)(JNIEnv *env, jstring name, ArgumentReport *reports, jint count);
    jstring (*run_command)(JNIEnv *env, jstring line);
    void (*set_command_notifications)(JNIEnv *env, jboolean is_on);
} ManagementTable;

// Each file fills in its part of the table.
void management_add_diagnostics(ManagementTable *table);
void management_add_memory(ManagementTable *table);
void management_add_notifications(ManagementTable *table);
void management_add_threads(ManagementTable *table);

bool management_switch_is_on(Switch which);

// Parts of `attribute` and `reset_statistic`, for a running thread.
int64_t management_flag_count(void);
int64_t management_vm_thread_count(void);
int64_t management_collector_attribute(Handle collector, LongAttribute attribute);
void management_reset_pool_peak(Handle bean);
// An id of zero stands for every thread.
void management_reset_contention(int64_t id, Statistic statistic);

static inline int64_t millis_of(int64_t nanos) {
    return nanos / 1000000;
}
