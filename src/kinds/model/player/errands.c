#include "kinds/model/player/errands.h"

#include "base/text.h"
#include "kinds/model/http/request.h"

#include <math.h>

/* From an order, three links lead through its cart and an item to a product. */
enum { MAX_LINKS_AWAY = 3, MAX_RELATIVES = 12 };
static const double least_read_share = 0.2;

static bool is_of(const char *list, struct field link) {
    return list && bytes_equal(bytes_until(link.value->text, "."), bytes_of(list));
}

static bool names(const struct model *model, const struct value *fields,
                  const struct entity *other) {
    FOR_EACH(link, *model->links) {
        const struct value *id = is_of(other->list, *link) ? value_find(fields, link->key) : NULL;
        struct bytes key = bytes_after(link->value->text, ".");
        if (id && value_equal(id, value_find(other->value, key.data ? key : bytes_of("id"))))
            return true;
    }
    return false;
}

struct relatives {
    const struct entity *items[MAX_RELATIVES];
    size_t count;
};

static void add_relative(struct relatives *relatives, const struct entity *entity) {
    for (size_t i = 0; i < relatives->count; i++)
        if (relatives->items[i] == entity)
            return;
    if (relatives->count < MAX_RELATIVES)
        relatives->items[relatives->count++] = entity;
}

/* The nearest come first. */
static struct relatives relatives_of(const struct model *model, const struct situation *now,
                                     const struct entity *subject, const struct value *params) {
    struct relatives relatives = {0};
    FOR_EACH(entity, *now)
        if (entity->value && (entity == subject || names(model, params, entity)))
            add_relative(&relatives, entity);
    for (size_t away = 0, at = 0; away < MAX_LINKS_AWAY; away++)
        for (size_t end = relatives.count; at < end; at++)
            FOR_EACH(entity, *now)
                if (names(model, relatives.items[at]->value, entity) ||
                    names(model, entity->value, relatives.items[at]))
                    add_relative(&relatives, entity);
    return relatives;
}

static void add_errand(struct errand_list *list, struct errand errand) {
    if (list->count < MAX_ERRANDS)
        list->items[list->count++] = errand;
}

/* A read grows rarer the more often it has followed this action on this kind of entity. */
static void add_reads(struct errands *errands, struct script *script, struct relatives relatives,
                      uint64_t change) {
    const struct model *model = &script->model;
    for (size_t i = 0; i < relatives.count; i++)
        for (size_t action = 0; action < model->actions.count; action++) {
            const struct entity *entity = relatives.items[i];
            uint32_t *times = &errands->reads[mix(change, action) % READ_SLOTS];
            if (action_set_has(&entity->allowed, action) &&
                request_is_safe(bytes_of(model->actions.items[action].name)) &&
                rng_fraction(&script->rng) < fmax(least_read_share, 1 / sqrt(1 + (double)*times)))
                add_errand(&errands->if_accepted,
                           (struct errand){entity->identity, action, .times = times});
        }
}

/* The parents of the subject are left as they are. */
static bool needs_entity_of(const struct model *model, const struct action *action,
                            const struct entity *subject, const struct value *params,
                            const char *list) {
    FOR_EACH(link, *model->links)
        if (is_of(list, *link) && value_find(params, link->key) &&
            !bytes_equal(link->key, bytes_of(action->id)) && !value_find(subject->value, link->key))
            return true;
    return false;
}

static void add_renewal(struct errands *errands, struct script *script, const struct situation *now,
                        const struct entity *subject, size_t refused, const struct value *params) {
    const struct model *model = &script->model;
    struct errand chosen = {0};
    size_t met = 0;
    for (size_t i = 0; i < model->actions.count; i++) {
        const struct action *maker = &model->actions.items[i];
        if (i == refused || request_is_safe(bytes_of(maker->name)) ||
            !needs_entity_of(model, &model->actions.items[refused], subject, params, maker->makes))
            continue;
        FOR_EACH(entity, *now)
            if (action_set_has(&entity->allowed, i) && rng_one_in(&script->rng, ++met))
                chosen = (struct errand){entity->identity, i};
    }
    if (!met || rng_one_in(&script->rng, 2))
        return;
    add_errand(&errands->if_refused, chosen);
    add_errand(&errands->if_refused, (struct errand){subject->identity, refused, true});
}

void errands_foresee(struct errands *errands, struct script *script, const struct situation *now,
                     const struct entity *subject, size_t action, const struct value *params) {
    const struct model *model = &script->model;
    if (!model->links || !model_speaks_http(model) ||
        request_is_safe(bytes_of(model->actions.items[action].name)))
        return;
    add_reads(errands, script, relatives_of(model, now, subject, params),
              mix(subject->fine, action));
    add_renewal(errands, script, now, subject, action, params);
}

void errands_settle(struct errands *errands, bool accepted) {
    const struct errand_list *list = accepted ? &errands->if_accepted : &errands->if_refused;
    if (list->count)
        errands->due = *list;
    errands->if_accepted.count = errands->if_refused.count = 0;
}

void errands_forget(struct errands *errands) {
    errands->due.count = errands->if_accepted.count = errands->if_refused.count = 0;
}

const struct entity *errands_next(struct errands *errands, const struct situation *now,
                                  struct errand *errand) {
    for (struct errand_list *due = &errands->due; due->count;) {
        *errand = due->items[0];
        memmove(due->items, due->items + 1, --due->count * sizeof *due->items);
        const struct entity *entity = situation_find(now, errand->entity);
        if (!entity || !action_set_has(&entity->allowed, errand->action))
            continue;
        if (errand->times)
            ++*errand->times;
        return entity;
    }
    return NULL;
}
