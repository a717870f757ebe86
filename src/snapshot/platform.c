// Loads a class of the platform loader's for a group. The loader would first set up the library's own reader of the
// JDK's image, which takes longer than restoring the group. So it is handed the bytes, and does the rest as usual.
#include "runtime/classes/image.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/saved/saved_class.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/monitor.h"
#include "src/snapshot/group.h"

#include <string.h>

static Handle read_class(Handle loaded_module, const Symbol *name) {
    const Object *module_name = call_virtual(loaded_module, "name", "()Ljava/lang/String;").ref;
    size_t length = 0;
    const uint8_t *bytes = module_name ? saved_class_read_image(string_to_symbol(module_name), name, &length) : NULL;
    if (!bytes) return NULL;
    Object *array = array_new(known.arrays[T_BYTE], (int32_t)length);
    if (array) memcpy(ARRAY_ELEMENTS(uint8_t, array), bytes, length);
    if (!image_contains(bytes)) free((void *)bytes);
    return handle_new(array);
}

static void define_class(Handle loader, const Symbol *name, Handle dotted_name) {
    Handle module = handle_new(
        call_special(loader, boot_class("jdk/internal/loader/BuiltinClassLoader"), "findLoadedModule",
                     "(Ljava/lang/String;)Ljdk/internal/loader/BuiltinClassLoader$LoadedModule;", dotted_name)
            .ref);
    Handle bytes = module ? read_class(module, name) : NULL;
    if (!bytes) return;
    Handle url = handle_new(call_virtual(module, "codeSourceURL", "()Ljava/net/URL;").ref);
    Handle source = call_new(boot_class("java/security/CodeSource"), "(Ljava/net/URL;[Ljava/security/CodeSigner;)V",
                             url, (Handle)NULL);
    call_virtual(loader, "defineClass", "(Ljava/lang/String;[BIILjava/security/CodeSource;)Ljava/lang/Class;",
                 dotted_name, bytes, 0, array_length(*bytes), source);
}

// The lock is the one that the loader takes for this name.
static void define_once(Handle loader, const Symbol *name) {
    SCOPED_TEXT(dotted);
    descriptor_append_dotted(&dotted, name);
    Handle dotted_name = handle_new(string_new(text_string(&dotted)));
    Handle lock = handle_new(
        call_virtual(loader, "getClassLoadingLock", "(Ljava/lang/String;)Ljava/lang/Object;", dotted_name).ref);
    if (!lock) return;
    monitor_enter(*lock);
    if (!loader_find_loaded(loader_of(*loader), name)) define_class(loader, name, dotted_name);
    monitor_exit(*lock);
}

Class *platform_class_load(const Symbol *name) {
    HANDLE_SCOPE;
    Handle loader = handle_new(
        call_static(boot_class("jdk/internal/loader/ClassLoaders"), "platformClassLoader", "()Ljava/lang/ClassLoader;")
            .ref);
    if (loader) define_once(loader, name);
    return exception_pending() ? NULL : loader_load(loader_of(*loader), name);
}
