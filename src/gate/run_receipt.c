#include "gate/run_receipt.h"

#include "base/text.h"
#include "base/units.h"
#include "config/kind.h"
#include "gate/conclusion.h"
#include "gate/metrics.h"
#include "gate/receipt_json.h"
#include "gate/target_evidence.h"
#include "os/events.h"
#include "os/git.h"
#include "triage/finding_view.h"

#include <inttypes.h>

struct target_tools tools_of_target_run(struct arena *arena, const struct target_run *run) {
    struct strings engines = {0};
    FOR_EACH(engine, run->engines)
        strings_add(arena, &engines, engine->driver->name);
    return (struct target_tools){kind_of(run->target)->name, strings_join(arena, engines, "+"),
                                 run->build.engine_reason, run->build.compiler->version,
                                 build_sanitizers(&run->build)};
}

static struct strings notes_of(struct arena *arena, const struct gate *gate,
                               const struct target_run *run, struct target_tools tools) {
    const struct stats *stats = &run->stats;
    const struct triage *triage = &run->triage;
    struct strings notes = {0};
    if (stats->executions && stats->inherited_replayed < stats->inherited)
        STRINGS_PRINTF(
            arena, &notes,
            "%" PRIu64 " of %" PRIu64
            " replayed from the grown corpus; `fuzzgate corpus minimize` makes it smaller",
            stats->inherited_replayed, stats->inherited);
    if (is_fallback(tools) && gate->request.mode == MODE_RUN)
        STRINGS_PRINTF(arena, &notes, "%s, because %s", tools.engine, tools.engine_reason);
    if (run->on_base && run->on_base->blocker.reason)
        STRINGS_PRINTF(arena, &notes, "any finding counts as new, because on the base %s",
                       run->on_base->blocker.reason);
    else if (run->on_base && gate->project->config.max_slowdown && gate->ended && !run->slowdown)
        strings_add(arena, &notes,
                    "its speed was not compared with the base's: that needs the native "
                    "engine, and seeds that run clean on both");
    if (run->coverage && run->coverage->blocker.reason)
        STRINGS_PRINTF(arena, &notes, "no line coverage: %s", run->coverage->blocker.reason);
    if (run->build.note)
        strings_add(arena, &notes, run->build.note);
    if (triage->slow_inputs)
        STRINGS_PRINTF(arena, &notes, "%" PRIu64 " slow input%s ended in time when replayed alone",
                       triage->slow_inputs, plural(triage->slow_inputs));
    if (run->unpruned.reason)
        STRINGS_PRINTF(arena, &notes, "retention: %s; %s", run->unpruned.reason, run->unpruned.fix);
    if (run->pruned)
        STRINGS_PRINTF(arena, &notes, "retention removed %" PRIu64 " corpus file%s", run->pruned,
                       plural(run->pruned));
    return notes;
}

static void add_fuzzing(struct arena *arena, struct target_receipt *target,
                        const struct target_run *run, double began) {
    const struct stats *stats = &run->stats;
    target->fuzzed = true;
    target->crashes = target->result.books.observed;
    target->has_corpus = true;
    target->corpus = stats->corpus;
    target->corpus_dir = run->corpus_folder;
    target->risk = residual_risk_of(target->timeline, stats->executions);
    target->replayed = (struct corpus_replay){stats->inherited_replayed, stats->inherited};
    target->seconds = stats->seconds;
    target->sanitized_seconds = stats->sanitized_seconds;
    target->seconds_to_first_execution =
        stats->first_execution ? stats->first_execution - began : 0;
    target->slow_inputs = run->triage.slow_inputs;
    for (size_t i = 0; i < MEAN_COUNT && !run->engines.items->driver->is_external; i++)
        yield_add(arena, &target->means,
                  (struct yield){mean_names[i], stats->mean_executions[i], stats->mean_kept[i]});
    FOR_EACH(engine, run->engines)
        yield_add(arena, &target->engines,
                  (struct yield){engine->driver->name, engine->stats.executions,
                                 engine->stats.corpus - engine->stats.inherited});
}

/* The runner of a command has counters too, but they are not the program's edges. */
static bool counts_edges(const struct target_run *run, enum mode mode) {
    if (mode == MODE_REPLAY)
        return build_shows_coverage(&run->build);
    return target_run_engine(run, &native_driver) ||
           (run->stats.edges && !target_run_engine(run, &blind_driver));
}

static struct target_receipt target_of(struct arena *arena, const struct gate *gate,
                                       const struct target_run *run, struct findings findings) {
    const struct stats *stats = &run->stats;
    struct target_receipt target = {.posture = posture_names[run->target->posture],
                                    .config_line =
                                        gate->project->config_path ? run->target->line : 0,
                                    .own = metrics_read(arena, run, gate->request.mode)};
    target.result = result_of_target_run(arena, gate, run, findings, &target.own);
    if (!target_run_is_fit(run))
        return target;
    target.tools = tools_of_target_run(arena, run);
    target.notes = notes_of(arena, gate, run, target.tools);
    struct standing standing = standing_of_findings(findings, run->target->name);
    /* Otherwise this is the reason of the verdict. */
    if (stats->blocker.reason && (standing.failing || standing.flaky))
        STRINGS_PRINTF(arena, &target.notes, "it stopped early: %s", stats->blocker.reason);
    target.selected_because = run->selection;
    target.coverage = run->coverage;
    target.slowdown = run->slowdown;
    target.executions = stats->executions;
    target.cases = run->falls_back ? stats->executions : 0;
    if (counts_edges(run, gate->request.mode))
        target.timeline = run->timeline;
    if (!stats->executions || run->falls_back)
        return target;
    target.ran_inputs = true;
    target.sanitized_executions = stats->sanitized_executions;
    target.has_edges = counts_edges(run, gate->request.mode);
    target.edges = target.has_edges ? stats->edges : 0;
    target.peak_rss_bytes = stats->peak_rss_bytes;
    target.seeds = stats->seeds;
    target.seeds_replayed = stats->seeds_replayed;
    if (gate->request.mode == MODE_RUN)
        add_fuzzing(arena, &target, run, gate->began);
    return target;
}

