#include "core/proofs.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

/* With fewer new inputs than this for each seed, the seeds had nearly all of the time. */
static const double least_fuzzed_per_seed = 0.1;

/* A sanitized build may lose this much of its time to known crashes. A few crashes do not count,
 * because one report can take longer than all the inputs of a short run. */
static const double most_lost_share = 0.9;
enum { FEW_CRASHES = 20 };

const char *const proof_names[] = {"right-code", "seen-code", "seeds", "fuzzed", "books", NULL};
const char *const proof_state_names[] = {"lacking", "stand-in", "held", NULL};

static struct proof held(const char *basis) {
    return (struct proof){PROOF_HELD, {basis}};
}

static struct proof stand_in(const char *basis) {
    return (struct proof){PROOF_STAND_IN, {basis}};
}

static struct proof blocked(struct blocker blocker) {
    return (struct proof){PROOF_LACKING, blocker};
}

static struct proof lacking(const char *reason, const char *fix) {
    return blocked((struct blocker){reason, fix});
}

static struct proof never_read(void) {
    return lacking("the command never read its input",
                   "put @@ where it takes a file; without that, the input is on its stdin");
}

static struct proof right_code(const struct target_evidence *evidence) {
    if (!evidence->built)
        return lacking("it was not built", "`fuzzgate build` says why");
    if (evidence->wrong_code.reason)
        return blocked(evidence->wrong_code);
    return evidence->built_elsewhere
               ? stand_in("fuzzgate did not build the program, and ran it as it was given")
               : held("built from this tree, with its assertions on");
}

static struct proof coverage_of(struct arena *arena, const struct target_evidence *evidence) {
    /* An input that crashes leaves no coverage, but its stack shows where it has been. */
    if (evidence->replay && !evidence->edges && evidence->has_known_findings)
        return stand_in("its seeds end in known findings");
    if (evidence->replay && !evidence->edges)
        return lacking("no seed reached instrumented code",
                       "check that the harness accepts its seeds, and that no flag turns coverage "
                       "off");
    if (!evidence->edges)
        return lacking("it has no coverage instrumentation: no input reached an edge",
                       evidence->built_by_script
                           ? "let its build compile with $CC and $CXX"
                           : "remove flags and attributes that turn coverage off, and list the "
                             "code under test in `sources`");
    /* Crashing on a few inputs and not on the rest is a difference that leaves no coverage. */
    bool some_crash =
        evidence->has_known_findings && evidence->books.observed < evidence->executions / 10;
    if (!evidence->replay && evidence->behaviours + some_crash <= 1 && !evidence->allow_constant)
        return lacking("no input made the harness behave differently",
                       "check that it passes its input to instrumented code and that its set-up "
                       "succeeds; if the code has no branches, set `allow_constant: true`");
    return held(arena_printf(arena, "inputs reached %" PRIu64 " edge%s", evidence->edges,
                             plural(evidence->edges)));
}

static struct proof feedback_of(struct arena *arena, const struct target_evidence *evidence) {
    switch (evidence->feedback) {
    case FEEDBACK_READS:
        return evidence->replay && !evidence->edges && !evidence->has_known_findings
                   ? never_read()
                   : stand_in("no coverage; every program of the command started, it read its "
                              "inputs, and it took at least one");
    case FEEDBACK_EXECUTIONS:
        return stand_in("no coverage; its own engine ran each seed");
    case FEEDBACK_STEPS:
        return stand_in("no coverage is reported; the implementations answered the model's steps");
    case FEEDBACK_CASES:
        return stand_in("no coverage; the property test counted its cases");
    default:
        return coverage_of(arena, evidence);
    }
}

static struct proof seen_code(struct arena *arena, const struct target_evidence *evidence) {
    if (!evidence->executions)
        return lacking("no input ran", "give it more time, or make its set-up quicker");
    if (evidence->lost_coverage.reason)
        return blocked(evidence->lost_coverage);
    /* This reason comes first because it names the library. */
    if (evidence->unseen_code.reason)
        return blocked(evidence->unseen_code);
    struct proof proof = feedback_of(arena, evidence);
    if (proof.state == PROOF_LACKING)
        return proof;
    if (evidence->unmet_oracle.reason)
        return blocked(evidence->unmet_oracle);
    if (evidence->leaks_unchecked)
        return lacking("leaks were not checked: the leak checker needs ptrace, which is not "
                       "available here",
                       "allow ptrace, and run under no debugger or tracer; or set `leaks: false`");
    return proof;
}

static struct proof seeds(struct arena *arena, const struct target_evidence *evidence) {
    uint64_t all = evidence->seeds, run = evidence->seeds_run;
    if (evidence->unrun_seeds.reason)
        return blocked(evidence->unrun_seeds);
    if (run < all && evidence->replay)
        return lacking(
            arena_printf(arena, "only %" PRIu64 " of %" PRIu64 " seeds were replayed", run, all),
            "give it more time with --time");
    if (run < all)
        return lacking(arena_printf(arena,
                                    "no time was left to fuzz: %" PRIu64 " of %" PRIu64
                                    " seeds replayed",
                                    run, all),
                       "give it more time, or keep fewer seeds");
    if (!evidence->executions)
        return lacking("no input ran", "give it more time, or make its set-up quicker");
    return held(all ? arena_printf(arena, "%" PRIu64 " of %" PRIu64 " ran", run, all)
                    : "it has none");
}

