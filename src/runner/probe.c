#include "runner/probe.h"

#include "base/units.h"
#include "build/kind.h"
#include "os/events.h"
#include "os/process.h"
#include "runner/allocation_stacks.h"
#include "runner/kind_running.h"

static const double look_seconds = 0.1, quick_look_seconds = 0.003;
static const double unwinding_slowdown = 50;

struct unwinding_probe {
    struct target target;
    struct build build;
    struct probe probe;
};

size_t build_variant_named(const struct build *build, const char *name) {
    for (size_t i = 0; name && i < build->variant_count + build->postponed; i++)
        if (strcmp(build->variants[i].name, name) == 0)
            return i;
    return 0;
}

void probe_open(struct probe *probe, const struct build *build, struct idle_callback idle) {
    *probe = (struct probe){.build = build, .idle = idle};
}

static void close_processes(struct probe *probe) {
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        worker_close(&probe->workers[i]);
    external_probe_close(&probe->external);
    sandbox_close(&probe->sandbox);
    inputs_close(&probe->inputs);
    buffer_release(&probe->log);
    arena_release(&probe->arena);
}

void probe_close(struct probe *probe) {
    if (probe->unwinding)
        close_processes(&probe->unwinding->probe);
    close_processes(probe);
    probe_open(probe, probe->build, probe->idle);
}

/* A kind with a replayer leaves to the native engine only the trials that measure something. */
static bool needs_replayer(const struct build *build, struct trial trial) {
    SCOPED(buffer) flat = {0};
    if (build->variants->engine != ENGINE_NATIVE)
        return true;
    if (!running_of(build->target)->replayer)
        return false;
    bool native = trial.in_engine || trial.track_coverage || trial.mark_counters;
    for (size_t i = 0; native && i < trial.sequence->count; i++) {
        struct bytes input = trial.sequence->items[i];
        native = input_to_flat(build, &input, &flat);
    }
    return !native;
}

static double hang_limit(const struct probe *probe) {
    return probe->trial.hang_limit ? probe->trial.hang_limit : probe->build->target->timeout;
}

void probe_start(struct probe *probe, struct trial trial) {
    struct worker *worker = &probe->workers[trial.variant];
    struct error error;
    probe->trial = trial;
    probe->count = trial.sequence->count;
    probe->asked = false;
    probe->is_external = needs_replayer(probe->build, trial);
    if (probe->is_external) {
        if (!probe->blocker.reason)
            external_probe_start(&probe->external, probe->build,
                                 &probe->build->variants[trial.variant], trial.sequence,
                                 hang_limit(probe), trial.may_reuse);
        return;
    }
    bool ok =
        (probe->inputs.pool || inputs_open(&probe->inputs, &error)) &&
        (worker->memory ||
         worker_open(worker, probe->build, &probe->build->variants[trial.variant], 1, true,
                     (struct settings){.max_len = 1}, &probe->inputs, &probe->sandbox, &error));
    if (ok)
        inputs_clear(&probe->inputs);
    SCOPED(buffer) flat = {0};
    for (size_t i = 0; ok && i < probe->count; i++) {
        struct bytes input = trial.sequence->items[i];
        ok = (input_to_flat(probe->build, &input, &flat) &&
              inputs_add(&probe->inputs, input, RECORD_CORPUS)) ||
             error_set(&error, "the inputs do not fit into shared memory");
    }
    if (!ok) {
        probe->blocker = blocker_of_error(&probe->arena, &error, false);
    } else {
        struct job *job = &worker->memory->servers[0].job;
        job->rounds = trial.sequence->rounds ? trial.sequence->rounds : 1;
        job->next = job->finished = 0;
        job->end = (uint32_t)probe->count;
        job->track_coverage = trial.track_coverage;
        job->mark_counters = trial.mark_counters;
        job->keep_going = trial.keep_going;
        probe->executions_before = worker->memory->servers[0].executions;
    }
    probe->started = now();
}

static void ask(struct probe *probe, struct worker *worker) {
    struct job *job = &worker->memory->servers[0].job;
    worker->memory->hang_limit_ms = (uint32_t)fmax(1, hang_limit(probe) * 1000);
    probe->asked = true;
    probe->started = now();
    job->asked = job->done + 1;
    futex_wake(&job->asked);
}

static struct observation observe(struct probe *probe, struct worker *worker) {
    const struct server_state *server = &worker->memory->servers[0];
    uint32_t cause = server->cause, next = server->job.next;
    struct observation seen = {.cause = cause <= CAUSE_SLOW ? (enum cause)cause : CAUSE_DEATH,
                               .wait_status = server->wait_status,
                               .passed =
                                   server->job.rounds && next < probe->count ? next : probe->count,
                               .executions = server->executions - probe->executions_before,
                               .seconds = probe->asked ? now() - probe->started : 0};
    if (server->job.finished && seen.wait_status == 0)
        return seen;
    seen.result = TRIAL_FAULT;
    worker_log(worker, 0, true, &probe->log);
    seen.log = buffer_view(&probe->log);
    return seen;
}

static void check_killer(struct probe *probe, struct observation *observation) {
    if (observation->result == TRIAL_FAULT &&
        killed_from_outside(observation->cause, observation->wait_status)) {
        observation->result = TRIAL_BROKEN;
        probe->blocker = blocker_of_outside_kill(&probe->arena, observation->wait_status);
    }
}

