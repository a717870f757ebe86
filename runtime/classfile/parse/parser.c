// The outline of a class file: its header, supertypes, fields and methods.
#include "base/jdk.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/members.h"
#include "runtime/classfile/parse/reader.h"

#include <string.h>

#define MAGIC 0xCAFEBABE
#define PREVIEW_MINOR_VERSION 0xffff
#define MAX_ARGUMENT_SLOTS 255
#define SMALLEST_MEMBER_BYTES 8

void parser_fail(Parser *parser, const char *error, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    parser->file->error = error;
    parser->file->message = memcpy(arena_allocate(parser->arena, text.length + 1), text_string(&text), text.length);
    text_free(&text);
    longjmp(parser->escape, 1);
}

void parser_overrun(Parser *parser) {
    bool is_at_file_end = parser->end == parser->request->bytes + parser->request->length;
    if (parser->attribute && !is_at_file_end) REJECT(parser, "Wrong %s attribute length", parser->attribute);
    parser_fail(parser, "ClassFormatError", "Truncated class file");
}

static void parse_version(Parser *parser) {
    static const char error[] = "UnsupportedClassVersionError";
    const char *name = parser->class_name;
    unsigned minor = parser->klass->minor_version = take_u16(parser);
    unsigned major = parser->klass->major_version = parser->version = take_u16(parser);
    unsigned newest = jdk.class_file_version;
    if (major < VERSION_OLDEST) {
        parser_fail(parser, error, "%s (class file version %u.%u) was compiled with an invalid major version", name,
                    major, minor);
    }
    if (major > newest) {
        parser_fail(parser, error,
                    "%s has been compiled by a more recent version of the Java Runtime (class file version %u.%u), "
                    "this version of the Java Runtime only recognizes class file versions up to %u.0",
                    name, major, minor, newest);
    }
    if (major < VERSION_JAVA_12 || minor == 0) return;
    if (minor != PREVIEW_MINOR_VERSION) {
        parser_fail(parser, error, "%s (class file version %u.%u) was compiled with an invalid non-zero minor version",
                    name, major, minor);
    }
    if (major != newest) {
        parser_fail(parser, error,
                    "%s (class file version %u.%u) was compiled with preview features that are unsupported. This "
                    "version of the Java Runtime only recognizes preview features for class file version %u.%u",
                    name, major, minor, newest, PREVIEW_MINOR_VERSION);
    }
    if (!parser->request->allows_preview) {
        parser_fail(parser, error,
                    "Preview features are not enabled for %s (class file version %u.%u). Try running with "
                    "'--enable-preview'",
                    name, major, minor);
    }
}

static void parse_identity(Parser *parser) {
    Class *klass = parser->klass;
    klass->access = check_class_access(parser, take_u16(parser));
    if (parser->module_tag) REJECT(parser, "Unknown constant tag %u", parser->module_tag);
    parser->file->this_index = take_index(parser, POOL_CLASS, "this class");
    const Symbol *own = pool_symbol(parser->pool, parser->file->this_index), *wanted = parser->request->name;
    if (own->text[0] == '[') REJECT(parser, "Bad class name");
    if (wanted && wanted != own && !parser->request->is_hidden) {
        parser_fail(parser, "NoClassDefFoundError", "%s (wrong name: %s)", wanted->text, own->text);
    }
    klass->name = wanted ? wanted : own;
    klass->is_hidden = parser->request->is_hidden;
    parser->class_name = klass->name->text;
}

static void parse_superclass(Parser *parser) {
    const Symbol *object = SYMBOL("java/lang/Object");
    uint16_t index = parser->file->super_index = take_u16(parser);
    if (index == 0 && parser->klass->name == object && !class_is_interface(parser->klass)) return;
    if (tag_at(parser, index) != POOL_CLASS) REJECT(parser, "Invalid superclass index %u", index);
    const Symbol *name = pool_symbol(parser->pool, index);
    if (name->text[0] == '[') REJECT(parser, "Bad superclass name");
    if (class_is_interface(parser->klass) && name != object) {
        REJECT(parser, "Interfaces must have java.lang.Object as superclass");
    }
}

