// How the runtime reaches the layers above it. They fill these in before the VM boots.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/code/code.h"

typedef struct {
    // The C implementation of a boot class's native or @IntrinsicCandidate method, or NULL. It must not collect.
    Builtin *(*find_builtin)(const Method *method);
    // Binds and calls a JNI method. `args` are the slots of its frame, which is pushed and, if need be, locked.
    Value (*call_native)(Method *method, Value *args);
    // Runs the JDK's verifier for class files without stack maps. Fails with an exception pending.
    bool (*verify_by_inference)(Class *klass);
    // Comes before a boot class is initialized, and may do that from saved objects. Fails with an exception pending.
    void (*restore_class)(Class *klass);
} LibraryHooks;

// A frame that is going back to the interpreter.
typedef struct {
    Code *code;
    uint32_t scope; // Where it resumes.
    const Method *method;
    int bci;                    // Of the instruction in that method that is to blame.
    const Trap *trap;           // Or NULL.
    const char *cause, *reason; // As the `deoptimization` event has them.
} Deoptimized;

// These are NULL under -Xint. The first two are called by the thread that runs the method, when its countdown ends,
// and may block at a safepoint but not throw. They set the next countdown.
typedef struct {
    // Called on entry. If the method has compiled code afterwards, this very call uses it.
    void (*method_is_hot)(Method *method);
    // Called at a loop header, with the number of locks that the frame holds. Returns code to continue in, or NULL.
    Code *(*loop_is_hot)(Method *method, int bci, int lock_count);
    // A guess has failed, which a new compile would not make. The hook may retire the code.
    void (*guess_failed)(Code *code, const char *reason);
    // The code will not be entered again. This may be called with the world stopped, and must not block.
    void (*code_retired)(const Code *code, const char *reason);
    void (*frame_deoptimized)(const Deoptimized *frame);
    // The class is about to be freed, and the world is stopped.
    void (*class_unloaded)(const Class *klass);
    // What earlier runs have left for the method, or NULL. This one is also NULL without a cache. It never collects.
    const struct EarlierProfile *(*find_earlier_profile)(Method *method);
} CompilerHooks;

extern LibraryHooks library_hooks;
extern CompilerHooks compiler_hooks;

// Sets up the heap, the code cache and safepoints, and attaches the calling thread. Returns NULL, or a message for
// the user. known_classes_load comes next.
const char *runtime_initialize(void);
