// Any bytes must parse or give an error, and what is parsed must be safe to read.
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/parser.h"

static void read_members(const Class *klass) {
    SCOPED_TEXT(text);
    for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        CHECK(class_declared_field(klass, field->name, field->descriptor) == field);
        descriptor_append_type(&text, field->descriptor->text);
        attribute_find(klass, field->attributes, SYMBOL("Signature"));
    }
    for (const Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        CHECK(class_declared_method(klass, method->name, method->descriptor) == method);
        CHECK(descriptor_parameter_slots(method->descriptor) + !method_is_static(method) == method->argument_slots);
        descriptor_append_type(&text, descriptor_result(method->descriptor));
        attribute_find(klass, method->attributes, SYMBOL("Exceptions"));
        if (method->code) method_line_number(method, (int)method->code_length - 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    // The length picks the options, so that every input is still a plain class file.
    ParseRequest request = {.bytes = bytes, .length = length, .is_privileged = length & 1, .is_hidden = length & 2};
    if (request.is_hidden) request.name = SYMBOL("Hidden+0x1");
    SCOPED_ARENA(arena);
    ClassFile file;
    if (classfile_parse(&request, &arena, &file)) {
        read_members(&file.klass);
        class_source_file(&file.klass);
    } else {
        CHECK(file.error && file.message);
    }
    return 0;
}
