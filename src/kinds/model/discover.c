/* Finds a project's OpenAPI file, and has run-model draft a model from it. */
#include "kinds/model/discover.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "kinds/model/build.h"
#include "kinds/model/server_command.h"
#include "runner/divergence.h"

enum { DRAFT_SECONDS = 60, DRAFT_MAX_BYTES = 1 << 24, LONG_EPISODE_STEPS = 500 };

/* It has a key `openapi` with a version 3, and a key `paths`. NULs are passed over, for UTF-16. */
static bool is_openapi(const char *path) {
    static const char *const endings[] = {"*.json", "*.yaml", "*.yml", NULL};
    SCOPED(buffer) text = {0};
    if (!text_matches(path, endings) ||
        !file_read(path, SEARCHED_MAX_BYTES, &text, &(struct error){0}))
        return false;
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] && !strchr("\"' \t\r\n", text.data[i]))
            text.data[size++] = text.data[i];
    buffer_truncate(&text, size);
    return strstr(buffer_text(&text), "openapi:3") && strstr(buffer_text(&text), "paths:");
}

static size_t depth_of(const char *path) {
    return strchr(path, '/') ? 1 + depth_of(strchr(path, '/') + 1) : 0;
}

/* The shallowest. Others are often its copies, or inputs of tests. */
static const char *find_openapi(struct search *search, struct strings *others) {
    const char *best = NULL;
    FOR_EACH(path, search->own_files) {
        if (!is_openapi(*path))
            continue;
        bool is_better = !best || depth_of(*path) < depth_of(best);
        if (best)
            strings_add(search->arena, others, is_better ? best : *path);
        best = is_better ? *path : best;
    }
    return best;
}

static json_t *ask_for_draft(struct search *search, const char *path, struct error *error) {
    struct toolchain toolchain;
    SCOPED(task) task = {.most = DRAFT_MAX_BYTES, .stdout_only = true};
    struct launch launch = {0};
    if (!toolchain_init(&toolchain, search->arena, search->project->cache, error))
        return NULL;
    STRINGS_ADD(search->arena, &launch.argv, model_player_path(&toolchain), path, "--", "draft");
    if (!task_run(&task, launch, now() + DRAFT_SECONDS, error))
        return NULL;
    json_t *report = comparison_report(buffer_view(&task.output));
    if (json_object_get(report, "draft"))
        return report;
    struct blocker blocker =
        model_blocker(search->arena, buffer_view(&task.output), task.wait_status);
    error_refuse(error, or_empty(blocker.fix), "%s", blocker.reason);
    json_decref(report);
    return NULL;
}

static const char *definition_of(struct arena *arena, const char *place,
                                 struct server_command server, bool has_reset) {
    struct buffer text = {0};
    buffer_printf(&text, "{model: %s, implementations: {server: %s}", yaml_word(arena, place),
                  server.words.count ? yaml_list(arena, server.words) : "[./serve, \"{port}\"]");
    if (server.compile.count)
        buffer_printf(&text, ", compile: %s", yaml_list(arena, server.compile));
    if (server.python_path)
        buffer_printf(&text, ", env: {PYTHONPATH: %s}", server.python_path);
    if (!has_reset)
        buffer_printf(&text, ", steps: %d", LONG_EPISODE_STEPS);
    buffer_add_text(&text, "}");
    return arena_keep(arena, &text).data;
}

static bool draft(struct search *search, const char *named, struct error *error) {
    struct arena *arena = search->arena;
    struct strings others = {0}, *warnings = &search->found.warnings;
    const char *path = named ? named : find_openapi(search, &others), *place = "fuzz/api.lua";
    if (!path)
        return true;
    struct server_command server =
        server_command_guess(arena, search->own_files, path_folder(arena, path));
    /* A project with other harnesses and no server is more likely a client of that API. */
    if (!named && !server.words.count && search->has_targets) {
        STRINGS_PRINTF(arena, warnings,
                       "no server was found for %s; `init --openapi` drafts its model", path);
        return true;
    }
    json_auto_t *report = ask_for_draft(search, path, error);
    if (!report)
        return false;
    for (int n = 2; path_exists(place); n++)
        place = arena_printf(arena, "fuzz/api-%d.lua", n);
    strings_extend(arena, warnings, json_strings(arena, json_object_get(report, "warnings")));
    if (others.count)
        STRINGS_PRINTF(arena, warnings, "the model is of %s; `init --openapi` drafts one of %s",
                       path, name_a_few(arena, others));
    if (!server.words.count)
        strings_add(arena, warnings,
                    "no server was found: replace ./serve with the command that starts it on $PORT "
                    "or {port}");
    search_add(search, (struct harness){.place = place,
                                        .definition = definition_of(
                                            arena, place, server,
                                            json_is_true(json_object_get(report, "reset"))),
                                        .draft = arena_text(arena, json_text(report, "draft"))});
    return true;
}

const struct kind_discovery model_discovery = {.draft = draft};
