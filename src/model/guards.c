#include "model/guards.h"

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

const struct value *entity_id(const struct model *model, const struct value *entity) {
    const struct value *id = value_is_container(entity) ? value_get(entity, "id") : entity;
    for (size_t i = 0; !id && model->ids && i < model->ids->count; i++)
        id = value_find(entity, model->ids->items[i].value->text);
    return id;
}

bool list_has(const struct value *list, const struct value *item) {
    for (size_t i = 0; list && i < list->count; i++)
        if (value_equal(list->items[i].value, item))
            return true;
    return false;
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
    bool ok = script_ask(session->script, session_arena(session), action->when,
                         (const struct value *[3]){entity, state}, &answer, &session->error);
    *unmet = !answer.values[0] || answer.values[0] == &value_false;
    return ok;
}

bool guard_actors(struct session *session, const struct action *action, const struct value *entity,
                  const struct value *state, const struct value **actors) {
    struct answer answer;
    *actors = session->script->model.actors;
    if (!rule_is_given(action->by))
        return true;
    if (!script_ask(session->script, session_arena(session), action->by,
                    (const struct value *[3]){entity, state}, &answer, &session->error))
        return false;
    const struct value *given = answer.values[0];
    *actors = value_is(given, VALUE_LIST) ? given
              : value_is(given, VALUE_STRING) || value_is(given, VALUE_NUMBER)
                  ? value_with_more(session_arena(session), &value_empty_list, 0,
                                    (struct field){{"", 0}, given})
                  : &value_empty_list;
    if (given != &value_true && !(value_is(given, VALUE_OBJECT) && given->count))
        return true;
    error_usage(&session->error, "`by` of %s must return an actor, a list of them, or nil",
                action->name);
    return script_blame(session->script, action->by, &session->error);
}
