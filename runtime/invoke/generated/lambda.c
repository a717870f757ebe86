// Lambdas and method references. The class has the name, fields and methods that the library's would have.
#include "base/jdk.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/invoke/generated/conversion.h"
#include "runtime/invoke/generated/site.h"
#include "runtime/objects/objects.h"

// The static arguments. Only altMetafactory has the flags, and after them the counted lists that they announce.
enum { INTERFACE_TYPE, IMPLEMENTATION, DYNAMIC_TYPE, FLAGS };
enum { FLAG_SERIALIZABLE = 1, FLAG_MARKERS = 2, FLAG_BRIDGES = 4 };

#define SERIALIZED_LAMBDA_STACK 16

typedef struct {
    const Site *site; // Its parameters are the captured values.
    Class **interfaces;
    Signature *methods; // The interface's, and then the bridges.
    int interface_count, method_count;
    Signature dynamic;
    bool is_serializable;

    uint8_t kind; // A ReferenceKind, once the implementation has been read.
    Opcode opcode;
    Class *holder; // As the method handle names it.
    const Method *target;
    Signature implementation; // With any receiver as a parameter, and a constructor's class as its result.
} Lambda;

static bool has_receiver(const Lambda *lambda) {
    return lambda->opcode == OP_INVOKEVIRTUAL || lambda->opcode == OP_INVOKEINTERFACE;
}

// Whether a nestmate of the host can call it as the host would.
static bool is_callable(const Lambda *lambda) {
    const Method *target = lambda->target;
    const Class *host = lambda->site->host;
    if (class_is_array(lambda->holder) || method_is_signature_polymorphic(target) ||
        (target->hints & HINT_CALLER_SENSITIVE))
        return false;
    if (lambda->kind == REF_INVOKE_SPECIAL) return lambda->holder == host && (target->access & ACC_PRIVATE);
    return !(target->access & ACC_PROTECTED) || class_same_package(host, target->holder);
}

static bool read_implementation(Lambda *lambda) {
    static const Opcode opcodes[] = {[REF_INVOKE_VIRTUAL] = OP_INVOKEVIRTUAL,
                                     [REF_INVOKE_STATIC] = OP_INVOKESTATIC,
                                     [REF_INVOKE_SPECIAL] = OP_INVOKESPECIAL,
                                     [REF_NEW_INVOKE_SPECIAL] = OP_INVOKESPECIAL,
                                     [REF_INVOKE_INTERFACE] = OP_INVOKEINTERFACE};
    const Site *site = lambda->site;
    Class *host = site->host;
    if (!site_has_argument(site, IMPLEMENTATION, POOL_METHOD_HANDLE)) return false;
    const PoolEntry *handle = &host->pool.entries[site->arguments[IMPLEMENTATION]];
    if (handle->first < REF_INVOKE_VIRTUAL) return false;
    Signature *type = &lambda->implementation;
    lambda->kind = (uint8_t)handle->first;
    lambda->opcode = opcodes[lambda->kind];
    lambda->holder = resolve_class(host, host->pool.entries[handle->second].first);
    if (!lambda->holder || !site_resolve_signature(site, pool_member_descriptor(&host->pool, handle->second), type) ||
        !class_link(lambda->holder))
        return false;
    lambda->target = resolve_method(host, handle->second, lambda->opcode);
    if (!lambda->target || !is_callable(lambda)) return false;
    if (lambda->kind == REF_INVOKE_SPECIAL)
        lambda->opcode = class_is_interface(host) ? OP_INVOKEINTERFACE : OP_INVOKEVIRTUAL;
    if (lambda->kind == REF_NEW_INVOKE_SPECIAL) type->result = lambda->holder;
    if (!has_receiver(lambda)) return true;
    for (int i = type->count++; i > 0; i--) type->parameters[i] = type->parameters[i - 1];
    type->parameters[0] = lambda->holder;
    return true;
}

static bool read_type(const Site *site, int position, Signature *type) {
    return site_has_argument(site, position, POOL_METHOD_TYPE) &&
           site_resolve_signature(site, site_argument_text(site, position), type);
}

