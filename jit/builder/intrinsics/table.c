// The table of intrinsics, and how one is put in the place of a call.
#include "jit/builder/intrinsics/intrinsics.h"
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "jit/builder/intrinsics/leaves/strict_math.h"
#include "runtime/classes/loader.h"
#include "runtime/objects/java_math.h"
#include "runtime/threads/thread.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    const char *name;       // A final * matches anything.
    const char *parameters; // The start of the descriptor, or NULL for any.
    Intrinsic *build;
    intptr_t detail;
} IntrinsicEntry;

typedef struct {
    const char *class_name;
    const IntrinsicEntry *entries;
} IntrinsicClass;

#define CLASS(name, ...)                 \
    {                                    \
        name, (const IntrinsicEntry[]) { \
            __VA_ARGS__, {0}             \
        }                                \
    }
#define OPERATION(name, op) {name, NULL, intrinsic_operation, IR_##op}
#define AVX2_OPERATION(name, op) {name, NULL, intrinsic_avx2_operation, IR_##op}
#define ELEMENTARY(name, function) {name, NULL, intrinsic_elementary, (intptr_t)(function)}
#define READING_LEAF(name, parameters, function) {name, parameters, intrinsic_reading_leaf, (intptr_t)(function)}
#define WRITING_LEAF(name, parameters, function) {name, parameters, intrinsic_writing_leaf, (intptr_t)(function)}
#define MACHINE_LEAF(name, parameters, leaf) {name, parameters, intrinsic_machine_leaf, (intptr_t)&(leaf)}
#define STRICT(name) {#name, NULL, intrinsic_strict, (intptr_t)strict_##name}
#define MUTABLE_PAIR "(Ljava/math/MutableBigInteger;Ljava/math/MutableBigInteger;)"
#define INTEGER_INTRINSICS                                                                        \
    OPERATION("bitCount", BIT_COUNT), OPERATION("numberOfLeadingZeros", LEADING_ZEROS),           \
        OPERATION("numberOfTrailingZeros", TRAILING_ZEROS), OPERATION("reverseBytes", BYTE_SWAP), \
        AVX2_OPERATION("compress", COMPRESS_BITS), AVX2_OPERATION("expand", EXPAND_BITS),         \
        {"divideUnsigned", NULL, intrinsic_unsigned_division, IR_UDIV}, {                         \
        "remainderUnsigned", NULL, intrinsic_unsigned_division, IR_UREM                           \
    }

