// Classes, fields and methods as the method area holds them.
#pragma once

#include "base/text.h"
#include "runtime/classes/method_area.h"
#include "runtime/classfile/pool.h"
#include "runtime/classfile/symbol.h"

enum {
    ACC_PUBLIC = 0x1,
    ACC_PRIVATE = 0x2,
    ACC_PROTECTED = 0x4,
    ACC_STATIC = 0x8,
    ACC_FINAL = 0x10,
    ACC_SUPER = 0x20,
    ACC_SYNCHRONIZED = 0x20,
    ACC_VOLATILE = 0x40,
    ACC_BRIDGE = 0x40,
    ACC_TRANSIENT = 0x80,
    ACC_VARARGS = 0x80,
    ACC_NATIVE = 0x100,
    ACC_INTERFACE = 0x200,
    ACC_ABSTRACT = 0x400,
    ACC_STRICT = 0x800,
    ACC_SYNTHETIC = 0x1000,
    ACC_ANNOTATION = 0x2000,
    ACC_ENUM = 0x4000,
    ACC_MODULE = 0x8000,
};

// What the JDK's internal annotations say of a member of a privileged class.
enum {
    HINT_CALLER_SENSITIVE = 1 << 0,
    HINT_HIDDEN = 1 << 1, // Also set on every method of a hidden class.
    HINT_LAMBDA_FORM = 1 << 2,
    HINT_FORCE_INLINE = 1 << 3,
    HINT_DONT_INLINE = 1 << 4,
    HINT_INTRINSIC = 1 << 5,
    HINT_STABLE = 1 << 6,
    HINT_CONTENDED = 1 << 7,
    HINT_RESERVED_STACK = 1 << 8,
    HINT_SCOPED = 1 << 9,
    HINT_INJECTED = 1 << 10, // A member that the VM added, which reflection does not see.
};

// A run of attributes, kept as the class file had them, for reflection and the verifier to read on demand.
typedef struct {
    const uint8_t *bytes; // Starts with their count. NULL if there are none.
} Attributes;

// An attribute's contents, after its name and length. `bytes` is NULL if it is absent.
typedef struct {
    const uint8_t *bytes;
    uint32_t length;
} Attribute;

// An attribute that is newer than the class file's version counts as absent. The parser has checked the others, apart
// from the contents of annotations and StackMapTable, and the pool indices in MethodParameters.
Attribute attribute_find(const Class *klass, Attributes attributes, const Symbol *name);
// Whether a NestMembers or PermittedSubclasses attribute of the class has an entry with this name.
bool attribute_lists_class(const Class *klass, Attribute attribute, const Symbol *name);

static inline uint16_t read_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t read_u32(const uint8_t *bytes) {
    return (uint32_t)read_u16(bytes) << 16 | read_u16(bytes + 2);
}

struct Field {
    Class *holder;
    const Symbol *name, *descriptor;
    Attributes attributes;
    uint32_t offset; // In the instance, or in the holder's mirror if static.
    uint16_t access, hints;
    uint16_t contention_group; // The UTF8 entry that names it. Zero puts a contended field in a group of its own.
    uint16_t constant;         // The pool entry that a static field's ConstantValue attribute names, or zero.
    BasicType type;
};

typedef enum : uint8_t {
    METHOD_BYTECODE,
    METHOD_NATIVE,
    // Calling one of these throws. The last two are made up for dispatch tables.
    METHOD_ABSTRACT,
    METHOD_CONFLICT,
    METHOD_NOT_PUBLIC,
    // The method handle intrinsics, made up for each erased descriptor.
    METHOD_INVOKE_BASIC,
    METHOD_LINK_TO_STATIC,
    METHOD_LINK_TO_SPECIAL,
    METHOD_LINK_TO_VIRTUAL,
    METHOD_LINK_TO_INTERFACE,
    METHOD_LINK_TO_NATIVE,
} MethodKind;

typedef struct {
    uint16_t start, end, handler, catch_type;
} ExceptionHandler;

// A method that the VM implements in C. It runs as Java code does, without a JNI transition. `args` are its frame's
// slots, receiver first, so `&args[n].ref` is a Handle.
typedef Value Builtin(Value *args);

#define NO_TABLE_INDEX (-1)

