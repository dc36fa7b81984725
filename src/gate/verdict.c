#include "gate/verdict.h"

#include "base/events.h"
#include "base/text.h"
#include "gate/figures.h"

#include <inttypes.h>

enum { MAX_NAMED_TARGETS = 4, MAX_NAMED_FUNCTIONS = 6 };

struct standing standing_of(const json_t *findings, const char *target) {
    static const char *const by_gravity[] = {"memory", "undefined",  "race", "abort",
                                             "check",  "divergence", "leak", "oom",
                                             "hang",   "slow",       NULL};
    struct standing standing = {0};
    const json_t *finding;
    JSON_EACH(finding, findings) {
        if (target && !finding_concerns(finding, target))
            continue;
        const char *class = json_text(finding, "class");
        if (json_text_is(finding, "status", "known"))
            standing.known++;
        else if (json_text_is(finding, "status", "flaky"))
            standing.flaky++;
        else if (standing.failing++ == 0 ||
                 text_index(class, by_gravity) < text_index(standing.first_class, by_gravity))
            standing.first_class = class;
    }
    return standing;
}

static struct obstacle because(const char *reason, const char *fix) {
    return (struct obstacle){reason, fix, NULL};
}

static struct obstacle never_read(void) {
    return because("the command never read its input",
                   "put @@ where it takes a file; without that, the input is on its stdin");
}

/* Each engine has to have done its part. */
static struct obstacle lack_in_effort(struct arena *arena, const struct effort *effort,
                                      bool all_known) {
    const struct tally *tally = &effort->tally;
    const struct entrant *entrant = effort->entrant;
    if (!tally->fuzzed ||
        (!entrant->tally.sanitized_executions && build_sanitizers(&entrant->build))) {
        if (all_known)
            return because("every input ended in a known finding", "fix that finding");
        return because(
            entrant->effort_count > 1
                ? arena_printf(arena, "no time was left to fuzz with %s", effort->driver->name)
                : "no time was left to fuzz",
            "give it more time, or run `fuzzgate corpus minimize`");
    }
    if (tally->accepted)
        return (struct obstacle){0};
    return effort->driver == &blind_driver
               ? never_read()
               : because("the harness returned -1 for every input",
                         "give it a seed that it accepts, or mend its set-up");
}

static struct obstacle lack_in_replay(struct arena *arena, const struct entrant *entrant,
                                      struct standing standing) {
    const struct tally *tally = &entrant->tally;
    if (!entrant->seeds.count ||
        (tally->seeds_replayed == entrant->seeds.count && !tally->executions))
        return because("it has no seeds to replay",
                       arena_printf(arena, "commit inputs under %s/, or set `posture: optional`",
                                    target_seed_folder(arena, entrant->target)));
    if (tally->seeds_replayed < entrant->seeds.count)
        return because(arena_printf(arena, "only %" PRIu64 " of %zu seeds were replayed",
                                    tally->seeds_replayed, entrant->seeds.count),
                       "give it more time with --time");
    if (tally->edges || standing.known || entrant->build.variants->engine != ENGINE_NATIVE)
        return (struct obstacle){0};
    if (!build_shows_coverage(&entrant->build))
        return never_read();
    return because("no seed reached instrumented code",
                   "check that the harness accepts its seeds, and that no flag turns coverage off");
}

static struct obstacle lack_in_run(struct arena *arena, const struct entrant *entrant,
                                   struct standing standing) {
    const struct tally *tally = &entrant->tally;
    if (!tally->executions && !(tally->model && tally->finished))
        return because("no time was left to fuzz: it did not reach its first input",
                       "give it more time, or make its set-up quicker");
    if (tally->seeds_replayed < tally->seeds)
        return because(arena_printf(arena,
                                    "no time was left to fuzz: %" PRIu64 " of %" PRIu64
                                    " seeds replayed",
                                    tally->seeds_replayed, tally->seeds),
                       "give it more time, or keep fewer seeds");
    if (entrant->falls_back || (tally->model && (tally->fuzzed || tally->finished)))
        return (struct obstacle){0};
    for (size_t i = 0; i < entrant->effort_count; i++) {
        struct obstacle lack =
            lack_in_effort(arena, &entrant->efforts[i], standing.known && tally->deaths);
        if (lack.reason)
            return lack;
    }
    /* That the program read its inputs is all that blind mutation can show. */
    if (entrant->effort_count == 1 && entrant_has(entrant, &blind_driver))
        return (struct obstacle){0};
    if (!tally->gains)
        return because("it has no coverage instrumentation: no input reached an edge",
                       entrant->target->kind == KIND_BUILD
                           ? "let its build compile with $CC and $CXX"
                           : "remove flags and attributes that turn coverage off, and list the "
                             "code under test in `sources`");
    if (tally->behaviours <= 1 && !entrant->target->allow_constant)
        return because("no input made the harness behave differently",
                       "check that it passes its input to instrumented code and that its set-up "
                       "succeeds; if the code has no branches, set `allow_constant: true`");
    return (struct obstacle){0};
}

