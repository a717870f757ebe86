// Natives that no JDK library supplies, and those that are called too often to pay for JNI.
#include "base/host.h"
#include "gc/barrier.h"
#include "runtime/classes/image.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/frames/walker.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/jni/jni_internal.h"
#include "src/services/services.h"

static Value current_java_thread(Value *args) {
    return (Value){.ref = thread_current()->object};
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

// Whether the thread is inside an access to memory of the scope, past the check that the scope is open.
static bool is_accessing(const Thread *thread, const Object *scope) {
    for (Walker walker = walker_start(thread); walker_next(&walker);) {
        if (!(walker.method->hints & HINT_SCOPED)) continue;
        for (int slot = 0; slot < walker.method->max_locals; slot++) {
            Value value;
            if (walker_read_slot(&walker, slot, &value) == T_REF && value.ref == scope) return true;
        }
    }
    return false;
}

static const Code *code_at_poll;

static bool is_code_at_poll(const Code *code) {
    return code == code_at_poll;
}

// A compiled loop may have checked the scope once, before it started. Frames that wait for a call check it again.
static void deoptimize_newest_frame(Thread *thread) {
    Walker walker = walker_start(thread);
    if (!walker_next(&walker) || !walker.is_compiled) return;
    code_at_poll = walker.compiled.code;
    compiled_frames_doom(&thread->stack, is_code_at_poll);
}

static Value close_scope(Value *args) {
    bool in_use = false;
    safepoint_begin();
    THREAD_EACH (thread) {
        in_use = in_use || is_accessing(thread, args[1].ref);
        deoptimize_newest_frame(thread);
    }
    safepoint_end();
    return (Value){.i = !in_use};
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
#define SCOPED_MEMORY_ACCESS "jdk/internal/misc/ScopedMemoryAccess"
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
    {SCOPED_MEMORY_ACCESS, "registerNatives", NULL, builtin_nothing},
    {SCOPED_MEMORY_ACCESS, "closeScope0", NULL, close_scope},
    {VECTOR_SUPPORT, "registerNatives", NULL, builtin_nothing},
    {VECTOR_SUPPORT, "getMaxLaneCount", NULL, max_lane_count},
    {0},
};
