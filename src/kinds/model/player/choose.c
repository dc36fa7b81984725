#include "kinds/model/player/choose.h"

#include "kinds/model/player/compose.h"

#include <math.h>

enum { MISS_TRIES = 4, PLAN_TRIES = 3, MAX_MISSES_OWED = 16, MISSES_PER_RESEND = 5 };
static const double focus_weight = 4, relative_weight = 2;

struct candidates {
    struct candidate {
        size_t action, subject;
        double weight;
    } *items;
    size_t count, capacity;
};

void chooser_open(struct chooser *chooser, struct session *session, bool include_held) {
    chooser->surveyor.session = session;
    chooser->surveyor.include_held = include_held;
    chooser->planner.surveyor = &chooser->surveyor;
}

void chooser_close(struct chooser *chooser) {
    arena_release(&chooser->planner.graph.arena);
    arena_release(&chooser->now.arena);
    arena_release(&chooser->before.arena);
}

void chooser_new_episode(struct chooser *chooser) {
    static const double detours[] = {0.05, 0.1, 0.2, 0.5};
    struct rng *rng = &chooser->surveyor.session->script->rng;
    memset(chooser->surveyor.records, 0, sizeof chooser->surveyor.records);
    planner_new_episode(&chooser->planner);
    errands_forget(&chooser->errands);
    chooser->detours = detours[rng_below(rng, LENGTH(detours))];
    chooser->without_misses = chooser->repeats = false;
    chooser->roaming = chooser->focus = 0;
    chooser->last_accepted = (struct step){0};
}

bool chooser_look(struct chooser *chooser) {
    return situation_survey(&chooser->surveyor, &chooser->now);
}

static uint32_t *visits_of(struct chooser *chooser, const struct entity *entity, size_t action,
                           enum miss miss) {
    return &chooser->visits[mix(entity->fine, action << 8 | miss) % TRANSITION_SLOTS];
}

/* Entities that were worked on a moment ago, such as the parent of the one in focus, come next. */
static double nearness(struct chooser *chooser, const struct entity *entity, uint64_t number) {
    uint64_t touched = entity_record(&chooser->surveyor, entity->identity)->touched;
    return entity->identity == chooser->focus                  ? focus_weight
           : entity->value && touched && touched + 4 >= number ? relative_weight
                                                               : 1;
}

/* An operation is tested even if nothing ever makes an entity for it. */
static bool goes_without_entity(const struct chooser *chooser, size_t index) {
    struct session *session = chooser->surveyor.session;
    const struct action *action = &session->script->model.actions.items[index];
    return compose_needs_no_entity(&session->script->model, action) &&
           (!action->hold || chooser->surveyor.include_held) &&
           !guard_entities(session_arena(session), action, session->views[0].state)->count;
}

static void add_candidates(struct chooser *chooser, size_t action, const struct choice *choice,
                           struct candidates *all) {
    size_t first = all->count;
    double sum = 0, best = 0;
    for (size_t i = 0; i < chooser->now.count; i++) {
        const struct entity *entity = &chooser->now.items[i];
        if (!action_set_has(
                choice->miss == MISS_STATUS ? &entity->nearly_allowed : &entity->allowed, action) &&
            !(i == 0 && choice->miss == MISS_ID && goes_without_entity(chooser, action)))
            continue;
        double novelty =
                   0.25 + 1 / sqrt(1 + (double)*visits_of(chooser, entity, action, choice->miss)),
               weight = novelty * nearness(chooser, entity, choice->step.number);
        best = fmax(best, choice->miss ? novelty : weight);
        sum += weight;
        *LIST_PUSH(session_arena(chooser->surveyor.session), all) =
            (struct candidate){action, i, weight};
    }
    for (size_t i = first; i < all->count; i++)
        all->items[i].weight *=
            best / sum * (choice->miss ? 1 : sqrt(planner_appetite(&chooser->planner, action)));
}

static struct candidate take_candidate(struct rng *rng, struct candidates *all) {
    double total = 0;
    size_t at = 0;
    for (size_t i = 0; i < all->count; i++)
        total += all->items[i].weight;
    for (double point = total * rng_fraction(rng);
         at + 1 < all->count && (point -= all->items[at].weight) >= 0;)
        at++;
    struct candidate taken = all->items[at];
    all->items[at] = all->items[--all->count];
    return taken;
}

static bool try_request(struct chooser *chooser, size_t action, const struct entity *entity,
                        const struct tape *replay, struct choice *choice) {
    struct script *script = chooser->surveyor.session->script;
    sweep_begin(&script->sweep, rng_next(&script->rng), action + 1, entity->stage, !choice->miss,
                replay);
    if (!compose_step(chooser->surveyor.session, &script->model.actions.items[action],
                      entity->value, choice->miss, &choice->step))
        return false;
    choice->action = action;
    choice->subject = (size_t)(entity - chooser->now.items);
    choice->tape = script->sweep.tape;
    choice->is_fresh = script->sweep.is_fresh;
    return true;
}

