#include "kinds/model/player/model.h"

#include "base/text.h"

const struct action *model_action(const struct model *model, struct bytes name) {
    FOR_EACH(action, model->actions)
        if (bytes_equal(bytes_of(action->name), name))
            return action;
    return NULL;
}

const struct action *model_action_on(const struct model *model, const char *list) {
    FOR_EACH(action, model->actions)
        if (action->on && text_equal(action->on, list))
            return action;
    return NULL;
}

bool model_remembers(const struct model *model, const char *list) {
    FOR_EACH(action, model->actions)
        if (action->makes && text_equal(action->makes, list))
            return true;
    return false;
}

bool model_is_status(const struct model *model, struct bytes key) {
    static const char *const usual[] = {"status", "state", "phase", "stage"};
    FOR_EACH(action, model->actions)
        if (value_find(action->when.constant, key))
            return true;
    for (size_t i = 0; i < LENGTH(usual); i++)
        if (bytes_equal(key, bytes_of(usual[i])))
            return true;
    return false;
}

static const char *first_of(const char *one, const char *other) {
    return one ? one : other;
}

void model_complete(struct model *model) {
    FOR_EACH(action, model->actions)
        FOR_EACH(other, model->actions)
            if (action->on && text_equal(action->on, first_of(other->on, other->makes)))
                action->key = first_of(action->key, other->key);
    FOR_EACH(action, model->actions) {
        action->id = first_of(action->id, first_of(model->id, "id"));
        action->actor = first_of(action->actor, first_of(model->actor, "actor"));
        action->key = first_of(action->key, model->key);
    }
}