struct Method {
    // Where compiled code calls: stub_enter_runtime until the method is compiled.
    void *_Atomic entry;
    // What a call touches comes first, to share a cache line. The next four start as zero.
    union Cell *_Atomic cells; // The interpreter's form of the code, with its profile.
    int32_t countdown;         // Calls and loop trips until the interpreter next asks the compilation policy.
    uint32_t calls, loop_trips;
    uint16_t access, hints;
    uint16_t argument_slots; // Receiver included.
    uint16_t max_locals, max_stack;
    uint16_t handler_count;
    MethodKind kind;
    BasicType result_type;
    bool has_plain_arguments; // Noted by the first call between tiers. See transitions.c.
    _Atomic bool overridden;  // Some linked class selects another method in this one's place.
    // An interface's method: its place in that interface's method tables. Otherwise: its place in the vtable, or
    // NO_TABLE_INDEX if every call reaches this very method.
    int32_t table_index;
    uint32_t code_length;
    Class *holder;
    const Symbol *name, *descriptor;
    // The types of the arguments, receiver included. The list ends with T_VOID.
    const BasicType *argument_types;
    const uint8_t *code; // As in the class file; never rewritten.
    const ExceptionHandler *handlers;
    Attributes attributes, code_attributes;

    // What running the method adds. All of it starts as zero.
    struct MethodProfile *profile;
    struct SlotTypes *_Atomic slot_types;
    Builtin *builtin;
    void *_Atomic native_function; // What a JNI method is bound to now.
    _Atomic uint32_t native_calls; // From compiled code, until it gets a stub.
    Code *_Atomic compiled;
};

typedef enum : uint8_t {
    CLASS_LOADED,
    CLASS_LINKED,
    CLASS_INITIALIZING,
    CLASS_FAILED,
    CLASS_INITIALIZED,
} ClassState;

// Supertypes this close to Object have a fixed place in each subtype's display.
#define CLASS_DISPLAY_SIZE 8

// An entry of the open-addressed table of a class's other supertypes: interfaces, deep classes, and arrays of either.
typedef struct {
    Class *klass;     // NULL in an unused entry; the table always has one.
    Method **methods; // For an interface, what each of its methods selects, by table_index.
} Supertype;

// A hash table of a class's fields or methods, by name and descriptor. A class with few of them has no slots.
typedef struct {
    uint16_t *slots; // A member's position plus one, or zero.
    uint32_t mask;
} MemberIndex;

// The value of Class.implementor once an interface has several.
#define MANY_IMPLEMENTORS ((Class *)1)

struct Class {
    Layout layout;
    // The ancestor at each depth, the class itself included; NULL past its own depth and at CLASS_DISPLAY_SIZE.
    Class *display[CLASS_DISPLAY_SIZE + 1];
    uint32_t display_index; // CLASS_DISPLAY_SIZE if subtypes list this class in `supertypes` instead.
    uint32_t id;            // A search of `supertypes` for this class starts at id & supertype_mask and goes up.
    uint32_t supertype_mask;
    Supertype *supertypes;
    Method **vtable; // Arrays share Object's.
    uint32_t vtable_length;
    _Atomic ClassState state;
    Thread *initializing_thread;

    const Symbol *name; // "java/lang/String", "[I", "int", or "Name+0x..." for a hidden class.
    Loader *loader;     // The defining loader.
    MetaArena *arena;
    struct Package *package;
    Class *super; // Object for interfaces and arrays.
    Class **interfaces;
    Field *fields;   // In the class file's order, then injected ones.
    Method *methods; // In the class file's order.
    uint32_t interface_count, field_count, method_count;
    uint16_t access;
    uint16_t major_version, minor_version;
    bool is_hidden, is_record, has_finalizer, is_cloneable;
    bool is_primitive;
    BasicType type;         // T_REF unless primitive.
    BasicType element_type; // T_VOID unless an array.
    Class *component;       // Of an array.
    Class *_Atomic array_class;
    Pool pool;
    Attributes attributes;

    // The hierarchy below, for compilers. See assumptions.h.
    _Atomic bool has_subtypes;
    Class *_Atomic implementor; // Of an interface: the one topmost class that implements it, if any.

    uint64_t content_hash; // Of its class file, less the name of a hidden class. Zero if it has none.
    uint64_t archive_key;  // What its items in the archive belong to. Zero if it can have none.
    uint64_t fingerprint;  // See fingerprint.h.

