// The records of class loaders, and finding a class through one (JVMS 5.3).
#include "runtime/classes/loading/loading.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/syntax.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/monitor.h"

#include <string.h>

pthread_mutex_t classes_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
Loader *boot_loader;
static Loader *unloadable_loaders;

static Loader *new_loader(void) {
    MetaArena *arena = meta_arena_new();
    Loader *loader = meta_array(arena, Loader, 1);
    loader->arena = arena;
    loader->resolver = loader;
    loader->unnamed.loader = loader;
    return loader;
}

void boot_loader_create(void) {
    boot_loader = new_loader();
    boot_loader->is_permanent = true;
    java_base.loader = boot_loader;
    java_base.name = SYMBOL("java.base");
}

static bool is_instance_of_boot_class(const Object *object, const Symbol *name) {
    return object_class(object)->name == name && object_class(object)->loader == boot_loader;
}

static Loader *_Atomic *record_field(Object *class_loader) {
    return &OBJECT_FIELD(Loader * _Atomic, class_loader, OFFSET(ClassLoader, vmloader));
}

static Loader *create_record(Object *object) {
    bool is_reflective = is_instance_of_boot_class(object, SYMBOL("jdk/internal/reflect/DelegatingClassLoader"));
    Loader *parent = is_reflective ? loader_of(object_get_ref(object, OFFSET(ClassLoader, parent))) : NULL;
    CLASSES_LOCKED;
    if (*record_field(object)) return *record_field(object);
    Loader *loader = new_loader();
    loader->is_reflective = is_reflective;
    if (parent) loader->resolver = parent;
    loader->is_platform =
        is_instance_of_boot_class(object, SYMBOL("jdk/internal/loader/ClassLoaders$PlatformClassLoader"));
    loader->is_permanent = loader->is_platform ||
                           is_instance_of_boot_class(object, SYMBOL("jdk/internal/loader/ClassLoaders$AppClassLoader"));
    loader->object = loader->is_permanent ? global_handle_new(object) : weak_handle_new(object);
    if (!loader->is_permanent) {
        loader->next = unloadable_loaders;
        unloadable_loaders = loader;
    }
    *record_field(object) = loader;
    return loader;
}

Loader *loader_of(Object *class_loader) {
    if (!class_loader) return boot_loader;
    Loader *loader = *record_field(class_loader);
    return LIKELY(loader) ? loader : create_record(class_loader);
}

Loader *loader_peek(Object *class_loader) {
    return class_loader ? *record_field(class_loader) : boot_loader;
}

bool loaders_can_unload(void) {
    return unloadable_loaders != NULL;
}

// A loader that defines no class has a record too, so a program that drops many of those must prompt a collection.
bool loader_make_room(const Loader *loader) {
    if (loader->is_permanent || loader->kept_count > 0 || loader->classes.count > 0) return true;
    return registry_make_room(sizeof *loader, true);
}

Object *loader_object(const Loader *loader) {
    return handle_get(loader->object);
}

bool loader_is_privileged(const Loader *loader) {
    return loader == boot_loader || loader->is_platform;
}

void loaders_unload(void) {
    modules_forget_dead();
    for (Loader **link = &unloadable_loaders; *link;) {
        Loader *loader = *link;
        if (!loader_is_dead(loader)) {
            link = &loader->next;
            continue;
        }
        *link = loader->next;
        global_handle_free(loader->object);
        modules_free(loader);
        map_free(&loader->classes);
        map_free(&loader->first_users);
        meta_arena_free(loader->arena);
    }
}

// The class of a primitive type's descriptor, or NULL for any other.
static Class *primitive_class(const char *descriptor) {
    return known.primitives[descriptor_type(*descriptor)];
}

static Class *find_recorded(const Loader *loader, const Symbol *name) {
    CLASSES_LOCKED;
    Class *own = loader_recorded(loader, name);
    return own || loader->resolver == loader ? own : loader_recorded(loader->resolver, name);
}

bool class_name_is_reserved(const Symbol *name) {
    return strncmp(name->text, "java/", strlen("java/")) == 0;
}

Class *loader_find_loaded(const Loader *loader, const Symbol *name) {
    if (name->text[0] != '[') return find_recorded(loader, name);
    if (!syntax_matches(SYNTAX_CLASS_NAME, name, false)) return NULL;
    size_t dimensions = strspn(name->text, "[");
    const char *element = name->text + dimensions;
    SCOPED_SYMBOLS(held);
    Class *klass =
        *element == 'L' ? find_recorded(loader, descriptor_class_name(&held, element)) : primitive_class(element);
    for (size_t i = 0; klass && i < dimensions; i++) klass = klass->array_class;
    return klass;
}

// Returns the class that stands, or NULL and the one that a constraint demands.
static Class *try_to_record(Loader *loader, Class *klass, Class **demanded) {
    CLASSES_LOCKED;
    Class *existing = loader_recorded(loader, klass->name);
    if (existing) return existing;
    *demanded = constraints_bind(loader, klass);
    if (*demanded) return NULL;
    map_put(&loader->classes, klass->name, klass);
    return klass;
}

