/* Plays steps on all implementations, and sees whether anything went wrong. */
#pragma once

#include "kinds/model/player/session_state.h"

/* Starts what is not running, resets all, and observes them. */
MUST_USE bool session_begin(struct session *session, struct failure *failure);
MUST_USE bool session_step(struct session *session, struct step step, struct failure *failure);
/* Resets and observes after an episode, since that may be what its steps have broken. */
MUST_USE bool session_end(struct session *session, struct failure *failure);
/* The next episode gets new processes. */
void session_restart(struct session *session);
void session_close(struct session *session);
