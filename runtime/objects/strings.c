// java.lang.String from C, and the weak table of interned strings.
#include "runtime/objects/strings.h"

#include "base/flags.h"
#include "base/map.h"
#include "runtime/classes/known.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

#include <string.h>

// The values of String.coder, which are also the log of a character's size.
typedef enum : uint8_t { CODER_LATIN1, CODER_UTF16 } Coder;

// Either all strings use UTF-16 or only those that must, so equal strings have equal contents.
typedef struct {
    const uint8_t *bytes;
    size_t size;
    Coder coder;
} Contents;

static Contents contents_of(const Object *string) {
    const Object *value = object_get_ref(string, OFFSET(String, value));
    // JNI and Unsafe can make a string without running a constructor.
    if (UNLIKELY(!value)) return (Contents){.bytes = (const uint8_t *)string, .size = 0};
    return (Contents){ARRAY_ELEMENTS(const uint8_t, value), array_length(value),
                      OBJECT_FIELD(const Coder, string, OFFSET(String, coder))};
}

static uint16_t unit_at(Contents contents, size_t index) {
    return contents.coder == CODER_LATIN1 ? contents.bytes[index] : ((const uint16_t *)contents.bytes)[index];
}

// Makes a string whose characters the caller writes to `*bytes` before anything collects.
static Object *string_allocate(size_t length, Coder coder, uint8_t **bytes) {
    if (length > (size_t)INT32_MAX >> coder) {
        throw_out_of_memory("Requested array size exceeds VM limit");
        return NULL;
    }
    HANDLE_SCOPE;
    Handle value = handle_new(array_new(known.arrays[T_BYTE], (int32_t)(length << coder)));
    Object *string = value ? object_new(known.String) : NULL;
    if (!string) return NULL;
    object_set_ref(string, OFFSET(String, value), *value);
    OBJECT_FIELD(Coder, string, OFFSET(String, coder)) = coder;
    *bytes = ARRAY_ELEMENTS(uint8_t, *value);
    return string;
}

static Object *string_from_units(const uint16_t *units, size_t length) {
    uint16_t all_bits = 0;
    for (size_t i = 0; i < length; i++) all_bits |= units[i];
    Coder coder = all_bits > UINT8_MAX || !flags.CompactStrings ? CODER_UTF16 : CODER_LATIN1;
    uint8_t *bytes;
    Object *string = string_allocate(length, coder, &bytes);
    if (!string) return NULL;
    if (coder == CODER_UTF16) {
        memcpy(bytes, units, length * sizeof *units);
    } else {
        for (size_t i = 0; i < length; i++) bytes[i] = (uint8_t)units[i];
    }
    return string;
}

Object *string_from_utf16(const uint16_t *units, int32_t length) {
    return string_from_units(units, length);
}

static bool is_ascii(const uint8_t *bytes, size_t length) {
    uint8_t all_bits = 0;
    for (size_t i = 0; i < length; i++) all_bits |= bytes[i];
    return all_bits < 0x80;
}

// Returns the bytes that the character takes. A byte that starts no well-formed sequence stands for itself.
static size_t decode_character(const uint8_t *bytes, size_t available, uint32_t *character) {
    size_t size = __builtin_clz(~((uint32_t)bytes[0] << 24));
    *character = bytes[0];
    if (size < 2 || size > 4 || size > available) return 1;
    uint32_t decoded = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 1;
        decoded = decoded << 6 | (bytes[i] & 0x3f);
    }
    if (decoded > 0x10ffff) return 1;
    *character = decoded;
    return size;
}

static Object *string_decode(const uint8_t *bytes, size_t length) {
    AUTO_FREE uint16_t *units = memory_zeroed(length * sizeof *units);
    size_t count = 0;
    for (size_t at = 0; at < length;) {
        uint32_t character;
        at += decode_character(bytes + at, length - at, &character);
        if (character > UINT16_MAX) {
            units[count++] = 0xd800 + ((character - 0x10000) >> 10);
            character = 0xdc00 + (character & 0x3ff);
        }
        units[count++] = character;
    }
    return string_from_units(units, count);
}

