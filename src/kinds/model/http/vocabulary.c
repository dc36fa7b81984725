#include "kinds/model/http/vocabulary.h"

#include "base/text.h"
#include "kinds/model/http/arguments.h"

#include <ctype.h>

enum { MAX_PROPERTIES = 200 };

const char *name_stem(struct arena *arena, const char *name) {
    static const char *const plurals[][2] = {
        {"ies", "y"},     {"sses", "ss"}, {"xes", "x"},   {"ches", "ch"},       {"shes", "sh"},
        {"tuses", "tus"}, {"ss", "ss"},   {"tus", "tus"}, {"people", "person"}, {"s", ""}};
    char *stem = arena_take(arena, strlen(name) + 1), *end = stem;
    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            *end++ = (char)tolower((unsigned char)*name);
    for (size_t i = 0; i < LENGTH(plurals); i++)
        if (text_ends(stem, plurals[i][0]))
            return arena_printf(arena, "%.*s%s", (int)(strlen(stem) - strlen(plurals[i][0])), stem,
                                plurals[i][1]);
    return stem;
}

const char *name_owner(struct arena *arena, const char *name) {
    static const char *const endings[] = {"_id",   "Id",   "ID",   "-id",   "_ids", "Ids",
                                          "_uuid", "Uuid", "_key", "_slug", "_pk"};
    if (NAME_IS_LIKE(name, "id", "uuid", "pk"))
        return "";
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (text_ends(name, endings[i]))
            return name_stem(
                arena, arena_copy(arena, (struct bytes){name, strlen(name) - strlen(endings[i])}));
    return NULL;
}

bool name_is_like(const char *name, const char *const *patterns) {
    SCOPED(arena) scratch = {0};
    return text_matches(name_stem(&scratch, name), patterns);
}

const struct value *request_schema(const struct openapi *api, const struct operation *operation) {
    return value_get(operation_body(api, operation).value, "schema");
}

const struct value *success_response(const struct openapi *api, const struct operation *operation) {
    FOR_EACH(response, *value_items(value_get(operation->definition, "responses")))
        if (bytes_start(response->key, "2"))
            return openapi_follow(api, response->value);
    return openapi_response(api, operation, 200);
}

const struct value *success_schema(const struct openapi *api, const struct operation *operation) {
    FOR_EACH(entry, *value_items(value_get(success_response(api, operation), "content")))
        if (media_type_is_json(entry->key) || bytes_start(entry->key, "*/*"))
            return value_get(entry->value, "schema");
    return NULL;
}

const struct value *schema_properties(struct arena *arena, const struct openapi *api,
                                      const struct value *schema) {
    return value_get(schema_flatten(arena, NULL, api, schema), "properties");
}

static void add_properties(struct arena *arena, const struct openapi *api,
                           const struct value *schema, struct value *all) {
    const struct value *items = value_get(schema_flatten(arena, NULL, api, schema), "items"),
                       *properties = schema_properties(arena, api, items ? items : schema);
    FOR_EACH(property, *properties)
        if (!value_find(all, property->key) && all->count < MAX_PROPERTIES)
            value_add(arena, all, property->key, property->value);
}

const struct value *schema_all_properties(struct arena *arena, const struct openapi *api,
                                          const struct value *schema) {
    struct value *all = value_new(arena, VALUE_OBJECT);
    add_properties(arena, api, schema, all);
    for (size_t i = 0; i < all->count; i++)
        add_properties(arena, api, all->items[i].value, all);
    return all;
}

const struct value *schema_listed(struct arena *arena, const struct openapi *api,
                                  const struct value *schema) {
    const struct value *flat = schema_flatten(arena, NULL, api, schema),
                       *items = value_get(flat, "items"),
                       *properties = value_get(flat, "properties");
    for (size_t i = 0; !items && i < properties->count && !value_get(properties, "id"); i++)
        items = value_get(schema_flatten(arena, NULL, api, properties->items[i].value), "items");
    return items;
}
