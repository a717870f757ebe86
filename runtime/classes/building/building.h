// The steps that turn a parsed class into a usable one, in order. Only loading, linking and resolution use them.
#pragma once

#include "base/vec.h"
#include "runtime/classes/class.h"
#include "runtime/classfile/parser.h"

// Copies the parsed class into the arena, adds its injected fields and gives a hidden class its unique name.
Class *class_install(const ClassFile *file, MetaArena *arena, SymbolSet *symbols);
// Gives instance fields their offsets and fills in the layout.
void layout_instance(Class *klass);
// Fill in the display and the supertype table.
void hierarchy_place(Class *klass);
void hierarchy_place_array(Class *klass);
// Fills in the vtable, the interface tables and each method's table_index.
void dispatch_build(Class *klass);

// Gives static fields their offsets, and returns the size of the mirror.
uint32_t layout_statics(Class *klass, uint32_t *ref_count);
// Makes the mirror, and leaves it in a handle of the caller's scope. It may collect, and fails by throwing.
// While the VM has no java.lang.Class yet, it only lists the class.
bool mirror_create(Class *klass);
// Makes the mirrors that had to wait.
bool mirrors_create_delayed(void);
// Sets the statics that have a ConstantValue attribute. It may collect, and fails by throwing.
bool mirror_set_constants(Class *klass);

// Tell compilers what a class changes in the hierarchy. They may stop the world.
void hierarchy_note_loaded(const Class *klass);
void hierarchy_note_linked(Class *klass);

// Fills in known.primitives and known.arrays.
void primitive_classes_create(void);

static inline bool method_is_overridable(const Method *method) {
    return !(method->access & (ACC_STATIC | ACC_PRIVATE)) && method->name->text[0] != '<';
}

// Whether a method of the class overrides `method` directly, if it has the same name and descriptor (JVMS 5.4.5).
static inline bool class_can_override(const Class *klass, const Method *method) {
    return (method->access & (ACC_PUBLIC | ACC_PROTECTED)) || klass->package == method->holder->package;
}

typedef VEC(Method *) MethodList;

// The maximally specific superinterface methods (JVMS 5.4.3.3). The caller frees the list.
MethodList class_most_specific_methods(const Class *klass, const Symbol *name, const Symbol *descriptor);
// One of those, if any: a default method if there is one. It conflicts if there are several.
Method *class_superinterface_method(const Class *klass, const Symbol *name, const Symbol *descriptor, bool *conflicts);

// As method_external_name. With a NULL class, the name stands alone.
const char *method_reference_name(const Class *klass, const Symbol *name, const Symbol *descriptor);