static struct obstacle loss_of_coverage(struct arena *arena, const struct gate *gate,
                                        const struct entrant *entrant) {
    const json_t *baseline = json_object_get(entrant->coverage, "baseline"), *name;
    uint64_t lost = json_count(baseline, "lost"), expected = json_count(baseline, "expected");
    struct strings names = {0};
    if (!json_object_get(gate->baseline, entrant->target->name) || !entrant->coverage)
        return (struct obstacle){0};
    if (!baseline)
        return because(arena_printf(arena, "it has a baseline, but no coverage: %s",
                                    json_text(entrant->coverage, "reason")),
                       json_text(entrant->coverage, "fix"));
    if ((double)lost <= gate->project->config.max_coverage_loss * (double)expected)
        return (struct obstacle){0};
    if (json_count(entrant->coverage, "inputs_run") < json_count(entrant->coverage, "inputs"))
        return because("the box ended before its coverage was measured against its baseline",
                       "give it more time, or run `fuzzgate corpus minimize`");
    JSON_EACH(name, json_object_get(baseline, "functions"))
        if (name_index < MAX_NAMED_FUNCTIONS)
            strings_add(arena, &names, json_string_value(name));
    return because(
        arena_printf(
            arena,
            "it lost %" PRIu64 " of the %" PRIu64 " lines that its baseline's %s reached, in %s%s",
            lost, expected, json_text(baseline, "held_to"), strings_join(arena, names, ", "),
            json_array_size(json_object_get(baseline, "functions")) > names.count ? " and more"
                                                                                  : ""),
        "check that the harness's set-up still succeeds; if the loss is meant, run `fuzzgate "
        "coverage --save-baseline`");
}

static struct obstacle too_few_changed_lines(struct arena *arena, const struct gate *gate) {
    const json_t *changed = json_object_get(gate->coverage, "changed");
    double floor = gate->project->config.min_changed_coverage;
    uint64_t covered = json_count(changed, "covered"), total = json_count(changed, "total");
    if (!gate->change.commit || !floor)
        return (struct obstacle){0};
    if ((double)covered + 1e-9 < floor * (double)total)
        return because(arena_printf(arena,
                                    "inputs reached %" PRIu64 " of the %" PRIu64
                                    " changed lines, which is under `min_changed_coverage` of %g%%",
                                    covered, total, 100 * floor),
                       "add a seed or a harness that reaches the others, or give it more time");
    if (!total && !json_is_true(json_object_get(gate->coverage, "complete")))
        return because("`min_changed_coverage` is set, but the changed lines could not be measured",
                       "see the targets' notes");
    return (struct obstacle){0};
}

static struct obstacle interruption(const struct gate *gate) {
    if (events_interrupt())
        return because("the run was interrupted",
                       "run it again; the corpus and the findings so far are kept");
    if (gate->ledger.failed)
        return because(gate->ledger.failure.message, gate->ledger.failure.hint);
    if (!gate->ended)
        return because("the run has not finished", "if it is no longer running, run it again; the "
                                                   "corpus and the findings so far are kept");
    return (struct obstacle){0};
}

static struct obstacle lack_of_evidence(struct arena *arena, const struct gate *gate,
                                        const struct entrant *entrant, struct standing standing,
                                        const json_t *figures) {
    const struct obstacle candidates[] = {
        events_interrupt() ? interruption(gate) : entrant->build.obstacle,
        entrant->tally.obstacle,
        interruption(gate),
        entrant->triage.obstacle,
        gate->cut_short ? because("--fail-fast stopped it early", "run without --fail-fast")
                        : (struct obstacle){0},
        entrant->tally.fuzzed ? loss_of_coverage(arena, gate, entrant) : (struct obstacle){0},
        gate->request.mode == MODE_RUN ? lack_in_run(arena, entrant, standing)
                                       : lack_in_replay(arena, entrant, standing),
        figures_lack(arena, gate, figures),
    };
    for (size_t i = 0; i < LENGTH(candidates); i++)
        if (candidates[i].reason)
            return candidates[i];
    if (entrant->tally.model && (gate->request.episodes || entrant->target->episodes) &&
        !entrant->tally.finished)
        return because("the box ended before the episodes that were asked for",
                       "give it more time, or ask for fewer");
    if (gate->request.runs && !entrant->tally.finished)
        return because("the box ended before the executions that --runs asks for",
                       "give it more time, or ask for fewer");
    return (struct obstacle){0};
}

