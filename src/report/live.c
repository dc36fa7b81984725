#include "report/live.h"

#include "base/text.h"
#include "base/units.h"
#include "report/finding.h"

#include <inttypes.h>

enum { BAR_CELLS = 30 };

static const double rate_seconds = 0.9;

void live_news(struct live *live, struct page *page, const json_t *receipt) {
    const json_t *findings = json_object_get(receipt, "findings");
    for (; live->findings_told < json_array_size(findings); live->findings_told++)
        finding_headline(page, json_array_get(findings, live->findings_told));
}

static double used_of(const json_t *receipt) {
    return json_seconds(json_object_get(receipt, "seconds"), "used");
}

static void measure(struct live *live, const json_t *receipt) {
    const json_t *target, *before = json_object_get(live->previous, "targets");
    double elapsed = used_of(receipt) - used_of(live->previous);
    if (elapsed <= 0 || (live->previous && elapsed < rate_seconds))
        return;
    json_decref(live->rates);
    live->rates = json_object();
    JSON_EACH(target, json_object_get(receipt, "targets")) {
        double more = (double)json_count(target, "executions") -
                      (double)json_count(json_array_get(before, target_index), "executions");
        json_put_count(live->rates, json_text(target, "name"),
                       (uint64_t)later(0, earlier(more / elapsed, 1e15)));
    }
    if (elapsed >= rate_seconds) {
        json_decref(live->previous);
        live->previous = json_deep_copy(receipt);
    }
}

static size_t findings_of(const json_t *receipt, const char *name) {
    const json_t *finding, *target;
    size_t count = 0;
    JSON_EACH(finding, json_object_get(receipt, "findings"))
        JSON_EACH(target, json_object_get(finding, "targets"))
            count += strcmp(json_string_value(target), name) == 0;
    return count;
}

static double left_of(const json_t *receipt) {
    return later(0, json_seconds(json_object_get(receipt, "seconds"), "box") - used_of(receipt));
}

static struct label whole_seconds(double seconds) {
    return label_duration((double)(long)(seconds + 0.5));
}

void live_table(struct live *live, struct page *page, const json_t *receipt, size_t rows) {
    const json_t *targets = json_object_get(receipt, "targets"), *target;
    int width = column_width(targets, "name", 6),
        done = (int)(BAR_CELLS * used_of(receipt) / (used_of(receipt) + left_of(receipt)));
    size_t shown = 0, hidden = 0;
    measure(live, receipt);
    page_put(page, STYLE_PLAIN, "[%.*s", done, "==============================");
    page_put(page, STYLE_PLAIN, "%*s] ", BAR_CELLS - done, "");
    page_line(page, STYLE_STRONG, "%s left", whole_seconds(left_of(receipt)).text);
    page_line(page, STYLE_FAINT, "%-*s %9s %11s %7s %7s %9s", width, "target", "exec/s",
              "executions", "edges", "corpus", "findings");
    JSON_EACH(target, targets) {
        const char *name = json_text(target, "name");
        if (!json_object_get(target, "engine"))
            continue;
        if (shown++ + 3 >= rows) {
            hidden++;
            continue;
        }
        page_put(page, STYLE_PLAIN, "%-*s %9s %11s %7" PRIu64 " %7" PRIu64, width, name,
                 label_count(json_count(live->rates, name)).text,
                 label_count(json_count(target, "executions")).text, json_count(target, "edges"),
                 json_count(target, "corpus"));
        page_line(page, json_text_is(target, "verdict", "fail") ? STYLE_BAD : STYLE_PLAIN, " %9zu",
                  findings_of(receipt, name));
    }
    if (hidden)
        page_line(page, STYLE_FAINT, "and %zu more", hidden);
}

void live_lines(struct live *live, struct page *page, const json_t *receipt) {
    const json_t *target;
    measure(live, receipt);
    JSON_EACH(target, json_object_get(receipt, "targets")) {
        const char *name = json_text(target, "name");
        size_t findings = findings_of(receipt, name);
        if (json_count(live->rates, name) && json_object_get(target, "steps"))
            page_line(page, STYLE_PLAIN,
                      "%s left: %s: %s steps/s, %" PRIu64 " transitions, %zu finding%s",
                      whole_seconds(left_of(receipt)).text, name,
                      label_count(json_count(live->rates, name)).text,
                      json_count(target, "transitions"), findings, plural(findings));
        else if (json_count(live->rates, name))
            page_line(page, STYLE_PLAIN,
                      "%s left: %s: %s exec/s, %" PRIu64 " edges, corpus %" PRIu64
                      ", %zu finding%s",
                      whole_seconds(left_of(receipt)).text, name,
                      label_count(json_count(live->rates, name)).text, json_count(target, "edges"),
                      json_count(target, "corpus"), findings, plural(findings));
    }
}

void live_release(struct live *live) {
    json_decref(live->previous);
    json_decref(live->rates);
    *live = (struct live){0};
}
