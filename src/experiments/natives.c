// Binds tools/api/kiln/Jit.java to the compilation policy.
#include "jit/policy/control.h"
#include "jit/policy/queue.h"
#include "runtime/classes/loader.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/entry.h"
#include "src/experiments/experiments.h"
#include "src/library/reflection.h"

#include <string.h>

// The subject of an experiment, or NULL with an exception pending.
static Method *method_of(jobject executable) {
    control_begin_experiment();
    if (executable) return reflection_method(jni_object(executable));
    throw_null_pointer();
    return NULL;
}

static jboolean is_kiln(JNIEnv *env, jclass unused) {
    return true;
}

static jint tier_of(JNIEnv *env, jclass unused, jobject executable) {
    ENTER_VM;
    const Method *method = method_of(executable);
    return method ? (jint)control_tier_of(method) : 0;
}

static jstring compile(JNIEnv *env, jclass unused, jobject executable, jint tier) {
    ENTER_VM;
    Method *method = method_of(executable);
    if (!method || !class_initialize(method->holder)) return NULL;
    if (tier != TIER_FAST && tier != TIER_LLVM) {
        throw_new("IllegalArgumentException", "The compiled tiers are 1 and 2, not %d", tier);
        return NULL;
    }
    return jni_local(string_new(control_compile(method, (Tier)tier)));
}

static void deoptimize(JNIEnv *env, jclass unused, jobject executable) {
    ENTER_VM;
    Method *method = method_of(executable);
    if (method) control_deoptimize(method);
}

static void await_idle(JNIEnv *env, jclass unused) {
    ENTER_VM;
    queue_await_idle();
}

static const JNINativeMethod natives[] = {
    {"isKiln0", "()Z", is_kiln},
    {"tierOf0", "(Ljava/lang/reflect/Executable;)I", tier_of},
    {"compile0", "(Ljava/lang/reflect/Executable;I)Ljava/lang/String;", compile},
    {"deoptimize0", "(Ljava/lang/reflect/Executable;)V", deoptimize},
    {"awaitIdle0", "()V", await_idle},
};

void *experiments_find_native(const Method *method) {
    if (strcmp(method->holder->name->text, "kiln/Jit") != 0) return NULL;
    for (const JNINativeMethod *native = natives; native < natives + COUNT_OF(natives); native++)
        if (strcmp(native->name, method->name->text) == 0 && strcmp(native->signature, method->descriptor->text) == 0)
            return native->fnPtr;
    return NULL;
}