// clang-format off
static const IntrinsicClass classes[] = {
    CLASS("java/lang/Object",
        {"getClass", NULL, intrinsic_get_class},
        {"hashCode", NULL, intrinsic_identity_hash},
        {"notify", NULL, intrinsic_notify, false},
        {"notifyAll", NULL, intrinsic_notify, true},
        {"clone", NULL, intrinsic_clone}),
    CLASS("java/lang/System",
        {"arraycopy", NULL, intrinsic_arraycopy},
        {"identityHashCode", NULL, intrinsic_identity_hash},
        {"currentTimeMillis", NULL, intrinsic_time_of_day},
        {"nanoTime", NULL, intrinsic_nano_time}),
    CLASS("java/lang/Thread",
        {"currentThread", NULL, intrinsic_current_thread, offsetof(Thread, current)},
        {"currentCarrierThread", NULL, intrinsic_current_thread, offsetof(Thread, object)},
        {"setCurrentThread", NULL, intrinsic_set_thread_field, offsetof(Thread, current)},
        {"scopedValueCache", NULL, intrinsic_scoped_value_cache},
        {"setScopedValueCache", NULL, intrinsic_set_thread_field, offsetof(Thread, scoped_value_cache)},
        {"ensureMaterializedForStackWalk", NULL, intrinsic_keep_allocated},
        {"holdsLock", NULL, intrinsic_holds_lock},
        {"onSpinWait", NULL, intrinsic_spin_wait}),
    CLASS("java/lang/VirtualThread",
        {"notifyJvmti*", NULL, intrinsic_nothing}),
    CLASS("jdk/internal/vm/Continuation",
        {"pin", NULL, intrinsic_pin, 1},
        {"unpin", NULL, intrinsic_pin, -1}),
    CLASS("java/lang/Class",
        {"isInstance", NULL, intrinsic_is_instance},
        {"cast", NULL, intrinsic_cast},
        {"isAssignableFrom", NULL, intrinsic_is_assignable_from},
        {"getSuperclass", NULL, intrinsic_superclass},
        {"getModifiers", NULL, intrinsic_modifiers},
        {"isArray", NULL, intrinsic_class_property, PROPERTY_IS_ARRAY},
        {"isPrimitive", NULL, intrinsic_class_property, PROPERTY_IS_PRIMITIVE},
        {"isInterface", NULL, intrinsic_class_property, PROPERTY_IS_INTERFACE},
        {"isHidden", NULL, intrinsic_class_property, PROPERTY_IS_HIDDEN}),
    CLASS("jdk/internal/reflect/Reflection",
        {"getCallerClass", NULL, intrinsic_caller_class},
        {"getClassAccessFlags", NULL, intrinsic_access_flags}),
    CLASS("java/lang/ref/Reference",
        {"refersTo0", NULL, intrinsic_refers_to},
        {"clear0", NULL, intrinsic_clear_reference},
        {"reachabilityFence", NULL, intrinsic_keep_alive}),
    CLASS("java/lang/ref/PhantomReference",
        {"refersTo0", NULL, intrinsic_refers_to},
        {"clear0", NULL, intrinsic_clear_reference}),
    CLASS("java/lang/invoke/MethodHandleImpl",
        {"isCompileConstant", NULL, intrinsic_is_compile_constant},
        {"profileBoolean", NULL, intrinsic_profile_boolean}),

    CLASS("java/lang/reflect/Array",
        {"newArray", NULL, intrinsic_new_array},
        {"getLength", NULL, intrinsic_array_length}),
    CLASS("java/util/Arrays",
        READING_LEAF("hashCode", "([B)", leaf_bytes_hash),
        READING_LEAF("hashCode", "([C)", leaf_chars_hash),
        READING_LEAF("hashCode", "([I)", leaf_ints_hash),
        {"fill", NULL, intrinsic_fill},
        {"copyOf", "([Ljava/lang/Object;ILjava/lang/Class;)", intrinsic_copy_of},
        {"copyOfRange", "([Ljava/lang/Object;IILjava/lang/Class;)", intrinsic_copy_of}),
    CLASS("java/util/DualPivotQuicksort",
        MACHINE_LEAF("sort", "(Ljava/util/DualPivotQuicksort$Sorter;", leaf_sort)),
    CLASS("jdk/internal/util/Preconditions",
        {"checkIndex", NULL, intrinsic_check_index}),
    CLASS("jdk/internal/util/ArraysSupport",
        READING_LEAF("vectorizedMismatch", NULL, leaf_mismatch)),

    CLASS("java/lang/StringLatin1",
        {"equals", NULL, intrinsic_bytes_equal},
        READING_LEAF("hashCode", "([B)", leaf_latin1_hash),
        {"compareTo", "([B[B)", intrinsic_latin1_compare},
        READING_LEAF("compareToUTF16", "([B[B)", leaf_mixed_compare),
        READING_LEAF("indexOfChar", NULL, leaf_latin1_index_of_char),
        READING_LEAF("indexOf", "([BI[BII)", leaf_latin1_index_of),
        WRITING_LEAF("inflate", NULL, leaf_inflate)),
    CLASS("java/lang/StringUTF16",
        {"getChar", NULL, intrinsic_access_char},
        {"putChar", NULL, intrinsic_access_char},
        {"equals", NULL, intrinsic_bytes_equal},
        READING_LEAF("hashCode", "([B)", leaf_utf16_hash),
        {"toBytes", "([CII)", intrinsic_chars_to_bytes},
        WRITING_LEAF("getChars", "([BII[CI)", leaf_get_chars),
        READING_LEAF("compareTo", "([B[B)", leaf_utf16_compare),
        READING_LEAF("indexOfChar", NULL, leaf_utf16_index_of_char),
        READING_LEAF("indexOfUnsafe", NULL, leaf_utf16_index_of),
        READING_LEAF("indexOfLatin1Unsafe", NULL, leaf_utf16_index_of_latin1),
        // Where older libraries give zero for a failure, their callers only compare the result with the length.
        WRITING_LEAF("compress", "([CI[BII)", leaf_encode_latin1),
        WRITING_LEAF("compress", "([BI[BII)", leaf_encode_latin1)),
    CLASS("java/text/DecimalFormatSymbols",
        READING_LEAF("findNonFormatChar", NULL, leaf_first_visible_char)),
    CLASS("jdk/internal/math/FloatingDecimal", MACHINE_LEAF("parseDouble", NULL, leaf_parse_double)),
    CLASS("java/util/Base64$Encoder", MACHINE_LEAF("encodeBlock", NULL, leaf_encode_base64)),
    CLASS("java/util/Base64$Decoder", MACHINE_LEAF("decodeBlock", NULL, leaf_decode_base64)),
    CLASS("java/lang/StringCoding",
        READING_LEAF("hasNegatives", NULL, leaf_has_negatives),
        READING_LEAF("countPositives", NULL, leaf_count_positives),
        WRITING_LEAF("implEncodeISOArray", NULL, leaf_encode_latin1),
        WRITING_LEAF("implEncodeAsciiArray", NULL, leaf_encode_ascii)),

    CLASS("java/math/BigInteger",
        MACHINE_LEAF("add", "([I[I)", leaf_big_add),
        MACHINE_LEAF("subtract", "([I[I)", leaf_big_subtract),
        MACHINE_LEAF("multiply", "(Ljava/math/BigInteger;Z", leaf_big_multiply),
        MACHINE_LEAF("multiply", "(J)", leaf_big_multiply_by_long),
        MACHINE_LEAF("square", "(Z", leaf_big_square),
        MACHINE_LEAF("divide", "(Ljava/math/BigInteger;)", leaf_big_divide),
        MACHINE_LEAF("remainder", "(Ljava/math/BigInteger;)", leaf_big_remainder_of),
        MACHINE_LEAF("divideAndRemainder", "(Ljava/math/BigInteger;)", leaf_big_divide_and_remainder),
        MACHINE_LEAF("gcd", NULL, leaf_big_gcd),
        MACHINE_LEAF("implMontgomeryMultiply", NULL, leaf_big_montgomery_multiply),
        MACHINE_LEAF("implMontgomerySquare", NULL, leaf_big_montgomery_square)),
    CLASS("java/math/MutableBigInteger",
        MACHINE_LEAF("divide", "(J", leaf_big_divide_mutable_by_long),
        MACHINE_LEAF("divide", MUTABLE_PAIR, leaf_big_divide_mutable),
        MACHINE_LEAF("divideKnuth", MUTABLE_PAIR, leaf_big_divide_mutable)),
    CLASS("java/math/BigDecimal",
        {"createAndStripZerosToMatchScale", "(Ljava/math/BigInteger;", intrinsic_strip_zeros}),
    CLASS("java/util/Random",
        {"nextLong", "()", intrinsic_random_pair},
        {"nextDouble", "()", intrinsic_random_pair}),

    CLASS("java/util/zip/CRC32",
        MACHINE_LEAF("update", "(II)", leaf_crc32_byte),
        MACHINE_LEAF("updateBytes0", NULL, leaf_crc32),
        MACHINE_LEAF("updateByteBuffer0", NULL, leaf_crc32_direct)),
    CLASS("java/util/zip/CRC32C",
        MACHINE_LEAF("updateBytes", NULL, leaf_crc32c),
        MACHINE_LEAF("updateDirectByteBuffer", "(IJII)", leaf_crc32c_direct)),
    CLASS("java/util/zip/Adler32",
        MACHINE_LEAF("update", "(II)", leaf_adler32_byte),
        MACHINE_LEAF("updateBytes", "(I[BII)", leaf_adler32),
        MACHINE_LEAF("updateByteBuffer", "(IJII)", leaf_adler32_direct)),
    CLASS("sun/security/provider/DigestBase", MACHINE_LEAF("implCompressMultiBlock0", NULL, leaf_sha256_run)),
    CLASS("sun/security/provider/MD5", MACHINE_LEAF("implCompress0", NULL, leaf_md5)),
    CLASS("sun/security/provider/SHA", MACHINE_LEAF("implCompress0", NULL, leaf_sha1)),
    CLASS("sun/security/provider/SHA2", MACHINE_LEAF("implCompress0", NULL, leaf_sha256)),
    CLASS("sun/security/provider/SHA5", MACHINE_LEAF("implCompress0", NULL, leaf_sha512)),
    CLASS("com/sun/crypto/provider/ChaCha20Cipher", MACHINE_LEAF("chaCha20Transform", "([BII[BI)V", leaf_chacha)),
    CLASS("com/sun/crypto/provider/AESCrypt",
        MACHINE_LEAF("implEncryptBlock", NULL, leaf_aes_encrypt),
        MACHINE_LEAF("implDecryptBlock", NULL, leaf_aes_decrypt)),
    CLASS("com/sun/crypto/provider/ElectronicCodeBook",
        MACHINE_LEAF("implECBEncrypt", NULL, leaf_code_book_encrypt),
        MACHINE_LEAF("implECBDecrypt", NULL, leaf_code_book_decrypt)),
    CLASS("com/sun/crypto/provider/CounterMode", MACHINE_LEAF("implCrypt", NULL, leaf_counter_mode)),
    CLASS("com/sun/crypto/provider/CipherBlockChaining",
        MACHINE_LEAF("implEncrypt", NULL, leaf_chain_encrypt),
        MACHINE_LEAF("implDecrypt", NULL, leaf_chain_decrypt)),
    CLASS("com/sun/crypto/provider/GHASH",
        MACHINE_LEAF("processBlocks", "([BII[J[J)", leaf_ghash),
        MACHINE_LEAF("processBlock", "([BI[J[J)", leaf_ghash_block)),

    CLASS("java/lang/Math",
        OPERATION("sqrt", SQRT), OPERATION("abs", ABS), OPERATION("min", MIN), OPERATION("max", MAX),
        OPERATION("floor", FLOOR), OPERATION("ceil", CEIL), OPERATION("rint", RINT), OPERATION("fma", FMA),
        OPERATION("multiplyHigh", MUL_HIGH),
        {"addExact", NULL, intrinsic_exact, IR_ADD},
        {"subtractExact", NULL, intrinsic_exact, IR_SUB},
        {"multiplyExact", NULL, intrinsic_exact, IR_MUL},
        {"incrementExact", NULL, intrinsic_exact_step, 1},
        {"decrementExact", NULL, intrinsic_exact_step, -1},
        {"negateExact", NULL, intrinsic_negate_exact},
        {"floorMod", NULL, intrinsic_floor_division, IR_REM},
        {"floorDiv", NULL, intrinsic_floor_division, IR_DIV},
        {"round", NULL, intrinsic_round},
        {"pow", NULL, intrinsic_pow},
        ELEMENTARY("sin", java_sin), ELEMENTARY("cos", java_cos), ELEMENTARY("tan", java_tan),
        ELEMENTARY("exp", java_exp), ELEMENTARY("log", java_log), ELEMENTARY("log10", java_log10)),
    CLASS("java/lang/StrictMath",
        OPERATION("sqrt", SQRT), OPERATION("floor", FLOOR), OPERATION("ceil", CEIL), OPERATION("rint", RINT),
        STRICT(sin), STRICT(cos), STRICT(asin), STRICT(acos), STRICT(atan), STRICT(atan2),
        STRICT(log), STRICT(log10), STRICT(log1p), STRICT(expm1), STRICT(sinh), STRICT(tanh),
        {"*", "(D", intrinsic_strict}),
    CLASS("java/lang/Integer", INTEGER_INTRINSICS, {"stringSize", NULL, intrinsic_decimal_length}),
    CLASS("java/lang/Long", INTEGER_INTRINSICS, {"stringSize", NULL, intrinsic_decimal_length}),
    CLASS("jdk/internal/util/DecimalDigits", {"stringSize", NULL, intrinsic_decimal_length}),
    CLASS("java/lang/Short", {"reverseBytes", NULL, intrinsic_reverse_two_bytes}),
    CLASS("java/lang/Character", {"reverseBytes", NULL, intrinsic_reverse_two_bytes}),
    CLASS("java/lang/Float",
        OPERATION("floatToRawIntBits", BITCAST), OPERATION("intBitsToFloat", BITCAST),
        AVX2_OPERATION("floatToFloat16", TO_HALF), AVX2_OPERATION("float16ToFloat", FROM_HALF)),
    CLASS("java/lang/Double", OPERATION("doubleToRawLongBits", BITCAST), OPERATION("longBitsToDouble", BITCAST)),

    CLASS("jdk/internal/misc/Unsafe",
        {"loadFence", NULL, intrinsic_fence, ORDERING_ACQUIRE},
        {"storeFence", NULL, intrinsic_fence, ORDERING_RELEASE},
        {"storeStoreFence", NULL, intrinsic_fence, ORDERING_RELEASE},
        {"fullFence", NULL, intrinsic_fence, ORDERING_VOLATILE},
        WRITING_LEAF("copyMemory0", NULL, leaf_copy_memory),
        WRITING_LEAF("setMemory0", NULL, leaf_set_memory),
        WRITING_LEAF("allocateMemory0", NULL, leaf_allocate_memory),
        WRITING_LEAF("freeMemory0", NULL, leaf_free_memory),
        {"allocateInstance", NULL, intrinsic_allocate_instance},
        {"allocateUninitializedArray0", NULL, intrinsic_new_array},
        {"get*", "(Ljava/lang/Object;J", intrinsic_unsafe_access},
        {"put*", "(Ljava/lang/Object;J", intrinsic_unsafe_access},
        {"compareAnd*", "(Ljava/lang/Object;J", intrinsic_unsafe_access},
        {"weakCompareAnd*", "(Ljava/lang/Object;J", intrinsic_unsafe_access}),
};
// clang-format on

