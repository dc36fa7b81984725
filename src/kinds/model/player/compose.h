/* Makes the request for an action on an entity: a proper one, or a miss. */
#pragma once

#include "kinds/model/player/guards.h"

/* The step has ids, and lies in `session_arena`. It is left without a method if the entity cannot
 * give such a request. */
MUST_USE bool compose_step(struct session *session, const struct action *action,
                           const struct value *entity, enum miss miss, struct step *step);
/* Whether the action can be sent with a wrong id while its list is empty. */
bool compose_needs_no_entity(const struct model *model, const struct action *action);
