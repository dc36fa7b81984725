#include "gate/supervisor.h"

#include "base/units.h"
#include "gate/compare.h"
#include "gate/engine_runs.h"
#include "gate/head_start.h"
#include "gate/run_receipt.h"
#include "os/events.h"
#include "os/process.h"

enum { MAX_RESIDENT_TARGETS = 16 };

static const double tick_seconds = 0.1, closing_tick_seconds = 0.005, checkpoint_seconds = 10;
static const double rest_seconds = 0.45; /* for the sanitizers to see the last kept inputs */
static const double triage_grace = 1;    /* past the box, for crashes of its last moments */
static const double external_turn_share = 0.9, speed_share = 0.3;
static const double minimize_share = 0.2, minimize_seconds = 3, show_share = 0.05;

struct supervisor {
    struct gate *gate;
    struct {
        struct engine_run **items;
        size_t count, capacity;
    } engines; /* of all targets */
    struct budget budget;
    size_t findings_shown;
    double fuzz_end;
    double stopping; /* when fuzzing was told to stop; 0 before */
    bool stopped, at_rest;
    double paused_until, quiet_until, next_show, next_checkpoint, minimize_left;
};

static size_t most_cores(const struct supervisor *supervisor, const struct driver *driver) {
    size_t jobs = supervisor->gate->request.jobs, demands = supervisor->budget.demand_count;
    if (driver == &property_driver)
        return 1;
    if (supervisor->gate->request.runs || driver->is_external)
        return jobs > demands ? jobs / demands : 1;
    return jobs;
}

static double hard_end(const struct supervisor *supervisor) {
    return supervisor->fuzz_end + triage_grace;
}

static double time_left(const struct supervisor *supervisor) {
    return supervisor->fuzz_end - now();
}

static double load_seconds(const struct supervisor *supervisor) {
    return fmax(floor_seconds, time_left(supervisor) / 3 / (double)supervisor->gate->fit_count);
}

/* A seed and a count promise the same steps each time, whatever an earlier run has kept. */
static bool must_repeat(const struct gate *gate, const struct target_run *run) {
    return gate->request.has_seed && run->engines.items->driver->feedback == FEEDBACK_STEPS &&
           (gate->request.runs || gate->request.episodes || run->target->episodes);
}

static bool open_fuzzer(struct supervisor *supervisor, struct engine_run *engine,
                        struct error *error) {
    struct gate *gate = supervisor->gate;
    struct target_run *run = engine->run;
    struct assignment assignment = {
        .driver = engine->driver,
        .build = &run->build,
        .dictionary = run->dictionary,
        .seeds = engine->driver->is_external ? run->review.fit : run->seeds,
        .corpus_folder = run->corpus_folder,
        .log_folder = gate->folder,
        .seed = gate->request.seed + gate->seed_offset,
        .runs = gate->request.runs,
        .episodes = gate->request.episodes ? gate->request.episodes : run->target->episodes,
        .steps = gate->request.steps ? gate->request.steps : run->target->steps,
        .include_held = gate->request.include_held,
        .most_cores = most_cores(supervisor, engine->driver),
        .load_seconds = load_seconds(supervisor),
        .shares = run->engines.count > 1,
        .rest_by_exiting =
            gate->fit_count > MAX_RESIDENT_TARGETS && gate->fit_count > 2 * gate->request.jobs,
        .report = triage_accept,
        .triage = &run->triage,
        .kept = engine_run_kept,
        .context = engine};
    if (engine == run->engines.items && !engine->driver->is_external && !run->falls_back)
        triage_recheck(&run->triage, NULL);
    return engine->driver->open(&assignment, &engine->fuzzer, error);
}

static void take_stats(struct gate *gate, struct engine_run *engine) {
    struct target_run *run = engine->run;
    engine->driver->stats(engine->fuzzer, &engine->stats);
    engine_runs_sum(run);
    if (!gate->request.runs) /* a counted run has to repeat exactly */
        triage_note_stats(&run->triage, &engine->stats);
    if (!run->stats.edges_are_sanitized)
        timeline_add(&gate->project->arena, &run->timeline,
                     (struct timeline_point){now() - gate->started, run->stats.edges,
                                             run->stats.executions});
}

