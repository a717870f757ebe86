// The native methods of FunctionTable. With library.c they call every JNI function but FatalError.
#include <jni.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define NATIVE(name) JNIEXPORT jstring Java_FunctionTable_##name
#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define EXPECT(condition) expect(condition, #condition)
#define OBJECT "Ljava/lang/Object;"

// X(name, type, descriptor, member of jvalue, a value that uses all of its width)
#define PRIMITIVES(X)                    \
    X(Boolean, jboolean, "Z", z, 1)      \
    X(Byte, jbyte, "B", b, -100)         \
    X(Char, jchar, "C", c, 0xfedc)       \
    X(Short, jshort, "S", s, -30000)     \
    X(Int, jint, "I", i, -2000000000)    \
    X(Long, jlong, "J", j, -(1LL << 60)) \
    X(Float, jfloat, "F", f, -1.5F)      \
    X(Double, jdouble, "D", d, 1e300)

static char failures[4096];

static void expect(bool holds, const char *condition) {
    size_t length = strlen(failures);
    if (!holds) (void)snprintf(failures + length, sizeof failures - length, "\n%s", condition);
}

static jstring report(JNIEnv *env) {
    jstring text = JNI(NewStringUTF, *failures ? failures : " passed");
    *failures = '\0';
    return text;
}

// Whether an exception of this class is pending. Clears it.
static bool threw(JNIEnv *env, const char *name) {
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    return thrown && JNI(IsSameObject, JNI(GetObjectClass, thrown), JNI(FindClass, name));
}

