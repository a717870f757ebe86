// Builds classes ahead of their use. Each is built once, by whichever thread claims its entry.
#include "runtime/classes/saved/forerunner.h"

#include "base/counters.h"
#include "base/flags.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/image.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/saved/saved_class.h"
#include "runtime/threads/safepoint.h"

#include <sched.h>
#include <string.h>

#define MAX_CLASSES 1500
#define SLOT_COUNT 4096
// An order is saved again once this share of it is wrong.
#define TOLERATED_ERROR_DIVISOR 16
// With less, classes that are never needed could take room that the program misses.
#define SMALLEST_HEAP (32 * MIB)
#define STACK_BYTES (256 * KIB)

typedef struct {
    uint32_t count;
    uint16_t slots[SLOT_COUNT];   // By the hash of a name: its position plus one, or zero.
    uint32_t starts[MAX_CLASSES]; // Of each name, in `names`.
    char names[];
} Order;

typedef enum : uint8_t { UNCLAIMED, BEING_BUILT, BUILT, LEFT_TO_LOADER } EntryState;

static const Order *order;
static _Atomic EntryState states[MAX_CLASSES];
static Class *built[MAX_CLASSES];
static uint32_t known_count; // The classes that are loaded too early to be in an order.

static const char *name_at(const Order *in, uint32_t position) {
    return in->names + in->starts[position];
}

// Negative if the name is not in the order.
static int position_of(const Symbol *name) {
    for (uint32_t slot = name->hash; order && order->slots[slot % SLOT_COUNT]; slot++) {
        const int position = order->slots[slot % SLOT_COUNT] - 1;
        if (strcmp(name_at(order, position), name->text) == 0) return position;
    }
    return -1;
}

static Class *find_supertype(const Class *parsed, uint32_t index) {
    const Symbol *name = pool_symbol(&parsed->pool, index);
    const int position = position_of(name);
    return position >= 0 && states[position] == BUILT ? built[position] : loader_find_loaded(boot_loader, name);
}

// It fails if another thread is still at work on one of them.
static bool find_supertypes(ClassFile *file, Arena *arena) {
    Class *parsed = &file->klass;
    parsed->interfaces = arena_array(arena, Class *, parsed->interface_count);
    for (uint32_t i = 0; i < parsed->interface_count; i++) {
        parsed->interfaces[i] = find_supertype(parsed, file->interface_indices[i]);
        if (!parsed->interfaces[i]) return false;
    }
    parsed->super = find_supertype(parsed, file->super_index);
    return parsed->super != NULL;
}

static void build_ahead(uint32_t position) {
    HANDLE_SCOPE;
    SCOPED_ARENA(arena);
    ClassDefinition definition = {.loader = boot_loader, .name = symbol_from(name_at(order, position))};
    definition.bytes = saved_class_read_image(SYMBOL("java.base"), definition.name, &definition.length);
    // What comes unpacked from a compressed image is not worth keeping track of.
    if (!image_contains(definition.bytes)) {
        free((void *)definition.bytes);
        return;
    }
    ClassFile *file = arena_array(&arena, ClassFile, 1);
    EntryState unclaimed = UNCLAIMED;
    if (!class_parse_from_image(&definition, &arena, file) || !find_supertypes(file, &arena) ||
        !atomic_compare_exchange_strong(&states[position], &unclaimed, BEING_BUILT))
        return;
    built[position] = class_build_from_image(file, &definition);
    states[position] = built[position] ? BUILT : LEFT_TO_LOADER;
}

static void run(void *unused) {
    pthread_setname_np(pthread_self(), thread_current()->name);
    for (uint32_t position = 0; position < order->count && !exception_pending(); position++) {
        if (states[position] == UNCLAIMED) build_ahead(position);
        safepoint_poll();
    }
}

// Under -Xbatch runs must repeat, down to where objects lie.
static bool is_worth_running(void) {
    return processor_count() > 1 && flags.BackgroundCompilation && !flags.BytecodeVerificationLocal &&
           !flags.MaxMetaspaceSize && flags.MaxHeapSize >= SMALLEST_HEAP;
}

void forerunner_start(void) {
    known_count = (uint32_t)classes_counts().loaded;
    if (cache_is_rehearsing() || !is_worth_running()) return;
    order = cache_read(CACHE_PROGRAM, FORERUNNER_PURPOSE).bytes;
    if (!order) order = cache_read(CACHE_BOOT, FORERUNNER_PURPOSE).bytes;
    Thread *thread = order ? thread_create(STACK_BYTES) : NULL;
    if (!thread) return;
    thread->name = "Forerunner";
    thread->is_daemon = true;
    if (thread_start(thread, STACK_BYTES, run, NULL) != 0) thread_destroy(thread);
}

// Returns whether the class has been built. Building it takes microseconds, but may collect.
static bool settle(int position) {
    EntryState state = UNCLAIMED;
    if (atomic_compare_exchange_strong(&states[position], &state, LEFT_TO_LOADER)) return false;
    while (states[position] == BEING_BUILT) {
        sched_yield();
        safepoint_poll();
    }
    return states[position] == BUILT;
}

Class *forerunner_load(const Symbol *name, const char *source) {
    static _Atomic bool is_loaded[MAX_CLASSES];
    const int position = position_of(name);
    if (position < 0 || !settle(position) || !stack_has_room()) return NULL;
    Class *klass = built[position];
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        if (!klass->interfaces[i]->is_published && !loader_load(boot_loader, klass->interfaces[i]->name)) return NULL;
    }
    if (!klass->super->is_published && !loader_load(boot_loader, klass->super->name)) return NULL;
    hierarchy_note_loaded(klass);
    if (!loader_record(boot_loader, klass)) return NULL;
    if (atomic_exchange(&is_loaded[position], true)) return klass;
    registry_publish(klass, source);
    COUNT("classes.built_ahead");
    return klass;
}

typedef struct {
    Order *order;
    Text names;
    uint32_t passed, listed;
} Recorder;

// Classes come in the order in which they were built, so each follows its supertypes.
static void record(Class *klass, void *context) {
    Recorder *recorder = context;
    Order *new = recorder->order;
    if (!klass->is_published || klass->is_hidden || klass->is_primitive || class_is_array(klass)) return;
    if (recorder->passed++ < known_count || new->count == MAX_CLASSES) return;
    if (klass->package->module != &java_base || !image_contains(klass->attributes.bytes)) return;
    recorder->listed += position_of(klass->name) >= 0;
    uint32_t slot = klass->name->hash;
    while (new->slots[slot % SLOT_COUNT]) slot++;
    new->starts[new->count] = (uint32_t)recorder->names.length;
    new->slots[slot % SLOT_COUNT] = (uint16_t)++new->count;
    text_append_bytes(&recorder->names, klass->name->text, klass->name->length + 1);
}

void forerunner_save(void) {
    const CacheScope scope = cache_is_rehearsing() ? CACHE_BOOT : CACHE_PROGRAM;
    if (!cache_is_on(scope) || (scope == CACHE_PROGRAM && !order)) return;
    AUTO_FREE Order *new = memory_zeroed(sizeof *new);
    Recorder recorder = {new};
    classes_each(record, &recorder);
    const uint32_t errors = new->count + (order ? order->count : 0) - (2 * recorder.listed);
    const CacheBytes parts[] = {{new, sizeof *new}, {text_string(&recorder.names), recorder.names.length}};
    if (errors > new->count / TOLERATED_ERROR_DIVISOR) cache_write(scope, FORERUNNER_PURPOSE, parts, COUNT_OF(parts));
    text_free(&recorder.names);
}
