#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/found_inputs.h"
#include "cli/harness_drafts.h"
#include "cli/init_draft.h"
#include "cli/terminal.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "config/tree.h"
#include "os/events.h"

static const char heading[] =
    "# `fuzzgate run` fuzzes these targets; `fuzzgate check` names harnesses that are not among "
    "them.\n"
    "version: 1\n"
    "time: 5m # the box that all targets share\n"
    "# defaults: {timeout: 10s, rss_limit: 2GiB, sanitizers: [address, undefined]}\n"
    "targets:\n";

static void write_config(struct arena *arena, const struct choice *choice, struct buffer *text) {
    bool explained = false;
    buffer_add_text(text, heading);
    FOR_EACH(one, choice->chosen) {
        if (one->is_guess && !explained)
            buffer_add_text(
                text,
                "  # The sources and flags are a guess: `fuzzgate build` says what is missing.\n");
        explained |= one->is_guess;
        buffer_printf(text, "  %s: %s\n", yaml_word(arena, one->name), one->definition);
    }
    FOR_EACH(one, choice->left_out)
        if (one->harness.definition)
            buffer_printf(text, "  # %s: %s # did not build\n", yaml_word(arena, one->harness.name),
                          one->harness.definition);
    buffer_add_text(text,
                    "  # convert: {command: [./convert, \"@@\"]} # any program, fuzzed blind\n");
}

static void list_found(struct call *call, struct harnesses harnesses) {
    json_t *targets = json_array();
    FOR_EACH(one, harnesses)
        json_array_append_new(targets,
                              json_pack("{s:s, s:s}", "name", one->name, "kind", one->kind->name));
    json_object_set_new(call->document, "targets", targets);
    if (call->options.dry_run)
        return;
    FOR_EACH(one, harnesses) {
        page_put(&call->page, STYLE_STRONG, "%-*s", column_width(targets, "name", 0), one->name);
        page_line(&call->page, STYLE_PLAIN, "  %-*s  %s%s%s", column_width(targets, "kind", 0),
                  one->kind->name, one->place, one->source ? ", " : "",
                  one->source ? one->source : "");
    }
}

static void list_left_out(struct call *call, struct page *page, struct omissions left_out) {
    json_t *all = json_array();
    FOR_EACH(one, left_out) {
        json_t *item = json_object();
        json_put_text(item, "harness", one->harness.source);
        json_put_text(item, "reason", one->why.reason);
        json_put_text(item, "fix", one->why.fix);
        json_array_append_new(all, item);
        page_put(page, STYLE_WARN, "left out:");
        page_line(page, STYLE_PLAIN, " %s: %s", one->harness.source, one->why.reason);
        page_line(page, STYLE_PLAIN, "  fix: %s", one->why.fix);
    }
    json_object_set_new(call->document, "left_out", all);
}

/* Under --dry-run stdout has the file alone, so that it can be saved as it is. */
static void report(struct call *call, const struct choice *choice,
                   const struct harness_drafts *drafts) {
    struct page aside = {0}, *page = call->options.dry_run ? &aside : &call->page;
    harness_drafts_show(call, page, drafts);
    list_found(call, choice->chosen);
    list_left_out(call, page, choice->left_out);
    json_object_set_new(call->document, "warnings", json_from_strings(choice->warnings));
    FOR_EACH(warning, choice->warnings) {
        page_put(page, STYLE_WARN, "warning:");
        page_line(page, STYLE_PLAIN, " %s", *warning);
    }
    terminal_say(&aside);
}

/* Harnesses are drafted only where the project has none at all. */
static bool add_drafts(struct call *call, struct strings files, const struct discovery *found,
                       struct choice *choice, struct harness_drafts *drafts) {
    struct arena *arena = &call->project.arena;
    if (!init_add_drafts(call, files, choice))
        return false;
    if (choice->chosen.count || found->warnings.count || !drafting_applies(&call->project, files))
        return true;
    if (!harness_drafts_make(call, files, (struct strings){0}, NULL, drafts))
        return false;
    struct blocker blocker = drafts->drafting.blocker;
    strings_extend(arena, &choice->warnings, drafts->drafting.warnings);
    if (blocker.reason)
        STRINGS_PRINTF(arena, &choice->warnings, "no harness was drafted: %s; %s", blocker.reason,
                       blocker.fix);
    return true;
}

