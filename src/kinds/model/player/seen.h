/* The values that an episode's replies have shown, as candidates for later arguments. */
#pragma once

#include "engine/basics.h"
#include "kinds/model/player/names.h"

enum { SEEN_VALUES = 512 };

struct seen {
    const struct model *model;
    const struct names *names;        /* of the side whose replies these are */
    const struct value *entity;       /* of the step that is being drawn; may be NULL */
    struct field values[SEEN_VALUES]; /* a ring; each has the key of the field that it was in */
    size_t count;
};

/* Copies the strings and numbers of a reply to `arena`, but not those of masked fields. */
void seen_add(struct seen *seen, struct arena *arena, const struct value *reply);
/* A string or a number that is the same on all sides, so no id. Half of them are the entity's own.
 * NULL if there is none. */
const struct value *seen_of_type(const struct seen *seen, struct rng *rng, enum value_type type);
/* A value of that field, ids too; NULL if there is none. */
const struct value *seen_in_field(const struct seen *seen, struct rng *rng, struct bytes key);
