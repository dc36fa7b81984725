/* list and check: the commands that look at the targets without building them. */
#include "base/text.h"
#include "build/kind.h"
#include "cli/cli.h"
#include "config/kind_setup.h"
#include "config/policy.h"

static void put_all(struct call *call, enum style style, const char *word, struct breaches all) {
    json_t *items = json_put_array(call->document, arena_printf(&call->arena, "%ss", word));
    FOR_EACH(one, all) {
        const char *fix = one->fix && *one->fix ? one->fix : NULL;
        json_t *item = json_object();
        json_put_text(item, "message", one->reason);
        json_put_text(item, "fix", fix);
        json_array_append_new(items, item);
        page_message(&call->page, style, word, one->reason);
        if (fix)
            page_line(&call->page, STYLE_PLAIN, "  fix: %s", fix);
    }
}

static bool check_by_kind(struct call *call, struct targets targets, struct breaches *problems) {
    struct toolchain toolchain = {0};
    for (size_t i = 0; i < targets.count; i++) {
        struct build build = {targets.items[i]};
        const struct kind_building *kind = kind_of(build.target)->building;
        if (!kind->check || !target_check_place(&call->arena, build.target, &(struct error){0}))
            continue;
        if (!toolchain.arena && !toolchain_init(&toolchain, &call->arena, NULL, &call->error))
            return false;
        kind->check(&toolchain, &build);
        if (build.blocker.reason)
            *LIST_PUSH(&call->arena, problems) = build.blocker;
    }
    return true;
}

enum status command_check(struct call *call) {
    struct targets targets;
    struct breaches problems = {0}, warnings = {0};
    if (!project_select(&call->project, call->arguments, false, &targets, &call->error))
        return STATUS_ERROR;
    policy_check(&call->project, targets, &problems, &warnings);
    if (!check_by_kind(call, targets, &problems))
        return STATUS_ERROR;
    json_object_set_new(call->document, "ok", json_boolean(problems.count == 0));
    put_all(call, STYLE_BAD, "problem", problems);
    put_all(call, STYLE_WARN, "warning", warnings);
    page_line(&call->page, STYLE_PLAIN, "Checked %zu target%s: %zu problem%s.", targets.count,
              plural(targets.count), problems.count, plural(problems.count));
    return problems.count ? STATUS_USAGE : STATUS_PASS;
}

static json_t *target_json(struct arena *arena, const struct target *target) {
    json_t *item = json_pack("{s:s, s:s, s:s, s:o}", "name", target->name, "kind",
                             kind_of(target)->name, "posture", posture_names[target->posture],
                             "tags", json_from_strings(target->tags));
    json_put_text(item, "title", target->title);
    json_put_text(item, "reason", target->reason);
    json_put_text(item, "engine", engines_text(arena, target->engines));
    json_object_set_new(item, "sources", json_from_strings(target->sources));
    return item;
}

static bool check_tag(struct call *call, struct targets all) {
    struct strings tags = {0};
    FOR_EACH(target, all)
        FOR_EACH(tag, (*target)->tags)
            strings_add_once(&call->arena, &tags, *tag);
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
    json_t *items = json_put_array(call->document, "targets");
    FOR_EACH(one, all) {
        const struct target *target = *one;
        if ((options->posture && target->posture != posture) ||
            (options->kind && kind_of(target) != target_kinds[kind]) ||
            (options->tag && !strings_contain(target->tags, options->tag)))
            continue;
        *LIST_PUSH(&call->arena, &shown) = target;
        json_array_append_new(items, target_json(&call->arena, target));
    }
    if (!shown.count)
        return call_refuse(call, "no target matches the filter", "`fuzzgate list` shows all");
    FOR_EACH(one, shown) {
        const struct target *target = *one;
        page_put(&call->page, STYLE_STRONG, "%-*s", column_width(items, "name", 0), target->name);
        page_put(&call->page, STYLE_PLAIN, "  %-*s  %-8s", column_width(items, "kind", 0),
                 kind_of(target)->name, posture_names[target->posture]);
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
