// The records of loaders, modules and packages, and what the parts of class loading share.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"

// One plain mutex guards every table here. Its holder must not collect, throw or block.
extern pthread_mutex_t classes_lock;

static inline void classes_unlock(const int *unused) {
    pthread_mutex_unlock(&classes_lock);
}

// Holds the lock to the end of the enclosing block.
#define CLASSES_LOCKED CLEANUP(classes_unlock) const int classes_locked_ = pthread_mutex_lock(&classes_lock)

struct Module {
    const Symbol *name, *version, *location; // NULL in an unnamed module.
    Loader *loader;
    Handle object; // Weak. NULL in the unnamed module of any loader but the boot loader.
    Map reads;     // A set of modules.
    bool is_open, reads_all_unnamed;
};

typedef struct Package {
    const Symbol *name; // With slashes.
    Module *module;
    Map exports; // A set of modules.
    bool is_exported_to_all, is_exported_to_unnamed;
    const char *boot_source; // Where the boot loader found a class of it, if it has.
} Package;

struct Loader {
    Handle object; // Weak unless the loader is permanent.
    MetaArena *arena;
    Map classes;     // By name: those it defined, and those it found through other loaders.
    Map first_users; // For each class that its classes name, the first of them that was allowed to.
    Map packages;    // By name.
    Map modules;     // By name.
    SymbolSet names; // Those of its modules and packages, unless it is permanent.
    Module unnamed;
    Loader *resolver; // Finds the classes that its classes name: itself, or the parent of one of reflection's loaders.
    struct LoadRequest *requests; // The VM's unfinished calls of loadClass, unless it is parallel capable.
    uint32_t kept_count;
    bool is_permanent, is_platform, is_reflective;
    Loader *next;
};

// Loaders.

void boot_loader_create(void);
// Keeps an object alive for as long as a loader, not the boot loader, lives. It may collect, and fails by throwing.
bool loader_keep(Loader *loader, Handle object);
// The class that this very loader has recorded. The caller holds the lock.
static inline Class *loader_recorded(const Loader *loader, const Symbol *name) {
    return map_get(&loader->classes, name);
}
// Records the class unless one has that name already, and returns the one that stands. It may collect, and throws if
// that would break a loader constraint.
Class *loader_record(Loader *loader, Class *klass);
// As registry_make_room, for a loader that is new.
bool loader_make_room(const Loader *loader);
// The caller holds the lock for these two. The second frees the loaders whose objects have died.
bool loaders_can_unload(void);
void loaders_unload(void);

static inline bool loader_is_dead(const Loader *loader) {
    return !loader->is_permanent && !*loader->object;
}

// Defines a class that the boot loader has found, or returns the one that another thread defined first.
Class *class_define_found(const ClassDefinition *definition, bool is_from_image);

// Set while the known classes are loaded, when no exception can be made. A failure to parse is left here.
extern Text *early_failure;

// The list of all classes.

// The caller holds the lock.
void registry_add(Class *klass);
// Counts and logs a class whose definition has succeeded.
void registry_publish(Class *klass, const char *source);
// Collects if the method area has grown enough, and throws OutOfMemoryError if it cannot take `size` more bytes.
bool registry_make_room(size_t size, bool is_unloadable);

// The boot loader's search path.

// Returns NULL, or a message for the user.
const char *boot_path_open(const char *java_home, const char *appended);
// Finds and defines a class. Returns NULL with no exception if there is none.
Class *boot_path_load(const Symbol *name);

// Loader constraints (JVMS 5.3.4).

// Requires the loaders to agree on each class in the descriptor. Returns NULL, or the name of one that they cannot
// agree on. It never collects.
const Symbol *constraints_add(const Symbol *descriptor, Loader *a, Loader *b);
// The caller holds the lock for these two. The first binds the name to the class for the loader and those that must
// agree with it, and returns NULL or the other class that it is bound to already.
Class *constraints_bind(Loader *loader, Class *klass);
void constraints_forget_dead(void);

// Modules.

extern Module java_base;

// NULL if the library has not made the object yet.
Object *module_object(const Module *module);
// The package of the class of this name, which is added to the unnamed module if no module has it.
Package *package_of(Loader *loader, const Symbol *class_name);
// The named module in which the boot loader must look for the class, or NULL if it belongs in the unnamed one.
const Module *boot_module_of(const Symbol *class_name);
// These two never collect.
bool module_reads(const Module *from, const Module *to);
bool package_is_exported_to(const Package *package, const Module *to);
// The caller holds the lock for these two. The first takes dead modules out of the others' sets. The second then frees
// what a dead loader's modules and packages hold outside its arena.
void modules_forget_dead(void);
void modules_free(Loader *loader);

// Descriptions for messages. They last until the enclosing HANDLE_SCOPE ends, and never collect.

const char *describe_loader(const Loader *loader); // "'app'"
const char *describe_kind(const Class *klass);     // "class", "abstract class" or "interface"
const char *describe_origin(const Class *klass);   // "A is in unnamed module of loader 'app'"
const char *describe_origins(const Class *a, const Class *b);
// The same with the parent of the class's loader.
const char *describe_origin_and_parent(const Class *klass);
// Why `from` may not access the public class, which is in another module.
const char *describe_module_barrier(const Class *from, const Class *klass);
const char *describe_dotted(const Symbol *name);

// Throws with arguments that may use the descriptions above, and yields false.
#define THROW(...)              \
    ({                          \
        HANDLE_SCOPE;           \
        throw_new(__VA_ARGS__); \
        false;                  \
    })
