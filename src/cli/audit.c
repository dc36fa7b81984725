#include "audit/audit.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/terminal.h"

#include <inttypes.h>

static enum status show_prompts(struct call *call, struct audit *audit) {
    const json_t *card, *warning;
    json_decref(call->document);
    call->document = audit_plan(audit);
    const json_t *cards = json_object_get(call->document, "cards");
    JSON_EACH(card, cards) {
        page_line(&call->page, STYLE_STRONG, "card %s of %s, to %s:", json_text(card, "id"),
                  json_text(card, "target"), json_text(call->document, "backend"));
        page_quote(&call->page, bytes_of(json_text(card, "prompt")), SIZE_MAX);
        page_end_line(&call->page);
    }
    JSON_EACH(warning, json_object_get(call->document, "warnings"))
        page_line(&call->page, STYLE_WARN, "warning: %s", json_string_value(warning));
    page_line(&call->page, STYLE_PLAIN,
              "Dry run: nothing was sent. With today's corpus, %zu prompt%s would go to %s.%s",
              json_array_size(cards), plural(json_array_size(cards)),
              json_text(call->document, "backend"),
              audit->settings.backend.url ? " --json has the whole requests." : "");
    for (size_t i = 0; i < audit->gate->count; i++) {
        const struct entrant *entrant = &audit->gate->items[i];
        if (!entrant->absence && entrant->build.obstacle.reason &&
            entrant->target->posture == POSTURE_REQUIRED)
            return call_report_obstacle(call, call->document, entrant->target->name,
                                        entrant->build.obstacle);
    }
    return STATUS_PASS;
}

enum status command_audit(struct call *call) {
    const struct options *options = &call->options;
    struct audit_settings settings = call->project.config.audit;
    struct line_out line;
    struct request request;
    struct terminal terminal;
    struct gate gate = {0};
    struct audit audit = {0};
    json_t *receipt = NULL;
    settings.workers = options->workers ? options->workers : settings.workers;
    settings.max_calls = options->max_calls ? options->max_calls : settings.max_calls;
    settings.max_tokens = options->max_tokens ? options->max_tokens : settings.max_tokens;
    if (!backend_open(&line, &call->arena, &settings, options->dry_run, &call->error) ||
        !call_request(call, MODE_RUN, &request))
        return STATUS_ERROR;
    request.dry = false; /* prompts need coverage, and so the builds */
    struct observer observer = terminal_open(&terminal);
    bool ok = options->compare && !options->dry_run
                  ? contest_run(&call->project, request, observer, line, &receipt, &call->error)
                  : gate_plan(&gate, &call->project, request, observer, &call->error) &&
                        audit_open(&audit, &gate, line, false, &call->error) &&
                        (options->dry_run ? gate_ready(&gate, &call->error)
                                          : gate_run(&gate, &receipt, &call->error));
    terminal_close(&terminal);
    enum status status = receipt ? call_show_receipt(call, receipt)
                         : ok    ? show_prompts(call, &audit)
                                 : STATUS_ERROR;
    audit_close(&audit);
    gate_close(&gate);
    return ok ? status : STATUS_ERROR;
}
