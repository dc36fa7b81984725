#include "kinds/model/http/schema_draw.h"

#include "base/text.h"
#include "kinds/model/http/pattern.h"
#include "kinds/model/http/schema_check.h"
#include "kinds/model/player/value_text.h"

#include <math.h>

enum { MAX_MERGED = 64, MAX_DEPTH = 8, OPTIONAL_DEPTH = 3, MAX_VALUES = 400, RECENT_ENTITIES = 3 };
enum { LINK_RARITY = 16 };
enum { USUAL_ITEMS = 3, MAX_ITEMS = 64, USUAL_LETTERS = 8, MAX_LETTERS = 5000, PATTERN_TRIES = 8 };

struct merger {
    struct arena *arena;
    struct rng *rng;
    const struct openapi *api;
    struct value *keywords, *properties, *required;
    size_t merged;
};

static void merge_property(struct merger *merger, struct field property) {
    size_t index = value_index(merger->properties, property.key);
    if (index == SIZE_MAX) {
        value_add(merger->arena, merger->properties, property.key, property.value);
        return;
    }
    struct value *both = value_new(merger->arena, VALUE_LIST);
    value_put(merger->arena, both, "", merger->properties->items[index].value);
    value_put(merger->arena, both, "", property.value);
    merger->properties->items[index].value = OBJECT(merger->arena, {"allOf", both});
}

static const struct value *alternative_of(struct rng *rng, const struct value *list) {
    size_t first = rng ? rng_below(rng, list->count) : 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct value *one = list->items[(first + i) % list->count].value;
        if (!schema_has_type(one, "null") || (rng && rng_one_in(rng, 4)))
            return one;
    }
    return NULL;
}

static void merge(struct merger *merger, const struct value *schema) {
    if (!value_is(schema, VALUE_OBJECT) || merger->merged++ > MAX_MERGED)
        return;
    FOR_EACH(keyword, *schema)
        if (!value_find(merger->keywords, keyword->key))
            value_add(merger->arena, merger->keywords, keyword->key, keyword->value);
    FOR_EACH(property, *value_items(value_get(schema, "properties")))
        merge_property(merger, *property);
    FOR_EACH(name, *value_items(value_get(schema, "required")))
        value_put(merger->arena, merger->required, "", name->value);
    merge(merger, openapi_target(merger->api, schema));
    FOR_EACH(part, *value_items(value_get(schema, "allOf")))
        merge(merger, part->value);
    merge(merger, alternative_of(merger->rng, value_items(value_get(schema, "anyOf"))));
    merge(merger, alternative_of(merger->rng, value_items(value_get(schema, "oneOf"))));
}

const struct value *schema_flatten(struct arena *arena, struct rng *rng, const struct openapi *api,
                                   const struct value *schema) {
    struct merger merger = {
        arena, rng, api, NULL, value_new(arena, VALUE_OBJECT), value_new(arena, VALUE_LIST)};
    merger.keywords =
        OBJECT(arena, {"properties", merger.properties}, {"required", merger.required});
    merge(&merger, schema);
    return merger.keywords;
}

static const struct value *any_of(struct rng *rng, const struct value *list) {
    return value_items(list)->count ? list->items[rng_below(rng, list->count)].value : NULL;
}

static double number_at(const struct value *schema, const char *key, double otherwise) {
    const struct value *value = value_get(schema, key);
    return value_is(value, VALUE_NUMBER) ? number_value(value->text) : otherwise;
}

static size_t count_at(const struct value *schema, const char *key, size_t otherwise, size_t most) {
    return (size_t)fmax(0, fmin((double)most, number_at(schema, key, (double)otherwise)));
}

static bool wants_edge(const struct schema_draw *draw) {
    return draw->rarity && rng_one_in(draw->draw.rng, draw->rarity);
}

bool schema_draw_includes(const struct schema_draw *draw) {
    return rng_below(draw->draw.rng, 8) < draw->optional_eighths;
}

static const struct value *number_of(struct arena *arena, double number) {
    return number == floor(number) && fabs(number) < 0x1p63 ? value_integer(arena, (int64_t)number)
                                                            : value_real(arena, number);
}

struct range {
    double low, high; /* may be infinite */
};