// Defines NAME_with_list, which hands its variable arguments to the V form of a call.
#define WITH_LIST(name, Type, result_of, ...)                                           \
    static Type name##_with_list(JNIEnv *env, jobject o, jclass c, jmethodID id, ...) { \
        va_list list;                                                                   \
        va_start(list, id);                                                             \
        Type result = result_of(JNI(name##V, __VA_ARGS__, id, list));                   \
        va_end(list);                                                                   \
        return result;                                                                  \
    }
#define ITS_VALUE(call) (call)
#define NO_VALUE(call) ((call), 0)

#define CALLS_WITH_LIST(Name, Type, result_of)                     \
    WITH_LIST(Call##Name##Method, Type, result_of, o)              \
    WITH_LIST(CallNonvirtual##Name##Method, Type, result_of, o, c) \
    WITH_LIST(CallStatic##Name##Method, Type, result_of, c)

#define X(Name, Type, ...) CALLS_WITH_LIST(Name, Type, ITS_VALUE)
PRIMITIVES(X)
#undef X
CALLS_WITH_LIST(Object, jobject, ITS_VALUE)
CALLS_WITH_LIST(Void, int, NO_VALUE)
WITH_LIST(NewObject, jobject, ITS_VALUE, c)

#define EQUAL(a, b) ((a) == (b))
#define SAME(a, b) JNI(IsSameObject, a, b)

#define DEFINE_MEMBER_CHECK(Name, Type, letter, descriptor, member, same)                                  \
    static void check_##Name(JNIEnv *env, jclass type, jobject plain, jobject silent, Type value) {        \
        jfieldID field = JNI(GetFieldID, type, "field" letter, descriptor);                                \
        jfieldID shared = JNI(GetStaticFieldID, type, "static" letter, descriptor);                        \
        JNI(Set##Name##Field, plain, field, value);                                                        \
        JNI(SetStatic##Name##Field, type, shared, value);                                                  \
        EXPECT(same(JNI(Get##Name##Field, plain, field), value));                                          \
        EXPECT(same(JNI(GetStatic##Name##Field, type, shared), value));                                    \
        jmethodID echo = JNI(GetMethodID, type, "echo", "(" descriptor ")" descriptor);                    \
        jmethodID echo_static = JNI(GetStaticMethodID, type, "echoStatic", "(" descriptor ")" descriptor); \
        jvalue argument = {.member = value};                                                               \
        EXPECT(!JNI(Call##Name##Method, silent, echo, value));                                             \
        EXPECT(same(JNI(Call##Name##Method, plain, echo, value), value));                                  \
        EXPECT(same(JNI(Call##Name##MethodA, plain, echo, &argument), value));                             \
        EXPECT(same(Call##Name##Method_with_list(env, plain, type, echo, value), value));                  \
        EXPECT(same(JNI(CallNonvirtual##Name##Method, silent, type, echo, value), value));                 \
        EXPECT(same(JNI(CallNonvirtual##Name##MethodA, silent, type, echo, &argument), value));            \
        EXPECT(same(CallNonvirtual##Name##Method_with_list(env, silent, type, echo, value), value));       \
        EXPECT(same(JNI(CallStatic##Name##Method, type, echo_static, value), value));                      \
        EXPECT(same(JNI(CallStatic##Name##MethodA, type, echo_static, &argument), value));                 \
        EXPECT(same(CallStatic##Name##Method_with_list(env, NULL, type, echo_static, value), value));      \
    }

#define X(Name, Type, letter, member, value) DEFINE_MEMBER_CHECK(Name, Type, letter, letter, member, EQUAL)
PRIMITIVES(X)
#undef X
DEFINE_MEMBER_CHECK(Object, jobject, "L", OBJECT, l, SAME)

static void check_void_calls(JNIEnv *env, jclass type, jobject plain, jobject silent) {
    jfieldID total = JNI(GetStaticFieldID, type, "staticI", "I");
    jmethodID add = JNI(GetMethodID, type, "add", "(I)V"),
              add_static = JNI(GetStaticMethodID, type, "addStatic", "(I)V");
    jvalue one = {.i = 1};
    JNI(SetStaticIntField, type, total, 0);
    JNI(CallVoidMethod, silent, add, 100);
    JNI(CallVoidMethod, plain, add, 1);
    JNI(CallVoidMethodA, plain, add, &one);
    CallVoidMethod_with_list(env, plain, type, add, 1);
    JNI(CallNonvirtualVoidMethod, silent, type, add, 1);
    JNI(CallNonvirtualVoidMethodA, silent, type, add, &one);
    CallNonvirtualVoidMethod_with_list(env, silent, type, add, 1);
    JNI(CallStaticVoidMethod, type, add_static, 1);
    JNI(CallStaticVoidMethodA, type, add_static, &one);
    CallStaticVoidMethod_with_list(env, NULL, type, add_static, 1);
    EXPECT(JNI(GetStaticIntField, type, total) == 9);
}

static void check_construction(JNIEnv *env, jclass type) {
    jmethodID constructor = JNI(GetMethodID, type, "<init>", "(I)V");
    jfieldID field = JNI(GetFieldID, type, "fieldI", "I");
    EXPECT(JNI(GetIntField, JNI(NewObject, type, constructor, 1), field) == 1);
    EXPECT(JNI(GetIntField, JNI(NewObjectA, type, constructor, &(jvalue){.i = 2}), field) == 2);
    EXPECT(JNI(GetIntField, NewObject_with_list(env, NULL, type, constructor, 3), field) == 3);
    EXPECT(JNI(GetIntField, JNI(AllocObject, type), field) == 0);
    EXPECT(!JNI(AllocObject, JNI(FindClass, "java/lang/Number")) && threw(env, "java/lang/InstantiationException"));
    EXPECT(JNI(FromReflectedMethod, JNI(ToReflectedMethod, type, constructor, false)) == constructor);
    EXPECT(JNI(FromReflectedField, JNI(ToReflectedField, type, field, false)) == field);
    EXPECT(!JNI(GetFieldID, type, "staticI", "I") && threw(env, "java/lang/NoSuchFieldError"));
    EXPECT(!JNI(GetStaticMethodID, type, "add", "(I)V") && threw(env, "java/lang/NoSuchMethodError"));
}

NATIVE(members)(JNIEnv *env, jclass type, jobject plain, jobject silent) {
    EXPECT(JNI(EnsureLocalCapacity, 100) == JNI_OK);
#define X(Name, Type, letter, member, value) check_##Name(env, type, plain, silent, value);
    PRIMITIVES(X)
#undef X
    check_Object(env, type, plain, silent, JNI(NewStringUTF, "value"));
    check_void_calls(env, type, plain, silent);
    check_construction(env, type);
    return report(env);
}

#define X(Name, Type, letter, member, sample)                           \
    static void check_##Name##_array(JNIEnv *env) {                     \
        jarray array = JNI(New##Name##Array, 3);                        \
        Type value = sample, read[3];                                   \
        JNI(Set##Name##ArrayRegion, array, 1, 1, &value);               \
        Type *elements = JNI(Get##Name##ArrayElements, array, NULL);    \
        EXPECT(elements[0] == 0 && elements[1] == value);               \
        elements[2] = value;                                            \
        JNI(Release##Name##ArrayElements, array, elements, JNI_COMMIT); \
        elements[0] = value;                                            \
        JNI(Release##Name##ArrayElements, array, elements, JNI_ABORT);  \
        JNI(Get##Name##ArrayRegion, array, 0, 3, read);                 \
        EXPECT(read[0] == 0 && read[1] == value && read[2] == value);   \
        JNI(Set##Name##ArrayRegion, array, 3, 1, &value);               \
        EXPECT(threw(env, "java/lang/ArrayIndexOutOfBoundsException")); \
    }
PRIMITIVES(X)
#undef X

static void check_object_arrays(JNIEnv *env, jstring text) {
    jclass strings = JNI(GetObjectClass, text);
    jobjectArray array = JNI(NewObjectArray, 2, strings, text);
    JNI(SetObjectArrayElement, array, 0, NULL);
    EXPECT(!JNI(GetObjectArrayElement, array, 0) && SAME(JNI(GetObjectArrayElement, array, 1), text));
    JNI(SetObjectArrayElement, array, 0, array);
    EXPECT(threw(env, "java/lang/ArrayStoreException"));
    EXPECT(!JNI(GetObjectArrayElement, array, 2) && threw(env, "java/lang/ArrayIndexOutOfBoundsException"));
    EXPECT(!JNI(NewObjectArray, -1, strings, NULL) && threw(env, "java/lang/NegativeArraySizeException"));
    EXPECT(!JNI(NewLongArray, 0x7fffffff) && threw(env, "java/lang/OutOfMemoryError"));
}

NATIVE(arraysAndStrings)(JNIEnv *env, jclass type) {
#define X(Name, ...) check_##Name##_array(env);
    PRIMITIVES(X)
#undef X
    static const jchar units[] = {'a', 0, 0x20ac, 0xd83d, 0xde00};
    static const char modified_utf8[] = "a\xc0\x80\xe2\x82\xac\xed\xa0\xbd\xed\xb8\x80";
    jstring text = JNI(NewStringUTF, modified_utf8);
    EXPECT(JNI(GetStringLength, text) == sizeof units / sizeof *units);
    const jchar *chars = JNI(GetStringChars, text, NULL);
    EXPECT(memcmp(chars, units, sizeof units) == 0);
    JNI(ReleaseStringChars, text, chars);
    chars = JNI(GetStringCritical, text, NULL);
    EXPECT(memcmp(chars, units, sizeof units) == 0);
    JNI(ReleaseStringCritical, text, chars);
    const char *bytes = JNI(GetStringUTFChars, text, NULL);
    EXPECT(strcmp(bytes, modified_utf8) == 0);
    JNI(ReleaseStringUTFChars, text, bytes);
    char region[16];
    JNI(GetStringUTFRegion, text, 1, 2, region);
    EXPECT(strcmp(region, "\xc0\x80\xe2\x82\xac") == 0);
    JNI(GetStringUTFRegion, text, 4, 2, region);
    EXPECT(threw(env, "java/lang/StringIndexOutOfBoundsException"));
    jstring blank = JNI(AllocObject, JNI(GetObjectClass, text));
    EXPECT(!JNI(GetStringChars, blank, NULL) && !JNI(GetStringUTFChars, blank, NULL));
    check_object_arrays(env, text);
    EXPECT(JNI(GetDirectBufferCapacity, JNI(NewDirectByteBuffer, region, sizeof region)) == sizeof region);
    EXPECT(JNI(GetDirectBufferCapacity, text) == -1);
    return report(env);
}

static jint answer(JNIEnv *env, jclass type) {
    return 42;
}

static void check_binding(JNIEnv *env, jclass type) {
    jmethodID rebound = JNI(GetStaticMethodID, type, "rebound", "()I");
    EXPECT(JNI(RegisterNatives, type, &(JNINativeMethod){"rebound", "()I", (void *)answer}, 1) == JNI_OK);
    EXPECT(JNI(CallStaticIntMethod, type, rebound) == 42);
    EXPECT(JNI(UnregisterNatives, type) == JNI_OK);
    JNI(CallStaticIntMethod, type, rebound);
    EXPECT(threw(env, "java/lang/UnsatisfiedLinkError"));
    EXPECT(JNI(RegisterNatives, type, &(JNINativeMethod){"add", "(I)V", (void *)answer}, 1) == JNI_ERR);
    EXPECT(threw(env, "java/lang/NoSuchMethodError"));
}

// These follow GetModule in the table, and the oldest jni.h does not declare them.
static void check_newer_functions(JNIEnv *env) {
    jclass runtime = JNI(FindClass, "java/lang/Runtime"), thread = JNI(FindClass, "java/lang/Thread");
    jobject version = JNI(CallStaticObjectMethod, runtime,
                          JNI(GetStaticMethodID, runtime, "version", "()Ljava/lang/Runtime$Version;"));
    jint release = JNI(CallIntMethod, version, JNI(GetMethodID, JNI(GetObjectClass, version), "feature", "()I"));
    EXPECT(JNI(GetVersion) == (release == 17 ? 10 : release == 21 ? 21 : 24) << 16);
    if (release < 21) return;
    void *const *newer = (void *const *)*env + offsetof(struct JNINativeInterface_, GetModule) / sizeof(void *) + 1;
    jboolean (*is_virtual_thread)(JNIEnv *, jobject) = newer[0];
    jobject builder = JNI(CallStaticObjectMethod, thread,
                          JNI(GetStaticMethodID, thread, "ofVirtual", "()Ljava/lang/Thread$Builder$OfVirtual;"));
    jobject current =
        JNI(CallStaticObjectMethod, thread, JNI(GetStaticMethodID, thread, "currentThread", "()Ljava/lang/Thread;"));
    jmethodID unstarted =
        JNI(GetMethodID, JNI(GetObjectClass, builder), "unstarted", "(Ljava/lang/Runnable;)Ljava/lang/Thread;");
    EXPECT(is_virtual_thread(env, JNI(CallObjectMethod, builder, unstarted, current)));
    EXPECT(!is_virtual_thread(env, current) && !is_virtual_thread(env, NULL));
    jlong (*utf_length)(JNIEnv *, jstring) = release < 25 ? NULL : newer[1];
    EXPECT(!utf_length || utf_length(env, JNI(NewStringUTF, "caf\xc3\xa9")) == 5);
}

NATIVE(classes)(JNIEnv *env, jclass type, jbyteArray class_file, jobject loader) {
    const char *name = "FunctionTable$Defined";
    jbyte *bytes = JNI(GetByteArrayElements, class_file, NULL);
    jsize length = JNI(GetArrayLength, class_file);
    EXPECT(!JNI(DefineClass, name, loader, bytes, length / 2) && threw(env, "java/lang/ClassFormatError"));
    jclass defined = JNI(DefineClass, name, loader, bytes, length), object = JNI(FindClass, "java/lang/Object");
    EXPECT(!JNI(DefineClass, NULL, loader, bytes, length) && threw(env, "java/lang/LinkageError"));
    JNI(ReleaseByteArrayElements, class_file, bytes, JNI_ABORT);
    EXPECT(defined && !SAME(defined, JNI(FindClass, name)));
    EXPECT(SAME(JNI(GetSuperclass, defined), object) && !JNI(GetSuperclass, object));
    EXPECT(JNI(IsAssignableFrom, defined, object) && !JNI(IsAssignableFrom, object, defined));
    EXPECT(JNI(IsInstanceOf, class_file, JNI(FindClass, "[B")) && !JNI(IsInstanceOf, loader, defined));
    EXPECT(JNI(IsInstanceOf, JNI(GetModule, type), JNI(FindClass, "java/lang/Module")));
    EXPECT(!SAME(JNI(GetModule, type), JNI(GetModule, defined)));
    EXPECT(!JNI(FindClass, "Absent") && threw(env, "java/lang/NoClassDefFoundError"));
    check_binding(env, type);
    JavaVM *vm = NULL;
    void *own_env = NULL;
    check_newer_functions(env);
    EXPECT(JNI(GetJavaVM, &vm) == JNI_OK);
    EXPECT(vm && (*vm)->AttachCurrentThread(vm, &own_env, NULL) == JNI_OK && own_env == (void *)env);
    EXPECT(vm && (*vm)->DetachCurrentThread(vm) == JNI_ERR);
    return report(env);
}

NATIVE(exceptionsAndMonitors)(JNIEnv *env, jclass type, jobject lock) {
    EXPECT(JNI(ThrowNew, JNI(FindClass, "java/lang/Error"), "described") == JNI_OK && JNI(ExceptionCheck));
    jthrowable error = JNI(ExceptionOccurred);
    JNI(ExceptionDescribe);
    EXPECT(!JNI(ExceptionCheck));
    EXPECT(JNI(Throw, error) == JNI_OK && threw(env, "java/lang/Error"));

    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds_lock = JNI(GetStaticMethodID, thread, "holdsLock", "(" OBJECT ")Z");
    EXPECT(JNI(MonitorEnter, lock) == JNI_OK);
    EXPECT(JNI(MonitorEnter, lock) == JNI_OK);
    EXPECT(JNI(MonitorExit, lock) == JNI_OK && JNI(CallStaticBooleanMethod, thread, holds_lock, lock));
    EXPECT(JNI(MonitorExit, lock) == JNI_OK && !JNI(CallStaticBooleanMethod, thread, holds_lock, lock));
    EXPECT(JNI(MonitorExit, lock) != JNI_OK && threw(env, "java/lang/IllegalMonitorStateException"));
    return report(env);
}
