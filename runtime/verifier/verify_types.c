// Verification types: where they come from, and which may be assigned to which (JVMS 4.10.1.2).
#include "runtime/classfile/descriptor.h"
#include "runtime/verifier/checker.h"

static bool is_reference_descriptor(const char *descriptor) {
    return *descriptor == 'L' || *descriptor == '[';
}

VerifyType vt_of_descriptor(Checker *checker, const char *descriptor) {
    if (is_reference_descriptor(descriptor)) return vt_named(descriptor_class_name(&checker->symbols, descriptor));
    return type_widened(descriptor_type(*descriptor));
}

// Classes are loaded only when names cannot settle the matter, and the target first: programs rely on both, to refer
// to classes that may be absent.
static bool is_name_assignable(Checker *checker, VerifyType from, VerifyType to) {
    while (from != to && vt_is_array(from) && vt_is_array(to)) {
        const char *from_element = vt_name(from)->text + 1, *to_element = vt_name(to)->text + 1;
        if (!is_reference_descriptor(from_element) || !is_reference_descriptor(to_element)) return false;
        from = vt_of_descriptor(checker, from_element);
        to = vt_of_descriptor(checker, to_element);
    }
    if (from == to || to == VT_CLASS("java/lang/Object")) return true;
    if (vt_is_array(to)) return false;
    const Hierarchy *hierarchy = checker->hierarchy;
    bool is_interface = checker_answer(checker, hierarchy->is_interface(checker->klass, vt_name(to)));
    if (vt_is_array(from)) return to == VT_CLASS("java/lang/Cloneable") || to == VT_CLASS("java/io/Serializable");
    // Whether an object implements an interface is checked when it is used.
    return is_interface || checker_answer(checker, hierarchy->is_subclass(checker->klass, vt_name(from), vt_name(to)));
}

bool vt_is_assignable(Checker *checker, VerifyType from, VerifyType to) {
    if (from == to || to == VT_TOP) return true;
    if (to == VT_ANY_REFERENCE) return from >= VT_NULL;
    if (!vt_is_named(to)) return false;
    return from == VT_NULL || (vt_is_named(from) && is_name_assignable(checker, from, to));
}

PoolTag vt_check_pool_entry(Checker *checker, int index, uint32_t tags) {
    const Pool *pool = &checker->klass->pool;
    if (index == 0 || (uint32_t)index >= pool->count)
        checker_reject(checker, "Illegal constant pool index %d in class %s", index, checker->klass->name->text);
    if (!(tags >> pool->tags[index] & 1))
        checker_reject(checker, "Illegal type at constant pool entry %d in class %s", index,
                       checker->klass->name->text);
    return pool->tags[index];
}

VerifyType vt_of_class_entry(Checker *checker, int index) {
    vt_check_pool_entry(checker, index, 1 << POOL_CLASS);
    return vt_named(pool_symbol(&checker->klass->pool, index));
}

const Signature *vt_parse_signature(Checker *checker, Arena *arena, const Symbol *descriptor) {
    bool is_method = descriptor->text[0] == '(';
    int slots = is_method ? descriptor_parameter_slots(descriptor) : 0;
    Signature *signature = arena_allocate(arena, sizeof *signature + slots * sizeof(VerifyType));
    signature->slots = slots;
    const char *next = descriptor->text;
    if (is_method) {
        for (next++; *next != ')'; next = descriptor_skip(next))
            signature->parameters[signature->count++] = vt_of_descriptor(checker, next);
        next++;
    }
    signature->result = vt_of_descriptor(checker, next);
    return signature;
}

const Signature *vt_member_signature(Checker *checker, int index) {
    const Pool *pool = &checker->klass->pool;
    int descriptor = pool->entries[pool->entries[index].second].second;
    if (!checker->signatures[descriptor])
        checker->signatures[descriptor] =
            vt_parse_signature(checker, &checker->class_arena, pool_symbol(pool, descriptor));
    return checker->signatures[descriptor];
}

void vt_append(Text *text, VerifyType type) {
    static const char *const names[VT_UNINITIALIZED] = {
        [VT_TOP] = "top",
        [VT_ANY_REFERENCE] = "reference type",
        [T_INT] = "integer",
        [T_LONG] = "long",
        [T_FLOAT] = "float",
        [T_DOUBLE] = "double",
        [VT_SECOND_HALF] = "half of a long or double",
        [VT_NULL] = "null",
        [VT_UNINITIALIZED_THIS] = "uninitializedThis",
    };
    if (vt_is_named(type))
        text_printf(text, "'%s'", vt_name(type)->text);
    else if (type >= VT_UNINITIALIZED)
        text_printf(text, "uninitialized %d", (int)(type - VT_UNINITIALIZED));
    else
        text_append(text, names[type]);
}
