// Parses a class file and checks its format (JVMS 4.8). It needs only an arena and symbols, not a running VM.
#pragma once

#include "base/arena.h"
#include "runtime/classes/class.h"

enum {
    VERSION_OLDEST = 45,
    VERSION_JAVA_5 = 49,
    VERSION_JAVA_6 = 50,
    VERSION_JAVA_7 = 51,
    VERSION_JAVA_8 = 52,
    VERSION_JAVA_9 = 53,
    VERSION_JAVA_11 = 55,
    VERSION_JAVA_12 = 56,
    VERSION_JAVA_16 = 60,
    VERSION_JAVA_17 = 61,
};

typedef struct {
    const uint8_t *bytes;
    size_t length;
    const Symbol *name;     // What the bytes must define, or NULL. A hidden class takes this name instead of its own.
    SymbolSet *symbols;     // What holds the pool's symbols, or NULL.
    bool is_trusted;        // Skip the costly checks.
    bool is_privileged;     // Honour the JDK's internal annotations.
    bool allows_padding;    // Honour @Contended.
    bool allows_duplicates; // Of two members with one name and descriptor, the first hides the second.
    bool is_hidden;
    bool allows_preview;
    bool is_lasting; // The bytes stay as they are for ever, so the class may point into them.
    MetaArena *home; // If not NULL, a class from the cache may be made here, and need not be copied.
} ParseRequest;

typedef struct {
    // Has its name, versions, access, hints, pool, fields, methods, attributes and interface_count, and `is_record` if
    // it has that attribute. Its members' holder is this very structure. The pool has room for one more entry.
    Class klass;
    uint16_t this_index, super_index; // CLASS entries. Only Object's super_index is zero.
    const uint16_t *interface_indices;
    // All code and attributes point into `body`, which is the request's bytes after the pool. In a class from the
    // cache it is all of them, and the pool's texts that are not interned point into it too.
    const uint8_t *body;
    size_t body_length;
    bool is_lasting;
    bool is_at_home; // Its methods and its pool's entries are in the request's arena.
    // The methods' argument_types point into this.
    BasicType *argument_types;
    size_t argument_type_count;

    const char *error; // After a failure, the name of a class in java.lang, such as "ClassFormatError".
    const char *message;
} ClassFile;

// Fills in `file`, which then points into the arena and the request's bytes. Time and memory are linear in the length.
bool classfile_parse(const ParseRequest *request, Arena *arena, ClassFile *file);
