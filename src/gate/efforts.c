#include "gate/efforts.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "triage/sweep.h"

static const double review_seconds = 2;

bool effort_report(void *context, const struct incident *incident) {
    const struct effort *effort = context;
    return triage_accept(&effort->entrant->triage, incident);
}

void effort_kept(void *context, struct bytes input) {
    const struct effort *effort = context;
    struct entrant *entrant = effort->entrant;
    struct arena *arena = &entrant->triage.arena;
    for (struct effort *other = entrant->efforts; other < entrant->efforts + entrant->effort_count;
         other++)
        if (other != effort && other->fuzzer && other->driver->feed)
            other->driver->feed(other->fuzzer, input);
    bool reviewed = effort->driver->reviewed && !entrant_has(entrant, &native_driver) &&
                    build_shows_coverage(&entrant->build);
    if (!reviewed && entrant->effort_count == 1)
        return;
    const char *path = path_join(arena, entrant->corpus_folder, digest_sha1(input).hex);
    if (reviewed)
        strings_add(arena, &entrant->review.waiting, path);
    strings_add(arena, &entrant->review.fit, path);
}

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void add_tally(struct tally *sum, const struct tally *part) {
    sum->executions += part->executions;
    sum->sanitized_executions += part->sanitized_executions;
    sum->deaths += part->deaths;
    sum->gains += part->gains;
    sum->seconds += part->seconds;
    sum->sanitized_seconds += part->sanitized_seconds;
    sum->corpus += part->corpus - part->inherited;
    sum->inherited = most(sum->inherited, part->inherited);
    sum->inherited_replayed = most(sum->inherited_replayed, part->inherited_replayed);
    sum->seeds_replayed = most(sum->seeds_replayed, part->seeds_replayed);
    sum->behaviours = most(sum->behaviours, part->behaviours);
    sum->peak_rss_bytes = most(sum->peak_rss_bytes, part->peak_rss_bytes);
    sum->leaks_unchecked |= part->leaks_unchecked;
    /* Each engine counts edges in its own way, so the first to have any speaks. */
    sum->edges = sum->edges ? sum->edges : part->edges;
    if (!sum->obstacle.reason)
        sum->obstacle = part->obstacle;
}

void efforts_sum(struct entrant *entrant) {
    struct tally *sum = &entrant->tally;
    const struct tally *review = &entrant->review.tally;
    *sum = entrant->efforts[0].tally;
    sum->corpus -= sum->inherited;
    for (size_t i = 1; i < entrant->effort_count; i++) {
        const struct tally *part = &entrant->efforts[i].tally;
        add_tally(sum, part);
        sum->finished &= part->finished;
    }
    add_tally(sum, review);
    sum->seeds = most(sum->seeds, review->seeds);
    sum->corpus += sum->inherited;
    /* These engines keep inputs for more than their edges, so the probe's count is the judge. */
    if (entrant->effort_count == 1 && entrant->efforts[0].driver->reviewed &&
        build_shows_coverage(&entrant->build))
        sum->behaviours = review->behaviours;
}

static bool run(struct entrant *entrant, struct strings paths, bool to_start_from, double deadline,
                uint64_t *ran, struct error *error) {
    struct review *review = &entrant->review;
    struct sweep sweep = {0};
    if (paths.count && !sweep_files(&entrant->triage, paths, AIM_FAULTS, deadline, &sweep, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        if (to_start_from && !(sweep.marks[i] & MARK_FAULT))
            strings_add(&entrant->triage.arena, &review->fit, paths.items[i]);
        review->tally.behaviours +=
            sweep.marks[i] & MARK_NOVEL && build_shows_coverage(&entrant->build);
    }
    *ran = sweep.ran;
    review->tally.executions = most(review->tally.executions, sweep.executions);
    review->tally.sanitized_executions =
        most(review->tally.sanitized_executions, sweep.sanitized_executions);
    review->tally.edges = most(review->tally.edges, sweep.edges);
    review->tally.gains = review->tally.edges;
    review->tally.leaks_unchecked |= sweep.leaks_unchecked;
    review->next = now() + review_seconds;
    return true;
}

bool review_start(struct entrant *entrant, double deadline, double corpus_seconds,
                  struct error *error) {
    struct tally *tally = &entrant->review.tally;
    struct strings corpus = {0};
    tally->seeds = entrant->seeds.count;
    bool ok = corpus_inherited(&entrant->triage.arena, entrant->corpus_folder,
                               entrant->build.corpus, &corpus, error);
    tally->corpus = tally->inherited = corpus.count;
    ok = ok && run(entrant, entrant->seeds, true, deadline, &tally->seeds_replayed, error) &&
         run(entrant, corpus, true, earlier(deadline, now() + corpus_seconds),
             &tally->inherited_replayed, error);
    entrant->review.due = false;
    entrant->review.next = 0;
    return ok;
}

bool review_kept(struct entrant *entrant, double deadline, struct error *error) {
    struct strings paths = entrant->review.waiting;
    entrant->review.waiting = (struct strings){0};
    return run(entrant, paths, false, deadline, &(uint64_t){0}, error);
}
