#include "model/describe.h"

#include "base/text.h"
#include "model/guards.h"
#include "model/pointer.h"

enum { SHOWN_BYTES = 2000, BRIEF_BYTES = 40, PLACE_KEYS = 3 };

static const struct {
    const char *class, *kind;
} troubles[] = {
    [TROUBLE_OUTCOME] = {"divergence", "different-outcome"},
    [TROUBLE_ERROR] = {"divergence", "different-error"},
    [TROUBLE_RESULT] = {"divergence", "different-result"},
    [TROUBLE_STATE] = {"divergence", "different-state"},
    [TROUBLE_INVARIANT] = {"check", "invariant"},
    [TROUBLE_MALFORMED] = {"check", "malformed-reply"},
    [TROUBLE_CRASH] = {"abort", "crash"},
    [TROUBLE_STALL] = {"hang", "timeout"},
    [TROUBLE_MEMORY] = {"oom", "out-of-memory"},
};

struct account {
    struct session *session;
    struct arena *arena;
    struct steps steps;
    const struct mishap *mishap;
    const char *method;
    const struct value *params;
};

static const char *inert(struct arena *arena, struct bytes text) {
    struct buffer escaped = {0};
    escape_terminal(&escaped, (struct bytes){text.data, smaller(text.size, SHOWN_BYTES)}, false);
    const char *result =
        arena_printf(arena, "%s%s", buffer_text(&escaped), text.size > SHOWN_BYTES ? "..." : "");
    buffer_release(&escaped);
    return result;
}

/* Which of the model's own conditions the last step breaks; NULL if none. */
static const char *broken_guard(const struct account *account) {
    struct session *session = account->session;
    const struct model *model = &session->script->model;
    const struct value *params =
                           names_resolve(&session->views[0].names, account->arena, account->params),
                       *entity = NULL, *actors;
    const struct action *action = NULL;
    size_t unmet;
    for (size_t i = 0; i < model->actions.count; i++)
        action = strcmp(model->actions.items[i].name, account->method) == 0
                     ? &model->actions.items[i]
                     : action;
    if (!action || !params)
        return NULL;
    const struct value *entities = guard_entities(account->arena, action, session->before),
                       *id = value_get(params, "id");
    for (size_t i = 0; action->on && i < entities->count && !entity; i++) {
        const struct value *own = entity_id(model, entities->items[i].value);
        entity = own && (id ? value_equal(id, own) : list_has(params, own))
                     ? entities->items[i].value
                     : NULL;
    }
    if (action->on && !entity)
        return id ? "with a wrong id" : NULL;
    if (guard_unmet(session, action, entity, session->before, &unmet) && unmet)
        return "in a wrong status";
    if (value_get(params, "actor") &&
        guard_actors(session, action, entity, session->before, &actors) && actors &&
        !list_has(actors, value_get(params, "actor")))
        return "by a wrong actor";
    return NULL;
}

static const char *shape_of(const struct value *value) {
    static const char *const plain[] = {"null",     "a boolean", "a number",
                                        "a string", "a list",    "an object"};
    static const char *const empty[] = {
        [VALUE_STRING] = "\"\"", [VALUE_LIST] = "[]", [VALUE_OBJECT] = "{}"};
    if (value->type == VALUE_NUMBER && (value->text.size > 15 || !number_is_integer(value->text)))
        return number_is_integer(value->text) ? "a big integer" : "a fraction";
    return value->type >= VALUE_STRING && !value->count && !value->text.size ? empty[value->type]
                                                                             : plain[value->type];
}

/* What shrinking could not take out of the arguments. */
static const char *traits_of(const struct account *account, bool *of_patch) {
    struct arena *arena = account->arena;
    const struct value *params = account->params;
    struct strings traits = {0};
    size_t place = patch_place(params);
    const struct value *patch = !params || place == SIZE_MAX ? NULL : params->items[place].value;
    *of_patch = patch && !value_equal(patch, patch_plain(arena));
    if (*of_patch)
        return arena_printf(arena, "with %s",
                            operation_trait(arena, patch->items[patch->count - 1].value));
    for (size_t i = 0; params && i < params->count; i++) {
        const char *key = inert(arena, params->items[i].key);
        if (strcmp(key, "id") != 0 && strcmp(key, "actor") != 0)
            strings_add(arena, &traits,
                        arena_printf(arena, "%s %s", key, shape_of(params->items[i].value)));
    }
    strings_sort(&traits);
    return traits.count ? arena_printf(arena, "with %s", strings_join(arena, traits, ", ")) : "";
}

