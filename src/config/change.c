#include "config/change.h"

#include "base/text.h"
#include "config/sources.h"
#include "config/tree.h"
#include "os/git.h"

static bool find_commit(struct arena *arena, const char *base, const char **commit,
                        struct error *error) {
    struct bytes output, shallow;
    if (!GIT(arena, NULL, &shallow, error, "rev-parse", "--is-shallow-repository"))
        return error_refuse(error, "run in a checkout, or leave --base out",
                            "--base needs a git repository, and this is not in one");
    bool is_shallow = strcmp(shallow.data, "true") == 0;
    bool known = GIT(arena, NULL, &output, error, "rev-parse", "--verify", "--quiet",
                     "--end-of-options", arena_printf(arena, "%s^{commit}", base));
    if (known && GIT(arena, NULL, &output, error, "merge-base", output.data, "HEAD")) {
        *commit = output.data;
        return true;
    }
    error_usage(error,
                known ? "the base '%s' shares no history with HEAD%s"
                      : "the base '%s' is not a commit of this repository%s",
                base, is_shallow ? ", which is a shallow clone" : "");
    return error_hint(error, is_shallow
                                 ? "run `git fetch --unshallow`, and fetch the base; in GitHub "
                                   "Actions set `fetch-depth: 0`, in GitLab `GIT_DEPTH: 0`"
                                 : "name a branch, tag or commit, and `git fetch` it first");
}

static void add_file(struct project *project, struct change *change, struct changed_file file) {
    if (tree_is_ours(project, file.path))
        return;
    if (patterns_match(project->config.ignore_paths, file.path) &&
        !(project->config_path && strcmp(file.path, project->config_path) == 0))
        change->ignored++;
    else
        *LIST_PUSH(&project->arena, change) = file;
}

bool change_read(struct project *project, const char *base, struct change *change,
                 struct error *error) {
    struct arena *arena = &project->arena;
    struct bytes prefix, names, patch, untracked;
    *change = (struct change){.base = base};
#define DIFF                                                                                       \
    "diff", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--no-relative",       \
        "--submodule=short", "-O/dev/null"
    if (!find_commit(arena, base, &change->commit, error) ||
        !GIT(arena, NULL, &prefix, error, "rev-parse", "--show-prefix") ||
        !GIT(arena, NULL, &names, error, DIFF, "--name-only", "-z", change->commit, "--") ||
        !GIT(arena, NULL, &patch, error, DIFF, "--unified=0", "--inter-hunk-context=0",
             change->commit, "--") ||
        !GIT(arena, NULL, &untracked, error, "ls-files", "-z", "--others", "--exclude-standard"))
        return false;
    struct changed_files files = patch_read(arena, prefix.data, names, patch);
    for (size_t i = 0; i < files.count; i++)
        add_file(project, change, files.items[i]);
    /* Other untracked files are more often a tool's output than part of the change. */
    struct strings paths = bytes_split(arena, untracked, "");
    for (const char **path = paths.items; path < LIST_END(&paths); path++)
        if (is_code(*path) || strcmp(*path, CONFIG_NAME) == 0 || text_starts(*path, "fuzz/seeds/"))
            add_file(project, change, (struct changed_file){*path, .is_new = true});
    return true;
}
