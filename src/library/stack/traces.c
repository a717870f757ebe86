// Stack traces of exceptions and of other threads.
#include "base/flags.h"
#include "base/jdk.h"
#include "runtime/bytecode/null_message.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/module.h"
#include "runtime/frames/walker.h"
#include "runtime/objects/backtrace.h"
#include "runtime/objects/strings.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"
#include "src/services/continuations.h"

enum { LINE_UNKNOWN = -1, LINE_NATIVE = -2 };

static int32_t line_number(const Method *method, int bci) {
    if (method->access & ACC_NATIVE) return LINE_NATIVE;
    return bci < 0 ? LINE_UNKNOWN : method_line_number(method, bci);
}

static Object *string_or_null(const Symbol *symbol) {
    return symbol ? string_intern_symbol(symbol) : NULL;
}

static Object *loader_name(const Class *klass) {
    const Object *loader = loader_object(klass->loader);
    return loader ? object_get_ref(loader, OFFSET(ClassLoader, name)) : NULL;
}

// The element of the frame before, which spares looking up the names that the two have in common.
typedef struct {
    Handle element;
    const Method *method; // NULL if there is none.
} Neighbour;

static bool store_name(Handle element, size_t offset, const Symbol *name, Handle same_name) {
    return store_field(element, offset, same_name ? object_get_ref(*same_name, offset) : string_or_null(name));
}

static bool element_fill(Handle element, const Method *method, int bci, Neighbour neighbour) {
    const Class *holder = method->holder;
    Handle same_class = neighbour.method && neighbour.method->holder == holder ? neighbour.element : NULL;
    Handle same_method = same_class && neighbour.method == method ? same_class : NULL;
    OBJECT_FIELD(int32_t, *element, OFFSET(StackTraceElement, lineNumber)) = line_number(method, bci);
    return store_field(element, OFFSET(StackTraceElement, declaringClassObject), class_mirror(holder)) &&
           store_field(element, OFFSET(StackTraceElement, declaringClass), reflection_class_name(holder)) &&
           store_field(element, OFFSET(StackTraceElement, classLoaderName), loader_name(holder)) &&
           store_name(element, OFFSET(StackTraceElement, methodName), method->name, same_method) &&
           store_name(element, OFFSET(StackTraceElement, fileName), class_source_file(holder), same_class) &&
           store_name(element, OFFSET(StackTraceElement, moduleName), class_module_name(holder), same_class) &&
           store_name(element, OFFSET(StackTraceElement, moduleVersion), class_module_version(holder), same_class);
}

bool stack_trace_element_fill(Handle element, const Method *method, int bci) {
    return element_fill(element, method, bci, (Neighbour){0});
}

Object *stack_trace_element_new(Method *method, int bci) {
    HANDLE_SCOPE;
    Handle element = result_new(known.StackTraceElement);
    return element && stack_trace_element_fill(element, method, bci) ? *element : NULL;
}

EXPORT void JVM_FillInStackTrace(JNIEnv *env, jobject throwable) {
    ENTER_VM;
    backtrace_fill(jni_handle(throwable));
}

static Object *throwable_backtrace(const Object *throwable, int32_t *depth) {
    Object *backtrace = object_get_ref(throwable, OFFSET(Throwable, backtrace));
    *depth = backtrace ? OBJECT_FIELD(const int32_t, throwable, OFFSET(Throwable, depth)) : 0;
    return backtrace;
}

// The source is a backtrace with its depth, or else a Throwable.
EXPORT void JVM_InitStackTraceElementArray(JNIEnv *env, jobjectArray elements, jobject source, jint depth) {
    ENTER_VM;
    Handle backtrace =
        jdk.passes_bare_backtrace ? jni_handle(source) : handle_new(throwable_backtrace(jni_object(source), &depth));
    if (depth != array_length(jni_object(elements))) {
        throw_without_message("IndexOutOfBoundsException");
        return;
    }
    Neighbour neighbour = {0};
    for (int32_t i = 0; i < depth; i++) {
        BacktraceEntry entry = backtrace_entry(*backtrace, i);
        Handle element = handle_new(array_get_ref(jni_object(elements), i));
        if (!element_fill(element, entry.method, entry.bci, neighbour)) return;
        neighbour = (Neighbour){element, entry.method};
    }
}

