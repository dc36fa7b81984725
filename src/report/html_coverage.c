/* The HTML report's plots and annotated source. */
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/html.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COLOURS = 6,
    PLOT_UNITS = 100,
    LISTED_GAPS = 20,
    GAP_CONTEXT = 2,
    SOURCES_MAX_BYTES = 1 << 23,
    LEAST_BARS = 12
};

static void open_plot(struct html *html, const char *heading, uint64_t top) {
    buffer_printf(
        html->out,
        "<h2>%s</h2>\n<div class=\"card\"><div class=\"plot\"><div class=\"axis up\"><span>%" PRIu64
        " edges</span><span>0</span></div>\n"
        "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\">\n",
        heading, top, PLOT_UNITS, PLOT_UNITS, heading);
}

static void close_plot(struct html *html, const char *left, const char *right) {
    html_put(html, "</svg><span></span><div class=\"axis\"><span>", left, "</span>");
    html_put(html, "<span>", right, "</span></div></div>\n");
}

void html_timeline(struct html *html) {
    const json_t *targets = json_object_get(html->receipt, "targets"), *target, *point;
    double used = later(0.001, json_seconds(json_object_get(html->receipt, "seconds"), "used"));
    uint64_t top = 0;
    size_t drawn = 0;
    JSON_EACH(target, targets)
        top = json_object_get(target, "timeline") && json_count(target, "edges") > top
                  ? json_count(target, "edges")
                  : top;
    if (!top)
        return;
    open_plot(html, "Coverage over time", top);
    JSON_EACH(target, targets) {
        if (!json_object_get(target, "timeline"))
            continue;
        buffer_printf(html->out, "<path class=\"s%zu\" d=\"M0 %d", drawn++ % COLOURS, PLOT_UNITS);
        JSON_EACH(point, json_object_get(target, "timeline"))
            buffer_printf(html->out, "H%.2fV%.2f",
                          PLOT_UNITS * json_number_value(json_array_get(point, 0)) / used,
                          PLOT_UNITS * later(0, 1 - json_number_value(json_array_get(point, 1)) /
                                                        (double)top));
        buffer_printf(html->out, "H%d\">", PLOT_UNITS);
        html_put(html, "<title>", json_text(target, "name"), "</title></path>\n");
    }
    close_plot(html, "0s", label_duration(used).text);
    buffer_add_text(html->out, "<p class=\"legend\">");
    drawn = 0;
    JSON_EACH(target, targets)
        if (json_object_get(target, "timeline"))
            html_put(
                html,
                arena_printf(&html->arena, "<span><b class=\"s%zu\">━</b> ", drawn++ % COLOURS),
                json_text(target, "name"), "</span> ");
    buffer_add_text(html->out, "</p></div>\n");
}

void html_trend(struct html *html) {
    const json_t *runs = json_object_get(html->receipt, "history"), *run;
    size_t count = json_array_size(runs), slots = count < LEAST_BARS ? LEAST_BARS : count;
    double width = (double)PLOT_UNITS / (double)slots;
    uint64_t top = 1;
    if (count < 2)
        return;
    JSON_EACH(run, runs)
        top = json_count(run, "edges") > top ? json_count(run, "edges") : top;
    if (top == 1)
        return;
    open_plot(html, "Trend over stored runs", top);
    JSON_EACH(run, runs) {
        double height = later(3, PLOT_UNITS * (double)json_count(run, "edges") / (double)top);
        buffer_printf(html->out,
                      "<rect class=\"%s\" x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\">",
                      html_tone(json_text(run, "verdict")),
                      ((double)(slots - count + run_index) + 0.15) * width, PLOT_UNITS - height,
                      0.7 * width, height);
        html_put(html, "<title>",
                 arena_printf(&html->arena, "%s %.10s: %s, %" PRIu64 " edges",
                              json_text(run, "run"), json_text(run, "commit"),
                              json_text(run, "verdict"), json_count(run, "edges")),
                 "</title></rect>\n");
    }
    close_plot(html, "earlier", "this run");
    buffer_add_text(
        html->out,
        "<p class=\"legend\"><span class=\"pass\"><b class=\"tag\">■</b> pass</span> <span "
        "class=\"fail\"><b class=\"tag\">■</b> fail</span> "
        "<span class=\"inconclusive\"><b class=\"tag\">■</b> inconclusive</span></p></div>\n");
}

/* Steps through ranges such as "1-4,7" as `line` grows. */
static bool in_ranges(const char **ranges, uint64_t line) {
    for (char *end; **ranges; *ranges = end + (*end != '\0')) {
        uint64_t first = strtoull(*ranges, &end, 10),
                 last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
        if (line <= last)
            return line >= first;
    }
    return false;
}

