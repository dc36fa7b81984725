/* Makes a trace smaller while it ends in the same mishap: its steps, their operations, their
 * values. */
#ifndef FUZZGATE_MODEL_SHRINK_H
#define FUZZGATE_MODEL_SHRINK_H

#include "model/session.h"

/* What has to stay the same. */
struct likeness {
    enum trouble trouble;
    size_t side, invariant;
    unsigned accepted;
    const struct value *method; /* NULL for the start of an episode */
    bool at_reset;              /* the reset that follows the steps shows it */
};

struct likeness likeness_of(const struct mishap *mishap, struct steps steps, bool at_reset);

/* Plays `steps`, which are cut off behind the first that is like `wanted`. The session and `mishap`
 * are then as that step left them. */
MUST_USE bool steps_show(struct session *session, struct steps *steps,
                         const struct likeness *wanted, struct mishap *mishap, bool *shown);

/* `wanted` changes if the operations of a patch go wrong earlier, and in another way. */
MUST_USE bool shrink(struct session *session, struct arena *arena, struct steps *steps,
                     struct likeness *wanted);

/* What the files behind this header share. */
struct shrinker {
    struct session *session;
    struct arena *arena;
    struct steps best;
    struct likeness wanted;
    size_t steps_left; /* that may still be played */
    bool failed;
};

/* Takes the candidate for the best if it shows the mishap. */
bool shrinker_try(struct shrinker *shrinker, struct steps candidate);
bool shrinker_try_params(struct shrinker *shrinker, size_t step, const struct value *params);
/* Each is true if it made the trace simpler. */
bool shrink_operations(struct shrinker *shrinker);
bool shrink_pointers(struct shrinker *shrinker);
bool shrink_values(struct shrinker *shrinker);
/* Gives an early step, as an argument, what later ones had made of it; and drops those. */
bool shrink_history(struct shrinker *shrinker, struct steps steps);

#endif
