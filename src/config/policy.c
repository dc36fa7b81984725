#include "config/policy.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/generator.h"
#include "config/kind_setup.h"
#include "config/known.h"
#include "config/lacking.h"
#include "config/tree.h"

enum { SHA1_DIGITS = 40 };

struct inspection {
    struct project *project;
    struct arena *arena;
    struct breaches *problems, *warnings;
    bool in_git;
    struct strings files;     /* all that are not ignored */
    struct map tracked, used; /* sets of paths, relative to the root */
};

/* Adds a breach to the inspection's `problems` or `warnings`, with a message made as by printf. */
#define BREACH(inspection, list, fix, ...)                                                         \
    (*LIST_PUSH((inspection)->arena, (inspection)->list) =                                         \
         (struct blocker){arena_printf((inspection)->arena, __VA_ARGS__), fix})

static void add_error(struct inspection *inspection, const struct error *error) {
    BREACH(inspection, problems, arena_text(inspection->arena, error->hint), "%s", error->message);
}

static void check_seeds(struct inspection *inspection, const struct target *target) {
    struct strings seeds = {0}, loose = {0};
    struct error error;
    if (!project_seed_files(inspection->arena, target, &seeds, &error))
        add_error(inspection, &error);
    for (size_t i = 0; inspection->in_git && i < seeds.count; i++) {
        const char *path = path_relative(inspection->project->root,
                                         path_absolute(inspection->arena, seeds.items[i]));
        map_add(&inspection->used, path);
        if (path[0] != '/' && !map_has(&inspection->tracked, path))
            strings_add(inspection->arena, &loose, path);
    }
    if (loose.count)
        BREACH(inspection, problems,
               "`git add` them (with -f if a rule ignores them), or CI will not replay them",
               "target '%s' has seeds that are not committed: %s", target->name,
               name_a_few(inspection->arena, loose));
    if (target->seed_generator.count &&
        !generator_verify(inspection->project, target, inspection->files, &error))
        add_error(inspection, &error);
}

static void check_target(struct inspection *inspection, const struct target *target) {
    struct breaches *list =
        target->posture == POSTURE_REQUIRED ? inspection->problems : inspection->warnings;
    struct dictionary dictionary = {0};
    struct error error;
    if (!project_load_files(inspection->project, target, &dictionary, &error))
        add_error(inspection, &error);
    if (!target_check_place(inspection->arena, target, &error))
        *LIST_PUSH(inspection->arena, list) = (struct blocker){
            arena_printf(inspection->arena, "target '%s': %s", target->name, error.message),
            arena_text(inspection->arena, error.hint)};
    check_seeds(inspection, target);
}

static void check_harnesses(struct inspection *inspection) {
    struct harnesses lacking = harnesses_lacking(inspection->project, inspection->files);
    FOR_EACH(one, lacking)
        BREACH(inspection, problems,
               arena_printf(
                   inspection->arena,
                   "add `%s: %s`; with `posture: held` and a `reason` it is listed but not run",
                   one->name, one->definition),
               "the harness %s is in no target", one->label);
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
        if (grown && map_has(&inspection->tracked, path) && !map_has(&inspection->used, path) &&
            !text_starts(path, "fuzz/seeds/") && path_name(path)[0] != '.')
            strings_add(inspection->arena, &committed, path);
    }
    if (committed.count)
        BREACH(inspection, problems,
               "remove them with `git rm --cached`; inputs worth keeping belong under "
               "fuzz/seeds/<target>/",
               "grown corpus or artifacts are committed: %s",
               name_a_few(inspection->arena, committed));
}

/* Without a configuration, any name may be that of a target defined on the command line. */
static bool has_target(const struct project *project, const char *name) {
    return !project->config_path || targets_find(&project->config.targets, name);
}

static void check_records(struct inspection *inspection) {
    struct arena *arena = inspection->arena;
    struct known known;
    struct strings folders = {0};
    struct error error;
    if (!known_load(arena, &known, &error) || !folder_names(arena, "fuzz/seeds", &folders, &error))
        add_error(inspection, &error);
    FOR_EACH(entry, known) {
        if (entry->expired)
            BREACH(inspection, warnings, "fix the defect, or accept it again with a later --until",
                   "%s:%zu: the entry for %s expired on %s", KNOWN_PATH, entry->line, entry->id,
                   entry->until);
        if (entry->target && !has_target(inspection->project, entry->target))
            BREACH(inspection, warnings, "remove it",
                   "%s:%zu: the entry for %s is unused: there is no target '%s'", KNOWN_PATH,
                   entry->line, entry->id, entry->target);
    }
    for (size_t i = 0; i < folders.count; i++)
        if (!has_target(inspection->project, folders.items[i]) &&
            path_is_folder(path_join(arena, "fuzz/seeds", folders.items[i])))
            BREACH(inspection, warnings, "rename it, or list it under a target's `seeds`",
                   "fuzz/seeds/%s is named after no target", folders.items[i]);
}

void policy_check(struct project *project, struct targets targets, struct breaches *problems,
                  struct breaches *warnings) {
    struct tree tree = tree_list(&project->arena);
    struct inspection inspection = {project,  &project->arena, problems,
                                    warnings, tree.in_git,     tree.files};
    for (size_t i = 0; i < tree.tracked; i++)
        map_add(&inspection.tracked, tree.files.items[i]);
    for (size_t i = 0; i < targets.count; i++)
        check_target(&inspection, targets.items[i]);
    if (project->config_path)
        check_harnesses(&inspection);
    check_leftovers(&inspection);
    check_records(&inspection);
    map_release(&inspection.tracked);
    map_release(&inspection.used);
}
