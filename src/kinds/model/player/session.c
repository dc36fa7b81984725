#include "kinds/model/player/session.h"

#include "kinds/model/http/service.h"
#include "kinds/model/player/calls.h"
#include "kinds/model/player/exchange.h"
#include "kinds/model/player/replies.h"

/* Only side 0 is checked, since all agree. An invariant that returns nothing holds, but one that
 * returns nil does not. */
static bool check_invariants(struct session *session, const struct step *step,
                             struct failure *failure) {
    const struct model *model = &session->script->model;
    const struct view *view = session->views;
    struct arena *arena = session_arena(session);
    if (!model->invariants.count || failure->trouble)
        return true;
    const struct value *last = NULL;
    if (step)
        last = OBJECT(arena, {"method", step->method},
                      {"params", names_resolve(&view->names, arena, step->params)},
                      {"accepted", view->result ? &value_true : &value_false},
                      {"result", view->result}, {"error", view->error},
                      {"status", view->status ? value_integer(arena, view->status) : NULL});
    for (size_t i = 0; i < model->invariants.count && !failure->trouble; i++) {
        struct answer answer;
        bool ran = script_ask(session->script, arena, model->invariants.items[i].check,
                              (const struct value *[]){view->state, session->before, last}, &answer,
                              &session->error);
        if (!ran && !answer.asserted)
            return false;
        session->script->is_at_fault = false;
        if (ran && (!answer.count || (answer.values[0] && answer.values[0] != &value_false)))
            continue;
        *failure = (struct failure){TROUBLE_INVARIANT, 0, failure->accepted, i, .final = true};
        if (!ran || value_is(answer.values[1], VALUE_STRING))
            failure->detail =
                arena_copy(arena, ran ? answer.values[1]->text : bytes_of(session->error.message));
    }
    return true;
}

static void next_turn(struct session *session, struct failure *failure) {
    *failure = (struct failure){0};
    session->turn = !session->turn;
    script_forget(session->script);
    arena_release(session_arena(session));
}

void session_restart(struct session *session) {
    for (size_t i = 0; i < session->count; i++)
        side_stop(&session->sides[i]);
}

bool session_end(struct session *session, struct failure *failure) {
    next_turn(session, failure);
    const struct value *reset = value_string(session_arena(session), session->script->model.reset);
    session->before = session->remembered = session->mask = NULL;
    session->script->seen = (struct seen){&session->script->model, &session->views[0].names};
    if (!reset && !session->warm)
        session_restart(session);
    memset(session->views, 0, sizeof session->views);
    if (!exchange_start(session))
        return false;
    arena_release(&session->episode);
    session->used = false;
    if (reset)
        exchange(session, (struct step){0, reset, &value_empty_object}, false, failure,
                 session->views);
    bool ok =
        exchange_check_start(session, failure) &&
        (failure->trouble || replies_expect_accepted(session, session->views, "reset", reset)) &&
        calls_set_up(session, failure) && calls_observe(session, 0, failure) &&
        exchange_check_start(session, failure) && check_invariants(session, NULL, failure);
    if (failure->trouble)
        session_restart(session);
    return ok;
}

bool session_begin(struct session *session, struct failure *failure) {
    bool running = !session->used;
    for (size_t i = 0; i < session->count; i++)
        running &= session->sides[i].pid != 0;
    *failure = (struct failure){0};
    /* A process that the last episode has broken gets a second chance, as a new one. */
    if (!running &&
        (!session_end(session, failure) || (failure->trouble && !session_end(session, failure))))
        return false;
    session->used = true;
    return true;
}

bool session_step(struct session *session, struct step step, struct failure *failure) {
    session->before = session->views[0].state;
    next_turn(session, failure);
    session->mask = step.mask;
    replies_get(session, step, failure);
    return exchange_check_start(session, failure) && calls_observe(session, step.number, failure) &&
           check_invariants(session, &step, failure);
}

void session_close(struct session *session) {
    for (size_t i = 0; i < session->count; i++)
        side_close(&session->sides[i]);
    if (session->service)
        service_close(session->service);
    arena_release(&session->episode);
    arena_release(&session->turns[0]);
    arena_release(&session->turns[1]);
    buffer_release(&session->output);
}
