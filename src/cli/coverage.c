#include "base/text.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "config/kind_setup.h"
#include "coverage/baseline.h"
#include "coverage/lcov.h"
#include "coverage/summary.h"
#include "draft/draft.h"
#include "os/events.h"
#include "report/facts.h"
#include "report/text.h"

#include <inttypes.h>

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_LCOV };

struct results {
    struct coverage_run **items;
    size_t count, capacity;
    struct baseline baseline;
    struct coverage_summary *summary;
    struct change change;
    struct strings unreached; /* public functions that a harness can be drafted for */
};

static bool measure(struct call *call, struct coverage_run *run, struct baseline *baseline,
                    double deadline) {
    struct strings seeds = {0}, grown = {0};
    if (run->build.blocker.reason)
        return true;
    if (!coverage_run_list_inputs(run, &call->project, &seeds, &grown, &call->error))
        return false;
    coverage_run_run(run, seeds, deadline);
    struct baseline_target entry = {run->build.target->name, grown.count};
    entry.reached[BASELINE_SEEDS] = coverage_map_functions(&call->arena, &run->map);
    if (grown.count)
        coverage_run_run(run, grown, deadline);
    entry.reached[BASELINE_CORPUS] = coverage_map_functions(&call->arena, &run->map);
    if (!run->build.blocker.reason && !run->inputs)
        run->build.blocker =
            (struct blocker){"it has no seeds and no corpus", "`fuzzgate run` grows one"};
    else if (!run->build.blocker.reason && run->ran < run->inputs)
        run->build.blocker =
            (struct blocker){"not all of its inputs were run", "give it more time with --time"};
    struct baseline_target *saved = baseline_find(baseline, entry.name);
    if (coverage_run_has_results(run))
        *(saved ? saved : LIST_PUSH(&call->arena, baseline)) = entry;
    return true;
}

static void put_row(struct page *page, const char *name, int width, struct coverage_totals totals) {
    const struct share shares[] = {totals.lines, totals.branches, totals.functions};
    page_put(page, STYLE_PLAIN, "%-*s", width, name);
    for (size_t i = 0; i < LENGTH(shares); i++)
        page_put(page, STYLE_PLAIN, "  %22s",
                 shares[i].total ? share_text(&page->arena, shares[i]) : "");
    page_end_line(page);
}

static void put_text(struct page *page, const struct project *project,
                     const struct results *results) {
    const struct coverage_summary *summary = results->summary;
    int width = widen(0, "total");
    for (size_t i = 0; i < results->count; i++)
        width = widen(width, results->items[i]->build.target->name);
    FOR_EACH(file, summary->files)
        width = widen(width, file->path);
    if (summary->files.count) {
        page_line(page, STYLE_FAINT, "%-*s  %22s  %22s  %22s", width, "", "lines", "branches",
                  "functions");
        FOR_EACH(file, summary->files)
            put_row(page, file->path, width, file->totals);
        put_row(page, "total", width, summary->totals);
        if (results->count > 1)
            page_line(page, STYLE_STRONG, "%s", "By target");
    }
    for (size_t i = 0; i < results->count; i++) {
        const char *name = results->items[i]->build.target->name;
        const struct target_coverage *target = summary_of_target(&page->arena, results->items[i]);
        if (target->blocker.reason)
            page_line(page, STYLE_WARN, "%s: %s", name, target->blocker.reason);
        else if (results->count > 1)
            put_row(page, name, width, target->totals);
        text_remedy(page, target->blocker);
    }
    if (summary->frontier.count)
        page_line(page, STYLE_STRONG, "Frontier: the branches never taken that hide the most code");
    FOR_EACH(one, summary->frontier)
        page_line(page, STYLE_PLAIN, "  %5" PRIu64 " line%-1s  %s:%" PRIu64 " in %s",
                  one->hidden_lines, plural(one->hidden_lines), one->file, one->line,
                  one->function);
    text_changed_lines(page, summary);
    if (!results->unreached.count)
        return;
    page_line(page, STYLE_STRONG, "Public functions that no harness reaches: %s",
              name_a_few(&page->arena, results->unreached));
    page_line(page, STYLE_PLAIN, "  draft one: %s",
              project_command(&page->arena, project,
                              (const char *[]){"draft", results->unreached.items[0], NULL}));
}

