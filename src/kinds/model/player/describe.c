#include "kinds/model/player/describe.h"

#include "base/text.h"
#include "kinds/model/player/coarse_key.h"
#include "kinds/model/player/manner.h"
#include "kinds/model/player/value_text.h"

enum { SHOWN_BYTES = 2000, BRIEF_BYTES = 32, PATH_BYTES = 48 };

static const struct {
    const char *class, *kind;
} troubles[] = {
    [TROUBLE_OUTCOME] = {"divergence", "different-outcome"},
    [TROUBLE_ERROR] = {"divergence", "different-error"},
    [TROUBLE_RESULT] = {"divergence", "different-result"},
    [TROUBLE_STATE] = {"divergence", "different-state"},
    [TROUBLE_INVARIANT] = {"check", "invariant"},
    [TROUBLE_SERVER_ERROR] = {"check", "server-error"},
    [TROUBLE_SCHEMA] = {"check", "schema-violation"},
    [TROUBLE_MALFORMED] = {"check", "malformed-reply"},
    [TROUBLE_CRASH] = {"abort", "crash"},
    [TROUBLE_STALL] = {"hang", "timeout"},
    [TROUBLE_MEMORY] = {"oom", "out-of-memory"},
};

static const char *place_text(struct arena *arena, const struct difference *difference) {
    const char *path = difference_path(arena, difference);
    size_t size = strlen(path);
    return size > PATH_BYTES ? arena_printf(arena, "...%s", path + size - PATH_BYTES) : path;
}

/* Two lists of other lengths are shown by the first item in which they part. */
static struct difference narrowed(struct arena *arena, struct difference difference) {
    const struct value *a = difference.values[0], *b = difference.values[1];
    size_t at = difference.first_unlike;
    if (!value_is(a, VALUE_LIST) || !value_is(b, VALUE_LIST) || !difference.path)
        return difference;
    return (struct difference){
        {at < a->count ? a->items[at].value : NULL, at < b->count ? b->items[at].value : NULL},
        (struct value *)value_with_more(
            arena, difference.path, difference.path->count,
            (struct field){{"", 0}, value_integer(arena, (int64_t)at)})};
}

/* It starts at the difference, since its end may be cut off. */
static const char *summary_of(const struct sighting *sighting, const char *request) {
    const struct failure *failure = sighting->failure;
    const struct side *sides = sighting->session->sides;
    struct arena *arena = sighting->arena;
    const struct value *mask = sighting->session->mask;
    if (mask)
        request = arena_printf(arena, "%s, behind a divergence in %s", request,
                               value_print(arena, mask, BRIEF_BYTES));
    if (failure->trouble == TROUBLE_OUTCOME)
        return arena_printf(arena, "%s: %s", outcome_text(sighting), request);
    struct difference difference = narrowed(arena, failure->difference);
    const char *path = place_text(arena, &difference);
    return arena_printf(arena, "%s%s%s in %s, %s in %s, after %s", path, *path ? " is " : "",
                        difference_excerpt(arena, difference.values, 0, BRIEF_BYTES), sides[0].name,
                        difference_excerpt(arena, difference.values, 1, BRIEF_BYTES),
                        sides[failure->side].name, request);
}

struct description {
    const char *key, *detail;
    const char *coarse_key, *circumstance; /* may be NULL */
};

static struct description describe(const struct sighting *sighting) {
    const struct failure *failure = sighting->failure;
    const struct invariant *invariants = sighting->session->script->model.invariants.items;
    struct arena *arena = sighting->arena;
    if (failure->cause)
        return (struct description){printable(arena, bytes_of(failure->cause)),
                                    printable(arena, bytes_of(failure->detail))};
    if (failure->trouble <= TROUBLE_STATE) {
        struct cause cause = cause_of_divergence(sighting);
        return (struct description){cause.key, summary_of(sighting, cause.request),
                                    coarse_key(sighting), cause.circumstance};
    }
    const char *key =
        failure->trouble == TROUBLE_INVARIANT
            ? arena_printf(arena, "'%s' does not hold after %s",
                           printable(arena, bytes_of(invariants[failure->invariant].name)),
                           sighting->method)
            : arena_printf(arena, "%s at %s", sighting->session->sides[failure->side].name,
                           sighting->method);
    return (struct description){
        key, failure->detail
                 ? arena_printf(arena, "%s: %s", key, printable(arena, bytes_of(failure->detail)))
                 : key};
}