static bool matches(const IntrinsicEntry *entry, const Method *method) {
    if (entry->name[0] != method->name->text[0] && entry->name[0] != '*') return false;
    size_t length = strcspn(entry->name, "*");
    if (strncmp(entry->name, method->name->text, entry->name[length] ? length : length + 1) != 0) return false;
    return !entry->parameters || strncmp(entry->parameters, method->descriptor->text, strlen(entry->parameters)) == 0;
}

// By the symbol of the class's name.
static Map entries_by_class;

static void index_classes(void) {
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        map_put(&entries_by_class, symbol_from(classes[i].class_name), (void *)classes[i].entries);
}

static const IntrinsicEntry *find_entry(const Method *method) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (method->holder->loader != boot_loader) return NULL;
    pthread_once(&once, index_classes);
    for (const IntrinsicEntry *entry = map_get(&entries_by_class, method->holder->name); entry && entry->name; entry++)
        if (matches(entry, method)) return entry;
    return NULL;
}

bool intrinsic_exists(const Method *method) {
    const IntrinsicEntry *entry = find_entry(method);
    return entry && (entry->build != intrinsic_strict || entry->detail || method->kind == METHOD_NATIVE);
}

void intrinsic_prefer(Expansion *expansion, NodeId condition) {
    Builder *builder = expansion->builder;
    Path failed = path_fork(builder, condition, LIKELY_PROBABILITY);
    Path passed = builder->path;
    builder->path = failed;
    merge_add(builder, &expansion->fallback, 0);
    builder->path = passed;
}

