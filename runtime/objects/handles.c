// Roots for C code.
#include "runtime/objects/handles.h"

#include "base/pages.h"
#include "base/text.h"

#include <string.h>

// Address space for each kind of global handle. Only what is used takes memory.
#define GLOBAL_CAPACITY ((size_t)1 << 26)
#define GLOBALS_PER_PART 1024

// Chunks stay linked when they are released, to be filled again.
typedef struct HandleChunk {
    struct HandleChunk *previous, *next;
    size_t count;
    Object *objects[];
} HandleChunk;

typedef struct ScratchString {
    struct ScratchString *older;
    char text[];
} ScratchString;

static void enter_chunk(HandleArea *area, HandleChunk *chunk) {
    area->chunk = chunk;
    area->top = chunk->objects;
    area->end = chunk->objects + chunk->count;
}

static HandleChunk *chunk_new(size_t count) {
    HandleChunk *chunk = memory_zeroed(sizeof(HandleChunk) + (count * sizeof *chunk->objects));
    chunk->count = count;
    return chunk;
}

void handles_initialize_area(HandleArea *area, uint32_t count) {
    enter_chunk(area, chunk_new(count));
}

static void free_strings(HandleArea *area, const ScratchString *oldest_kept) {
    while (area->strings != oldest_kept) {
        ScratchString *string = area->strings;
        area->strings = string->older;
        free(string);
    }
}

void handles_free_area(HandleArea *area) {
    free_strings(area, NULL);
    HandleChunk *chunk = area->chunk;
    while (chunk->previous) chunk = chunk->previous;
    for (HandleChunk *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}

void handles_extend_area(HandleArea *area) {
    if (!area->chunk->next) {
        area->chunk->next = chunk_new(CHUNK_HANDLES);
        area->chunk->next->previous = area->chunk;
    }
    enter_chunk(area, area->chunk->next);
}

void handles_release_slowly(HandleArea *area, HandleMark mark) {
    free_strings(area, mark.strings);
    HandleChunk *chunk = area->chunk;
    while ((uintptr_t)mark.top - (uintptr_t)chunk->objects > chunk->count * sizeof *chunk->objects)
        chunk = chunk->previous;
    enter_chunk(area, chunk);
}

void handle_delete(Handle handle, const HandleMark *mark) {
    if (!handle) return;
    HandleArea *area = &thread_current()->stack.handles;
    *handle = NULL;
    while (area->top != mark->top && area->top > area->chunk->objects && !area->top[-1]) area->top--;
}

Handle handle_find_deleted(const HandleMark *mark) {
    const HandleArea *area = &thread_current()->stack.handles;
    for (Handle handle = area->top; handle != mark->top && handle > area->chunk->objects;)
        if (!*--handle) return handle;
    return NULL;
}

void handles_visit_local(const HandleArea *area, RootVisitor *visit) {
    for (HandleChunk *chunk = area->chunk; chunk; chunk = chunk->previous) {
        Object **end = chunk == area->chunk ? area->top : chunk->objects + chunk->count;
        for (Object **slot = chunk->objects; slot < end; slot++) visit(slot);
    }
}

const char *scratch_printf(const char *format, ...) {
    SCOPED_TEXT(text);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    HandleArea *area = &thread_current()->stack.handles;
    ScratchString *string = memory_resize(NULL, sizeof(ScratchString) + text.length + 1);
    memcpy(string->text, text_string(&text), text.length + 1);
    string->older = area->strings;
    area->strings = string;
    return string->text;
}

typedef struct {
    Object *object;
    uint32_t next_free; // One more than its index, or zero.
    bool is_listed_young;
} GlobalSlot;

typedef struct {
    GlobalSlot *slots;
    uint32_t count, first_free;
    VEC(GlobalSlot *) young; // So that a young collection takes no time for the rest.
} GlobalTable;

static GlobalTable tables[HANDLE_WEAK + 1];
static pthread_mutex_t global_mutex = PTHREAD_MUTEX_INITIALIZER;

static GlobalSlot *take_slot(GlobalTable *table) {
    if (table->first_free) {
        GlobalSlot *slot = &table->slots[table->first_free - 1];
        table->first_free = slot->next_free;
        return slot;
    }
    const size_t size = GLOBAL_CAPACITY * sizeof(GlobalSlot);
    if (!table->slots) table->slots = memory_require(pages_allocate(size), size);
    if (table->count == GLOBAL_CAPACITY) fatal("out of memory for global references");
    return &table->slots[table->count++];
}

static Handle table_add(GlobalTable *table, Object *object) {
    if (!object) return NULL;
    pthread_mutex_lock(&global_mutex);
    GlobalSlot *slot = take_slot(table);
    slot->object = object;
    if (!slot->is_listed_young && heap_is_young(object)) {
        slot->is_listed_young = true;
        vec_push(&table->young, slot);
    }
    pthread_mutex_unlock(&global_mutex);
    return &slot->object;
}

Handle global_handle_new(Object *object) {
    return table_add(&tables[HANDLE_GLOBAL], object);
}

Handle weak_handle_new(Object *object) {
    return table_add(&tables[HANDLE_WEAK], object);
}

HandleKind handle_kind(Handle handle) {
    for (HandleKind kind = HANDLE_GLOBAL; kind <= HANDLE_WEAK; kind++)
        if ((uintptr_t)handle - (uintptr_t)tables[kind].slots < tables[kind].count * sizeof(GlobalSlot)) return kind;
    return HANDLE_LOCAL;
}

void global_handle_free(Handle handle) {
    const HandleKind kind = handle_kind(handle);
    if (kind == HANDLE_LOCAL) return;
    GlobalTable *table = &tables[kind];
    GlobalSlot *slot = (GlobalSlot *)handle;
    pthread_mutex_lock(&global_mutex);
    slot->object = NULL;
    slot->next_free = table->first_free;
    table->first_free = (uint32_t)(slot - table->slots) + 1;
    pthread_mutex_unlock(&global_mutex);
}

typedef struct {
    const GlobalTable *table;
    bool only_young;
    size_t count;
    RootVisitor *visit;
} GlobalVisit;

static void visit_global_part(size_t part, void *context) {
    const GlobalVisit *pass = context;
    for (size_t i = part * GLOBALS_PER_PART; i < MIN((part + 1) * GLOBALS_PER_PART, pass->count); i++)
        pass->visit(pass->only_young ? &pass->table->young.items[i]->object : &pass->table->slots[i].object);
}

void handles_visit_global(HandleKind kind, CollectionKind collection, RootVisitor *visit) {
    const GlobalTable *table = &tables[kind];
    const bool only_young = collection == COLLECTION_YOUNG;
    GlobalVisit pass = {table, only_young, only_young ? table->young.count : table->count, visit};
    heap_visit_in_parallel(align_up(pass.count, GLOBALS_PER_PART) / GLOBALS_PER_PART, visit_global_part, &pass);
}

void handles_collection_finished(void) {
    for (HandleKind kind = HANDLE_GLOBAL; kind <= HANDLE_WEAK; kind++) {
        GlobalTable *table = &tables[kind];
        for (uint32_t i = table->young.count; i-- > 0;) {
            GlobalSlot *slot = table->young.items[i];
            slot->is_listed_young = slot->object && heap_is_young(slot->object);
            if (!slot->is_listed_young) vec_remove_unordered(&table->young, i);
        }
    }
}
