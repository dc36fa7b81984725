#include "base/files.h"
#include "base/text.h"
#include "build/model.h"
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

static bool check_models(struct call *call, struct targets targets, json_t *problems) {
    struct toolchain toolchain = {0};
    for (size_t i = 0; i < targets.count; i++) {
        struct build build = {targets.items[i]};
        if (build.target->kind != KIND_MODEL || !path_exists(build.target->model))
            continue;
        if (!toolchain.arena && !toolchain_init(&toolchain, &call->arena, NULL, &call->error))
            return false;
        model_describe(&toolchain, &build);
        if (!build.obstacle.reason)
            continue;
        json_t *item = json_object();
        json_put_text(item, "message", build.obstacle.reason);
        json_put_text(item, "fix", build.obstacle.fix);
        json_array_append_new(problems, item);
    }
    return true;
}

enum status command_check(struct call *call) {
    struct targets targets;
    if (!project_select(&call->project, call->arguments, false, &targets, &call->error))
        return STATUS_ERROR;
    json_t *problems = json_array(), *warnings = json_array();
    policy_check(&call->project, targets, problems, warnings);
    bool ok = check_models(call, targets, problems);
    size_t count = json_array_size(problems);
    json_object_set_new(call->document, "ok", json_boolean(count == 0));
    json_object_set_new(call->document, "problems", problems);
    json_object_set_new(call->document, "warnings", warnings);
    if (!ok)
        return STATUS_ERROR;
    put_all(&call->page, STYLE_BAD, "problem", problems);
    put_all(&call->page, STYLE_WARN, "warning", warnings);
    page_line(&call->page, STYLE_PLAIN, "Checked %zu target%s: %zu problem%s.", targets.count,
              plural(targets.count), count, plural(count));
    return count ? STATUS_USAGE : STATUS_PASS;
}
