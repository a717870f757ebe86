// The VM's half of java.lang.StackWalker.
//
// The library reads frames in batches. JVM_CallStackWalk fills the first batch and calls back into Java, so the frames
// under it stay put while the program looks at them. Its Walker lives in its C frame, and the library passes that
// address back, as the "anchor", when it wants another batch.
#include "base/flags.h"
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/strings.h"
#include "src/entry.h"
#include "src/library/member_name.h"
#include "src/library/reflection.h"
#include "src/library/results.h"
#include "src/services/continuations.h"

// The modes of StackStreamFactory.
enum { WALK_CLASSES_ONLY = 0x2, WALK_FOR_CALLER = 0x4, WALK_SHOW_HIDDEN = 0x20, WALK_LIVE_FRAMES = 0x100 };
// The values of LiveStackFrameInfo.mode.
enum { FRAME_INTERPRETED = 1, FRAME_COMPILED = 2 };

typedef struct {
    Walker walker;
    bool has_frame; // Whether the walker is at a frame that has not been reported yet.
    int32_t reported;
    Handle continuation; // Whose frames these are, if any's.
    Handle scope;        // The walk ends with the first continuation of this scope.
    bool is_parked;
} StackWalk;

static void advance(StackWalk *walk) {
    const JavaStack *stack = walk->walker.stack;
    walk->has_frame = walker_next(&walk->walker);
    if (!handle_get(walk->continuation) || (walk->has_frame && walk->walker.stack == stack)) return;
    const bool is_last = java_continuation_has_scope(*walk->continuation, handle_get(walk->scope));
    if (is_last) walk->has_frame = false;
    *walk->continuation = is_last ? NULL : java_continuation_parent(*walk->continuation);
    if (!walk->is_parked || !*walk->continuation) return;
    walk->walker = walker_start_at(java_continuation_parked_stack(*walk->continuation));
    advance(walk);
}

