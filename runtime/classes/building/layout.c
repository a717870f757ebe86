// Places fields in instances and mirrors.
//
// An object grows eight bytes at a time. A smaller field splits such a word in halves, and the halves that it does not
// use are gaps for later fields, a subclass's included. So there is at most one gap of each size, and every field is
// aligned. References are placed first, which keeps them in few runs.
#include "base/flags.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"

#include <string.h>

#define WORD_SHIFT 3

typedef struct {
    uint32_t size;
    uint32_t gaps[WORD_SHIFT];
} Space;

static uint32_t take(Space *space, int shift) {
    if (shift == WORD_SHIFT) {
        space->size += 1 << WORD_SHIFT;
        return space->size - (1 << WORD_SHIFT);
    }
    uint32_t offset = space->gaps[shift];
    if (offset) {
        space->gaps[shift] = 0;
        return offset;
    }
    offset = take(space, shift + 1);
    space->gaps[shift] = offset + (1 << shift);
    return offset;
}

static void pad(Space *space) {
    *space = (Space){.size = space->size + (uint32_t)flags.ContendedPaddingWidth};
}

// Fields are placed group by group. Each group of contended fields has a number past these.
enum { GROUP_STATIC, GROUP_PLAIN, GROUP_CONTENDED };

static uint32_t group_of(const Field *field) {
    if (field->access & ACC_STATIC) return GROUP_STATIC;
    if (!(field->hints & HINT_CONTENDED)) return GROUP_PLAIN;
    if (field->contention_group) return GROUP_CONTENDED + field->contention_group;
    return GROUP_CONTENDED + UINT16_MAX + 1 + (uint32_t)(field - field->holder->fields);
}

static bool is_boot_class(const Class *klass, const Symbol *name) {
    return klass->name == name && klass->loader == boot_loader;
}

static LayoutKind layout_kind(const Class *klass) {
    if (is_boot_class(klass, SYMBOL("java/lang/Class"))) return LAYOUT_MIRROR;
    if (is_boot_class(klass, SYMBOL("java/lang/ref/SoftReference"))) return LAYOUT_SOFT_REFERENCE;
    if (is_boot_class(klass, SYMBOL("java/lang/ref/WeakReference"))) return LAYOUT_WEAK_REFERENCE;
    if (is_boot_class(klass, SYMBOL("java/lang/ref/FinalReference"))) return LAYOUT_FINAL_REFERENCE;
    if (is_boot_class(klass, SYMBOL("java/lang/ref/PhantomReference"))) return LAYOUT_PHANTOM_REFERENCE;
    return klass->super ? klass->super->layout.kind : LAYOUT_INSTANCE;
}

static bool is_traced(const Field *field) {
    return field->type == T_REF &&
           !(field->name == SYMBOL("referent") && is_boot_class(field->holder, SYMBOL("java/lang/ref/Reference")));
}

typedef VEC(RefRun) RunList;

static void note_reference(RunList *runs, uint32_t offset) {
    if (runs->count && vec_last(runs).offset + vec_last(runs).count * sizeof(Ref) == offset) {
        vec_last(runs).count++;
    } else {
        vec_push(runs, (RefRun){offset, 1});
    }
}

static void place_fields(Class *klass, uint32_t group, Space *space, RunList *runs) {
    for (int pass = 0; pass < 2; pass++) {
        for (Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
            if (group_of(field) != group || (field->type == T_REF) != (pass == 0)) continue;
            field->offset = take(space, type_shift(field->type));
            if (is_traced(field)) note_reference(runs, field->offset);
        }
    }
}

void layout_instance(Class *klass) {
    klass->layout.kind = layout_kind(klass);
    Space space = {.size = klass->layout.kind == LAYOUT_MIRROR ? sizeof(Mirror) : sizeof(Object)};
    RunList runs = {0};
    if (klass->super && klass->layout.kind != LAYOUT_MIRROR) {
        space.size = klass->super->layout.size;
        memcpy(space.gaps, klass->super->gaps, sizeof space.gaps);
        for (uint32_t i = 0; i < klass->super->layout.run_count; i++) vec_push(&runs, klass->super->layout.runs[i]);
    }
    bool is_padded = klass->hints & HINT_CONTENDED;
    if (is_padded) pad(&space);
    place_fields(klass, GROUP_PLAIN, &space, &runs);
    for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        if (field->offset || group_of(field) < GROUP_CONTENDED) continue;
        is_padded = true;
        pad(&space);
        place_fields(klass, group_of(field), &space, &runs);
    }
    if (is_padded) pad(&space);
    klass->layout.size = space.size;
    memcpy(klass->gaps, space.gaps, sizeof space.gaps);
    klass->layout.runs = meta_copy(klass->arena, runs.items, runs.count * sizeof(RefRun));
    klass->layout.run_count = runs.count;
    vec_free(&runs);
}

uint32_t layout_statics(Class *klass, uint32_t *ref_count) {
    Space space = {.size = known.Class->layout.size};
    RunList runs = {0};
    if (klass->field_count > 0) place_fields(klass, GROUP_STATIC, &space, &runs);
    *ref_count = runs.count ? runs.items[0].count : 0;
    vec_free(&runs);
    return space.size;
}
