#include "config/project.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "config/sources.h"

#include <unistd.h>

/* The nearest folder with a configuration, from `start` up to the top of the repository. */
static const char *find_root(struct arena *arena, const char *start) {
    for (const char *folder = start;; folder = path_folder(arena, folder)) {
        if (path_exists(path_join(arena, folder, CONFIG_NAME)))
            return folder;
        if (path_exists(path_join(arena, folder, ".git")) || strcmp(folder, "/") == 0)
            return start;
    }
}

static bool read_config(struct project *project, const char *path, struct config *config,
                        struct error *error) {
    SCOPED(buffer) text = {0};
    bool ok = file_read(path, CONFIG_MAX_BYTES, &text, error) &&
              config_parse(&project->arena, path, buffer_view(&text), config, error);
    error->usage |= !ok;
    return ok;
}

const char *project_path(struct project *project, const char *typed) {
    struct arena *arena = &project->arena;
    return path_relative(project->root,
                         path_absolute(arena, path_join(arena, project->start, typed)));
}

static void make_prefix(struct project *project, const struct project_options *options,
                        const char *typed_in) {
    struct arena *arena = &project->arena;
    const char *program = options->program;
    strings_add(arena, &project->prefix,
                strchr(program, '/') ? path_absolute(arena, path_join(arena, typed_in, program))
                                     : program);
    if (options->folder || strcmp(typed_in, project->root) != 0)
        STRINGS_ADD(arena, &project->prefix, "-C", project->root);
    if (options->config)
        STRINGS_ADD(arena, &project->prefix, "--config", project->config_path);
    if (options->state)
        STRINGS_ADD(arena, &project->prefix, "--state", project->state);
    if (options->cache)
        STRINGS_ADD(arena, &project->prefix, "--cache", project->cache);
}

static bool enter(const char *folder, struct error *error) {
    if (chdir(folder) == 0)
        return true;
    error_system(error, "enter the folder", folder);
    error->usage = true;
    return false;
}

bool project_open(struct project *project, const struct project_options *options,
                  struct error *error) {
    *project = (struct project){.config = config_defaults(), .compiler = options->compiler};
    struct arena *arena = &project->arena;
    const char *typed_in = path_absolute(arena, ".");
    if (options->folder && !enter(options->folder, error))
        return false;
    project->start = path_absolute(arena, ".");
    if (options->compiler && strchr(options->compiler, '/'))
        project->compiler = path_absolute(arena, options->compiler);
    project->root = !options->config  ? find_root(arena, project->start)
                    : options->folder ? project->start
                                      : path_folder(arena, path_absolute(arena, options->config));
    if (!enter(project->root, error))
        return false;
    project->state = options->state ? project_path(project, options->state) : ".fuzzgate";
    project->cache = options->cache ? project_path(project, options->cache)
                                    : path_join(arena, project->state, "build");
    project->config_path = options->config            ? project_path(project, options->config)
                           : path_exists(CONFIG_NAME) ? CONFIG_NAME
                                                      : NULL;
    make_prefix(project, options, typed_in);
    return !project->config_path ||
           read_config(project, project->config_path, &project->config, error);
}

void project_close(struct project *project) {
    arena_release(&project->arena);
}

static bool make_ignored(struct project *project, const char *folder, struct error *error) {
    const char *ignore = path_join(&project->arena, folder, ".gitignore");
    /* A folder that holds the project itself must not hide it. */
    const char *absolute = path_absolute(&project->arena, folder);
    bool holds_root = strcmp(absolute, project->root) == 0 ||
                      path_relative(absolute, project->root) != project->root;
    return holds_root || path_exists(ignore) || file_replace_lazily(ignore, bytes_of("*\n"), error);
}

bool project_make_state(struct project *project, struct error *error) {
    return make_ignored(project, project->state, error) &&
           make_ignored(project, project->cache, error);
}

static const char *adhoc_folder(struct project *project) {
    return path_join(&project->arena, project->state, "targets");
}

