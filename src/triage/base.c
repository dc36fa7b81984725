#include "triage/base.h"

#include "base/files.h"
#include "base/units.h"
#include "build/cache.h"
#include "build/kind.h"
#include "config/kind_setup.h"
#include "engine/protocol.h"
#include "os/git.h"
#include "os/lock.h"
#include "runner/input_record.h"
#include "triage/checkout.h"
#include "triage/submodules.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void remove_stale(struct arena *arena, const char *folder) {
    struct strings names = folder_list(arena, folder);
    struct stat status;
    for (size_t i = 0; i < names.count; i++) {
        const char *tree = path_join(arena, folder, names.items[i]);
        if (stat(path_join(arena, tree, ".git/used"), &status) != 0 ||
            status.st_mtime < time(NULL) - STALE_SECONDS)
            path_remove(tree);
    }
}

/* It borrows the repository's objects and changes nothing there, which works in a shallow clone
 * too. */
static bool check_out(struct arena *arena, const char *cache, const char *commit, double deadline,
                      struct checkout *checkout, const char **root, struct strings *unfetched,
                      struct error *error) {
    const char *folder = path_join(arena, cache, CACHE_CHECKOUTS),
               *tree = path_join(arena, folder, commit),
               *used = path_join(arena, tree, ".git/used");
    struct bytes prefix = bytes_of(""), objects = bytes_of(""), top;
    if (!GIT(arena, NULL, &top, error, "rev-parse", "--show-toplevel"))
        return false;
    *checkout = (struct checkout){path_real(arena, top.data), path_real(arena, "."), tree};
    struct lock lock;
    if (!lock_acquire_by(&lock, arena_printf(arena, "%s.lock", folder), deadline, error))
        return false;
    bool there = path_exists(used) && file_replace_lazily(used, bytes_of(commit), error);
    remove_stale(arena, folder);
    bool ok = GIT(arena, NULL, &prefix, error, "rev-parse", "--show-prefix") &&
              GIT(arena, NULL, &objects, error, "rev-parse", "--git-path", "objects") &&
              (there || GIT(arena, NULL, NULL, error, "init", "-q", "--", tree)) &&
              file_replace_lazily(path_join(arena, tree, ".git/objects/info/alternates"),
                                  bytes_of(path_absolute(arena, objects.data)), error) &&
              (there || (GIT(arena, tree, NULL, error, "read-tree", "--reset", "-u", commit) &&
                         checkout_redirect_files(checkout, error) &&
                         file_replace_lazily(used, bytes_of(commit), error))) &&
              submodules_fill(arena, checkout, unfetched, error);
    lock_close(&lock);
    *root = path_absolute(arena, path_join(arena, tree, prefix.data));
    return ok;
}

static void prepare(struct base *base, const struct checkout *checkout, const char *config_path,
                    const struct build *head, struct build *build) {
    struct target *target = checkout_target(checkout, &base->project, config_path, head->target);
    memset(&target->requires, 0, sizeof target->requires);
    target->engines = 0;
    input_record_detach(&base->project.arena, target);
    const struct kind_building *kind = kind_of(target)->building;
    /* A program that is the same at every commit would make each finding look old. */
    if (kind->prepare_base ? !kind->prepare_base(&base->project.arena, target, head)
                           : !target_is_built_here(target))
        *build = (struct build){target, .blocker.reason = "fuzzgate does not build its program"};
    else
        build_prepare(&base->builder, target, build);
    size_t needed = 0;
    while (needed < build->variant_count && build->variants[needed].roles != ROLE_SOLVE)
        needed++;
    while (build->variant_count > needed)
        build->variants[--build->variant_count] = (struct variant){0};
}

bool base_build(struct base *base, const struct builder *builder, const char *commit,
                const struct build *const *heads, struct build *const *builds, size_t count,
                struct error *error) {
    const struct project *user = builder->project;
    struct project *project = &base->project;
    struct arena *arena = &project->arena;
    struct error failure;
    struct checkout checkout;
    struct strings unfetched = {0};
    *project = (struct project){.compiler = user->compiler, .config = user->config};
    project->state = path_absolute(arena, user->state);
    project->cache = path_absolute(arena, user->cache);
    bool there =
        check_out(arena, project->cache, commit, now() + builder->limit, &checkout, &project->root,
                  &unfetched, &failure) &&
        (chdir(project->root) == 0 || error_set(&failure, "the project's folder is not there"));
    for (size_t i = 0; !there && i < count; i++)
        *builds[i] =
            (struct build){heads[i]->target, .blocker.reason = arena_text(arena, failure.message)};
    if (!there)
        return true;
    bool ok = builder_init(&base->builder, project, false, error);
    base->builder.for_base = true;
    base->builder.jobs = builder->jobs;
    base->builder.limit = builder->limit;
    base->builder.progress = builder->progress;
    base->builder.context = builder->context;
    for (size_t i = 0; ok && i < count; i++)
        prepare(base, &checkout, user->config_path, heads[i], builds[i]);
    ok = ok && build_all(&base->builder, builds, count, error);
    for (size_t i = 0; ok && i < count; i++) {
        submodules_explain(arena, unfetched, &builds[i]->blocker);
        checkout_check_reads(&checkout, &base->builder, builds[i]);
    }
    return (chdir(user->root) == 0 || error_system(error, "enter the folder", user->root)) && ok;
}
