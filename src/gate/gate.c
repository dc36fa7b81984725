#include "gate/gate.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "coverage/seen.h"
#include "gate/code.h"
#include "gate/compare.h"
#include "gate/engine_runs.h"
#include "gate/head_start.h"
#include "gate/maintenance.h"
#include "gate/metrics.h"
#include "gate/run_receipt.h"
#include "gate/scope.h"
#include "gate/seeds.h"
#include "gate/stray_seeds.h"
#include "gate/supervisor.h"
#include "gate/target_evidence.h"
#include "os/events.h"
#include "os/lock.h"
#include "os/process.h"
#include "runner/kind_running.h"
#include "triage/batch_replay.h"
#include "triage/finding_view.h"

#include <stdlib.h>

static const double retention_grace = 1.4;

static bool is_among(struct targets targets, const struct target *target) {
    for (size_t i = 0; i < targets.count; i++)
        if (targets.items[i] == target)
            return true;
    return false;
}

static void enter_target(struct gate *gate, const struct target *target, bool selected) {
    struct arena *arena = &gate->project->arena;
    struct target_run *run = LIST_PUSH(arena, gate);
    *run =
        (struct target_run){target, .corpus_folder = project_corpus_folder(gate->project, target)};
    if (target->posture == POSTURE_HELD)
        run->absence = arena_printf(arena, "held: %s", target->reason);
    else if (!selected)
        run->absence = "not selected";
}

static size_t taking_part(const struct gate *gate) {
    size_t count = 0;
    for (size_t i = 0; i < gate->count; i++)
        count += !gate->items[i].absence;
    return count;
}

/* With more shards than targets, several fuzz one target, each from another seed. */
static void take_shard(struct gate *gate) {
    struct request *request = &gate->request;
    size_t groups = request->shards < taking_part(gate) ? request->shards : taking_part(gate),
           turn = 0;
    for (size_t i = 0; groups && i < gate->count; i++)
        if (!gate->items[i].absence && turn++ % groups != (request->shard - 1) % groups) {
            gate->items[i].in_other_shard = true;
            gate->items[i].absence =
                arena_printf(&gate->project->arena, "not selected: it is in shard %zu/%zu",
                             (turn - 1) % groups + 1, request->shards);
        }
    gate->seed_offset = groups ? (uint64_t)((request->shard - 1) / groups) << 32 : 0;
}

/* There is no fallback for a broken harness, or for an engine that was asked for by name. */
static void choose_fallback(struct target_run *run) {
    struct build *build = &run->build;
    if (!build->blocker.of_machine || !run->target->fallback.count || build->wanted)
        return;
    *build = (struct build){build->target, build->compiler, .engine_reason = build->blocker.reason,
                            .variants = {{"fallback"}}};
    run->falls_back = true;
}

static void assign_engines(struct arena *arena, struct target_run *run) {
    run->engines.count = 0;
    if (run->falls_back)
        *LIST_PUSH(arena, &run->engines) = (struct engine_run){run, &property_driver};
    for (enum engine id = ENGINE_NATIVE; id < ENGINE_COUNT; id++)
        if (run->build.engines & ENGINE_BIT(id))
            *LIST_PUSH(arena, &run->engines) =
                (struct engine_run){run, driver_for(run->target, id)};
}

/* A build can bring seeds, a dictionary and limits of its own. */
static void adopt_built_target(struct project *project, enum mode mode, struct target_run *run) {
    struct error error;
    assign_engines(&project->arena, run);
    if (!target_run_is_fit(run) || run->build.target == run->target)
        return;
    run->target = run->build.target;
    if (!seeds_load(project, run, mode == MODE_RUN, &error))
        run->build.blocker = blocker_of_error(&project->arena, &error, false);
    else if (mode == MODE_REPLAY)
        seeds_add_corpus(project, run);
}

static bool check_box(const struct request *request, size_t targets, struct error *error) {
    size_t engines = request->engines ? (size_t)__builtin_popcount(request->engines) : 1;
    size_t turns = (targets * engines + request->jobs - 1) / request->jobs;
    if (request->mode != MODE_RUN || request->box >= (double)turns * floor_seconds)
        return true;
    error_usage(
        error, "a box of %s is too small for %zu target%s on %zu core%s: each needs %s of one core",
        label_duration(request->box).text, targets, plural(targets), request->jobs,
        plural(request->jobs), label_duration(floor_seconds).text);
    return error_hint(
        error, "give it --time %gs or more, or split the targets over machines with --shard I/N",
        (double)turns * floor_seconds);
}

