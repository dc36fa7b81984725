#include "gate/maintenance.h"

#include "base/files.h"
#include "corpus/packs.h"
#include "corpus/reach.h"
#include "corpus/removed.h"
#include "coverage/seen.h"
#include "os/events.h"
#include "os/lock.h"
#include "triage/batch_replay.h"

#include <inttypes.h>
#include <sys/stat.h>

/* A batch replay that runs out of time tells nothing of its last batch, so the first ones are
 * small. The largest still runs in one process. */
enum { BATCH_GROWTH = 8, BATCH_MAX_FILES = 8000, BATCH_MAX_BYTES = 1 << 22 };

/* What the run before has shown about the build. */
enum run_evidence { NO_RUN, DOUBTFUL_RUN, SOUND_RUN };

/* One request as it is carried out. */
struct maintenance_job {
    struct finding_store *store;
    struct arena *lasting; /* the project's */
    struct maintenance_request request;
    enum run_evidence run;
    const char *folder;
    struct corpus corpus;

    /* The measurement, which marks the files `needless` that add nothing to those before them. */
    struct triage triage;
    struct strings paths;      /* of all that it has been asked to run */
    struct batch_replay batch; /* the last one; its stats include all before it */
    uint64_t ran, faults, behaviours;
    bool incomplete;
};

/* Two commands that chose different files to keep could together remove all. */
static const char *lock_path(struct project *project, const struct target *target) {
    return arena_printf(&project->arena, "%s/corpus-%s.lock", project->state, target->name);
}

/* Removing by age needs no measurement, unless the run before lacked a proof. */
static bool needs_batch(const struct corpus *corpus, struct maintenance_request request,
                        enum run_evidence run) {
    return corpus->count && (request.minimize || corpus_is_crowded(corpus, request.limits) ||
                             (run == DOUBTFUL_RUN && corpus->items[corpus->count - 1].leaving));
}

static bool list(struct arena *arena, const char *folder, struct retention limits,
                 struct corpus *corpus, struct error *error) {
    bool ok = corpus_list(arena, folder, corpus, error);
    corpus_choose_old(corpus, limits);
    return ok;
}

bool maintenance_needs_build(struct project *project, struct maintenance_request request) {
    SCOPED(arena) arena = {0};
    struct corpus corpus;
    bool needs = !list(&arena, project_corpus_folder(project, request.target), request.limits,
                       &corpus, &(struct error){0}) ||
                 needs_batch(&corpus, request, NO_RUN);
    return needs;
}

/* `edges`, with the size of the program that reached them. */
static struct corpus_reach reach_of(const struct build *build, uint64_t edges) {
    struct stat status;
    for (const struct variant *one = build->variants; one < build->variants + build->variant_count;
         one++)
        if (one->roles & ROLE_EXPLORE && one->binary && stat(one->binary, &status) == 0)
            return (struct corpus_reach){edges, (uint64_t)status.st_size};
    return (struct corpus_reach){edges};
}

static size_t end_of_batch(const struct corpus *corpus, size_t first) {
    size_t end = first, most = first * BATCH_GROWTH + 1;
    for (uint64_t bytes = 0; end < corpus->count && end - first < most &&
                             end - first < BATCH_MAX_FILES && bytes < BATCH_MAX_BYTES;
         end++)
        bytes += corpus->items[end].size;
    return end;
}

/* The first input of a process also takes the edges of a setup that runs once, and would pass for a
 * new behaviour. So each batch starts with the last file of the one before, which is not counted.
 */
static bool run_corpus(struct maintenance_job *job, struct error *error) {
    size_t overlap = 0;
    for (size_t first = 0, end; first < job->corpus.count && job->ran == first; first = end) {
        end = end_of_batch(&job->corpus, first);
        struct strings paths = {job->paths.items + first - overlap, end - first + overlap};
        if (!batch_replay_run(&job->triage, paths, AIM_COVERAGE, job->request.deadline, &job->batch,
                              error))
            return false;
        const uint8_t *marks = job->batch.marks + overlap;
        for (size_t i = 0; i < end - first; i++) {
            job->ran += (marks[i] & MARK_RAN) != 0;
            job->faults += (marks[i] & MARK_FAULT) != 0;
            job->behaviours += marks[i] == (MARK_RAN | MARK_NOVEL);
            job->corpus.items[first + i].needless = marks[i] == MARK_RAN;
        }
        overlap = !(marks[end - first - 1] & MARK_FAULT);
    }
    return true;
}