/* The field that differs, without indexes, and without the keys inside what a step passed in. */
static const char *field_of(const struct account *account) {
    const struct value *path = account->mishap->difference.path;
    struct strings keys = {0};
    bool passed_in = false;
    for (size_t i = 0; path && i < path->count && keys.count < PLACE_KEYS && !passed_in; i++) {
        const struct value *key = path->items[i].value;
        if (key->type != VALUE_STRING || name_step(key, &(uint64_t){0}) ||
            value_lists(account->session->script->model.actors, key->text))
            continue;
        strings_add(account->arena, &keys, inert(account->arena, key->text));
        for (size_t s = 0; s < account->steps.count; s++)
            passed_in |= value_find(account->steps.items[s].params, key->text) != NULL;
    }
    return strings_join(account->arena, keys, ".");
}

static const char *sides_that(const struct account *account, bool accept) {
    struct strings names = {0};
    for (size_t i = 0; i < account->session->count; i++)
        if ((account->mishap->accepted >> i & 1) == accept)
            strings_add(account->arena, &names, account->session->sides[i].name);
    return arena_printf(account->arena, "%s %s%s", strings_join(account->arena, names, " and "),
                        accept ? "accept" : "refuse", plural(names.count == 1 ? 2 : 1));
}

static void word_divergence(const struct account *account, const char **key, const char **detail) {
    const struct mishap *mishap = account->mishap;
    const struct side *sides = account->session->sides;
    struct arena *arena = account->arena;
    bool of_patch = false, outcome = mishap->trouble == TROUBLE_OUTCOME;
    const char *guard = broken_guard(account),
               *traits = guard ? guard : traits_of(account, &of_patch);
    const char *request =
                   arena_printf(arena, "%s%s%s", account->method, *traits ? " " : "", traits),
               *path = difference_path(arena, &mishap->difference);
    *detail = outcome ? arena_printf(arena, "%s: %s, %s", request, sides_that(account, true),
                                     sides_that(account, false))
                      : arena_printf(arena, "%s: %s%s%s in %s, %s in %s",
                                     guard || of_patch ? request : account->method, path,
                                     *path ? " is " : "",
                                     value_print(arena, mishap->difference.values[0], BRIEF_BYTES),
                                     sides[0].name,
                                     value_print(arena, mishap->difference.values[1], BRIEF_BYTES),
                                     sides[mishap->side].name);
    /* A missing guard shows in many ways, as whatever comes after it does. */
    *key = guard     ? request
           : outcome ? *detail
                     : arena_printf(arena, "%s: %s differs in %s", request,
                                    of_patch ? (mishap->trouble == TROUBLE_ERROR ? "the error"
                                                                                 : "the document")
                                             : field_of(account),
                                    sides[mishap->side].name);
}

static void word(const struct account *account, const char **key, const char **detail) {
    const struct mishap *mishap = account->mishap;
    struct arena *arena = account->arena;
    if (mishap->trouble <= TROUBLE_STATE) {
        word_divergence(account, key, detail);
        return;
    }
    *key = mishap->trouble == TROUBLE_INVARIANT
               ? arena_printf(arena, "'%s' does not hold after %s",
                              inert(arena, bytes_of(account->session->script->model.invariants
                                                        .items[mishap->invariant]
                                                        .name)),
                              account->method)
               : arena_printf(arena, "%s at %s", account->session->sides[mishap->side].name,
                              account->method);
    *detail = mishap->detail
                  ? arena_printf(arena, "%s: %s", *key, inert(arena, bytes_of(mishap->detail)))
                  : *key;
}

