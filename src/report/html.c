/* One page with no script and nothing to fetch. */
#include "report/html.h"

#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/formats.h"
#include "report/grid.h"

#include <inttypes.h>

/* The text of share/report.css, which the build embeds. */
extern const char report_css[];

void html_put(struct html *html, const char *before, const char *text, const char *after) {
    buffer_add_text(html->out, before);
    escape_markup(html->out, text, true);
    buffer_add_text(html->out, after);
}

const char *html_tone(const char *word) {
    static const char *const tones[] = {"pass",  "fail", "inconclusive", "new", "unconfirmed",
                                        "flaky", NULL};
    return text_index(word, tones) >= 0 ? word : "skipped";
}

void html_source_line(struct html *html, const char *style, uint64_t number, const char *text) {
    buffer_printf(html->out, "<span class=\"%s\"><i>%" PRIu64 "</i>", style, number);
    html_put(html, "", text, "</span>");
}

static void put_optional(struct html *html, const char *before, const char *text,
                         const char *after) {
    if (*text)
        html_put(html, before, text, after);
}

static void put_figure(struct html *html, const char *name, const char *value) {
    if (*value) {
        html_put(html, "<div><dt>", name, "</dt>");
        html_put(html, "<dd>", value, "</dd></div>\n");
    }
}

static void put_verdict(struct html *html) {
    const json_t *receipt = html->receipt, *seconds = json_object_get(receipt, "seconds"), *item;
    const json_t *changed = json_object_get(json_object_get(receipt, "coverage"), "changed");
    struct arena *arena = &html->arena;
    uint64_t executions = 0;
    JSON_EACH(item, json_object_get(receipt, "targets"))
        executions += json_count(item, "executions");
    buffer_printf(html->out, "<header class=\"card %s\">\n",
                  html_tone(json_text(receipt, "verdict")));
    html_put(html, "<h1>", json_text(receipt, "verdict"), "</h1>\n");
    html_put(html, "<p class=\"lead\">", json_text(receipt, "reason"), "</p>\n");
    put_optional(html, "<p><b>Fix:</b> ", json_text(receipt, "fix"), "</p>\n");
    html_put(html, "<p class=\"faint\">", json_text(receipt, "claim"), "</p>\n");
    JSON_EACH(item, json_object_get(receipt, "warnings"))
        html_put(html, "<p class=\"flaky\"><span class=\"tag\">Warning:</span> ",
                 json_string_value(item), "</p>\n");
    buffer_add_text(html->out, "<dl class=\"figures\">\n");
    put_figure(html, "Time",
               arena_printf(arena, "%s of %s", label_duration(json_seconds(seconds, "used")).text,
                            label_duration(json_seconds(seconds, "box")).text));
    put_figure(html, "Executions", executions ? label_count(executions).text : "");
    put_figure(html, "Changed lines reached",
               json_count(changed, "total") ? share_text(arena, changed) : "");
    put_figure(html, "Commit",
               arena_printf(arena, "%.10s%s", json_text(receipt, "commit"),
                            json_is_true(json_object_get(receipt, "dirty")) ? ", edited" : ""));
    put_figure(html, "Next", json_text(receipt, "next"));
    buffer_add_text(html->out, "</dl>\n</header>\n");
}

static void put_grid(struct html *html, const char *style, struct grid grid) {
    for (size_t r = 0; r < grid.count; r++) {
        if (r == 0)
            buffer_printf(html->out, "<div class=\"scroll\"><table class=\"%s\">\n", style);
        buffer_add_text(html->out, "<tr>");
        for (size_t c = 0; c < grid.items[r].count; c++) {
            buffer_printf(html->out, "<t%c%s>", r ? 'd' : 'h',
                          grid.numbers >> c & 1 ? " class=\"number\"" : "");
            html_put(html, "", grid.items[r].items[c], r ? "</td>" : "</th>");
        }
        buffer_add_text(html->out, r + 1 < grid.count ? "</tr>\n" : "</tr>\n</table></div>\n");
    }
}

