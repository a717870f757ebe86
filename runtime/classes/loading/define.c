// Derives a class from its class file (JVMS 5.3.5).
// Everything that may reject the class looks at the parser's copy, so that a bad class costs no metadata.
#include "base/flags.h"
#include "gc/barrier.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/image.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/loading/supertypes.h"
#include "runtime/classes/resolve.h"
#include "runtime/classes/saved/saved_class.h"
#include "runtime/interpreter/call.h"

#include <string.h>

Text *early_failure;

static bool is_weak(const ClassDefinition *definition) {
    return definition->is_hidden && !definition->is_strong;
}

static bool parse(const ClassDefinition *definition, bool is_trusted, Arena *arena, SymbolSet *symbols,
                  ClassFile *file) {
    bool is_privileged = definition->is_privileged || loader_is_privileged(definition->loader);
    ParseRequest request = {
        .bytes = definition->bytes,
        .length = definition->length,
        .name = definition->name,
        .symbols = symbols,
        .is_trusted = is_trusted && !flags.BytecodeVerificationLocal,
        .is_privileged = is_privileged,
        .allows_padding = flags.EnableContended && (is_privileged || !flags.RestrictContended),
        .allows_duplicates = !flags.BytecodeVerificationRemote,
        .is_hidden = definition->is_hidden,
        .allows_preview = flags.EnablePreview,
        .is_lasting = image_contains(definition->bytes),
    };
    // Hardly anything can reject a class of the JDK.
    if (request.is_lasting && request.is_trusted && !symbols) request.home = definition->loader->arena;
    if (saved_class_parse(&request, arena, file)) {
        const Symbol *own_name = pool_symbol(&file->klass.pool, file->this_index);
        file->klass.content_hash =
            fingerprint_hash_contents(request.bytes, request.length, own_name, request.is_hidden);
        return true;
    }
    if (early_failure) {
        text_printf(early_failure, "java.lang.%s: %s", file->error, file->message);
    } else {
        throw_new(file->error, "%s", file->message);
    }
    return false;
}

static bool check_package(const Class *klass) {
    const char *name = klass->name->text;
    if (loader_is_privileged(klass->loader) || !class_name_is_reserved(klass->name)) return true;
    return THROW("SecurityException", "Prohibited package name: %.*s", (int)(strrchr(name, '/') - name),
                 describe_dotted(klass->name));
}

static void reject_duplicate(const Loader *loader, const Class *existing) {
    THROW("LinkageError", "loader %s attempted duplicate %s definition for %s. (%s)", describe_loader(loader),
          describe_kind(existing), class_external_name(existing), describe_origin_and_parent(existing));
}

static bool has_finalizer(const Class *klass) {
    const Method *finalize = class_declared_method(klass, SYMBOL("finalize"), SYMBOL("()V"));
    if (!finalize || !method_is_overridable(finalize)) return klass->super && klass->super->has_finalizer;
    return finalize->code_length != 1 || finalize->code[0] != OP_RETURN;
}

// A class that can be unloaded takes over the symbols; for any other there is no set.
static Class *build(const ClassFile *file, const ClassDefinition *definition, SymbolSet *symbols) {
    Class *klass = class_install(file, is_weak(definition) ? meta_arena_new() : definition->loader->arena, symbols);
    klass->owns_arena = is_weak(definition);
    klass->layout.unloadable = symbols != NULL;
    layout_instance(klass);
    hierarchy_place(klass);
    dispatch_build(klass);
    klass->has_finalizer = flags.RegisterFinalizers && has_finalizer(klass);
    klass->is_cloneable = known.Cloneable && class_is_subtype(klass, known.Cloneable);
    klass->is_record = klass->is_record && (klass->access & ACC_FINAL) && klass->super == known.Record;
    if (!mirror_create(klass)) {
        fingerprint_release(klass);
        if (klass->owns_arena) meta_arena_free(klass->arena);
        return NULL;
    }
    if (symbols) {
        klass->symbols = *symbols;
        *symbols = (SymbolSet){0};
    }
    return klass;
}

