// Decides when groups are saved and restored.
#include "src/snapshot/snapshot.h"

#include "base/counters.h"
#include "base/events.h"
#include "base/jdk.h"
#include "base/map.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/strings.h"
#include "src/options/options.h"
#include "src/snapshot/group.h"

#include <string.h>

// Saved objects keep their identity hashes, which the first objects of every run would otherwise repeat.
#define TRAINING_HASH_SEED 0x5bd1e995

// The group of each member's name. It does not change once Java code runs.
static Map member_groups;
// Sets of groups: those that have had their chance, and those that this thread is restoring.
static _Atomic uint64_t settled;
static _Thread_local uint64_t restoring;

static bool is_ruled_out_by_options(const Group *group) {
    for (NameList prefix = group->options; prefix && *prefix; prefix++) {
        VEC_EACH (property, &options.properties) {
            if (strncmp(property->key, *prefix, strlen(*prefix)) == 0) return true;
        }
    }
    return false;
}

bool snapshot_is_complete(void) {
    for (size_t i = 0; i < group_count; i++) {
        if (cache_age_seconds(CACHE_BOOT, groups[i].name) < 0) return false;
    }
    return true;
}

// A class's initializer notes whether its assertions are on.
static bool may_check_library_assertions(void) {
    return options.system_assertions || options.class_assertions.count > 0 || options.package_assertions.count > 0;
}

void snapshot_start(void) {
    if (cache_is_training()) thread_current()->hash_seed = TRAINING_HASH_SEED;
    if (cache_is_training() || !cache_is_on(CACHE_BOOT) || may_check_library_assertions()) return;
    for (const Group *group = groups; group < groups + group_count; group++) {
        if (is_ruled_out_by_options(group)) continue;
        for (NameList name = group->members; *name; name++) map_put(&member_groups, symbol_from(*name), (void *)group);
    }
}

// A security manager would have seen what the initializers do.
static bool is_ruled_out_now(const Group *group) {
    if (jdk.has_security_manager && object_get_ref(class_mirror(known.System), OFFSET(System, security))) return true;
    for (NameList key = group->properties; key && *key; key++) {
        Handle name = handle_new(string_new(*key));
        if (call_static(known.System, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;", name).ref) return true;
    }
    return exception_pending();
}

static void restore(const Group *group) {
    HANDLE_SCOPE;
    const int64_t start = clock_nanos();
    const CacheBytes file = is_ruled_out_now(group) ? (CacheBytes){0} : cache_read(CACHE_BOOT, group->name);
    if (file.size == 0) return;
    Handle attachment = NULL;
    if (!group_restore(file, &attachment)) {
        COUNT("snapshot.groups_abandoned");
        return;
    }
    if (group->kind == GROUP_BOOT_LAYER) module_calls_keep(attachment);
    COUNT("snapshot.groups");
    events_cache((CacheEvent){"load", "objects", group->name, .count = ((const SavedHeader *)file.bytes)->object_count,
                              .bytes = file.size, .nanos = clock_nanos() - start});
}

// Threads that race each do the work, and the first to finish gives the members their objects.
void snapshot_restore_class(Class *klass) {
    const Group *group = map_get(&member_groups, klass->name);
    const uint64_t bit = group ? (uint64_t)1 << (group - groups) : 0;
    if (!group || ((settled | restoring) & bit)) return;
    restoring |= bit;
    restore(group);
    exception_drop_if_repeatable();
    restoring &= ~bit;
    settled |= bit;
}

// A group that cannot be saved gets an empty file, so that later runs do not take it for lost.
static void save(const Group *group) {
    HANDLE_SCOPE;
    SCOPED_TEXT(file);
    for (NameList name = group->members; *name && !exception_pending(); name++) {
        Class *member = loader_try_load(boot_loader, symbol_from(*name));
        if (member) class_initialize(member);
    }
    if (group->warm && !exception_pending()) group->warm();
    const Object *attachment = group->kind == GROUP_BOOT_LAYER && !exception_pending() ? module_calls_pack() : NULL;
    if (!exception_take()) group_save(group, attachment, &file);
    cache_write(CACHE_BOOT, group->name, &(CacheBytes){text_string(&file), file.length}, 1);
}

// Later libraries leave this step to a VM that says that it is dumping, which has many other effects.
static void archive_boot_layer(void) {
    HANDLE_SCOPE;
    Class *archive = boot_class("jdk/internal/module/ArchivedBootLayer");
    Handle layer = handle_new(object_get_ref(class_mirror(known.System), OFFSET(System, bootLayer)));
    call_static(archive, "archive", "(Ljava/lang/ModuleLayer;)V", layer);
}

void snapshot_save_modules(void) {
    if (!cache_is_training()) return;
    if (!jdk.archives_boot_layer) archive_boot_layer();
    for (const Group *group = groups; group < groups + group_count; group++) {
        if (group->kind != GROUP_LIBRARY) save(group);
    }
}

void snapshot_save_library(void) {
    for (const Group *group = groups; group < groups + group_count && cache_is_training(); group++) {
        if (group->kind == GROUP_LIBRARY) save(group);
    }
}
