#include "audit/audit.h"
#include "audit/contest.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/terminal.h"

static enum status show_prompts(struct call *call, struct audit *audit) {
    struct cards cards = audit_plan(audit);
    const char *backend = audit->metrics.backend,
               *warning = audit_withheld_warning(audit, &call->arena);
    json_put_text(call->document, "schema", "fuzzgate.audit-plan/1");
    json_object_set_new(call->document, "dry_run", json_true());
    json_put_text(call->document, "backend", backend);
    json_put_text(call->document, "key_env", audit->settings.backend.key_env);
    json_t *card_list = json_put_array(call->document, "cards"),
           *warnings = json_put_array(call->document, "warnings");
    FOR_EACH(card, cards) {
        page_line(&call->page, STYLE_STRONG, "card %s of %s, to %s:", card->id, card->target,
                  backend);
        page_quote(&call->page, bytes_of(card->prompt), SIZE_MAX);
        page_end_line(&call->page);
        json_array_append_new(card_list, fields_write(json_object(), card_fields, card));
    }
    if (warning) {
        page_line(&call->page, STYLE_WARN, "warning: %s", warning);
        json_push_text(warnings, warning);
    }
    page_line(&call->page, STYLE_PLAIN,
              "Dry run: nothing was sent. With today's corpus, %zu prompt%s would go to %s.%s",
              cards.count, plural(cards.count), backend,
              audit->settings.backend.url ? " --json has the whole requests." : "");
    FOR_EACH(run, *audit->gate)
        if (!run->absence && run->build.blocker.reason && run->target->posture == POSTURE_REQUIRED)
            return call_report_blocker(call, call->document, run->target->name, run->build.blocker);
    return STATUS_PASS;
}

enum status command_audit(struct call *call) {
    const struct options *options = &call->options;
    struct audit_settings settings = call_audit_settings(call);
    struct connection link;
    struct request request;
    struct terminal terminal;
    struct gate gate = {0};
    struct audit audit = {0};
    struct receipt *receipt = NULL;
    if (!backend_open(&link, &call->arena, &settings, options->dry_run, &call->error) ||
        !call_request(call, MODE_RUN, &request))
        return STATUS_ERROR;
    request.dry = false; /* prompts need coverage, and so the builds */
    struct observer observer = terminal_open(&terminal);
    bool ok = options->compare && !options->dry_run
                  ? contest_run(&call->project, request, observer, link, &receipt, &call->error)
                  : gate_plan(&gate, &call->project, request, observer, &call->error) &&
                        audit_open(&audit, &gate, link, false, &call->error) &&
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
