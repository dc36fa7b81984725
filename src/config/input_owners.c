#include "config/input_owners.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/input_names.h"
#include "config/seed_files.h"

/* With this many files of one language, and nothing else as common, they are inputs to a parser. */
enum { CODE_INPUTS_MIN_COUNT = 3 };

struct folder {
    const char *path; /* empty for the root; else it ends in a slash */
    struct folder *parent;
    struct input_name name;
    unsigned marks; /* of its name and those above it */
    struct strings files;
    bool has_sources;
    bool has_named_folders; /* some folder under it has the name of a harness */
};

struct candidate {
    struct input_owner *owner;
    struct input_name names[2]; /* of the target, and of its file */
    struct strings corpora;     /* the folders under which it has seeds by name */
    struct strings partly_named_dictionaries, nearby_dictionaries;
};

struct candidates {
    struct candidate **items;
    size_t count, capacity;
};

struct survey {
    struct arena *arena;
    struct candidates all;
    struct map folders_by_path;
    struct folders {
        struct folder **items;
        size_t count, capacity;
    } folders;
};

typedef bool name_test(const struct input_name *place, const struct input_name *harness);

static const char *ending_of(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : "";
}

static bool is_source(const char *path) {
    static const char *const endings[] = {".c",  ".cc",  ".cpp", ".cxx", ".c++", ".C",  ".h",
                                          ".hh", ".hpp", ".hxx", ".inc", ".rs",  ".go", NULL};
    return text_index(ending_of(path), endings) >= 0;
}

static bool is_tooling(const char *path) {
    static const char *const endings[] = {".sh",    ".py",   ".pl",      ".am", ".mk", ".cmake",
                                          ".bazel", ".dict", ".options", ".gn", NULL};
    static const char *const names[] = {
        "Makefile", "Makefile.in", "CMakeLists.txt", "meson.build", "BUILD", "Dockerfile", NULL};
    return is_source(path) || text_index(ending_of(path), endings) >= 0 ||
           text_index(path_name(path), names) >= 0;
}

static struct folder *folder_above(struct survey *survey, struct bytes path) {
    while (path.size && path.data[path.size - 1] != '/')
        path.size--;
    const char *key = arena_copy(survey->arena, path);
    struct folder *folder = map_get(&survey->folders_by_path, key);
    if (folder)
        return folder;
    folder = arena_take(survey->arena, sizeof *folder);
    folder->path = key;
    folder->parent = path.size ? folder_above(survey, (struct bytes){key, path.size - 1}) : NULL;
    folder->name =
        input_name_read(survey->arena, folder->parent ? key + strlen(folder->parent->path) : "");
    folder->marks = folder->name.marks | (folder->parent ? folder->parent->marks : 0);
    map_put(&survey->folders_by_path, key, folder);
    *LIST_PUSH(survey->arena, &survey->folders) = folder;
    return folder;
}

/* The size of the folders that both paths start with. */
static size_t shared_size(const char *a, const char *b) {
    size_t size = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        size = a[i] == '/' ? i + 1 : size;
    return size;
}

/* Whether the way leads into another project, or into what a fuzzer wrote. */
static bool leaves_project(const char *way) {
    static const char *const folders[] = {
        "vendor/",   "third_party/", "third-party/", "thirdparty/",  "3rdparty/",
        "external/", "extern/",      "deps/",        "subprojects/", "node_modules/",
        ".pc/",      "out/",         "output/",      "findings/",    "artifacts/"};
    for (; strchr(way, '/'); way = strchr(way, '/') + 1)
        for (size_t i = 0; i < LENGTH(folders); i++)
            if (text_starts(way, folders[i]))
                return true;
    return false;
}

/* Those whose files share the most folders with `place`. One that lies right above it comes before
 * those in a neighbouring folder. */