struct verdict verdict_of_findings(struct arena *arena, const struct config *config,
                                   struct standing standing) {
    if (standing.failing)
        return (struct verdict){"fail",
                                because(arena_printf(arena, "%zu new finding%s", standing.failing,
                                                     plural(standing.failing)),
                                        NULL)};
    if (standing.flaky && config->flaky == FLAKY_INCONCLUSIVE)
        return (struct verdict){
            "inconclusive",
            because(arena_printf(arena, "%zu flaky crash%s: seen, but not reproduced",
                                 standing.flaky, standing.flaky == 1 ? "" : "es"),
                    "read its log; look for use of time, chance or threads; `flaky: warn` lets the "
                    "gate pass")};
    return (struct verdict){0};
}

struct verdict verdict_of_target(struct arena *arena, const struct gate *gate,
                                 const struct entrant *entrant, const json_t *findings,
                                 const json_t *figures) {
    if (entrant->absence)
        return (struct verdict){"not-run", because(entrant->absence, NULL)};
    struct standing standing = standing_of(findings, entrant->target->name);
    if (verdict_of_findings(arena, &gate->project->config, standing).name)
        return verdict_of_findings(arena, &gate->project->config, standing);
    struct obstacle lack = lack_of_evidence(arena, gate, entrant, standing, figures);
    if (lack.reason && entrant->target->posture == POSTURE_OPTIONAL) {
        lack.reason = arena_printf(arena, "optional: %s", lack.reason);
        lack.fix = lack.fix && strstr(lack.fix, "posture: optional") ? NULL : lack.fix;
        return (struct verdict){"not-run", lack};
    }
    if (lack.reason)
        return (struct verdict){"inconclusive", lack};
    return (struct verdict){
        "pass",
        because(standing.known ? arena_printf(arena, "no new findings; %zu known", standing.known)
                               : "no findings",
                NULL)};
}

/* "a, b, c, d and 3 more" */
static const char *name_some(struct arena *arena, const json_t *targets, const char *verdict,
                             const json_t **first, size_t *count) {
    struct strings names = {0};
    const json_t *target;
    *count = 0;
    JSON_EACH(target, targets) {
        if (!json_text_is(target, "verdict", verdict))
            continue;
        *first = *count ? *first : target;
        if ((*count)++ < MAX_NAMED_TARGETS)
            strings_add(arena, &names, json_text(target, "name"));
    }
    const char *list = strings_join(arena, names, ", ");
    return *count > names.count ? arena_printf(arena, "%s and %zu more", list, *count - names.count)
                                : list;
}

struct circumstances circumstances_of(struct arena *arena, const struct gate *gate) {
    return (struct circumstances){gate->skipped, interruption(gate),
                                  too_few_changed_lines(arena, gate)};
}

struct verdict verdict_of_run(struct arena *arena, struct circumstances run, const json_t *targets,
                              const json_t *findings) {
    struct standing standing = standing_of(findings, NULL);
    const json_t *first = NULL;
    size_t count;
    const char *names = name_some(arena, targets, "fail", &first, &count);
    if (standing.failing)
        return (struct verdict){
            "fail", because(arena_printf(arena, "%zu new finding%s in %s", standing.failing,
                                         plural(standing.failing), names),
                            NULL)};
    if (run.unfinished.reason)
        return (struct verdict){"inconclusive", run.unfinished};
    if (run.skipped)
        return (struct verdict){"skipped", because(run.skipped, NULL)};
    names = name_some(arena, targets, "inconclusive", &first, &count);
    if (count)
        return (struct verdict){
            "inconclusive",
            because(count == 1 ? arena_printf(arena, "%s: %s", names, json_text(first, "reason"))
                               : arena_printf(arena, "too little evidence from %s", names),
                    count == 1 ? json_text(first, "fix") : NULL)};
    name_some(arena, targets, "pass", &first, &count);
    if (!count)
        return (struct verdict){
            "inconclusive",
            because("no target was run", "select a target that is neither held nor unable to run")};
    if (run.shortfall.reason)
        return (struct verdict){"inconclusive", run.shortfall};
    return (struct verdict){"pass", because(arena_printf(arena, "no new findings in %zu target%s",
                                                         count, plural(count)),
                                            NULL)};
}
