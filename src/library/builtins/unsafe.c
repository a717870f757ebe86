// The natives of jdk.internal.misc.Unsafe. Its Java half has checked the arguments of those whose names end in a digit.
// Slot 0 is always the Unsafe itself.
#include "runtime/classes/loader.h"
#include "runtime/objects/pieces.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/sleep.h"
#include "src/library/builtins.h"
#include "src/library/loading.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

#include <string.h>

// A place is an object and a long offset, in three slots. With a null object, the offset is an address.
static void *place(const Value *slots) {
    return (void *)((uintptr_t)slots[0].ref + (uintptr_t)slots[1].j);
}

// An access has its place in slots 1 to 3, and its operands from here on.
#define OPERAND 4

// X(name, type in memory, member of Value, how a loaded `bits` becomes that member)
// Floating-point values move as integers, since only their bits matter.
#define PRIMITIVES(X)                 \
    X(Boolean, uint8_t, i, bits != 0) \
    X(Byte, int8_t, i, bits)          \
    X(Short, int16_t, i, bits)        \
    X(Char, uint16_t, i, bits)        \
    X(Int, int32_t, i, bits)          \
    X(Float, int32_t, i, bits)        \
    X(Long, int64_t, j, bits)         \
    X(Double, int64_t, j, bits)

// A plain access may be unaligned.
#define X(Name, Type, member, loaded)                                              \
    static Value get_##Name(Value *args) {                                         \
        Type bits;                                                                 \
        memcpy(&bits, place(args + 1), sizeof bits);                               \
        return (Value){.member = (loaded)};                                        \
    }                                                                              \
    static Value put_##Name(Value *args) {                                         \
        Type bits = (Type)args[OPERAND].member;                                    \
        memcpy(place(args + 1), &bits, sizeof bits);                               \
        return NO_VALUE;                                                           \
    }                                                                              \
    static Value get_volatile_##Name(Value *args) {                                \
        Type bits = atomic_load((_Atomic Type *)place(args + 1));                  \
        return (Value){.member = (loaded)};                                        \
    }                                                                              \
    static Value put_volatile_##Name(Value *args) {                                \
        atomic_store((_Atomic Type *)place(args + 1), (Type)args[OPERAND].member); \
        return NO_VALUE;                                                           \
    }
PRIMITIVES(X)
#undef X

static void mark_if_in_heap(const Value *args) {
    if (args[1].ref) card_mark(place(args + 1));
}

// A sequentially consistent load costs no more than a plain one, so this serves for both.
static Value get_reference(Value *args) {
    return (Value){.ref = ref_decode((Ref){atomic_load((_Atomic uint32_t *)place(args + 1))})};
}

static Value store_reference(Value *args, memory_order order) {
    atomic_store_explicit((_Atomic uint32_t *)place(args + 1), ref_encode(args[OPERAND].ref).bits, order);
    mark_if_in_heap(args);
    return NO_VALUE;
}

static Value put_reference(Value *args) {
    return store_reference(args, memory_order_release);
}

static Value put_volatile_reference(Value *args) {
    return store_reference(args, memory_order_seq_cst);
}

// These return what was in memory, which is the first operand if the exchange happened.
static Value exchange_int(Value *args) {
    int32_t witness = args[OPERAND].i;
    atomic_compare_exchange_strong((_Atomic int32_t *)place(args + 1), &witness, args[OPERAND + 1].i);
    return (Value){.i = witness};
}

static Value exchange_long(Value *args) {
    int64_t witness = args[OPERAND].j;
    atomic_compare_exchange_strong((_Atomic int64_t *)place(args + 1), &witness, args[OPERAND + 2].j);
    return (Value){.j = witness};
}

static Value exchange_reference(Value *args) {
    Ref witness = ref_encode(args[OPERAND].ref), replacement = ref_encode(args[OPERAND + 1].ref);
    if (atomic_compare_exchange_strong((_Atomic uint32_t *)place(args + 1), &witness.bits, replacement.bits)) {
        mark_if_in_heap(args);
    }
    return (Value){.ref = ref_decode(witness)};
}

static Value compare_and_set_int(Value *args) {
    return (Value){.i = exchange_int(args).i == args[OPERAND].i};
}

static Value compare_and_set_long(Value *args) {
    return (Value){.i = exchange_long(args).j == args[OPERAND].j};
}

static Value compare_and_set_reference(Value *args) {
    return (Value){.i = exchange_reference(args).ref == args[OPERAND].ref};
}

static Value get_uncompressed_object(Value *args) {
    return (Value){.ref = *(Object **)(uintptr_t)args[1].j};
}