/* Reads the change, and finds out whether the run is out of scope. */
static bool find_scope(struct gate *gate, struct error *error) {
    struct project *project = gate->project;
    const char *flow = project->config.flow, *current = getenv("CURRENT_FLOW");
    bool other_flow = flow && current && *current && strcmp(flow, current) != 0 &&
                      !gate->request.for_fuzzing && !gate->request.leg;
    /* A run of another flow is skipped even where the base cannot be read. */
    if (gate->request.base && !change_read(project, gate->request.base, &gate->change, error) &&
        !other_flow)
        return false;
    if (other_flow && !base_runs_in_flow(project, gate->change.commit, current))
        gate->skipped =
            arena_printf(&project->arena,
                         "skipped (out-of-scope): CURRENT_FLOW is %s, and this gate belongs to %s",
                         current, flow);
    else if (gate->change.ignored && !gate->change.count)
        gate->skipped = "skipped (out-of-scope): all changed files are under `ignore_paths`";
    for (size_t i = 0; gate->skipped && i < gate->count; i++)
        gate->items[i].absence = "out of scope";
    return true;
}

bool gate_plan(struct gate *gate, struct project *project, struct request request,
               struct observer observer, struct error *error) {
    struct targets selected;
    struct known known;
    request.box = request.box ? request.box : project->config.time;
    request.jobs = request.jobs ? request.jobs : usable_cores();
    *gate =
        (struct gate){.project = project, .request = request, .observer = observer, .began = now()};
    if (!project_select(project, request.names, !request.dry, &selected, error))
        return false;
    FOR_EACH(target, project->config.targets)
        enter_target(gate, *target, is_among(selected, *target));
    FOR_EACH(target, selected)
        if (!is_among(project->config.targets, *target))
            enter_target(gate, *target, true);
    take_shard(gate);
    /* How many targets a change selects is known only once they are built. */
    if (!check_box(&request, request.base && taking_part(gate) ? 1 : taking_part(gate), error) ||
        !find_scope(gate, error) || !known_load(&project->arena, &known, error) ||
        (!request.on_trial && !baseline_load(&project->arena, &gate->baseline, error)))
        return false;
    for (size_t i = 0; i < gate->count; i++)
        if (!gate->items[i].absence &&
            !seeds_load(project, &gate->items[i], request.mode == MODE_RUN, error))
            return false;
    gate->stray_seeds = seeds_find_strays(project, selected.count);
    if (gate->change.commit)
        gate->weakenings = weakenings_find(project, gate->change.commit, selected, &gate->baseline);
    if (!builder_init(&gate->builder, project, request.dry, error))
        return false;
    gate->builder.jobs = request.jobs;
    gate->builder.limit = request.build_limit ? request.build_limit : gate->builder.limit;
    gate->builder.progress = observer.building;
    gate->builder.context = observer.context;
    gate->builder.engines = request.engines;
    gate->builder.fuzzing = request.mode == MODE_RUN || request.for_fuzzing;
    FOR_EACH(run, *gate) {
        if (run->absence)
            continue;
        build_prepare(&gate->builder, run->target, &run->build);
        if (gate->builder.fuzzing)
            choose_fallback(run);
        assign_engines(&project->arena, run);
    }
    return true;
}

bool gate_build(struct gate *gate, struct error *error) {
    struct build **builds =
        (struct build **)arena_take(&gate->project->arena, (gate->count + 1) * sizeof *builds);
    size_t count = 0;
    bool compares = gate->change.commit && !gate->skipped;
    if (!compare_open_coverage_runs(gate, error))
        return false;
    if (compares)
        scope_select(gate);
    if (compares && !check_box(&gate->request, taking_part(gate), error))
        return false;
    for (size_t i = 0; i < gate->count; i++)
        if (!gate->items[i].absence && !gate->items[i].falls_back)
            builds[count++] = &gate->items[i].build;
    bool ok = head_start_build_first(gate, builds, count, error);
    for (size_t i = 0; ok && i < gate->count; i++)
        adopt_built_target(gate->project, gate->request.mode, &gate->items[i]);
    if (ok && compares)
        scope_focus(gate);
    ok = ok && (!compares || compare_build_base(gate, error));
    gate->build_seconds = now() - gate->began;
    return ok;
}

/* Each target may use its share of what is left, so that one which hangs starves no other. */
static bool replay(struct gate *gate, struct error *error) {
    double deadline = gate->started + gate->request.box;
    size_t left = gate->fit_count;
    FOR_EACH_FIT(run, gate) {
        struct batch_replay batch;
        left--;
        double reserved = fmin((double)left * floor_seconds,
                               (deadline - now()) * (double)left / (double)(left + 1));
        gate_open_triage(gate, run, NULL, (struct idle_callback){0});
        run->triage.two_cores = gate->request.jobs > 1;
        if (!batch_replay_run(&run->triage, run->seeds, AIM_FAULTS, deadline - reserved, &batch,
                              error))
            return false;
        run->stats = batch.stats;
        run->stats.seeds = run->seeds.count;
        run->stats.seeds_replayed = batch.ran;
        seen_code_take_marks(run->code, &run->triage.probe); /* before its processes end */
        triage_finish(&run->triage);
        gate->cut_short = gate->request.fail_fast && finding_store_fails(&gate->finding_store);
        if (gate->cut_short)
            break;
    }
    return true;
}