/* A dry run tries the same builds, and keeps them outside the project. */
static bool try_builds(struct call *call, struct strings files, const struct discovery *found,
                       struct choice *choice, struct harness_drafts *drafts) {
    struct project *project = &call->project;
    const char *state = project->state, *cache = project->cache, *folder = NULL;
    if (call->options.dry_run) {
        if (!folder_make_temporary(&project->arena, &folder, &call->error))
            return false;
        project->state = project->cache = folder;
    }
    bool ok = init_choose(call, found, choice) &&
              (events_interrupt() || add_drafts(call, files, found, choice, drafts));
    if (folder)
        path_remove(folder);
    project->state = state;
    project->cache = cache;
    return ok;
}

/* An interrupted `init` takes away the folders that its builds have made. */
static bool choose(struct call *call, struct strings files, struct choice *choice,
                   struct harness_drafts *drafts) {
    struct project *project = &call->project;
    bool had_state = path_exists(project->state), had_cache = path_exists(project->cache);
    struct discovery found = discover(project, files);
    strings_extend(&project->arena, &choice->warnings, found.warnings);
    bool ok = try_builds(call, files, &found, choice, drafts);
    if (events_interrupt()) {
        if (!had_cache)
            path_remove(project->cache);
        if (!had_state)
            path_remove(project->state);
        return error_refuse(&call->error, "run it again",
                            "init was interrupted, and wrote nothing");
    }
    if (!ok || choice->chosen.count || drafts->kept.count ||
        !(found.warnings.count || call->options.dry_run))
        return ok;
    report(call, choice, drafts);
    return error_refuse(&call->error,
                        found.warnings.count ? "fix what the warning says"
                                             : "without --dry-run, a first one is written",
                        "no harness could be listed");
}

static bool initialize(struct call *call, const char *path) {
    struct project *project = &call->project;
    struct strings files = tree_list(&project->arena).files, written = {0};
    struct choice choice = {0};
    SCOPED(buffer) text = {0};
    SCOPED(harness_drafts) drafts = {0};
    if (!choose(call, files, &choice, &drafts) ||
        (!choice.chosen.count && !drafts.kept.count &&
         !scaffold_write(project, files, &choice.chosen, &written, &call->error)))
        return false;
    strings_extend(&project->arena, &choice.warnings,
                   found_inputs_attach(project, files, &choice.chosen));
    struct harnesses found = choice.chosen;
    FOR_EACH(one, drafts.kept)
        *LIST_PUSH(&project->arena, &choice.chosen) = *one;
    write_config(&call->arena, &choice, &text);
    report(call, &choice, &drafts);
    json_put_text(call->document, "config", path);
    json_put_text(call->document, "text", buffer_text(&text));
    json_object_set_new(call->document, "scaffolded", json_from_strings(written));
    if (call->options.dry_run)
        escape_terminal(&call->page.text, buffer_view(&text), true);
    else if (!init_write_drafts(call, found) || !harness_drafts_write(call, &drafts) ||
             !file_replace(path, buffer_view(&text), &call->error))
        return false;
    else if (written.count)
        page_line(&call->page, STYLE_PLAIN,
                  "No harness was found. Wrote %s and a first one, %s: make it call your code, "
                  "then `fuzzgate run`.",
                  path, written.items[written.count - 1]);
    else
        page_line(&call->page, STYLE_PLAIN, "Wrote %s with %zu target%s%s. Next: `fuzzgate run`.",
                  path, choice.chosen.count, plural(choice.chosen.count),
                  choice.left_out.count
                      ? arena_printf(&call->arena, ", and left out %zu", choice.left_out.count)
                      : "");
    return true;
}

enum status command_init(struct call *call) {
    const char *path = call->project.config_path ? call->project.config_path : CONFIG_NAME;
    if (call->options.ci && !call_choice(call, "--ci", call->options.ci,
                                         (const char *[]){"github", "gitlab", NULL}, &(int){0}))
        return STATUS_ERROR;
    if (call->options.openapi && path_exists(path))
        return init_draft_alone(call, path) && (!call->options.ci || write_workflows(call))
                   ? STATUS_PASS
                   : STATUS_ERROR;
    if (call->options.ci && path_exists(path))
        return write_workflows(call) ? STATUS_PASS : STATUS_ERROR;
    if (path_exists(path)) {
        error_usage(&call->error, "%s is there already, and is left as it is",
                    path_absolute(&call->arena, path));
        error_hint(&call->error, "`fuzzgate check` names the harnesses that it lacks");
        return STATUS_ERROR;
    }
    return initialize(call, path) && (!call->options.ci || write_workflows(call)) ? STATUS_PASS
                                                                                  : STATUS_ERROR;
}
