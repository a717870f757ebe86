// What is saved. Each entry rests on a reading of the library's source in every supported JDK. The saver checks that a
// group shares no mutable object with other classes, but only this table says what its initializers read.
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "src/snapshot/group.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
// The options that change which of the JDK's modules there are, or what is in them.
#define OTHER_MODULES                                                                                          \
    "jdk.module.limitmods", "jdk.module.main", "jdk.module.patch", "jdk.module.upgrade", "jdk.system.module.", \
        "jdk.boot.class.path.append"
#define MODULE_USERS                                                                                           \
    "jdk/internal/loader/BootLoader", "jdk/internal/loader/BuiltinClassLoader", "jdk/internal/module/Builder", \
        "jdk/internal/module/ModuleBootstrap", "jdk/internal/module/SystemModuleFinders",                      \
        "jdk/internal/module/SystemModules$default"
#define PROVIDER "sun/util/locale/provider/"

// Any other locale still finds the adapters and the root bundle ready.
static void warm_locales(void) {
    static const char *const locales[] = {"ROOT", "ENGLISH", "US"};
    const Class *holder = boot_class("java/util/Locale");
    for (size_t i = 0; i < COUNT_OF(locales) && !exception_pending(); i++) {
        Class *symbols = boot_class("java/text/DecimalFormatSymbols");
        call_static(symbols, "getInstance", "(Ljava/util/Locale;)Ljava/text/DecimalFormatSymbols;",
                    handle_new(object_get_ref(class_mirror(holder), known_field_offset(holder, locales[i]))));
    }
}

const Group groups[] = {
    {"layer", NAMES("jdk/internal/module/ArchivedBootLayer", "jdk/internal/loader/ArchivedClassLoaders"),
     .users = NAMES(MODULE_USERS, "jdk/internal/module/ArchivedModuleGraph"),
     .options = NAMES(OTHER_MODULES, "jdk.module.", "java.system.class.loader"), .kind = GROUP_BOOT_LAYER},
    // The library asks for this one only if it has no boot layer, and knows which other options rule it out.
    {"graph", NAMES("jdk/internal/module/ArchivedModuleGraph"),
     .users = NAMES(MODULE_USERS, "jdk/internal/loader/ArchivedClassLoaders"), .options = NAMES(OTHER_MODULES),
     .kind = GROUP_MODULE_GRAPH},
    {"streams", NAMES("java/util/stream/StreamOpFlag", "java/util/stream/StreamOpFlag$Type")},
    {"collectors", NAMES("java/util/stream/Collectors", "java/util/stream/Collector$Characteristics")},
    {"formatter", NAMES("java/util/Formatter")},
    {"scanner", NAMES("java/util/Scanner")},
    {"characters", NAMES("java/lang/CharacterData00")},
    {"decimals", NAMES("jdk/internal/math/FDBigInteger")},
    {"locales",
     NAMES(PROVIDER "LocaleProviderAdapter", PROVIDER "LocaleProviderAdapter$Type", PROVIDER "JRELocaleProviderAdapter",
           PROVIDER "LocaleResources", "sun/util/cldr/CLDRLocaleProviderAdapter",
           "sun/util/cldr/CLDRBaseLocaleDataMetaInfo", "sun/util/resources/LocaleData", "sun/util/resources/Bundles"),
     .options = NAMES(OTHER_MODULES),
     .properties = NAMES("java.locale.providers", "java.locale.useOldISOCodes", "locale.resources.debug"),
     .warm = warm_locales},
};
const size_t group_count = COUNT_OF(groups);

const NameList constant_holders = NAMES(
    "java/lang/Boolean", "java/lang/ClassLoader", "java/lang/Module", "java/lang/ModuleLayer",
    "java/lang/module/Configuration", "java/lang/ref/ReferenceQueue", "java/util/ArrayList", "java/util/Collections",
    "java/util/HashSet", "java/util/ImmutableCollections", "java/util/Locale", "java/util/Optional",
    "java/util/ResourceBundle$Control", "java/util/regex/Pattern", "jdk/internal/module/ModuleLoaderMap$Mapper");

const NameList constant_tables =
    NAMES("java/lang/Byte$ByteCache", "java/lang/Character$CharacterCache", "java/lang/Integer$IntegerCache",
          "java/lang/Long$LongCache", "java/lang/Short$ShortCache");

const NameList value_classes =
    NAMES("java/lang/String", "java/util/Locale", "java/util/ResourceBundle$1", "sun/util/locale/BaseLocale");

const NameList unsavable_classes =
    NAMES("java/lang/Thread", "java/lang/ThreadGroup", "java/lang/ThreadLocal", "java/lang/Throwable", "java/io/File",
          "java/io/FileDescriptor", "java/nio/Buffer", "java/nio/file/Path", "java/lang/invoke/MemberName",
          "java/lang/ref/PhantomReference", "java/lang/ref/FinalReference", "java/util/Properties");

const FieldName omitted_fields[] = {
    {"java/lang/ClassLoader", "vmloader"},
    {"java/lang/ClassLoader", "classLoaderValueMap"},
    {"java/lang/Module", "vmmodule"},
    {"jdk/internal/loader/BuiltinClassLoader", "ucp"},
    {0},
};
