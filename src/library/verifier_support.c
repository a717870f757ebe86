// Runs the JDK's libverify, and answers the questions that it asks about classes. It checks a pool entry's tag before
// it asks about the entry.
#include "src/library/verifier_support.h"

#include "base/counters.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/objects/exceptions.h"
#include "src/boot/boot.h"
#include "src/jni/jni_internal.h"

#include <dlfcn.h>
#include <string.h>

typedef enum : uint8_t { RESULT_VERIFY_ERROR, RESULT_OK, RESULT_OUT_OF_MEMORY, RESULT_FORMAT_ERROR } VerifyResult;
typedef VerifyResult VerifyFunction(JNIEnv *env, jclass klass, char *message, jint capacity, jint major_version);

// NULL with an exception pending. Racing threads get the same library.
static VerifyFunction *find_verifier(void) {
    static VerifyFunction *_Atomic verifier;
    if (verifier) return verifier;
    SCOPED_TEXT(path);
    text_printf(&path, "%s/lib/libverify.so", boot_java_home);
    thread_become_safe();
    void *library = dlopen(text_string(&path), RTLD_NOW);
    VerifyFunction *found = library ? (VerifyFunction *)dlsym(library, "VerifyClassForMajorVersion") : NULL;
    thread_become_running();
    if (!found) throw_new("VerifyError", "Could not link verifier: %s", dlerror());
    return verifier = found;
}

bool verifier_support_verify(Class *klass) {
    VerifyFunction *verify = find_verifier();
    if (!verify) return false;
    COUNT("verifier.classes_by_inference");
    char message[1024] = "";
    LocalFrame frame;
    jni_enter_frame(&frame);
    jclass mirror = jni_local_class(klass);
    thread_become_safe();
    VerifyResult result = verify(jni_env(thread_current()), mirror, message, sizeof message, klass->major_version);
    thread_become_running();
    jni_leave_frame(&frame);
    // The error from a class that could not be loaded says more than the verifier's.
    if (exception_pending()) return false;
    if (result == RESULT_OUT_OF_MEMORY)
        throw_new("OutOfMemoryError", "%s", message);
    else if (result != RESULT_OK)
        throw_new(result == RESULT_FORMAT_ERROR ? "ClassFormatError" : "VerifyError", "%s", message);
    return result == RESULT_OK;
}

// The mirror keeps the class alive, and metadata can be read by a thread that is safe.
static Class *class_of(jclass mirror) {
    ENTER_VM;
    return jni_class(mirror);
}

static const Pool *pool_of(jclass mirror) {
    return &class_of(mirror)->pool;
}

static const Method *method_of(jclass mirror, jint index) {
    return &class_of(mirror)->methods[index];
}

// Classes.

EXPORT jclass JVM_FindClassFromClass(JNIEnv *env, const char *name, jboolean initialize, jclass mirror) {
    ENTER_VM;
    Class *from = jni_class(mirror);
    SCOPED_SYMBOLS(held);
    const Symbol *symbol = symbol_hold(&held, name, strlen(name));
    Class *klass = symbol == from->name ? from : loader_load(from->loader, symbol);
    return klass && (!initialize || class_initialize(klass)) ? jni_local_class(klass) : NULL;
}

EXPORT const char *JVM_GetClassNameUTF(JNIEnv *env, jclass mirror) {
    return class_of(mirror)->name->text;
}

// Every name handed out is a symbol's own text.
EXPORT void JVM_ReleaseUTF(const char *text) {
}

EXPORT jboolean JVM_IsSameClassPackage(JNIEnv *env, jclass a, jclass b) {
    ENTER_VM;
    return class_same_package(jni_class(a), jni_class(b));
}

EXPORT jint JVM_GetClassFieldsCount(JNIEnv *env, jclass mirror) {
    const Class *klass = class_of(mirror);
    uint32_t count = klass->field_count;
    while (count > 0 && klass->fields[count - 1].hints & HINT_INJECTED) count--;
    return (jint)count;
}

EXPORT jint JVM_GetFieldIxModifiers(JNIEnv *env, jclass mirror, jint index) {
    return class_of(mirror)->fields[index].access;
}

EXPORT jint JVM_GetClassMethodsCount(JNIEnv *env, jclass mirror) {
    return (jint)class_of(mirror)->method_count;
}

// The constant pool.

EXPORT jint JVM_GetClassCPEntriesCount(JNIEnv *env, jclass mirror) {
    return (jint)pool_of(mirror)->count;
}

EXPORT void JVM_GetClassCPTypes(JNIEnv *env, jclass mirror, unsigned char *tags) {
    const Pool *pool = pool_of(mirror);
    if (pool->count) memcpy(tags, pool->tags, pool->count);
}

