/* Counts which edge cases each call of a generator has given, so that untried ones come first. It
 * also records a step's choices, so that a step that led somewhere can be drawn again. */
#pragma once

#include "engine/basics.h"

enum { SWEEP_SLOTS = 1 << 18, TAPE_CHOICES = 8 };

struct tape {
    struct tape_choice {
        uint64_t site;
        size_t edge;
        struct rng rng;
    } choices[TAPE_CHOICES];
    size_t count;
};

struct sweep {
    uint16_t tries[SWEEP_SLOTS];
    struct rng rng;               /* of all values; a tape may set it back */
    uint64_t action, state;       /* hashes of those that the step is drawn for */
    uint64_t calls[TAPE_CHOICES]; /* counted by a hash of the line */
    bool counts;                  /* false if the step is wrong anyway, and so tries nothing */
    bool is_fresh;                /* the step has an untried case, which a second one might mask */
    struct tape tape;
    const struct tape *replay; /* may be NULL */
};

/* Call before the arguments of a step are drawn. */
void sweep_begin(struct sweep *sweep, uint64_t seed, uint64_t action, uint64_t state, bool counts,
                 const struct tape *replay);
/* Stands for the next call of a generator from that line of the model, in this action. */
uint64_t sweep_site(struct sweep *sweep, uint64_t line);

/* One of `edges` cases, or SIZE_MAX for an ordinary value. Half of the draws give an untried case
 * while there is one. After that, one in `rarity` gives the case that this state has met least. */
size_t sweep_edge(struct sweep *sweep, uint64_t site, size_t edges, size_t rarity);

/* For a generator that chooses its cases itself. */
unsigned sweep_tries(const struct sweep *sweep, uint64_t site, size_t edge);
void sweep_count(struct sweep *sweep, uint64_t site, size_t edge);

/* From 0 up to, but not including, 1. */
static inline double rng_fraction(struct rng *rng) {
    return (double)(rng_next(rng) >> 11) / (double)(UINT64_C(1) << 53);
}
