// What the generators share. One that returns no class or method leaves the site to the library, and may leave an
// exception pending. Their handles belong to the caller's scope.
#pragma once

#include "base/arena.h"
#include "runtime/classes/known.h"
#include "runtime/invoke/generated/writer.h"
#include "runtime/invoke/linkage.h"

#define OBJECT_TYPE "Ljava/lang/Object;"
#define STRING_TYPE "Ljava/lang/String;"

// A resolved method descriptor.
typedef struct {
    const Symbol *descriptor;
    Class *result;
    int count;
    Class **parameters;
} Signature;

typedef struct {
    Class *host;
    const Symbol *name;
    Signature type;
    const uint16_t *arguments; // The pool entries of the bootstrap method's static arguments.
    int argument_count;
    Arena *arena;
} Site;

// Loads the classes as the host would for a MethodType.
bool site_resolve_signature(const Site *site, const Symbol *descriptor, Signature *signature);

// Whether there is a static argument of that kind at the position.
static inline bool site_has_argument(const Site *site, int position, PoolTag tag) {
    return position < site->argument_count && site->host->pool.tags[site->arguments[position]] == tag;
}

// The text of a static argument that is a string or a method type.
static inline const Symbol *site_argument_text(const Site *site, int position) {
    return pool_symbol(&site->host->pool, site->arguments[position]);
}

// A generator's last method is the one that the site calls.
#define ENTRY_NAME "link$"
#define ENTRY_ACCESS (ACC_PRIVATE | ACC_STATIC | ACC_SYNTHETIC)

typedef struct {
    Class *klass;
    Handle appendix; // Passed after the site's arguments, unless it is NULL.
} Generated;

Generated generate_lambda(const Site *site);
Generated generate_flagged_lambda(const Site *site);
Generated generate_concatenation(const Site *site);
Generated generate_record_method(const Site *site);

// A string to build: each value comes after its prefix, and the suffix comes last. The values are in local variables.
typedef struct {
    const char *prefix;
    BasicType type;
    int slot;
} Operand;

typedef struct {
    Operand *operands;
    int count;
    const char *suffix;
    int used_slots; // The locals that are taken. Emitting takes more.
} Concatenation;

#define MAX_CONCATENATED_SLOTS 200
#define CONCATENATION_STACK 8
// Emits code that returns the string, in a magic class. Returns false if the library lacks the helpers for it.
bool concatenation_emit(Writer *writer, Concatenation *concatenation);
