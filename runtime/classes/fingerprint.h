// What a class is called from one run to the next.
//
// A fingerprint is a hash of everything that shapes a class: its class file, the trust that its loader has, and the
// fingerprints of its supertypes. No two live classes have the same one, since later twins are numbered. So classes
// that two runs know by the same fingerprints have the same members, layouts, tables and subtype relations.
#pragma once

#include "runtime/classes/class.h"

// For Class.content_hash. `own_name` is the one that the class file gives.
uint64_t fingerprint_hash_contents(const uint8_t *bytes, size_t length, const Symbol *own_name, bool is_hidden);

// Sets the class's `id` and `fingerprint`, once its supertypes are known. The latter stays zero for a class with too
// many twins, and for its subtypes.
void fingerprint_assign(Class *klass);
// Frees a dead class's fingerprint for another.
void fingerprint_release(const Class *klass);

// The class that has been defined with this fingerprint, or NULL. It never collects.
Class *fingerprint_find(uint64_t fingerprint);

// Zero for a method that the VM has made up, or whose class has no fingerprint.
uint64_t method_fingerprint(const Method *method);
