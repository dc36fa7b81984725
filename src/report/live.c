#include "report/live.h"

#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/finding.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SPARK_CELLS = 24, CAMPAIGN_FIXED_ROWS = 5 };

void campaign_headline(struct page *page, const struct receipt *status) {
    enum campaign_state state = status->campaign.state;
    size_t findings = status->findings.count;
    page_put(page, STYLE_STRONG, "%s  ", status->campaign.id);
    page_put(page,
             state == CAMPAIGN_DIED      ? STYLE_BAD
             : state == CAMPAIGN_STOPPED ? STYLE_WARN
                                         : STYLE_PLAIN,
             "%-8s", campaign_state_names[state]);
    page_put(page, STYLE_PLAIN, "  %s of %s, %zu finding%s",
             label_duration(status->seconds.used).text, label_duration(status->seconds.box).text,
             findings, plural(findings));
    if (state == CAMPAIGN_FINISHED)
        page_put(page, style_of_verdict(status->verdict.name), "  %s",
                 verdict_names[status->verdict.name]);
    page_end_line(page);
}

/* Plots the target's edges over the campaign's time so far. */
static void put_sparkline(struct page *page, const struct target_receipt *target, double used) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    struct timeline points = target->timeline;
    size_t tallest = LENGTH(bars) - 1;
    double edges = 0, top = fmax(1, (double)target->edges);
    for (size_t cell = 1, at = 0; points.count && cell <= SPARK_CELLS; cell++) {
        for (; at < points.count && points.items[at].seconds <= used * (double)cell / SPARK_CELLS;
             at++)
            edges = (double)points.items[at].edges;
        page_put(page, STYLE_PLAIN, "%s",
                 bars[(size_t)(fmax(0, fmin(1, edges / top)) * (double)tallest)]);
    }
}

static void put_workers(struct page *page, const struct receipt *status) {
    page_put(page, STYLE_FAINT, "Slurm job %s:", or_empty(status->campaign.job));
    for (size_t i = 0; i < CAMPAIGN_STATE_COUNT; i++) {
        size_t count = 0;
        FOR_EACH(worker, status->campaign.workers)
            count += worker->state == i;
        if (count)
            page_put(page, STYLE_FAINT, " %zu %s", count, campaign_state_names[i]);
    }
    page_end_line(page);
}

void campaign_page(struct page *page, const struct receipt *status, size_t rows) {
    int width = name_width(status, 6);
    size_t shown = CAMPAIGN_FIXED_ROWS;
    campaign_headline(page, status);
    if (status->campaign.job)
        put_workers(page, status);
    if (status->targets.count)
        page_line(page, STYLE_FAINT, "%-*s %11s %7s %7s  %s", width, "target", "executions",
                  "corpus", "edges", "over time");
    else if (status->campaign.state == CAMPAIGN_RUNNING)
        page_line(page, STYLE_FAINT, "no figures yet: it is waiting or building");
    FOR_EACH(item, status->targets) {
        if (item->tools.engine && shown++ < rows) {
            page_put(page, STYLE_PLAIN, "%-*s %11s %7" PRIu64 " %7" PRIu64 "  ", width,
                     item->result.name, label_count(item->executions).text, item->corpus,
                     item->edges);
            put_sparkline(page, item, status->seconds.used);
            page_end_line(page);
        } else if (item->verdict.name == VERDICT_INCONCLUSIVE && shown++ < rows) {
            page_line(page, STYLE_WARN, "%-*s %s", width, item->result.name,
                      item->verdict.why.reason);
        }
    }
    FOR_EACH(item, status->findings)
        if (shown++ < rows)
            finding_headline(page, *item);
    if (shown > rows)
        page_line(page, STYLE_FAINT, "and %zu more", shown - rows);
    if (status->campaign.ended_because)
        page_line(page, STYLE_PLAIN, "%s early: %s",
                  status->campaign.state == CAMPAIGN_FINISHED ? "It ended" : "It was stopped",
                  or_empty(status->campaign.ended_because));
    if (status->campaign.state == CAMPAIGN_STOPPED || status->campaign.state == CAMPAIGN_DIED)
        page_line(page, STYLE_PLAIN, "`fuzzgate campaign resume %s` goes on for %s.",
                  status->campaign.id, label_duration(status->seconds.left).text);
}

enum { BAR_CELLS = 30, FIXED_ROWS = 3 };

static const double rate_seconds = 0.9;

