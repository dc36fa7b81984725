#include "base/files.h"
#include "base/text.h"
#include "build/script.h"
#include "catalog/scaffold.h"
#include "catalog/tree.h"
#include "cli/cli.h"
#include "cli/terminal.h"

static const char heading[] =
    "# `fuzzgate run` fuzzes these targets; `fuzzgate check` names harnesses that are not among "
    "them.\n"
    "version: 1\n"
    "time: 5m # the box that all targets share\n"
    "# defaults: {timeout: 10s, rss_limit: 4GiB, sanitizers: [address, undefined]}\n"
    "targets:\n";

static void warn(struct call *call, const char *text) {
    json_push_text(json_object_get(call->document, "warnings"), text);
    page_put(&call->page, STYLE_WARN, "warning:");
    page_line(&call->page, STYLE_PLAIN, " %s", text);
}

/* Only running a build shows what it makes. What it made is cached for the first run. */
static bool survey(struct call *call, const char *build, struct strings *names) {
    struct arena *arena = &call->project.arena;
    const char *text = arena_printf(arena, "targets: {all: {build: %s}}", yaml_word(arena, build));
    struct obstacle obstacle = {0};
    struct terminal terminal;
    struct builder builder;
    struct config config;
    if (call->options.dry_run) {
        *names = script_outputs(arena, build);
        return true;
    }
    struct page page = {0};
    page_line(&page, STYLE_PLAIN, "running `%s` on a copy, to see which fuzzers it makes", build);
    terminal_say(&page);
    if (!config_parse(arena, CONFIG_NAME, bytes_of(text), &config, &call->error) ||
        !call_open_builder(call, &builder, &terminal))
        return false;
    bool ok = script_survey(&builder, config.targets.items[0], names, &obstacle, &call->error);
    terminal_close(&terminal);
    if (ok && !names->count) {
        warn(call,
             arena_printf(arena, "`%s` made no fuzzer%s%s", build, obstacle.reason ? ": " : "",
                          obstacle.reason ? obstacle.reason : ""));
        *names = script_outputs(arena, build);
    }
    return ok;
}

/* A project's own build knows its C and C++ harnesses better than a guess does. */
static bool choose(struct call *call, const struct discovery *found, struct harnesses *chosen) {
    struct arena *arena = &call->project.arena;
    for (size_t i = 0; i < found->builds.count && !chosen->count; i++) {
        struct strings names = {0};
        if (!survey(call, found->builds.items[i], &names))
            return false;
        for (size_t n = 0; n < names.count; n++)
            harnesses_add(arena, chosen,
                          (struct harness){KIND_BUILD, .place = found->builds.items[i],
                                           .binary = names.items[n]},
                          "");
    }
    bool built = chosen->count > 0;
    for (size_t i = 0; i < found->harnesses.count; i++) {
        struct harness harness = found->harnesses.items[i];
        harness.definition = harness.kind == KIND_SOURCES ? harness.definition : NULL;
        if (!built || harness.kind != KIND_SOURCES)
            harnesses_add(arena, chosen, harness, "");
    }
    return true;
}

static void write_targets(struct call *call, struct harnesses harnesses, struct buffer *text) {
    json_t *targets = json_array();
    bool explained = false;
    buffer_add_text(text, heading);
    for (const struct harness *one = harnesses.items; one < LIST_END(&harnesses); one++) {
        if (one->kind == KIND_SOURCES && !explained)
            buffer_add_text(
                text,
                "  # The sources and flags are a guess: `fuzzgate build` says what is missing.\n");
        explained |= one->kind == KIND_SOURCES;
        buffer_printf(text, "  %s: %s\n", yaml_word(&call->arena, one->name), one->definition);
        json_array_append_new(
            targets, json_pack("{s:s, s:s}", "name", one->name, "kind", kind_names[one->kind]));
    }
    buffer_add_text(text,
                    "  # convert: {command: [./convert, \"@@\"]} # any program, fuzzed blind\n");
    json_object_set_new(call->document, "targets", targets);
    for (size_t i = 0; i < harnesses.count && !call->options.dry_run; i++) {
        page_put(&call->page, STYLE_STRONG, "%-*s", column_width(targets, "name", 0),
                 harnesses.items[i].name);
        page_line(&call->page, STYLE_PLAIN, "  %-*s  %s", column_width(targets, "kind", 0),
                  kind_names[harnesses.items[i].kind], harnesses.items[i].place);
    }
}

enum status command_init(struct call *call) {
    struct project *project = &call->project;
    const char *path = project->config_path ? project->config_path : CONFIG_NAME;
    struct harnesses chosen = {0};
    struct strings written = {0};
    struct buffer text = {0};
    if (call->options.ci && !call_choice(call, "--ci", call->options.ci,
                                         (const char *[]){"github", "gitlab", NULL}, &(int){0}))
        return STATUS_ERROR;
    if (call->options.ci && path_exists(path))
        return write_workflows(call) ? STATUS_PASS : STATUS_ERROR;
    if (path_exists(path)) {
        error_usage(&call->error, "%s is there already, and is left as it is",
                    path_absolute(&call->arena, path));
        error_hint(&call->error, "`fuzzgate check` names the harnesses that it lacks");
        return STATUS_ERROR;
    }
    json_object_set_new(call->document, "warnings", json_array());
    struct strings files = tree_list(&project->arena).files;
    struct discovery found = discover(project, files);
    for (size_t i = 0; i < found.warnings.count; i++)
        warn(call, found.warnings.items[i]);
    if (!choose(call, &found, &chosen))
        return STATUS_ERROR;
    if (!chosen.count && (found.warnings.count || call->options.dry_run)) {
        error_usage(&call->error, "no harness could be listed");
        error_hint(&call->error, found.warnings.count
                                     ? "mend what the warning says"
                                     : "without --dry-run, a first one is written");
        return STATUS_ERROR;
    }
    if (!chosen.count && !scaffold_write(project, files, &chosen, &written, &call->error))
        return STATUS_ERROR;
    write_targets(call, chosen, &text);
    bool ok = call->options.dry_run || file_replace(path, buffer_view(&text), &call->error);
    json_put_text(call->document, "config", path);
    json_put_text(call->document, "text", buffer_text(&text));
    json_object_set_new(call->document, "scaffolded", json_from_strings(written));
    if (call->options.dry_run)
        escape_terminal(&call->page.text, buffer_view(&text), true);
    else if (ok && written.count)
        page_line(&call->page, STYLE_PLAIN,
                  "No harness was found. Wrote %s and a first one, %s: make it call your code, "
                  "then `fuzzgate run`.",
                  path, written.items[written.count - 1]);
    else if (ok)
        page_line(&call->page, STYLE_PLAIN, "Wrote %s with %zu target%s. Next: `fuzzgate run`.",
                  path, chosen.count, plural(chosen.count));
    buffer_release(&text);
    return ok && (!call->options.ci || write_workflows(call)) ? STATUS_PASS : STATUS_ERROR;
}
