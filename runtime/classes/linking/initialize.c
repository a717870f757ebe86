// Initializes a class (JVMS 5.5).
#include "gc/barrier.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/safepoint.h"

// Waiting for another thread's initializer is rare, so all classes share these.
static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed = PTHREAD_COND_INITIALIZER;

// Waits for any other thread to finish, and returns the state that it found. If that is CLASS_LINKED, the class is now
// this thread's to initialize.
static ClassState claim(Class *klass) {
    safe_mutex_lock(&state_lock);
    while (klass->state == CLASS_INITIALIZING && klass->initializing_thread != thread_current()) {
        safe_condition_wait(&state_changed, &state_lock);
    }
    ClassState found = klass->state;
    if (found == CLASS_LINKED) {
        klass->initializing_thread = thread_current();
        klass->state = CLASS_INITIALIZING;
    }
    pthread_mutex_unlock(&state_lock);
    return found;
}

static void finish(Class *klass, ClassState state) {
    safe_mutex_lock(&state_lock);
    klass->state = state;
    klass->initializing_thread = NULL;
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&state_lock);
}

static bool has_uninitialized_defaults(const Class *interface) {
    SUPERTYPE_EACH(entry, interface) {
        if (entry->klass->declares_defaults && entry->klass->state != CLASS_INITIALIZED) return true;
    }
    return false;
}

// Only the interfaces that declare instance methods with code are initialized with a class.
static bool initialize_superinterfaces(const Class *klass) {
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        Class *interface = klass->interfaces[i];
        if (!has_uninitialized_defaults(interface)) continue;
        if (!stack_has_room() || !initialize_superinterfaces(interface)) return false;
        if (interface->declares_defaults && !class_initialize(interface)) return false;
    }
    return true;
}

static bool run_initializers(Class *klass) {
    if (!mirror_set_constants(klass)) return false;
    if (klass->super && !class_is_interface(klass)) {
        if (!class_initialize(klass->super) || !initialize_superinterfaces(klass)) return false;
    }
    Method *initializer = class_declared_method(klass, SYMBOL("<clinit>"), SYMBOL("()V"));
    if (initializer) call_method(initializer, &NO_VALUE);
    return !exception_pending();
}

// Keeps a summary of the exception as the cause of later failures. The exception itself could keep any number of
// objects and classes alive. If making the summary fails too, there is none.
static void remember_failure(Class *klass, Handle exception) {
    const Object *thread = thread_current()->current;
    const char *thread_name = thread ? string_to_utf8(object_get_ref(thread, OFFSET(Thread, name))) : NULL;
    const char *detail = string_to_utf8(object_get_ref(*exception, OFFSET(Throwable, detailMessage)));
    const char *summary =
        scratch_printf("Exception %s%s%s [in thread \"%s\"]", class_external_name(object_class(*exception)),
                       detail ? ": " : "", detail ? detail : "", thread_name ? thread_name : "main");
    Handle message = handle_new(string_new(summary));
    Class *error_class = message ? boot_class("java/lang/ExceptionInInitializerError") : NULL;
    Handle error = call_new(error_class, "(Ljava/lang/String;)V", message);
    if (!exception_pending()) {
        Handle trace = handle_new(call_virtual(exception, "getStackTrace", "()[Ljava/lang/StackTraceElement;").ref);
        call_virtual(error, "setStackTrace", "([Ljava/lang/StackTraceElement;)V", trace);
        if (!exception_take()) object_set_ref(*error, OFFSET(Throwable, backtrace), NULL);
        klass->initialization_error = class_keep(klass, error);
    }
    exception_take();
}

static void fail(Class *klass) {
    Handle exception = handle_new(exception_take());
    if (object_class(*exception) == known.StackOverflowError) {
        // On a full stack the summary's own classes could fail to initialize, and stay unusable for good.
        klass->initialization_error = class_keep(klass, exception);
        exception_take();
    } else {
        remember_failure(klass, exception);
    }
    finish(klass, CLASS_FAILED);
    if (!class_is_subtype(object_class(*exception), known.Error)) {
        exception =
            call_new(boot_class("java/lang/ExceptionInInitializerError"), "(Ljava/lang/Throwable;)V", exception);
    }
    if (!exception_pending()) throw_object(*exception);
}

static void throw_earlier_failure(const Class *klass) {
    const char *message = scratch_printf("Could not initialize class %s", class_external_name(klass));
    if (klass->initialization_error) {
        throw_with_cause("NoClassDefFoundError", handle_new(class_kept(klass, klass->initialization_error)), message);
    } else {
        throw_new("NoClassDefFoundError", "%s", message);
    }
}

bool class_initialize_slowly(Class *klass) {
    if (klass->state == CLASS_INITIALIZING && klass->initializing_thread == thread_current()) return true;
    HANDLE_SCOPE;
    handle_new(class_mirror(klass));
    if (!class_link(klass) || !stack_has_room()) return false;
    if (klass->loader == boot_loader && klass->state == CLASS_LINKED && library_hooks.restore_class) {
        library_hooks.restore_class(klass);
        if (exception_pending()) return false;
    }
    ClassState found = claim(klass);
    if (found == CLASS_FAILED) throw_earlier_failure(klass);
    if (found != CLASS_LINKED) return found != CLASS_FAILED;
    if (!run_initializers(klass)) {
        fail(klass);
        return false;
    }
    finish(klass, CLASS_INITIALIZED);
    return true;
}

static bool is_among(const Class *klass, Class *const *classes, uint32_t count) {
    while (count > 0 && classes[count - 1] != klass) count--;
    return count > 0;
}

bool classes_initialize_by(Class *const *classes, uint32_t count, bool (*fill)(void *context), void *context) {
    for (uint32_t i = 0; i < count; i++) {
        Class *super = classes[i]->super;
        if (!is_among(super, classes, count) && !class_initialize(super)) return false;
        if (!class_is_interface(classes[i]) && !initialize_superinterfaces(classes[i])) return false;
    }
    safe_mutex_lock(&state_lock);
    bool is_filled = true;
    for (uint32_t i = 0; i < count; i++) is_filled &= classes[i]->state == CLASS_LINKED;
    is_filled = is_filled && fill(context);
    for (uint32_t i = 0; i < count && is_filled; i++) classes[i]->state = CLASS_INITIALIZED;
    pthread_mutex_unlock(&state_lock);
    return is_filled;
}
