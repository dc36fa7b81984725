/* The commands that look into a finding: list, show, minimize, bundle and bisect. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "report/finding.h"
#include "triage/bisect.h"
#include "triage/bundle.h"

static const double minimize_seconds = 60;

enum status command_findings_list(struct call *call) {
    static const char *const statuses[] = {"new",   "known",    "unconfirmed", "flaky",
                                           "fixed", "rejected", NULL};
    const struct options *options = &call->options;
    const struct target *target = NULL;
    json_t *all = NULL, *finding, *views = json_array();
    int status;
    json_object_set_new(call->document, "findings", views);
    bool ok = call_choice(call, "--status", options->status, statuses, &status) &&
              (!options->target || call_target(call, options->target, &target)) &&
              call_open_ledger(call) && ledger_all(&call->ledger, &all, &call->error);
    JSON_EACH(finding, all) {
        json_t *view = ledger_present(&call->ledger, finding, false);
        json_object_del(view, "stacks");
        if ((!options->status || json_text_is(view, "status", options->status)) &&
            (!target || finding_concerns(view, target->name)))
            json_array_append(views, view);
        json_decref(view);
    }
    json_decref(all);
    finding_table(&call->page, views);
    if (ok && !json_array_size(views))
        page_line(&call->page, STYLE_PLAIN, "No findings.");
    return ok ? STATUS_PASS : STATUS_ERROR;
}

/* Makes the finding that the first argument names the document. Later builds use the compiler
 * that it was found with, unless another is given. */
static bool load_finding(struct call *call) {
    json_t *finding;
    if (!ledger_find(&call->ledger, call->arguments.items[0], &finding, &call->error))
        return false;
    if (!call->project.compiler && json_object_get(finding, "compiler_option"))
        call->project.compiler =
            arena_printf(&call->arena, "%s", json_text(finding, "compiler_option"));
    json_decref(call->document);
    call->document = ledger_present(&call->ledger, finding, false);
    json_decref(finding);
    return true;
}

static bool load_with_target(struct call *call, const struct target **target) {
    return call_open_ledger(call) && load_finding(call) &&
           call_target(call, json_text(call->document, "target"), target);
}

static void describe(struct call *call, struct page *page) {
    struct buffer input = {0};
    struct error ignored;
    bool read = ledger_read_input(&call->ledger, call->document, &input, &ignored);
    finding_whole(page, call->document, read ? buffer_view(&input) : (struct bytes){0});
    buffer_release(&input);
}

enum status command_findings_show(struct call *call) {
    if (!call_open_ledger(call) || !load_finding(call))
        return STATUS_ERROR;
    describe(call, &call->page);
    return STATUS_PASS;
}

enum status command_findings_minimize(struct call *call) {
    const struct target *target;
    struct build build;
    struct triage triage;
    if (!load_with_target(call, &target) || !call_build(call, target, &build))
        return STATUS_ERROR;
    if (build.obstacle.reason)
        return call_report_obstacle(call, call->document, target->name, build.obstacle);
    double deadline = now() + (call->options.time ? call->options.time : minimize_seconds);
    uint64_t before = json_count(call->document, "input_bytes");
    triage_open(&triage, &call->ledger, NULL, &build, (struct pastime){0});
    enum sight sight = triage_minimize(&triage, call->document, true, deadline).sight;
    while (triage_step(&triage, deadline + 1) || triage_minimize_step(&triage, deadline))
        ;
    triage_finish(&triage);
    enum status status = load_finding(call) ? STATUS_PASS : STATUS_ERROR;
    const char *id = json_text(call->document, "id");
    json_object_del(call->ledger.met, id);
    if (sight == SIGHT_FAULT)
        page_line(&call->page, STYLE_PLAIN, "%s: from %s to %s, in %s", id, label_size(before).text,
                  label_size(json_count(call->document, "input_bytes")).text,
                  json_text(call->document, "input"));
    else
        status = call_report_obstacle(
            call, call->document, id,
            sight == SIGHT_BROKEN && triage.obstacle.reason ? triage.obstacle
            : sight == SIGHT_LATE
                ? (struct obstacle){"the time ran out before its input had run once",
                                    "give it more with --time", NULL}
                : (struct obstacle){"its input does not show the fault now, and was left as it is",
                                    "check out the commit that it was found at", NULL});
    json_put_count(call->document, "input_bytes_before", before);
    call_report_findings(call);
    triage_close(&triage);
    return status;
}

