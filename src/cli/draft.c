#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/harness_drafts.h"
#include "config/insertion.h"
#include "config/tree.h"

static struct strings target_lines(struct arena *arena, struct harnesses harnesses) {
    struct strings lines = {0};
    FOR_EACH(one, harnesses)
        STRINGS_PRINTF(arena, &lines, "%s: %s", yaml_word(arena, one->name), one->definition);
    return lines;
}

static bool add_targets(struct call *call, struct strings lines) {
    const char *path = call->project.config_path ? call->project.config_path : CONFIG_NAME;
    struct bytes before = call->project.config_path
                              ? file_contents(&call->arena, path, CONFIG_MAX_BYTES)
                              : bytes_of("version: 1\ntargets:\n");
    struct bytes after = config_with_targets(&call->arena, before, lines);
    if (after.data) {
        page_line(&call->page, STYLE_PLAIN,
                  "Added %zu target%s to %s. Read the harness%s, then `fuzzgate run`.", lines.count,
                  plural(lines.count), path, lines.count == 1 ? "" : "es");
        return file_replace(path_real(&call->arena, path), after, &call->error);
    }
    page_line(&call->page, STYLE_PLAIN, "Add these under `targets` in %s:", path);
    FOR_EACH(line, lines)
        page_line(&call->page, STYLE_PLAIN, "  %s", *line);
    return true;
}

static void show_texts(struct page *page, struct harnesses harnesses) {
    FOR_EACH(one, harnesses) {
        page_end_line(page);
        page_line(page, STYLE_STRONG, "%s: %s", one->name, one->definition);
        escape_terminal(&page->text, bytes_of(one->draft), true);
    }
}

static void ask_for_review(struct call *call, struct drafts drafts, struct strings lines) {
    page_line(&call->page, STYLE_PLAIN,
              "A model wrote the " UNREVIEWED_ENDING
              " file%s. Once you have read one, take off that "
              "ending and add its target:",
              plural(lines.count));
    FOR_EACH(line, lines)
        page_line(&call->page, STYLE_PLAIN, "  %s", *line);
    FOR_EACH(draft, drafts) {
        struct draft_manifest manifest = (*draft)->layout.manifest;
        if (!(*draft)->is_model_written || (*draft)->state != DRAFT_PROVEN || !manifest.path)
            continue;
        page_line(&call->page, STYLE_PLAIN, "%s also needs this in %s:", (*draft)->layout.name,
                  manifest.path);
        page_quote(&call->page,
                   bytes_trim(bytes_of(arena_printf(
                       &call->arena, "%s%s", path_exists(manifest.path) ? "" : manifest.start,
                       manifest.entry))),
                   SIZE_MAX);
    }
}

enum status command_draft(struct call *call) {
    SCOPED(harness_drafts) drafts = {0};
    struct audit_settings settings = call_audit_settings(call);
    struct connection link;
    bool has_model =
        (settings.backend.url || settings.backend.command.count) && !call->options.no_model;
    if ((has_model && !backend_open(&link, &call->arena, &settings, false, &call->error)) ||
        !harness_drafts_make(call, tree_list(&call->project.arena).files, call->arguments,
                             has_model ? &link : NULL, &drafts))
        return STATUS_ERROR;
    struct strings lines = target_lines(&call->arena, drafts.kept),
                   unreviewed = target_lines(&call->arena, drafts.unreviewed);
    json_object_set_new(call->document, "definitions", json_from_strings(lines));
    json_object_set_new(call->document, "unreviewed_definitions", json_from_strings(unreviewed));
    json_put_count(call->document, "calls", drafts.drafting.calls);
    json_put_count(call->document, "tokens", drafts.drafting.tokens);
    json_object_set_new(call->document, "warnings", json_from_strings(drafts.drafting.warnings));
    FOR_EACH(warning, drafts.drafting.warnings) {
        page_put(&call->page, STYLE_WARN, "warning:");
        page_line(&call->page, STYLE_PLAIN, " %s", *warning);
    }
    harness_drafts_show(call, &call->page, &drafts);
    if (call->options.dry_run) {
        show_texts(&call->page, drafts.kept);
        show_texts(&call->page, drafts.unreviewed);
    } else if (!harness_drafts_write(call, &drafts) || (lines.count && !add_targets(call, lines))) {
        return STATUS_ERROR;
    } else if (unreviewed.count) {
        ask_for_review(call, drafts.drafting.tried, unreviewed);
    }
    return lines.count || unreviewed.count
               ? STATUS_PASS
               : call_report_blocker(
                     call, call->document, "nothing was drafted",
                     blocker_or(drafts.drafting.blocker,
                                (struct blocker){"every draft was dropped",
                                                 "name a function, or write a harness by hand"}));
}
