// Verifies class files that have no stack maps, with the JDK's libverify.
#pragma once

#include "runtime/types.h"

// The library's verify_by_inference hook. It may load classes and collect, and fails with an exception pending.
bool verifier_support_verify(Class *klass);
