#include "gate/upkeep.h"

#include "base/events.h"
#include "base/files.h"
#include "base/lock.h"
#include "triage/sweep.h"

/* Two commands that chose different files to keep could together remove all. */
static int lock_corpus(struct ledger *ledger, const struct target *target, double deadline,
                       struct upkeep *upkeep) {
    struct project *project = ledger->project;
    int lock = lock_take(
        arena_printf(&project->arena, "%s/corpus-%s.lock", project->state, target->name), deadline);
    *upkeep = (struct upkeep){.locked_out = lock == LOCK_HELD};
    if (upkeep->locked_out)
        upkeep->obstacle =
            (struct obstacle){"another command is working on this corpus, so all files are kept",
                              "try again when that has ended"};
    return lock;
}

static bool mark_needless(struct ledger *ledger, const struct build *build, struct corpus *corpus,
                          double deadline, struct upkeep *upkeep, struct error *error) {
    struct arena *lasting = &ledger->project->arena;
    struct triage triage;
    struct strings paths = {0};
    struct sweep sweep;
    if (!build_shows_coverage(build)) {
        upkeep->obstacle = (struct obstacle){
            arena_printf(lasting,
                         "all files are kept: which of them add coverage is not known, because %s",
                         build->engine_reason),
            "`fuzzgate corpus prune` bounds a corpus by size, count or age"};
        return true;
    }
    triage_open(&triage, ledger, NULL, build, (struct pastime){0});
    for (size_t i = 0; i < corpus->count; i++)
        if (!corpus->items[i].removed)
            strings_add(&triage.arena, &paths, corpus->items[i].path);
    bool ok = sweep_files(&triage, paths, AIM_COVERAGE, deadline, &sweep, error);
    for (size_t i = 0, at = 0; ok && sweep.edges && i < corpus->count; i++)
        corpus->items[i].needless = !corpus->items[i].removed && sweep.marks[at++] == MARK_RAN;
    triage_finish(&triage);
    upkeep->edges = sweep.edges;
    if (triage.obstacle.reason)
        upkeep->obstacle =
            (struct obstacle){arena_printf(lasting, "%s", triage.obstacle.reason),
                              arena_printf(lasting, "%s", triage.obstacle.fix), NULL};
    else if (sweep.ran < paths.count)
        upkeep->obstacle = (struct obstacle){
            arena_printf(lasting, "only %zu of %zu files were run; the rest are kept", sweep.ran,
                         paths.count),
            "give it more time with --time", NULL};
    triage_close(&triage);
    return ok;
}

bool upkeep_minimize(struct ledger *ledger, const struct build *build, double deadline,
                     struct upkeep *upkeep, struct error *error) {
    struct arena arena = {0};
    struct corpus corpus;
    int lock = lock_corpus(ledger, build->target, deadline, upkeep);
    bool ok =
        corpus_list(&arena, project_corpus_folder(ledger->project, build->target), &corpus, error);
    upkeep->before = corpus_total(&corpus);
    if (ok && !upkeep->locked_out)
        ok = mark_needless(ledger, build, &corpus, deadline, upkeep, error) &&
             corpus_remove_needless(&corpus, error);
    upkeep->after = corpus_total(&corpus);
    lock_release(lock);
    arena_release(&arena);
    return ok;
}

bool upkeep_prune(struct ledger *ledger, const struct target *target, const struct build *build,
                  struct retention limits, double deadline, struct upkeep *upkeep,
                  struct error *error) {
    struct arena arena = {0};
    struct corpus corpus;
    *upkeep = (struct upkeep){0};
    if (!limits.max_age && !limits.max_count && !limits.max_size)
        return true;
    int lock = lock_corpus(ledger, target, deadline, upkeep);
    bool ok = corpus_list(&arena, project_corpus_folder(ledger->project, target), &corpus, error);
    upkeep->before = corpus_total(&corpus);
    if (ok && !upkeep->locked_out)
        ok = corpus_remove_old(&corpus, limits, error) &&
             (!build || !corpus_is_crowded(&corpus, limits) ||
              mark_needless(ledger, build, &corpus, deadline, upkeep, error)) &&
             (events_interrupt() || corpus_thin(&corpus, limits, error));
    upkeep->after = corpus_total(&corpus);
    for (size_t i = 0; i < corpus.count; i++)
        upkeep->valuable_removed += corpus.items[i].removed && !corpus.items[i].needless;
    lock_release(lock);
    arena_release(&arena);
    return ok;
}
