#include "kinds/model/http/judge.h"

#include "base/text.h"
#include "kinds/model/http/changes.h"
#include "kinds/model/http/reply_check.h"
#include "kinds/model/player/value_text.h"

enum { BRIEF_BYTES = 60, KEY_VALUE_BYTES = 200 };

/* One step that is being judged. */
struct hearing {
    struct judge *judge;
    struct arena *arena;
    const char *method;
    const struct value *params;
    const struct view *views;
    struct failure *failure;
};

static const struct reply *reply_of(const struct hearing *hearing, size_t side) {
    return &hearing->judge->connections[side].reply;
}

/* False if the episode has shown `once` before. */
static bool report(const struct hearing *hearing, const char *once, enum trouble trouble,
                   size_t side, const char *cause, const char *detail) {
    struct failure *failure = hearing->failure;
    if (!map_add(&hearing->judge->shown, arena_printf(hearing->arena, "%zu %s", side, once)))
        return false;
    failure->trouble = trouble;
    failure->side = side;
    failure->cause = cause;
    failure->detail = detail;
    return true;
}

const char *judge_logged_cause(const struct judge *judge, struct arena *arena, size_t index) {
    const struct side *side = &judge->sides[index];
    SCOPED(buffer) log = {0};
    log_tail(&side->log, judge->logged[index], &log);
    return traceback_cause(arena, side->root, buffer_view(&log));
}

static void find_server_error(const struct hearing *hearing, size_t side) {
    const struct reply *reply = reply_of(hearing, side);
    struct arena *arena = hearing->arena;
    if (!reply_is_server_error(reply))
        return;
    const char *why = judge_logged_cause(hearing->judge, arena, side);
    if (!why)
        why = message_cause(arena, value_get(hearing->views[side].error, "body"), hearing->params);
    const char *what = reply->status >= 500 ? arena_printf(arena, "answers %ld", reply->status)
                                            : "closes the connection without a whole reply",
               *cause = arena_printf(arena, "%s: %s %s%s%s", hearing->method,
                                     hearing->judge->sides[side].name, what, *why ? ": " : "", why);
    report(hearing, cause, TROUBLE_SERVER_ERROR, side, cause, cause);
}

/* A broken entity is blamed on the first reply that has it. */
static void find_violation(const struct hearing *hearing, size_t side) {
    const struct judge *judge = hearing->judge;
    const struct reply *reply = reply_of(hearing, side);
    const struct operation *operation =
        judge->api ? openapi_operation(judge->api, bytes_of(hearing->method)) : NULL;
    struct arena *arena = hearing->arena;
    if (!operation || reply->result != CURLE_OK || reply->status >= 500 ||
        judge->connections[side].request->leaves_route)
        return;
    struct violations all = reply_violations(arena, judge->api, operation, reply);
    FOR_EACH(one, all) {
        const char *field = strrchr(one->place, '.') ? strrchr(one->place, '.') + 1 : one->place,
                   *cause = arena_printf(arena, "%s: in the %ld of %s, %s %s", hearing->method,
                                         reply->status, judge->sides[side].name,
                                         *one->place ? one->place : "the body", one->breach),
                   *detail = one->value ? arena_printf(arena, "%s: %s", cause,
                                                       value_print(arena, one->value, BRIEF_BYTES))
                                        : cause;
        bool is_new =
            !one->owner ||
            map_add(&hearing->judge->shown,
                    arena_printf(arena, "%zu %s %s %s", side, field, one->breach,
                                 value_print(arena, value_get(one->owner, "id"), KEY_VALUE_BYTES)));
        if (is_new && report(hearing, cause, TROUBLE_SCHEMA, side, cause, detail))
            return;
    }
}

static struct comparison comparison_of(const struct hearing *hearing, size_t a, size_t b) {
    return (struct comparison){hearing->arena,
                               hearing->judge->model,
                               {&hearing->views[a].names, &hearing->views[b].names}};
}

static const char *brief(struct arena *arena, const struct value *value, size_t most) {
    return value ? value_print(arena, value, most) : "absent";
}

/* A field that is added or removed is one change wherever it shows. One with another value is
 * blamed on the first reply that has those two values. */
static bool report_change(const struct hearing *hearing, enum trouble trouble, size_t side,
                          const struct reply_change *change) {
    const struct side *sides = hearing->judge->sides;
    const struct value *const *values = change->difference.values;
    struct arena *arena = hearing->arena;
    bool of_shape = change->kind == CHANGE_NEW || change->kind == CHANGE_GONE;
    const char *place = *change->place ? change->place : "the body",
               *words = change_words(change->kind),
               *cause = of_shape ? arena_printf(arena, "%s %s, against %s", change->field, words,
                                                sides[side].name)
                                 : arena_printf(arena, "%s: %s %s in %s", hearing->method, place,
                                                words, sides[side].name),
               *detail =
                   arena_printf(arena, "%s: %s %s: %s in %s, %s in %s", hearing->method, place,
                                words, brief(arena, values[0], BRIEF_BYTES), sides[0].name,
                                brief(arena, values[1], BRIEF_BYTES), sides[side].name);
    if (!of_shape && change->kind <= CHANGE_VALUE &&
        !map_add(&hearing->judge->shown, arena_printf(arena, "%zu %s %s %s", side, change->field,
                                                      brief(arena, values[0], KEY_VALUE_BYTES),
                                                      brief(arena, values[1], KEY_VALUE_BYTES))))
        return false;
    if (!report(hearing, cause, trouble, side, cause, detail))
        return false;
    hearing->failure->difference = change->difference;
    return true;
}

