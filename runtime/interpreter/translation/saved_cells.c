// Saves and restores a method's cells. Translation depends on nothing but the class file, and leaves addresses only in
// switches and in the making of primitive arrays.
#include "runtime/interpreter/translation/saved_cells.h"

#include "base/counters.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/known.h"
#include "runtime/classes/saved/saved_class.h"

// What follows the cells, for each that holds an address. A switch's is followed by its table.
typedef struct {
    uint32_t cell; // Zero ends the list.
    uint32_t element_type_or_size;
} Fixup;

typedef VEC(uint16_t) TextList;

static uint64_t key_of(const Method *method) {
    const Class *holder = method->holder;
    const size_t index = ((uintptr_t)method - (uintptr_t)holder->methods) / sizeof *method;
    return holder->archive_key && index < holder->method_count ? archive_key(holder->archive_key, ITEM_CELLS, index)
                                                               : 0;
}

static size_t size_with_notes(const Cell *cells) {
    return cells_count(cells) * (sizeof(Cell) + sizeof(CellNote));
}

// Reading these from the JDK's image would cost page faults and hashing.
static void take_code_and_names(ItemReader *item, Method *method) {
    const uint32_t length = *item_take_array(item, uint32_t, 1);
    if (!length) return;
    __atomic_store_n(&method->code, item_take_array(item, uint8_t, length), __ATOMIC_RELAXED);
    // If this fails, they are interned when they are needed.
    (void)saved_texts_take(item, &method->holder->pool);
}

Cell *saved_cells_restore(Method *method) {
    const uint64_t key = key_of(method);
    ItemReader item;
    if (!key || !method->holder->is_cached || !archive_find(key, &item)) return NULL;
    MetaArena *arena = method->holder->arena;
    const size_t size = size_with_notes((const Cell *)item.next);
    Cell *cells = meta_copy(arena, item_take(&item, size), size);
    for (const Fixup *fixup; (fixup = item_take_array(&item, Fixup, 1))->cell;) {
        Cell *cell = &cells[fixup->cell];
        const uint32_t detail = fixup->element_type_or_size;
        cell->b = cell_operation(cell) == DO_NEW_ARRAY ? META_BITS(known.arrays[detail])
                                                       : META_BITS(meta_copy(arena, item_take(&item, detail), detail));
    }
    take_code_and_names(&item, method);
    COUNT("cache.methods_restored");
    return cells;
}

static void put_fixups(const Cell *cells) {
    for (int i = 0; i < cells_count(cells); i++) {
        const Operation operation = cell_operation(&cells[i]);
        if (operation == DO_NEW_ARRAY) {
            archive_put(&(Fixup){i, META_POINTER(Class, cells[i].b)->element_type}, sizeof(Fixup));
        } else if (operation == DO_TABLESWITCH || operation == DO_LOOKUPSWITCH) {
            const SwitchTable *table = META_POINTER(SwitchTable, cells[i].b);
            const Fixup fixup = {i, sizeof *table + ((table->case_count + 1) * sizeof(SwitchTarget))};
            archive_put_array(&fixup, 1);
            archive_put(table, fixup.element_type_or_size);
        }
    }
    archive_put(&(Fixup){0}, sizeof(Fixup));
}

static void list_texts(const Pool *pool, uint16_t index, TextList *texts) {
    const PoolEntry *entry = &pool->entries[index];
    switch (pool->tags[index]) {
    case POOL_UTF8:
        VEC_EACH (text, texts) {
            if (*text == index) return;
        }
        vec_push(texts, index);
        break;
    case POOL_FIELD:
    case POOL_METHOD:
    case POOL_INTERFACE_METHOD:
    case POOL_NAME_AND_TYPE: list_texts(pool, entry->second, texts); __attribute__((fallthrough));
    case POOL_STRING:
    case POOL_CLASS: list_texts(pool, entry->first, texts); break;
    default: break;
    }
}

// Only the boot snapshot has the bytecode and the texts that it resolves. They include string constants, and listing
// them would slow a program's first run.
static void put_code_and_names(const Method *method, const Cell *cells) {
    const uint32_t length = cache_is_rehearsing() ? method->code_length : 0;
    archive_put_array(&length, 1);
    if (!length) return;
    archive_put_array(method->code, length);
    TextList texts = {0};
    for (int i = 0; i < cells_count(cells); i++) {
        if (cell_operation(&cells[i]) != DO_RESOLVE) continue;
        const Instruction instruction = bytecode_decode(method, cells[i].bci);
        // The second cell of a branch looks the same.
        if (instruction.opcode == OP_LDC || (instruction.opcode >= OP_GETSTATIC && instruction.opcode <= OP_INSTANCEOF))
            list_texts(&method->holder->pool, instruction.index, &texts);
    }
    saved_texts_put(&method->holder->pool, texts.items, texts.count);
    vec_free(&texts);
}

void saved_cells_add(const Method *method, const Cell *cells) {
    const uint64_t key = key_of(method);
    if (!key || !archive_begin(key)) return;
    archive_put(cells, size_with_notes(cells));
    put_fixups(cells);
    put_code_and_names(method, cells);
    archive_end();
}
