/* The implementations that a model is played on, and what they last said. */
#pragma once

#include "kinds/model/board.h"
#include "kinds/model/player/outcome.h"
#include "kinds/model/player/script.h"
#include "kinds/model/player/side.h"
#include "kinds/model/player/steps.h"

struct session {
    struct script *script;
    size_t count;
    struct side sides[MAX_SIDES];
    struct view views[MAX_SIDES];
    struct side_limits limits;
    struct cpu_pinning pinning;
    double slowest;                 /* of all replies but first ones */
    volatile double *waiting_since; /* may be NULL */
    uint64_t requests;
    bool used; /* since the processes were started */

    struct service *service; /* NULL unless the model speaks HTTP */
    bool warm;               /* an episode starts on the servers as they are, without a restart */
    bool is_replaying;
    double shrink_deadline; /* 0 for none */

    struct arena episode, turns[2]; /* the second pair: for this step and the one before */
    size_t turn;
    const struct value *before;     /* side 0's state before the last step */
    const struct value *remembered; /* the lists that `makes` has filled; may be NULL */
    const struct value *mask;       /* of the last step */

    /* With a false result: the model or an implementation cannot work at all. */
    struct error error;
    struct buffer output;
};

/* Lasts until the step after the next. */
static inline struct arena *session_arena(struct session *session) {
    return &session->turns[session->turn];
}

/* Whether each episode costs the start of a server. */
static inline bool session_is_costly(const struct session *session) {
    return session->service && !session->script->model.reset;
}

/* Whether all accepted the last step. The base may lack what the change adds, and does not count.
 */
static inline bool session_accepted(const struct session *session, const struct failure *failure) {
    for (size_t i = 0; i < session->count; i++)
        if (session->sides[i].role == SIDE_OWN && !(failure->accepted >> i & 1))
            return false;
    return true;
}

/* Asks a rule of the model, with the answer in `session_arena`. The arguments may be NULL. */
MUST_USE bool session_ask(struct session *session, struct rule rule, const struct value *first,
                          const struct value *second, struct answer *answer);
/* Sets the error for a rule whose answer is wrong. Returns false. */
bool session_blame(struct session *session, struct rule rule, const char *message);
