// Resolves references to fields (JVMS 5.4.3.2), and makes the checks of the instructions that use them.
#include "base/jdk.h"
#include "runtime/classes/linking/linking.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/parser.h"

static bool check_access(Resolver resolver, const Class *klass, const Field *field) {
    return resolver_can_access(resolver, klass, field->holder, field->access) ||
           (!resolver.is_quiet &&
            resolver_deny(resolver, field->holder, field->access,
                          scratch_printf("field %s.%s", class_external_name(field->holder), field->name->text)));
}

static bool check_constraints(Resolver resolver, const Field *field) {
    const Class *from = resolver.from, *holder = field->holder;
    const Symbol *disputed = from ? constraints_add(field->descriptor, from->loader, holder->loader) : NULL;
    return !disputed ||
           FAIL(resolver, "LinkageError",
                "loader constraint violation: when resolving field \"%s\" of type %s, the class loader %s of the "
                "current class, %s, and the class loader %s for the field's defining %s, %s, have different Class "
                "objects for type %s (%s; %s)",
                field->name->text, describe_dotted(disputed), describe_loader(from->loader), class_external_name(from),
                describe_loader(holder->loader), describe_kind(holder), class_external_name(holder),
                describe_dotted(disputed), describe_origin_and_parent(from), describe_origin_and_parent(holder));
}

void throw_no_such_field(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    if (!jdk.describes_missing_fields) {
        throw_new("NoSuchFieldError", "%s", name->text);
        return;
    }
    HANDLE_SCOPE;
    SCOPED_TEXT(type);
    descriptor_append_type(&type, descriptor->text);
    throw_new("NoSuchFieldError", "Class %s does not have member field '%s %s'", class_external_name(klass),
              text_string(&type), name->text);
}

static Field *look_up(Resolver resolver, const Class *klass, const Symbol *name, const Symbol *descriptor) {
    Field *field = class_find_field(klass, name, descriptor);
    if (!field && !resolver.is_quiet) throw_no_such_field(klass, name, descriptor);
    return field && check_access(resolver, klass, field) && check_constraints(resolver, field) ? field : NULL;
}

static const char *describe_staticness(bool is_static) {
    return is_static ? "static" : "non-static";
}

static bool check_staticness(Resolver resolver, const Class *klass, const Field *field, Opcode opcode) {
    bool wants_static = opcode == OP_GETSTATIC || opcode == OP_PUTSTATIC;
    return wants_static == ((field->access & ACC_STATIC) != 0) ||
           FAIL(resolver, "IncompatibleClassChangeError", "Expected %s field %s.%s", describe_staticness(wants_static),
                class_external_name(klass), field->name->text);
}

static bool check_store(Resolver resolver, const Method *from, const Class *klass, const Field *field, Opcode opcode) {
    if (!(field->access & ACC_FINAL) || (opcode != OP_PUTFIELD && opcode != OP_PUTSTATIC)) return true;
    const char *staticness = describe_staticness(opcode == OP_PUTSTATIC);
    if (field->holder != from->holder) {
        return FAIL(resolver, "IllegalAccessError",
                    "Update to %s final field %s.%s attempted from a different class (%s) than the field's declaring "
                    "class",
                    staticness, class_external_name(klass), field->name->text, class_external_name(from->holder));
    }
    const Symbol *initializer = opcode == OP_PUTSTATIC ? SYMBOL("<clinit>") : SYMBOL("<init>");
    return from->name == initializer || from->holder->major_version < VERSION_JAVA_9 ||
           FAIL(resolver, "IllegalAccessError",
                "Update to %s final field %s.%s attempted from a different method (%s) than the initializer method %s ",
                staticness, class_external_name(klass), field->name->text, from->name->text, initializer->text);
}

static Field *resolve_entry(const Method *from, uint32_t index, Opcode opcode, bool is_quiet) {
    Resolver resolver = {from->holder, is_quiet};
    const Pool *pool = &from->holder->pool;
    const Class *klass = resolver_class(resolver, pool->entries[index].first);
    if (!klass) return NULL;
    Field *field = pool_resolved(from->holder, index);
    if (!field) {
        field = look_up(resolver, klass, pool_member_name(pool, index), pool_member_descriptor(pool, index));
        if (!field) return NULL;
        pool_set_resolved(from->holder, index, field);
    }
    bool is_usable =
        check_staticness(resolver, klass, field, opcode) && check_store(resolver, from, klass, field, opcode);
    return is_usable ? field : NULL;
}

Field *resolve_field(const Method *from, uint32_t index, Opcode opcode) {
    return resolve_entry(from, index, opcode, false);
}

Field *resolve_field_quietly(const Method *from, uint32_t index, Opcode opcode) {
    return resolve_entry(from, index, opcode, true);
}

bool field_add_constraints(Class *from, const Field *field) {
    return check_constraints((Resolver){from}, field);
}
