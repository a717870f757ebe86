// Assembles in two passes, the first of which only places the labels.
#include "tests/unit/runtime/assembler.h"

#include "base/map.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/parser.h"

#include <stdlib.h>
#include <string.h>

enum { POOL_CAPACITY = 256 };

typedef struct {
    Text bytes;
    int count;
} Table;

typedef struct {
    Pool *pool;
    Map *labels;
    char *rest; // Of the source.
    Text code, handlers;
    Table frames, locals;
    int last_instruction, last_frame;
} Assembler;

static void emit(Text *text, int size, long value) {
    while (size--) text_append_bytes(text, &(uint8_t){value >> 8 * size}, 1);
}

static char *next_word(Assembler *assembler) {
    return strtok_r(NULL, " ", &assembler->rest);
}

static long next_number(Assembler *assembler) {
    return strtol(next_word(assembler), NULL, 10);
}

static int label_bci(Assembler *assembler, const char *name) {
    return (int)map_insert(assembler->labels, (uintptr_t)symbol_from(name))->value;
}

static int next_offset(Assembler *assembler) {
    return label_bci(assembler, next_word(assembler)) - assembler->last_instruction;
}

static int add_entry(Pool *pool, PoolTag tag, PoolEntry entry) {
    CHECK(pool->count < POOL_CAPACITY);
    pool->tags[pool->count] = tag;
    memcpy(&pool->entries[pool->count], &entry, sizeof entry);
    return (int)pool->count++;
}

static int add_text(Pool *pool, const char *text) {
    return add_entry(pool, POOL_UTF8, (PoolEntry){.symbol = symbol_from(text)});
}

static int add_class(Pool *pool, const char *name) {
    return add_entry(pool, POOL_CLASS, (PoolEntry){.first = add_text(pool, name)});
}

static int add_constant(Pool *pool, Opcode opcode, char *word) {
    if (strcmp(word, "int") == 0) return add_entry(pool, POOL_INTEGER, (PoolEntry){0});
    if (strcmp(word, "long") == 0) return add_entry(pool, POOL_LONG, (PoolEntry){0});
    if (strcmp(word, "string") == 0) return add_entry(pool, POOL_STRING, (PoolEntry){.first = add_text(pool, "")});
    int holder = add_class(pool, strsep(&word, "."));
    if (!word) return holder;
    int name = add_text(pool, strsep(&word, ":"));
    CHECK(word);
    int member = add_entry(pool, POOL_NAME_AND_TYPE, (PoolEntry){.first = name, .second = add_text(pool, word)});
    PoolTag tag = opcode == OP_INVOKEINTERFACE ? POOL_INTERFACE_METHOD : POOL_METHOD;
    return add_entry(pool, *word == '(' ? tag : POOL_FIELD, (PoolEntry){.first = holder, .second = member});
}

static void emit_instruction(Assembler *assembler, const char *mnemonic) {
    Opcode opcode = 0;
    while (strcmp(opcode_name(opcode), mnemonic) != 0)
        if (++opcode == OP_COUNT) fatal("unknown mnemonic %s", mnemonic);
    Text *code = &assembler->code;
    int scale = code->length && (uint8_t)code->bytes[assembler->last_instruction] == OP_WIDE ? 2 : 1;
    assembler->last_instruction = (int)code->length;
    emit(code, 1, opcode);
    OperandFormat format = opcode_info[opcode].format;
    switch (format) {
    case FORMAT_INCREMENT: emit(code, scale, next_number(assembler)); __attribute__((fallthrough));
    case FORMAT_LOCAL:
    case FORMAT_BYTE: emit(code, scale, next_number(assembler)); break;
    case FORMAT_SHORT: emit(code, 2, next_number(assembler)); break;
    case FORMAT_POOL_BYTE:
    case FORMAT_POOL:
    case FORMAT_POOL_PADDED:
    case FORMAT_DIMENSIONS:
        emit(code, format == FORMAT_POOL_BYTE ? 1 : 2, add_constant(assembler->pool, opcode, next_word(assembler)));
        if (format == FORMAT_POOL_PADDED || format == FORMAT_DIMENSIONS) emit(code, 1, next_number(assembler));
        if (format == FORMAT_POOL_PADDED) emit(code, 1, 0);
        break;
    case FORMAT_BRANCH: emit(code, 2, next_offset(assembler)); break;
    case FORMAT_FAR_BRANCH: emit(code, 4, next_offset(assembler)); break;
    case FORMAT_TABLE:
    case FORMAT_LOOKUP: emit(code, (int)(-code->length & 3), 0); break;
    default: break;
    }
}

static void emit_frame_item(Assembler *assembler, const char *item) {
    static const char *const simple[] = {"top", "I", "F", "D", "J", "null", "this"};
    Text *bytes = &assembler->frames.bytes;
    for (size_t tag = 0; tag < COUNT_OF(simple); tag++) {
        if (strcmp(item, simple[tag]) != 0) continue;
        emit(bytes, 1, (long)tag);
        return;
    }
    emit(bytes, 1, *item == '@' ? 8 : 7);
    emit(bytes, 2, *item == '@' ? label_bci(assembler, item + 1) : add_class(assembler->pool, item));
}

static void emit_frame(Assembler *assembler) {
    Text *bytes = &assembler->frames.bytes;
    emit(bytes, 1, 255);
    emit(bytes, 2, (long)assembler->code.length - assembler->last_frame - 1);
    for (int part = 0; part < 2; part++) {
        char *list = next_word(assembler);
        int count = *list != '-';
        for (const char *next = list; *next; next++) count += *next == ',';
        emit(bytes, 2, count);
        while (count--) emit_frame_item(assembler, strsep(&list, ","));
    }
}

