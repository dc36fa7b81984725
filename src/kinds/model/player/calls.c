#include "kinds/model/player/calls.h"

#include "kinds/model/http/service.h"
#include "kinds/model/player/exchange.h"
#include "kinds/model/player/remember.h"
#include "kinds/model/player/replies.h"

struct calling {
    struct session *session;
    uint64_t number; /* of the step that new ids are named after */
    struct failure *failure;
    const struct field *listed; /* the present call of a table; NULL in a function */
    bool broken;                /* the session has an error */
};

static struct step step_of(const struct calling *calling, const struct value *method,
                           const struct value *params) {
    struct session *session = calling->session;
    const struct model *model = &session->script->model;
    /* A table is written before any id is made, so it has names already. */
    return (struct step){calling->number, method,
                         calling->listed
                             ? params
                             : names_abstract(&session->views[0].names, session_arena(session),
                                              model, model_action(model, method->text), params)};
}

/* `*returned` is what a function returns. */
static bool play_calls(struct calling *calling, struct rule rule, struct caller caller,
                       const struct value **returned) {
    struct session *session = calling->session;
    struct answer answer = {0};
    struct error error;
    const struct value *unused;
    for (size_t i = 0; rule.constant && i < rule.constant->count; i++) {
        calling->listed = &rule.constant->items[i];
        if (!caller.call(calling, value_get(calling->listed->value, "method"),
                         value_get(calling->listed->value, "params"), &unused, &unused))
            break;
    }
    bool ran = !rule.function || script_ask_calling(session->script, session_arena(session), rule,
                                                    &caller, &answer, &error);
    *returned = answer.values[0];
    if (ran || calling->broken || calling->failure->trouble) {
        session->script->is_at_fault = false;
        calling->failure->final |= !ran;
        return !calling->broken;
    }
    session->error = error;
    return false;
}

static bool call_to_set_up(void *context, const struct value *method, const struct value *params,
                           const struct value **result, const struct value **error) {
    struct calling *calling = context;
    struct session *session = calling->session;
    if (calling->broken || calling->failure->trouble)
        return false;
    replies_get(session, step_of(calling, method, params), calling->failure);
    *result = session->views[0].result;
    *error = session->views[0].error;
    calling->failure->final = calling->failure->trouble != TROUBLE_NONE;
    calling->broken = !calling->failure->trouble &&
                      !replies_expect_accepted(session, session->views, "setup", method);
    return !calling->broken && !calling->failure->trouble;
}

bool calls_set_up(struct session *session, struct failure *failure) {
    struct calling calling = {session, 0, failure};
    return play_calls(&calling, session->script->model.setup,
                      (struct caller){call_to_set_up, &calling}, &(const struct value *){NULL});
}

/* A call with a name gives that part of the state. The members of the others are put together. */
static const struct value *part_of(const struct calling *calling, const struct value *method,
                                   const struct value *result) {
    const struct value *calls = calling->session->script->model.observe.constant;
    if (!result || !calling->listed ||
        (calls->type == VALUE_LIST && (calls->count == 1 || result->type == VALUE_OBJECT)))
        return result;
    return value_with_key(session_arena(calling->session), &value_empty_object,
                          calls->type == VALUE_LIST ? method->text : calling->listed->key, result);
}

static void add_part(struct arena *arena, const struct value **state, const struct value *part) {
    for (size_t i = 0; *state && part && i < part->count; i++)
        *state = value_with_key(arena, *state, part->items[i].key, part->items[i].value);
    *state = *state ? *state : part;
}

static void compare_parts(struct session *session, const struct view *views,
                          struct failure *failure) {
    struct difference difference;
    if (session->service && !failure->final && !failure->trouble)
        judge_states(&session->service->judge, session_arena(session), views, failure);
    for (size_t i = 1; !session->service && i < session->count && !failure->final; i++) {
        struct comparison comparison = replies_comparison(session, i);
        failure->final = difference_find(&comparison, views[0].state, views[i].state, &difference);
        if (failure->final && !failure->trouble)
            *failure = (struct failure){TROUBLE_STATE, i, failure->accepted,
                                        .difference = difference, .final = true};
    }
}

static bool call_to_observe(void *context, const struct value *method, const struct value *params,
                            const struct value **result, const struct value **error) {
    struct calling *calling = context;
    struct session *session = calling->session;
    struct failure *failure = calling->failure;
    struct view views[MAX_SIDES] = {0};
    bool any = false;
    if (failure->trouble < TROUBLE_MALFORMED)
        exchange(session, step_of(calling, method, params), true, failure, views);
    if (failure->trouble >= TROUBLE_MALFORMED)
        return false;
    for (size_t i = 0; i < session->count; i++) {
        any |= views[i].result != NULL;
        views[i].state = part_of(calling, method, views[i].result);
        if (calling->listed)
            add_part(session_arena(session), &session->views[i].state, views[i].state);
        names_bind(&session->views[i].names, &session->episode, &session->script->model,
                   views[i].result, calling->number);
        views[i].names = session->views[i].names;
    }
    *result = views[0].result;
    *error = views[0].error;
    /* A function may ask for what is not there, and gets the error. */
    if (calling->listed && !calling->number &&
        !replies_expect_accepted(session, views, "observe", method)) {
        calling->broken = true;
        return false;
    }
    if (calling->listed && !any) {
        *failure = (struct failure){TROUBLE_MALFORMED, 0, failure->accepted,
                                    .detail = "it refuses to show its state", .final = true};
        session->views[0].line = views[0].line;
    }
    compare_parts(session, views, failure);
    return failure->trouble < TROUBLE_MALFORMED;
}

bool calls_observe(struct session *session, uint64_t number, struct failure *failure) {
    struct rule observe = session->script->model.observe;
    struct calling calling = {session, number, failure};
    const struct value *returned;
    if (!play_calls(&calling, observe, (struct caller){call_to_observe, &calling}, &returned))
        return false;
    if (observe.function && !returned && !failure->trouble)
        return session_blame(session, observe, "`observe` must return the state");
    session->views[0].state =
        remembered_state(session, observe.function ? returned : session->views[0].state);
    return true;
}