NodeId intrinsic_require(Expansion *expansion, NodeId condition) {
    Builder *builder = expansion->builder;
    if (!value_is_constant(builder, condition) && !scope_has_trapped(builder->scope, TRAP_INTRINSIC))
        return build_guard(builder, condition, TRAP_INTRINSIC);
    intrinsic_prefer(expansion, condition);
    return 0;
}

NodeId intrinsic_require_non_null(Expansion *expansion, NodeId value) {
    NodeId guard = intrinsic_require(expansion, build_is_non_null(expansion->builder, value));
    return build_cast(expansion->builder, value, NON_NULL_STAMP, guard);
}

// As longs, a negative start or count is too large, and the sum cannot wrap.
void intrinsic_require_range(Expansion *expansion, NodeId start, NodeId count, NodeId length) {
    Builder *builder = expansion->builder;
    NodeId end = build_binary(builder, IR_ADD, build_unary(builder, IR_ZERO_EXTEND, T_LONG, start),
                              build_unary(builder, IR_ZERO_EXTEND, T_LONG, count));
    intrinsic_require(expansion,
                      build_compare(builder, COND_LE, end, build_unary(builder, IR_CONVERT, T_LONG, length)));
}

void intrinsic_require_short(Expansion *expansion, NodeId count, BasicType type) {
    Builder *builder = expansion->builder;
    NodeId most = build_int(builder, (int32_t)(MAX_BYTES_AT_ONCE >> type_shift(type)));
    intrinsic_require(expansion, build_compare(builder, COND_LE, count, most));
}

