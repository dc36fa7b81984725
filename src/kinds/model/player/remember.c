#include "kinds/model/player/remember.h"

#include "kinds/model/player/guards.h"

/* Older entities are forgotten, so that a step late in a long episode costs no more than an early
 * one. */
enum { REMEMBERED_ENTITIES = 8, ENTITIES_PER_REPLY = 4, WRAPPING_DEPTH = 3 };

struct search {
    struct arena *arena;
    const struct model *model;
    const struct action *reader; /* tells where the entities have their ids */
    struct value *found;
};

/* The outermost objects that have an id, however the reply wraps them. */
static void find_entities(const struct search *search, const struct value *value, size_t depth) {
    const struct value *id =
        value_is(value, VALUE_OBJECT) ? entity_id(search->model, search->reader, value) : NULL;
    if (value_is(id, VALUE_STRING) || value_is(id, VALUE_NUMBER))
        value_put(search->arena, search->found, "", value);
    else
        for (size_t i = 0; value && depth < WRAPPING_DEPTH && i < value->count &&
                           search->found->count < ENTITIES_PER_REPLY;
             i++)
            find_entities(search, value->items[i].value, depth + 1);
}

static const struct value *entities_in(struct session *session, const struct action *reader,
                                       const struct value *reply) {
    struct arena *arena = session_arena(session);
    struct search search = {arena, &session->script->model, reader, value_new(arena, VALUE_LIST)};
    find_entities(&search, reply, 0);
    return search.found;
}

static const struct value *laid_over(struct arena *arena, const struct value *under,
                                     const struct value *over) {
    under = value_is(under, VALUE_OBJECT) ? under : &value_empty_object;
    for (size_t i = 0; value_is(over, VALUE_OBJECT) && i < over->count; i++)
        under = value_with_key(arena, under, over->items[i].key, over->items[i].value);
    return under;
}

static const struct value *list_of(const struct session *session, const char *name) {
    const struct value *list = value_get(session->remembered, name);
    return list ? list : &value_empty_list;
}

static void set_list(struct session *session, const char *name, const struct value *list) {
    session->remembered = value_with_key(
        &session->episode, session->remembered ? session->remembered : &value_empty_object,
        bytes_of(name), list);
}

static size_t place_of(const struct model *model, const struct action *reader,
                       const struct value *list, const struct value *entity) {
    for (size_t i = 0; i < list->count; i++)
        if (value_equal(entity_id(model, reader, list->items[i].value),
                        entity_id(model, reader, entity)))
            return i;
    return SIZE_MAX;
}

/* The entity goes to the end of its list, since the first is forgotten first. */
static void put_entity(struct session *session, const struct action *reader,
                       const struct value *entity) {
    struct arena *arena = session_arena(session);
    const struct value *list = list_of(session, reader->on);
    size_t place = place_of(&session->script->model, reader, list, entity);
    entity = laid_over(arena, place == SIZE_MAX ? NULL : list->items[place].value, entity);
    list = value_with(arena, list,
                      place == SIZE_MAX && list->count == REMEMBERED_ENTITIES ? 0 : place, NULL);
    set_list(session, reader->on,
             value_with_more(&session->episode, list, list->count,
                             (struct field){bytes_of(""), value_copy(&session->episode, entity)}));
}

static void update_subject(struct session *session, const struct action *action,
                           const struct value *params) {
    const struct model *model = &session->script->model;
    const struct value *list = list_of(session, action->on);
    size_t place = guard_subject(model, action, list, params);
    if (place == SIZE_MAX)
        return;
    const struct value *entity = list->items[place].value, *reply = session->views[0].result,
                       *shown = entities_in(session, action, reply);
    size_t own = place_of(model, action, shown, entity);
    if (action->drops)
        set_list(session, action->on, value_with(&session->episode, list, place, NULL));
    else if (own != SIZE_MAX && !action->makes)
        put_entity(session, action, shown->items[own].value);
    else /* A reply that names no entity tells of this one, if only its status. */
        put_entity(session, action,
                   laid_over(session_arena(session), entity,
                             shown->count || action->makes ? NULL : reply));
}

static void name_made(struct session *session, const struct action *reader, size_t index,
                      uint64_t step) {
    for (size_t i = 0; i < session->count; i++) {
        const struct value *made = entities_in(session, reader, session->views[i].result);
        if (index < made->count)
            names_bind_made(&session->views[i].names, &session->episode,
                            entity_id(&session->script->model, reader, made->items[index].value),
                            reader->on, step);
    }
}

static void add_made(struct session *session, const struct action *action,
                     const struct value *params, uint64_t step) {
    const struct model *model = &session->script->model;
    const struct action *reader = model_action_on(model, action->makes);
    struct arena *arena = session_arena(session);
    const struct action alone = {
        .on = action->makes, .id = "id", .key = action->on ? model->key : action->key};
    reader = reader ? reader : &alone;
    const struct value *reply = session->views[0].result,
                       *made = entities_in(session, reader, reply);
    params = value_is(params, VALUE_OBJECT)
                 ? value_with_key(arena, params, bytes_of(action->actor), NULL)
                 : NULL;
    /* The client has chosen the id. */
    if (!made->count && params && entity_id(model, reader, params) &&
        !(action->on && entity_id(model, reader, params) == value_get(params, action->id)))
        put_entity(session, reader, laid_over(arena, params, reply));
    for (size_t i = 0; i < made->count; i++) {
        const struct value *entity = made->items[i].value;
        bool is_new = place_of(model, reader, list_of(session, reader->on), entity) == SIZE_MAX;
        if (is_new && !(value_is(entity_id(model, reader, entity), VALUE_STRING) &&
                        list_has(params, entity_id(model, reader, entity))))
            name_made(session, reader, i, step);
        put_entity(session, reader, is_new ? laid_over(arena, params, entity) : entity);
    }
}

void remember_step(struct session *session, struct step step) {
    const struct model *model = &session->script->model;
    const struct action *action = step_action(model, step);
    bool updates = action && action->on && model_remembers(model, action->on);
    if (!session->views[0].result || !action || (!updates && !action->makes))
        return;
    const struct value *params =
        names_resolve(&session->views[0].names, session_arena(session), step.params);
    if (updates)
        update_subject(session, action, params);
    if (action->makes)
        add_made(session, action, params, step.number);
}

const struct value *remembered_state(struct session *session, const struct value *observed) {
    FOR_EACH(action, session->script->model.actions)
        if (action->makes && (!observed || observed->type == VALUE_OBJECT) &&
            !value_get(observed, action->makes))
            observed =
                value_with_key(session_arena(session), observed ? observed : &value_empty_object,
                               bytes_of(action->makes), list_of(session, action->makes));
    return observed;
}
