// The operations that move and compute values.
#include "runtime/code/slow_paths.h"
#include "runtime/interpreter/handlers/handler.h"
#include "runtime/objects/java_math.h"

static Value resolved_constant(const Frame *frame, int32_t index) {
    Value value;
    CHECK(constant_peek(frame->method->holder, index, &value));
    return value;
}

// Copies the top `count` slots to below the `under` slots beneath them.
static inline void duplicate(Value *top, int count, int under) {
    for (int i = 1; i <= count + under; i++) top[count - i] = top[-i];
    for (int i = 0; i < count; i++) top[i - count - under] = top[i];
}

static TAIL(division_by_zero) {
    LEAVING(slow_throw_failed_check(TRAP_ZERO_CHECK, 0, 0));
}

// clang-format off
UNARY(MOVE, RESULT(wide, A(j)))
PLAIN(MOVE_TWO, Value *to = &SLOT(pc->to); const Value *second = &SLOT(pc->b); to[0] = SLOT(pc->a); to[1] = *second)
PLAIN(CONSTANT, RESULT(wide, pc->constant.j))
PLAIN(POST_INCREMENT, Value *local = &SLOT(pc->a); RESULT(i, local->i); local->j = LAST_i + pc->b)
PLAIN(POOL_CONSTANT, RESULT(wide, resolved_constant(frame, pc->b).j))
PLAIN(DUP_X1, duplicate(&SLOT(pc->to), 1, 1))
PLAIN(DUP_X2, duplicate(&SLOT(pc->to), 1, 2))
PLAIN(DUP2_X1, duplicate(&SLOT(pc->to), 2, 1))
PLAIN(DUP2_X2, duplicate(&SLOT(pc->to), 2, 2))
PLAIN(SWAP, Value *top = &SLOT(pc->to); const Value upper = top[-1]; top[-1] = top[-2]; top[-2] = upper)

// Results are in terms of the operands `a` and `b`.
#define FROM_ONE(name, from, to, result) UNARY(name, const __auto_type a = A(from); RESULT(to, result))
#define FROM_TWO(name, left, right, to, result) \
    BINARY(name, const __auto_type a = A(left); const __auto_type b = B(right); RESULT(to, result))
#define ON_INTEGERS(name, result) FROM_TWO(I##name, i, i, i, result) FROM_TWO(L##name, j, j, j, result)
#define ON_FLOATS(name, result) FROM_TWO(F##name, f, f, f, result) FROM_TWO(D##name, d, d, d, result)
#define DIVISION(name, kind, by_minus_one, result) \
    BINARY(name, const __auto_type a = A(kind); const __auto_type b = B(kind); \
           if (UNLIKELY(b == 0)) GO(division_by_zero); \
           RESULT(kind, UNLIKELY(b == -1) ? (by_minus_one) : (result)))

ON_INTEGERS(ADD, a + b)
ON_INTEGERS(SUB, a - b)
ON_INTEGERS(MUL, a * b)
ON_INTEGERS(AND, a & b)
ON_INTEGERS(OR, a | b)
ON_INTEGERS(XOR, a ^ b)
ON_FLOATS(ADD, a + b)
ON_FLOATS(SUB, a - b)
ON_FLOATS(MUL, a * b)
ON_FLOATS(DIV, a / b)
FROM_TWO(FREM, f, f, f, java_frem(a, b))
FROM_TWO(DREM, d, d, d, java_drem(a, b))
DIVISION(IDIV, i, -a, a / b)
DIVISION(LDIV, j, -a, a / b)
DIVISION(IREM, i, 0, a % b)
DIVISION(LREM, j, 0, a % b)
FROM_TWO(ISHL, i, i, i, (uint32_t)a << (b & 31))
FROM_TWO(ISHR, i, i, i, a >> (b & 31))
FROM_TWO(IUSHR, i, i, i, (uint32_t)a >> (b & 31))
FROM_TWO(LSHL, j, i, j, (int64_t)((uint64_t)a << (b & 63)))
FROM_TWO(LSHR, j, i, j, a >> (b & 63))
FROM_TWO(LUSHR, j, i, j, (int64_t)((uint64_t)a >> (b & 63)))
FROM_ONE(INEG, i, i, -a)
FROM_ONE(LNEG, j, j, -a)
FROM_ONE(FNEG, f, f, -a)
FROM_ONE(DNEG, d, d, -a)
FROM_ONE(I2L, i, j, a)
FROM_ONE(I2F, i, f, (float)a)
FROM_ONE(I2D, i, d, a)
FROM_ONE(L2I, j, i, a)
FROM_ONE(L2F, j, f, (float)a)
FROM_ONE(L2D, j, d, (double)a)
FROM_ONE(F2I, f, i, java_to_int(a))
FROM_ONE(F2L, f, j, java_to_long(a))
FROM_ONE(F2D, f, d, a)
FROM_ONE(D2I, d, i, java_to_int(a))
FROM_ONE(D2L, d, j, java_to_long(a))
FROM_ONE(D2F, d, f, (float)a)
FROM_ONE(I2B, i, i, (int8_t)a)
FROM_ONE(I2C, i, i, (uint16_t)a)
FROM_ONE(I2S, i, i, (int16_t)a)
FROM_TWO(LCMP, j, j, i, (a > b) - (a < b))
FROM_TWO(FCMPL, f, f, i, (a > b) - !(a >= b))
FROM_TWO(DCMPL, d, d, i, (a > b) - !(a >= b))
FROM_TWO(FCMPG, f, f, i, !(a <= b) - (a < b))
FROM_TWO(DCMPG, d, d, i, !(a <= b) - (a < b))
// clang-format on
