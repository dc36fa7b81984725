#include "report/html_coverage.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"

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

const char *html_tone(enum verdict_name verdict) {
    return verdict_names[verdict == VERDICT_NOT_RUN ? VERDICT_SKIPPED : verdict];
}

void html_source_line(struct page *page, const char *style, uint64_t number, const char *text) {
    buffer_printf(&page->text, "<span class=\"%s\"><i>%" PRIu64 "</i>", style, number);
    MARKUP(page, "{}</span>", text);
}

static void open_plot(struct page *page, const char *heading, uint64_t top) {
    buffer_printf(
        &page->text,
        "<h2>%s</h2>\n<div class=\"card\"><div class=\"plot\"><div class=\"axis up\"><span>%" PRIu64
        " edges</span><span>0</span></div>\n"
        "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\">\n",
        heading, top, PLOT_UNITS, PLOT_UNITS, heading);
}

static void close_plot(struct page *page, const char *left, const char *right) {
    MARKUP(page,
           "</svg><span></span><div class=\"axis\"><span>{}</span><span>{}</span></div></div>\n",
           left, right);
}

void html_timeline(struct page *page, const struct receipt *receipt) {
    double used = fmax(0.001, receipt->seconds.used);
    uint64_t top = 0;
    size_t drawn = 0;
    FOR_EACH(target, receipt->targets)
        top = target->timeline.count && target->edges > top ? target->edges : top;
    if (!top)
        return;
    open_plot(page, "Coverage over time", top);
    FOR_EACH(target, receipt->targets) {
        if (!target->timeline.count)
            continue;
        buffer_printf(&page->text, "<path class=\"s%zu\" d=\"M0 %d", drawn++ % COLOURS, PLOT_UNITS);
        FOR_EACH(point, target->timeline)
            buffer_printf(&page->text, "H%.2fV%.2f", PLOT_UNITS * point->seconds / used,
                          PLOT_UNITS * fmax(0, 1 - (double)point->edges / (double)top));
        buffer_printf(&page->text, "H%d\">", PLOT_UNITS);
        MARKUP(page, "<title>{}</title></path>\n", target->result.name);
    }
    close_plot(page, "0s", label_duration(used).text);
    buffer_add_text(&page->text, "<p class=\"legend\">");
    drawn = 0;
    FOR_EACH(target, receipt->targets)
        if (target->timeline.count)
            MARKUP(page, "<span><b class=\"s{}\">━</b> {}</span> ",
                   count_text(&page->arena, drawn++ % COLOURS), target->result.name);
    buffer_add_text(&page->text, "</p></div>\n");
}

