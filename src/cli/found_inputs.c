#include "cli/found_inputs.h"

#include "base/files.h"
#include "base/text.h"
#include "config/dictionary.h"
#include "config/input_names.h"
#include "config/input_owners.h"
#include "config/kind_setup.h"
#include "config/seed_files.h"
#include "config/seed_patterns.h"
#include "config/sources.h"
#include "config/tree.h"
#include "corpus/archive.h"

#include <sys/stat.h>
#include <unistd.h>

/* Every seed has to run in every box, and the longest sets the length of the inputs that are made.
 * So only the user adds more than this. */
enum { SEED_MAX_MIB = 1, SEEDS_MAX_MIB = 64, SEEDS_MAX_COUNT = 10000 };
enum { LFS_POINTER_MAX_BYTES = 1024 };

static bool can_run(const char *path, struct stat *status) {
    struct arena arena = {0};
    bool ok = stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, R_OK) == 0 &&
              !bytes_start(file_contents(&arena, path, LFS_POINTER_MAX_BYTES),
                           "version https://git-lfs.github.com/spec/");
    arena_release(&arena);
    return ok;
}

static struct strings usable_seeds(struct arena *arena, const struct input_owner *owner,
                                   struct strings *notes) {
    const char *own_folder = path_join(arena, SEEDS_FOLDER, owner->name);
    struct strings usable = {0}, broken = {0}, large = {0};
    struct stat status;
    uint64_t size = 0;
    for (size_t i = 0; i < owner->seeds.count; i++) {
        const char *path = owner->seeds.items[i];
        if (path_is_within(own_folder, path))
            continue;
        if (!can_run(path, &status)) {
            strings_add(arena, &broken, path);
        } else if (status.st_size > SEED_MAX_MIB << 20 && !path_is_within(SEEDS_FOLDER, path)) {
            strings_add(arena, &large, path);
        } else {
            strings_add(arena, &usable, path);
            size += (uint64_t)status.st_size;
        }
    }
    if (broken.count)
        strings_add_once(
            arena, notes,
            arena_printf(
                arena, "left out of the seeds, as unreadable or only a link or Git LFS pointer: %s",
                name_a_few(arena, broken)));
    if (large.count)
        strings_add_once(arena, notes,
                         arena_printf(arena, "left out of the seeds, as larger than %d MiB: %s",
                                      SEED_MAX_MIB, name_a_few(arena, large)));
    if (usable.count <= SEEDS_MAX_COUNT && size <= (uint64_t)SEEDS_MAX_MIB << 20)
        return usable;
    strings_add_once(arena, notes,
                     arena_printf(arena,
                                  "left out of the seeds, as too much to replay in every run: %s; "
                                  "`fuzzgate corpus add` takes them",
                                  name_a_few(arena, seed_patterns_for(arena, usable))));
    return (struct strings){0};
}

struct amount {
    uint64_t files, bytes;
};

static bool count_seed(void *context, struct bytes seed, struct error *error) {
    struct amount *amount = context;
    amount->files++;
    amount->bytes += seed.size;
    return (seed.size <= SEED_MAX_MIB << 20 && amount->files <= SEEDS_MAX_COUNT &&
            amount->bytes <= (uint64_t)SEEDS_MAX_MIB << 20) ||
           error_usage(error,
                       "it is too much to replay in every run; `fuzzgate corpus add` takes it");
}

static struct strings usable_archives(struct arena *arena, const struct input_owner *owner,
                                      struct strings *notes) {
    struct strings usable = {0};
    struct amount amount = {0};
    FOR_EACH(path, owner->archives) {
        struct error error = {0};
        if (!seed_place_is_archive(*path))
            error_usage(&error, "unpack it into %s/%s", SEEDS_FOLDER, owner->name);
        else if (archive_each(*path, count_seed, &amount, &(uint64_t){0}, &error))
            strings_add(arena, &usable, *path);
        if (!strings_contain(usable, *path))
            strings_add_once(
                arena, notes,
                arena_printf(arena, "left %s out of the seeds: %s", *path, error.message));
    }
    return usable;
}

static bool is_dictionary(struct arena *arena, const char *path, struct error *error) {
    struct buffer text = {0};
    struct dictionary dictionary = {0};
    bool ok = file_read(path, DICTIONARY_MAX_BYTES, &text, error) &&
              dictionary_parse(arena, path, buffer_view(&text), &dictionary, error) &&
              (dictionary.count || error_usage(error, "%s has no token", path));
    buffer_release(&text);
    return ok;
}

