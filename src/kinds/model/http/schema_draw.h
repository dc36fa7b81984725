/* Draws values that fit a JSON Schema, and at times one that just fails to. */
#pragma once

#include "kinds/model/http/openapi.h"
#include "kinds/model/player/generate.h"

struct schema_draw {
    struct draw draw;
    const struct openapi *api;
    const struct value *state; /* where the model's `links` lead; may be NULL */
    const char *makes;         /* the list that the request adds to; may be NULL */
    size_t rarity;             /* of edge cases; 0 for none */
    size_t optional_eighths;   /* how many of the optional fields are given */
    size_t flaw;               /* the value with this number, from 1, is invalid; 0 for none */
    size_t drawn;              /* values so far */
    bool prefers_examples;
};

/* `name` is that of the field. NULL if a link has no id to give, and the value is not `required`.
 */
const struct value *schema_draw(struct schema_draw *draw, struct bytes name,
                                const struct value *schema, bool required);
/* Whether an optional value is given this time. */
bool schema_draw_includes(const struct schema_draw *draw);

/* One schema with the keywords of its `$ref`, of all of `allOf`, and of one of `anyOf` or `oneOf`:
 * by chance, or without `rng` the first that is not null. */
const struct value *schema_flatten(struct arena *arena, struct rng *rng, const struct openapi *api,
                                   const struct value *schema);