static void parse_interfaces(Parser *parser) {
    uint32_t count = parser->klass->interface_count = take_count(parser, 2);
    if (count > 0 && !parser->file->super_index) REJECT(parser, "java.lang.Object cannot implement an interface");
    uint16_t *indices = arena_array(parser->arena, uint16_t, count);
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = take_index(parser, POOL_CLASS, "interface");
        const Symbol *name = pool_symbol(parser->pool, indices[i]);
        if (name->text[0] == '[') REJECT(parser, "Bad interface name");
        if (parser->is_strict && map_insert(&parser->seen, (uintptr_t)name)->value++) {
            REJECT(parser, "Duplicate interface name \"%s\"", name->text);
        }
    }
    map_free(&parser->seen);
    parser->file->interface_indices = indices;
}

static void parse_field(Parser *parser, Field *field) {
    field->holder = parser->klass;
    field->access = check_field_access(parser, take_u16(parser));
    uint16_t name = take_index(parser, POOL_UTF8, "field name");
    uint16_t descriptor = take_index(parser, POOL_UTF8, "field signature");
    check_name(parser, SYNTAX_FIELD_NAME, name);
    check_field_type(parser, "Field", name, descriptor);
    field->name = pool_symbol(parser->pool, name);
    field->descriptor = pool_symbol(parser->pool, descriptor);
    field->type = descriptor_type(field->descriptor->text[0]);
    AttributePlace place = field->access & ACC_STATIC ? IN_STATIC_FIELD : IN_INSTANCE_FIELD;
    field->attributes = parse_attributes(parser, &(AttributeOwner){place, &field->access, &field->hints, field});
}

static void parse_fields(Parser *parser) {
    Class *klass = parser->klass;
    klass->field_count = take_count(parser, SMALLEST_MEMBER_BYTES);
    klass->fields = arena_array(parser->arena, Field, klass->field_count);
    intern_member_names(parser, klass->field_count);
    for (uint32_t i = 0; i < klass->field_count; i++) parse_field(parser, &klass->fields[i]);
    const Field *duplicate = members_index_fields(klass, parser->arena);
    if (duplicate && !parser->request->allows_duplicates) {
        REJECT(parser, "Duplicate field name \"%s\" with signature \"%s\"", duplicate->name->text,
               duplicate->descriptor->text);
    }
}

// Methods with the same descriptor share one list of argument types. It starts with a receiver, which static ones skip.
static const TextFacts *method_type_facts(Parser *parser, uint16_t descriptor) {
    TextFacts *facts = &parser->facts[descriptor];
    if (facts->argument_types) return facts;
    ClassFile *file = parser->file;
    file->argument_types[file->argument_type_count++] = T_REF;
    facts->argument_types = (uint32_t)file->argument_type_count;
    const char *at = pool_symbol(parser->pool, descriptor)->text + 1;
    for (; *at != ')' && facts->parameter_slots <= MAX_ARGUMENT_SLOTS; at = descriptor_skip(at)) {
        file->argument_types[file->argument_type_count++] = descriptor_type(*at);
        facts->parameter_slots += type_slots(descriptor_type(*at));
    }
    file->argument_types[file->argument_type_count++] = T_VOID;
    facts->result_type = descriptor_type(at[1]);
    return facts;
}

static void parse_method_header(Parser *parser, Method *method) {
    uint16_t access = take_u16(parser);
    uint16_t name = take_index(parser, POOL_UTF8, "method name");
    uint16_t descriptor = take_index(parser, POOL_UTF8, "method signature");
    check_name(parser, SYNTAX_METHOD_NAME, name);
    method->name = pool_symbol(parser->pool, name);
    method->descriptor = pool_symbol(parser->pool, descriptor);
    method->access = check_method_access(parser, access, method->name);
    check_method_type(parser, name, descriptor);

    const TextFacts *facts = method_type_facts(parser, descriptor);
    int receivers = method_is_static(method) ? 0 : 1;
    method->argument_types = parser->file->argument_types + facts->argument_types - receivers;
    method->argument_slots = method->max_locals = facts->parameter_slots + receivers;
    method->result_type = facts->result_type;
    if (method->argument_slots > MAX_ARGUMENT_SLOTS) REJECT(parser, "Too many arguments in method signature");
}

