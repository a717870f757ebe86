// Remembers what was stored in the final fields and the elements of new objects, such as a lambda's captures, the
// source of an iterator, or variable arguments.
//
// The passes forward those stores to their loads, but too late for inlining. So the builder guesses that a load gives
// what was stored, as far as the receiver's class goes, and tests for that. Forwarding then folds the test.
#include "jit/builder/builder.h"
#include "jit/passes/passes.h"

// For a place that has had several values.
#define UNCERTAIN UINT32_MAX

NodeId value_likely_origin(const Builder *builder, NodeId value) {
    value = ir_uncast(builder->graph, value);
    const MapEntry *entry = map_find(&builder->origins, value);
    return entry ? (NodeId)entry->value : value;
}

// 0 unless the object is a new one.
static uint64_t key_of(const Builder *builder, NodeId object, uint32_t place) {
    object = value_likely_origin(builder, object);
    return path_is_alive(builder) && ir_is_allocation(builder->graph, object) ? (uint64_t)object << 32 | place : 0;
}

void origins_note_store(Builder *builder, NodeId object, uint32_t place, NodeId value) {
    uint64_t key = key_of(builder, object, place);
    if (!key || !pass_is_enabled("origins")) return;
    // A cast may say more than the value behind it.
    Stamp stamp = value_stamp(builder, value);
    NodeId origin = value_likely_origin(builder, value);
    MapEntry *entry = map_insert(&builder->stored, key);
    if (entry->value)
        entry->value = UNCERTAIN;
    else
        entry->value = stamp.is_exact && !value_stamp(builder, origin).is_exact ? value : origin;
}

void origins_note_load(Builder *builder, NodeId object, uint32_t place, NodeId value) {
    uint64_t key = key_of(builder, object, place);
    const MapEntry *entry = key ? map_find(&builder->stored, key) : NULL;
    if (entry && entry->value != UNCERTAIN) {
        NodeId origin = (NodeId)entry->value;
        map_insert(&builder->origins, value)->value = origin;
    }
}
