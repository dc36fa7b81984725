#include "cli/call.h"

#include "base/files.h"
#include "base/mask.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/terminal.h"
#include "gate/receipt_json.h"
#include "report/finding.h"
#include "report/text.h"
#include "triage/finding_view.h"

enum status call_refuse(struct call *call, const char *message, const char *fix) {
    error_refuse(&call->error, fix, "%s", message);
    return STATUS_ERROR;
}

double call_deadline(const struct call *call, double usual_seconds) {
    return now() + (call->options.time ? call->options.time : usual_seconds);
}

void call_set_document(struct call *call, json_t *document) {
    json_decref(call->document);
    call->document = document;
}

bool call_open_findings(struct call *call) {
    return finding_store_open(&call->finding_store, &call->project, &call->error);
}

bool call_open_builder(struct call *call, struct builder *builder, struct terminal *terminal) {
    if (!builder_init(builder, &call->project, false, &call->error))
        return false;
    builder->limit = call->options.build_time ? call->options.build_time : builder->limit;
    builder->progress = terminal_open(terminal).building;
    builder->context = terminal;
    return true;
}

bool call_build(struct call *call, const struct target *target, struct build *build) {
    struct builder builder;
    struct terminal terminal;
    if (!call_open_builder(call, &builder, &terminal))
        return false;
    bool ok = build_one(&builder, target, build, &call->error);
    terminal_close(&terminal);
    return ok;
}

bool call_write_output(struct call *call, const struct page *page) {
    return !call->options.output || file_replace(project_path(&call->project, call->options.output),
                                                 buffer_view(&page->text), &call->error);
}

enum status call_show_receipt(struct call *call, const struct receipt *receipt) {
    call_set_document(call, receipt_to_json(receipt));
    if (call->options.stats)
        text_statistics(&call->page, receipt);
    text_receipt(&call->page, receipt);
    if (receipt_passes(receipt))
        return STATUS_PASS;
    return receipt->verdict.name == VERDICT_FAIL ? STATUS_FAIL : STATUS_INCONCLUSIVE;
}

bool call_request(struct call *call, enum mode mode, struct request *request) {
    const struct options *options = &call->options;
    *request = (struct request){.mode = mode,
                                .names = call->arguments,
                                .box = options->time,
                                .build_limit = options->build_time,
                                .jobs = options->jobs,
                                .seed = options->has_seed ? options->seed : random_number(),
                                .has_seed = options->has_seed,
                                .runs = options->runs,
                                .episodes = options->episodes,
                                .steps = options->steps,
                                .include_held = options->include_held,
                                .shard = options->shard.index,
                                .shards = options->shard.count,
                                .fail_fast = options->fail_fast,
                                .base = options->base,
                                .coverage = options->coverage,
                                .dry = options->dry_run};
    return !options->engine ||
           engines_parse(&call->arena, options->engine, &request->engines, &call->error) ||
           error_locate(&call->error, "--engine");
}

enum status call_show_plan(struct call *call, struct gate *gate) {
    struct run_plan plan = plan_of_gate(&call->arena, gate);
    call_set_document(call, plan_to_json(&plan));
    text_plan(&call->page, &plan);
    return plan.ready ? STATUS_PASS : STATUS_INCONCLUSIVE;
}

struct remote call_remote(struct call *call, const char *place, double deadline) {
    mask_add_url_passwords(place);
    return (struct remote){&call->arena,
                           is_rclone_remote(place)
                               ? place
                               : path_absolute(&call->arena, project_path(&call->project, place)),
                           deadline};
}

bool call_target(struct call *call, const char *name, const struct target **target) {
    struct targets selected;
    if (!project_select(&call->project, (struct strings){&name, 1, 0}, true, &selected,
                        &call->error))
        return false;
    *target = selected.items[0];
    return true;
}

enum status call_report_blocker(struct call *call, json_t *item, const char *name,
                                struct blocker blocker) {
    json_put_text(item, "reason", blocker.reason);
    json_put_text(item, "fix", blocker.fix && *blocker.fix ? blocker.fix : NULL);
    json_put_text(item, "output", blocker.output);
    page_put(&call->page, STYLE_STRONG, "%s", name);
    page_line(&call->page, STYLE_PLAIN, ": %s", blocker.reason);
    text_remedy(&call->page, blocker);
    return STATUS_INCONCLUSIVE;
}

bool call_report_findings(struct call *call) {
    struct findings findings = findings_present(&call->arena, &call->finding_store);
    FOR_EACH(finding, findings) {
        page_end_line(&call->page);
        finding_brief(&call->page, *finding);
    }
    json_object_set_new(call->document, "findings", findings_to_json(findings));
    return standing_of_findings(findings, NULL).failing > 0;
}

bool call_choice(struct call *call, const char *flag, const char *value, const char *const *names,
                 int *index) {
    *index = value ? text_index(value, names) : 0;
    if (*index >= 0)
        return true;
    error_usage(&call->error, "%s: '%s' is not known", flag, value);
    return error_suggest(&call->error, value, names);
}

struct audit_settings call_audit_settings(const struct call *call) {
    const struct options *options = &call->options;
    struct audit_settings settings = call->project.config.audit;
    settings.workers = options->workers ? options->workers : settings.workers;
    settings.max_calls = options->max_calls ? options->max_calls : settings.max_calls;
    settings.max_tokens = options->max_tokens ? options->max_tokens : settings.max_tokens;
    return settings;
}
