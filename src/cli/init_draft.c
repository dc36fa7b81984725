#include "cli/init_draft.h"

#include "base/files.h"
#include "base/text.h"
#include "config/tree.h"

bool init_add_drafts(struct call *call, struct strings files, struct choice *choice) {
    struct project *project = &call->project;
    struct discovery found;
    const char *named = call->options.openapi ? project_path(project, call->options.openapi) : NULL;
    if (!discover_drafts(project, files, named, choice->chosen.count > 0, &found, &call->error)) {
        if (named)
            return false;
        STRINGS_PRINTF(&project->arena, &found.warnings, "no model was drafted: %s; %s",
                       call->error.message, call->error.hint);
    }
    strings_extend(&project->arena, &choice->warnings, found.warnings);
    FOR_EACH(harness, found.harnesses)
        harnesses_add(&project->arena, &choice->chosen, *harness);
    return true;
}

bool init_write_drafts(struct call *call, struct harnesses harnesses) {
    FOR_EACH(one, harnesses)
        if (one->draft && !file_replace(one->place, bytes_of(one->draft), &call->error))
            return false;
    return true;
}

bool init_draft_alone(struct call *call, const char *config_path) {
    struct choice choice = {0};
    if (!init_add_drafts(call, tree_list(&call->project.arena).files, &choice) ||
        (!call->options.dry_run && !init_write_drafts(call, choice.chosen)))
        return false;
    json_object_set_new(call->document, "warnings", json_from_strings(choice.warnings));
    FOR_EACH(warning, choice.warnings) {
        page_put(&call->page, STYLE_WARN, "warning:");
        page_line(&call->page, STYLE_PLAIN, " %s", *warning);
    }
    FOR_EACH(one, choice.chosen) {
        const char *line = arena_printf(&call->arena, "  %s: %s", one->name, one->definition);
        json_put_text(call->document, "text", line);
        page_line(&call->page, STYLE_PLAIN,
                  "%s %s. Add its target to %s:", call->options.dry_run ? "Would write" : "Wrote",
                  one->place, config_path);
        page_line(&call->page, STYLE_PLAIN, "%s", line);
    }
    return true;
}
