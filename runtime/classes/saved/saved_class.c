// Saves what the parser makes of a class file, and makes the same again without reading the file.
#include "runtime/classes/saved/saved_class.h"

#include "base/counters.h"
#include "base/jdk.h"
#include "runtime/classes/image.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/frames/walker.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// The magic number, the version and the pool's count.
#define POOL_START 10
#define TEXTS_AT_ONCE 64
#define GETTER_LENGTH 5

// A place in the class file. Zero stands for NULL.
typedef uint32_t Offset;

typedef struct {
    uint64_t check; // The half of the class file's hash that is not in the key.
    Offset attributes;
    int32_t modifiers; // As in Class. Newer JDKs need them for each mirror, and finding them reads the class file.
    uint32_t argument_type_count, field_mask, method_mask;
    uint16_t pool_count, bootstrap_count, interface_count, field_count, method_count;
    uint16_t this_index, super_index, major_version, minor_version, access, hints;
    uint16_t is_record;
} SavedClass;

typedef struct {
    Offset attributes;
    uint16_t access, hints, contention_group, constant;
} SavedField;

typedef struct {
    Offset code, attributes, code_attributes;
    uint32_t argument_types;
    uint16_t code_length, access, hints, argument_slots, max_locals, max_stack, handler_count;
    MethodKind kind;
    BasicType result_type;
} SavedMethod;

typedef struct {
    uint16_t method_handle, argument_count;
} SavedBootstrap;

static Offset offset_of(const uint8_t *bytes, const uint8_t *place) {
    return place ? place - bytes : 0;
}

static const uint8_t *place_of(const uint8_t *bytes, Offset offset) {
    return offset ? bytes + offset : NULL;
}

static bool is_wide(PoolTag tag) {
    return tag == POOL_LONG || tag == POOL_DOUBLE;
}

// The interpreter reads these few bytes to see if it can skip a call, and the image's page would cost a fault.
static bool has_code_in_item(const ClassFile *file, const Method *method) {
    return file->is_lasting && method->code_length == GETTER_LENGTH;
}

// Texts.

void saved_texts_put(const Pool *pool, const uint16_t *indices, uint32_t count) {
    archive_put_array(&count, 1);
    archive_put_array(indices, count);
    for (uint32_t i = 0; i < count; i++) archive_put_symbol(pool_symbol(pool, indices[i]));
}

bool saved_texts_take(ItemReader *item, Pool *pool) {
    const uint32_t count = *item_take_array(item, uint32_t, 1);
    const uint16_t *indices = item_take_array(item, uint16_t, count);
    for (uint32_t done = 0; done < count; done += TEXTS_AT_ONCE) {
        const Symbol *symbols[TEXTS_AT_ONCE];
        const uint32_t batch = MIN(count - done, TEXTS_AT_ONCE);
        if (!item_take_symbols(item, symbols, batch)) return false;
        for (uint32_t i = 0; i < batch; i++)
            __atomic_store_n(&pool->entries[indices[done + i]].symbol, symbols[i], __ATOMIC_RELEASE);
    }
    return true;
}

// Saving.

// Each entry becomes a word: a text its offset, and any other its lower half. The upper half of a long or a double
// goes to the unused entry after it.
static void put_pool(const Pool *pool, const uint8_t *bytes, Arena *arena) {
    uint32_t *words = arena_array(arena, uint32_t, pool->count);
    Offset at = POOL_START;
    for (uint32_t i = 1; i < pool->count; i++) {
        const PoolTag tag = pool->tags[i];
        words[i] = tag == POOL_UTF8 ? at + 1 : (uint32_t)pool->entries[i].number.i;
        if (tag == POOL_UTF8) {
            at += 3 + read_u16(bytes + at + 1);
        } else if (is_wide(tag)) {
            words[i + 1] = (uint64_t)pool->entries[i].number.j >> 32;
            i++;
            at += 9;
        } else if (tag == POOL_CLASS || tag == POOL_STRING || tag == POOL_METHOD_TYPE) {
            at += 3;
        } else {
            at += tag == POOL_METHOD_HANDLE ? 4 : 5;
        }
    }
    archive_put_array(pool->tags, pool->count + 1);
    archive_put_array(words, pool->count);
    for (const BootstrapMethod *each = pool->bootstraps; each && each < pool->bootstraps + pool->bootstrap_count;
         each++) {
        archive_put(&(SavedBootstrap){each->method_handle, each->argument_count}, sizeof(SavedBootstrap));
        archive_put_array(each->arguments, each->argument_count);
    }
}

