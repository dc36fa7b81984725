/* The steps that a request calls for by the model's `links`. After a change, the entities that are
 * tied to its subject are read, since that is where a dangling id or a wrong sum shows. After a
 * refusal, an entity that the request named is made anew, and the request is sent again. */
#pragma once

#include "kinds/model/player/situation.h"

enum { MAX_ERRANDS = 16, READ_SLOTS = 1 << 12 };

struct errand {
    uint64_t entity; /* its identity */
    size_t action;
    bool is_retry;
    uint32_t *times; /* that such a read has followed such a change; NULL for any other step */
};

struct errand_list {
    struct errand items[MAX_ERRANDS];
    size_t count;
};

struct errands {
    struct errand_list due, if_accepted, if_refused;
    uint32_t reads[READ_SLOTS];
};

/* Notes what is to follow a step that is about to be sent. `params` have the real ids. */
void errands_foresee(struct errands *errands, struct script *script, const struct situation *now,
                     const struct entity *subject, size_t action, const struct value *params);
/* Call after each step. */
void errands_settle(struct errands *errands, bool accepted);
void errands_forget(struct errands *errands);
/* Takes the next that can be run, and returns its entity; NULL if none is left. */
const struct entity *errands_next(struct errands *errands, const struct situation *now,
                                  struct errand *errand);
