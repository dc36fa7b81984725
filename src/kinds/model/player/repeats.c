#include "kinds/model/player/repeats.h"

#include "kinds/model/player/cause.h"
#include "kinds/model/player/pointer.h"
#include "kinds/model/player/remember.h"

enum { FRUITLESS_SHRINKS = 2, HABITUAL_DIVERGENCES = 6, DIVERGENCES_PER_AGREEMENT = 10 };
static const double share_for_rare = 0.25, share_for_frequent = 0.1;

void repeats_close(struct repeats *repeats) {
    map_release(&repeats->reported);
    arena_release(&repeats->arena);
}

static const char *identity_of(struct arena *arena, const struct value *fault) {
    const struct value *circumstance = value_get(fault, "circumstance");
    return arena_printf(arena, "%s\n%s", value_get(fault, "key")->text.data,
                        circumstance ? circumstance->text.data : "");
}

/* A key may leave out the operation, though two operations may turn out to have two causes. */
static uint64_t last_operation(struct steps steps) {
    const struct value *params = steps.count ? LIST_END(&steps)[-1].params : NULL;
    size_t place = patch_place(params);
    const struct value *patch = params && place != SIZE_MAX ? params->items[place].value : NULL;
    return patch && patch->count ? value_hash(value_get(LIST_END(patch)[-1].value, "op")) : 0;
}

struct lookalikes *repeats_meet(struct repeats *repeats, const struct value *fault,
                                struct steps steps, const struct failure *failure) {
    SCOPED(arena) arena = {0};
    const char *identity = identity_of(&arena, fault);
    uint64_t hash = mix(text_hash(bytes_of(identity)), value_hash(value_get(fault, "kind")));
    hash = mix(mix(hash, failure->accepted), last_operation(steps));
    struct lookalikes *found = NULL;
    FOR_EACH(one, repeats->lookalikes)
        found = one->hash == hash ? one : found;
    if (!found)
        *(found = LIST_PUSH(&repeats->arena, &repeats->lookalikes)) = (struct lookalikes){hash};
    found->seen++;
    found->fruitless = map_has(&repeats->reported, identity) ? FRUITLESS_SHRINKS : found->fruitless;
    return found;
}

bool repeats_worth_shrinking(const struct repeats *repeats, const struct lookalikes *lookalikes,
                             const struct session *session, const struct failure *failure) {
    if (lookalikes->fruitless < FRUITLESS_SHRINKS)
        return true;
    double share =
        lookalikes->seen > 2 * lookalikes->seen_when_shrunk ? share_for_rare : share_for_frequent;
    /* Shrinking changes nothing of a cause that the failure has come with. */
    return !failure->cause && !session_is_costly(session) &&
           (double)repeats->shrinking_requests < share * (double)session->requests;
}

bool repeats_is_news(struct repeats *repeats, struct lookalikes *lookalikes,
                     const struct value *fault) {
    SCOPED(arena) arena = {0};
    bool news = map_add(&repeats->reported, identity_of(&arena, fault));
    lookalikes->fruitless = news ? 0 : lookalikes->fruitless + 1;
    lookalikes->seen_when_shrunk = lookalikes->seen;
    return news;
}

/* Whether the model's guards would tell the two states apart. */
static bool steers(struct session *session, size_t side, const struct value *field) {
    const struct model *model = &session->script->model;
    const struct value *other = session->views[side].state;
    if (!other)
        return rule_is_given(model->observe) || model_is_status(model, field->text);
    return guards_digest(session, session->views[0].state) !=
           guards_digest(session, remembered_state(session, other));
}

void repeats_note_step(struct repeats *repeats, struct session *session, size_t action,
                       struct steps steps, const struct failure *failure) {
    const struct model *model = &session->script->model;
    struct habit *habit = &repeats->habits[action];
    if (!session_accepted(session, failure))
        return;
    bool differs = !failure->cause &&
                   (failure->trouble == TROUBLE_RESULT || failure->trouble == TROUBLE_STATE);
    const struct value *field =
        differs ? differing_field(model, steps, &failure->difference) : NULL;
    if (!field) {
        habit->agreed += !habit->field || !list_has(LIST_END(&steps)[-1].mask, habit->field);
        return;
    }
    if (!value_equal(field, habit->field) && habit->diverged >= HABITUAL_DIVERGENCES)
        return;
    if (!value_equal(field, habit->field))
        *habit = (struct habit){value_copy(&repeats->arena, field), 0, habit->agreed};
    habit->diverged++;
    habit->steers |=
        list_has(model->ids, field) || (failure->final && steers(session, failure->side, field));
}

const struct value *repeats_mask(const struct repeats *repeats, struct arena *arena,
                                 const struct model *model) {
    struct value *mask = value_new(arena, VALUE_LIST);
    for (size_t i = 0; i < model->actions.count; i++) {
        const struct habit *habit = &repeats->habits[i];
        if (habit->diverged >= HABITUAL_DIVERGENCES && !habit->steers &&
            habit->diverged >= DIVERGENCES_PER_AGREEMENT * habit->agreed &&
            !list_has(mask, habit->field))
            value_put(arena, mask, "", habit->field);
    }
    return mask->count ? mask : NULL;
}
