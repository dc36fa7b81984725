#include "gate/receipt.h"

#include "base/events.h"
#include "base/git.h"
#include "base/text.h"
#include "base/units.h"
#include "gate/conclusion.h"
#include "gate/figures.h"
#include "gate/verdict.h"

#include <inttypes.h>

bool receipt_fails(const struct gate *gate) {
    const char *id;
    json_t *finding;
    json_object_foreach(gate->ledger.met, id, finding) {
        const struct known_entry *entry = known_find(&gate->ledger.known, id);
        bool awaits_base = gate->change.commit && finding_has_input(finding) &&
                           !json_object_get(gate->ledger.on_base, id);
        if (!awaits_base && !json_text_is(gate->ledger.on_base, id, "same") &&
            json_text_is(finding, "status", "new") && (!entry || known_is_expired(entry)))
            return true;
    }
    return false;
}

static void put_measured(json_t *object, const char *key, uint64_t count) {
    if (count)
        json_put_count(object, key, count);
}

static const char *method_of(struct arena *arena, const struct entrant *entrant) {
    struct strings names = {0};
    for (size_t i = 0; i < entrant->effort_count; i++)
        strings_add(arena, &names, entrant->efforts[i].driver->name);
    return strings_join(arena, names, "+");
}

static void put_tools(struct arena *arena, json_t *object, const struct entrant *entrant) {
    json_t *sanitizers = json_array();
    json_put_text(object, "kind", kind_names[entrant->target->kind]);
    json_put_text(object, "engine", method_of(arena, entrant));
    json_put_text(object, "engine_reason", entrant->build.engine_reason);
    json_put_text(object, "compiler", entrant->build.compiler->version);
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (build_sanitizers(&entrant->build) >> i & 1)
            json_push_text(sanitizers, sanitizer_names[i]);
    json_object_set_new(object, "sanitizers", sanitizers);
}

static json_t *notes_of(struct arena *arena, const struct gate *gate,
                        const struct entrant *entrant) {
    const struct tally *tally = &entrant->tally;
    const struct triage *triage = &entrant->triage;
    json_t *notes = json_array();
    if (tally->executions && tally->inherited_replayed < tally->inherited)
        json_push_text(
            notes,
            arena_printf(
                arena,
                "%" PRIu64 " of %" PRIu64
                " replayed from the grown corpus; `fuzzgate corpus minimize` makes it smaller",
                tally->inherited_replayed, tally->inherited));
    if (is_fallback(method_of(arena, entrant), entrant->build.engine_reason) &&
        gate->request.mode == MODE_RUN)
        json_push_text(notes, arena_printf(arena, "%s, because %s", method_of(arena, entrant),
                                           entrant->build.engine_reason));
    if (entrant->on_base && entrant->on_base->obstacle.reason)
        json_push_text(notes,
                       arena_printf(arena, "any finding counts as new, because on the base %s",
                                    entrant->on_base->obstacle.reason));
    else if (entrant->on_base && gate->project->config.max_slowdown && gate->ended &&
             !entrant->slowdown)
        json_push_text(notes, "its speed was not compared with the base's: that needs the native "
                              "engine, and seeds that run clean on both");
    if (json_object_get(entrant->coverage, "reason"))
        json_push_text(notes, arena_printf(arena, "no line coverage: %s",
                                           json_text(entrant->coverage, "reason")));
    if (entrant->build.note)
        json_push_text(notes, entrant->build.note);
    if (tally->leaks_unchecked)
        json_push_text(
            notes, "leaks not checked: the leak checker needs ptrace, which is not available here");
    if (triage->slow_inputs)
        json_push_text(
            notes, arena_printf(arena, "%" PRIu64 " slow input%s ended in time when replayed alone",
                                triage->slow_inputs, plural(triage->slow_inputs)));
    if (triage->echoes)
        json_push_text(notes, arena_printf(arena,
                                           "%" PRIu64
                                           " unconfirmed death%s put down to its other findings",
                                           triage->echoes, plural(triage->echoes)));
    if (entrant->pruned)
        json_push_text(notes, arena_printf(arena, "retention removed %" PRIu64 " corpus file%s",
                                           entrant->pruned, plural(entrant->pruned)));
    return notes;
}

