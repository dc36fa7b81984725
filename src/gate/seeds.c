#include "gate/seeds.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/git.h"

#include <sys/stat.h>
#include <unistd.h>

enum { LFS_POINTER_MIN_BYTES = 120, LFS_POINTER_MAX_BYTES = 1024 };

static const struct {
    const char *what, *fix;
} explanations[] = {
    [SEED_BROKEN_LINK] = {"a link that leads to no file", "restore what it links to, or remove it"},
    [SEED_UNREADABLE] = {"unreadable", "check its permissions"},
    [SEED_NOT_A_FILE] = {"neither a file nor a folder", "remove it"},
    [SEED_LFS_POINTER] =
        {"a Git LFS pointer, not the file that it stands for",
         "run `git lfs pull`, or check out with `lfs: true`; if the pointer itself "
         "is the input, give it `-filter` in .gitattributes"},
    [SEED_LINK_AS_TEXT] = {"a link that was checked out as a text file",
                           "check it out again with `git config core.symlinks true`"},
    [SEED_NOT_CHECKED_OUT] = {"left out by a sparse checkout",
                              "add its folder with `git sparse-checkout add`"},
    [SEED_IN_MISSING_SUBMODULE] = {"a submodule that is not checked out",
                                   "run `git submodule update --init`"},
};

/* In git's index, but not in the working tree as it was committed. The paths are absolute. */
static struct faulty_seeds read_checkout_faults(struct arena *arena) {
    struct faulty_seeds faults = {0};
    struct bytes index;
    struct stat status;
    if (!GIT_QUICK(arena, &index, "-c", "advice.sparseIndexExpanded=false", "ls-files", "-z", "-t",
                   "--stage", "--", ":/"))
        return faults;
    for (const char *line = index.data; line < index.data + index.size; line += strlen(line) + 1) {
        const char *path = bytes_after(bytes_of(line), "\t").data;
        enum seed_fault fault;
        if (!path)
            continue;
        if (line[0] == 'S' && lstat(path, &status) != 0)
            fault = SEED_NOT_CHECKED_OUT;
        else if (text_starts(line + 1, " 120000") && lstat(path, &status) == 0 &&
                 S_ISREG(status.st_mode))
            fault = SEED_LINK_AS_TEXT;
        else if (text_starts(line + 1, " 160000") && folder_is_empty(path))
            fault = SEED_IN_MISSING_SUBMODULE;
        else
            continue;
        if (!seed_is_housekeeping(path))
            *LIST_PUSH(arena, &faults) = (struct faulty_seed){path_absolute(arena, path), fault};
    }
    return faults;
}

static void add_checkout_faults(struct project *project, struct strings places,
                                struct seed_listing *listing) {
    struct arena *arena = &project->arena;
    struct faulty_seeds *faults = project->checkout_faults;
    if (!faults)
        *(faults = project->checkout_faults = arena_take(arena, sizeof *faults)) =
            read_checkout_faults(arena);
    struct strings absolute = listing->link_targets;
    for (size_t i = 0; i < places.count; i++)
        strings_add(arena, &absolute, path_absolute(arena, places.items[i]));
    const char *root = path_absolute(arena, ".");
    FOR_EACH(one, *faults)
        for (size_t i = 0; i < absolute.count; i++)
            if (seed_place_covers(absolute.items[i], one->path) ||
                path_is_within(one->path, absolute.items[i])) {
                *LIST_PUSH(arena, &listing->faulty) =
                    (struct faulty_seed){path_relative(root, one->path), one->fault};
                break;
            }
}

static bool is_lfs_pointer(const char *path, off_t size) {
    if (size < LFS_POINTER_MIN_BYTES || size > LFS_POINTER_MAX_BYTES)
        return false;
    SCOPED(arena) arena = {0};
    struct bytes text = file_contents(&arena, path, LFS_POINTER_MAX_BYTES);
    return bytes_start(text, "version https://git-lfs.github.com/spec/") &&
           bytes_contain(text, "\noid sha256:") && bytes_contain(text, "\nsize ");
}

/* A project that parses LFS pointers has them as seeds, and marks those with `-filter`. */
static bool is_unfiltered(struct arena *arena, const char *path) {
    struct bytes answer;
    return GIT_QUICK(arena, &answer, "check-attr", "filter", "--", path) &&
           text_ends(answer.data, ": unset");
}

static struct blocker explain(struct arena *arena, struct faulty_seeds faulty) {
    struct strings others = {0};
    const struct faulty_seed *first = faulty.items;
    for (size_t i = 1; i < faulty.count; i++)
        strings_add(arena, &others, faulty.items[i].path);
    return (struct blocker){arena_printf(arena, "not all seeds can run: %s is %s%s%s", first->path,
                                         explanations[first->fault].what,
                                         others.count ? "; nor can " : "",
                                         name_a_few(arena, others)),
                            explanations[first->fault].fix};
}

/* Adds the files that can run. Returns one that is too large to be fuzzed from, or NULL. */
static const char *add_seeds(struct project *project, struct target_run *run,
                             struct strings places) {
    struct arena *arena = &project->arena;
    struct seed_listing listing = seed_places_list(arena, places);
    const char *too_large = NULL;
    add_checkout_faults(project, places, &listing);
    for (size_t i = 0; i < listing.files.count; i++) {
        const char *path = listing.files.items[i];
        struct stat status;
        if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
            *LIST_PUSH(arena, &listing.faulty) = (struct faulty_seed){path, SEED_UNREADABLE};
        } else if (is_lfs_pointer(path, status.st_size) &&
                   (listing.faulty.count || !is_unfiltered(arena, path))) {
            *LIST_PUSH(arena, &listing.faulty) = (struct faulty_seed){path, SEED_LFS_POINTER};
        } else {
            strings_add(arena, &run->seeds, path);
            if (status.st_size > INPUT_MAX_BYTES && !text_starts(path_name(path), "finding-"))
                too_large = path;
        }
    }
    if (listing.faulty.count && !run->unrun_seeds.reason)
        run->unrun_seeds = explain(arena, listing.faulty);
    return too_large;
}

bool seeds_load(struct project *project, struct target_run *run, bool fuzzing,
                struct error *error) {
    run->dictionary = (struct dictionary){0};
    run->seeds = (struct strings){0};
    run->unrun_seeds = (struct blocker){0};
    if (!project_load_files(project, run->target, &run->dictionary, error))
        return false;
    const char *too_large =
        add_seeds(project, run, target_seed_places(&project->arena, run->target));
    /* Promoted findings go first: they matter most where the box is too small for all. */
    for (size_t i = 0, promoted = 0; i < run->seeds.count; i++) {
        const char *path = run->seeds.items[i];
        if (text_starts(path_name(path), "finding-")) {
            run->seeds.items[i] = run->seeds.items[promoted];
            run->seeds.items[promoted++] = path;
        }
    }
    return !too_large || !fuzzing ||
           error_refuse(error, "shorten or remove it",
                        "the seed %s is larger than the limit of %s for an input", too_large,
                        label_size(INPUT_MAX_BYTES).text);
}

void seeds_add_corpus(struct project *project, struct target_run *run) {
    add_seeds(project, run, run->build.corpus);
}
