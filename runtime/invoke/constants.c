// The values that `ldc` loads. An entry's `resolved` is an index for class_kept, or one of the marks below.
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/interpreter/call.h"
#include "runtime/invoke/bootstrap.h"
#include "runtime/invoke/linkage.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#define RESOLVED_TO_NULL UINT32_MAX
#define RESOLUTION_FAILED (UINT32_MAX - 1)

static bool check_reference_tag(Class *from, uint32_t member, const Class *holder) {
    PoolTag tag = from->pool.tags[member];
    if (tag == POOL_FIELD || (tag == POOL_INTERFACE_METHOD) == class_is_interface(holder)) return true;
    static const char *const tag_names[] = {"CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"};
    throw_new("IncompatibleClassChangeError",
              "Inconsistent constant pool data in classfile for class %s. Method '%s%s' at index %u is %s and should "
              "be %s",
              class_external_name(holder), pool_member_name(&from->pool, member)->text,
              pool_member_descriptor(&from->pool, member)->text, member, tag_names[!class_is_interface(holder)],
              tag_names[class_is_interface(holder)]);
    return false;
}

// A member is resolved before the classes in its type are (JVMS 5.4.3.5), but the library needs the type to resolve it.
static void prefer_missing_member(const Pool *pool, uint32_t member, const Class *holder) {
    const Symbol *name = pool_member_name(pool, member), *descriptor = pool_member_descriptor(pool, member);
    bool is_field = pool->tags[member] == POOL_FIELD;
    if (!exception_pending_is(known.LinkageError)) return;
    if (is_field ? class_find_field(holder, name, descriptor) != NULL
                 : class_find_method(holder, name, descriptor) != NULL)
        return;
    exception_take();
    if (is_field) {
        throw_no_such_field(holder, name, descriptor);
    } else {
        throw_new("NoSuchMethodError", "%s", name->text);
    }
}

static Object *method_handle_new(Class *from, uint32_t index) {
    const Pool *pool = &from->pool;
    int32_t kind = pool->entries[index].first;
    uint32_t member = pool->entries[index].second;
    const Class *holder = resolve_class(from, pool->entries[member].first);
    if (!holder || !check_reference_tag(from, member, holder)) return NULL;
    Handle name = handle_new(string_intern_symbol(pool_member_name(pool, member)));
    if (!name) return NULL;
    Handle type = handle_new(bootstrap_type(from, pool_member_descriptor(pool, member)));
    if (!type) {
        prefer_missing_member(pool, member, holder);
        return NULL;
    }
    return call_static(known.MethodHandleNatives, "linkMethodHandleConstant",
                       "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)"
                       "Ljava/lang/invoke/MethodHandle;",
                       handle_new(class_mirror(from)), kind, handle_new(class_mirror(holder)), name, type)
        .ref;
}

// The parts of a concatenation's recipe are no literals, so the program may still intern its own copy of one.
static Object *literal_new(const Class *from, const Symbol *text) {
    return from->is_hidden && from->is_magic ? string_from_utf8(text->text, text->length) : string_intern_symbol(text);
}

static Object *constant_new(Class *from, uint32_t index) {
    switch (from->pool.tags[index]) {
    case POOL_STRING: return literal_new(from, pool_symbol(&from->pool, index));
    case POOL_METHOD_TYPE: return bootstrap_type(from, pool_symbol(&from->pool, index));
    case POOL_METHOD_HANDLE: return method_handle_new(from, index);
    case POOL_DYNAMIC: return bootstrap_run(from, index, NULL);
    default: UNREACHABLE();
    }
}

// Returns what the entry's `resolved` should be, or 0 after an error that a later attempt may not meet.
static uint32_t attempt_resolution(Class *from, uint32_t index) {
    HANDLE_SCOPE;
    Handle constant = handle_new(constant_new(from, index));
    if (!exception_pending()) return constant ? class_keep(from, constant) : RESOLVED_TO_NULL;
    if (!exception_pending_is(known.LinkageError)) return 0;
    resolution_record_failure(from, index);
    return exception_pending_is(known.LinkageError) ? RESOLUTION_FAILED : 0;
}

static Value resolved_value(const Class *from, uint32_t index, uint32_t resolved) {
    if (resolved == RESOLVED_TO_NULL) return NO_VALUE;
    Value value = {.ref = class_kept(from, resolved)};
    if (from->pool.tags[index] != POOL_DYNAMIC) return value;
    if (descriptor_type(pool_member_descriptor(&from->pool, index)->text[0]) == T_REF) return value;
    Value unboxed = NO_VALUE;
    box_read(value.ref, &unboxed);
    return unboxed;
}

static bool is_number(PoolTag tag) {
    return tag >= POOL_INTEGER && tag <= POOL_DOUBLE;
}

Value constant_resolve(Class *from, uint32_t index) {
    PoolEntry *entry = &from->pool.entries[index];
    if (is_number(from->pool.tags[index])) return entry->number;
    if (from->pool.tags[index] == POOL_CLASS) {
        const Class *klass = resolve_class(from, index);
        return (Value){.ref = klass ? class_mirror(klass) : NULL};
    }

    uint32_t resolved = entry->resolved;
    if (!resolved) {
        uint32_t outcome = attempt_resolution(from, index);
        if (!outcome) return NO_VALUE;
        // Racing threads all take the first outcome, whether it is a value or a failure.
        if (atomic_compare_exchange_strong(&entry->resolved, &resolved, outcome)) {
            return outcome == RESOLUTION_FAILED ? NO_VALUE : resolved_value(from, index, outcome);
        }
        exception_take();
    }
    if (resolved != RESOLUTION_FAILED) return resolved_value(from, index, resolved);
    resolution_rethrow_failure(from, index);
    return NO_VALUE;
}

bool constant_peek(Class *from, uint32_t index, Value *value) {
    const PoolEntry *entry = &from->pool.entries[index];
    if (is_number(from->pool.tags[index])) {
        *value = entry->number;
        return true;
    }
    if (from->pool.tags[index] == POOL_CLASS) {
        const Class *klass = resolve_class_quietly(from, index);
        if (klass) value->ref = class_mirror(klass);
        return klass != NULL;
    }
    uint32_t resolved = entry->resolved;
    if (!resolved || resolved == RESOLUTION_FAILED) return false;
    *value = resolved_value(from, index, resolved);
    return true;
}

bool constant_foresee(Class *from, uint32_t index, Value *value) {
    if (constant_peek(from, index, value)) return true;
    if (from->pool.tags[index] != POOL_STRING || string_is_contested(pool_symbol(&from->pool, index))) return false;
    *value = constant_resolve(from, index);
    return !exception_take();
}
