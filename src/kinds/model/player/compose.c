#include "kinds/model/player/compose.h"

#include "kinds/model/http/arguments.h"
#include "kinds/model/http/service.h"
#include "kinds/model/player/generate.h"

static const struct value *any_of(struct rng *rng, const struct value *list) {
    return list && list->count ? list->items[rng_below(rng, list->count)].value : NULL;
}

/* It goes on the tape, because where a step leads may depend on who takes it. */
static const struct value *right_actor(struct sweep *sweep, const struct value *allowed) {
    sweep_edge(sweep, sweep_site(sweep, 0), 0, 1);
    return any_of(&sweep->rng, allowed);
}

static const struct value *wrong_actor(struct draw draw, const struct value *allowed) {
    struct value *others = value_new(draw.arena, VALUE_LIST);
    for (size_t i = 0; draw.model->actors && i < draw.model->actors->count; i++)
        if (!list_has(allowed, draw.model->actors->items[i].value))
            value_put(draw.arena, others, "", draw.model->actors->items[i].value);
    return any_of(draw.rng, others);
}

/* One that was never minted, or that is of another kind or has gone; mostly a recent one. */
static const struct value *wrong_id(struct draw draw, const struct action *action,
                                    const struct names *names, const struct value *entities) {
    const struct value *id =
        names->count && rng_one_in(draw.rng, 2)
            ? names->items[names->count - rng_length(draw.rng, names->count)].id
            : NULL;
    for (size_t i = 0; id && i < entities->count; i++)
        id = value_equal(id, entity_id(draw.model, action, entities->items[i].value)) ? NULL : id;
    return id ? id : value_string(draw.arena, UNKNOWN_NAME);
}

/* One that fits the placeholder's schema, or its example, gets past the server's parser. */
static const struct value *described_id(struct session *session, struct draw draw,
                                        const struct action *action) {
    return value_get(arguments_draw(draw, &session->service->api, action, NULL, NULL, false),
                     action->id);
}

bool compose_needs_no_entity(const struct model *model, const struct action *action) {
    return model->openapi && action->on && !action->by.function && !action->args.function;
}

static bool draw_arguments(struct session *session, const struct action *action,
                           const struct value *entity, const struct value **arguments) {
    struct answer answer;
    if (!session_ask(session, action->args, entity, session->views[0].state, &answer))
        return false;
    *arguments = answer.values[0] ? answer.values[0] : &value_empty_object;
    if ((*arguments)->type == VALUE_OBJECT)
        return true;
    error_usage(&session->error, "`args` of %s must be a table of names and values", action->name);
    return script_blame(session->script, action->args, &session->error);
}

/* What the schemas give lies under the model's own arguments. */
static const struct value *with_schemas(struct session *session, struct draw draw,
                                        const struct action *action, const struct value *entity,
                                        bool flawed, const struct value *own) {
    draw.sweep = flawed ? NULL : &session->script->sweep;
    const struct value *all = arguments_draw(draw, &session->service->api, action, entity,
                                             session->views[0].state, flawed);
    if (draw.model->actors)
        all = value_with_key(draw.arena, all, bytes_of(action->actor), NULL);
    FOR_EACH(field, *own)
        all = value_with_key(draw.arena, all, field->key, field->value);
    return all;
}

static bool reshape(struct session *session, struct step *step) {
    struct rule request = session->script->model.request;
    struct answer answer;
    if (!request.function)
        return true;
    if (!session_ask(session, request, step->params, step->method, &answer))
        return false;
    step->params = answer.values[0];
    step->method = value_is(answer.values[1], VALUE_STRING) ? answer.values[1] : step->method;
    return value_is_container(step->params) ||
           session_blame(session, request, "`request` must return the params");
}

static const struct value *with_first(struct arena *arena, const struct value *params,
                                      const char *key, const struct value *value) {
    params = value_with_key(arena, params, bytes_of(key), NULL);
    return value_with_more(arena, params, 0, (struct field){bytes_of(key), value});
}

bool compose_step(struct session *session, const struct action *action, const struct value *entity,
                  enum miss miss, struct step *step) {
    const struct model *model = &session->script->model;
    const struct value *state = session->views[0].state, *allowed, *params,
                       *id = entity_id(model, action, entity);
    struct draw draw = {session_arena(session), &session->script->sweep.rng, model,
                        .seen = &session->script->seen};
    session->script->seen.entity = entity ? entity : state;
    /* The model's functions need not cope with an entity that `when` rules out. */
    if (!guard_actors(session, action, entity, state, &allowed))
        return miss == MISS_STATUS;
    if (allowed && !allowed->count && miss == MISS_STATUS)
        allowed = model->actors;
    const struct value *actor = miss == MISS_ACTOR ? wrong_actor(draw, allowed)
                                                   : right_actor(&session->script->sweep, allowed);
    const struct value *described =
        miss == MISS_ID && action->on && model->openapi && (!id || rng_one_in(draw.rng, 2))
            ? described_id(session, draw, action)
            : NULL;
    if ((allowed && !actor) || (miss == MISS_ACTOR && !actor) ||
        (miss == MISS_ID && !id && !described))
        return true;
    if (!draw_arguments(session, action, entity, &params))
        return miss == MISS_STATUS;
    bool flawed =
        miss == MISS_ARGUMENT && model->openapi && !params->count && !rng_one_in(draw.rng, 4);
    if (model->openapi)
        params = with_schemas(session, draw, action, entity, flawed, params);
    if (miss == MISS_ARGUMENT && !params->count)
        return true;
    params = miss == MISS_ARGUMENT && !flawed ? draw_damage(draw, params) : params;
    id = described         ? described
         : miss == MISS_ID ? wrong_id(draw, action, &session->views[0].names,
                                      guard_entities(draw.arena, action, state))
                           : id;
    if (actor && (miss == MISS_ACTOR || !value_get(params, action->actor)))
        params = with_first(draw.arena, params, action->actor, actor);
    if (id && (miss == MISS_ID || !value_get(params, action->id)))
        params = with_first(draw.arena, params, action->id, id);
    *step = (struct step){step->number, value_string(draw.arena, action->name), params};
    return reshape(session, step);
}
