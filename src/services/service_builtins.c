// Natives that no JDK library supplies, and those that are called too often to pay for JNI.
#include "base/host.h"
#include "gc/barrier.h"
#include "runtime/classes/image.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/jni/jni_internal.h"
#include "src/services/services.h"

static Value current_java_thread(Value *args) {
    return (Value){.ref = thread_current()->current};
}

static Value nano_time(Value *args) {
    return (Value){.j = clock_nanos()};
}

static Value current_time_millis(Value *args) {
    return (Value){.j = time_of_day_millis()};
}

static Value refers_to(Value *args) {
    return (Value){.i = object_get_ref(args[0].ref, OFFSET(Reference, referent)) == args[1].ref};
}

static Value clear_reference(Value *args) {
    object_set_ref(args[0].ref, OFFSET(Reference, referent), NULL);
    return NO_VALUE;
}

// The Vector API reads -1 as "the compiler has no intrinsics for vectors", and runs its own Java code.
static Value max_lane_count(Value *args) {
    return (Value){.i = -1};
}

// A jar's Launcher-Agent-Class comes here. The launcher does not show the exception.
static Value refuse_agent(Value *args) {
    static const char reason[] = "kiln does not support agents yet, because it has no JVM TI.";
    error_printf("%s\n", reason);
    throw_new("UnsupportedOperationException", "%s", reason);
    return NO_VALUE;
}

// With no features named, it also calls no native library of vector functions.
static Value cpu_features(Value *args) {
    return (Value){.ref = string_new("")};
}

// The library reads the image through the VM's mapping, so the classes that it defines from there need no copy either.
static Value map_image(Value *args) {
    size_t size = 0;
    const void *start = args[0].ref ? image_mapping(string_to_utf8(args[0].ref), &size) : NULL;
    return (Value){.ref = start && size <= INT32_MAX ? jni_new_direct_buffer((void *)start, (int32_t)size) : NULL};
}

// That is libjimage's only native. By JNI's rules this function says that the VM has it built in, so it is not loaded.
EXPORT jint JNI_OnLoad_jimage(JavaVM *vm, void *reserved) {
    return JNI_VERSION_1_8;
}

#define PERF "jdk/internal/perf/Perf"
#define VECTOR_SUPPORT "jdk/internal/vm/vector/VectorSupport"

const BuiltinEntry service_builtins[] = {
    {"java/lang/Thread", "currentThread", NULL, current_java_thread},
    {"java/lang/System", "nanoTime", NULL, nano_time},
    {"java/lang/System", "currentTimeMillis", NULL, current_time_millis},
    {"java/lang/ref/Reference", "refersTo0", NULL, refers_to},
    {"java/lang/ref/PhantomReference", "refersTo0", NULL, refers_to},
    {"java/lang/ref/Reference", "clear0", NULL, clear_reference},
    {"java/lang/ref/PhantomReference", "clear0", NULL, clear_reference},
    {"jdk/internal/jimage/NativeImageBuffer", "getNativeMap", NULL, map_image},
    {"sun/instrument/InstrumentationImpl", "loadAgent0", NULL, refuse_agent},
    {PERF, "registerNatives", NULL, builtin_nothing},
    {PERF, "createLong", NULL, perf_create_long},
    {PERF, "createByteArray", NULL, perf_create_byte_array},
    {PERF, "attach", "(Ljava/lang/String;II)Ljava/nio/ByteBuffer;", perf_attach},
    {PERF, "attach0", NULL, perf_attach},
    {PERF, "highResCounter", NULL, perf_counter},
    {PERF, "highResFrequency", NULL, perf_frequency},
    {VECTOR_SUPPORT, "registerNatives", NULL, builtin_nothing},
    {VECTOR_SUPPORT, "getMaxLaneCount", NULL, max_lane_count},
    {VECTOR_SUPPORT, "getCPUFeatures", NULL, cpu_features},
    {0},
};
