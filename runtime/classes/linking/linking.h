// What the parts of resolution share.
#pragma once

#include "runtime/classes/loading/loading.h"
#include "runtime/classes/resolve.h"

typedef struct {
    Class *from;   // NULL to skip access checks and loader constraints.
    bool is_quiet; // Give up rather than load, collect or throw.
} Resolver;

// Throws unless the resolver is quiet, and yields false.
#define FAIL(resolver, ...) (!(resolver).is_quiet && THROW(__VA_ARGS__))

// What a pool entry has resolved to. Metadata lies below 2 GiB.
static inline void *pool_resolved(const Class *from, uint32_t index) {
    return (void *)(uintptr_t)from->pool.entries[index].resolved;
}

static inline void pool_set_resolved(Class *from, uint32_t index, const void *target) {
    from->pool.entries[index].resolved = (uint32_t)(uintptr_t)target;
}

static inline Class *resolver_class(Resolver resolver, uint32_t index) {
    return resolver.is_quiet ? resolve_class_quietly(resolver.from, index) : resolve_class(resolver.from, index);
}

// Whether the resolver's class may use a member of `holder` that it named through `klass` (JVMS 5.4.4). It leaves an
// exception pending only if finding a nest's host met a VirtualMachineError.
bool resolver_can_access(Resolver resolver, const Class *klass, Class *holder, uint16_t access);
// Throws the error for a member that cannot be accessed, unless an exception is pending. `member` is its kind and
// name, such as "field A.b".
bool resolver_deny(Resolver resolver, Class *holder, uint16_t access, const char *member);
// Names the default methods among which the class cannot choose.
const char *describe_conflict(const Class *klass, const Method *method);
