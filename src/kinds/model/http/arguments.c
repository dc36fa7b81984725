#include "kinds/model/http/arguments.h"

#include "base/text.h"
#include "kinds/model/http/request.h"
#include "kinds/model/http/schema_check.h"

#include <strings.h>

struct field operation_body(const struct openapi *api, const struct operation *operation) {
    const struct value *content = value_items(
        value_get(openapi_follow(api, value_get(operation->definition, "requestBody")), "content"));
    FOR_EACH(entry, *content)
        if (bytes_start(entry->key, "application/json") &&
            !bytes_start(entry->key, "application/json-"))
            return *entry;
    FOR_EACH(entry, *content)
        if (media_type_is_json(entry->key))
            return *entry;
    return content->count ? *content->items : (struct field){0};
}

/* A parameter's examples stand beside its schema. */
static const struct value *schema_of(struct schema_draw *draw, const struct value *parameter) {
    const struct value *content = value_items(value_get(parameter, "content")),
                       *schema =
                           value_get(content->count ? content->items->value : parameter, "schema"),
                       *examples = value_items(value_get(parameter, "examples")),
                       *example = value_get(parameter, "example");
    if (examples->count)
        example = value_get(
            openapi_follow(draw->api,
                           examples->items[rng_below(draw->draw.rng, examples->count)].value),
            "value");
    if (!value_is(schema, VALUE_OBJECT))
        schema = OBJECT(draw->draw.arena, {"type", .text = "string"});
    return example ? value_with_key(draw->draw.arena, schema, bytes_of("example"), example)
                   : schema;
}

static const struct value *joined(struct arena *arena, const struct value *list,
                                  const struct value *style) {
    struct strings texts = {0};
    FOR_EACH(item, *list)
        strings_add(arena, &texts, value_chars(arena, item->value));
    return value_string(arena, strings_join(arena, texts,
                                            value_says(style, "spaceDelimited")  ? " "
                                            : value_says(style, "pipeDelimited") ? "|"
                                                                                 : ","));
}

static void add_query(struct arena *arena, struct value *params, const struct value *parameter,
                      const char *name, const struct value *value) {
    const struct value *style = value_get(parameter, "style");
    bool explodes = value_get(parameter, "explode") ? value_flag(parameter, "explode")
                                                    : !style || value_says(style, "form");
    if (value->type != VALUE_OBJECT || value_get(parameter, "content")) {
        value_put(arena, params, arena_printf(arena, "?%s", name),
                  value->type == VALUE_LIST && !explodes ? joined(arena, value, style) : value);
        return;
    }
    FOR_EACH(field, *value)
        value_put(arena, params,
                  value_says(style, "deepObject")
                      ? arena_printf(arena, "?%s[%s]", name, arena_copy(arena, field->key))
                      : arena_printf(arena, "?%s", arena_copy(arena, field->key)),
                  field->value);
}

/* The model's own `headers` and the transport's are not drawn. */
static bool is_drawn_header(const struct model *model, const char *name) {
    static const char *const others[] = {"Accept", "Content-Type", "Authorization"};
    SCOPED(arena) scratch = {0};
    bool drawn = request_is_header(name);
    for (size_t i = 0; i < LENGTH(others); i++)
        drawn &= strcasecmp(name, others[i]) != 0;
    FOR_EACH(header, *value_items(model->headers))
        drawn &= strcasecmp(name, arena_copy(&scratch, header->key)) != 0;
    return drawn;
}

static void add_parameter(struct schema_draw *draw, struct value *params,
                          const struct value *parameter) {
    struct arena *arena = draw->draw.arena;
    const struct value *in = value_get(parameter, "in");
    const char *name = value_chars(arena, value_get(parameter, "name"));
    bool required = value_flag(parameter, "required"), in_query = value_says(in, "query");
    /* Each optional filter or condition makes it likelier that nothing happens. */
    if ((!in_query && (!value_says(in, "header") || !is_drawn_header(draw->draw.model, name))) ||
        (!required && (!schema_draw_includes(draw) || rng_one_in(draw->draw.rng, 2))))
        return;
    const struct value *value =
        schema_draw(draw, bytes_of(name), schema_of(draw, parameter), required);
    if (value && in_query)
        add_query(arena, params, parameter, name, value);
    else if (value)
        value_put(arena, params, arena_printf(arena, "%s:", name),
                  value->type == VALUE_LIST ? joined(arena, value, NULL) : value);
}

