// The events of classes, the code cache, safepoints and memory.
#include "runtime/events/runtime_events.h"

#include "base/pages.h"
#include "base/vm_log.h"
#include "runtime/classes/loader.h"
#include "runtime/events/places.h"
#include "runtime/objects/objects.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// java.nio.Bits, once it has been loaded. It counts the memory of direct buffers.
static const Class *_Atomic nio_bits;

void event_class_loaded(const Class *klass, const char *source) {
    if (LIKELY(!events_are_on && !vm_log_is_on(LOG_CLASS_LOAD))) return;
    SCOPED_TEXT(name);
    places_append_class(&name, klass);
    if (vm_log_is_on(LOG_CLASS_LOAD))
        vm_log_line(LOG_CLASS_LOAD, "%s source: %s", text_string(&name), source ? source : "__JVM_DefineClass__");
    if (!events_are_on) return;
    const Object *loader = klass->loader == boot_loader ? NULL : loader_object(klass->loader);
    if (!loader && strcmp(klass->name->text, "java/nio/Bits") == 0) nio_bits = klass;
    SCOPED_TEXT(json);
    event_open(&json, "class_load");
    json_string(&json, "class", text_string(&name));
    json_string(&json, "source", source);
    if (loader) {
        places_add_class(&json, "loader", object_class(loader));
    } else {
        json_string(&json, "loader", "boot");
    }
    json_flag(&json, "cached", klass->is_cached);
    events_submit(&json);
}

void event_class_unloaded(const Class *klass) {
    if (LIKELY(!events_are_on && !vm_log_is_on(LOG_CLASS_UNLOAD))) return;
    SCOPED_TEXT(name);
    places_append_class(&name, klass);
    if (vm_log_is_on(LOG_CLASS_UNLOAD)) vm_log_line(LOG_CLASS_UNLOAD, "unloading class %s", text_string(&name));
    if (!events_are_on) return;
    places_forget_class(klass);
    SCOPED_TEXT(json);
    event_open(&json, "class_unload");
    json_string(&json, "class", text_string(&name));
    events_submit(&json);
}

void event_code(const char *action, const Code *code, const char *reason) {
    if (LIKELY(!events_are_on)) return;
    SCOPED_TEXT(json);
    event_open(&json, "code");
    json_string(&json, "action", action);
    int64_t used = (int64_t)code_cache_usage().used;
    if (code) {
        const int64_t bytes = code->size + code->tables_size;
        json_integer(&json, "compile", code->id);
        json_integer(&json, "tier", code->tier);
        places_add_method(&json, "method", "name", code->method);
        json_integer(&json, "bytes", bytes);
        if (strcmp(action, "free") == 0) used -= bytes;
    }
    json_string(&json, "reason", reason);
    json_integer(&json, "used", used);
    events_submit(&json);
}

void event_assumption_broken(const Code *code, Assumption assumption, const Class *newcomer, const char *reason) {
    static const char *const kinds[] = {
        [ASSUME_NOT_OVERRIDDEN] = "not_overridden",
        [ASSUME_NO_SUBTYPES] = "no_subtypes",
        [ASSUME_CALL_SITE_TARGET] = "call_site",
    };
    if (LIKELY(!events_are_on)) return;
    SCOPED_TEXT(json);
    event_open(&json, "assumption");
    json_integer(&json, "compile", code->id);
    json_integer(&json, "tier", code->tier);
    places_add_method(&json, "method", "name", code->method);
    json_string(&json, "kind", kinds[assumption.kind]);
    if (assumption.kind == ASSUME_NOT_OVERRIDDEN) {
        places_add_method(&json, "callee", "callee_name", (const Method *)assumption.subject);
    } else if (assumption.kind != ASSUME_CALL_SITE_TARGET) {
        places_add_class(&json, "supertype", (const Class *)assumption.subject);
    }
    if (newcomer) places_add_class(&json, "class", newcomer);
    json_string(&json, "reason", reason);
    events_submit(&json);
}

void event_safepoint_ended(const char *reason, int64_t asked, int64_t stopped) {
    SCOPED_TEXT(json);
    event_open(&json, "safepoint");
    json_string(&json, "reason", reason);
    json_millis(&json, "ms", clock_nanos() - asked);
    json_millis(&json, "wait_ms", stopped - asked);
    events_submit(&json);
}

// The value of a static AtomicLong of java.nio.Bits.
static size_t read_direct_count(const char *name) {
    const Class *bits = nio_bits;
    const Field *field =
        bits && bits->state == CLASS_INITIALIZED ? class_declared_field(bits, symbol_from(name), NULL) : NULL;
    if (!field) return 0;
    const Object *count = object_get_ref(class_mirror(bits), field->offset);
    return OBJECT_FIELD(const int64_t, count, class_declared_field(object_class(count), SYMBOL("value"), NULL)->offset);
}

static void add_resident_size(Text *json) {
    char numbers[64] = "";
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const char *second = read(file, numbers, sizeof numbers - 1) > 0 ? strchr(numbers, ' ') : NULL;
    close(file);
    if (second) json_integer(json, "resident", strtol(second, NULL, 10) * (int64_t)PAGE_BYTES);
}

void event_memory(void) {
    const struct {
        const char *name;
        MemoryUsage usage;
    } areas[] = {
        {"eden", heap_space_usage(SPACE_EDEN)},
        {"survivor", heap_space_usage(SPACE_SURVIVOR)},
        {"old", heap_space_usage(SPACE_OLD)},
        {"metaspace", method_area_usage()},
        {"code_cache", code_cache_usage()},
        {"direct", {.used = read_direct_count("TOTAL_CAPACITY"), .committed = read_direct_count("RESERVED_MEMORY")}},
    };
    SCOPED_TEXT(json);
    event_open(&json, "memory");
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        json_open_object(&json, areas[i].name);
        json_integer(&json, "used", (int64_t)areas[i].usage.used);
        json_integer(&json, "committed", (int64_t)areas[i].usage.committed);
        json_close_object(&json);
    }
    json_integer(&json, "heap_max", (int64_t)heap_usage().max);
    add_resident_size(&json);
    events_submit(&json);
}