// The names of the class and its supertypes are sure to be needed. So are the JDK's string constants.
static void put_first_texts(const ClassFile *file, Arena *arena) {
    const Class *klass = &file->klass;
    uint16_t *names = arena_array(arena, uint16_t, klass->interface_count + 2 + klass->field_count);
    uint32_t count = 0;
    names[count++] = klass->pool.entries[file->this_index].first;
    if (file->super_index) names[count++] = klass->pool.entries[file->super_index].first;
    for (uint32_t i = 0; i < klass->interface_count; i++)
        names[count++] = klass->pool.entries[file->interface_indices[i]].first;
    for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        if (field->constant && field->type == T_REF && cache_is_rehearsing())
            names[count++] = klass->pool.entries[field->constant].first;
    }
    saved_texts_put(&klass->pool, names, count);
    archive_put_array(file->interface_indices, klass->interface_count);
}

static void put_member_names(const Class *klass) {
    for (uint32_t i = 0; i < klass->field_count; i++) {
        archive_put_symbol(klass->fields[i].name);
        archive_put_symbol(klass->fields[i].descriptor);
    }
    for (uint32_t i = 0; i < klass->method_count; i++) {
        archive_put_symbol(klass->methods[i].name);
        archive_put_symbol(klass->methods[i].descriptor);
    }
}

static void put_index(MemberIndex index) {
    if (index.mask) archive_put_array(index.slots, index.mask + 1);
}

static void put_fields(const Class *klass, const uint8_t *bytes) {
    for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        const SavedField saved = {offset_of(bytes, field->attributes.bytes), field->access, field->hints,
                                  field->contention_group, field->constant};
        archive_put_array(&saved, 1);
    }
    put_index(klass->field_index);
}

static void put_methods(const ClassFile *file, const uint8_t *bytes) {
    const Class *klass = &file->klass;
    archive_put_array(file->argument_types, file->argument_type_count);
    for (const Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        const SavedMethod saved = {
            .code = offset_of(bytes, method->code),
            .attributes = offset_of(bytes, method->attributes.bytes),
            .code_attributes = offset_of(bytes, method->code_attributes.bytes),
            .argument_types = method->argument_types - file->argument_types,
            .code_length = method->code_length,
            .access = method->access,
            .hints = method->hints,
            .argument_slots = method->argument_slots,
            .max_locals = method->max_locals,
            .max_stack = method->max_stack,
            .handler_count = method->handler_count,
            .kind = method->kind,
            .result_type = method->result_type,
        };
        archive_put_array(&saved, 1);
        archive_put_array(method->handlers, method->handler_count);
        if (has_code_in_item(file, method)) archive_put_array(method->code, GETTER_LENGTH);
    }
    put_index(klass->method_index);
}

static void put_class(const ClassFile *file, const uint8_t *bytes, uint64_t check, Arena *arena) {
    const Class *klass = &file->klass;
    const SavedClass saved = {
        .check = check,
        .attributes = offset_of(bytes, klass->attributes.bytes),
        .modifiers = image_contains(bytes) ? ~class_modifiers(klass) : 0,
        .argument_type_count = file->argument_type_count,
        .field_mask = klass->field_index.mask,
        .method_mask = klass->method_index.mask,
        .pool_count = klass->pool.count,
        .bootstrap_count = klass->pool.bootstrap_count,
        .interface_count = klass->interface_count,
        .field_count = klass->field_count,
        .method_count = klass->method_count,
        .this_index = file->this_index,
        .super_index = file->super_index,
        .major_version = klass->major_version,
        .minor_version = klass->minor_version,
        .access = klass->access,
        .hints = klass->hints,
        .is_record = klass->is_record,
    };
    archive_put_array(&saved, 1);
    put_pool(&klass->pool, bytes, arena);
    put_first_texts(file, arena);
    put_member_names(klass);
    put_fields(klass, bytes);
    put_methods(file, bytes);
}

// Restoring. What the class never changes stays in the item.

static void *allocate_large(const ParseRequest *request, Arena *arena, size_t size) {
    return request->home ? meta_allocate(request->home, size) : arena_allocate(arena, size);
}

