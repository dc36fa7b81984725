#include "campaign/worker.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "campaign/control.h"
#include "corpus/packs.h"
#include "gate/receipt_json.h"
#include "os/confine.h"
#include "os/detach.h"
#include "os/events.h"
#include "os/kernel.h"
#include "os/lock.h"
#include "triage/transfer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>

enum { LINE_SECONDS = 60, EXCHANGE_SECONDS = 120 };

static const double save_seconds = 0.5;

struct watch {
    const struct worker_context *shared;
    struct gate *gate;
    const struct receipt *before; /* of the worker's earlier legs */
    size_t findings_told;
    double next_line;
    bool built;
};

static double last_rise(const struct target_receipt *target) {
    return target && target->timeline.count
               ? target->timeline.items[target->timeline.count - 1].seconds
               : 0;
}

/* The seconds since any target last reached a new maximum of edges. */
static double flat_seconds(const struct receipt *before, const struct receipt *receipt) {
    double offset = before->seconds.used, latest = 0;
    FOR_EACH(target, receipt->targets) {
        const struct target_receipt *past = receipt_target(before, target->result.name);
        latest = fmax(latest, target->edges > (past ? past->edges : 0) ? offset + last_rise(target)
                                                                       : last_rise(past));
    }
    return offset + receipt->seconds.used - latest;
}

static void log_progress(struct watch *watch, struct arena *arena, const struct receipt *receipt) {
    while (watch->findings_told < receipt->findings.count) {
        const struct finding *finding = receipt->findings.items[watch->findings_told++];
        if (!findings_find(watch->before->findings, finding->crash.id))
            watch->shared->say(arena_printf(arena, "%s %s finding %s: %s",
                                            finding_status_names[finding->status],
                                            or_empty(class_names[finding->class]),
                                            finding->crash.id, or_empty(finding->summary)));
    }
    if (now() < watch->next_line)
        return;
    watch->next_line = now() + LINE_SECONDS;
    FOR_EACH(target, receipt->targets)
        if (target->executions)
            watch->shared->say(arena_printf(
                arena, "%s: %s executions in this leg, %" PRIu64 " edges, corpus %" PRIu64,
                target->result.name, label_count(target->executions).text, target->edges,
                target->corpus));
        else if (target->verdict.name == VERDICT_INCONCLUSIVE && watch->gate->ended)
            watch->shared->say(
                arena_printf(arena, "%s: %s", target->result.name, target->verdict.why.reason));
}

static bool disk_is_full(const struct campaign *campaign, const struct project *project) {
    uint64_t least = campaign->plan.min_free;
    if (path_free_bytes(campaign->folder) >= least && path_free_bytes(project->state) >= least)
        return false;
    campaign_put_note(
        campaign, "stop",
        arena_printf(campaign->arena, "the disk has less than %s free", label_size(least).text));
    return true;
}

static void observe(void *context, const struct receipt *receipt) {
    struct watch *watch = context;
    SCOPED(arena) arena = {0};
    struct campaign campaign = *watch->shared->campaign;
    struct error error;
    double flat = campaign.plan.until_flat;
    campaign.arena = &arena;
    json_auto_t *object = receipt_to_json(receipt);
    bool saved =
        json_save(worker_path(&campaign, watch->shared->worker, "leg.json"), object, &error);
    finding_store_note(&watch->gate->finding_store, saved, &error);
    log_progress(watch, &arena, receipt);
    /* Each target has had its turn by then, so the leg can still give a verdict. */
    if (receipt->seconds.used >= campaign.plan.least_leg && !watch->gate->ended) {
        if (flat && flat_seconds(watch->before, receipt) >= flat)
            campaign_put_note(
                &campaign, "enough",
                arena_printf(&arena, "no new edge came for %s", label_duration(flat).text));
        watch->gate->has_enough |= campaign_note(&campaign, "enough") != NULL;
    }
    watch->gate->has_enough |= disk_is_full(&campaign, watch->shared->project);
}

static void on_building(void *context, size_t done, size_t all) {
    struct watch *watch = context;
    (void)done, (void)all;
    if (!watch->built)
        watch->shared->say("building");
    watch->built = true;
}

