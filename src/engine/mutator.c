#include "engine/mutator.h"

#include "engine/hooks.h"
#include "engine/means.h"

enum { REVIEW_TICKS = 4000000, MAX_MISSES = 16 };

static const struct kind {
    mutation *apply;
    enum mean mean;
    float weight; /* before anything is known about the target */
} kinds[] = {
    {flip_bit, MEAN_MUTATE, 1},
    {set_byte, MEAN_MUTATE, 2},
    {insert_bytes, MEAN_MUTATE, 1.5F},
    {insert_run, MEAN_MUTATE, 0.5F},
    {erase_bytes, MEAN_MUTATE, 1.5F},
    {add_to_integer, MEAN_MUTATE, 0.7F},
    {set_boundary_integer, MEAN_MUTATE, 1},
    {change_number_text, MEAN_MUTATE, 0.5F},
    {copy_within, MEAN_MUTATE, 1.5F},
    {swap_ranges, MEAN_MUTATE, 0.4F},
    {put_dictionary_word, MEAN_MUTATE, 2},
    {put_operand, MEAN_WORDS, 1},
    {put_letter, MEAN_WORDS, 2},
    {append_letter, MEAN_WORDS, 1.5F},
    {put_string, MEAN_STRINGS, 1},
    {put_fragment, MEAN_FRAGMENTS, 1.5F},
    {insert_slice, MEAN_FRAGMENTS, 1},
    {overwrite_slice, MEAN_FRAGMENTS, 1},
    {insert_entry, MEAN_FRAGMENTS, 1.3F},
    {cross_over, MEAN_FRAGMENTS, 0.7F},
    {splice_in_context, MEAN_FRAGMENTS, 1},
    {splice_line, MEAN_FRAGMENTS, 0.3F},
    {repeat_range, MEAN_GROW, 0.4F},
    {nest_range, MEAN_GROW, 0.2F},
    {pad, MEAN_GROW, 0.2F},
    {NULL, MEAN_REPAIR, 0}, /* not a change of its own: the others keep the length fields right */
};
enum { KEEP_LENGTHS = LENGTH(kinds) - 1 };
_Static_assert(LENGTH(kinds) <= MUTATOR_MAX_KINDS, "a kind is a bit in a word");

/* A kind's yield as a multiple of the average, drawn towards 1 while there is little evidence. */
static float advantage(const struct mutator *mutator, size_t kind, float ticks, float gain) {
    const float doubt = 4, least = 0.15F, most = 5;
    float expected = ticks > 0 ? mutator->kinds[kind].ticks * gain / ticks : 0;
    float ratio = (mutator->kinds[kind].gain + doubt) / (expected + doubt);
    ratio *= ratio;
    return ratio < least ? least : ratio > most ? most : ratio;
}

/* A weight is a share of time, so a kind that makes slow inputs is used less often. */
static float dearness(const struct mutator *mutator, size_t kind, float usual_ticks) {
    const float doubt = 64, most = 50;
    float ratio = (mutator->kinds[kind].ticks + doubt * usual_ticks) /
                  ((mutator->kinds[kind].uses + doubt) * usual_ticks);
    return ratio < 1 ? 1 : ratio > most ? most : ratio;
}

static void review(struct mutator *mutator, const struct material *material, uint32_t disabled) {
    float ticks = 0, gain = 0, usual_ticks = 1e9F, weights[KEEP_LENGTHS], total = 0;
    for (size_t i = 0; i < KEEP_LENGTHS; i++) {
        ticks += mutator->kinds[i].ticks;
        gain += mutator->kinds[i].gain;
        if (mutator->kinds[i].uses > 100 &&
            mutator->kinds[i].ticks < usual_ticks * mutator->kinds[i].uses)
            usual_ticks = 1 + mutator->kinds[i].ticks / mutator->kinds[i].uses;
    }
    for (size_t i = 0; i < KEEP_LENGTHS; i++) {
        bool off = disabled & MEAN_BIT(kinds[i].mean) ||
                   (kinds[i].mean == MEAN_WORDS && !LLVMFuzzerCustomMutator) ||
                   (kinds[i].apply == put_dictionary_word && material->dictionary->count == 0);
        weights[i] = off ? 0
                         : kinds[i].weight * advantage(mutator, i, ticks, gain) /
                               dearness(mutator, i, 1.5F * usual_ticks);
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
            : (uint32_t)(32 * advantage(mutator, KEEP_LENGTHS, ticks, gain));
    /* Old evidence fades as new evidence comes. */
    const float enough_gain = 2000, enough_uses = 1 << 22;
    bool fades = gain > enough_gain;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        fades |= mutator->kinds[i].uses > enough_uses;
    for (size_t i = 0; fades && i < LENGTH(kinds); i++) {
        mutator->kinds[i].uses /= 2;
        mutator->kinds[i].ticks /= 2;
        mutator->kinds[i].gain /= 2;
    }
    mutator->ticks_until_review = REVIEW_TICKS;
}

uint32_t mutator_apply(struct mutator *mutator, const struct material *material,
                       uint32_t disabled_means, struct input *input) {
    static const uint8_t depths[16] = {1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 8};
    if (UNLIKELY(mutator->ticks_until_review-- <= 0))
        review(mutator, material, disabled_means);
    uint64_t bits = rng_next(material->rng);
    size_t depth = depths[bits % LENGTH(depths)], size = input->size;
    bool keep_lengths = (bits >> 8 & 255) < mutator->keep_lengths_in_256;
    input->keep_lengths = keep_lengths ? material->rng : NULL;
    uint32_t used = 0;
    for (size_t misses = 0; depth && misses < MAX_MISSES;) {
        uint8_t kind = mutator->wheel[rng_below(material->rng, MUTATOR_WHEEL_SLOTS)];
        if (kinds[kind].apply(material, input)) {
            used |= 1U << kind;
            depth--;
        } else {
            misses++;
        }
    }
    input->keep_lengths = NULL;
    return keep_lengths && input->size != size ? used | 1U << KEEP_LENGTHS : used;
}

uint32_t mutator_credit(struct mutator *mutator, uint32_t used, uint64_t ticks, float gain) {
    uint32_t means = 0;
    mutator->ticks_until_review -= (int64_t)ticks;
    for (; used; used &= used - 1) {
        size_t kind = (size_t)__builtin_ctz(used);
        mutator->kinds[kind].ticks += (float)ticks;
        mutator->kinds[kind].gain += gain;
        mutator->kinds[kind].uses++;
        means |= MEAN_BIT(kinds[kind].mean);
    }
    return means;
}