static Value acquire_release_fence(Value *args) {
    atomic_thread_fence(memory_order_acq_rel);
    return NO_VALUE;
}

static Value full_fence(Value *args) {
    atomic_thread_fence(memory_order_seq_cst);
    return NO_VALUE;
}

// The VM reports a flush size of zero, which tells the library not to call these.
static Value write_back(Value *args) {
    throw_new("UnsupportedOperationException", "Unsafe.writebackMemory is not supported");
    return NO_VALUE;
}

static Value allocate_memory(Value *args) {
    return (Value){.j = (intptr_t)malloc(args[1].j)};
}

static Value reallocate_memory(Value *args) {
    return (Value){.j = (intptr_t)realloc((void *)(uintptr_t)args[1].j, args[3].j)};
}

static Value free_memory(Value *args) {
    free((void *)(uintptr_t)args[1].j);
    return NO_VALUE;
}

static MovingAddress moving_place(Value *slots) {
    return (MovingAddress){&slots[0].ref, (uintptr_t)slots[1].j};
}

// setMemory0(place, long size, byte value)
static Value set_memory(Value *args) {
    pieces_set(moving_place(args + 1), args[6].i, args[4].j);
    return NO_VALUE;
}

// copyMemory0(source place, target place, long size)
static Value copy_memory(Value *args) {
    pieces_move(moving_place(args + 4), moving_place(args + 1), args[7].j);
    return NO_VALUE;
}

#define SWAP_ELEMENTS(bits, start, size)                                \
    for (char *at = (start); at < (start) + (size); at += (bits) / 8) { \
        uint##bits##_t element;                                         \
        memcpy(&element, at, sizeof element);                           \
        element = __builtin_bswap##bits(element);                       \
        memcpy(at, &element, sizeof element);                           \
    }

// copySwapMemory0(source place, target place, long size, long elementSize). Copying first makes overlaps safe.
static Value copy_swap_memory(Value *args) {
    copy_memory(args);
    EACH_PIECE (piece, args[7].j) {
        char *start = moving_resolve(moving_place(args + 4), piece.start);
        switch (args[9].j) {
        case 2: SWAP_ELEMENTS(16, start, piece.size) break;
        case 4: SWAP_ELEMENTS(32, start, piece.size) break;
        default: SWAP_ELEMENTS(64, start, piece.size) break;
        }
    }
    return NO_VALUE;
}

static const Field *reflected_field(const Object *reflected, bool must_be_static) {
    const Field *field = reflection_field(reflected);
    if (((field->access & ACC_STATIC) != 0) == must_be_static) return field;
    throw_without_message("IllegalArgumentException");
    return NULL;
}

static Value offset_of(const Field *field) {
    return (Value){.j = field ? field->offset : 0};
}

static Value object_field_offset(Value *args) {
    return offset_of(reflected_field(args[1].ref, false));
}

static Value static_field_offset(Value *args) {
    return offset_of(reflected_field(args[1].ref, true));
}

static Value static_field_base(Value *args) {
    const Field *field = reflected_field(args[1].ref, true);
    return (Value){.ref = field ? class_mirror(field->holder) : NULL};
}

static Value named_field_offset(Value *args) {
    const Symbol *name = string_to_symbol(args[2].ref);
    const Field *field = class_declared_field(mirror_class(args[1].ref), name, NULL);
    if (!field) throw_new("InternalError", "%s", name->text);
    return offset_of(field);
}

static bool check_array_class(const Object *mirror) {
    if (class_is_array(mirror_class(mirror))) return true;
    throw_new("IllegalArgumentException", "not an array class");
    return false;
}

static Value array_base_offset(Value *args) {
    return (Value){.i = check_array_class(args[1].ref) ? (int32_t)sizeof(Array) : 0};
}

static Value array_index_scale(Value *args) {
    return (Value){.i = check_array_class(args[1].ref) ? 1 << mirror_class(args[1].ref)->layout.element_shift : 0};
}

static Value should_be_initialized(Value *args) {
    return (Value){.i = mirror_class(args[1].ref)->state != CLASS_INITIALIZED};
}

static Value ensure_initialized(Value *args) {
    class_initialize(mirror_class(args[1].ref));
    return NO_VALUE;
}

static Value allocate_instance(Value *args) {
    if (args[1].ref) return (Value){.ref = reflection_allocate(mirror_class(args[1].ref))};
    throw_null_pointer();
    return NO_VALUE;
}

