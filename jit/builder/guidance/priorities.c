// Spends a hot method's inlining budget on the calls that gain most, wherever in the method they are.
//
// The builder inlines as it goes, so by itself it would spend the budget on the calls that come first. So a callee must
// have some least priority, which is its frequency for its size. If a graph overruns the budget, the callees that it
// met are ranked, the least priority is raised to where the budget ends, and the graph is built again. That takes about
// a hundredth of the time that LLVM does.
#include "jit/builder/builder.h"

// A call that runs this much less often than the method's busiest is cold, however often the method itself runs.
#define MAX_FREQUENCY_RATIO 64.0F

float priority_of_call(float frequency, uint32_t size) {
    return frequency / (float)(size + CALL_COST);
}

Contender *priorities_add(Builder *builder, float frequency, uint32_t size) {
    const Contender *caller = builder->scope->contender;
    float priority = priority_of_call(frequency, size);
    Contender *contender = arena_array(builder->arena, Contender, 1);
    // A callee is inlined only along with its callers.
    contender->priority = caller ? MIN(priority, caller->priority) : priority;
    builder->top_frequency = MAX(builder->top_frequency, frequency);
    vec_push(&builder->contenders, contender);
    return contender;
}

static int by_falling_priority(const void *a, const void *b) {
    float first = (*(Contender *const *)a)->priority, second = (*(Contender *const *)b)->priority;
    return (first < second) - (first > second);
}

float priorities_find_least(Builder *builder) {
    const InliningBudget *budget = builder->budget;
    if (!builder->contenders.count) return builder->least_priority;
    qsort((void *)builder->contenders.items, builder->contenders.count, sizeof(Contender *), by_falling_priority);
    // What no contender brought is the method's own code and its small callees. Half of the budget is safe from that.
    int64_t fixed = builder->parsed_bytes;
    VEC_EACH (contender, &builder->contenders) fixed -= (*contender)->is_inlined ? (*contender)->bytes : 0;
    int64_t left = budget->ranked_bytes - MIN(MAX(fixed, 0), budget->ranked_bytes / 2);
    float least = budget->min_priority * MAX(builder->top_frequency / MAX_FREQUENCY_RATIO, 1);
    VEC_EACH (contender, &builder->contenders) {
        left -= (*contender)->bytes;
        if (left >= 0) continue;
        least = MAX(least, (*contender)->priority);
        break;
    }
    bool excludes_any = vec_last(&builder->contenders)->priority < least;
    return excludes_any ? MAX(least, builder->least_priority) : builder->least_priority;
}