/* A run also starts from these, so its edges and behaviours may be theirs. */
static bool run_seeds(struct maintenance_job *job, struct error *error) {
    struct arena *arena = &job->triage.arena;
    const struct build *build = job->request.build;
    struct strings seeds = {0};
    uint64_t edges = job->batch.stats.edges;
    bool ok = project_seed_files(arena, build->target, &seeds, error);
    FOR_EACH(folder, build->corpus)
        ok = ok && folder_files(arena, *folder, &seeds, error);
    strings_extend(arena, &job->paths, seeds);
    ok = ok && (!seeds.count || batch_replay_run(&job->triage, seeds, AIM_COVERAGE,
                                                 job->request.deadline, &job->batch, error));
    job->behaviours += job->batch.stats.edges > edges;
    return ok;
}

static struct blocker lost_coverage(const struct maintenance_job *job) {
    struct corpus_reach recorded = corpus_reach_load(job->folder),
                        present = reach_of(job->request.build, job->batch.stats.edges);
    if (job->request.accept_loss || !corpus_reach_collapsed(recorded, present))
        return (struct blocker){0};
    return (struct blocker){arena_printf(job->lasting,
                                         "the corpus reaches %" PRIu64
                                         " edges, and has reached %" PRIu64 " before",
                                         present.edges, recorded.edges),
                            "check that the harness's set-up still succeeds; if the loss is meant, "
                            "run `fuzzgate corpus minimize --accept-loss`"};
}

/* Why the measurement lacks the proofs of a pass. `unseen` is the judgement of the code that ran.
 * After a sound run, the files that the time allowed are enough: the others are not needless. */
static struct blocker judge(const struct maintenance_job *job, struct blocker unseen) {
    const struct stats *stats = &job->batch.stats;
    size_t files = job->corpus.count;
    if (job->triage.blocker.reason)
        return job->triage.blocker;
    if (job->run == SOUND_RUN && job->incomplete && stats->edges)
        return (struct blocker){0};
    if (job->incomplete)
        return (struct blocker){
            arena_printf(job->lasting, "only %" PRIu64 " of %zu files were run", job->ran, files),
            "run `fuzzgate corpus minimize` or `prune` with more --time"};
    if (2 * job->faults > files)
        return (struct blocker){arena_printf(job->lasting,
                                             "%" PRIu64 " of %zu files end in a finding",
                                             job->faults, files),
                                "fix that finding, or the harness's set-up"};
    struct target_evidence evidence = {
        .replay = !stats->edges, /* for its wording: no given input reached an edge */
        .built = true,
        .feedback = FEEDBACK_COVERAGE,
        .executions = stats->executions,
        .edges = stats->edges,
        .behaviours = job->behaviours,
        .allow_constant = job->request.build->target->allow_constant,
        .lost_coverage = lost_coverage(job),
        .unseen_code = unseen};
    struct proof seen = proofs_of(job->lasting, &evidence).of[PROOF_SEEN_CODE];
    return seen.state == PROOF_LACKING ? seen.why : (struct blocker){0};
}

/* Sets `*blocker` if nothing may be removed on the strength of the measurement. */
static bool replay_corpus(struct maintenance_job *job, struct blocker *blocker,
                          struct error *error) {
    struct blocker unseen = {0};
    triage_open(&job->triage, job->store, NULL, job->request.build, (struct idle_callback){0});
    FOR_EACH(file, job->corpus)
        strings_add(&job->triage.arena, &job->paths, file->path);
    bool ok = run_corpus(job, error);
    job->incomplete = job->ran < job->corpus.count;
    if (ok && !job->incomplete && judge(job, unseen).reason)
        ok = run_seeds(job, error);
    triage_finish(&job->triage);
    if (ok && !job->incomplete && job->batch.stats.edges && job->run != SOUND_RUN)
        unseen =
            seen_code_lack(job->lasting, job->request.build, job->paths, job->request.deadline);
    struct blocker lack = judge(job, unseen);
    *blocker = (struct blocker){arena_text(job->lasting, lack.reason),
                                arena_text(job->lasting, or_empty(lack.fix))};
    triage_close(&job->triage);
    return ok;
}

/* Where no build shows coverage, nothing is measured and limits go by age. */
static bool measure(struct maintenance_job *job, struct blocker *blocker, struct error *error) {
    const struct build *build = job->request.build;
    if (!build)
        *blocker = (struct blocker){"the corpus grew while it was looked at", "try again"};
    else if (build->blocker.reason)
        *blocker = build->blocker;
    else if (build_shows_coverage(build))
        return replay_corpus(job, blocker, error);
    else if (job->request.minimize)
        *blocker = (struct blocker){
            arena_printf(job->lasting, "which of them add coverage is not known, because %s",
                         build->engine_reason),
            "`fuzzgate corpus prune` bounds a corpus by size, count or age"};
    return true;
}

