/* The drafts that are kept, and the code that they and the project's targets reach. */
#pragma once

#include "draft/proof.h"
#include "draft/samples.h"

/* A further draft has to promise, and then to reach, this share of what the others do. */
#define LEAST_GAIN 0.05

struct shortlist {
    struct workspace *workspace;
    struct library library;
    struct samples samples;
    struct coverage_map of_targets, covered; /* the second has what the kept drafts reach too */
    struct {
        struct measured_draft {
            struct draft *draft;
            struct coverage_map map;
        } **items;
        size_t count, capacity;
    } measured;
    uint64_t lines; /* of the project, that are covered */
    bool keeps_all; /* even a draft that adds little */
};

void shortlist_release(struct shortlist *shortlist);

/* Adds what the target's seeds and corpus reach. */
MUST_USE bool shortlist_add_target(struct shortlist *shortlist, const struct target *target,
                                   struct error *error);

/* Proves the drafts, chooses their seeds, and drops those that add little. A better draft may
 * displace an earlier one. */
MUST_USE bool shortlist_try(struct shortlist *shortlist, struct drafts drafts, struct error *error);

/* By the names that the source has for them. */
struct map functions_reached(const struct coverage_map *map);
