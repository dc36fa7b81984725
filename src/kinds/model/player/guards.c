#include "kinds/model/player/guards.h"

#include "base/text.h"

const struct value *guard_entities(struct arena *arena, const struct action *action,
                                   const struct value *state) {
    const struct value *found = action->on ? value_get(state, action->on) : NULL;
    if (!action->on) {
        struct value *one = value_new(arena, VALUE_LIST);
        value_add(arena, one, bytes_of(""), NULL);
        return one;
    }
    for (struct bytes rest = bytes_of(action->on); !found && rest.data;
         rest = bytes_after(rest, "."))
        state = value_find(state, bytes_until(rest, "."));
    found = found ? found : state;
    return value_is_container(found) ? found : &value_empty_list;
}

const struct value *entity_id(const struct model *model, const struct action *action,
                              const struct value *entity) {
    if (!value_is_container(entity))
        return entity;
    if (action->key)
        return value_get(entity, action->key);
    const struct value *id = value_get(entity, "id");
    id = id ? id : value_get(entity, action->id);
    for (size_t i = 0; !id && model->ids && i < model->ids->count; i++)
        id = value_find(entity, model->ids->items[i].value->text);
    return id;
}

/* The model's `request` may have moved the id to another argument. */
size_t guard_subject(const struct model *model, const struct action *action,
                     const struct value *entities, const struct value *params) {
    const struct value *id = value_get(params, action->id);
    for (size_t i = 0; action->on && i < entities->count; i++) {
        const struct value *own = entity_id(model, action, entities->items[i].value);
        if (own && (id ? value_equal(id, own) : list_has(params, own)))
            return i;
    }
    return SIZE_MAX;
}

bool guard_unmet(struct session *session, const struct action *action, const struct value *entity,
                 const struct value *state, size_t *unmet) {
    const struct value *fields = action->when.constant;
    struct answer answer;
    *unmet = 0;
    for (size_t i = 0; fields && i < fields->count; i++) {
        const struct value *wanted = fields->items[i].value,
                           *seen = value_find(action->on ? entity : state, fields->items[i].key);
        *unmet +=
            !value_equal(wanted, seen) && !(wanted->type == VALUE_LIST && list_has(wanted, seen));
    }
    if (!action->when.function)
        return true;
    bool ok = session_ask(session, action->when, entity, state, &answer);
    *unmet = !answer.values[0] || answer.values[0] == &value_false;
    return ok;
}

bool guard_actors(struct session *session, const struct action *action, const struct value *entity,
                  const struct value *state, const struct value **actors) {
    struct answer answer;
    *actors = session->script->model.actors;
    if (!rule_is_given(action->by))
        return true;
    if (!session_ask(session, action->by, entity, state, &answer))
        return false;
    const struct value *given = answer.values[0];
    struct value *one = value_new(session_arena(session), VALUE_LIST);
    if (value_is(given, VALUE_STRING) || value_is(given, VALUE_NUMBER))
        value_put(session_arena(session), one, "", given);
    *actors = value_is(given, VALUE_LIST) ? given : one;
    if (given != &value_true && !(value_is(given, VALUE_OBJECT) && given->count))
        return true;
    error_usage(&session->error, "`by` of %s must return an actor, a list of them, or nil",
                action->name);
    return script_blame(session->script, action->by, &session->error);
}

enum miss guard_broken(struct session *session, const struct action *action, struct step step,
                       const struct value *state, const struct value **entity) {
    struct arena *arena = session_arena(session);
    const struct value *params = names_resolve(&session->views[0].names, arena, step.params),
                       *entities = guard_entities(arena, action, state),
                       *actor = value_get(params, action->actor), *actors;
    size_t index = guard_subject(&session->script->model, action, entities, params), unmet;
    *entity = index == SIZE_MAX ? NULL : entities->items[index].value;
    if (!params || (action->on && !*entity))
        return value_get(params, action->id) ? MISS_ID : MISS_NONE;
    if (guard_unmet(session, action, *entity, state, &unmet) && unmet)
        return MISS_STATUS;
    return actor && guard_actors(session, action, *entity, state, &actors) && actors &&
                   !list_has(actors, actor)
               ? MISS_ACTOR
               : MISS_NONE;
}

uint64_t guards_digest(struct session *session, const struct value *state) {
    uint64_t digest = 0;
    FOR_EACH(action, session->script->model.actions) {
        const struct value *entities = guard_entities(session_arena(session), action, state),
                           *actors;
        FOR_EACH(entity, *entities) {
            size_t unmet = 0;
            bool allowed = guard_unmet(session, action, entity->value, state, &unmet) && !unmet &&
                           guard_actors(session, action, entity->value, state, &actors);
            digest = mix(digest, allowed ? value_hash(actors) : 1);
        }
    }
    return digest;
}
