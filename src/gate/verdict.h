/* The rules that turn evidence into a verdict. A pass is what is left when no rule objects. */
#ifndef FUZZGATE_GATE_VERDICT_H
#define FUZZGATE_GATE_VERDICT_H

#include "gate/gate.h"

struct verdict {
    const char *name; /* pass, fail, inconclusive; for a target not-run, for a run skipped */
    struct obstacle why;
};

/* How the findings in a receipt stand, for one target or, if that is NULL, for all. */
struct standing {
    size_t failing, known, flaky;
    const char *first_class; /* of a failing one; a class that routes to security comes first */
};

struct standing standing_of(const json_t *findings, const char *target);

struct verdict verdict_of_target(struct arena *arena, const struct gate *gate,
                                 const struct entrant *entrant, const json_t *findings,
                                 const json_t *figures);

/* It has no name if the findings leave it open. */
struct verdict verdict_of_findings(struct arena *arena, const struct config *config,
                                   struct standing standing);

/* What speaks against a pass, besides the targets and the findings. */
struct circumstances {
    const char *skipped;
    struct obstacle unfinished, shortfall;
};

struct circumstances circumstances_of(struct arena *arena, const struct gate *gate);

/* `targets` and `findings` are the receipt's. */
struct verdict verdict_of_run(struct arena *arena, struct circumstances run, const json_t *targets,
                              const json_t *findings);

#endif
