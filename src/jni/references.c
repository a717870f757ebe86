// JNI's local, global and weak references.
#include "src/jni/jni_internal.h"

// Room for local references is made as they are, so this limit only turns away absurd requests.
#define MAX_LOCAL_CAPACITY 65536

void jni_drop_frames_above(const LocalFrame *frame) {
    Thread *thread = thread_current();
    while (thread->jni_frame != frame) {
        LocalFrame *abandoned = thread->jni_frame;
        thread->jni_frame = abandoned->outer;
        free(abandoned);
    }
}

jobject jni_local_in_full_chunk(Object *object) {
    Handle handle = object ? handle_find_deleted(&thread_current()->jni_frame->mark) : NULL;
    if (!handle) return (jobject)handle_new(object);
    *handle = object;
    return (jobject)handle;
}

static jint ensure_local_capacity(JNIEnv *env, jint capacity) {
    return capacity >= 0 && capacity <= MAX_LOCAL_CAPACITY ? JNI_OK : JNI_ERR;
}

static jint push_local_frame(JNIEnv *env, jint capacity) {
    if (ensure_local_capacity(env, capacity) != JNI_OK) return JNI_ERR;
    ENTER_VM;
    LocalFrame *frame = memory_resize(NULL, sizeof *frame);
    jni_enter_frame(frame);
    frame->is_pushed = true;
    return JNI_OK;
}

static jobject pop_local_frame(JNIEnv *env, jobject result) {
    ENTER_VM;
    Object *survivor = jni_object(result);
    LocalFrame *frame = thread_current()->jni_frame;
    if (frame->is_pushed) {
        jni_leave_frame(frame);
        free(frame);
    }
    return jni_local(survivor);
}

static jobject new_local_ref(JNIEnv *env, jobject reference) {
    ENTER_VM;
    return jni_local(jni_object(reference));
}

static void delete_local_ref(JNIEnv *env, jobject reference) {
    if (!reference) return;
    ENTER_VM;
    handle_delete(jni_handle(reference), &thread_current()->jni_frame->mark);
}

static jobject new_global_ref(JNIEnv *env, jobject reference) {
    ENTER_VM;
    Object *object = jni_object(reference);
    return object ? (jobject)global_handle_new(object) : NULL;
}

static jweak new_weak_global_ref(JNIEnv *env, jobject reference) {
    ENTER_VM;
    Object *object = jni_object(reference);
    return object ? (jweak)weak_handle_new(object) : NULL;
}

static void delete_global_ref(JNIEnv *env, jobject reference) {
    if (!reference) return;
    ENTER_VM;
    global_handle_free(jni_handle(reference));
}

static jboolean is_same_object(JNIEnv *env, jobject a, jobject b) {
    ENTER_VM;
    return jni_object(a) == jni_object(b);
}

static jobjectRefType get_object_ref_type(JNIEnv *env, jobject reference) {
    static const jobjectRefType types[] = {
        [HANDLE_LOCAL] = JNILocalRefType, [HANDLE_GLOBAL] = JNIGlobalRefType, [HANDLE_WEAK] = JNIWeakGlobalRefType};
    if (!reference) return JNIInvalidRefType;
    ENTER_VM;
    return types[handle_kind(jni_handle(reference))];
}

void jni_add_references(JniTable *table) {
    table->EnsureLocalCapacity = ensure_local_capacity;
    table->PushLocalFrame = push_local_frame;
    table->PopLocalFrame = pop_local_frame;
    table->NewLocalRef = new_local_ref;
    table->DeleteLocalRef = delete_local_ref;
    table->NewGlobalRef = new_global_ref;
    table->NewWeakGlobalRef = new_weak_global_ref;
    table->DeleteGlobalRef = delete_global_ref;
    table->DeleteWeakGlobalRef = delete_global_ref;
    table->IsSameObject = is_same_object;
    table->GetObjectRefType = get_object_ref_type;
}
