#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "coverage/baseline.h"
#include "coverage/sheet.h"
#include "coverage/summary.h"
#include "report/facts.h"
#include "report/text.h"

#include <inttypes.h>

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_LCOV };

struct survey {
    struct gauge **items;
    size_t count, capacity;
    json_t *baseline;
    struct change change;
};

static bool measure(struct call *call, struct gauge *gauge, json_t *baseline, double deadline) {
    struct strings seeds = {0}, grown = {0};
    if (gauge->build.obstacle.reason)
        return true;
    if (!gauge_list_inputs(gauge, &call->project, &seeds, &grown, &call->error))
        return false;
    gauge_run(gauge, seeds, deadline);
    json_t *of_seeds = sheet_functions(gauge->sheet);
    if (grown.count)
        gauge_run(gauge, grown, deadline);
    json_t *of_corpus = sheet_functions(gauge->sheet);
    if (!gauge->build.obstacle.reason && (!gauge->inputs || gauge->ran < gauge->inputs))
        gauge->build.obstacle = gauge->inputs ? (struct obstacle){"not all of its inputs were run",
                                                                  "give it more time with --time"}
                                              : (struct obstacle){"it has no seeds and no corpus",
                                                                  "`fuzzgate run` grows one"};
    if (gauge_has_figures(gauge))
        json_object_set_new(baseline, gauge->build.target->name,
                            baseline_entry(of_seeds, of_corpus, grown.count));
    json_decref(of_seeds);
    json_decref(of_corpus);
    return true;
}

static void put_row(struct call *call, struct page *page, const char *name, int width,
                    const json_t *item) {
    static const char *const parts[] = {"lines", "branches", "functions"};
    page_put(page, STYLE_PLAIN, "%-*s", width, name);
    for (size_t i = 0; i < LENGTH(parts); i++)
        page_put(page, item ? STYLE_PLAIN : STYLE_FAINT, "  %22s",
                 !item ? parts[i]
                 : json_object_get(item, parts[i])
                     ? share_text(&call->arena, json_object_get(item, parts[i]))
                     : "");
    page_end_line(page);
}

static void put_text(struct call *call, struct page *page, const json_t *summary) {
    const json_t *targets = json_object_get(summary, "targets"),
                 *files = json_object_get(summary, "files"), *item;
    int width = column_width(files, "path", column_width(targets, "name", (int)strlen("total")));
    if (json_array_size(files))
        put_row(call, page, "", width, NULL);
    JSON_EACH(item, files)
        put_row(call, page, json_text(item, "path"), width, item);
    if (json_array_size(files))
        put_row(call, page, "total", width, summary);
    JSON_EACH(item, targets) {
        if (item_index == 0 && json_array_size(files) && json_array_size(targets) > 1)
            page_line(page, STYLE_STRONG, "%s", "By target");
        if (json_object_get(item, "reason"))
            page_line(page, STYLE_WARN, "%s: %s", json_text(item, "name"),
                      json_text(item, "reason"));
        else if (json_array_size(targets) > 1)
            put_row(call, page, json_text(item, "name"), width, item);
        text_remedy(page, item);
    }
    JSON_EACH(item, json_object_get(summary, "frontier")) {
        if (item_index == 0)
            page_line(page, STYLE_STRONG,
                      "Frontier: the branches never taken that hide the most code");
        page_line(page, STYLE_PLAIN, "  %5" PRIu64 " line%-1s  %s:%" PRIu64 " in %s",
                  json_count(item, "hidden_lines"), plural(json_count(item, "hidden_lines")),
                  json_text(item, "file"), json_count(item, "line"), json_text(item, "function"));
    }
    text_changed_lines(page, summary);
}

