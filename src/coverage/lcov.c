#include "coverage/lcov.h"

#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>

/* A map says whether code ran, not how often, so each count is 0 or 1. */
static void write_items(struct buffer *out, struct coverage_map_items list, enum item_type type) {
    static const char *const tags[] = {
        [ITEM_LINE] = "L", [ITEM_BRANCH] = "BR", [ITEM_FUNCTION] = "FN"};
    SCOPED(arena) arena = {0};
    SCOPED(map) names = {0};
    size_t hits = 0;
    FOR_EACH(item, list) {
        hits += item->reached;
        if (type == ITEM_LINE) {
            buffer_printf(out, "DA:%" PRIu64 ",%d\n", item->line, item->reached);
        } else if (type == ITEM_BRANCH) {
            buffer_printf(out, "BRDA:%" PRIu64 ",0,%" PRIu64 ",%d\n", item->line, item->branch,
                          item->reached);
        } else { /* LCOV needs distinct names, which overloads lack */
            const char *name = map_add(&names, item->name)
                                   ? item->name
                                   : arena_printf(&arena, "%s@%" PRIu64, item->name, item->line);
            buffer_printf(out, "FN:%" PRIu64 ",%s\nFNDA:%d,%s\n", item->line, name, item->reached,
                          name);
        }
    }
    buffer_printf(out, "%sF:%zu\n%sH:%zu\n", tags[type], list.count, tags[type], hits);
}

void lcov_write(struct buffer *out, const struct coverage_map *map) {
    for (size_t i = 0; i < map->count; i++) {
        buffer_add_text(out, "SF:");
        escape_terminal(out, bytes_of(map->items[i]->path), false);
        buffer_add_text(out, "\n");
        for (enum item_type type = ITEM_TYPES; type-- > 0;)
            write_items(out, map->items[i]->of[type], type);
        buffer_add_text(out, "end_of_record\n");
    }
}

void lcov_read(struct coverage_map *map, struct bytes text, const char *root) {
    SCOPED(arena) arena = {0};
    const char *file = "/";
    struct bytes function = {0};
    uint64_t branch_line = 0, branches = 0;
    for (struct bytes line; bytes_next_line(&text, &line);) {
        struct bytes fields = bytes_after(line, ":"), second = bytes_after(fields, ",");
        uint64_t number = bytes_number(fields, 10);
        if (bytes_start(line, "SF:")) {
            file = path_relative(
                root, path_absolute(&arena, path_join(&arena, root, arena_copy(&arena, fields))));
            branch_line = 0;
        } else if (*file == '/') {
            continue;
        } else if (bytes_start(line, "DA:")) {
            coverage_map_add(map, file, ITEM_LINE,
                             (struct coverage_map_item){number, bytes_number(second, 10) > 0});
        } else if (bytes_start(line, "BRDA:")) {
            branches = number == branch_line ? branches + 1 : 0;
            branch_line = number;
            coverage_map_add(
                map, file, ITEM_BRANCH,
                (struct coverage_map_item){
                    number, bytes_number(bytes_after_last(line, ","), 10) > 0, branches});
        } else if (bytes_start(line, "FN:")) {
            function = fields;
        } else if (bytes_start(line, "FNDA:")) {
            coverage_map_add(map, file, ITEM_FUNCTION,
                             (struct coverage_map_item){
                                 bytes_number(function, 10), number > 0,
                                 .name = arena_copy(&arena, second),
                                 .last_line = bytes_number(bytes_after(function, ","), 10)});
        }
    }
    coverage_map_sort(map);
}
