/* The project's own files are copied, and so is every file that a target names. All else, such as
 * ignored folders and those beside the root, is linked, so that each relative path still works. */
#include "campaign/campaign.h"

#include "base/files.h"
#include "base/git.h"
#include "base/text.h"
#include "catalog/tree.h"

#include <dirent.h>
#include <sys/stat.h>

enum { COPIED_MAX_BYTES = 1 << 26 }; /* a larger file that no target names is data */

struct snapshot {
    struct arena *arena;
    const struct project *project;
    const char *top, *copy;
};

static bool copy_file(const struct snapshot *snapshot, const char *path, bool named,
                      struct error *error) {
    const char *absolute = path_absolute(snapshot->arena, path),
               *to = path_join(snapshot->arena, snapshot->copy,
                               absolute + strlen(snapshot->top) + (snapshot->top[1] != '\0'));
    struct stat status;
    if (*path == '/' || (snapshot->top[1] && !path_is_within(snapshot->top, absolute)) ||
        tree_is_ours(snapshot->project, path) || strcmp(path, KNOWN_PATH) == 0 ||
        lstat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) ||
        (!named && status.st_size > COPIED_MAX_BYTES) || lstat(to, &status) == 0)
        return true;
    return file_copy(path, to, error);
}

static bool link_rest(struct arena *arena, const char *real, const char *copy,
                      struct error *error) {
    DIR *listing = opendir(real);
    struct stat status;
    bool ok = true;
    for (struct dirent *entry; ok && listing && (entry = readdir(listing));) {
        if (text_index(entry->d_name, (const char *[]){".", "..", ".git", NULL}) >= 0)
            continue;
        const char *from = path_join(arena, real, entry->d_name),
                   *to = path_join(arena, copy, entry->d_name);
        ok = lstat(to, &status) != 0
                 ? link_make(from, to, error)
                 : !S_ISDIR(status.st_mode) || link_rest(arena, from, to, error);
    }
    if (listing)
        closedir(listing);
    return ok;
}

/* The repository's top, or higher if the configuration climbs there. */
static const char *top_of(struct arena *arena, const struct project *project) {
    const char *within = git_folder(arena), *top = project->root;
    struct bytes config =
        file_contents(arena, project->config_path ? project->config_path : "", CONFIG_MAX_BYTES);
    size_t levels = within != NULL;
    for (const char *at = within; at && (at = strchr(at, '/')); at++)
        levels++;
    const char *climb = "../";
    for (size_t level = 1; level <= levels || bytes_contain(config, climb);
         level++, climb = arena_printf(arena, "../%s", climb))
        top = path_folder(arena, top);
    return top;
}

static void add_named(struct arena *arena, const struct entrant *entrant, struct strings *paths) {
    const struct target *target = entrant->target;
    const char *others[] = {target->kind == KIND_PREBUILT ? target->binary : NULL, target->build,
                            target->python, target->model, target->dict};
    strings_extend(arena, paths, entrant->build.sources);
    strings_extend(arena, paths, target->command);
    for (size_t i = 0; i < target->implementations.count; i++)
        strings_extend(arena, paths, target->implementations.items[i].command);
    for (size_t i = 0; i < LENGTH(others); i++)
        if (others[i])
            strings_add(arena, paths, others[i]);
}

bool snapshot_make(const struct gate *gate, const char *folder, const char **root,
                   struct error *error) {
    struct project *project = gate->project;
    struct arena arena = {0};
    const char *top = top_of(&arena, project);
    /* A build script knows the project by its folder's name. */
    struct snapshot snapshot = {&arena, project, top,
                                top[1] ? path_join(&arena, folder, path_name(top)) : folder};
    struct strings files = tree_list(&arena).files, named = {0};
    *root = path_absolute(
        &project->arena, arena_printf(&arena, "%s/%s", snapshot.copy, project->root + strlen(top)));
    bool ok = folder_make(*root, error);
    if (project->config_path)
        strings_add(&arena, &named, project->config_path);
    for (size_t i = 0; i < gate->count; i++)
        if (!gate->items[i].absence)
            add_named(&arena, &gate->items[i], &named);
    for (size_t i = 0; ok && i < files.count + named.count; i++)
        ok = copy_file(&snapshot, i < files.count ? files.items[i] : named.items[i - files.count],
                       i >= files.count, error);
    /* What the user accepts while it runs counts from the next leg on. */
    ok =
        ok &&
        link_make(path_absolute(&arena, KNOWN_PATH), path_join(&arena, *root, KNOWN_PATH), error) &&
        link_rest(&arena, top, snapshot.copy, error);
    arena_release(&arena);
    return ok;
}
