// Writes a small class file, and defines it as a hidden class beside another.
#include "runtime/invoke/generated/writer.h"

#include "runtime/classes/linking/linking.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/parser.h"

#include <string.h>

// The pool starts with the class's own entry and its name, which writer_define adds.
enum { OWN_CLASS = 1, OWN_NAME, FIRST_ENTRY };

void writer_free(Writer *writer) {
    Text *texts[] = {&writer->pool, &writer->interfaces, &writer->fields, &writer->methods, &writer->code};
    for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
    vec_free(&writer->classes);
    vec_free(&writer->branches);
}

// Appends the low `size` bytes of a number, the most significant first.
static void put(Text *text, uint64_t number, size_t size) {
    const uint64_t swapped = __builtin_bswap64(number);
    text_append_bytes(text, (const char *)(&swapped + 1) - size, size);
}

static void put_text(Text *text, const Text *part) {
    text_append_bytes(text, text_string(part), part->length);
}

static void put_utf8(Text *text, const char *utf8) {
    put(text, POOL_UTF8, 1);
    put(text, strlen(utf8), 2);
    text_append(text, utf8);
}

static uint16_t add_utf8(Writer *writer, const char *utf8) {
    put_utf8(&writer->pool, utf8);
    return FIRST_ENTRY + writer->pool_count++;
}

static uint16_t add_entry(Writer *writer, PoolTag tag, uint64_t operands, size_t size) {
    put(&writer->pool, tag, 1);
    put(&writer->pool, operands, size);
    return FIRST_ENTRY + writer->pool_count++;
}

static uint16_t add_class(Writer *writer, Class *klass) {
    if (!klass) return OWN_CLASS;
    VEC_EACH (entry, &writer->classes) {
        if (entry->klass == klass) return entry->index;
    }
    const uint16_t index = add_entry(writer, POOL_CLASS, add_utf8(writer, klass->name->text), 2);
    vec_push(&writer->classes, (ClassEntry){index, klass});
    return index;
}

// Returns both indices, in the order of a class file.
static uint32_t add_name_and_type(Writer *writer, const char *name, const char *descriptor) {
    const uint32_t name_index = add_utf8(writer, name);
    return name_index << 16 | add_utf8(writer, descriptor);
}

void writer_add_interface(Writer *writer, Class *interface) {
    put(&writer->interfaces, add_class(writer, interface), 2);
    writer->interface_count++;
}

void writer_add_field(Writer *writer, uint16_t access, const char *name, const char *descriptor) {
    put(&writer->fields, access, 2);
    put(&writer->fields, add_name_and_type(writer, name, descriptor), 4);
    put(&writer->fields, 0, 2);
    writer->field_count++;
}

void writer_add_method(Writer *writer, uint16_t access, const char *name, const char *descriptor, int max_stack,
                       int max_locals) {
    enum { CODE_ATTRIBUTE_OVERHEAD = 12 };
    Text *methods = &writer->methods;
    put(methods, access, 2);
    put(methods, add_name_and_type(writer, name, descriptor), 4);
    put(methods, 1, 2);
    put(methods, add_utf8(writer, "Code"), 2);
    put(methods, CODE_ATTRIBUTE_OVERHEAD + writer->code.length, 4);
    put(methods, max_stack, 2);
    put(methods, max_locals, 2);
    put(methods, writer->code.length, 4);
    put_text(methods, &writer->code);
    put(methods, 0, 4); // No handlers and no attributes.
    writer->code.length = 0;
    writer->method_count++;
}

void writer_op(Writer *writer, Opcode opcode) {
    put(&writer->code, opcode, 1);
}

static void emit_with(Writer *writer, Opcode opcode, uint16_t operand) {
    writer_op(writer, opcode);
    put(&writer->code, operand, 2);
}

// Loads, stores and returns each have a variant for int, long, float, double and references, in that order.
static Opcode variant(Opcode for_int, BasicType type) {
    static const uint8_t steps[T_COUNT] = {[T_LONG] = 1, [T_FLOAT] = 2, [T_DOUBLE] = 3, [T_REF] = 4};
    return (Opcode)(for_int + steps[type]);
}

void writer_local(Writer *writer, Opcode opcode, BasicType type, int slot) {
    if (slot > UINT8_MAX) writer_op(writer, OP_WIDE);
    writer_op(writer, variant(opcode, type));
    put(&writer->code, slot, slot > UINT8_MAX ? 2 : 1);
}

