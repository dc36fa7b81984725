/* Stacks havoc mutations, and weights each by its finds per unit of time on this target. */
#pragma once

#include "engine/mutators/mutations.h"

enum { MUTATOR_WHEEL_SLOTS = 1024 };

struct mutator {
    int64_t ticks_until_update;
    uint32_t keep_lengths_in_256;
    uint8_t wheel[MUTATOR_WHEEL_SLOTS]; /* mutations, in proportion to their weights */
    struct {
        float uses, ticks, gain;
    } stats[MAX_MUTATIONS];
};

/* Returns a mask of the mutations that it used. */
uint32_t mutator_apply(struct mutator *mutator, const struct mutation_sources *sources,
                       uint32_t disabled_means, struct input *input);

/* Records the cost and gain of an input made by the `used` mutations. Returns their means. */
uint32_t mutator_record_result(struct mutator *mutator, uint32_t used, uint64_t ticks, float gain);
