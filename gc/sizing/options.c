// The defaults and limits of the heap's options.
#include "gc/sizing/options.h"

#include "base/flags.h"
#include "base/machine.h"
#include "base/pages.h"
#include "base/text.h"
#include "gc/spaces/spaces.h"
#include "gc/work.h"

#include <stdio.h>

#define SMALLEST_HEAP (2 * MIB)
#define SMALLEST_INITIAL_HEAP (1 * MIB)
#define SMALLEST_YOUNG (256 * KIB)

// Below this, the default heap takes MinRAMPercentage of memory.
#define MODEST_HEAP (126 * MIB)
#define USUAL_INITIAL_PERCENT (100.0 / 64)

static size_t kept_bytes;

static const char *too_large_message(void) {
    static char message[128];
    (void)snprintf(message, sizeof message, "Too large a heap: references are 32 bits wide, so the limit is %zu MiB",
                   spaces_largest_heap() / MIB);
    return message;
}

static const char *check_ranges(void) {
    if (flags.MaxHeapSize && flags.MaxHeapSize < SMALLEST_HEAP) return "Too small maximum heap";
    if (flags.InitialHeapSize && flags.InitialHeapSize < SMALLEST_INITIAL_HEAP) return "Too small initial heap";
    if (flags.MaxHeapSize && flags.InitialHeapSize > flags.MaxHeapSize)
        return "Initial heap size set to a larger value than the maximum heap size";
    if (MAX(flags.MaxHeapSize, flags.InitialHeapSize) > spaces_largest_heap()) return too_large_message();
    if (flags.NewRatio < 1) return "Invalid young gen ratio specified";
    if (flags.SurvivorRatio < 1) return "Invalid survivor ratio specified";
    if (flags.MaxTenuringThreshold < 0 || flags.MaxTenuringThreshold > 16)
        return "MaxTenuringThreshold is outside the allowed range [ 0 ... 16 ]";
    if (flags.ParallelGCThreads < 0) return "ParallelGCThreads must not be negative";
    if (flags.SoftRefLRUPolicyMSPerMB < 0) return "SoftRefLRUPolicyMSPerMB must not be negative";
    return NULL;
}

static size_t share_of_memory(double percentage) {
    const double bytes = (double)machine_memory() * percentage / 100;
    return bytes < (double)spaces_largest_heap() ? MAX((size_t)bytes, SMALLEST_HEAP) : spaces_largest_heap();
}

static void resolve_heap_sizes(void) {
    if (!flags.MaxHeapSize) {
        size_t share = share_of_memory(flags.MinRAMPercentage);
        if (share >= MODEST_HEAP) share = MAX(share_of_memory(flags.MaxRAMPercentage), MODEST_HEAP);
        flags.MaxHeapSize = MAX(share, flags.InitialHeapSize);
    }
    if (!flags.InitialHeapSize)
        flags.InitialHeapSize = MIN(share_of_memory(flags.InitialRAMPercentage), flags.MaxHeapSize);
    flags.MaxHeapSize = align_up(flags.MaxHeapSize, SMALLEST_HEAP);
    flags.InitialHeapSize = align_up(flags.InitialHeapSize, SMALLEST_HEAP);
}

// As with java, a young generation that cannot be had is a warning and not an error.
static void resolve_young_sizes(void) {
    size_t asked = MAX(flags.NewSize, flags.MaxNewSize);
    size_t size = flags.MaxNewSize ? asked : MAX(asked, flags.MaxHeapSize / ((size_t)flags.NewRatio + 1));
    size_t largest = MIN(flags.MaxHeapSize - (flags.MaxHeapSize / 16), spaces_largest_young(flags.MaxHeapSize));
    size = MIN(size, largest);
    flags.MaxNewSize = MAX(size, SMALLEST_YOUNG) & ~(PAGE_BYTES - 1);
    if (asked > largest)
        log_printf("[%.3fs][warning][gc,ergo] MaxNewSize (%zuk) is too large for the heap (%zuk). Using %zuk.\n",
                   clock_uptime(), asked / KIB, flags.MaxHeapSize / KIB, flags.MaxNewSize / KIB);
    size_t smallest = MAX(flags.NewSize, SMALLEST_YOUNG);
    flags.NewSize = MIN(smallest, flags.MaxNewSize);
}

const char *heap_options_resolve(void) {
    const char *error = check_ranges();
    if (error) return error;
    bool keeps_initial =
        flags.InitialHeapSize || flags.AlwaysPreTouch || flags.InitialRAMPercentage > USUAL_INITIAL_PERCENT;
    resolve_heap_sizes();
    kept_bytes = keeps_initial ? flags.InitialHeapSize : 0;
    resolve_young_sizes();
    int64_t threads = flags.ParallelGCThreads ? flags.ParallelGCThreads : processor_count();
    flags.ParallelGCThreads = MIN(threads, MAX_WORKERS);
    return NULL;
}

size_t heap_options_kept_bytes(void) {
    return kept_bytes;
}
