#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "campaign/control.h"
#include "campaign/worker.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "corpus/packs.h"
#include "gate/receipt_json.h"

#include <math.h>
#include <signal.h>

enum { LOG_MAX_BYTES = 1 << 26, SEEDING_SECONDS = 3600 };

static const double look_seconds = 0.1, view_seconds = 0.5, slurm_look_seconds = 2;

static bool find(struct call *call, struct campaign *campaign) {
    return campaign_find(campaign, &call->project,
                         call->arguments.count ? call->arguments.items[0] : NULL, &call->error);
}

static enum status show_status(struct call *call, const struct campaign *campaign) {
    const struct receipt *status =
        campaign_status(campaign, &call->project, campaign_state(campaign));
    call_set_document(call, receipt_to_json(status));
    campaign_page(&call->page, status, SIZE_MAX);
    return STATUS_PASS;
}

static enum status launch(struct call *call, struct campaign *campaign, const char *verb) {
    bool ok = campaign_launch(campaign, &call->error);
    const char *pid = campaign_note(campaign, "pid"), *job = campaign_note(campaign, "job");
    json_put_text(call->document, "id", campaign->id);
    json_put_text(call->document, "job", job);
    if (!ok)
        return STATUS_ERROR;
    if (pid)
        json_put_count(call->document, "pid", bytes_number(bytes_of(pid), 10));
    json_put_text(call->document, "state", "running");
    page_line(&call->page, STYLE_PLAIN, "%s campaign %s, %s %s.", verb, campaign->id,
              job ? "as Slurm job" : "with pid", job ? job : pid);
    const char *watch[] = {"campaign", "status", campaign->id, "--watch", NULL};
    page_line(&call->page, STYLE_FAINT, "  %s",
              project_command(&call->arena, &call->project, watch));
    return STATUS_PASS;
}

static bool has_blocker(const struct gate *gate) {
    size_t fit = 0;
    FOR_EACH(run, *gate) {
        if (!run->absence && run->build.blocker.reason && run->target->posture == POSTURE_REQUIRED)
            return true;
        fit += target_run_is_fit(run);
    }
    return !fit;
}

static enum status create(struct call *call, const struct gate *gate, enum campaign_place place) {
    const struct options *options = &call->options;
    struct campaign campaign;
    struct campaign_plan plan = {.on = place,
                                 .workers = options->workers ? options->workers : 1,
                                 .until_flat = options->until_flat,
                                 .on_finding = options->on_finding,
                                 .min_free = options->min_free,
                                 .max_size = options->retention.max_size,
                                 .max_count = options->retention.max_count};
    if (!campaign_create(&campaign, plan, gate, &call->error))
        return STATUS_ERROR;
    struct remote exchange = campaign_exchange(&campaign, SEEDING_SECONDS);
    bool seeded =
        place != PLACE_SLURM || packs_push(&exchange, call->project.state, campaign.plan.targets,
                                           &(struct shipment){0}, &call->error);
    enum status status = seeded ? launch(call, &campaign, "Started") : STATUS_ERROR;
    if (status == STATUS_ERROR && place == PLACE_SLURM && !campaign_note(&campaign, "job"))
        path_remove(campaign.folder);
    return status;
}

enum status command_campaign_start(struct call *call) {
    struct request request;
    struct gate gate = {0};
    int place;
    if (!call_choice(call, "--on", call->options.on, campaign_place_names, &place) ||
        !call_request(call, MODE_RUN, &request))
        return STATUS_ERROR;
    if (!call->options.time)
        return call_refuse(call, "a campaign needs an end", "give it one, such as --time 8h");
    if (call->options.workers && place == PLACE_LOCAL)
        return call_refuse(call, "--workers is for --on slurm",
                           "on one machine, --jobs gives the number of cores");
    request.jobs += place == PLACE_SLURM && !request.jobs;
    request.for_fuzzing = true;
    bool ok = gate_plan(&gate, &call->project, request, (struct observer){0}, &call->error);
    /* The nodes of a cluster may have what this machine lacks. */
    gate.request.dry = ok && place == PLACE_LOCAL && has_blocker(&gate);
    enum status status = !ok                ? STATUS_ERROR
                         : gate.request.dry ? call_show_plan(call, &gate)
                                            : create(call, &gate, (enum campaign_place)place);
    gate_close(&gate);
    return status;
}

static double look_period(const struct campaign *campaign, double local_seconds) {
    return campaign->plan.on == PLACE_SLURM ? slurm_look_seconds : local_seconds;
}

/* What `status --watch` and `log --follow` keep between two looks. */
struct viewer {
    struct call *call;
    size_t *shown; /* the bytes of each worker's log */
    struct terminal terminal;
};

static void watch_once(const struct campaign *campaign, void *context) {
    struct viewer *viewer = context;
    struct project copy = viewer->call->project;
    copy.arena = (struct arena){0};
    terminal_show_campaign(&viewer->terminal, campaign_status(campaign, &copy, CAMPAIGN_RUNNING));
    project_close(&copy);
}

