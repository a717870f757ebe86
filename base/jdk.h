// What sets the JDK that the VM runs on apart from the other supported ones. jdk.def lists the differences.
#pragma once

#include "base/common.h"

typedef struct {
#define DIFFERENCE(type, name, ...) type name;
#include "base/jdk.def"
#undef DIFFERENCE
} Jdk;

// It describes the oldest until jdk_select is called, which comes before the options are parsed.
extern Jdk jdk;
