#include "model/session.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

enum { WATCH_EVERY = 1024, SHOWN_BYTES = 300, OUTPUT_BYTES = 2000 };

/* NULL if the line is a proper reply to request `id`. */
static const char *read_reply(struct arena *arena, struct bytes line, uint64_t id,
                              struct view *view) {
    const char *why = NULL;
    view->line = (struct bytes){arena_copy(arena, line), line.size};
    const struct value *reply = value_parse(arena, bytes_without_bom(view->line), &why),
                       *its_id = value_get(reply, "id");
    view->error =
        value_is(value_get(reply, "error"), VALUE_NULL) ? NULL : value_get(reply, "error");
    view->result = view->error && value_is(value_get(reply, "result"), VALUE_NULL)
                       ? NULL
                       : value_get(reply, "result");
    if (!reply)
        return arena_printf(arena, "it is not JSON: %s", why);
    if (!view->result == !view->error)
        return view->result ? "it has both `result` and `error`"
                            : "it has neither `result` nor `error`";
    return its_id && its_id->type != VALUE_NULL &&
                   !value_equal(its_id, value_integer(arena, (int64_t)id))
               ? "it has the id of another request"
               : NULL;
}

static void take_replies(struct session *session, struct mishap *mishap, struct view *views) {
    static const enum trouble troubles[] = {[SILENCE_DEATH] = TROUBLE_CRASH,
                                            [SILENCE_STALL] = TROUBLE_STALL,
                                            [SILENCE_MEMORY] = TROUBLE_MEMORY,
                                            [SILENCE_ENDLESS] = TROUBLE_MALFORMED};
    for (size_t i = session->count; i-- > 0;) {
        struct side *side = &session->sides[i];
        const char *fault = side->silence == SILENCE_ENDLESS ? "it is longer than 16 MiB" : NULL;
        views[i].result = views[i].error = NULL;
        views[i].line = (struct bytes){0};
        if (side->line.data)
            fault = read_reply(session_arena(session), side->line, session->requests, &views[i]);
        if (side->line.data && !fault) {
            side->has_replied = true;
            continue;
        }
        *mishap = (struct mishap){side->line.data ? TROUBLE_MALFORMED : troubles[side->silence], i,
                                  mishap->accepted, .detail = fault, .final = true};
        session->views[i].line = views[i].line;
        side_stop(side);
    }
}

static void exchange(struct session *session, const struct value *method,
                     const struct value *params, struct mishap *mishap, struct view *views) {
    bool warm = true;
    session->requests++;
    for (size_t i = 0; i < session->count; i++) {
        struct side *side = &session->sides[i];
        if (session->requests % WATCH_EVERY == 0)
            side_watch(side, session->limits);
        warm &= side->has_replied;
        buffer_truncate(&side->request, 0);
        step_write(&side->request, (struct step){session->requests, method,
                                                 names_resolve(&session->views[i].names,
                                                               session_arena(session), params)});
    }
    double started = now();
    if (session->waiting_since)
        *session->waiting_since = warm ? started : 0;
    sides_exchange(session->sides, session->count, session->limits);
    if (session->waiting_since)
        *session->waiting_since = 0;
    enum trouble before = mishap->trouble;
    take_replies(session, mishap, views);
    huddle_tend(&session->huddle, session->sides, session->count);
    if (warm && mishap->trouble == before)
        session->slowest = later(session->slowest, now() - started);
}

static bool give_up(struct session *session, size_t index, const char *what, const char *fix) {
    struct side *side = &session->sides[index];
    log_tail(&side->log,
             log_size(&side->log) > OUTPUT_BYTES ? log_size(&side->log) - OUTPUT_BYTES : 0,
             &session->output);
    error_usage(&session->error, "the implementation %s %s", side->name, what);
    return error_hint(&session->error, "%s", fix);
}

