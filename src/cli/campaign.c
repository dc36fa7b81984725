#include "campaign/campaign.h"
#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "corpus/packs.h"
#include "report/campaign.h"

#include <math.h>
#include <signal.h>

enum { LOG_MAX_BYTES = 1 << 26, SEEDING_SECONDS = 3600 };

static const double look_seconds = 0.1, slurm_look_seconds = 2;

static bool find(struct call *call, struct campaign *campaign) {
    return campaign_find(campaign, &call->project,
                         call->arguments.count ? call->arguments.items[0] : NULL, &call->error);
}

static bool is(const char *state, const char *wanted) {
    return strcmp(state, wanted) == 0;
}

/* Closes the campaign. */
static enum status show_status(struct call *call, struct campaign *campaign, bool ok) {
    if (ok) {
        json_decref(call->document);
        call->document = campaign_status(campaign, &call->project, campaign_state(campaign));
        campaign_page(&call->page, call->document, SIZE_MAX);
    }
    campaign_close(campaign);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

static enum status launch(struct call *call, struct campaign *campaign, const char *verb) {
    bool ok = campaign_launch(campaign, &call->error);
    const char *pid = campaign_note(campaign, "pid"), *job = campaign_note(campaign, "job");
    json_put_text(call->document, "id", campaign->id);
    json_put_text(call->document, "job", job);
    if (ok) {
        if (pid)
            json_put_count(call->document, "pid", bytes_number(bytes_of(pid), 10));
        json_put_text(call->document, "state", "running");
        page_line(&call->page, STYLE_PLAIN, "%s campaign %s, %s %s.", verb, campaign->id,
                  job ? "as Slurm job" : "with pid", job ? job : pid);
        page_line(
            &call->page, STYLE_FAINT, "  %s",
            project_command(&call->arena, &call->project,
                            (const char *[]){"campaign", "status", campaign->id, "--watch", NULL}));
    }
    campaign_close(campaign);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

static bool read_wishes(struct call *call, struct campaign_wishes *wishes) {
    const struct options *options = &call->options;
    int place;
    *wishes = (struct campaign_wishes){.until_flat = options->until_flat,
                                       .min_free = options->min_free,
                                       .retention = options->retention,
                                       .on_finding = options->on_finding};
    if (!call_choice(call, "--on", options->on, (const char *[]){"local", "slurm", NULL}, &place) ||
        !call_request(call, MODE_RUN, &wishes->request))
        return false;
    if (!options->time) {
        error_usage(&call->error, "a campaign needs an end");
        return error_hint(&call->error, "give it one, such as --time 8h");
    }
    if (options->workers && !place) {
        error_usage(&call->error, "--workers is for --on slurm");
        return error_hint(&call->error, "on one machine, --jobs gives the number of cores");
    }
    wishes->workers = place ? options->workers + !options->workers : 0;
    wishes->request.jobs += place && !options->jobs;
    wishes->request.for_fuzzing = true;
    return true;
}

static bool has_blocker(const struct gate *gate) {
    size_t fit = 0;
    for (const struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        if (!entrant->absence && entrant->build.obstacle.reason &&
            entrant->target->posture == POSTURE_REQUIRED)
            return true;
        fit += entrant_is_fit(entrant);
    }
    return !fit;
}

enum status command_campaign_start(struct call *call) {
    struct campaign_wishes wishes;
    struct campaign campaign = {0};
    struct gate gate = {0};
    bool ok = read_wishes(call, &wishes) &&
              gate_plan(&gate, &call->project, wishes.request, (struct observer){0}, &call->error);
    enum status status = STATUS_ERROR;
    wishes.request = gate.request;
    wishes.request.build_limit = gate.builder.limit;
    /* The nodes of a cluster may have what this machine lacks. */
    if (ok && !wishes.workers && has_blocker(&gate)) {
        gate.request.dry = true;
        status = call_show_plan(call, &gate);
    } else if (ok && campaign_create(&campaign, &gate, &wishes, &call->error)) {
        struct remote exchange = {&call->arena, campaign_path(&campaign, "exchange"),
                                  now() + SEEDING_SECONDS};
        if (!campaign.on_slurm ||
            packs_push(&exchange, call->project.state,
                       json_strings(&call->arena, json_object_get(campaign.plan, "targets")),
                       &(struct shipment){0}, &call->error))
            status = launch(call, &campaign, "Started");
        if (status == STATUS_ERROR && campaign.on_slurm && !campaign_note(&campaign, "job"))
            path_remove(campaign.folder);
    }
    campaign_close(&campaign);
    gate_close(&gate);
    return status;
}

/* Calls `step`, unless that is NULL, until the campaign ends or the deadline comes. */
static const char *attend(struct call *call, const struct campaign *campaign, double deadline,
                          void (*step)(struct call *call, const struct campaign *campaign,
                                       void *context),
                          void *context) {
    for (;;) {
        struct arena scratch = {0};
        struct campaign passing = *campaign;
        passing.arena = &scratch;
        const char *state = campaign_state(&passing);
        if (step && is(state, "running"))
            step(call, &passing, context);
        arena_release(&scratch);
        if (!is(state, "running") || events_interrupt() || now() >= deadline)
            return state;
        events_wait(earlier(deadline, now() + (campaign->on_slurm ? slurm_look_seconds
                                               : step             ? 5 * look_seconds
                                                                  : look_seconds)),
                    NULL, 0);
    }
}

static void watch_once(struct call *call, const struct campaign *campaign, void *terminal) {
    struct project passing = call->project;
    passing.arena = (struct arena){0};
    json_t *status = campaign_status(campaign, &passing, "running");
    terminal_show(terminal, campaign_page, status);
    json_decref(status);
    project_close(&passing);
}

static enum status list_all(struct call *call) {
    struct strings folders = {0};
    json_t *all = json_array();
    json_object_set_new(call->document, "campaigns", all);
    if (!campaign_list(&call->project, &folders, &call->error))
        return STATUS_ERROR;
    for (size_t i = 0; i < folders.count; i++) {
        struct campaign campaign;
        struct error error;
        if (!campaign_open(&campaign, &call->arena, folders.items[i], &error)) {
            page_line(&call->page, STYLE_WARN, "%s", error.message);
            continue;
        }
        json_t *status = campaign_status(&campaign, &call->project, campaign_state(&campaign));
        campaign_headline(&call->page, status);
        json_array_append_new(all, status);
        campaign_close(&campaign);
    }
    if (!folders.count)
        page_line(&call->page, STYLE_PLAIN,
                  "There are no campaigns; `fuzzgate campaign start --time 8h` starts one.");
    return STATUS_PASS;
}

enum status command_campaign_status(struct call *call) {
    struct campaign campaign;
    struct terminal terminal;
    if (!call->arguments.count && !call->options.watch)
        return list_all(call);
    if (!find(call, &campaign))
        return STATUS_ERROR;
    if (call->options.watch) {
        terminal_open(&terminal);
        attend(call, &campaign, INFINITY, watch_once, &terminal);
        terminal_close(&terminal);
    }
    return show_status(call, &campaign, true);
}

/* `context` holds how much of each worker's log has been shown. */
static void show_log(struct call *call, const struct campaign *campaign, void *context) {
    size_t *shown = context;
    for (size_t i = 1; i <= campaign->workers; i++) {
        struct arena arena = {0};
        struct bytes rest = file_contents(&arena, worker_path(campaign, i, "log"), LOG_MAX_BYTES),
                     line;
        size_t start = shown[i] <= rest.size ? shown[i] : 0;
        const char *end = memrchr(rest.data, '\n', rest.size);
        shown[i] = end && end >= rest.data + start ? (size_t)(end + 1 - rest.data) : start;
        for (rest = (struct bytes){rest.data + start, shown[i] - start};
             bytes_next_line(&rest, &line);) {
            const char *text = campaign->workers > 1
                                   ? arena_printf(&arena, "%zu: %s", i, arena_copy(&arena, line))
                                   : arena_copy(&arena, line);
            if (call->options.json)
                json_push_text(json_object_get(call->document, "lines"), text);
            else
                page_line(&call->page, STYLE_PLAIN, "%s", text);
        }
        arena_release(&arena);
    }
    if (write_all(STDOUT_FILENO, buffer_view(&call->page.text)))
        buffer_truncate(&call->page.text, 0);
    else
        raise(SIGINT); /* its reader has gone */
}

enum status command_campaign_log(struct call *call) {
    struct campaign campaign;
    if (!find(call, &campaign))
        return STATUS_ERROR;
    size_t *shown = arena_take(&call->arena, (campaign.workers + 1) * sizeof *shown);
    json_put_text(call->document, "id", campaign.id);
    json_object_set_new(call->document, "lines", json_array());
    if (call->options.follow)
        attend(call, &campaign, INFINITY, show_log, shown);
    show_log(call, &campaign, shown);
    campaign_close(&campaign);
    return STATUS_PASS;
}

enum status command_campaign_stop(struct call *call) {
    struct campaign campaign;
    return find(call, &campaign)
               ? show_status(call, &campaign, campaign_stop(&campaign, &call->error))
               : STATUS_ERROR;
}

enum status command_campaign_resume(struct call *call) {
    struct campaign campaign;
    if (!find(call, &campaign))
        return STATUS_ERROR;
    const char *state = campaign_state(&campaign);
    bool ok = is(state, "stopped") || is(state, "died");
    if (!ok) {
        error_usage(&call->error, "the campaign %s is %s", campaign.id, state);
        error_hint(&call->error, is(state, "running") ? "`fuzzgate campaign status` shows it"
                                                      : "a new one goes on from its corpus");
    } else if (call->options.min_free) {
        json_put_count(campaign.plan, "min_free", call->options.min_free);
        ok = json_save(campaign_path(&campaign, "campaign.json"), campaign.plan, &call->error);
    }
    return ok ? launch(call, &campaign, "Resumed") : show_status(call, &campaign, false);
}

enum status command_campaign_wait(struct call *call) {
    struct campaign campaign;
    if (!find(call, &campaign))
        return STATUS_ERROR;
    const char *state = attend(
        call, &campaign, call->options.time ? now() + call->options.time : INFINITY, NULL, NULL);
    enum status status = call_show_receipt(call, campaign_status(&campaign, &call->project, state));
    campaign_close(&campaign);
    return status;
}

static void say(const char *line) {
    struct page page = {0};
    page_line(&page, STYLE_PLAIN, "%s %s", label_utc("%Y-%m-%d %H:%M:%S").text, line);
    terminal_say(&page);
}

static enum status do_duty(struct call *call, bool whole) {
    struct campaign campaign;
    if (!campaign_open(&campaign, &call->arena, call->arguments.items[0], &call->error))
        return STATUS_ERROR;
    struct duty duty = {&campaign, &call->project,
                        bytes_number(bytes_of(call->arguments.items[1]), 10), say};
    /* The commands in its reports are for the user's project, and not for its copy. */
    call->project.prefix = json_strings(&call->arena, json_object_get(campaign.plan, "prefix"));
    bool ok =
        whole ? worker_run(&duty, &call->error) : leg_run(&duty, call->options.time, &call->error);
    campaign_close(&campaign);
    return ok ? STATUS_PASS : STATUS_ERROR;
}

enum status command_campaign_work(struct call *call) {
    return do_duty(call, true);
}

enum status command_campaign_leg(struct call *call) {
    return do_duty(call, false);
}