static void put_input(struct html *html, const json_t *finding) {
    struct buffer input = {0};
    struct page dump = {0};
    put_optional(html, "<h4>Input, as the harness sees it</h4><pre>",
                 json_text(finding, "input_debug"), "</pre>\n");
    const json_t *trace = json_object_get(finding, "trace"), *step;
    JSON_EACH(step, trace)
        html_put(html, step_index ? "\n" : "<h4>Trace</h4><pre>", json_string_value(step),
                 step_index + 1 == json_array_size(trace) ? "</pre>\n" : "");
    put_grid(html, "sides", grid_of_comparison(&html->arena, finding));
    if (!trace && json_object_get(finding, "input_base64") &&
        base64_decode(&input, json_text(finding, "input_base64"))) {
        finding_dump(&dump, buffer_view(&input));
        html_put(html, "<h4>Input, ", label_size(input.size).text, "</h4>");
        html_put(html, "<pre>", buffer_text(&dump.text), "</pre>\n");
    }
    put_optional(html, "<h4>Reproduce</h4><pre>", json_text(finding, "reproduce"), "</pre>\n");
    buffer_release(&input);
    buffer_release(&dump.text);
}

static void put_finding(struct html *html, const json_t *finding) {
    const json_t *frames = json_object_get(finding, "frames"),
                 *source = json_object_get(finding, "source"), *item;
    const json_t *top = json_array_get(frames, 0);
    struct arena *arena = &html->arena;
    buffer_printf(html->out, "<article class=\"card %s\">\n",
                  html_tone(json_text(finding, "status")));
    html_put(html, "<p class=\"faint\"><span class=\"tag\">", json_text(finding, "status"),
             "</span>");
    html_put(html, "",
             arena_printf(arena, " · %s · %s · %s%s", json_text(finding, "class"),
                          json_text(finding, "target"), json_text(finding, "id"),
                          json_text_is(finding, "base", "same") ? " · the base has it too" : ""),
             "</p>\n");
    html_put(html, "<h3>", json_text(finding, "summary"), "</h3>\n");
    put_optional(html, "<p>", json_text(finding, "reason"), "</p>\n");
    if (source) {
        html_put(
            html, "<code>",
            arena_printf(arena, "%s:%" PRIu64, json_text(top, "file"), json_count(top, "line")),
            "</code><pre class=\"source\">");
        JSON_EACH(item, json_object_get(source, "lines")) {
            uint64_t number = json_count(source, "first_line") + item_index;
            html_source_line(html, number == json_count(top, "line") ? "faulty" : "", number,
                             json_string_value(item));
        }
        buffer_add_text(html->out, "</pre>\n");
    }
    JSON_EACH(item, frames)
        html_put(html, item_index ? "\n" : "<h4>Stack</h4><pre>",
                 arena_printf(arena, "%s  %s:%" PRIu64, json_text(item, "function"),
                              json_text(item, "file"), json_count(item, "line")),
                 item_index + 1 == json_array_size(frames) ? "</pre>\n" : "");
    put_input(html, finding);
    html_put(html, "<p class=\"faint\">", finding_advice(json_text(finding, "class")),
             "</p>\n</article>\n");
}

static void put_count(struct html *html, const json_t *item, const char *key) {
    html_put(html, "<td class=\"number\">",
             json_object_get(item, key) ? label_count(json_count(item, key)).text : "", "</td>");
}

static void put_targets(struct html *html, const json_t *targets) {
    const json_t *target, *note;
    buffer_add_text(
        html->out,
        "<h2>Targets</h2>\n<div class=\"card "
        "scroll\"><table>\n<tr><th>Target</th><th>Verdict</th><th>Engine</th><th "
        "class=\"number\">Executions</th>"
        "<th class=\"number\">Edges</th><th class=\"number\">Corpus</th><th>Why</th></tr>\n");
    JSON_EACH(target, targets) {
        buffer_printf(html->out, "<tr class=\"%s\">", html_tone(json_text(target, "verdict")));
        html_put(html, "<td><b>", json_text(target, "name"), "</b></td>");
        html_put(html, "<td class=\"tag\">", json_text(target, "verdict"), "</td>");
        html_put(html, "<td>", json_text(target, "engine"), "</td>");
        put_count(html, target, "executions");
        put_count(html, target, "edges");
        put_count(html, target, "corpus");
        html_put(html, "<td class=\"prose\">", json_text(target, "reason"), "");
        put_optional(html, "<p class=\"faint\">Fix: ", json_text(target, "fix"), "</p>");
        JSON_EACH(note, json_object_get(target, "notes"))
            html_put(html, "<p class=\"faint\">", json_string_value(note), "</p>");
        buffer_add_text(html->out, "</td></tr>\n");
    }
    buffer_add_text(html->out, "</table></div>\n");
    JSON_EACH(target, targets)
        if (*json_text(target, "output")) {
            html_put(html, "<div class=\"card\"><h4>Output of ", json_text(target, "name"),
                     "</h4>");
            html_put(html, "<pre>", json_text(target, "output"), "</pre></div>\n");
        }
}