EXPORT const char *JVM_GetCPClassNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return pool_symbol(pool_of(mirror), index)->text;
}

EXPORT const char *JVM_GetCPFieldClassNameUTF(JNIEnv *env, jclass mirror, jint index) {
    const Pool *pool = pool_of(mirror);
    return pool_symbol(pool, pool->entries[index].first)->text;
}

EXPORT const char *JVM_GetCPMethodClassNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return JVM_GetCPFieldClassNameUTF(env, mirror, index);
}

EXPORT const char *JVM_GetCPMethodNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return pool_member_name(pool_of(mirror), index)->text;
}

EXPORT const char *JVM_GetCPFieldSignatureUTF(JNIEnv *env, jclass mirror, jint index) {
    return pool_member_descriptor(pool_of(mirror), index)->text;
}

EXPORT const char *JVM_GetCPMethodSignatureUTF(JNIEnv *env, jclass mirror, jint index) {
    return JVM_GetCPFieldSignatureUTF(env, mirror, index);
}

// These two give the flags of the member that an entry names, if `holder` itself declares it, and otherwise -1.

EXPORT jint JVM_GetCPFieldModifiers(JNIEnv *env, jclass mirror, jint index, jclass holder) {
    const Pool *pool = pool_of(mirror);
    const Field *field =
        class_declared_field(class_of(holder), pool_member_name(pool, index), pool_member_descriptor(pool, index));
    return field ? field->access : -1;
}

EXPORT jint JVM_GetCPMethodModifiers(JNIEnv *env, jclass mirror, jint index, jclass holder) {
    const Pool *pool = pool_of(mirror);
    const Method *method =
        class_declared_method(class_of(holder), pool_member_name(pool, index), pool_member_descriptor(pool, index));
    return method ? method->access : -1;
}

// Methods, by their index in the class.

EXPORT const char *JVM_GetMethodIxNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->name->text;
}

EXPORT const char *JVM_GetMethodIxSignatureUTF(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->descriptor->text;
}

EXPORT jint JVM_GetMethodIxModifiers(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->access;
}

EXPORT jboolean JVM_IsConstructorIx(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->name == SYMBOL("<init>");
}

// The methods that the VM makes up live in dispatch tables, never among a class's own.
EXPORT jboolean JVM_IsVMGeneratedMethodIx(JNIEnv *env, jclass mirror, jint index) {
    return JNI_FALSE;
}

EXPORT jint JVM_GetMethodIxArgsSize(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->argument_slots;
}

EXPORT jint JVM_GetMethodIxLocalsCount(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->max_locals;
}

EXPORT jint JVM_GetMethodIxMaxStack(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->max_stack;
}

EXPORT jint JVM_GetMethodIxByteCodeLength(JNIEnv *env, jclass mirror, jint index) {
    return (jint)method_of(mirror, index)->code_length;
}

EXPORT void JVM_GetMethodIxByteCode(JNIEnv *env, jclass mirror, jint index, unsigned char *code) {
    const Method *method = method_of(mirror, index);
    if (method->code_length) memcpy(code, method->code, method->code_length);
}

EXPORT jint JVM_GetMethodIxExceptionTableLength(JNIEnv *env, jclass mirror, jint index) {
    return method_of(mirror, index)->handler_count;
}

typedef struct {
    jint start, end, handler, catch_type;
} ExceptionTableEntry;

EXPORT void JVM_GetMethodIxExceptionTableEntry(JNIEnv *env, jclass mirror, jint index, jint entry_index,
                                               ExceptionTableEntry *entry) {
    const ExceptionHandler *handler = &method_of(mirror, index)->handlers[entry_index];
    *entry = (ExceptionTableEntry){handler->start, handler->end, handler->handler, handler->catch_type};
}

// A count and then the pool indices of the method's `throws` clause, or NULL.
static const uint8_t *declared_exceptions(jclass mirror, jint index) {
    const Method *method = method_of(mirror, index);
    return attribute_find(method->holder, method->attributes, SYMBOL("Exceptions")).bytes;
}

EXPORT jint JVM_GetMethodIxExceptionsCount(JNIEnv *env, jclass mirror, jint index) {
    const uint8_t *exceptions = declared_exceptions(mirror, index);
    return exceptions ? read_u16(exceptions) : 0;
}

EXPORT void JVM_GetMethodIxExceptionIndexes(JNIEnv *env, jclass mirror, jint index, unsigned short *indices) {
    const uint8_t *exceptions = declared_exceptions(mirror, index);
    for (int i = 0; exceptions && i < read_u16(exceptions); i++) indices[i] = read_u16(exceptions + 2 + 2 * i);
}