Object *string_from_utf8(const char *bytes, size_t length) {
    if (!flags.CompactStrings || !is_ascii((const uint8_t *)bytes, length))
        return string_decode((const uint8_t *)bytes, length);
    uint8_t *characters;
    Object *string = string_allocate(length, CODER_LATIN1, &characters);
    if (string) memcpy(characters, bytes, length);
    return string;
}

Object *string_new(const char *utf8) {
    return utf8 ? string_from_utf8(utf8, strlen(utf8)) : NULL;
}

int32_t string_length(const Object *string) {
    Contents contents = contents_of(string);
    return (int32_t)(contents.size >> contents.coder);
}

void string_get_utf16(const Object *string, int32_t start, int32_t length, uint16_t *units) {
    Contents contents = contents_of(string);
    for (int32_t i = 0; i < length; i++) units[i] = unit_at(contents, start + i);
}

// Writes one to three bytes of modified UTF-8, and returns how many.
static size_t encode_unit(uint16_t unit, uint8_t *bytes) {
    if (unit && unit < 0x80) {
        bytes[0] = unit;
        return 1;
    }
    size_t size = 0;
    if (unit < 0x800) {
        bytes[size++] = 0xc0 | unit >> 6;
    } else {
        bytes[size++] = 0xe0 | unit >> 12;
        bytes[size++] = 0x80 | (unit >> 6 & 0x3f);
    }
    bytes[size++] = 0x80 | (unit & 0x3f);
    return size;
}

// Whether the bytes are already the modified UTF-8 of the characters, as those of nearly all names are.
static bool is_own_utf8(Contents contents) {
    return contents.coder == CODER_LATIN1 && is_ascii(contents.bytes, contents.size) &&
           !memchr(contents.bytes, 0, contents.size);
}

void string_append_utf8(Text *text, const Object *string, int32_t start, int32_t length) {
    Contents contents = contents_of(string);
    Contents part = {contents.bytes + start, length, contents.coder};
    if (is_own_utf8(part)) {
        text_append_bytes(text, part.bytes, part.size);
        return;
    }
    uint8_t buffer[256];
    size_t used = 0;
    for (int32_t i = 0; i < length; i++) {
        if (used + 3 > sizeof buffer) {
            text_append_bytes(text, buffer, used);
            used = 0;
        }
        used += encode_unit(unit_at(contents, start + i), buffer + used);
    }
    text_append_bytes(text, buffer, used);
}

const char *string_to_utf8(const Object *string) {
    if (!string) return NULL;
    SCOPED_TEXT(text);
    string_append_utf8(&text, string, 0, string_length(string));
    return scratch_printf("%s", text_string(&text));
}

const Symbol *string_hold_symbol(SymbolSet *holder, const Object *string) {
    Contents contents = contents_of(string);
    if (is_own_utf8(contents)) return symbol_hold(holder, (const char *)contents.bytes, contents.size);
    SCOPED_TEXT(text);
    string_append_utf8(&text, string, 0, string_length(string));
    return symbol_hold(holder, text_string(&text), text.length);
}

const Symbol *string_to_symbol(const Object *string) {
    return string_hold_symbol(NULL, string);
}

// The interned strings, in an open-addressed table. An entry whose string has died keeps its place, so that searches
// pass over it, until the table fills and is rebuilt for the strings that are left.
typedef struct {
    Handle string;   // Weak. NULL in an unused entry.
    uint32_t hash;   // As a symbol of the same bytes has.
    bool is_literal; // It was made from a symbol, not handed to String.intern.
} InternEntry;

#define MIN_INTERN_CAPACITY 8192
// A program that makes classes without end must not fill memory with these.
#define MAX_CONTESTED 100000

static struct {
    pthread_mutex_t lock;
    InternEntry *entries;
    size_t count, capacity;
    Map contested; // By a symbol's hash plus one.
} interned = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void intern_table_rebuild(void) {
    size_t live = 0;
    for (size_t i = 0; i < interned.capacity; i++) live += handle_get(interned.entries[i].string) != NULL;
    size_t capacity = MIN_INTERN_CAPACITY;
    while (capacity < 3 * live) capacity *= 2;

    InternEntry *entries = memory_zeroed(capacity * sizeof *entries);
    for (size_t i = 0; i < interned.capacity; i++) {
        InternEntry entry = interned.entries[i];
        if (!entry.string) continue;
        if (!*entry.string) {
            global_handle_free(entry.string);
            continue;
        }
        size_t index = entry.hash;
        while (entries[index & (capacity - 1)].string) index++;
        entries[index & (capacity - 1)] = entry;
    }
    free(interned.entries);
    interned.entries = entries;
    interned.capacity = capacity;
    interned.count = live;
}

