#include "base/files.h"
#include "cli/cli.h"
#include "report/text.h"

static void json_receipt(struct page *page, const json_t *receipt) {
    json_write(&page->text, receipt);
}

static const struct format {
    const char *name;
    void (*write)(struct page *page, const json_t *receipt);
} formats[] = {
    {"text", text_receipt},
    {"json", json_receipt},
};

static bool find_receipt(struct call *call) {
    const char *prefix = call->arguments.count ? call->arguments.items[0] : "";
    json_t *receipts;
    bool ok = store_runs(call->ledger.store, prefix, &receipts, &call->error);
    if (ok && (json_array_size(receipts) == 0 || (*prefix && json_array_size(receipts) > 1))) {
        if (*prefix)
            error_usage(&call->error, "%s run has an id that starts with '%s'",
                        json_array_size(receipts) ? "more than one" : "no", prefix);
        else
            error_usage(&call->error, "there has been no run yet");
        ok = error_hint(&call->error, "the folders in %s/runs are named by the ids",
                        call->project.state);
    }
    if (ok)
        json_object_update(call->document, json_array_get(receipts, 0));
    json_decref(receipts);
    return ok;
}

enum status command_report(struct call *call) {
    const char *names[LENGTH(formats) + 1] = {0}, *name = call->options.format;
    struct page file = {0};
    int format;
    for (size_t i = 0; i < LENGTH(formats); i++)
        names[i] = formats[i].name;
    if (!call_choice(call, "--format", !name && call->options.json ? "json" : name, names,
                     &format) ||
        !call_open_ledger(call) || !find_receipt(call))
        return STATUS_ERROR;
    formats[format].write(call->options.output ? &file : &call->page, call->document);
    bool ok =
        !call->options.output || file_replace(project_path(&call->project, call->options.output),
                                              buffer_view(&file.text), &call->error);
    buffer_release(&file.text);
    return ok ? STATUS_PASS : STATUS_ERROR;
}
