#include "kinds/model/http/schema_check.h"

#include "base/text.h"
#include "kinds/model/http/pattern.h"

#include <math.h>

enum { MAX_VIOLATIONS = 64, MAX_NESTED_SCHEMAS = 16, MAX_VISITS = 1 << 20, MAX_UNIQUE = 1000 };

struct checker {
    struct arena *arena;
    const struct openapi *api;
    struct violations found;
    size_t visits; /* schemas that hold each other can take exponential time */
};

struct place {
    const struct place *parent;
    struct bytes key; /* has no data for an item of a list */
    const struct value *value;
};

static const char *place_text(struct arena *arena, const struct place *place) {
    if (!place->parent)
        return "";
    const char *above = place_text(arena, place->parent);
    return place->key.data ? arena_printf(arena, "%s%s%s", above, *above ? "." : "",
                                          arena_copy(arena, place->key))
                           : arena_printf(arena, "%s[]", above);
}

static void violate(struct checker *checker, const struct place *place, const char *breach) {
    const struct place *owner = place;
    while (owner && !value_get(owner->value, "id"))
        owner = owner->parent;
    if (checker->found.count < MAX_VIOLATIONS)
        *LIST_PUSH(checker->arena, &checker->found) = (struct violation){
            place_text(checker->arena, place), breach, place->value, owner ? owner->value : NULL};
}

/* In YAML, the word null without quotes is no string. */
static bool names_type(const struct value *name, const char *type) {
    return name && bytes_equal(name->text, bytes_of(type));
}

bool schema_has_type(const struct value *schema, const char *type) {
    const struct value *types = value_get(schema, "type");
    FOR_EACH(one, *value_items(types))
        if (names_type(one->value, type))
            return true;
    return names_type(types, type);
}

static const char *const type_names[] = {"null", "boolean", "number", "string", "array", "object"};

static bool is_whole(const struct value *number) {
    return number_is_integer(number->text) ||
           number_value(number->text) == floor(number_value(number->text));
}

static bool check_type(struct checker *checker, const struct value *schema,
                       const struct place *place) {
    const struct value *types = value_get(schema, "type"), *value = place->value;
    struct strings names = {0};
    if (!types || schema_has_type(schema, type_names[value->type]) ||
        (value->type == VALUE_NUMBER && schema_has_type(schema, "integer") && is_whole(value)))
        return true;
    FOR_EACH(one, *types)
        strings_add(checker->arena, &names, value_chars(checker->arena, one->value));
    violate(checker, place,
            arena_printf(checker->arena, "is of type %s, not %s", type_names[value->type],
                         names.count ? strings_join(checker->arena, names, " or ")
                                     : value_chars(checker->arena, types)));
    return false;
}

/* NAN if it is absent, which fails every comparison. */
static double bound(const struct value *schema, const char *key) {
    const struct value *value = value_get(schema, key);
    return value_is(value, VALUE_NUMBER) ? number_value(value->text) : NAN;
}

static void check_range(struct checker *checker, const struct value *schema,
                        const struct place *place, double size, const char *least,
                        const char *most) {
    if (size < bound(schema, least))
        violate(checker, place, arena_printf(checker->arena, "is below its %s", least));
    if (size > bound(schema, most))
        violate(checker, place, arena_printf(checker->arena, "is above its %s", most));
}

static void check_number(struct checker *checker, const struct value *schema,
                         const struct place *place) {
    double number = number_value(place->value->text), times = number / bound(schema, "multipleOf");
    check_range(checker, schema, place, number, "minimum", "maximum");
    if (number <= bound(schema, "exclusiveMinimum") ||
        (value_flag(schema, "exclusiveMinimum") && number == bound(schema, "minimum")))
        violate(checker, place, "is not above its exclusiveMinimum");
    if (number >= bound(schema, "exclusiveMaximum") ||
        (value_flag(schema, "exclusiveMaximum") && number == bound(schema, "maximum")))
        violate(checker, place, "is not below its exclusiveMaximum");
    if (fabs(times - round(times)) > 1e-9 * fmax(1, fabs(times)))
        violate(checker, place, "breaks its multipleOf");
}

static void check_string(struct checker *checker, const struct value *schema,
                         const struct place *place) {
    struct bytes text = place->value->text;
    const struct value *pattern = value_get(schema, "pattern"),
                       *format = value_get(schema, "format");
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += (unsigned char)text.data[i] >> 6 != 2;
    check_range(checker, schema, place, (double)length, "minLength", "maxLength");
    if (pattern && pattern_test(pattern->text, text) == PATTERN_FAILS)
        violate(checker, place, "does not match its pattern");
    if (format && format_test(format->text, text) == PATTERN_FAILS)
        violate(checker, place,
                arena_printf(checker->arena, "is no %s", value_chars(checker->arena, format)));
}

static void check(struct checker *checker, const struct value *schema, const struct place *place,
                  size_t nesting);

static bool has_repeat(const struct value *list) {
    for (size_t i = 0; i < list->count && i < MAX_UNIQUE; i++)
        for (size_t k = 0; k < i; k++)
            if (value_equal(list->items[i].value, list->items[k].value))
                return true;
    return false;
}

static void check_list(struct checker *checker, const struct value *schema,
                       const struct place *place) {
    const struct value *list = place->value, *first = value_items(value_get(schema, "prefixItems")),
                       *rest = value_get(schema, "items");
    check_range(checker, schema, place, (double)list->count, "minItems", "maxItems");
    if (value_flag(schema, "uniqueItems") && has_repeat(list))
        violate(checker, place, "has an item twice");
    for (size_t i = 0; i < list->count; i++)
        check(checker, i < first->count ? first->items[i].value : rest,
              &(struct place){place, {0}, list->items[i].value}, 0);
}

