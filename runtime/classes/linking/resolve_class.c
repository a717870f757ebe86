// Resolves references to classes (JVMS 5.4.3.1), and remembers the resolutions that failed.
#include "base/jdk.h"
#include "gc/barrier.h"
#include "runtime/classes/linking/linking.h"
#include "runtime/interpreter/call.h"

typedef struct ResolutionFailure {
    uintptr_t key;
    uint32_t error; // An index for class_kept.
    struct ResolutionFailure *next;
} ResolutionFailure;

// The list has the newest first, and the oldest failure under a key is the one that counts.
static const ResolutionFailure *find_failure(const Class *from, uintptr_t key) {
    const ResolutionFailure *oldest = NULL;
    for (const ResolutionFailure *failure = from->failures; failure; failure = failure->next) {
        if (failure->key == key) oldest = failure;
    }
    return oldest;
}

// The lock makes one outcome of a class entry the first, whether that is a class or a failure.
static void add_failure(Class *from, ResolutionFailure *failure, bool is_class_entry) {
    CLASSES_LOCKED;
    if (is_class_entry && pool_resolved(from, failure->key)) return;
    failure->next = from->failures;
    from->failures = failure;
}

// Returns the class that stands, or NULL if the entry has failed.
static Class *settle(Class *from, uint32_t index, Class *klass) {
    CLASSES_LOCKED;
    if (!pool_resolved(from, index) && !find_failure(from, index)) pool_set_resolved(from, index, klass);
    return pool_resolved(from, index);
}

static void record_failure(Class *from, uintptr_t key, bool is_class_entry) {
    if (!exception_pending_is(known.LinkageError) || find_failure(from, key)) return;
    HANDLE_SCOPE;
    Handle error = handle_new(exception_take());
    uint32_t index = class_keep(from, error);
    if (!index) return;
    ResolutionFailure *failure = meta_array(from->arena, ResolutionFailure, 1);
    *failure = (ResolutionFailure){key, index};
    add_failure(from, failure, is_class_entry);
    throw_object(*error);
}

void resolution_record_failure(Class *from, uintptr_t key) {
    record_failure(from, key, false);
}

// A copy has the stack trace of this attempt. Only the library's own errors are known to have a fit constructor.
static Object *copy_error(Handle error) {
    static const char descriptor[] = "(Ljava/lang/String;)V";
    Class *klass = object_class(*error);
    if (klass->loader != boot_loader || !class_declared_method(klass, SYMBOL("<init>"), SYMBOL(descriptor)))
        return *error;
    Handle copy = call_new(klass, descriptor, handle_new(object_get_ref(*error, OFFSET(Throwable, detailMessage))));
    if (exception_pending()) return NULL;
    Object *cause = object_get_ref(*error, OFFSET(Throwable, cause));
    if (cause != *error) object_set_ref(*copy, OFFSET(Throwable, cause), cause);
    return *copy;
}

bool resolution_rethrow_failure(Class *from, uintptr_t key) {
    const ResolutionFailure *failure = find_failure(from, key);
    if (LIKELY(!failure)) return false;
    HANDLE_SCOPE;
    Object *error = copy_error(handle_new(class_kept(from, failure->error)));
    if (error) throw_object(error);
    return true;
}

static Object *domain_of(const Class *klass) {
    return object_get_ref(class_mirror(klass), OFFSET(Class, protectionDomain));
}

// With a security manager, a loader is asked whether code of a protection domain may use each class.
static Object *domain_to_check(const Class *from, const Loader *loader) {
    if (!jdk.has_security_manager || loader->resolver == boot_loader) return NULL;
    if (!object_get_ref(class_mirror(known.System), OFFSET(System, security))) return NULL;
    return domain_of(from);
}

// A domain may use its own classes. Programs also count on an answer being remembered, even from before there was a
// security manager.
static bool is_known_to_be_allowed(const Loader *loader, const Class *klass, const Object *domain) {
    CLASSES_LOCKED;
    const Class *user = map_get(&loader->first_users, klass);
    return domain_of(klass) == domain || (user && domain_of(user) == domain);
}

// Both classes live as long as the loader.
static void note_allowed(const Class *from, const Class *klass) {
    if (!jdk.has_security_manager || from->loader->resolver == boot_loader || from->owns_arena || klass->is_hidden)
        return;
    CLASSES_LOCKED;
    MapEntry *entry = map_insert(&from->loader->first_users, (uintptr_t)klass);
    if (!entry->pointer) entry->pointer = (void *)from;
}

bool class_check_package_access(const Class *from, const Loader *loader, const Class *klass) {
    Object *domain = domain_to_check(from, loader);
    klass = class_innermost(klass);
    if (UNLIKELY(domain) && !klass->is_primitive && !is_known_to_be_allowed(loader, klass, domain)) {
        HANDLE_SCOPE;
        call_special(handle_new(loader_object(loader->resolver)), known.ClassLoader, "checkPackageAccess",
                     "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V", handle_new(class_mirror(klass)),
                     handle_new(domain));
        if (exception_pending()) return false;
    }
    if (loader == from->loader) note_allowed(from, klass);
    return true;
}

static bool check_access(const Class *from, const Class *klass) {
    if (class_can_access_class(from, klass)) return true;
    if (klass->access & ACC_PUBLIC) return THROW("IllegalAccessError", "%s", describe_module_barrier(from, klass));
    return THROW("IllegalAccessError", "failed to access class %s from class %s (%s)", class_external_name(klass),
                 class_external_name(from), describe_origins(klass, from));
}

static Class *if_accessible(const Class *from, Class *klass) {
    if (!klass || !class_check_package_access(from, from->loader, klass)) return NULL;
    return check_access(from, class_innermost(klass)) ? klass : NULL;
}

static Class *load_accessible(Class *from, const Symbol *name) {
    // No loader knows a hidden class by its name.
    return name == from->name ? from : if_accessible(from, loader_load(from->loader, name));
}

Class *resolve_descriptor(const Class *from, const char *descriptor) {
    return if_accessible(from, loader_load_descriptor(from->loader, descriptor));
}

Class *resolve_class(Class *from, uint32_t index) {
    Class *klass = pool_resolved(from, index);
    if (LIKELY(klass) || resolution_rethrow_failure(from, index)) return klass;
    klass = load_accessible(from, pool_symbol(&from->pool, index));
    // Another thread, or the loader itself, may have settled the entry meanwhile.
    if (klass) {
        klass = settle(from, index, klass);
        if (!klass) resolution_rethrow_failure(from, index);
        return klass;
    }
    record_failure(from, index, true);
    klass = exception_pending_is(known.LinkageError) ? pool_resolved(from, index) : NULL;
    if (klass) exception_take();
    return klass;
}

Class *resolve_class_quietly(Class *from, uint32_t index) {
    Class *klass = pool_resolved(from, index);
    if (klass || find_failure(from, index)) return klass;
    const Symbol *name = pool_symbol(&from->pool, index);
    if (name == from->name) return from;
    if (domain_to_check(from, from->loader)) return NULL;
    klass = loader_find_loaded(from->loader, name);
    // The JDK's own loaders need not be asked for these, since their answer is known.
    if (!klass && from->loader->is_permanent && class_name_is_reserved(name))
        klass = loader_find_loaded(boot_loader, name);
    return klass && class_can_access_class(from, klass) ? settle(from, index, klass) : NULL;
}
