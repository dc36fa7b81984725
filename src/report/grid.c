#include "report/grid.h"

#include "base/units.h"
#include "report/facts.h"

#include <inttypes.h>
#include <math.h>

enum { PAGE_COLUMNS = 100, LEAST_CELL = 24, MAX_COLUMNS = 32, MAX_CELL_LINES = 12 };

#define ROW(arena, grid, ...)                                                                      \
    strings_add_array(arena, LIST_PUSH(arena, grid), (const char *[]){__VA_ARGS__, NULL})

/* A grid that has only its headings is left out. */
static void add_grid(struct arena *arena, struct grids *grids, struct grid grid) {
    if (grid.count > 1)
        *LIST_PUSH(arena, grids) = grid;
}

static const char *real_text(struct arena *arena, double number) {
    return isfinite(number) ? arena_printf(arena, "%g", number) : "";
}

static struct grid grid_of_stats(struct arena *arena, const struct target_metrics *own) {
    struct grid grid = {.numbers = 0x3e};
    bool actions = own->stats.count && own->stats.items->is_action;
    ROW(arena, &grid, actions ? "action" : "counter", "sent", "accepted", "rate",
        actions ? "misses" : NULL, "let through", "");
    FOR_EACH(row, own->stats) {
        uint64_t sent = row->counts.sent, accepted = row->counts.accepted;
        ROW(arena, &grid, row->name, count_text(arena, sent), count_text(arena, accepted),
            sent ? arena_printf(
                       arena, "%d%%",
                       (int)(100 * (double)(accepted < sent ? accepted : sent) / (double)sent))
                 : "",
            actions ? count_text(arena, row->misses.sent) : NULL,
            count_text(arena, row->misses.accepted),
            row->held ? arena_printf(arena, "held: %s", row->held)
            : accepted < row->min_accepted
                ? arena_printf(arena, "needs %" PRIu64, row->min_accepted)
                : "");
    }
    return grid;
}

struct grids grids_of_target(struct arena *arena, const struct target_receipt *target) {
    struct grids grids = {0};
    add_grid(arena, &grids, grid_of_stats(arena, &target->own));
    struct grid metrics = {.numbers = 0x3e}, marks = {.numbers = 2};
    ROW(arena, &metrics, "metric", "reported", "lowest", "highest", "min", "max");
    FOR_EACH(row, target->own.metrics)
        ROW(arena, &metrics, row->name, count_text(arena, row->reported),
            real_text(arena, row->lowest), real_text(arena, row->highest),
            real_text(arena, row->min), real_text(arena, row->max));
    ROW(arena, &marks, "mark", "reached");
    FOR_EACH(row, target->own.marks)
        ROW(arena, &marks, row->name, count_text(arena, row->reached));
    add_grid(arena, &grids, metrics);
    add_grid(arena, &grids, marks);
    return grids;
}

struct grids grids_of_means(struct arena *arena, const struct target_receipt *target) {
    struct grids grids = {0};
    struct grid grid = {.numbers = 6};
    ROW(arena, &grid, "", "executions", "kept");
    FOR_EACH(row, target->means)
        ROW(arena, &grid, row->name, arena_printf(arena, "%s", label_count(row->executions).text),
            arena_printf(arena, "%s", label_count(row->kept).text));
    add_grid(arena, &grids, grid);
    return grids;
}

static const char *judged_text(struct arena *arena, const struct arm_result *arm, bool known,
                               uint64_t count) {
    return arena_printf(arena, "%s%s", arm->is_lower_bound ? "at least " : "",
                        known ? count_text(arena, count) : "");
}

static struct grid grid_of_arms(struct arena *arena, const struct receipt *receipt) {
    struct grid grid = {.numbers = 0x1fe};
    ROW(arena, &grid, "arm", "seconds", "calls", "tokens", "branches", "lines", "findings",
        "inputs", "not judged");
    FOR_EACH(arm, receipt->arms)
        ROW(arena, &grid, arm->name, arena_printf(arena, "%.1f", arm->seconds),
            count_text(arena, arm->calls), count_text(arena, arm->tokens),
            judged_text(arena, arm, arm->has_branches, arm->branches),
            judged_text(arena, arm, arm->has_lines, arm->lines),
            judged_text(arena, arm, arm->judged, arm->findings),
            arm->judged ? count_text(arena, arm->inputs) : "",
            arm->judged ? count_text(arena, arm->not_judged) : "");
    return grid;
}

struct grids grids_of_audit(struct arena *arena, const struct receipt *receipt) {
    const struct audit_metrics *audit = receipt->audit;
    struct grids grids = {0};
    struct grid counts = {.numbers = 0xff}, reports = {0};
    struct strings failures = {0};
    if (!audit)
        return grids;
    for (size_t i = ENDING_USABLE + 1; i < ENDING_COUNT; i++)
        if (audit->replies[i])
            STRINGS_PRINTF(arena, &failures, "%" PRIu64 " %s", audit->replies[i], ending_names[i]);
    if (audit->stopped_because)
        strings_add(arena, &failures, audit->stopped_because);
    ROW(arena, &counts, "calls", "usable", "tokens", "proposals", "kept", "crashing", "words",
        "rejected", "");
    ROW(arena, &counts, count_text(arena, audit->calls),
        count_text(arena, audit->replies[ENDING_USABLE]), count_text(arena, audit->tokens),
        count_text(arena, audit->proposals), count_text(arena, audit->kept),
        count_text(arena, audit->crashing), count_text(arena, audit->words),
        count_text(arena, audit->rejections), strings_join(arena, failures, ", "));
    add_grid(arena, &grids, counts);
    ROW(arena, &reports, "id", "state", "place", "report (unverified, model-labelled)",
        "finding there");
    FOR_EACH(report, receipt->reports)
        ROW(arena, &reports, report->id, report_state_names[report->state],
            place_text(arena, report->file, report->line),
            report->state == REPORT_UNREVIEWED ? "the next audit reviews it"
                                               : or_empty(report->text),
            or_empty(report->finding));
    add_grid(arena, &grids, reports);
    add_grid(arena, &grids, grid_of_arms(arena, receipt));
    return grids;
}

static const char *side_text(const struct compared_side *side, size_t row) {
    return (const char *[]){side->name, side->status, side->output, side->reply, side->state}[row];
}

struct grid grid_of_comparison(struct arena *arena, const struct finding *finding) {
    const struct comparison_of_sides *comparison = &finding->details.comparison;
    const char *at = *or_empty(comparison->at) ? comparison->at : NULL,
               *labels[] = {"", "status", at ? at : "output", "reply", at ? at : "state"};
    struct grid grid = {0};
    for (size_t i = 0; comparison->sides.count && i < LENGTH(labels); i++) {
        if (!side_text(comparison->sides.items, i))
            continue;
        struct strings *row = LIST_PUSH(arena, &grid);
        strings_add(arena, row, labels[i]);
        FOR_EACH(side, comparison->sides)
            strings_add(arena, row, or_empty(side_text(side, i)));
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

/* Narrows the widest column until all fit. */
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