/* `values` has one for each side, which is NULL where there is nothing to compare. */
static void find_change(const struct hearing *hearing, enum trouble trouble,
                        const struct value *const *values) {
    struct judge *judge = hearing->judge;
    const char *label = arena_printf(hearing->arena, "%s %d", hearing->method, trouble);
    for (size_t i = 1; i < judge->count; i++)
        if (judge->sides[i].role == SIDE_TWIN && values[i - 1] && values[i]) {
            struct comparison twins = comparison_of(hearing, i - 1, i);
            changes_learn(&twins, &judge->noise, label, values[i - 1], values[i]);
        }
    for (size_t i = 1; i < judge->count && values[0]; i++) {
        struct comparison comparison = comparison_of(hearing, 0, i);
        struct reply_changes all = {0};
        if (judge->sides[i].role != SIDE_TWIN && values[i])
            all = changes_find(&comparison, &judge->noise, label, values[0], values[i]);
        for (size_t k = 0; k < all.count && !hearing->failure->trouble; k++)
            report_change(hearing, trouble, i, &all.items[k]);
    }
}

static void find_other_status(const struct hearing *hearing, size_t side) {
    const struct view *ours = hearing->views, *theirs = &hearing->views[side];
    const struct side *sides = hearing->judge->sides;
    struct arena *arena = hearing->arena;
    enum trouble trouble = !ours->result != !theirs->result ? TROUBLE_OUTCOME
                           : ours->result                   ? TROUBLE_RESULT
                                                            : TROUBLE_ERROR;
    if (ours->status == theirs->status ||
        (trouble == TROUBLE_ERROR && hearing->judge->model->errors == ERRORS_NONE))
        return;
    const char *cause = arena_printf(arena, "%s: %s answers %d, %s answers %d", hearing->method,
                                     sides[0].name, ours->status, sides[side].name, theirs->status);
    if (report(hearing, cause, trouble, side, cause, cause))
        hearing->failure->difference = (struct difference){
            {value_integer(arena, ours->status), value_integer(arena, theirs->status)}};
}

static void compare_sides(const struct hearing *hearing) {
    const struct judge *judge = hearing->judge;
    const struct view *views = hearing->views;
    const struct value *results[MAX_SIDES] = {0}, *errors[MAX_SIDES] = {0};
    bool comparable = true, alike = true;
    for (size_t i = 0; i < judge->count; i++) {
        bool failed = reply_is_server_error(reply_of(hearing, i));
        comparable &= !failed &&
                      (judge->sides[i].role != SIDE_TWIN || views[i].status == views[i - 1].status);
        alike &= !views[i].result == !views->result &&
                 failed == reply_is_server_error(reply_of(hearing, 0));
        results[i] = views[i].result;
        errors[i] = judge->model->errors == ERRORS_TEXT && views[i].status == views->status
                        ? value_get(views[i].error, "body")
                        : NULL;
    }
    hearing->failure->final = !alike && !request_is_safe(bytes_of(hearing->method));
    for (size_t i = 1; comparable && i < judge->count && !hearing->failure->trouble; i++)
        if (judge->sides[i].role != SIDE_TWIN)
            find_other_status(hearing, i);
    if (comparable) {
        find_change(hearing, TROUBLE_RESULT, results);
        find_change(hearing, TROUBLE_ERROR, errors);
    }
}

void judge_replies(struct judge *judge, struct arena *arena, struct step step,
                   const struct view *views, struct failure *failure) {
    struct hearing hearing = {judge,       arena, arena_copy(arena, step.method->text),
                              step.params, views, failure};
    for (size_t i = 0; i < judge->count; i++)
        if (!judge->connections[i].request)
            return;
    for (size_t i = 0; i < judge->count && !failure->trouble; i++) {
        if (judge->sides[i].role == SIDE_OWN)
            find_server_error(&hearing, i);
        if (judge->sides[i].role == SIDE_OWN && !failure->trouble)
            find_violation(&hearing, i);
    }
    if (judge->count > 1)
        compare_sides(&hearing);
}

void judge_states(struct judge *judge, struct arena *arena, const struct view *views,
                  struct failure *failure) {
    const struct value *states[MAX_SIDES] = {0};
    for (size_t i = 0; i < judge->count; i++)
        states[i] = views[i].state;
    find_change(&(struct hearing){judge, arena, "the state", NULL, views, failure}, TROUBLE_STATE,
                states);
}
