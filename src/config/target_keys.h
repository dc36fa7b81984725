/* Reads targets from the configuration, with the common keys and those of each kind. */
#pragma once

#include "config/schema.h"
#include "config/target.h"

extern const struct key retention_keys[];

/* Every key that a target of any kind can have. */
const struct key *target_keys(struct arena *arena);

/* Reads the mapping `map` of names to targets, in its order. Each starts as `base` with the keys of
 * `defaults`, which may be NULL. */
MUST_USE bool targets_read(const struct schema_reader *reader, const struct target *base,
                           const struct node *defaults, const struct node *map,
                           struct targets *targets);