static struct proof out_of_time(struct arena *arena, const struct target_evidence *evidence,
                                const char *how) {
    if (evidence->has_known_findings && evidence->books.observed >= FEW_CRASHES)
        return lacking("every input ended in a known finding", "fix that finding");
    if (evidence->used_its_runs)
        return lacking(arena_printf(arena, "no execution was left to fuzz%s", how), "raise --runs");
    return lacking(arena_printf(arena, "no time was left to fuzz%s", how),
                   "give it more time, or run `fuzzgate corpus minimize`");
}

static struct proof fuzzed(struct arena *arena, const struct target_evidence *evidence) {
    uint64_t inputs = 0;
    if (evidence->replay)
        return stand_in("a replay runs the seeds, and no new input");
    FOR_EACH(engine, evidence->engines) {
        if (!engine->fuzzed)
            return out_of_time(
                arena, evidence,
                evidence->engines.count > 1 ? arena_printf(arena, " with %s", engine->name) : "");
        if (!engine->accepted)
            return engine->blind ? never_read()
                                 : lacking("the harness returned -1 for every input",
                                           "give it a seed that it accepts, or fix its set-up");
        inputs += engine->fuzzed;
    }
    if (!inputs || (double)inputs < least_fuzzed_per_seed * (double)evidence->seeds)
        return out_of_time(arena, evidence, "");
    FOR_EACH(build, evidence->sanitizers) {
        if (!build->fuzzed)
            return out_of_time(arena, evidence,
                               arena_printf(arena, " under the %s sanitizer", build->name));
        if (evidence->books.observed >= FEW_CRASHES &&
            build->lost_seconds > most_lost_share * build->seconds)
            return lacking(arena_printf(arena,
                                        "the %s build spent nearly all of its time restarting "
                                        "after crashes, and ran only %" PRIu64 " new input%s",
                                        build->name, build->fuzzed, plural(build->fuzzed)),
                           "fix the finding that most inputs end in");
    }
    if (evidence->unfinished.reason)
        return blocked(evidence->unfinished);
    return held(arena_printf(arena, "%s new input%s ran%s", label_count(inputs).text,
                             plural(inputs),
                             evidence->sanitizers.count ? ", some under each sanitizer" : ""));
}

static struct proof books(struct arena *arena, const struct target_evidence *evidence) {
    uint64_t observed = evidence->books.observed,
             unchecked = evidence->books.counts[DISPOSITION_UNCHECKED];
    if (evidence->unchecked.reason)
        return blocked(evidence->unchecked);
    if (!evidence->triaged)
        return lacking("its crashes have not been looked at", "run it again");
    if (unchecked)
        return lacking(arena_printf(arena, "the box ended before %" PRIu64 " crash%s checked",
                                    unchecked, unchecked == 1 ? " was" : "es were"),
                       "give it more time; the next run starts with what was left");
    if (!books_balance(evidence->books))
        return lacking(arena_printf(arena,
                                    "the dispositions of its %" PRIu64 " crashes do not add up",
                                    observed),
                       "run it again, and report this to fuzzgate's maintainers");
    return held(observed ? arena_printf(arena, "%" PRIu64 " crash%s, each accounted for", observed,
                                        observed == 1 ? "" : "es")
                         : "nothing crashed");
}

struct proofs proofs_of(struct arena *arena, const struct target_evidence *evidence) {
    struct proofs proofs = {{[PROOF_RIGHT_CODE] = right_code(evidence),
                             [PROOF_SEEN_CODE] = seen_code(arena, evidence),
                             [PROOF_SEEDS] = seeds(arena, evidence),
                             [PROOF_FUZZED] = fuzzed(arena, evidence),
                             [PROOF_BOOKS] = books(arena, evidence)}};
    /* What stopped the target is also why it lacks any other proof. */
    for (size_t i = 0; evidence->stopped.reason && i < PROOF_COUNT; i++)
        if (i == PROOF_FUZZED || proofs.of[i].state == PROOF_LACKING)
            proofs.of[i] = blocked(evidence->stopped);
    return proofs;
}

const struct proof *proofs_first_lacking(const struct proofs *proofs) {
    static const enum proof_name order[PROOF_COUNT] = {PROOF_RIGHT_CODE, PROOF_BOOKS, PROOF_SEEDS,
                                                       PROOF_FUZZED, PROOF_SEEN_CODE};
    for (size_t i = 0; i < PROOF_COUNT; i++)
        if (proofs->of[order[i]].state == PROOF_LACKING)
            return &proofs->of[order[i]];
    return NULL;
}

static bool is_weaker(const struct proof *a, const struct proof *b) {
    if (a->state != b->state)
        return a->state < b->state;
    return strcmp(or_empty(a->why.reason), or_empty(b->why.reason)) < 0;
}

struct proofs proofs_join(struct proofs a, struct proofs b) {
    for (size_t i = 0; i < PROOF_COUNT; i++)
        if (is_weaker(&b.of[i], &a.of[i]))
            a.of[i] = b.of[i];
    return a;
}
