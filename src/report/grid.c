#include "report/grid.h"

#include "base/text.h"

#include <inttypes.h>

enum { PAGE_COLUMNS = 100, LEAST_CELL = 24, MAX_COLUMNS = 32, MAX_CELL_LINES = 12 };

#define ROW(arena, grid, ...)                                                                      \
    strings_add_array(arena, LIST_PUSH(arena, grid), (const char *[]){__VA_ARGS__, NULL})

static const char *count_text(struct arena *arena, const json_t *row, const char *key) {
    return json_object_get(row, key) ? arena_printf(arena, "%" PRIu64, json_count(row, key)) : "";
}

static const char *real_text(struct arena *arena, const json_t *row, const char *key) {
    return json_object_get(row, key) ? arena_printf(arena, "%g", json_seconds(row, key)) : "";
}

static struct grid grid_of_stats(struct arena *arena, const json_t *rows) {
    struct grid grid = {.numbers = 0x3e};
    const json_t *row;
    bool actions = json_object_get(json_array_get(rows, 0), "misses");
    ROW(arena, &grid, actions ? "action" : "counter", "sent", "accepted", "rate",
        actions ? "misses" : NULL, "let through", "");
    JSON_EACH(row, rows) {
        const json_t *misses = json_object_get(row, "misses");
        uint64_t sent = json_count(row, "sent"), accepted = json_count(row, "accepted"),
                 least = json_count(row, "min_accepted");
        ROW(arena, &grid, json_text(row, "name"), count_text(arena, row, "sent"),
            count_text(arena, row, "accepted"),
            sent ? arena_printf(
                       arena, "%d%%",
                       (int)(100 * (double)(accepted < sent ? accepted : sent) / (double)sent))
                 : "",
            actions ? count_text(arena, misses, "sent") : NULL,
            count_text(arena, misses, "accepted"),
            json_object_get(row, "held") ? arena_printf(arena, "held: %s", json_text(row, "held"))
            : accepted < least           ? arena_printf(arena, "needs %" PRIu64, least)
                                         : "");
    }
    return grid;
}

struct grids grids_of_target(struct arena *arena, const json_t *target) {
    struct grids grids = {0};
    const json_t *row;
    if (json_array_size(json_object_get(target, "stats")))
        *LIST_PUSH(arena, &grids) = grid_of_stats(arena, json_object_get(target, "stats"));
    struct grid metrics = {.numbers = 0x3e}, marks = {.numbers = 2};
    ROW(arena, &metrics, "metric", "reported", "lowest", "highest", "min", "max");
    JSON_EACH(row, json_object_get(target, "metrics"))
        ROW(arena, &metrics, json_text(row, "name"), count_text(arena, row, "reported"),
            real_text(arena, row, "lowest"), real_text(arena, row, "highest"),
            real_text(arena, row, "min"), real_text(arena, row, "max"));
    ROW(arena, &marks, "mark", "reached");
    JSON_EACH(row, json_object_get(target, "marks"))
        ROW(arena, &marks, json_text(row, "name"), count_text(arena, row, "reached"));
    if (metrics.count > 1)
        *LIST_PUSH(arena, &grids) = metrics;
    if (marks.count > 1)
        *LIST_PUSH(arena, &grids) = marks;
    return grids;
}

static struct grid grid_of_arms(struct arena *arena, const json_t *arms) {
    struct grid grid = {.numbers = 0x1fe};
    const json_t *arm;
    ROW(arena, &grid, "arm", "seconds", "calls", "tokens", "branches", "lines", "findings",
        "inputs", "not judged");
    JSON_EACH(arm, arms) {
        const char *floor = json_is_true(json_object_get(arm, "floor")) ? "at least " : "";
        ROW(arena, &grid, json_text(arm, "name"),
            arena_printf(arena, "%.1f", json_seconds(arm, "seconds")),
            count_text(arena, arm, "calls"), count_text(arena, arm, "tokens"),
            arena_printf(arena, "%s%s", floor, count_text(arena, arm, "branches")),
            arena_printf(arena, "%s%s", floor, count_text(arena, arm, "lines")),
            arena_printf(arena, "%s%s", floor, count_text(arena, arm, "findings")),
            count_text(arena, arm, "inputs"), count_text(arena, arm, "not_judged"));
    }
    return grid;
}

