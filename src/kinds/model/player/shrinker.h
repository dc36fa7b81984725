/* Plays a candidate trace, and keeps it if it still ends in the same failure. */
#pragma once

#include "kinds/model/player/session.h"

/* What has to stay the same. */
struct likeness {
    enum trouble trouble;
    size_t side, invariant;
    unsigned accepted;
    const struct value *method; /* NULL for the start of an episode */
    bool at_reset;              /* the reset that follows the steps shows it */
    uint64_t cause;             /* see `cause_digest` */
};

struct likeness likeness_of(struct session *session, const struct failure *failure,
                            struct steps steps, bool at_reset);

/* Plays `steps`, which are cut off behind the first that is like `wanted`. The session and
 * `failure` are then as that step left them. */
MUST_USE bool steps_show(struct session *session, struct steps *steps,
                         const struct likeness *wanted, struct failure *failure, bool *shown);

/* Plays all of `steps`, unless one ends the episode. */
MUST_USE bool steps_play(struct session *session, struct steps steps, struct failure *failure);

struct shrinker {
    struct session *session;
    struct arena *arena;
    struct steps best;
    struct likeness wanted;
    size_t steps_left; /* that may still be played */
    bool failed;
};

/* Takes the candidate for the best if it shows the failure. */
bool shrinker_try(struct shrinker *shrinker, struct steps candidate);

/* Gives an early step, as an argument, what later ones had made of it; and drops those. */
bool shrink_history(struct shrinker *shrinker, struct steps steps);
