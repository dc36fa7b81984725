/* Gets the replies of all implementations to one request, and compares them. */
#pragma once

#include "kinds/model/player/session_state.h"

/* Fills the session's views but for their states, and names the new ids. */
void replies_get(struct session *session, struct step step, struct failure *failure);
/* Gives up on a side that has refused the call which that key of the model asks for. */
MUST_USE bool replies_expect_accepted(struct session *session, const struct view *views,
                                      const char *key, const struct value *method);
/* Of side 0 with that one. */
struct comparison replies_comparison(struct session *session, size_t side);
