#include "kinds/model/player/cause.h"

#include "base/text.h"
#include "kinds/model/player/manner.h"
#include "kinds/model/player/patch_trait.h"
#include "kinds/model/player/pointer.h"
#include "kinds/model/player/value_text.h"

#include <ctype.h>

enum { SHOWN_BYTES = 2000, BRIEF_BYTES = 40, LONG_STRING_BYTES = 32, DOCUMENT_TRIES = 8 };

const char *printable(struct arena *arena, struct bytes text) {
    struct buffer escaped = {0};
    escape_terminal(&escaped, (struct bytes){text.data, smaller(text.size, SHOWN_BYTES)}, false);
    buffer_add_text(&escaped, text.size > SHOWN_BYTES ? "..." : "");
    return arena_keep(arena, &escaped).data;
}

const char *miss_text(enum miss miss) {
    static const char *const texts[] = {[MISS_STATUS] = "in a wrong status",
                                        [MISS_ACTOR] = "by a wrong actor",
                                        [MISS_ID] = "with a wrong id",
                                        [MISS_ARGUMENT] = NULL};
    return texts[miss];
}

static const char *sides_that(const struct sighting *sighting, bool accept) {
    struct strings names = {0};
    for (size_t i = 0; i < sighting->session->count; i++)
        if ((sighting->failure->accepted >> i & 1) == accept)
            strings_add(sighting->arena, &names, sighting->session->sides[i].name);
    return arena_printf(sighting->arena, "%s %s%s", strings_join(sighting->arena, names, " and "),
                        accept ? "accept" : "refuse", plural(names.count == 1 ? 2 : 1));
}

const char *outcome_text(const struct sighting *sighting) {
    return arena_printf(sighting->arena, "%s, %s", sides_that(sighting, true),
                        sides_that(sighting, false));
}

/* Keys that are ids, actors or arguments are data, and so is all inside what a step passed in. */
const struct value *differing_field(const struct model *model, struct steps steps,
                                    const struct difference *difference) {
    const struct value *field = NULL;
    size_t depth = difference->path ? difference->path->count - difference->below_order : 0;
    for (size_t i = 0; i < depth; i++) {
        const struct value *key = difference->path->items[i].value;
        bool is_data = key->type != VALUE_STRING || name_step(key, &(uint64_t){0}) ||
                       list_has(model->actors, key),
             is_passed_in = false;
        FOR_EACH(step, steps) {
            is_data |= field && list_has(step->params, key);
            is_passed_in |= value_is_container(value_find(step->params, key->text));
        }
        field = is_data ? field : key;
        if (is_passed_in && !is_data)
            break;
    }
    return field;
}

static bool has_patch(struct steps steps) {
    return steps.count && patch_place(LIST_END(&steps)[-1].params) != SIZE_MAX;
}

uint64_t cause_digest(struct session *session, struct steps steps, const struct failure *failure) {
    if (failure->cause)
        return text_hash(bytes_of(failure->cause));
    if (failure->trouble < TROUBLE_ERROR || failure->trouble > TROUBLE_STATE)
        return 0;
    const struct difference *difference = &failure->difference;
    enum manner manner = difference_manner(difference);
    if (failure->trouble == TROUBLE_ERROR && session->script->model.errors == ERRORS_CODE)
        return mix(value_hash(difference->values[0]), value_hash(difference->values[1]));
    /* One wrong operation changes a document in any manner, and anywhere. */
    if (has_patch(steps) || manner == MANNER_PRECISION)
        return manner == MANNER_PRECISION;
    return mix(manner, value_hash(differing_field(&session->script->model, steps, difference)));
}

static const char *string_trait(struct bytes text) {
    bool is_foreign = false, has_space = false;
    for (size_t i = 0; i < text.size; i++) {
        is_foreign |= !isascii((unsigned char)text.data[i]);
        has_space |= (unsigned char)text.data[i] <= ' ';
    }
    return !text.size                      ? "empty"
           : text.size > LONG_STRING_BYTES ? "a long string"
           : is_foreign                    ? "a string beyond ASCII"
           : has_space                     ? "a string with a space or a control character"
                                           : "a string";
}

static const char *value_trait(const struct value *value) {
    switch (value->type) {
    case VALUE_NULL:
        return "null";
    case VALUE_BOOLEAN:
        return "a boolean";
    case VALUE_NUMBER:
        return number_value(value->text) < 0           ? "negative"
               : !number_is_integer(value->text)       ? "a fraction"
               : number_value(value->text) > INT32_MAX ? "a big integer"
                                                       : "a number";
    case VALUE_STRING:
        return string_trait(value->text);
    case VALUE_LIST:
        return value->count ? "a list" : "[]";
    default:
        return value->count ? "an object" : "empty";
    }
}

/* What shrinking could not take out of the arguments. */
static const char *argument_traits(const struct sighting *sighting) {
    struct arena *arena = sighting->arena;
    const struct action *action = sighting->action;
    struct strings traits = {0};
    for (size_t i = 0; sighting->params && i < sighting->params->count; i++) {
        const char *key = printable(arena, sighting->params->items[i].key);
        if (strcmp(key, action ? action->id : "id") != 0 &&
            strcmp(key, action ? action->actor : "actor") != 0)
            STRINGS_PRINTF(arena, &traits, "%s %s", key,
                           value_trait(sighting->params->items[i].value));
    }
    strings_sort(&traits);
    return traits.count ? arena_printf(arena, " with %s", strings_join(arena, traits, ", ")) : "";
}

/* Only the model knows which part of the state its patches are for, so its `args` are drawn again.
 */
