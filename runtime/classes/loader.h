// Finding, defining, linking, initializing and unloading classes.
// Unless it says otherwise, a function here may run Java code and collect, and fails by returning NULL or false with
// an exception pending.
#pragma once

#include "runtime/classes/class.h"

extern Loader *boot_loader;

// The record of a java.lang.ClassLoader, made on first use; boot_loader for null. These never collect.
Loader *loader_of(Object *class_loader);
Loader *loader_peek(Object *class_loader); // NULL if there is none yet.
Object *loader_object(const Loader *loader);
// Whether it is the boot or the platform loader.
bool loader_is_privileged(const Loader *loader);
// Whether it is in one of the JDK's own modules.
bool class_is_from_jdk(const Class *klass);
// The class that the loader has been recorded as loading under this name, or NULL. It never collects or throws.
Class *loader_find_loaded(const Loader *loader, const Symbol *name);

// Whether it is in java.*, where only the JDK defines classes, so that it means the same to every loader.
bool class_name_is_reserved(const Symbol *name);

// Loads a class or an array class. If there is none, the first throws NoClassDefFoundError; the second lets the
// loader's ClassNotFoundException through, and for the boot loader returns NULL with no exception.
Class *loader_load(Loader *loader, const Symbol *name);
Class *loader_try_load(Loader *loader, const Symbol *name);
// Loads the class of the field descriptor that starts here. Primitive types and void have classes too.
Class *loader_load_descriptor(Loader *loader, const char *descriptor);
// Loads and initializes a class of the boot loader.
Class *boot_class(const char *name);

typedef struct {
    Loader *loader;
    const Symbol *name;   // What the bytes must define, or NULL. A hidden class takes this name instead of its own.
    const uint8_t *bytes; // Outside the heap. They are copied, unless they are in the JDK's image.
    size_t length;
    const char *source; // For -verbose:class; may be NULL.
    Handle protection_domain, class_data;
    Class *nest_host; // For a hidden class that joins a nest.
    bool is_hidden;
    bool is_strong;     // A hidden class that lives as long as its loader.
    bool is_privileged; // Honour the JDK's internal annotations whatever the loader.
    bool is_generated;  // The VM wrote it, so it needs no verification.
} ClassDefinition;

// Nothing but its mirror keeps a weak hidden class alive, so the mirror is left in a handle of the caller's scope.
Class *class_define(const ClassDefinition *definition);

Class *class_array_of(Class *component);

// Verifies the class and its supertypes, checks their loader constraints, and tells the compilers what they override.
bool class_link(Class *klass);
bool class_initialize_slowly(Class *klass);

// Returns true at once for a class that this thread is initializing.
static inline bool class_initialize(Class *klass) {
    return LIKELY(klass->state == CLASS_INITIALIZED) || class_initialize_slowly(klass);
}

// Initializes linked classes together, with `fill` in place of their initializers, after their other supertypes. That
// must not collect or block. Returns false if it fails, or if any of the classes has begun to be initialized.
bool classes_initialize_by(Class *const *classes, uint32_t count, bool (*fill)(void *context), void *context);

// Keeps an object alive for as long as the class lives. Returns a nonzero index for class_kept, or 0 on failure.
uint32_t class_keep(Class *klass, Handle object);
// Never collects.
Object *class_kept(const Class *klass, uint32_t index);

// The collector's view. Mirrors are old, so only full collections need these. A class whose mirror the weak visitor
// cleared is dead, and stays readable until classes_unload frees it.
void classes_visit_roots(RootVisitor *visit);
void classes_visit_weak_roots(RootVisitor *visit);
void classes_unload(void);

static inline bool class_is_dead(const Class *klass) {
    return klass->layout.unloadable && !klass->layout.mirror;
}

// Visits every class, also those whose definitions have not succeeded. The world must be stopped, or the classes
// locked.
void classes_each(void (*visit)(Class *klass, void *context), void *context);

typedef struct {
    uint64_t loaded, unloaded;
} ClassCounts;
ClassCounts classes_counts(void);
