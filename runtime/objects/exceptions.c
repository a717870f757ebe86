// Throwing from C.
#include "runtime/objects/exceptions.h"

#include "base/host.h"
#include "base/jdk.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/backtrace.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/out_of_memory.h"
#include "runtime/objects/strings.h"

#include <string.h>

// With less free heap than this, trying for a fresh OutOfMemoryError would only cost more full collections.
#define ROOM_FOR_AN_ERROR (256 * KIB)

// For when there is no room for a new one. They have no stack trace.
static Handle spare_out_of_memory, spare_stack_overflow;

bool exception_pending_is(const Class *klass) {
    const Object *exception = thread_current()->exception;
    return exception && class_is_subtype(object_class(exception), klass);
}

Object *exception_take(void) {
    Thread *thread = thread_current();
    Object *exception = thread->exception;
    thread->exception = NULL;
    return exception;
}

void exception_drop_if_repeatable(void) {
    if (exception_pending_is(known.LinkageError) || !exception_pending_is(known.Error)) exception_take();
}

void throw_object(Object *exception) {
    thread_current()->exception = exception;
}

void throw_with_cause(const char *name, Handle cause, const char *message) {
    if (!spare_out_of_memory) host_fail_to_start("%s: %s", name, message ? message : "no message");
    exception_take();
    HANDLE_SCOPE;
    Class *klass = boot_class(strchr(name, '/') ? name : scratch_printf("java/lang/%s", name));
    if (!klass) return;
    Handle exception = NULL;
    if (message) {
        Handle text = handle_new(string_new(message));
        exception = call_new(klass, "(Ljava/lang/String;)V", text);
    } else if (cause && class_declared_method(klass, SYMBOL("<init>"), SYMBOL("(Ljava/lang/Throwable;)V"))) {
        // Wrappers such as InvocationTargetException take their cause only this way.
        exception = call_new(klass, "(Ljava/lang/Throwable;)V", cause);
        cause = NULL;
    } else {
        exception = call_new(klass, "()V");
    }
    if (!exception) return;
    if (cause) object_set_ref(*exception, OFFSET(Throwable, cause), *cause);
    throw_object(*exception);
}

void throw_new(const char *name, const char *format, ...) {
    SCOPED_TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    throw_with_cause(name, NULL, text_string(&message));
}

void throw_without_message(const char *name) {
    throw_with_cause(name, NULL, NULL);
}

static bool heap_has_room_for_an_error(void) {
    const MemoryUsage usage = heap_usage();
    return usage.used + ROOM_FOR_AN_ERROR < usage.max;
}

// Makes an error without running its constructor. Returns NULL if the heap is full.
static Handle new_bare_error(Class *klass, const char *message) {
    static _Thread_local bool is_making_one;
    if (is_making_one) return NULL;
    is_making_one = true;
    Handle error = handle_new(object_try_new(klass, 0));
    const Object *text = error ? string_new(message) : NULL;
    is_making_one = false;
    if (exception_take() || !error) return NULL;
    object_set_ref(*error, OFFSET(Throwable, detailMessage), text);
    return error;
}

// Such an error may cut short the code that unbinds a scoped value. The library then finds the bindings on the stack.
static void forget_scoped_values(Thread *thread) {
    if (!jdk.has_virtual_threads || !thread->current) return;
    thread->scoped_value_cache = NULL;
    object_set_ref(thread->current, OFFSET(Thread, scopedValueBindings), NULL);
}

static void throw_bare_error(Class *klass, const char *message, Handle spare, bool has_room) {
    if (!spare) host_fail_to_start("%s: %s", klass->name->text, message ? message : "no message");
    exception_take();
    forget_scoped_values(thread_current());
    HANDLE_SCOPE;
    Handle error = has_room ? new_bare_error(klass, message) : NULL;
    if (error) backtrace_fill(error);
    throw_object(error ? *error : *spare);
}

void throw_out_of_memory(const char *message) {
    // Native code that asks for too much gets the error, but the program has not run out.
    if (strcmp(message, "C heap space") != 0) out_of_memory_react(message);
    const bool has_room = strcmp(message, "Java heap space") != 0 || heap_has_room_for_an_error();
    throw_bare_error(known.OutOfMemoryError, message, spare_out_of_memory, has_room);
}

void throw_stack_overflow(void) {
    throw_bare_error(known.StackOverflowError, NULL, spare_stack_overflow, true);
}

bool exceptions_initialize(void) {
    HANDLE_SCOPE;
    if (!class_initialize(known.OutOfMemoryError) || !class_initialize(known.StackOverflowError)) return false;
    spare_stack_overflow = global_handle_new(handle_get(new_bare_error(known.StackOverflowError, NULL)));
    spare_out_of_memory = global_handle_new(handle_get(new_bare_error(known.OutOfMemoryError, "Java heap space")));
    return spare_out_of_memory && spare_stack_overflow;
}

void throw_null_pointer(void) {
    throw_without_message("NullPointerException");
}

void throw_index_out_of_bounds(int32_t index, int32_t length) {
    throw_new("ArrayIndexOutOfBoundsException", "Index %d out of bounds for length %d", index, length);
}

void throw_class_cast(const Class *actual, const Class *wanted) {
    HANDLE_SCOPE;
    SCOPED_TEXT(origins);
    class_append_origins(&origins, actual, wanted);
    throw_new("ClassCastException", "class %s cannot be cast to class %s (%s)", class_external_name(actual),
              class_external_name(wanted), text_string(&origins));
}

void throw_not_implemented_interface(const Class *actual, const Class *interface) {
    HANDLE_SCOPE;
    throw_new("IncompatibleClassChangeError", "Class %s does not implement the requested interface %s",
              class_external_name(actual), class_external_name(interface));
}

void throw_foreign_receiver(const Class *actual, const Class *interface) {
    HANDLE_SCOPE;
    throw_new("IllegalAccessError", "Receiver class %s must be the current class or a subtype of interface %s",
              class_external_name(actual), class_external_name(interface));
}

bool stack_has_room(void) {
    if (LIKELY((uintptr_t)__builtin_frame_address(0) >= thread_current()->stack.native_limit)) return true;
    throw_stack_overflow();
    return false;
}
