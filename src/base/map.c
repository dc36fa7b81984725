#include "base/map.h"

#include <jansson.h>

bool map_add(struct map *map, const char *key) {
    if (map_has(map, key))
        return false;
    map_put_number(map, key, 0);
    return true;
}

void map_put(struct map *map, const char *key, const void *value) {
    map_put_number(map, key, (intptr_t)value);
}

void map_put_number(struct map *map, const char *key, int64_t value) {
    if (!map->entries)
        map->entries = json_object();
    json_object_set_new_nocheck(map->entries, key, json_integer(value));
}

void map_remove(struct map *map, const char *key) {
    json_object_del(map->entries, key);
}

void map_release(struct map *map) {
    json_decref(map->entries);
    map->entries = NULL;
}

bool map_has(const struct map *map, const char *key) {
    return json_object_get(map->entries, key) != NULL;
}

void *map_get(const struct map *map, const char *key) {
    return (void *)(intptr_t)map_number(map, key);
}

int64_t map_number(const struct map *map, const char *key) {
    return json_integer_value(json_object_get(map->entries, key));
}

size_t map_count(const struct map *map) {
    return json_object_size(map->entries);
}

struct strings map_keys(struct arena *arena, const struct map *map) {
    struct strings keys = {0};
    const char *key;
    json_t *value;
    json_object_foreach(map->entries, key, value)
        strings_add(arena, &keys, arena_text(arena, key));
    return keys;
}
