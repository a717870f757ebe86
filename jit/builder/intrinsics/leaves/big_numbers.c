// The leaf functions for BigInteger, MutableBigInteger and BigDecimal, on top of GMP's functions for natural numbers.
//
// A magnitude is an int array with the most significant word first, and GMP's limbs have the least significant first,
// so reversing the words converts either way. Only a result's value tells its length, so these leaves allocate it
// themselves. They decline if that would take a collection, and if the work would hold up a safepoint.
#include "jit/builder/intrinsics/leaves/classes.h"
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/classes/known.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/thread.h"

#include <dlfcn.h>
#include <gmp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORDS = 1 << 19,
    MAX_LIMB_PRODUCTS = 1 << 24, // By the schoolbook's method. GMP's take a few milliseconds at most.
    MAX_GCD_LIMBS = 1024,
    FEW_LIMBS = 6,
    LIMB_DIGITS = 19,
    MAX_MONTGOMERY_LIMBS = 256, // BigInteger multiplies longer numbers without the intrinsic.
};

const uint64_t leaf_powers_of_ten[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};

#define EACH_GMP_FUNCTION(F) \
    F(mul) F(mul_1) F(addmul_1) F(add_n) F(sub_n) F(sqr) F(tdiv_qr) F(divrem_1) F(gcd) F(rshift) F(lshift)

// GMP is loaded when the first of these leaves is compiled, so that other programs do not pay for it.
static struct {
#define DECLARE(name) typeof(mpn_##name) *name;
    EACH_GMP_FUNCTION(DECLARE)
#undef DECLARE
    bool is_loaded;
} gmp;

static void load_gmp(void) {
    void *library = dlopen("libgmp.so.10", RTLD_LAZY | RTLD_LOCAL);
    if (!library) return;
#define FIND(name) gmp.name = dlsym(library, "__gmpn_" #name);
    EACH_GMP_FUNCTION(FIND)
#undef FIND
    gmp.is_loaded = true;
}

static struct BigFields {
    const Class *klass;
    uint32_t signum, magnitude, zero;
} big;

static struct MutableFields {
    const Class *klass;
    uint32_t value, length, offset;
} mutable;

static bool prepare_big(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_gmp);
    const Class *klass = initialized_class("java/math/BigInteger");
    if (klass)
        big = (struct BigFields){klass, offset_of(klass, "signum"), offset_of(klass, "mag"), offset_of(klass, "ZERO")};
    return klass && gmp.is_loaded;
}

static bool prepare_mutable(void) {
    const Class *klass = initialized_class("java/math/MutableBigInteger");
    if (klass)
        mutable = (struct MutableFields){klass, offset_of(klass, "value"), offset_of(klass, "intLen"),
                                         offset_of(klass, "offset")};
    return klass && prepare_big();
}

// A magnitude in the heap.
typedef struct {
    uint32_t *words;
    int64_t count;
} Words;

typedef struct {
    mp_limb_t *limbs;
    int64_t count;
} Limbs;

static Words words_of_array(const Object *array) {
    return array ? (Words){ARRAY_ELEMENTS(uint32_t, array), array_length(array)} : (Words){0};
}

static Words words_of_big(const Object *number) {
    return words_of_array(number ? object_get_ref(number, big.magnitude) : NULL);
}

static Words words_of_mutable(const Object *number) {
    if (!number) return (Words){0};
    const Object *array = object_get_ref(number, mutable.value);
    const int32_t offset = OBJECT_FIELD(int32_t, number, mutable.offset),
                  count = OBJECT_FIELD(int32_t, number, mutable.length);
    return has_range(array, 2, offset, count) ? (Words){ARRAY_ELEMENTS(uint32_t, array) + offset, count} : (Words){0};
}

static Words words_of_long(uint32_t words[2], int64_t value) {
    const uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    words[0] = size >> 32;
    words[1] = (uint32_t)size;
    return words[0] ? (Words){words, 2} : (Words){words + 1, 1};
}

