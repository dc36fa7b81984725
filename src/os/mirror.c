/* Links are relative where that makes them short: ext4 keeps one of under 60 bytes in its inode,
 * and freeing a block can take a hundred times as long as all else that a link costs. */
#include "os/mirror.h"

#include "base/files.h"
#include "base/map.h"
#include "base/mask.h"
#include "base/text.h"
#include "os/confine.h"
#include "os/scratch.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIRRORED_ENTRIES = 32, /* below the root; folders that do not fit are links */
    COPIED_FILES = 16,
    COPIED_FILE_BYTES = 1 << 18,
    FAR_FOLDER_ENTRIES = 1000, /* a larger folder above the root's parent is not mirrored */
    MAX_FOLLOWED_LINKS = 8,
};

#define REAL_FOLDER ".~" /* in each folder above a mirror: a link to the real one */

/* What the mirrors of one root share. They are named `stem` and a number; 0 is the copy. */
struct tree {
    const char *root, *stem, *copy;
    size_t mirrors;
};

static struct {
    struct arena arena;
    struct map by_root;
    size_t begun;
} trees;

static bool link_names(struct arena *arena, const char *from, struct strings names, const char *to,
                       struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++)
        ok = link_make(path_join(arena, from, names.items[i]), path_join(arena, to, names.items[i]),
                       error);
    return ok;
}

static bool is_ours(const char *path) {
    return strcmp(path, scratch_path()) == 0 || strings_contain(confine_protected(), path);
}

static bool is_in_protected(const char *path) {
    struct strings folders = confine_protected();
    for (size_t i = 0; i < folders.count; i++)
        if (path_is_within(folders.items[i], path))
            return true;
    return false;
}

/* Leaves out git's and our own folders. One that is tagged as a cache, such as cargo's `target`, is
 * linked. */
static bool copy_tree(const struct tree *tree, const char *from, const char *to, int followed,
                      struct error *error) {
    SCOPED(arena) arena = {0};
    struct stat status;
    char real[PATH_MAX];
    bool top = to == tree->copy;
    if (lstat(from, &status) != 0 ||
        (!top && (is_ours(from) || strcmp(path_name(from), ".git") == 0)))
        return true;
    if (S_ISLNK(status.st_mode)) {
        if (!realpath(from, real))
            return true;
        if (path_is_within(tree->root, real))
            return link_make(arena_printf(&arena, "%s%s", tree->copy, real + strlen(tree->root)),
                             to, error);
        /* A campaign's copy of the project has links back into the project itself. */
        return is_in_protected(real) && followed < MAX_FOLLOWED_LINKS
                   ? copy_tree(tree, real, to, followed + 1, error)
                   : link_make(real, to, error);
    }
    if (S_ISREG(status.st_mode))
        return access(from, R_OK) != 0 || file_copy(from, to, error);
    if (!S_ISDIR(status.st_mode) || (!top && path_exists(path_join(&arena, from, "CACHEDIR.TAG"))))
        return link_make(from, to, error);
    struct strings names = folder_list_all(&arena, from);
    bool ok = folder_make(to, error);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = copy_tree(tree, path_join(&arena, from, names.items[i]),
                       path_join(&arena, to, names.items[i]), followed, error);
    return ok;
}

static bool link_ancestors(struct arena *arena, const char *root, const char *top,
                           struct error *error) {
    bool ok = true;
    for (const char *below = root; ok && strcmp(below, "/") != 0;) {
        const char *folder = path_folder(arena, below),
                   *mirrored = arena_printf(arena, "%s%s", top, folder);
        struct strings names = folder_list_all(arena, folder);
        if (below == root || names.count <= FAR_FOLDER_ENTRIES)
            ok = link_make(folder, path_join(arena, mirrored, REAL_FOLDER), error) &&
                 link_names(arena, REAL_FOLDER, names, mirrored, error);
        below = folder;
    }
    return ok;
}

static bool open_tree(const char *root, bool copied, struct tree *tree, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *top = arena_printf(&arena, "%s/tree%zu", scratch_path(), ++trees.begun),
               *own_name = arena_printf(&arena, "%s%s", top, root);
    *tree =
        (struct tree){arena_text(&trees.arena, root), arena_printf(&trees.arena, "%s~", own_name),
                      copied ? arena_printf(&trees.arena, "%s~0", own_name) : NULL};
    mask_add_alias(tree->stem, tree->root);
    return folder_make(path_folder(&arena, tree->stem), error) &&
           (!copied || (copy_tree(tree, root, tree->copy, 0, error) &&
                        link_make(tree->copy, own_name, error))) &&
           link_ancestors(&arena, root, top, error);
}

/* Code stays a link, so that interpreters, debuggers and coverage tools find the real file. So do
 * the files that every project has and no harness writes. */
