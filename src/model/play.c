#include "model/play.h"

#include "model/describe.h"

enum { MAX_FAULTS = 8, SMALLEST_MAX_BYTES = 1 << 14, PRINTED_MAX_BYTES = 1 << 15 };
enum { SHOWN_STEPS = 24, SHOWN_STEP_BYTES = 300 };

static void keep_printed(struct play *play, const struct mishap *mishap) {
    const struct log *log = &play->session->sides[mishap->side].log;
    if (mishap->trouble >= TROUBLE_MALFORMED)
        log_tail(log, log_size(log) > PRINTED_MAX_BYTES ? log_size(log) - PRINTED_MAX_BYTES : 0,
                 &play->printed);
    play->stalled |= mishap->trouble == TROUBLE_STALL;
}

static const struct value *last_steps(struct arena *arena, struct steps steps) {
    struct value *lines = value_new(arena, VALUE_LIST);
    for (size_t i = steps.count - smaller(steps.count, SHOWN_STEPS); i < steps.count; i++) {
        const char *method = value_print(arena, steps.items[i].method, SHOWN_STEP_BYTES);
        value_put(arena, lines, "",
                  value_string(arena, arena_printf(arena, "%llu. %.*s %s",
                                                   (unsigned long long)steps.items[i].number,
                                                   (int)strlen(method) - 2, method + 1,
                                                   steps.items[i].params
                                                       ? value_print(arena, steps.items[i].params,
                                                                     SHOWN_STEP_BYTES)
                                                       : "")));
    }
    return lines;
}

bool play_account(struct play *play, struct steps steps, const struct mishap *mishap, bool at_reset,
                  bool shrinking) {
    struct session *session = play->session;
    struct arena *arena = &play->arena;
    struct likeness wanted = likeness_of(mishap, steps, at_reset);
    struct value *fault;
    struct mishap again;
    bool shown = false, lasting = mishap->trouble < TROUBLE_CRASH;
    keep_printed(play, mishap);
    if (!describe_mishap(session, arena, steps, mishap, at_reset, &fault) ||
        (shrinking && !shrink(session, arena, &steps, &wanted)))
        return false;
    /* Where a process died is told by what it printed first; a stall is too dear to show again. */
    if (shrinking && lasting &&
        (!steps_show(session, &steps, &wanted, &again, &shown) ||
         (shown && !describe_mishap(session, arena, steps, &again, at_reset, &fault))))
        return false;
    const char *smallest = steps_print(arena, steps);
    if (shrinking && (shown || !lasting) && strlen(smallest) <= SMALLEST_MAX_BYTES)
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
    play_report(
        out, buffer_view(&play->printed),
        value_with_key(&play->arena, &value_empty_object, bytes_of("faults"), play->faults));
}

const struct value *play_describe(struct arena *arena, const struct model *model) {
    struct value *report = value_new(arena, VALUE_OBJECT), *actions = value_new(arena, VALUE_LIST);
    for (const struct action *action = model->actions.items; action < LIST_END(&model->actions);
         action++) {
        struct value *row = value_new(arena, VALUE_OBJECT);
        value_put(arena, row, "name", value_string(arena, action->name));
        value_put(arena, row, "hold", value_string(arena, action->hold));
        value_put(arena, row, "min_accepted", value_integer(arena, (int64_t)action->min_accepted));
        value_put(arena, actions, "", row);
    }
    value_put(arena, report, "actions", actions);
    value_put(arena, report, "invariants", value_integer(arena, (int64_t)model->invariants.count));
    return report;
}

/* Shrinking uses the session, so the trace is played anew up to each further mishap. */
bool play_trace(struct play *play, struct bytes text) {
    struct session *session = play->session;
    struct steps steps;
    struct mishap mishap;
    if (!steps_parse(&play->arena, text, &steps, &session->error))
        return false;
    for (size_t explained = 0, rounds = 0;; rounds++) {
        size_t played = 0;
        if (!session_begin(session, &mishap))
            return false;
        /* Past a few faults, only one that ends the episode or the trace is still looked into. */
        while (!mishap.final && played < steps.count &&
               (!mishap.trouble || played <= explained ||
                (play->faults && play->faults->count >= MAX_FAULTS)))
            if (!session_step(session, steps.items[played++], &mishap))
                return false;
        if (rounds && played <= explained && !mishap.final)
            mishap.trouble = TROUBLE_NONE;
        bool at_reset = !mishap.trouble, last = mishap.final || played == steps.count;
        if (at_reset && session->script->model.reset && !session_end(session, &mishap))
            return false;
        if (mishap.trouble &&
            !play_account(play, (struct steps){steps.items, played, 0}, &mishap, at_reset, true))
            return false;
        if (last)
            return true;
        explained = played;
    }
}
