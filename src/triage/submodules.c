#include "triage/submodules.h"

#include "base/files.h"
#include "base/text.h"
#include "os/git.h"

#include <stdio.h>

struct gitlinks {
    struct gitlink {
        const char *commit, *path;
    } *items;
    size_t count, capacity;
};

/* A repository or submodule: its files at the other commit, and where the user has it. */
struct level {
    const char *tree, *working_tree, *git_dir;
};

/* A row is "160000 COMMIT 0\tPATH". */
static struct gitlinks list_gitlinks(struct arena *arena, const char *tree) {
    struct gitlinks links = {0};
    struct bytes rows = {0};
    bool ok = GIT(arena, tree, &rows, &(struct error){0}, "ls-files", "-z", "--stage");
    for (const char *row = rows.data; ok && row < rows.data + rows.size; row += strlen(row) + 1)
        if (text_starts(row, "160000 ") && strchr(row, '\t'))
            *LIST_PUSH(arena, &links) = (struct gitlink){
                arena_copy(arena, bytes_until(bytes_after(bytes_of(row), " "), " ")),
                strchr(row, '\t') + 1};
    return links;
}

/* A row is "submodule.NAME.path\nPATH". */
static const char *name_of(struct arena *arena, const char *tree, const char *path) {
    struct bytes rows = {0};
    bool ok = GIT(arena, tree, &rows, &(struct error){0}, "config", "-z", "-f", ".gitmodules",
                  "--get-regexp", "^submodule\\..*\\.path$");
    for (const char *row = rows.data; ok && row < rows.data + rows.size; row += strlen(row) + 1) {
        const char *end = strchr(row, '\n'), *name = row + strlen("submodule.");
        if (end && strcmp(end + 1, path) == 0)
            return arena_printf(arena, "%.*s", (int)(end - strlen(".path") - name), name);
    }
    return path;
}

static const char *git_dir_of(struct arena *arena, const char *folder) {
    struct bytes path;
    return path_exists(path_join(arena, folder, ".git")) &&
                   GIT(arena, folder, &path, &(struct error){0}, "rev-parse", "--absolute-git-dir")
               ? path.data
               : NULL;
}

/* git keeps a submodule that has since been moved or removed under its name. A linked worktree has
 * its own, and may lack one that the main one has. */
static struct strings places_of(struct arena *arena, const struct level *level, const char *path) {
    struct strings places = {0};
    const char *name = name_of(arena, level->tree, path);
    const char *candidates[] = {
        git_dir_of(arena, path_join(arena, level->working_tree, path)),
        arena_printf(arena, "%s/modules/%s", level->git_dir, name),
        path_exists(path_join(arena, level->git_dir, "commondir"))
            ? arena_printf(arena, "%s/../../modules/%s", level->git_dir, name)
            : NULL};
    for (size_t i = 0; i < LENGTH(candidates); i++)
        if (candidates[i] && path_is_folder(path_join(arena, candidates[i], "objects")))
            strings_add(arena, &places, candidates[i]);
    return places;
}

static bool fill_level(struct arena *arena, const struct level *level, struct strings *missing,
                       struct error *error);

/* A new repository borrows the objects. It has no remote, so nothing can be fetched. */
static bool fill_one(struct arena *arena, const struct level *above, struct gitlink link,
                     struct strings *missing, struct error *error) {
    struct strings places = places_of(arena, above, link.path), objects = {0};
    if (!places.count)
        return true;
    for (size_t i = 0; i < places.count; i++)
        strings_add(arena, &objects, path_join(arena, places.items[i], "objects"));
    struct level level = {path_join(arena, above->tree, ".git/submodule"),
                          path_join(arena, above->working_tree, link.path), places.items[0]};
    const char *folder = path_join(arena, above->tree, link.path);
    path_remove(level.tree);
    bool ok = GIT(arena, NULL, NULL, error, "init", "-q", "--", level.tree) &&
              file_replace_lazily(path_join(arena, level.tree, ".git/objects/info/alternates"),
                                  bytes_of(strings_join(arena, objects, "\n")), error);
    if (ok && !GIT(arena, level.tree, NULL, &(struct error){0}, "read-tree", "--reset", "-u",
                   link.commit)) {
        strings_add(arena, missing, level.working_tree);
    } else if (ok && (ok = fill_level(arena, &level, missing, error))) {
        path_remove(path_join(arena, level.tree, ".git"));
        ok = folder_make(folder, error) &&
             (rename(level.tree, folder) == 0 || error_system(error, "write", folder));
    }
    path_remove(level.tree);
    return ok;
}

static bool fill_level(struct arena *arena, const struct level *level, struct strings *missing,
                       struct error *error) {
    struct gitlinks links = list_gitlinks(arena, level->tree);
    FOR_EACH(link, links) {
        const char *folder = path_join(arena, level->tree, link->path);
        if ((!path_exists(folder) || folder_is_empty(folder)) &&
            !fill_one(arena, level, *link, missing, error))
            return false;
    }
    return true;
}

bool submodules_fill(struct arena *arena, const struct checkout *checkout, struct strings *missing,
                     struct error *error) {
    struct level top = {checkout->top, checkout->working_top,
                        git_dir_of(arena, checkout->working_top)};
    bool ok = !top.git_dir || fill_level(arena, &top, missing, error);
    for (size_t i = 0; i < missing->count; i++)
        missing->items[i] = path_relative(checkout->working_top, missing->items[i]);
    return ok;
}

void submodules_remove(const struct checkout *checkout) {
    SCOPED(arena) arena = {0};
    struct gitlinks links = list_gitlinks(&arena, checkout->top);
    FOR_EACH(link, links)
        path_remove(path_join(&arena, checkout->top, link->path));
}

void submodules_explain(struct arena *arena, struct strings missing, struct blocker *blocker) {
    if (missing.count && blocker->reason)
        blocker->reason = arena_printf(
            arena,
            "its commit of the submodule %s has not been fetched (run `git fetch` there, with "
            "--unshallow if it is shallow), and %s",
            strings_join(arena, missing, ", "), blocker->reason);
}
