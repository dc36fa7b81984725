/* Proposes, for each C or C++ harness, the ways in which the project's own build may serve it. */
#include "config/discover.h"
#include "base/files.h"
#include "base/text.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "kinds/c/config.h"
#include "kinds/project/config.h"
#include "kinds/project/systems.h"

#include <fnmatch.h>

/* Where a project keeps its build files, from its top. */
static const char *const build_folders[] = {".",           "build/cmake", "cmake",
                                            "build/meson", "build",       "src"};

/* A build runs on the files that git does not ignore, but a database is read where it lies. */
static struct strings files_in(const struct search *search, const char *folder) {
    struct arena *arena = search->arena;
    struct strings found = {0}, names = {0};
    const char *root = search->project->root;
    if (!path_is_folder(folder) || !folder_names(arena, folder, &names, &(struct error){0}))
        return found;
    for (const struct build_system *system = build_systems; system->file; system++)
        FOR_EACH(name, names) {
            const char *path =
                path_relative(root, path_absolute(arena, path_join(arena, folder, *name)));
            if (system_of(path) == system && system_builds_project(system, path) &&
                (!system->function || strings_contain(search->files, path)))
                strings_add(arena, &found, path);
        }
    return found;
}

/* Those of the outermost folder above the harness that has any, best first. */
static struct strings build_files_for(const struct search *search, const char *harness) {
    struct strings found = {0};
    for (const char *end = harness; end && !found.count; end = strchr(end + 1, '/')) {
        const char *top =
            end == harness
                ? "."
                : arena_copy(search->arena, (struct bytes){harness, (size_t)(end - harness)});
        for (size_t i = 0; i < LENGTH(build_folders); i++)
            strings_extend(search->arena, &found,
                           files_in(search, path_join(search->arena, top, build_folders[i])));
    }
    return found;
}

static struct options options_of(const struct search *search, const char *file) {
    const struct build_system *system = system_of(file);
    const char *folder = path_folder(search->arena, file);
    struct options options = {0};
    FOR_EACH(path, search->own_files)
        for (const char *const *pattern = system->option_files; pattern && *pattern; pattern++)
            if (fnmatch(*pattern, path_name(*path), 0) == 0 &&
                (strcmp(folder, ".") == 0 || path_is_within(folder, *path)))
                system->read_options(
                    search->arena,
                    bytes_without_bom(file_contents(search->arena, *path, SEARCHED_MAX_BYTES)),
                    &options);
    return options;
}

enum trial { TRIAL_FIRST, TRIAL_LAST_RESORT, TRIAL_WITH_GCC };

/* Without a harness, the trial asks for the programs whose harnesses only the build shows. */
static void add_trials(struct search *search, const char *file, struct strings configure,
                       struct strings harnesses, enum trial trial) {
    struct arena *arena = search->arena;
    const char *options =
        configure.count ? arena_printf(arena, ", configure: %s", yaml_list(arena, configure)) : "";
    const char *label = arena_printf(arena, "%s%s%s", file, configure.count ? " with " : "",
                                     strings_join(arena, configure, " "));
    if (trial == TRIAL_WITH_GCC) {
        options = arena_printf(arena, "%s, compiler: gcc", options);
        label = arena_printf(arena, "%s under gcc", label);
    }
    for (size_t i = 0; i <= harnesses.count; i++) {
        const char *source = i < harnesses.count ? harnesses.items[i] : NULL;
        const char *harness =
            source ? arena_printf(arena, ", harness: %s", yaml_word(arena, source)) : "";
        *LIST_PUSH(arena, &search->found.builds) =
            (struct harness){search->kind,
                             .label = label,
                             .place = file,
                             .source = source,
                             .definition = arena_printf(arena, "{project: %s%s%s}",
                                                        yaml_word(arena, file), harness, options),
                             .is_last_resort = trial != TRIAL_FIRST};
    }
}

