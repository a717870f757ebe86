// Works out the keys of a run's files, and has each part of the VM save its work at exit.
#include "src/cache/session.h"

#include "base/cache.h"
#include "base/processor.h"
#include "jit/llvm/client.h"
#include "runtime/classes/saved/archive.h"
#include "src/cache/training.h"
#include "src/options/flag_table.h"
#include "src/options/options.h"

#include <link.h>
#include <string.h>
#include <sys/platform/x86.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void add_bytes(uint64_t *key, const void *bytes, size_t size) {
    *key = XXH3_64bits_withSeed(bytes, size, *key);
}

static void add_number(uint64_t *key, uint64_t number) {
    add_bytes(key, &number, sizeof number);
}

static void add_string(uint64_t *key, const char *string) {
    add_bytes(key, string ?: "", string ? strlen(string) + 1 : 0);
}

// Nothing but the kernel sets a file's change time, so this notices what keeps the size and modification time.
static void add_file(uint64_t *key, const char *path) {
    struct stat status = {0};
    (void)stat(path, &status);
    add_number(key, status.st_ino);
    add_number(key, (uint64_t)status.st_size);
    add_bytes(key, &status.st_mtim, sizeof status.st_mtim);
    add_bytes(key, &status.st_ctim, sizeof status.st_ctim);
}

// The linker's hash of this library is in one of its notes.
static void add_build(uint64_t *key) {
    extern const Elf64_Ehdr library_header __asm__("__ehdr_start");
    const char *library = (const char *)&library_header;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(library + library_header.e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + library_header.e_phnum; segment++)
        if (segment->p_type == PT_NOTE) add_bytes(key, library + segment->p_vaddr, segment->p_memsz);
    add_file(key, llvm_helper_path());
}

static void add_jdk(uint64_t *key, const char *java_home) {
    SCOPED_TEXT(image);
    text_printf(&image, "%s/lib/modules", java_home);
    add_string(key, java_home);
    add_file(key, text_string(&image));
}

// The C library has asked the processor already, which is slow in a virtual machine.
static void add_processor(uint64_t *key) {
    add_number(key, processor_instructions());
    add_number(key, __x86_get_cpuid_feature_leaf(CPUID_INDEX_1)->cpuid_array[cpuid_register_index_eax]); // The model.
    for (unsigned leaf = CPUID_INDEX_1; leaf <= CPUID_INDEX_7_ECX_1; leaf++) {
        const struct cpuid_feature *features = __x86_get_cpuid_feature_leaf(leaf);
        add_bytes(key, features->active_array, sizeof features->active_array);
    }
}

static void add_flags(uint64_t *key, FlagRole role) {
    for (const FlagInfo *flag = flag_table; flag < flag_table + flag_count; flag++) {
        if (flag->role != role) continue;
        if (flag->kind == FLAG_TEXT) {
            add_string(key, *(Flag_TEXT *)flag->value);
        } else {
            add_bytes(key, flag->value, flag->kind == FLAG_BOOL ? sizeof(Flag_BOOL) : sizeof(Flag_INT));
        }
    }
}

static bool has_set_flag(FlagRole role) {
    for (const FlagInfo *flag = flag_table; flag < flag_table + flag_count; flag++)
        if (flag->role == role && flag->is_set) return true;
    return false;
}

static uint64_t boot_key(const char *java_home) {
    uint64_t key = 0;
    add_build(&key);
    add_jdk(&key, java_home);
    add_processor(&key);
    add_flags(&key, FLAG_SHAPES);
    return key;
}

// The same relative path names another program in another working directory.
static void add_search_path(uint64_t *key, const char *path) {
    add_string(key, path);
    for (const char *entry = path; entry; entry = strchr(entry, ':') ? strchr(entry, ':') + 1 : NULL) {
        if (*entry == '/') continue;
        AUTO_FREE char *directory = getcwd(NULL, 0);
        add_string(key, directory);
        return;
    }
}

// The launcher's command is the main class, module or jar, and then the arguments. Only a jar's path can hold spaces,
// and it is also the class path.
static void append_program_name(Text *name, const char *command, const char *class_path) {
    size_t length = strlen(class_path);
    if (length && strncmp(command, class_path, length) == 0 && (command[length] == ' ' || !command[length])) {
        text_append(name, basename(class_path));
    } else {
        text_append_bytes(name, command, strcspn(command, " "));
    }
}

// Returns false if the run has no program scope.
static bool identify_program(uint64_t *key, Text *name) {
    const char *command = property_get("sun.java.command"), *class_path = property_get("java.class.path");
    bool is_steered = has_set_flag(FLAG_STEERS);
    if (!command || ((is_steered || has_set_flag(FLAG_OBSERVES)) && !flags.ForceProgramCache)) return false;
    append_program_name(name, command, class_path);
    add_string(key, text_string(name));
    if (*class_path || !property_get("jdk.module.main")) add_search_path(key, class_path);
    add_search_path(key, property_get("jdk.module.path"));
    if (is_steered) add_flags(key, FLAG_STEERS);
    return true;
}

static bool patches_java_base(void) {
    VEC_EACH (patch, &options.module_patches) {
        if (strncmp(*patch, "java.base=", strlen("java.base=")) == 0) return true;
    }
    return false;
}

void session_open(const char *java_home) {
    if (patches_java_base()) return;
    uint64_t program_key = 0;
    SCOPED_TEXT(program);
    bool has_program = identify_program(&program_key, &program);
    cache_open(boot_key(java_home), program_key, has_program ? text_string(&program) : NULL);
    training_ensure_snapshot(java_home);
    archive_open();
}

void session_save(void) {
    archive_save();
    cache_close();
}
