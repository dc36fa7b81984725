#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "report/forges.h"

static const double publish_seconds = 300;

static void put_requests(struct page *page, const json_t *requests) {
    const json_t *request;
    struct buffer body = {0};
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
    buffer_release(&body);
}

static enum status publish(struct call *call, const char *token,
                           bool (*forge)(struct publication *, struct error *)) {
    const struct options *options = &call->options;
    const char *part;
    json_t *receipt, *outcome;
    if (!call_receipt(call, &receipt))
        return STATUS_ERROR;
    struct publication publication = {
        receipt,
        token,
        options->repository,
        options->commit,
        options->request,
        {&call->arena, options->api_url,
         .deadline = now() + (options->time ? options->time : publish_seconds),
         .dry = options->dry_run},
        json_object()};
    bool ok = forge(&publication, &call->error);
    json_put_text(call->document, "run", json_text(receipt, "run"));
    json_put_text(call->document, "verdict", json_text(receipt, "verdict"));
    if (ok && options->dry_run) {
        json_object_set(call->document, "requests", publication.api.requests);
        put_requests(&call->page, publication.api.requests);
    } else {
        json_object_set(call->document, "published", publication.outcomes);
        json_object_foreach(publication.outcomes, part, outcome)
            page_line(&call->page, STYLE_PLAIN, "%s: %s", part, json_string_value(outcome));
    }
    /* These are escaped for the runner, which reads both streams. */
    struct page workflow = {publication.commands};
    if (!options->json) {
        buffer_add(&call->page.text, buffer_view(&workflow.text));
        buffer_truncate(&workflow.text, 0);
    }
    terminal_say(&workflow);
    api_close(&publication.api);
    json_decref(publication.outcomes);
    json_decref(receipt);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

enum status command_publish_github(struct call *call) {
    return publish(call, call->tokens.github, github_publish);
}

enum status command_publish_gitlab(struct call *call) {
    return publish(call, call->tokens.gitlab, gitlab_publish);
}
