/* A coverage map: the lines, branches and functions that inputs reached, in any language. */
#pragma once

#include "base/map.h"
#include "config/change.h"
#include "core/coverage.h"

enum item_type { ITEM_LINE, ITEM_BRANCH, ITEM_FUNCTION, ITEM_TYPES };

struct coverage_map_item {
    uint64_t line;
    bool reached;
    uint64_t branch;    /* of a branch: its number on the line */
    const char *name;   /* of a function */
    uint64_t last_line; /* of a function */
};

struct coverage_map_file {
    const char *path;
    struct coverage_map_items {
        struct coverage_map_item *items;
        size_t count, capacity;
    } of[ITEM_TYPES];
};

/* A zeroed one is empty. */
struct coverage_map {
    struct arena arena;
    struct coverage_map_file **items;
    size_t count, capacity;
    struct map by_path;
};

/* Copies the texts. Call `coverage_map_sort` before the map is read again. */
void coverage_map_add(struct coverage_map *map, const char *path, enum item_type type,
                      struct coverage_map_item item);
/* Sorts files by path and items by line. Duplicates become one item, reached if any of them is. */
void coverage_map_sort(struct coverage_map *map);
/* Adds all of `other`, and sorts. */
void coverage_map_merge(struct coverage_map *map, const struct coverage_map *other);
void coverage_map_release(struct coverage_map *map);

struct coverage_totals coverage_map_totals(const struct coverage_map *map);
/* NULL if the line has no code that was measured. */
const struct coverage_map_item *coverage_map_line(const struct coverage_map *map, const char *path,
                                                  uint64_t line);
bool coverage_map_reached(const struct coverage_map *map, const char *path, uint64_t line);
bool coverage_map_has_untaken_branch(const struct coverage_map *map, const char *path,
                                     uint64_t line);
/* The index of the last of the consecutive lines that start at `first` and are all reached, or all
 * unreached. */
size_t coverage_map_range_end(struct coverage_map_items lines, size_t first);

/* The results of these three lie wholly in `arena`, but for the paths of `change`. */
struct file_coverage coverage_map_file_summary(struct arena *arena,
                                               const struct coverage_map_file *file);
struct changed_coverage coverage_map_changed(struct arena *arena, const struct coverage_map *map,
                                             const struct change *change);

struct function_lines {
    struct function_count {
        const char *name; /* "file:function", as valid UTF-8; overloads count as one function */
        struct share lines;
    } *items;
    size_t count, capacity;
};
struct function_lines coverage_map_functions(struct arena *arena, const struct coverage_map *map);