static int32_t sign_of(const Object *number) {
    return OBJECT_FIELD(int32_t, number, big.signum);
}

// Zero is left to the library, which has a special result for it nearly everywhere.
static bool is_usable(Words number) {
    return number.count > 0 && number.count <= MAX_WORDS && number.words[0];
}

static int64_t limbs_in(int64_t words) {
    return (words + 1) / 2;
}

// The limb whose two words end at `end`.
static inline mp_limb_t get_limb(const uint32_t *end) {
    mp_limb_t limb;
    memcpy(&limb, end - 2, sizeof limb);
    return __builtin_rotateleft64(limb, 32);
}

static inline void put_limb(uint32_t *end, mp_limb_t limb) {
    limb = __builtin_rotateleft64(limb, 32);
    memcpy(end - 2, &limb, sizeof limb);
}

static inline void reverse_words(uint32_t *target, const uint32_t *source, int64_t count) {
    typedef uint32_t Four __attribute__((vector_size(16), aligned(4)));
    for (; count >= 4; count -= 4, target += 4) {
        const Four words = *(const Four *)(source + count - 4);
        *(Four *)target = __builtin_shufflevector(words, words, 3, 2, 1, 0);
    }
    if (count & 2) {
        const mp_limb_t pair = get_limb(source + count);
        memcpy(target, &pair, sizeof pair);
    }
    if (count & 1) target[count - 1] = source[0];
}

// Room for limbs: on the stack, or for long numbers from malloc.
typedef struct {
    mp_limb_t *next, *allocated;
    mp_limb_t on_stack[1024];
} Scratch;

static void scratch_start(Scratch *scratch, size_t limbs) {
    scratch->allocated = limbs > COUNT_OF(scratch->on_stack) ? memory_resize(NULL, limbs * sizeof(mp_limb_t)) : NULL;
    scratch->next = scratch->allocated ? scratch->allocated : scratch->on_stack;
}

static void scratch_free(Scratch *scratch) {
    if (scratch->allocated) free(scratch->allocated);
}

#define SCRATCH(name, limbs)            \
    CLEANUP(scratch_free) Scratch name; \
    scratch_start(&(name), limbs)

static Limbs take_limbs(Scratch *scratch, int64_t count) {
    scratch->next += count;
    return (Limbs){scratch->next - count, count};
}

static inline Limbs to_limbs(Scratch *scratch, Words number) {
    const Limbs result = take_limbs(scratch, limbs_in(number.count));
    const int64_t odd = number.count % 2;
    reverse_words((uint32_t *)result.limbs, number.words + odd, number.count - odd);
    if (odd) result.limbs[result.count - 1] = number.words[0];
    return result;
}

static int64_t significant_words(Limbs number) {
    while (number.count && !number.limbs[number.count - 1]) number.count--;
    return number.count ? 2 * number.count - !(number.limbs[number.count - 1] >> 32) : 0;
}

// These give NULL if there is no room.

static inline Object *new_object(const Class *klass) {
    Tlab *tlab = &thread_current()->tlab;
    Object *object = tlab_allocate(tlab, klass->layout.size);
    if (!object) return heap_allocate_if_room(tlab, &klass->layout, 0);
    object->layout = (uint32_t)(uintptr_t)&klass->layout;
    return object;
}

static inline Object *new_array_of_words(const Class *klass, int64_t length) {
    Tlab *tlab = &thread_current()->tlab;
    Array *array = (Array *)tlab_allocate(tlab, array_size(&klass->layout, (int32_t)length));
    if (!array) return heap_allocate_if_room(tlab, &klass->layout, (int32_t)length);
    array->header.layout = (uint32_t)(uintptr_t)&klass->layout;
    array->length = (int32_t)length;
    return (Object *)array;
}

// Zero gets one word, as a MutableBigInteger wants.
static inline Object *new_magnitude(Limbs number, int64_t words) {
    Object *array = new_array_of_words(known.arrays[T_INT], MAX(words, 1));
    if (array) reverse_words(ARRAY_ELEMENTS(uint32_t, array), (const uint32_t *)number.limbs, words);
    return array;
}