/* An entry with an input is unused only if that input ran clean: another crash may hide it. */
static bool is_unused(const struct gate *gate, const struct known_entry *entry,
                      const struct receipt *receipt) {
    if (finding_store_met(&gate->finding_store, entry->id) || gate->request.mode != MODE_RUN)
        return false;
    if (entry->input_base64 && entry->target)
        return strings_contain(gate->finding_store.clean, entry->id);
    FOR_EACH(one, receipt->targets)
        if ((!entry->target || strcmp(one->result.name, entry->target) == 0) &&
            !one->result.absence && !one->result.books.observed &&
            !proofs_first_lacking(&one->result.proofs))
            return true;
    return false;
}

static struct strings warnings_of(struct arena *arena, const struct gate *gate,
                                  const struct receipt *receipt) {
    struct standing standing = standing_of_findings(receipt->findings, NULL);
    struct strings warnings = {0};
    strings_extend(arena, &warnings, gate->weakenings.sentences);
    if (gate->project->notice)
        strings_add(arena, &warnings, gate->project->notice);
    for (size_t i = 0; gate->ended && i < gate->finding_store.known.count; i++) {
        const struct known_entry *entry = &gate->finding_store.known.items[i];
        if (entry->expired)
            STRINGS_PRINTF(arena, &warnings, "%s:%zu: the entry for %s expired on %s", KNOWN_PATH,
                           entry->line, entry->id, entry->until);
        if (is_unused(gate, entry, receipt))
            STRINGS_PRINTF(arena, &warnings,
                           "%s:%zu: the entry for %s is unused: this run did not meet "
                           "it; remove it if the defect is fixed",
                           KNOWN_PATH, entry->line, entry->id);
    }
    if (standing.flaky && gate->project->config.flaky == FLAKY_WARN)
        STRINGS_PRINTF(arena, &warnings, "%zu flaky crash%s: seen, but not reproduced",
                       standing.flaky, standing.flaky == 1 ? "" : "es");
    return warnings;
}

struct run_scope scope_of_gate(struct arena *arena, const struct gate *gate) {
    const struct request *request = &gate->request;
    return (struct run_scope){
        request->base, gate->change.commit, gate->whole,
        request->shards ? arena_printf(arena, "%zu/%zu", request->shard, request->shards) : NULL,
        gate->change.count};
}

struct receipt *receipt_make(struct arena *arena, const struct gate *gate) {
    const struct request *request = &gate->request;
    const char *flow = gate->project->config.flow;
    struct receipt *receipt = arena_take(arena, sizeof *receipt);
    *receipt = (struct receipt){
        .run = gate->id,
        .command = request->mode == MODE_RUN ? RECEIPT_RUN : RECEIPT_REPLAY,
        .check = flow ? arena_printf(arena, "%s:gate:fuzz", flow) : "gate:fuzz",
        .config = gate->project->config_path,
        .folder = gate->finding_store.commit && !request->leg ? git_folder(arena) : NULL,
        .commit = gate->finding_store.commit,
        .complete = gate->ended && !events_interrupt() && !gate->finding_store.failed,
        .dirty = gate->finding_store.commit && gate->finding_store.dirty,
        .has_seed = request->mode == MODE_RUN,
        .has_confinement = true,
        .seed = request->seed,
        .jobs = request->jobs,
        .runs = request->runs,
        .scope = scope_of_gate(arena, gate),
        .confinement = confinement_in_force(),
        .seconds = {request->box, fmax(0, (gate->ended ? gate->ended : now()) - gate->started),
                    gate->build_seconds},
        .findings = findings_present(arena, &gate->finding_store),
        .coverage = gate->coverage,
        .weakenings = gate->weakenings.sentences};
    FOR_EACH(run, *gate)
        *LIST_PUSH(arena, &receipt->targets) = target_of(arena, gate, run, receipt->findings);
    receipt->warnings = warnings_of(arena, gate, receipt);
    struct circumstances run = circumstances_of(arena, gate);
    if (gate->audit_hook.report)
        run.shortfall = blocker_or(
            gate->audit_hook.report(gate->audit_hook.context, arena, receipt), run.shortfall);
    receipt_conclude(arena, receipt, &gate->project->config, run);
    return receipt;
}

struct receipt *receipt_make_and_store(struct arena *arena, struct gate *gate) {
    struct receipt *receipt = receipt_make(arena, gate);
    if (!gate->request.leg)
        receipt_store(&gate->finding_store, receipt);
    return receipt;
}