static void put_fuzzing(json_t *object, const struct gate *gate, const struct entrant *entrant) {
    const struct tally *tally = &entrant->tally;
    json_t *means = json_array(), *engines = json_array();
    if (!tally->model) {
        json_put_count(object, "corpus", tally->corpus);
        json_put_text(object, "corpus_dir", entrant->corpus_folder);
    }
    if (tally->inherited)
        json_object_set_new(object, "replayed",
                            json_pack("{s:I, s:I}", "count", (json_int_t)tally->inherited_replayed,
                                      "of", (json_int_t)tally->inherited));
    json_put_real(object, "seconds", tally->seconds);
    json_put_real(object, "sanitized_seconds", tally->sanitized_seconds);
    if (tally->first_execution)
        json_put_real(object, "seconds_to_first_execution", tally->first_execution - gate->began);
    json_put_count(object, "crashes", tally->deaths);
    put_measured(object, "slow_inputs", entrant->triage.slow_inputs);
    for (size_t i = 0; i < MEAN_COUNT; i++)
        json_array_append_new(means,
                              json_pack("{s:s, s:I, s:I}", "name", mean_names[i], "executions",
                                        (json_int_t)(tally->mean_executions[i] & INT64_MAX), "kept",
                                        (json_int_t)(tally->mean_kept[i] & INT64_MAX)));
    if (!entrant->efforts[0].driver->guest)
        json_object_set(object, "means", means);
    json_decref(means);
    for (const struct effort *effort = entrant->efforts;
         effort < entrant->efforts + entrant->effort_count; effort++) {
        json_t *engine = json_pack("{s:s}", "name", effort->driver->name);
        json_put_count(engine, "executions", effort->tally.executions);
        json_put_count(engine, "kept", effort->tally.corpus - effort->tally.inherited);
        json_array_append_new(engines, engine);
    }
    json_object_set_new(object, "engines", engines);
}

/* The runner of a command has counters too, but they are not the program's edges. */
static bool counts_edges(const struct gate *gate, const struct entrant *entrant) {
    if (gate->request.mode == MODE_REPLAY)
        return build_shows_coverage(&entrant->build);
    return entrant_has(entrant, &native_driver) ||
           (entrant->tally.edges && !entrant_has(entrant, &blind_driver));
}

static json_t *target_json(struct arena *arena, const struct gate *gate,
                           const struct entrant *entrant, const json_t *findings) {
    const struct tally *tally = &entrant->tally;
    json_t *figures = figures_read(gate, entrant);
    struct verdict verdict = verdict_of_target(arena, gate, entrant, findings, figures);
    json_t *object =
        json_pack("{s:s, s:s}", "name", entrant->target->name, "verdict", verdict.name);
    put_why(object, verdict.why);
    json_put_text(object, "posture", posture_names[entrant->target->posture]);
    put_measured(object, "config_line", gate->project->config_path ? entrant->target->line : 0);
    json_object_update_new(object, figures);
    if (!entrant_is_fit(entrant))
        return object;
    put_tools(arena, object, entrant);
    json_put_text(object, "selected_because", entrant->selection);
    if (entrant->coverage)
        json_object_set(object, "coverage", entrant->coverage);
    if (entrant->slowdown)
        json_put_real(object, "slowdown", entrant->slowdown);
    if (json_array_size(entrant->timeline) && counts_edges(gate, entrant))
        json_object_set_new(object, "timeline", json_copy(entrant->timeline));
    if (tally->executions && entrant->falls_back) {
        json_put_count(object, "executions", tally->executions);
        json_put_count(object, "cases", tally->executions);
    } else if (tally->executions) {
        json_put_count(object, "executions", tally->executions);
        json_put_count(object, "sanitized_executions", tally->sanitized_executions);
        if (counts_edges(gate, entrant))
            json_put_count(object, "edges", tally->edges);
        put_measured(object, "peak_rss_bytes", tally->peak_rss_bytes);
        json_put_count(object, "seeds", tally->seeds);
        json_put_count(object, "seeds_replayed", tally->seeds_replayed);
    }
    if (tally->executions && gate->request.mode == MODE_RUN && !entrant->falls_back)
        put_fuzzing(object, gate, entrant);
    json_t *notes = notes_of(arena, gate, entrant);
    if (json_array_size(notes))
        json_object_set(object, "notes", notes);
    json_decref(notes);
    return object;
}

