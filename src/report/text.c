#include "report/text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/grid.h"

#include <ctype.h>
#include <inttypes.h>

enum { QUOTED_LINES = 14, BRIEF_FINDINGS = 10 };

void text_remedy(struct page *page, const json_t *item) {
    page_quote(page, bytes_of(json_text(item, "output")), QUOTED_LINES);
    if (json_object_get(item, "fix"))
        page_line(page, STYLE_PLAIN, "    fix: %s", json_text(item, "fix"));
}

static void put_figures(struct page *page, const json_t *target) {
    if (json_object_get(target, "steps"))
        page_put(page, STYLE_FAINT, "    %s steps in %s episodes, %" PRIu64 " transitions",
                 label_count(json_count(target, "steps")).text,
                 label_count(json_count(target, "episodes")).text,
                 json_count(target, "transitions"));
    else
        page_put(page, STYLE_FAINT, "    %s %s", label_count(json_count(target, "executions")).text,
                 json_object_get(target, "cases") ? "cases" : "executions");
    if (json_count(target, "sanitized_executions"))
        page_put(page, STYLE_FAINT, " (%s sanitized)",
                 label_count(json_count(target, "sanitized_executions")).text);
    if (json_object_get(target, "edges"))
        page_put(page, STYLE_FAINT, ", %" PRIu64 " edges", json_count(target, "edges"));
    if (json_object_get(target, "corpus"))
        page_put(page, STYLE_FAINT, ", corpus %" PRIu64, json_count(target, "corpus"));
    if (json_object_get(json_object_get(target, "coverage"), "lines")) {
        const json_t *lines = json_object_get(json_object_get(target, "coverage"), "lines");
        page_put(page, STYLE_FAINT, ", %" PRIu64 " of %" PRIu64 " lines",
                 json_count(lines, "covered"), json_count(lines, "total"));
    }
    if (json_count(target, "seeds"))
        page_put(page, STYLE_FAINT, ", %" PRIu64 " of %" PRIu64 " seeds replayed",
                 json_count(target, "seeds_replayed"), json_count(target, "seeds"));
    page_end_line(page);
}

void text_grids(struct page *page, const json_t *target) {
    struct arena arena = {0};
    struct grids grids = grids_of_target(&arena, target);
    for (size_t i = 0; i < grids.count; i++)
        grid_put(page, 4, grids.items[i]);
    arena_release(&arena);
}

static void put_target(struct page *page, const json_t *target, int width) {
    const char *verdict = json_text(target, "verdict");
    const json_t *note;
    page_put(page, STYLE_STRONG, "%-*s  ", width, json_text(target, "name"));
    page_put(page, style_of(verdict), "%s", verdict);
    page_line(page, STYLE_PLAIN, "  %s", json_text(target, "reason"));
    text_remedy(page, target);
    if (json_count(target, "executions"))
        put_figures(page, target);
    text_grids(page, target);
    JSON_EACH(note, json_object_get(target, "notes"))
        page_line(page, STYLE_PLAIN, "    note: %s", json_string_value(note));
}

void text_changed_lines(struct page *page, const json_t *coverage) {
    struct arena arena = {0};
    const json_t *changed = json_object_get(coverage, "changed"), *file;
    struct gaps gaps = unreached_gaps(&arena, coverage);
    if (changed)
        page_line(page, gaps.count ? STYLE_WARN : STYLE_PLAIN, "Changed lines reached: %s",
                  json_count(changed, "total") ? share_text(&arena, changed)
                                               : "no target compiles one that can run");
    for (size_t i = 0; i < gaps.count && i < QUOTED_LINES; i++)
        page_line(page, STYLE_PLAIN, "    not reached: %s", gap_text(&arena, gaps.items[i]));
    if (gaps.count > QUOTED_LINES)
        page_line(page, STYLE_FAINT, "    and %zu more places; --json has all",
                  gaps.count - QUOTED_LINES);
    JSON_EACH(file, json_object_get(changed, "unmeasured"))
        if (file_index < QUOTED_LINES)
            page_line(page, STYLE_PLAIN, "    in no measured build: %s", json_string_value(file));
    arena_release(&arena);
}

