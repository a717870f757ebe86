// Places fields in instances and mirrors.
//
// An object grows eight bytes at a time. A smaller field splits such a word in halves, and the halves that it does not
// use are gaps for later fields, a subclass's included. So there is at most one gap of each size, and every field is
// aligned. References are placed first, which keeps them in few runs.
#include "runtime/classes/building/building.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"

#include <string.h>

#define WORD_SHIFT 3
// Two cache lines, because processors fetch them in pairs.
#define CONTENDED_PADDING 128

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
    *space = (Space){.size = space->size + CONTENDED_PADDING};
}

typedef enum { GROUP_PLAIN, GROUP_CONTENDED, GROUP_STATIC } FieldGroup;

static FieldGroup group_of(const Field *field) {
    if (field->access & ACC_STATIC) return GROUP_STATIC;
    return field->hints & HINT_CONTENDED ? GROUP_CONTENDED : GROUP_PLAIN;
}

static uint32_t count_fields(const Class *klass, FieldGroup group, bool only_references) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < klass->field_count; i++) {
        count += group_of(&klass->fields[i]) == group && (!only_references || klass->fields[i].type == T_REF);
    }
    return count;
}

static void place_fields(Class *klass, FieldGroup group, Space *space) {
    for (int pass = 0; pass < 2; pass++) {
        for (Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
            if (group_of(field) != group || (field->type == T_REF) != (pass == 0)) continue;
            field->offset = take(space, type_shift(field->type));
        }
    }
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

static void find_runs(Class *klass) {
    VEC(RefRun) runs = {0};
    for (uint32_t i = 0; klass->super && i < klass->super->layout.run_count; i++) {
        vec_push(&runs, klass->super->layout.runs[i]);
    }
    for (FieldGroup group = GROUP_PLAIN; group <= GROUP_CONTENDED; group++) {
        for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
            if (group_of(field) != group || !is_traced(field)) continue;
            if (runs.count && vec_last(&runs).offset + vec_last(&runs).count * sizeof(Ref) == field->offset) {
                vec_last(&runs).count++;
            } else {
                vec_push(&runs, (RefRun){field->offset, 1});
            }
        }
    }
    klass->layout.runs = meta_copy(klass->arena, runs.items, runs.count * sizeof(RefRun));
    klass->layout.run_count = runs.count;
    vec_free(&runs);
}

void layout_instance(Class *klass) {
    klass->layout.kind = layout_kind(klass);
    Space space = {.size = klass->layout.kind == LAYOUT_MIRROR ? sizeof(Mirror) : sizeof(Object)};
    if (klass->super && klass->layout.kind != LAYOUT_MIRROR) {
        space.size = klass->super->layout.size;
        memcpy(space.gaps, klass->super->gaps, sizeof space.gaps);
    }
    if (klass->hints & HINT_CONTENDED) pad(&space);
    place_fields(klass, GROUP_PLAIN, &space);
    // No class of the JDK has two groups of contended fields.
    bool has_contended_fields = count_fields(klass, GROUP_CONTENDED, false) > 0;
    if (has_contended_fields) {
        pad(&space);
        place_fields(klass, GROUP_CONTENDED, &space);
    }
    if (has_contended_fields || (klass->hints & HINT_CONTENDED)) pad(&space);
    klass->layout.size = space.size;
    memcpy(klass->gaps, space.gaps, sizeof space.gaps);
    find_runs(klass);
}

uint32_t layout_statics(Class *klass, uint32_t *ref_count) {
    Space space = {.size = known.Class->layout.size};
    if (klass->field_count > 0) place_fields(klass, GROUP_STATIC, &space);
    *ref_count = count_fields(klass, GROUP_STATIC, true);
    return space.size;
}