static Object *new_big(Limbs number, int32_t sign) {
    const int64_t words = significant_words(number);
    if (!words) return object_get_ref(class_mirror(big.klass), big.zero);
    Object *result = new_object(big.klass), *magnitude = result ? new_magnitude(number, words) : NULL;
    if (!magnitude) return NULL;
    OBJECT_FIELD(int32_t, result, big.signum) = sign;
    object_set_ref(result, big.magnitude, magnitude);
    return result;
}

static bool set_mutable(Object *target, Limbs number) {
    const int64_t words = significant_words(number);
    Object *magnitude = target ? new_magnitude(number, words) : NULL;
    if (!magnitude) return false;
    object_set_ref(target, mutable.value, magnitude);
    OBJECT_FIELD(int32_t, target, mutable.length) = (int32_t)words;
    OBJECT_FIELD(int32_t, target, mutable.offset) = 0;
    return true;
}

// Adds or subtracts on the words themselves, since converting would cost more than the work. `a` is not the shorter.
// Returns what is carried out of the top.
static inline bool combine(uint32_t *result, Words a, Words b, bool subtracts) {
    enum { GROUP_WORDS = 8 };
    uint32_t *out = result + a.count;
    const uint32_t *left = a.words + a.count, *right = b.words + b.count;
    unsigned long carry = 0;
    for (; right - b.words >= GROUP_WORDS; left -= GROUP_WORDS, right -= GROUP_WORDS, out -= GROUP_WORDS) {
#pragma unroll
        for (int i = 0; i < GROUP_WORDS; i += 2) {
            const mp_limb_t x = get_limb(left - i), y = get_limb(right - i);
            put_limb(out - i, subtracts ? __builtin_subcl(x, y, carry, &carry) : __builtin_addcl(x, y, carry, &carry));
        }
    }
    while (right > b.words || (carry && out > result)) {
        const uint64_t amount = carry + (right > b.words ? *--right : 0), word = *--left;
        const uint64_t step = subtracts ? word - amount : word + amount;
        *--out = (uint32_t)step;
        carry = step >> 32 & 1;
    }
    if (out > result) memcpy(result, a.words, (out - result) * sizeof *out);
    return carry;
}

static Object *add(const Object *x, const Object *y) {
    const bool swaps = words_of_array(x).count < words_of_array(y).count;
    const Words a = words_of_array(swaps ? y : x), b = words_of_array(swaps ? x : y);
    Object *sum = is_usable(a) && is_usable(b) ? new_array_of_words(known.arrays[T_INT], a.count) : NULL;
    if (!sum || !combine(ARRAY_ELEMENTS(uint32_t, sum), a, b, false)) return sum;
    Object *longer = new_array_of_words(known.arrays[T_INT], a.count + 1);
    if (!longer) return NULL;
    ARRAY_ELEMENTS(uint32_t, longer)[0] = 1;
    memcpy(ARRAY_ELEMENTS(uint32_t, longer) + 1, ARRAY_ELEMENTS(uint32_t, sum), a.count * sizeof(uint32_t));
    return longer;
}

// The result keeps its leading zeros.
static Object *subtract(const Object *x, const Object *y) {
    const Words a = words_of_array(x), b = words_of_array(y);
    if (!is_usable(a) || !is_usable(b) || a.count < b.count) return NULL;
    Object *difference = new_array_of_words(known.arrays[T_INT], a.count);
    if (difference) combine(ARRAY_ELEMENTS(uint32_t, difference), a, b, true);
    return difference;
}

static void multiply_limbs(mp_limb_t *product, Limbs a, Limbs b) {
    if (a.limbs == b.limbs)
        gmp.sqr(product, a.limbs, a.count);
    else if (b.count == 1)
        product[a.count] = gmp.mul_1(product, a.limbs, a.count, b.limbs[0]);
    else
        gmp.mul(product, a.limbs, a.count, b.limbs, b.count);
}

