#include "model/shrink.h"

#include "base/units.h"

enum { MAX_PLAYED_STEPS = 60000, FEW_STEPS = 12, MAX_FOLDS = 8 };
static const double least_stall_seconds = 0.1, stall_factor = 10;

struct likeness likeness_of(const struct mishap *mishap, struct steps steps, bool at_reset) {
    return (struct likeness){mishap->trouble,
                             mishap->side,
                             mishap->invariant,
                             mishap->accepted,
                             steps.count && !at_reset ? steps.items[steps.count - 1].method : NULL,
                             at_reset};
}

static bool is_like(const struct likeness *wanted, const struct mishap *mishap,
                    const struct value *method) {
    return mishap->trouble == wanted->trouble && mishap->side == wanted->side &&
           mishap->invariant == wanted->invariant && mishap->accepted == wanted->accepted &&
           value_equal(method, wanted->method);
}

bool steps_show(struct session *session, struct steps *steps, const struct likeness *wanted,
                struct mishap *mishap, bool *shown) {
    if (!session_begin(session, mishap))
        return false;
    size_t played = 0;
    for (; !(*shown = is_like(wanted, mishap, played ? steps->items[played - 1].method : NULL)) &&
           !mishap->final && played < steps->count;
         played++)
        if (!session_step(session, steps->items[played], mishap))
            return false;
    if (wanted->at_reset && !mishap->final) {
        if (!session_end(session, mishap))
            return false;
        *shown = is_like(wanted, mishap, NULL);
    }
    steps->count = *shown ? played : steps->count;
    return true;
}

bool shrinker_try(struct shrinker *shrinker, struct steps candidate) {
    struct mishap mishap;
    bool shown = false;
    if (shrinker->failed || shrinker->steps_left <= candidate.count)
        return false;
    shrinker->steps_left -= candidate.count + 1;
    shrinker->failed =
        !steps_show(shrinker->session, &candidate, &shrinker->wanted, &mishap, &shown);
    if (shown)
        shrinker->best = candidate;
    return shown;
}

bool shrinker_try_params(struct shrinker *shrinker, size_t step, const struct value *params) {
    struct steps candidate = steps_without(shrinker->arena, shrinker->best, 0, 0);
    candidate.items[step].params = params;
    return shrinker_try(shrinker, candidate);
}

/* Also without the steps that use what those made, but for the last. */
static struct steps without_dependants(struct arena *arena, struct steps steps, size_t first,
                                       size_t count) {
    struct steps kept = {0}, gone = {0};
    for (size_t i = 0; i < steps.count; i++) {
        bool goes = i >= first && i < first + count;
        for (size_t k = 0; k < gone.count && i + 1 < steps.count; k++)
            goes |= value_refers_to(steps.items[i].params, gone.items[k].number);
        *LIST_PUSH(arena, goes ? &gone : &kept) = steps.items[i];
    }
    return kept;
}

static bool drop_runs(struct shrinker *shrinker) {
    size_t start = shrinker->best.count, spared = !shrinker->wanted.at_reset;
    for (size_t run = start; run; run = run == 1 ? 0 : (run + 1) / 2)
        for (size_t end = shrinker->best.count - smaller(spared, shrinker->best.count); end;) {
            size_t count = smaller(run, end);
            end -= count;
            shrinker_try(shrinker, without_dependants(shrinker->arena, shrinker->best, end, count));
            end = smaller(end, shrinker->best.count - smaller(spared, shrinker->best.count));
        }
    return shrinker->best.count < start;
}

static const struct value *replaced(struct arena *arena, const struct value *value,
                                    const struct value *from, const struct value *to) {
    if (value_equal(value, from))
        return to;
    for (size_t i = 0; value && i < value->count; i++) {
        const struct value *item = replaced(arena, value->items[i].value, from, to);
        value = item == value->items[i].value ? value : value_with(arena, value, i, item);
    }
    return value;
}

static struct steps with_replaced(struct arena *arena, struct steps steps, size_t first, size_t end,
                                  const struct value *from, const struct value *to) {
    steps = steps_without(arena, steps, 0, 0);
    for (size_t i = first; i < end; i++)
        steps.items[i].params = replaced(arena, steps.items[i].params, from, to);
    return steps;
}

