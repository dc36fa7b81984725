/* One page with no script and nothing to fetch. */
#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/grid.h"
#include "report/html_coverage.h"

/* The text of share/report.css, which the build embeds. */
extern const char report_css[];

static void put_optional(struct page *page, const char *markup, const char *text) {
    if (text && *text)
        MARKUP(page, markup, text);
}

static void put_figure(struct page *page, const char *name, const char *value) {
    if (*value)
        MARKUP(page, "<div><dt>{}</dt><dd>{}</dd></div>\n", name, value);
}

static void put_weakenings(struct page *page, struct strings weakenings) {
    if (!weakenings.count)
        return;
    MARKUP(page, "<aside class=\"card inconclusive\">\n<h3 class=\"alert\">{}</h3>\n<ul>\n",
           WEAKENINGS_HEADING);
    FOR_EACH(weakening, weakenings)
        MARKUP(page, "<li>{}</li>\n", *weakening);
    buffer_add_text(&page->text, "</ul>\n</aside>\n");
}

static void put_verdict(struct page *page, const struct receipt *receipt) {
    const struct changed_coverage *changed = receipt->coverage ? receipt->coverage->changed : NULL;
    struct arena *arena = &page->arena;
    struct verdict verdict = receipt->verdict;
    struct strings warnings = other_warnings(arena, receipt);
    uint64_t executions = receipt_executions(receipt);
    MARKUP(page, "<header class=\"card {}\">\n<h1>{}</h1>\n<p class=\"lead\">{}</p>\n",
           html_tone(verdict.name), verdict_names[verdict.name], verdict.why.reason);
    put_optional(page, "<p><b>Fix:</b> {}</p>\n", verdict.why.fix);
    MARKUP(page, "<p class=\"faint\">{}</p>\n", receipt->claim);
    FOR_EACH(warning, warnings)
        MARKUP(page, "<p class=\"flaky\"><span class=\"tag\">Warning:</span> {}</p>\n", *warning);
    MARKUP(page, "<dl class=\"figures\">\n<div><dt>Time</dt><dd>{} of {}</dd></div>\n",
           label_duration(receipt->seconds.used).text, label_duration(receipt->seconds.box).text);
    put_figure(page, "Executions", executions ? label_count(executions).text : "");
    put_figure(page, "Changed lines reached",
               changed && changed->lines.total ? share_text(arena, changed->lines) : "");
    put_figure(page, "Commit",
               arena_printf(arena, "%.10s%s", or_empty(receipt->commit),
                            receipt->dirty ? ", edited" : ""));
    put_figure(page, "Next", receipt->next);
    buffer_add_text(&page->text, "</dl>\n</header>\n");
}

static void put_grid(struct page *page, const char *style, struct grid grid) {
    for (size_t r = 0; r < grid.count; r++) {
        MARKUP(page, r ? "<tr>" : "<div class=\"scroll\"><table class=\"{}\">\n<tr>", style);
        for (size_t c = 0; c < grid.items[r].count; c++)
            MARKUP(page, grid.numbers >> c & 1 ? "<{} class=\"number\">{}</{}>" : "<{}>{}</{}>",
                   r ? "td" : "th", grid.items[r].items[c], r ? "td" : "th");
        buffer_add_text(&page->text, r + 1 < grid.count ? "</tr>\n" : "</tr>\n</table></div>\n");
    }
}

static void put_input(struct page *page, const struct finding *finding) {
    const struct finding_details *details = &finding->details;
    SCOPED(buffer) input = {0};
    SCOPED(page) dump = {0};
    put_optional(page, "<h4>Input, as the harness sees it</h4><pre>{}</pre>\n",
                 details->input_debug);
    put_optional(page, "<h4>Trace</h4><pre>{}</pre>\n",
                 strings_join(&page->arena, details->trace, "\n"));
    put_grid(page, "sides", grid_of_comparison(&page->arena, finding));
    if (!details->has_trace && finding->input_base64 &&
        base64_decode(&input, finding->input_base64)) {
        finding_dump(&dump, buffer_view(&input));
        MARKUP(page, "<h4>Input, {}</h4><pre>{}</pre>\n", label_size(input.size).text,
               dump.text.data);
    }
    put_optional(page, "<h4>Reproduce</h4><pre>{}</pre>\n", finding->view.reproduce);
}

