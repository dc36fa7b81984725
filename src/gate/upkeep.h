/* Makes a grown corpus smaller. Files are removed only once it is known which have to stay, so
 * that being killed at any point loses no coverage. */
#ifndef FUZZGATE_GATE_UPKEEP_H
#define FUZZGATE_GATE_UPKEEP_H

#include "corpus/folder.h"
#include "triage/ledger.h"

struct upkeep {
    struct corpus_total before, after;
    uint64_t edges;
    uint64_t valuable_removed; /* files that went although they may have added coverage */
    struct obstacle obstacle;  /* why not every file could be run; in the project's arena */
    bool locked_out;           /* by another command until the deadline, so nothing was done */
};

/* Keeps the smallest files that together take every edge, with each range of hit counts, on every
 * build. A file that faults stays, and becomes a finding. */
MUST_USE bool upkeep_minimize(struct ledger *ledger, const struct build *build, double deadline,
                              struct upkeep *upkeep, struct error *error);

/* Enforces the limits. `build`, which may be NULL, tells which files can go first. */
MUST_USE bool upkeep_prune(struct ledger *ledger, const struct target *target,
                           const struct build *build, struct retention limits, double deadline,
                           struct upkeep *upkeep, struct error *error);

#endif