static Object *multiply_words(Words x, Words y, int32_t sign) {
    if (!is_usable(x) || !is_usable(y) || limbs_in(x.count) * limbs_in(y.count) > MAX_LIMB_PRODUCTS) return NULL;
    SCRATCH(scratch, x.count + y.count + 2);
    const Limbs a = to_limbs(&scratch, x.count < y.count ? y : x);
    const bool is_square = x.words == y.words && x.count == y.count;
    const Limbs b = is_square ? a : to_limbs(&scratch, x.count < y.count ? x : y);
    const Limbs product = take_limbs(&scratch, a.count + b.count);
    multiply_limbs(product.limbs, a, b);
    return new_big(product, sign);
}

static Object *multiply(const Object *x, const Object *y) {
    return y ? multiply_words(words_of_big(x), words_of_big(y), sign_of(x) * sign_of(y)) : NULL;
}

static Object *multiply_by_long(const Object *x, int64_t y) {
    uint32_t words[2];
    return multiply_words(words_of_big(x), words_of_long(words, y), y < 0 ? -sign_of(x) : sign_of(x));
}

static Object *square(const Object *x) {
    return multiply(x, x);
}

typedef struct {
    Limbs quotient, remainder;
} Division;

static bool can_divide(Words x, Words y) {
    return is_usable(x) && is_usable(y) && x.count >= y.count &&
           limbs_in(x.count - y.count) * limbs_in(y.count) <= MAX_LIMB_PRODUCTS;
}

// Returns the remainder. GMP starts by inverting the divisor, which a few limbs do not repay.
static inline mp_limb_t divide_by_limb(mp_limb_t *quotient, Limbs x, mp_limb_t divisor) {
    if (x.count > FEW_LIMBS) return gmp.divrem_1(quotient, 0, x.limbs, x.count, divisor);
    mp_limb_t rest = 0;
    for (int64_t i = x.count - 1; i >= 0; i--) {
        const mp_limb_t limb = x.limbs[i], digit = ((unsigned __int128)rest << 64 | limb) / divisor;
        quotient[i] = digit;
        rest = limb - digit * divisor;
    }
    return rest;
}

// It takes one limb more than `x` has.
static Division divide_limbs(Scratch *scratch, Limbs x, Limbs y) {
    const Division result = {take_limbs(scratch, x.count - y.count + 1), take_limbs(scratch, y.count)};
    if (y.count == 1)
        result.remainder.limbs[0] = divide_by_limb(result.quotient.limbs, x, y.limbs[0]);
    else
        gmp.tdiv_qr(result.quotient.limbs, result.remainder.limbs, 0, x.limbs, x.count, y.limbs, y.count);
    return result;
}

// Starts the scratch, unless the division is declined.
static bool divide_words(Scratch *scratch, Words x, Words y, Division *result) {
    const bool is_possible = can_divide(x, y);
    scratch_start(scratch, is_possible ? x.count + y.count + 3 : 0);
    if (!is_possible) return false;
    const Limbs dividend = to_limbs(scratch, x);
    *result = divide_limbs(scratch, dividend, to_limbs(scratch, y));
    return true;
}

static Object *divide(const Object *x, const Object *y) {
    CLEANUP(scratch_free) Scratch scratch;
    Division division;
    if (!divide_words(&scratch, words_of_big(x), words_of_big(y), &division)) return NULL;
    return new_big(division.quotient, sign_of(x) * sign_of(y));
}

static Object *remainder_of(const Object *x, const Object *y) {
    CLEANUP(scratch_free) Scratch scratch;
    Division division;
    if (!divide_words(&scratch, words_of_big(x), words_of_big(y), &division)) return NULL;
    return new_big(division.remainder, sign_of(x));
}

