#include "campaign/control.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "campaign/slurm.h"
#include "corpus/packs.h"
#include "gate/join.h"
#include "gate/receipt_json.h"
#include "os/detach.h"
#include "os/events.h"
#include "os/lock.h"
#include "triage/transfer.h"

#include <signal.h>

enum { PATIENCE_SECONDS = 8, SLURM_PATIENCE_SECONDS = 90, PULL_SECONDS = 3600, LOCK_SECONDS = 1 };

static const double look_seconds = 0.02, slurm_look_seconds = 0.5;

static struct strings unfinished_workers(const struct campaign *campaign) {
    struct strings workers = {0};
    for (size_t i = 1; i <= campaign->plan.workers; i++)
        if (worker_read(campaign, i, NULL).state != CAMPAIGN_FINISHED)
            strings_add(campaign->arena, &workers, arena_printf(campaign->arena, "%zu", i));
    return workers;
}

enum campaign_state campaign_state(const struct campaign *campaign) {
    size_t jobs = 0;
    /* If Slurm does not answer, the campaign counts as running. A local worker holds the lock for
     * exactly as long as it lives. */
    if (campaign->plan.on == PLACE_SLURM
            ? !campaign_note(campaign, "recorded") && unfinished_workers(campaign).count &&
                  (!slurm_count(campaign, &jobs, &(struct error){0}) || jobs)
            : lock_is_held(campaign_path(campaign, "lock")))
        return CAMPAIGN_RUNNING;
    return !unfinished_workers(campaign).count ? CAMPAIGN_FINISHED
           : campaign_note(campaign, "stop")   ? CAMPAIGN_STOPPED
                                               : CAMPAIGN_DIED;
}

static pid_t pid_of(const struct campaign *campaign) {
    return (pid_t)bytes_number(bytes_of(or_empty(campaign_note(campaign, "pid"))), 10);
}

static struct blocker why_unfinished(const struct campaign *campaign, struct project *project,
                                     enum campaign_state state) {
    const char *resume =
        arena_printf(campaign->arena, "`%s` goes on with the time that is left",
                     project_command(campaign->arena, project,
                                     (const char *[]){"campaign", "resume", campaign->id, NULL}));
    if (state == CAMPAIGN_RUNNING)
        return (struct blocker){"the campaign has not ended",
                                "`fuzzgate campaign wait` waits for it"};
    if (state == CAMPAIGN_STOPPED)
        return (struct blocker){arena_printf(campaign->arena, "the campaign was stopped: %s",
                                             campaign_note(campaign, "stop")),
                                resume};
    return state == CAMPAIGN_DIED
               ? (struct blocker){"the campaign died before its end; its log may say why", resume}
               : (struct blocker){0};
}

/* Adds the workers' receipts and rows, and the time that the slowest of them has left. */
static void add_workers(const struct campaign *campaign, const struct config *config,
                        struct receipt *receipt) {
    enum campaign_state state = receipt->campaign.state;
    for (size_t i = 1; i <= campaign->plan.workers; i++) {
        struct worker_record record = worker_read(campaign, i, config);
        bool gone = state != CAMPAIGN_RUNNING && record.state != CAMPAIGN_FINISHED;
        *LIST_PUSH(campaign->arena, &receipt->campaign.workers) = (struct worker_row){
            i, record.legs, gone ? state : record.state, worker_seconds(&record), record.host};
        join_add(campaign->arena, receipt, record.receipt, ORDER_BESIDE);
        if (state != CAMPAIGN_FINISHED)
            receipt->seconds.left =
                fmax(receipt->seconds.left, campaign->plan.time - worker_seconds(&record));
    }
}

static struct receipt *joined_receipt(const struct campaign *campaign, struct project *project,
                                      enum campaign_state state) {
    const struct campaign_plan *plan = &campaign->plan;
    struct receipt *receipt = join_open(campaign->arena, campaign->id);
    receipt->campaign = (struct campaign_receipt){
        campaign->id,
        state,
        campaign_place_names[plan->on],
        plan->started,
        campaign_note(campaign, state == CAMPAIGN_FINISHED ? "enough" : "stop"),
        campaign_note(campaign, "job"),
        (uint64_t)pid_of(campaign)};
    add_workers(campaign, &project->config, receipt);
    receipt->command = RECEIPT_CAMPAIGN;
    receipt->seconds.box = plan->time;
    receipt->folder = *or_empty(plan->folder) ? plan->folder : NULL;
    receipt->has_seed = true;
    receipt->seed = plan->seed;
    receipt->complete = state == CAMPAIGN_FINISHED;
    receipt_conclude(
        campaign->arena, receipt, &project->config,
        (struct circumstances){.unfinished = why_unfinished(campaign, project, state)});
    return receipt;
}

