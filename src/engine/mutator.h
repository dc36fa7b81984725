/* Stacks mutations, and learns which of them pay for their time on this target. */
#ifndef FUZZGATE_ENGINE_MUTATOR_H
#define FUZZGATE_ENGINE_MUTATOR_H

#include "engine/mutations.h"

enum { MUTATOR_MAX_KINDS = 32, MUTATOR_WHEEL_SLOTS = 1024 };

struct mutator {
    int64_t ticks_until_review;
    uint32_t keep_lengths_in_256;
    uint8_t wheel[MUTATOR_WHEEL_SLOTS]; /* each kind, as often as it deserves */
    struct {
        float uses, ticks, gain;
    } kinds[MUTATOR_MAX_KINDS];
};

/* Returns the kinds that it used, a bit each. */
uint32_t mutator_apply(struct mutator *mutator, const struct material *material,
                       uint32_t disabled_means, struct input *input);

/* Tells what an input made by the `used` kinds cost and gained. Returns the means behind them, a
 * bit each.
 */
uint32_t mutator_credit(struct mutator *mutator, uint32_t used, uint64_t ticks, float gain);

#endif
