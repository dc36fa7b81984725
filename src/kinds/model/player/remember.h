/* The lists of entities that no `observe` shows: `makes` fills them from replies. */
#pragma once

#include "kinds/model/player/session_state.h"

/* Takes note of the replies to a step that side 0 has accepted, and names the ids that it made. */
void remember_step(struct session *session, struct step step);
/* `observed`, which may be NULL, with the remembered lists that it lacks. */
const struct value *remembered_state(struct session *session, const struct value *observed);