static struct grids grids_of_means(struct arena *arena, const json_t *target) {
    struct grids grids = {0};
    struct grid grid = {.numbers = 6};
    const json_t *row;
    strings_add_array(arena, LIST_PUSH(arena, &grid),
                      (const char *[]){"", "executions", "kept", NULL});
    JSON_EACH(row, json_object_get(target, "means"))
        strings_add_array(
            arena, LIST_PUSH(arena, &grid),
            (const char *[]){
                json_text(row, "name"),
                arena_printf(arena, "%s", label_count(json_count(row, "executions")).text),
                arena_printf(arena, "%s", label_count(json_count(row, "kept")).text), NULL});
    if (grid.count > 1)
        *LIST_PUSH(arena, &grids) = grid;
    return grids;
}

static void put_tables(struct html *html, const char *heading,
                       struct grids (*grids_of)(struct arena *, const json_t *), bool open) {
    const json_t *target;
    bool any = false;
    JSON_EACH(target, json_object_get(html->receipt, "targets")) {
        struct grids grids = grids_of(&html->arena, target);
        if (!grids.count)
            continue;
        if (!any)
            html_put(html, "<h2>", heading, "</h2>\n<div class=\"card\">\n");
        any = true;
        html_put(html, open ? "<details open><summary>" : "<details><summary>",
                 json_text(target, "name"), "</summary>");
        for (size_t i = 0; i < grids.count; i++)
            put_grid(html, "grid", grids.items[i]);
        buffer_add_text(html->out, "</details>\n");
    }
    buffer_add_text(html->out, any ? "</div>\n" : "");
}

void html_write(struct buffer *out, const json_t *receipt) {
    struct html html = {.out = out, .receipt = receipt};
    const json_t *findings = json_object_get(receipt, "findings"), *finding;
    html_put(&html,
             "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
             "'unsafe-inline'\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, "
             "initial-scale=1\">\n<title>fuzzgate: ",
             json_text(receipt, "verdict"), "</title>\n");
    buffer_printf(out, "<style>\n%s</style>\n</head>\n<body>\n", report_css);
    put_verdict(&html);
    html_changed_lines(&html);
    buffer_add_text(out, json_array_size(findings) ? "<h2>Findings</h2>\n" : "");
    for (int failing = 1; failing >= 0; failing--)
        JSON_EACH(finding, findings)
            if (finding_fails(finding) == failing)
                put_finding(&html, finding);
    put_targets(&html, json_object_get(receipt, "targets"));
    put_tables(&html, "What was tested", grids_of_target, true);
    struct grids audit = grids_of_audit(&html.arena, receipt);
    for (size_t i = 0; i < audit.count; i++) {
        buffer_add_text(out, i ? "" : "<h2>Audit</h2>\n<div class=\"card\">\n");
        put_grid(&html, "grid", audit.items[i]);
        buffer_add_text(out, i + 1 < audit.count ? "" : "</div>\n");
    }
    html_timeline(&html);
    html_coverage(&html);
    html_trend(&html);
    put_tables(&html, "How inputs were made", grids_of_means, false);
    html_put(&html, "<footer class=\"faint\"><p>fuzzgate run ", json_text(receipt, "run"), "</p>");
    html_put(&html, "<code>", json_text(receipt, "evidence"),
             "</code></footer>\n</body>\n</html>\n");
    arena_release(&html.arena);
}
