/* Plays steps on all implementations, and sees whether anything went wrong. */
#ifndef FUZZGATE_MODEL_SESSION_H
#define FUZZGATE_MODEL_SESSION_H

#include "model/board.h"
#include "model/difference.h"
#include "model/huddle.h"
#include "model/script.h"
#include "model/side.h"
#include "model/steps.h"

enum trouble {
    TROUBLE_NONE,
    TROUBLE_OUTCOME, /* one accepts what another refuses */
    TROUBLE_ERROR,
    TROUBLE_RESULT,
    TROUBLE_STATE,
    TROUBLE_INVARIANT,
    TROUBLE_MALFORMED,
    TROUBLE_CRASH,
    TROUBLE_STALL,
    TROUBLE_MEMORY,
};

/* What it points to lasts until the next step. */
struct mishap {
    enum trouble trouble;
    size_t side;       /* the one at fault, or the first that differs from side 0 */
    unsigned accepted; /* a bit for each side */
    size_t invariant;
    const char *detail; /* may be NULL */
    struct difference difference;
    bool final; /* the episode cannot go on */
};

struct view {
    struct names names;
    const struct value *result, *error, *state; /* after the last step */
    struct bytes line;                          /* the last reply, or one that was malformed */
};

struct session {
    struct script *script;
    size_t count;
    struct side sides[MAX_SIDES];
    struct view views[MAX_SIDES];
    struct side_limits limits;
    struct huddle huddle;
    double slowest;                 /* of all replies but first ones */
    volatile double *waiting_since; /* may be NULL */
    uint64_t requests;
    bool used; /* since the processes were started */

    struct arena episode, turns[2]; /* the second pair: for this step and the one before */
    size_t turn;
    const struct value *before; /* side 0's state before the last step */

    /* With a false result: the model or an implementation cannot work at all. */
    struct error error;
    struct buffer output;
};

/* Lasts until the step after the next. */
static inline struct arena *session_arena(struct session *session) {
    return &session->turns[session->turn];
}

static inline bool mishap_is_accepted(const struct session *session, const struct mishap *mishap) {
    return mishap->accepted == (1U << session->count) - 1;
}

/* Starts what is not running, resets all, and observes them. */
MUST_USE bool session_begin(struct session *session, struct mishap *mishap);
MUST_USE bool session_step(struct session *session, struct step step, struct mishap *mishap);
/* Resets and observes after an episode, since that may be what its steps have broken. */
MUST_USE bool session_end(struct session *session, struct mishap *mishap);
/* The next episode gets new processes. */
void session_restart(struct session *session);
void session_close(struct session *session);

#endif
