// The natives of java.lang.invoke.
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/code/assumptions.h"
#include "runtime/invoke/bootstrap.h"
#include "runtime/objects/strings.h"
#include "src/library/builtins.h"
#include "src/library/member_name.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

// init(MemberName, Object reflected). The library handles a polymorphic method, which is left unresolved.
static Value natives_init(Value *args) {
    const Object *reflected = args[1].ref;
    if (object_class(reflected) == known.ReflectField) {
        member_name_set_field(args[0].ref, reflection_field(reflected), false);
        return NO_VALUE;
    }
    Method *method = reflection_method(reflected);
    if (!method_is_signature_polymorphic(method)) member_name_set_method(&args[0].ref, method, method->holder, false);
    return NO_VALUE;
}

static Value natives_expand(Value *args) {
    member_name_expand(&args[0].ref);
    return NO_VALUE;
}

// The mode of the public lookup, whose class is only nominal and must not gain loader constraints.
#define LOOKUP_UNCONDITIONAL 0x20

// resolve(MemberName, Class caller, int lookupMode, boolean speculative)
static Value natives_resolve(Value *args) {
    HANDLE_SCOPE;
    Class *caller = args[1].ref && args[2].i != LOOKUP_UNCONDITIONAL ? mirror_class(args[1].ref) : NULL;
    return member_name_resolve(&args[0].ref, caller, args[3].i) ? args[0] : NO_VALUE;
}

// The bits of getMembers' flags that widen the search.
enum { SEARCH_SUPERCLASSES = 0x100000, SEARCH_INTERFACES = 0x200000 };

typedef struct {
    const Symbol *name, *descriptor; // NULL matches any.
    int32_t wanted;
    int32_t position; // Where the next match goes. It is negative while matches are skipped.
    Handle results;
} MemberSearch;

// Counts a match, and returns the MemberName to store it in if there is one.
static Handle search_match(MemberSearch *search, int32_t kind, const Symbol *name, const Symbol *descriptor) {
    if (!(search->wanted & kind) || (search->name && search->name != name)) return NULL;
    if (search->descriptor && search->descriptor != descriptor) return NULL;
    int32_t position = search->position++;
    if (position < 0 || position >= array_length(*search->results)) return NULL;
    return handle_new(array_get_ref(*search->results, position));
}

static void search_members(MemberSearch *search, Class *klass) {
    for (uint32_t i = 0; i < klass->field_count; i++) {
        Field *field = &klass->fields[i];
        if (field->hints & HINT_INJECTED) continue;
        Handle result = search_match(search, MEMBER_IS_FIELD, field->name, field->descriptor);
        if (result) member_name_set_field(*result, field, false);
    }
    for (uint32_t i = 0; i < klass->method_count && !exception_pending(); i++) {
        Method *method = &klass->methods[i];
        int32_t kind = method->name == SYMBOL("<init>") ? MEMBER_IS_CONSTRUCTOR : MEMBER_IS_METHOD;
        if (kind == MEMBER_IS_METHOD && method->name->text[0] == '<') continue;
        Handle result = search_match(search, kind, method->name, method->descriptor);
        if (result) member_name_set_method(result, method, klass, false);
    }
    if (search->wanted & SEARCH_SUPERCLASSES && klass->super && !class_is_interface(klass)) {
        search_members(search, klass->super);
    }
    if (!(search->wanted & SEARCH_INTERFACES)) return;
    for (uint32_t i = 0; i < klass->interface_count; i++) search_members(search, klass->interfaces[i]);
}

// getMembers(Class, String name, String descriptor, int flags, Class caller, int skip, MemberName[] results)
static Value natives_get_members(Value *args) {
    HANDLE_SCOPE;
    MemberSearch search = {.name = args[1].ref ? string_to_symbol(args[1].ref) : NULL,
                           .descriptor = args[2].ref ? string_to_symbol(args[2].ref) : NULL,
                           .wanted = args[3].i,
                           .position = -args[5].i,
                           .results = &args[6].ref};
    Class *klass = mirror_class(args[0].ref);
    if (class_link(klass)) search_members(&search, klass);
    return (Value){.i = MAX(search.position, 0)};
}

static const Field *resolved_field(const Object *member_name) {
    const Field *field = member_name_field(member_name);
    if (!field) throw_new("InternalError", "mname not resolved");
    return field;
}

static Value natives_field_offset(Value *args) {
    const Field *field = resolved_field(args[0].ref);
    return (Value){.j = field ? field->offset : 0};
}

static Value natives_static_field_base(Value *args) {
    const Field *field = resolved_field(args[0].ref);
    return (Value){.ref = field ? class_mirror(field->holder) : NULL};
}

// For the library's assertions: a field's offset and class, or a method's table index and its MemberName.
static Value natives_member_vm_info(Value *args) {
    HANDLE_SCOPE;
    const Field *field = member_name_field(args[0].ref);
    const Method *method = member_name_method(args[0].ref);
    ReferenceKind kind = member_name_kind(args[0].ref);
    Value index = {.j = NO_TABLE_INDEX};
    if (field) index.j = field->offset;
    if (method && (kind == REF_INVOKE_VIRTUAL || kind == REF_INVOKE_INTERFACE)) index.j = method->table_index;
    Handle info = handle_new(array_new(known.arrays[T_REF], 2));
    if (!info || !store_element(info, 0, box_new(T_LONG, index))) return NO_VALUE;
    array_set_ref(*info, 1, field ? class_mirror(field->holder) : args[0].ref);
    return (Value){.ref = *info};
}

