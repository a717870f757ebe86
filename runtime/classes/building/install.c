// Moves a parsed class from the parser's scratch memory to the method area.
#include "runtime/classes/building/building.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/code/calling_x86_64.h"

#include <inttypes.h>
#include <string.h>

#define COPY(arena, array, count) meta_copy(arena, (const void *)(array), sizeof *(array) * (size_t)(count))
// What the class never changes can stay where the cache has it.
#define COPY_CONSTANT(klass, array, count) ((klass)->is_cached ? (void *)(array) : COPY((klass)->arena, array, count))

static const struct {
    const char *holder; // The last part of its name.
    const char *name, *descriptor;
} injected_fields[] = {
#define X(holder, name, descriptor) {#holder, #name, descriptor},
    INJECTED_FIELDS(X)
#undef X
};

// All such classes are in java.lang or java.lang.invoke.
static bool receives_field(const Class *klass, size_t index) {
    const char *name = klass->name->text;
    if (klass->loader != boot_loader || strncmp(name, "java/lang/", strlen("java/lang/")) != 0) return false;
    name += strlen("java/lang/");
    if (strncmp(name, "invoke/", strlen("invoke/")) == 0) name += strlen("invoke/");
    return strcmp(name, injected_fields[index].holder) == 0;
}

static const uint8_t *relocate(const ClassFile *file, const uint8_t *body, const uint8_t *pointer) {
    return pointer ? body + (pointer - file->body) : NULL;
}

static void install_index(const Class *klass, MemberIndex *index) {
    if (index->slots) index->slots = COPY_CONSTANT(klass, index->slots, index->mask + 1);
}

static void install_fields(Class *klass, const ClassFile *file, const uint8_t *body) {
    Field added[COUNT_OF(injected_fields)];
    uint32_t added_count = 0;
    for (size_t i = 0; i < COUNT_OF(injected_fields); i++) {
        if (!receives_field(klass, i)) continue;
        if (class_declared_field(&file->klass, symbol_from(injected_fields[i].name), NULL)) continue;
        added[added_count++] = (Field){
            .name = symbol_from(injected_fields[i].name),
            .descriptor = symbol_from(injected_fields[i].descriptor),
            .access = ACC_PRIVATE,
            .hints = HINT_INJECTED,
            .type = descriptor_type(injected_fields[i].descriptor[0]),
        };
    }
    uint32_t declared_count = klass->field_count;
    klass->field_count += added_count;
    klass->fields = meta_array(klass->arena, Field, klass->field_count);
    for (uint32_t i = 0; i < klass->field_count; i++) {
        Field *field = &klass->fields[i];
        *field = i < declared_count ? file->klass.fields[i] : added[i - declared_count];
        field->holder = klass;
        field->attributes.bytes = relocate(file, body, field->attributes.bytes);
    }
    install_index(klass, &klass->field_index);
}

static void install_methods(Class *klass, const ClassFile *file, const uint8_t *body) {
    const BasicType *types = COPY_CONSTANT(klass, file->argument_types, file->argument_type_count);
    if (!file->is_at_home) klass->methods = COPY(klass->arena, klass->methods, klass->method_count);
    for (uint32_t i = 0; i < klass->method_count; i++) {
        Method *method = &klass->methods[i];
        atomic_init(&method->entry, (void *)stub_enter_runtime);
        method->holder = klass;
        method->argument_types = types + (method->argument_types - file->argument_types);
        method->code = relocate(file, body, method->code);
        method->attributes.bytes = relocate(file, body, method->attributes.bytes);
        method->code_attributes.bytes = relocate(file, body, method->code_attributes.bytes);
        method->handlers = COPY_CONSTANT(klass, method->handlers, method->handler_count);
    }
    install_index(klass, &klass->method_index);
}

// The class's own entry gets a new UTF8 entry, since others may share the old one.
static void rename_hidden(Class *klass, uint16_t this_index, SymbolSet *symbols) {
    SCOPED_TEXT(name);
    text_printf(&name, "%s+0x%016" PRIxPTR, klass->name->text, (uintptr_t)klass);
    klass->name = symbol_hold(symbols, name.bytes, name.length);
    Pool *pool = &klass->pool;
    pool->tags[pool->count] = POOL_UTF8;
    pool->entries[pool->count].symbol = klass->name;
    pool->entries[this_index].first = (uint16_t)pool->count++;
}

static void relocate_texts(Pool *pool, intptr_t distance) {
    for (uint32_t i = 1; i < pool->count; i++) {
        PoolEntry *entry = &pool->entries[i];
        entry->text -= pool->tags[i] == POOL_UTF8 && entry->text < 0 ? distance : 0;
    }
}

static void install_pool(Class *klass, const ClassFile *file) {
    Pool *pool = &klass->pool;
    pool->tags = COPY_CONSTANT(klass, pool->tags, pool->count + 1);
    if (!file->is_at_home) pool->entries = COPY(klass->arena, pool->entries, pool->count + 1);
    pool->bootstraps = COPY(klass->arena, pool->bootstraps, pool->bootstrap_count);
    for (uint32_t i = 0; i < pool->bootstrap_count; i++) {
        BootstrapMethod *bootstrap = &pool->bootstraps[i];
        bootstrap->arguments = COPY_CONSTANT(klass, bootstrap->arguments, bootstrap->argument_count);
    }
}

Class *class_install(const ClassFile *file, MetaArena *arena, SymbolSet *symbols) {
    Class *klass = COPY(arena, &file->klass, 1);
    klass->arena = arena;
    klass->interfaces = COPY(arena, klass->interfaces, klass->interface_count);
    const uint8_t *body = file->is_lasting ? file->body : COPY(arena, file->body, file->body_length);
    klass->attributes.bytes = relocate(file, body, klass->attributes.bytes);
    install_pool(klass, file);
    if (klass->is_cached && !file->is_lasting) relocate_texts(&klass->pool, (intptr_t)body - (intptr_t)file->body);
    install_fields(klass, file, body);
    install_methods(klass, file, body);
    if (klass->is_hidden) rename_hidden(klass, file->this_index, symbols);
    return klass;
}
