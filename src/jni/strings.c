// JNI's functions for strings. Most strings are Latin-1 inside, so native code always gets a copy.
#include "runtime/objects/strings.h"
#include "gc/barrier.h"
#include "runtime/objects/exceptions.h"
#include "src/jni/jni_internal.h"

#include <string.h>

static jstring new_string(JNIEnv *env, const jchar *units, jsize length) {
    ENTER_VM;
    return jni_local(string_from_utf16(units, length));
}

static jstring new_string_utf(JNIEnv *env, const char *utf8) {
    ENTER_VM;
    return jni_local(string_new(utf8));
}

static jsize get_string_length(JNIEnv *env, jstring string) {
    ENTER_VM;
    return string_length(jni_object(string));
}

// AllocObject makes a String that has none.
static bool has_characters(jstring string) {
    ENTER_VM;
    return string && object_get_ref(jni_object(string), OFFSET(String, value));
}

static const jchar *get_string_chars(JNIEnv *env, jstring reference, jboolean *is_copy) {
    if (!has_characters(reference)) return NULL;
    ENTER_VM;
    const Object *string = jni_object(reference);
    int32_t length = string_length(string);
    jchar *units = malloc(((size_t)length + 1) * sizeof *units);
    if (!units) {
        throw_out_of_memory("C heap space");
        return NULL;
    }
    string_get_utf16(string, 0, length, units);
    units[length] = 0;
    if (is_copy) *is_copy = true;
    return units;
}

static void release_string_chars(JNIEnv *env, jstring string, const jchar *units) {
    free((void *)units);
}

static Text whole_utf8(jstring reference) {
    ENTER_VM;
    const Object *string = jni_object(reference);
    Text text = {0};
    string_append_utf8(&text, string, 0, string_length(string));
    return text;
}

jlong jni_string_utf_length(JNIEnv *env, jstring string) {
    CLEANUP(text_free) Text text = whole_utf8(string);
    return (jlong)text.length;
}

static jsize get_string_utf_length(JNIEnv *env, jstring string) {
    jlong length = jni_string_utf_length(env, string);
    return (jsize)MIN(length, INT32_MAX);
}

static const char *get_string_utf_chars(JNIEnv *env, jstring string, jboolean *is_copy) {
    if (!has_characters(string)) return NULL;
    if (is_copy) *is_copy = true;
    char *bytes = whole_utf8(string).bytes;
    return bytes ? bytes : memory_copy_string("");
}

static void release_string_utf_chars(JNIEnv *env, jstring string, const char *bytes) {
    free((void *)bytes);
}

static bool check_region(const Object *string, jsize start, jsize length) {
    if (start >= 0 && length >= 0 && start <= string_length(string) - length) return true;
    throw_without_message("StringIndexOutOfBoundsException");
    return false;
}

static void get_string_region(JNIEnv *env, jstring reference, jsize start, jsize length, jchar *buffer) {
    ENTER_VM;
    const Object *string = jni_object(reference);
    if (check_region(string, start, length) && length > 0) string_get_utf16(string, start, length, buffer);
}

static void get_string_utf_region(JNIEnv *env, jstring reference, jsize start, jsize length, char *buffer) {
    ENTER_VM;
    const Object *string = jni_object(reference);
    if (!check_region(string, start, length) || !buffer) return;
    SCOPED_TEXT(text);
    string_append_utf8(&text, string, start, length);
    memcpy(buffer, text_string(&text), text.length + 1);
}

void jni_add_strings(JniTable *table) {
    table->NewString = new_string;
    table->NewStringUTF = new_string_utf;
    table->GetStringLength = get_string_length;
    table->GetStringChars = table->GetStringCritical = get_string_chars;
    table->ReleaseStringChars = table->ReleaseStringCritical = release_string_chars;
    table->GetStringUTFLength = get_string_utf_length;
    table->GetStringUTFChars = get_string_utf_chars;
    table->ReleaseStringUTFChars = release_string_utf_chars;
    table->GetStringRegion = get_string_region;
    table->GetStringUTFRegion = get_string_utf_region;
}
