#include "engine/mutators/mutator.h"

#include "engine/hooks.h"

enum { UPDATE_TICKS = 4000000, MAX_MISSES = 16, WINDOW_BYTES = 64 };

/* A mutation's yield relative to the average. The prior keeps it near 1 while data is scarce. */
static float relative_yield(const struct mutator *mutator, size_t kind, float ticks, float gain) {
    const float prior = 4, least = 0.15F, most = 5;
    float expected = ticks > 0 ? mutator->stats[kind].ticks * gain / ticks : 0;
    float ratio = (mutator->stats[kind].gain + prior) / (expected + prior);
    ratio *= ratio;
    return ratio < least ? least : ratio > most ? most : ratio;
}

/* A weight is a share of time, so a mutation that makes slow inputs is used less often. */
static float relative_cost(const struct mutator *mutator, size_t kind, float typical_ticks) {
    const float prior = 64, most = 50;
    float ratio = (mutator->stats[kind].ticks + prior * typical_ticks) /
                  ((mutator->stats[kind].uses + prior) * typical_ticks);
    return ratio < 1 ? 1 : ratio > most ? most : ratio;
}

static void update_weights(struct mutator *mutator, const struct mutation_sources *sources,
                           uint32_t disabled) {
    float ticks = 0, gain = 0, typical_ticks = 1e9F, weights[KEEP_LENGTHS], total = 0;
    for (size_t i = 0; i < KEEP_LENGTHS; i++) {
        ticks += mutator->stats[i].ticks;
        gain += mutator->stats[i].gain;
        if (mutator->stats[i].uses > 100 &&
            mutator->stats[i].ticks < typical_ticks * mutator->stats[i].uses)
            typical_ticks = 1 + mutator->stats[i].ticks / mutator->stats[i].uses;
    }
    for (size_t i = 0; i < KEEP_LENGTHS; i++) {
        bool off = disabled & MEAN_BIT(mutations[i].mean) ||
                   (mutations[i].mean == MEAN_WORDS && !LLVMFuzzerCustomMutator) ||
                   (mutations[i].needs_dictionary && sources->dictionary->count == 0);
        weights[i] = off ? 0
                         : mutations[i].weight * relative_yield(mutator, i, ticks, gain) /
                               relative_cost(mutator, i, 1.5F * typical_ticks);
        if (mutations[i].mean == MEAN_TOKENS)
            weights[i] *= phrases_text_share(sources->phrases);
        total += weights[i];
    }
    size_t slot = 0;
    float reached = 0;
    for (size_t i = 0; i < KEEP_LENGTHS; i++) {
        reached += weights[i];
        while (total > 0 && slot < MUTATOR_WHEEL_SLOTS &&
               ((float)slot + 0.5F) / MUTATOR_WHEEL_SLOTS < reached / total)
            mutator->wheel[slot++] = (uint8_t)i;
    }
    mutator->keep_lengths_in_256 =
        disabled & MEAN_BIT(MEAN_REPAIR)
            ? 0
            : (uint32_t)(32 * relative_yield(mutator, KEEP_LENGTHS, ticks, gain));
    /* Halves the statistics, so that recent results count more. */
    const float enough_gain = 2000, enough_uses = 1 << 22;
    bool decays = gain > enough_gain;
    for (size_t i = 0; i < MAX_MUTATIONS; i++)
        decays |= mutator->stats[i].uses > enough_uses;
    for (size_t i = 0; decays && i < MAX_MUTATIONS; i++) {
        mutator->stats[i].uses /= 2;
        mutator->stats[i].ticks /= 2;
        mutator->stats[i].gain /= 2;
    }
    mutator->ticks_until_update = UPDATE_TICKS;
}

/* Most of a large input is payload. What steers a parser is likeliest to lie where the last
 * fruitful edit was, in a header or in a trailer. */
static void choose_window(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    size_t size = WINDOW_BYTES >> rng_below(rng, 3), choice = rng_below(rng, 8);
    size_t middle = choice < 4 && sources->edited ? sources->edited
                    : choice == 7                 ? input->size - rng_length(rng, input->size)
                                                  : rng_length(rng, input->size);
    input_narrow(input, smaller(middle - smaller(middle, size / 2), input->size - size), size);
}

/* Cuts or pads the end of a window. What follows it then stays in its place, and so every offset
 * and every size that spans the window stays right, whatever the format. */
static void restore_size(struct input *input, size_t size) {
    size_t kept = smaller(input->size, size);
    uint8_t *gap = input_open(input, kept, input->size - kept, size - kept);
    memset(gap, 0, size - kept);
}

uint32_t mutator_apply(struct mutator *mutator, const struct mutation_sources *sources,
                       uint32_t disabled_means, struct input *input) {
    static const uint8_t depths[16] = {1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 8};
    if (UNLIKELY(mutator->ticks_until_update-- <= 0))
        update_weights(mutator, sources, disabled_means);
    uint64_t bits = rng_next(sources->rng);
    size_t depth = depths[bits % LENGTH(depths)], size = input->size;
    bool keep_lengths = (bits >> 8 & 255) < mutator->keep_lengths_in_256;
    input->keep_lengths = keep_lengths ? sources->rng : NULL;
    uint32_t used = 0;
    if (size > 2 * WINDOW_BYTES && bits >> 16 & 1)
        choose_window(sources, input);
    size_t window = input->size;
    bool keep_size = input->tail && !keep_lengths && bits >> 17 & 3 &&
                     !(disabled_means & MEAN_BIT(MEAN_REPAIR)) &&
                     !is_text_near(input_span(input), window / 2);
    for (size_t misses = 0; depth && misses < MAX_MISSES;) {
        uint8_t kind = mutator->wheel[rng_below(sources->rng, MUTATOR_WHEEL_SLOTS)];
        if (mutations[kind].apply(sources, input)) {
            used |= 1U << kind;
            depth--;
        } else {
            misses++;
        }
    }
    if (keep_size)
        restore_size(input, window);
    input_widen(input);
    input->keep_lengths = NULL;
    return keep_lengths && input->size != size ? used | 1U << KEEP_LENGTHS : used;
}

uint32_t mutator_record_result(struct mutator *mutator, uint32_t used, uint64_t ticks, float gain) {
    uint32_t means = 0;
    mutator->ticks_until_update -= (int64_t)ticks;
    for (; used; used &= used - 1) {
        size_t kind = (size_t)__builtin_ctz(used);
        mutator->stats[kind].ticks += (float)ticks;
        mutator->stats[kind].gain += gain;
        mutator->stats[kind].uses++;
        means |= MEAN_BIT(mutations[kind].mean);
    }
    return means;
}
