// Access control and nests (JVMS 5.4.4).
#include "runtime/classes/image.h"
#include "runtime/classes/linking/linking.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#include <string.h>

bool class_same_package(const Class *a, const Class *b) {
    return a->package == b->package;
}

// An array class has the package and the visibility of its elements.
bool class_can_access_class(const Class *from, const Class *klass) {
    if (from->is_magic || class_same_package(from, klass)) return true;
    if (!(klass->access & ACC_PUBLIC)) return false;
    const Module *module = from->package->module;
    return class_innermost(klass)->is_primitive ||
           (module_reads(module, klass->package->module) && package_is_exported_to(klass->package, module));
}

// Why the class that `member` claims as its host is not, or NULL.
static const char *objection_to_host(const Class *host, const Class *member) {
    if (class_is_array(host)) return "host is not an instance class";
    if (!class_same_package(host, member)) return "types are in different packages";
    Attribute members = attribute_find(host, host->attributes, SYMBOL("NestMembers"));
    return attribute_lists_class(host, members, member->name) ? NULL : "current type is not listed as a nest member";
}

static Attribute claim_of(const Class *klass) {
    return attribute_find(klass, klass->attributes, SYMBOL("NestHost"));
}

static Class *find_nest_host(Class *klass, bool is_quiet) {
    if (klass->nest_host) return klass->nest_host;
    Attribute claim = claim_of(klass);
    Class *host = claim.bytes ? resolver_class((Resolver){klass, is_quiet}, read_u16(claim.bytes)) : klass;
    if (!host) {
        if (is_quiet || exception_pending_is(known.VirtualMachineError)) return NULL;
        exception_take();
    }
    Class *earlier = NULL;
    atomic_compare_exchange_strong(&klass->nest_host, &earlier, host && !objection_to_host(host, klass) ? host : klass);
    return klass->nest_host;
}

Class *class_nest_host(Class *klass) {
    return find_nest_host(klass, false);
}

static bool is_in_base_image(const Class *klass) {
    return klass->package->module == &java_base && image_contains(klass->attributes.bytes);
}

// javac made java.base, so names tell its nests apart without a fault on the image.
static bool are_nestmates_by_name(const Class *a, const Class *b) {
    const size_t length = strcspn(a->name->text, "$");
    return is_in_base_image(a) && is_in_base_image(b) && strcspn(b->name->text, "$") == length &&
           memcmp(a->name->text, b->name->text, length) == 0;
}

bool resolver_can_access(Resolver resolver, const Class *klass, Class *holder, uint16_t access) {
    Class *from = resolver.from;
    if (!from || (access & ACC_PUBLIC) || from == holder || from->is_magic) return true;
    if (access & ACC_PRIVATE) {
        if (are_nestmates_by_name(from, holder)) return true;
        const Class *host = find_nest_host(from, resolver.is_quiet);
        return host && host == find_nest_host(holder, resolver.is_quiet);
    }
    if (class_same_package(from, holder)) return true;
    if (!(access & ACC_PROTECTED) || !class_is_subtype(from, holder)) return false;
    return (access & ACC_STATIC) || class_is_subtype(from, klass) || class_is_subtype(klass, from);
}

static const char *describe_restriction(uint16_t access) {
    if (access & ACC_PRIVATE) return "private ";
    return access & ACC_PROTECTED ? "protected " : "";
}

// Why the class hosts itself although it claims another host, or NULL. Resolving the claim again ends the same way.
static const char *describe_failed_claim(Class *klass) {
    Attribute claim = claim_of(klass);
    if (!claim.bytes || klass->nest_host != klass || klass->is_hidden) return NULL;
    const Class *host = resolve_class(klass, read_u16(claim.bytes));
    if (!host) {
        const Object *error = exception_take(), *message = object_get_ref(error, OFFSET(Throwable, detailMessage));
        return scratch_printf("Nest host resolution of %s with host %s failed: %s%s%s", class_external_name(klass),
                              pool_symbol(&klass->pool, read_u16(claim.bytes))->text,
                              class_external_name(object_class(error)), message ? ": " : "",
                              message ? string_to_utf8(message) : "");
    }
    const char *objection = objection_to_host(host, klass);
    if (!objection) return NULL;
    return scratch_printf("Type %s (loader: %s) is not a nest member of type %s (loader: %s): %s",
                          class_external_name(klass), describe_loader(klass->loader), class_external_name(host),
                          describe_loader(host->loader), objection);
}

// Where the two classes are, and what is wrong with their nests, in parentheses. It may collect.
static const char *describe_denial(Class *from, Class *holder, uint16_t access) {
    const char *origins = describe_origins(from, holder);
    const char *first = access & ACC_PRIVATE ? describe_failed_claim(from) : NULL;
    const char *second = access & ACC_PRIVATE ? describe_failed_claim(holder) : NULL;
    if (!first && !second) return scratch_printf("(%s)", origins);
    return scratch_printf("(%s), (%s%s%s)", origins, first ? first : "", first && second ? ", " : "",
                          second ? second : "");
}

bool resolver_deny(Resolver resolver, Class *holder, uint16_t access, const char *member) {
    return !exception_pending() &&
           THROW("IllegalAccessError", "class %s tried to access %s%s%s %s", class_external_name(resolver.from),
                 access & ACC_ABSTRACT ? "abstract " : "", describe_restriction(access), member,
                 describe_denial(resolver.from, holder, access));
}