// Negative if there is no such number.
static int32_t read_count(const Site *site, int position) {
    if (!site_has_argument(site, position, POOL_INTEGER)) return -1;
    return site->host->pool.entries[site->arguments[position]].number.i;
}

static void add_interface(Lambda *lambda, Class *interface) {
    for (int i = 0; i < lambda->interface_count; i++) {
        if (lambda->interfaces[i] == interface) return;
    }
    lambda->interfaces[lambda->interface_count++] = interface;
}

static bool read_common_arguments(const Site *site, Lambda *lambda) {
    *lambda = (Lambda){.site = site,
                       .interfaces = arena_array(site->arena, Class *, site->argument_count + 1),
                       .methods = arena_array(site->arena, Signature, site->argument_count + 1),
                       .method_count = 1};
    add_interface(lambda, site->type.result);
    return !site->host->is_hidden && site->argument_count <= UINT8_MAX &&
           read_type(site, INTERFACE_TYPE, &lambda->methods[0]) && read_implementation(lambda) &&
           read_type(site, DYNAMIC_TYPE, &lambda->dynamic);
}

static bool read_flagged_arguments(Lambda *lambda) {
    const Site *site = lambda->site;
    int position = FLAGS;
    const int32_t options = read_count(site, position++);
    if (options < 0) return false;
    lambda->is_serializable = options & FLAG_SERIALIZABLE;
    int32_t left = options & FLAG_MARKERS ? read_count(site, position++) : 0;
    for (; left > 0 && site_has_argument(site, position, POOL_CLASS); left--) {
        Class *marker = resolve_class(site->host, site->arguments[position++]);
        if (!marker) return false;
        add_interface(lambda, marker);
    }
    if (left != 0) return false;
    left = options & FLAG_BRIDGES ? read_count(site, position++) : 0;
    while (left > 0 && read_type(site, position++, &lambda->methods[lambda->method_count++])) left--;
    return left == 0 && position == site->argument_count;
}

// The library reports the failure of such an initializer in a way of its own.
static bool would_run_initializer(const Class *interface) {
    SUPERTYPE_EACH(entry, interface) {
        const Class *super = entry->klass;
        if (super->declares_defaults && super->state != CLASS_INITIALIZED && super->loader != boot_loader &&
            class_declared_method(super, SYMBOL("<clinit>"), NULL))
            return true;
    }
    return false;
}

static bool settle_interfaces(Lambda *lambda) {
    bool extends_serializable = false;
    for (int i = 0; i < lambda->interface_count; i++) {
        const Class *interface = lambda->interfaces[i];
        if (!class_is_interface(interface) || would_run_initializer(interface)) return false;
        extends_serializable |= class_is_subtype(interface, known.Serializable);
    }
    if (!lambda->is_serializable) return !extends_serializable;
    if (!extends_serializable) add_interface(lambda, known.Serializable);
    // Only then does the library describe the implementation just as the method handle does.
    return lambda->target->holder == lambda->holder;
}

static bool is_assignable(const Class *from, const Class *to) {
    return from == to || (!from->is_primitive && !to->is_primitive && class_is_subtype(from, to));
}

static bool is_specialization(const Signature *dynamic, const Signature *method) {
    if (dynamic->count != method->count) return false;
    for (int i = 0; i < dynamic->count; i++) {
        if (!is_assignable(dynamic->parameters[i], method->parameters[i])) return false;
    }
    return is_assignable(dynamic->result, method->result);
}

