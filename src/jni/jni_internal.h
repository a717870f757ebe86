// JNI: the function table, local frames, and the binding of native methods.
// A jmethodID is a Method, a jfieldID is a Field, and a reference of any kind is a Handle.
#pragma once

#include "src/entry.h"

typedef struct JNINativeInterface_ JniTable;

// X(name in JNI's functions, C type, BasicType, member of Value)
#define JNI_PRIMITIVE_TYPES(X)         \
    X(Boolean, jboolean, T_BOOLEAN, i) \
    X(Byte, jbyte, T_BYTE, i)          \
    X(Char, jchar, T_CHAR, i)          \
    X(Short, jshort, T_SHORT, i)       \
    X(Int, jint, T_INT, i)             \
    X(Long, jlong, T_LONG, j)          \
    X(Float, jfloat, T_FLOAT, f)       \
    X(Double, jdouble, T_DOUBLE, d)

// Fills in the function table, a file's part at a time.
void jni_initialize(void);
void jni_add_arrays(JniTable *table);
void jni_add_calls(JniTable *table);
void jni_add_classes(JniTable *table);
void jni_add_fields(JniTable *table);
void jni_add_natives(JniTable *table);
void jni_add_references(JniTable *table);
void jni_add_strings(JniTable *table);
jlong jni_string_utf_length(JNIEnv *env, jstring string);

// Gives the calling thread its JNIEnv and its outermost local frame.
void jni_begin_thread(void);

// The local references of a native method's call, or those made since a PushLocalFrame.
typedef struct LocalFrame {
    HandleMark mark;
    struct LocalFrame *outer;
    bool is_pushed; // By PushLocalFrame, which allocated it.
} LocalFrame;

// A native method never leaves its OS thread, so its frames can belong to that thread.
extern _Thread_local LocalFrame *jni_top_frame __attribute__((tls_model("initial-exec")));

static inline void jni_enter_frame(LocalFrame *frame) {
    *frame = (LocalFrame){.mark = handles_mark(), .outer = jni_top_frame};
    jni_top_frame = frame;
}

// Frees the frames that native code pushed above this one and did not pop.
void jni_drop_frames_above(const LocalFrame *frame);

static inline void jni_leave_frame(const LocalFrame *frame) {
    if (UNLIKELY(jni_top_frame != frame)) jni_drop_frames_above(frame);
    handles_release(&frame->mark);
    jni_top_frame = frame->outer;
}

// A direct ByteBuffer over memory that the caller owns. NULL with an exception pending.
Object *jni_new_direct_buffer(void *address, int32_t capacity);

// Loads libjava, which holds the natives of the core classes. Returns NULL, or a message for the user.
const char *native_load_java_library(const char *java_home);
void *native_java_library_symbol(const char *name);
// The function that implements a native method by its name. NULL with an exception pending.
void *native_lookup(Method *method);
// Appends a name or descriptor as JNI spells it in a function's name. Returns false if the result would be ambiguous.
bool native_append_mangled(Text *text, const char *bytes, size_t length);

// The runtime's call_native hook.
Value native_call(Method *method, Value *args);
// Lets compiled code call a bound method without going through the runtime, if its arguments allow that.
void native_offer_entry(Method *method);

// What Java code gets for the bits that a native method has returned, unless an exception is pending.
static inline Value native_result(BasicType type, Value raw) {
    if (type == T_REF) return (Value){.ref = jni_object((jobject)raw.ref)};
    if (type == T_BOOLEAN) return (Value){.j = (jboolean)raw.i != 0};
    return type_widened(type) != type ? (Value){.j = type_narrow(type, raw.i)} : raw;
}