/* The name of the file that holds the harness or the main, made fit to be a target's. */
static const char *adhoc_name(struct project *project, struct strings files, bool is_program) {
    const char *entry = files.count ? files.items[0] : ".c";
    for (size_t i = files.count; i-- > 0;)
        if (is_program ? source_has_main(files.items[i]) : source_defines_harness(files.items[i]))
            entry = files.items[i];
    const char *name = target_name_from(&project->arena, path_stem(&project->arena, entry));
    bool taken = !*name || targets_find(&project->config.targets, name);
    return taken ? arena_printf(&project->arena, "%s_files", name) : name;
}

/* Whether the files have a main, and nothing of libFuzzer's interface. */
static bool make_a_program(struct project *project, struct strings typed) {
    bool has_main = false;
    for (size_t i = 0; i < typed.count; i++) {
        const char *path = project_path(project, typed.items[i]);
        if (source_defines_harness(path) || file_mentions(path, "LLVMFuzzerRunDriver"))
            return false;
        has_main |= source_has_main(path);
    }
    return has_main;
}

struct adhoc_words {
    struct strings files, arguments;
    bool is_program;
};

/* The mark also ends the flags, so more files of a harness may follow it. */
static struct adhoc_words split_adhoc(struct project *project, struct strings typed) {
    struct adhoc_words words = {0};
    bool marked = false, only_sources = true;
    for (size_t i = 0; i < typed.count; i++) {
        if (!marked && strcmp(typed.items[i], PROGRAM_ARGUMENTS_MARK) == 0) {
            marked = true;
            continue;
        }
        strings_add(&project->arena, marked ? &words.arguments : &words.files, typed.items[i]);
        only_sources &= !marked || source_language(typed.items[i]) != LANGUAGE_NONE;
    }
    words.is_program = !only_sources || make_a_program(project, words.files);
    if (!words.is_program)
        strings_extend(&project->arena, &words.files, words.arguments);
    return words;
}

static bool define_adhoc(struct project *project, struct adhoc_words words, bool remember,
                         struct targets *selected, struct error *error) {
    struct arena *arena = &project->arena;
    struct strings typed = words.files, files = {0}, flags = {0}, program = {0};
    for (size_t i = 0; i < typed.count; i++) {
        const char *path = project_path(project, typed.items[i]);
        const char *include = arena_printf(arena, "-I%s", path_folder(arena, path));
        if (source_language(path) == LANGUAGE_NONE)
            return error_refuse(error, "give either source files or names of targets",
                                "'%s' is not a C or C++ source file, as other arguments are",
                                typed.items[i]);
        if (!path_exists(path))
            return error_refuse(error, "name source files, or targets that `fuzzgate list` shows",
                                "there is no file '%s'", typed.items[i]);
        strings_add(arena, &files, path);
        if (!strings_contain(flags, include))
            strings_add(arena, &flags, include);
    }
    STRINGS_ADD(arena, &flags, "-I.", "-Iinclude");
    const char *name = adhoc_name(project, files, words.is_program);
    json_t *keys = json_pack("{s:o, s:o}", "sources", json_from_strings(files), "cflags",
                             json_from_strings(flags));
    strings_add(arena, &program, name);
    strings_extend(arena, &program, words.arguments);
    if (words.is_program)
        json_object_set_new(keys, "program", json_from_strings(program));
    json_auto_t *definition = json_pack("{s:i, s:{s:o}}", "version", 1, "targets", name, keys);
    SCOPED(buffer) text = {0};
    struct config config;
    json_write(&text, definition);
    const char *path = arena_printf(arena, "%s/%s.yaml", adhoc_folder(project), name);
    bool ok = config_parse(arena, path, buffer_view(&text), &config, error) &&
              (!remember || (project_make_state(project, error) &&
                             file_replace_lazily(path, buffer_view(&text), error)));
    if (ok)
        *selected = config.targets;
    return ok;
}