static void put_finding(struct page *page, const struct finding *finding) {
    struct source_excerpt source = finding->details.source;
    const struct frame *top = finding->details.frames.items;
    const char *status = finding_status_names[finding->status];
    struct strings stack = {0};
    struct arena *arena = &page->arena;
    MARKUP(page, "<article class=\"card {}\">\n",
           finding->status < FINDING_KNOWN ? status : "skipped");
    MARKUP(page, "<p class=\"faint\"><span class=\"tag\">{}</span> · {} · {} · {}{}</p>\n", status,
           class_names[finding->class], finding->target, finding->crash.id,
           finding->base == BASE_SAME ? " · the base has it too" : "");
    MARKUP(page, "<h3>{}</h3>\n", finding->summary);
    put_optional(page, "<p>{}</p>\n", finding->view.reason);
    if (source.lines.count && top) {
        MARKUP(page, "<code>{}</code><pre class=\"source\">",
               place_text(arena, top->file, top->line));
        for (size_t i = 0; i < source.lines.count; i++)
            html_source_line(page, source.first_line + i == top->line ? "faulty" : "",
                             source.first_line + i, source.lines.items[i]);
        buffer_add_text(&page->text, "</pre>\n");
    }
    FOR_EACH(frame, finding->details.frames)
        STRINGS_PRINTF(arena, &stack, "%s  %s", frame->function,
                       place_text(arena, frame->file, frame->line));
    put_optional(page, "<h4>Stack</h4><pre>{}</pre>\n", strings_join(arena, stack, "\n"));
    put_optional(page, "<p>{}</p>\n", finding_reach_text(arena, finding));
    put_input(page, finding);
    MARKUP(page, "<p class=\"faint\">{}</p>\n</article>\n", finding_advice(finding->class));
}

static void put_count(struct page *page, bool known, uint64_t count) {
    MARKUP(page, "<td class=\"number\">{}</td>", known ? label_count(count).text : "");
}

static void put_targets(struct page *page, const struct receipt *receipt) {
    buffer_add_text(
        &page->text,
        "<h2>Targets</h2>\n<div class=\"card scroll\"><table>\n<tr><th>Target</th>"
        "<th>Verdict</th><th>Engine</th><th class=\"number\">Executions</th>"
        "<th class=\"number\">Edges</th><th class=\"number\">Corpus</th><th>Why</th></tr>\n");
    FOR_EACH(target, receipt->targets) {
        MARKUP(page, "<tr class=\"{}\"><td><b>{}</b></td><td class=\"tag\">{}</td><td>{}</td>",
               html_tone(target->verdict.name), target->result.name,
               verdict_names[target->verdict.name], target->tools.engine);
        put_count(page, target->executions, target->executions);
        put_count(page, target->has_edges, target->edges);
        put_count(page, target->has_corpus, target->corpus);
        MARKUP(page, "<td class=\"prose\">{}", target->verdict.why.reason);
        put_optional(page, "<p class=\"faint\">Fix: {}</p>", target->verdict.why.fix);
        put_optional(page, "<p class=\"faint\">{}</p>", risk_text(&page->arena, target));
        FOR_EACH(note, target->notes)
            MARKUP(page, "<p class=\"faint\">{}</p>", *note);
        buffer_add_text(&page->text, "</td></tr>\n");
    }
    buffer_add_text(&page->text, "</table></div>\n");
    FOR_EACH(target, receipt->targets)
        if (target->verdict.why.output)
            MARKUP(page, "<div class=\"card\"><h4>Output of {}</h4><pre>{}</pre></div>\n",
                   target->result.name, target->verdict.why.output);
}