/* Empty if the file is no longer the one that was measured. */
static struct bytes source_of(struct arena *arena, const json_t *file) {
    struct bytes text = file_contents(arena, json_text(file, "path"), SOURCES_MAX_BYTES);
    return json_text_is(file, "sha1", digest_sha1(text).hex) ? bytes_without_bom(text)
                                                             : bytes_of("");
}

static void put_lines(struct html *html, const json_t *file, uint64_t first, uint64_t last) {
    struct arena arena = {0};
    const char *reached = json_text(file, "reached"), *unreached = json_text(file, "unreached");
    struct bytes rest = source_of(&arena, file), line;
    bool shown = rest.size && html->out->size < SOURCES_MAX_BYTES;
    buffer_add_text(html->out,
                    shown ? "<pre class=\"source\">"
                    : rest.size
                        ? "<p class=\"faint\">The page has no room for this source.</p>"
                        : "<p class=\"faint\">The source that was measured is not here.</p>");
    for (uint64_t number = 1; shown && number <= last && bytes_next_line(&rest, &line); number++)
        if (number >= first)
            html_source_line(html,
                             in_ranges(&reached, number)     ? "reached"
                             : in_ranges(&unreached, number) ? "unreached"
                                                             : "",
                             number, arena_copy(&arena, line));
    buffer_add_text(html->out, shown ? "</pre>\n" : "\n");
    arena_release(&arena);
}

void html_changed_lines(struct html *html) {
    const json_t *coverage = json_object_get(html->receipt, "coverage"), *file;
    const json_t *unmeasured = json_object_get(json_object_get(coverage, "changed"), "unmeasured");
    struct gaps gaps = unreached_gaps(&html->arena, coverage);
    if (!gaps.count && !json_array_size(unmeasured))
        return;
    buffer_add_text(html->out,
                    "<h2>Changed lines that no input reached</h2>\n<div class=\"card\">\n");
    for (size_t i = 0; i < gaps.count; i++) {
        struct gap gap = gaps.items[i];
        html_put(html, "<p><code>", gap_text(&html->arena, gap), "</code></p>\n");
        JSON_EACH(file, json_object_get(coverage, "files"))
            if (i < LISTED_GAPS && json_text_is(file, "path", gap.file))
                put_lines(html, file, gap.first > GAP_CONTEXT ? gap.first - GAP_CONTEXT : 1,
                          gap.last + GAP_CONTEXT);
    }
    JSON_EACH(file, unmeasured)
        html_put(html, "<p><code>", json_string_value(file),
                 "</code> is in no measured build.</p>\n");
    buffer_add_text(html->out, "</div>\n");
}

void html_coverage(struct html *html) {
    static const char *const parts[][2] = {
        {"lines", "Lines"}, {"branches", "Branches"}, {"functions", "Functions"}};
    const json_t *coverage = json_object_get(html->receipt, "coverage"),
                 *frontier = json_object_get(coverage, "frontier"), *item;
    struct arena *arena = &html->arena;
    if (!json_object_get(coverage, "lines"))
        return;
    buffer_add_text(html->out,
                    "<h2>What was reached</h2>\n<div class=\"card\"><dl class=\"figures\">\n");
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (json_object_get(coverage, parts[i][0]))
            buffer_printf(html->out, "<div><dt>%s</dt><dd>%s</dd></div>\n", parts[i][1],
                          share_text(arena, json_object_get(coverage, parts[i][0])));
    buffer_add_text(html->out, "</dl>\n");
    JSON_EACH(item, frontier) {
        html_put(
            html,
            item_index ? "<tr><td><code>"
                       : "<h4>Branches never taken that hide the most code</h4><div "
                         "class=\"scroll\"><table>\n<tr><td><code>",
            arena_printf(arena, "%s:%" PRIu64, json_text(item, "file"), json_count(item, "line")),
            "</code></td>");
        html_put(html, "<td>", json_text(item, "function"), "</td>");
        buffer_printf(html->out, "<td class=\"number\">%" PRIu64 " line%s</td></tr>\n",
                      json_count(item, "hidden_lines"), plural(json_count(item, "hidden_lines")));
    }
    buffer_add_text(html->out, json_array_size(frontier) ? "</table></div>\n" : "");
    JSON_EACH(item, json_object_get(coverage, "files")) {
        html_put(html,
                 item_index ? "<details><summary><code>"
                            : "<h4>Source</h4>\n<details><summary><code>",
                 json_text(item, "path"), "</code> ");
        html_put(html, "<span class=\"faint\">", share_text(arena, json_object_get(item, "lines")),
                 "</span></summary>");
        put_lines(html, item, 1, UINT64_MAX);
        buffer_add_text(html->out, "</details>\n");
    }
    buffer_add_text(html->out, "</div>\n");
}
