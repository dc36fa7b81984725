#include "triage/base.h"

#include "base/files.h"
#include "base/git.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "build/cache.h"
#include "triage/evidence.h"

#include <sys/stat.h>

enum { TIMINGS = 3, SEEDS_MAX_BYTES = 1 << 26 };

static const double least_timing = 0.05;

const struct target *target_in_checkout(struct project *project, const char *path,
                                        const struct target *target) {
    struct buffer text = {0};
    struct error ignored;
    struct config config;
    if (path && file_read(path, CONFIG_MAX_BYTES, &text, &ignored) &&
        config_parse(&project->arena, path, buffer_view(&text), &config, &ignored)) {
        for (size_t i = 0; i < config.targets.count; i++) {
            if (strcmp(config.targets.items[i]->name, target->name) == 0) {
                struct target *mixed = arena_take(&project->arena, sizeof *mixed);
                *mixed = *target;
                mixed->sources = config.targets.items[i]->sources;
                mixed->cflags = config.targets.items[i]->cflags;
                mixed->ldflags = config.targets.items[i]->ldflags;
                mixed->kind = config.targets.items[i]->kind;
                mixed->build = config.targets.items[i]->build;
                mixed->binary = config.targets.items[i]->binary;
                mixed->cargo = config.targets.items[i]->cargo;
                mixed->features = config.targets.items[i]->features;
                mixed->go = config.targets.items[i]->go;
                mixed->python = config.targets.items[i]->python;
                mixed->command = config.targets.items[i]->command;
                mixed->model = config.targets.items[i]->model;
                mixed->implementations = config.targets.items[i]->implementations;
                target = mixed;
            }
        }
    }
    buffer_release(&text);
    return target;
}

static void remove_stale(struct arena *arena, const char *folder) {
    struct strings names = {0};
    struct stat status;
    bool listed = folder_names(arena, folder, &names, &(struct error){0});
    for (size_t i = 0; listed && i < names.count; i++) {
        const char *tree = path_join(arena, folder, names.items[i]);
        if (stat(path_join(arena, tree, ".git/used"), &status) != 0 ||
            status.st_mtime < time(NULL) - STALE_SECONDS)
            path_remove(tree);
    }
}

/* It borrows the repository's objects and changes nothing there, which works in a shallow clone
 * too. */
static bool check_out(struct arena *arena, const char *cache, const char *commit, double deadline,
                      const char **root, struct error *error) {
    const char *folder = path_join(arena, cache, "base"), *tree = path_join(arena, folder, commit),
               *used = path_join(arena, tree, ".git/used");
    struct bytes prefix = bytes_of(""), objects = bytes_of("");
    const char *lock_path = arena_printf(arena, "%s.lock", folder);
    int lock = lock_take(lock_path, deadline);
    if (lock == LOCK_HELD)
        return lock_check(lock, lock_path, error);
    bool there = path_exists(used) && file_replace_lazily(used, bytes_of(commit), error);
    remove_stale(arena, folder);
    bool ok = GIT(arena, NULL, &prefix, error, "rev-parse", "--show-prefix") &&
              GIT(arena, NULL, &objects, error, "rev-parse", "--git-path", "objects") &&
              (there || GIT(arena, NULL, NULL, error, "init", "-q", "--", tree)) &&
              file_replace_lazily(path_join(arena, tree, ".git/objects/info/alternates"),
                                  bytes_of(path_absolute(arena, objects.data)), error) &&
              (there || (GIT(arena, tree, NULL, error, "read-tree", "--reset", "-u", commit) &&
                         file_replace_lazily(used, bytes_of(commit), error)));
    lock_release(lock);
    *root = path_absolute(arena, path_join(arena, tree, prefix.data));
    return ok;
}

/* Whether some implementation is a file of the checkout, and none reaches back into the head. */
static bool runs_from_checkout(struct implementations all, const char *head_root) {
    bool any = false;
    for (const struct implementation *one = all.items; one < LIST_END(&all); one++)
        for (const char *const *word = one->command.items; *word; word++) {
            if (strstr(*word, head_root) || strstr(*word, "../"))
                return false;
            any |= **word != '/' && path_exists(*word) && !path_is_folder(*word);
        }
    return any;
}

static void prepare(struct base *base, const char *config_path, const struct build *head,
                    struct build *build) {
    struct target *target = arena_take(&base->project.arena, sizeof *target);
    *target = *target_in_checkout(&base->project, config_path, head->target);
    target->
        requires
    = (struct strings){0};
    target->engines = 0;
    if (target->kind == KIND_PYTHON)
        target->toolchain = head->compiler->path;
    if (target->kind == KIND_MODEL && head->target->kind == KIND_MODEL)
        target->model = path_join(&base->project.arena, head->folder, head->target->model);
    /* Such a program is the same one at every commit, and would make each finding look old. */
    if (target->kind == KIND_COMMAND || target->kind == KIND_PREBUILT ||
        (target->kind == KIND_MODEL && !runs_from_checkout(target->implementations, head->folder)))
        *build = (struct build){target, .obstacle.reason = "fuzzgate does not build its program"};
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
    *project = (struct project){.compiler = user->compiler, .config = user->config};
    project->state = path_absolute(arena, user->state);
    project->cache = path_absolute(arena, user->cache);
    bool there =
        check_out(arena, project->cache, commit, now() + builder->limit, &project->root,
                  &failure) &&
        (chdir(project->root) == 0 || error_set(&failure, "the project's folder is not there"));
    for (size_t i = 0; !there && i < count; i++)
        *builds[i] = (struct build){heads[i]->target,
                                    .obstacle.reason = arena_printf(arena, "%s", failure.message)};
    if (!there)
        return true;
    bool ok = builder_init(&base->builder, project, false, error);
    base->builder.jobs = builder->jobs;
    base->builder.limit = builder->limit;
    base->builder.progress = builder->progress;
    base->builder.context = builder->context;
    for (size_t i = 0; ok && i < count; i++)
        prepare(base, user->config_path, heads[i], builds[i]);
    ok = ok && build_all(&base->builder, builds, count, error);
    return (chdir(user->root) == 0 || error_system(error, "enter the folder", user->root)) && ok;
}

