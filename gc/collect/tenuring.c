// Objects are promoted from the age at which survivors fill half of their usual space, or have stopped dying.
//
// Where hardly anything dies between its first and its second collection, even the first copy into a survivor space is
// wasted. Then a few collections promote at once. They learn nothing, so the next ones promote at the second survival,
// which shows whether it still holds.
#include "gc/collect/tenuring.h"

#include "base/flags.h"
#include "gc/spaces/spaces.h"

// Less than this says nothing about whether objects die.
#define LASTING_BYTES (64 * KIB)
#define EAGER_BYTES (4 * MIB)
#define EAGER_COLLECTIONS 8
#define PROBING_COLLECTIONS 2

typedef struct {
    unsigned age;
    Survivors last;
    int eager_collections; // That are still to promote at once, or to probe.
    size_t eager_eden;
} Tenuring;

static Tenuring tenuring;

void tenuring_initialize(void) {
    tenuring = (Tenuring){.age = (unsigned)flags.MaxTenuringThreshold};
}

// What lasts through one size of Eden may die in another.
static int eager_collections(void) {
    bool is_same_eden = tenuring.eager_eden == space_capacity(&heap.eden);
    return is_same_eden ? tenuring.eager_collections : MIN(tenuring.eager_collections, PROBING_COLLECTIONS);
}

unsigned tenuring_age(void) {
    if (eager_collections() > PROBING_COLLECTIONS) return 0;
    return eager_collections() ? MIN(tenuring.age, 1) : tenuring.age;
}

static bool has_lasted(size_t before, size_t after, size_t least) {
    return after >= least && after >= before - (before / 8);
}

static unsigned choose_age(const Survivors *survivors) {
    size_t usual_capacity = space_capacity(&heap.eden) / (size_t)flags.SurvivorRatio, total = 0;
    for (unsigned age = 0; age < (unsigned)flags.MaxTenuringThreshold; age++) {
        total += survivors->kept[age];
        bool is_lasting = age && has_lasted(tenuring.last.kept[age - 1], survivors->kept[age], LASTING_BYTES);
        if (is_lasting || total > usual_capacity / 2) return age + 1;
    }
    return (unsigned)flags.MaxTenuringThreshold;
}

void tenuring_adapt(const Survivors *survivors) {
    tenuring.eager_collections = MAX(eager_collections(), 1) - 1;
    size_t twice = survivors->kept[1] + survivors->promoted_at_age_one;
    if (!tenuring.eager_collections && has_lasted(tenuring.last.kept[0], twice, EAGER_BYTES)) {
        tenuring.eager_collections = EAGER_COLLECTIONS + PROBING_COLLECTIONS;
        tenuring.eager_eden = space_capacity(&heap.eden);
    }
    tenuring.age = choose_age(survivors);
    tenuring.last = *survivors;
}

const Survivors *tenuring_last_survivors(void) {
    return &tenuring.last;
}
