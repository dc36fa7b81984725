#include "base/files.h"
#include "cli/cli.h"
#include "report/formats.h"
#include "report/text.h"

/* Text goes on a page, which may have colour. */
static const struct format {
    const char *name;
    void (*write)(struct buffer *out, const json_t *receipt);
} formats[] = {
    {"text", NULL},       {"json", json_write},   {"markdown", markdown_write},
    {"html", html_write}, {"sarif", sarif_write}, {"junit", junit_write},
};

enum status command_report(struct call *call) {
    const char *names[LENGTH(formats) + 1] = {0}, *name = call->options.format;
    struct page file = {0}, *page = call->options.output ? &file : &call->page;
    json_t *receipt, *history = NULL;
    int format;
    for (size_t i = 0; i < LENGTH(formats); i++)
        names[i] = formats[i].name;
    if (!call_choice(call, "--format", !name && call->options.json ? "json" : name, names,
                     &format) ||
        !call_receipt(call, &receipt))
        return STATUS_ERROR;
    json_object_update(call->document, receipt);
    bool ok = formats[format].write != html_write ||
              store_history(call->ledger.store, json_text(receipt, "run"), &history, &call->error);
    if (history)
        json_object_set_new(receipt, "history", history);
    if (formats[format].write)
        formats[format].write(&page->text, receipt);
    else
        text_receipt(page, receipt);
    ok = ok &&
         (!call->options.output || file_replace(project_path(&call->project, call->options.output),
                                                buffer_view(&file.text), &call->error));
    json_decref(receipt);
    buffer_release(&file.text);
    return ok ? STATUS_PASS : STATUS_ERROR;
}
