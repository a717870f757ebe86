// The native methods of NativeInterface.
#include <jni.h>
#include <pthread.h>

#define NATIVE(Type, name) JNIEXPORT Type Java_NativeInterface_##name
#define JNI(function, ...) (*env)->function(env, __VA_ARGS__)

static JavaVM *vm;

NATIVE(jdouble, mix)(JNIEnv *env, jclass type, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f,
                     jdouble d, jstring text, jlong last) {
    return (double)(z + b + c + s + i + j + last + JNI(GetStringUTFLength, text)) + f + d;
}

// Its arguments fill both kinds of register, and the stack words that are passed without libffi.
NATIVE(jfloat, crowded)(JNIEnv *env, jclass type, jint a, jint b, jint c, jint d, jdouble e, jdouble f, jdouble g,
                        jdouble h, jdouble i, jdouble j, jdouble k, jfloat l, jfloat m, jbyte n, jdouble o, jlong p,
                        jint q, jint r, jint s, jstring t) {
    const double values[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, (double)p, q, r, s, JNI(GetStringLength, t)};
    double sum = 0;
    for (size_t at = 0; at < sizeof values / sizeof *values; at++) sum += (double)(at + 1) * values[at];
    return (jfloat)sum;
}

NATIVE(jshort, overcrowded)(JNIEnv *env, jobject self, jint a, jint b, jint c, jint d, jint e, jint f, jint g, jint h,
                            jint i, jint j, jfloat k, jbyte l, jobject absent, jstring m) {
    return (jshort) - (a + (2 * b) + (3 * c) + (4 * d) + (5 * e) + (6 * f) + (7 * g) + (8 * h) + (9 * i) + (10 * j) +
                       (int)(11 * k) + (12 * l) + (absent ? 0 : 13 * JNI(GetStringLength, m)));
}

NATIVE(jint, overloaded__I)(JNIEnv *env, jclass type, jint value) {
    return -value;
}

NATIVE(jint, overloaded___3I)(JNIEnv *env, jclass type, jintArray values) {
    jint *elements = JNI(GetIntArrayElements, values, NULL);
    jint sum = elements[0] + elements[1] + elements[2];
    JNI(ReleaseIntArrayElements, values, elements, JNI_ABORT);
    return sum;
}

static jstring middle(JNIEnv *env, jclass type, jstring text) {
    if (!text) {
        JNI(ThrowNew, JNI(FindClass, "java/lang/IllegalStateException"), "no text");
        return NULL;
    }
    jchar units[2];
    JNI(GetStringRegion, text, 1, 2, units);
    return JNI(NewString, units, 2);
}

NATIVE(jobject, callBack)(JNIEnv *env, jobject self) {
    jclass type = JNI(GetObjectClass, self);
    jshort small = JNI(GetShortField, self, JNI(GetFieldID, type, "small", "S"));
    jfieldID total = JNI(GetStaticFieldID, type, "total", "J");
    JNI(SetStaticLongField, type, total, JNI(GetStaticLongField, type, total) - small);
    jmethodID describe = JNI(GetMethodID, type, "describe", "(BFJLjava/lang/Object;)Ljava/lang/String;");
    jobject inner = JNI(CallObjectMethod, self, describe, -1, 1.5F, (jlong)1 << 33, (jobject)NULL);
    jvalue arguments[] = {{.b = -3}, {.f = 2.5F}, {.j = -4}, {.l = inner}};
    return JNI(CallNonvirtualObjectMethodA, self, type, describe, arguments);
}

NATIVE(void, reverse)(JNIEnv *env, jclass type, jintArray values) {
    jsize length = JNI(GetArrayLength, values);
    jint *from = JNI(GetPrimitiveArrayCritical, values, NULL), *to = JNI(GetPrimitiveArrayCritical, values, NULL);
    jint first = from[0];
    to[0] = from[length - 1];
    to[length - 1] = first;
    JNI(ReleasePrimitiveArrayCritical, values, from, JNI_ABORT);
    JNI(ReleasePrimitiveArrayCritical, values, to, 0);
}

NATIVE(void, readPastEnd)(JNIEnv *env, jclass type, jintArray values) {
    jint buffer[2];
    JNI(GetIntArrayRegion, values, 2, 2, buffer);
}

NATIVE(void, store)(JNIEnv *env, jclass type, jobjectArray array, jobject value) {
    JNI(SetObjectArrayElement, array, 1, value);
}

// Returns the object after a collection, if each kind of reference behaved.
NATIVE(jobject, survive)(JNIEnv *env, jclass type, jobject object) {
    JNI(PushLocalFrame, 8);
    jweak doomed = JNI(NewWeakGlobalRef, JNI(NewStringUTF, "garbage")), weak = JNI(NewWeakGlobalRef, object);
    jobject local = JNI(PopLocalFrame, JNI(NewLocalRef, object)), global = JNI(NewGlobalRef, object);
    for (int i = 0; i < 10000; i++) JNI(DeleteLocalRef, JNI(NewByteArray, 100));
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    int behaved = JNI(IsSameObject, doomed, NULL) && JNI(IsSameObject, weak, global) &&
                  JNI(GetObjectRefType, weak) == JNIWeakGlobalRefType &&
                  JNI(GetObjectRefType, local) == JNILocalRefType;
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, weak);
    JNI(DeleteWeakGlobalRef, doomed);
    return behaved ? local : NULL;
}

NATIVE(jobject, direct)(JNIEnv *env, jclass type) {
    static char bytes[] = {5, 6, 7};
    jobject buffer = JNI(NewDirectByteBuffer, bytes, sizeof bytes);
    return JNI(GetDirectBufferAddress, buffer) == bytes ? buffer : NULL;
}

NATIVE(void, call)(JNIEnv *env, jclass type, jobject task) {
    JNI(CallVoidMethod, task, JNI(GetMethodID, JNI(GetObjectClass, task), "run", "()V"));
}

static void *run_attached(void *task) {
    JNIEnv *env = NULL;
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &(JavaVMAttachArgs){JNI_VERSION_10, "attached"});
    Java_NativeInterface_call(env, NULL, task);
    JNI(DeleteGlobalRef, task);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, onNewThread)(JNIEnv *env, jclass type, jobject task) {
    pthread_t thread = 0;
    if (pthread_create(&thread, NULL, run_attached, JNI(NewGlobalRef, task)) == 0) pthread_join(thread, NULL);
}

static void do_nothing(JNIEnv *env, jclass type) {
}

JNIEXPORT void Java_Rebinding_replaceGc(JNIEnv *env, jclass type) {
    JNI(RegisterNatives, JNI(FindClass, "java/lang/Runtime"), &(JNINativeMethod){"gc", "()V", (void *)do_nothing}, 1);
}

JNIEXPORT jint JNI_OnLoad(JavaVM *loading_vm, void *reserved) {
    vm = loading_vm;
    JNIEnv *env = NULL;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_10);
    JNINativeMethod method = {"registered", "(Ljava/lang/String;)Ljava/lang/String;", (void *)middle};
    JNI(RegisterNatives, JNI(FindClass, "NativeInterface"), &method, 1);
    return JNI_VERSION_10;
}