static const char *why_unused(const struct gate *gate, const struct known_entry *entry,
                              const json_t *targets) {
    const json_t *target;
    if (json_object_get(gate->ledger.met, entry->id) || gate->request.mode != MODE_RUN)
        return NULL;
    for (size_t i = 0; i < gate->count && entry->target; i++)
        if (strcmp(gate->items[i].target->name, entry->target) == 0 &&
            gate->items[i].triage.unchecked_known)
            return NULL;
    JSON_EACH(target, targets)
        if ((!entry->target || json_text_is(target, "name", entry->target)) &&
            json_count(target, "executions") && !json_text_is(target, "verdict", "inconclusive"))
            return "this run did not meet it";
    return NULL;
}

static json_t *warnings_of(struct arena *arena, const struct gate *gate, const json_t *targets,
                           struct standing standing) {
    json_t *warnings = json_array();
    if (gate->project->notice)
        json_push_text(warnings, gate->project->notice);
    for (size_t i = 0; gate->ended && i < gate->ledger.known.count; i++) {
        const struct known_entry *entry = &gate->ledger.known.items[i];
        const char *unused = why_unused(gate, entry, targets);
        if (known_is_expired(entry))
            json_push_text(warnings,
                           arena_printf(arena, "%s:%zu: the entry for %s expired on %s", KNOWN_PATH,
                                        entry->line, entry->id, entry->until));
        if (unused)
            json_push_text(
                warnings,
                arena_printf(
                    arena,
                    "%s:%zu: the entry for %s is unused: %s; remove it if the defect is fixed",
                    KNOWN_PATH, entry->line, entry->id, unused));
    }
    if (standing.flaky && gate->project->config.flaky == FLAKY_WARN)
        json_push_text(warnings, arena_printf(arena, "%zu flaky crash%s: seen, but not reproduced",
                                              standing.flaky, standing.flaky == 1 ? "" : "es"));
    return warnings;
}

static void put_scope(struct arena *arena, json_t *receipt, const struct gate *gate) {
    const struct request *request = &gate->request;
    json_t *scope = json_object();
    json_put_text(scope, "base", request->base);
    json_put_text(scope, "base_commit", gate->change.commit);
    if (gate->change.commit)
        json_put_count(scope, "changed_files", gate->change.count);
    json_put_text(scope, "all_targets_because", gate->whole);
    if (request->shards)
        json_put_text(scope, "shard",
                      arena_printf(arena, "%zu/%zu", request->shard, request->shards));
    json_object_set_new(receipt, "scope", scope);
    json_put_count(receipt, "jobs", request->jobs);
    put_measured(receipt, "runs", request->runs);
}