static struct retention retention_of(const struct gate *gate, const struct target *target) {
    struct retention own = target->retention,
                     usual = gate->request.leg ? gate->request.leg->retention : own;
    return (struct retention){own.max_size ? own.max_size : usual.max_size,
                              own.max_count ? own.max_count : usual.max_count,
                              own.max_age ? own.max_age : usual.max_age};
}

static void apply_retention(struct gate *gate) {
    struct arena *arena = &gate->project->arena;
    FOR_EACH(run, *gate) {
        struct maintenance maintenance;
        struct error error;
        if (!run->stats.executions || run->falls_back || events_interrupt() ||
            gate->finding_store.failed)
            continue;
        struct target_metrics own = metrics_read(arena, run, MODE_RUN);
        struct proofs proofs =
            result_of_target_run(arena, gate, run, findings_present(arena, &gate->finding_store),
                                 &own)
                .proofs;
        const struct engine_run *native = target_run_engine(run, &native_driver);
        struct maintenance_request request = {
            run->target, &run->build, .limits = retention_of(gate, run->target),
            .deadline = gate->request.leg ? now() + fmax(retention_grace, gate->request.box / 4)
                                          : gate->started + gate->request.box + retention_grace};
        finding_store_note(&gate->finding_store,
                           maintenance_after_run(&gate->finding_store, request, &proofs,
                                                 native ? native->stats.edges : 0, &maintenance,
                                                 &error),
                           &error);
        run->unpruned = maintenance.blocker;
        run->pruned = maintenance.before.files - maintenance.after.files;
        run->stats.corpus -= run->pruned < run->stats.corpus ? run->pruned : run->stats.corpus;
    }
}

const char *gate_new_id(struct arena *arena) {
    return arena_printf(arena, "%s-%06x", label_utc("%Y%m%d-%H%M%S").text,
                        random_number() & 0xffffff);
}

bool gate_ready(struct gate *gate, struct error *error) {
    struct project *project = gate->project;
    const struct leg *leg = gate->request.leg;
    gate->id = gate_new_id(&project->arena);
    gate->folder = leg ? path_join(&project->arena, leg->folder, "logs")
                       : arena_printf(&project->arena, "%s/runs/%s", project->state, gate->id);
    lock_set_deadline(now() + gate->request.box);
    if (!finding_store_open(&gate->finding_store, project, error) ||
        !inbox_open(&gate->inbox, &project->arena, leg ? leg->folder : project->state, gate->id,
                    error) ||
        !gate_build(gate, error))
        return false;
    if (leg) {
        gate->finding_store.commit = leg->commit;
        gate->finding_store.dirty = leg->dirty;
        gate->finding_store.keeps_open = true;
    }
    FOR_EACH_FIT(run, gate) {
        gate->fit_count++;
        if (!metrics_open(&gate->builder, gate->folder, run, error) ||
            !code_examine(&gate->builder, run, now() + gate->request.box, error))
            return false;
    }
    gate->finding_store.base = gate->request.base;
    gate->finding_store.base_known = gate->change.commit ? &gate->weakenings.base_known : NULL;
    gate->started = now();
    lock_set_deadline(gate->started + gate->request.box);
    return true;
}

bool gate_run(struct gate *gate, struct receipt **receipt, struct error *error) {
    *receipt = NULL;
    if (!gate_ready(gate, error))
        return false;
    if (gate->request.mode == MODE_REPLAY && !replay(gate, error))
        return false;
    bool fuzzes = gate->request.mode == MODE_RUN && !gate->skipped;
    if (fuzzes)
        supervisor_run(gate);
    double deadline = gate->started + gate->request.box + retention_grace;
    FOR_EACH_FIT(run, gate)
        code_judge(&gate->finding_store, run, gate->request.mode == MODE_RUN, deadline);
    if (fuzzes) {
        compare_coverage(gate, deadline);
        gate->ended = now(); /* no proof holds before the end */
        apply_retention(gate);
    }
    gate->ended = now();
    bool failed_before = gate->finding_store.failed;
    *receipt = receipt_make_and_store(&gate->project->arena, gate);
    if (gate->finding_store.failed && !failed_before)
        *receipt = receipt_make_and_store(&gate->project->arena, gate);
    *error = gate->finding_store.failure;
    return !gate->finding_store.failed;
}

void gate_close(struct gate *gate) {
    FOR_EACH(run, *gate) {
        FOR_EACH(engine, run->engines)
            if (engine->fuzzer)
                engine->driver->close(engine->fuzzer);
        triage_close(&run->triage);
        if (run->metrics_path)
            path_remove(run->metrics_path);
        if (run->coverage_run)
            coverage_run_close(run->coverage_run);
    }
    project_close(&gate->base.project);
    inbox_close(&gate->inbox);
}
