#include "catalog/policy.h"

#include "base/files.h"

#include "base/text.h"
#include "catalog/discover.h"
#include "catalog/generator.h"
#include "catalog/known.h"
#include "catalog/sources.h"
#include "catalog/tree.h"

enum { NAMED_FILES = 3, SHA1_DIGITS = 40 };

struct inspection {
    struct project *project;
    struct arena *arena;
    json_t *problems, *warnings;
    bool in_git;
    struct strings files;   /* all that are not ignored */
    json_t *tracked, *used; /* sets of paths, relative to the root */
};

static void add(json_t *list, const char *message, const char *fix) {
    json_t *item = json_object();
    json_put_text(item, "message", message);
    json_put_text(item, "fix", fix && *fix ? fix : NULL);
    json_array_append_new(list, item);
}

static const char *some_of(struct arena *arena, struct strings paths) {
    size_t all = paths.count;
    paths.count = all < NAMED_FILES ? all : NAMED_FILES;
    const char *named = strings_join(arena, paths, ", ");
    return all > paths.count ? arena_printf(arena, "%s and %zu more", named, all - paths.count)
                             : named;
}

static const char *plain_path(const struct inspection *inspection, const char *path) {
    return path_relative(inspection->project->root, path_absolute(inspection->arena, path));
}

static void put(json_t *set, const char *key) {
    json_object_set_new_nocheck(set, key, json_true());
}

static void list_files(struct inspection *inspection) {
    struct tree tree = tree_list(inspection->arena);
    inspection->in_git = tree.in_git;
    inspection->files = tree.files;
    for (size_t i = 0; i < tree.tracked; i++)
        put(inspection->tracked, tree.files.items[i]);
}

static void check_seeds(struct inspection *inspection, const struct target *target) {
    struct strings seeds = {0}, loose = {0};
    struct error error;
    if (!project_seed_files(inspection->arena, target, &seeds, &error))
        add(inspection->problems, error.message, error.hint);
    for (size_t i = 0; inspection->in_git && i < seeds.count; i++) {
        const char *path = plain_path(inspection, seeds.items[i]);
        put(inspection->used, path);
        if (path[0] != '/' && !json_object_get(inspection->tracked, path))
            strings_add(inspection->arena, &loose, path);
    }
    if (loose.count)
        add(inspection->problems,
            arena_printf(inspection->arena, "target '%s' has seeds that are not committed: %s",
                         target->name, some_of(inspection->arena, loose)),
            "`git add` them (with -f if a rule ignores them), or CI will not replay them");
    if (target->seed_generator.count &&
        !generator_verify(inspection->project, target, inspection->files, &error))
        add(inspection->problems, error.message, error.hint);
}

static void check_target(struct inspection *inspection, const struct target *target) {
    struct dictionary dictionary = {0};
    struct error error;
    json_t *list =
        target->posture == POSTURE_REQUIRED ? inspection->problems : inspection->warnings;
    if (!project_load_files(inspection->project, target, &dictionary, &error))
        add(inspection->problems, error.message, error.hint);
    if (!target_check_place(inspection->arena, target, &error))
        add(list, arena_printf(inspection->arena, "target '%s': %s", target->name, error.message),
            error.hint);
    check_seeds(inspection, target);
}

static void check_harnesses(struct inspection *inspection) {
    struct harnesses lacking = harnesses_lacking(inspection->project, inspection->files);
    for (const struct harness *one = lacking.items; one < LIST_END(&lacking); one++)
        add(inspection->problems,
            arena_printf(inspection->arena, "the harness %s is in no target", one->label),
            arena_printf(
                inspection->arena,
                "add `%s: %s`; with `posture: held` and a `reason` it is listed but not run",
                one->name, one->definition));
}

/* As other engines name the inputs that crash. */
static bool is_artifact(const char *path) {
    static const char *const kinds[] = {"crash-", "leak-", "timeout-", "oom-", "slow-unit-"};
    const char *name = path_name(path);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (text_starts(name, kinds[i]))
            return strlen(name += strlen(kinds[i])) == SHA1_DIGITS &&
                   strspn(name, "0123456789abcdef") == SHA1_DIGITS;
    return false;
}

static void check_leftovers(struct inspection *inspection) {
    const char *folders[] = {inspection->project->state, inspection->project->cache, ".fuzzgate",
                             "fuzz/corpus", "fuzz/artifacts"};
    struct strings committed = {0};
    for (size_t i = 0; i < inspection->files.count; i++) {
        const char *path = inspection->files.items[i];
        bool grown = is_artifact(path);
        for (size_t f = 0; f < LENGTH(folders); f++)
            grown |= path_relative(folders[f], path) != path;
        if (grown && json_object_get(inspection->tracked, path) &&
            !json_object_get(inspection->used, path) && !text_starts(path, "fuzz/seeds/") &&
            path_name(path)[0] != '.')
            strings_add(inspection->arena, &committed, path);
    }
    if (committed.count)
        add(inspection->problems,
            arena_printf(inspection->arena, "grown corpus or artifacts are committed: %s",
                         some_of(inspection->arena, committed)),
            "remove them with `git rm --cached`; inputs worth keeping belong under "
            "fuzz/seeds/<target>/");
}

static bool has_target(const struct inspection *inspection, const char *name) {
    const struct targets *targets = &inspection->project->config.targets;
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->items[i]->name, name) == 0)
            return true;
    return !inspection->project->config_path;
}

static void check_records(struct inspection *inspection) {
    struct arena *arena = inspection->arena;
    struct known known;
    struct strings folders = {0};
    struct error error;
    if (!known_load(arena, &known, &error) || !folder_names(arena, "fuzz/seeds", &folders, &error))
        add(inspection->problems, error.message, error.hint);
    for (const struct known_entry *entry = known.items; entry < LIST_END(&known); entry++) {
        if (known_is_expired(entry))
            add(inspection->warnings,
                arena_printf(arena, "%s:%zu: the entry for %s expired on %s", KNOWN_PATH,
                             entry->line, entry->id, entry->until),
                "fix the defect, or accept it again with a later --until");
        if (entry->target && !has_target(inspection, entry->target))
            add(inspection->warnings,
                arena_printf(arena, "%s:%zu: the entry for %s is unused: there is no target '%s'",
                             KNOWN_PATH, entry->line, entry->id, entry->target),
                "remove it");
    }
    for (size_t i = 0; i < folders.count; i++)
        if (!has_target(inspection, folders.items[i]) &&
            path_is_folder(path_join(arena, "fuzz/seeds", folders.items[i])))
            add(inspection->warnings,
                arena_printf(arena, "fuzz/seeds/%s is named after no target", folders.items[i]),
                "rename it, or list it under a target's `seeds`");
}

void policy_check(struct project *project, struct targets targets, json_t *problems,
                  json_t *warnings) {
    struct inspection inspection = {project,  &project->arena,          problems,
                                    warnings, .tracked = json_object(), .used = json_object()};
    list_files(&inspection);
    for (size_t i = 0; i < targets.count; i++)
        check_target(&inspection, targets.items[i]);
    if (project->config_path)
        check_harnesses(&inspection);
    check_leftovers(&inspection);
    check_records(&inspection);
    json_decref(inspection.tracked);
    json_decref(inspection.used);
}
