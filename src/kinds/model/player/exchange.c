#include "kinds/model/player/exchange.h"

#include "base/text.h"
#include "base/units.h"
#include "kinds/model/http/service.h"
#include "kinds/model/player/value_text.h"

enum { WATCH_EVERY = 1024, SHOWN_BYTES = 300, OUTPUT_BYTES = 2000 };

static const char http_fix[] =
    "it has to serve plain HTTP on 127.0.0.1, at the port in $PORT; {port} in its command stands "
    "for that too";

bool exchange_give_up(struct session *session, size_t side, const char *what, const char *fix) {
    side_read_log(&session->sides[side], OUTPUT_BYTES, &session->output);
    return error_refuse(&session->error, fix, "the implementation %s %s", session->sides[side].name,
                        what);
}

bool exchange_start(struct session *session) {
    struct arena *arena = session_arena(session);
    for (size_t i = 0; i < session->count; i++) {
        struct error refusal;
        if (session->sides[i].pid)
            continue;
        pinning_release(&session->pinning);
        if (!session->service && !side_start(&session->sides[i], &refusal))
            return exchange_give_up(session, i,
                                    arena_printf(arena, "did not start: %s", refusal.message),
                                    "fix its command");
    }
    if (!session->service)
        return true;
    size_t side;
    const char *why = service_start(session->service, arena, session->limits, &side);
    service_new_episode(session->service);
    return !why || exchange_give_up(session, side, why, http_fix);
}

/* NULL if the line is a proper reply to request `id`. */
static const char *read_reply(struct arena *arena, struct bytes line, uint64_t id,
                              struct view *view) {
    const char *why = NULL;
    view->line = arena_bytes(arena, line);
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

/* `malformed` gets why a side's reply is none. Such a side is stopped, as a silent one is. */
static void exchange_lines(struct session *session, const struct value *method,
                           const struct value *const *params, struct view *views,
                           const char **malformed) {
    for (size_t i = 0; i < session->count; i++) {
        buffer_truncate(&session->sides[i].request, 0);
        step_write(&session->sides[i].request, (struct step){session->requests, method, params[i]});
    }
    sides_exchange(session->sides, session->count, session->limits);
    for (size_t i = 0; i < session->count; i++) {
        struct side *side = &session->sides[i];
        if (side->line.data)
            malformed[i] =
                read_reply(session_arena(session), side->line, session->requests, &views[i]);
        else if (side->silence == SILENCE_ENDLESS)
            malformed[i] = "it is longer than 16 MiB";
        side->has_replied |= side->line.data && !malformed[i];
        if (malformed[i])
            side_stop(side);
    }
}

/* A fault of the base is not the change's, so it only ends the episode. */
static void find_silence(struct session *session, const struct view *views,
                         const char *const *malformed, struct failure *failure) {
    static const enum trouble troubles[] = {[SILENCE_DEATH] = TROUBLE_CRASH,
                                            [SILENCE_STALL] = TROUBLE_STALL,
                                            [SILENCE_MEMORY] = TROUBLE_MEMORY};
    for (size_t i = session->count; i-- > 0;) {
        const struct side *side = &session->sides[i];
        if (!malformed[i] && (views[i].result || views[i].error))
            continue;
        failure->final = true;
        session->views[i].line = views[i].line;
        if (side->role == SIDE_OWN)
            *failure =
                (struct failure){malformed[i] ? TROUBLE_MALFORMED : troubles[side->silence], i,
                                 failure->accepted, .detail = malformed[i], .final = true};
    }
}

void exchange(struct session *session, struct step step, bool is_observation,
              struct failure *failure, struct view *views) {
    const struct value *params[MAX_SIDES] = {0};
    const char *malformed[MAX_SIDES] = {0};
    bool warm = true;
    session->requests++;
    for (size_t i = 0; i < session->count; i++) {
        if (session->requests % WATCH_EVERY == 0)
            side_watch(&session->sides[i], session->limits);
        warm &= session->sides[i].has_replied;
        params[i] = names_resolve(&session->views[i].names, session_arena(session), step.params);
        views[i].result = views[i].error = NULL;
        views[i].line = (struct bytes){0};
        views[i].status = 0;
    }
    double started = now();
    if (session->waiting_since)
        *session->waiting_since = warm ? started : 0;
    if (session->service)
        service_exchange(session->service, session_arena(session), step, params, session->limits,
                         !is_observation, views, malformed);
    else
        exchange_lines(session, step.method, params, views, malformed);
    if (session->waiting_since)
        *session->waiting_since = 0;
    enum trouble before = failure->trouble;
    find_silence(session, views, malformed, failure);
    pinning_update(&session->pinning, session->sides, session->count);
    if (warm && failure->trouble == before)
        session->slowest = fmax(session->slowest, now() - started);
}

bool exchange_check_start(struct session *session, const struct failure *failure) {
    const struct model *model = &session->script->model;
    const struct side *side = &session->sides[failure->side];
    struct arena *arena = session_arena(session);
    /* Where a step is the first request, that step may be to blame. */
    bool after_step = session->used && !model->reset && !rule_is_given(model->observe) &&
                      !rule_is_given(model->setup) &&
                      !(session->service && failure->trouble == TROUBLE_MALFORMED);
    if (failure->trouble < TROUBLE_MALFORMED || side->has_replied || after_step)
        return true;
    const char *what = failure->trouble == TROUBLE_CRASH ? describe_ending(arena, side->wait_status)
                       : failure->trouble == TROUBLE_STALL ? "stalled"
                                                           : "used too much memory";
    what = arena_printf(arena, "%s before its first reply", what);
    if (failure->trouble == TROUBLE_MALFORMED)
        what = arena_printf(arena, "began with a malformed reply (%s)%s%.*s", failure->detail,
                            session->views[failure->side].line.size ? ": " : "", SHOWN_BYTES,
                            or_empty(session->views[failure->side].line.data));
    return exchange_give_up(
        session, failure->side, what,
        session->service ? http_fix
                         : "it has to answer each line on stdin with one line of JSON-RPC on "
                           "stdout, and flush it; other output belongs on stderr");
}
