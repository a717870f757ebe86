// The C side of the JNI workloads, and the functions that the foreign ones call.
#include <jni.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env, __VA_ARGS__)

enum { WINDOW = 16, LONGEST_LABEL = 64 };

JNIEXPORT jint Java_JniCalls_mix(JNIEnv *env, jclass type, jint a, jint b) {
    return (a ^ b) >> 1;
}

JNIEXPORT jdouble Java_JniCalls_weigh(JNIEnv *env, jobject self, jdouble value, jfloat weight, jlong count) {
    return (value * weight) + (double)count;
}

JNIEXPORT jobject Java_JniCalls_choose(JNIEnv *env, jclass type, jboolean is_first, jobject first, jobject second) {
    return is_first ? first : second;
}

JNIEXPORT jlong Java_JniCalls_total(JNIEnv *env, jobject self, jlong a, jobject b, jint c, jint d, jobject e, jint f,
                                    jint g, jint h) {
    return a + (b != NULL) + c + d + (e != NULL) + f + g + h;
}

static struct {
    jfieldID balance, visits, label, history;
} account;

JNIEXPORT void Java_JniSmallData_findFields(JNIEnv *env, jclass type, jclass holder) {
    account.balance = JNI(GetFieldID, holder, "balance", "J");
    account.visits = JNI(GetFieldID, holder, "visits", "I");
    account.label = JNI(GetFieldID, holder, "label", "Ljava/lang/String;");
    account.history = JNI(GetFieldID, holder, "history", "[I");
}

static jlong sum_of(const jint *values, jsize count) {
    jlong sum = 0;
    for (jsize i = 0; i < count; i++) sum += values[i];
    return sum;
}

static void settle(JNIEnv *env, jobject holder) {
    jintArray history = JNI(GetObjectField, holder, account.history);
    jint window[WINDOW];
    JNI(GetIntArrayRegion, history, JNI(GetArrayLength, history) - WINDOW, WINDOW, window);
    JNI(SetLongField, holder, account.balance, JNI(GetLongField, holder, account.balance) + sum_of(window, WINDOW));
    JNI(SetIntField, holder, account.visits, JNI(GetIntField, holder, account.visits) + 1);
    JNI(DeleteLocalRef, history);
}

JNIEXPORT jstring Java_JniSmallData_visit(JNIEnv *env, jclass type, jobjectArray accounts, jint index) {
    JNI(PushLocalFrame, 4);
    jobject holder = JNI(GetObjectArrayElement, accounts, index);
    settle(env, holder);
    jstring label = JNI(GetObjectField, holder, account.label);
    const char *text = JNI(GetStringUTFChars, label, NULL);
    char copy[LONGEST_LABEL] = "#";
    strncat(copy, text, sizeof copy - 2);
    JNI(ReleaseStringUTFChars, label, text);
    return JNI(PopLocalFrame, JNI(NewStringUTF, copy));
}

JNIEXPORT jintArray Java_JniLargeData_negated(JNIEnv *env, jclass type, jintArray values) {
    const jsize length = JNI(GetArrayLength, values);
    jint *elements = JNI(GetIntArrayElements, values, NULL);
    for (jsize i = 0; i < length; i += WINDOW) elements[i] = ~elements[i];
    jintArray result = JNI(NewIntArray, length);
    JNI(SetIntArrayRegion, result, 0, length, elements);
    JNI(ReleaseIntArrayElements, values, elements, JNI_ABORT);
    return result;
}

JNIEXPORT jlong Java_JniLargeData_sample(JNIEnv *env, jclass type, jintArray values) {
    const jsize length = JNI(GetArrayLength, values);
    jint *elements = JNI(GetPrimitiveArrayCritical, values, NULL);
    const jlong sum = sum_of(elements, length / WINDOW);
    JNI(ReleasePrimitiveArrayCritical, values, elements, JNI_ABORT);
    return sum;
}

// Through modified UTF-8, and then through UTF-16.
JNIEXPORT jstring Java_JniLargeData_recoded(JNIEnv *env, jclass type, jstring text) {
    const char *bytes = JNI(GetStringUTFChars, text, NULL);
    jstring copy = JNI(NewStringUTF, bytes);
    JNI(ReleaseStringUTFChars, text, bytes);
    const jchar *units = JNI(GetStringChars, copy, NULL);
    jstring result = JNI(NewString, units, JNI(GetStringLength, copy) - 1);
    JNI(ReleaseStringChars, copy, units);
    return result;
}

JNIEXPORT jlong Java_JniCallbacks_replay(JNIEnv *env, jclass type, jobject listener, jint first, jint count) {
    jclass event_type = JNI(FindClass, "JniCallbacks$Event");
    jmethodID construct = JNI(GetMethodID, event_type, "<init>", "(ID)V");
    jmethodID accept = JNI(GetMethodID, JNI(GetObjectClass, listener), "accept", "(LJniCallbacks$Event;)J");
    jmethodID scramble = JNI(GetStaticMethodID, type, "scramble", "(I)I");
    jlong sum = 0;
    for (jint i = 0; i < count && !(*env)->ExceptionCheck(env); i++) {
        jobject event = JNI(NewObject, event_type, construct, JNI(CallStaticIntMethod, type, scramble, first ^ i), 0.5);
        sum += JNI(CallLongMethod, listener, accept, event);
        JNI(DeleteLocalRef, event);
    }
    return sum;
}

typedef struct {
    double x, y;
} Point;

JNIEXPORT int foreign_mix(int a, int b) {
    return (a ^ b) >> 1;
}

JNIEXPORT jlong foreign_sum(const jint *values, jsize count) {
    return sum_of(values, count);
}

JNIEXPORT Point foreign_scale(Point point, double factor) {
    return (Point){point.x * factor, point.y * factor};
}

JNIEXPORT int foreign_fold(int (*combine)(int, int), int value, int count) {
    for (int i = 0; i < count; i++) value = combine(value, i);
    return value;
}