Class *loader_record(Loader *loader, Class *klass) {
    HANDLE_SCOPE;
    if (klass->loader != loader && klass->layout.unloadable && !loader_keep(loader, handle_new(class_mirror(klass)))) {
        return NULL;
    }
    Class *demanded = NULL;
    Class *recorded = try_to_record(loader, klass, &demanded);
    if (demanded) {
        throw_new("LinkageError",
                  "loader constraint violation: loader %s wants to load %s %s. A different %s with the same name was "
                  "previously loaded by %s. (%s)",
                  describe_loader(loader), describe_kind(klass), class_external_name(klass), describe_kind(demanded),
                  describe_loader(demanded->loader), describe_origin_and_parent(demanded));
    }
    return recorded;
}

static Class *call_load_class(Loader *loader, Handle object, const Symbol *name) {
    Handle dotted = handle_new(string_new(describe_dotted(name)));
    if (!dotted) return NULL;
    Object *mirror = call_virtual(object, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", dotted).ref;
    Class *klass = mirror ? mirror_class(mirror) : NULL;
    if (!klass || klass->name != name || klass->is_primitive || klass->is_hidden) return NULL;
    return loader_record(loader, klass);
}

// A loader that is not parallel capable expects the VM to lock it, and to ask it for a name only once at a time even if
// it gives up that lock by waiting on itself. Its monitor guards the list of these.
typedef struct LoadRequest {
    const Symbol *name;
    const Thread *thread;
    bool is_awaited;
    struct LoadRequest *next;
} LoadRequest;

// A thread with a request of its own waits for no other, or two could wait for each other.
static LoadRequest *request_to_await(const Loader *loader, const Symbol *name) {
    LoadRequest *found = NULL;
    for (LoadRequest *request = loader->requests; request; request = request->next) {
        if (request->thread == thread_current()) return NULL;
        if (request->name == name) found = request;
    }
    return found;
}

static Class *load_in_turn(Loader *loader, Handle object, const Symbol *name) {
    for (LoadRequest *other; (other = request_to_await(loader, name));) {
        // Its thread is waiting on the loader, perhaps for this one to get here.
        if (!other->is_awaited) monitor_notify(*object, true);
        other->is_awaited = true;
        monitor_wait_uninterruptibly(object);
    }
    Class *klass = find_recorded(loader, name);
    if (klass) return klass;
    LoadRequest own = {.name = name, .thread = thread_current(), .next = loader->requests};
    loader->requests = &own;
    klass = call_load_class(loader, object, name);
    LoadRequest **link = &loader->requests;
    while (*link != &own) link = &(*link)->next;
    *link = own.next;
    if (own.is_awaited) monitor_notify(*object, true);
    return klass;
}

static Class *load_by_upcall(Loader *loader, const Symbol *name) {
    HANDLE_SCOPE;
    Handle object = handle_new(loader_object(loader));
    if (!loader_make_room(loader)) return NULL;
    if (object_get_ref(*object, OFFSET(ClassLoader, parallelLockMap))) return call_load_class(loader, object, name);
    // No Java frame owns this lock.
    monitor_enter_from_jni(*object);
    Class *klass = load_in_turn(loader, object, name);
    monitor_exit_from_jni(*object);
    return klass;
}

static Class *load_array(Loader *loader, const Symbol *name) {
    if (!syntax_matches(SYNTAX_CLASS_NAME, name, false)) return NULL;
    size_t dimensions = strspn(name->text, "[");
    const char *element = name->text + dimensions;
    SCOPED_SYMBOLS(held);
    Class *klass =
        *element == 'L' ? loader_try_load(loader, descriptor_class_name(&held, element)) : primitive_class(element);
    for (size_t i = 0; klass && i < dimensions; i++) klass = class_array_of(klass);
    return klass;
}

Class *loader_try_load(Loader *loader, const Symbol *name) {
    Class *klass = name->text[0] == '[' ? load_array(loader, name) : find_recorded(loader, name);
    if (LIKELY(klass)) return klass;
    if (name->text[0] != '[') {
        klass = loader->resolver == boot_loader ? boot_path_load(name) : load_by_upcall(loader->resolver, name);
    }
    if (!klass && loader != boot_loader && !exception_pending()) throw_new("ClassNotFoundException", "%s", name->text);
    return klass;
}

Class *loader_load(Loader *loader, const Symbol *name) {
    Class *klass = loader_try_load(loader, name);
    if (LIKELY(klass) || early_failure) return klass;
    if (!exception_pending()) {
        throw_new("NoClassDefFoundError", "%s", name->text);
    } else if (exception_pending_is(known.ClassNotFoundException)) {
        HANDLE_SCOPE;
        throw_with_cause("NoClassDefFoundError", handle_new(exception_take()), name->text);
    }
    return NULL;
}

Class *loader_load_descriptor(Loader *loader, const char *descriptor) {
    Class *primitive = primitive_class(descriptor);
    SCOPED_SYMBOLS(held);
    return primitive ? primitive : loader_load(loader, descriptor_class_name(&held, descriptor));
}

Class *boot_class(const char *name) {
    Class *klass = loader_load(boot_loader, symbol_from(name));
    return klass && class_initialize(klass) ? klass : NULL;
}