// defineClass0(String name, byte[] bytes, int start, int length, ClassLoader, ProtectionDomain)
static Value define_class(Value *args) {
    int32_t start = args[3].i, length = args[4].i;
    if (start < 0 || length < 0 || length > array_length(args[2].ref) - start) {
        throw_without_message("ArrayIndexOutOfBoundsException");
        return NO_VALUE;
    }
    HANDLE_SCOPE;
    SCOPED_TEXT(name);
    if (args[1].ref) loading_append_internal_name(&name, args[1].ref);
    SCOPED_TEXT(bytes);
    text_append_bytes(&bytes, ARRAY_ELEMENTS(char, args[2].ref) + start, length);
    const Class *klass =
        loading_define(args[1].ref ? text_string(&name) : NULL, &(ClassDefinition){
                                                                    .loader = loader_of(args[5].ref),
                                                                    .bytes = (const uint8_t *)text_string(&bytes),
                                                                    .length = length,
                                                                    .protection_domain = handle_new(args[6].ref),
                                                                });
    return (Value){.ref = mirror_or_null(klass)};
}

static Value throw_exception(Value *args) {
    if (args[1].ref) {
        throw_object(args[1].ref);
    } else {
        throw_null_pointer();
    }
    return NO_VALUE;
}

static Value park(Value *args) {
    thread_park(args[1].i, args[2].j);
    return NO_VALUE;
}

static Value unpark(Value *args) {
    bool is_thread = args[1].ref && class_is_subtype(object_class(args[1].ref), known.Thread);
    Thread *thread = is_thread ? thread_of(args[1].ref) : NULL;
    if (thread) thread_unpark(thread);
    return NO_VALUE;
}

static Value get_load_average(Value *args) {
    return (Value){.i = getloadavg(ARRAY_ELEMENTS(double, args[1].ref), args[2].i)};
}

#define UNSAFE(name, function) {"jdk/internal/misc/Unsafe", name, NULL, function}
#define ACCESSORS(Name, ...)                                          \
    UNSAFE("get" #Name, get_##Name), UNSAFE("put" #Name, put_##Name), \
        UNSAFE("get" #Name "Volatile", get_volatile_##Name), UNSAFE("put" #Name "Volatile", put_volatile_##Name),

const BuiltinEntry unsafe_builtins[] = {
    UNSAFE("registerNatives", builtin_nothing),
    UNSAFE("getReference", get_reference),
    UNSAFE("getReferenceVolatile", get_reference),
    UNSAFE("putReference", put_reference),
    UNSAFE("putReferenceVolatile", put_volatile_reference),
    UNSAFE("compareAndExchangeInt", exchange_int),
    UNSAFE("compareAndExchangeLong", exchange_long),
    UNSAFE("compareAndExchangeReference", exchange_reference),
    UNSAFE("compareAndSetInt", compare_and_set_int),
    UNSAFE("compareAndSetLong", compare_and_set_long),
    UNSAFE("compareAndSetReference", compare_and_set_reference),
    UNSAFE("getUncompressedObject", get_uncompressed_object),
    UNSAFE("loadFence", acquire_release_fence),
    UNSAFE("storeFence", acquire_release_fence),
    UNSAFE("fullFence", full_fence),
    UNSAFE("writeback0", write_back),
    UNSAFE("writebackPreSync0", write_back),
    UNSAFE("writebackPostSync0", write_back),
    UNSAFE("allocateMemory0", allocate_memory),
    UNSAFE("reallocateMemory0", reallocate_memory),
    UNSAFE("freeMemory0", free_memory),
    UNSAFE("setMemory0", set_memory),
    UNSAFE("copyMemory0", copy_memory),
    UNSAFE("copySwapMemory0", copy_swap_memory),
    UNSAFE("objectFieldOffset0", object_field_offset),
    UNSAFE("objectFieldOffset1", named_field_offset),
    UNSAFE("staticFieldOffset0", static_field_offset),
    UNSAFE("staticFieldBase0", static_field_base),
    UNSAFE("arrayBaseOffset0", array_base_offset),
    UNSAFE("arrayIndexScale0", array_index_scale),
    UNSAFE("shouldBeInitialized0", should_be_initialized),
    UNSAFE("ensureClassInitialized0", ensure_initialized),
    UNSAFE("allocateInstance", allocate_instance),
    UNSAFE("defineClass0", define_class),
    UNSAFE("throwException", throw_exception),
    UNSAFE("park", park),
    UNSAFE("unpark", unpark),
    UNSAFE("getLoadAverage0", get_load_average),
    PRIMITIVES(ACCESSORS){0},
};
