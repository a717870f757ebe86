// Finds the members that a class declares.
#include "runtime/classfile/members.h"

// Up to this many members, a scan is as quick as hashing.
#define LONGEST_SCAN 8

// Lets one search serve the arrays of both kinds of member.
typedef struct {
    const char *first_name; // The address of the first member's name, which its descriptor follows.
    size_t stride;
    uint32_t count;
} Members;

_Static_assert(offsetof(Field, descriptor) == offsetof(Field, name) + sizeof(Symbol *), "adjacent");
_Static_assert(offsetof(Method, descriptor) == offsetof(Method, name) + sizeof(Symbol *), "adjacent");

#define MEMBERS(array, count) ((Members){(count) ? (const char *)&(array)->name : NULL, sizeof *(array), count})
#define ABSENT UINT32_MAX

static const Symbol *const *key_at(Members members, uint32_t position) {
    return (const Symbol *const *)(members.first_name + position * members.stride);
}

static bool matches(Members members, uint32_t position, const Symbol *name, const Symbol *descriptor) {
    const Symbol *const *key = key_at(members, position);
    return key[0] == name && (!descriptor || key[1] == descriptor);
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
    for (uint32_t i = 0; i < members.count; i++) {
        if (matches(members, i, name, descriptor)) return i;
    }
    return ABSENT;
}

// Returns the position of a duplicate, or ABSENT.
static uint32_t build_index(Members members, MemberIndex *index, Arena *arena) {
    if (members.count > LONGEST_SCAN) {
        index->mask = UINT32_MAX >> __builtin_clz(2 * members.count - 1);
        index->slots = arena_array(arena, uint16_t, index->mask + 1);
    }
    for (uint32_t i = 0; i < members.count; i++) {
        const Symbol *const *key = key_at(members, i);
        if (index->slots) {
            uint16_t *slot = probe(members, *index, key[0], key[1]);
            if (*slot) return i;
            *slot = (uint16_t)(i + 1);
        } else if (search(members, *index, key[0], key[1]) != i) {
            return i;
        }
    }
    return ABSENT;
}

const Field *members_index_fields(Class *klass, Arena *arena) {
    uint32_t duplicate = build_index(MEMBERS(klass->fields, klass->field_count), &klass->field_index, arena);
    return duplicate == ABSENT ? NULL : &klass->fields[duplicate];
}

const Method *members_index_methods(Class *klass, Arena *arena) {
    uint32_t duplicate = build_index(MEMBERS(klass->methods, klass->method_count), &klass->method_index, arena);
    return duplicate == ABSENT ? NULL : &klass->methods[duplicate];
}

Field *class_declared_field(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    uint32_t position = search(MEMBERS(klass->fields, klass->field_count), klass->field_index, name, descriptor);
    return position == ABSENT || (klass->fields[position].hints & HINT_INJECTED) ? NULL : &klass->fields[position];
}

Method *class_declared_method(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    uint32_t position = search(MEMBERS(klass->methods, klass->method_count), klass->method_index, name, descriptor);
    return position == ABSENT ? NULL : &klass->methods[position];
}
