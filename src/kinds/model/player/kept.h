/* The traces that have reached a new kind of state, or new code, for later episodes and runs to
 * start from. Each has only the steps that its last one depends on. */
#pragma once

#include "kinds/model/player/edges.h"
#include "kinds/model/player/situation.h"

enum { FEATURE_SLOTS = 1 << 18 };

/* A step of the present episode. */
struct played {
    struct step step;
    uint64_t
        touches; /* the entities that it was about or has changed, by their identity modulo 64 */
    bool concerns_all; /* it was about no entity, or has changed what the state as a whole allows */
    bool is_useful; /* it was no miss and showed no fault, and it was accepted or led somewhere */
    bool matters;   /* it is played again when the episode is rewound */
    bool is_let_through; /* a miss that all sides accepted */
};

struct episode_steps {
    struct played *items;
    size_t count, capacity;
};

struct kept {
    struct arena arena;
    struct board *board;
    size_t saved;   /* for later runs */
    uint16_t looks; /* counts the steps that were considered, and wraps */
    struct {
        struct kept_trace {
            struct steps steps;
            uint64_t feature; /* the first that it reaches; 0 for a seed */
            uint64_t uses;
            size_t trims; /* tries with fewer steps, all of which have failed */
        } *items;
        size_t count, capacity;
    } traces;
    struct feature {
        uint16_t hits, last_met;
        uint8_t least_steps; /* of the traces that reach it first of all */
        bool is_claimed;     /* some trace reaches it */
        bool needs_all;      /* a trace with fewer steps has failed to */
    } features[FEATURE_SLOTS];
};

/* It starts zeroed. Reads the traces that the board has. */
void kept_open(struct kept *kept, struct board *board);

/* The steps that an episode starts with. */
struct opening {
    struct steps steps; /* may be empty */
    size_t played;
    size_t index;    /* of the trace */
    bool is_trimmed; /* it lacks some of the trace's steps, to see whether those are needed */
};

/* From a trace that has been used little, leads to a rare state, and fits an episode. */
struct opening kept_choose(struct kept *kept, struct arena *arena, struct rng *rng);
/* For an opening that the model no longer allows. */
void kept_discard(struct kept *kept, const struct opening *opening);
/* Call when the last step of a trimmed opening has been considered. It takes its trace's place if
 * it has reached all that the trace did. */
void kept_shorten(struct kept *kept, const struct opening *opening);

struct change {
    const struct situation *before, *after;
    const struct entity *subject; /* of `before`; may be NULL */
    bool accepted;
    bool is_proper; /* the step may be part of a kept trace */
    const struct edges *edges;
};

/* Looks at what the last of the steps has changed, completes that step, and keeps a trace if it has
 * reached something new. True if it has taken a small count where that had never been. */
bool kept_consider(struct kept *kept, struct surveyor *surveyor, struct episode_steps *steps,
                   struct change change);
