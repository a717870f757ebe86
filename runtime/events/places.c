// Numbers methods for the event log, and writes places.
#include "runtime/events/places.h"

#include "base/map.h"
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"

#include <pthread.h>
#include <string.h>

// A method is inlined again and again, so the same few lines are asked for.
#define REMEMBERED_LINES 8

typedef struct {
    uint32_t id;
    uint32_t name_length;
    _Atomic uint32_t lines[REMEMBERED_LINES]; // Each has a bci plus one, above its line's 16 bits.
    char name[];                              // As JSON.
} MethodRecord;

// It is held until a new method's event has been submitted, so that no use of the number can overtake that.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Map records; // By Method.
static uint32_t last_id;

void places_append_class(Text *text, const Class *klass) {
    if (class_is_array(klass)) {
        places_append_class(text, klass->component);
        text_append(text, "[]");
        return;
    }
    const size_t start = text->length;
    descriptor_append_dotted(text, klass->name);
    char *suffix = klass->is_hidden ? strrchr(text->bytes + start, '+') : NULL;
    if (suffix) *suffix = '/';
}

void places_append_method(Text *text, const Method *method) {
    places_append_class(text, method->holder);
    text_append(text, "::");
    text_append(text, method->name->text);
}

void places_add_class(Text *json, const char *key, const Class *klass) {
    SCOPED_TEXT(name);
    places_append_class(&name, klass);
    json_string(json, key, text_string(&name));
}

void places_add_line(Text *json, const char *key, const Method *method, int bci) {
    const int line = bci < 0 ? -1 : method_line_number(method, bci);
    if (line >= 0) json_integer(json, key, line);
}

static void define_method(const Method *method, const MethodRecord *record) {
    const Symbol *file = class_source_file(method->holder);
    SCOPED_TEXT(json);
    event_open(&json, "method");
    json_integer(&json, "id", record->id);
    json_verbatim(&json, "name", record->name, record->name_length);
    places_add_class(&json, "class", method->holder);
    json_string(&json, "descriptor", method->descriptor->text);
    json_integer(&json, "bytes", method->code_length);
    json_string(&json, "file", file ? file->text : NULL);
    places_add_line(&json, "line", method, 0);
    json_flag(&json, "jdk", class_is_from_jdk(method->holder));
    json_flag(&json, "hidden", method->hints & (HINT_HIDDEN | HINT_LAMBDA_FORM));
    json_flag(&json, "native", method->access & ACC_NATIVE);
    events_submit(&json);
}

static MethodRecord *new_record(const Method *method) {
    SCOPED_TEXT(name);
    SCOPED_TEXT(quoted);
    places_append_method(&name, method);
    json_string(&quoted, NULL, name.bytes);
    MethodRecord *record = memory_zeroed(sizeof *record + quoted.length);
    *record = (MethodRecord){++last_id, (uint32_t)quoted.length};
    memcpy(record->name, quoted.bytes, quoted.length);
    define_method(method, record);
    return record;
}

// It lasts as long as the method.
static MethodRecord *record_of(const Method *method) {
    pthread_mutex_lock(&mutex);
    MapEntry *entry = map_insert(&records, (uintptr_t)method);
    if (!entry->pointer) entry->pointer = new_record(method);
    MethodRecord *record = entry->pointer;
    pthread_mutex_unlock(&mutex);
    return record;
}

uint32_t places_method_id(const Method *method) {
    return record_of(method)->id;
}

void places_forget_class(const Class *klass) {
    pthread_mutex_lock(&mutex);
    for (const Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        free(map_get(&records, method));
        map_remove(&records, (uintptr_t)method);
    }
    pthread_mutex_unlock(&mutex);
}

static int line_of(MethodRecord *record, const Method *method, int bci) {
    _Atomic uint32_t *slot = &record->lines[(uint32_t)bci % REMEMBERED_LINES];
    const uint32_t known = atomic_load_explicit(slot, memory_order_relaxed), key = (uint32_t)bci + 1;
    if (known && known >> 16 == key) return (uint16_t)known;
    const int line = method_line_number(method, bci);
    if (line >= 0) atomic_store_explicit(slot, key << 16 | (uint32_t)line, memory_order_relaxed);
    return line;
}

JSON_INLINE void add_record(Text *json, const char *id_key, const char *name_key, const MethodRecord *record) {
    json_integer(json, id_key, record->id);
    json_verbatim(json, name_key, record->name, record->name_length);
}

void places_add_method(Text *json, const char *id_key, const char *name_key, const Method *method) {
    add_record(json, id_key, name_key, record_of(method));
}

void places_add(Text *json, const Method *method, int bci) {
    MethodRecord *record = record_of(method);
    add_record(json, "method", "name", record);
    if (bci < 0) return;
    json_integer(json, "bci", bci);
    const int line = line_of(record, method, bci);
    if (line >= 0) json_integer(json, "line", line);
}

void places_add_caller(Text *json, const Method *method, int bci) {
    MethodRecord *record = record_of(method);
    json_open_list(json, NULL);
    json_integer(json, NULL, record->id);
    json_integer(json, NULL, bci);
    json_integer(json, NULL, line_of(record, method, bci));
    json_close_list(json);
}

void places_add_origin(Text *json, const CodeOrigin *origins, uint32_t index) {
    places_add(json, origins[index].method, origins[index].bci);
    json_integer(json, "within", origins[index].copy);
    if (!origins[index].caller) return;
    json_open_list(json, "callers");
    while ((index = origins[index].caller)) places_add_caller(json, origins[index].method, origins[index].bci);
    json_close_list(json);
}
