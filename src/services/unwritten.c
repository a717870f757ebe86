// The entry points that the JDK's libraries import and kiln does not implement. Each throws an error that names it.
#include "runtime/objects/exceptions.h"
#include "src/entry.h"

// The library calls those for class data sharing only when the VM says that it has or is making an archive.
#define UNWRITTEN_ENTRY_POINTS(X)            \
    X(JVM_DumpClassListToFile)               \
    X(JVM_DumpDynamicArchive)                \
    X(JVM_LogLambdaFormInvoker)              \
    X(JVM_LookupLambdaProxyClassFromArchive) \
    X(JVM_RegisterLambdaProxyClassForArchiving)

static void *throw_unwritten(const char *name) {
    ENTER_VM;
    throw_new("UnsatisfiedLinkError", "kiln does not implement %s", name);
    return NULL;
}

#define X(name)                        \
    EXPORT void *name(void) {          \
        return throw_unwritten(#name); \
    }
UNWRITTEN_ENTRY_POINTS(X)
#undef X
