#include "triage/probe.h"

#include "base/events.h"
#include "base/process.h"
#include "base/units.h"

static const double look_seconds = 0.1;

void probe_open(struct probe *probe, const struct build *build, struct pastime pastime) {
    *probe = (struct probe){.build = build, .pastime = pastime};
}

void probe_close(struct probe *probe) {
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        host_close(&probe->hosts[i]);
    visit_close(&probe->visit);
    inputs_close(&probe->inputs);
    buffer_release(&probe->log);
    arena_release(&probe->arena);
    probe_open(probe, probe->build, probe->pastime);
}

static bool visits(const struct probe *probe) {
    return probe->build->variants->engine != ENGINE_NATIVE;
}

static double hang_limit(const struct probe *probe) {
    return probe->trial.hang_limit ? probe->trial.hang_limit : probe->build->target->timeout;
}

void probe_start(struct probe *probe, struct trial trial) {
    struct host *host = &probe->hosts[trial.variant];
    struct error error;
    probe->trial = trial;
    probe->count = trial.sequence->count;
    probe->asked = false;
    if (visits(probe)) {
        if (!probe->obstacle.reason)
            visit_start(&probe->visit, probe->build, trial.sequence, hang_limit(probe));
        return;
    }
    bool ok =
        (probe->inputs.pool || inputs_open(&probe->inputs, &error)) &&
        (host->crew || host_open(host, probe->build, &probe->build->variants[trial.variant], 1,
                                 true, (struct settings){.max_len = 1}, &probe->inputs, &error));
    if (ok)
        inputs_clear(&probe->inputs);
    for (size_t i = 0; ok && i < probe->count; i++)
        ok = inputs_add(&probe->inputs, trial.sequence->items[i], RECORD_CORPUS) ||
             error_set(&error, "the inputs do not fit into shared memory");
    if (!ok)
        probe->obstacle = (struct obstacle){arena_copy(&probe->arena, bytes_of(error.message)),
                                            arena_copy(&probe->arena, bytes_of(error.hint)), NULL};
    if (ok) {
        struct job *job = &host->crew->members[0].job;
        job->rounds = trial.sequence->rounds ? trial.sequence->rounds : 1;
        job->next = job->finished = 0;
        job->end = (uint32_t)probe->count;
        job->track_coverage = trial.track_coverage;
        job->mark_counters = trial.mark_counters;
        probe->executions_before = host->crew->members[0].executions;
    }
    probe->started = now();
}

static void ask(struct probe *probe, struct host *host) {
    struct job *job = &host->crew->members[0].job;

    host->crew->hang_limit_ms = (uint32_t)later(1, hang_limit(probe) * 1000);
    probe->asked = true;
    probe->started = now();
    job->asked = job->done + 1;
    futex_wake(&job->asked);
}

static struct observation observe(struct probe *probe, struct host *host) {
    const struct member *member = &host->crew->members[0];
    uint32_t cause = member->cause, next = member->job.next;
    struct observation seen = {.cause = cause <= CAUSE_SLOW ? (enum cause)cause : CAUSE_DEATH,
                               .wait_status = member->wait_status,
                               .passed =
                                   member->job.rounds && next < probe->count ? next : probe->count,
                               .executions = member->executions - probe->executions_before,
                               .seconds = probe->asked ? now() - probe->started : 0};
    if (member->job.finished && seen.wait_status == 0)
        return seen;
    seen.sight = SIGHT_FAULT;
    host_log(host, 0, true, &probe->log);
    seen.log = buffer_view(&probe->log);
    return seen;
}

static void check_killer(struct probe *probe, struct observation *observation) {
    if (observation->sight == SIGHT_FAULT &&
        killed_from_outside(observation->cause, observation->wait_status)) {
        observation->sight = SIGHT_BROKEN;
        probe->obstacle = (struct obstacle){
            arena_printf(&probe->arena, "a worker %s from outside",
                         describe_ending(&probe->arena, observation->wait_status)),
            "find what sent the signal: often the system, when memory runs out before "
            "`rss_limit`",
            NULL};
    }
}

static bool poll_visit(struct probe *probe, double deadline, struct observation *seen) {
    struct visit *visit = &probe->visit;
    bool over = visit_poll(visit);
    if (!probe->asked) {
        probe->asked = visit->begun > 0;
        probe->started = now();
    }
    if (!over && now() < deadline && !events_interrupt())
        return false;
    visit_stop(visit);
    if (visit->obstacle.reason)
        probe->obstacle = visit->obstacle;
    bool within = visit->ended < visit->begun;
    log_tail(&visit->log, 0, &probe->log);
    *seen =
        (struct observation){.sight = probe->obstacle.reason ? SIGHT_BROKEN
                                      : !over                ? SIGHT_LATE
                                      : visit->clean         ? SIGHT_CLEAN
                                                             : SIGHT_FAULT,
                             .cause = visit->cause,
                             .wait_status = visit->wait_status,
                             .passed = within ? (visit->begun - 1) % probe->count : probe->count,
                             .executions = visit->begun,
                             .seconds = now() - probe->started,
                             .log = buffer_view(&probe->log)};
    check_killer(probe, seen);
    return true;
}

bool probe_poll(struct probe *probe, double deadline, struct observation *observation) {
    if (visits(probe))
        return poll_visit(probe, deadline, observation);
    struct host *host = &probe->hosts[probe->trial.variant];
    bool ready = !probe->obstacle.reason && host_poll(host);
    if (host->obstacle.reason)
        probe->obstacle = host->obstacle;
    if (probe->obstacle.reason) {
        *observation = (struct observation){.sight = SIGHT_BROKEN};
        return true;
    }
    struct job *job = &host->crew->members[0].job;
    if (probe->asked && job->done == job->asked) {
        *observation = observe(probe, host);
        check_killer(probe, observation);
        return true;
    }
    if (now() >= deadline || events_interrupt()) {
        host_stop(host);
        *observation = observe(probe, host);
        observation->sight = SIGHT_LATE;
        job->done = job->asked;
        return true;
    }
    if (ready && !probe->asked)
        ask(probe, host);
    return false;
}

struct observation probe_run(struct probe *probe, struct trial trial, double deadline) {
    struct observation observation = {.sight = SIGHT_LATE};
    if (now() >= deadline || events_interrupt())
        return observation;
    probe_start(probe, trial);
    while (!probe_poll(probe, deadline, &observation)) {
        double next = probe->pastime.call ? probe->pastime.call(probe->pastime.context) : deadline;
        events_wait(earlier(earlier(deadline, next), now() + look_seconds), NULL, 0);
    }
    return observation;
}

bool probe_was_novel(const struct probe *probe, size_t index) {
    return visits(probe) ||
           probe->hosts[probe->trial.variant].crew->areas[0].results[index] != PROBE_CLEAN;
}

const uint8_t *probe_marks(const struct probe *probe) {
    return probe->hosts->crew ? probe->hosts->crew->areas[0].results : NULL;
}

const struct member *probe_figures(const struct probe *probe, size_t variant) {
    if (visits(probe))
        return &probe->visit.figures;
    return probe->hosts[variant].crew ? &probe->hosts[variant].crew->members[0] : NULL;
}
