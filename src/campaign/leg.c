/* One gate run of a campaign, which also watches for a reason to end early. */
#include "campaign/campaign.h"

#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/packs.h"
#include "triage/transfer.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>

enum { LINE_SECONDS = 60, EXCHANGE_SECONDS = 120 };

static const double save_seconds = 0.5;

struct watch {
    const struct duty *duty;
    struct gate *gate;
    json_t *before; /* the worker's record at the start */
    size_t findings_told;
    double next_line;
    bool built;
};

static const json_t *target_named(const json_t *receipt, const char *name) {
    const json_t *target;
    JSON_EACH(target, json_object_get(receipt, "targets"))
        if (json_text_is(target, "name", name))
            break;
    return target;
}

static double last_rise(const json_t *target) {
    const json_t *points = json_object_get(target, "timeline");
    return json_number_value(
        json_array_get(json_array_get(points, json_array_size(points) - 1), 0));
}

/* Since any target last had more edges than ever before. */
static double flat_seconds(const json_t *before, const json_t *receipt) {
    double offset = json_seconds(json_object_get(before, "seconds"), "used"), latest = 0;
    const json_t *target;
    JSON_EACH(target, json_object_get(receipt, "targets")) {
        const json_t *past = target_named(before, json_text(target, "name"));
        latest = later(latest, json_count(target, "edges") > json_count(past, "edges")
                                   ? offset + last_rise(target)
                                   : last_rise(past));
    }
    return offset + json_seconds(json_object_get(receipt, "seconds"), "used") - latest;
}

static void tell(struct watch *watch, struct arena *arena, const json_t *receipt) {
    const json_t *findings = json_object_get(receipt, "findings"), *item, *past;
    for (; (item = json_array_get(findings, watch->findings_told)); watch->findings_told++) {
        JSON_EACH(past, json_object_get(json_object_get(watch->before, "receipt"), "findings"))
            if (json_text_is(past, "id", json_text(item, "id")))
                break;
        if (!past)
            watch->duty->say(arena_printf(arena, "%s %s finding %s: %s", json_text(item, "status"),
                                          json_text(item, "class"), json_text(item, "id"),
                                          json_text(item, "summary")));
    }
    if (now() < watch->next_line)
        return;
    watch->next_line = now() + LINE_SECONDS;
    JSON_EACH(item, json_object_get(receipt, "targets"))
        if (json_count(item, "executions"))
            watch->duty->say(arena_printf(
                arena, "%s: %s executions in this leg, %" PRIu64 " edges, corpus %" PRIu64,
                json_text(item, "name"), label_count(json_count(item, "executions")).text,
                json_count(item, "edges"), json_count(item, "corpus")));
        else if (json_text_is(item, "verdict", "inconclusive") && watch->gate->ended)
            watch->duty->say(
                arena_printf(arena, "%s: %s", json_text(item, "name"), json_text(item, "reason")));
}

static bool disk_is_full(const struct campaign *campaign, const struct project *project) {
    uint64_t least = json_count(campaign->plan, "min_free");
    if (path_free_bytes(campaign->folder) >= least && path_free_bytes(project->state) >= least)
        return false;
    campaign_put_note(
        campaign, "stop",
        arena_printf(campaign->arena, "the disk has less than %s free", label_size(least).text));
    return true;
}

static void observe(void *context, const json_t *receipt) {
    struct watch *watch = context;
    struct arena arena = {0};
    struct campaign campaign = *watch->duty->campaign;
    struct error error;
    double flat = json_seconds(campaign.plan, "until_flat");
    campaign.arena = &arena;
    ledger_note(&watch->gate->ledger,
                json_save(worker_path(&campaign, watch->duty->worker, "leg.json"), receipt, &error),
                &error);
    tell(watch, &arena, receipt);
    /* Each target has had its turn by then, so the leg can still give a verdict. */
    if (json_seconds(json_object_get(receipt, "seconds"), "used") >=
            json_seconds(campaign.plan, "least_leg") &&
        !watch->gate->ended) {
        if (flat && flat_seconds(json_object_get(watch->before, "receipt"), receipt) >= flat)
            campaign_put_note(
                &campaign, "enough",
                arena_printf(&arena, "no new edge came for %s", label_duration(flat).text));
        watch->gate->has_enough |= campaign_note(&campaign, "enough") != NULL;
    }
    watch->gate->has_enough |= disk_is_full(&campaign, watch->duty->project);
    arena_release(&arena);
}

