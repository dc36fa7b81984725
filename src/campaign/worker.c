/* The process that a campaign is known by. It starts leg after leg, and outlives any that dies. */
#include "campaign/campaign.h"

#include "base/detach.h"
#include "base/events.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "gate/verdict.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>

enum { LOCAL_LEG_SECONDS = 900, SHARED_LEG_SECONDS = 300, SHARED_LEGS = 8, MAX_BAD_LEGS = 3 };
enum { HOOK_SECONDS = 60, LAST_WORDS_SECONDS = 5, LOG_MAX_BYTES = 1 << 20, SHOWN_BYTES = 300 };

static const double look_seconds = 0.25, negligible_seconds = 0.25;

struct work {
    struct duty duty;
    struct campaign campaign; /* with `scratch` for its arena */
    struct arena scratch;
    const char *state, *cache, *host;
};

static void say(struct work *work, const char *line) {
    work->duty.say(line);
}

static const json_t *receipt_of(const json_t *record) {
    return json_object_get(record, "receipt");
}

static double used_by(const json_t *record) {
    return json_seconds(json_object_get(receipt_of(record), "seconds"), "used");
}

/* Returns the new record. */
static json_t *save(struct work *work, const char *state) {
    struct error error;
    json_t *record = worker_read(&work->campaign, work->duty.worker, &work->duty.project->config);
    json_put_text(record, "state", state);
    json_put_text(record, "host", work->host);
    if (!json_save(worker_path(&work->campaign, work->duty.worker, "worker.json"), record,
                   &error)) {
        say(work, error.message);
        campaign_put_note(&work->campaign, "stop", error.message);
    }
    return record;
}

static void cap_log(struct work *work) {
    const char *path = worker_path(&work->campaign, work->duty.worker, "log");
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size <= LOG_MAX_BYTES)
        return;
    bool copied = file_copy(path, worker_path(&work->campaign, work->duty.worker, "log.old"),
                            &(struct error){0});
    if (truncate(path, 0) != 0 || !copied)
        say(work, "the start of this log is lost");
}

/* Its mark is made first, so that two workers do not both tell of one finding. */
static void run_hook(struct work *work, const json_t *finding) {
    struct arena *arena = &work->scratch;
    const char *id = json_text(finding, "id"),
               *mark = campaign_path(&work->campaign, arena_printf(arena, "told/%s", id)),
               *root = json_text(work->campaign.plan, "root");
    struct launch launch = {.folder = root};
    struct task task = {.keep_end = true};
    struct buffer text = {0};
    struct error error;
    if (!folder_make(path_folder(arena, mark), &error) || mkdir(mark, 0777) != 0)
        return;
    STRINGS_ADD(arena, &launch.argv, "sh", "-c", json_text(work->campaign.plan, "on_finding"));
    STRINGS_ADD(arena, &launch.environment,
                arena_printf(arena, "FUZZGATE_CAMPAIGN=%s", work->campaign.id),
                arena_printf(arena, "FUZZGATE_FINDING=%s", id),
                arena_printf(arena, "FUZZGATE_FINDING_INPUT=%s",
                             work->campaign.on_slurm
                                 ? worker_path(&work->campaign, work->duty.worker,
                                               arena_printf(arena, "findings/%s/input", id))
                                 : path_join(arena, root, json_text(finding, "input"))));
    environment_inherit(arena, &launch.environment);
    json_write(&text, finding);
    if (task_start_fed(&task, launch, buffer_view(&text), &error)) {
        task_wait(&task, now() + HOOK_SECONDS);
        say(work,
            arena_printf(arena, "the command for %s %s %s", id,
                         task.timed_out ? "was cut off" : describe_ending(arena, task.wait_status),
                         arena_copy(arena, bytes_tail(buffer_view(&task.output), SHOWN_BYTES))));
    } else {
        say(work, error.message);
    }
    if (task.timed_out && events_interrupt())
        rmdir(mark);
    buffer_release(&task.output);
    buffer_release(&text);
}

static void tell_of_findings(struct work *work, bool unconfirmed_too) {
    json_t *record =
               *json_text(work->campaign.plan, "on_finding")
                   ? worker_read(&work->campaign, work->duty.worker, &work->duty.project->config)
                   : NULL,
           *finding;
    JSON_EACH(finding, json_object_get(receipt_of(record), "findings"))
        if (!events_interrupt() &&
            (json_text_is(finding, "status", "new") ||
             (unconfirmed_too && json_text_is(finding, "status", "unconfirmed"))))
            run_hook(work, finding);
    json_decref(record);
}

/* Returns its wait status. */
static int run_leg(struct work *work, double seconds) {
    struct launch launch = {campaign_command(&work->campaign, "leg", work->state, work->cache),
                            .fd_count = 1, .fds = {{STDERR_FILENO, STDERR_FILENO}}};
    struct error error;
    double deadline = 0;
    int status = -1;
    pid_t pid;
    STRINGS_ADD(&work->scratch, &launch.argv,
                arena_printf(&work->scratch, "%zu", work->duty.worker),
                arena_printf(&work->scratch, "--time=%.3f", seconds));
    if (!process_start(&launch, &pid, &error))
        say(work, error.message);
    while (pid && !process_ended(pid, &status) && (!deadline || now() < deadline)) {
        if (!deadline && (events_interrupt() || campaign_note(&work->campaign, "stop"))) {
            kill(pid, SIGTERM);
            deadline = now() + LAST_WORDS_SECONDS;
        }
        tell_of_findings(work, false);
        cap_log(work);
        process_reap_orphans();
        arena_release(&work->scratch);
        events_wait(now() + look_seconds, NULL, 0);
    }
    process_end_all();
    return status;
}

