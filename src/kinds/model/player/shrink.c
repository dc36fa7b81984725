#include "kinds/model/player/shrink.h"

#include "kinds/model/player/pointer.h"
#include "kinds/model/player/shrink_patch.h"

#include <math.h>

/* A value, and the way to it from a step's params. */
struct place {
    const struct place *parent;
    const struct value *value;
    size_t index; /* in the parent; of the step, if there is none */
};

struct pass {
    struct shrinker *shrinker;
    const struct action *action; /* of the step; may be NULL */
    /* If the trace has a patch, a container stays one, or the pointers into it would mean something
     * else and lead to some other difference. */
    bool patched;
    size_t seen, done; /* values */
};

/* NULL removes it. */
static bool try_value(struct pass *pass, const struct place *place, const struct value *value) {
    if (value_equal(value, place->value) &&
        (!value || bytes_equal(value->text, place->value->text)))
        return false;
    for (; place->parent; place = place->parent)
        value = value_with(pass->shrinker->arena, place->parent->value, place->index, value);
    struct steps candidate = steps_without(pass->shrinker->arena, pass->shrinker->best, 0, 0);
    candidate.items[place->index].params = value;
    return shrinker_try(pass->shrinker, candidate);
}

static bool try_scalar(struct pass *pass, const struct place *place) {
    struct arena *arena = pass->shrinker->arena;
    const struct value *value = place->value;
    struct bytes text = value->text;
    if (value->type == VALUE_NUMBER) {
        double number = number_value(text);
        int64_t whole = number > -1e15 && number < 1e15 ? (int64_t)number : 0;
        return number != 0 &&
               (try_value(pass, place, value_integer(arena, 1)) ||
                (number < 0 && try_value(pass, place, value_integer(arena, -1))) ||
                (number != 1 && number != -1 && whole &&
                 (try_value(pass, place, value_integer(arena, whole)) ||
                  ((whole / 2 > 1 || whole / 2 < -1) &&
                   try_value(pass, place, value_integer(arena, whole / 2))) ||
                  (whole != 1 && whole != -1 &&
                   try_value(pass, place, value_integer(arena, whole - (whole > 0 ? 1 : -1)))))));
    }
    if (value->type != VALUE_STRING || value_says(value, "a"))
        return false;
    if (try_value(pass, place, value_string(arena, "a")))
        return true;
    for (size_t cut = text.size / 2; cut; cut /= 2)
        if ((((unsigned char)text.data[text.size - cut] >> 6) != 2 &&
             try_value(
                 pass, place,
                 value_scalar(arena, VALUE_STRING, (struct bytes){text.data, text.size - cut}))) ||
            (((unsigned char)text.data[cut] >> 6) != 2 &&
             try_value(pass, place,
                       value_scalar(arena, VALUE_STRING,
                                    (struct bytes){text.data + cut, text.size - cut}))))
            return true;
    return false;
}

static bool try_simpler(struct pass *pass, const struct place *place, bool needed) {
    const struct value *value = place->value;
    bool is_argument = !place->parent->parent,
         keeps_type = pass->patched && value_is_container(value);
    uint64_t step;
    if (!needed && !(pass->patched && is_argument) && try_value(pass, place, NULL))
        return true;
    if (name_step(value, &step) || value_says(value, UNKNOWN_NAME) ||
        (value->type == VALUE_STRING &&
         value_lists(pass->shrinker->session->script->model.actors, value->text)))
        return false;
    if (value->count &&
        try_value(pass, place, value->type == VALUE_LIST ? &value_empty_list : &value_empty_object))
        return true;
    /* A string stays a string where it can, which keeps a trace realistic. */
    if (!keeps_type && (value->type != VALUE_STRING || pass->patched) &&
        try_value(pass, place, &value_zero))
        return true;
    for (size_t i = 0; !keeps_type && i < value->count; i++)
        if (try_value(pass, place, value->items[i].value))
            return true;
    return try_scalar(pass, place);
}

static bool is_key(struct bytes key, const char *name) {
    return bytes_equal(key, bytes_of(name));
}

/* `depth` is 1 for a patch, 2 for an operation, and else 0. */
static bool visit(struct pass *pass, const struct place *place, int depth) {
    const struct value *value = place->value;
    for (size_t i = 0; i < value->count; i++) {
        struct place item = {place, value->items[i].value, i};
        struct bytes key = value->items[i].key;
        int inner = !place->parent && patch_place(value) == i ? 1 : depth == 1 ? 2 : 0;
        bool fixed =
            inner || (depth == 2 && !is_key(key, "value")) ||
            (!place->parent && (is_key(key, pass->action ? pass->action->actor : "actor") ||
                                is_key(key, pass->action ? pass->action->id : "id")));
        if (pass->seen++ >= pass->done) {
            if (!fixed && try_simpler(pass, &item, depth == 2))
                return true;
            pass->done = pass->seen;
        }
        if (visit(pass, &item, inner))
            return true;
    }
    return false;
}

