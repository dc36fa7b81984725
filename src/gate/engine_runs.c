#include "gate/engine_runs.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "triage/batch_replay.h"

static const double review_seconds = 2;

void gate_open_triage(struct gate *gate, struct target_run *run, struct inbox *inbox,
                      struct idle_callback idle) {
    triage_open(&run->triage, &gate->finding_store, inbox, &run->build, idle);
    run->triage.seeds = run->seeds;
    run->triage.explains = gate->audit_hook.work != NULL;
    if (run->on_base)
        triage_compare_with(&run->triage, run->on_base, gate->base.project.root);
}

static void feed_engines(const struct target_run *run, const struct engine_run *except,
                         struct bytes input) {
    FOR_EACH(engine, run->engines)
        if (engine != except && engine->fuzzer && engine->driver->feed)
            engine->driver->feed(engine->fuzzer, input);
}

void engine_runs_return_slow_seeds(struct target_run *run) {
    FOR_EACH(seed, run->triage.slow_seeds)
        feed_engines(run, NULL, *seed);
    run->triage.slow_seeds.count = 0;
}

void engine_run_kept(void *context, struct bytes input) {
    const struct engine_run *engine = context;
    struct target_run *run = engine->run;
    struct arena *arena = &run->triage.arena;
    feed_engines(run, engine, input);
    bool reviewed = engine->driver->reviewed && !target_run_engine(run, &native_driver) &&
                    build_shows_coverage(&run->build);
    if (!reviewed && run->engines.count == 1)
        return;
    const char *path = path_join(arena, run->corpus_folder, digest_sha1(input).hex);
    if (reviewed)
        strings_add(arena, &run->review.waiting, path);
    strings_add(arena, &run->review.fit, path);
}

static void add_stats(struct stats *sum, const struct stats *part) {
    sum->executions += part->executions;
    sum->sanitized_executions += part->sanitized_executions;
    sum->deaths += part->deaths;
    sum->gains += part->gains;
    sum->seconds += part->seconds;
    sum->sanitized_seconds += part->sanitized_seconds;
    sum->corpus += part->corpus - part->inherited;
    sum->inherited = max_count(sum->inherited, part->inherited);
    sum->inherited_replayed = max_count(sum->inherited_replayed, part->inherited_replayed);
    sum->seeds_replayed = max_count(sum->seeds_replayed, part->seeds_replayed);
    sum->behaviours = max_count(sum->behaviours, part->behaviours);
    sum->peak_rss_bytes = max_count(sum->peak_rss_bytes, part->peak_rss_bytes);
    sum->leaks_unchecked |= part->leaks_unchecked;
    /* Each engine counts edges in its own way, so the first nonzero count is used. */
    sum->edges = sum->edges ? sum->edges : part->edges;
    sum->blocker = blocker_or(sum->blocker, part->blocker);
}

void engine_runs_sum(struct target_run *run) {
    struct stats *sum = &run->stats;
    const struct stats *review = &run->review.stats;
    *sum = run->engines.items[0].stats;
    sum->corpus -= sum->inherited;
    for (size_t i = 1; i < run->engines.count; i++) {
        const struct stats *part = &run->engines.items[i].stats;
        add_stats(sum, part);
        sum->finished &= part->finished;
    }
    add_stats(sum, review);
    sum->seeds = max_count(sum->seeds, review->seeds);
    sum->corpus += sum->inherited;
    /* These engines keep inputs for more than their edges, so the probe's count is used. */
    if (run->engines.count == 1 && run->engines.items->driver->reviewed &&
        build_shows_coverage(&run->build))
        sum->behaviours = review->behaviours;
}

static bool review_files(struct target_run *run, struct strings paths, bool to_start_from,
                         double deadline, uint64_t *ran, struct error *error) {
    struct stats *stats = &run->review.stats;
    struct batch_replay batch = {0};
    if (paths.count && !batch_replay_run(&run->triage, paths, AIM_FAULTS, deadline, &batch, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        if (to_start_from && !(batch.marks[i] & MARK_FAULT))
            strings_add(&run->triage.arena, &run->review.fit, paths.items[i]);
        stats->behaviours += batch.marks[i] & MARK_NOVEL && build_shows_coverage(&run->build);
    }
    *ran = batch.ran;
    /* The probe's counts include all its earlier trials. */
    stats->executions = max_count(stats->executions, batch.stats.executions);
    stats->sanitized_executions =
        max_count(stats->sanitized_executions, batch.stats.sanitized_executions);
    stats->gains = stats->edges = max_count(stats->edges, batch.stats.edges);
    stats->leaks_unchecked |= batch.stats.leaks_unchecked;
    run->review.next = now() + review_seconds;
    return true;
}

bool review_start(struct target_run *run, double deadline, double corpus_seconds,
                  struct error *error) {
    struct stats *stats = &run->review.stats;
    struct strings corpus = {0};
    stats->seeds = run->seeds.count;
    bool ok = !corpus_seconds || corpus_inherited(&run->triage.arena, run->corpus_folder,
                                                  run->build.corpus, &corpus, error);
    stats->corpus = stats->inherited = corpus.count;
    ok = ok && review_files(run, run->seeds, true, deadline, &stats->seeds_replayed, error) &&
         review_files(run, corpus, true, fmin(deadline, now() + corpus_seconds),
                      &stats->inherited_replayed, error);
    run->review.due = false;
    run->review.next = 0;
    return ok;
}

bool review_kept(struct target_run *run, double deadline, struct error *error) {
    struct strings paths = run->review.waiting;
    run->review.waiting = (struct strings){0};
    return review_files(run, paths, false, deadline, &(uint64_t){0}, error);
}