void base_close(struct base *base) {
    project_close(&base->project);
}

/* An absolute path in the configuration can lead the base's build back to today's code. */
static bool is_in_head(const struct fault *fault, const char *head_root) {
    for (size_t i = 0; i < fault->frames.count; i++)
        if (fault->frames.items[i].file && path_is_within(head_root, fault->frames.items[i].file))
            return true;
    return false;
}

const char *base_try(struct base *base, const struct build *build, struct triage *head,
                     const json_t *finding, double deadline) {
    struct triage triage;
    struct buffer input = {0};
    const char *result = "clean", *id = arena_printf(&head->arena, "%s", json_text(finding, "id"));
    if (build->obstacle.reason ||
        !ledger_read_input(head->ledger, finding, &input, &(struct error){0})) {
        buffer_release(&input);
        return "unknown";
    }
    triage_open(&triage, &(struct ledger){.project = &base->project}, NULL, build,
                head->probe.pastime);
    struct sequence sequence = sequence_decode(&triage.arena, buffer_view(&input));
    size_t tries =
        json_count(finding, "reproduced") < json_count(finding, "tries") ? CONFIRM_TRIES : 1;
    for (size_t i = 0; i < tries * build->variant_count && strcmp(result, "same") != 0; i++) {
        struct observation seen = probe_run(
            &triage.probe,
            (struct trial){.variant = i % build->variant_count, .sequence = &sequence}, deadline);
        struct faults faults = seen.sight == SIGHT_FAULT
                                   ? faults_seen(&triage, &triage.arena, &seen)
                                   : (struct faults){0};
        for (const struct fault *fault = faults.items;
             fault < LIST_END(&faults) && strcmp(result, "same") != 0; fault++)
            result = strcmp(fault->id, id) == 0 && !is_in_head(fault, head->build->folder)
                         ? "same"
                         : "different";
        if (seen.sight == SIGHT_LATE || seen.sight == SIGHT_BROKEN)
            result = "unknown";
        if (seen.sight == SIGHT_LATE || seen.sight == SIGHT_BROKEN || seen.cause == CAUSE_HANG)
            break;
    }
    triage_close(&triage);
    buffer_release(&input);
    return result;
}

/* Seconds on the quickest build; 0 if they did not run clean. */
static double time_seeds(struct probe *probe, const struct sequence *seeds, double deadline) {
    size_t variant = 0;
    for (size_t i = 0; i < probe->build->variant_count; i++)
        variant = probe->build->variants[i].roles & ROLE_EXPLORE ? i : variant;
    struct observation seen =
        probe_run(probe, (struct trial){.variant = variant, .sequence = seeds}, deadline);
    return seen.sight == SIGHT_CLEAN || seen.sight == SIGHT_LATE ? seen.seconds : 0;
}

/* The two take turns, and the quickest of each counts, so that a busy machine slows both alike. */
double base_slowdown(const struct build *head, const struct build *build, struct strings paths,
                     double deadline) {
    if (build->obstacle.reason || !build_shows_coverage(head) || !build_shows_coverage(build) ||
        !paths.count)
        return 0;
    struct probe ours, theirs;
    struct sequence seeds = {.rounds = 1};
    probe_open(&ours, head, (struct pastime){0});
    probe_open(&theirs, build, (struct pastime){0});
    for (size_t i = 0, bytes = 0; i < paths.count && bytes < SEEDS_MAX_BYTES; i++) {
        struct bytes seed = file_contents(&ours.arena, paths.items[i], INPUT_MAX_BYTES);
        if (!text_starts(path_name(paths.items[i]), "finding-"))
            *LIST_PUSH(&ours.arena, &seeds) = seed;
        bytes += seed.size;
    }
    double mine = 0, before = 0;
    while (seeds.count && (mine = time_seeds(&ours, &seeds, deadline)) > 0 && mine < least_timing &&
           now() < deadline)
        seeds.rounds *= 4;
    for (int i = 0; mine > 0 && i < TIMINGS; i++) {
        double base_time = time_seeds(&theirs, &seeds, deadline),
               head_time = time_seeds(&ours, &seeds, deadline);
        if (now() >= deadline && (i || !head_time))
            break;
        before = i ? earlier(before, base_time) : base_time;
        mine = now() < deadline ? earlier(mine, head_time) : mine;
    }
    probe_close(&ours);
    probe_close(&theirs);
    return before > 0 ? mine / before : 0;
}
