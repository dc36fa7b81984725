/* Starts, asks and stops a campaign, from outside it. */
#include "campaign/campaign.h"

#include "base/detach.h"
#include "base/events.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/packs.h"
#include "gate/join.h"
#include "triage/transfer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

enum { PATIENCE_SECONDS = 8, SLURM_PATIENCE_SECONDS = 90, PULL_SECONDS = 3600, LOCK_SECONDS = 1 };

static const double look_seconds = 0.02, slurm_look_seconds = 0.5;

/* The worker holds the lock for as long as it lives, and no longer. */
static bool is_locked(const struct campaign *campaign) {
    int fd = open(campaign_path(campaign, "lock"), O_RDONLY | O_CLOEXEC);
    bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0)
        close(fd);
    return locked;
}

static bool has_finished(const struct campaign *campaign, size_t worker) {
    json_t *record = json_read_file(worker_path(campaign, worker, "worker.json"));
    bool finished = json_text_is(record, "state", "finished");
    json_decref(record);
    return finished;
}

static struct strings unfinished_workers(const struct campaign *campaign) {
    struct strings workers = {0};
    for (size_t i = 1; i <= campaign->workers; i++)
        if (!has_finished(campaign, i))
            strings_add(campaign->arena, &workers, arena_printf(campaign->arena, "%zu", i));
    return workers;
}

const char *campaign_state(const struct campaign *campaign) {
    size_t jobs = 0;
    /* While Slurm does not answer, its jobs go on. */
    if (campaign->on_slurm
            ? !campaign_note(campaign, "recorded") && unfinished_workers(campaign).count &&
                  (!slurm_count(campaign, &jobs, &(struct error){0}) || jobs)
            : is_locked(campaign))
        return "running";
    return !unfinished_workers(campaign).count ? "finished"
           : campaign_note(campaign, "stop")   ? "stopped"
                                               : "died";
}

static pid_t pid_of(const struct campaign *campaign) {
    const char *text = campaign_note(campaign, "pid");
    return text ? (pid_t)bytes_number(bytes_of(text), 10) : 0;
}

static struct obstacle why_unfinished(const struct campaign *campaign, struct project *project,
                                      const char *state) {
    const char *resume =
        arena_printf(campaign->arena, "`%s` goes on with the time that is left",
                     project_command(campaign->arena, project,
                                     (const char *[]){"campaign", "resume", campaign->id, NULL}));
    if (strcmp(state, "running") == 0)
        return (struct obstacle){"the campaign has not ended",
                                 "`fuzzgate campaign wait` waits for it"};
    if (strcmp(state, "stopped") == 0)
        return (struct obstacle){arena_printf(campaign->arena, "the campaign was stopped: %s",
                                              campaign_note(campaign, "stop")),
                                 resume};
    return strcmp(state, "died") == 0
               ? (struct obstacle){"the campaign died before its end; its log may say why", resume}
               : (struct obstacle){0};
}

static json_t *worker_row(const json_t *record, size_t worker, const char *state) {
    json_t *row = json_object();
    bool gone = strcmp(state, "running") != 0 && !json_text_is(record, "state", "finished");
    json_put_count(row, "worker", worker);
    json_put_text(row, "state",
                  gone                          ? state
                  : *json_text(record, "state") ? json_text(record, "state")
                                                : "waiting");
    json_put_count(row, "legs", json_count(record, "legs"));
    json_put_real(
        row, "seconds",
        json_seconds(json_object_get(json_object_get(record, "receipt"), "seconds"), "used"));
    json_put_text(row, "host", *json_text(record, "host") ? json_text(record, "host") : NULL);
    return row;
}

static void put_facts(json_t *receipt, const struct campaign *campaign, const char *state,
                      double least_used) {
    const json_t *plan = campaign->plan;
    if (!json_object_get(receipt, "seconds"))
        json_object_set_new(receipt, "seconds", json_object());
    json_t *seconds = json_object_get(receipt, "seconds");
    bool finished = strcmp(state, "finished") == 0;
    json_put_real(seconds, "box", json_seconds(plan, "time"));
    json_put_real(seconds, "used", json_seconds(seconds, "used"));
    json_put_real(seconds, "left",
                  finished ? 0 : later(0, json_seconds(plan, "time") - least_used));
    json_put_text(receipt, "command", "campaign");
    json_put_text(receipt, "id", campaign->id);
    json_put_text(receipt, "state", state);
    json_put_text(receipt, "on", json_text(plan, "on"));
    json_put_text(receipt, "started", json_text(plan, "started"));
    json_put_text(receipt, "folder", *json_text(plan, "folder") ? json_text(plan, "folder") : NULL);
    json_put_count(receipt, "seed", json_count(plan, "seed"));
    json_put_text(receipt, "ended_because", campaign_note(campaign, finished ? "enough" : "stop"));
    json_put_text(receipt, "job", campaign_note(campaign, "job"));
    if (pid_of(campaign))
        json_put_count(receipt, "pid", (uint64_t)pid_of(campaign));
    json_object_set_new(receipt, "complete", json_boolean(finished));
}