static bool string_has_contents(const Object *string, Contents wanted) {
    if (!string) return false;
    Contents contents = contents_of(string);
    return contents.coder == wanted.coder && contents.size == wanted.size &&
           memcmp(contents.bytes, wanted.bytes, wanted.size) == 0;
}

static void mark_contested(uint32_t hash) {
    if (interned.contested.count < MAX_CONTESTED) map_insert(&interned.contested, hash + 1UL);
}

// Returns the interned string with these contents. If there is none, `candidate` becomes it, unless that is NULL.
// `literal` is the symbol that the contents are from, if any.
static Object *intern_table_find(Contents contents, uint32_t hash, Object *candidate, const Symbol *literal) {
    pthread_mutex_lock(&interned.lock);
    if (3 * interned.count >= 2 * interned.capacity) intern_table_rebuild();
    InternEntry *entry;
    for (size_t index = hash;; index++) {
        entry = &interned.entries[index & (interned.capacity - 1)];
        if (!entry->string || (entry->hash == hash && string_has_contents(*entry->string, contents))) break;
    }
    if (entry->string && literal && !entry->is_literal) mark_contested(literal->hash);
    if (!entry->string && candidate) {
        *entry = (InternEntry){weak_handle_new(candidate), hash, literal != NULL};
        interned.count++;
    }
    Object *string = handle_get(entry->string);
    pthread_mutex_unlock(&interned.lock);
    return string;
}

static Object *intern(Object *string, const Symbol *literal) {
    if (!string) return NULL;
    Contents contents = contents_of(string);
    return intern_table_find(contents, symbol_hash((const char *)contents.bytes, contents.size), string, literal);
}

bool string_is_interned(const Object *string) {
    Contents contents = contents_of(string);
    return intern_table_find(contents, symbol_hash((const char *)contents.bytes, contents.size), NULL, NULL) == string;
}

Object *string_intern_restored(Object *string) {
    Contents contents = contents_of(string);
    const Symbol literal = {.hash = symbol_hash((const char *)contents.bytes, contents.size)};
    return intern_table_find(contents, literal.hash, string, &literal);
}

Object *string_intern(Handle string) {
    return intern(handle_get(string), NULL);
}

Object *string_intern_symbol(const Symbol *symbol) {
    Contents contents = {(const uint8_t *)symbol->text, symbol->length, CODER_LATIN1};
    // The symbol's hash serves only if the string has the same bytes.
    if (!flags.CompactStrings || !is_ascii(contents.bytes, contents.size))
        return intern(string_from_utf8(symbol->text, symbol->length), symbol);
    Object *found = intern_table_find(contents, symbol->hash, NULL, symbol);
    if (found) return found;
    Object *string = string_from_utf8(symbol->text, symbol->length);
    return string ? intern_table_find(contents_of(string), symbol->hash, string, symbol) : NULL;
}

bool string_is_contested(const Symbol *literal) {
    pthread_mutex_lock(&interned.lock);
    const bool is_contested = map_find(&interned.contested, literal->hash + 1UL);
    pthread_mutex_unlock(&interned.lock);
    return is_contested;
}

void string_mark_contested(uint32_t hash) {
    pthread_mutex_lock(&interned.lock);
    mark_contested(hash);
    pthread_mutex_unlock(&interned.lock);
}

uint32_t strings_write_contested(Text *bytes) {
    pthread_mutex_lock(&interned.lock);
    MAP_EACH (entry, &interned.contested) text_append_bytes(bytes, &(uint64_t){entry->key - 1}, sizeof(uint64_t));
    const uint32_t count = interned.contested.count;
    pthread_mutex_unlock(&interned.lock);
    return count;
}
