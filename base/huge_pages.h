// Huge pages for the areas that grow as a program runs, unless waiting for them would cost more than they save.
#pragma once

#include "base/pages.h"

// A hint, which a kernel without transparent huge pages ignores. The range is aligned to a huge page.
void huge_pages_prefer(void *start, size_t size);
// Call this before the first write to an aligned part of such a range. It is thread-safe, and keeps the contents.
void huge_pages_prepare(char *start, size_t size);
// Makes one page of shared memory huge, now or later. It may be in use already.
void huge_pages_prepare_shared(char *page);
// What a megabyte has taken to prepare of late.
int64_t huge_pages_mib_nanos(void);
// Whether a new huge page has been slow.
bool huge_pages_are_slow(void);
