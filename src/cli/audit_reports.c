/* The commands for what a language model has written in audits: list, show and reject. */
#include "audit/reports.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/facts.h"
#include "report/finding.h"

static bool load(struct call *call, struct audit_reports *reports) {
    return call_open_findings(call) &&
           reports_load(&call->arena, call->finding_store.store, reports, &call->error);
}

static bool find(struct call *call, struct audit_reports reports, const char *prefix,
                 struct audit_report **found) {
    static const char hint[] = "`fuzzgate reports list` has the ids";
    *found = NULL;
    FOR_EACH(report, reports) {
        if (!*prefix || !text_starts(report->id, prefix))
            continue;
        if (*found)
            return error_refuse(&call->error, hint, "several reports start with '%s'", prefix);
        *found = report;
    }
    if (!*found)
        error_refuse(&call->error, hint, "there is no report '%s'", prefix);
    return *found;
}

static json_t *json_of(const struct audit_report *report) {
    return fields_write(json_object(), audit_report_fields, report);
}

enum status command_reports_list(struct call *call) {
    struct audit_reports reports = {0};
    json_t *list = json_put_array(call->document, "reports");
    int state;
    if (!call_choice(call, "--in-state", call->options.report_state, report_state_names, &state) ||
        !load(call, &reports))
        return STATUS_ERROR;
    FOR_EACH(report, reports) {
        if (call->options.report_state && (int)report->state != state)
            continue;
        json_array_append_new(list, json_of(report));
        page_line(&call->page, STYLE_PLAIN, "%s  %-10s  %s: %s", report->id,
                  report_state_names[report->state],
                  place_text(&call->arena, report->file, report->line), report->text);
    }
    page_line(&call->page, STYLE_FAINT,
              json_array_size(list) ? "These are model-labelled, and change no verdict."
                                    : "No reports.");
    return STATUS_PASS;
}

enum status command_reports_show(struct call *call) {
    struct audit_reports reports = {0};
    struct audit_report *report;
    if (!load(call, &reports) || !find(call, reports, call->arguments.items[0], &report))
        return STATUS_ERROR;
    call_set_document(call, json_of(report));
    report_whole(&call->page, report);
    return STATUS_PASS;
}

enum status command_reports_reject(struct call *call) {
    struct audit_reports reports = {0};
    struct audit_report *report;
    json_t *list = json_put_array(call->document, "reports");
    if (!call->options.reason)
        return call_refuse(call, "a decision needs --reason TEXT", "say why the report is wrong");
    bool ok = load(call, &reports);
    FOR_EACH(prefix, call->arguments) /* a wrong id changes nothing */
        ok = ok && find(call, reports, *prefix, &report);
    FOR_EACH(prefix, call->arguments) {
        if (!ok || !find(call, reports, *prefix, &report))
            return STATUS_ERROR;
        report->state = REPORT_REJECTED;
        report->reason = call->options.reason;
        ok = report_save(&call->arena, call->finding_store.store, report, &call->error);
        json_array_append_new(list, json_of(report));
        page_line(&call->page, STYLE_PLAIN, "%s is rejected, and will not be raised again.",
                  report->id);
    }
    return ok ? STATUS_PASS : STATUS_ERROR;
}
