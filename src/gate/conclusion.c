#include "gate/conclusion.h"

#include "base/text.h"
#include "base/units.h"
#include "runner/kind_running.h"

#include <inttypes.h>

bool is_fallback(struct target_tools tools) {
    return *or_empty(tools.engine_reason) && !engines_are_of_a_kind(or_empty(tools.engine));
}

static const char *claim_of(struct arena *arena, const struct receipt *receipt) {
    struct strings absent = {0}, weaker = {0};
    enum verdict_name verdict = receipt->verdict.name;
    bool fuzzed = receipt->command != RECEIPT_REPLAY;
    uint64_t executions = receipt_executions(receipt), sanitized = 0, ran = 0;
    FOR_EACH(target, receipt->targets) {
        sanitized += target->sanitized_executions;
        ran += target->executions > 0;
        if (!target->executions)
            strings_add(arena, &absent, target->result.name);
        else if (fuzzed && text_index(or_empty(target->tools.engine),
                                      (const char *[]){"blind", "property", NULL}) >= 0)
            strings_add(arena, &weaker, target->result.name);
    }
    const char *shows = verdict == VERDICT_PASS
                            ? "That none of them met a new defect does not show that there is none."
                        : verdict == VERDICT_FAIL
                            ? "The findings are what they met; there may be more."
                            : "That is too little to say anything about the code.";
    if (weaker.count)
        shows = arena_printf(arena,
                             "%s Blind, with no coverage to guide it, and judged only by the "
                             "inputs that it took: %s.",
                             shows, strings_join(arena, weaker, ", "));
    return arena_printf(
        arena, "%s %" PRIu64 " target%s with %s executions, %s of them under sanitizers. %s%s%s%s",
        fuzzed ? "Fuzzed" : "Replayed, without fuzzing, the seeds of", ran, plural(ran),
        label_count(executions).text, label_count(sanitized).text, shows,
        absent.count ? " Not run: " : "", strings_join(arena, absent, ", "),
        absent.count ? "." : "");
}

/* Each configured metric, at its worst: "; accuracy:0.9991". With several targets, under their
 * names. */
static const char *metrics_of(struct arena *arena, const struct receipt *receipt) {
    struct strings parts = {0};
    size_t having = 0;
    FOR_EACH(target, receipt->targets)
        having += target->own.metrics.count > 0;
    FOR_EACH(target, receipt->targets)
        FOR_EACH(row, target->own.metrics) {
            struct strings worst = {0};
            if (isfinite(row->min) && isfinite(row->lowest))
                STRINGS_PRINTF(arena, &worst, "%g", row->lowest);
            if (isfinite(row->max) && isfinite(row->highest))
                STRINGS_PRINTF(arena, &worst, "%g", row->highest);
            if (isfinite(row->min) || isfinite(row->max))
                STRINGS_PRINTF(arena, &parts, "; %s%s%s:%s", having > 1 ? target->result.name : "",
                               having > 1 ? "." : "", row->name,
                               worst.count ? strings_join(arena, worst, "..") : "none");
        }
    return strings_join(arena, parts, "");
}

static const char *evidence_of(struct arena *arena, const struct receipt *receipt, size_t crashes) {
    const char *reason = receipt->verdict.why.reason;
    bool fuzzed = receipt->command != RECEIPT_REPLAY;
    struct strings methods = {0};
    uint64_t corpus = 0;
    FOR_EACH(target, receipt->targets) {
        corpus += fuzzed ? target->corpus : target->seeds_replayed;
        for (struct bytes rest = bytes_of(fuzzed ? or_empty(target->tools.engine) : "replay");
             target->executions && rest.data; rest = bytes_after(rest, "+")) {
            const char *method = arena_copy(arena, bytes_until(rest, "+"));
            if (strings_add_once(arena, &methods, method) && fuzzed && is_fallback(target->tools))
                reason = arena_printf(arena, "%s (%s for %s, because %s)", reason, method,
                                      target->result.name, target->tools.engine_reason);
        }
    }
    char *line = arena_copy(arena, bytes_of(reason));
    for (char *at = line; (at = strpbrk(at, ";\r\n")); at++)
        *at = *at == ';' ? ',' : ' ';
    return arena_printf(arena, "method:%s; crashes:%zu; corpus:%" PRIu64 "; time:%s; reason:%s%s",
                        methods.count ? strings_join(arena, methods, "+") : "none", crashes, corpus,
                        label_duration(receipt->seconds.used).text, line,
                        metrics_of(arena, receipt));
}

struct blocker without_empty_texts(struct blocker why) {
    why.fix = *or_empty(why.fix) ? why.fix : NULL;
    why.output = *or_empty(why.output) ? why.output : NULL;
    return why;
}

void receipt_conclude(struct arena *arena, struct receipt *receipt, const struct config *config,
                      struct circumstances run) {
    struct verdict_policy policy = {config->flaky == FLAKY_WARN};
    struct standing standing = standing_of_findings(receipt->findings, NULL);
    struct target_results results = {0};
    FOR_EACH(target, receipt->targets) {
        *LIST_PUSH(arena, &results) = target->result;
        target->lists_proofs = !target->result.absence;
        target->verdict = verdict_for_target(arena, &target->result, receipt->findings, policy);
        target->verdict.why = without_empty_texts(target->verdict.why);
    }
    receipt->verdict = verdict_for_run(arena, run, results, receipt->findings, policy);
    receipt->verdict.why = without_empty_texts(receipt->verdict.why);
    receipt->evidence = evidence_of(arena, receipt, standing.failing);
    receipt->next = config_route(config, standing.failing && standing.gravest != CLASS_UNKNOWN
                                             ? class_names[standing.gravest]
                                         : run.skipped || receipt->verdict.name == VERDICT_PASS
                                             ? "pass"
                                             : "inconclusive");
    receipt->claim = run.skipped ? "Nothing was fuzzed, so this shows nothing about the code."
                                 : claim_of(arena, receipt);
}
