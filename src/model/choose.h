/* Chooses the next step from the live state: mostly one that should be accepted, else a miss. */
#ifndef FUZZGATE_MODEL_CHOOSE_H
#define FUZZGATE_MODEL_CHOOSE_H

#include "model/session.h"

enum { TRANSITION_SLOTS = 1 << 16 };

/* The one thing that is wrong with a request. */
enum miss { MISS_NONE, MISS_STATUS, MISS_ACTOR, MISS_ID, MISS_ARGUMENT };

struct chooser {
    struct session *session;
    bool include_held;
    uint64_t transitions; /* distinct ones */
    uint32_t visits[TRANSITION_SLOTS];
    double sent[MAX_ACTIONS], zeal[MAX_ACTIONS];
    uint64_t last_entity; /* a hash of its id */
};

struct choice {
    bool made; /* else nothing can be done in this state */
    size_t action;
    enum miss miss;
    struct step step;
};

void chooser_new_episode(struct chooser *chooser);
/* The step lies in `arena`. */
MUST_USE bool choose_step(struct chooser *chooser, struct arena *arena, uint64_t number,
                          struct choice *choice);

#endif