void writer_return(Writer *writer, BasicType type) {
    writer_op(writer, type == T_VOID ? OP_RETURN : variant(OP_IRETURN, type));
}

void writer_int(Writer *writer, int16_t value) {
    emit_with(writer, OP_SIPUSH, value);
}

void writer_long(Writer *writer, int64_t value) {
    emit_with(writer, OP_LDC2_W, add_entry(writer, POOL_LONG, value, sizeof value));
    writer->pool_count++; // A long takes two entries.
}

void writer_string(Writer *writer, const char *utf8) {
    emit_with(writer, OP_LDC_W, add_entry(writer, POOL_STRING, add_utf8(writer, utf8), 2));
}

void writer_class(Writer *writer, Opcode opcode, Class *klass) {
    emit_with(writer, opcode, add_class(writer, klass));
}

void writer_member(Writer *writer, Opcode opcode, Class *holder, const char *name, const char *descriptor) {
    PoolTag tag = holder && class_is_interface(holder) ? POOL_INTERFACE_METHOD : POOL_METHOD;
    if (descriptor[0] != '(') tag = POOL_FIELD;
    const uint32_t holder_index = add_class(writer, holder);
    const uint16_t member = add_entry(writer, POOL_NAME_AND_TYPE, add_name_and_type(writer, name, descriptor), 4);
    emit_with(writer, opcode, add_entry(writer, tag, holder_index << 16 | member, 4));
    if (opcode != OP_INVOKEINTERFACE) return;
    int slots = 1;
    for (const char *at = descriptor + 1; *at != ')'; at = descriptor_skip(at))
        slots += type_slots(descriptor_type(*at));
    put(&writer->code, (uint64_t)slots << 8, 2);
}

void writer_branch(Writer *writer, Opcode opcode) {
    vec_push(&writer->branches, (uint32_t)writer->code.length);
    emit_with(writer, opcode, 0);
}

void writer_landing(Writer *writer) {
    VEC_EACH (branch, &writer->branches) {
        const uint16_t distance = __builtin_bswap16((uint16_t)(writer->code.length - *branch));
        memcpy(writer->code.bytes + *branch + 1, &distance, sizeof distance);
    }
    writer->branches.count = 0;
}

static void put_class_file(Text *file, Writer *writer, const char *name) {
    const uint16_t super = add_class(writer, known.Object);
    put(file, 0xcafebabe, 4);
    put(file, VERSION_JAVA_17, 4);
    put(file, FIRST_ENTRY + writer->pool_count, 2);
    put(file, POOL_CLASS, 1);
    put(file, OWN_NAME, 2);
    put_utf8(file, name);
    put_text(file, &writer->pool);
    put(file, ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC, 2);
    put(file, OWN_CLASS, 2);
    put(file, super, 2);
    put(file, writer->interface_count, 2);
    put_text(file, &writer->interfaces);
    put(file, writer->field_count, 2);
    put_text(file, &writer->fields);
    put(file, writer->method_count, 2);
    put_text(file, &writer->methods);
    put(file, 0, 2);
}

Class *writer_define(Writer *writer, Placement placement) {
    Class *host = placement.host, *nest_host = placement.is_nestmate ? class_nest_host(host) : NULL;
    if (exception_pending()) return NULL;
    SCOPED_TEXT(name);
    SCOPED_TEXT(file);
    SCOPED_SYMBOLS(held);
    // A hidden host's own suffix is an address, which would keep the class file from repeating.
    const char *host_name = host->name->text;
    text_append_bytes(&name, host_name, host->is_hidden ? strrchr(host_name, '+') - host_name : host->name->length);
    text_append(&name, placement.suffix);
    put_class_file(&file, writer, name.bytes);
    if (placement.number) text_printf(&name, "$%d", placement.number);
    Class *klass = class_define(&(ClassDefinition){
        .loader = host->loader,
        .name = symbol_hold(&held, name.bytes, name.length),
        .bytes = (const uint8_t *)file.bytes,
        .length = file.length,
        .source = class_external_name(nest_host ? nest_host : host),
        .protection_domain = handle_new(object_get_ref(class_mirror(host), OFFSET(Class, protectionDomain))),
        .nest_host = nest_host,
        .is_hidden = true,
        .is_strong = !host->owns_arena,
        .is_generated = true,
    });
    if (!klass) return NULL;
    klass->is_magic = placement.is_magic;
    VEC_EACH (entry, &writer->classes) pool_set_resolved(klass, entry->index, entry->klass);
    return class_initialize(klass) ? klass : NULL;
}