/* Legs of one length, so that the last is as good a judge as any. */
static double next_leg(const struct work *work, double left) {
    const json_t *plan = work->campaign.plan;
    double usual = work->campaign.on_slurm
                       ? earlier(SHARED_LEG_SECONDS, json_seconds(plan, "time") / SHARED_LEGS)
                       : LOCAL_LEG_SECONDS;
    usual = later(usual, 2 * json_seconds(plan, "timeout") + 2 * json_seconds(plan, "least_leg"));
    return later(json_seconds(plan, "least_leg"),
                 left / later(1, (double)(long)(left / usual + 0.5)));
}

static uint64_t executions_of(const json_t *record) {
    const json_t *target;
    uint64_t sum = 0;
    JSON_EACH(target, json_object_get(receipt_of(record), "targets"))
        sum += json_count(target, "executions");
    return sum;
}

/* Returns whether it has finished. */
static bool run_legs(struct work *work) {
    const struct campaign *campaign = &work->campaign;
    json_t *record = save(work, "running");
    bool finished = false;
    for (int bad = 0; !finished && bad < MAX_BAD_LEGS && !events_interrupt() &&
                      !campaign_note(campaign, "stop");) {
        double used = used_by(record),
               seconds = next_leg(work, json_seconds(campaign->plan, "time") - used);
        uint64_t executions = executions_of(record), legs = json_count(record, "legs");
        int status = run_leg(work, seconds);
        json_decref(record);
        record = save(work, "running");
        bool complete = json_count(record, "legs") > legs &&
                        json_is_true(json_object_get(receipt_of(record), "complete")),
             short_one = used_by(record) - used < seconds / 2;
        bad = short_one ? bad + 1 : 0;
        if (json_is_true(json_object_get(campaign->plan, "fail_fast")) &&
            standing_of(json_object_get(receipt_of(record), "findings"), NULL).failing)
            campaign_put_note(campaign, "enough", "it met its first finding");
        if (!complete)
            say(work, arena_printf(&work->scratch, "the leg %s",
                                   describe_ending(&work->scratch, status)));
        /* One that ends early by itself has nothing left that can run. */
        else if (short_one &&
                 (bad == MAX_BAD_LEGS || executions_of(record) == executions ||
                  json_text_is(receipt_of(record), "verdict", "pass")) &&
                 !campaign_note(campaign, "stop"))
            finished = true;
        finished |= complete &&
                    (campaign_note(campaign, "enough") ||
                     used_by(record) > json_seconds(campaign->plan, "time") - negligible_seconds);
        tell_of_findings(work, finished);
    }
    json_decref(record);
    return finished;
}

/* SQLite, the corpus and the builds stay on the node; the files of findings go straight to the
 * share. */
static bool make_own_state(struct work *work, struct error *error) {
    struct project *project = work->duty.project;
    const char *findings = worker_path(&work->campaign, work->duty.worker, "findings");
    if (!folder_make_temporary(&project->arena, &work->state, error))
        return false;
    work->cache = path_join(&project->arena, work->state, "build");
    return folder_make(findings, error) &&
           link_make(findings, path_join(&work->scratch, work->state, "findings"), error) &&
           link_make(
               path_absolute(&work->scratch, path_join(&work->scratch, project->state, "targets")),
               path_join(&work->scratch, work->state, "targets"), error);
}

bool worker_run(const struct duty *duty, struct error *error) {
    char host[HOST_NAME_MAX + 1] = "";
    struct work work = {*duty, *duty->campaign, .state = duty->project->state,
                        .cache = duty->project->cache, .host = host};
    work.campaign.arena = &work.scratch;
    gethostname(host, HOST_NAME_MAX);
    if (!work.campaign.on_slurm)
        fcntl(DETACHED_KEPT_FD, F_SETFD, FD_CLOEXEC);
    else if (!make_own_state(&work, error))
        return false;
    /* The leg of a worker that was killed may still be writing its last. */
    lock_release(lock_take(worker_path(&work.campaign, duty->worker, "leg.lock"), INFINITY));
    say(&work, arena_printf(&work.scratch, "worker %zu of %s starts on %s", duty->worker,
                            work.campaign.id, host));
    bool finished = run_legs(&work);
    if (!finished && events_interrupt() && !work.campaign.on_slurm)
        campaign_put_note(&work.campaign, "stop", "by a signal");
    const char *state = finished                                ? "finished"
                        : campaign_note(&work.campaign, "stop") ? "stopped"
                                                                : "died";
    json_t *record = save(&work, state);
    say(&work,
        arena_printf(&work.scratch, "%s after %s: %s", state, label_duration(used_by(record)).text,
                     finished ? json_text(receipt_of(record), "reason")
                     : campaign_note(&work.campaign, "stop") ? campaign_note(&work.campaign, "stop")
                                                             : "its legs were cut short"));
    json_decref(record);
    if (work.campaign.on_slurm)
        path_remove(work.state);
    else
        json_decref(campaign_status(&work.campaign, duty->project, state));
    arena_release(&work.scratch);
    return true;
}