// The library boxes a primitive as the 64 bits of its slot. It expects a long or double in the second of its slots.
static Object *slots_new(const Walker *walker, Class *info_class, int first, int count) {
    HANDLE_SCOPE;
    Handle slots = handle_new(array_new(known.arrays[T_REF], count));
    int64_t carried = 0;
    for (int i = 0; slots && i < count; i++) {
        Value value = NO_VALUE;
        BasicType type = walker_read_slot(walker, first + i, &value);
        int64_t bits = type_slots(type) == 1 ? (uint32_t)value.i : carried;
        carried = type_slots(type) == 2 ? value.j : 0;
        if (type != T_REF)
            value = call_static(info_class, "asPrimitive", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;", bits);
        if (!store_element(slots, i, value.ref)) return NULL;
    }
    return handle_get(slots);
}

static Object *monitors_new(const Walker *walker) {
    int32_t count = (int32_t)walker->lock_count;
    Object *monitors = array_new(known.arrays[T_REF], count);
    const HeldLock *locks = &walker->stack->locks[walker->first_lock];
    for (int32_t i = 0; monitors && i < count; i++) array_set_ref(monitors, i, ref_decode(locks[count - 1 - i].object));
    return monitors;
}

static bool fill_live_frame(Handle info, const Walker *walker) {
    Class *info_class = object_class(*info);
    uint32_t locals = OFFSET_IN(*info, locals), operands = OFFSET_IN(*info, operands);
    uint32_t monitors = OFFSET_IN(*info, monitors);
    OBJECT_FIELD(int32_t, *info, OFFSET_IN(*info, mode)) = walker->is_compiled ? FRAME_COMPILED : FRAME_INTERPRETED;
    if (walker->bci < 0) return true;
    int local_count = walker->method->max_locals;
    return store_field(info, locals, slots_new(walker, info_class, 0, local_count)) &&
           store_field(info, operands, slots_new(walker, info_class, local_count, walker_stack_depth(walker))) &&
           store_field(info, monitors, monitors_new(walker));
}

static bool fill_class_frame_info(Handle info, Method *method, int32_t mode) {
    OBJECT_FIELD(int32_t, *info, OFFSET_IN(*info, flags)) |=
        (method->access & METHOD_MODIFIERS) | (method->hints & HINT_HIDDEN ? MEMBER_HIDDEN : 0) |
        (method->hints & HINT_CALLER_SENSITIVE ? MEMBER_CALLER_SENSITIVE : 0);
    uint32_t offset = OFFSET_IN(*info, classOrMemberName);
    return store_field(info, offset,
                       mode & WALK_CLASSES_ONLY ? class_mirror(method->holder) : resolved_method_name_new(method));
}

static bool fill_member_name(Handle info, Method *method) {
    Handle member_name = handle_new(object_get_ref(*info, OFFSET_IN(*info, memberName)));
    return member_name_set_method(member_name, method, method->holder, false);
}

static Method *frame_info_method(const Object *info) {
    if (!jdk.has_class_frame_info) return member_name_method(object_get_ref(info, OFFSET_IN(info, memberName)));
    const Object *resolved = object_get_ref(info, OFFSET_IN(info, classOrMemberName));
    return OBJECT_FIELD(Method *const, resolved, OFFSET(ResolvedMethodName, vmtarget));
}

EXPORT void JVM_InitStackTraceElement(JNIEnv *env, jobject element, jobject frame_info) {
    ENTER_VM;
    const Object *info = jni_object(frame_info);
    stack_trace_element_fill(jni_handle(element), frame_info_method(info),
                             OBJECT_FIELD(const int32_t, info, OFFSET_IN(info, bci)));
}

// The type may be a MethodType already, which the library makes from the descriptor.
EXPORT void JVM_ExpandStackFrameInfo(JNIEnv *env, jobject frame_info) {
    ENTER_VM;
    Handle info = jni_handle(frame_info);
    const Method *method = frame_info_method(*info);
    uint32_t name = OFFSET_IN(*info, name), type = OFFSET_IN(*info, type);
    if (store_field(info, name, string_intern_symbol(method->name)) && !object_get_ref(*info, type))
        store_field(info, type, string_intern_symbol(method->descriptor));
}

static bool report_frame(const StackWalk *walk, int32_t mode, Handle frames, int32_t index) {
    HANDLE_SCOPE;
    Method *method = walk->walker.method;
    if (mode & WALK_FOR_CALLER && walk->reported == 0 && method->hints & HINT_CALLER_SENSITIVE) {
        throw_new("UnsupportedOperationException", "StackWalker::getCallerClass called from @CallerSensitive %s method",
                  method_external_name(method));
        return false;
    }
    if (mode & WALK_CLASSES_ONLY && !jdk.has_class_frame_info)
        return store_element(frames, index, class_mirror(method->holder));

    Handle info = handle_new(array_get_ref(*frames, index));
    if (!(jdk.has_class_frame_info ? fill_class_frame_info(info, method, mode) : fill_member_name(info, method)))
        return false;
    if (mode & WALK_CLASSES_ONLY) return true;
    OBJECT_FIELD(int32_t, *info, OFFSET_IN(*info, bci)) = MAX(walk->walker.bci, 0);
    return !(mode & WALK_LIVE_FRAMES) || fill_live_frame(info, &walk->walker);
}

// A batch as the library asks for it.
typedef struct {
    int32_t size; // How many frames to store or, with ClassFrameInfo, the index to stop at.
    int32_t start;
    Handle frames;
} Batch;

// The entry points all end with a batch, after arguments that depend on the JDK.
static Batch take_batch(va_list arguments) {
    int32_t size = va_arg(arguments, jint), start = va_arg(arguments, jint);
    return (Batch){size, start, jni_handle(va_arg(arguments, jobjectArray))};
}

// Returns the index after the last frame that it stored.
static int32_t fill_batch(StackWalk *walk, int32_t mode, Batch batch) {
    int64_t limit = jdk.has_class_frame_info ? batch.size : (int64_t)batch.start + batch.size;
    if (limit > array_length(*batch.frames)) {
        throw_new("IllegalArgumentException", "not enough space in buffers");
        return batch.start;
    }
    bool show_hidden = flags.ShowHiddenFrames || (mode & WALK_SHOW_HIDDEN && !(mode & WALK_FOR_CALLER));
    int32_t end = batch.start;
    for (; walk->has_frame && end < limit; advance(walk)) {
        if (walk->walker.method->hints & HINT_HIDDEN && !show_hidden) continue;
        if (!report_frame(walk, mode, batch.frames, end++)) break;
        walk->reported++;
    }
    return end;
}

static bool is_walking_machinery(const Class *klass, const Class *abstract_walker) {
    return class_is_subtype(klass, abstract_walker) ||
           (klass->loader == boot_loader && klass->name == SYMBOL("java/lang/StackWalker"));
}

// With no parked continuation, the walk is of the calling thread.
static void choose_continuation(StackWalk *walk, Object *parked) {
    walk->is_parked = parked;
    walk->continuation = handle_new(parked ?: object_get_ref(thread_current()->object, OFFSET(Thread, cont)));
    if (parked) walk->walker = walker_start_at(java_continuation_parked_stack(parked));
}

// The walk has gone on to that continuation by itself.
EXPORT void JVM_SetStackWalkContinuation(JNIEnv *env, jobject stream, jlong anchor, jobjectArray frames, jobject next) {
}

// Some JDKs pass the mode as a long, whose low half is read here.
EXPORT jobject JVM_CallStackWalk(JNIEnv *env, jobject stream, jint mode, jint skip, ...) {
    ENTER_VM;
    va_list arguments;
    va_start(arguments, skip);
    StackWalk walk = {.walker = walker_start(thread_current())};
    Walker native = walk.walker;
    CHECK(walker_next(&native));
    Class *abstract_walker = native.method->holder; // It declares the native that is running.
    if (jdk.has_virtual_threads) {
        walk.scope = jni_handle(va_arg(arguments, jobject));
        choose_continuation(&walk, jni_object(va_arg(arguments, jobject)));
    }
    Batch batch = take_batch(arguments);
    va_end(arguments);

    advance(&walk);
    while (walk.has_frame && is_walking_machinery(walk.walker.method->holder, abstract_walker)) advance(&walk);
    for (int32_t i = 0; walk.has_frame && i < skip; i++) advance(&walk);
    int32_t end = fill_batch(&walk, mode, batch);
    int32_t count = jdk.has_class_frame_info ? end - batch.start : batch.size;
    return jni_local(call_special(jni_handle(stream), abstract_walker, "doStackWalk", "(JIIII)Ljava/lang/Object;",
                                  (int64_t)(intptr_t)&walk, skip, count, batch.start, end)
                         .ref);
}

// The library has checked that the walk is still open, and that this is its thread.
EXPORT jint JVM_MoreStackWalk(JNIEnv *env, jobject stream, jint mode, jlong anchor, ...) {
    ENTER_VM;
    va_list arguments;
    va_start(arguments, anchor);
    if (jdk.has_class_frame_info) (void)va_arg(arguments, jint); // The size of the batch before.
    Batch batch = take_batch(arguments);
    va_end(arguments);
    int32_t end = fill_batch((StackWalk *)(intptr_t)anchor, mode, batch);
    return jdk.has_class_frame_info ? end - batch.start : end;
}
