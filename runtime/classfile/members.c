// Finds the members that a class declares.
#include "runtime/classfile/members.h"

// Up to this many members, a scan is as quick as hashing.
#define LONGEST_SCAN 8

// Lets one search serve both kinds of member.
typedef struct {
    const Class *klass;
    bool are_methods;
} Members;

typedef struct {
    const Symbol *name, *descriptor;
} Key;

#define ABSENT UINT32_MAX

static uint32_t count_of(Members members) {
    return members.are_methods ? members.klass->method_count : members.klass->field_count;
}

static Key key_at(Members members, uint32_t position) {
    const Class *klass = members.klass;
    if (members.are_methods) return (Key){klass->methods[position].name, klass->methods[position].descriptor};
    return (Key){klass->fields[position].name, klass->fields[position].descriptor};
}

static bool matches(Members members, uint32_t position, const Symbol *name, const Symbol *descriptor) {
    Key key = key_at(members, position);
    return key.name == name && (!descriptor || key.descriptor == descriptor);
}

// The slot that holds the member, or the empty one where it belongs.
static uint16_t *probe(Members members, MemberIndex index, const Symbol *name, const Symbol *descriptor) {
    for (uint32_t hash = name->hash + 31 * descriptor->hash;; hash++) {
        uint16_t *slot = &index.slots[hash & index.mask];
        if (!*slot || matches(members, *slot - 1, name, descriptor)) return slot;
    }
}

static inline uint32_t search(Members members, MemberIndex index, const Symbol *name, const Symbol *descriptor) {
    if (index.slots && name && descriptor) return (uint32_t)*probe(members, index, name, descriptor) - 1;
    for (uint32_t i = 0; i < count_of(members); i++) {
        if (matches(members, i, name, descriptor)) return i;
    }
    return ABSENT;
}

// Returns the position of the first duplicate, or ABSENT.
static uint32_t build_index(Members members, MemberIndex *index, Arena *arena) {
    if (count_of(members) > LONGEST_SCAN) {
        index->mask = UINT32_MAX >> __builtin_clz(2 * count_of(members) - 1);
        index->slots = arena_array(arena, uint16_t, index->mask + 1);
    }
    uint32_t duplicate = ABSENT;
    for (uint32_t i = 0; i < count_of(members); i++) {
        Key key = key_at(members, i);
        uint16_t *slot = index->slots ? probe(members, *index, key.name, key.descriptor) : NULL;
        if (slot && !*slot) {
            *slot = (uint16_t)(i + 1);
        } else if (slot || search(members, *index, key.name, key.descriptor) != i) {
            duplicate = MIN(duplicate, i);
        }
    }
    return duplicate;
}

const Field *members_index_fields(Class *klass, Arena *arena) {
    uint32_t duplicate = build_index((Members){klass}, &klass->field_index, arena);
    return duplicate == ABSENT ? NULL : &klass->fields[duplicate];
}

const Method *members_index_methods(Class *klass, Arena *arena) {
    uint32_t duplicate = build_index((Members){klass, .are_methods = true}, &klass->method_index, arena);
    return duplicate == ABSENT ? NULL : &klass->methods[duplicate];
}

Field *class_declared_field(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    uint32_t position = search((Members){klass}, klass->field_index, name, descriptor);
    return position == ABSENT || (klass->fields[position].hints & HINT_INJECTED) ? NULL : &klass->fields[position];
}

Method *class_declared_method(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    uint32_t position = search((Members){klass, .are_methods = true}, klass->method_index, name, descriptor);
    return position == ABSENT ? NULL : &klass->methods[position];
}