json_t *receipt_make(struct gate *gate) {
    struct arena arena = {0};
    const char *id;
    json_t *finding, *findings = json_array(), *targets = json_array(), *seconds = json_object();
    json_object_foreach(gate->ledger.met, id, finding)
        json_array_append_new(findings, ledger_present(&gate->ledger, finding, true));
    for (size_t i = 0; i < gate->count; i++)
        json_array_append_new(targets, target_json(&arena, gate, &gate->items[i], findings));
    struct standing standing = standing_of(findings, NULL);
    double used = (gate->ended ? gate->ended : now()) - gate->started;
    json_t *receipt = receipt_begin(gate->id);
    const char *flow = gate->project->config.flow;
    json_put_text(receipt, "check",
                  flow ? arena_printf(&arena, "%s:gate:fuzz", flow) : "gate:fuzz");
    json_put_text(receipt, "config", gate->project->config_path);
    json_put_text(receipt, "folder",
                  gate->ledger.commit && !gate->request.leg ? git_folder(&arena) : NULL);
    json_put_text(receipt, "command", gate->request.mode == MODE_RUN ? "run" : "replay");
    json_object_set_new(receipt, "complete",
                        json_boolean(gate->ended && !events_interrupt() && !gate->ledger.failed));
    json_put_text(receipt, "commit", gate->ledger.commit);
    if (gate->ledger.commit)
        json_object_set_new(receipt, "dirty", json_boolean(gate->ledger.dirty));
    if (gate->request.mode == MODE_RUN)
        json_put_count(receipt, "seed", gate->request.seed);
    put_scope(&arena, receipt, gate);
    json_put_real(seconds, "box", gate->request.box);
    json_put_real(seconds, "used", used);
    json_put_real(seconds, "build", gate->build_seconds);
    json_object_set_new(receipt, "seconds", seconds);
    json_object_set_new(receipt, "targets", targets);
    json_object_set_new(receipt, "findings", findings);
    if (gate->coverage)
        json_object_set(receipt, "coverage", gate->coverage);
    json_object_set_new(receipt, "warnings", warnings_of(&arena, gate, targets, standing));
    struct circumstances run = circumstances_of(&arena, gate);
    struct obstacle aides =
        gate->aide.report ? gate->aide.report(gate->aide.context, receipt) : (struct obstacle){0};
    run.shortfall = aides.reason ? aides : run.shortfall;
    receipt_conclude(receipt, &gate->project->config, run);
    arena_release(&arena);
    return receipt;
}

json_t *receipt_of_plan(struct gate *gate) {
    struct arena *arena = &gate->project->arena;
    json_t *plan = json_pack("{s:s, s:b}", "schema", "fuzzgate.plan/1", "dry_run", true),
           *targets = json_array(), *seconds = json_object();
    size_t blocked = 0, fit = 0;
    for (const struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        const struct build *build = &entrant->build;
        json_t *object = json_pack("{s:s, s:s, s:s}", "name", entrant->target->name, "posture",
                                   posture_names[entrant->target->posture], "plan",
                                   entrant->absence         ? "not-run"
                                   : build->obstacle.reason ? "blocked"
                                                            : "run");
        put_why(object,
                entrant->absence ? (struct obstacle){.reason = entrant->absence} : build->obstacle);
        blocked += !entrant->absence && build->obstacle.reason &&
                   entrant->target->posture == POSTURE_REQUIRED;
        fit += entrant_is_fit(entrant);
        if (entrant_is_fit(entrant)) {
            json_t *builds = json_object();
            put_tools(arena, object, entrant);
            put_measured(object, "sources", build->sources.count);
            json_put_count(object, "seeds", entrant->seeds.count);
            for (size_t i = 0; i < build->variant_count; i++)
                json_object_set_new(builds, build->variants[i].name,
                                    build->variants[i].binary
                                        ? json_from_bytes(bytes_of(build->variants[i].binary))
                                        : json_null());
            for (size_t i = 0; i < ENGINE_COUNT; i++)
                if (build->guests[i].name && i != ENGINE_BLIND)
                    json_object_set_new(builds, build->guests[i].name,
                                        build->guests[i].binary
                                            ? json_from_bytes(bytes_of(build->guests[i].binary))
                                            : json_null());
            json_object_set_new(object, "builds", builds);
            if (!gate->request.dry)
                json_object_set_new(object, "cached", json_boolean(!build->commands_run));
        }
        json_array_append_new(targets, object);
    }
    json_object_set_new(plan, "dry_run", json_boolean(gate->request.dry));
    json_object_set_new(plan, "ready", json_boolean((fit && !blocked) || gate->skipped));
    put_scope(arena, plan, gate);
    json_put_real(seconds, gate->request.dry ? "box" : "build",
                  gate->request.dry ? gate->request.box : gate->build_seconds);
    json_object_set_new(plan, "seconds", seconds);
    json_object_set_new(plan, "targets", targets);
    return plan;
}
