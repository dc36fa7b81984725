#include "report/text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/grid.h"

#include <ctype.h>
#include <inttypes.h>

enum { QUOTED_LINES = 14, BRIEF_FINDINGS = 10 };

void text_remedy(struct page *page, struct blocker why) {
    page_quote(page, bytes_of(or_empty(why.output)), QUOTED_LINES);
    if (why.fix && *why.fix)
        page_line(page, STYLE_PLAIN, "    fix: %s", why.fix);
}

static void put_counts(struct page *page, const struct target_receipt *target) {
    if (target->own.has_steps)
        page_put(page, STYLE_FAINT, "    %s steps in %s episodes, %" PRIu64 " transitions",
                 label_count(target->own.steps).text, label_count(target->own.episodes).text,
                 target->own.transitions);
    else
        page_put(page, STYLE_FAINT, "    %s %s", label_count(target->executions).text,
                 target->cases ? "cases" : "executions");
    if (target->sanitized_executions)
        page_put(page, STYLE_FAINT, " (%s sanitized)",
                 label_count(target->sanitized_executions).text);
    if (target->has_edges)
        page_put(page, STYLE_FAINT, ", %" PRIu64 " edges", target->edges);
    if (target->has_corpus)
        page_put(page, STYLE_FAINT, ", corpus %" PRIu64, target->corpus);
    if (target->coverage && target->coverage->totals.lines.total)
        page_put(page, STYLE_FAINT, ", %" PRIu64 " of %" PRIu64 " lines",
                 target->coverage->totals.lines.covered, target->coverage->totals.lines.total);
    if (target->seeds)
        page_put(page, STYLE_FAINT, ", %" PRIu64 " of %" PRIu64 " seeds replayed",
                 target->seeds_replayed, target->seeds);
    page_end_line(page);
}

void text_grids(struct page *page, const struct target_receipt *target) {
    struct grids grids = grids_of_target(&page->arena, target);
    for (size_t i = 0; i < grids.count; i++)
        grid_put(page, 4, grids.items[i]);
}

static void put_target(struct page *page, const struct target_receipt *target, int width) {
    page_put(page, STYLE_STRONG, "%-*s  ", width, target->result.name);
    page_put(page, style_of_verdict(target->verdict.name), "%s",
             verdict_names[target->verdict.name]);
    page_line(page, STYLE_PLAIN, "  %s", target->verdict.why.reason);
    text_remedy(page, target->verdict.why);
    if (target->executions)
        put_counts(page, target);
    struct strings remarks = proof_remarks(&page->arena, target);
    for (size_t i = 0; i < remarks.count; i++)
        page_line(page, STYLE_FAINT, "    %s", remarks.items[i]);
    text_grids(page, target);
    FOR_EACH(note, target->notes)
        page_line(page, STYLE_PLAIN, "    note: %s", *note);
}

void text_changed_lines(struct page *page, const struct coverage_summary *coverage) {
    if (!coverage || !coverage->changed)
        return;
    const struct changed_coverage *changed = coverage->changed;
    struct gaps gaps = unreached_gaps(&page->arena, coverage);
    page_line(page, gaps.count ? STYLE_WARN : STYLE_PLAIN, "Changed lines reached: %s",
              changed->lines.total ? share_text(&page->arena, changed->lines)
                                   : "no target compiles one that can run");
    for (size_t i = 0; i < gaps.count && i < QUOTED_LINES; i++)
        page_line(page, STYLE_PLAIN, "    not reached: %s", gap_text(&page->arena, gaps.items[i]));
    if (gaps.count > QUOTED_LINES)
        page_line(page, STYLE_FAINT, "    and %zu more places; --json has all",
                  gaps.count - QUOTED_LINES);
    for (size_t i = 0; i < changed->unmeasured.count && i < QUOTED_LINES; i++)
        page_line(page, STYLE_PLAIN, "    in no measured build: %s", changed->unmeasured.items[i]);
}

static void put_weakenings(struct page *page, struct strings weakenings) {
    if (!weakenings.count)
        return;
    page_line(page, STYLE_WARN, WEAKENINGS_HEADING ":");
    for (size_t i = 0; i < weakenings.count; i++)
        page_line(page, STYLE_PLAIN, "  - %s", weakenings.items[i]);
    page_end_line(page);
}

