/* The keys that say how a target's answers are judged: what it is compared with, and its metrics.
 */
#ifndef FUZZGATE_CATALOG_ORACLES_H
#define FUZZGATE_CATALOG_ORACLES_H

#include "catalog/config.h"

/* Checks them, drops those that `defaults` gave to a kind that has no use for them, and turns
 * `compare` into the target's `implementations`. */
MUST_USE bool oracles_settle(struct arena *arena, struct target *target, struct targets all,
                             struct error *error);

#endif
