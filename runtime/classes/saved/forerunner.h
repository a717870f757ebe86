// A thread that builds the classes of java.base before they are asked for, on a core that would otherwise be idle.
//
// It follows the order in which an earlier run needed them. A class that it has built is not loaded: nothing can find
// it, count it or make assumptions from it until some thread asks the boot loader for it, and then only the last steps
// of its definition are left. So the program cannot tell whether the forerunner got there first.
#pragma once

#include "runtime/classes/class.h"

#define FORERUNNER_PURPOSE "order"

// Call it once the known classes are loaded.
void forerunner_start(void);
// Saves this run's order if it is not much like the one that was followed. The world must be stopped.
void forerunner_save(void);

// Loads a class of java.base, and its supertypes, if it has been built. Otherwise the caller is to build it, and gets
// NULL with no exception.
Class *forerunner_load(const Symbol *name, const char *source);
