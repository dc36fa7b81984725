#include "kinds/model/player/play.h"

#include "kinds/model/http/service.h"
#include "kinds/model/player/describe.h"
#include "kinds/model/player/shrink_service.h"
#include "kinds/model/player/value_text.h"

enum { MAX_FAULTS = 8, SMALLEST_MAX_BYTES = 1 << 14, PRINTED_MAX_BYTES = 1 << 15 };
enum { SHOWN_STEPS = 24, SHOWN_STEP_BYTES = 300 };

static const struct value *last_steps(struct arena *arena, struct steps steps) {
    struct value *lines = value_new(arena, VALUE_LIST);
    for (size_t i = steps.count - smaller(steps.count, SHOWN_STEPS); i < steps.count; i++) {
        struct step step = steps.items[i];
        const char *method = value_print(arena, step.method, SHOWN_STEP_BYTES),
                   *params = step.params ? value_print(arena, step.params, SHOWN_STEP_BYTES) : "";
        const char *line = arena_printf(arena, "%llu. %.*s %s", (unsigned long long)step.number,
                                        (int)strlen(method) - 2, method + 1, params);
        value_put(arena, lines, "", value_string(arena, line));
    }
    return lines;
}

static bool describe_with_script(struct session *session, struct arena *arena, struct steps steps,
                                 const struct failure *failure, bool at_reset,
                                 struct value **fault) {
    if (!describe_failure(session, arena, steps, failure, at_reset, fault))
        return false;
    if (session->service)
        value_put(arena, *fault, "requests",
                  value_string(arena, service_script(session->service, arena)));
    return true;
}

/* A crash is located by what it printed first, and a stall takes too long to show again. */
static bool shrink_and_show(struct session *session, struct arena *arena, struct likeness *wanted,
                            struct shrinking *small) {
    if (session->service)
        return shrink_on_servers(session, arena, wanted, small);
    return shrink(session, arena, &small->steps, wanted) &&
           (wanted->trouble >= TROUBLE_CRASH ||
            steps_show(session, &small->steps, wanted, &small->failure, &small->shown));
}

bool play_add_fault(struct play *play, struct steps steps, const struct failure *failure,
                    bool at_reset, bool shrinking) {
    struct session *session = play->session;
    struct arena *arena = &play->arena;
    struct likeness wanted = likeness_of(session, failure, steps, at_reset);
    struct value *fault;
    struct shrinking small = {steps, *failure};
    bool lasting = failure->trouble < TROUBLE_CRASH;
    if (failure->trouble >= TROUBLE_MALFORMED)
        side_read_log(&session->sides[failure->side], PRINTED_MAX_BYTES, &play->printed);
    play->stalled |= failure->trouble == TROUBLE_STALL;
    if (!describe_with_script(session, arena, steps, failure, at_reset, &fault))
        return false;
    /* Only the trace as it was given has the key that an earlier version gave it. */
    const struct value *coarse_key = value_get(fault, "coarse_key");
    if (shrinking && !shrink_and_show(session, arena, &wanted, &small))
        return false;
    if (small.is_noise)
        return true;
    steps = small.steps;
    if (small.shown &&
        !describe_with_script(session, arena, steps, &small.failure, at_reset, &fault))
        return false;
    if (coarse_key && value_get(fault, "coarse_key"))
        fault = (struct value *)value_with_key(arena, fault, bytes_of("coarse_key"), coarse_key);
    const char *smallest = steps_print(arena, steps);
    if (shrinking && (small.shown || !lasting) && strlen(smallest) <= SMALLEST_MAX_BYTES)
        value_put(arena, fault, "smallest", value_string(arena, smallest));
    value_put(arena, fault, "trace", last_steps(arena, steps));
    play->faults = play->faults ? play->faults : value_new(arena, VALUE_LIST);
    for (size_t i = 0; i < play->faults->count; i++)
        if (value_equal(value_get(play->faults->items[i].value, "key"), value_get(fault, "key")))
            return true;
    value_put(arena, play->faults, "", fault);
    return true;
}

void play_report(struct buffer *out, struct bytes printed, const struct value *report) {
    buffer_add(out, printed);
    buffer_add_text(out, "\n" MODEL_TAG);
    value_write(out, report);
    buffer_add_text(out, "\n");
}

void play_report_faults(struct play *play, struct buffer *out) {
    play_report(out, buffer_view(&play->printed), OBJECT(&play->arena, {"faults", play->faults}));
}

const struct value *play_describe(struct arena *arena, const struct session *session) {
    const struct model *model = &session->script->model;
    struct value *actions = value_new(arena, VALUE_LIST);
    FOR_EACH(action, model->actions)
        value_put(arena, actions, "",
                  OBJECT(arena, {"name", .text = action->name}, {"hold", .text = action->hold},
                         {"min_accepted", value_integer(arena, (int64_t)action->min_accepted)}));
    return OBJECT(
        arena, {"actions", actions},
        {"invariants", value_integer(arena, (int64_t)model->invariants.count)},
        {"http", session->service ? &value_true : NULL},
        {"note", .text = session->service ? service_note(session->service, arena) : NULL});
}

/* A trace that was kept for an earlier model must not send what this one holds, or lacks. */
static struct steps still_in_model(const struct model *model, struct steps steps) {
    size_t count = 0;
    for (const struct action *action;
         count < steps.count && (action = step_action(model, steps.items[count])) && !action->hold;)
        count++;
    return (struct steps){steps.items, count, 0};
}

/* Shrinking uses the session, so the trace is played anew up to each further failure. */
bool play_trace(struct play *play, struct bytes text) {
    struct session *session = play->session;
    struct steps steps;
    struct failure failure;
    if (!steps_parse(&play->arena, text, &steps, &session->error))
        return false;
    if (steps.count && LIST_END(&steps)[-1].reaches)
        steps = still_in_model(&session->script->model, steps);
    FOR_EACH(step, steps)
        step->reaches = NULL;
    for (size_t explained = 0, rounds = 0;; rounds++) {
        size_t played = 0;
        if (!session_begin(session, &failure))
            return false;
        /* Past a few faults, only one that ends the episode or the trace is still looked into. */
        while (!failure.final && played < steps.count &&
               (!failure.trouble || played <= explained ||
                (play->faults && play->faults->count >= MAX_FAULTS)))
            if (!session_step(session, steps.items[played++], &failure))
                return false;
        if (rounds && played <= explained && !failure.final)
            failure.trouble = TROUBLE_NONE;
        bool at_reset = !failure.trouble, last = failure.final || played == steps.count;
        if (at_reset && session->script->model.reset && !session_end(session, &failure))
            return false;
        if (failure.trouble &&
            !play_add_fault(play, (struct steps){steps.items, played, 0}, &failure, at_reset, true))
            return false;
        if (last)
            return true;
        explained = played;
    }
}
