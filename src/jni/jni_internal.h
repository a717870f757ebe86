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

static inline void jni_enter_frame(LocalFrame *frame) {
    Thread *thread = thread_current();
    *frame = (LocalFrame){.mark = handles_mark(), .outer = thread->jni_frame};
    thread->jni_frame = frame;
}

// Frees the frames that native code pushed above this one and did not pop.
void jni_drop_frames_above(const LocalFrame *frame);

static inline void jni_leave_frame(const LocalFrame *frame) {
    Thread *thread = thread_current();
    if (UNLIKELY(thread->jni_frame != frame)) jni_drop_frames_above(frame);
    handles_release(&frame->mark);
    thread->jni_frame = frame->outer;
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
// Leaves a native method's local frame. Returns what Java code gets for the bits that the method has returned.
Value native_leave(const LocalFrame *locals, const Method *method, Value raw);
// Gives a method that compiled code calls often a stub as its entry, if its arguments allow that.
void native_count_compiled_call(Method *method);
