// Checks the premises of saved code against this run, in order, and so finds the addresses and objects that it needs.
#include "jit/cache/premises.h"

#include "runtime/classes/fingerprint.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/objects/boxes.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

LinkedCall premises_peek_linked_call(Method *caller, int bci) {
    const Instruction call = bytecode_decode(caller, bci);
    if (call.opcode == OP_INVOKEDYNAMIC) return profile_linked_call(caller, bci);
    const Method *declaration = resolve_method_quietly(caller->holder, call.index, call.opcode);
    return declaration ? linkage_peek_polymorphic_call(caller->holder, call.index, declaration) : (LinkedCall){0};
}

static Class *find_class(const Premise *premise) {
    Class *klass = fingerprint_find(premise->value);
    if (!klass || !class_state_is(klass, premise->mode)) return NULL;
    if (klass->layout.unloadable) handle_new(class_mirror(klass));
    return klass;
}

// The first premise about an object finds it, and the others must find the same.
static bool is_object(const Findings *findings, uint64_t index, Object *object) {
    if (index == NO_OBJECT || !object) return index == NO_OBJECT && !object;
    if (!findings->objects[index]) findings->objects[index] = handle_new(object);
    return *findings->objects[index] == object;
}

static bool is_value(const Findings *findings, const Premise *premise, Value value) {
    return premise->mode == T_REF ? is_object(findings, premise->value, value.ref)
                                  : premise_bits(premise->mode, value) == premise->value;
}

static bool member_resolves(Method *from, uint32_t index, Opcode opcode) {
    return opcode_is_invoke(opcode) ? resolve_method_quietly(from->holder, index, opcode) != NULL
                                    : resolve_field_quietly(from, index, opcode) != NULL;
}

// Returns the address that the premise finds, or 1 if it finds none; and 0 if it does not hold.
static uintptr_t check_class_premise(const Findings *findings, const Premise *premise, Class *klass) {
    Value value;
    switch (premise->kind) {
    case PREMISE_METHOD: return (uintptr_t)&klass->methods[premise->place];
    case PREMISE_CLASS_ENTRY:
        return (uintptr_t)resolve_class_quietly(klass, premise->place) == findings->addresses[premise->value];
    case PREMISE_VISIBLE: {
        const Class *other = (const Class *)findings->addresses[premise->value];
        return loader_find_loaded(klass->loader, other->name) == other;
    }
    case PREMISE_CONSTANT: return constant_foresee(klass, premise->place, &value) && is_value(findings, premise, value);
    case PREMISE_MIRROR: return is_object(findings, premise->value, class_mirror(klass));
    case PREMISE_BOX_CACHE: return is_object(findings, premise->value, box_cache(klass));
    default: UNREACHABLE();
    }
}

static uintptr_t check_method_premise(const Findings *findings, const Premise *premise, Method *method) {
    const int bci = (int)premise->place;
    switch (premise->kind) {
    case PREMISE_NATIVE: return (uintptr_t)method->native_function;
    case PREMISE_VALUE_PROFILE: return (uintptr_t)profile_value(method, bci);
    case PREMISE_MEMBER_ENTRY: return member_resolves(method, premise->place, premise->mode);
    case PREMISE_CALL_TARGET: {
        const uintptr_t target = (uintptr_t)premises_peek_linked_call(method, bci).target;
        return premise->value == NO_OBJECT || target == findings->addresses[premise->value] ? target : 0;
    }
    case PREMISE_APPENDIX: {
        const uint32_t appendix = premises_peek_linked_call(method, bci).appendix;
        return is_object(findings, premise->value, appendix ? class_kept(method->holder, appendix) : NULL);
    }
    default: UNREACHABLE();
    }
}

// An object's shape is checked before anything is read from it.
static bool check_object_premise(const Findings *findings, const Premise *premise, const Object *object) {
    if (premise->kind == PREMISE_READ)
        return is_value(findings, premise, object_get(object, premise->place, premise->mode));
    const uintptr_t expected = findings->addresses[premise->value];
    switch (premise->kind) {
    case PREMISE_SHAPE:
        return (uintptr_t)object_class(object) == expected &&
               (!class_is_array(object_class(object)) || (uint32_t)array_length(object) == premise->place);
    case PREMISE_MEMBER_METHOD: return (uintptr_t)member_name_method(object) == expected;
    case PREMISE_HANDLE_ENTRY: return (uintptr_t)method_handle_entry(object) == expected;
    default: UNREACHABLE();
    }
}

static uintptr_t check(const Findings *findings, const Premise *premise) {
    switch (premise->kind) {
    case PREMISE_CLASS: return (uintptr_t)find_class(premise);
    case PREMISE_LIBRARY: return (uintptr_t)__ehdr_start + premise->value;
    case PREMISE_PREPARED: return ((bool (*)(void))findings->addresses[premise->subject])();
    case PREMISE_METHOD:
    case PREMISE_CLASS_ENTRY:
    case PREMISE_VISIBLE:
    case PREMISE_CONSTANT:
    case PREMISE_MIRROR:
    case PREMISE_BOX_CACHE:
        return check_class_premise(findings, premise, (Class *)findings->addresses[premise->subject]);
    case PREMISE_NATIVE:
    case PREMISE_VALUE_PROFILE:
    case PREMISE_MEMBER_ENTRY:
    case PREMISE_CALL_TARGET:
    case PREMISE_APPENDIX:
        return check_method_premise(findings, premise, (Method *)findings->addresses[premise->subject]);
    case PREMISE_SHAPE:
    case PREMISE_READ:
    case PREMISE_MEMBER_METHOD:
    case PREMISE_HANDLE_ENTRY: return check_object_premise(findings, premise, *findings->objects[premise->subject]);
    }
    UNREACHABLE();
}

// The compiler takes two of its objects to be different ones.
static bool are_distinct(const Findings *findings) {
    Map seen = {0};
    for (uint32_t i = 0; i < findings->object_count; i++) map_insert(&seen, (uintptr_t)*findings->objects[i]);
    const bool result = seen.count == findings->object_count;
    map_free(&seen);
    return result;
}

// Mostly it is a class that is not ready, so those come first.
uint32_t premises_check(const Premise *premises, uint32_t count, uint32_t suspect, const Findings *findings) {
    if (premises[suspect].kind == PREMISE_CLASS && !find_class(&premises[suspect])) return suspect;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            if ((premises[i].kind != PREMISE_CLASS) != pass) continue;
            findings->addresses[i] = check(findings, &premises[i]);
            if (!findings->addresses[i]) return i;
        }
    }
    return findings->object_count < 2 || are_distinct(findings) ? count : 0;
}

void premise_describe_failure(Text *text, const Premise *premises, uint32_t index) {
    const Premise *premise = &premises[index];
    const Class *klass = premise->kind == PREMISE_CLASS ? fingerprint_find(premise->value) : NULL;
    switch (premise->kind) {
    case PREMISE_CLASS:
        if (klass)
            text_printf(text, "%s was not ready in time", class_external_name(klass));
        else
            text_append(text, "a class had changed or was not loaded");
        break;
    case PREMISE_NATIVE:
    case PREMISE_PREPARED: text_append(text, "a native method or an intrinsic was not ready"); break;
    case PREMISE_CLASS_ENTRY:
    case PREMISE_MEMBER_ENTRY:
    case PREMISE_VISIBLE: text_append(text, "a reference was not resolved, or resolved otherwise"); break;
    case PREMISE_CALL_TARGET:
    case PREMISE_APPENDIX: text_append(text, "a call site was not linked, or linked otherwise"); break;
    default: text_append(text, "a constant differed");
    }
}
