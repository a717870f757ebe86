// The classes that descriptors and stack maps declare, as far as they are loaded.
//
// The verifier has checked a method against its stack map, so the map gives the types of loop phis before the loop is
// read, and of the references that on-stack replacement finds in a frame.
#include "jit/builder/outline.h"

#include "base/vec.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"

Class *outline_descriptor_class(const Class *from, const char *descriptor) {
    if (*descriptor == '[') {
        Class *component = outline_descriptor_class(from, descriptor + 1);
        return component ? component->array_class : NULL;
    }
    if (*descriptor != 'L') return known.primitives[descriptor_type(*descriptor)];
    const Symbol *name = symbol_find(descriptor + 1, descriptor_skip(descriptor) - descriptor - 2);
    if (!name) return NULL;
    return loader_find_loaded(class_name_is_reserved(name) ? boot_loader : from->loader, name);
}

// Older class files may have been verified without their stack maps.
enum { FIRST_VERSION_WITH_TRUE_MAPS = 51 };
enum { ITEM_DOUBLE = 3, ITEM_LONG = 4, ITEM_OBJECT = 7, ITEM_UNINITIALIZED = 8 };
enum { FRAME_ONE_ITEM = 64, FRAME_RESERVED = 128, FRAME_FAR_ONE_ITEM = 247, FRAME_FAR_SAME = 251, FRAME_FULL = 255 };

typedef struct {
    int slots;
    Class *klass;
    uint16_t pool_index; // Of the class, where that is yet to be looked up.
} MapLocal;

typedef struct {
    const uint8_t *at;
    VEC(MapLocal) locals;
} MapReader;

static uint16_t next_u16(MapReader *reader) {
    reader->at += 2;
    return read_u16(reader->at - 2);
}

static MapLocal next_item(MapReader *reader) {
    uint8_t tag = *reader->at++;
    uint16_t operand = tag == ITEM_OBJECT || tag == ITEM_UNINITIALIZED ? next_u16(reader) : 0;
    return (MapLocal){tag == ITEM_DOUBLE || tag == ITEM_LONG ? 2 : 1, NULL, tag == ITEM_OBJECT ? operand : 0};
}

// Returns the frame's offset delta.
static int next_frame(MapReader *reader) {
    int kind = *reader->at++;
    int delta = kind < FRAME_RESERVED ? kind % FRAME_ONE_ITEM : next_u16(reader);
    int stack_items = (kind >= FRAME_ONE_ITEM && kind < FRAME_RESERVED) || kind == FRAME_FAR_ONE_ITEM;
    int added = kind > FRAME_FAR_ONE_ITEM ? kind - FRAME_FAR_SAME : 0;
    if (kind == FRAME_FULL) {
        reader->locals.count = 0;
        added = next_u16(reader);
    }
    if (added < 0) reader->locals.count += added;
    for (int i = 0; i < added; i++) vec_push(&reader->locals, next_item(reader));
    if (kind == FRAME_FULL) stack_items = next_u16(reader);
    for (int i = 0; i < stack_items; i++) next_item(reader);
    return delta;
}

static void add_arguments(MapReader *reader, const Method *method) {
    if (!method_is_static(method)) vec_push(&reader->locals, (MapLocal){1, method->holder});
    for (const char *at = method->descriptor->text + 1; *at != ')'; at = descriptor_skip(at)) {
        BasicType type = descriptor_type(*at);
        Class *klass = type == T_REF ? outline_descriptor_class(method->holder, at) : NULL;
        vec_push(&reader->locals, (MapLocal){type_slots(type), klass});
    }
}

void outline_declared_classes(const Method *method, int bci, Class **classes) {
    Attribute map = attribute_find(method->holder, method->code_attributes, SYMBOL("StackMapTable"));
    if (!map.bytes || method->holder->major_version < FIRST_VERSION_WITH_TRUE_MAPS) return;
    MapReader reader = {map.bytes};
    add_arguments(&reader, method);
    int frame_bci = -1;
    for (int left = next_u16(&reader); left > 0 && frame_bci < bci; left--) frame_bci += next_frame(&reader) + 1;
    int slot = 0;
    VEC_EACH (local, &reader.locals) {
        if (frame_bci != bci || slot >= method->max_locals) break;
        classes[slot] = local->pool_index ? resolve_class_quietly(method->holder, local->pool_index) : local->klass;
        slot += local->slots;
    }
    vec_free(&reader.locals);
}
