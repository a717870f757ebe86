// Counts the live objects by class, and prints them in the columns that tools expect of `jmap -histo`.
#include "src/management/histogram.h"

#include "base/map.h"
#include "base/vec.h"
#include "gc/heap.h"
#include "runtime/classes/class.h"
#include "runtime/threads/safepoint.h"

#include <stdlib.h>

typedef struct {
    const Class *klass;
    size_t instances, bytes;
} Row;

typedef struct {
    VEC(Row) rows;
    Map places; // Each class's index plus one.
} Histogram;

static void count_object(Object *object, void *context) {
    Histogram *histogram = context;
    const Class *klass = object_class(object);
    MapEntry *place = map_insert(&histogram->places, (uintptr_t)klass);
    if (!place->value) {
        vec_push(&histogram->rows, (Row){klass});
        place->value = histogram->rows.count;
    }
    Row *row = &histogram->rows.items[place->value - 1];
    row->instances++;
    row->bytes += object_size(object);
}

static int largest_first(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void histogram_append(Text *text) {
    Histogram histogram = {0};
    Row total = {0};
    safepoint_begin();
    heap_collect(COLLECTION_FULL, "Heap Inspection Initiated GC");
    heap_each_object(count_object, &histogram);
    qsort(histogram.rows.items, histogram.rows.count, sizeof(Row), largest_first);
    text_append(text, " num     #instances         #bytes  class name\n"
                      "----------------------------------------------\n");
    VEC_EACH (row, &histogram.rows) {
        text_printf(text, "%4td: %13zu  %13zu  %s\n", row - histogram.rows.items + 1, row->instances, row->bytes,
                    class_external_name(row->klass));
        total.instances += row->instances;
        total.bytes += row->bytes;
    }
    safepoint_end();
    text_printf(text, "Total %13zu  %13zu\n", total.instances, total.bytes);
    vec_free(&histogram.rows);
    map_free(&histogram.places);
}