static void poll_engine_run(struct supervisor *supervisor, struct engine_run *engine) {
    struct demand *demand = engine->demand;
    struct finding_store *store = &supervisor->gate->finding_store;
    struct error error;
    size_t cores = supervisor->stopping || !demand->cores || now() < supervisor->paused_until ? 0
                   : supervisor->gate->request.runs ? most_cores(supervisor, engine->driver)
                                                    : demand->cores;
    if (cores && !engine->fuzzer && !store->failed)
        finding_store_note(store, open_fuzzer(supervisor, engine, &error), &error);
    if (!engine->fuzzer || store->failed)
        return;
    finding_store_note(
        store, engine->driver->poll(engine->fuzzer, cores, engine->run->triage.advice, &error),
        &error);
    take_stats(supervisor->gate, engine);
    demand->gains = engine->stats.gains;
    if (engine->stats.finished || engine->stats.blocker.reason)
        demand->most_cores = 0;
}

static void stop_engines(struct supervisor *supervisor) {
    struct error error;
    FOR_EACH_FIT(run, supervisor->gate)
        run->triage.closing = true;
    FOR_EACH(item, supervisor->engines) {
        struct engine_run *engine = *item;
        struct triage *triage = &engine->run->triage;
        if (!engine->fuzzer)
            continue;
        finding_store_note(&supervisor->gate->finding_store,
                           engine->driver->stop(engine->fuzzer, triage_patience(triage), &error),
                           &error);
        take_stats(supervisor->gate, engine);
        if (engine->run->falls_back && !engine->stats.blocker.reason)
            triage_without_input(triage, PROPERTY_KIND, NULL, engine->stats.refutation);
    }
    supervisor->stopped = true;
}

/* Returns the time of the next call. */
static double poll_engines(struct supervisor *supervisor) {
    struct gate *gate = supervisor->gate;
    bool wanted = false, at_rest = true, abandon = events_interrupt() || gate->finding_store.failed;
    gate->cut_short |= gate->request.fail_fast && !supervisor->stopping &&
                       finding_store_fails(&gate->finding_store);
    if (gate->paused_until > supervisor->paused_until && !supervisor->stopping) {
        supervisor->fuzz_end += fmax(0, gate->paused_until - fmax(now(), supervisor->paused_until));
        supervisor->paused_until = gate->paused_until;
        lock_set_deadline(hard_end(supervisor));
    }
    if (gate->has_enough)
        supervisor->fuzz_end = fmin(supervisor->fuzz_end, now());
    if (!supervisor->stopping && (now() >= supervisor->fuzz_end || gate->cut_short || abandon))
        supervisor->stopping = now();
    double next = supervisor->stopping
                      ? now() + closing_tick_seconds
                      : fmin(budget_update(&supervisor->budget, now()), supervisor->fuzz_end);
    FOR_EACH(item, supervisor->engines) {
        struct engine_run *engine = *item;
        const struct demand *demand = engine->demand;
        poll_engine_run(supervisor, engine);
        wanted |= demand->most_cores > 0 || engine->run->review.due;
        at_rest &= !engine->fuzzer || engine->stats.at_rest;
        next = demand->cores > demand->most_cores ? now() : next;
    }
    FOR_EACH_FIT(run, gate)
        engine_runs_return_slow_seeds(run);
    supervisor->at_rest = at_rest;
    if (!wanted || (supervisor->stopping &&
                    (at_rest || abandon || now() > supervisor->stopping + rest_seconds)))
        stop_engines(supervisor);
    return next;
}

static void show(struct supervisor *supervisor) {
    struct gate *gate = supervisor->gate;
    SCOPED(arena) arena = {0};
    double start = now();
    if (start < supervisor->quiet_until)
        return;
    bool found = gate->finding_store.met.count > supervisor->findings_shown;
    supervisor->findings_shown = gate->finding_store.met.count;
    if (found || now() >= supervisor->next_checkpoint) {
        receipt_make_and_store(&arena, gate); /* so that a run which is killed has a receipt */
        supervisor->next_checkpoint = now() + checkpoint_seconds;
    }
    if (gate->observer.fuzzing && gate->fit_count && (found || now() >= supervisor->next_show)) {
        gate->observer.fuzzing(gate->observer.context, receipt_make(&arena, gate));
        supervisor->next_show = now() + gate->observer.interval;
    }
    /* A receipt grows with the findings and targets, and so does the pause after making one. */
    supervisor->quiet_until = start + (now() - start) / show_share;
}

