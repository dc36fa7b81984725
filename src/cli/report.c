/* report and publish: the commands that show a stored receipt. */
#include "report/report.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "gate/receipt_json.h"
#include "report/forges.h"

static const double publish_seconds = 300;

/* New: the receipt that the first argument names, or the last one. NULL on an error. */
static json_t *load_receipt(struct call *call) {
    const char *prefix = call->arguments.count ? call->arguments.items[0] : "";
    json_auto_t *receipts = NULL;
    if (!call_open_findings(call) ||
        !store_runs(call->finding_store.store, prefix, &receipts, &call->error))
        return NULL;
    json_t *receipt = json_array_get(receipts, 0);
    if (receipt && call->options.redact)
        receipt_redact(receipt);
    if (receipt && (!*prefix || json_array_size(receipts) == 1))
        return json_incref(receipt);
    if (*prefix)
        error_usage(&call->error, "%s run has an id that starts with '%s'",
                    receipt ? "more than one" : "no", prefix);
    else
        error_usage(&call->error, "there has been no run yet");
    error_hint(&call->error, "the folders in %s/runs are named by the ids", call->project.state);
    return NULL;
}

enum status command_report(struct call *call) {
    const char *name = call->options.format;
    SCOPED(page) file = {0};
    struct strings names = {0};
    json_auto_t *stored = NULL, *runs = NULL;
    int index;
    for (size_t i = 0; report_formats[i]; i++)
        strings_add(&call->arena, &names, report_formats[i]->name);
    if (!call_choice(call, "--format", !name && call->options.json ? "json" : name, names.items,
                     &index) ||
        !(stored = load_receipt(call)))
        return STATUS_ERROR;
    const struct report_format *format = report_formats[index];
    struct report report = {receipt_from_json(&call->arena, stored), stored};
    json_object_update(call->document, stored);
    bool ok = !format->needs_history ||
              store_history(call->finding_store.store, report.receipt->run, &runs, &call->error);
    report.history = history_from_json(&call->arena, runs);
    format->write(call->options.output ? &file : &call->page, &report);
    return ok && call_write_output(call, &file) ? STATUS_PASS : STATUS_ERROR;
}

static void put_requests(struct page *page, const json_t *requests) {
    const json_t *request;
    SCOPED(buffer) body = {0};
    JSON_EACH(request, requests) {
        page_line(page, STYLE_STRONG, "%s %s", json_text(request, "method"),
                  json_text(request, "url"));
        buffer_truncate(&body, 0);
        if (json_object_get(request, "body"))
            json_write(&body, json_object_get(request, "body"));
        escape_terminal(&page->text, buffer_view(&body), true);
    }
    page_line(page, STYLE_PLAIN,
              "Dry run: nothing was sent. These are the requests for a first publication.");
}

enum status command_publish(struct call *call) {
    bool gitlab = call->command->form == FORM_GITLAB;
    const struct options *options = &call->options;
    const char *part;
    json_t *outcome;
    json_auto_t *stored = load_receipt(call), *requests = json_array(), *outcomes = json_object();
    if (!stored)
        return STATUS_ERROR;
    const struct receipt *receipt = receipt_from_json(&call->arena, stored);
    const char *token = gitlab ? call->tokens.gitlab : call->tokens.github;
    struct api api = {&call->arena, options->api_url, .dry = options->dry_run, .requests = requests,
                      .deadline = call_deadline(call, publish_seconds)};
    struct publication publication = {receipt,
                                      token,
                                      options->repository,
                                      options->commit,
                                      .name = options->name,
                                      options->request,
                                      api,
                                      outcomes};
    bool ok = (gitlab ? gitlab_forge : github_forge).publish(&publication, &call->error);
    json_put_text(call->document, "run", receipt->run);
    json_put_text(call->document, "verdict", verdict_names[receipt->verdict.name]);
    if (ok && options->dry_run) {
        json_object_set(call->document, "requests", requests);
        put_requests(&call->page, requests);
    } else {
        json_object_set(call->document, "published", outcomes);
        json_object_foreach(outcomes, part, outcome)
            page_line(&call->page, STYLE_PLAIN, "%s: %s", part, json_string_value(outcome));
    }
    /* These are escaped for the runner, which reads both streams. */
    struct page workflow = {publication.commands};
    if (!options->json) {
        buffer_add(&call->page.text, buffer_view(&workflow.text));
        buffer_truncate(&workflow.text, 0);
    }
    terminal_say(&workflow);
    return ok ? STATUS_PASS : STATUS_ERROR;
}
