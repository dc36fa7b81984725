#include "kinds/model/player/shrinker.h"

#include "base/units.h"
#include "kinds/model/player/cause.h"

enum { MAX_FOLDS = 8 };

struct likeness likeness_of(struct session *session, const struct failure *failure,
                            struct steps steps, bool at_reset) {
    steps.count = at_reset ? 0 : steps.count;
    return (struct likeness){failure->trouble,
                             failure->side,
                             failure->invariant,
                             failure->accepted,
                             steps.count ? steps.items[steps.count - 1].method : NULL,
                             at_reset,
                             cause_digest(session, steps, failure)};
}

/* `played` are the steps since the last reset. */
static bool is_like(struct session *session, const struct likeness *wanted,
                    const struct failure *failure, struct steps played) {
    if (failure->trouble != wanted->trouble)
        return false;
    struct likeness seen = likeness_of(session, failure, played, false);
    return seen.side == wanted->side && seen.invariant == wanted->invariant &&
           seen.accepted == wanted->accepted && value_equal(seen.method, wanted->method) &&
           seen.cause == wanted->cause;
}

/* A trace with parts taken out may leave a state that a correct model cannot read. */
static bool forgive_model(struct session *session, struct failure *failure) {
    bool is_at_fault = session->script->is_at_fault;
    session->script->is_at_fault = false;
    *failure = (struct failure){.final = true};
    return is_at_fault;
}

bool steps_show(struct session *session, struct steps *steps, const struct likeness *wanted,
                struct failure *failure, bool *shown) {
    if (!session_begin(session, failure))
        return false;
    size_t played = 0;
    for (; !(*shown = is_like(session, wanted, failure, (struct steps){steps->items, played, 0})) &&
           !failure->final && played < steps->count;
         played++)
        if (!session_step(session, steps->items[played], failure))
            return forgive_model(session, failure);
    if (wanted->at_reset && !failure->final) {
        if (!session_end(session, failure))
            return false;
        *shown = is_like(session, wanted, failure, (struct steps){0});
    }
    steps->count = *shown ? played : steps->count;
    return true;
}

bool steps_play(struct session *session, struct steps steps, struct failure *failure) {
    return steps_show(session, &steps, &(struct likeness){.side = SIZE_MAX}, failure, &(bool){0});
}

bool shrinker_try(struct shrinker *shrinker, struct steps candidate) {
    struct failure failure;
    bool shown = false;
    if (shrinker->failed || shrinker->steps_left <= candidate.count ||
        (shrinker->session->shrink_deadline && now() > shrinker->session->shrink_deadline))
        return false;
    shrinker->steps_left -= candidate.count + 1;
    shrinker->failed =
        !steps_show(shrinker->session, &candidate, &shrinker->wanted, &failure, &shown);
    if (shown)
        shrinker->best = candidate;
    return shown;
}

static void collect(struct arena *arena, const struct value *value, struct bytes key,
                    struct value *found) {
    if (value_find(value, key) && found->count < MAX_FOLDS)
        value_put(arena, found, "", value_find(value, key));
    for (size_t i = 0; value && i < value->count; i++)
        collect(arena, value->items[i].value, key, found);
}

static bool fold_into(struct shrinker *shrinker, struct steps steps, size_t index,
                      const struct value *state) {
    struct arena *arena = shrinker->arena;
    const struct value *params = steps.items[index].params;
    struct steps pair = steps_without(
        arena, steps_without(arena, steps, index + 1, steps.count - index - 2), 0, index);
    for (size_t p = 0; value_is(params, VALUE_OBJECT) && p < params->count; p++) {
        struct value *found = value_new(arena, VALUE_LIST);
        collect(arena, state, params->items[p].key, found);
        for (size_t i = 0; i < found->count; i++) {
            pair.items[0].params = value_with(arena, params, p, found->items[i].value);
            if (shrinker_try(shrinker, pair))
                return true;
        }
    }
    return false;
}

bool shrink_history(struct shrinker *shrinker, struct steps steps) {
    struct session *session = shrinker->session;
    if (steps.count < 3 || shrinker->failed)
        return false;
    shrinker->failed =
        !steps_play(session, (struct steps){steps.items, steps.count - 1, 0}, &(struct failure){0});
    const struct value *state =
        names_abstract(&session->views[0].names, shrinker->arena, &session->script->model, NULL,
                       session->views[0].state);
    for (size_t i = 0; !shrinker->failed && i + 2 < steps.count; i++)
        if ((i == 0 ||
             value_refers_to(steps.items[steps.count - 1].params, steps.items[i].number)) &&
            fold_into(shrinker, steps, i, state))
            return true;
    return false;
}
