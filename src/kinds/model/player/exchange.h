/* Starts the implementations, and sends one request to all of them: as JSON-RPC, or over HTTP. */
#pragma once

#include "kinds/model/player/session_state.h"

/* Starts those that are not running. */
MUST_USE bool exchange_start(struct session *session);

/* Fills the result or the error of each view, and sets `failure` if a side gives neither. The
 * step's number is that of the step whose ids the reply supplies. An observation is left out of the
 * script of `curl` commands. */
void exchange(struct session *session, struct step step, bool is_observation,
              struct failure *failure, struct view *views);

/* Sets the session's error, with what the side has printed. Returns false. */
bool exchange_give_up(struct session *session, size_t side, const char *what, const char *fix);
/* Gives up on a side that has failed before it ever replied, since it has not been tested. */
MUST_USE bool exchange_check_start(struct session *session, const struct failure *failure);