/* Workers on other machines never touch the project's database, so their results are fetched. */
static void put_on_record(const struct campaign *campaign, struct project *project, json_t *receipt,
                          bool ended) {
    struct ledger ledger;
    struct error error;
    bool ok = ledger_open(&ledger, project, &error);
    for (size_t i = 1; ok && i <= campaign->workers &&
                       (campaign->on_slurm || json_text_is(receipt, "state", "finished"));
         i++) {
        json_t *record = campaign->on_slurm ? worker_read(campaign, i, &project->config) : NULL;
        transfer_findings(&ledger, worker_path(campaign, i, ""),
                          json_object_get(json_object_get(record, "receipt"), "findings"));
        json_decref(record);
    }
    if (ok && campaign->on_slurm)
        transfer_paths(&ledger, json_object_get(receipt, "findings"));
    ok =
        ok && (!ended || !campaign->on_slurm ||
               packs_pull(&(struct remote){campaign->arena, campaign_path(campaign, "exchange"),
                                           now() + PULL_SECONDS},
                          project->state,
                          json_strings(campaign->arena, json_object_get(campaign->plan, "targets")),
                          &(struct shipment){0}, &error));
    if (ok && ended)
        ledger_put_run(&ledger, receipt);
    if (!ok || ledger.failed)
        json_push_text(json_object_get(receipt, "warnings"),
                       arena_printf(campaign->arena, "its results are not on record yet: %s",
                                    ok ? ledger.failure.message : error.message));
    else if (ended && !events_interrupt())
        campaign_put_note(campaign, "recorded", "");
    ledger_close(&ledger);
}

json_t *campaign_status(const struct campaign *campaign, struct project *project,
                        const char *state) {
    bool ended = strcmp(state, "running") != 0,
         recorded = ended && campaign_note(campaign, "recorded");
    json_t *receipt = recorded
                          ? json_read_file(arena_printf(campaign->arena, "%s/runs/%s/receipt.json",
                                                        project->state, campaign->id))
                          : NULL;
    if (json_text_is(receipt, "state", state) && receipt_is_sound(receipt))
        return receipt;
    json_decref(receipt);
    struct join join = join_open(campaign->id);
    struct circumstances run = {.unfinished = why_unfinished(campaign, project, state)};
    json_t *rows = json_array();
    double least_used = json_seconds(campaign->plan, "time");
    for (size_t i = 1; i <= campaign->workers; i++) {
        json_t *record = worker_read(campaign, i, &project->config),
               *row = worker_row(record, i, state);
        join_add(&join, json_object_get(record, "receipt"), ORDER_BESIDE);
        least_used = earlier(least_used, json_seconds(row, "seconds"));
        json_array_append_new(rows, row);
        json_decref(record);
    }
    put_facts(join.receipt, campaign, state, least_used);
    json_object_set_new(join.receipt, "workers", rows);
    receipt = join_close(&join, &project->config, run);
    if (ended || campaign->on_slurm)
        put_on_record(campaign, project, receipt, ended);
    for (const char *const *name = (const char *const[]){"tree", "build", "exchange", NULL};
         *name && strcmp(state, "finished") == 0 && campaign_note(campaign, "recorded"); name++)
        path_remove(campaign_path(campaign, *name));
    return receipt;
}

static bool launch_here(const struct campaign *campaign, int lock, struct error *error) {
    struct arena *arena = campaign->arena;
    struct launch launch = {campaign_command(campaign, "work", json_text(campaign->plan, "state"),
                                             campaign_path(campaign, "build")),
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
    /* A command that only looks holds it for a moment. */
    int lock = lock_take(campaign_path(campaign, "lock"), now() + LOCK_SECONDS);
    if (lock < 0)
        return error_refuse(error, "follow it with `fuzzgate campaign status --watch`",
                            "the campaign %s is running already", campaign->id);
    struct strings workers = unfinished_workers(campaign);
    bool ok = true;
    unlink(campaign_path(campaign, "stop"));
    unlink(campaign_path(campaign, "recorded"));
    for (size_t i = 1; ok && i <= campaign->workers; i++)
        ok = folder_make(worker_path(campaign, i, ""), error);
    ok = ok && (campaign->on_slurm ? slurm_submit(campaign, workers, error)
                                   : launch_here(campaign, lock, error));
    /* One that looked in between has taken it for dead. */
    if (campaign->on_slurm)
        unlink(campaign_path(campaign, "recorded"));
    close(lock);
    return ok;
}

static bool is_running(const struct campaign *campaign) {
    return strcmp(campaign_state(campaign), "running") == 0;
}

static void await_end(const struct campaign *campaign) {
    double deadline = now() + (campaign->on_slurm ? SLURM_PATIENCE_SECONDS : PATIENCE_SECONDS);
    while (is_running(campaign) && now() < deadline && !events_interrupt())
        events_wait(now() + (campaign->on_slurm ? slurm_look_seconds : look_seconds), NULL, 0);
}

bool campaign_stop(const struct campaign *campaign, struct error *error) {
    if (strcmp(campaign_state(campaign), "finished") != 0)
        campaign_put_note(campaign, "stop", "by `campaign stop`");
    if (is_running(campaign)) {
        if (campaign->on_slurm && !slurm_cancel(campaign, error))
            return false;
        if (!campaign->on_slurm &&
            marked_signal(pid_of(campaign), campaign_mark(campaign), SIGTERM))
            marked_signal(pid_of(campaign), campaign_mark(campaign), SIGCONT);
        await_end(campaign);
    }
    marked_end_all(campaign_mark(campaign));
    await_end(campaign);
    if (!is_running(campaign))
        return true;
    error_set(error, "the campaign %s is still running", campaign->id);
    return error_hint(error, "it ends by itself within a second or two where it sees its folder; "
                             "else stop it on its own machine");
}