EXPORT jstring JVM_GetExtendedNPEMessage(JNIEnv *env, jthrowable throwable) {
    ENTER_VM;
    int32_t depth;
    const Object *backtrace = throwable_backtrace(jni_object(throwable), &depth);
    if (!flags.ShowCodeDetailsInExceptionMessages || depth == 0 || backtrace_top_was_hidden(backtrace)) return NULL;
    BacktraceEntry top = backtrace_entry(backtrace, 0);
    if (top.bci < 0 || top.method->access & ACC_NATIVE) return NULL;
    SCOPED_TEXT(message);
    return null_message_append(&message, top.method, top.bci) ? jni_local(string_new(text_string(&message))) : NULL;
}

typedef VEC(BacktraceEntry) FrameList;

// The thread runs on before the frames are read, so local handles keep their classes from being unloaded.
static void record_frames(FrameList *frames, const JavaStack *stack, bool show_hidden) {
    for (Walker walker = walker_start_at(stack); walker_next(&walker);) {
        if (walker.method->hints & HINT_HIDDEN && !show_hidden) continue;
        if (walker.method->holder->layout.unloadable) handle_new(class_mirror(walker.method->holder));
        vec_push(frames, (BacktraceEntry){walker.method, walker.bci});
    }
}

static Object *trace_new(const FrameList *frames) {
    HANDLE_SCOPE;
    Handle trace = handle_new(array_new_of(known.StackTraceElement, (int32_t)frames->count));
    Neighbour neighbour = {0};
    for (uint32_t i = 0; trace && i < frames->count; i++) {
        const BacktraceEntry frame = frames->items[i];
        Handle element = result_new(known.StackTraceElement);
        if (!element || !element_fill(element, frame.method, frame.bci, neighbour)) return NULL;
        array_set_ref(*trace, (int32_t)i, *element);
        neighbour = (Neighbour){element, frame.method};
    }
    return handle_get(trace);
}

// As an exception of the thread would have it. It is null if the thread is not alive, or is not mounted.
EXPORT jobject JVM_GetStackTrace(JNIEnv *env, jobject java_thread) {
    ENTER_VM;
    FrameList frames = {0};
    safepoint_begin();
    const JavaStack *stack = java_thread_running_stack(jni_object(java_thread));
    if (stack) record_frames(&frames, stack, flags.ShowHiddenFrames);
    safepoint_end();
    if (flags.MaxJavaStackTraceDepth > 0) frames.count = MIN(frames.count, flags.MaxJavaStackTraceDepth);
    Object *trace = stack ? trace_new(&frames) : NULL;
    vec_free(&frames);
    return jni_local(trace);
}

// Takes the stacks of all the threads at one moment. The trace of a thread that is not alive is null.
EXPORT jobjectArray JVM_DumpThreads(JNIEnv *env, jclass thread_class, jobjectArray threads) {
    ENTER_VM;
    int32_t count = array_length(jni_object(threads));
    Class *trace_class = class_array_of(known.StackTraceElement);
    Handle traces = trace_class ? handle_new(array_new_of(trace_class, count)) : NULL;
    if (!traces) return NULL;
    AUTO_FREE struct {
        bool is_alive;
        FrameList frames;
    } *stacks = memory_zeroed((count + (size_t)1) * sizeof *stacks);

    safepoint_begin();
    for (int32_t i = 0; i < count; i++) {
        const Object *java_thread = array_get_ref(jni_object(threads), i);
        const Thread *thread = java_thread ? thread_of(java_thread) : NULL;
        stacks[i].is_alive = thread != NULL;
        if (thread) record_frames(&stacks[i].frames, java_thread_running_stack(java_thread), true);
    }
    safepoint_end();

    for (int32_t i = 0; i < count; i++) {
        if (stacks[i].is_alive && !exception_pending()) store_element(traces, i, trace_new(&stacks[i].frames));
        vec_free(&stacks[i].frames);
    }
    return exception_pending() ? NULL : (jobjectArray)traces;
}