static Value natives_set_call_site_target(Value *args) {
    object_set_ref(args[0].ref, OFFSET(CallSite, target), args[1].ref);
    atomic_thread_fence(memory_order_seq_cst);
    assumption_broken(ASSUME_CALL_SITE_TARGET, object_hash(args[0].ref), NULL);
    return NO_VALUE;
}

// The library numbers the other parts of a bootstrap call before its static arguments.
enum { PART_METHOD = -4, PART_NAME, PART_TYPE, PART_ARGUMENT_COUNT };

static Object *bootstrap_part(Class *caller, uint32_t index, int32_t part, bool resolve, Object *if_unresolved) {
    const Pool *pool = &caller->pool;
    const BootstrapMethod *bootstrap = &pool->bootstraps[pool->entries[index].first];
    switch (part) {
    case PART_METHOD: return bootstrap_argument(caller, bootstrap->method_handle);
    case PART_NAME: return string_intern_symbol(pool_member_name(pool, index));
    case PART_TYPE: return bootstrap_type(caller, pool_member_descriptor(pool, index));
    case PART_ARGUMENT_COUNT: return box_new(T_INT, (Value){.i = bootstrap->argument_count});
    default: break;
    }
    if (part < 0 || part >= bootstrap->argument_count) {
        throw_new("LinkageError", "bad BSM argument range");
        return NULL;
    }
    Value unused;
    if (!resolve && !constant_peek(caller, bootstrap->arguments[part], &unused)) return if_unresolved;
    return bootstrap_argument(caller, bootstrap->arguments[part]);
}

// copyOutBootstrapArguments(Class caller, int[] {count, pool index}, int start, int end, Object[] buffer, int position,
//                           boolean resolve, Object ifUnresolved)
static Value natives_copy_bootstrap_arguments(Value *args) {
    Class *caller = mirror_class(args[0].ref);
    uint32_t index = array_length(args[1].ref) == 2 ? ARRAY_ELEMENTS(uint32_t, args[1].ref)[1] : 0;
    PoolTag tag = index < caller->pool.count ? caller->pool.tags[index] : POOL_UNUSED;
    int32_t start = args[2].i, end = args[3].i, position = args[5].i;
    if ((tag != POOL_DYNAMIC && tag != POOL_INVOKE_DYNAMIC) || position < 0 ||
        (int64_t)end - start > array_length(args[4].ref) - position) {
        throw_new("InternalError", "bad index info");
        return NO_VALUE;
    }
    for (int32_t part = start; part < end; part++) {
        if (!store_element(&args[4].ref, position++, bootstrap_part(caller, index, part, args[6].i, args[7].ref)))
            break;
    }
    return NO_VALUE;
}

// Bytecode reaches the polymorphic methods through linkage, so only reflection and JNI come here.
static Value refuse_reflective_call(const char *name) {
    throw_new("UnsupportedOperationException", "MethodHandle.%s cannot be invoked reflectively", name);
    return NO_VALUE;
}

static Value handle_invoke(Value *args) {
    return refuse_reflective_call("invoke");
}

static Value handle_invoke_exact(Value *args) {
    return refuse_reflective_call("invokeExact");
}

Value builtin_access_mode(Value *args) {
    throw_new("UnsupportedOperationException", "VarHandle access mode methods cannot be invoked reflectively");
    return NO_VALUE;
}

#define NATIVES "java/lang/invoke/MethodHandleNatives"

const BuiltinEntry method_handle_builtins[] = {
    {NATIVES, "registerNatives", NULL, builtin_nothing},
    {NATIVES, "init", NULL, natives_init},
    {NATIVES, "expand", NULL, natives_expand},
    {NATIVES, "resolve", NULL, natives_resolve},
    {NATIVES, "getMembers", NULL, natives_get_members},
    {NATIVES, "objectFieldOffset", NULL, natives_field_offset},
    {NATIVES, "staticFieldOffset", NULL, natives_field_offset},
    {NATIVES, "staticFieldBase", NULL, natives_static_field_base},
    {NATIVES, "getMemberVMInfo", NULL, natives_member_vm_info},
    {NATIVES, "setCallSiteTargetNormal", NULL, natives_set_call_site_target},
    {NATIVES, "setCallSiteTargetVolatile", NULL, natives_set_call_site_target},
    {NATIVES, "copyOutBootstrapArguments", NULL, natives_copy_bootstrap_arguments},
    // The VM keeps nothing in a call site's context, and lists no constants for the library to cross-check.
    {NATIVES, "clearCallSiteContext", NULL, builtin_nothing},
    {NATIVES, "getNamedCon", NULL, builtin_nothing},
    {"java/lang/invoke/MethodHandle", "invoke", NULL, handle_invoke},
    {"java/lang/invoke/MethodHandle", "invokeExact", NULL, handle_invoke_exact},
    {0},
};