static bool write_result(struct call *call, const struct survey *survey, int format) {
    struct page file = {0}, *page = call->options.output ? &file : &call->page;
    json_t *sheet = summary_sheet(survey->items, survey->count);
    if (format == FORMAT_LCOV)
        sheet_write_lcov(&page->text, sheet);
    else if (format == FORMAT_JSON)
        json_write(&page->text, call->document);
    else
        put_text(call, page, call->document);
    if (call->options.output)
        put_text(call, &call->page, call->document);
    bool ok =
        !call->options.output || file_replace(project_path(&call->project, call->options.output),
                                              buffer_view(&file.text), &call->error);
    json_decref(sheet);
    buffer_release(&file.text);
    return ok;
}

/* A target that has no coverage by its kind, such as a command, matters only if it was named. */
static enum status summarise(struct call *call, const struct survey *survey) {
    json_t *targets = json_array();
    bool lacking = false, any = false;
    json_put_text(call->document, "schema", "fuzzgate.coverage/1");
    json_object_update_new(
        call->document,
        summary_of(survey->items, survey->count, survey->change.commit ? &survey->change : NULL));
    json_object_set_new(call->document, "targets", targets);
    for (size_t i = 0; i < survey->count; i++) {
        const struct target *target = survey->items[i]->build.target;
        json_t *item = json_pack("{s:s}", "name", target->name);
        json_object_update_new(item, summary_of_target(survey->items[i]));
        json_array_append_new(targets, item);
        any |= gauge_has_figures(survey->items[i]);
        lacking |= !gauge_has_figures(survey->items[i]) && target->posture == POSTURE_REQUIRED &&
                   (call->arguments.count || !target_is_opaque(target));
    }
    return lacking || !any ? STATUS_INCONCLUSIVE : STATUS_PASS;
}

static enum status survey_all(struct call *call, struct survey *survey, int format) {
    struct builder builder;
    struct terminal terminal;
    if (!call_open_builder(call, &builder, &terminal))
        return STATUS_ERROR;
    bool ok = gauges_open(&builder, survey->items, survey->count, &call->error);
    terminal_close(&terminal);
    double deadline = now() + (call->options.time ? call->options.time : BOX_MAX_SECONDS);
    for (size_t i = 0; ok && i < survey->count; i++)
        ok = measure(call, survey->items[i], survey->baseline, deadline);
    enum status status = ok ? summarise(call, survey) : STATUS_ERROR;
    if (!ok || !write_result(call, survey, format))
        return STATUS_ERROR;
    if (!call->options.save_baseline || !json_object_get(call->document, "lines") ||
        events_interrupt())
        return status;
    json_put_text(call->document, "baseline", BASELINE_PATH);
    if (format == FORMAT_TEXT || call->options.output)
        page_line(&call->page, STYLE_PLAIN,
                  "Wrote %s. Commit it: a run that falls well below it is then inconclusive.",
                  BASELINE_PATH);
    return baseline_save(survey->baseline, &call->error) ? status : STATUS_ERROR;
}

enum status command_coverage(struct call *call) {
    const struct options *options = &call->options;
    struct survey survey = {0};
    struct targets targets;
    int format;
    bool ok = call_choice(call, "--format", options->format,
                          (const char *[]){"text", "json", "lcov", NULL}, &format) &&
              project_select(&call->project, call->arguments, true, &targets, &call->error) &&
              baseline_load(&survey.baseline, &call->error) &&
              (!options->base ||
               change_read(&call->project, options->base, &survey.change, &call->error));
    for (size_t i = 0; ok && i < targets.count; i++) {
        if (targets.items[i]->posture == POSTURE_HELD && !call->arguments.count)
            continue;
        struct gauge *gauge = *LIST_PUSH(&call->arena, &survey) =
            arena_take(&call->arena, sizeof *gauge);
        gauge->build.target = targets.items[i];
    }
    enum status status = ok ? survey_all(call, &survey, format) : STATUS_ERROR;
    for (size_t i = 0; i < survey.count; i++)
        gauge_close(survey.items[i]);
    json_decref(survey.baseline);
    return status;
}
