#include "kinds/javascript/build.h"

#include "base/files.h"
#include "base/text.h"
#include "build/project_copy.h"
#include "build/variables.h"
#include "coverage/code_record.h"
#include "kinds/javascript/config.h"

#include <inttypes.h>

/* What the addon of Jazzer.js is linked against. */
#define LEAST_GLIBC "2.38"

/* A Node that can run Jazzer.js; NULL, with a blocker, if there is none. Node itself is asked for
 * its C library, because a wrapper may start it with another than the system's. */
static const struct compiler *node_find(struct toolchain *toolchain, const char *wish,
                                        struct blocker *blocker) {
    static const char question[] = "[process.version, typeof require('module').register, "
                                   "process.report.getReport().header.glibcVersionRuntime ?? 0]"
                                   ".join(' ')";
    struct arena *arena = toolchain->arena;
    const char *name = wish ? wish : "node";
    struct compiler *node = toolchain_program(toolchain, name);
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, name, "-p", question);
    environment_for_build(arena, (struct strings){0}, &launch.environment);
    struct strings facts =
        bytes_split(arena, bytes_of(node ? or_empty(command_output(arena, launch)) : ""), " ");
    if (!node || facts.count != 3 || strcmp(facts.items[1], "function") != 0) {
        *blocker = (struct blocker){
            arena_printf(arena, "%s is %s", name, node ? "too old, or does not start" : "missing"),
            "install Node.js 20.6 or later, and put it on PATH or name it under `toolchain`", NULL,
            true};
        return NULL;
    }
    if (strverscmp(facts.items[2], LEAST_GLIBC) < 0) {
        const char *reason =
            arena_printf(arena, "the addon of Jazzer.js needs glibc " LEAST_GLIBC ", and %s has %s",
                         name, *facts.items[2] == '0' ? "another C library" : facts.items[2]);
        *blocker = (struct blocker){
            reason,
            arena_printf(arena,
                         "%s: use Debian 13, Ubuntu 24.04 or later, or start Node by a newer "
                         "glibc's loader, as docs/targets/javascript.md shows",
                         reason),
            NULL, true};
        return NULL;
    }
    node->path = path_absolute(arena, node->path);
    node->version = arena_printf(arena, "node %s", facts.items[0] + 1);
    return node;
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *wish = build->target->toolchain,
               *key = arena_printf(arena, "node %s", or_empty(wish));
    const struct compiler *node = builder_recall(builder, key);
    if (!node && !(node = node_find(&builder->toolchain, wish, &build->blocker)))
        return;
    builder_remember(builder, key, node);
    build->compiler = node;
    struct target *target = build_amend(builder, build);
    target->sanitizers = 0;
    target->place = path_relative(builder->project->root, path_absolute(arena, target->place));
    target->binary = javascript_function(arena, target);
}

static bool leaves_out(struct arena *arena, const struct target *target, const char *path) {
    (void)arena, (void)target;
    return text_starts(path, "node_modules/") || strstr(path, "/node_modules/") ||
           strcmp(path_name(path), "node_modules") == 0;
}

static const char *script(struct builder *builder, const char *name) {
    return arena_printf(&builder->project->arena, "%s/" SCRIPTS_FOLDER "/%s",
                        builder->toolchain.support_folder, name);
}

const char *javascript_build_variable(struct arena *arena, const struct target *target) {
    const struct javascript_keys *keys = target->own;
    return arena_printf(arena, "BUILD_COMMAND=%s", or_empty(keys->build_command));
}

static struct launch command(struct builder *builder, const struct build *build,
                             const char *outputs) {
    struct arena *arena = &builder->project->arena;
    const struct project *project = builder->project;
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, script(builder, "build.cjs"), outputs,
                build->target->place, project->working_root ? project->working_root : project->root,
                builder_folder(builder, SCRIPTS_FOLDER));
    strings_add(arena, &launch.environment, javascript_build_variable(arena, build->target));
    return launch;
}

const char *javascript_heap_flag(struct arena *arena, const struct target *target) {
    return arena_printf(arena, "--max-old-space-size=%" PRIu64, (target->rss_limit >> 20) + 1);
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct target *target = build->target;
    const struct copy_request request = {
        arena_printf(arena, "%s %s", build->compiler->version,
                     javascript_build_variable(arena, target)),
        leaves_out, command,
        "fix the project, until a fresh clone of it installs and builds; `build_command` replaces "
        "the script of its package.json"};
    const char *outputs;
    if (!project_copy_build(builder, build, &request, &outputs, error) ||
        !code_record_open(arena, build, error))
        return false;
    variant->binary = build->compiler->path;
    STRINGS_ADD(arena, &variant->arguments, javascript_heap_flag(arena, target),
                script(builder, "run.cjs"), outputs, target->place, target->binary,
                arena_printf(arena, "--record=%s", build->record),
                variant->for_coverage ? "--lines" : NULL);
    return true;
}

/* The checkout has no tools of its own. */
static bool prepare_base(struct arena *arena, struct target *target, const struct build *head) {
    (void)arena;
    target->toolchain = head->compiler->path;
    return true;
}

static void report_tools(struct toolchain *toolchain, struct tool_reports *reports) {
    struct blocker absence = {0};
    const struct compiler *node = node_find(toolchain, NULL, &absence);
    *LIST_PUSH(toolchain->arena, reports) =
        (struct tool_report){"node", node ? node->version : NULL, absence, ENGINE_JAZZER_JS,
                             "it needs Node.js, with glibc " LEAST_GLIBC " or later"};
}

const struct kind_building javascript_building = {
    ENGINE_BIT(ENGINE_JAZZER_JS), "it is a harness for Node.js",
    ENGINE_BIT(ENGINE_JAZZER_JS), .error_mark = "error TS",
    .prepare = prepare,           .make_one = make_one,
    .prepare_base = prepare_base, .report_tools = report_tools};