void html_trend(struct page *page, struct run_history runs) {
    size_t count = runs.count, slots = count < LEAST_BARS ? LEAST_BARS : count;
    double width = (double)PLOT_UNITS / (double)slots;
    uint64_t top = 1;
    FOR_EACH(run, runs)
        top = run->edges > top ? run->edges : top;
    if (count < 2 || top == 1)
        return;
    open_plot(page, "Trend over stored runs", top);
    FOR_EACH(run, runs) {
        double height = fmax(3, PLOT_UNITS * (double)run->edges / (double)top);
        buffer_printf(&page->text,
                      "<rect class=\"%s\" x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\">",
                      html_tone(run->verdict),
                      ((double)(slots - count + (size_t)(run - runs.items)) + 0.15) * width,
                      PLOT_UNITS - height, 0.7 * width, height);
        MARKUP(page, "<title>{} {}: {}, {} edges</title></rect>\n", run->run,
               arena_printf(&page->arena, "%.10s", run->commit), verdict_names[run->verdict],
               count_text(&page->arena, run->edges));
    }
    close_plot(page, "earlier", "this run");
    buffer_add_text(
        &page->text,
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
static struct bytes source_of(struct arena *arena, const struct file_coverage *file) {
    struct bytes text = file_contents(arena, or_empty(file->path), SOURCES_MAX_BYTES);
    return strcmp(or_empty(file->sha1), digest_sha1(text).hex) == 0 ? bytes_without_bom(text)
                                                                    : bytes_of("");
}

static void put_lines(struct page *page, const struct file_coverage *file, uint64_t first,
                      uint64_t last) {
    SCOPED(arena) arena = {0};
    const char *reached = or_empty(file->reached), *unreached = or_empty(file->unreached);
    struct bytes rest = source_of(&arena, file), line;
    bool shown = rest.size && page->text.size < SOURCES_MAX_BYTES;
    buffer_add_text(&page->text,
                    shown ? "<pre class=\"source\">"
                    : rest.size
                        ? "<p class=\"faint\">The page has no room for this source.</p>"
                        : "<p class=\"faint\">The source that was measured is not here.</p>");
    for (uint64_t number = 1; shown && number <= last && bytes_next_line(&rest, &line); number++)
        if (number >= first)
            html_source_line(page,
                             in_ranges(&reached, number)     ? "reached"
                             : in_ranges(&unreached, number) ? "unreached"
                                                             : "",
                             number, arena_copy(&arena, line));
    buffer_add_text(&page->text, shown ? "</pre>\n" : "\n");
}

void html_changed_lines(struct page *page, const struct coverage_summary *coverage) {
    if (!coverage || !coverage->changed)
        return;
    struct strings unmeasured = coverage->changed->unmeasured;
    struct gaps gaps = unreached_gaps(&page->arena, coverage);
    if (!gaps.count && !unmeasured.count)
        return;
    buffer_add_text(&page->text,
                    "<h2>Changed lines that no input reached</h2>\n<div class=\"card\">\n");
    for (size_t i = 0; i < gaps.count; i++) {
        struct gap gap = gaps.items[i];
        MARKUP(page, "<p><code>{}</code></p>\n", gap_text(&page->arena, gap));
        FOR_EACH(file, coverage->files)
            if (i < LISTED_GAPS && strcmp(or_empty(file->path), gap.file) == 0)
                put_lines(page, file, gap.first > GAP_CONTEXT ? gap.first - GAP_CONTEXT : 1,
                          gap.last + GAP_CONTEXT);
    }
    FOR_EACH(file, unmeasured)
        MARKUP(page, "<p><code>{}</code> is in no measured build.</p>\n", *file);
    buffer_add_text(&page->text, "</div>\n");
}

void html_coverage(struct page *page, const struct coverage_summary *coverage) {
    static const char *const names[] = {"Lines", "Branches", "Functions"};
    struct arena *arena = &page->arena;
    if (!coverage || !coverage->totals.lines.total)
        return;
    struct share shares[] = {coverage->totals.lines, coverage->totals.branches,
                             coverage->totals.functions};
    buffer_add_text(&page->text,
                    "<h2>What was reached</h2>\n<div class=\"card\"><dl class=\"figures\">\n");
    for (size_t i = 0; i < LENGTH(shares); i++)
        if (shares[i].total)
            MARKUP(page, "<div><dt>{}</dt><dd>{}</dd></div>\n", names[i],
                   share_text(arena, shares[i]));
    buffer_add_text(&page->text, "</dl>\n");
    if (coverage->frontier.count)
        buffer_add_text(
            &page->text,
            "<h4>Branches never taken that hide the most code</h4><div class=\"scroll\"><table>\n");
    FOR_EACH(item, coverage->frontier)
        MARKUP(page,
               "<tr><td><code>{}</code></td><td>{}</td><td class=\"number\">{} line{}</td></tr>\n",
               place_text(arena, item->file, item->line), item->function,
               count_text(arena, item->hidden_lines), plural(item->hidden_lines));
    buffer_add_text(&page->text, coverage->frontier.count ? "</table></div>\n" : "");
    buffer_add_text(&page->text, coverage->files.count ? "<h4>Source</h4>\n" : "");
    FOR_EACH(item, coverage->files) {
        MARKUP(page, "<details><summary><code>{}</code> <span class=\"faint\">{}</span></summary>",
               item->path, share_text(arena, item->totals.lines));
        put_lines(page, item, 1, UINT64_MAX);
        buffer_add_text(&page->text, "</details>\n");
    }
    buffer_add_text(&page->text, "</div>\n");
}
