#include "config/tree.h"

#include "base/files.h"
#include "os/git.h"

#include <sys/stat.h>

enum { MAX_DEPTH = 64 };

/* Each of these marks a folder that a build or a package manager has filled. */
static bool is_generated(struct arena *arena, const char *folder) {
    static const char *const marks[] = {"CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg",
                                        "meson-info"};
    const char *name = path_name(folder);
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (path_exists(path_join(arena, folder, marks[i])) &&
            !path_exists(path_join(arena, folder, "CMakeLists.txt")))
            return true;
    return strcmp(name, "node_modules") == 0 || (name[0] == '.' && !strstr(name, "clusterfuzz"));
}

static void walk(struct arena *arena, const char *folder, size_t depth, struct strings *files) {
    struct strings names = depth < MAX_DEPTH ? folder_list_all(arena, folder) : (struct strings){0};
    struct stat status;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = depth ? path_join(arena, folder, names.items[i]) : names.items[i];
        if (strcmp(names.items[i], ".git") == 0 || lstat(path, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
            strings_add(arena, files, path);
        else if (S_ISDIR(status.st_mode) && !is_generated(arena, path))
            walk(arena, path, depth + 1, files);
    }
}

static void add_listed(struct arena *arena, struct bytes listing, struct strings *files) {
    struct stat status;
    for (const char *path = listing.data; path < listing.data + listing.size;
         path += strlen(path) + 1) {
        if (lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            walk(arena, path, 1, files);
        else
            strings_add(arena, files, path);
    }
}

struct tree tree_list(struct arena *arena) {
    struct tree tree = {0};
    struct error ignored;
    struct bytes tracked = {0}, others = {0};
    /* A project in a folder that some repository above it ignores is in none. */
    tree.in_git =
        GIT_QUICK(arena, &tracked, "ls-files", "-z", "--cached") &&
        GIT(arena, NULL, &others, &ignored, "ls-files", "-z", "--others", "--exclude-standard") &&
        tracked.size + others.size > 0;
    if (!tree.in_git) {
        walk(arena, ".", 0, &tree.files);
        return tree;
    }
    add_listed(arena, tracked, &tree.files);
    tree.tracked = tree.files.count;
    add_listed(arena, others, &tree.files);
    return tree;
}

struct strings tree_list_folder(struct arena *arena, const char *folder) {
    struct strings files = {0};
    walk(arena, folder, 1, &files);
    return files;
}

bool tree_is_ours(const struct project *project, const char *path) {
    return path_relative(project->state, path) != path ||
           path_relative(project->cache, path) != path;
}