/* One that has never replied has not been tested, and so has no finding. */
static bool check_start(struct session *session, const struct mishap *mishap) {
    const struct side *side = &session->sides[mishap->side];
    struct arena *arena = session_arena(session);
    if (mishap->trouble < TROUBLE_MALFORMED || side->has_replied ||
        (session->used && !session->script->model.reset && !session->script->model.observe))
        return true;
    return give_up(session, mishap->side,
                   mishap->trouble == TROUBLE_MALFORMED
                       ? arena_printf(arena, "began with a malformed reply (%s): %.*s",
                                      mishap->detail, SHOWN_BYTES,
                                      session->views[mishap->side].line.data
                                          ? session->views[mishap->side].line.data
                                          : "")
                       : arena_printf(arena, "%s before its first reply",
                                      mishap->trouble == TROUBLE_CRASH
                                          ? describe_ending(arena, side->wait_status)
                                      : mishap->trouble == TROUBLE_STALL ? "stalled"
                                                                         : "used too much memory"),
                   "it has to answer each line on stdin with one line of JSON-RPC on stdout, and "
                   "flush it; other output belongs on stderr");
}

static bool check_accepted(struct session *session, const struct view *views, const char *key,
                           const char *method) {
    for (size_t i = 0; i < session->count; i++)
        if (views[i].error)
            return give_up(
                session, i,
                arena_printf(session_arena(session), "refused %s: %s", method,
                             value_print(session_arena(session), views[i].error, SHOWN_BYTES)),
                arena_printf(session_arena(session),
                             "let it accept that method, or mend `%s` in the model", key));
    return true;
}

static struct comparison comparison_with(struct session *session, size_t side) {
    return (struct comparison){session_arena(session),
                               &session->script->model,
                               {&session->views[0].names, &session->views[side].names}};
}

static const struct value *compared_part(struct session *session, const struct value *error) {
    int errors = session->script->model.errors;
    const struct value *code = value_get(error, "code");
    return errors == ERRORS_TEXT ? error
           : errors == ERRORS_CODE && code
               ? value_with_key(session_arena(session), &value_empty_object, bytes_of("code"), code)
               : &value_empty_object;
}

static void compare_replies(struct session *session, struct mishap *mishap) {
    const struct view *first = session->views;
    for (size_t i = 1; i < session->count && !mishap->trouble; i++) {
        const struct view *other = &session->views[i];
        struct comparison comparison = comparison_with(session, i);
        if (!first->result != !other->result)
            mishap->trouble = TROUBLE_OUTCOME;
        else if (first->result &&
                 difference_find(&comparison, first->result, other->result, &mishap->difference))
            mishap->trouble = TROUBLE_RESULT;
        else if (first->error &&
                 difference_find(&comparison, compared_part(session, first->error),
                                 compared_part(session, other->error), &mishap->difference))
            mishap->trouble = TROUBLE_ERROR;
        mishap->side = mishap->trouble ? i : 0;
    }
    /* Without a state to compare, nothing shows that they are still alike. */
    mishap->final = mishap->trouble && !session->script->model.observe;
}

static bool observe(struct session *session, uint64_t number, struct mishap *mishap) {
    const struct model *model = &session->script->model;
    struct view views[MAX_SIDES] = {0};
    struct difference difference;
    if (!model->observe || mishap->trouble >= TROUBLE_MALFORMED)
        return true;
    exchange(session, value_string(session_arena(session), model->observe), &value_empty_object,
             mishap, views);
    if (mishap->trouble >= TROUBLE_MALFORMED)
        return true;
    bool any = false;
    for (size_t i = 0; i < session->count; i++) {
        any |= views[i].result != NULL;
        session->views[i].state = views[i].result;
        names_bind(&session->views[i].names, &session->episode, model, views[i].result, number);
    }
    if (!number && !check_accepted(session, views, "observe", model->observe))
        return false;
    if (!any) {
        *mishap = (struct mishap){TROUBLE_MALFORMED, 0, mishap->accepted,
                                  .detail = "it refuses to show its state", .final = true};
        session->views[0].line = views[0].line;
    }
    for (size_t i = 1; i < session->count && !mishap->final; i++) {
        struct comparison comparison = comparison_with(session, i);
        mishap->final = difference_find(&comparison, views[0].result, views[i].result, &difference);
        if (mishap->final && !mishap->trouble)
            *mishap = (struct mishap){TROUBLE_STATE, i, mishap->accepted, .difference = difference,
                                      .final = true};
    }
    return true;
}

