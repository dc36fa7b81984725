/* Decides whether the replies to a step show a fault. Each fault shows once in an episode, so one
 * that is frequent neither hides the next nor comes back in every later reply. */
#pragma once

#include "base/map.h"
#include "kinds/model/http/client.h"
#include "kinds/model/http/openapi.h"
#include "kinds/model/player/outcome.h"
#include "kinds/model/player/steps.h"

struct judge {
    const struct model *model;
    const struct openapi *api; /* may be NULL */
    struct side *sides;
    const struct connection *connections;
    size_t count;
    uint64_t logged[MAX_SIDES]; /* the size of each log before the request */
    struct map shown;           /* in this episode */
    struct map noise;
};

/* The texts of `failure` are in `arena`. It may be `final` without a trouble: then only the base
 * has failed, and the sides are no longer alike. */
void judge_replies(struct judge *judge, struct arena *arena, struct step step,
                   const struct view *views, struct failure *failure);
/* The exception that the side has logged since the request; NULL if there is none. */
const char *judge_logged_cause(const struct judge *judge, struct arena *arena, size_t index);
/* Compares the `state` of the views. */
void judge_states(struct judge *judge, struct arena *arena, const struct view *views,
                  struct failure *failure);
