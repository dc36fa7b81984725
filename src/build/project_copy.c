#include "build/project_copy.h"

#include "base/files.h"
#include "base/text.h"
#include "build/cache.h"
#include "build/variables.h"
#include "config/known.h"
#include "config/seed_files.h"
#include "config/tree.h"
#include "os/lock.h"

#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { HASHED_MAX_BYTES = 1 << 22 }; /* a larger file counts by its size and its time of change */

#define STAMP "used"

/* Outside git, the list of the project's files lacks hidden folders, such as those with settings
 * of build tools. */
static struct strings all_files(struct arena *arena) {
    struct tree tree = tree_list(arena);
    struct strings names = tree.in_git ? (struct strings){0} : folder_list_all(arena, ".");
    FOR_EACH(name, names)
        if (**name == '.' && !text_starts(*name, ".git") && !text_starts(*name, ".fuzzgate") &&
            path_is_folder(*name) && !path_exists(path_join(arena, *name, "pyvenv.cfg")))
            strings_extend(arena, &tree.files, tree_list_folder(arena, *name));
    return tree.files;
}

static struct strings wanted_files(struct arena *arena, const struct project *project,
                                   const struct target *target,
                                   const struct copy_request *request) {
    struct strings all = all_files(arena), files = {0};
    FOR_EACH(path, all)
        if (!tree_is_ours(project, *path) && strcmp(*path, CONFIG_NAME) != 0 &&
            strcmp(*path, KNOWN_PATH) != 0 && !path_is_within(SEEDS_FOLDER, *path) &&
            !request->leaves_out(arena, target, *path))
            strings_add(arena, &files, *path);
    strings_sort(&files);
    return files;
}

static void describe_file(const char *path, struct buffer *listing) {
    SCOPED(arena) arena = {0};
    struct stat status = {0};
    char link[PATH_MAX] = "";
    lstat(path, &status);
    buffer_printf(listing, "%s %o %jd ", path, status.st_mode & (S_IFMT | S_IXUSR),
                  (intmax_t)status.st_size);
    if (readlink(path, link, sizeof link - 1) > 0)
        buffer_printf(listing, "%s\n", link);
    else if (status.st_size > HASHED_MAX_BYTES)
        buffer_printf(listing, "%jd.%ld\n", (intmax_t)status.st_mtime, status.st_mtim.tv_nsec);
    else
        buffer_printf(listing, "%s\n",
                      digest_sha1(file_contents(&arena, path, HASHED_MAX_BYTES)).hex);
}

/* Targets that need the same files read them once. */
static const char *contents_digest(struct builder *builder, struct strings files) {
    struct arena *arena = &builder->project->arena;
    SCOPED(arena) scratch = {0};
    SCOPED(buffer) listing = {0};
    const char *key = arena_printf(arena, "contents %s",
                                   digest_sha1(bytes_of(strings_join(&scratch, files, "\n"))).hex),
               *digest = builder_recall(builder, key);
    if (digest)
        return digest;
    FOR_EACH(path, files)
        describe_file(*path, &listing);
    digest = arena_printf(arena, "%.16s", digest_sha1(buffer_view(&listing)).hex);
    builder_remember(builder, key, digest);
    return digest;
}

static void remove_stale(struct arena *arena, const char *folder) {
    struct strings names = folder_list(arena, folder);
    struct stat status;
    FOR_EACH(name, names) {
        const char *outputs = path_join(arena, folder, *name);
        if (stat(path_join(arena, outputs, STAMP), &status) != 0 ||
            status.st_mtime < time(NULL) - STALE_SECONDS)
            path_remove(outputs);
    }
}

static bool make_copy(struct arena *arena, struct strings files, const char *outputs,
                      struct error *error) {
    const char *stamp = path_join(arena, outputs, STAMP),
               *copy = path_join(arena, outputs, PROJECT_COPY_NAME);
    bool there = path_exists(stamp) && file_replace_lazily(stamp, bytes_of(""), error);
    remove_stale(arena, path_folder(arena, outputs));
    for (size_t i = 0; !there && i < files.count; i++)
        if (!file_copy(files.items[i], path_join(arena, copy, files.items[i]), error))
            return false;
    return there || file_replace_lazily(stamp, bytes_of(""), error);
}

bool project_copy_build(struct builder *builder, struct build *build,
                        const struct copy_request *request, const char **outputs,
                        struct error *error) {
    struct arena *arena = &builder->project->arena;
    SCOPED(arena) scratch = {0};
    struct strings variables = {0},
                   files = wanted_files(&scratch, builder->project, build->target, request);
    struct lock lock;
    variables_for_build(arena, build->target, &variables);
    const char *folder = builder_folder(
        builder, arena_printf(arena, "copy %s %s", request->key, variables_digest(variables).hex));
    *outputs = path_join(arena, path_real(arena, folder), contents_digest(builder, files));
    if (!lock_acquire_by(&lock, arena_printf(arena, "%s.lock", folder), builder->deadline, error)) {
        build->blocker = blocker_of_error(arena, error, true);
        return lock.busy;
    }
    const char *copy = path_join(arena, *outputs, PROJECT_COPY_NAME);
    build->commands_run += !path_exists(copy);
    bool ok = make_copy(&scratch, files, *outputs, error);
    if (ok) {
        struct launch launch = request->command(builder, build, *outputs);
        launch.folder = copy;
        STRINGS_PRINTF(arena, &launch.environment, "PWD=%s", copy);
        variables_for_build(arena, build->target, &launch.environment);
        build_run(builder, build, launch, request->fix);
    }
    lock_close(&lock);
    return ok;
}
