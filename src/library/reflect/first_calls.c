// Keeps the library's own first reflective calls from starting up java.lang.invoke.
//
// From JDK 21, reflection goes through method handles, and the first handle loads and runs a class file generator. That
// takes as long as all the rest of a short program, which often needs it only because the library lists the constants
// of an enum or makes one of its own providers. While VM.isJavaLangInvokeInited is false, the library makes such a call
// through the VM instead, and remembers nothing of it. So the VM gives that answer where no program can tell.
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

#include <string.h>

// After this many, method handles repay their start.
#define MAX_DIRECT_CALLS 100

static const Class *vm_class;

static bool is_part_of_reflection(const Class *klass) {
    static const char *const packages[] = {"java/lang/reflect/", "jdk/internal/reflect/"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (strncmp(klass->name->text, packages[i], strlen(packages[i])) == 0) return true;
    return false;
}

static bool runs_no_code_of_program(const Method *member) {
    bool takes_nothing = member->argument_slots == 0;
    if (loader_is_privileged(member->holder->loader)) return takes_nothing || member->name == SYMBOL("<init>");
    return takes_nothing && member->holder->access & ACC_ENUM && member->name == SYMBOL("values");
}

// Whoever asks has the Method or Constructor in its first local.
static bool may_call_directly(void) {
    Walker walker = walker_start(thread_current());
    Value member;
    for (int depth = 0; depth < 2; depth++)
        if (!walker_next(&walker)) return false;
    if (!walker.method->max_locals || walker_read_slot(&walker, 0, &member) != T_REF || !member.ref) return false;
    const Class *kind = object_class(member.ref);
    if (kind != known.ReflectMethod && kind != known.ReflectConstructor) return false;
    if (!runs_no_code_of_program(reflection_method(member.ref))) return false;
    while (is_part_of_reflection(walker.method->holder))
        if (!walker_next(&walker)) return false;
    return walker.method->holder->loader == boot_loader;
}

// Each call asks twice: whether to use a handle, and whether to keep what it has made.
static Value is_invoke_initialized(Value *args) {
    static _Atomic int refusals;
    bool is_initialized =
        OBJECT_FIELD(const bool, class_mirror(vm_class), ONCE(known_field_offset(vm_class, "javaLangInvokeInited")));
    if (!is_initialized || refusals >= 2 * MAX_DIRECT_CALLS || !may_call_directly())
        return (Value){.i = is_initialized};
    refusals++;
    return (Value){.i = false};
}

void reflection_defer_method_handles(void) {
    if (!jdk.reflects_by_method_handles) return;
    vm_class = boot_class("jdk/internal/misc/VM");
    if (vm_class) known_method(vm_class, "isJavaLangInvokeInited", "()Z")->builtin = is_invoke_initialized;
}