void live_news(struct live *live, struct page *page, const struct receipt *receipt) {
    while (live->findings_told < receipt->findings.count)
        finding_headline(page, receipt->findings.items[live->findings_told++]);
}

/* The rates are over at least `rate_seconds`, except at the start of the run. */
static void measure(struct live *live, const struct receipt *receipt) {
    double elapsed = receipt->seconds.used - live->measured_at;
    if (!live->rates)
        live->rates = memory_zeroed((receipt->targets.count + 1) * sizeof *live->rates);
    if (elapsed <= 0 || (live->measured_at && elapsed < rate_seconds))
        return;
    for (size_t i = 0; i < receipt->targets.count; i++) {
        uint64_t executions = receipt->targets.items[i].executions;
        double more = (double)executions - (double)live->rates[i].executions;
        live->rates[i].per_second = (uint64_t)fmax(0, fmin(more / elapsed, 1e15));
        if (elapsed >= rate_seconds)
            live->rates[i].executions = executions;
    }
    if (elapsed >= rate_seconds)
        live->measured_at = receipt->seconds.used;
}

static size_t findings_of(const struct receipt *receipt, const char *name) {
    size_t count = 0;
    FOR_EACH(finding, receipt->findings)
        count += strings_contain((*finding)->targets, name);
    return count;
}

/* Until the fast build joins, the count is the sanitized build's, whose checks add edges of their
 * own. It would seem to fall then. */
static bool has_lasting_edges(const struct target_receipt *target) {
    return target->timeline.count > 0;
}

static struct label time_left(const struct receipt *receipt) {
    return label_duration(round(fmax(0, receipt->seconds.box - receipt->seconds.used)));
}

void live_table(struct live *live, struct page *page, const struct receipt *receipt, size_t rows) {
    int width = name_width(receipt, 6),
        done = (int)(BAR_CELLS * receipt->seconds.used /
                     fmax(receipt->seconds.used, receipt->seconds.box));
    size_t listed = 0, room = rows - FIXED_ROWS;
    measure(live, receipt);
    page_put(page, STYLE_PLAIN, "[%.*s", done, "==============================");
    page_put(page, STYLE_PLAIN, "%*s] ", BAR_CELLS - done, "");
    page_line(page, STYLE_STRONG, "%s left", time_left(receipt).text);
    page_line(page, STYLE_FAINT, "%-*s %9s %11s %7s %7s %9s", width, "target", "exec/s",
              "executions", "edges", "corpus", "findings");
    FOR_EACH(target, receipt->targets) {
        const char *name = target->result.name;
        uint64_t rate = live->rates[target - receipt->targets.items].per_second;
        if (!target->tools.engine || listed++ >= room)
            continue;
        page_put(page, STYLE_PLAIN, "%-*s %9s %11s", width, name, label_count(rate).text,
                 label_count(target->executions).text);
        if (has_lasting_edges(target))
            page_put(page, STYLE_PLAIN, " %7" PRIu64, target->edges);
        else
            page_put(page, STYLE_PLAIN, " %7s", "-");
        page_put(page, STYLE_PLAIN, " %7" PRIu64, target->corpus);
        page_line(page, target->verdict.name == VERDICT_FAIL ? STYLE_BAD : STYLE_PLAIN, " %9zu",
                  findings_of(receipt, name));
    }
    if (listed > room)
        page_line(page, STYLE_FAINT, "and %zu more", listed - room);
}

void live_lines(struct live *live, struct page *page, const struct receipt *receipt) {
    measure(live, receipt);
    FOR_EACH(target, receipt->targets) {
        const char *name = target->result.name;
        uint64_t rate = live->rates[target - receipt->targets.items].per_second;
        size_t findings = findings_of(receipt, name);
        if (!rate)
            continue;
        page_put(page, STYLE_PLAIN, "%s left: %s: %s", time_left(receipt).text, name,
                 label_count(rate).text);
        if (target->own.has_steps)
            page_put(page, STYLE_PLAIN, " steps/s, %" PRIu64 " transitions",
                     target->own.transitions);
        else if (has_lasting_edges(target))
            page_put(page, STYLE_PLAIN, " exec/s, %" PRIu64 " edges, corpus %" PRIu64,
                     target->edges, target->corpus);
        else
            page_put(page, STYLE_PLAIN, " exec/s, corpus %" PRIu64, target->corpus);
        page_line(page, STYLE_PLAIN, ", %zu finding%s", findings, plural(findings));
    }
}

void live_release(struct live *live) {
    free(live->rates);
    *live = (struct live){0};
}
