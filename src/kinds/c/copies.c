#include "kinds/c/copies.h"

#include "base/files.h"
#include "base/text.h"
#include "build/copy_paths.h"
#include "build/recorder.h"
#include "config/known.h"
#include "config/sources.h"
#include "config/tree.h"
#include "os/git.h"

#include <unistd.h>

/* What an earlier build left would be taken for up to date, and mixed into this one. */
static bool is_leftover(const char *path) {
    static const char *const endings[] = {".o",           ".lo", ".la", ".gch", "CMakeCache.txt",
                                          "config.status"};
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (text_ends(path, endings[i]))
            return true;
    return false;
}

struct strings copies_project_files(struct project *project) {
    struct tree tree = tree_list(&project->arena);
    struct strings files = {0};
    for (size_t i = 0; i < tree.files.count; i++) {
        const char *path = tree.files.items[i];
        if (!tree_is_ours(project, path) && (i < tree.tracked || !is_leftover(path)) &&
            strcmp(path, KNOWN_PATH) != 0 && strcmp(path, CONFIG_NAME) != 0)
            strings_add(&project->arena, &files, path);
    }
    strings_sort(&files);
    return files;
}

/* The part of `path` below `folder`, or NULL. */
static const char *part_below(const char *folder, const char *path) {
    return text_starts(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1
                                                                    : NULL;
}

/* A folder that git ignores, or a link to one, has none of its files among the project's. */
static struct strings files_below(struct arena *arena, const char *folder, struct strings files) {
    struct strings below = {0};
    for (size_t i = 0; i < files.count; i++)
        if (part_below(folder, files.items[i]))
            strings_add(arena, &below, files.items[i]);
    return below.count ? below : tree_list_folder(arena, folder);
}

static bool is_in_dependency(const struct build_plan *plan, const char *path) {
    FOR_EACH(copy, plan->copies)
        if (copy->is_dependency && path_is_within(copy->from, path))
            return true;
    return false;
}

struct copies copies_of_plan(struct arena *arena, const struct build_plan *plan,
                             struct strings files) {
    struct copies all = {0};
    FOR_EACH(copy, plan->copies) {
        if (!path_is_folder(copy->from)) {
            *LIST_PUSH(arena, &all) = *copy;
            continue;
        }
        struct strings below = files_below(arena, copy->from, files);
        for (size_t i = 0; i < below.count; i++) {
            if (!copy->is_dependency && is_in_dependency(plan, below.items[i]))
                continue;
            const char *to = path_join(arena, copy->to, part_below(copy->from, below.items[i]));
            if (!path_is_within(plan->project, to) || path_is_within(plan->project, copy->to))
                *LIST_PUSH(arena, &all) = (struct copy){below.items[i], to, copy->is_dependency};
        }
    }
    return all;
}

/* The files of a submodule are copied too, so `git submodule update` has nothing to fetch. */
static void settle_submodules(struct arena *arena, const char *copy) {
    struct bytes rows = {0};
    struct error ignored;
    bool ok = path_exists(".gitmodules") && GIT(arena, NULL, &rows, &ignored, "config", "-z", "-f",
                                                ".gitmodules", "--get-regexp", "\\.path$");
    for (const char *row = rows.data; ok && row < rows.data + rows.size; row += strlen(row) + 1) {
        const char *path = strchr(row, '\n');
        if (path && path_is_folder(path + 1) && !folder_is_empty(path + 1))
            ok = GIT(arena, copy, NULL, &ignored, "config", "--",
                     arena_printf(arena, "%.*supdate", (int)(path - row - strlen("path")), row),
                     "none");
    }
}

/* A repository of its own, for a script that asks git for a version or applies a patch. */
static void make_repository(struct arena *arena, const char *root, const char *copy) {
    struct error ignored;
    if (!path_exists(".git") || !GIT(arena, NULL, NULL, &ignored, "clone", "-q", "--shared",
                                     "--no-checkout", "--", root, copy))
        return;
    if (GIT(arena, copy, NULL, &ignored, "reset", "-q"))
        settle_submodules(arena, copy);
    else
        path_remove(copy);
}

static bool is_compiled(const char *path) {
    bool is_header = text_ends(path, ".h") || text_ends(path, ".hh") || text_ends(path, ".hpp");
    return (is_header || source_language(path) != LANGUAGE_NONE) && !strstr(path, "corpus/") &&
           !strstr(path, "seeds/") && !strpbrk(path, "\"\\\n");
}

/* A source file names its original, so that frames and coverage do too, wherever it is moved. */
static bool copy_further(struct arena *arena, const char *folder, struct copy copy,
                         struct error *error) {
    const char *to = path_join(arena, folder, copy.to);
    /* A link among the project's files may lead out of the build directory. */
    if (!path_is_within(folder, path_real(arena, path_folder(arena, to))) || path_is_folder(to))
        return true;
    unlink(to);
    if (copy.is_dependency || path_is_folder(copy.from) || !path_exists(copy.from))
        return file_copy(copy.from, to, error);
    if (!is_compiled(copy.from))
        return file_copy(path_real(arena, copy.from), to, error);
    SCOPED(buffer) text = {0};
    buffer_printf(&text, "#line 1 \"" BUILD_DIR_ROOT "/%s\"\n", copy.from);
    buffer_add(&text, bytes_without_bom(file_contents(arena, copy.from, SOURCE_MAX_BYTES)));
    return file_replace_lazily(to, buffer_view(&text), error);
}

bool copies_make(const char *root, const char *folder, const struct build_plan *plan,
                 struct strings files, struct copies further, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *copy = path_join(&arena, folder, plan->project);
    make_repository(&arena, root, copy);
    bool ok = folder_make(copy, error);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = file_copy(files.items[i], path_join(&arena, copy, files.items[i]), error);
    for (size_t i = 0; ok && i < further.count; i++)
        ok = copy_further(&arena, folder, further.items[i], error);
    return ok;
}

const char *copies_original(struct arena *arena, const struct build_plan *plan, const char *path) {
    bool in_project = path_is_within(plan->project, path);
    for (size_t i = plan->copies.count; i-- > 0;) {
        const struct copy *copy = &plan->copies.items[i];
        if (!path_is_within(copy->to, path) ||
            (in_project && !path_is_within(plan->project, copy->to)))
            continue;
        const char *original = strcmp(copy->to, path) == 0
                                   ? copy->from
                                   : path_join(arena, copy->from, part_below(copy->to, path));
        if (path_exists(original))
            return original;
    }
    if (!in_project)
        return NULL;
    return strcmp(plan->project, path) == 0 ? "." : part_below(plan->project, path);
}