static const char *reply_text(struct arena *arena, const struct view *view, bool malformed) {
    if (!view->line.data || malformed)
        return view->line.data ? printable(arena, view->line) : "no reply";
    if (!view->status && value_get(view->error, "code") && !view->line.size)
        return value_get(view->error, "unsent") ? "not sent" : "no reply";
    if (view->status)
        return arena_printf(arena, "%d %s", view->status, printable(arena, bytes_trim(view->line)));
    return arena_printf(arena, "%s %s", view->result ? "accepted" : "refused",
                        value_print(arena, view->result ? view->result : view->error, SHOWN_BYTES));
}

static const struct value *comparison_of(const struct session *session, struct arena *arena,
                                         const struct failure *failure) {
    struct value *sides = value_new(arena, VALUE_LIST);
    bool has_path = failure->trouble > TROUBLE_OUTCOME && failure->trouble <= TROUBLE_STATE;
    for (size_t i = 0; i < session->count && session->sides[i].role != SIDE_TWIN; i++) {
        const char *reply = reply_text(arena, &session->views[i],
                                       failure->trouble == TROUBLE_MALFORMED && failure->side == i),
                   *state = NULL;
        /* A long reply is cut off, perhaps before the difference. */
        bool is_cut = has_path && session->views[i].line.size > SHOWN_BYTES;
        if ((failure->trouble == TROUBLE_STATE || is_cut) && (i == 0 || i == failure->side))
            state = difference_excerpt(arena, failure->difference.values, i > 0, SHOWN_BYTES);
        value_put(arena, sides, "",
                  OBJECT(arena, {"name", .text = session->sides[i].name}, {"reply", .text = reply},
                         {"state", .text = state}));
    }
    return OBJECT(arena,
                  {"at", .text = has_path ? difference_path(arena, &failure->difference) : NULL},
                  {"sides", sides});
}

/* Sets the key that the model's `group` gives, if it gives one. */
static bool regroup(const struct sighting *sighting, struct description description,
                    const char **key) {
    struct session *session = sighting->session;
    struct arena *arena = session_arena(session);
    struct rule group = session->script->model.group;
    struct value *replies = value_new(arena, VALUE_OBJECT), *trace = value_new(arena, VALUE_LIST);
    struct answer answer;
    for (size_t i = 0; i < session->count; i++)
        value_put(arena, replies, session->sides[i].name,
                  OBJECT(arena, {"result", session->views[i].result},
                         {"error", session->views[i].error}));
    FOR_EACH(step, sighting->steps)
        value_put(arena, trace, "",
                  OBJECT(arena, {"method", step->method}, {"params", step->params}));
    const struct value *finding =
        OBJECT(arena, {"kind", .text = troubles[sighting->failure->trouble].kind},
               {"key", .text = description.coarse_key ? description.coarse_key : description.key},
               {"cause", .text = description.key}, {"method", .text = sighting->method},
               {"params", sighting->params},
               {"at", .text = difference_path(arena, &sighting->failure->difference)},
               {"replies", replies}, {"trace", trace});
    if (!session_ask(session, group, finding, NULL, &answer))
        return false;
    if (value_is(answer.values[0], VALUE_STRING))
        *key = printable(sighting->arena, answer.values[0]->text);
    else if (answer.values[0] && answer.values[0] != &value_false)
        return session_blame(session, group, "`group` must return a string, or nil");
    return true;
}

bool describe_failure(struct session *session, struct arena *arena, struct steps steps,
                      const struct failure *failure, bool at_reset, struct value **fault) {
    const struct step *last = steps.count && !at_reset ? &steps.items[steps.count - 1] : NULL;
    struct sighting sighting = {session, arena, steps, failure, "the reset"};
    const char *group = NULL;
    if (last) {
        sighting.method = printable(arena, last->method->text);
        sighting.params = last->params;
        sighting.action = step_action(&session->script->model, *last);
    }
    if (sighting.action)
        sighting.miss =
            guard_broken(session, sighting.action, *last, session->before, &sighting.entity);
    struct description description = describe(&sighting);
    session->script->is_at_fault = false;
    if (session->script->model.group.function && !regroup(&sighting, description, &group))
        return false;
    if (group)
        description = (struct description){group, description.detail};
    *fault =
        OBJECT(arena, {"class", .text = troubles[failure->trouble].class},
               {"kind", .text = troubles[failure->trouble].kind}, {"key", .text = description.key},
               {"coarse_key", .text = description.coarse_key},
               {"circumstance", .text = description.circumstance},
               {"grouped", group ? &value_true : NULL}, {"detail", .text = description.detail},
               {"comparison", comparison_of(session, arena, failure)});
    if (failure->trouble == TROUBLE_CRASH)
        value_put(arena, *fault, "wait_status",
                  value_integer(arena, session->sides[failure->side].wait_status));
    return true;
}
