#include "triage/base_trial.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "core/attribution.h"
#include "runner/kind_running.h"
#include "triage/signature.h"

enum { TIMINGS = 3, SEEDS_MAX_BYTES = 1 << 26 };

static const double least_timing = 0.05, retry_seconds = 1;

/* An absolute path in the configuration can lead the base's build back to today's code. */
static bool is_in_head(const struct fault *fault, const char *head_root) {
    for (size_t i = 0; i < fault->frames.count; i++)
        if (fault->frames.items[i].file && path_is_within(head_root, fault->frames.items[i].file))
            return true;
    return false;
}

void base_trial_open(struct base_trial *base, const struct build *build, const char *root,
                     const char *head_root, struct idle_callback idle) {
    *base = (struct base_trial){build, head_root};
    symbols_open(&base->symbols, root);
    probe_open(&base->probe, build, idle);
}

void base_trial_close(struct base_trial *base) {
    if (!base->build)
        return;
    probe_close(&base->probe);
    symbols_close(&base->symbols);
    *base = (struct base_trial){0};
}

/* Runs the trial once and improves `results`. Returns how many of them are still not the same. */
static size_t compare_once(struct base_trial *base, struct trial *trial, struct faults ours,
                           double deadline, enum base_result *results, bool *over) {
    SCOPED(arena) arena = {0};
    struct observation seen = probe_run(&base->probe, *trial, deadline);
    struct faults theirs = faults_of_trial(&arena, &base->symbols, base->build->target, &seen);
    enum base_result *fresh = arena_take(&arena, ours.count * sizeof *fresh);
    size_t open = 0;
    faults_compare_with_base(ours, theirs, fresh);
    bool failed = trial_is_unfinished(seen.result) ||
                  (theirs.count && is_in_head(theirs.items, base->head_root));
    for (size_t i = 0; i < ours.count; i++) {
        if (!failed && fresh[i] < results[i])
            results[i] = fresh[i];
        open += results[i] != BASE_SAME;
    }
    *over = failed || (seen.result == TRIAL_FAULT && seen.cause == CAUSE_HANG);
    /* The change may have fixed a fault that came first. */
    if (open && !*over && !trial->keep_going && theirs.count && theirs.items->recoverable) {
        trial->keep_going = true;
        open = compare_once(base, trial, ours, deadline, results, over);
    }
    return open;
}

void base_trial_compare(struct base_trial *base, struct trial trial, struct faults ours,
                        unsigned tries, double deadline, enum base_result *results) {
    size_t variants = base->build->blocker.reason ? 0 : base->build->variant_count,
           first = trial.variant < variants ? trial.variant : 0;
    double started = now();
    bool over = false;
    for (size_t i = 0; i < ours.count; i++)
        results[i] = BASE_UNKNOWN;
    for (size_t i = 0;
         i < tries * variants && !over && (i < variants || now() < started + retry_seconds); i++) {
        trial.variant = (first + i) % variants;
        if (!compare_once(base, &trial, ours, deadline, results, &over))
            break;
    }
}

/* Seconds on the quickest build; 0 if they did not run clean. */
static double time_seeds(struct probe *probe, const struct sequence *seeds, double deadline) {
    size_t variant = 0;
    for (size_t i = 0; i < probe->build->variant_count; i++)
        variant = probe->build->variants[i].roles & ROLE_EXPLORE ? i : variant;
    struct observation seen = probe_run(
        probe, (struct trial){.variant = variant, .sequence = seeds, .in_engine = true}, deadline);
    return seen.result == TRIAL_CLEAN || seen.result == TRIAL_LATE ? seen.seconds : 0;
}

/* The two take turns, and the quickest of each counts, so that a busy machine slows both alike. */
double base_slowdown(const struct build *head, const struct build *build, struct strings paths,
                     double deadline) {
    if (build->blocker.reason || !build_shows_coverage(head) || !build_shows_coverage(build) ||
        !paths.count)
        return 0;
    struct probe ours, theirs;
    struct sequence seeds = {.rounds = 1};
    probe_open(&ours, head, (struct idle_callback){0});
    probe_open(&theirs, build, (struct idle_callback){0});
    for (size_t i = 0, bytes = 0; i < paths.count && bytes < SEEDS_MAX_BYTES; i++) {
        struct bytes seed = file_contents(&ours.arena, paths.items[i], INPUT_MAX_BYTES);
        if (!text_starts(path_name(paths.items[i]), "finding-"))
            *LIST_PUSH(&ours.arena, &seeds) = input_cut(head->target, seed);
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
        before = i ? fmin(before, base_time) : base_time;
        mine = now() < deadline ? fmin(mine, head_time) : mine;
    }
    probe_close(&ours);
    probe_close(&theirs);
    return before > 0 ? mine / before : 0;
}