static void emit_handler(Assembler *assembler) {
    uint16_t fields[4];
    for (int i = 0; i < 3; i++) fields[i] = label_bci(assembler, next_word(assembler));
    const char *name = next_word(assembler);
    fields[3] = strcmp(name, "any") == 0 ? 0 : add_class(assembler->pool, name);
    text_append_bytes(&assembler->handlers, fields, sizeof(ExceptionHandler));
}

static void emit_local(Assembler *assembler) {
    Text *bytes = &assembler->locals.bytes;
    long slot = next_number(assembler);
    emit(bytes, 2, 0);
    emit(bytes, 2, label_bci(assembler, ".end"));
    emit(bytes, 2, add_text(assembler->pool, next_word(assembler)));
    emit(bytes, 2, add_text(assembler->pool, "I"));
    emit(bytes, 2, slot);
    assembler->locals.count++;
}

static void place_label(Assembler *assembler, const char *name, size_t length) {
    map_insert(assembler->labels, (uintptr_t)symbol_intern(name, length))->value = assembler->code.length;
}

static void emit_word(Assembler *assembler, const char *word) {
    if (word[strlen(word) - 1] == ':') {
        place_label(assembler, word, strlen(word) - 1);
    } else if (strcmp(word, ".u8") == 0 || strcmp(word, ".u32") == 0) {
        emit(&assembler->code, word[2] == '8' ? 1 : 4, next_number(assembler));
    } else if (strcmp(word, ".case") == 0) {
        emit(&assembler->code, 4, next_offset(assembler));
    } else if (strcmp(word, ".catch") == 0) {
        emit_handler(assembler);
    } else if (strcmp(word, ".local") == 0) {
        emit_local(assembler);
    } else if (strcmp(word, ".frame") == 0) {
        emit_frame(assembler);
        assembler->frames.count++;
        assembler->last_frame = (int)assembler->code.length;
    } else if (strcmp(word, ".map") == 0) {
        for (const char *hex = next_word(assembler); *hex; hex += 2)
            emit(&assembler->frames.bytes, 1, strtol((char[]){hex[0], hex[1], 0}, NULL, 16));
        assembler->frames.count++;
    } else {
        emit_instruction(assembler, word);
    }
}

static const void *keep(Arena *arena, Text *text) {
    void *copy = memcpy(arena_allocate(arena, text->length + 1), text_string(text), text->length);
    text_free(text);
    return copy;
}

static void emit_attribute(Text *attributes, Pool *pool, const char *name, Table *table) {
    emit(attributes, 2, add_text(pool, name));
    emit(attributes, 4, 2 + (long)table->bytes.length);
    emit(attributes, 2, table->count);
    text_append_bytes(attributes, text_string(&table->bytes), table->bytes.length);
    text_free(&table->bytes);
}

static void run_pass(Arena *arena, Method *method, Map *labels, const char *code) {
    AUTO_FREE char *source = memory_copy_string(code);
    Assembler assembler = {.pool = &method->holder->pool, .labels = labels, .last_frame = -1};
    assembler.pool->count = 1;
    for (char *word = strtok_r(source, " ", &assembler.rest); word; word = next_word(&assembler))
        emit_word(&assembler, word);
    place_label(&assembler, ".end", strlen(".end"));

    Text attributes = {0};
    emit(&attributes, 2, 2);
    emit_attribute(&attributes, assembler.pool, "StackMapTable", &assembler.frames);
    emit_attribute(&attributes, assembler.pool, "LocalVariableTable", &assembler.locals);
    method->code_attributes.bytes = keep(arena, &attributes);
    method->code_length = assembler.code.length;
    method->code = keep(arena, &assembler.code);
    method->handler_count = assembler.handlers.length / sizeof(ExceptionHandler);
    method->handlers = keep(arena, &assembler.handlers);
}

static void declare(Arena *arena, Method *method, const char *signature) {
    if (strncmp(signature, "static ", strlen("static ")) == 0) {
        method->access = ACC_STATIC;
        signature += strlen("static ");
    }
    size_t name_length = strcspn(signature, "(");
    method->name = symbol_intern(signature, name_length);
    method->descriptor = symbol_from(signature + name_length);
    method->argument_slots = descriptor_parameter_slots(method->descriptor) + !method_is_static(method);
    BasicType *type = arena_array(arena, BasicType, method->argument_slots + 1);
    method->argument_types = type;
    if (!method_is_static(method)) *type++ = T_REF;
    for (const char *next = method->descriptor->text + 1; *next != ')'; next = descriptor_skip(next))
        *type++ = descriptor_type(*next);
}

Method *assemble(Arena *arena, const char *signature, int max_stack, int max_locals, const char *code) {
    Class *klass = arena_array(arena, Class, 1);
    Method *method = arena_array(arena, Method, 1);
    klass->name = SYMBOL("Test");
    klass->major_version = VERSION_JAVA_17;
    klass->arena = (MetaArena *)arena;
    klass->methods = method;
    klass->method_count = 1;
    klass->pool.tags = arena_array(arena, PoolTag, POOL_CAPACITY);
    klass->pool.entries = arena_array(arena, PoolEntry, POOL_CAPACITY);
    method->holder = klass;
    method->max_stack = max_stack;
    method->max_locals = max_locals;
    declare(arena, method, signature);
    Map labels = {0};
    for (int pass = 0; pass < 2; pass++) run_pass(arena, method, &labels, code);
    map_free(&labels);
    return method;
}