static bool is_small_data(const char *path, const struct stat *status) {
    static const char *const code[] = {".c",   ".h",    ".cc",  ".cpp", ".hpp", ".rs",   ".go",
                                       ".py",  ".js",   ".ts",  ".mjs", ".cjs", ".rb",   ".php",
                                       ".so",  ".o",    ".md",  ".mod", ".sum", ".toml", ".yaml",
                                       ".yml", ".lock", ".lua", NULL};
    const char *name = path_name(path), *extension = strrchr(name, '.');
    return *name != '.' && !isupper((unsigned char)*name) && S_ISREG(status->st_mode) &&
           !(status->st_mode & S_IXUSR) && status->st_size <= COPIED_FILE_BYTES &&
           !(extension && text_index(extension, code) >= 0) && access(path, R_OK) == 0;
}

/* Links `relative` in a mirror, by way of the link beside the mirror that has the root's name. */
static bool link_to_source(struct arena *arena, const struct tree *tree, const char *folder,
                           const char *relative, struct error *error) {
    const char *target = arena_printf(arena, "%s%s", path_name(tree->root), relative);
    for (const char *slash = relative; *target != '/' && (slash = strchr(slash, '/')); slash++)
        target = arena_printf(arena, "../%s", target);
    return link_make(target, arena_printf(arena, "%s%s", folder, relative), error);
}

/* Breadth first, so that what lies nearest the root is mirrored first. */
static bool fill(struct arena *arena, const struct tree *tree, const char *folder,
                 struct error *error) {
    const char *source = tree->copy ? tree->copy : tree->root;
    struct strings queue = {0};
    size_t entries_left = MIRRORED_ENTRIES, copies_left = COPIED_FILES;
    bool ok = true;
    strings_add(arena, &queue, "");
    for (size_t next = 0; ok && next < queue.count; next++) {
        const char *relative = queue.items[next],
                   *from = arena_printf(arena, "%s%s", source, relative),
                   *to = arena_printf(arena, "%s%s", folder, relative);
        struct strings names =
            next && !entries_left ? (struct strings){0} : folder_list_all(arena, from);
        if (next && (!entries_left || names.count > entries_left)) {
            ok = link_to_source(arena, tree, folder, relative, error);
            continue;
        }
        entries_left -= next ? names.count : 0;
        ok = folder_make(to, error);
        for (size_t i = 0; ok && i < names.count; i++) {
            const char *name = names.items[i], *path = path_join(arena, from, name),
                       *inner = arena_printf(arena, "%s/%s", relative, name);
            struct stat status;
            if (lstat(path, &status) != 0)
                continue;
            if (S_ISDIR(status.st_mode) && *name != '.' && !is_ours(path) &&
                access(path, R_OK) == 0) {
                strings_add(arena, &queue, inner);
            } else if (copies_left && is_small_data(path, &status)) {
                copies_left--;
                ok = file_copy(path, path_join(arena, to, name), error) || !path_exists(path);
            } else {
                ok = link_to_source(arena, tree, folder, inner, error);
            }
        }
    }
    return ok;
}

bool mirror_make(struct arena *arena, const char *root, bool copied, const char **folder,
                 const char **source, struct error *error) {
    struct tree *tree = map_get(&trees.by_root, root);
    if (!tree && !open_tree(root, copied, tree = arena_take(&trees.arena, sizeof *tree), error))
        return false;
    map_put(&trees.by_root, root, tree);
    SCOPED(arena) paths = {0};
    *folder = arena_printf(arena, "%s%zu", tree->stem, ++tree->mirrors);
    *source = tree->copy ? tree->copy : tree->root;
    return fill(&paths, tree, *folder, error);
}

bool mirror_copy(struct arena *arena, const char *root, const char *top, const char **copy,
                 struct error *error) {
    struct tree tree = {root, .copy = *copy = arena_printf(arena, "%s%s", top, root)};
    return copy_tree(&tree, root, tree.copy, 0, error) && link_ancestors(arena, root, top, error);
}

bool mirror_own_folder(const char *folder, const char *relative, struct error *error) {
    SCOPED(arena) arena = {0};
    bool ok = true;
    for (struct bytes rest = bytes_of(relative); ok && rest.size; rest = bytes_after(rest, "/")) {
        char target[PATH_MAX] = "";
        folder = path_join(&arena, folder, arena_copy(&arena, bytes_until(rest, "/")));
        struct stat status;
        bool linked =
            lstat(folder, &status) == 0 && S_ISLNK(status.st_mode) && realpath(folder, target);
        if (linked)
            unlink(folder);
        ok =
            folder_make(folder, error) &&
            (!linked || link_names(&arena, target, folder_list_all(&arena, target), folder, error));
    }
    return ok;
}