/* Workers on other machines never touch the project's state, so their results are fetched. */
static void put_on_record(const struct campaign *campaign, struct project *project,
                          struct receipt *receipt, bool ended) {
    struct finding_store finding_store;
    struct error error;
    bool ok = finding_store_open(&finding_store, project, &error);
    bool slurm = campaign->plan.on == PLACE_SLURM,
         finished = receipt->campaign.state == CAMPAIGN_FINISHED;
    for (size_t i = 1; ok && i <= campaign->plan.workers && (slurm || finished); i++) {
        struct worker_record record = worker_read(campaign, i, &project->config);
        transfer_findings(&finding_store, worker_path(campaign, i, ""),
                          slurm ? worker_findings(&record) : (struct findings){0});
    }
    if (ok && slurm)
        transfer_paths(campaign->arena, &finding_store, receipt->findings);
    struct remote exchange = campaign_exchange(campaign, PULL_SECONDS);
    if (ok && slurm && ended)
        ok = packs_pull(&exchange, project->state, campaign->plan.targets, &(struct shipment){0},
                        &error);
    if (ok && ended)
        receipt_store(&finding_store, receipt);
    if (!ok || finding_store.failed)
        strings_add(campaign->arena, &receipt->warnings,
                    arena_printf(campaign->arena, "its results are not on record yet: %s",
                                 ok ? finding_store.failure.message : error.message));
    else if (ended && !events_interrupt())
        campaign_put_note(campaign, "recorded", "");
}

struct receipt *campaign_status(const struct campaign *campaign, struct project *project,
                                enum campaign_state state) {
    bool ended = state != CAMPAIGN_RUNNING;
    struct receipt *receipt =
        ended && campaign_note(campaign, "recorded")
            ? receipt_load(campaign->arena, arena_printf(campaign->arena, "%s/runs/%s/receipt.json",
                                                         project->state, campaign->id))
            : NULL;
    if (receipt && receipt->campaign.id && receipt->campaign.state == state)
        return receipt;
    receipt = joined_receipt(campaign, project, state);
    if (ended || campaign->plan.on == PLACE_SLURM)
        put_on_record(campaign, project, receipt, ended);
    for (const char *const *name = (const char *const[]){"tree", "build", "exchange", NULL};
         *name && state == CAMPAIGN_FINISHED && campaign_note(campaign, "recorded"); name++)
        path_remove(campaign_path(campaign, *name));
    return receipt;
}

static bool launch_here(const struct campaign *campaign, int lock, struct error *error) {
    struct arena *arena = campaign->arena;
    struct launch launch = {
        campaign_command(campaign, "work", campaign->plan.state, campaign_path(campaign, "build")),
        .folder = "/"};
    pid_t pid;
    strings_add(arena, &launch.argv, "1");
    strings_add(arena, &launch.environment, campaign_mark(campaign));
    environment_inherit(arena, &launch.environment);
    return detach_start(launch, worker_path(campaign, 1, "log"), lock, &pid, error) &&
           file_replace_lazily(campaign_path(campaign, "pid"),
                               bytes_of(arena_printf(arena, "%d", (int)pid)), error);
}

bool campaign_launch(const struct campaign *campaign, struct error *error) {
    /* `campaign status` holds the lock for a moment, so this waits a little. */
    struct lock lock;
    if (!lock_acquire_by(&lock, campaign_path(campaign, "lock"), now() + LOCK_SECONDS, error))
        return lock.busy && error_refuse(error, "follow it with `fuzzgate campaign status --watch`",
                                         "the campaign %s is running already", campaign->id);
    struct strings workers = unfinished_workers(campaign);
    bool ok = true;
    unlink(campaign_path(campaign, "stop"));
    unlink(campaign_path(campaign, "recorded"));
    for (size_t i = 1; ok && i <= campaign->plan.workers; i++)
        ok = folder_make(worker_path(campaign, i, ""), error);
    ok = ok && (campaign->plan.on == PLACE_SLURM ? slurm_submit(campaign, workers, error)
                                                 : launch_here(campaign, lock.fd, error));
    /* A `campaign status` in between may have recorded the campaign as dead. */
    if (campaign->plan.on == PLACE_SLURM)
        unlink(campaign_path(campaign, "recorded"));
    lock_close(&lock);
    return ok;
}

enum campaign_state campaign_wait(struct campaign campaign, double deadline, double seconds,
                                  void (*step)(const struct campaign *campaign, void *context),
                                  void *context) {
    for (;; events_wait(fmin(deadline, now() + seconds), NULL, 0)) {
        SCOPED(arena) scratch = {0};
        campaign.arena = &scratch;
        enum campaign_state state = campaign_state(&campaign);
        if (step && state == CAMPAIGN_RUNNING)
            step(&campaign, context);
        if (state != CAMPAIGN_RUNNING || events_interrupt() || now() >= deadline)
            return state;
    }
}

static bool await_end(const struct campaign *campaign) {
    bool slurm = campaign->plan.on == PLACE_SLURM;
    return campaign_wait(*campaign, now() + (slurm ? SLURM_PATIENCE_SECONDS : PATIENCE_SECONDS),
                         slurm ? slurm_look_seconds : look_seconds, NULL, NULL) != CAMPAIGN_RUNNING;
}

bool campaign_stop(const struct campaign *campaign, struct error *error) {
    if (campaign_state(campaign) != CAMPAIGN_FINISHED)
        campaign_put_note(campaign, "stop", "by `campaign stop`");
    if (campaign_state(campaign) == CAMPAIGN_RUNNING) {
        if (campaign->plan.on == PLACE_SLURM && !slurm_cancel(campaign, error))
            return false;
        if (campaign->plan.on != PLACE_SLURM &&
            marked_signal(pid_of(campaign), campaign_mark(campaign), SIGTERM))
            marked_signal(pid_of(campaign), campaign_mark(campaign), SIGCONT);
        await_end(campaign);
    }
    marked_end_all(campaign_mark(campaign));
    if (await_end(campaign))
        return true;
    error_set(error, "the campaign %s is still running", campaign->id);
    return error_hint(error, "it ends by itself within a second or two where it sees its folder; "
                             "else stop it on its own machine");
}
