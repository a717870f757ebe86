// The equals, hashCode and toString of a record. Components are visited in the order in which the library would.
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/interpreter/call.h"
#include "runtime/invoke/generated/site.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#include <string.h>

// The static arguments.
enum { RECORD_CLASS, COMPONENT_NAMES, FIRST_GETTER };

typedef struct {
    const Site *site;
    Writer *writer;
    Class *objects; // java.util.Objects
    const Field **fields;
    int count, used_slots;
} Record;

static const Field *getter_field(const Site *site, int position) {
    Class *host = site->host;
    if (!site_has_argument(site, position, POOL_METHOD_HANDLE)) return NULL;
    const PoolEntry *handle = &host->pool.entries[site->arguments[position]];
    if (handle->first != REF_GET_FIELD || resolve_class(host, host->pool.entries[handle->second].first) != host)
        return NULL;
    const Field *field = class_declared_field(host, pool_member_name(&host->pool, handle->second),
                                              pool_member_descriptor(&host->pool, handle->second));
    return field && !(field->access & ACC_STATIC) && resolve_descriptor(host, field->descriptor->text) ? field : NULL;
}

static void load_component(const Record *record, int slot, const Field *field) {
    writer_local(record->writer, OP_ILOAD, T_REF, slot);
    writer_member(record->writer, OP_GETFIELD, field->holder, field->name->text, field->descriptor->text);
}

static void emit_branch_if_different(const Record *record, const Field *field) {
    Writer *writer = record->writer;
    const char *type = field->descriptor->text;
    load_component(record, 0, field);
    load_component(record, 1, field);
    if (field->type == T_REF) {
        writer_member(writer, OP_INVOKESTATIC, record->objects, "equals", "(" OBJECT_TYPE OBJECT_TYPE ")Z");
        writer_branch(writer, OP_IFEQ);
    } else if (type_is_floating(field->type)) {
        writer_member(writer, OP_INVOKESTATIC, box_class(field->type), "compare",
                      scratch_printf("(%s%s)I", type, type));
        writer_branch(writer, OP_IFNE);
    } else if (field->type == T_LONG) {
        writer_op(writer, OP_LCMP);
        writer_branch(writer, OP_IFNE);
    } else {
        writer_branch(writer, OP_IF_ICMPNE);
    }
}

static void return_boolean(Writer *writer, bool value) {
    writer_int(writer, value);
    writer_return(writer, T_BOOLEAN);
}

static bool emit_equals(Record *record) {
    Writer *writer = record->writer;
    writer_local(writer, OP_ILOAD, T_REF, 0);
    writer_local(writer, OP_ILOAD, T_REF, 1);
    writer_branch(writer, OP_IF_ACMPNE);
    return_boolean(writer, true);
    writer_landing(writer);
    writer_local(writer, OP_ILOAD, T_REF, 1);
    writer_class(writer, OP_INSTANCEOF, record->site->host);
    writer_branch(writer, OP_IFEQ);
    writer_local(writer, OP_ILOAD, T_REF, 1);
    writer_class(writer, OP_CHECKCAST, record->site->host);
    writer_local(writer, OP_ISTORE, T_REF, 1);
    for (int i = record->count - 1; i >= 0; i--) emit_branch_if_different(record, record->fields[i]);
    return_boolean(writer, true);
    writer_landing(writer);
    return_boolean(writer, false);
    return true;
}

static bool emit_hash_code(Record *record) {
    Writer *writer = record->writer;
    writer_int(writer, 0);
    for (int i = 0; i < record->count; i++) {
        const Field *field = record->fields[i];
        const bool is_ref = field->type == T_REF;
        writer_int(writer, 31);
        writer_op(writer, OP_IMUL);
        load_component(record, 0, field);
        writer_member(writer, OP_INVOKESTATIC, is_ref ? record->objects : box_class(field->type), "hashCode",
                      scratch_printf("(%s)I", is_ref ? OBJECT_TYPE : field->descriptor->text));
        writer_op(writer, OP_IADD);
    }
    writer_return(writer, T_INT);
    return true;
}