static bool types_fit(const Lambda *lambda) {
    const Signature *captured = &lambda->site->type, *dynamic = &lambda->dynamic, *target = &lambda->implementation;
    if (target->count != captured->count + dynamic->count) return false;
    for (int i = 0; i < target->count; i++) {
        const bool is_captured = i < captured->count;
        const Class *given = is_captured ? captured->parameters[i] : dynamic->parameters[i - captured->count];
        const Class *wanted = target->parameters[i];
        if (i == 0 && has_receiver(lambda)) {
            if (!is_assignable(given, wanted)) return false;
        } else if (is_captured ? given != wanted : !conversion_exists(given, wanted, true)) {
            return false;
        }
    }
    for (int i = 0; i < lambda->method_count; i++) {
        if (!is_specialization(dynamic, &lambda->methods[i])) return false;
    }
    return dynamic->result->type == T_VOID || conversion_exists(target->result, dynamic->result, false);
}

static const char *captured_name(int index) {
    return scratch_printf("arg$%d", index + 1);
}

static const char *captured_descriptor(const Lambda *lambda, int index) {
    const char *at = lambda->site->type.descriptor->text + 1;
    while (index-- > 0) at = descriptor_skip(at);
    return scratch_printf("%.*s", (int)(descriptor_skip(at) - at), at);
}

static void load_captured(Writer *writer, const Lambda *lambda, int index) {
    writer_local(writer, OP_ILOAD, T_REF, 0);
    writer_member(writer, OP_GETFIELD, NULL, captured_name(index), captured_descriptor(lambda, index));
}

static const char *constructor_descriptor(const Lambda *lambda) {
    const Symbol *factory = lambda->site->type.descriptor;
    return scratch_printf("%.*sV", (int)(descriptor_result(factory) - factory->text), factory->text);
}

static void write_fields_and_constructor(Writer *writer, const Lambda *lambda) {
    const Signature *captured = &lambda->site->type;
    writer_local(writer, OP_ILOAD, T_REF, 0);
    writer_member(writer, OP_INVOKESPECIAL, known.Object, "<init>", "()V");
    int slot = 1;
    for (int i = 0; i < captured->count; slot += type_slots(captured->parameters[i++]->type)) {
        const char *name = captured_name(i), *descriptor = captured_descriptor(lambda, i);
        writer_add_field(writer, ACC_PRIVATE | ACC_FINAL, name, descriptor);
        writer_local(writer, OP_ILOAD, T_REF, 0);
        writer_local(writer, OP_ILOAD, captured->parameters[i]->type, slot);
        writer_member(writer, OP_PUTFIELD, NULL, name, descriptor);
    }
    writer_return(writer, T_VOID);
    writer_add_method(writer, ACC_PRIVATE, "<init>", constructor_descriptor(lambda), 3, slot);
}

static void write_forwarder(Writer *writer, const Lambda *lambda, const Signature *method) {
    const int captured_count = lambda->site->type.count;
    if (lambda->kind == REF_NEW_INVOKE_SPECIAL) {
        writer_class(writer, OP_NEW, lambda->holder);
        writer_op(writer, OP_DUP);
    }
    for (int i = 0; i < captured_count; i++) load_captured(writer, lambda, i);
    int slot = 1;
    for (int i = 0; i < method->count; slot += type_slots(method->parameters[i++]->type)) {
        writer_local(writer, OP_ILOAD, method->parameters[i]->type, slot);
        conversion_emit(writer, method->parameters[i], lambda->dynamic.parameters[i]);
        conversion_emit(writer, lambda->dynamic.parameters[i], lambda->implementation.parameters[captured_count + i]);
    }
    writer_member(writer, lambda->opcode, lambda->holder, lambda->target->name->text, lambda->target->descriptor->text);
    if (method->result->type != T_VOID) conversion_emit(writer, lambda->implementation.result, method->result);
    writer_return(writer, method->result->type);
    writer_add_method(writer, ACC_PUBLIC, lambda->site->name->text, method->descriptor->text,
                      lambda->target->argument_slots + 2, slot);
}

