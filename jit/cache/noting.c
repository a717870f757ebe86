// Collects the premises of a compile.
#include "jit/cache/premises.h"

#include "jit/compilation.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/objects/objects.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool is_noting(const Compilation *compilation) {
    return compilation->premises.is_wanted && !compilation->premises.is_incomplete;
}

void premises_give_up(Compilation *compilation) {
    compilation->premises.is_incomplete = true;
}

static uint32_t give_up(Compilation *compilation) {
    premises_give_up(compilation);
    return 0;
}

static uint32_t add_premise(Compilation *compilation, PremiseKind kind, int mode, uint32_t subject, size_t place,
                            uint64_t value) {
    Premises *premises = &compilation->premises;
    const Premise premise = {kind, (uint8_t)mode, (uint16_t)subject, (uint32_t)place, value};
    if (premise.subject != subject || premise.place != place || premises->list.count == UINT16_MAX)
        return give_up(compilation);
    MapEntry *entry = map_insert(&premises->noted, XXH3_64bits(&premise, sizeof premise) | 1);
    if (!entry->value) entry->value = 1 + vec_push(&premises->list, premise);
    return entry->value - 1;
}

static uint32_t note_finder(Compilation *compilation, const void *address, uint32_t premise) {
    map_insert(&compilation->premises.finders, (uintptr_t)address)->value = premise + 1;
    return premise;
}

static const MapEntry *finder_of(const Compilation *compilation, const void *address) {
    return map_find(&compilation->premises.finders, (uintptr_t)address);
}

uint32_t premises_name_class(Compilation *compilation, const Class *klass) {
    const MapEntry *finder = finder_of(compilation, klass);
    if (finder) return finder->value - 1;
    if (!klass->fingerprint) return give_up(compilation);
    return note_finder(compilation, klass,
                       add_premise(compilation, PREMISE_CLASS, CLASS_LOADED, 0, 0, klass->fingerprint));
}

uint32_t premises_name_method(Compilation *compilation, const Method *method) {
    const MapEntry *finder = finder_of(compilation, method);
    if (finder) return finder->value - 1;
    if (!method_fingerprint(method)) return give_up(compilation);
    const uint32_t holder = premises_name_class(compilation, method->holder);
    const uint32_t premise = add_premise(compilation, PREMISE_METHOD, 0, holder, method - method->holder->methods, 0);
    return note_finder(compilation, method, premise);
}

uint32_t premises_name_address(Compilation *compilation, uintptr_t address) {
    const MapEntry *finder = finder_of(compilation, (const void *)address);
    if (finder) return finder->value - 1;
    if (address < (uintptr_t)__ehdr_start || address >= (uintptr_t)_end) return give_up(compilation);
    const uint32_t premise = add_premise(compilation, PREMISE_LIBRARY, 0, 0, 0, address - (uintptr_t)__ehdr_start);
    return note_finder(compilation, (const void *)address, premise);
}

bool premises_class_is(Compilation *compilation, const Class *klass, ClassState state) {
    if (!class_state_is(klass, state)) return false;
    const uint32_t index = is_noting(compilation) ? premises_name_class(compilation, klass) : 0;
    Premise *list = compilation->premises.list.items;
    if (is_noting(compilation)) list[index].mode = MAX(list[index].mode, state);
    return true;
}

// Between two classes of the JDK's boot loader, resolution gives the same in every run.
static bool is_settled(const Class *from, const Class *klass) {
    klass = class_innermost(klass);
    return klass == from || klass->is_primitive ||
           (from->loader == boot_loader && from->is_local && klass->loader == boot_loader && klass->is_local);
}

void premises_note_class_entry(Compilation *compilation, Class *from, uint32_t index, Class *klass) {
    if (!is_noting(compilation)) return;
    const uint32_t found = premises_name_class(compilation, klass);
    if (!is_settled(from, klass))
        add_premise(compilation, PREMISE_CLASS_ENTRY, 0, premises_name_class(compilation, from), index, found);
}

// The class's fingerprint decides which member is found. That leaves access and loader constraints.
void premises_note_member_entry(Compilation *compilation, Method *from, uint32_t index, Opcode opcode) {
    if (!is_noting(compilation)) return;
    Class *holder = from->holder;
    const uint32_t class_index = holder->pool.entries[index].first;
    Class *referenced = resolve_class_quietly(holder, class_index);
    premises_note_class_entry(compilation, holder, class_index, referenced);
    if (holder->loader != boot_loader || !is_settled(holder, referenced))
        add_premise(compilation, PREMISE_MEMBER_ENTRY, opcode, premises_name_method(compilation, from), index, 0);
}

void premises_note_visible(Compilation *compilation, Class *from, Class *klass) {
    if (!klass || !is_noting(compilation) || class_is_interface(klass)) return;
    const Class *innermost = class_innermost(klass);
    if (innermost->is_primitive) return;
    const uint32_t found = premises_name_class(compilation, innermost);
    if (!is_settled(from, innermost) && !class_name_is_reserved(innermost->name))
        add_premise(compilation, PREMISE_VISIBLE, 0, premises_name_class(compilation, from), 0, found);
}

// Returns the object's entry in `origins`, or NULL for null.
static MapEntry *note_object(Compilation *compilation, PremiseKind kind, uint32_t subject, size_t place,
                             Object *object) {
    const uint64_t index = object ? compilation_add_object(compilation, object) : NO_OBJECT;
    add_premise(compilation, kind, T_REF, subject, place, index);
    if (!object) return NULL;
    const Class *klass = object_class(object);
    if (klass != known.Class) {
        const size_t length = class_is_array(klass) ? array_length(object) : 0;
        add_premise(compilation, PREMISE_SHAPE, 0, index, length, premises_name_class(compilation, klass));
    }
    return map_insert(&compilation->premises.origins, index + 1);
}

