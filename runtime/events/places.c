// Numbers methods for the event log, and writes places.
#include "runtime/events/places.h"

#include "base/map.h"
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"

#include <pthread.h>
#include <string.h>

// It is held until a new method's event has been submitted, so that no use of the number can overtake that.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Map ids;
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

static void add_method_name(Text *json, const char *key, const Method *method) {
    SCOPED_TEXT(name);
    places_append_method(&name, method);
    json_string(json, key, text_string(&name));
}

void places_add_line(Text *json, const char *key, const Method *method, int bci) {
    const int line = bci < 0 ? -1 : method_line_number(method, bci);
    if (line >= 0) json_integer(json, key, line);
}

static void define_method(const Method *method, uint32_t id) {
    const Symbol *file = class_source_file(method->holder);
    SCOPED_TEXT(json);
    event_open(&json, "method");
    json_integer(&json, "id", id);
    add_method_name(&json, "name", method);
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

uint32_t places_method_id(const Method *method) {
    pthread_mutex_lock(&mutex);
    MapEntry *entry = map_insert(&ids, (uintptr_t)method);
    if (!entry->value) {
        entry->value = ++last_id;
        define_method(method, last_id);
    }
    const uint32_t id = (uint32_t)entry->value;
    pthread_mutex_unlock(&mutex);
    return id;
}

void places_forget_class(const Class *klass) {
    pthread_mutex_lock(&mutex);
    for (uint32_t i = 0; i < klass->method_count; i++) map_remove(&ids, (uintptr_t)&klass->methods[i]);
    pthread_mutex_unlock(&mutex);
}

void places_add_method(Text *json, const char *id_key, const char *name_key, const Method *method) {
    json_integer(json, id_key, places_method_id(method));
    add_method_name(json, name_key, method);
}

void places_add(Text *json, const Method *method, int bci) {
    places_add_method(json, "method", "name", method);
    if (bci >= 0) json_integer(json, "bci", bci);
    places_add_line(json, "line", method, bci);
}

void places_add_caller(Text *json, const Method *method, int bci) {
    json_open_list(json, NULL);
    json_integer(json, NULL, places_method_id(method));
    json_integer(json, NULL, bci);
    json_integer(json, NULL, method_line_number(method, bci));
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
