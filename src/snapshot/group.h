// What the parts of the snapshot share: groups, and the form in which one is saved.
#pragma once

#include "base/cache.h"
#include "runtime/classes/class.h"

// Lists of names end with NULL. A class that the JDK lacks is passed over.
typedef const char *const *NameList;

typedef struct {
    const char *name; // The purpose of its file.
    NameList members;
    NameList users;      // Other classes that take its objects from the members, and keep them.
    NameList options;    // It is not used if the command line sets a property that starts with one of these.
    NameList properties; // Nor if one of these is set, by whatever means, when it is needed.
    void (*warm)(void);  // Fills caches, once the members are initialized.
    enum : uint8_t {
        GROUP_LIBRARY,
        GROUP_MODULE_GRAPH, // Saved as soon as the modules are defined.
        GROUP_BOOT_LAYER,   // The same, and the only one that may hold modules and class loaders.
    } kind;
} Group;

extern const Group groups[];
extern const size_t group_count;

// The classes whose static finals a group may refer to by name, in place of having a copy. So may it to enum constants.
extern const NameList constant_holders;
// And those whose arrays never change, so that the same goes for the elements.
extern const NameList constant_tables;
// The classes of immutable objects whose identity nothing relies on. A group may have its own copy of one.
extern const NameList value_classes;
// Their instances stand for something outside the heap, and keep a group from being saved.
extern const NameList unsavable_classes;

// Fields that are saved as zero.
typedef struct {
    const char *holder, *name;
} FieldName;
extern const FieldName omitted_fields[];

// A file has these parts in turn, each aligned to 8 bytes:
//
//     SavedHeader
//     SavedClass[class_count], the members first
//     SavedConstant[constant_count]
//     the classes' names
//     the objects, the interned strings first
//     the static fields of each member, as in its mirror
//
// An object is as in the heap, but for its header having the index of its class. A reference is a number: zero for
// null, and then one for each constant and each object.
typedef struct {
    uint32_t class_count, member_count, constant_count, names_size;
    uint32_t object_count, interned_count;
    uint32_t attachment; // A reference.
    uint32_t unused;
} SavedHeader;

typedef struct {
    uint32_t name; // An offset among the names.
    uint16_t site; // For a lambda's class: the pool entry of its call site, in the class that is named.
    bool is_platform, has_instances;
} SavedClass;

// An object that exists without the group.
typedef struct {
    uint32_t klass;
    uint32_t offset;  // Of one of its static fields. Zero for its mirror.
    uint32_t element; // If not zero, one more than its index in the array that the field holds.
    uint32_t hash;    // The identity hash by which the group's tables may have placed it, or zero.
} SavedConstant;

// Declares `offset` as that of each reference in an object other than a mirror, and runs the statement.
#define EACH_REFERENCE(object, offset, ...)                                                                       \
    do {                                                                                                          \
        const Layout *layout_ = object_layout(object);                                                            \
        const bool is_array_ = layout_->kind == LAYOUT_REF_ARRAY;                                                 \
        const RefRun last_ = is_array_ ? (RefRun){sizeof(Array), array_length(object)}                            \
                                       : (RefRun){OFFSET(Reference, referent), layout_->kind > LAYOUT_REF_ARRAY}; \
        for (uint32_t run_index_ = 0; run_index_ <= layout_->run_count; run_index_++) {                           \
            const RefRun run_ = run_index_ < layout_->run_count ? layout_->runs[run_index_] : last_;              \
            for (uint32_t left_ = run_.count, offset = run_.offset; left_ > 0; left_--, offset += sizeof(Ref))    \
                __VA_ARGS__;                                                                                      \
        }                                                                                                         \
    } while (0)

// Appends the contents of the group's file. The members are initialized, and the attachment, which may be NULL, is
// saved with them. It appends nothing if an object cannot be saved, or is shared with other classes. It never collects.
void group_save(const Group *group, const Object *attachment, Text *file);

// Returns whether the members are now initialized by this call, and leaves the attachment in a handle of the caller's
// scope. It may run Java code and collect, and may leave an exception pending.
bool group_restore(CacheBytes file, Handle *attachment);

// As loader_load with the platform loader, in a run that neither patches nor upgrades a module.
Class *platform_class_load(const Symbol *name);

// The calls that have been noted, as an object for the boot layer's attachment, and the reverse.
Object *module_calls_pack(void);
void module_calls_keep(Handle packed);
