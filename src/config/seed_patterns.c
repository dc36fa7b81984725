#include "config/seed_patterns.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/seed_files.h"
#include "config/sources.h"

#include <ctype.h>
#include <dirent.h>
#include <unistd.h>

struct cover {
    struct arena *arena;
    struct map whole; /* the files, and each folder that was looked at: 1 if all in it is wanted */
    struct map folders; /* those above the files */
    struct map fitting; /* each pattern that was tried: 1 if it matches only what is wanted */
};

static bool is_whole(struct cover *cover, const char *path);

/* A folder with just one folder in it does not count, since the next may be another harness's. */
static bool holds_only_wanted(struct cover *cover, const char *path) {
    DIR *folder = opendir(path);
    bool whole = folder != NULL;
    size_t files = 0, folders = 0;
    for (struct dirent *entry; whole && (entry = readdir(folder));) {
        const char *inner = path_join(cover->arena, path, entry->d_name);
        if (seed_is_housekeeping(inner) && access(inner, R_OK) == 0)
            continue;
        whole = is_whole(cover, inner);
        *(map_has(&cover->folders, inner) ? &folders : &files) += 1;
    }
    if (folder)
        closedir(folder);
    return whole && (files || folders > 1);
}

static bool is_whole(struct cover *cover, const char *path) {
    if (map_has(&cover->folders, path) && !map_has(&cover->whole, path))
        map_put_number(&cover->whole, path, holds_only_wanted(cover, path));
    return map_number(&cover->whole, path);
}

static bool fits(struct cover *cover, const char *pattern) {
    if (!map_has(&cover->fitting, pattern)) {
        struct strings paths = {0};
        bool fitting = pattern_expand(cover->arena, pattern, &paths) && paths.count > 1;
        for (size_t i = 0; i < paths.count; i++)
            fitting = fitting && is_whole(cover, paths.items[i]);
        map_put_number(&cover->fitting, pattern, fitting);
    }
    return map_number(&cover->fitting, pattern);
}

static const char *place_of(struct cover *cover, const char *file) {
    struct arena *arena = cover->arena;
    const char *path = file;
    while (strchr(path, '/') && is_whole(cover, path_folder(arena, path)))
        path = path_folder(arena, path);
    const char *name = path_name(path), *ending = strrchr(name, '.');
    if (path != file || name[0] == '.' || strpbrk(path, "*?[\\"))
        return path;
    int size = (int)(name - path);
    const char *by_ending = ending ? arena_printf(arena, "%.*s*%s", size, path, ending) : NULL;
    if (by_ending && fits(cover, by_ending))
        return by_ending;
    /* Inputs that are named by their hashes have no ending. */
    const char *by_start = arena_printf(arena, "%.*s*", size + 1, path);
    return isalnum((unsigned char)name[0]) && fits(cover, by_start) ? by_start : path;
}

struct strings seed_patterns_for(struct arena *arena, struct strings files) {
    struct cover cover = {arena};
    struct map places = {0};
    for (size_t i = 0; i < files.count; i++) {
        map_put_number(&cover.whole, files.items[i], 1);
        for (const char *path = files.items[i]; strchr(path, '/');)
            map_add(&cover.folders, path = path_folder(arena, path));
    }
    for (size_t i = 0; i < files.count; i++)
        map_add(&places, place_of(&cover, files.items[i]));
    struct strings patterns = map_keys(arena, &places);
    strings_sort(&patterns);
    map_release(&places);
    map_release(&cover.whole);
    map_release(&cover.folders);
    map_release(&cover.fitting);
    return patterns;
}