static void on_building(void *context, size_t done, size_t all) {
    struct watch *watch = context;
    (void)done, (void)all;
    if (!watch->built)
        watch->duty->say("building");
    watch->built = true;
}

static bool exchange(const struct duty *duty, bool push, struct error *error) {
    const struct campaign *campaign = duty->campaign;
    struct remote remote = {campaign->arena, campaign_path(campaign, "exchange"),
                            now() + EXCHANGE_SECONDS};
    struct shipment shipment = {0};
    bool ok = (push ? packs_push : packs_pull)(
        &remote, duty->project->state,
        json_strings(campaign->arena, json_object_get(campaign->plan, "targets")), &shipment,
        error);
    if (shipment.inputs)
        duty->say(arena_printf(campaign->arena, "%s %" PRIu64 " input%s",
                               push ? "pushed" : "pulled", shipment.inputs,
                               plural(shipment.inputs)));
    return ok;
}

/* A job that was requeued has a new node, and only the files of its findings. */
static bool catch_up(const struct duty *duty, struct error *error) {
    struct ledger ledger;
    bool ok = ledger_open(&ledger, duty->project, error);
    if (ok)
        transfer_findings(&ledger, duty->project->state, NULL);
    ledger_close(&ledger);
    return ok && exchange(duty, false, error);
}

bool leg_run(const struct duty *duty, double seconds, struct error *error) {
    const struct campaign *campaign = duty->campaign;
    const json_t *plan = campaign->plan;
    struct project *project = duty->project;
    struct gate gate = {0};
    struct watch watch = {duty, &gate, worker_read(campaign, duty->worker, &project->config),
                          .next_line = now() + LINE_SECONDS};
    struct leg leg = {worker_path(campaign, duty->worker, ""),
                      *json_text(plan, "commit") ? json_text(plan, "commit") : NULL,
                      json_is_true(json_object_get(plan, "dirty")),
                      {json_count(plan, "max_size"), json_count(plan, "max_count")}};
    struct request request = {MODE_RUN,
                              json_strings(&project->arena, json_object_get(plan, "targets")),
                              seconds,
                              json_seconds(plan, "build_time"),
                              json_count(plan, "jobs"),
                              (json_count(plan, "seed") + ((uint64_t)(duty->worker - 1) << 32) +
                               json_count(watch.before, "legs")) &
                                  INT64_MAX,
                              .leg = &leg,
                              .fail_fast = json_is_true(json_object_get(plan, "fail_fast"))};
    json_t *receipt = NULL;
    /* If the worker is killed, this ends as on an interrupt, and takes all its descendants along.
     */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    lock_take(worker_path(campaign, duty->worker, "leg.lock"), INFINITY);
    project->compiler = *json_text(plan, "compiler") ? json_text(plan, "compiler") : NULL;
    bool ok = engines_parse(&project->arena, json_text(plan, "engine"), &request.engines, error) &&
              (!campaign->on_slurm || catch_up(duty, error));
    if (ok && !disk_is_full(campaign, project))
        ok = gate_plan(&gate, project, request,
                       (struct observer){on_building, observe, save_seconds, &watch}, error) &&
             gate_run(&gate, &receipt, error);
    if (receipt && campaign->on_slurm)
        ok = exchange(duty, true, error) && ok;
    watch.next_line = 0;
    if (receipt)
        observe(&watch, receipt);
    json_decref(receipt);
    json_decref(watch.before);
    gate_close(&gate);
    return ok;
}