static void add_project(struct search *search, struct strings files, struct strings harnesses) {
    struct arena *arena = search->arena;
    for (size_t i = 0; i < files.count; i++) {
        struct options options = options_of(search, files.items[i]);
        struct strings fuzzing = options_for_fuzzing(arena, options),
                       lean = options_without_extras(arena, options);
        if (fuzzing.count)
            add_trials(search, files.items[i], fuzzing, harnesses,
                       i ? TRIAL_LAST_RESORT : TRIAL_FIRST);
        if (!harnesses.count && (fuzzing.count || i > 0))
            continue;
        add_trials(search, files.items[i], (struct strings){0}, harnesses,
                   i ? TRIAL_LAST_RESORT : TRIAL_FIRST);
        if (!lean.count || !harnesses.count)
            continue;
        /* Only the fuzzing option shows each program that the build makes of a harness. */
        struct strings both = options_for_fuzzing_without_extras(arena, options);
        if (fuzzing.count && both.count > fuzzing.count)
            add_trials(search, files.items[i], both, harnesses, TRIAL_LAST_RESORT);
        add_trials(search, files.items[i], lean, harnesses, TRIAL_LAST_RESORT);
    }
    /* Some code uses extensions that only gcc has. */
    if (files.count && harnesses.count && !search->project->compiler)
        add_trials(search, files.items[0], (struct strings){0}, harnesses, TRIAL_WITH_GCC);
}

static bool mentions_entry(const struct search *search) {
    FOR_EACH(path, search->own_files)
        if (is_code(*path) && file_mentions(*path, "LLVMFuzzerTestOneInput"))
            return true;
    return false;
}

/* A repository may hold several projects. Their first build files tell them apart. */
static void examine_project(struct search *search) {
    struct arena *arena = search->arena;
    struct strings harnesses = {0}, firsts = {0}, done = {0};
    FOR_EACH(path, search->own_files) {
        if (source_language(*path) == LANGUAGE_NONE || !source_defines_harness(*path))
            continue;
        struct strings files = build_files_for(search, *path);
        strings_add(arena, &harnesses, *path);
        strings_add(arena, &firsts, files.count ? files.items[0] : "");
    }
    for (size_t i = 0; i < harnesses.count; i++) {
        struct strings together = {0};
        if (!strings_add_once(arena, &done, firsts.items[i]))
            continue;
        for (size_t k = i; k < harnesses.count; k++)
            if (strcmp(firsts.items[k], firsts.items[i]) == 0)
                strings_add(arena, &together, harnesses.items[k]);
        add_project(search, build_files_for(search, harnesses.items[i]), together);
    }
    if (!harnesses.count && mentions_entry(search))
        add_project(search, build_files_for(search, "."), harnesses);
}

/* A target of this kind shows what the build needs. */
static void propose_builds(struct search *search, const char *harness) {
    struct arena *arena = search->arena;
    struct strings harnesses = {0}, files = build_files_for(search, ".");
    FOR_EACH(each, search->project->config.targets) {
        const struct target *target = *each;
        if (target_kinds[target->kind] != search->kind || target->posture == POSTURE_HELD)
            continue;
        struct strings configure = project_keys_of(target)->configure;
        *LIST_PUSH(arena, &search->found.builds) = (struct harness){
            search->kind, .source = harness,
            .definition = arena_printf(
                arena, "{project: %s, harness: %s%s%s%s}", yaml_word(arena, target->place),
                yaml_word(arena, harness), configure.count ? ", configure: " : "",
                configure.count ? yaml_list(arena, configure) : "", c_keys_text(arena, target))};
        break;
    }
    strings_add(arena, &harnesses, harness);
    for (size_t i = 0; i < files.count; i++) {
        struct strings lean = options_without_extras(arena, options_of(search, files.items[i]));
        add_trials(search, files.items[i], (struct strings){0}, harnesses, TRIAL_FIRST);
        if (lean.count)
            add_trials(search, files.items[i], lean, harnesses, TRIAL_LAST_RESORT);
    }
}

static bool covers(struct arena *arena, const struct target *target, const char *place) {
    const char *harness = project_keys_of(target)->harness;
    return harness ? strcmp(path_absolute(arena, harness), path_absolute(arena, place)) == 0
                   : strcmp(path_name(target_binary(target)), path_stem(arena, place)) == 0;
}

const struct kind_discovery project_discovery = {
    .examine_project = examine_project, .covers = covers, .propose_builds = propose_builds};