static Object *divide_and_remainder(const Object *x, const Object *y) {
    CLEANUP(scratch_free) Scratch scratch;
    Division division;
    if (!divide_words(&scratch, words_of_big(x), words_of_big(y), &division) || !big.klass->array_class) return NULL;
    Object *pair = new_array_of_words(big.klass->array_class, 2);
    Object *quotient = new_big(division.quotient, sign_of(x) * sign_of(y)),
           *rest = new_big(division.remainder, sign_of(x));
    if (!pair || !quotient || !rest) return NULL;
    array_set_ref(pair, 0, quotient);
    array_set_ref(pair, 1, rest);
    return pair;
}

// These two store the quotient last, and return the remainder.

static Object *divide_mutable(const Object *x, const Object *y, Object *quotient) {
    CLEANUP(scratch_free) Scratch scratch;
    Division division;
    if (!divide_words(&scratch, words_of_mutable(x), words_of_mutable(y), &division)) return NULL;
    Object *rest = new_object(mutable.klass);
    return set_mutable(rest, division.remainder) && set_mutable(quotient, division.quotient) ? rest : NULL;
}

static int64_t divide_mutable_by_long(const Object *x, int64_t y, Object *quotient) {
    CLEANUP(scratch_free) Scratch scratch;
    Division division;
    uint32_t words[2];
    if (!divide_words(&scratch, words_of_mutable(x), words_of_long(words, y), &division)) return LEAF_DECLINED;
    return set_mutable(quotient, division.quotient) ? (int64_t)division.remainder.limbs[0] : LEAF_DECLINED;
}

static Limbs trimmed(Limbs number) {
    return (Limbs){number.limbs, limbs_in(significant_words(number))};
}

// Divides a number that is not zero by as many twos as it can, and returns how many.
static int64_t remove_twos(Limbs *number) {
    int64_t limbs = 0;
    while (!number->limbs[limbs]) limbs++;
    const int bits = __builtin_ctzl(number->limbs[limbs]);
    *number = (Limbs){number->limbs + limbs, number->count - limbs};
    if (bits) gmp.rshift(number->limbs, number->limbs, number->count, bits);
    *number = trimmed(*number);
    return limbs * GMP_LIMB_BITS + bits;
}

// GMP wants odd numbers, the longer first.
static Object *gcd(const Object *x, const Object *y) {
    const Words left = words_of_big(x), right = words_of_big(y);
    const int64_t least_limbs = limbs_in(MIN(left.count, right.count));
    if (!is_usable(left) || !is_usable(right) || least_limbs > MAX_GCD_LIMBS ||
        least_limbs * limbs_in(MAX(left.count, right.count)) > MAX_LIMB_PRODUCTS)
        return NULL;
    SCRATCH(scratch, left.count + right.count + 3);
    Limbs a = to_limbs(&scratch, left), b = to_limbs(&scratch, right);
    const int64_t a_twos = remove_twos(&a), b_twos = remove_twos(&b), twos = MIN(a_twos, b_twos);
    const Limbs longer = a.count < b.count ? b : a, shorter = a.count < b.count ? a : b;
    const Limbs result = take_limbs(&scratch, twos / GMP_LIMB_BITS + shorter.count + 1);
    memset(result.limbs, 0, result.count * sizeof(mp_limb_t));
    mp_limb_t *odd_part = result.limbs + twos / GMP_LIMB_BITS;
    const int64_t count = gmp.gcd(odd_part, longer.limbs, longer.count, shorter.limbs, shorter.count);
    odd_part[count] = twos % GMP_LIMB_BITS ? gmp.lshift(odd_part, odd_part, count, twos % GMP_LIMB_BITS) : 0;
    return new_big((Limbs){result.limbs, odd_part + count + 1 - result.limbs}, 1);
}

