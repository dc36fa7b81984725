#include "base/text.h"
#include "catalog/policy.h"
#include "cli/cli.h"

static void put_all(struct page *page, enum style style, const char *word, const json_t *items) {
    const json_t *item;
    JSON_EACH(item, items) {
        page_put(page, style, "%s:", word);
        page_line(page, STYLE_PLAIN, " %s", json_text(item, "message"));
        if (json_object_get(item, "fix"))
            page_line(page, STYLE_PLAIN, "  fix: %s", json_text(item, "fix"));
    }
}

enum status command_check(struct call *call) {
    struct targets targets;
    if (!project_select(&call->project, call->arguments, false, &targets, &call->error))
        return STATUS_ERROR;
    json_t *problems = json_array(), *warnings = json_array();
    policy_check(&call->project, targets, problems, warnings);
    size_t count = json_array_size(problems);
    json_object_set_new(call->document, "ok", json_boolean(count == 0));
    json_object_set_new(call->document, "problems", problems);
    json_object_set_new(call->document, "warnings", warnings);
    put_all(&call->page, STYLE_BAD, "problem", problems);
    put_all(&call->page, STYLE_WARN, "warning", warnings);
    page_line(&call->page, STYLE_PLAIN, "Checked %zu target%s: %zu problem%s.", targets.count,
              plural(targets.count), count, plural(count));
    return count ? STATUS_USAGE : STATUS_PASS;
}
