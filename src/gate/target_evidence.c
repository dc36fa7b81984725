#include "gate/target_evidence.h"

#include "config/kind_setup.h"
#include "gate/metrics.h"
#include "os/events.h"
#include "runner/kind_running.h"

#include <inttypes.h>

enum { MAX_NAMED_FUNCTIONS = 6 };

static struct blocker because(const char *reason, const char *fix) {
    return (struct blocker){reason, fix};
}

/* For a target that has a baseline. */
static struct blocker loss_of_coverage(struct arena *arena, const struct target_coverage *coverage,
                                       double allowed) {
    const struct baseline_comparison *baseline = coverage->baseline;
    if (!baseline)
        return because(
            arena_printf(arena, "it has a baseline, but no coverage: %s", coverage->blocker.reason),
            or_empty(coverage->blocker.fix));
    if ((double)baseline->lost <= allowed * (double)baseline->expected)
        return (struct blocker){0};
    if (coverage->inputs_run < coverage->inputs)
        return because("the box ended before its coverage was measured against its baseline",
                       "give it more time, or run `fuzzgate corpus minimize`");
    struct strings names = baseline->functions;
    names.count = names.count < MAX_NAMED_FUNCTIONS ? names.count : MAX_NAMED_FUNCTIONS;
    return because(
        arena_printf(arena,
                     "it lost %" PRIu64 " of the %" PRIu64
                     " lines that its baseline's %s reached, in %s%s",
                     baseline->lost, baseline->expected, baseline_inputs_names[baseline->held_to],
                     strings_join(arena, names, ", "),
                     baseline->functions.count > names.count ? " and more" : ""),
        "check that the harness's set-up still succeeds; if the loss is meant, run `fuzzgate "
        "coverage --save-baseline`");
}

static struct blocker too_few_changed_lines(struct arena *arena, const struct coverage_summary *all,
                                            double floor) {
    struct share changed = all && all->changed ? all->changed->lines : (struct share){0};
    uint64_t covered = changed.covered, total = changed.total;
    if (!floor)
        return (struct blocker){0};
    if ((double)covered + 1e-9 < floor * (double)total)
        return because(arena_printf(arena,
                                    "inputs reached %" PRIu64 " of the %" PRIu64
                                    " changed lines, which is under `min_changed_coverage` of %g%%",
                                    covered, total, 100 * floor),
                       "add a seed or a harness that reaches the others, or give it more time");
    if (!total && !(all && all->complete))
        return because("`min_changed_coverage` is set, but the changed lines could not be measured",
                       "see the targets' notes");
    return (struct blocker){0};
}

static struct blocker interruption(const struct gate *gate) {
    if (events_interrupt())
        return because("the run was interrupted",
                       "run it again; the corpus and the findings so far are kept");
    if (gate->finding_store.failed)
        return because(gate->finding_store.failure.message, gate->finding_store.failure.hint);
    if (!gate->ended)
        return because("the run has not finished", "if it is no longer running, run it again; the "
                                                   "corpus and the findings so far are kept");
    return (struct blocker){0};
}

struct circumstances circumstances_of(struct arena *arena, const struct gate *gate) {
    double floor = gate->change.commit ? gate->project->config.min_changed_coverage : 0;
    struct blocker few = too_few_changed_lines(arena, gate->coverage, floor);
    return (struct circumstances){gate->skipped, interruption(gate),
                                  blocker_or(gate->stray_seeds, few)};
}

static struct blocker what_stopped(const struct gate *gate, const struct target_run *run,
                                   bool ran) {
    struct blocker own = blocker_or(run->build.blocker, run->stats.blocker);
    struct blocker why =
        events_interrupt() ? interruption(gate) : blocker_or(own, interruption(gate));
    if (gate->cut_short)
        why = blocker_or(why, because("--fail-fast stopped it early", "run without --fail-fast"));
    if (!ran)
        why = blocker_or(why, run->triage.blocker);
    if (ran || why.reason || gate->request.mode == MODE_REPLAY)
        return why;
    return because("no time was left to fuzz: it did not reach its first input",
                   "give it more time, or make its set-up quicker");
}

static enum feedback feedback_of(const struct target_run *run, bool replay) {
    if (replay)
        return run->build.variants->engine != ENGINE_NATIVE ? FEEDBACK_EXECUTIONS
               : build_shows_coverage(&run->build)          ? FEEDBACK_COVERAGE
                                                            : FEEDBACK_READS;
    return run->engines.count == 1 ? run->engines.items->driver->feedback : FEEDBACK_COVERAGE;
}

/* Only the native engine has a build for each sanitizer. With `--runs` the number of executions is
 * fixed, so time lost to crashes does not matter. */
static void add_sanitizers(struct arena *arena, const struct target_run *run, bool counted,
                           struct target_evidence *evidence) {
    const struct build *build = &run->build;
    const struct engine_run *native = target_run_engine(run, &native_driver);
    for (size_t i = 0; i < build->variant_count; i++) {
        if (!build->variants[i].sanitizers)
            continue;
        struct build_stats stats = native ? native->stats.builds[i]
                                          : (struct build_stats){run->stats.sanitized_executions};
        *LIST_PUSH(arena, &evidence->sanitizers) = (struct sanitizer_evidence){
            build->variants[i].name, stats.fuzzed, stats.seconds, counted ? 0 : stats.lost_seconds};
    }
}

