// Writes a small class file, and defines it as a hidden class beside another.
#pragma once

#include "runtime/bytecode/bytecode.h"

typedef struct {
    uint16_t index;
    Class *klass;
} ClassEntry;

typedef struct {
    Text pool, interfaces, fields, methods;
    uint16_t pool_count, interface_count, field_count, method_count;
    VEC(ClassEntry) classes;
    Text code; // Of the method that is being written.
    VEC(uint32_t) branches;
} Writer;

#define SCOPED_WRITER(name) CLEANUP(writer_free) Writer name = {0}
void writer_free(Writer *writer);

// Wherever these take a class, NULL is the one that is being written. It gets the others already resolved, so that
// running it asks its loader for nothing.

void writer_add_interface(Writer *writer, Class *interface);
void writer_add_field(Writer *writer, uint16_t access, const char *name, const char *descriptor);
// Takes the code that was emitted since the last method.
void writer_add_method(Writer *writer, uint16_t access, const char *name, const char *descriptor, int max_stack,
                       int max_locals);

void writer_op(Writer *writer, Opcode opcode);
// Takes OP_ILOAD or OP_ISTORE, and emits its variant for the type.
void writer_local(Writer *writer, Opcode opcode, BasicType type, int slot);
void writer_return(Writer *writer, BasicType type);
void writer_int(Writer *writer, int16_t value);
void writer_long(Writer *writer, int64_t value);
void writer_string(Writer *writer, const char *utf8);
// Takes OP_LDC_W, OP_NEW, OP_CHECKCAST or the like.
void writer_class(Writer *writer, Opcode opcode, Class *klass);
// A field access or a call.
void writer_member(Writer *writer, Opcode opcode, Class *holder, const char *name, const char *descriptor);
// A forward branch. All that are open go to where writer_landing is next called. No stack map is written.
void writer_branch(Writer *writer, Opcode opcode);
void writer_landing(Writer *writer);

typedef struct {
    Class *host;        // Gives the loader, the package and the protection domain.
    const char *suffix; // Follows the host's name.
    int number;         // Follows the suffix, unless it is zero. The class file does not depend on it.
    bool is_nestmate;
    bool is_magic; // Exempt from access control and verification.
} Placement;

// Defines and initializes the class. Returns NULL, with an exception pending, on failure.
Class *writer_define(Writer *writer, Placement placement);