static const struct value *patched_document(const struct sighting *sighting) {
    struct session *session = sighting->session;
    struct script *script = session->script;
    struct answer answer;
    script->patched = script->seen.entity = NULL;
    for (size_t i = 0; sighting->action && (sighting->entity || !sighting->action->on) &&
                       !script->patched && i < DOCUMENT_TRIES;
         i++) {
        sweep_begin(&script->sweep, i, 0, 0, false, NULL);
        if (!script_ask(script, session_arena(session), sighting->action->args,
                        (const struct value *[3]){sighting->entity, session->before}, &answer,
                        &(struct error){0}))
            break;
    }
    return script->patched;
}

static const char *status_of(const struct sighting *sighting) {
    struct strings parts = {0};
    const struct value *entity = sighting->entity;
    for (size_t i = 0; value_is(entity, VALUE_OBJECT) && i < entity->count; i++) {
        struct field field = entity->items[i];
        if (field.value->type == VALUE_STRING &&
            model_is_status(&sighting->session->script->model, field.key) &&
            !names_find(&sighting->session->views[0].names, field.value->text))
            STRINGS_PRINTF(sighting->arena, &parts, "%s %s", printable(sighting->arena, field.key),
                           value_print(sighting->arena, field.value, BRIEF_BYTES));
    }
    strings_sort(&parts);
    return parts.count ? arena_printf(sighting->arena, "%s with %s", sighting->method,
                                      strings_join(sighting->arena, parts, ", "))
                       : NULL;
}

static const char *both_values(const struct sighting *sighting) {
    const struct failure *failure = sighting->failure;
    const struct side *sides = sighting->session->sides;
    return arena_printf(sighting->arena, "%s in %s and %s in %s",
                        value_print(sighting->arena, failure->difference.values[0], BRIEF_BYTES),
                        sides[0].name,
                        value_print(sighting->arena, failure->difference.values[1], BRIEF_BYTES),
                        sides[failure->side].name);
}

static const char *difference_text(const struct sighting *sighting) {
    const struct model *model = &sighting->session->script->model;
    const struct failure *failure = sighting->failure;
    const struct value *const *values = failure->difference.values,
                              *field =
                                  differing_field(model, sighting->steps, &failure->difference),
                              *was = field ? value_find(sighting->entity, field->text) : NULL;
    const struct side *sides = sighting->session->sides;
    const char *name = field ? printable(sighting->arena, field->text) : "the value";
    enum manner manner = difference_manner(&failure->difference);
    if (failure->trouble == TROUBLE_ERROR && model->errors == ERRORS_CODE)
        return arena_printf(sighting->arena, "the code is %s", both_values(sighting));
    if (manner != MANNER_TEXT || !field || !model_is_status(model, field->text) ||
        names_find(&sighting->session->views[0].names, values[0]->text))
        return arena_printf(sighting->arena, "%s %s in %s", name, manner_texts[manner],
                            sides[failure->side].name);
    /* A status that fails to change has as many wrong values as there are ways to the action. */
    for (size_t i = 0; i < 2; i++)
        if (value_equal(values[i], was))
            return arena_printf(sighting->arena, "%s stays as it was in %s", name,
                                sides[i ? failure->side : 0].name);
    return arena_printf(sighting->arena, "%s is %s", name, both_values(sighting));
}

struct cause cause_of_divergence(const struct sighting *sighting) {
    struct arena *arena = sighting->arena;
    const struct failure *failure = sighting->failure;
    const char *other = sighting->session->sides[failure->side].name, *method = sighting->method;
    size_t place = patch_place(sighting->params);
    const struct value *patch =
        sighting->params && place != SIZE_MAX ? sighting->params->items[place].value : NULL;
    /* A condition that no side checks explains nothing. */
    const char *guard = failure->trouble <= TROUBLE_ERROR ? miss_text(sighting->miss) : NULL;
    if (guard) {
        const char *request = arena_printf(arena, "%s %s", method, guard);
        /* All methods look an id up in one way. */
        if (sighting->miss == MISS_ID && failure->trouble == TROUBLE_ERROR)
            return (struct cause){arena_printf(arena, "a wrong id: %s", difference_text(sighting)),
                                  request, method};
        /* A missing guard shows in many ways, as whatever comes after it does. */
        return (struct cause){request, request,
                              sighting->miss == MISS_STATUS ? status_of(sighting) : NULL};
    }
    if (failure->trouble > TROUBLE_ERROR &&
        difference_manner(&failure->difference) == MANNER_PRECISION)
        return (struct cause){
            arena_printf(arena, "an integer past 2^53 has other digits in %s", other), method};
    const struct value *document = patch ? patched_document(sighting) : NULL;
    /* Where any valid patch will do, the cause lies elsewhere. */
    if (patch && (!value_equal(patch, patch_plain(arena)) ||
                  (document && !patch_apply(arena, document, patch->items->value)))) {
        struct patch_trait trait = patch_trait(arena, document, patch);
        const char *request = arena_printf(arena, "%s with %s", method, trait.text);
        return (struct cause){
            arena_printf(arena, "%s: %s in %s", request,
                         failure->trouble == TROUBLE_ERROR ? "another error" : "another effect",
                         other),
            request, trait.operation};
    }
    const char *request = arena_printf(arena, "%s%s", method, argument_traits(sighting));
    return (struct cause){arena_printf(arena, "%s; %s", request,
                                       failure->trouble == TROUBLE_OUTCOME
                                           ? outcome_text(sighting)
                                           : difference_text(sighting)),
                          request, status_of(sighting)};
}
