// Calls from C functions to method handles.
//
// An upcall's address is that of a thunk. Thunks are all alike and come a page at a time, each with a page of data
// after it, so no page is written once it is executable.
#include "base/pages.h"
#include "runtime/interpreter/call.h"
#include "runtime/invoke/linkage.h"
#include "src/boot/boot.h"
#include "src/entry.h"
#include "src/foreign/call_x86_64.h"
#include "src/foreign/foreign.h"
#include "src/library/results.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(THUNK_DATA_DISTANCE == PAGE_BYTES, "a page of data follows a page of thunks");

typedef struct Upcall {
    Handle target;
    CResult result;
    int32_t argument_count;
    int32_t places[];
} Upcall;

typedef struct {
    Upcall *upcall; // NULL if the thunk is free.
    void (*entry)(void);
} ThunkData;

_Static_assert(sizeof(ThunkData) == THUNK_BYTES, "each thunk is as far from its data as the others");

static pthread_mutex_t thunks_mutex = PTHREAD_MUTEX_INITIALIZER;
static VEC(char *) free_thunks;

static ThunkData *data_of(char *thunk) {
    return (ThunkData *)(thunk + THUNK_DATA_DISTANCE);
}

static bool add_thunks(void) {
    char *page = pages_allocate(2 * PAGE_BYTES);
    if (!page) return false;
    for (char *thunk = page; thunk < page + PAGE_BYTES; thunk += THUNK_BYTES)
        memcpy(thunk, c_upcall_thunk, THUNK_BYTES);
    if (mprotect(page, PAGE_BYTES, PROT_READ | PROT_EXEC) != 0) {
        pages_release(page, 2 * PAGE_BYTES);
        return false;
    }
    for (char *thunk = page; thunk < page + PAGE_BYTES; thunk += THUNK_BYTES) vec_push(&free_thunks, thunk);
    return true;
}

// Takes the method handle, the ABI and the storages. It returns zero if there is no memory.
static Value make_upcall(Value *args) {
    pthread_mutex_lock(&thunks_mutex);
    char *thunk = free_thunks.count || add_thunks() ? vec_pop(&free_thunks) : NULL;
    pthread_mutex_unlock(&thunks_mutex);
    if (!thunk) return NO_VALUE;

    const Object *call = args[2].ref, *storages = object_get_ref(call, OFFSET_IN(call, argRegs));
    Upcall *upcall = memory_zeroed(sizeof(Upcall) + (array_length(storages) * sizeof *upcall->places));
    upcall->target = global_handle_new(args[0].ref);
    upcall->result = c_result_of(object_get_ref(call, OFFSET_IN(call, retRegs)));
    upcall->argument_count = array_length(storages);
    for (int32_t i = 0; i < upcall->argument_count; i++)
        upcall->places[i] = c_argument_place(array_get_ref(storages, i));
    *data_of(thunk) = (ThunkData){upcall, c_upcall_entry};
    return (Value){.j = (intptr_t)thunk};
}

static Value free_upcall(Value *args) {
    char *thunk = (char *)args[0].j;
    Upcall *upcall = data_of(thunk)->upcall;
    data_of(thunk)->upcall = NULL;
    global_handle_free(upcall->target);
    free(upcall);
    pthread_mutex_lock(&thunks_mutex);
    vec_push(&free_thunks, thunk);
    pthread_mutex_unlock(&thunks_mutex);
    return (Value){.j = true};
}

static pthread_key_t detach_key;

static void detach(void *unused) {
    java_vm->DetachCurrentThread(&java_vm);
}

static void make_detach_key(void) {
    CHECK(pthread_key_create(&detach_key, detach) == 0);
}

// A thread that C code started becomes a daemon at its first upcall, and stays one until it ends.
static void attach(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_detach_key);
    void *env = NULL;
    if (java_vm->AttachCurrentThreadAsDaemon(&java_vm, &env, NULL) != JNI_OK) {
        // Once the VM has stopped, no daemon runs Java code again.
        while (boot_has_stopped()) pause();
        fatal("could not attach a thread for an upcall");
    }
    pthread_setspecific(detach_key, env);
}

// The library ends the process if the program's method throws. This is for errors on the way there.
static _Noreturn void fail(void) {
    HANDLE_SCOPE;
    fatal("an upcall failed with %s", class_external_name(object_class(exception_take())));
}

// The Upcall may be freed by the method that it runs.
static void call_target(const Upcall *upcall, Value *places) {
    const CResult result = upcall->result;
    Value buffer[2 * COUNT_OF(result.places)];
    Value arguments[1 + upcall->argument_count];
    arguments[0].ref = *upcall->target;
    for (int32_t i = 0; i < upcall->argument_count; i++)
        arguments[1 + i] =
            upcall->places[i] == C_RESULT_BUFFER ? (Value){.j = (intptr_t)buffer} : places[upcall->places[i]];
    const Value value = call_method(method_handle_entry(arguments[0].ref), arguments);
    if (exception_pending()) fail();
    // A function that returns a struct in memory must give back the address that it got.
    places[C_INTEGER_RESULTS] = places[C_INTEGERS];
    for (int i = 0; i < result.count; i++)
        places[result.places[i]] = result.count == 1 ? value : buffer[result.buffer_words[i]];
}

void upcall_run(const Upcall *upcall, Value *places) {
    if (!upcall) fatal("an upcall stub was called after its arena was closed");
    if (!thread_current()) attach();
    Thread *thread = thread_current();
    if (!thread->is_safe) fatal("an upcall was made from a critical function");
    ENTER_VM;
    HANDLE_SCOPE;
    // JNI code may have left one.
    Handle pending = handle_new(exception_take());
    const bool was_in_native = thread->in_native;
    thread->in_native = false;
    call_target(upcall, places);
    thread->in_native = was_in_native;
    thread->exception = handle_get(pending);
}

#define UPCALL_LINKER "jdk/internal/foreign/abi/UpcallLinker"
#define UPCALL_STUBS "jdk/internal/foreign/abi/UpcallStubs"

const BuiltinEntry upcall_builtins[] = {
    {UPCALL_LINKER, "registerNatives", NULL, builtin_nothing},
    {UPCALL_LINKER, "makeUpcallStub", NULL, make_upcall},
    {UPCALL_STUBS, "registerNatives", NULL, builtin_nothing},
    {UPCALL_STUBS, "freeUpcallStub0", NULL, free_upcall},
    {0},
};
