#include "config/commit_files.h"

#include "base/files.h"
#include "base/text.h"
#include "os/git.h"

enum { MAX_LINKS = 16, PATHS_PER_CALL = 200 };

static int by_path(const void *a, const void *b) {
    return strcmp(((const struct commit_file *)a)->path, ((const struct commit_file *)b)->path);
}

/* The index of the first file whose path does not sort before `path`. */
static size_t lower_bound(const struct commit_files *files, const char *path) {
    size_t low = 0, high = files->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(files->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct commit_file *commit_files_find(const struct commit_files *files, const char *path) {
    size_t at = lower_bound(files, path);
    return at < files->count && strcmp(files->items[at].path, path) == 0 ? &files->items[at] : NULL;
}

struct commit_files commit_files_under(const struct commit_files *files, const char *prefix) {
    size_t first = lower_bound(files, prefix), end = first;
    while (end < files->count && text_starts(files->items[end].path, prefix))
        end++;
    return (struct commit_files){end > first ? files->items + first : NULL, end - first};
}

bool commit_files_read(struct arena *arena, const char *commit, struct commit_files *files,
                       struct error *error) {
    struct bytes top, tree, changes;
    *files = (struct commit_files){0};
    if (!GIT(arena, NULL, &top, error, "rev-parse", "--show-toplevel") ||
        !GIT(arena, NULL, &tree, error, "ls-tree", "-r", "-z", "--full-tree", commit) ||
        !GIT(arena, NULL, &changes, error, "diff", "--name-status", "-z", "--find-renames",
             "--no-relative", commit, "--"))
        return false;
    struct strings entries = bytes_split(arena, tree, ""), fields = bytes_split(arena, changes, "");
    for (size_t i = 0; i < entries.count; i++) {
        struct bytes entry = bytes_of(entries.items[i]), head = bytes_until(entry, "\t");
        if (bytes_contain(head, " blob "))
            *LIST_PUSH(arena, files) = (struct commit_file){
                path_join(arena, top.data, bytes_after(entry, "\t").data),
                arena_copy(arena, bytes_after(head, " blob ")), bytes_start(head, "120000")};
    }
    LIST_SORT(*files, by_path);
    /* A change is a status and a path. A rename has the new path too. */
    for (size_t i = 0; i + 1 < fields.count; i += 2) {
        struct commit_file *file =
            commit_files_find(files, path_join(arena, top.data, fields.items[i + 1]));
        bool moved = *fields.items[i] == 'R' && i + 2 < fields.count;
        const char *moved_to = moved ? path_join(arena, top.data, fields.items[i++ + 2]) : NULL;
        if (file) {
            file->changed = true;
            file->moved_to = moved_to;
        }
    }
    return true;
}

static struct bytes read_blob(struct arena *arena, const struct commit_file *file) {
    struct bytes contents;
    return file && GIT(arena, NULL, &contents, &(struct error){0}, "cat-file", "blob", file->blob)
               ? contents
               : (struct bytes){0};
}

/* NULL if no part of `path` is a link. */
static const char *follow_link(struct arena *arena, const struct commit_files *files,
                               const char *path) {
    for (const char *part = path; part[1]; part = path_folder(arena, part)) {
        const struct commit_file *file = commit_files_find(files, part);
        const char *to = file && file->is_link ? read_blob(arena, file).data : NULL;
        if (to)
            return path_absolute(arena, arena_printf(arena, "%s%s",
                                                     path_join(arena, path_folder(arena, part), to),
                                                     path + strlen(part)));
    }
    return NULL;
}

const char *commit_files_resolve(struct arena *arena, const struct commit_files *files,
                                 const char *path) {
    const char *next;
    for (int links = 0; links < MAX_LINKS && (next = follow_link(arena, files, path)); links++)
        path = next;
    return path;
}

struct bytes commit_files_contents(struct arena *arena, const struct commit_files *files,
                                   const char *path) {
    return read_blob(arena, commit_files_find(files, commit_files_resolve(arena, files, path)));
}

struct strings blobs_of_files(struct arena *arena, struct strings paths) {
    struct strings blobs = {0};
    for (size_t first = 0; first < paths.count; first += PATHS_PER_CALL) {
        struct strings words = {0};
        struct bytes output;
        STRINGS_ADD(arena, &words, "hash-object", "--");
        for (size_t i = first; i < paths.count && i < first + PATHS_PER_CALL; i++)
            strings_add(arena, &words, paths.items[i]);
        if (!git_run(arena, NULL, words.items, GIT_SECONDS, &output, &(struct error){0}))
            break;
        strings_extend(arena, &blobs, bytes_split(arena, output, "\n"));
    }
    return blobs;
}