struct grids grids_of_audit(struct arena *arena, const json_t *receipt) {
    const json_t *audit = json_object_get(receipt, "audit"), *report;
    struct grids grids = {0};
    struct grid figures = {.numbers = 0xff}, reports = {0};
    struct strings failures = {0};
    const char *key;
    json_t *count;
    if (!audit)
        return grids;
    json_object_foreach(json_object_get(audit, "replies"), key, count)
        if (json_integer_value(count) && strcmp(key, "usable") != 0)
            strings_add(arena, &failures,
                        arena_printf(arena, "%lld %s", json_integer_value(count), key));
    if (json_object_get(audit, "stopped_because"))
        strings_add(arena, &failures, json_text(audit, "stopped_because"));
    ROW(arena, &figures, "calls", "usable", "tokens", "proposals", "kept", "crashing", "words",
        "rejected", "");
    ROW(arena, &figures, count_text(arena, audit, "calls"),
        count_text(arena, json_object_get(audit, "replies"), "usable"),
        count_text(arena, audit, "tokens"), count_text(arena, audit, "proposals"),
        count_text(arena, audit, "kept"), count_text(arena, audit, "crashing"),
        count_text(arena, audit, "words"), count_text(arena, audit, "rejections"),
        strings_join(arena, failures, ", "));
    *LIST_PUSH(arena, &grids) = figures;
    ROW(arena, &reports, "place", "report (unverified, model-labelled)", "finding there");
    JSON_EACH(report, json_object_get(receipt, "reports"))
        ROW(arena, &reports,
            arena_printf(arena, "%s:%" PRIu64, json_text(report, "file"),
                         json_count(report, "line")),
            json_text(report, "text"), json_text(report, "finding"));
    if (reports.count > 1)
        *LIST_PUSH(arena, &grids) = reports;
    if (json_object_get(receipt, "arms"))
        *LIST_PUSH(arena, &grids) = grid_of_arms(arena, json_object_get(receipt, "arms"));
    return grids;
}

struct grid grid_of_comparison(struct arena *arena, const json_t *finding) {
    static const char *const keys[] = {"name", "status", "output", "reply", "state"};
    const json_t *comparison = json_object_get(finding, "comparison"),
                 *sides = json_object_get(comparison, "sides"), *side;
    struct grid grid = {0};
    for (size_t k = 0; k < LENGTH(keys); k++) {
        if (!json_object_get(json_array_get(sides, 0), keys[k]))
            continue;
        bool placed = *json_text(comparison, "at") &&
                      (k + 1 == LENGTH(keys) || strcmp(keys[k], "output") == 0);
        struct strings *row = LIST_PUSH(arena, &grid);
        strings_add(arena, row, placed ? json_text(comparison, "at") : k ? keys[k] : "");
        JSON_EACH(side, sides)
            strings_add(arena, row, json_text(side, keys[k]));
    }
    return grid;
}

/* Takes up to `most` bytes, and no part of a character. */
static struct bytes take_line(const char **rest, size_t most) {
    struct bytes line = {*rest, strnlen(*rest, most)};
    const char *space = line.data[line.size] ? memrchr(line.data, ' ', line.size) : NULL;
    if (space && space > line.data + most / 2)
        line.size = (size_t)(space - line.data) + 1;
    while (line.size > 1 && (unsigned char)line.data[line.size] >> 6 == 2)
        line.size--;
    *rest += line.size;
    return line;
}

/* The widest column gives way first. */
static void fit(size_t *widths, size_t count, size_t room) {
    for (;;) {
        size_t total = 0, widest = 0;
        for (size_t c = 0; c < count; c++) {
            total += widths[c] + 2;
            widest = widths[c] > widths[widest] ? c : widest;
        }
        if (total <= room || widths[widest] <= LEAST_CELL)
            return;
        widths[widest]--;
    }
}

void grid_put(struct page *page, int indent, struct grid grid) {
    size_t widths[MAX_COLUMNS] = {0},
           count = grid.count && grid.items->count <= MAX_COLUMNS ? grid.items->count : 0;
    for (size_t r = 0; r < grid.count; r++)
        for (size_t c = 0; c < count; c++)
            if (strnlen(grid.items[r].items[c], PAGE_COLUMNS) > widths[c])
                widths[c] = strnlen(grid.items[r].items[c], PAGE_COLUMNS);
    fit(widths, count, PAGE_COLUMNS - (size_t)indent);
    for (size_t r = 0; r < grid.count; r++) {
        const char *rest[MAX_COLUMNS];
        memcpy((void *)rest, (const void *)grid.items[r].items, count * sizeof *rest);
        for (size_t line = 0, more = count; more; line++) {
            page_put(page, STYLE_PLAIN, "%*s", indent, "");
            more = 0;
            for (size_t c = 0; c < count; c++) {
                struct bytes part = line < MAX_CELL_LINES ? take_line(&rest[c], widths[c])
                                                          : bytes_of(*rest[c] ? "..." : "");
                more += *rest[c] && line < MAX_CELL_LINES;
                page_put(page, r ? STYLE_PLAIN : STYLE_FAINT,
                         grid.numbers >> c & 1 ? "%*.*s  " : "%-*.*s  ", (int)widths[c],
                         (int)part.size, part.data);
            }
            page_end_line(page);
        }
    }
}