static const struct value *comparison_of(const struct account *account) {
    struct arena *arena = account->arena;
    const struct mishap *mishap = account->mishap;
    struct value *comparison = value_new(arena, VALUE_OBJECT),
                 *sides = value_new(arena, VALUE_LIST);
    bool has_values = mishap->trouble == TROUBLE_STATE;
    for (size_t i = 0; i < account->session->count; i++) {
        const struct view *view = &account->session->views[i];
        struct value *side = value_new(arena, VALUE_OBJECT);
        bool garbled = mishap->trouble == TROUBLE_MALFORMED && mishap->side == i;
        value_put(arena, side, "name", value_string(arena, account->session->sides[i].name));
        value_put(arena, side, "reply",
                  value_string(
                      arena, !view->line.data ? "no reply"
                             : garbled
                                 ? inert(arena, view->line)
                                 : arena_printf(
                                       arena, "%s %s", view->result ? "accepted" : "refused",
                                       value_print(arena, view->result ? view->result : view->error,
                                                   SHOWN_BYTES))));
        if (has_values && (i == 0 || i == mishap->side))
            value_put(arena, side, "state",
                      value_string(arena, value_print(arena, mishap->difference.values[i > 0],
                                                      SHOWN_BYTES)));
        value_put(arena, sides, "", side);
    }
    if (mishap->trouble > TROUBLE_OUTCOME && mishap->trouble <= TROUBLE_STATE)
        value_put(arena, comparison, "at",
                  value_string(arena, difference_path(arena, &mishap->difference)));
    value_put(arena, comparison, "sides", sides);
    return comparison;
}

static bool regroup(const struct account *account, const char **key) {
    struct session *session = account->session;
    struct arena *arena = session_arena(session);
    struct value *finding = value_new(arena, VALUE_OBJECT),
                 *replies = value_new(arena, VALUE_OBJECT), *trace = value_new(arena, VALUE_LIST);
    struct answer answer;
    for (size_t i = 0; i < session->count; i++) {
        struct value *reply = value_new(arena, VALUE_OBJECT);
        value_put(arena, reply, "result", session->views[i].result);
        value_put(arena, reply, "error", session->views[i].error);
        value_put(arena, replies, session->sides[i].name, reply);
    }
    for (size_t i = 0; i < account->steps.count; i++) {
        struct value *step = value_new(arena, VALUE_OBJECT);
        value_put(arena, step, "method", account->steps.items[i].method);
        value_put(arena, step, "params", account->steps.items[i].params);
        value_put(arena, trace, "", step);
    }
    value_put(arena, finding, "kind", value_string(arena, troubles[account->mishap->trouble].kind));
    value_put(arena, finding, "key", value_string(arena, *key));
    value_put(arena, finding, "method", value_string(arena, account->method));
    value_put(arena, finding, "params", account->params);
    value_put(arena, finding, "at",
              value_string(arena, difference_path(arena, &account->mishap->difference)));
    value_put(arena, finding, "replies", replies);
    value_put(arena, finding, "trace", trace);
    if (!script_ask(session->script, arena, session->script->model.group,
                    (const struct value *[3]){finding}, &answer, &session->error))
        return false;
    if (value_is(answer.values[0], VALUE_STRING))
        *key = inert(account->arena, answer.values[0]->text);
    else if (answer.values[0] && answer.values[0] != &value_false)
        return error_usage(&session->error, "`group` must return a string, or nil") ||
               script_blame(session->script, session->script->model.group, &session->error);
    return true;
}

bool describe_mishap(struct session *session, struct arena *arena, struct steps steps,
                     const struct mishap *mishap, bool at_reset, struct value **fault) {
    const struct step *last = steps.count && !at_reset ? &steps.items[steps.count - 1] : NULL;
    struct account account = {session,
                              arena,
                              steps,
                              mishap,
                              last ? inert(arena, last->method->text) : "the reset",
                              last ? last->params : NULL};
    const char *key, *detail;
    word(&account, &key, &detail);
    const char *own_key = key;
    *fault = value_new(arena, VALUE_OBJECT);
    if (session->script->model.group.function && !regroup(&account, &key))
        return false;
    value_put(arena, *fault, "class", value_string(arena, troubles[mishap->trouble].class));
    value_put(arena, *fault, "kind", value_string(arena, troubles[mishap->trouble].kind));
    value_put(arena, *fault, "key", value_string(arena, key));
    value_put(arena, *fault, "grouped", key != own_key ? &value_true : NULL);
    value_put(arena, *fault, "detail", value_string(arena, detail));
    value_put(arena, *fault, "comparison", comparison_of(&account));
    if (mishap->trouble == TROUBLE_CRASH)
        value_put(arena, *fault, "wait_status",
                  value_integer(arena, session->sides[mishap->side].wait_status));
    return true;
}
