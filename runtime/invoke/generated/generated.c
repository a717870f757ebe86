// Recognizes the bootstrap methods whose work the VM does itself.
#include "runtime/invoke/generated/generated.h"

#include "base/counters.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/invoke/generated/site.h"

#include <string.h>

#define LOOKUP_AND_NAME "(Ljava/lang/invoke/MethodHandles$Lookup;" STRING_TYPE
#define METHOD_TYPE "Ljava/lang/invoke/MethodType;"
#define METHOD_HANDLE "Ljava/lang/invoke/MethodHandle;"
#define TO_CALL_SITE ")Ljava/lang/invoke/CallSite;"

typedef Generated Generator(const Site *site);

static const struct {
    const char *holder, *name, *descriptor;
    Generator *generate;
} generators[] = {
    {"java/lang/invoke/LambdaMetafactory", "metafactory",
     LOOKUP_AND_NAME METHOD_TYPE METHOD_TYPE METHOD_HANDLE METHOD_TYPE TO_CALL_SITE, generate_lambda},
    {"java/lang/invoke/LambdaMetafactory", "altMetafactory", LOOKUP_AND_NAME METHOD_TYPE "[" OBJECT_TYPE TO_CALL_SITE,
     generate_flagged_lambda},
    {"java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
     LOOKUP_AND_NAME METHOD_TYPE STRING_TYPE "[" OBJECT_TYPE TO_CALL_SITE, generate_concatenation},
    {"java/lang/runtime/ObjectMethods", "bootstrap",
     LOOKUP_AND_NAME "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;" STRING_TYPE "[" METHOD_HANDLE ")" OBJECT_TYPE,
     generate_record_method},
};

// No other loader can define a class of such a name, but one of the program's can refuse to find it.
static Generator *find_generator(Class *host, const BootstrapMethod *bootstrap) {
    const Pool *pool = &host->pool;
    const PoolEntry *handle = &pool->entries[bootstrap->method_handle];
    if (handle->first != REF_INVOKE_STATIC || pool->tags[handle->second] != POOL_METHOD) return NULL;
    const uint32_t holder = pool->entries[handle->second].first;
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (strcmp(pool_member_name(pool, handle->second)->text, generators[i].name) == 0 &&
            strcmp(pool_symbol(pool, holder)->text, generators[i].holder) == 0 &&
            strcmp(pool_member_descriptor(pool, handle->second)->text, generators[i].descriptor) == 0)
            return host->loader->is_permanent || resolve_class(host, holder) ? generators[i].generate : NULL;
    }
    return NULL;
}

bool site_resolve_signature(const Site *site, const Symbol *descriptor, Signature *signature) {
    const int slots = descriptor_parameter_slots(descriptor);
    // A method handle needs slots for itself, a receiver and an appendix, so the library rejects the longest.
    if (slots > UINT8_MAX - 4) return false;
    *signature = (Signature){.descriptor = descriptor, .parameters = arena_array(site->arena, Class *, slots + 1)};
    for (const char *at = descriptor->text + 1; *at != ')'; at = descriptor_skip(at)) {
        Class *parameter = resolve_descriptor(site->host, at);
        if (!parameter) return false;
        signature->parameters[signature->count++] = parameter;
    }
    signature->result = resolve_descriptor(site->host, descriptor_result(descriptor));
    return signature->result != NULL;
}

static LinkedCall adopt(Class *host, Generated generated) {
    Class *klass = generated.klass;
    LinkedCall call = {.target = &klass->methods[klass->method_count - 1]};
    call.target->hints |= HINT_INJECTED | HINT_FORCE_INLINE;
    if (klass->owns_arena && !class_keep(host, handle_new(class_mirror(klass)))) return (LinkedCall){0};
    if (generated.appendix) call.appendix = class_keep(host, generated.appendix);
    return call;
}

LinkedCall generated_link(Class *host, uint32_t index) {
    // The longest name that is made from the host's must still fit in a class file.
    enum { LONGEST_HOST_NAME = UINT16_MAX - 64 };
    if (host->name->length > LONGEST_HOST_NAME) return (LinkedCall){0};
    HANDLE_SCOPE;
    SCOPED_ARENA(arena);
    const Pool *pool = &host->pool;
    const BootstrapMethod *bootstrap = &pool->bootstraps[pool->entries[index].first];
    Site site = {.host = host,
                 .name = pool_member_name(pool, index),
                 .arguments = bootstrap->arguments,
                 .argument_count = bootstrap->argument_count,
                 .arena = &arena};
    Generator *generate = find_generator(host, bootstrap);
    Generated generated = {0};
    if (generate && site_resolve_signature(&site, pool_member_descriptor(pool, index), &site.type))
        generated = generate(&site);
    const LinkedCall call = generated.klass && !exception_pending() ? adopt(host, generated) : (LinkedCall){0};
    if (exception_pending() || !call.target) {
        exception_drop_if_repeatable();
        return (LinkedCall){0};
    }
    COUNT("sites.generated");
    return call;
}
