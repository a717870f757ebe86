// Reads field and method descriptors that are known to be well formed.
#include "runtime/classfile/descriptor.h"

#include <string.h>

static const struct {
    const char *name;
    char letter;
} types[T_COUNT] = {
    [T_VOID] = {"void", 'V'},       [T_REF] = {"object", 'L'}, [T_RETURN_ADDRESS] = {"returnAddress", 'R'},
    [T_BOOLEAN] = {"boolean", 'Z'}, [T_CHAR] = {"char", 'C'},  [T_FLOAT] = {"float", 'F'},
    [T_DOUBLE] = {"double", 'D'},   [T_BYTE] = {"byte", 'B'},  [T_SHORT] = {"short", 'S'},
    [T_INT] = {"int", 'I'},         [T_LONG] = {"long", 'J'},
};

const char *type_name(BasicType type) {
    return types[type].name;
}

char type_letter(BasicType type) {
    return types[type].letter;
}

const BasicType descriptor_types[UINT8_MAX + 1] = {
    ['L'] = T_REF,    ['['] = T_REF,  ['Z'] = T_BOOLEAN, ['C'] = T_CHAR, ['F'] = T_FLOAT,
    ['D'] = T_DOUBLE, ['B'] = T_BYTE, ['S'] = T_SHORT,   ['I'] = T_INT,  ['J'] = T_LONG,
};

const char *descriptor_skip(const char *descriptor) {
    while (*descriptor == '[') descriptor++;
    return (*descriptor == 'L' ? strchrnul(descriptor, ';') : descriptor) + 1;
}

const char *descriptor_result(const Symbol *descriptor) {
    // A class name may contain a parenthesis, so searching for one would not do.
    const char *at = descriptor->text + 1;
    while (*at != ')') at = descriptor_skip(at);
    return at + 1;
}

// Every reader of bytecode asks this of every call, so the symbol keeps the answer.
DescriptorShape descriptor_shape(const Symbol *descriptor) {
    enum { RESULT_BITS = 4 };
    _Static_assert(T_COUNT <= 1 << RESULT_BITS, "a type fits below the slots");
    int packed = atomic_load_explicit(&descriptor->shape, memory_order_relaxed);
    if (UNLIKELY(!packed)) {
        int slots = 0;
        const char *at = descriptor->text + 1;
        for (; *at != ')'; at = descriptor_skip(at)) slots += type_slots(descriptor_type(*at));
        packed = (slots + 1) << RESULT_BITS | descriptor_type(at[1]);
        if (packed <= UINT16_MAX) atomic_store_explicit(&((Symbol *)descriptor)->shape, packed, memory_order_relaxed);
    }
    return (DescriptorShape){(packed >> RESULT_BITS) - 1, packed & ((1 << RESULT_BITS) - 1)};
}

const Symbol *descriptor_class_name(SymbolSet *holder, const char *descriptor) {
    size_t length = descriptor_skip(descriptor) - descriptor;
    return *descriptor == 'L' ? symbol_hold(holder, descriptor + 1, length - 2)
                              : symbol_hold(holder, descriptor, length);
}

static void append_dotted(Text *text, const char *name, size_t length) {
    size_t start = text->length;
    text_append_bytes(text, name, length);
    char *copy = text->bytes + start;
    for (size_t i = 0; i < length; i++) copy[i] = copy[i] == '/' ? '.' : copy[i];
}

void descriptor_append_dotted(Text *text, const Symbol *name) {
    append_dotted(text, name->text, name->length);
}

void descriptor_append_type(Text *text, const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    if (*element == 'L') {
        append_dotted(text, element + 1, strcspn(element + 1, ";"));
    } else {
        text_append(text, type_name(descriptor_type(*element)));
    }
    for (size_t i = 0; i < dimensions; i++) text_append(text, "[]");
}

void descriptor_append_method(Text *text, const char *holder, const Symbol *name, const Symbol *descriptor) {
    descriptor_append_type(text, descriptor_result(descriptor));
    text_printf(text, " %s%s%s(", holder ? holder : "", holder ? "." : "", name->text);
    for (const char *at = descriptor->text + 1; *at != ')'; at = descriptor_skip(at)) {
        if (at != descriptor->text + 1) text_append(text, ", ");
        descriptor_append_type(text, at);
    }
    text_append(text, ")");
}
