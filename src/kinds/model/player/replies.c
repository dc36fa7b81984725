#include "kinds/model/player/replies.h"

#include "kinds/model/http/service.h"
#include "kinds/model/player/exchange.h"
#include "kinds/model/player/remember.h"
#include "kinds/model/player/value_text.h"

enum { SHOWN_BYTES = 300 };

bool replies_expect_accepted(struct session *session, const struct view *views, const char *key,
                             const struct value *method) {
    struct arena *arena = session_arena(session);
    for (size_t i = 0; i < session->count; i++)
        if (views[i].error)
            return exchange_give_up(
                session, i,
                arena_printf(arena, "refused %s: %s", arena_copy(arena, method->text),
                             value_print(arena, views[i].error, SHOWN_BYTES)),
                arena_printf(arena, "let it accept that method, or fix `%s` in the model", key));
    return true;
}

struct comparison replies_comparison(struct session *session, size_t side) {
    return (struct comparison){session_arena(session),
                               &session->script->model,
                               {&session->views[0].names, &session->views[side].names},
                               session->mask};
}

static const struct value *compared_part(struct session *session, const struct value *error) {
    int errors = session->script->model.errors;
    const struct value *code = value_get(error, "code");
    return errors == ERRORS_TEXT
               ? error
               : OBJECT(session_arena(session), {"code", errors == ERRORS_CODE ? code : NULL});
}

static void compare_replies(struct session *session, struct failure *failure) {
    const struct view *first = session->views;
    for (size_t i = 1; i < session->count && !failure->trouble; i++) {
        const struct view *other = &session->views[i];
        struct comparison comparison = replies_comparison(session, i);
        if (!first->result != !other->result)
            failure->trouble = TROUBLE_OUTCOME;
        else if (first->result &&
                 difference_find(&comparison, first->result, other->result, &failure->difference))
            failure->trouble = TROUBLE_RESULT;
        else if (first->error &&
                 difference_find(&comparison, compared_part(session, first->error),
                                 compared_part(session, other->error), &failure->difference))
            failure->trouble = TROUBLE_ERROR;
        failure->side = failure->trouble ? i : 0;
    }
    /* Without a state to compare, nothing shows that they are still alike. */
    failure->final = failure->trouble && !rule_is_given(session->script->model.observe);
}

void replies_get(struct session *session, struct step step, struct failure *failure) {
    const struct model *model = &session->script->model;
    failure->accepted = 0;
    exchange(session, step, false, failure, session->views);
    remember_step(session, step);
    for (size_t i = 0; i < session->count; i++) {
        struct view *view = &session->views[i];
        failure->accepted |= (unsigned)(view->result != NULL) << i;
        view->state = NULL;
        names_bind(&view->names, &session->episode, model, view->result, step.number);
    }
    seen_add(&session->script->seen, &session->episode, session->views[0].result);
    if (session->service && !failure->final && step.number)
        judge_replies(&session->service->judge, session_arena(session), step, session->views,
                      failure);
    else if (!session->service && !failure->final)
        compare_replies(session, failure);
}