static struct candidates nearest(struct arena *arena, struct candidates among,
                                 const struct folder *place) {
    struct candidates best = {0};
    size_t best_score = 0;
    for (size_t i = 0; i < among.count; i++) {
        const char *file = among.items[i]->owner->file;
        size_t shared = shared_size(file, place->path);
        size_t score = 2 * shared + !strchr(file + shared, '/');
        if (score < best_score || leaves_project(place->path + shared) ||
            leaves_project(file + shared))
            continue;
        best.count = score > best_score ? 0 : best.count;
        best_score = score;
        *LIST_PUSH(arena, &best) = among.items[i];
    }
    return best;
}

static struct candidates passing(struct arena *arena, struct candidates among, name_test *test,
                                 const struct input_name *name) {
    struct candidates found = {0};
    for (size_t i = 0; i < among.count; i++)
        if (test(name, &among.items[i]->names[0]) || test(name, &among.items[i]->names[1]))
            *LIST_PUSH(arena, &found) = among.items[i];
    return found;
}

static bool is_exactly(const struct input_name *place, const struct input_name *harness) {
    return *place->whole && strcmp(place->whole, harness->whole) == 0;
}

static struct candidates named_by(struct survey *survey, const struct input_name *name,
                                  const struct folder *place) {
    struct candidates found = passing(survey->arena, survey->all, is_exactly, name);
    if (!found.count)
        found = passing(survey->arena, survey->all, input_name_is_for, name);
    return nearest(survey->arena, found, place);
}

static struct candidates partly_named_by(struct survey *survey, const struct input_name *name,
                                         const struct folder *place) {
    struct candidates found = named_by(survey, name, place);
    return found.count ? found
                       : passing(survey->arena, nearest(survey->arena, survey->all, place),
                                 input_name_is_part_of, name);
}

/* The harnesses that inputs without a name are for. Outside a folder for fuzzing, a "corpus" may be
 * anything, so it must lie on the way to the harness. */
static struct candidates neighbours(struct survey *survey, const struct folder *place) {
    struct candidates near = nearest(survey->arena, survey->all, place), found = {0};
    const struct folder *above = place->name.marks & MARK_CORPUS ? place->parent : place;
    while (above->parent && !*above->name.subject && above->name.marks)
        above = above->parent;
    for (size_t i = 0; i < near.count; i++)
        if (place->marks & MARK_FUZZING || text_starts(near.items[i]->owner->file, above->path))
            *LIST_PUSH(survey->arena, &found) = near.items[i];
    return found;
}

static bool is_corpus(struct survey *survey, const struct folder *folder) {
    bool for_fuzzing = folder->marks & MARK_FUZZING;
    if (folder->name.marks & MARK_CORPUS)
        return for_fuzzing || !folder->has_sources;
    if (!for_fuzzing || folder->has_sources)
        return false;
    return folder->name.marks & MARK_SAMPLES ||
           (folder->parent->marks & MARK_SAMPLES && folder->name.marks & MARK_FUZZING) ||
           named_by(survey, &folder->name, folder).count;
}

/* The outermost folder of seeds at or above `folder`, or NULL. */
static struct folder *corpus_of(struct survey *survey, struct folder *folder) {
    if (!folder->parent)
        return NULL;
    struct folder *corpus = corpus_of(survey, folder->parent);
    return corpus ? corpus : is_corpus(survey, folder) ? folder : NULL;
}

/* The harnesses that the outermost name between `corpus` and `folder` is for. */
static struct candidates named_below(struct survey *survey, const struct folder *corpus,
                                     const struct folder *folder) {
    if (folder == corpus)
        return (struct candidates){0};
    struct candidates found = named_below(survey, corpus, folder->parent);
    return found.count ? found : partly_named_by(survey, &folder->name, folder);
}

/* The harnesses that some name on the way to `folder` is for. */
static struct candidates named_owners(struct survey *survey, struct folder *corpus,
                                      const struct folder *folder) {
    struct candidates found = {0};
    if (!*corpus->name.subject)
        found = named_below(survey, corpus, folder);
    corpus->has_named_folders |= found.count > 0;
    if (!found.count)
        found = partly_named_by(survey, &corpus->name, corpus);
    if (!found.count && !*corpus->name.subject && corpus->marks & MARK_FUZZING)
        found = named_by(survey, &corpus->parent->name, corpus);
    return found;
}