// How many decimal zeros end a number, up to `most`. Each takes a binary zero, and most numbers have few of those.
static int64_t count_decimal_zeros(const Object *x, int64_t most) {
    const Words words = words_of_big(x);
    if (!is_usable(words) || words.count * words.count > MAX_LIMB_PRODUCTS || words.words[words.count - 1] % 2)
        return 0;
    SCRATCH(scratch, limbs_in(words.count));
    const Limbs number = to_limbs(&scratch, words);
    if (number.limbs[0]) most = MIN(most, __builtin_ctzl(number.limbs[0]));
    int64_t count = 0;
    while (count < most) {
        int64_t digits = MIN(most - count, LIMB_DIGITS);
        const mp_limb_t rest = divide_by_limb(number.limbs, number, leaf_powers_of_ten[digits]);
        if (rest) {
            while (rest % leaf_powers_of_ten[digits]) digits--;
            return count + digits;
        }
        count += digits;
    }
    return count;
}

static Object *without_decimal_zeros(const Object *x, int64_t count) {
    SCRATCH(scratch, limbs_in(words_of_big(x).count));
    const Limbs number = to_limbs(&scratch, words_of_big(x));
    for (; count > 0; count -= LIMB_DIGITS)
        divide_by_limb(number.limbs, number, leaf_powers_of_ten[MIN(count, LIMB_DIGITS)]);
    return new_big(number, sign_of(x));
}

// Each step adds the multiple of the modulus that clears the lowest limb, and keeps its carry there. The upper half
// plus those carries is then the product over the radix, and is less than twice the modulus.
static Object *montgomery_multiply(const Object *x, const Object *y, const Object *modulus, int32_t length,
                                   int64_t inverse, Object *product) {
    if (length < 2 || length % 2 || length > 2 * MAX_MONTGOMERY_LIMBS || !has_range(x, 2, 0, length) ||
        !has_range(y, 2, 0, length) || !has_range(modulus, 2, 0, length) || !has_range(product, 2, 0, length))
        return NULL;
    const int64_t count = length / 2;
    SCRATCH(scratch, 5 * count);
    const Limbs a = to_limbs(&scratch, (Words){ARRAY_ELEMENTS(uint32_t, x), length});
    const Limbs b = x == y ? a : to_limbs(&scratch, (Words){ARRAY_ELEMENTS(uint32_t, y), length});
    const Limbs n = to_limbs(&scratch, (Words){ARRAY_ELEMENTS(uint32_t, modulus), length});
    mp_limb_t *low = take_limbs(&scratch, 2 * count).limbs, *high = low + count;
    multiply_limbs(low, a, b);
    for (int64_t i = 0; i < count; i++) low[i] = gmp.addmul_1(low + i, n.limbs, count, low[i] * (mp_limb_t)inverse);
    const mp_limb_t carry = gmp.add_n(high, high, low, count), borrow = gmp.sub_n(low, high, n.limbs, count);
    reverse_words(ARRAY_ELEMENTS(uint32_t, product), (const uint32_t *)(borrow > carry ? high : low), length);
    return product;
}

static Object *montgomery_square(const Object *x, const Object *modulus, int32_t length, int64_t inverse,
                                 Object *product) {
    return montgomery_multiply(x, x, modulus, length, inverse, product);
}

#define BIG_LEAF(name, prepare) const MachineLeaf leaf_big_##name = {name, prepare, .writes = true, .may_decline = true}
BIG_LEAF(add, prepare_big);
BIG_LEAF(subtract, prepare_big);
BIG_LEAF(multiply, prepare_big);
BIG_LEAF(multiply_by_long, prepare_big);
BIG_LEAF(square, prepare_big);
BIG_LEAF(divide, prepare_big);
BIG_LEAF(remainder_of, prepare_big);
BIG_LEAF(divide_and_remainder, prepare_big);
BIG_LEAF(gcd, prepare_big);
BIG_LEAF(montgomery_multiply, prepare_big);
BIG_LEAF(montgomery_square, prepare_big);
BIG_LEAF(count_decimal_zeros, prepare_big);
BIG_LEAF(without_decimal_zeros, prepare_big);
BIG_LEAF(divide_mutable, prepare_mutable);
BIG_LEAF(divide_mutable_by_long, prepare_mutable);