enum status command_findings_bundle(struct call *call) {
    const struct target *target;
    struct builder builder;
    struct build build;
    struct page report = {0};
    if (!load_with_target(call, &target) ||
        !builder_init(&builder, &call->project, false, &call->error))
        return STATUS_ERROR;
    if (!finding_has_input(call->document)) {
        error_refuse(&call->error, "`fuzzgate findings show` has the command for that run",
                     "that finding has no input: the run that found it shows it");
        return STATUS_ERROR;
    }
    build_prepare(&builder, target, &build);
    if (build.obstacle.reason)
        return call_report_obstacle(call, call->document, target->name, build.obstacle);
    const char *id = json_text(call->document, "id");
    const char *path = call->options.output
                           ? project_path(&call->project, call->options.output)
                           : arena_printf(&call->arena, "%s/bundles/%s", call->project.state, id);
    struct strings present = {0};
    if (!call->options.output)
        path_remove(path);
    if (path_is_folder(path) && folder_names(&call->arena, path, &present, &call->error) &&
        present.count && !strings_contain(present, "reproduce_main.c")) {
        error_usage(&call->error, "%s has other files in it", path);
        error_hint(&call->error, "name a new folder, or an archive such as finding.tar.gz");
        return STATUS_ERROR;
    }
    /* The reader has the bundle's files, and not ours. */
    json_t *ours = json_copy(call->document);
    json_object_update_new(call->document, json_pack("{s:s, s:s, s:s, s:s}", "input", "input",
                                                     "original", "original", "log", "log",
                                                     "reproduce", "./reproduce.sh CHECKOUT"));
    describe(call, &report);
    bool ok = bundle_write(&call->ledger, &builder, &build, call->document,
                           buffer_view(&report.text), path, &call->error);
    json_object_update_new(call->document, ours);
    buffer_release(&report.text);
    if (!ok)
        return STATUS_ERROR;
    json_put_text(call->document, "path", path);
    page_line(&call->page, STYLE_PLAIN,
              "Wrote %s. Its reproduce.sh needs a checkout and its toolchain, and not fuzzgate.",
              path);
    return STATUS_PASS;
}

static void on_commit(void *context, const char *commit, const char *result, const char *why) {
    struct page page = {0};
    json_t *step = json_pack("{s:s, s:s}", "commit", commit, "result", result);
    json_put_text(step, "reason", why);
    json_array_append_new(context, step);
    page_line(&page, STYLE_PLAIN, "%.10s  %-4s  %s", commit, result, why);
    terminal_say(&page);
}

enum status command_findings_bisect(struct call *call) {
    struct bisection bisection = {.good = call->options.good,
                                  .bad = call->options.bad ? call->options.bad : "HEAD",
                                  .progress = on_commit};
    struct buffer input = {0};
    if (!bisection.good) {
        error_usage(&call->error, "findings bisect needs --good REV");
        error_hint(&call->error, "name a commit or tag that does not have the finding");
        return STATUS_ERROR;
    }
    bool ok = load_with_target(call, &bisection.target) &&
              ledger_read_input(&call->ledger, call->document, &input, &call->error);
    bisection.id = arena_printf(&call->arena, "%s", json_text(call->document, "id"));
    bisection.input = buffer_view(&input);
    json_object_clear(call->document);
    json_object_set_new(call->document, "steps", bisection.context = json_array());
    ok = ok && bisect_run(&call->ledger, &bisection, &call->error);
    buffer_release(&input);
    if (!ok)
        return STATUS_ERROR;
    json_put_text(call->document, "id", bisection.id);
    json_object_set_new(call->document, "candidates", json_from_strings(bisection.candidates));
    if (bisection.candidates.count > 1) {
        page_line(&call->page, STYLE_WARN,
                  "Some commits could not be tried. The first with %s is one of:", bisection.id);
        for (size_t i = 0; i < bisection.candidates.count; i++)
            page_line(&call->page, STYLE_PLAIN, "  %s", bisection.candidates.items[i]);
        return STATUS_INCONCLUSIVE;
    }
    json_put_text(call->document, "commit", bisection.candidates.items[0]);
    json_put_text(call->document, "subject", bisection.subject);
    page_line(&call->page, STYLE_PLAIN, "The first commit with %s is %s: %s", bisection.id,
              bisection.candidates.items[0], bisection.subject);
    return STATUS_PASS;
}
