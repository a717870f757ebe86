// Reads field and method descriptors that are known to be well formed.
#pragma once

#include "base/text.h"
#include "runtime/classfile/symbol.h"

// The type of the field descriptor that starts with this character; T_VOID for 'V'.
static inline BasicType descriptor_type(char first) {
    extern const BasicType descriptor_types[UINT8_MAX + 1];
    return descriptor_types[(uint8_t)first];
}

// The end of the field descriptor that starts here. A method's parameters start at text + 1 and end at ')'.
const char *descriptor_skip(const char *descriptor);
// The return type's descriptor within a method descriptor.
const char *descriptor_result(const Symbol *descriptor);

typedef struct {
    int parameter_slots; // Without a receiver.
    BasicType result_type;
} DescriptorShape;

DescriptorShape descriptor_shape(const Symbol *descriptor);

static inline int descriptor_parameter_slots(const Symbol *descriptor) {
    return descriptor_shape(descriptor).parameter_slots;
}

// The name by which loaders know a reference type: "java/lang/String" or "[I".
const Symbol *descriptor_class_name(SymbolSet *holder, const char *descriptor);

// Appends a type as source code spells it: "int" or "java.lang.String[]".
void descriptor_append_type(Text *text, const char *descriptor);
// Appends a class name with dots for slashes.
void descriptor_append_dotted(Text *text, const Symbol *name);
// Appends "void java.lang.Thread.sleep(long)". The holder may be NULL.
void descriptor_append_method(Text *text, const char *holder, const Symbol *name, const Symbol *descriptor);

const char *type_name(BasicType type); // "int"
char type_letter(BasicType type);      // 'I'; 'L' for references
