#include "core/verdict.h"

#include "base/text.h"

const char *const verdict_names[] = {"inconclusive", "pass", "fail", "not-run", "skipped", NULL};
const char *const absence_names[] = {
    "", "other-shard", "not-selected", "held", "unavailable", "no-seeds", NULL};

struct standing standing_of_findings(struct findings findings, const char *target) {
    struct standing standing = {.gravest = CLASS_UNKNOWN};
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = findings.items[i];
        if (target && !strings_contain(finding->targets, target))
            continue;
        if (finding->status == FINDING_KNOWN) {
            standing.known++;
        } else if (finding->status == FINDING_FLAKY) {
            standing.flaky++;
        } else {
            standing.failing++;
            standing.gravest =
                finding->class < standing.gravest ? finding->class : standing.gravest;
        }
    }
    return standing;
}

static struct verdict because(enum verdict_name name, const char *reason, const char *fix) {
    return (struct verdict){name, {reason, fix}};
}

struct verdict verdict_for_target(struct arena *arena, const struct target_result *target,
                                  struct findings findings, struct verdict_policy policy) {
    struct standing standing = standing_of_findings(findings, target->name);
    if (standing.failing)
        return because(
            VERDICT_FAIL,
            arena_printf(arena, "%zu new finding%s", standing.failing, plural(standing.failing)),
            NULL);
    if (standing.flaky && !policy.flaky_passes)
        return because(VERDICT_INCONCLUSIVE,
                       arena_printf(arena, "%zu flaky crash%s: seen, but not reproduced",
                                    standing.flaky, standing.flaky == 1 ? "" : "es"),
                       "read its log; look for use of time, chance or threads; `flaky: warn` lets "
                       "the gate pass");
    if (target->absence)
        return (struct verdict){VERDICT_NOT_RUN, target->why_absent};
    const struct proof *lacking = proofs_first_lacking(&target->proofs);
    if (lacking)
        return (struct verdict){VERDICT_INCONCLUSIVE, lacking->why};
    return because(VERDICT_PASS,
                   standing.known
                       ? arena_printf(arena, "no new findings; %zu known", standing.known)
                       : "no findings",
                   NULL);
}

static const char *name_some(struct arena *arena, struct strings names) {
    strings_sort(&names);
    return name_a_few(arena, names);
}

struct verdict verdict_for_run(struct arena *arena, struct circumstances run,
                               struct target_results targets, struct findings findings,
                               struct verdict_policy policy) {
    struct strings with[VERDICT_SKIPPED] = {0}, seedless = {0};
    struct blocker lack = {0};
    FOR_EACH(one, targets) {
        struct verdict verdict = verdict_for_target(arena, one, findings, policy);
        strings_add(arena, &with[verdict.name], one->name);
        if (verdict.name == VERDICT_INCONCLUSIVE)
            lack = verdict.why;
        if (one->absence == ABSENCE_NO_SEEDS)
            strings_add(arena, &seedless, one->name);
    }
    size_t failing = standing_of_findings(findings, NULL).failing,
           passed = with[VERDICT_PASS].count;
    struct strings lacking = with[VERDICT_INCONCLUSIVE];
    if (failing)
        return because(VERDICT_FAIL,
                       arena_printf(arena, "%zu new finding%s in %s", failing, plural(failing),
                                    name_some(arena, with[VERDICT_FAIL])),
                       NULL);
    if (run.unfinished.reason)
        return (struct verdict){VERDICT_INCONCLUSIVE, run.unfinished};
    if (run.skipped)
        return because(VERDICT_SKIPPED, run.skipped, NULL);
    if (lacking.count == 1)
        return because(VERDICT_INCONCLUSIVE,
                       arena_printf(arena, "%s: %s", *lacking.items, lack.reason), lack.fix);
    if (lacking.count)
        return because(
            VERDICT_INCONCLUSIVE,
            arena_printf(arena, "too little evidence from %s", name_some(arena, lacking)), NULL);
    if (run.shortfall.reason)
        return (struct verdict){VERDICT_INCONCLUSIVE, run.shortfall};
    if (!passed && seedless.count)
        return because(VERDICT_INCONCLUSIVE, "there are no seeds to replay",
                       "commit inputs under fuzz/seeds/<target>/, or promote a finding");
    if (!passed)
        return because(VERDICT_INCONCLUSIVE, "no target was run",
                       "select a target that is neither held nor unable to run");
    return because(VERDICT_PASS,
                   arena_printf(arena, "no new findings in %zu target%s%s%s", passed,
                                plural(passed), seedless.count ? "; no seeds to replay in " : "",
                                name_some(arena, seedless)),
                   NULL);
}

struct target_result target_result_join(struct target_result a, struct target_result b,
                                        enum order order, bool complete) {
    struct target_result joined = a;
    if (order == ORDER_IN_TURN)
        joined = complete ? b : a;
    else if (!a.absence && !b.absence)
        joined.proofs = proofs_join(a.proofs, b.proofs);
    else if (!b.absence || (a.absence && b.absence > a.absence))
        joined = b;
    joined.books = books_add(a.books, b.books);
    return joined;
}
