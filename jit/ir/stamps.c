// Combining what is known of references.
#include "jit/ir/fold.h"
#include "runtime/classes/class.h"
#include "runtime/classes/known.h"

static bool holds_references(const Class *klass) {
    return class_is_array(klass) && klass->element_type == T_REF;
}

static const Class *innermost_component(const Class *klass) {
    while (holds_references(klass)) klass = klass->component;
    return klass;
}

bool class_is_leaf(const Class *klass) {
    klass = innermost_component(klass);
    return class_is_array(klass) || (klass->access & ACC_FINAL);
}

Stamp stamp_join(Stamp a, Stamp b) {
    bool is_non_null = a.is_non_null || b.is_non_null;
    // Of two unrelated types the first is kept, unless it is only an interface.
    bool prefers_b =
        b.klass && (!a.klass ||
                    (!a.is_exact && (b.is_exact || class_is_subtype(b.klass, a.klass) ||
                                     (class_is_interface(a.klass) && b.klass->super && !class_is_interface(b.klass)))));
    Stamp result = prefers_b ? b : a;
    result.is_non_null = is_non_null;
    return result;
}

Stamp stamp_meet(Stamp a, Stamp b) {
    Stamp result = {.is_non_null = a.is_non_null && b.is_non_null};
    if (!a.klass || !b.klass) return result;
    result.is_exact = a.is_exact && b.is_exact && a.klass == b.klass;
    result.klass = class_is_subtype(a.klass, b.klass) ? b.klass : a.klass;
    // The result must still say that it is an array, since loads of its elements may rest on that alone.
    if (holds_references(a.klass) && holds_references(b.klass) && !class_is_subtype(b.klass, result.klass))
        result.klass = known.arrays[T_REF];
    while (result.klass && !class_is_subtype(b.klass, result.klass)) result.klass = result.klass->super;
    return result;
}

Verdict stamp_is_instance(Stamp stamp, const Class *klass) {
    if (!stamp.klass) return klass->super || klass->is_primitive ? VERDICT_UNKNOWN : VERDICT_TRUE;
    if (class_is_subtype(stamp.klass, klass)) return VERDICT_TRUE;
    if (stamp.is_exact || class_is_leaf(stamp.klass)) return VERDICT_FALSE;
    // Without interfaces the types form a tree, in which unrelated ones share no instance.
    bool may_overlap = class_is_subtype(klass, stamp.klass) || class_is_interface(innermost_component(klass)) ||
                       class_is_interface(innermost_component(stamp.klass));
    return may_overlap ? VERDICT_UNKNOWN : VERDICT_FALSE;
}
