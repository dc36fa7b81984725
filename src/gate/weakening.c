/* Reads what `strictness_lost` compares, from the base commit and from the working tree. */
#include "gate/weakening.h"

#include "base/files.h"
#include "base/text.h"
#include "config/commit_files.h"
#include "config/kind_setup.h"
#include "config/seed_files.h"
#include "config/sources.h"
#include "gate/strictness.h"

enum { SUPPRESSIONS_MAX_BYTES = 1 << 24 };

struct reader {
    struct arena *arena;
    const char *root;
    struct commit_files base;
};

static const char *shown(const struct reader *reader, const char *path) {
    return path_relative(reader->root, path_absolute(reader->arena, path));
}

static struct bytes base_contents(const struct reader *reader, const char *path) {
    return commit_files_contents(reader->arena, &reader->base, path_absolute(reader->arena, path));
}

/* Where a file of the base is now. Accepts NULL. */
static const char *follow_rename(const struct reader *reader, const char *path) {
    const struct commit_file *file =
        path ? commit_files_find(&reader->base, path_absolute(reader->arena, path)) : NULL;
    return file && file->moved_to ? shown(reader, file->moved_to) : path;
}

static struct strings suppression_files(struct arena *arena, const struct target *target) {
    const struct suppressions *own = &target->suppressions;
    const char *named[] = {own->address, own->leak, own->undefined, own->thread};
    struct strings files = {0}, words = target_flag_words(arena, target);
    for (size_t i = 0; i < LENGTH(named); i++)
        if (named[i])
            strings_add(arena, &files, named[i]);
    strings_extend(arena, &words, target_sanitizer_options(arena, target));
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *value = strchr(word, '=');
        if (value && (text_starts(word, "suppressions=") || strstr(word, "-ignorelist=") ||
                      strstr(word, "-blacklist="))) {
            value += strspn(value, "=\"'");
            strings_add(arena, &files, arena_copy(arena, bytes_until(bytes_of(value), "\"'")));
        }
    }
    return files;
}

/* A file that the base names but has not committed is read from the working tree for both sides. */
static struct strings read_suppressions(const struct reader *reader, const struct target *target,
                                        bool of_base) {
    struct arena *arena = reader->arena;
    struct strings files = suppression_files(arena, target), rules = {0};
    for (size_t i = 0; i < files.count; i++) {
        struct bytes line,
            text = of_base ? base_contents(reader, files.items[i]) : (struct bytes){0};
        if (!text.data)
            text = file_contents(arena, files.items[i], SUPPRESSIONS_MAX_BYTES);
        while (bytes_next_line(&text, &line))
            if ((line = bytes_trim(line)).size && !bytes_start(line, "#"))
                strings_add(arena, &rules, arena_copy(arena, line));
    }
    return rules;
}

static struct strings seed_places(struct arena *arena, const struct target *target) {
    struct strings places = target_seed_places(arena, target);
    const struct kind_setup *setup = kind_of(target)->setup;
    if (setup->artifact_folder)
        strings_add(arena, &places, setup->artifact_folder(arena, target));
    return places;
}

/* A file that is unchanged and yet missing is left out: this checkout lacks it, not the change. */
static struct seed_blobs seeds_of_base(const struct reader *reader, const struct target *target) {
    struct arena *arena = reader->arena;
    struct strings places = seed_places(arena, target);
    struct seed_blobs seeds = {0};
    FOR_EACH(place, places)
        *place = commit_files_resolve(arena, &reader->base, path_absolute(arena, *place));
    for (size_t i = 0; i < places.count; i++) {
        struct commit_files near =
            commit_files_under(&reader->base, seed_place_top(arena, places.items[i]));
        FOR_EACH(file, near) {
            if (!seed_place_covers(places.items[i], file->path) || seed_is_housekeeping(file->path))
                continue;
            const char *to = commit_files_resolve(arena, &reader->base, file->path);
            if (file->is_link)
                strings_add_once(arena, &places, to);
            else if (file->changed || path_exists(file->path))
                *LIST_PUSH(arena, &seeds) =
                    (struct seed_blob){shown(reader, file->path), file->blob};
        }
    }
    return seeds;
}

static struct seed_blobs seeds_of_tree(const struct reader *reader, const struct target *target) {
    struct arena *arena = reader->arena;
    struct strings files = seed_places_list(arena, seed_places(arena, target)).files, new = {0};
    struct seed_blobs seeds = {0};
    for (size_t i = 0; i < files.count; i++) {
        const struct commit_file *file =
            commit_files_find(&reader->base, path_real(arena, files.items[i]));
        if (file && !file->changed)
            *LIST_PUSH(arena, &seeds) = (struct seed_blob){files.items[i], file->blob};
        else
            strings_add(arena, &new, files.items[i]);
    }
    struct strings blobs = blobs_of_files(arena, new);
    for (size_t i = 0; i < blobs.count && i < new.count; i++)
        *LIST_PUSH(arena, &seeds) = (struct seed_blob){new.items[i], blobs.items[i]};
    return seeds;
}