static void add_engines(struct arena *arena, const struct target_run *run,
                        struct target_evidence *evidence) {
    /* A property test and a model have no inputs to refuse. */
    bool by_cases = evidence->feedback == FEEDBACK_CASES,
         by_steps = evidence->feedback == FEEDBACK_STEPS;
    FOR_EACH(engine, run->engines) {
        const struct stats *stats = &engine->stats;
        uint64_t fuzzed =
            by_cases || (by_steps && stats->finished) ? evidence->executions : stats->fuzzed;
        *LIST_PUSH(arena, &evidence->engines) =
            (struct engine_evidence){engine->driver->name, engine->driver == &blind_driver, fuzzed,
                                     by_cases || by_steps ? fuzzed : stats->accepted};
    }
}

static struct blocker unfinished_work(const struct request *request, const struct target_run *run) {
    if (run->stats.finished || request->mode == MODE_REPLAY)
        return (struct blocker){0};
    if (run->stats.model && (request->episodes || run->target->episodes))
        return because("the box ended before the episodes that were asked for",
                       "give it more time, or ask for fewer");
    if (request->runs)
        return because("the box ended before the executions that --runs asks for",
                       "give it more time, or ask for fewer");
    return (struct blocker){0};
}

/* Of the crashes with one stack, an engine reports one and counts the rest as duplicates. A crash
 * that is neither is unchecked. */
static struct books books_of(const struct target_run *run) {
    uint64_t deaths = 0, duplicates = 0, reported = run->triage.reported;
    FOR_EACH(engine, run->engines) {
        deaths += engine->stats.deaths;
        duplicates += engine->stats.duplicates;
    }
    uint64_t missing = deaths > duplicates + reported ? deaths - duplicates - reported : 0;
    return books_add(
        triage_books(&run->triage),
        (struct books){duplicates + missing,
                       {[DISPOSITION_REPEAT] = duplicates, [DISPOSITION_UNCHECKED] = missing}});
}

static struct target_evidence evidence_of(struct arena *arena, const struct gate *gate,
                                          const struct target_run *run, struct standing standing,
                                          const struct target_metrics *own) {
    const struct target *target = run->target;
    const struct stats *stats = &run->stats;
    bool replay = gate->request.mode == MODE_REPLAY;
    /* A model without a step counts as run, so that `unmet_oracle` gives the reason. */
    uint64_t executions = stats->executions ? stats->executions : stats->model && stats->finished;
    struct target_evidence evidence = {
        .replay = replay,
        .stopped = what_stopped(gate, run, executions),
        .built = !run->build.blocker.reason,
        .built_elsewhere = !target_is_built_here(target) || run->falls_back,
        .wrong_code = run->wrong_code,
        .feedback = feedback_of(run, replay),
        .executions = executions,
        .edges = stats->edges ? stats->edges : stats->gains,
        .behaviours = stats->behaviours,
        .allow_constant = target->allow_constant,
        .built_by_script = running_of(target)->built_by_script,
        .leaks_unchecked = stats->leaks_unchecked,
        .unseen_code = run->unseen_code,
        .unmet_oracle = metrics_blocker(arena, own, gate->request.mode, gate->request.include_held),
        .seeds = replay ? run->seeds.count : stats->seeds,
        .seeds_run = stats->seeds_replayed,
        .unrun_seeds = run->unrun_seeds,
        .used_its_runs = gate->request.runs && executions >= gate->request.runs,
        .unfinished = unfinished_work(&gate->request, run),
        .triaged = run->triage.finished,
        .books = books_of(run),
        .has_known_findings = standing.known,
        .unchecked = run->triage.blocker};
    if (stats->fuzzed && run->coverage && baseline_find(&gate->baseline, target->name))
        evidence.lost_coverage =
            loss_of_coverage(arena, run->coverage, gate->project->config.max_coverage_loss);
    add_engines(arena, run, &evidence);
    add_sanitizers(arena, run, gate->request.runs, &evidence);
    return evidence;
}

static bool has_nothing_to_replay(const struct target_evidence *evidence) {
    return evidence->replay && !evidence->executions && evidence->seeds_run == evidence->seeds &&
           !evidence->stopped.reason && !evidence->unrun_seeds.reason &&
           !evidence->wrong_code.reason;
}

struct target_result result_of_target_run(struct arena *arena, const struct gate *gate,
                                          const struct target_run *run, struct findings findings,
                                          const struct target_metrics *own) {
    const struct target *target = run->target;
    struct blocker missing = run->build.blocker;
    if (run->absence)
        return (struct target_result){target->name,
                                      target->posture == POSTURE_HELD ? ABSENCE_HELD
                                      : run->in_other_shard           ? ABSENCE_OTHER_SHARD
                                                                      : ABSENCE_NOT_SELECTED,
                                      {run->absence}};
    if (target_run_is_excused(run)) {
        missing.reason = arena_printf(arena, "optional: %s", missing.reason);
        return (struct target_result){target->name, ABSENCE_UNAVAILABLE, missing};
    }
    struct target_evidence evidence =
        evidence_of(arena, gate, run, standing_of_findings(findings, target->name), own);
    if (has_nothing_to_replay(&evidence))
        return (struct target_result){
            target->name, ABSENCE_NO_SEEDS,
            because("it has no seeds to replay", arena_printf(arena, "commit inputs under %s/",
                                                              target_seed_folder(arena, target)))};
    return (struct target_result){target->name, .proofs = proofs_of(arena, &evidence),
                                  .books = evidence.books};
}
