// Access control and nests (JVMS 5.4.4).
#include "runtime/classes/linking/linking.h"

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

static bool hosts(const Class *host, const Class *member) {
    Attribute members = attribute_find(host, host->attributes, SYMBOL("NestMembers"));
    return class_same_package(host, member) && attribute_lists_class(host, members, member->name);
}

static Class *find_nest_host(Class *klass, bool is_quiet) {
    if (klass->nest_host) return klass->nest_host;
    Attribute claim = attribute_find(klass, klass->attributes, SYMBOL("NestHost"));
    Class *host = claim.bytes ? resolver_class((Resolver){klass, is_quiet}, read_u16(claim.bytes)) : klass;
    if (!host) {
        if (is_quiet || exception_pending_is(known.VirtualMachineError)) return NULL;
        exception_take();
    }
    Class *earlier = NULL;
    atomic_compare_exchange_strong(&klass->nest_host, &earlier, host && hosts(host, klass) ? host : klass);
    return klass->nest_host;
}

Class *class_nest_host(Class *klass) {
    return find_nest_host(klass, false);
}

bool resolver_can_access(Resolver resolver, const Class *klass, Class *holder, uint16_t access) {
    Class *from = resolver.from;
    if (!from || (access & ACC_PUBLIC) || from == holder || from->is_magic) return true;
    if (access & ACC_PRIVATE) {
        const Class *host = find_nest_host(from, resolver.is_quiet);
        return host && host == find_nest_host(holder, resolver.is_quiet);
    }
    if (class_same_package(from, holder)) return true;
    if (!(access & ACC_PROTECTED) || !class_is_subtype(from, holder)) return false;
    return (access & ACC_STATIC) || class_is_subtype(from, klass) || class_is_subtype(klass, from);
}

const char *describe_restriction(uint16_t access) {
    if (access & ACC_PRIVATE) return "private ";
    return access & ACC_PROTECTED ? "protected " : "";
}
