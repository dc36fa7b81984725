/* Draws JSON values, with a taste for those that implementations disagree about. */
#ifndef FUZZGATE_MODEL_GENERATE_H
#define FUZZGATE_MODEL_GENERATE_H

#include "engine/basics.h"
#include "model/model.h"

struct draw {
    struct arena *arena;
    struct rng *rng;
    const struct model *model;
};

#define DRAW_FROM(draw, array) (array)[rng_below((draw).rng, LENGTH(array))]

/* Never one of the model's ids or masked fields. */
struct bytes draw_key(struct draw draw);
const struct value *draw_string(struct draw draw);
const struct value *draw_number(struct draw draw);
const struct value *draw_json(struct draw draw, size_t depth);
/* Another value, which a loose comparison would take for `value`. */
const struct value *draw_lookalike(struct draw draw, const struct value *value);
/* `container`, which is not empty, with one thing wrong: absent, empty or of another type. */
const struct value *draw_damage(struct draw draw, const struct value *container);

/* generate_patch.c: an RFC 6902 patch. About three in four are valid for `document`. */
const struct value *draw_patch(struct draw draw, const struct value *document);

#endif