static bool exchange(const struct worker_context *shared, bool push, struct error *error) {
    const struct campaign *campaign = shared->campaign;
    struct remote remote = campaign_exchange(campaign, EXCHANGE_SECONDS);
    struct shipment shipment = {0};
    bool ok = (push ? packs_push : packs_pull)(&remote, shared->project->state,
                                               campaign->plan.targets, &shipment, error);
    if (shipment.inputs)
        shared->say(arena_printf(campaign->arena, "%s %" PRIu64 " input%s",
                                 push ? "pushed" : "pulled", shipment.inputs,
                                 plural(shipment.inputs)));
    return ok;
}

/* A job that was requeued has a new node, and only the files of its findings. */
static bool catch_up(const struct worker_context *shared, struct error *error) {
    struct finding_store finding_store;
    bool ok = finding_store_open(&finding_store, shared->project, error);
    if (ok)
        transfer_findings(&finding_store, shared->project->state, (struct findings){0});
    return ok && exchange(shared, false, error);
}

bool leg_run(const struct worker_context *shared, double seconds, struct error *error) {
    const struct campaign *campaign = shared->campaign;
    const struct campaign_plan *plan = &campaign->plan;
    struct project *project = shared->project;
    struct gate gate = {0};
    struct worker_record record = worker_read(campaign, shared->worker, &project->config);
    struct watch watch = {shared, &gate, record.receipt ? record.receipt : &(struct receipt){0},
                          .next_line = now() + LINE_SECONDS};
    struct leg leg = {worker_path(campaign, shared->worker, ""), plan->commit, plan->dirty,
                      .retention = {plan->max_size, plan->max_count}};
    uint64_t seed = (plan->seed + ((uint64_t)(shared->worker - 1) << 32) + record.legs) & INT64_MAX;
    struct request request = {MODE_RUN,   plan->targets, seconds,     plan->build_time,
                              plan->jobs, seed,          .leg = &leg, .fail_fast = plan->fail_fast};
    struct receipt *receipt = NULL;
    /* If the worker is killed, the leg ends as on an interrupt, with its descendants. */
    signal_on_parent_death(SIGTERM);
    confine_protect(plan->root);
    struct lock lock; /* held until the process ends */
    if (!lock_acquire_by(&lock, worker_path(campaign, shared->worker, "leg.lock"), INFINITY, error))
        return false;
    project->compiler = plan->compiler;
    bool ok = engines_parse(&project->arena, plan->engine, &request.engines, error) &&
              (campaign->plan.on != PLACE_SLURM || catch_up(shared, error));
    if (ok && !disk_is_full(campaign, project))
        ok = gate_plan(&gate, project, request,
                       (struct observer){on_building, observe, save_seconds, &watch}, error) &&
             gate_run(&gate, &receipt, error);
    if (receipt && campaign->plan.on == PLACE_SLURM)
        ok = exchange(shared, true, error) && ok;
    watch.next_line = 0;
    if (receipt)
        observe(&watch, receipt);
    gate_close(&gate);
    return ok;
}

enum { LOCAL_LEG_SECONDS = 900, SHARED_LEG_SECONDS = 300, SHARED_LEGS = 8, MAX_BAD_LEGS = 3 };
enum { HOOK_SECONDS = 60, STOP_GRACE_SECONDS = 5, LOG_MAX_BYTES = 1 << 20, SHOWN_BYTES = 300 };

static const double look_seconds = 0.25, negligible_seconds = 0.25;

struct work {
    size_t number;
    struct project *project;
    void (*say)(const char *line);
    struct campaign campaign; /* with `scratch` for its arena */
    struct arena scratch;
    const char *state, *cache, *host;
};

static const char *own_path(const struct work *work, const char *name) {
    return worker_path(&work->campaign, work->number, name);
}

/* Joins the last leg to worker.json. The result lasts until `scratch` is released. */
static struct worker_record save(struct work *work, enum campaign_state state) {
    struct error error;
    struct worker_record record =
        worker_read(&work->campaign, work->number, &work->project->config);
    record.state = state;
    record.host = work->host;
    if (!worker_save(&work->campaign, work->number, &record, &error)) {
        work->say(error.message);
        campaign_put_note(&work->campaign, "stop", error.message);
    }
    return record;
}

static void cap_log(struct work *work) {
    const char *path = own_path(work, "log");
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size <= LOG_MAX_BYTES)
        return;
    bool copied = file_copy(path, own_path(work, "log.old"), &(struct error){0});
    if (truncate(path, 0) != 0 || !copied)
        work->say("the start of this log is lost");
}

