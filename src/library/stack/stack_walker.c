// The VM's half of java.lang.StackWalker.
//
// The library reads frames in batches. JVM_CallStackWalk fills the first batch and calls back into Java, so the frames
// under it stay put while the program looks at them. Its Walker lives in its C frame, and the library passes that
// address back, as the "anchor", when it wants another batch.
#include "base/flags.h"
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "runtime/interpreter/call.h"
#include "src/entry.h"
#include "src/library/member_name.h"
#include "src/library/results.h"

// The modes of StackStreamFactory.
enum { WALK_CLASSES_ONLY = 0x2, WALK_FOR_CALLER = 0x4, WALK_SHOW_HIDDEN = 0x20, WALK_LIVE_FRAMES = 0x100 };
// The values of LiveStackFrameInfo.mode.
enum { FRAME_INTERPRETED = 1, FRAME_COMPILED = 2 };

typedef struct {
    Walker walker;
    bool has_frame; // Whether the walker is at a frame that has not been reported yet.
    int32_t reported;
} StackWalk;

static void advance(StackWalk *walk) {
    walk->has_frame = walker_next(&walk->walker);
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
    const HeldLock *locks = &walker->thread->stack.locks[walker->first_lock];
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

static bool report_frame(const StackWalk *walk, int64_t mode, Handle frames, int32_t index) {
    HANDLE_SCOPE;
    Method *method = walk->walker.method;
    if (mode & WALK_FOR_CALLER && walk->reported == 0 && method->hints & HINT_CALLER_SENSITIVE) {
        throw_new("UnsupportedOperationException", "StackWalker::getCallerClass called from @CallerSensitive %s method",
                  method_external_name(method));
        return false;
    }
    if (mode & WALK_CLASSES_ONLY) return store_element(frames, index, class_mirror(method->holder));

    Handle info = handle_new(array_get_ref(*frames, index));
    OBJECT_FIELD(int32_t, *info, OFFSET_IN(*info, bci)) = MAX(walk->walker.bci, 0);
    Handle member_name = handle_new(object_get_ref(*info, OFFSET_IN(*info, memberName)));
    return member_name_set_method(member_name, method, method->holder, false) &&
           (!(mode & WALK_LIVE_FRAMES) || fill_live_frame(info, &walk->walker));
}

// Returns the index after the last frame that it stored.
static int32_t fill_batch(StackWalk *walk, int64_t mode, int32_t count, int32_t start, Handle frames) {
    if (array_length(*frames) - start < count) {
        throw_new("IllegalArgumentException", "not enough space in buffers");
        return start;
    }
    bool show_hidden = flags.ShowHiddenFrames || (mode & WALK_SHOW_HIDDEN && !(mode & WALK_FOR_CALLER));
    int32_t end = start;
    for (; walk->has_frame && end < start + count; advance(walk)) {
        if (walk->walker.method->hints & HINT_HIDDEN && !show_hidden) continue;
        if (!report_frame(walk, mode, frames, end++)) break;
        walk->reported++;
    }
    return end;
}

static bool is_walking_machinery(const Class *klass, const Class *abstract_walker) {
    return class_is_subtype(klass, abstract_walker) ||
           (klass->loader == boot_loader && klass->name == SYMBOL("java/lang/StackWalker"));
}

EXPORT jobject JVM_CallStackWalk(JNIEnv *env, jobject stream, jlong mode, jint skip, jint count, jint start,
                                 jobjectArray frames) {
    ENTER_VM;
    StackWalk walk = {.walker = walker_start(thread_current())};
    advance(&walk);
    Class *abstract_walker = walk.walker.method->holder; // It declares the native that is running.
    while (walk.has_frame && is_walking_machinery(walk.walker.method->holder, abstract_walker)) advance(&walk);
    for (int32_t i = 0; walk.has_frame && i < skip; i++) advance(&walk);
    int32_t end = fill_batch(&walk, mode, count, start, jni_handle(frames));
    return jni_local(call_special(jni_handle(stream), abstract_walker, "doStackWalk", "(JIIII)Ljava/lang/Object;",
                                  (int64_t)(intptr_t)&walk, skip, count, start, end)
                         .ref);
}

// The library has checked that the walk is still open, and that this is its thread.
EXPORT jint JVM_MoreStackWalk(JNIEnv *env, jobject stream, jlong mode, jlong anchor, jint count, jint start,
                              jobjectArray frames) {
    ENTER_VM;
    return fill_batch((StackWalk *)(intptr_t)anchor, mode, count, start, jni_handle(frames));
}