/* The base's target, with the files that it names under the names that they have now. */
static const struct target *with_renames(const struct reader *reader, const struct target *target) {
    struct target *copy = arena_take(reader->arena, sizeof *copy);
    *copy = *target;
    copy->place = follow_rename(reader, target->place);
    copy->sources = (struct strings){0};
    for (size_t i = 0; i < target->sources.count; i++)
        strings_add(reader->arena, &copy->sources, follow_rename(reader, target->sources.items[i]));
    return copy;
}

static struct target_strictness read_target(const struct reader *reader,
                                            const struct target *target,
                                            const struct baseline *baselines, bool of_base) {
    const struct baseline_target *baseline = baseline_find(baselines, target->name);
    struct target_strictness read = {
        of_base ? with_renames(reader, target) : target,
        .suppressions = read_suppressions(reader, target, of_base),
        .seeds = (of_base ? seeds_of_base : seeds_of_tree)(reader, target),
        .baseline_seed_lines = baseline_lines(baseline, BASELINE_SEEDS),
        .baseline_corpus_lines = baseline_lines(baseline, BASELINE_CORPUS)};
    FOR_EACH(pattern, read.target->sources)
        read.lost_sources |= !pattern_expand(reader->arena, *pattern, &read.sources);
    for (size_t i = 0; i < read.sources.count; i++)
        read.sources.items[i] = shown(reader, read.sources.items[i]);
    return read;
}

static void note_not_compared(struct arena *arena, struct weakenings *found,
                              const struct error *error) {
    STRINGS_PRINTF(arena, &found->sentences,
                   "the change may weaken the gate in ways that are not listed, "
                   "because the base cannot be read: %s",
                   error->message);
}

/* Leaves `config` as it is if the base has no such file. */
static bool read_base_config(const struct reader *reader, const char *path, struct config *config,
                             struct error *error) {
    struct bytes text = path ? base_contents(reader, path) : (struct bytes){0};
    struct config read = *config;
    if (text.data && !config_parse(reader->arena, path, text, &read, error))
        return false;
    *config = read;
    return true;
}

static struct weakenings compare_with_base(struct project *project, const struct reader *reader,
                                           struct targets selected,
                                           const struct baseline *baseline) {
    struct weakenings found = {0};
    struct strictness tree = {project->config}, base;
    struct error error;
    if (!project->config_path)
        tree.config.targets = selected;
    base = tree;
    struct bytes known = base_contents(reader, KNOWN_PATH);
    if (!read_base_config(reader, project->config_path, &base.config, &error))
        note_not_compared(&project->arena, &found, &error);
    if ((known.data && !known_parse(&project->arena, known, &found.base_known, &error)) ||
        !known_load(reader->arena, &tree.known, &error))
        note_not_compared(&project->arena, &found, &error);
    base.known = found.base_known;
    struct baseline old = baseline_parse(reader->arena, base_contents(reader, BASELINE_PATH));
    FOR_EACH(target, base.config.targets)
        *LIST_PUSH(reader->arena, &base) = read_target(reader, *target, &old, true);
    FOR_EACH(target, tree.config.targets)
        *LIST_PUSH(reader->arena, &tree) = read_target(reader, *target, baseline, false);
    struct strings lost = strictness_lost(reader->arena, &base, &tree);
    for (size_t i = 0; i < lost.count; i++)
        strings_add(&project->arena, &found.sentences, arena_text(&project->arena, lost.items[i]));
    return found;
}

struct weakenings weakenings_find(struct project *project, const char *commit,
                                  struct targets selected, const struct baseline *baseline) {
    struct weakenings found = {0};
    SCOPED(arena) arena = {0};
    struct reader reader = {&arena, path_absolute(&arena, ".")};
    struct error error;
    if (commit_files_read(&arena, commit, &reader.base, &error))
        return compare_with_base(project, &reader, selected, baseline);
    note_not_compared(&project->arena, &found, &error);
    return found;
}

bool base_runs_in_flow(const struct project *project, const char *commit, const char *current) {
    SCOPED(arena) arena = {0};
    struct reader reader = {&arena};
    struct config config = project->config;
    struct error ignored;
    return commit && commit_files_read(&arena, commit, &reader.base, &ignored) &&
           read_base_config(&reader, project->config_path, &config, &ignored) &&
           (!config.flow || strcmp(config.flow, current) == 0);
}
