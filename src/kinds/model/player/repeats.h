/* Keeps a failure that comes often from using up the box, or from hiding what lies behind it. */
#pragma once

#include "base/map.h"
#include "kinds/model/player/session_state.h"

/* The failures that look alike before they are shrunk. */
struct lookalikes {
    uint64_t hash;
    uint64_t seen, seen_when_shrunk;
    unsigned fruitless; /* shrinks in a row that led to a finding which had been reported */
};

struct repeats {
    struct arena arena;
    struct map reported; /* the keys, each with its circumstance */
    struct {
        struct lookalikes *items;
        size_t count, capacity;
    } lookalikes;
    uint64_t shrinking_requests;
    struct habit {
        const struct value *field; /* in which the action's last divergence lay; may be NULL */
        uint64_t diverged, agreed; /* of its accepted steps, with that field compared */
        bool steers; /* the sides came to allow different steps, so there is no going on */
    } habits[MAX_ACTIONS];
};

void repeats_close(struct repeats *repeats);

/* `fault` is as `describe_failure` gives it. */
struct lookalikes *repeats_meet(struct repeats *repeats, const struct value *fault,
                                struct steps steps, const struct failure *failure);
/* A failure is shrunk until that has twice given nothing new. After that, it is only with a small
 * share of all requests, of which the rarer ones get most. */
bool repeats_worth_shrinking(const struct repeats *repeats, const struct lookalikes *lookalikes,
                             const struct session *session, const struct failure *failure);
/* Takes note of the fault that the lookalikes have led to. True if it is the first of its kind. */
bool repeats_is_news(struct repeats *repeats, struct lookalikes *lookalikes,
                     const struct value *fault);

/* Takes note of the last of `steps`, which is of that action, while the session is as it left it.
 */
void repeats_note_step(struct repeats *repeats, struct session *session, size_t action,
                       struct steps steps, const struct failure *failure);
/* The fields in which some action nearly always diverges; NULL if there are none. Nothing behind
 * that action can be reached, nor a second difference in its reply, unless they are left out. */
const struct value *repeats_mask(const struct repeats *repeats, struct arena *arena,
                                 const struct model *model);