static bool write_result(struct call *call, const struct results *results, int format) {
    SCOPED(page) file = {0};
    struct page *page = call->options.output ? &file : &call->page;
    SCOPED(coverage_map) map =
        summary_map(results->items, format == FORMAT_LCOV ? results->count : 0);
    if (format == FORMAT_LCOV)
        lcov_write(&page->text, &map);
    else if (format == FORMAT_JSON)
        json_write(&page->text, call->document);
    else
        put_text(page, &call->project, results);
    if (call->options.output)
        put_text(&call->page, &call->project, results);
    return call_write_output(call, &file);
}

/* A target that has no coverage by its kind, such as a command, matters only if it was named. */
static enum status summarise(struct call *call, struct results *results) {
    bool lacking = false, any = false;
    json_put_text(call->document, "schema", "fuzzgate.coverage/1");
    results->summary = summary_of(&call->arena, results->items, results->count,
                                  results->change.commit ? &results->change : NULL);
    fields_write(call->document, coverage_summary_fields, results->summary);
    json_t *targets = json_put_array(call->document, "targets");
    for (size_t i = 0; i < results->count; i++) {
        const struct target *target = results->items[i]->build.target;
        json_t *item = json_pack("{s:s}", "name", target->name);
        fields_write(item, target_coverage_fields,
                     summary_of_target(&call->arena, results->items[i]));
        json_array_append_new(targets, item);
        any |= coverage_run_has_results(results->items[i]);
        lacking |= !coverage_run_has_results(results->items[i]) &&
                   target->posture == POSTURE_REQUIRED &&
                   (call->arguments.count || target_is_built_here(target));
    }
    return lacking || !any ? STATUS_INCONCLUSIVE : STATUS_PASS;
}

/* Only all targets together show what no harness reaches. */
static bool find_unreached(struct call *call, struct builder *builder, struct results *results) {
    SCOPED(coverage_map) map = summary_map(results->items, results->count);
    const struct build *build = NULL;
    FOR_EACH(run, *results) {
        if (call->arguments.count || !coverage_run_has_results(*run))
            return true;
        build = !build && (*run)->build.parts ? &(*run)->build : build;
    }
    if (!draft_candidates(builder, build, &map, &results->unreached, &call->error))
        return false;
    json_object_set_new(call->document, "unreached_functions",
                        json_from_strings(results->unreached));
    return true;
}

static enum status measure_all(struct call *call, struct results *results, int format) {
    struct builder builder;
    struct terminal terminal;
    if (!call_open_builder(call, &builder, &terminal))
        return STATUS_ERROR;
    bool ok = coverage_runs_open(&builder, results->items, results->count, &call->error);
    terminal_close(&terminal);
    double deadline = call_deadline(call, BOX_MAX_SECONDS);
    for (size_t i = 0; ok && i < results->count; i++)
        ok = measure(call, results->items[i], &results->baseline, deadline);
    ok = ok && (format == FORMAT_LCOV || find_unreached(call, &builder, results));
    enum status status = ok ? summarise(call, results) : STATUS_ERROR;
    if (!ok || !write_result(call, results, format))
        return STATUS_ERROR;
    if (!call->options.save_baseline || !results->summary->totals.lines.total || events_interrupt())
        return status;
    json_put_text(call->document, "baseline", BASELINE_PATH);
    if (format == FORMAT_TEXT || call->options.output)
        page_line(&call->page, STYLE_PLAIN,
                  "Wrote %s. Commit it: a run that falls well below it is then inconclusive.",
                  BASELINE_PATH);
    return baseline_save(&results->baseline, &call->error) ? status : STATUS_ERROR;
}

enum status command_coverage(struct call *call) {
    const struct options *options = &call->options;
    struct results results = {0};
    struct targets targets;
    int format;
    bool ok = call_choice(call, "--format", options->format,
                          (const char *[]){"text", "json", "lcov", NULL}, &format) &&
              project_select(&call->project, call->arguments, true, &targets, &call->error) &&
              baseline_load(&call->arena, &results.baseline, &call->error) &&
              (!options->base ||
               change_read(&call->project, options->base, &results.change, &call->error));
    for (size_t i = 0; ok && i < targets.count; i++) {
        if (targets.items[i]->posture == POSTURE_HELD && !call->arguments.count)
            continue;
        struct coverage_run *run = arena_take(&call->arena, sizeof *run);
        run->build.target = targets.items[i];
        *LIST_PUSH(&call->arena, &results) = run;
    }
    enum status status = ok ? measure_all(call, &results, format) : STATUS_ERROR;
    for (size_t i = 0; i < results.count; i++)
        coverage_run_close(results.items[i]);
    return status;
}
