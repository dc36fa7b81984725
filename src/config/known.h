/* fuzz/known.yaml: the findings that the project has accepted or rejected. */
#pragma once

#include "base/error.h"
#include "core/known.h"

#define KNOWN_PATH "fuzz/known.yaml"

enum { KNOWN_MAX_BYTES = 1 << 26 };

MUST_USE bool known_parse(struct arena *arena, struct bytes text, struct known *known,
                          struct error *error);
/* A missing file has no entries. */
MUST_USE bool known_load(struct arena *arena, struct known *known, struct error *error);

/* An entry holds until the end of its last day, in UTC. */
bool known_is_expired(const struct known_entry *entry);

/* Adds the entry, or replaces the one with its id or else with a former one. All else in the file
 * stays as it is, and so do the comments inside a replaced entry. */
MUST_USE bool known_save(const struct known_entry *entry, struct strings former_ids,
                         struct error *error);
