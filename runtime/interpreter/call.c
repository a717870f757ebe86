// Calls from C into Java.
#include "runtime/interpreter/call.h"

#include "runtime/classes/loader.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

Value call_method(Method *method, const Value *arguments) {
    Thread *thread = thread_current();
    ASSERT(!thread->is_safe && !thread->exception);
    Frame *entry = frame_push_boundary(&thread->stack, FRAME_ENTRY, NULL);
    Value *slot = entry->sp;
    for (const BasicType *type = method->argument_types; *type != T_VOID; slot += type_slots(*type++))
        *slot = *arguments++;
    thread->stack.calls_from_c++;
    interpreter_invoke(thread, method);
    if (thread_current()->stack.top_frame != entry) interpreter_run(thread_current());
    // The first call of a continuation may end on another thread.
    thread = thread_current();
    thread->stack.calls_from_c--;
    thread->stack.top_frame = entry->caller;
    return thread->exception || method->result_type == T_VOID ? NO_VALUE : *frame_operands(entry);
}

static Method *find_method(Class *klass, const char *name, const char *descriptor) {
    if (exception_pending() || !class_initialize(klass)) return NULL;
    Method *method = class_find_method(klass, symbol_from(name), symbol_from(descriptor));
    if (!method) throw_new("NoSuchMethodError", "%s.%s%s", klass->name->text, name, descriptor);
    return method;
}

static Value call_with_list(Method *method, Handle receiver, va_list list) {
    if (!method) return NO_VALUE;
    Value arguments[method->argument_slots + 1];
    Value *argument = arguments;
    const BasicType *type = method->argument_types;
    if (!method_is_static(method)) {
        (argument++)->ref = handle_get(receiver);
        type++;
    }
    for (; *type != T_VOID; type++, argument++) {
        switch (*type) {
        case T_REF: argument->ref = handle_get(va_arg(list, Handle)); break;
        case T_LONG: argument->j = va_arg(list, int64_t); break;
        case T_FLOAT: argument->f = (float)va_arg(list, double); break;
        case T_DOUBLE: argument->d = va_arg(list, double); break;
        default: argument->j = va_arg(list, int32_t);
        }
    }
    return call_method(method, arguments);
}

#define CALL_WITH_VARARGS(method, receiver)                          \
    ({                                                               \
        va_list list;                                                \
        va_start(list, descriptor);                                  \
        const Value result = call_with_list(method, receiver, list); \
        va_end(list);                                                \
        result;                                                      \
    })

Value call_static(Class *klass, const char *name, const char *descriptor, ...) {
    return CALL_WITH_VARARGS(find_method(klass, name, descriptor), NULL);
}

Value call_virtual(Handle receiver, const char *name, const char *descriptor, ...) {
    if (exception_pending()) return NO_VALUE;
    if (!handle_get(receiver)) {
        throw_null_pointer();
        return NO_VALUE;
    }
    Class *klass = object_class(*receiver);
    // The search starts at the receiver's class, so it may find a private or static namesake of the method meant.
    Method *method = find_method(klass, name, descriptor);
    while (method && (method->access & (ACC_PRIVATE | ACC_STATIC)) && method->holder->super) {
        Method *inherited = class_find_method(method->holder->super, method->name, method->descriptor);
        if (!inherited) break;
        method = inherited;
    }
    return CALL_WITH_VARARGS(method ? method_select(klass, method) : NULL, receiver);
}

Value call_special(Handle receiver, Class *klass, const char *name, const char *descriptor, ...) {
    return CALL_WITH_VARARGS(find_method(klass, name, descriptor), receiver);
}

Handle call_new(Class *klass, const char *descriptor, ...) {
    Method *constructor = find_method(klass, "<init>", descriptor);
    Handle object = constructor ? handle_new(object_new(klass)) : NULL;
    if (object) (void)CALL_WITH_VARARGS(constructor, object);
    return exception_pending() ? NULL : object;
}
