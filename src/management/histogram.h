// The class histogram: how many live objects each class has, and their size.
#pragma once

#include "base/text.h"

// Runs a full collection first.
void histogram_append(Text *text);