/* The targets that earlier commands defined by naming source files. */
static bool load_adhoc(struct project *project, struct targets *targets, struct error *error) {
    struct strings paths = {0};
    if (!folder_files(&project->arena, adhoc_folder(project), &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        struct config config;
        if (!read_config(project, paths.items[i], &config, error))
            return false;
        *LIST_PUSH(&project->arena, targets) = config.targets.items[0];
    }
    return true;
}

static bool unknown_target(struct project *project, const struct targets *all, const char *name,
                           struct error *error) {
    struct strings names = {0};
    for (size_t i = 0; i < all->count; i++)
        strings_add(&project->arena, &names, all->items[i]->name);
    if (all->count) {
        error_usage(error, "there is no target '%s'", name);
        return error_suggest(error, name, names.items);
    }
    if (project->config_path)
        return error_refuse(error, "`fuzzgate draft` writes some", "%s has no targets",
                            project->config_path);
    return error_refuse(error,
                        "`fuzzgate init` writes one; or name the source files, as in "
                        "`fuzzgate run fuzz.c parser.c`",
                        "there is no %s in %s", CONFIG_NAME, project->root);
}

bool project_select(struct project *project, struct strings names, bool remember,
                    struct targets *selected, struct error *error) {
    const struct targets *configured = &project->config.targets;
    struct targets remembered = {0};
    *selected = (struct targets){0};
    for (size_t i = 0; i < names.count; i++)
        if (source_language(names.items[i]) != LANGUAGE_NONE &&
            !targets_find(configured, names.items[i]))
            return define_adhoc(project, split_adhoc(project, names), remember, selected, error);
    if (!load_adhoc(project, &remembered, error))
        return false;
    const struct targets *all = project->config_path ? configured : &remembered;
    if (names.count == 0)
        *selected = *all;
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], PROGRAM_ARGUMENTS_MARK) == 0)
            continue;
        const struct target *target = targets_find(configured, names.items[i]);
        target = target ? target : targets_find(&remembered, names.items[i]);
        if (!target)
            return unknown_target(project, all, names.items[i], error);
        if (!targets_find(selected, target->name))
            *LIST_PUSH(&project->arena, selected) = target;
    }
    return selected->count || unknown_target(project, all, "", error);
}

const char *project_command(struct arena *arena, const struct project *project,
                            const char *const *words) {
    struct strings command = {0};
    size_t verb =
        text_index(words[0], (const char *[]){"findings", "corpus", "campaign", NULL}) >= 0 ? 2 : 1;
    strings_add(arena, &command, project->prefix.items[0]);
    for (size_t i = 0; i < verb; i++)
        strings_add(arena, &command, words[i]);
    strings_add_array(arena, &command, project->prefix.items + 1);
    strings_add_array(arena, &command, words + verb);
    return shell_join(arena, command);
}

const char *project_corpus_folder(struct project *project, const struct target *target) {
    return arena_printf(&project->arena, "%s/corpus/%s", project->state, target->name);
}

bool project_seed_files(struct arena *arena, const struct target *target, struct strings *paths,
                        struct error *error) {
    struct seed_listing listing = seed_places_list(arena, target_seed_places(arena, target));
    strings_extend(arena, paths, listing.files);
    for (size_t i = 0; i < listing.faulty.count; i++)
        if (listing.faulty.items[i].fault == SEED_UNREADABLE) {
            error_set(error, "cannot read the seeds in %s", listing.faulty.items[i].path);
            return error_hint(error, "check its permissions");
        }
    return true;
}

static bool missing(struct project *project, const struct target *target, const char *key,
                    const char *path, struct error *error) {
    error_usage(error, "%s of target '%s': there is no '%s'", key, target->name, path);
    error_hint(error, "paths are relative to %s", project->root);
    return error_locate(error, "%s:%zu", project->config_path, target->line);
}

bool project_load_files(struct project *project, const struct target *target,
                        struct dictionary *dictionary, struct error *error) {
    const struct suppressions *lists = &target->suppressions;
    const char *suppressions[] = {lists->address, lists->leak, lists->undefined, lists->thread};
    for (size_t i = 0; i < LENGTH(suppressions); i++)
        if (suppressions[i] && !path_exists(suppressions[i]))
            return missing(project, target, "suppressions", suppressions[i], error);
    for (size_t i = 0; i < target->seeds.count; i++)
        if (!pattern_expand(&project->arena, target->seeds.items[i], &(struct strings){0}))
            return missing(project, target, "seeds", target->seeds.items[i], error);
    if (!target->dict)
        return true;
    if (!path_exists(target->dict))
        return missing(project, target, "dict", target->dict, error);
    SCOPED(buffer) text = {0};
    bool ok =
        file_read(target->dict, DICTIONARY_MAX_BYTES, &text, error) &&
        dictionary_parse(&project->arena, target->dict, buffer_view(&text), dictionary, error);
    error->usage |= !ok;
    return ok;
}
