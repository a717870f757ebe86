// Finds a method's builtin, through an index of the tables by method name.
#include "base/jdk.h"
#include "base/map.h"
#include "runtime/classes/known.h"
#include "src/foreign/foreign.h"
#include "src/library/builtins.h"
#include "src/services/services.h"

#include <pthread.h>
#include <string.h>

typedef struct Candidate {
    const BuiltinEntry *entry;
    const struct Candidate *next; // With the same method name.
} Candidate;

static Map candidates_by_name;

static void index_tables(void) {
    const BuiltinEntry *const tables[] = {object_builtins,         math_builtins,     unsafe_builtins,
                                          method_handle_builtins,  service_builtins,  continuation_builtins,
                                          virtual_thread_builtins, downcall_builtins, upcall_builtins,
                                          scope_builtins,          checksum_builtins, compression_builtins};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const BuiltinEntry *entry = tables[i]; entry->name; entry++) {
            const Symbol *name = symbol_from(entry->name);
            Candidate *candidate = memory_zeroed(sizeof *candidate);
            *candidate = (Candidate){entry, map_get(&candidates_by_name, name)};
            map_put(&candidates_by_name, name, candidate);
        }
    }
}

Builtin *builtin_find(const Method *method) {
    static pthread_once_t indexed = PTHREAD_ONCE_INIT;
    pthread_once(&indexed, index_tables);
    if (method->holder == known.VarHandle && method->kind == METHOD_NATIVE && jdk.refuses_reflective_access_modes)
        return builtin_access_mode;
    for (const Candidate *at = map_get(&candidates_by_name, method->name); at; at = at->next) {
        const BuiltinEntry *entry = at->entry;
        if (strcmp(entry->class_name, method->holder->name->text) != 0) continue;
        if (!entry->descriptor || strcmp(entry->descriptor, method->descriptor->text) == 0) return entry->function;
    }
    return NULL;
}

Value builtin_nothing(Value *args) {
    return NO_VALUE;
}