static bool write_replacement(Writer *writer, const Lambda *lambda) {
    const Site *site = lambda->site;
    Class *serialized = loader_load(boot_loader, SYMBOL("java/lang/invoke/SerializedLambda"));
    if (!serialized) return false;
    writer_class(writer, OP_NEW, serialized);
    writer_op(writer, OP_DUP);
    writer_class(writer, OP_LDC_W, site->host);
    writer_string(writer, site->type.result->name->text);
    writer_string(writer, site->name->text);
    writer_string(writer, lambda->methods[0].descriptor->text);
    writer_int(writer, lambda->kind);
    writer_string(writer, lambda->holder->name->text);
    writer_string(writer, lambda->target->name->text);
    writer_string(writer, lambda->target->descriptor->text);
    writer_string(writer, lambda->dynamic.descriptor->text);
    writer_int(writer, (int16_t)site->type.count);
    writer_class(writer, OP_ANEWARRAY, known.Object);
    for (int i = 0; i < site->type.count; i++) {
        writer_op(writer, OP_DUP);
        writer_int(writer, (int16_t)i);
        load_captured(writer, lambda, i);
        conversion_emit(writer, site->type.parameters[i], known.Object);
        writer_op(writer, OP_AASTORE);
    }
    writer_member(writer, OP_INVOKESPECIAL, serialized, "<init>",
                  "(Ljava/lang/Class;" STRING_TYPE STRING_TYPE STRING_TYPE
                  "I" STRING_TYPE STRING_TYPE STRING_TYPE STRING_TYPE "[" OBJECT_TYPE ")V");
    writer_return(writer, T_REF);
    writer_add_method(writer, ACC_PRIVATE | ACC_FINAL, "writeReplace", "()" OBJECT_TYPE, SERIALIZED_LAMBDA_STACK, 1);
    return true;
}

// A site that captures nothing gives the same object each time, which it has as its appendix.
static void write_factory(Writer *writer, const Lambda *lambda) {
    const Signature *captured = &lambda->site->type;
    if (captured->count == 0) {
        const char *result = descriptor_result(captured->descriptor);
        writer_local(writer, OP_ILOAD, T_REF, 0);
        writer_return(writer, T_REF);
        writer_add_method(writer, ENTRY_ACCESS, ENTRY_NAME, scratch_printf("(%s)%s", result, result), 1, 1);
        return;
    }
    writer_class(writer, OP_NEW, NULL);
    writer_op(writer, OP_DUP);
    int slot = 0;
    for (int i = 0; i < captured->count; slot += type_slots(captured->parameters[i++]->type))
        writer_local(writer, OP_ILOAD, captured->parameters[i]->type, slot);
    writer_member(writer, OP_INVOKESPECIAL, NULL, "<init>", constructor_descriptor(lambda));
    writer_return(writer, T_REF);
    writer_add_method(writer, ENTRY_ACCESS, ENTRY_NAME, captured->descriptor->text, slot + 2, slot);
}

static Generated generate(Lambda *lambda) {
    static _Atomic int last_number;
    const Site *site = lambda->site;
    if (site->name->text[0] == '<' || !settle_interfaces(lambda) || !types_fit(lambda)) return (Generated){0};
    SCOPED_WRITER(writer);
    for (int i = 0; i < lambda->interface_count; i++) writer_add_interface(&writer, lambda->interfaces[i]);
    write_fields_and_constructor(&writer, lambda);
    for (int i = 0; i < lambda->method_count; i++) write_forwarder(&writer, lambda, &lambda->methods[i]);
    if (lambda->is_serializable && !write_replacement(&writer, lambda)) return (Generated){0};
    write_factory(&writer, lambda);
    const int number = jdk.numbers_lambdas ? ++last_number : 0;
    Class *klass = writer_define(&writer, (Placement){site->host, "$$Lambda", number, .is_nestmate = true});
    return (Generated){klass, klass && site->type.count == 0 ? handle_new(object_new(klass)) : NULL};
}

Generated generate_lambda(const Site *site) {
    Lambda lambda;
    return site->argument_count == FLAGS && read_common_arguments(site, &lambda) ? generate(&lambda) : (Generated){0};
}

Generated generate_flagged_lambda(const Site *site) {
    Lambda lambda;
    return read_common_arguments(site, &lambda) && read_flagged_arguments(&lambda) ? generate(&lambda) : (Generated){0};
}
