// Links invokedynamic and the calls of signature-polymorphic methods to the adapters that the library picks.
#include "base/flags.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/invoke/bootstrap.h"
#include "runtime/invoke/generated/generated.h"
#include "runtime/invoke/linkage.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#define LINK_FAILED ((LinkedCall){0})

Method *member_name_method(const Object *member_name) {
    const Object *resolved = object_get_ref(member_name, OFFSET(MemberName, method));
    return resolved ? OBJECT_FIELD(Method *const, resolved, OFFSET(ResolvedMethodName, vmtarget)) : NULL;
}

Method *method_handle_entry(const Object *method_handle) {
    const Object *form = object_get_ref(method_handle, OFFSET(MethodHandle, form));
    return member_name_method(object_get_ref(form, OFFSET(LambdaForm, vmentry)));
}

static Handle appendix_box_new(void) {
    return handle_new(array_new(known.arrays[T_REF], 1));
}

// Takes the library's answer, which is NULL if it threw, and ties it to the life of the calling class.
static LinkedCall adopt_adapter(Class *from, Object *member_name, Handle appendix_box) {
    if (!member_name) return LINK_FAILED;
    LinkedCall call = {.target = member_name_method(member_name)};
    Class *holder = call.target->holder;
    if (holder->layout.unloadable && !class_keep(from, handle_new(class_mirror(holder)))) return LINK_FAILED;
    if (!class_initialize(holder)) return LINK_FAILED;
    Handle appendix = handle_new(array_get_ref(*appendix_box, 0));
    if (appendix) call.appendix = class_keep(from, appendix);
    return exception_pending() ? LINK_FAILED : call;
}

LinkedCall linkage_call_site(Class *from, uint32_t index) {
    const LinkedCall generated = flags.GenerateCallSites ? generated_link(from, index) : LINK_FAILED;
    if (generated.target || exception_pending()) return generated;
    HANDLE_SCOPE;
    Handle appendix_box = appendix_box_new();
    if (!appendix_box) return LINK_FAILED;
    return adopt_adapter(from, bootstrap_run(from, index, appendix_box), appendix_box);
}

static LinkedCall link_in_library(Class *from, const Method *declaration, const Symbol *descriptor) {
    HANDLE_SCOPE;
    Handle appendix_box = appendix_box_new();
    if (!appendix_box) return LINK_FAILED;
    Handle name = handle_new(string_intern_symbol(declaration->name));
    if (!name) return LINK_FAILED;
    Handle type = handle_new(bootstrap_type(from, descriptor));
    Value adapter = call_static(known.MethodHandleNatives, "linkMethod",
                                "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;"
                                "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
                                handle_new(class_mirror(from)), REF_INVOKE_VIRTUAL,
                                handle_new(class_mirror(declaration->holder)), name, type, appendix_box);
    return adopt_adapter(from, adapter.ref, appendix_box);
}

// The method's own entry holds the declaration, so the link is cached in its NAME_AND_TYPE entry. That is enough of a
// key, because MethodHandle and VarHandle have no polymorphic name in common.
static _Atomic uint32_t *link_of(const Class *from, uint32_t index) {
    return &from->pool.entries[from->pool.entries[index].second].resolved;
}

LinkedCall linkage_peek_polymorphic_call(const Class *from, uint32_t index, const Method *declaration) {
    const LinkedCall *saved = (const LinkedCall *)(uintptr_t)*link_of(from, index);
    return saved ? *saved : (LinkedCall){linkage_intrinsic(declaration, pool_member_descriptor(&from->pool, index))};
}

LinkedCall linkage_polymorphic_call(Class *from, uint32_t index, Method *declaration) {
    _Atomic uint32_t *cache = link_of(from, index);
    if (!*cache) {
        const Symbol *descriptor = pool_member_descriptor(&from->pool, index);
        LinkedCall call = {.target = linkage_intrinsic(declaration, descriptor)};
        if (!call.target) call = link_in_library(from, declaration, descriptor);
        if (!call.target) return LINK_FAILED;
        LinkedCall *saved = meta_array(from->arena, LinkedCall, 1);
        *saved = call;
        uint32_t unlinked = 0;
        atomic_compare_exchange_strong(cache, &unlinked, (uint32_t)(uintptr_t)saved);
    }
    return *(const LinkedCall *)(uintptr_t)*cache;
}