static void take_pool(ItemReader *item, Pool *pool, const uint8_t *bytes, Arena *arena) {
    const uint32_t count = pool->count;
    const PoolTag *tags = item_take_array(item, PoolTag, count + 1);
    const uint32_t *words = item_take_array(item, uint32_t, count);
    PoolEntry *entries = pool->entries;
    for (uint32_t i = 1; i < count; i++) {
        entries[i].text = tags[i] == POOL_UTF8 ? -((intptr_t)bytes + words[i]) : words[i];
        if (LIKELY(!is_wide(tags[i]))) continue;
        entries[i].number.j = (int64_t)((uint64_t)words[i + 1] << 32 | words[i]);
        i++;
    }
    pool->tags = (PoolTag *)tags;
    pool->bootstraps = arena_array(arena, BootstrapMethod, pool->bootstrap_count);
    for (uint32_t i = 0; i < pool->bootstrap_count; i++) {
        const SavedBootstrap *saved = item_take_array(item, SavedBootstrap, 1);
        pool->bootstraps[i] = (BootstrapMethod){saved->method_handle, saved->argument_count,
                                                item_take_array(item, uint16_t, saved->argument_count)};
    }
}

static MemberIndex take_index(ItemReader *item, uint32_t mask) {
    return (MemberIndex){mask ? (uint16_t *)item_take_array(item, uint16_t, mask + 1) : NULL, mask};
}

static void take_fields(ItemReader *item, Class *klass, const uint8_t *bytes, const Symbol **names) {
    for (Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        const SavedField *saved = item_take_array(item, SavedField, 1);
        field->holder = klass;
        field->name = *names++;
        field->descriptor = *names++;
        field->attributes.bytes = place_of(bytes, saved->attributes);
        field->access = saved->access;
        field->hints = saved->hints;
        field->contention_group = saved->contention_group;
        field->constant = saved->constant;
        field->type = descriptor_type(field->descriptor->text[0]);
    }
}

static void take_methods(ItemReader *item, ClassFile *file, const uint8_t *bytes, const Symbol **names) {
    Class *klass = &file->klass;
    file->argument_types = (BasicType *)item_take_array(item, BasicType, file->argument_type_count);
    for (Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        const SavedMethod *saved = item_take_array(item, SavedMethod, 1);
        method->holder = klass;
        method->table_index = NO_TABLE_INDEX;
        method->name = *names++;
        method->descriptor = *names++;
        method->code = place_of(bytes, saved->code);
        method->attributes.bytes = place_of(bytes, saved->attributes);
        method->code_attributes.bytes = place_of(bytes, saved->code_attributes);
        method->argument_types = file->argument_types + saved->argument_types;
        method->code_length = saved->code_length;
        method->access = saved->access;
        method->hints = saved->hints;
        method->argument_slots = saved->argument_slots;
        method->max_locals = saved->max_locals;
        method->max_stack = saved->max_stack;
        method->handler_count = saved->handler_count;
        method->kind = saved->kind;
        method->result_type = saved->result_type;
        method->handlers = item_take_array(item, ExceptionHandler, saved->handler_count);
        if (has_code_in_item(file, method)) method->code = item_take_array(item, uint8_t, GETTER_LENGTH);
    }
}

static void take_outline(const SavedClass *saved, const ParseRequest *request, Arena *arena, ClassFile *file) {
    *file = (ClassFile){
        .klass.type = T_REF,
        .klass.pool.count = saved->pool_count,
        .klass.pool.bootstrap_count = saved->bootstrap_count,
        .klass.pool.entries = allocate_large(request, arena, (saved->pool_count + 1) * sizeof(PoolEntry)),
        .klass.fields = arena_array(arena, Field, saved->field_count),
        .klass.methods = allocate_large(request, arena, saved->method_count * sizeof(Method)),
        .klass.interface_count = saved->interface_count,
        .klass.field_count = saved->field_count,
        .klass.method_count = saved->method_count,
        .klass.major_version = saved->major_version,
        .klass.minor_version = saved->minor_version,
        .klass.access = saved->access,
        .klass.modifiers = saved->modifiers,
        .klass.hints = saved->hints,
        .klass.attributes.bytes = place_of(request->bytes, saved->attributes),
        .klass.is_record = saved->is_record,
        .klass.is_cached = true,
        .this_index = saved->this_index,
        .super_index = saved->super_index,
        .body = request->bytes,
        .body_length = request->length,
        .is_lasting = request->is_lasting,
        .is_at_home = request->home != NULL,
        .argument_type_count = saved->argument_type_count,
    };
}