/* The harnesses that share `folder`, where no name says whose it is. */
static struct candidates unnamed_owners(struct survey *survey, const struct folder *corpus,
                                        const struct folder *folder) {
    struct candidates near = neighbours(survey, corpus), lacking = {0};
    /* A lone harness that is only called "fuzz" has no name that its corpus could repeat. */
    if (*corpus->name.subject)
        return near.count == 1 && !*near.items[0]->names[0].whole ? near : lacking;
    for (; folder != corpus; folder = folder->parent)
        if (*folder->name.subject &&
            (corpus->has_named_folders || folder->name.marks & MARK_FUZZING))
            return lacking;
    for (size_t i = 0; i < near.count; i++)
        if (!near.items[i]->corpora.count || strings_contain(near.items[i]->corpora, corpus->path))
            *LIST_PUSH(survey->arena, &lacking) = near.items[i];
    return lacking.count ? lacking : near;
}

static bool is_input(const struct folder *folder, const char *path) {
    size_t alike = 0;
    /* A file there that no target runs makes a run inconclusive, whatever it is. */
    if (text_starts(path, SEEDS_FOLDER "/") || !is_tooling(path))
        return !seed_is_housekeeping(path);
    for (size_t i = 0; i < folder->files.count; i++)
        alike += strcmp(ending_of(folder->files.items[i]), ending_of(path)) == 0;
    return *ending_of(path) && folder->marks & MARK_CORPUS && folder->marks & MARK_FUZZING &&
           alike >= CODE_INPUTS_MIN_COUNT && 2 * alike > folder->files.count;
}

static bool is_archive(const char *path) {
    static const char *const endings[] = {".zip", ".tar", ".tgz", ".gz", ".xz", ".bz2", NULL};
    return text_index(ending_of(path), endings) >= 0;
}

/* What stands before the endings, which may be several. */
static struct input_name name_of_file(struct arena *arena, const char *path) {
    return input_name_read(arena, arena_copy(arena, bytes_until(bytes_of(path_name(path)), ".")));
}

static void give_seeds(struct survey *survey, const struct folder *folder, struct candidates owners,
                       bool by_file_name) {
    for (size_t i = 0; i < folder->files.count && owners.count; i++) {
        const char *path = folder->files.items[i];
        struct input_name name = name_of_file(survey->arena, path);
        if (!is_input(folder, path) || (is_archive(path) && name.marks & MARK_CORPUS))
            continue;
        struct candidates named = by_file_name ? named_by(survey, &name, folder) : owners;
        named = named.count ? named : owners;
        for (size_t n = 0; n < named.count; n++)
            strings_add(survey->arena, &named.items[n]->owner->seeds, path);
    }
}

static void assign_seeds(struct survey *survey) {
    struct folders unnamed = {0};
    for (size_t i = 0; i < survey->folders.count; i++) {
        struct folder *folder = survey->folders.items[i];
        struct folder *corpus = folder->files.count ? corpus_of(survey, folder) : NULL;
        if (!corpus)
            continue;
        struct candidates owners = named_owners(survey, corpus, folder);
        give_seeds(survey, folder, owners, false);
        for (size_t n = 0; n < owners.count; n++)
            strings_add(survey->arena, &owners.items[n]->corpora, corpus->path);
        if (!owners.count)
            *LIST_PUSH(survey->arena, &unnamed) = folder;
    }
    for (size_t i = 0; i < unnamed.count; i++) {
        struct folder *folder = unnamed.items[i];
        give_seeds(survey, folder, unnamed_owners(survey, corpus_of(survey, folder), folder), true);
    }
}

