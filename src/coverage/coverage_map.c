#include "coverage/coverage_map.h"

#include "base/digest.h"
#include "base/files.h"
#include "config/sources.h"

#include <inttypes.h>

void coverage_map_add(struct coverage_map *map, const char *path, enum item_type type,
                      struct coverage_map_item item) {
    struct coverage_map_file *file = map_get(&map->by_path, path);
    if (!file) {
        file = *LIST_PUSH(&map->arena, map) = arena_take(&map->arena, sizeof *file);
        file->path = arena_text(&map->arena, path);
        map_put(&map->by_path, path, file);
    }
    item.name = arena_text(&map->arena, item.name);
    *LIST_PUSH(&map->arena, &file->of[type]) = item;
}

static int by_path(const void *left, const void *right) {
    return strcmp((*(struct coverage_map_file *const *)left)->path,
                  (*(struct coverage_map_file *const *)right)->path);
}

static int by_place(const void *left, const void *right) {
    const struct coverage_map_item *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return a->name ? strverscmp(a->name, b->name)
                   : (a->branch > b->branch) - (a->branch < b->branch);
}

static void sort_items(struct coverage_map_items *list) {
    if (!list->count)
        return;
    LIST_SORT(*list, by_place);
    struct coverage_map_item *kept = list->items;
    for (const struct coverage_map_item *item = kept + 1; item < LIST_END(list); item++)
        if (by_place(kept, item) != 0)
            *++kept = *item;
        else if (item->reached == kept->reached ? item->last_line > kept->last_line : item->reached)
            *kept = *item;
    list->count = (size_t)(kept - list->items) + 1;
}

void coverage_map_sort(struct coverage_map *map) {
    LIST_SORT(*map, by_path);
    for (size_t i = 0; i < map->count; i++)
        for (enum item_type type = 0; type < ITEM_TYPES; type++)
            sort_items(&map->items[i]->of[type]);
}

void coverage_map_merge(struct coverage_map *map, const struct coverage_map *other) {
    FOR_EACH(file, *other)
        for (enum item_type type = 0; type < ITEM_TYPES; type++)
            for (size_t i = 0; i < (*file)->of[type].count; i++)
                coverage_map_add(map, (*file)->path, type, (*file)->of[type].items[i]);
    coverage_map_sort(map);
}

void coverage_map_release(struct coverage_map *map) {
    map_release(&map->by_path);
    arena_release(&map->arena);
    *map = (struct coverage_map){0};
}

/* The items from line `first` to line `last`. */
static struct coverage_map_items between(struct coverage_map_items list, uint64_t first,
                                         uint64_t last) {
    size_t start = 0, end = list.count;
    while (start < end) {
        size_t middle = (start + end) / 2;
        if (list.items[middle].line < first)
            start = middle + 1;
        else
            end = middle;
    }
    while (end < list.count && list.items[end].line <= last)
        end++;
    return (struct coverage_map_items){end ? list.items + start : NULL, end - start};
}

static struct share add_share(struct share share, struct coverage_map_items list) {
    for (size_t i = 0; i < list.count; i++)
        share.covered += list.items[i].reached;
    return (struct share){share.covered, share.total + list.count};
}

static struct coverage_totals add_totals(struct coverage_totals totals,
                                         const struct coverage_map_file *file) {
    return (struct coverage_totals){add_share(totals.lines, file->of[ITEM_LINE]),
                                    add_share(totals.branches, file->of[ITEM_BRANCH]),
                                    add_share(totals.functions, file->of[ITEM_FUNCTION])};
}

struct coverage_totals coverage_map_totals(const struct coverage_map *map) {
    struct coverage_totals totals = {0};
    for (size_t i = 0; i < map->count; i++)
        totals = add_totals(totals, map->items[i]);
    return totals;
}

const struct coverage_map_item *coverage_map_line(const struct coverage_map *map, const char *path,
                                                  uint64_t line) {
    const struct coverage_map_file *file = map_get(&map->by_path, path);
    struct coverage_map_items found =
        file ? between(file->of[ITEM_LINE], line, line) : (struct coverage_map_items){0};
    return found.count ? found.items : NULL;
}