bool build_intrinsic(Builder *builder, const Call *call, NodeId *result) {
    const IntrinsicEntry *entry = find_entry(call->target);
    if (!entry) return false;
    Expansion expansion = {builder,       call->target,   call->arguments, call->argument_count,
                           entry->detail, call->frequency};
    if (!entry->build(&expansion)) return false;
    inlining_log(builder, call, "intrinsic");
    Merge done = {0};
    merge_add(builder, &done, expansion.result);
    merge_finish(builder, &expansion.fallback);
    merge_add(builder, &done, build_plain_call(builder, call, build_method(builder, call->target)));
    *result = merge_finish(builder, &done);
    return true;
}

// A leaf that may decline needs no guard, and so no instruction to resume at.
void build_entry_intrinsic(Builder *builder, NodeId *parameters, int count) {
    const Method *method = builder->scope->method;
    const IntrinsicEntry *entry = find_entry(method);
    if (!entry || entry->build != intrinsic_machine_leaf || !((const MachineLeaf *)entry->detail)->may_decline) return;
    Expansion expansion = {builder, method, parameters, count, entry->detail};
    if (!entry->build(&expansion)) return;
    build_node(builder, (Node){.op = IR_RETURN}, &expansion.result, expansion.result != 0);
    builder->path.block = 0;
    merge_finish(builder, &expansion.fallback);
}