static void assign_archive(struct survey *survey, const struct folder *folder, const char *path) {
    struct input_name name = name_of_file(survey->arena, path);
    if (!(name.marks & MARK_CORPUS))
        return;
    struct candidates owners =
        *name.subject ? named_by(survey, &name, folder) : neighbours(survey, folder);
    for (size_t i = 0; i < owners.count; i++)
        strings_add(survey->arena, &owners.items[i]->owner->archives, path);
}

static bool may_be_dictionary(struct arena *arena, const struct folder *folder, const char *path) {
    if (text_ends(path, ".dict"))
        return true;
    return !is_tooling(path) && !seed_is_housekeeping(path) &&
           (folder->name.marks | input_name_read(arena, path_name(path)).marks) & MARK_DICTIONARY;
}

static void assign_dictionaries(struct survey *survey, const struct folder *folder) {
    struct arena *arena = survey->arena;
    struct strings paths = {0};
    for (size_t i = 0; i < folder->files.count; i++)
        if (may_be_dictionary(arena, folder, folder->files.items[i]))
            strings_add(arena, &paths, folder->files.items[i]);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        struct input_name name = name_of_file(arena, path);
        struct candidates named = named_by(survey, &name, folder);
        if (!named.count && folder->marks & MARK_FUZZING && (!*name.subject || paths.count == 1))
            named = named_by(survey, &folder->name, folder);
        for (size_t n = 0; n < named.count; n++)
            strings_add(arena, &named.items[n]->owner->dictionaries, path);
        if (named.count)
            continue;
        struct candidates near = name.marks & MARK_FUZZING ? nearest(arena, survey->all, folder)
                                                           : neighbours(survey, folder);
        struct candidates partly = passing(arena, near, input_name_is_part_of, &name);
        for (size_t n = 0; n < partly.count; n++)
            strings_add(arena, &partly.items[n]->partly_named_dictionaries, path);
        /* Of several with names of their own, any may be for another format. */
        bool is_general = !*name.subject || (paths.count == 1 && !(name.marks & MARK_FUZZING));
        for (size_t n = 0; n < near.count && !partly.count && is_general; n++)
            strings_add(arena, &near.items[n]->nearby_dictionaries, path);
    }
}

static struct candidate *candidate_for(struct survey *survey, struct input_owner *owner) {
    struct candidate *candidate = arena_take(survey->arena, sizeof *candidate);
    candidate->owner = owner;
    candidate->names[0] = input_name_read(survey->arena, owner->name);
    candidate->names[1] =
        is_source(owner->file) ? name_of_file(survey->arena, owner->file) : candidate->names[0];
    /* A file such as fuzz/parser/main.c is known by its folder. */
    if (!*candidate->names[1].whole)
        candidate->names[1] = folder_above(survey, bytes_of(owner->file))->name;
    return candidate;
}

void input_owners_assign(struct arena *arena, struct strings files, struct input_owners owners) {
    struct survey survey = {arena};
    for (size_t i = 0; i < files.count; i++) {
        struct folder *folder = folder_above(&survey, bytes_of(files.items[i]));
        strings_add(arena, &folder->files, files.items[i]);
        folder->has_sources |= is_source(files.items[i]);
    }
    for (size_t i = 0; i < owners.count; i++)
        *LIST_PUSH(arena, &survey.all) = candidate_for(&survey, &owners.items[i]);
    assign_seeds(&survey);
    for (size_t i = 0; i < survey.folders.count; i++) {
        const struct folder *folder = survey.folders.items[i];
        assign_dictionaries(&survey, folder);
        for (size_t f = 0; f < folder->files.count; f++)
            if (is_archive(folder->files.items[f]))
                assign_archive(&survey, folder, folder->files.items[f]);
    }
    for (size_t i = 0; i < survey.all.count; i++) {
        const struct candidate *one = survey.all.items[i];
        one->owner->named_dictionaries = one->owner->dictionaries.count;
        strings_extend(arena, &one->owner->dictionaries, one->partly_named_dictionaries);
        strings_extend(arena, &one->owner->dictionaries, one->nearby_dictionaries);
    }
    map_release(&survey.folders_by_path);
}
