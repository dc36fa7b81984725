/* A set of strings, or a map from strings to pointers or numbers, in order of insertion. */
#pragma once

#include "base/memory.h"

/* A zeroed map is empty. It copies its keys, which need not be UTF-8, and does not own what its
   values point to. Like a buffer, it must be released. */
struct map {
    struct json_t *entries;
};

/* Adds `key` with the value 0 or NULL. Returns false, and changes nothing, if it was there. */
bool map_add(struct map *map, const char *key);
void map_put(struct map *map, const char *key, const void *value);
void map_put_number(struct map *map, const char *key, int64_t value);
void map_remove(struct map *map, const char *key);
void map_release(struct map *map);

bool map_has(const struct map *map, const char *key);
/* NULL and 0 for a missing key. */
void *map_get(const struct map *map, const char *key);
int64_t map_number(const struct map *map, const char *key);
size_t map_count(const struct map *map);
/* Copies of the keys, in order of insertion. */
struct strings map_keys(struct arena *arena, const struct map *map);