static struct range range_of(const struct value *schema, double step) {
    bool narrow = value_says(value_get(schema, "format"), "int32");
    double low = number_at(schema, "minimum", narrow ? INT32_MIN : -INFINITY),
           high = number_at(schema, "maximum", narrow ? INT32_MAX : INFINITY);
    low = fmax(low + (value_flag(schema, "exclusiveMinimum") ? step : 0),
               number_at(schema, "exclusiveMinimum", -INFINITY) + step);
    high = fmin(high - (value_flag(schema, "exclusiveMaximum") ? step : 0),
                number_at(schema, "exclusiveMaximum", INFINITY) - step);
    return (struct range){low, high};
}

/* Small numbers are the usual ones, so that amounts meet each other. */
static const struct value *draw_amount(struct schema_draw *draw, const struct value *schema) {
    struct draw plain = draw->draw;
    bool whole = schema_has_type(schema, "integer");
    struct range range = range_of(schema, whole ? 1 : 0.01);
    double step = number_at(schema, "multipleOf", whole || !rng_one_in(plain.rng, 3) ? 1 : 0.25);
    if (wants_edge(draw)) {
        const struct value *edge = draw_number(plain);
        double ends[] = {range.low, range.high, 0, -1}, end = DRAW_FROM(plain, ends),
               drawn = number_value(edge->text);
        if (rng_one_in(plain.rng, 2) && isfinite(end) && end >= range.low && end <= range.high)
            return number_of(plain.arena, end);
        if (whole && !isfinite(range.high) && plain.model->big_integers && rng_one_in(plain.rng, 4))
            return value_scalar(
                plain.arena, VALUE_NUMBER,
                bytes_of(rng_one_in(plain.rng, 2) ? "9223372036854775807" : "9223372036854775808"));
        if (drawn >= range.low && drawn <= range.high && (!whole || number_is_integer(edge->text)))
            return edge;
    }
    step = step > 0 ? step : 1;
    double first = ceil(fmax(range.low, fmin(1, range.high - 10 * step)) / step),
           count = fmin(floor(range.high / step) - first + 1, 128),
           drawn = count >= 1 ? (first + (double)rng_length(plain.rng, (size_t)count) - 1) * step
                              : (range.low + range.high) / 2;
    return number_of(plain.arena, isfinite(drawn) ? drawn : 0);
}

static const struct value *letters(struct draw draw, size_t count) {
    char *text = arena_take(draw.arena, count + 1);
    for (size_t i = 0; i < count; i++)
        text[i] = (char)('a' + rng_below(draw.rng, 26));
    return value_string(draw.arena, text);
}

/* Many files leave out the format that a field's name makes plain. */
static struct bytes format_of(const struct value *schema, struct bytes name) {
    static const char *const hints[][2] = {{"email", "email"}, {"password", "password"},
                                           {"url", "url"},     {"_at", "date-time"},
                                           {"date", "date"},   {"host", "hostname"}};
    for (size_t i = 0; !value_get(schema, "format") && i < LENGTH(hints); i++)
        if (bytes_after_last(name, hints[i][0]).data && !bytes_after_last(name, hints[i][0]).size)
            return bytes_of(hints[i][1]);
    return value_get(schema, "format") ? value_get(schema, "format")->text : bytes_of("");
}

static const struct value *draw_text(struct schema_draw *draw, struct bytes name,
                                     const struct value *schema) {
    struct draw plain = draw->draw;
    const struct value *pattern = value_get(schema, "pattern");
    size_t least = count_at(schema, "minLength", 0, MAX_LETTERS),
           most = larger(least, count_at(schema, "maxLength", least + 300, MAX_LETTERS));
    bool edge = wants_edge(draw);
    if (value_says(value_get(schema, "format"), "binary") || value_get(schema, "contentMediaType"))
        return OBJECT(plain.arena, {"filename", edge ? draw_string(plain) : NULL, "a.txt"},
                      {"text", draw_string(plain)});
    for (int i = 0; i < PATTERN_TRIES && (pattern || !edge || value_get(schema, "format")); i++) {
        struct bytes text = pattern ? pattern_draw(plain.arena, plain.rng, pattern->text)
                                    : format_draw(plain.arena, plain.rng, format_of(schema, name));
        if (text.data && text.size >= least && text.size <= most)
            return value_scalar(plain.arena, VALUE_STRING, text);
    }
    if (edge)
        return draw_string_between(plain, least, most);
    /* A few words come back, so that names collide and searches find something. */
    if (rng_one_in(plain.rng, 4) && least <= 3 && most >= 3) {
        static const char *const words[] = {"ann", "bob", "cat"};
        return value_string(plain.arena, DRAW_FROM(plain, words));
    }
    return letters(plain, smaller(most, larger(least, 4 + rng_below(plain.rng, USUAL_LETTERS))));
}