void text_receipt(struct page *page, const struct receipt *receipt) {
    put_weakenings(page, receipt->weakenings);
    if (receipt->verdict.name == VERDICT_SKIPPED) {
        page_line(page, STYLE_WARN, "%s", receipt->verdict.why.reason);
        page_line(page, STYLE_FAINT, "%s", receipt->evidence);
        return;
    }
    struct strings warnings = other_warnings(&page->arena, receipt);
    for (size_t i = 0; i < receipt->findings.count; i++) {
        (i < BRIEF_FINDINGS ? finding_brief : finding_headline)(page, receipt->findings.items[i]);
        page_end_line(page);
    }
    FOR_EACH(target, receipt->targets)
        put_target(page, target, name_width(receipt, 0));
    struct grids audit = grids_of_audit(&page->arena, receipt);
    for (size_t i = 0; i < audit.count; i++) {
        page_end_line(page);
        grid_put(page, 0, audit.items[i]);
    }
    if (receipt->scope.all_targets_because)
        page_line(page, STYLE_PLAIN, "All targets were selected, because %s.",
                  receipt->scope.all_targets_because);
    text_changed_lines(page, receipt->coverage);
    FOR_EACH(warning, warnings)
        page_message(page, STYLE_WARN, "warning", *warning);
    /* Readers of a long log look at its end. */
    if (receipt->weakenings.count)
        page_line(page, STYLE_WARN,
                  "warning: this change weakens the gate in %zu way%s, listed above",
                  receipt->weakenings.count, plural(receipt->weakenings.count));
    page_end_line(page);
    for (const char *at = verdict_names[receipt->verdict.name]; *at; at++)
        page_put(page, style_of_verdict(receipt->verdict.name), "%c", toupper((unsigned char)*at));
    page_put(page, STYLE_PLAIN, ": %s", receipt->verdict.why.reason);
    page_line(page, STYLE_FAINT, " (%s of %s, build %s)",
              label_duration(receipt->seconds.used).text, label_duration(receipt->seconds.box).text,
              label_duration(receipt->seconds.build).text);
    page_line(page, STYLE_FAINT, "%s", receipt->evidence);
}

void text_statistics(struct page *page, const struct receipt *receipt) {
    FOR_EACH(target, receipt->targets) {
        if (!target->means.count)
            continue;
        page_line(page, STYLE_STRONG, "%s: %s of fuzzing, %s of it sanitized; %" PRIu64 " crashes",
                  target->result.name, label_duration(target->seconds).text,
                  label_duration(target->sanitized_seconds).text, target->crashes);
        page_line(page, STYLE_FAINT, "  %-10s %12s %8s", "means", "executions", "kept");
        FOR_EACH(mean, target->means)
            page_line(page, STYLE_PLAIN, "  %-10s %12s %8" PRIu64, mean->name,
                      label_count(mean->executions).text, mean->kept);
        page_end_line(page);
    }
}

static void write_text(struct page *page, const struct report *report) {
    text_receipt(page, report->receipt);
}

const struct report_format text_format = {"text", write_text};

void text_plan(struct page *page, const struct run_plan *plan) {
    bool dry = plan->dry, ready = plan->ready;
    int width = 0;
    FOR_EACH(target, plan->targets)
        width = widen(width, target->name);
    FOR_EACH(target, plan->targets) {
        page_put(page, STYLE_STRONG, "%-*s  ", width, target->name);
        if (target->plan != PLANNED_RUN) {
            page_put(page, target->plan == PLANNED_BLOCKED ? STYLE_WARN : STYLE_FAINT, "%s",
                     planned_names[target->plan]);
            page_line(page, STYLE_PLAIN, "  %s%s",
                      target->posture == POSTURE_OPTIONAL ? "optional: " : "", target->why.reason);
            text_remedy(page, target->why);
            continue;
        }
        uint64_t sources = target->sources, seeds = target->seeds;
        size_t builds = target->builds.count;
        page_put(page, STYLE_PLAIN, "%s  %s",
                 dry              ? "would run"
                 : target->cached ? "cached"
                                  : "built",
                 target->tools.engine);
        if (target->tools.compiler)
            page_put(page, STYLE_PLAIN, ", %s", target->tools.compiler);
        if (sources)
            page_put(page, STYLE_PLAIN, ", %" PRIu64 " source%s", sources, plural(sources));
        page_line(page, STYLE_PLAIN, ", %zu build%s, %" PRIu64 " seed%s", builds, plural(builds),
                  seeds, plural(seeds));
    }
    if (dry)
        page_line(page, ready ? STYLE_PLAIN : STYLE_WARN,
                  "Dry run: nothing was built or run. A box of %s on %" PRIu64 " core%s %s.",
                  label_duration(plan->seconds).text, plan->jobs, plural(plan->jobs),
                  ready ? "has no blockers" : "would be inconclusive");
    else
        page_line(page, ready ? STYLE_PLAIN : STYLE_WARN, "%s in %s.",
                  ready ? "Built" : "Not all required targets were built",
                  label_duration(plan->seconds).text);
}