/* Side 0 speaks for all, since they agree. One that returns nothing holds; nil does not. */
static bool check_invariants(struct session *session, const struct step *step,
                             struct mishap *mishap) {
    const struct model *model = &session->script->model;
    const struct view *view = session->views;
    struct arena *arena = session_arena(session);
    if (!model->invariants.count || mishap->trouble)
        return true;
    struct value *last = step ? value_new(arena, VALUE_OBJECT) : NULL;
    if (step) {
        value_put(arena, last, "method", step->method);
        value_put(arena, last, "params", names_resolve(&view->names, arena, step->params));
        value_put(arena, last, "accepted", view->result ? &value_true : &value_false);
        value_put(arena, last, "result", view->result);
        value_put(arena, last, "error", view->error);
    }
    for (size_t i = 0; i < model->invariants.count && !mishap->trouble; i++) {
        struct answer answer;
        bool ran = script_ask(session->script, arena, model->invariants.items[i].check,
                              (const struct value *[]){view->state, session->before, last}, &answer,
                              &session->error);
        if (!ran && !answer.asserted)
            return false;
        if (!ran || (answer.count && (!answer.values[0] || answer.values[0] == &value_false)))
            *mishap = (struct mishap){TROUBLE_INVARIANT,
                                      0,
                                      mishap->accepted,
                                      i,
                                      !ran ? arena_printf(arena, "%s", session->error.message)
                                      : value_is(answer.values[1], VALUE_STRING)
                                          ? arena_copy(arena, answer.values[1]->text)
                                          : NULL,
                                      .final = true};
    }
    return true;
}

static void next_turn(struct session *session, struct mishap *mishap) {
    *mishap = (struct mishap){0};
    session->turn = !session->turn;
    script_forget(session->script);
    arena_release(session_arena(session));
}

void session_restart(struct session *session) {
    for (size_t i = 0; i < session->count; i++)
        side_stop(&session->sides[i]);
}

bool session_end(struct session *session, struct mishap *mishap) {
    const char *reset = session->script->model.reset;
    next_turn(session, mishap);
    session->before = NULL;
    if (!reset)
        session_restart(session);
    for (size_t i = 0; i < session->count; i++) {
        struct error refusal;
        session->views[i] = (struct view){0};
        if (!session->sides[i].pid)
            huddle_leave(&session->huddle);
        if (!session->sides[i].pid && !side_start(&session->sides[i], &refusal))
            return give_up(
                session, i,
                arena_printf(session_arena(session), "did not start: %s", refusal.message),
                "mend its command");
    }
    arena_release(&session->episode);
    session->used = false;
    if (reset)
        exchange(session, value_string(session_arena(session), reset), &value_empty_object, mishap,
                 session->views);
    bool ok = check_start(session, mishap) &&
              (mishap->trouble || check_accepted(session, session->views, "reset", reset)) &&
              observe(session, 0, mishap) && check_start(session, mishap) &&
              check_invariants(session, NULL, mishap);
    if (mishap->trouble)
        session_restart(session);
    return ok;
}

bool session_begin(struct session *session, struct mishap *mishap) {
    bool running = !session->used;
    for (size_t i = 0; i < session->count; i++)
        running &= session->sides[i].pid != 0;
    *mishap = (struct mishap){0};
    /* A process that the last episode has broken gets a second chance, as a new one. */
    if (!running &&
        (!session_end(session, mishap) || (mishap->trouble && !session_end(session, mishap))))
        return false;
    session->used = true;
    return true;
}

bool session_step(struct session *session, struct step step, struct mishap *mishap) {
    session->before = session->views[0].state;
    next_turn(session, mishap);
    exchange(session, step.method, step.params, mishap, session->views);
    for (size_t i = 0; i < session->count; i++) {
        struct view *view = &session->views[i];
        mishap->accepted |= (unsigned)(view->result != NULL) << i;
        view->state = NULL;
        names_bind(&view->names, &session->episode, &session->script->model, view->result,
                   step.number);
    }
    if (!mishap->trouble)
        compare_replies(session, mishap);
    return check_start(session, mishap) && observe(session, step.number, mishap) &&
           check_invariants(session, &step, mishap);
}

void session_close(struct session *session) {
    for (size_t i = 0; i < session->count; i++)
        side_close(&session->sides[i]);
    arena_release(&session->episode);
    arena_release(&session->turns[0]);
    arena_release(&session->turns[1]);
    buffer_release(&session->output);
}