/* Shrinks the arguments of each step, from the outside in. */
static bool shrink_values(struct shrinker *shrinker) {
    const struct steps *best = &shrinker->best;
    bool simpler = false;
    for (size_t step = best->count; step-- > 0;) {
        struct pass pass = {shrinker,
                            step < best->count
                                ? step_action(&shrinker->session->script->model, best->items[step])
                                : NULL};
        for (size_t i = 0; i < best->count; i++)
            pass.patched |= patch_place(best->items[i].params) != SIZE_MAX;
        for (; step < best->count && best->items[step].params &&
               visit(&pass, &(struct place){NULL, best->items[step].params, step}, 0);
             pass.seen = 0)
            simpler = true;
    }
    return simpler;
}

enum { MAX_PLAYED_STEPS = 60000, FEW_STEPS = 12 };
static const double least_stall_seconds = 0.1, stall_factor = 10;

static bool drop_runs(struct shrinker *shrinker) {
    size_t start = shrinker->best.count, spared = !shrinker->wanted.at_reset;
    for (size_t run = start; run; run = run == 1 ? 0 : (run + 1) / 2)
        for (size_t end = shrinker->best.count - smaller(spared, shrinker->best.count); end;) {
            size_t count = smaller(run, end);
            end -= count;
            shrinker_try(shrinker,
                         steps_without_dependants(shrinker->arena, shrinker->best, end, count));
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

/* Tries the steps with `to` in place of `from` in those from `first` to `end`, if any has it. */
static bool try_replacing(struct shrinker *shrinker, struct steps steps, size_t first, size_t end,
                          const struct value *from, const struct value *to) {
    struct steps candidate = steps_without(shrinker->arena, steps, 0, 0);
    bool differs = false;
    for (size_t i = first; i < end; i++) {
        candidate.items[i].params = replaced(shrinker->arena, steps.items[i].params, from, to);
        differs |= candidate.items[i].params != steps.items[i].params;
    }
    return differs && shrinker_try(shrinker, candidate);
}

static const struct value *name_of_step(struct arena *arena, uint64_t number) {
    return value_string(arena, arena_printf(arena, "$%llu", (unsigned long long)number));
}

/* Without the step that was at `gap`, someone else may have to act, or on something else. */
static bool repair_gap(struct shrinker *shrinker, struct steps steps, size_t gap, uint64_t number) {
    const struct value *actors = shrinker->session->script->model.actors;
    struct arena *arena = shrinker->arena;
    for (size_t i = 0; i < gap; i++)
        if (try_replacing(shrinker, steps, gap, steps.count, name_of_step(arena, number),
                          name_of_step(arena, steps.items[i].number)))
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

/* Drops steps that undo each other, and steps that others depend on. */
static bool drop_related(struct shrinker *shrinker) {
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
            if ((i || run == 1) &&
                repair_gap(shrinker, steps_without(shrinker->arena, steps, i, run), i,
                           steps.items[i].number))
                return true;
    return false;
}

/* `into` with the integers of `from` added to its own; NULL if they have none in common. */
static const struct value *with_amounts(struct arena *arena, const struct value *into,
                                        const struct value *from) {
    const struct value *sum = into;
    for (size_t i = 0; into && i < into->count; i++) {
        const struct value *own = into->items[i].value,
                           *other = value_find(from, into->items[i].key);
        double total = own->type == VALUE_NUMBER && value_is(other, VALUE_NUMBER)
                           ? number_value(own->text) + number_value(other->text)
                           : NAN;
        if (total == floor(total) && fabs(total) < 1e15)
            sum = value_with(arena, sum, i, value_integer(arena, (int64_t)total));
    }
    return sum == into ? NULL : sum;
}

/* Two steps that add up to a limit may be one. */
static bool join_amounts(struct shrinker *shrinker) {
    struct steps steps = shrinker->best;
    for (size_t i = 0; steps.count <= FEW_STEPS && i < steps.count; i++)
        for (size_t k = i + 1; k < steps.count; k++) {
            struct steps joined = steps_without(shrinker->arena, steps, i, 1);
            joined.items[k - 1].params =
                with_amounts(shrinker->arena, steps.items[k].params, steps.items[i].params);
            if (value_equal(steps.items[i].method, steps.items[k].method) &&
                joined.items[k - 1].params && shrinker_try(shrinker, joined))
                return true;
        }
    return false;
}

static bool drop_masks(struct shrinker *shrinker) {
    struct steps candidate = steps_without(shrinker->arena, shrinker->best, 0, 0);
    bool had_any = false;
    FOR_EACH(step, candidate) {
        had_any |= step->mask != NULL;
        step->mask = NULL;
    }
    return had_any && shrinker_try(shrinker, candidate);
}

bool shrink(struct session *session, struct arena *arena, struct steps *steps,
            struct likeness *wanted) {
    struct shrinker shrinker = {session, arena, *steps, *wanted, MAX_PLAYED_STEPS};
    struct side_limits limits = session->limits;
    /* Each stall that is met on the way would cost the whole limit. */
    session->limits.seconds =
        fmin(limits.seconds, fmax(least_stall_seconds, stall_factor * session->slowest));
    while (shrink_history(&shrinker, shrinker.best) || drop_runs(&shrinker) ||
           shrink_operations(&shrinker) || shrink_pointers(&shrinker) || shrink_values(&shrinker) ||
           drop_related(&shrinker) || join_amounts(&shrinker) || drop_masks(&shrinker))
        ;
    session->limits = limits;
    *steps = steps_renumbered(arena, shrinker.best);
    *wanted = shrinker.wanted;
    return !shrinker.failed;
}
