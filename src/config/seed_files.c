#include "config/seed_files.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/kind_setup.h"
#include "config/sources.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

struct walk {
    struct arena *arena;
    struct seed_listing listing;
    struct map entered;  /* the device and inode of each folder */
    const char *pattern; /* that files have to match, absolute; may be NULL */
};

const char *target_seed_folder(struct arena *arena, const struct target *target) {
    const struct kind_setup *setup = kind_of(target)->setup;
    return setup->seed_folder ? setup->seed_folder(arena, target)
                              : path_join(arena, SEEDS_FOLDER, target->name);
}

struct strings target_seed_places(struct arena *arena, const struct target *target) {
    struct strings places = {0};
    strings_add(arena, &places, path_join(arena, SEEDS_FOLDER, target->name));
    if (kind_of(target)->setup->seed_folder)
        strings_add(arena, &places, target_seed_folder(arena, target));
    strings_extend(arena, &places, target->seeds);
    return places;
}

bool seed_place_covers(const char *place, const char *path) {
    return patterns_match((struct strings){&place, 1, 1}, path + 1);
}

bool seed_place_is_archive(const char *place) {
    static const char *const endings[] = {"*.zip", "*.tar", "*.tgz", "*.tar.*", NULL};
    const char *name = path_name(place);
    return (strcasestr(name, "corpus") || strcasestr(name, "seeds")) &&
           text_matches(name, endings) && path_exists(place) && !path_is_folder(place);
}

const char *seed_place_top(struct arena *arena, const char *place) {
    struct bytes fixed = bytes_until(bytes_of(place), "*?[");
    return place[fixed.size] ? path_folder(arena, arena_copy(arena, fixed)) : place;
}

/* What git, a file manager or fuzzgate itself leaves in a folder. */
static bool belongs_to_a_tool(const char *name) {
    static const char *const names[] = {".",           "..",        ".git",  ".gitattributes",
                                        ".gitignore",  ".gitkeep",  ".keep", ".DS_Store",
                                        ".gitmodules", ".fuzzgate", NULL};
    return name[0] == '.' && (text_index(name, names) >= 0 || text_starts(name, ".partial-"));
}

bool seed_is_housekeeping(const char *path) {
    static const char *const notes[] = {"README", "LICENSE",    "LICENCE", "COPYING",
                                        "NOTICE", "CODEOWNERS", "OWNERS"};
    const char *name = path_name(path);
    for (size_t i = 0; i < LENGTH(notes); i++) {
        size_t size = strlen(notes[i]);
        if (strncasecmp(name, notes[i], size) == 0 && (!name[size] || strchr(".-", name[size])))
            return true;
    }
    return belongs_to_a_tool(name);
}

static bool is_wanted(const struct walk *walk, const char *path) {
    return !walk->pattern || seed_place_covers(walk->pattern, path_absolute(walk->arena, path));
}

static void add_fault(struct walk *walk, const char *path, enum seed_fault fault) {
    *LIST_PUSH(walk->arena, &walk->listing.faulty) = (struct faulty_seed){path, fault};
}

static void add_file(struct walk *walk, const char *path) {
    if (is_wanted(walk, path))
        strings_add(walk->arena, &walk->listing.files, path);
}

static void add_path(struct walk *walk, const char *path);

static void add_folder(struct walk *walk, const char *path, const struct stat *status) {
    struct arena *arena = walk->arena;
    struct strings files = {0}, others = {0};
    const char *key = arena_printf(arena, "%ju %ju %p", (uintmax_t)status->st_dev,
                                   (uintmax_t)status->st_ino, (const void *)walk->pattern);
    if (!map_add(&walk->entered, key))
        return;
    DIR *folder = opendir(path);
    if (!folder) {
        add_fault(walk, path, SEED_UNREADABLE);
        return;
    }
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!belongs_to_a_tool(entry->d_name))
            strings_add(arena, entry->d_type == DT_REG ? &files : &others,
                        path_join(arena, path, entry->d_name));
    closedir(folder);
    strings_sort(&files);
    strings_sort(&others);
    for (size_t i = 0; i < files.count; i++)
        add_file(walk, files.items[i]);
    for (size_t i = 0; i < others.count; i++)
        add_path(walk, others.items[i]);
}

/* The link that keeps `path` from existing: itself, or a folder above it. NULL if there is none. */
static const char *broken_link_in(struct arena *arena, const char *path) {
    struct stat status;
    while (lstat(path, &status) != 0 && strchr(path + 1, '/'))
        path = path_folder(arena, path);
    return lstat(path, &status) == 0 && stat(path, &status) != 0 ? path : NULL;
}

static void add_path(struct walk *walk, const char *path) {
    char real[PATH_MAX];
    struct stat status;
    if (stat(path, &status) != 0) {
        bool absent = errno == ENOENT || errno == ENOTDIR;
        const char *link = broken_link_in(walk->arena, path);
        if ((link || !absent) && is_wanted(walk, path))
            add_fault(walk, link ? link : path, link ? SEED_BROKEN_LINK : SEED_UNREADABLE);
        return;
    }
    if (realpath(path, real) && strcmp(real, path_absolute(walk->arena, path)) != 0 &&
        is_wanted(walk, path))
        strings_add(walk->arena, &walk->listing.link_targets, arena_text(walk->arena, real));
    if (S_ISDIR(status.st_mode))
        add_folder(walk, path, &status);
    else if (S_ISREG(status.st_mode))
        add_file(walk, path);
    else if (is_wanted(walk, path))
        add_fault(walk, path, SEED_NOT_A_FILE);
}

struct seed_listing seed_places_list(struct arena *arena, struct strings places) {
    struct walk walk = {arena};
    for (size_t i = 0; i < places.count; i++) {
        const char *place = places.items[i];
        struct strings paths = {0};
        /* `pattern_expand` would leave out linked folders and dot files under a `**`. */
        walk.pattern = strstr(place, "**") ? path_absolute(arena, place) : NULL;
        if (walk.pattern || !pattern_expand(arena, place, &paths))
            strings_add(arena, &paths, walk.pattern ? seed_place_top(arena, place) : place);
        for (size_t p = 0; p < paths.count; p++)
            add_path(&walk, paths.items[p]);
    }
    map_release(&walk.entered);
    return walk.listing;
}
