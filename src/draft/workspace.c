#include "draft/workspace.h"

#include "base/files.h"
#include "base/text.h"
#include "build/build.h"
#include "config/kind_setup.h"
#include "draft/headers.h"
#include "os/events.h"
#include "os/mirror.h"

#include <inttypes.h>
#include <unistd.h>

/* A build finds the folders of the headers by these lines, and need not compile them together. */
static const char *stub_text(struct arena *arena, struct strings headers, bool is_cxx) {
    struct strings lines = {0};
    FOR_EACH(path, headers)
        STRINGS_PRINTF(arena, &lines, "#include \"%s\"\n", header_as_included(*path));
    return arena_printf(arena,
                        "#include <stddef.h>\n#if 0\n%s#endif\n"
                        "%sint LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {\n"
                        "    return data && size ? 0 : 0;\n}\n",
                        strings_join(arena, lines, ""), is_cxx ? "extern \"C\" " : "");
}

bool workspace_targets(struct workspace *workspace, struct strings lines, struct config *config,
                       struct error *error) {
    struct arena *arena = workspace->arena;
    const char *text = arena_printf(arena, "targets:\n  %s\n", strings_join(arena, lines, "\n  "));
    return config_parse(arena, CONFIG_NAME, bytes_of(text), config, error);
}

static bool try_way(struct workspace *workspace, const struct harness *way, struct build *build,
                    struct error *error) {
    struct strings lines = {0};
    struct config config;
    STRINGS_PRINTF(workspace->arena, &lines, "stub: %s", way->definition);
    return workspace_targets(workspace, lines, &config, error) &&
           build_survey(&workspace->builder, config.targets.items[0], build, error);
}

bool workspace_open(struct workspace *workspace, struct strings files, struct strings headers,
                    bool is_cxx, struct error *error) {
    struct arena *arena = workspace->arena;
    if (!folder_make_temporary(arena, &workspace->folder, error))
        return false;
    workspace->stub = path_join(arena, workspace->folder, is_cxx ? "stub.cc" : "stub.c");
    if (!file_replace_lazily(workspace->stub, bytes_of(stub_text(arena, headers, is_cxx)), error))
        return false;
    struct harnesses ways = discover_builds_for(workspace->project, files, workspace->stub);
    struct blocker first = {0};
    FOR_EACH(way, ways) {
        /* A guess may compile another program than a build that failed would have. */
        if (events_interrupt() || (way->is_guess && first.reason))
            break;
        if (!try_way(workspace, way, &workspace->build, error))
            return false;
        workspace->kind = way->kind;
        workspace->definition = way->definition;
        if (!workspace->build.blocker.reason)
            return true;
        first = blocker_or(first, workspace->build.blocker);
    }
    workspace->build.blocker =
        blocker_or(first, (struct blocker){"it was interrupted", "run it again"});
    return true;
}

void workspace_close(struct workspace *workspace) {
    if (workspace->folder)
        path_remove(workspace->folder);
}

bool workspace_enter_copy(struct workspace *workspace, const struct target_kind *kind,
                          struct error *error) {
    struct arena *arena = workspace->arena;
    struct project *project = workspace->project;
    const char *copy;
    workspace->kind = kind;
    workspace->drafting = kind->setup->discovery->drafting;
    if (!folder_make_temporary(arena, &workspace->folder, error))
        return false;
    workspace->folder = path_real(arena, workspace->folder);
    if (!mirror_copy(arena, project->root, path_join(arena, workspace->folder, "copy"), &copy,
                     error))
        return false;
    if (chdir(copy) != 0)
        return error_system(error, "enter", copy);
    workspace->original.root = project->root;
    workspace->original.state = project->state;
    workspace->original.cache = project->cache;
    project->root = copy;
    project->state = project->cache = path_join(arena, workspace->folder, "state");
    double limit = workspace->builder.limit;
    bool ok = builder_init(&workspace->builder, project, false, error);
    workspace->builder.limit = limit;
    return ok;
}

bool workspace_leave_copy(struct workspace *workspace, struct error *error) {
    struct project *project = workspace->project;
    if (!workspace->original.root)
        return true;
    project->root = workspace->original.root;
    project->state = workspace->original.state;
    project->cache = workspace->original.cache;
    return chdir(project->root) == 0 || error_system(error, "enter", project->root);
}

bool workspace_run(struct workspace *workspace, struct strings lines, struct receipt **receipt,
                   struct error *error) {
    struct project *project = workspace->project;
    struct config own = project->config;
    const char *state = project->state, *config_path = project->config_path;
    struct request request = workspace->request;
    struct gate gate;
    size_t turns = (lines.count + request.jobs - 1) / request.jobs;
    request.box *= (double)turns;
    request.on_trial = true;
    project->config_path = CONFIG_NAME;
    project->state =
        arena_printf(workspace->arena, "%s/state-%" PRIu64, workspace->folder, ++workspace->runs);
    bool ok = workspace_targets(workspace, lines, &project->config, error);
    if (ok) {
        ok = gate_plan(&gate, project, request, (struct observer){0}, error) &&
             gate_run(&gate, receipt, error);
        gate_close(&gate);
    }
    project->config = own;
    project->state = state;
    project->config_path = config_path;
    return ok;
}
