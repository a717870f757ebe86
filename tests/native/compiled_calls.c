// The native methods of CompiledCalls. Those with many arguments weigh each by its position.
#include <jni.h>

#define NATIVE(Type, name) JNIEXPORT Type Java_CompiledCalls_##name
#define JNI(function, ...) (*env)->function(env, __VA_ARGS__)
#define WEIGHED(...) weighed((const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static double weighed(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (double)(i + 1) * values[i];
    return sum;
}

// It allocates first, so that a stress test moves the string.
static double size(JNIEnv *env, jstring text) {
    JNI(NewByteArray, 1);
    return text ? JNI(GetStringLength, text) : -1;
}

// These four leave more bits in the register than their Java types have.
NATIVE(jint, truth)(JNIEnv *env, jclass type, jint bits) {
    return bits;
}

NATIVE(jint, low)(JNIEnv *env, jclass type, jint bits) {
    return bits;
}

NATIVE(jint, unit)(JNIEnv *env, jclass type, jint bits) {
    return bits;
}

NATIVE(jint, lowHalf)(JNIEnv *env, jclass type, jint bits) {
    return bits;
}

// These two differ only in the slot that their reference gets.
NATIVE(jint, afterFloat)(JNIEnv *env, jclass type, jfloat a, jobject b, jlong c) {
    return (jint)WEIGHED(a, size(env, b), (double)c);
}

NATIVE(jint, afterDouble)(JNIEnv *env, jclass type, jdouble a, jobject b, jint c) {
    return (jint)WEIGHED(a, size(env, b), c);
}

// A critical region begins in one call and ends in another.
static jint *held;

NATIVE(void, hold)(JNIEnv *env, jclass type, jintArray array) {
    held = JNI(GetPrimitiveArrayCritical, array, NULL);
}

NATIVE(jint, release)(JNIEnv *env, jclass type, jintArray array) {
    const jint first = held[0]++;
    JNI(ReleasePrimitiveArrayCritical, array, held, 0);
    return first;
}

NATIVE(jfloat, half)(JNIEnv *env, jclass type, jfloat value) {
    return value / 2;
}

NATIVE(jdouble, four)(JNIEnv *env, jclass type, jint a, jdouble b, jobject c, jlong d, jfloat e, jobject f) {
    return WEIGHED(a, b, size(env, c), (double)d, e, size(env, f));
}

NATIVE(jlong, five)(JNIEnv *env, jobject self, jlong a, jobject b, jdouble c, jobject d, jint e) {
    return (jlong)WEIGHED((double)a, size(env, b), c, size(env, d), e, JNI(GetObjectRefType, self));
}

NATIVE(jlong, eleven)(JNIEnv *env, jclass type, jlong a, jobject b, jint c, jint d, jlong e, jobject f, jbyte g, jint h,
                      jobject i, jshort j, jobject k) {
    return (jlong)WEIGHED((double)a, size(env, b), c, d, (double)e, size(env, f), g, h, size(env, i), j, size(env, k));
}

NATIVE(jdouble, full)(JNIEnv *env, jobject self, jlong a, jlong b, jlong c, jlong d, jlong e, jlong f, jlong g, jlong h,
                      jobject i, jobject j, jdouble k, jdouble l, jdouble m, jdouble n, jdouble o, jdouble p, jdouble q,
                      jfloat r) {
    return WEIGHED((double)a, (double)b, (double)c, (double)d, (double)e, (double)f, (double)g, (double)h, size(env, i),
                   size(env, j), k, l, m, n, o, p, q, r);
}

NATIVE(jlong, twelve)(JNIEnv *env, jclass type, jint a, jint b, jint c, jint d, jint e, jint f, jint g, jint h, jint i,
                      jint j, jint k, jobject l) {
    return (jlong)WEIGHED(a, b, c, d, e, f, g, h, i, j, k, size(env, l));
}

NATIVE(jboolean, holdsClass)(JNIEnv *env, jclass type) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds_lock = JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    return JNI(CallStaticBooleanMethod, thread, holds_lock, type);
}

NATIVE(jobject, after)(JNIEnv *env, jclass type, jobject task, jobject result) {
    JNI(CallVoidMethod, task, JNI(GetMethodID, JNI(GetObjectClass, task), "run", "()V"));
    return result;
}

NATIVE(jdouble, failIfOdd)(JNIEnv *env, jclass type, jint number) {
    if (number % 2) JNI(ThrowNew, JNI(FindClass, "java/lang/ArithmeticException"), "odd");
    return 2;
}

// Deletes its own class, and leaves references and a frame behind.
NATIVE(jint, litter)(JNIEnv *env, jclass type, jint count) {
    jobject last = NULL;
    for (jint i = 0; i <= count; i++) last = JNI(NewLocalRef, type);
    JNI(DeleteLocalRef, type);
    JNI(PushLocalFrame, 1);
    return JNI(IsSameObject, last, JNI(FindClass, "CompiledCalls"));
}

// Replaces its one reference many times, as a walk along a list does, and counts the different ones that it gets.
NATIVE(jint, places)(JNIEnv *env, jclass type, jint steps) {
    enum { MOST = 1000 };
    jobject seen[MOST], current = JNI(NewLocalRef, type);
    jint count = 0;
    for (jint step = 0; step < steps && count < MOST; step++) {
        jobject next = JNI(NewLocalRef, current);
        JNI(DeleteLocalRef, current);
        current = seen[count] = next;
        jint first = 0;
        while (seen[first] != current) first++;
        count += first == count;
    }
    return JNI(IsSameObject, current, type) ? count : MOST;
}

static jint first_version(JNIEnv *env, jclass type) {
    return 1;
}

static jint second_version(JNIEnv *env, jclass type) {
    return 2;
}

// There is no third version.
NATIVE(void, rebind)(JNIEnv *env, jclass type, jint version) {
    void *function = (void *)(version == 1 ? first_version : second_version);
    if (version < 3) {
        JNI(RegisterNatives, type, &(JNINativeMethod){"version", "()I", function}, 1);
    } else {
        JNI(UnregisterNatives, type);
    }
}
