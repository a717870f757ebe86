// Loads the first classes, and finds the members that the VM knows by name.
#include "base/host.h"
#include "base/jdk.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/loading/loading.h"

KnownClasses known;

typedef struct {
    Class **slot;
    const char *name;
} KnownClass;

static bool load(KnownClass entry) {
    *entry.slot = loader_try_load(boot_loader, symbol_from(entry.name));
    if (*entry.slot) return true;
    if (early_failure->length == 0) text_printf(early_failure, "java.lang.NoClassDefFoundError: %s", entry.name);
    return false;
}

// Arrays need Object, Cloneable and Serializable, and mirrors need Class, so the list has them first.
static bool load_all(void) {
    const KnownClass known_classes[] = {
#define X(id, name) {&known.id, name},
        KNOWN_CLASSES(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(known_classes); i++) {
        if (!load(known_classes[i])) return false;
        if (known_classes[i].slot != &known.Serializable) continue;
        primitive_classes_create();
        if (!mirrors_create_delayed()) return false;
    }
    for (size_t i = 0; i < COUNT_OF(known_classes); i++) {
        if (!class_link(*known_classes[i].slot)) return false;
    }
    return true;
}

const char *known_classes_load(const char *java_home, const char *boot_class_path_append) {
    static Text failure;
    if (!method_area_initialize()) return "Could not reserve address space for the method area";
    boot_loader_create();
    const char *problem = boot_path_open(java_home, boot_class_path_append);
    if (problem) return problem;
    early_failure = &failure;
    bool is_loaded = load_all();
    early_failure = NULL;
    if (!is_loaded) return failure.length ? failure.bytes : "Could not load the core classes of java.base";
    heap_set_reference_offsets(&(ReferenceOffsets){
        .referent = OFFSET(Reference, referent),
        .next = OFFSET(Reference, next),
        .discovered = OFFSET(Reference, discovered),
        .soft_timestamp = OFFSET(SoftReference, timestamp),
        .soft_reference_class = &known.SoftReference->layout,
        .soft_clock = OFFSET(SoftReference, clock),
    });
    return NULL;
}

uint32_t known_field_offset(const Class *klass, const char *name) {
    const Symbol *symbol = symbol_from(name);
    for (const Class *holder = klass; holder; holder = holder->super) {
        for (uint32_t i = 0; i < holder->field_count; i++) {
            if (holder->fields[i].name == symbol) return holder->fields[i].offset;
        }
    }
    host_fail_to_start("The JDK's %s has no field %s", klass ? klass->name->text : "class", name);
}

Method *known_method(const Class *klass, const char *name, const char *descriptor) {
    Method *method = class_find_method(klass, symbol_from(name), symbol_from(descriptor));
    if (!method) host_fail_to_start("The JDK's %s has no method %s%s", klass->name->text, name, descriptor);
    return method;
}