static bool try_replacing(struct shrinker *shrinker, struct steps steps, size_t first, size_t end,
                          const struct value *from, const struct value *to) {
    struct steps candidate = with_replaced(shrinker->arena, steps, first, end, from, to);
    for (size_t i = first; i < end; i++)
        if (candidate.items[i].params != steps.items[i].params)
            return shrinker_try(shrinker, candidate);
    return false;
}

/* Without the step that was at `gap`, someone else may have to act, or on something else. */
static bool bridge(struct shrinker *shrinker, struct steps steps, size_t gap, uint64_t number) {
    const struct value *actors = shrinker->session->script->model.actors;
    struct arena *arena = shrinker->arena;
    const struct value *lost =
        value_string(arena, arena_printf(arena, "$%llu", (unsigned long long)number));
    for (size_t i = 0; i < gap; i++)
        if (try_replacing(
                shrinker, steps, gap, steps.count, lost,
                value_string(arena, arena_printf(arena, "$%llu",
                                                 (unsigned long long)steps.items[i].number))))
            return true;
    for (size_t pair = 0; actors && pair < actors->count * actors->count && gap < steps.count;
         pair++) {
        const struct value *from = actors->items[pair / actors->count].value,
                           *to = actors->items[pair % actors->count].value;
        if (from != to && (try_replacing(shrinker, steps, gap, steps.count, from, to) ||
                           (gap + 1 < steps.count && try_replacing(shrinker, steps, steps.count - 1,
                                                                   steps.count, from, to)) ||
                           try_replacing(shrinker, steps, 0, gap, from, to)))
            return true;
    }
    return false;
}

/* For what dropping one run cannot do: steps that undo each other, and those that others lean on.
 */
static bool drop_entangled(struct shrinker *shrinker) {
    struct steps steps = shrinker->best;
    for (size_t i = 0; steps.count <= FEW_STEPS && i + 1 < steps.count; i++) {
        struct steps shorter = steps_without(shrinker->arena, steps, i, 1);
        for (size_t k = i; k + 1 < shorter.count; k++)
            if (shrinker_try(shrinker, steps_without(shrinker->arena, shorter, k, 1)) ||
                (k > i &&
                 shrinker_try(shrinker, steps_without(shrinker->arena, steps, i, k - i + 2))))
                return true;
    }
    for (size_t run = 1; steps.count <= FEW_STEPS && run < steps.count; run++)
        for (size_t i = steps.count - run; i-- > 0;)
            if ((i || run == 1) && bridge(shrinker, steps_without(shrinker->arena, steps, i, run),
                                          i, steps.items[i].number))
                return true;
    return false;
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
    struct steps before = {steps.items, steps.count - 1, 0};
    struct mishap mishap;
    bool shown;
    if (steps.count < 3 || shrinker->failed)
        return false;
    shrinker->failed =
        !steps_show(session, &before, &(struct likeness){.side = SIZE_MAX}, &mishap, &shown);
    const struct value *state = names_abstract(&session->views[0].names, shrinker->arena,
                                               &session->script->model, session->views[0].state);
    for (size_t i = 0; !shrinker->failed && i + 2 < steps.count; i++)
        if ((i == 0 ||
             value_refers_to(steps.items[steps.count - 1].params, steps.items[i].number)) &&
            fold_into(shrinker, steps, i, state))
            return true;
    return false;
}

bool shrink(struct session *session, struct arena *arena, struct steps *steps,
            struct likeness *wanted) {
    struct shrinker shrinker = {session, arena, *steps, *wanted, MAX_PLAYED_STEPS};
    struct side_limits limits = session->limits;
    /* Each stall that is met on the way would cost the whole limit. */
    session->limits.seconds =
        earlier(limits.seconds, later(least_stall_seconds, stall_factor * session->slowest));
    while (shrink_history(&shrinker, shrinker.best) || drop_runs(&shrinker) ||
           shrink_operations(&shrinker) || shrink_pointers(&shrinker) || shrink_values(&shrinker) ||
           drop_entangled(&shrinker))
        ;
    session->limits = limits;
    *steps = steps_renumbered(arena, shrinker.best);
    *wanted = shrinker.wanted;
    return !shrinker.failed;
}