/* An entity has the params that it was made with, and so the ids of its parents. */
static void add_placeholders(struct schema_draw *draw, struct value *params,
                             const struct action *action, const struct operation *operation,
                             const struct value *entity) {
    struct arena *arena = draw->draw.arena;
    struct strings ours = path_placeholders(arena, bytes_of(action->name)),
                   theirs = path_placeholders(arena, bytes_of(operation->path));
    for (size_t i = 0; i < ours.count && i < theirs.count; i++) {
        const struct value *parameter = NULL, *own = value_get(entity, ours.items[i]);
        FOR_EACH(one, *operation->parameters)
            if (value_says(value_get(one->value, "name"), theirs.items[i]) &&
                value_says(value_get(one->value, "in"), "path"))
                parameter = one->value;
        bool is_subject = entity && strcmp(ours.items[i], action->id) == 0,
             is_known = is_subject || value_is(own, VALUE_STRING) || value_is(own, VALUE_NUMBER);
        const struct value *drawn =
            schema_draw(draw, bytes_of(ours.items[i]), schema_of(draw, parameter), true);
        /* The entity's own id is added with the actor. */
        value_put(arena, params, ours.items[i],
                  !is_known || draw->drawn == draw->flaw ? drawn
                  : is_subject                           ? NULL
                                                         : own);
    }
}

static void add_body(struct schema_draw *draw, struct value *params, const struct action *action,
                     struct field body) {
    struct arena *arena = draw->draw.arena;
    const struct value *schema = value_get(body.value, "schema"), *value;
    bool has_fields = media_type_is_json(body.key) || bytes_contain(body.key, "form") ||
                      bytes_contain(body.key, "*/*");
    value = has_fields ? schema_draw(draw, bytes_of(""), schema, true) : draw_string(draw->draw);
    if (!bytes_equal(body.key, bytes_of("application/json")) && !bytes_contain(body.key, "*"))
        value_put(arena, params, "Content-Type:", value_scalar(arena, VALUE_STRING, body.key));
    if (value->type != VALUE_OBJECT || !value->count) {
        value_put(arena, params, "@", value);
        return;
    }
    struct strings placeholders = path_placeholders(arena, bytes_of(action->name));
    FOR_EACH(field, *value) {
        const char *key = arena_copy(arena, field->key);
        bool is_plain = !request_has_no_body(bytes_of(action->name)) && !strchr("?.@", *key) &&
                        !text_ends(key, ":") && !strings_contain(placeholders, key);
        key = is_plain ? key : arena_printf(arena, ".%s", key);
        if (!value_get(params, key))
            value_put(arena, params, key, field->value);
    }
}

static struct value *draw_params(struct schema_draw *draw, const struct action *action,
                                 const struct operation *operation, const struct value *entity) {
    struct value *params = value_new(draw->draw.arena, VALUE_OBJECT);
    struct field body = operation_body(draw->api, operation);
    add_placeholders(draw, params, action, operation, entity);
    FOR_EACH(parameter, *operation->parameters)
        add_parameter(draw, params, parameter->value);
    if (body.value)
        add_body(draw, params, action, body);
    return params;
}

/* A request with many fields is refused for any one of them, so half have no edge case at all. */
const struct value *arguments_draw(struct draw plain, const struct openapi *api,
                                   const struct action *action, const struct value *entity,
                                   const struct value *state, bool flawed) {
    static const size_t rarities[] = {0, 0, 6, 2}, eighths[] = {1, 4, 4, 7};
    const struct operation *operation = openapi_operation(api, bytes_of(action->name));
    struct schema_draw draw = {plain,
                               api,
                               state,
                               action->makes,
                               flawed ? 0 : DRAW_FROM(plain, rarities),
                               DRAW_FROM(plain, eighths),
                               .prefers_examples = action->on && !entity};
    if (!operation)
        return &value_empty_object;
    if (flawed) {
        /* The first drawing counts the values, and the second repeats it up to the flaw. */
        struct rng before = *plain.rng;
        draw.flaw = SIZE_MAX;
        draw_params(&draw, action, operation, entity);
        draw.flaw = 1 + rng_below(plain.rng, draw.drawn);
        draw.drawn = 0;
        *plain.rng = before;
    }
    return draw_params(&draw, action, operation, entity);
}
