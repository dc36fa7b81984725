#include "gate/stray_seeds.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "config/tree.h"

#include <sys/stat.h>

/* The same through every link and every name of the file. */
static const char *identity_of(struct arena *arena, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 || lstat(path, &status) == 0
               ? arena_printf(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
               : "";
}

static struct strings files_in(struct arena *arena, struct strings places) {
    struct seed_listing listing = seed_places_list(arena, places);
    for (size_t i = 0; i < listing.faulty.count; i++)
        strings_add(arena, &listing.files, listing.faulty.items[i].path);
    return listing.files;
}

/* A dictionary, or the script that makes the seeds, may be kept beside them. */
static void add_supporting_files(struct arena *arena, const struct target *target,
                                 struct strings *places) {
    if (target->dict)
        strings_add(arena, places, target->dict);
    struct strings words =
        bytes_split(arena, bytes_of(strings_join(arena, target->seed_generator, " ")), " ");
    FOR_EACH(word, words)
        if (path_exists(*word) && !path_is_folder(*word))
            strings_add(arena, places, *word);
}

static struct strings without_seeds_of(struct arena *arena, struct strings files,
                                       struct targets targets) {
    struct strings places = {0}, rest = {0};
    for (size_t i = 0; files.count && i < targets.count; i++) {
        strings_extend(arena, &places, target_seed_places(arena, targets.items[i]));
        add_supporting_files(arena, targets.items[i], &places);
    }
    struct strings seeds = files_in(arena, places);
    SCOPED(map) used = {0};
    for (size_t i = 0; i < seeds.count; i++)
        map_add(&used, identity_of(arena, seeds.items[i]));
    for (size_t i = 0; i < files.count; i++)
        if (!seed_is_housekeeping(files.items[i]) &&
            !map_has(&used, identity_of(arena, files.items[i])))
            strings_add(arena, &rest, files.items[i]);
    return rest;
}

static void add_unowned_folders(struct arena *arena, struct targets targets,
                                struct strings *places) {
    struct strings paths = {0}, owned = {0};
    for (size_t i = 0; i < targets.count; i++)
        strings_add(arena, &owned, targets.items[i]->name);
    pattern_expand(arena, SEEDS_FOLDER "/*", &paths);
    pattern_expand(arena, SEEDS_FOLDER "/.[!.]*", &paths);
    for (size_t i = 0; i < paths.count; i++)
        if (!strings_contain(owned, path_name(paths.items[i])) &&
            !seed_is_housekeeping(paths.items[i]))
            strings_add(arena, places, paths.items[i]);
}

static struct strings suspect_places(struct arena *arena, struct targets targets) {
    struct strings places = {0}, seen = {0};
    add_unowned_folders(arena, targets, &places);
    for (size_t i = 0; i < targets.count; i++) {
        const struct target *target = targets.items[i];
        const struct kind_setup *setup = kind_of(target)->setup;
        if (!setup->add_orphaned_seeds || strings_contain(seen, target->place))
            continue;
        strings_add(arena, &seen, target->place);
        setup->add_orphaned_seeds(arena, target->place, &places);
    }
    return places;
}

/* Those of other configuration files whose paths start from this same root. */
static void add_other_targets(struct arena *arena, const struct project *project,
                              struct targets *targets) {
    struct strings files = tree_list(arena).files;
    struct error ignored;
    pattern_expand(arena, path_join(arena, project->state, "targets/*.yaml"), &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        struct config config;
        if (!(text_ends(path, ".yaml") || text_ends(path, ".yml")) ||
            !file_mentions(path, "targets") ||
            !config_parse(arena, path, file_contents(arena, path, CONFIG_MAX_BYTES), &config,
                          &ignored))
            continue;
        for (size_t t = 0; t < config.targets.count; t++)
            if (target_check_place(arena, config.targets.items[t], &ignored))
                *LIST_PUSH(arena, targets) = config.targets.items[t];
    }
}

struct blocker seeds_find_strays(struct project *project, size_t selected_count) {
    struct targets others = {0};
    /* A run of source files that were named on the command line says nothing about the rest. */
    if (!project->config_path || selected_count > project->config.targets.count)
        return (struct blocker){0};
    SCOPED(arena) arena = {0};
    struct strings strays =
        without_seeds_of(&arena, files_in(&arena, suspect_places(&arena, project->config.targets)),
                         project->config.targets);
    if (strays.count)
        add_other_targets(&arena, project, &others);
    strays = without_seeds_of(&arena, strays, others);
    if (!strays.count)
        return (struct blocker){0};
    return (struct blocker){arena_printf(&project->arena, "no target runs the seed%s %s",
                                         plural(strays.count), name_a_few(&arena, strays)),
                            "move such files to their target's folder, list them under its "
                            "`seeds`, or remove them"};
}