static bool take_class(ItemReader *item, const ParseRequest *request, uint64_t check, Arena *arena, ClassFile *file) {
    const SavedClass *saved = item_take_array(item, SavedClass, 1);
    if (saved->check != check) return false;
    Class *klass = &file->klass;
    take_outline(saved, request, arena, file);
    take_pool(item, &klass->pool, request->bytes, arena);
    if (!saved_texts_take(item, &klass->pool)) return false;
    klass->name = pool_symbol(&klass->pool, file->this_index);
    // The parser says what is wrong.
    if (request->name && request->name != klass->name) return false;
    file->interface_indices = item_take_array(item, uint16_t, klass->interface_count);

    const size_t name_count = 2 * ((size_t)klass->field_count + klass->method_count);
    const Symbol **names = arena_array(arena, const Symbol *, name_count);
    if (!item_take_symbols(item, names, name_count)) return false;
    take_fields(item, klass, request->bytes, names);
    klass->field_index = take_index(item, saved->field_mask);
    take_methods(item, file, request->bytes, names + (2 * (size_t)klass->field_count));
    klass->method_index = take_index(item, saved->method_mask);
    return true;
}

// Choosing.

static bool is_named(const Class *klass, const Symbol *name) {
    return klass->name == name && klass->loader == boot_loader;
}

// A class that the program has made may hold its data, as names or numbers. These three loaders define only what they
// have just read from a file. A subclass that defines other bytes does not go through their methods.
static bool is_being_read_from_file(void) {
    for (Walker walker = walker_start(thread_current()); walker_next(&walker);) {
        const Class *caller = walker.method->holder;
        if (is_named(caller, SYMBOL("java/lang/ClassLoader")) ||
            is_named(caller, SYMBOL("java/security/SecureClassLoader")))
            continue;
        return walker.method->name == SYMBOL("defineClass") &&
               (is_named(caller, SYMBOL("jdk/internal/loader/BuiltinClassLoader")) ||
                is_named(caller, SYMBOL("jdk/internal/loader/Loader")) ||
                is_named(caller, SYMBOL("java/net/URLClassLoader")));
    }
    return false;
}

static bool may_be_saved(const ParseRequest *request) {
    if (request->is_lasting || request->is_trusted) return true;
    return !cache_is_rehearsing() && is_being_read_from_file();
}

// Runs share no files unless they have the same image, so a place in it stands for the bytes there.
static XXH128_hash_t hash_file(const ParseRequest *request) {
    if (request->is_lasting) return (XXH128_hash_t){request->bytes - image_start(), request->length};
    return XXH3_128bits(request->bytes, request->length);
}

// The hash is not cryptographic, so hostile code could pass for a class that has been verified.
static bool may_be_hostile(const ParseRequest *request) {
    return !request->is_privileged && !request->is_trusted && jdk.has_security_manager &&
           object_get_ref(class_mirror(known.System), OFFSET(System, security));
}

bool saved_class_parse(const ParseRequest *request, Arena *arena, ClassFile *file) {
    if (!archive_is_open() || request->is_hidden || may_be_hostile(request))
        return classfile_parse(request, arena, file);
    const XXH128_hash_t hash = hash_file(request);
    // The rest of the request comes from options that are in the cache's key.
    const uint64_t key = archive_key(hash.low64, ITEM_CLASS, request->is_trusted << 1 | request->is_privileged);
    ItemReader item;
    const bool is_found = archive_find(key, &item);
    if (is_found && take_class(&item, request, hash.high64, arena, file)) {
        COUNT("cache.classes_restored");
        file->klass.archive_key = key;
        return true;
    }
    if (!classfile_parse(request, arena, file)) return false;
    if (is_found || !archive_is_growing() || !may_be_saved(request)) return true;
    file->klass.archive_key = key;
    if (!archive_begin(key)) return true;
    put_class(file, request->bytes, hash.high64, arena);
    archive_end_class();
    COUNT("cache.classes_added");
    return true;
}

const uint8_t *saved_class_read_image(const Symbol *module, const Symbol *name, size_t *length) {
    typedef struct {
        uint64_t offset, length;
    } ImageRange;
    const uint64_t key = archive_key(XXH3_64bits(name->text, name->length), ITEM_LOCATION, module->hash);
    ItemReader item;
    if (archive_find(key, &item)) {
        const ImageRange *range = item_take_array(&item, ImageRange, 1);
        *length = range->length;
        return image_start() + range->offset;
    }
    const uint8_t *bytes = image_read_class(module->text, name->text, length);
    if (image_contains(bytes) && archive_begin(key)) {
        archive_put(&(ImageRange){bytes - image_start(), *length}, sizeof(ImageRange));
        archive_end();
    }
    return bytes;
}