/* A marker folder is made first, so that only one worker runs the hook for a finding. */
static void run_hook(struct work *work, const struct finding *finding) {
    struct arena *arena = &work->scratch;
    const char *id = finding->crash.id,
               *mark = campaign_path(&work->campaign, arena_printf(arena, "told/%s", id)),
               *root = work->campaign.plan.root;
    struct launch launch = {.folder = root};
    SCOPED(task) task = {.keep_end = true};
    SCOPED(buffer) text = {0};
    struct error error;
    if (!folder_make(path_folder(arena, mark), &error) || mkdir(mark, 0777) != 0)
        return;
    STRINGS_ADD(arena, &launch.argv, "sh", "-c", work->campaign.plan.on_finding);
    const char *input = work->campaign.plan.on == PLACE_SLURM
                            ? own_path(work, arena_printf(arena, "findings/%s/input", id))
                            : path_join(arena, root, or_empty(finding->view.input));
    STRINGS_ADD(arena, &launch.environment,
                arena_printf(arena, "FUZZGATE_CAMPAIGN=%s", work->campaign.id),
                arena_printf(arena, "FUZZGATE_FINDING=%s", id),
                arena_printf(arena, "FUZZGATE_FINDING_INPUT=%s", input));
    environment_inherit(arena, &launch.environment);
    json_auto_t *object = finding_to_json(finding, false);
    json_write(&text, object);
    if (task_start_fed(&task, launch, buffer_view(&text), &error)) {
        task_wait(&task, now() + HOOK_SECONDS);
        work->say(
            arena_printf(arena, "the command for %s %s %s", id,
                         task.timed_out ? "was cut off" : describe_ending(arena, task.wait_status),
                         arena_copy(arena, bytes_tail(buffer_view(&task.output), SHOWN_BYTES))));
    } else {
        work->say(error.message);
    }
    if (task.timed_out && events_interrupt())
        rmdir(mark);
}

static void run_hooks(struct work *work, bool unconfirmed_too) {
    if (!*or_empty(work->campaign.plan.on_finding))
        return;
    struct worker_record record =
        worker_read(&work->campaign, work->number, &work->project->config);
    struct findings findings = worker_findings(&record);
    FOR_EACH(finding, findings)
        if (!events_interrupt() && ((*finding)->status == FINDING_NEW ||
                                    (unconfirmed_too && (*finding)->status == FINDING_UNCONFIRMED)))
            run_hook(work, *finding);
}

/* Returns its wait status. */
static int run_leg(struct work *work, double seconds) {
    struct launch launch = {campaign_command(&work->campaign, "leg", work->state, work->cache),
                            .fd_count = 1, .fds = {{STDERR_FILENO, STDERR_FILENO}}};
    struct error error;
    double deadline = 0;
    int status = -1;
    pid_t pid;
    STRINGS_ADD(&work->scratch, &launch.argv, arena_printf(&work->scratch, "%zu", work->number),
                arena_printf(&work->scratch, "--time=%.3f", seconds));
    if (!process_start(&launch, &pid, &error))
        work->say(error.message);
    while (pid && !process_ended(pid, &status) && (!deadline || now() < deadline)) {
        if (!deadline && (events_interrupt() || campaign_note(&work->campaign, "stop"))) {
            kill(pid, SIGTERM);
            deadline = now() + STOP_GRACE_SECONDS;
        }
        run_hooks(work, false);
        cap_log(work);
        process_reap_orphans();
        arena_release(&work->scratch);
        events_wait(now() + look_seconds, NULL, 0);
    }
    process_end_all();
    return status;
}

/* All legs have one length, because the last one gives the verdict. */
static double next_leg(const struct work *work, double left) {
    const struct campaign_plan *plan = &work->campaign.plan;
    double usual = work->campaign.plan.on == PLACE_SLURM
                       ? fmin(SHARED_LEG_SECONDS, plan->time / SHARED_LEGS)
                       : LOCAL_LEG_SECONDS;
    usual = fmax(usual, 2 * plan->timeout + 2 * plan->least_leg);
    return fmax(plan->least_leg, left / fmax(1, (double)(long)(left / usual + 0.5)));
}

static uint64_t executions_of(const struct worker_record *record) {
    return record->receipt ? receipt_executions(record->receipt) : 0;
}

