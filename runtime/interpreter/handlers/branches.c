// The operations that jump within a method.
#include "runtime/interpreter/handlers/handler.h"

// A jump backwards leads to the cell after a DO_LABEL.
static TAIL(loop_slowly) {
    pc--;
    SLOWLY(interpreter_loop_slowly(thread));
}

#define BACK_EDGE()                                             \
    if (is_profiling) {                                         \
        Method *method = frame->method;                         \
        method->loop_trips++;                                   \
        if (UNLIKELY(--method->countdown < 0)) GO(loop_slowly); \
    }                                                           \
    if (UNLIKELY(handler_has_requests(thread))) GO(loop_slowly)

#define JUMP(distance)                     \
    do {                                   \
        const intptr_t bytes = (distance); \
        pc = cell_jump(pc, bytes);         \
        if (LIKELY(bytes > 0)) DISPATCH(); \
        BACK_EDGE();                       \
        DISPATCH();                        \
    } while (0)

#define JUMP_IF(condition)                      \
    if (condition) {                            \
        if (is_profiling) pc[1].branch.taken++; \
        JUMP(pc->to);                           \
    }                                           \
    if (is_profiling) pc[1].branch.not_taken++

static inline SwitchTarget *find_case(SwitchTable *cases, int32_t key) {
    SwitchTarget *first = cases->targets;
    for (uint32_t count = cases->case_count; count > 1; count -= count / 2)
        if (__builtin_unpredictable(first[count / 2].key <= key)) first += count / 2;
    return first->key == key ? first : &cases->targets[cases->case_count];
}

// clang-format off
#define BRANCH(name, kind, condition) \
    BINARY(name, const __auto_type a = A(kind); const __auto_type b = B(kind); JUMP_IF(condition))
// The conditions that hold when a comparison meets NaN depend on whether that gives less or greater.
#define BRANCHES(name, kind, less, greater_or_equal, greater, less_or_equal) \
    BRANCH(IF_##name##EQ, kind, a == b) \
    BRANCH(IF_##name##NE, kind, a != b) \
    BRANCH(IF_##name##LT, kind, less) \
    BRANCH(IF_##name##GE, kind, greater_or_equal) \
    BRANCH(IF_##name##GT, kind, greater) \
    BRANCH(IF_##name##LE, kind, less_or_equal)
#define BRANCHES_NAN_LESS(name, kind) BRANCHES(name, kind, !(a >= b), a >= b, a > b, !(a > b))
#define BRANCHES_NAN_GREATER(name, kind) BRANCHES(name, kind, a < b, !(a < b), !(a <= b), a <= b)

BRANCHES_NAN_LESS(ICMP, i)
BRANCHES_NAN_LESS(LCMP, j)
BRANCHES_NAN_LESS(FCMPL, f)
BRANCHES_NAN_GREATER(FCMPG, f)
BRANCHES_NAN_LESS(DCMPL, d)
BRANCHES_NAN_GREATER(DCMPG, d)

#define INCREMENT() KEEP_i(SLOT(pc->a).i + pc->b); SLOT(pc->a).j = last

PLAIN(GOTO, JUMP(pc->to))
PLAIN(IINC_GOTO, INCREMENT(); JUMP(pc->to))

// The last arguments set `limit`, and leave `pc` at the branch.
#define LOOP(name, ...) \
    PLAIN(name, INCREMENT(); pc = cell_jump(pc, pc->to); BACK_EDGE(); \
          int32_t limit = 0; __VA_ARGS__; \
          JUMP_IF(UNLIKELY(LAST_i >= limit)); \
          pc += LENGTH_IF_ICMPGE; DISPATCH())
LOOP(LOOP_TO_SLOT, limit = SLOT(pc->b).i)
LOOP(LOOP_TO_IMMEDIATE, limit = pc->b)
LOOP(LOOP_TO_LENGTH, const Object *array = SLOT(pc->a).ref; NOT_NULL(array);
     SLOT(pc->to).j = limit = array_length(array); pc++)

// A return address is odd, which tells it from a reference. It leads past the DO_LABEL that follows the jsr.
PLAIN(JSR, SLOT(pc->a).j = (intptr_t)(pc + LENGTH_JSR + LENGTH_LABEL) + 1; JUMP(pc->to))
PLAIN(RET, JUMP(SLOT(pc->a).j - 1 - (intptr_t)pc))

#define SWITCH(name, chosen) \
    UNARY(name, SwitchTable *cases = META_POINTER(SwitchTable, pc->b); SwitchTarget *target = (chosen); \
          if (is_profiling) target->count++; \
          JUMP(target->distance))
SWITCH(TABLESWITCH, &cases->targets[MIN((uint32_t)(A(i) - cases->targets[0].key), cases->case_count)])
SWITCH(LOOKUPSWITCH, find_case(cases, A(i)))
// clang-format on