/* The list is expanded if a proof is lacking. */
static void put_proofs_of(struct page *page, const struct target_receipt *target) {
    static const char *const tones[] = {
        [PROOF_LACKING] = "inconclusive", [PROOF_STAND_IN] = "skipped", [PROOF_HELD] = "pass"};
    const struct proof *proofs = target->result.proofs.of;
    int lacking = 0;
    for (size_t i = 0; i < PROOF_COUNT; i++)
        lacking += proofs[i].state == PROOF_LACKING;
    MARKUP(page, "<details{}><summary>{}", lacking ? " open" : "", target->result.name);
    buffer_printf(&page->text,
                  "<span class=\"faint\">%d of %d</span></summary><table class=\"grid\">\n",
                  PROOF_COUNT - lacking, PROOF_COUNT);
    for (size_t i = 0; i < PROOF_COUNT; i++)
        MARKUP(page,
               "<tr class=\"{}\"><td class=\"label\">{}</td><td class=\"label tag\">{}</td>"
               "<td>{}</td></tr>\n",
               tones[proofs[i].state], proof_names[i], proof_state_names[proofs[i].state],
               proofs[i].why.reason);
    buffer_add_text(&page->text, "</table>");
    put_optional(page, "<p class=\"faint\">Crashes: {}</p>",
                 dispositions_text(&page->arena, target));
    buffer_add_text(&page->text, "</details>\n");
}

static void put_folded_grids(struct page *page, const char *name, struct grids grids, bool open) {
    if (!grids.count)
        return;
    MARKUP(page, "<details{}><summary>{}</summary>", open ? " open" : "", name);
    FOR_EACH(grid, grids)
        put_grid(page, "grid", *grid);
    buffer_add_text(&page->text, "</details>\n");
}

/* Puts a heading and a card around `body`, unless that is empty. Releases `body`. */
static void put_section(struct page *page, const char *heading, struct page *body) {
    if (body->text.size)
        buffer_printf(&page->text, "<h2>%s</h2>\n<div class=\"card\">\n%s</div>\n", heading,
                      body->text.data);
    page_release(body);
}

static void write_html(struct page *page, const struct report *report) {
    const struct receipt *receipt = report->receipt;
    struct arena *arena = &page->arena;
    struct page proofs = {0}, tested = {0}, audit = {0}, means = {0};
    struct findings findings = failing_first(arena, receipt);
    struct grids audit_grids = grids_of_audit(arena, receipt);
    FOR_EACH(target, receipt->targets) {
        if (target->lists_proofs)
            put_proofs_of(&proofs, target);
        put_folded_grids(&tested, target->result.name, grids_of_target(arena, target), true);
        put_folded_grids(&means, target->result.name, grids_of_means(arena, target), false);
    }
    FOR_EACH(grid, audit_grids)
        put_grid(&audit, "grid", *grid);
    buffer_printf(&page->text,
                  "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>fuzzgate: %s</title>\n<style>\n%s</style>\n</head>\n<body>\n",
                  verdict_names[receipt->verdict.name], report_css);
    put_weakenings(page, receipt->weakenings);
    put_verdict(page, receipt);
    html_changed_lines(page, receipt->coverage);
    buffer_add_text(&page->text, findings.count ? "<h2>Findings</h2>\n" : "");
    FOR_EACH(finding, findings)
        put_finding(page, *finding);
    put_targets(page, receipt);
    put_section(page, "Proofs", &proofs);
    put_section(page, "What was tested", &tested);
    put_section(page, "Audit", &audit);
    html_timeline(page, receipt);
    html_coverage(page, receipt->coverage);
    html_trend(page, report->history);
    put_section(page, "How inputs were made", &means);
    MARKUP(page, "<footer class=\"faint\"><p>fuzzgate run {}</p><code>{}</code></footer>\n",
           receipt->run, receipt->evidence);
    buffer_add_text(&page->text, "</body>\n</html>\n");
}

const struct report_format html_format = {"html", write_html, .needs_history = true};
