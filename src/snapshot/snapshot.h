// The heap objects of the boot snapshot.
//
// A group is a few library classes whose initializers, and whatever warms their caches, give the same result in every
// run. The training process saves their static fields with all that those reach. When a later run first needs one of
// the classes, it makes the objects anew and all of them become initialized at once, with no initializer run. Groups do
// not depend on each other, so a program pays only for those that it uses, and one that cannot be restored is simply
// initialized as usual.
#pragma once

#include "runtime/classes/class.h"

// Whether the cache has a file for every group.
bool snapshot_is_complete(void);

// Call it before the first class is initialized.
void snapshot_start(void);

// The library hook. It may run Java code and collect, and may leave an exception pending.
void snapshot_restore_class(Class *klass);

// These do nothing except in the training process. The first follows initPhase2, and the second initPhase3.
void snapshot_save_modules(void);
void snapshot_save_library(void);

// What the library tells the VM about modules, which a run that restores them must be told again.
typedef enum : uint8_t {
    MODULE_DEFINE,      // module, version, location, package names
    MODULE_DEFINE_OPEN, // The same.
    MODULE_READ,        // from, to
    MODULE_EXPORT,      // from, package name, to
    MODULE_EXPORT_TO_ALL,
    MODULE_EXPORT_TO_UNNAMED,
} ModuleCallKind;

#define MODULE_CALL_ARGUMENTS 4

typedef struct {
    ModuleCallKind kind;
    Handle arguments[MODULE_CALL_ARGUMENTS];
} ModuleCall;

// Makes the call, and notes it in the training process. It throws as the natives of java.lang.Module must.
void snapshot_call_modules(ModuleCall call);