static const MapEntry *origin_of(Compilation *compilation, Object *object) {
    return map_find(&compilation->premises.origins, compilation_add_object(compilation, object) + 1);
}

// The index of an object that some premise has found already.
static uint32_t name_object(Compilation *compilation, Object *object) {
    const uint32_t index = compilation_add_object(compilation, object);
    return map_find(&compilation->premises.origins, index + 1) ? index : give_up(compilation);
}

void premises_note_linked_call(Compilation *compilation, Method *caller, int bci, LinkedCall call) {
    if (!is_noting(compilation)) return;
    const uint32_t site = premises_name_method(compilation, caller);
    if (call.target->kind >= METHOD_INVOKE_BASIC) {
        note_finder(compilation, call.target, add_premise(compilation, PREMISE_CALL_TARGET, 0, site, bci, NO_OBJECT));
        return;
    }
    add_premise(compilation, PREMISE_CALL_TARGET, 0, site, bci, premises_name_method(compilation, call.target));
    note_object(compilation, PREMISE_APPENDIX, site, bci,
                call.appendix ? class_kept(caller->holder, call.appendix) : NULL);
}

void premises_note_constant(Compilation *compilation, Class *from, uint32_t index, BasicType type, Value value) {
    const PoolTag tag = from->pool.tags[index];
    if (!is_noting(compilation) || (type != T_REF && tag != POOL_DYNAMIC)) return;
    const uint32_t holder = premises_name_class(compilation, from);
    if (type != T_REF) {
        add_premise(compilation, PREMISE_CONSTANT, type, holder, index, premise_bits(type, value));
        return;
    }
    MapEntry *origin = note_object(compilation, PREMISE_CONSTANT, holder, index, value.ref);
    // A class that the program has made may have the program's text for its literals. It has no key.
    if (tag == POOL_STRING && from->archive_key) origin->value = true;
}

void premises_note_mirror(Compilation *compilation, Object *mirror) {
    if (is_noting(compilation))
        note_object(compilation, PREMISE_MIRROR, premises_name_class(compilation, mirror_class(mirror)), 0, mirror);
}

void premises_note_box_cache(Compilation *compilation, Class *box, Object *cache) {
    if (is_noting(compilation))
        note_object(compilation, PREMISE_BOX_CACHE, premises_name_class(compilation, box), 0, cache);
}

void premises_note_read(Compilation *compilation, Object *object, size_t offset, BasicType type, Value value) {
    if (!is_noting(compilation)) return;
    const uint32_t subject = name_object(compilation, object);
    if (!is_noting(compilation)) return;
    if (type != T_REF) {
        add_premise(compilation, PREMISE_READ, type, subject, offset, premise_bits(type, value));
        return;
    }
    const bool is_literal = origin_of(compilation, object)->value;
    MapEntry *origin = note_object(compilation, PREMISE_READ, subject, offset, value.ref);
    if (origin) origin->value |= is_literal;
}

bool premises_allow_reading_text(Compilation *compilation, Object *object) {
    if (!is_noting(compilation)) return true;
    const MapEntry *origin = origin_of(compilation, object);
    return origin && origin->value;
}

void premises_note_method_of(Compilation *compilation, PremiseKind kind, Object *object, Method *method) {
    if (is_noting(compilation))
        add_premise(compilation, kind, 0, name_object(compilation, object), 0,
                    premises_name_method(compilation, method));
}

void premises_note_native(Compilation *compilation, const Method *method, const void *function) {
    if (!is_noting(compilation)) return;
    note_finder(compilation, function,
                add_premise(compilation, PREMISE_NATIVE, 0, premises_name_method(compilation, method), 0, 0));
}

void premises_note_value_profile(Compilation *compilation, Method *method, int bci, const ValueProfile *profile) {
    if (!is_noting(compilation)) return;
    note_finder(compilation, profile,
                add_premise(compilation, PREMISE_VALUE_PROFILE, 0, premises_name_method(compilation, method), bci, 0));
}

bool premises_prepare(Compilation *compilation, bool (*prepare)(void)) {
    if (!prepare()) return false;
    if (is_noting(compilation))
        add_premise(compilation, PREMISE_PREPARED, 0, premises_name_address(compilation, (uintptr_t)prepare), 0, 0);
    return true;
}

// Folding finds classes and methods that the builder never saw.
void premises_name_graph(Compilation *compilation) {
    VEC_EACH (node, &compilation->graph.nodes) {
        if (node->op == IR_NEW_INSTANCE || (node->op == IR_ADDRESS && node->mode == ADDRESS_CLASS))
            premises_name_class(compilation, (const Class *)node->constant);
        if (node->op == IR_ADDRESS && node->mode == ADDRESS_METHOD)
            premises_name_method(compilation, (const Method *)node->constant);
    }
    premises_name_method(compilation, compilation->method);
    VEC_EACH (method, &compilation->inlined) premises_name_class(compilation, (*method)->holder);
}

bool premises_are_complete(const Compilation *compilation) {
    return is_noting(compilation) && compilation->premises.origins.count == compilation->objects.count;
}

void premises_clear(Premises *premises) {
    vec_free(&premises->list);
    map_free(&premises->finders);
    map_free(&premises->noted);
    map_free(&premises->origins);
    premises->is_incomplete = false;
}