static bool choose_among(struct chooser *chooser, enum miss miss, struct choice *choice) {
    struct script *script = chooser->surveyor.session->script;
    struct candidates all = {0};
    choice->miss = miss;
    for (size_t i = 0; i < script->model.actions.count; i++)
        add_candidates(chooser, i, choice, &all);
    while (all.count && !choice->step.method) {
        struct candidate candidate = take_candidate(&script->rng, &all);
        if (!try_request(chooser, candidate.action, &chooser->now.items[candidate.subject], NULL,
                         choice))
            return false;
    }
    return true;
}

static bool follow_plan(struct chooser *chooser, size_t steps_left, struct choice *choice) {
    for (size_t tries = 0; tries < PLAN_TRIES && !choice->step.method; tries++) {
        struct plan_step next = planner_advise(&chooser->planner, &chooser->now, steps_left);
        if (!next.entity)
            return true;
        if (!try_request(chooser, next.action, next.entity, next.tape, choice))
            return false;
        /* Nobody may take that step, which to the plan is the same as a refusal. */
        if (!choice->step.method)
            graph_learn(&chooser->planner.graph,
                        &(struct transition){&chooser->now, &chooser->now, next.entity, next.action,
                                             false, &choice->tape});
    }
    return true;
}

static bool repeat_last(struct chooser *chooser, struct choice *choice) {
    const struct entity *entity = situation_find(&chooser->now, chooser->last_subject);
    return !entity || !action_set_has(&entity->allowed, chooser->last_action) ||
           try_request(chooser, chooser->last_action, entity, NULL, choice);
}

static bool run_errand(struct chooser *chooser, struct choice *choice) {
    struct errand errand;
    for (const struct entity *entity;
         !choice->step.method &&
         (entity = errands_next(&chooser->errands, &chooser->now, &errand));) {
        if (!try_request(chooser, errand.action, entity, NULL, choice))
            return false;
        choice->is_aside = choice->step.method && !errand.is_retry;
    }
    return true;
}

static bool choose_proper(struct chooser *chooser, size_t steps_left, struct choice *choice) {
    struct rng *rng = &chooser->surveyor.session->script->rng;
    bool is_free = !planner_is_urgent(&chooser->planner),
         detours = chooser->roaming || (is_free && rng_fraction(rng) < chooser->detours),
         repeats =
             (chooser->repeats && (is_free || chooser->roaming)) || (detours && rng_one_in(rng, 8));
    chooser->roaming -= chooser->roaming > 0;
    chooser->repeats = false;
    choice->miss = MISS_NONE;
    return (!repeats || repeat_last(chooser, choice)) &&
           (detours || follow_plan(chooser, steps_left, choice)) &&
           (choice->step.method || choose_among(chooser, MISS_NONE, choice));
}

/* The misses keep their share of the run, but wait where they would leave an urgent goal too few of
 * the episode's steps. */
static bool is_turn_of_miss(struct chooser *chooser, size_t steps_left) {
    struct script *script = chooser->surveyor.session->script;
    double share = script->model.misses;
    if (chooser->without_misses)
        return false;
    bool is_due = rng_fraction(&script->rng) < share,
         is_urgent = planner_is_urgent(&chooser->planner);
    if (is_urgent && chooser->misses_owed < MAX_MISSES_OWED &&
        1.5 * chooser->planner.steps_needed > (double)steps_left * (1 - share) - 2) {
        chooser->misses_owed += is_due;
        return false;
    }
    bool pays = !is_due && chooser->misses_owed && rng_one_in(&script->rng, is_urgent ? 8 : 2);
    chooser->misses_owed -= pays;
    return is_due || pays;
}

/* Sends the last accepted request again, if the model now forbids it: a second vote or payment. */
static bool resend_as_miss(struct chooser *chooser, struct choice *choice) {
    struct session *session = chooser->surveyor.session;
    const struct entity *entity = situation_find(&chooser->now, chooser->last_subject);
    const struct value *subject;
    struct step step = chooser->last_accepted;
    if (!step.method || !entity)
        return false;
    step.number = choice->step.number;
    enum miss miss =
        guard_broken(session, &session->script->model.actions.items[chooser->last_action], step,
                     session->views[0].state, &subject);
    if (miss)
        *choice = (struct choice){step, chooser->last_action, (size_t)(entity - chooser->now.items),
                                  miss};
    return miss != MISS_NONE;
}

