/* The commands that look into a finding: list, show, minimize, bundle and bisect. */
#include "base/files.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "report/finding.h"
#include "runner/kind_running.h"
#include "triage/bisect.h"
#include "triage/bundle.h"
#include "triage/finding_view.h"

static const double minimize_seconds = 60;

enum status command_findings_list(struct call *call) {
    const struct options *options = &call->options;
    const struct target *target = NULL;
    struct findings all = {0}, views = {0};
    int status;
    bool ok = call_choice(call, "--status", options->status, finding_status_names, &status) &&
              (!options->target || call_target(call, options->target, &target)) &&
              call_open_findings(call) &&
              finding_store_all(&call->finding_store, &call->arena, &all, &call->error);
    for (size_t i = 0; i < all.count; i++) {
        struct finding *view =
            finding_present(&call->arena, &call->finding_store, all.items[i], false);
        view->details.has_stacks = false;
        if ((!options->status || (int)view->status == status) &&
            (!target || strings_contain(view->targets, target->name)))
            *LIST_PUSH(&call->arena, &views) = view;
    }
    json_object_set_new(call->document, "findings", findings_to_json(views));
    finding_table(&call->page, views);
    if (ok && !views.count)
        page_line(&call->page, STYLE_PLAIN, "No findings.");
    return ok ? STATUS_PASS : STATUS_ERROR;
}

/* The finding that a command is about. */
struct chosen {
    struct finding *stored, *view;
    const struct target *target;
};

/* Makes the finding the document. Later builds use the compiler that it was found with, unless
 * another is given. */
static bool load_finding(struct call *call, const char *prefix, struct chosen *chosen) {
    if (!finding_store_find(&call->finding_store, prefix, &chosen->stored, &call->error))
        return false;
    if (!call->project.compiler)
        call->project.compiler = chosen->stored->compiler_option;
    chosen->view = finding_present(&call->arena, &call->finding_store, chosen->stored, false);
    call_set_document(call, finding_to_json(chosen->view, false));
    return true;
}

static bool load_with_target(struct call *call, struct chosen *chosen) {
    return call_open_findings(call) && load_finding(call, call->arguments.items[0], chosen) &&
           call_target(call, or_empty(chosen->view->target), &chosen->target);
}

static void describe(struct call *call, const struct chosen *chosen, struct page *page) {
    SCOPED(buffer) input = {0};
    bool read =
        finding_store_load_input(&call->finding_store, chosen->stored, &input, &(struct error){0});
    const struct target *target =
        targets_find(&call->project.config.targets, or_empty(chosen->view->target));
    bool is_text = target && running_of(target)->seed_runner;
    finding_whole(page, chosen->view, read ? buffer_view(&input) : (struct bytes){0}, is_text);
}

enum status command_findings_show(struct call *call) {
    struct chosen chosen;
    if (!call_open_findings(call) || !load_finding(call, call->arguments.items[0], &chosen))
        return STATUS_ERROR;
    describe(call, &chosen, &call->page);
    return STATUS_PASS;
}

static void leave_out(struct findings *findings, const char *id) {
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i]->crash.id, id) != 0)
            findings->items[kept++] = findings->items[i];
    findings->count = kept;
}

static struct blocker why_not_minimized(enum trial_result result, struct blocker of_probe) {
    if (result == TRIAL_BROKEN && of_probe.reason)
        return of_probe;
    if (result == TRIAL_LATE)
        return (struct blocker){"the time ran out before its input had run once",
                                "give it more with --time"};
    return (struct blocker){"its input does not show the fault now, and was left as it is",
                            "check out the commit that it was found at"};
}

enum status command_findings_minimize(struct call *call) {
    struct chosen chosen;
    struct build build;
    struct triage triage;
    if (!load_with_target(call, &chosen) || !call_build(call, chosen.target, &build))
        return STATUS_ERROR;
    if (build.blocker.reason)
        return call_report_blocker(call, call->document, chosen.target->name, build.blocker);
    double deadline = call_deadline(call, minimize_seconds);
    uint64_t before = chosen.view->input_bytes;
    triage_open(&triage, &call->finding_store, NULL, &build, (struct idle_callback){0});
    enum trial_result result = triage_minimize(&triage, chosen.stored, true, deadline);
    while (triage_step(&triage, deadline + 1) || triage_minimize_step(&triage, deadline))
        ;
    triage_finish(&triage);
    enum status status =
        load_finding(call, chosen.stored->crash.id, &chosen) ? STATUS_PASS : STATUS_ERROR;
    const char *id = chosen.view->crash.id;
    leave_out(&call->finding_store.met, id);
    if (result == TRIAL_FAULT)
        page_line(&call->page, STYLE_PLAIN, "%s: from %s to %s, in %s", id, label_size(before).text,
                  label_size(chosen.view->input_bytes).text, or_empty(chosen.view->view.input));
    else
        status = call_report_blocker(call, call->document, id,
                                     why_not_minimized(result, triage.blocker));
    json_put_count(call->document, "input_bytes_before", before);
    call_report_findings(call);
    triage_close(&triage);
    return status;
}

enum status command_findings_bundle(struct call *call) {
    struct chosen chosen;
    struct builder builder;
    struct build build;
    SCOPED(page) report = {0};
    if (!load_with_target(call, &chosen) ||
        !builder_init(&builder, &call->project, false, &call->error))
        return STATUS_ERROR;
    if (!finding_has_input(chosen.stored))
        return call_refuse(call, "that finding has no input: the run that found it shows it",
                           "`fuzzgate findings show` has the command for that run");
    if (!build_survey(&builder, chosen.target, &build, &call->error))
        return STATUS_ERROR;
    if (build.blocker.reason)
        return call_report_blocker(call, call->document, chosen.target->name, build.blocker);
    const char *path = call->options.output
                           ? project_path(&call->project, call->options.output)
                           : arena_printf(&call->arena, "%s/bundles/%s", call->project.state,
                                          chosen.view->crash.id);
    struct strings present = {0};
    if (!call->options.output)
        path_remove(path);
    if (path_is_folder(path) && folder_names(&call->arena, path, &present, &call->error) &&
        present.count && !strings_contain(present, "reproduce_main.c") &&
        !strings_contain(present, AFL_MACROS_FILE))
        return call_refuse(call, arena_printf(&call->arena, "%s has other files in it", path),
                           "name a new folder, or an archive such as finding.tar.gz");
    /* The reader has the bundle's files, and not ours. */
    struct finding_view *view = &chosen.view->view;
    view->input = "input";
    view->original = "original";
    view->log = "log";
    view->reproduce = "./reproduce.sh CHECKOUT";
    describe(call, &chosen, &report);
    json_auto_t *bundled = finding_to_json(chosen.view, false);
    if (!bundle_write(&call->finding_store, &builder, &build, bundled, buffer_view(&report.text),
                      path, &call->error))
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
    SCOPED(buffer) input = {0};
    struct chosen chosen;
    if (!bisection.good)
        return call_refuse(call, "findings bisect needs --good REV",
                           "name a commit or tag that does not have the finding");
    bool ok = load_with_target(call, &chosen) &&
              finding_store_load_input(&call->finding_store, chosen.stored, &input, &call->error);
    json_object_clear(call->document);
    bisection.context = json_put_array(call->document, "steps");
    if (!ok)
        return STATUS_ERROR;
    bisection.id = chosen.view->crash.id;
    bisection.target = chosen.target;
    bisection.input = buffer_view(&input);
    if (!bisect_run(&call->finding_store, &bisection, &call->error))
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
