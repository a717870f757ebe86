// The VM's records of a restored boot layer, which are made by repeating the calls that the training process saw.
#include "runtime/classes/known.h"
#include "runtime/classes/module.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "src/entry.h"
#include "src/snapshot/group.h"
#include "src/snapshot/snapshot.h"

static VEC(ModuleCall) noted; // With global handles.
static bool is_packed;
// An Object[] with the arguments of each call, and last a byte[] of their kinds.
static Handle restored;

static void make_call(const ModuleCall *call) {
    const Handle *arguments = call->arguments;
    switch (call->kind) {
    case MODULE_DEFINE:
    case MODULE_DEFINE_OPEN:
        module_define(arguments[0], call->kind == MODULE_DEFINE_OPEN, arguments[1], arguments[2], arguments[3]);
        break;
    case MODULE_READ: module_add_reads(arguments[0], arguments[1]); break;
    case MODULE_EXPORT: module_add_exports(arguments[0], arguments[1], EXPORT_TO_MODULE, arguments[2]); break;
    case MODULE_EXPORT_TO_ALL: module_add_exports(arguments[0], arguments[1], EXPORT_TO_ALL, NULL); break;
    case MODULE_EXPORT_TO_UNNAMED: module_add_exports(arguments[0], arguments[1], EXPORT_TO_ALL_UNNAMED, NULL);
    }
}

void snapshot_call_modules(ModuleCall call) {
    make_call(&call);
    if (!cache_is_training() || is_packed || exception_pending()) return;
    for (int i = 0; i < MODULE_CALL_ARGUMENTS; i++)
        call.arguments[i] = handle_get(call.arguments[i]) ? global_handle_new(*call.arguments[i]) : NULL;
    vec_push(&noted, call);
}

Object *module_calls_pack(void) {
    HANDLE_SCOPE;
    is_packed = true;
    const int32_t count = (int32_t)noted.count;
    Handle kinds = handle_new(array_new(known.arrays[T_BYTE], count));
    Object *packed = kinds ? array_new(known.arrays[T_REF], (count * MODULE_CALL_ARGUMENTS) + 1) : NULL;
    if (!packed) return NULL;
    int32_t position = 0;
    VEC_EACH (call, &noted) {
        ARRAY_ELEMENTS(ModuleCallKind, *kinds)[call - noted.items] = call->kind;
        for (int i = 0; i < MODULE_CALL_ARGUMENTS; i++)
            array_set_ref(packed, position++, handle_get(call->arguments[i]));
    }
    array_set_ref(packed, position, *kinds);
    return packed;
}

void module_calls_keep(Handle packed) {
    restored = global_handle_new(*packed);
}

// The library calls this, once, if it finds that it has a boot layer already.
EXPORT void JVM_DefineArchivedModules(JNIEnv *env, jobject platform_loader, jobject system_loader) {
    ENTER_VM;
    if (!restored) {
        throw_new("IllegalStateException", "There are no archived modules to define");
        return;
    }
    const int32_t last = array_length(*restored) - 1;
    for (int32_t position = 0; position < last && !exception_pending();) {
        HANDLE_SCOPE;
        const ModuleCallKind *kinds = ARRAY_ELEMENTS(ModuleCallKind, array_get_ref(*restored, last));
        ModuleCall call = {kinds[position / MODULE_CALL_ARGUMENTS]};
        for (int i = 0; i < MODULE_CALL_ARGUMENTS; i++)
            call.arguments[i] = handle_new(array_get_ref(*restored, position++));
        make_call(&call);
    }
    global_handle_free(restored);
    restored = NULL;
}