static void parse_method(Parser *parser, Method *method) {
    method->holder = parser->klass;
    method->table_index = NO_TABLE_INDEX;
    parse_method_header(parser, method);
    if (method->access & ACC_NATIVE) method->kind = METHOD_NATIVE;
    if (method->access & ACC_ABSTRACT) method->kind = METHOD_ABSTRACT;
    if (parser->klass->is_hidden) method->hints = HINT_HIDDEN;
    method->attributes =
        parse_attributes(parser, &(AttributeOwner){IN_METHOD, &method->access, &method->hints, .method = method});
    if (method->kind == METHOD_BYTECODE && !method->code) {
        REJECT(parser, "Absent Code attribute in method that is not native or abstract");
    }
}

static void parse_methods(Parser *parser) {
    Class *klass = parser->klass;
    klass->method_count = take_count(parser, SMALLEST_MEMBER_BYTES);
    klass->methods = arena_array(parser->arena, Method, klass->method_count);
    // A list of argument types is never longer than its descriptor in the pool.
    size_t pool_bytes = parser->file->body - parser->request->bytes;
    size_t longest_lists = (size_t)klass->method_count * (MAX_ARGUMENT_SLOTS + 3);
    parser->file->argument_types = arena_array(parser->arena, BasicType, MIN(pool_bytes, longest_lists));
    intern_member_names(parser, klass->method_count);
    for (uint32_t i = 0; i < klass->method_count; i++) parse_method(parser, &klass->methods[i]);
    const Method *duplicate = members_index_methods(klass, parser->arena);
    if (duplicate && !parser->request->allows_duplicates) {
        REJECT(parser, "Duplicate method name \"%s\" with signature \"%s\"", duplicate->name->text,
               duplicate->descriptor->text);
    }
}

static void parse_class(Parser *parser) {
    Class *klass = parser->klass;
    uint32_t magic = take_u32(parser);
    if (magic != MAGIC) REJECT(parser, "Incompatible magic value %u", magic);
    parse_version(parser);
    parse_pool(parser);
    parser->file->body = parser->at;
    parser->file->body_length = parser->end - parser->at;
    parse_identity(parser);
    parse_superclass(parser);
    parse_interfaces(parser);
    parse_fields(parser);
    parse_methods(parser);
    klass->attributes = parse_attributes(parser, &(AttributeOwner){IN_CLASS, &klass->access, &klass->hints});
    if (parser->bootstraps_needed > 0 && !klass->pool.bootstraps) REJECT(parser, "Missing BootstrapMethods attribute");
    if (parser->at != parser->end) {
        parser_fail(parser, "ClassFormatError", "Extra bytes at the end of class file %s", parser->class_name);
    }
}

bool classfile_parse(const ParseRequest *request, Arena *arena, ClassFile *file) {
    *file = (ClassFile){.klass.type = T_REF, .is_lasting = request->is_lasting};
    // In the arena, because longjmp leaves the locals that have changed indeterminate.
    Parser *parser = arena_array(arena, Parser, 1);
    *parser = (Parser){
        .request = request,
        .arena = arena,
        .file = file,
        .klass = &file->klass,
        .pool = &file->klass.pool,
        .is_strict = !request->is_trusted,
        .at = request->bytes,
        .end = request->length ? request->bytes + request->length : request->bytes,
        .class_name = request->name ? request->name->text : "<Unknown>",
    };
    if (setjmp(parser->escape) == 0) parse_class(parser);
    map_free(&parser->seen);
    return !file->error;
}
