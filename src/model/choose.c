#include "model/choose.h"

#include "base/text.h"
#include "model/generate.h"
#include "model/guards.h"

#include <math.h>

enum { MISS_TRIES = 4, COUNTED_ITEMS = 3 };
static const double most_catching_up = 16, same_entity_weight = 3, neglected_zeal = 0.15;

struct candidate {
    size_t action;
    const struct value *entity;
    uint32_t *visits;
    double weight;
};

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

static uint64_t hash_bytes(struct bytes text) {
    return hash_span((struct span){(const uint8_t *)text.data, text.size});
}

static bool is_status(const struct model *model, struct bytes key) {
    for (size_t i = 0; i < model->actions.count; i++)
        if (value_find(model->actions.items[i].when.constant, key))
            return true;
    return bytes_equal(key, bytes_of("status")) || bytes_equal(key, bytes_of("state"));
}

/* What guards tend to look at: statuses, flags, what is null, and whether there are few or many. */
static uint64_t shape_of(const struct model *model, const struct value *entity) {
    uint64_t shape = 0;
    for (size_t i = 0; value_is(entity, VALUE_OBJECT) && i < entity->count; i++) {
        struct field field = entity->items[i];
        bool telling = field.value->type <= VALUE_BOOLEAN ||
                       (field.value->type == VALUE_STRING && is_status(model, field.key));
        if (!value_lists(model->mask, field.key))
            shape +=
                mix(hash_bytes(field.key), telling ? hash_bytes(field.value->text)
                                                   : smaller(field.value->count, COUNTED_ITEMS));
    }
    return shape;
}

static uint64_t entity_hash(const struct model *model, const struct value *entity) {
    const struct value *id = entity_id(model, entity);
    return id ? hash_bytes(id->text) : 0;
}

static bool takes_part(const struct chooser *chooser, const struct action *action) {
    return !action->hold || chooser->include_held;
}

/* An action that is seldom possible is taken the more readily when it is. */
static double eagerness(const struct chooser *chooser, size_t index) {
    const struct model *model = &chooser->session->script->model;
    double sent = 0, weights = 0;
    for (size_t i = 0; i < model->actions.count; i++) {
        sent += chooser->sent[i];
        weights +=
            takes_part(chooser, &model->actions.items[i]) ? model->actions.items[i].weight : 0;
    }
    double weight = model->actions.items[index].weight,
           lag = (sent * weight / weights + 2) / (chooser->sent[index] + 2);
    return weight * chooser->zeal[index] *
           fmax(1 / most_catching_up, fmin(most_catching_up, lag * lag * lag));
}

static bool add_candidates(struct chooser *chooser, size_t index, enum miss miss,
                           struct candidates *all) {
    struct session *session = chooser->session;
    const struct model *model = &session->script->model;
    const struct action *action = &model->actions.items[index];
    const struct value *state = session->views[0].state,
                       *entities = guard_entities(session_arena(session), action, state);
    size_t first = all->count, unmet;
    double sum = 0, best = 0;
    for (size_t i = 0; i < entities->count; i++) {
        const struct value *entity = entities->items[i].value;
        if (!guard_unmet(session, action, entity, state, &unmet))
            return false;
        if (unmet != (miss == MISS_STATUS))
            continue;
        uint32_t *visits =
            &chooser->visits[mix(shape_of(model, entity ? entity : state), index << 8 | miss) %
                             TRANSITION_SLOTS];
        double novelty = 0.25 + 1 / sqrt(1 + (double)*visits);
        best = fmax(best, novelty);
        novelty *=
            entity && entity_hash(model, entity) == chooser->last_entity ? same_entity_weight : 1;
        sum += novelty;
        *LIST_PUSH(session_arena(session), all) =
            (struct candidate){index, entity, visits, novelty};
    }
    for (size_t i = first; i < all->count; i++)
        all->items[i].weight *= best * (miss ? 1 : eagerness(chooser, index)) / sum;
    return true;
}

static double chance(struct rng *rng) {
    return ldexp((double)(rng_next(rng) >> 11), -53);
}

static struct candidate take_candidate(struct rng *rng, struct candidates *all) {
    double total = 0;
    size_t at = 0;
    for (size_t i = 0; i < all->count; i++)
        total += all->items[i].weight;
    for (double point = total * chance(rng);
         at + 1 < all->count && (point -= all->items[at].weight) >= 0;)
        at++;
    struct candidate taken = all->items[at];
    all->items[at] = all->items[--all->count];
    return taken;
}

static const struct value *any_of(struct rng *rng, const struct value *list) {
    return list && list->count ? list->items[rng_below(rng, list->count)].value : NULL;
}

static const struct value *wrong_actor(struct draw draw, const struct value *allowed) {
    struct value *others = value_new(draw.arena, VALUE_LIST);
    for (size_t i = 0; draw.model->actors && i < draw.model->actors->count; i++)
        if (!list_has(allowed, draw.model->actors->items[i].value))
            value_put(draw.arena, others, "", draw.model->actors->items[i].value);
    return any_of(draw.rng, others);
}

/* One that was never minted, or that is of another kind or has gone. */
static const struct value *wrong_id(struct draw draw, const struct names *names,
                                    const struct value *entities) {
    const struct value *id = names->count && rng_one_in(draw.rng, 2)
                                 ? names->items[rng_below(draw.rng, names->count)].id
                                 : NULL;
    for (size_t i = 0; id && i < entities->count; i++)
        id = value_equal(id, entity_id(draw.model, entities->items[i].value)) ? NULL : id;
    return id ? id : value_string(draw.arena, UNKNOWN_NAME);
}