/* All that has to go on while triage waits for a probe. */
static double tick(void *context) {
    struct supervisor *supervisor = context;
    double next = supervisor->stopped ? hard_end(supervisor) : poll_engines(supervisor);
    /* The replay of a possible hang is timed, so it must not span the postponed builds. */
    FOR_EACH_FIT(run, supervisor->gate)
        if (!run->build.postponed ||
            (supervisor->stopped && !triage_needs_all_builds(&run->triage)))
            triage_poll(&run->triage, hard_end(supervisor));
    if (supervisor->gate->audit_hook.tick && !supervisor->stopping)
        supervisor->gate->audit_hook.tick(supervisor->gate->audit_hook.context);
    process_reap_orphans();
    show(supervisor);
    return fmin(next, now() + tick_seconds);
}

/* An external engine rests by ending, so it gets its share of the box in one turn. */
static void admit_externals(const struct supervisor *supervisor, const struct target_run *run) {
    double cores_each = (double)supervisor->gate->request.jobs / (double)supervisor->engines.count;
    FOR_EACH(engine, run->engines)
        if (engine->driver->is_external && !run->triage.probe.blocker.reason) {
            engine->demand->most_cores = most_cores(supervisor, engine->driver);
            engine->demand->turn = external_turn_share * time_left(supervisor) * cores_each;
        }
}

/* `left` counts this target and those after it. False if there was nothing to do. */
static bool review(struct supervisor *supervisor, struct target_run *run, size_t left) {
    struct finding_store *store = &supervisor->gate->finding_store;
    struct error error;
    if (run->review.due) {
        if (run->engines.items->driver->is_external)
            triage_recheck(&run->triage, NULL);
        double share = fmax(floor_seconds, time_left(supervisor) / (double)left),
               deadline = supervisor->stopping ? 0 : fmin(now() + share, hard_end(supervisor));
        finding_store_note(
            store,
            review_start(run, deadline,
                         must_repeat(supervisor->gate, run) ? 0 : load_seconds(supervisor), &error),
            &error);
        admit_externals(supervisor, run);
    } else if (run->review.waiting.count && (supervisor->stopped || now() >= run->review.next)) {
        finding_store_note(store, review_kept(run, hard_end(supervisor), &error), &error);
    } else {
        return false;
    }
    engine_runs_sum(run);
    return true;
}

/* Confirming comes before minimising, and the targets take turns. */
static bool work(struct supervisor *supervisor) {
    struct gate *gate = supervisor->gate;
    bool worked = false;
    size_t left = gate->fit_count;
    FOR_EACH_FIT(run, gate)
        worked |= review(supervisor, run, left--);
    FOR_EACH_FIT(run, gate)
        worked |= triage_step(&run->triage, hard_end(supervisor));
    if (gate->audit_hook.work && !supervisor->stopped)
        worked |= gate->audit_hook.work(gate->audit_hook.context, supervisor->fuzz_end);
    FOR_EACH_FIT(run, gate) {
        if (worked)
            break;
        /* The start of the process that checks the result is not taken from the step. */
        double start = now(), step = fmin(minimize_seconds, supervisor->minimize_left),
               deadline =
                   fmin(start + step + (step > 0) * 2 * probe_start_seconds(&run->triage.probe),
                        supervisor->fuzz_end + triage_grace / 2);
        worked = deadline > start && triage_minimize_step(&run->triage, deadline);
        supervisor->minimize_left -= worked ? now() - start : 0;
    }
    return worked;
}

/* A suspect that cannot be confirmed in what is left may still end by itself. */
static bool awaits_suspect(const struct gate *gate) {
    FOR_EACH_FIT(run, gate)
        if (triage_awaits_suspect(&run->triage))
            return !gate->cut_short && !gate->finding_store.failed;
    return false;
}

