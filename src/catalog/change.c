#include "catalog/change.h"

#include "base/files.h"
#include "base/git.h"
#include "base/text.h"
#include "catalog/sources.h"
#include "catalog/tree.h"

static bool find_commit(struct arena *arena, const char *base, const char **commit,
                        struct error *error) {
    struct bytes output, shallow;
    if (!GIT(arena, NULL, &shallow, error, "rev-parse", "--is-shallow-repository")) {
        error_usage(error, "--base needs a git repository, and this is not in one");
        return error_hint(error, "run in a checkout, or leave --base out");
    }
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

/* `path` and `prefix`, the project's folder, are from the top of the repository. */
static const char *from_root(struct arena *arena, const char *prefix, const char *path) {
    const char *up = "";
    for (const char *slash; (slash = strchr(prefix, '/')); prefix = slash + 1)
        if (!*up && strncmp(prefix, path, (size_t)(slash - prefix) + 1) == 0)
            path += slash - prefix + 1;
        else
            up = arena_printf(arena, "%s../", up);
    return arena_printf(arena, "%s%s", up, path);
}

/* NULL for a file that does not count. */
static struct changed_file *add_file(struct project *project, struct change *change,
                                     const char *path) {
    if (tree_is_ours(project, path))
        return NULL;
    if (patterns_match(project->config.ignore_paths, path) &&
        !(project->config_path && strcmp(path, project->config_path) == 0)) {
        change->ignored++;
        return NULL;
    }
    struct changed_file *file = LIST_PUSH(&project->arena, change);
    file->path = path;
    return file;
}

/* The patch quotes odd names, so those come from a list, which has the same order. */
static void read_patch(struct project *project, const char *prefix, struct bytes names,
                       struct bytes patch, struct change *change) {
    struct arena *arena = &project->arena;
    struct changed_file *file = NULL;
    const char *name = names.data;
    for (struct bytes line, heading = {0}; bytes_next_line(&patch, &line);) {
        if (bytes_start(line, "diff --git ") && !bytes_equal(line, heading) &&
            name < names.data + names.size) {
            heading = line;
            file = add_file(project, change, from_root(arena, prefix, name));
            name += strlen(name) + 1;
        } else if (file && bytes_start(line, "@@ -") && !bytes_contain(line, " +0,0 @@")) {
            struct bytes range = bytes_until(bytes_after(line, " +"), " "),
                         count = bytes_after(range, ",");
            *LIST_PUSH(arena, file) =
                (struct hunk){bytes_number(range, 10), count.data ? bytes_number(count, 10) : 1};
        }
    }
    for (; name < names.data + names.size; name += strlen(name) + 1)
        add_file(project, change, from_root(arena, prefix, name));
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
    read_patch(project, prefix.data, names, patch, change);
    /* Other files that git does not track are more often a tool's output than part of the change.
     */
    for (const char *path = untracked.data; path < untracked.data + untracked.size;
         path += strlen(path) + 1) {
        struct changed_file *file =
            is_code(path) || strcmp(path, CONFIG_NAME) == 0 || text_starts(path, "fuzz/seeds/")
                ? add_file(project, change, path)
                : NULL;
        if (file)
            file->is_new = true;
    }
    return true;
}

bool change_has_line(const struct changed_file *file, uint64_t line) {
    for (size_t i = 0; i < file->count; i++)
        if (line - file->items[i].first < file->items[i].count)
            return true;
    return file->is_new;
}