static const struct value *draw_at(struct schema_draw *draw, struct bytes name,
                                   const struct value *schema, bool required, size_t depth);

static const struct value *draw_list(struct schema_draw *draw, struct bytes name,
                                     const struct value *schema, size_t depth) {
    const struct value *first = value_items(value_get(schema, "prefixItems"));
    struct value *list = value_new(draw->draw.arena, VALUE_LIST);
    size_t least = count_at(schema, "minItems", first->count, MAX_ITEMS),
           most = larger(least, count_at(schema, "maxItems", least + 12, MAX_ITEMS)),
           count = wants_edge(draw) ? (rng_one_in(draw->draw.rng, 2) ? least : most)
                                    : larger(least, rng_length(draw->draw.rng, USUAL_ITEMS));
    count = depth > OPTIONAL_DEPTH ? least : smaller(count, most);
    for (size_t tries = 0; list->count < count && tries < 2 * count; tries++) {
        const struct value *item =
            draw_at(draw, name,
                    list->count < first->count ? first->items[list->count].value
                                               : value_get(schema, "items"),
                    list->count < least, depth + 1);
        if (!value_flag(schema, "uniqueItems") || !list_has(list, item))
            value_put(draw->draw.arena, list, "", item);
    }
    return list;
}

static const struct value *draw_object(struct schema_draw *draw, const struct value *schema,
                                       size_t depth) {
    struct arena *arena = draw->draw.arena;
    const struct value *properties = value_get(schema, "properties"),
                       *others = value_get(schema, "additionalProperties");
    struct value *object = value_new(arena, VALUE_OBJECT);
    FOR_EACH(property, *properties) {
        bool required = value_lists(value_get(schema, "required"), property->key);
        if (value_flag(property->value, "readOnly") ||
            value_flag(openapi_follow(draw->api, property->value), "readOnly") ||
            (!required && (depth > OPTIONAL_DEPTH || !schema_draw_includes(draw))))
            continue;
        const struct value *value =
            draw_at(draw, property->key, property->value, required, depth + 1);
        if (value)
            value_add(arena, object, property->key, value);
    }
    FOR_EACH(name, *value_get(schema, "required"))
        if (!value_find(properties, name->value->text) && !value_find(object, name->value->text))
            value_add(arena, object, name->value->text,
                      draw_at(draw, name->value->text, others, true, depth + 1));
    bool is_open = value_is(others, VALUE_OBJECT) ||
                   (!properties->count && !value_equal(others, &value_false));
    for (size_t count = is_open && depth <= OPTIONAL_DEPTH ? rng_below(draw->draw.rng, 3) : 0;
         count; count--) {
        struct bytes key = wants_edge(draw) ? draw_key(draw->draw) : letters(draw->draw, 1)->text;
        if (!value_find(object, key))
            value_add(arena, object, key, draw_at(draw, key, others, true, depth + 1));
    }
    return object;
}

/* `link` is "projects.id": a list of the state, and a field of its entities. The newest are the
 * likeliest, so that a chain of requests stays with what it has made. */
static const struct value *draw_linked(struct schema_draw *draw, struct bytes link) {
    struct rng *rng = draw->draw.rng;
    const struct value *list = value_items(value_find(draw->state, bytes_until(link, ".")));
    struct bytes field = bytes_after(link, ".");
    const size_t spans[] = {1, RECENT_ENTITIES, list->count};
    size_t among = smaller(list->count, spans[rng_below(rng, LENGTH(spans))]);
    return among ? value_find(list->items[list->count - 1 - rng_below(rng, among)].value,
                              field.data ? field : bytes_of("id"))
                 : NULL;
}

/* A new user takes no name from the users. A link may also be a wrong guess, so at times it is
 * left. */
static bool follows_link(const struct schema_draw *draw, struct bytes name,
                         const struct value *link) {
    return link && !rng_one_in(draw->draw.rng, LINK_RARITY) &&
           !(draw->makes && bytes_equal(bytes_until(link->text, "."), bytes_of(draw->makes)) &&
             bytes_equal(bytes_after(link->text, "."), name));
}

