#include "core/residual_risk.h"

enum {
    SATURATED_EDGE_PARTS = 100, /* fewer than one edge in this many is recent */
    SATURATED_MIN_INPUTS = 10000,
};

struct residual_risk residual_risk_of(struct timeline timeline, uint64_t inputs) {
    uint64_t early = 0, all = 0;
    FOR_EACH(point, timeline) {
        all = point->edges;
        early = point->executions <= inputs / 2 ? point->edges : early;
    }
    if (!all || !inputs)
        return (struct residual_risk){0};
    uint64_t recent = all - early;
    /* As in Laplace's rule, one more than was seen keeps the estimate between 0 and 1. */
    return (struct residual_risk){
        inputs, recent, (double)((recent < inputs ? recent : inputs) + 1) / (double)(inputs + 2),
        .saturated = inputs >= SATURATED_MIN_INPUTS && recent * SATURATED_EDGE_PARTS < all};
}

struct residual_risk residual_risk_join(struct residual_risk a, struct residual_risk b,
                                        bool in_turn) {
    if (!a.inputs || !b.inputs)
        return a.inputs ? a : b;
    /* A run that has only begun is still replaying the corpus, whose edges all look new. */
    if (in_turn)
        return b.inputs >= a.inputs / 2 ? b : a;
    return b.per_input < a.per_input ? b : a;
}
