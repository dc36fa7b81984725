/* Makes a grown corpus smaller, but only after a measurement that would have earned a pass. Files
 * are removed once it is known which must stay, so a kill at any point loses no coverage. Removed
 * files can be restored. */
#pragma once

#include "core/proofs.h"
#include "corpus/folder.h"
#include "triage/finding_store.h"

struct maintenance_request {
    const struct target *target;
    const struct build *build; /* may be NULL if `maintenance_needs_build` is false */
    bool minimize; /* removes all that adds no coverage, and not only what `limits` ask */
    struct retention limits;
    bool accept_loss; /* of edges that the corpus has reached before */
    double deadline;
};

struct maintenance {
    struct corpus_total before, after;
    uint64_t edges;
    uint64_t valuable_removed; /* files that went although they may have added coverage */
    struct blocker blocker;    /* why files were kept that should go; in the project's arena */
};

/* Whether the request takes a measurement of the corpus as it is now. */
bool maintenance_needs_build(struct project *project, struct maintenance_request request);

/* Minimising keeps the smallest files that together take every edge, with each range of hit counts,
 * on every build. A file that faults stays, and becomes a finding. */
MUST_USE bool maintenance_apply(struct finding_store *store, struct maintenance_request request,
                                struct maintenance *result, struct error *error);

/* Call after every run of a target, with or without limits. Records the `edges` that the native
 * engine reached, which may be 0, and applies the limits if the run's `proofs` allow it. */
MUST_USE bool maintenance_after_run(struct finding_store *store, struct maintenance_request request,
                                    const struct proofs *proofs, uint64_t edges,
                                    struct maintenance *result, struct error *error);

/* Brings back all that has been removed from the target's corpus and is still kept. */
MUST_USE bool maintenance_restore(struct project *project, const struct target *target,
                                  uint64_t *restored, struct error *error);