/* Returns whether it has finished. */
static bool run_legs(struct work *work) {
    const struct campaign *campaign = &work->campaign;
    struct worker_record record = save(work, CAMPAIGN_RUNNING);
    bool finished = false;
    for (int bad = 0; !finished && bad < MAX_BAD_LEGS && !events_interrupt() &&
                      !campaign_note(campaign, "stop");) {
        double used = worker_seconds(&record), seconds = next_leg(work, campaign->plan.time - used);
        uint64_t executions = executions_of(&record), legs = record.legs;
        int status = run_leg(work, seconds);
        record = save(work, CAMPAIGN_RUNNING);
        bool complete = record.legs > legs && record.receipt && record.receipt->complete,
             short_one = worker_seconds(&record) - used < seconds / 2;
        bad = short_one ? bad + 1 : 0;
        if (campaign->plan.fail_fast &&
            standing_of_findings(worker_findings(&record), NULL).failing)
            campaign_put_note(campaign, "enough", "it met its first finding");
        if (!complete)
            work->say(arena_printf(&work->scratch, "the leg %s",
                                   describe_ending(&work->scratch, status)));
        /* A complete leg that ended early had no target left to run. */
        else if (short_one &&
                 (bad == MAX_BAD_LEGS || executions_of(&record) == executions ||
                  record.receipt->verdict.name == VERDICT_PASS) &&
                 !campaign_note(campaign, "stop"))
            finished = true;
        finished |=
            complete && (campaign_note(campaign, "enough") ||
                         worker_seconds(&record) > campaign->plan.time - negligible_seconds);
        run_hooks(work, finished);
    }
    return finished;
}

/* The corpus and the builds stay on the node; the files of findings go straight to the shared file
 * system. */
static bool make_own_state(struct work *work, struct error *error) {
    struct project *project = work->project;
    const char *findings = own_path(work, "findings"),
               *targets = path_join(&work->scratch, project->state, "targets");
    if (!folder_make_temporary(&project->arena, &work->state, error))
        return false;
    work->cache = path_join(&project->arena, work->state, "build");
    return folder_make(findings, error) &&
           link_make(findings, path_join(&work->scratch, work->state, "findings"), error) &&
           link_make(path_absolute(&work->scratch, targets),
                     path_join(&work->scratch, work->state, "targets"), error);
}

bool worker_run(const struct worker_context *context, struct error *error) {
    char host[HOST_NAME_MAX + 1] = "";
    struct work work = {context->worker,
                        context->project,
                        context->say,
                        *context->campaign,
                        .state = context->project->state,
                        .cache = context->project->cache,
                        .host = host};
    work.campaign.arena = &work.scratch;
    gethostname(host, HOST_NAME_MAX);
    if (work.campaign.plan.on != PLACE_SLURM)
        fcntl(DETACHED_KEPT_FD, F_SETFD, FD_CLOEXEC);
    else if (!make_own_state(&work, error))
        return false;
    /* The leg of a worker that was killed may still be writing its receipt. */
    struct lock last_leg;
    if (!lock_acquire_by(&last_leg, own_path(&work, "leg.lock"), INFINITY, error))
        return false;
    lock_close(&last_leg);
    work.say(arena_printf(&work.scratch, "worker %zu of %s starts on %s", context->worker,
                          work.campaign.id, host));
    bool finished = run_legs(&work);
    if (!finished && events_interrupt() && work.campaign.plan.on != PLACE_SLURM)
        campaign_put_note(&work.campaign, "stop", "by a signal");
    const char *stop = campaign_note(&work.campaign, "stop");
    enum campaign_state state = finished ? CAMPAIGN_FINISHED
                                : stop   ? CAMPAIGN_STOPPED
                                         : CAMPAIGN_DIED;
    struct worker_record record = save(&work, state);
    const char *why = finished && record.receipt ? record.receipt->verdict.why.reason : stop;
    work.say(arena_printf(&work.scratch, "%s after %s: %s", campaign_state_names[state],
                          label_duration(worker_seconds(&record)).text,
                          why ? why : "its legs were cut short"));
    if (work.campaign.plan.on == PLACE_SLURM)
        path_remove(work.state);
    else
        campaign_status(&work.campaign, context->project, state);
    arena_release(&work.scratch);
    return true;
}