bool coverage_map_reached(const struct coverage_map *map, const char *path, uint64_t line) {
    const struct coverage_map_item *item = coverage_map_line(map, path, line);
    return item && item->reached;
}

bool coverage_map_has_untaken_branch(const struct coverage_map *map, const char *path,
                                     uint64_t line) {
    const struct coverage_map_file *file = map_get(&map->by_path, path);
    struct share taken = {0};
    if (file)
        taken = add_share(taken, between(file->of[ITEM_BRANCH], line, line));
    return taken.covered < taken.total;
}

size_t coverage_map_range_end(struct coverage_map_items lines, size_t first) {
    size_t last = first;
    while (last + 1 < lines.count && lines.items[last + 1].line == lines.items[last].line + 1 &&
           lines.items[last + 1].reached == lines.items[first].reached)
        last++;
    return last;
}

static const char *ranges_of(struct arena *arena, struct coverage_map_items lines, bool reached) {
    SCOPED(buffer) text = {0};
    for (size_t first = 0, last; first < lines.count; first = last + 1) {
        last = coverage_map_range_end(lines, first);
        if (lines.items[first].reached != reached)
            continue;
        buffer_printf(&text, "%s%" PRIu64, text.size ? "," : "", lines.items[first].line);
        if (last > first)
            buffer_printf(&text, "-%" PRIu64, lines.items[last].line);
    }
    return arena_copy(arena, buffer_view(&text));
}

struct file_coverage coverage_map_file_summary(struct arena *arena,
                                               const struct coverage_map_file *file) {
    SCOPED(arena) scratch = {0};
    struct digest sha1 = digest_sha1(file_contents(&scratch, file->path, SOURCE_MAX_BYTES));
    return (struct file_coverage){arena_text(arena, file->path), arena_text(arena, sha1.hex),
                                  add_totals((struct coverage_totals){.lines = {0}}, file),
                                  ranges_of(arena, file->of[ITEM_LINE], true),
                                  ranges_of(arena, file->of[ITEM_LINE], false)};
}

struct changed_coverage coverage_map_changed(struct arena *arena, const struct coverage_map *map,
                                             const struct change *change) {
    struct changed_coverage result = {0};
    FOR_EACH(changed, *change) {
        const struct coverage_map_file *file = map_get(&map->by_path, changed->path);
        if (!file && is_code(changed->path) && path_exists(changed->path))
            strings_add(arena, &result.unmeasured, changed->path);
        for (size_t i = 0; file && i < file->of[ITEM_LINE].count; i++) {
            const struct coverage_map_item *line = &file->of[ITEM_LINE].items[i];
            if (!change_has_line(changed, line->line))
                continue;
            result.lines.total++;
            result.lines.covered += line->reached;
            if (!line->reached)
                *LIST_PUSH(arena, &result.unreached) =
                    (struct source_line){changed->path, line->line};
        }
    }
    return result;
}

static const char *function_key(struct arena *arena, const char *path, const char *name) {
    json_auto_t *valid = json_from_bytes(bytes_of(arena_printf(arena, "%s:%s", path, name)));
    return arena_text(arena, json_string_value(valid));
}

struct function_lines coverage_map_functions(struct arena *arena, const struct coverage_map *map) {
    struct function_lines counts = {0};
    SCOPED(map) indexes = {0};
    FOR_EACH(file, *map) {
        struct coverage_map_items functions = (*file)->of[ITEM_FUNCTION];
        FOR_EACH(one, functions) {
            const char *name = function_key(arena, (*file)->path, one->name);
            if (!map_has(&indexes, name)) {
                map_put_number(&indexes, name, (int64_t)counts.count);
                *LIST_PUSH(arena, &counts) = (struct function_count){name};
            }
            struct share *lines = &counts.items[map_number(&indexes, name)].lines;
            *lines = add_share(*lines, between((*file)->of[ITEM_LINE], one->line, one->last_line));
        }
    }
    return counts;
}