static struct blocker refusal(struct arena *arena, struct blocker why) {
    why.reason = arena_printf(arena, "all files are kept: %s", why.reason);
    return why;
}

static bool shrink(struct maintenance_job *job, struct maintenance *result, struct error *error) {
    struct corpus *corpus = &job->corpus;
    struct blocker blocker = {0};
    if (needs_batch(corpus, job->request, job->run) && !measure(job, &blocker, error))
        return false;
    if (events_interrupt())
        blocker = (struct blocker){"it was interrupted", "run it again"};
    if (blocker.reason) {
        result->blocker = refusal(job->lasting, blocker);
        return true;
    }
    result->edges = job->incomplete ? 0 : job->batch.stats.edges;
    /* The sample of the record has to be of files that stay, so it is taken again afterwards. */
    struct corpus_reach reach = result->edges ? reach_of(job->request.build, result->edges)
                                              : corpus_reach_load(job->folder);
    FOR_EACH(file, *corpus)
        file->leaving |= job->request.minimize && file->needless;
    corpus_choose_surplus(corpus, job->request.limits, job->incomplete);
    if (corpus_is_crowded(corpus, job->request.limits))
        result->blocker = (struct blocker){
            "the corpus is still past its limits: there was no time to measure all of it",
            "run `fuzzgate corpus prune`"};
    bool ok = removed_take(job->folder, corpus, error), removed = false;
    FOR_EACH(file, *corpus) {
        removed |= file->removed;
        result->valuable_removed += file->removed && !file->needless;
    }
    if (result->valuable_removed)
        corpus_reach_forget(job->folder);
    return ok && (result->valuable_removed || !(removed || result->edges) ||
                  corpus_reach_save(job->folder, reach, error));
}

static bool apply(struct finding_store *store, struct maintenance_request request,
                  enum run_evidence run, struct maintenance *result, struct error *error) {
    struct project *project = store->project;
    struct maintenance_job job = {store, &project->arena, request, run,
                                  project_corpus_folder(project, request.target)};
    SCOPED(arena) arena = {0};
    struct lock lock = {0};
    bool ok =
        (lock_acquire_by(&lock, lock_path(project, request.target), request.deadline, error) ||
         lock.busy) &&
        list(&arena, job.folder, request.limits, &job.corpus, error);
    result->before = corpus_total(&job.corpus);
    if (lock.busy)
        result->blocker =
            refusal(job.lasting, (struct blocker){"another command is working on this corpus",
                                                  "try again when that has ended"});
    else
        ok = ok && shrink(&job, result, error);
    result->after = corpus_total(&job.corpus);
    lock_close(&lock);
    return ok;
}

bool maintenance_apply(struct finding_store *store, struct maintenance_request request,
                       struct maintenance *result, struct error *error) {
    *result = (struct maintenance){0};
    bool ok = apply(store, request, NO_RUN, result, error);
    removed_expire(store->project->state, request.deadline);
    return ok;
}

bool maintenance_after_run(struct finding_store *store, struct maintenance_request request,
                           const struct proofs *proofs, uint64_t edges, struct maintenance *result,
                           struct error *error) {
    const char *folder = project_corpus_folder(store->project, request.target);
    const struct proof *code = &proofs->of[PROOF_RIGHT_CODE];
    code = code->state == PROOF_LACKING ? code : &proofs->of[PROOF_SEEN_CODE];
    struct corpus_reach recorded = corpus_reach_load(folder),
                        reach = reach_of(request.build, edges);
    bool sound =
        !proofs_first_lacking(proofs) && !(edges && corpus_reach_collapsed(recorded, reach));
    bool differs =
        edges > recorded.edges || (edges && reach.program_bytes != recorded.program_bytes);
    *result = (struct maintenance){0};
    bool ok = !sound || !differs || corpus_reach_save(folder, reach, error);
    if (retention_has_limits(request.limits) && code->state == PROOF_LACKING)
        result->blocker = refusal(&store->project->arena, code->why);
    else if (retention_has_limits(request.limits))
        ok = ok && apply(store, request, sound ? SOUND_RUN : DOUBTFUL_RUN, result, error);
    removed_expire(store->project->state, request.deadline);
    return ok;
}

bool maintenance_restore(struct project *project, const struct target *target, uint64_t *restored,
                         struct error *error) {
    struct lock lock = {0};
    *restored = 0;
    bool ok = lock_acquire(&lock, lock_path(project, target), error) &&
              removed_restore(project_corpus_folder(project, target), restored, error);
    if (*restored)
        packs_forget(project->state, target->name);
    lock_close(&lock);
    return ok;
}