/* An operation that has refused every entity may want another form of id, such as its example. */
static bool vary_id(struct chooser *chooser, struct choice *choice) {
    struct script *script = chooser->surveyor.session->script;
    const struct tally *tally = &chooser->planner.tallies[choice->action];
    struct choice other = {.step.number = choice->step.number, .miss = MISS_ID};
    if (!compose_needs_no_entity(&script->model, &script->model.actions.items[choice->action]) ||
        !tally->is_picky || tally->accepted || !script->model.misses || chooser->without_misses ||
        !rng_one_in(&script->rng, 2))
        return true;
    if (!try_request(chooser, choice->action, &chooser->now.items[choice->subject], NULL, &other))
        return false;
    *choice = other.step.method ? other : *choice;
    return true;
}

bool choose_step(struct chooser *chooser, struct arena *arena, uint64_t number, size_t steps_left,
                 struct choice *choice) {
    static const enum miss misses[] = {MISS_STATUS, MISS_STATUS, MISS_STATUS,   MISS_ACTOR,
                                       MISS_ACTOR,  MISS_ID,     MISS_ARGUMENT, MISS_ARGUMENT};
    struct session *session = chooser->surveyor.session;
    struct script *script = session->script;
    *choice = (struct choice){.step.number = number};
    if (!run_errand(chooser, choice))
        return false;
    bool is_miss = !choice->step.method && is_turn_of_miss(chooser, steps_left);
    if (is_miss && rng_one_in(&script->rng, MISSES_PER_RESEND) && resend_as_miss(chooser, choice))
        return true;
    for (size_t tries = is_miss ? MISS_TRIES : 0; tries && !choice->step.method; tries--)
        if (!choose_among(chooser, misses[rng_below(&script->rng, LENGTH(misses))], choice))
            return false;
    if (!choice->step.method && !choose_proper(chooser, steps_left, choice))
        return false;
    if (!choice->step.method)
        return true;
    if (!choice->miss && !vary_id(chooser, choice))
        return false;
    if (!choice->miss && !choice->is_aside)
        errands_foresee(&chooser->errands, script, &chooser->now,
                        &chooser->now.items[choice->subject], choice->action, choice->step.params);
    const struct action *action = &script->model.actions.items[choice->action];
    choice->step.action =
        value_says(choice->step.method, action->name) ? NULL : value_string(arena, action->name);
    choice->step.method = value_copy(arena, choice->step.method);
    choice->step.params = names_abstract(&session->views[0].names, arena, &script->model, action,
                                         choice->step.params);
    return true;
}

bool chooser_adopt(struct chooser *chooser, struct step step, struct choice *choice) {
    struct session *session = chooser->surveyor.session;
    const struct model *model = &session->script->model;
    const struct action *action = step_action(model, step);
    const struct value *subject;
    *choice = (struct choice){step, action ? (size_t)(action - model->actions.items) : SIZE_MAX,
                              SIZE_MAX};
    if (!action)
        return !step.reaches;
    if ((action->hold && !chooser->surveyor.include_held) ||
        guard_broken(session, action, step, session->views[0].state, &subject))
        return false;
    for (size_t i = 0; i < chooser->now.count; i++)
        if (chooser->now.items[i].value == subject &&
            action_set_has(&chooser->now.items[i].allowed, choice->action))
            choice->subject = i;
    return true;
}

bool chooser_learn(struct chooser *chooser, const struct choice *choice, bool accepted) {
    struct situation spare = chooser->before;
    chooser->before = chooser->now;
    chooser->now = spare;
    const struct entity *subject =
        choice->subject == SIZE_MAX ? NULL : &chooser->before.items[choice->subject];
    errands_settle(&chooser->errands, accepted);
    if (!choice->is_aside)
        chooser->last_accepted =
            subject && accepted && !choice->miss ? choice->step : (struct step){0};
    if (subject && !choice->miss)
        planner_count(&chooser->planner, subject, choice->action, accepted, choice->is_fresh);
    if (!chooser_look(chooser))
        return false;
    if (!subject)
        return true;
    chooser->transitions += (*visits_of(chooser, subject, choice->action, choice->miss))++ == 0;
    if (choice->miss)
        return true;
    graph_learn(&chooser->planner.graph,
                &(struct transition){&chooser->before, &chooser->now, subject, choice->action,
                                     accepted, &choice->tape});
    entity_record(&chooser->surveyor, subject->identity)->touched = choice->step.number;
    if (choice->is_aside)
        return true;
    chooser->focus = chooser->last_subject = subject->identity;
    chooser->last_action = choice->action;
    FOR_EACH(entity, chooser->now)
        if (!situation_find(&chooser->before, entity->identity)) {
            chooser->focus = entity->identity;
            entity_record(&chooser->surveyor, entity->identity)->touched = choice->step.number;
        }
    return true;
}