/* A word list or the like is passed over in silence, unless it has the harness's name. */
static const char *usable_dictionary(struct arena *arena, const struct input_owner *owner,
                                     struct strings *notes) {
    for (size_t i = 0; i < owner->dictionaries.count; i++) {
        struct error error = {0};
        if (is_dictionary(arena, owner->dictionaries.items[i], &error))
            return owner->dictionaries.items[i];
        if (i < owner->named_dictionaries)
            strings_add_once(arena, notes,
                             arena_printf(arena, "left out as a dictionary: %s", error.message));
    }
    return NULL;
}

static void add_key(struct arena *arena, struct harness *harness, const char *key,
                    const char *value) {
    harness->definition = arena_printf(arena, "%.*s, %s: %s}", (int)strlen(harness->definition) - 1,
                                       harness->definition, key, value);
}

/* A script for OSS-Fuzz puts a program's seeds and dictionary beside it, where a run finds them. */
static bool script_mentions(const struct harness *harness, const char *text) {
    return text_ends(harness->place, ".sh") && file_mentions(harness->place, text);
}

static void attach(struct arena *arena, struct harness *harness, const struct input_owner *owner,
                   struct strings *notes) {
    const char *dictionary =
        script_mentions(harness, ".dict") ? NULL : usable_dictionary(arena, owner, notes);
    if (dictionary)
        add_key(arena, harness, "dict", yaml_word(arena, dictionary));
    if (script_mentions(harness, "seed_corpus"))
        return;
    struct strings seeds = seed_patterns_for(arena, usable_seeds(arena, owner, notes));
    strings_extend(arena, &seeds, usable_archives(arena, owner, notes));
    if (seeds.count)
        add_key(arena, harness, "seeds", yaml_list(arena, seeds));
}

static bool is_c(const struct harness *harness) {
    return harness->source || harness->kind->setup->hides_harness ||
           source_language(harness->place) != LANGUAGE_NONE;
}

/* The file that defines the harness, as far as names show it; else its place. */
static const char *file_of(struct arena *arena, const struct harness *harness,
                           struct strings harness_files) {
    if (harness->source)
        return harness->source;
    if (!harness->kind->setup->hides_harness || source_language(harness->place) != LANGUAGE_NONE)
        return harness->place;
    const char *name = input_name_read(arena, harness->name).whole;
    for (size_t i = 0; i < harness_files.count; i++)
        if (harness_files.count == 1 ||
            strcmp(input_name_read(arena, path_stem(arena, harness_files.items[i])).whole, name) ==
                0)
            return harness_files.items[i];
    return harness->place;
}

struct strings found_inputs_attach(struct project *project, struct strings files,
                                   struct harnesses *harnesses) {
    struct arena *arena = &project->arena;
    struct strings candidates = {0}, harness_files = {0}, taken = {0}, notes = {0};
    struct input_owners owners = {0};
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (tree_is_ours(project, path))
            continue;
        strings_add(arena, &candidates, path);
        if (source_language(path) != LANGUAGE_NONE && source_defines_harness(path))
            strings_add(arena, &harness_files, path);
    }
    for (const struct harness *one = harnesses->items; one < LIST_END(harnesses); one++) {
        const char *file = file_of(arena, one, harness_files);
        strings_add(arena, &taken, file);
        /* The place of a crate or a package is a folder, and its inputs lie under that. */
        *LIST_PUSH(arena, &owners) = (struct input_owner){
            one->name,
            path_is_folder(file) && !is_c(one) ? arena_printf(arena, "%s/", file) : file};
    }
    for (size_t i = 0; i < harness_files.count; i++)
        if (!strings_contain(taken, harness_files.items[i]))
            *LIST_PUSH(arena, &owners) = (struct input_owner){
                path_stem(arena, harness_files.items[i]), harness_files.items[i]};
    input_owners_assign(arena, candidates, owners);
    for (size_t i = 0; i < harnesses->count && i < owners.count; i++)
        if (is_c(&harnesses->items[i]))
            attach(arena, &harnesses->items[i], &owners.items[i], &notes);
    return notes;
}