static bool poll_external(struct probe *probe, double deadline, struct observation *seen) {
    struct external_probe *external = &probe->external;
    bool over = external_probe_poll(external);
    if (!probe->asked) {
        probe->asked = external->begun > 0;
        probe->started = now();
    }
    if (!over && now() < deadline && !events_interrupt())
        return false;
    if (!over)
        external_probe_stop(external);
    probe->blocker = blocker_or(external->blocker, probe->blocker);
    bool within = external->ended < external->begun;
    log_tail(&external->log, 0, &probe->log);
    *seen =
        (struct observation){.result = probe->blocker.reason ? TRIAL_BROKEN
                                       : !over               ? TRIAL_LATE
                                       : external->clean     ? TRIAL_CLEAN
                                                             : TRIAL_FAULT,
                             .cause = external->cause,
                             .wait_status = external->wait_status,
                             .passed = within ? (external->begun - 1) % probe->count : probe->count,
                             .executions = external->begun,
                             .seconds = now() - probe->started,
                             .log = buffer_view(&probe->log)};
    check_killer(probe, seen);
    return true;
}

bool probe_poll(struct probe *probe, double deadline, struct observation *observation) {
    if (probe->is_external)
        return poll_external(probe, deadline, observation);
    struct worker *worker = &probe->workers[probe->trial.variant];
    bool ready = !probe->blocker.reason && worker_poll(worker);
    probe->blocker = blocker_or(worker->blocker, probe->blocker);
    if (probe->blocker.reason) {
        *observation = (struct observation){.result = TRIAL_BROKEN};
        return true;
    }
    struct job *job = &worker->memory->servers[0].job;
    if (probe->asked && job->done == job->asked) {
        *observation = observe(probe, worker);
        check_killer(probe, observation);
        return true;
    }
    if (now() >= deadline || events_interrupt()) {
        worker_stop(worker);
        *observation = observe(probe, worker);
        observation->result = TRIAL_LATE;
        job->done = job->asked;
        return true;
    }
    if (ready && !probe->asked)
        ask(probe, worker);
    return false;
}

static struct observation run_once(struct probe *probe, struct trial trial, double deadline) {
    struct observation observation = {.result = TRIAL_LATE};
    if (now() >= deadline || events_interrupt())
        return observation;
    probe_start(probe, trial);
    while (!probe_poll(probe, deadline, &observation)) {
        double next = probe->idle.call ? probe->idle.call(probe->idle.context) : deadline;
        /* No event comes when a process that lives on has finished a trial. */
        bool lives_on = trial.may_reuse && probe->external.server.open;
        events_wait(
            fmin(fmin(deadline, next), now() + (lives_on ? quick_look_seconds : look_seconds)),
            NULL, 0);
    }
    return observation;
}

static struct probe *unwinding_probe_of(struct probe *probe) {
    if (!probe->unwinding) {
        struct unwinding_probe *made = probe->unwinding = arena_take(&probe->arena, sizeof *made);
        made->target = *probe->build->target;
        made->target.env = allocation_stacks_in_full(&probe->arena, made->target.env);
        made->build = *probe->build;
        made->build.target = &made->target;
        probe_open(&made->probe, &made->build, probe->idle);
    }
    probe->unwinding->probe.idle = probe->idle;
    return &probe->unwinding->probe;
}

/* With a cut stack, two leaks would share an id. Only such a trial pays for the slow unwinder. */
struct observation probe_run(struct probe *probe, struct trial trial, double deadline) {
    struct observation seen = run_once(probe, trial, deadline);
    if (seen.result != TRIAL_FAULT || !allocation_stack_may_be_cut(seen.log))
        return seen;
    trial.hang_limit = hang_limit(probe) * unwinding_slowdown;
    struct observation again = run_once(unwinding_probe_of(probe), trial, deadline);
    if (again.result == TRIAL_LATE)
        seen.result = TRIAL_LATE;
    else if (again.result == TRIAL_FAULT && again.cause == seen.cause &&
             again.passed == seen.passed)
        seen.log = again.log;
    return seen;
}

struct engine_crash crash_of_trial(struct arena *arena, size_t variant, struct sequence ran,
                                   const struct observation *seen) {
    struct bytes input = ran.items[seen->passed < ran.count ? seen->passed : ran.count - 1];
    return (struct engine_crash){
        variant,   seen->cause, seen->wait_status, sequence_file_of(arena, input),
        seen->log, ran,         seen->executions};
}

bool probe_was_novel(const struct probe *probe, size_t index) {
    return probe->is_external ||
           probe->workers[probe->trial.variant].memory->areas[0].results[index] != PROBE_CLEAN;
}

const uint8_t *probe_marks(const struct probe *probe) {
    return probe->workers->memory ? probe->workers->memory->areas[0].results : NULL;
}

const struct server_state *probe_stats(const struct probe *probe, size_t variant) {
    if (probe->workers[variant].memory)
        return &probe->workers[variant].memory->servers[0];
    bool replayed = probe->build->variants->engine != ENGINE_NATIVE ||
                    probe->external.variant == &probe->build->variants[variant];
    return replayed ? &probe->external.totals : NULL;
}
