#include "draft/samples.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "draft/headers.h"
#include "draft/names.h"

#include <sys/stat.h>

enum { SAMPLE_MAX_BYTES = 64 << 10, MAX_GROUPS = 32, GROUP_MAX_FILES = 500, TRIED_FILES = 4 };
enum { MAX_CHOSEN = 4 };

/* A group has to add this much to what the better ones reach. */
static const double least_gain = 0.05;

static bool is_sample(const char *path) {
    static const char *const others[] = {
        ".*",   "Makefile*", "*.mk",     "CMakeLists.txt", "*.cmake",     "meson*", "*.am",
        "*.sh", "README*",   "LICENSE*", "*.bat",          "*.vc*proj*",  "*.sln",  "BUILD*",
        "*.pl", "*.m4",      "*.dict",   "*.options",      "test-driver", NULL};
    struct stat status;
    SCOPED(arena) arena = {0};
    return (source_is_auxiliary(path) ||
            name_has(path_folder(&arena, path),
                     "test* fixture* corpus corpora seed* sample* resource* data image*")) &&
           *path != '.' && !is_code(path) && !is_header(path) &&
           !text_matches(path_name(path), others) && !path_is_within(SEEDS_FOLDER, path) &&
           lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           status.st_size <= SAMPLE_MAX_BYTES;
}

static int by_size(const void *left, const void *right) {
    const struct sample_group *a = left, *b = right;
    return a->paths.count != b->paths.count ? (a->paths.count < b->paths.count) * 2 - 1
                                            : strcmp(a->pattern, b->pattern);
}

/* Where each case has a folder of its own, those folders count as one. */
static const char *pattern_of(struct arena *arena, const char *path) {
    const char *ending = strrchr(path_name(path), '.'), *second = strchr(path, '/');
    second = second ? strchr(second + 1, '/') : NULL;
    return arena_printf(arena, "%.*s*%s", (int)((second ? second : path_name(path)) - path), path,
                        or_empty(ending));
}

struct samples samples_find(struct arena *arena, struct strings files,
                            const char *const *left_out) {
    struct samples samples = {0};
    SCOPED(map) indices = {0};
    FOR_EACH(path, files) {
        if (text_matches(*path, left_out) || !is_sample(*path))
            continue;
        const char *pattern = pattern_of(arena, *path);
        if (!map_has(&indices, pattern)) {
            map_put_number(&indices, pattern, (int64_t)samples.count);
            *LIST_PUSH(arena, &samples) = (struct sample_group){pattern};
        }
        struct strings *paths = &samples.items[map_number(&indices, pattern)].paths;
        if (paths->count < GROUP_MAX_FILES)
            strings_add(arena, paths, *path);
    }
    LIST_SORT(samples, by_size);
    samples.count = samples.count < MAX_GROUPS ? samples.count : MAX_GROUPS;
    return samples;
}

static struct strings few_of(struct arena *arena, struct strings paths) {
    struct strings few = {0};
    for (size_t i = 0; i < TRIED_FILES; i++)
        strings_add_once(arena, &few, paths.items[i * paths.count / TRIED_FILES]);
    return few;
}

struct strings samples_few(struct arena *arena, struct samples samples) {
    struct strings paths = {0};
    FOR_EACH(group, samples)
        strings_extend(arena, &paths, few_of(arena, group->paths));
    return paths;
}

static uint64_t lines_with(const struct coverage_map *reached, const struct coverage_map *more) {
    SCOPED(coverage_map) both = {0};
    coverage_map_merge(&both, reached);
    coverage_map_merge(&both, more);
    return coverage_map_totals(&both).lines.covered;
}

struct strings samples_choose(struct arena *arena, struct samples samples, struct coverage_run *run,
                              double deadline) {
    struct coverage_map *maps = arena_take(arena, (samples.count + 1) * sizeof *maps);
    SCOPED(coverage_map) reached = {0};
    struct strings chosen = {0};
    for (size_t i = 0; i < samples.count; i++) {
        struct strings few = few_of(arena, samples.items[i].paths);
        FOR_EACH(path, few) {
            SCOPED(coverage_map) one = coverage_run_alone(run, *path, deadline);
            coverage_map_merge(&maps[i], &one);
        }
    }
    for (size_t round = 0; round < MAX_CHOSEN; round++) {
        double most = (double)coverage_map_totals(&reached).lines.covered * (1 + least_gain);
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < samples.count; i++) {
            double lines = (double)lines_with(&reached, &maps[i]);
            if (lines > most)
                most = lines, best = i;
        }
        if (best == SIZE_MAX)
            break;
        coverage_map_merge(&reached, &maps[best]);
        strings_extend(arena, &chosen, samples.items[best].paths);
    }
    for (size_t i = 0; i < samples.count; i++)
        coverage_map_release(&maps[i]);
    return chosen;
}
