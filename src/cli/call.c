#include "base/text.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "gate/verdict.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/text.h"

bool call_open_ledger(struct call *call) {
    return ledger_open(&call->ledger, &call->project, &call->error);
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

bool call_receipt(struct call *call, json_t **receipt) {
    const char *prefix = call->arguments.count ? call->arguments.items[0] : "";
    json_t *receipts = NULL;
    bool ok =
        call_open_ledger(call) && store_runs(call->ledger.store, prefix, &receipts, &call->error);
    if (ok && (json_array_size(receipts) == 0 || (*prefix && json_array_size(receipts) > 1))) {
        if (*prefix)
            error_usage(&call->error, "%s run has an id that starts with '%s'",
                        json_array_size(receipts) ? "more than one" : "no", prefix);
        else
            error_usage(&call->error, "there has been no run yet");
        ok = error_hint(&call->error, "the folders in %s/runs are named by the ids",
                        call->project.state);
    }
    *receipt = ok ? json_incref(json_array_get(receipts, 0)) : NULL;
    if (ok && call->options.redact)
        receipt_redact(*receipt);
    json_decref(receipts);
    return ok;
}

enum status call_show_receipt(struct call *call, json_t *receipt) {
    json_decref(call->document);
    call->document = receipt;
    if (call->options.stats)
        text_statistics(&call->page, receipt);
    text_receipt(&call->page, receipt);
    if (json_text_is(receipt, "verdict", "pass") || json_text_is(receipt, "verdict", "skipped"))
        return STATUS_PASS;
    return json_text_is(receipt, "verdict", "fail") ? STATUS_FAIL : STATUS_INCONCLUSIVE;
}

bool call_target(struct call *call, const char *name, const struct target **target) {
    struct targets selected;
    if (!project_select(&call->project, (struct strings){&name, 1, 0}, true, &selected,
                        &call->error))
        return false;
    *target = selected.items[0];
    return true;
}

enum status call_report_obstacle(struct call *call, json_t *item, const char *name,
                                 struct obstacle obstacle) {
    json_put_text(item, "reason", obstacle.reason);
    json_put_text(item, "fix", obstacle.fix && *obstacle.fix ? obstacle.fix : NULL);
    json_put_text(item, "output", obstacle.output);
    page_put(&call->page, STYLE_STRONG, "%s", name);
    page_line(&call->page, STYLE_PLAIN, ": %s", obstacle.reason);
    text_remedy(&call->page, item);
    return STATUS_INCONCLUSIVE;
}

bool call_report_findings(struct call *call) {
    const char *id;
    json_t *finding, *findings = json_array();
    json_object_foreach(call->ledger.met, id, finding) {
        json_t *view = ledger_present(&call->ledger, finding, true);
        json_array_append_new(findings, view);
        page_end_line(&call->page);
        finding_brief(&call->page, view);
    }
    json_object_set_new(call->document, "findings", findings);
    return standing_of(findings, NULL).failing > 0;
}

bool call_choice(struct call *call, const char *flag, const char *value, const char *const *names,
                 int *index) {
    *index = value ? text_index(value, names) : 0;
    if (*index >= 0)
        return true;
    error_usage(&call->error, "%s: '%s' is not known", flag, value);
    return error_suggest(&call->error, value, names);
}
