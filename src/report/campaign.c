#include "report/campaign.h"

#include "base/text.h"
#include "base/units.h"
#include "report/finding.h"

#include <inttypes.h>

enum { SPARK_CELLS = 24, FIXED_ROWS = 5 };

void campaign_headline(struct page *page, const json_t *status) {
    const json_t *seconds = json_object_get(status, "seconds");
    const char *state = json_text(status, "state");
    size_t findings = json_array_size(json_object_get(status, "findings"));
    page_put(page, STYLE_STRONG, "%s  ", json_text(status, "id"));
    page_put(page,
             strcmp(state, "died") == 0      ? STYLE_BAD
             : strcmp(state, "stopped") == 0 ? STYLE_WARN
                                             : STYLE_PLAIN,
             "%-8s", state);
    page_put(page, STYLE_PLAIN, "  %s of %s, %zu finding%s",
             label_duration(json_seconds(seconds, "used")).text,
             label_duration(json_seconds(seconds, "box")).text, findings, plural(findings));
    if (strcmp(state, "finished") == 0)
        page_put(page, style_of(json_text(status, "verdict")), "  %s",
                 json_text(status, "verdict"));
    page_end_line(page);
}

/* From no edges to all that it has, over the time that is used. */
static void put_sparkline(struct page *page, const json_t *target, double used) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const json_t *points = json_object_get(target, "timeline");
    size_t tallest = LENGTH(bars) - 1;
    double edges = 0, top = later(1, (double)json_count(target, "edges"));
    for (size_t cell = 1, at = 0; json_array_size(points) && cell <= SPARK_CELLS; cell++) {
        for (; at < json_array_size(points) &&
               json_number_value(json_array_get(json_array_get(points, at), 0)) <=
                   used * (double)cell / SPARK_CELLS;
             at++)
            edges = json_number_value(json_array_get(json_array_get(points, at), 1));
        page_put(page, STYLE_PLAIN, "%s",
                 bars[(size_t)(later(0, earlier(1, edges / top)) * (double)tallest)]);
    }
}

static void put_workers(struct page *page, const json_t *status) {
    static const char *const states[] = {"waiting", "running", "finished", "stopped", "died"};
    const json_t *worker;
    page_put(page, STYLE_FAINT, "Slurm job %s:", json_text(status, "job"));
    for (size_t i = 0; i < LENGTH(states); i++) {
        size_t count = 0;
        JSON_EACH(worker, json_object_get(status, "workers"))
            count += json_text_is(worker, "state", states[i]);
        if (count)
            page_put(page, STYLE_FAINT, " %zu %s", count, states[i]);
    }
    page_end_line(page);
}

void campaign_page(struct page *page, const json_t *status, size_t rows) {
    const json_t *targets = json_object_get(status, "targets"), *item;
    int width = column_width(targets, "name", 6);
    size_t shown = FIXED_ROWS;
    campaign_headline(page, status);
    if (json_object_get(status, "job"))
        put_workers(page, status);
    if (json_array_size(targets))
        page_line(page, STYLE_FAINT, "%-*s %11s %7s %7s  %s", width, "target", "executions",
                  "corpus", "edges", "over time");
    else if (json_text_is(status, "state", "running"))
        page_line(page, STYLE_FAINT, "no figures yet: it is waiting or building");
    JSON_EACH(item, targets) {
        if (json_object_get(item, "engine") && shown++ < rows) {
            page_put(page, STYLE_PLAIN, "%-*s %11s %7" PRIu64 " %7" PRIu64 "  ", width,
                     json_text(item, "name"), label_count(json_count(item, "executions")).text,
                     json_count(item, "corpus"), json_count(item, "edges"));
            put_sparkline(page, item, json_seconds(json_object_get(status, "seconds"), "used"));
            page_end_line(page);
        } else if (json_text_is(item, "verdict", "inconclusive") && shown++ < rows) {
            page_line(page, STYLE_WARN, "%-*s %s", width, json_text(item, "name"),
                      json_text(item, "reason"));
        }
    }
    JSON_EACH(item, json_object_get(status, "findings"))
        if (shown++ < rows)
            finding_headline(page, item);
    if (shown > rows)
        page_line(page, STYLE_FAINT, "and %zu more", shown - rows);
    if (json_object_get(status, "ended_because"))
        page_line(page, STYLE_PLAIN, "%s early: %s",
                  json_text_is(status, "state", "finished") ? "It ended" : "It was stopped",
                  json_text(status, "ended_because"));
    if (json_text_is(status, "state", "stopped") || json_text_is(status, "state", "died"))
        page_line(page, STYLE_PLAIN, "`fuzzgate campaign resume %s` goes on for %s.",
                  json_text(status, "id"),
                  label_duration(json_seconds(json_object_get(status, "seconds"), "left")).text);
}