/* For a target whose postponed builds have failed. What it has found is kept. */
static void retire(struct supervisor *supervisor, struct target_run *run) {
    struct error error;
    run->triage.closing = true;
    FOR_EACH(engine, run->engines) {
        engine->demand->most_cores = 0;
        if (!engine->fuzzer)
            continue;
        finding_store_note(&supervisor->gate->finding_store,
                           engine->driver->stop(engine->fuzzer, INFINITY, &error), &error);
        take_stats(supervisor->gate, engine);
        engine->driver->close(engine->fuzzer);
        engine->fuzzer = NULL;
    }
    triage_finish(&run->triage);
}

/* Building is outside the box, so the engines rest and the box is moved by the time that it takes.
 */
static void end_head_start(struct supervisor *supervisor) {
    struct gate *gate = supervisor->gate;
    struct error error;
    supervisor->paused_until = INFINITY;
    supervisor->at_rest = false;
    for (double until = now() + rest_seconds;
         !supervisor->stopped && !supervisor->at_rest && now() < until;)
        events_wait(fmin(poll_engines(supervisor), now() + closing_tick_seconds), NULL, 0);
    double began = now();
    finding_store_note(&gate->finding_store, head_start_build_rest(gate, &error), &error);
    double seconds = now() - began;
    supervisor->paused_until = 0;
    supervisor->fuzz_end += seconds;
    gate->started += seconds;
    gate->build_seconds += seconds;
    budget_skip(&supervisor->budget, seconds);
    lock_set_deadline(hard_end(supervisor));
    FOR_EACH(run, *gate) {
        run->triage.started += seconds;
        if (run->triage.store && !run->triage.finished && !target_run_is_fit(run))
            retire(supervisor, run);
    }
}

static void open_budget(struct supervisor *supervisor) {
    struct gate *gate = supervisor->gate;
    struct arena *arena = &gate->project->arena;
    FOR_EACH_FIT(run, gate)
        FOR_EACH(engine, run->engines)
            *LIST_PUSH(arena, &supervisor->engines) = engine;
    budget_init(&supervisor->budget, arena, supervisor->engines.count, gate->request.jobs,
                gate->request.box);
    for (size_t i = 0; i < supervisor->engines.count; i++) {
        struct engine_run *engine = supervisor->engines.items[i];
        engine->run->review.due |= engine->driver->is_external;
        engine->demand = &supervisor->budget.demands[i];
        engine->demand->weight = engine->run->target->weight / (double)engine->run->engines.count;
        engine->demand->most_cores =
            engine->driver->is_external ? 0 : most_cores(supervisor, engine->driver);
    }
}

void supervisor_run(struct gate *gate) {
    double box = gate->request.box - compare_reserve(gate);
    struct supervisor supervisor = {gate, .fuzz_end = gate->started + box,
                                    .minimize_left = fmax(1, box * minimize_share)};
    FOR_EACH_FIT(run, gate) {
        gate_open_triage(gate, run, &gate->inbox, (struct idle_callback){tick, &supervisor});
        run->triage.started = gate->started;
    }
    FOR_EACH_FIT(run, gate)
        compare_speed(run, gate->project->config.max_slowdown,
                      now() + fmax(floor_seconds, box * speed_share / (double)gate->fit_count));
    open_budget(&supervisor);
    for (;;) {
        double next = tick(&supervisor);
        if (head_start_is_over(gate, !supervisor.stopping)) {
            end_head_start(&supervisor);
            continue;
        }
        if (work(&supervisor))
            continue;
        if (supervisor.stopped && !awaits_suspect(gate))
            break;
        /* With many targets, the probes of all would not fit into memory. */
        FOR_EACH_FIT(run, gate)
            if (gate->fit_count > MAX_RESIDENT_TARGETS)
                triage_rest(&run->triage);
        events_wait(next, NULL, 0);
    }
    FOR_EACH_FIT(run, gate) {
        triage_finish(&run->triage);
        run->triage.probe.idle = (struct idle_callback){0};
    }
}