// Makes the references that keep the class, and what it needs, alive.
static bool attach(Class *klass, const ClassDefinition *definition) {
    Handle mirror = handle_new(class_mirror(klass));
    if (definition->protection_domain) {
        object_set_ref(*mirror, OFFSET(Class, protectionDomain), *definition->protection_domain);
    }
    if (definition->class_data) object_set_ref(*mirror, OFFSET(Class, classData), *definition->class_data);
    if (klass->is_hidden) {
        Class *host = definition->nest_host ? class_nest_host(definition->nest_host) : klass;
        if (!host || (host != klass && host->owns_arena && !class_keep(klass, handle_new(class_mirror(host)))))
            return false;
        klass->nest_host = host;
    }
    if (klass->owns_arena || klass->loader == boot_loader) return true;
    call_special(handle_new(loader_object(klass->loader)), known.ClassLoader, "addClass", "(Ljava/lang/Class;)V",
                 mirror);
    return !exception_pending();
}

static Class *find_duplicate(const Class *parsed) {
    CLASSES_LOCKED;
    return parsed->is_hidden ? NULL : loader_recorded(parsed->loader, parsed->name);
}

typedef struct {
    bool is_trusted; // Its format and its supertypes need no checks.
    bool is_local;
} Provenance;

static void place_in_package(Class *parsed) {
    parsed->package = package_of(parsed->loader, parsed->name);
    parsed->is_magic =
        (parsed->super && parsed->super->is_magic) ||
        (parsed->loader == boot_loader && parsed->name == SYMBOL("jdk/internal/reflect/MagicAccessorImpl"));
}

// Returns the class that stands under the name, and says whether that is the new one.
static Class *derive(const ClassDefinition *definition, Provenance provenance, bool *is_new) {
    HANDLE_SCOPE;
    SCOPED_ARENA(arena);
    SCOPED_SYMBOLS(held);
    SymbolSet *symbols = is_weak(definition) || !definition->loader->is_permanent ? &held : NULL;
    handle_new(loader_object(definition->loader));
    ClassFile *file = arena_array(&arena, ClassFile, 1);
    Class *parsed = &file->klass;
    if (!parse(definition, provenance.is_trusted, &arena, symbols, file)) return NULL;
    parsed->loader = definition->loader;
    parsed->is_local = provenance.is_local;
    if (!check_package(parsed) || !supertypes_load(file, &arena)) return NULL;
    place_in_package(parsed);
    if (!provenance.is_trusted && !supertypes_check(parsed)) return NULL;
    Class *existing = find_duplicate(parsed);
    if (existing) return existing;

    size_t size = (2 * definition->length) + (parsed->method_count * sizeof(Method));
    if (!registry_make_room(size, symbols != NULL)) return NULL;
    Class *klass = build(file, definition, symbols);
    if (!klass || !attach(klass, definition) || !supertypes_check_packages(klass)) return NULL;
    hierarchy_note_loaded(klass);
    Class *recorded = klass->is_hidden ? klass : loader_record(klass->loader, klass);
    *is_new = recorded == klass;
    if (*is_new) registry_publish(klass, definition->source);
    return recorded;
}

Class *class_define_found(const ClassDefinition *definition, bool is_from_image) {
    bool is_new = false;
    return derive(definition, (Provenance){is_from_image, is_from_image}, &is_new);
}

Class *class_define(const ClassDefinition *definition) {
    // Any loader can claim a source, so only the built-in ones are believed.
    const Loader *loader = definition->loader;
    bool is_from_image = loader->is_permanent && !definition->is_hidden && definition->source &&
                         strncmp(definition->source, "jrt:/", strlen("jrt:/")) == 0;
    Provenance provenance = {
        .is_trusted = is_from_image || (loader == boot_loader && definition->is_hidden),
        .is_local = is_from_image || loader == boot_loader || definition->is_generated,
    };
    bool is_new = false;
    Class *klass = derive(definition, provenance, &is_new);
    if (is_new) {
        handle_new(class_mirror(klass));
        return klass;
    }
    if (klass) reject_duplicate(loader, klass);
    return NULL;
}