// Copies a component to a local variable.
static Operand take_component(Record *record, const Field *field, const char *prefix) {
    const Operand operand = {prefix, field->type, record->used_slots};
    record->used_slots += type_slots(field->type);
    load_component(record, 0, field);
    if (field->type == T_REF)
        writer_member(record->writer, OP_INVOKESTATIC, record->objects, "toString", "(" OBJECT_TYPE ")" STRING_TYPE);
    writer_local(record->writer, OP_ISTORE, field->type, operand.slot);
    return operand;
}

// The library puts the names in a format string or a recipe, where a few characters are special.
static bool is_plain(const char *text) {
    return strlen(text) < UINT16_MAX / 4 && !strpbrk(text, "%\1\2");
}

static bool emit_to_string(Record *record) {
    const Site *site = record->site;
    const char *names = site_argument_text(site, COMPONENT_NAMES)->text;
    const char *own_name =
        string_to_utf8(call_virtual(handle_new(class_mirror(site->host)), "getSimpleName", "()" STRING_TYPE).ref);
    if (!own_name || !is_plain(own_name) || !is_plain(names)) return false;
    const char *opening = scratch_printf("%s[", own_name);
    Concatenation concatenation = {.operands = arena_array(site->arena, Operand, record->count + 1),
                                   .count = record->count,
                                   .suffix = record->count > 0 ? "]" : scratch_printf("%s]", opening)};
    for (int i = 0; i < record->count; i++) {
        const int length = (int)strcspn(names, ";");
        if (length == 0) return false;
        const char *prefix = scratch_printf("%s%.*s=", i == 0 ? opening : ", ", length, names);
        concatenation.operands[i] = take_component(record, record->fields[i], prefix);
        names += length + (names[length] == ';');
    }
    concatenation.used_slots = record->used_slots;
    if (*names || !concatenation_emit(record->writer, &concatenation)) return false;
    record->used_slots = concatenation.used_slots;
    return true;
}

static bool emit_method(Record *record) {
    static const struct {
        const char *name, *after_receiver;
        bool (*emit)(Record *record);
    } methods[] = {
        {"equals", OBJECT_TYPE ")Z", emit_equals},
        {"hashCode", ")I", emit_hash_code},
        {"toString", ")" STRING_TYPE, emit_to_string},
    };
    const Site *site = record->site;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(site->name->text, methods[i].name) != 0) continue;
        const char *descriptor = scratch_printf("(L%s;%s", site->host->name->text, methods[i].after_receiver);
        return strcmp(site->type.descriptor->text, descriptor) == 0 && methods[i].emit(record);
    }
    return false;
}

Generated generate_record_method(const Site *site) {
    Class *host = site->host;
    if (host->is_hidden || !site_has_argument(site, RECORD_CLASS, POOL_CLASS) ||
        !site_has_argument(site, COMPONENT_NAMES, POOL_STRING) || site->argument_count > UINT8_MAX ||
        resolve_class(host, site->arguments[RECORD_CLASS]) != host)
        return (Generated){0};
    SCOPED_WRITER(writer);
    Record record = {.site = site,
                     .writer = &writer,
                     .objects = boot_class("java/util/Objects"),
                     .fields = arena_array(site->arena, const Field *, site->argument_count),
                     .count = site->argument_count - FIRST_GETTER,
                     .used_slots = site->type.count};
    for (int i = 0; i < record.count && !exception_pending(); i++) {
        record.fields[i] = getter_field(site, FIRST_GETTER + i);
        if (!record.fields[i]) return (Generated){0};
    }
    if (exception_pending() || !emit_method(&record)) return (Generated){0};
    writer_add_method(&writer, ENTRY_ACCESS, ENTRY_NAME, site->type.descriptor->text, CONCATENATION_STACK,
                      record.used_slots);
    return (Generated){writer_define(&writer, (Placement){host, "$$Record", .is_magic = true})};
}
