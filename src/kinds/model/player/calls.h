/* The calls around a model's steps: its `setup` and its `observe`. */
#pragma once

#include "kinds/model/player/session_state.h"

/* Follows the reset. Any failure is final. */
MUST_USE bool calls_set_up(struct session *session, struct failure *failure);
/* Sets each side's state after step `number`, and compares them. A failure that the step has shown
 * already stays, and becomes final if the states differ. */
MUST_USE bool calls_observe(struct session *session, uint64_t number, struct failure *failure);