static const struct value *draw_flaw(struct schema_draw *draw, const struct value *schema) {
    static const char *const wrong[] = {"null",        "\"\"",
                                        "\"a\"",       "-1",
                                        "0",           "0.5",
                                        "[]",          "{}",
                                        "[null]",      "true",
                                        "\"\\u0000\"", "1e308",
                                        "\"\\ud800\"", "99999999999999999999",
                                        "{\"a\":[]}"};
    struct draw plain = draw->draw;
    struct range range = range_of(schema, 1);
    double beyond = rng_one_in(plain.rng, 2) ? range.low - 1 : range.high + 1;
    size_t longest = count_at(schema, "maxLength", 0, MAX_LETTERS);
    if (isfinite(beyond) && rng_one_in(plain.rng, 2))
        return number_of(plain.arena, beyond);
    if (longest && rng_one_in(plain.rng, 2))
        return letters(plain, longest + 1);
    return value_parse(plain.arena, bytes_of(DRAW_FROM(plain, wrong)), &(const char *){0});
}

/* The file's own values, which suit rules that no schema states. */
static const struct value *draw_given(struct schema_draw *draw, const struct value *schema) {
    struct rng *rng = draw->draw.rng;
    const struct value *given[] = {value_get(schema, "example"), value_get(schema, "default"),
                                   any_of(rng, value_get(schema, "examples"))},
                       *value = any_of(rng, value_get(schema, "enum"));
    value = value_get(schema, "const") ? value_get(schema, "const") : value;
    if (draw->prefers_examples && given[0])
        given[1] = given[0];
    /* An example of a link may name a real host, which the server would then contact. */
    if (!value && (value = DRAW_FROM(draw->draw, given)) &&
        (value_is_container(value) || bytes_contain(value->text, "://")))
        return NULL;
    return value && value->type != VALUE_NULL && !value_is_container(value) &&
                   value_says(value_get(schema, "type"), "string")
               ? value_scalar(draw->draw.arena, VALUE_STRING, value->text)
               : value;
}

/* With one type, which follows from its other keywords if it names none. */
static const struct value *with_one_type(struct schema_draw *draw, const struct value *schema) {
    const struct value *types = value_get(schema, "type"), *type = types;
    struct arena *arena = draw->draw.arena;
    for (int i = 0; i < 2 && value_is(types, VALUE_LIST); i++)
        if (!i || !type || bytes_equal(type->text, bytes_of("null")))
            type = any_of(draw->draw.rng, types);
    if (!types && (value_get(schema, "properties")->count || value_get(schema, "required")->count))
        type = value_string(arena, "object");
    else if (!types && value_get(schema, "items"))
        type = value_string(arena, "array");
    else if (!types && (value_get(schema, "pattern") || value_get(schema, "format")))
        type = value_string(arena, "string");
    return type == types ? schema : value_with_key(arena, schema, bytes_of("type"), type);
}

static const struct value *draw_at(struct schema_draw *draw, struct bytes name,
                                   const struct value *schema, bool required, size_t depth) {
    struct draw plain = draw->draw;
    const struct value *link = value_find(plain.model->links, name), *value;
    if (depth > MAX_DEPTH || ++draw->drawn > MAX_VALUES)
        return required ? &value_null : NULL;
    schema = with_one_type(draw, schema_flatten(plain.arena, plain.rng, draw->api, schema));
    draw->draw.site = plain.site = plain.sweep ? sweep_site(plain.sweep, text_hash(name)) : 0;
    if (draw->drawn == draw->flaw)
        return draw_flaw(draw, schema);
    if (schema_has_type(schema, "null") || (value_flag(schema, "nullable") && wants_edge(draw)))
        return &value_null;
    if (schema_has_type(schema, "array"))
        return draw_list(draw, name, schema, depth);
    if (schema_has_type(schema, "object"))
        return draw_object(draw, schema, depth);
    if (follows_link(draw, name, link) && ((value = draw_linked(draw, link->text)) || !required))
        return value;
    if ((value = draw_given(draw, schema)))
        return value;
    if (schema_has_type(schema, "integer") || schema_has_type(schema, "number"))
        return draw_amount(draw, schema);
    if (schema_has_type(schema, "boolean"))
        return rng_one_in(plain.rng, 2) ? &value_true : &value_false;
    return schema_has_type(schema, "string") || rng_one_in(plain.rng, 2)
               ? draw_text(draw, name, schema)
               : draw_json(plain, rng_below(plain.rng, 3));
}

const struct value *schema_draw(struct schema_draw *draw, struct bytes name,
                                const struct value *schema, bool required) {
    return draw_at(draw, name, schema, required, 0);
}
