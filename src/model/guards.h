/* What an action asks of an entity and an actor. */
#ifndef FUZZGATE_MODEL_GUARDS_H
#define FUZZGATE_MODEL_GUARDS_H

#include "model/session.h"

/* The entities that its `on` names in `state`: the items of a list or an object. Never NULL. */
const struct value *guard_entities(struct arena *arena, const struct action *action,
                                   const struct value *state);
/* Its field `id`, or else the first of the model's ids that it has; a scalar is its own id. */
const struct value *entity_id(const struct model *model, const struct value *entity);

/* How many of the conditions in `when` do not hold. */
MUST_USE bool guard_unmet(struct session *session, const struct action *action,
                          const struct value *entity, const struct value *state, size_t *unmet);
/* A list of those who may act; NULL if the model has no actors. */
MUST_USE bool guard_actors(struct session *session, const struct action *action,
                           const struct value *entity, const struct value *state,
                           const struct value **actors);
bool list_has(const struct value *list, const struct value *item);

#endif
