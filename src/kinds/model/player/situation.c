#include "kinds/model/player/situation.h"

#include "base/text.h"
#include "kinds/model/player/guards.h"

#include <math.h>

enum { EXACT_SIZES = 4, SMALL_COUNT = 32 };

struct entity_record *entity_record(struct surveyor *surveyor, uint64_t identity) {
    struct entity_record *record = &surveyor->records[identity % RECORD_SLOTS];
    if (record->identity != identity)
        *record = (struct entity_record){identity};
    return record;
}

const struct entity *situation_find(const struct situation *situation, uint64_t identity) {
    FOR_EACH(entity, *situation)
        if (entity->identity == identity)
            return entity;
    return NULL;
}

/* A text counts by its value while its field has shown few, as a priority or a colour does. */
static uint64_t text_class(struct surveyor *surveyor, struct field field) {
    const struct model *model = &surveyor->session->script->model;
    __auto_type known = &surveyor->fields[text_hash(field.key) % FIELD_SLOTS];
    uint64_t hash = text_hash(field.value->text);
    if (known->count > FEW_VALUES || value_lists(model->actors, field.value->text) ||
        names_find(&surveyor->session->views[0].names, field.value->text))
        return field.value->text.size > 0;
    for (size_t i = 0; i < known->count; i++)
        if (known->values[i] == hash)
            return hash;
    if (known->count++ == FEW_VALUES)
        return field.value->text.size > 0;
    return known->values[known->count - 1] = hash;
}

static uint64_t size_class(double size) {
    return size < EXACT_SIZES ? (uint64_t)size : 2 + (uint64_t)log2(fmin(size, 1e6));
}

/* What guards tend to look at: flags, what is null, signs, and whether there are few or many. */
static uint64_t value_class(struct surveyor *surveyor, struct field field) {
    const struct value *value = field.value;
    uint64_t flags = 0;
    if (value->type == VALUE_STRING)
        return text_class(surveyor, field);
    if (value->type == VALUE_NUMBER)
        return *value->text.data == '-'
                   ? UINT64_MAX
                   : (uint64_t)ceil(fmin(number_value(value->text), EXACT_SIZES));
    FOR_EACH(item, *value)
        flags += item->value->type == VALUE_BOOLEAN && *item->value->text.data == 't';
    return mix(text_hash(value->text) + size_class((double)value->count), flags);
}

static bool is_described(const struct model *model, struct bytes key) {
    return !value_lists(model->mask, key) && !value_lists(model->ids, key) &&
           !bytes_equal(key, bytes_of("id"));
}

static const struct value *fields_of(const struct surveyor *surveyor, const struct entity *entity) {
    const struct value *value = entity->value ? entity->value : surveyor->session->views[0].state;
    return value_is(value, VALUE_OBJECT) ? value : &value_empty_object;
}

static void classify(struct surveyor *surveyor, struct entity *entity, uint64_t list) {
    const struct model *model = &surveyor->session->script->model;
    uint64_t status = 0, shape = 0, actions = 0;
    FOR_EACH(field, *fields_of(surveyor, entity)) {
        if (!is_described(model, field->key))
            continue;
        if (field->value->type == VALUE_STRING && model_is_status(model, field->key))
            status += mix(text_hash(field->key), text_hash(field->value->text));
        else
            shape += mix(text_hash(field->key), value_class(surveyor, *field));
    }
    for (size_t i = 0; i < model->actions.count; i++)
        if (action_set_has(&entity->allowed, i))
            actions += text_hash(bytes_of(model->actions.items[i].name));
    entity->stage = mix(list, status);
    entity->coarse = mix(entity->stage, actions);
    entity->fine = mix(entity->coarse + shape,
                       entity_record(surveyor, entity->identity)->history & surveyor->telling);
}

void entity_features(struct surveyor *surveyor, const struct entity *entity,
                     void (*visit)(void *context, uint64_t rough, uint64_t exact), void *context) {
    FOR_EACH(field, *fields_of(surveyor, entity)) {
        const struct value *value = field->value;
        if (!is_described(&surveyor->session->script->model, field->key))
            continue;
        double count =
            value->type == VALUE_NUMBER ? fabs(number_value(value->text)) : (double)value->count;
        uint64_t place = mix(entity->stage, text_hash(field->key));
        visit(
            context,
            mix(place + size_class(fmin(count, SMALL_COUNT)),
                value->type == VALUE_STRING ? value->text.size > 0 : value_class(surveyor, *field)),
            count >= 1 && count <= SMALL_COUNT ? mix(place + 1, (uint64_t)count) : 0);
    }
}

static bool add_entity(struct surveyor *surveyor, struct situation *situation,
                       const struct action *reader, struct field item, size_t index) {
    struct session *session = surveyor->session;
    const struct model *model = &session->script->model;
    const char *on = reader ? reader->on : NULL;
    const struct value *id = reader ? entity_id(model, reader, item.value) : NULL,
                       *name = id ? names_find_in(&session->views[0].names, id->text, on) : NULL;
    uint64_t list = text_hash(bytes_of(or_empty(on)));
    struct entity entity = {item.value, mix(list, id ? value_hash(name ? name : id) : index), on};
    for (size_t i = 0, unmet; i < model->actions.count; i++) {
        const struct action *action = &model->actions.items[i];
        if ((action->hold && !surveyor->include_held) ||
            strcmp(or_empty(action->on), or_empty(on)) != 0)
            continue;
        if (!guard_unmet(session, action, item.value, session->views[0].state, &unmet))
            return false;
        entity.allowed.words[i / 64] |= (uint64_t)(unmet == 0) << i % 64;
        entity.nearly_allowed.words[i / 64] |= (uint64_t)(unmet == 1) << i % 64;
    }
    classify(surveyor, &entity, list);
    *LIST_PUSH(&situation->arena, situation) = entity;
    return true;
}

bool situation_survey(struct surveyor *surveyor, struct situation *situation) {
    struct session *session = surveyor->session;
    const struct model *model = &session->script->model;
    situation->count = 0;
    if (!add_entity(surveyor, situation, NULL, (struct field){0}, 0))
        return false;
    FOR_EACH(action, model->actions) {
        if (!action->on || model_action_on(model, action->on) != action)
            continue;
        const struct value *entities =
            guard_entities(session_arena(session), action, session->views[0].state);
        for (size_t i = 0; i < entities->count; i++)
            if (!add_entity(surveyor, situation, action, entities->items[i], i))
                return false;
    }
    return true;
}