void text_receipt(struct page *page, const json_t *receipt) {
    const json_t *targets = json_object_get(receipt, "targets"),
                 *seconds = json_object_get(receipt, "seconds"), *item;
    const char *verdict = json_text(receipt, "verdict");
    const json_t *scope = json_object_get(receipt, "scope");
    size_t briefs = 0;
    if (strcmp(verdict, "skipped") == 0) {
        page_line(page, STYLE_WARN, "%s", json_text(receipt, "reason"));
        page_line(page, STYLE_FAINT, "%s", json_text(receipt, "evidence"));
        return;
    }
    JSON_EACH(item, json_object_get(receipt, "findings")) {
        if (briefs++ < BRIEF_FINDINGS)
            finding_brief(page, item);
        else
            finding_headline(page, item);
        page_end_line(page);
    }
    JSON_EACH(item, targets)
        put_target(page, item, column_width(targets, "name", 0));
    struct arena arena = {0};
    struct grids audit = grids_of_audit(&arena, receipt);
    for (size_t i = 0; i < audit.count; i++) {
        page_end_line(page);
        grid_put(page, 0, audit.items[i]);
    }
    arena_release(&arena);
    if (json_object_get(scope, "all_targets_because"))
        page_line(page, STYLE_PLAIN, "All targets were selected, because %s.",
                  json_text(scope, "all_targets_because"));
    text_changed_lines(page, json_object_get(receipt, "coverage"));
    JSON_EACH(item, json_object_get(receipt, "warnings")) {
        page_put(page, STYLE_WARN, "warning:");
        page_line(page, STYLE_PLAIN, " %s", json_string_value(item));
    }
    page_end_line(page);
    for (const char *at = verdict; *at; at++)
        page_put(page, style_of(verdict), "%c", toupper((unsigned char)*at));
    page_put(page, STYLE_PLAIN, ": %s", json_text(receipt, "reason"));
    page_line(page, STYLE_FAINT, " (%s of %s, build %s)",
              label_duration(json_seconds(seconds, "used")).text,
              label_duration(json_seconds(seconds, "box")).text,
              label_duration(json_seconds(seconds, "build")).text);
    page_line(page, STYLE_FAINT, "%s", json_text(receipt, "evidence"));
}

void text_statistics(struct page *page, const json_t *receipt) {
    const json_t *target, *mean;
    JSON_EACH(target, json_object_get(receipt, "targets")) {
        if (!json_object_get(target, "means"))
            continue;
        page_line(page, STYLE_STRONG, "%s: %s of fuzzing, %s of it sanitized; %" PRIu64 " crashes",
                  json_text(target, "name"), label_duration(json_seconds(target, "seconds")).text,
                  label_duration(json_seconds(target, "sanitized_seconds")).text,
                  json_count(target, "crashes"));
        page_line(page, STYLE_FAINT, "  %-10s %12s %8s", "means", "executions", "kept");
        JSON_EACH(mean, json_object_get(target, "means"))
            page_line(page, STYLE_PLAIN, "  %-10s %12s %8" PRIu64, json_text(mean, "name"),
                      label_count(json_count(mean, "executions")).text, json_count(mean, "kept"));
        page_end_line(page);
    }
}

void text_plan(struct page *page, const json_t *plan) {
    const json_t *targets = json_object_get(plan, "targets"),
                 *seconds = json_object_get(plan, "seconds"), *target;
    bool dry = json_is_true(json_object_get(plan, "dry_run")),
         ready = json_is_true(json_object_get(plan, "ready"));
    JSON_EACH(target, targets) {
        page_put(page, STYLE_STRONG, "%-*s  ", column_width(targets, "name", 0),
                 json_text(target, "name"));
        if (!json_text_is(target, "plan", "run")) {
            page_put(page, style_of(json_text(target, "plan")), "%s", json_text(target, "plan"));
            page_line(page, STYLE_PLAIN, "  %s%s",
                      json_text_is(target, "posture", "optional") ? "optional: " : "",
                      json_text(target, "reason"));
            text_remedy(page, target);
            continue;
        }
        uint64_t sources = json_count(target, "sources"), seeds = json_count(target, "seeds");
        size_t builds = json_object_size(json_object_get(target, "builds"));
        page_put(page, STYLE_PLAIN, "%s  %s",
                 dry                                               ? "would run"
                 : json_is_true(json_object_get(target, "cached")) ? "cached"
                                                                   : "built",
                 json_text(target, "engine"));
        if (json_object_get(target, "compiler"))
            page_put(page, STYLE_PLAIN, ", %s", json_text(target, "compiler"));
        if (sources)
            page_put(page, STYLE_PLAIN, ", %" PRIu64 " source%s", sources, plural(sources));
        page_line(page, STYLE_PLAIN, ", %zu build%s, %" PRIu64 " seed%s", builds, plural(builds),
                  seeds, plural(seeds));
    }
    if (dry)
        page_line(page, ready ? STYLE_PLAIN : STYLE_WARN,
                  "Dry run: nothing was built or run. A box of %s on %" PRIu64 " core%s %s.",
                  label_duration(json_seconds(seconds, "box")).text, json_count(plan, "jobs"),
                  plural(json_count(plan, "jobs")),
                  ready ? "has no blockers" : "would be inconclusive");
    else
        page_line(page, ready ? STYLE_PLAIN : STYLE_WARN, "%s in %s.",
                  ready ? "Built" : "Not all required targets were built",
                  label_duration(json_seconds(seconds, "build")).text);
}
