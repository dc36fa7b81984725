#include "config/generator.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GENERATOR_SECONDS = 600, COPY_MAX_BYTES = 1 << 26, NAMED_DIFFERENCES = 4 };

/* What is too large to copy or is ignored by git, such as a built tool, is linked. */
static bool copy_project(struct project *project, struct strings files, const char *seeds,
                         const char *copy, struct error *error) {
    struct arena *arena = &project->arena;
    SCOPED(buffer) contents = {0};
    struct strings names = {0};
    struct stat status;
    bool ok = folder_make(path_join(arena, copy, seeds), error) &&
              folder_names(arena, ".", &names, error);
    for (size_t i = 0; ok && i < files.count; i++) {
        const char *path = files.items[i], *to = path_join(arena, copy, path);
        if (path_relative(seeds, path) != path || stat(path, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode) && status.st_size <= COPY_MAX_BYTES)
            ok = file_read(path, COPY_MAX_BYTES, &contents, error) &&
                 file_replace_lazily(to, buffer_view(&contents), error) &&
                 (chmod(to, status.st_mode & 0777) == 0 || error_system(error, "write", to));
        else
            strings_add(arena, &names, path);
    }
    for (size_t i = 0; ok && i < names.count; i++) {
        const char *to = path_join(arena, copy, names.items[i]);
        ok =
            path_exists(to) || (folder_make(path_folder(arena, to), error) &&
                                (symlink(path_absolute(arena, names.items[i]), to) == 0 ||
                                 !path_exists(names.items[i]) || error_system(error, "write", to)));
    }
    return ok;
}

static bool run_generator(struct arena *arena, const struct target *target, const char *copy,
                          const char *output, struct error *error) {
    struct launch launch = {.folder = copy};
    SCOPED(task) task = {0};
    for (size_t i = 0; i < target->seed_generator.count; i++)
        strings_add(arena, &launch.argv,
                    strcmp(target->seed_generator.items[i], "@@") == 0
                        ? output
                        : target->seed_generator.items[i]);
    STRINGS_ADD(arena, &launch.environment, arena_printf(arena, "FUZZGATE_SEEDS=%s", output),
                arena_printf(arena, "PWD=%s", copy));
    for (size_t i = 0; i < target->env.count; i++)
        if (!environment_value(launch.environment, target->env.items[i]))
            strings_add(arena, &launch.environment, target->env.items[i]);
    environment_for_build(arena, target->pass_env, &launch.environment);
    bool ok = task_run(&task, launch, now() + GENERATOR_SECONDS, error);
    struct bytes printed = bytes_trim(buffer_view(&task.output)), line = {0};
    while (bytes_next_line(&printed, &line))
        ;
    if (ok && !task_succeeded(&task))
        ok = error_set(error, "it %s%s%.*s",
                       task.timed_out ? "did not end in time"
                                      : describe_ending(arena, task.wait_status),
                       line.size ? ": " : "", (int)line.size, line.size ? line.data : "");
    return ok || error_locate(error, "seed_generator of target '%s'", target->name);
}

static void find_differences(struct arena *arena, const char *from, const char *to, bool changes,
                             const char *absent, struct strings *differences) {
    struct strings paths = {0};
    SCOPED(buffer) one = {0}, other = {0};
    struct error ignored;
    if (!folder_files(arena, from, &paths, &ignored))
        STRINGS_PRINTF(arena, differences, "%s", ignored.message);
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_relative(from, paths.items[i]), *twin = path_join(arena, to, name);
        if (text_starts(name, "finding-"))
            continue;
        if (!path_exists(twin))
            STRINGS_PRINTF(arena, differences, "%s %s", name, absent);
        else if (changes && (!file_read(paths.items[i], COPY_MAX_BYTES, &one, &ignored) ||
                             !file_read(twin, COPY_MAX_BYTES, &other, &ignored) ||
                             !bytes_equal(buffer_view(&one), buffer_view(&other))))
            STRINGS_PRINTF(arena, differences, "%s differs", name);
    }
}

bool generator_verify(struct project *project, const struct target *target, struct strings files,
                      struct error *error) {
    struct arena *arena = &project->arena;
    struct strings differences = {0};
    const char *seeds = target_seed_folder(arena, target);
    const char *copy;
    if (!folder_make_temporary(arena, &copy, error))
        return false;
    const char *output = path_join(arena, copy, seeds);
    bool ok = copy_project(project, files, seeds, copy, error) &&
              run_generator(arena, target, copy, output, error);
    if (ok) {
        find_differences(arena, seeds, output, true, "was not generated", &differences);
        find_differences(arena, output, seeds, false, "is not committed", &differences);
    }
    path_remove(copy);
    if (!differences.count)
        return ok;
    size_t all = differences.count;
    differences.count = all < NAMED_DIFFERENCES ? all : NAMED_DIFFERENCES;
    return error_refuse(error,
                        "run it and commit the result; it has to write to $FUZZGATE_SEEDS, "
                        "and the same bytes each time",
                        "seed_generator of target '%s' does not reproduce %s: %s%s", target->name,
                        seeds, strings_join(arena, differences, ", "),
                        all > differences.count ? ", and more" : "");
}
