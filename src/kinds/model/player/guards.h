/* What an action asks of an entity and an actor. */
#pragma once

#include "kinds/model/player/session_state.h"

/* The entities that its `on` names in `state`: the items of a list or an object. Never NULL. */
const struct value *guard_entities(struct arena *arena, const struct action *action,
                                   const struct value *state);
/* Its field that `key` names. Without a `key`: its `id`, its field with the name of the action's id
 * argument, or the first of the model's ids that it has. A scalar is its own id. */
const struct value *entity_id(const struct model *model, const struct action *action,
                              const struct value *entity);
/* The index of the entity that a request with those ids is about; SIZE_MAX if there is none. */
size_t guard_subject(const struct model *model, const struct action *action,
                     const struct value *entities, const struct value *params);

/* How many of the conditions in `when` do not hold. */
MUST_USE bool guard_unmet(struct session *session, const struct action *action,
                          const struct value *entity, const struct value *state, size_t *unmet);
/* A list of those who may act; NULL if the model has no actors. */
MUST_USE bool guard_actors(struct session *session, const struct action *action,
                           const struct value *entity, const struct value *state,
                           const struct value **actors);

/* The one thing that is wrong with a request. */
enum miss { MISS_NONE, MISS_STATUS, MISS_ACTOR, MISS_ID, MISS_ARGUMENT };

/* Which of the action's conditions the step breaks in `state`. Sets its entity, or NULL. */
enum miss guard_broken(struct session *session, const struct action *action, struct step step,
                       const struct value *state, const struct value **entity);
/* A hash of what all actions allow in that state, by whom, and on which of its entities. */
uint64_t guards_digest(struct session *session, const struct value *state);