static bool draw_arguments(struct session *session, const struct action *action,
                           const struct value *entity, const struct value **arguments) {
    struct answer answer;
    if (!script_ask(session->script, session_arena(session), action->args,
                    (const struct value *[3]){entity, session->views[0].state}, &answer,
                    &session->error))
        return false;
    *arguments = answer.values[0] ? answer.values[0] : &value_empty_object;
    if ((*arguments)->type == VALUE_OBJECT)
        return true;
    error_usage(&session->error, "`args` of %s must be a table of names and values", action->name);
    return script_blame(session->script, action->args, &session->error);
}

static bool reshape(struct session *session, struct step *step) {
    struct rule request = session->script->model.request;
    struct answer answer;
    if (!request.function)
        return true;
    if (!script_ask(session->script, session_arena(session), request,
                    (const struct value *[3]){step->params, step->method}, &answer,
                    &session->error))
        return false;
    step->params = answer.values[0];
    step->method = value_is(answer.values[1], VALUE_STRING) ? answer.values[1] : step->method;
    if (value_is_container(step->params))
        return true;
    error_usage(&session->error, "`request` must return the params");
    return script_blame(session->script, request, &session->error);
}

/* Leaves the step without a method if the candidate does not lend itself to this. */
static bool make_step(struct session *session, struct candidate candidate, enum miss miss,
                      struct step *step) {
    const struct model *model = &session->script->model;
    const struct action *action = &model->actions.items[candidate.action];
    const struct value *state = session->views[0].state, *allowed, *params,
                       *id = entity_id(model, candidate.entity);
    struct draw draw = {session_arena(session), &session->script->rng, model};
    /* The model's functions need not cope with an entity that `when` rules out. */
    if (!guard_actors(session, action, candidate.entity, state, &allowed))
        return miss == MISS_STATUS;
    if (allowed && !allowed->count && miss == MISS_STATUS)
        allowed = model->actors;
    const struct value *actor =
        miss == MISS_ACTOR ? wrong_actor(draw, allowed) : any_of(draw.rng, allowed);
    if ((allowed && !actor) || (miss == MISS_ACTOR && !actor) || (miss == MISS_ID && !id))
        return true;
    if (!draw_arguments(session, action, candidate.entity, &params))
        return miss == MISS_STATUS;
    if (miss == MISS_ARGUMENT && !params->count)
        return true;
    params = miss == MISS_ARGUMENT ? draw_damage(draw, params) : params;
    id = miss == MISS_ID
             ? wrong_id(draw, &session->views[0].names, guard_entities(draw.arena, action, state))
             : id;
    if (actor && (miss == MISS_ACTOR || !value_get(params, "actor")))
        params =
            value_with_more(draw.arena, value_with_key(draw.arena, params, bytes_of("actor"), NULL),
                            0, (struct field){bytes_of("actor"), actor});
    if (id && (miss == MISS_ID || !value_get(params, "id")))
        params =
            value_with_more(draw.arena, value_with_key(draw.arena, params, bytes_of("id"), NULL), 0,
                            (struct field){bytes_of("id"), id});
    *step = (struct step){step->number, value_string(draw.arena, action->name), params};
    return reshape(session, step);
}

static bool choose_among(struct chooser *chooser, enum miss miss, struct choice *choice) {
    const struct model *model = &chooser->session->script->model;
    struct candidates all = {0};
    for (size_t i = 0; i < model->actions.count; i++)
        if (takes_part(chooser, &model->actions.items[i]) &&
            !add_candidates(chooser, i, miss, &all))
            return false;
    while (all.count && !choice->made) {
        struct candidate candidate = take_candidate(&chooser->session->script->rng, &all);
        if (!make_step(chooser->session, candidate, miss, &choice->step))
            return false;
        if (!choice->step.method)
            continue;
        *choice = (struct choice){true, candidate.action, miss, choice->step};
        chooser->transitions += (*candidate.visits)++ == 0;
        chooser->sent[candidate.action] += !miss;
        chooser->last_entity = entity_hash(model, candidate.entity);
    }
    return true;
}

/* Some faults need a long stretch without a certain action, so episodes differ in taste. */
void chooser_new_episode(struct chooser *chooser) {
    struct script *script = chooser->session->script;
    bool even = rng_one_in(&script->rng, 2);
    for (size_t i = 0; i < script->model.actions.count; i++)
        chooser->zeal[i] = !even && rng_one_in(&script->rng, 3) ? neglected_zeal : 1;
}

bool choose_step(struct chooser *chooser, struct arena *arena, uint64_t number,
                 struct choice *choice) {
    static const enum miss misses[] = {MISS_STATUS, MISS_STATUS, MISS_STATUS,   MISS_ACTOR,
                                       MISS_ACTOR,  MISS_ID,     MISS_ARGUMENT, MISS_ARGUMENT};
    struct script *script = chooser->session->script;
    *choice = (struct choice){.step.number = number};
    for (size_t tries = chance(&script->rng) < script->model.misses ? MISS_TRIES : 0;
         tries && !choice->made; tries--)
        if (!choose_among(chooser, misses[rng_below(&script->rng, LENGTH(misses))], choice))
            return false;
    if (!choice->made && !choose_among(chooser, MISS_NONE, choice))
        return false;
    choice->step.method = value_copy(arena, choice->step.method);
    choice->step.params = names_abstract(&chooser->session->views[0].names, arena, &script->model,
                                         choice->step.params);
    return true;
}
