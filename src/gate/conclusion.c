#include "gate/conclusion.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

void put_why(json_t *object, struct obstacle why) {
    const char *keys[] = {"reason", "fix", "output"}, *texts[] = {why.reason, why.fix, why.output};
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (texts[i] && *texts[i])
            json_put_text(object, keys[i], texts[i]);
        else
            json_object_del(object, keys[i]);
}

bool is_fallback(const char *engines, const char *engine_reason) {
    return engine_reason && *engine_reason && !text_ends(engines, "go") &&
           !strstr(engines, "atheris") && !strstr(engines, "model");
}

static const char *claim_of(struct arena *arena, bool fuzzed, const json_t *targets,
                            const char *verdict) {
    struct strings absent = {0}, weaker = {0};
    uint64_t executions = 0, sanitized = 0, ran = 0;
    const json_t *target;
    JSON_EACH(target, targets) {
        executions += json_count(target, "executions");
        sanitized += json_count(target, "sanitized_executions");
        ran += json_count(target, "executions") > 0;
        if (json_count(target, "executions") && fuzzed &&
            (json_text_is(target, "engine", "blind") || json_text_is(target, "engine", "property")))
            strings_add(arena, &weaker, json_text(target, "name"));
        if (!json_count(target, "executions"))
            strings_add(arena, &absent, json_text(target, "name"));
    }
    const char *shows = strcmp(verdict, "pass") == 0
                            ? "That none of them met a new defect does not show that there is none."
                        : strcmp(verdict, "fail") == 0
                            ? "The findings are what they met; there may be more."
                            : "That is too little to say anything about the code.";
    if (weaker.count)
        shows = arena_printf(arena, "%s Blind, with no coverage to guide it: %s.", shows,
                             strings_join(arena, weaker, ", "));
    return arena_printf(
        arena, "%s %" PRIu64 " target%s with %s executions, %s of them under sanitizers. %s%s%s%s",
        fuzzed ? "Fuzzed" : "Replayed, without fuzzing, the seeds of", ran, plural(ran),
        label_count(executions).text, label_count(sanitized).text, shows,
        absent.count ? " Not run: " : "", strings_join(arena, absent, ", "),
        absent.count ? "." : "");
}

/* Each configured metric, at its worst: "; accuracy:0.9991". With several targets, under their
 * names. */
static const char *metrics_of(struct arena *arena, const json_t *targets) {
    struct strings parts = {0};
    const json_t *target, *row;
    size_t having = 0;
    JSON_EACH(target, targets)
        having += json_object_get(target, "metrics") != NULL;
    JSON_EACH(target, targets)
        JSON_EACH(row, json_object_get(target, "metrics")) {
            struct strings worst = {0};
            if (json_object_get(row, "min") && json_object_get(row, "lowest"))
                strings_add(arena, &worst, arena_printf(arena, "%g", json_seconds(row, "lowest")));
            if (json_object_get(row, "max") && json_object_get(row, "highest"))
                strings_add(arena, &worst, arena_printf(arena, "%g", json_seconds(row, "highest")));
            if (json_object_get(row, "min") || json_object_get(row, "max"))
                strings_add(arena, &parts,
                            arena_printf(arena, "; %s%s%s:%s",
                                         having > 1 ? json_text(target, "name") : "",
                                         having > 1 ? "." : "", json_text(row, "name"),
                                         worst.count ? strings_join(arena, worst, "..") : "none"));
        }
    return strings_join(arena, parts, "");
}

static const char *evidence_of(struct arena *arena, bool fuzzed, const json_t *receipt,
                               size_t crashes, const char *reason) {
    const json_t *targets = json_object_get(receipt, "targets"), *target;
    struct strings methods = {0};
    uint64_t corpus = 0;
    JSON_EACH(target, targets) {
        const char *engines = fuzzed ? json_text(target, "engine") : "replay";
        corpus += json_count(target, fuzzed ? "corpus" : "seeds_replayed");
        for (struct bytes rest = bytes_of(engines); json_count(target, "executions") && rest.data;
             rest = bytes_after(rest, "+")) {
            const char *method = arena_copy(arena, bytes_until(rest, "+"));
            if (strings_contain(methods, method))
                continue;
            strings_add(arena, &methods, method);
            if (fuzzed && is_fallback(engines, json_text(target, "engine_reason")))
                reason =
                    arena_printf(arena, "%s (%s for %s, because %s)", reason, method,
                                 json_text(target, "name"), json_text(target, "engine_reason"));
        }
    }
    char *line = arena_copy(arena, bytes_of(reason));
    for (char *at = line; (at = strpbrk(at, ";\r\n")); at++)
        *at = *at == ';' ? ',' : ' ';
    return arena_printf(
        arena, "method:%s; crashes:%zu; corpus:%" PRIu64 "; time:%s; reason:%s%s",
        methods.count ? strings_join(arena, methods, "+") : "none", crashes, corpus,
        label_duration(json_seconds(json_object_get(receipt, "seconds"), "used")).text, line,
        metrics_of(arena, targets));
}

json_t *receipt_begin(const char *id) {
    return json_pack("{s:s, s:s, s:n, s:n, s:n, s:n, s:n, s:n}", "schema", "fuzzgate.receipt/1",
                     "run", id, "verdict", "reason", "fix", "evidence", "next", "claim");
}

void receipt_conclude(json_t *receipt, const struct config *config, struct circumstances run) {
    struct arena arena = {0};
    const json_t *targets = json_object_get(receipt, "targets"),
                 *findings = json_object_get(receipt, "findings");
    struct standing standing = standing_of(findings, NULL);
    struct verdict verdict = verdict_of_run(&arena, run, targets, findings);
    bool fuzzed = !json_text_is(receipt, "command", "replay");
    json_put_text(receipt, "verdict", verdict.name);
    json_put_text(receipt, "evidence",
                  evidence_of(&arena, fuzzed, receipt, standing.failing, verdict.why.reason));
    json_put_text(receipt, "next",
                  config_route(config, standing.failing ? standing.first_class
                                       : run.skipped    ? "pass"
                                                        : verdict.name));
    json_put_text(receipt, "claim",
                  run.skipped ? "Nothing was fuzzed, so this shows nothing about the code."
                              : claim_of(&arena, fuzzed, targets, verdict.name));
    put_why(receipt, verdict.why);
    arena_release(&arena);
}
