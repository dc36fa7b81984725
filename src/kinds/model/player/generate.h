/* Draws JSON values, and favours those that implementations disagree about. */
#pragma once

#include "kinds/model/player/seen.h"
#include "kinds/model/player/sweep.h"

struct draw {
    struct arena *arena;
    struct rng *rng;
    const struct model *model;
    /* Without these two, edge cases come by chance alone, and no reply supplies a value. */
    struct sweep *sweep;
    const struct seen *seen;
    uint64_t site; /* where the model asks for the value */
};

#define DRAW_FROM(draw, array) (array)[rng_below((draw).rng, LENGTH(array))]

/* One of `edges` cases, untried ones first; or, all but one time in `rarity`, SIZE_MAX. */
size_t draw_edge(struct draw draw, size_t edges, size_t rarity);
/* For the parts of a value, which have no site of their own. */
static inline struct draw draw_unswept(struct draw draw) {
    draw.sweep = NULL;
    return draw;
}

const struct value *draw_string(struct draw draw);
/* The bounds count characters. */
const struct value *draw_string_between(struct draw draw, size_t least, size_t most);
const struct value *draw_number(struct draw draw);
int64_t draw_integer(struct draw draw, int64_t low, int64_t high);
/* Never one of the model's ids or masked fields. */
struct bytes draw_key(struct draw draw);
const struct value *draw_json(struct draw draw, size_t depth);
/* Another value, which a loose comparison would take for `value`. */
const struct value *draw_lookalike(struct draw draw, const struct value *value);
/* `container`, which is not empty, with one thing wrong: absent, empty or of another type. */
const struct value *draw_damage(struct draw draw, const struct value *container);
