#include "cli/cli.h"

static json_t *target_json(struct arena *arena, const struct target *target) {
    json_t *item = json_pack("{s:s, s:s, s:s, s:o}", "name", target->name, "kind",
                             kind_names[target->kind], "posture", posture_names[target->posture],
                             "tags", json_from_strings(target->tags));
    json_put_text(item, "title", target->title);
    json_put_text(item, "reason", target->reason);
    json_put_text(item, "engine", engines_text(arena, target->engines));
    json_object_set_new(item, "sources", json_from_strings(target->sources));
    return item;
}

static bool check_tag(struct call *call, struct targets all) {
    struct strings tags = {0};
    for (size_t t = 0; t < all.count; t++)
        for (size_t i = 0; i < all.items[t]->tags.count; i++)
            if (!strings_contain(tags, all.items[t]->tags.items[i]))
                strings_add(&call->arena, &tags, all.items[t]->tags.items[i]);
    if (!call->options.tag || strings_contain(tags, call->options.tag))
        return true;
    error_usage(&call->error, "no target has the tag '%s'", call->options.tag);
    return tags.count && error_suggest(&call->error, call->options.tag, tags.items);
}

enum status command_list(struct call *call) {
    const struct options *options = &call->options;
    struct targets all, shown = {0};
    int kind, posture;
    if (!call_choice(call, "--kind", options->kind, kind_names, &kind) ||
        !call_choice(call, "--posture", options->posture, posture_names, &posture) ||
        !project_select(&call->project, (struct strings){0}, false, &all, &call->error) ||
        !check_tag(call, all))
        return STATUS_ERROR;
    json_t *items = json_array();
    json_object_set_new(call->document, "targets", items);
    for (size_t i = 0; i < all.count; i++) {
        if ((options->posture && all.items[i]->posture != posture) ||
            (options->kind && (int)all.items[i]->kind != kind) ||
            (options->tag && !strings_contain(all.items[i]->tags, options->tag)))
            continue;
        *LIST_PUSH(&call->arena, &shown) = all.items[i];
        json_array_append_new(items, target_json(&call->arena, all.items[i]));
    }
    if (!shown.count) {
        error_usage(&call->error, "no target matches the filter");
        error_hint(&call->error, "`fuzzgate list` shows all");
        return STATUS_ERROR;
    }
    for (size_t i = 0; i < shown.count; i++) {
        const struct target *target = shown.items[i];
        page_put(&call->page, STYLE_STRONG, "%-*s", column_width(items, "name", 0), target->name);
        page_put(&call->page, STYLE_PLAIN, "  %-*s  %-8s", column_width(items, "kind", 0),
                 kind_names[target->kind], posture_names[target->posture]);
        if (target->title)
            page_put(&call->page, STYLE_PLAIN, "  %s", target->title);
        if (target->tags.count)
            page_put(&call->page, STYLE_FAINT, "  [%s]",
                     strings_join(&call->arena, target->tags, ", "));
        if (target->reason)
            page_put(&call->page, STYLE_PLAIN, "  (%s)", target->reason);
        page_end_line(&call->page);
    }
    return STATUS_PASS;
}