static enum status list_all(struct call *call) {
    struct strings folders = {0};
    json_t *all = json_put_array(call->document, "campaigns");
    if (!campaign_list(&call->project, &folders, &call->error))
        return STATUS_ERROR;
    for (size_t i = 0; i < folders.count; i++) {
        struct campaign campaign;
        struct error error;
        if (!campaign_open(&campaign, &call->arena, folders.items[i], &error)) {
            page_line(&call->page, STYLE_WARN, "%s", error.message);
            continue;
        }
        const struct receipt *status =
            campaign_status(&campaign, &call->project, campaign_state(&campaign));
        campaign_headline(&call->page, status);
        json_array_append_new(all, receipt_to_json(status));
    }
    if (!folders.count)
        page_line(&call->page, STYLE_PLAIN,
                  "There are no campaigns; `fuzzgate campaign start --time 8h` starts one.");
    return STATUS_PASS;
}

enum status command_campaign_status(struct call *call) {
    struct campaign campaign;
    struct viewer viewer = {call};
    if (!call->arguments.count && !call->options.watch)
        return list_all(call);
    if (!find(call, &campaign))
        return STATUS_ERROR;
    if (call->options.watch) {
        terminal_open(&viewer.terminal);
        campaign_wait(campaign, INFINITY, look_period(&campaign, view_seconds), watch_once,
                      &viewer);
        terminal_close(&viewer.terminal);
    }
    return show_status(call, &campaign);
}

static void show_log(const struct campaign *campaign, void *context) {
    struct call *call = ((struct viewer *)context)->call;
    size_t *shown = ((struct viewer *)context)->shown;
    for (size_t i = 1; i <= campaign->plan.workers; i++) {
        SCOPED(arena) arena = {0};
        struct bytes rest = file_contents(&arena, worker_path(campaign, i, "log"), LOG_MAX_BYTES),
                     line;
        size_t start = shown[i] <= rest.size ? shown[i] : 0;
        const char *end = memrchr(rest.data, '\n', rest.size);
        shown[i] = end && end >= rest.data + start ? (size_t)(end + 1 - rest.data) : start;
        for (rest = (struct bytes){rest.data + start, shown[i] - start};
             bytes_next_line(&rest, &line);) {
            const char *text = campaign->plan.workers > 1
                                   ? arena_printf(&arena, "%zu: %s", i, arena_copy(&arena, line))
                                   : arena_copy(&arena, line);
            if (call->options.json)
                json_push_text(json_object_get(call->document, "lines"), text);
            else
                page_line(&call->page, STYLE_PLAIN, "%s", text);
        }
    }
    if (terminal_write(STDOUT_FILENO, buffer_view(&call->page.text)))
        buffer_truncate(&call->page.text, 0);
    else
        raise(SIGINT); /* its reader has gone */
}

enum status command_campaign_log(struct call *call) {
    struct campaign campaign;
    if (!find(call, &campaign))
        return STATUS_ERROR;
    size_t *shown = arena_take(&call->arena, (campaign.plan.workers + 1) * sizeof *shown);
    json_put_text(call->document, "id", campaign.id);
    json_put_array(call->document, "lines");
    struct viewer viewer = {call, shown};
    if (call->options.follow)
        campaign_wait(campaign, INFINITY, look_period(&campaign, view_seconds), show_log, &viewer);
    show_log(&campaign, &viewer);
    return STATUS_PASS;
}

enum status command_campaign_stop(struct call *call) {
    struct campaign campaign;
    bool stopped = find(call, &campaign) && campaign_stop(&campaign, &call->error);
    return stopped ? show_status(call, &campaign) : STATUS_ERROR;
}

enum status command_campaign_resume(struct call *call) {
    struct campaign campaign;
    if (!find(call, &campaign))
        return STATUS_ERROR;
    enum campaign_state state = campaign_state(&campaign);
    if (state != CAMPAIGN_STOPPED && state != CAMPAIGN_DIED)
        return call_refuse(call,
                           arena_printf(&call->arena, "the campaign %s is %s", campaign.id,
                                        campaign_state_names[state]),
                           state == CAMPAIGN_RUNNING ? "`fuzzgate campaign status` shows it"
                                                     : "a new one goes on from its corpus");
    if (call->options.min_free)
        campaign.plan.min_free = call->options.min_free;
    bool saved = !call->options.min_free || campaign_save(&campaign, &call->error);
    return saved ? launch(call, &campaign, "Resumed") : STATUS_ERROR;
}

enum status command_campaign_wait(struct call *call) {
    struct campaign campaign;
    if (!find(call, &campaign))
        return STATUS_ERROR;
    enum campaign_state state = campaign_wait(campaign, call_deadline(call, INFINITY),
                                              look_period(&campaign, look_seconds), NULL, NULL);
    return call_show_receipt(call, campaign_status(&campaign, &call->project, state));
}

static void say(const char *line) {
    struct page page = {0};
    page_line(&page, STYLE_PLAIN, "%s %s", label_utc("%Y-%m-%d %H:%M:%S").text, line);
    terminal_say(&page);
}

enum status command_campaign_work(struct call *call) {
    struct campaign campaign;
    if (!campaign_open(&campaign, &call->arena, call->arguments.items[0], &call->error))
        return STATUS_ERROR;
    struct worker_context context = {&campaign, &call->project,
                                     bytes_number(bytes_of(call->arguments.items[1]), 10), say};
    /* The commands in its reports are for the user's project, and not for its copy. */
    call->project.prefix = campaign.plan.prefix;
    bool ok = call->command->form == FORM_WORKER
                  ? worker_run(&context, &call->error)
                  : leg_run(&context, call->options.time, &call->error);
    return ok ? STATUS_PASS : STATUS_ERROR;
}