    // What only loading, linking and resolution use.
    SymbolSet symbols; // Those of its name and pool, if it can be unloaded.
    MemberIndex field_index, method_index;
    uint32_t gaps[3];                // The offset of an unused piece of 1, 2 and 4 bytes in an instance, or zero.
    uint32_t interface_table_length; // Of an interface: how many of its methods have a table_index.
    uint32_t kept_count;
    uint32_t initialization_error; // An index for class_kept.
    _Atomic int32_t modifiers;     // The complement of what Class.getModifiers returns, once that is known.
    uint16_t hints;
    bool is_local;     // The JDK's own, which BytecodeVerificationLocal covers.
    bool is_magic;     // One of reflection's generated accessors, which are exempt from access control.
    bool is_published; // Its definition succeeded.
    bool is_cached;    // It came from the cache, not from parsing its class file.
    bool owns_arena;
    bool declares_defaults;
    Class *_Atomic nest_host;
    struct ResolutionFailure *_Atomic failures;
};

static inline Class *object_class(const Object *object) {
    return (Class *)(uintptr_t)object->layout;
}

static inline Object *class_mirror(const Class *klass) {
    return klass->layout.mirror;
}

static inline bool class_is_array(const Class *klass) {
    return klass->element_type != T_VOID;
}

static inline bool class_is_interface(const Class *klass) {
    return klass->access & ACC_INTERFACE;
}

static inline bool method_is_static(const Method *method) {
    return method->access & ACC_STATIC;
}

static inline const Supertype *class_find_supertype(const Class *klass, const Class *super) {
    for (uint32_t index = super->id;; index++) {
        const Supertype *entry = &klass->supertypes[index & klass->supertype_mask];
        if (entry->klass == super) return entry;
        if (!entry->klass) return NULL;
    }
}

// Whether a value of `klass` can be assigned to `super`. A class with no display index is in its own table.
static inline bool class_is_subtype(const Class *klass, const Class *super) {
    if (super->display_index < CLASS_DISPLAY_SIZE) return klass->display[super->display_index] == super;
    return class_find_supertype(klass, super) != NULL;
}

// The method that a virtual or interface call of `resolved` reaches on an instance of a linked class. It is NULL if
// the class does not implement the method's interface.
static inline Method *method_select(const Class *receiver, Method *resolved) {
    if (resolved->table_index == NO_TABLE_INDEX) return resolved;
    if (!class_is_interface(resolved->holder)) return receiver->vtable[resolved->table_index];
    const Supertype *entry = class_find_supertype(receiver, resolved->holder);
    return entry ? entry->methods[resolved->table_index] : NULL;
}

// Declares `entry` as each used entry of the class's `supertypes` in turn.
#define SUPERTYPE_EACH(entry, of)                                                                        \
    for (Supertype *entry = (of)->supertypes; entry <= (of)->supertypes + (of)->supertype_mask; entry++) \
        if (entry->klass)

// Searches the class alone, and returns NULL for no match. A NULL descriptor matches any.
Field *class_declared_field(const Class *klass, const Symbol *name, const Symbol *descriptor);
Method *class_declared_method(const Class *klass, const Symbol *name, const Symbol *descriptor);
// Searches the class and its supertypes in the order of resolution, with no access check and no exception.
Field *class_find_field(const Class *klass, const Symbol *name, const Symbol *descriptor);
Method *class_find_method(const Class *klass, const Symbol *name, const Symbol *descriptor);

// Whether reflection may never change the field: static finals, and the finals of records and hidden classes.
bool field_is_trusted_final(const Field *field);
// The source line of a bytecode index, or -1.
int method_line_number(const Method *method, int bci);
// NULL if the class file does not say.
const Symbol *class_source_file(const Class *klass);

// The columns of the InnerClasses attribute.
enum { INNER_CLASS, OUTER_CLASS, INNER_NAME, INNER_ACCESS, INNER_COLUMNS };
// A column of the row in which a nested class describes itself, or `otherwise` for a top-level class.
uint16_t class_nesting(const Class *klass, int column, uint16_t otherwise);
// As Class.getModifiers().
int32_t class_modifiers(const Class *klass);

// The class of an array's innermost elements, or the class itself.
const Class *class_innermost(const Class *klass);

// Names for messages. They last until the enclosing HANDLE_SCOPE ends.
const char *class_external_name(const Class *klass);    // As Class.getName() gives it.
const char *method_external_name(const Method *method); // "void java.lang.Thread.sleep(long)"