/* A key that the schema does not name may be an id, so it stays out of the place. */
static void check_other_member(struct checker *checker, const struct value *schema,
                               const struct place *parent, struct field member) {
    const struct value *others = value_get(schema, "additionalProperties");
    struct place place = {parent, bytes_of("*"), member.value};
    FOR_EACH(entry, *value_items(value_get(schema, "patternProperties"))) {
        enum pattern_result result = pattern_test(entry->key, member.key);
        others = result == PATTERN_FAILS ? others : NULL;
        if (result == PATTERN_MATCHES)
            check(checker, entry->value, &place, 0);
    }
    place.key = value_equal(others, &value_false) ? member.key : place.key;
    check(checker, others, &place, 0);
}

static void check_object(struct checker *checker, const struct value *schema,
                         const struct place *place) {
    const struct value *object = place->value, *properties = value_get(schema, "properties");
    check_range(checker, schema, place, (double)object->count, "minProperties", "maxProperties");
    FOR_EACH(name, *value_items(value_get(schema, "required"))) {
        const struct value *own = value_find(properties, name->value->text);
        if (!value_find(object, name->value->text) && !value_flag(own, "writeOnly") &&
            !value_flag(openapi_follow(checker->api, own), "writeOnly"))
            violate(checker, &(struct place){place, name->value->text}, "is missing");
    }
    FOR_EACH(member, *object) {
        const struct value *own = value_find(properties, member->key);
        if (own)
            check(checker, own, &(struct place){place, member->key, member->value}, 0);
        else
            check_other_member(checker, schema, place, *member);
    }
}

static struct violations try_schema(struct checker *checker, const struct value *schema,
                                    const struct place *place, size_t nesting) {
    struct violations kept = checker->found, found;
    checker->found = (struct violations){0};
    check(checker, schema, place, nesting);
    found = checker->found;
    checker->found = kept;
    return found;
}

/* The alternative that comes nearest says best what is wrong. One of another type is far. */
static void check_alternatives(struct checker *checker, const struct value *alternatives,
                               const struct place *place, size_t nesting) {
    struct violations nearest = {0};
    size_t least = SIZE_MAX;
    FOR_EACH(one, *value_items(alternatives)) {
        struct violations found = try_schema(checker, one->value, place, nesting);
        if (!found.count)
            return;
        const struct value *schema = openapi_follow(checker->api, one->value);
        bool other_type =
            value_get(schema, "type") && !schema_has_type(schema, type_names[place->value->type]) &&
            !(place->value->type == VALUE_NUMBER && schema_has_type(schema, "integer"));
        size_t distance = found.count + (other_type ? MAX_VIOLATIONS : 0);
        nearest = distance < least ? found : nearest;
        least = distance < least ? distance : least;
    }
    FOR_EACH(one, nearest)
        if (checker->found.count < MAX_VIOLATIONS)
            *LIST_PUSH(checker->arena, &checker->found) = *one;
}

static void check_combinations(struct checker *checker, const struct value *schema,
                               const struct place *place, size_t nesting) {
    const struct value *condition = value_get(schema, "if"), *excluded = value_get(schema, "not");
    check(checker, openapi_target(checker->api, schema), place, nesting);
    FOR_EACH(part, *value_items(value_get(schema, "allOf")))
        check(checker, part->value, place, nesting);
    check_alternatives(checker, value_get(schema, "anyOf"), place, nesting);
    check_alternatives(checker, value_get(schema, "oneOf"), place, nesting);
    if (condition)
        check(checker,
              value_get(schema,
                        try_schema(checker, condition, place, nesting).count ? "else" : "then"),
              place, nesting);
    /* A remote schema allows any value, so its opposite would allow none. */
    if (value_items(openapi_follow(checker->api, excluded))->count &&
        !try_schema(checker, excluded, place, nesting).count && checker->visits < MAX_VISITS)
        violate(checker, place, "is what its `not` rules out");
}

/* YAML reads `enum: [1, 2]` as numbers, also where the type is a string. */
static bool is_listed(const struct value *schema, const struct value *value) {
    const struct value *choices = value_get(schema, "enum"), *only = value_get(schema, "const");
    FOR_EACH(choice, *value_items(choices))
        if (value->type == VALUE_STRING && schema_has_type(schema, "string") &&
            !value_is_container(choice->value) && bytes_equal(choice->value->text, value->text))
            return true;
    return (!value_is(choices, VALUE_LIST) || list_has(choices, value)) &&
           (!only || value_equal(only, value));
}

static void check(struct checker *checker, const struct value *schema, const struct place *place,
                  size_t nesting) {
    const struct value *value = place->value;
    if (value_equal(schema, &value_false))
        violate(checker, place, "is not allowed");
    if (!value_is(schema, VALUE_OBJECT) || nesting > MAX_NESTED_SCHEMAS ||
        ++checker->visits > MAX_VISITS ||
        (value->type == VALUE_NULL && value_flag(schema, "nullable")) ||
        !check_type(checker, schema, place))
        return;
    if (!is_listed(schema, value))
        violate(checker, place, "is none of the values that it may have");
    if (value->type == VALUE_NUMBER)
        check_number(checker, schema, place);
    else if (value->type == VALUE_STRING)
        check_string(checker, schema, place);
    else if (value->type == VALUE_LIST)
        check_list(checker, schema, place);
    else if (value->type == VALUE_OBJECT)
        check_object(checker, schema, place);
    check_combinations(checker, schema, place, nesting + 1);
}

struct violations schema_check(struct arena *arena, const struct openapi *api,
                               const struct value *schema, const struct value *value) {
    struct checker checker = {arena, api};
    check(&checker, schema, &(struct place){.value = value}, 0);
    return checker.found;
}
