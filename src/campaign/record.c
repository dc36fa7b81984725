/* A campaign's files. */
#include "campaign/campaign.h"

#include "base/files.h"
#include "base/git.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "gate/budget.h"
#include "gate/join.h"

enum {
    NOTE_MAX_BYTES = 4096,
    USUAL_MIN_FREE = 128 << 20,
    USUAL_CORPUS_BYTES = 1 << 30,
    USUAL_CORPUS_FILES = 1 << 20
};

static const char schema[] = "fuzzgate.campaign/1";

const char *campaign_path(const struct campaign *campaign, const char *name) {
    return path_join(campaign->arena, campaign->folder, name);
}

const char *worker_path(const struct campaign *campaign, size_t worker, const char *name) {
    return arena_printf(campaign->arena, "%s/workers/%zu%s%s", campaign->folder, worker,
                        *name ? "/" : "", name);
}

const char *campaign_note(const struct campaign *campaign, const char *name) {
    const char *path = campaign_path(campaign, name);
    return path_exists(path) ? file_contents(campaign->arena, path, NOTE_MAX_BYTES).data : NULL;
}

void campaign_put_note(const struct campaign *campaign, const char *name, const char *text) {
    bool written =
        campaign_note(campaign, name) ||
        file_replace_lazily(campaign_path(campaign, name), bytes_of(text), &(struct error){0});
    (void)written; /* the campaign then reads as having died, which is no pass either */
}

const char *campaign_mark(const struct campaign *campaign) {
    return arena_printf(campaign->arena, "CAMPAIGN_OF_FUZZGATE=%s",
                        json_text(campaign->plan, "mark"));
}

struct strings campaign_command(const struct campaign *campaign, const char *verb,
                                const char *state, const char *cache) {
    struct strings words = {0};
    STRINGS_ADD(campaign->arena, &words, program_own_path(campaign->arena), "campaign", verb, "-C",
                campaign_path(campaign, json_text(campaign->plan, "tree")), "--state", state,
                "--cache", cache);
    if (*json_text(campaign->plan, "config"))
        STRINGS_ADD(campaign->arena, &words, "--config", json_text(campaign->plan, "config"));
    strings_add(campaign->arena, &words, campaign->folder);
    return words;
}

static void put_wishes(json_t *plan, const struct campaign_wishes *wishes, struct arena *arena) {
    const struct request *request = &wishes->request;
    json_put_text(plan, "on", wishes->workers ? "slurm" : "local");
    json_put_count(plan, "workers", wishes->workers ? wishes->workers : 1);
    json_put_real(plan, "time", request->box);
    json_put_real(plan, "build_time", request->build_limit);
    json_put_count(plan, "jobs", request->jobs);
    json_put_count(plan, "seed", request->seed);
    json_put_text(plan, "engine", engines_text(arena, request->engines));
    json_object_set_new(plan, "fail_fast", json_boolean(request->fail_fast));
    json_put_real(plan, "until_flat", wishes->until_flat);
    json_put_text(plan, "on_finding", wishes->on_finding);
    json_put_count(plan, "min_free", wishes->min_free ? wishes->min_free : USUAL_MIN_FREE);
    json_put_count(plan, "max_size",
                   wishes->retention.max_size ? wishes->retention.max_size : USUAL_CORPUS_BYTES);
    json_put_count(plan, "max_count",
                   wishes->retention.max_count ? wishes->retention.max_count : USUAL_CORPUS_FILES);
}

/* A leg gives each engine of each target a turn, and should have time to confirm a hang. */
static void put_targets(json_t *plan, const struct gate *gate) {
    json_t *names = json_array();
    size_t efforts = 0;
    double timeout = 0;
    for (const struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++)
        if (!entrant->absence) {
            json_push_text(names, entrant->target->name);
            efforts += entrant->effort_count ? entrant->effort_count : 1;
            timeout = later(timeout, entrant->target->timeout);
        }
    size_t turns = (efforts + gate->request.jobs - 1) / gate->request.jobs;
    json_object_set_new(plan, "targets", names);
    json_put_real(plan, "least_leg", earlier(gate->request.box, 2 * floor_seconds * (double)turns));
    json_put_real(plan, "timeout", timeout);
}

bool campaign_create(struct campaign *campaign, const struct gate *gate,
                     const struct campaign_wishes *wishes, struct error *error) {
    struct project *project = gate->project;
    struct arena *arena = &project->arena;
    const char *id = gate_new_id(arena),
               *folder =
                   path_absolute(arena, arena_printf(arena, "%s/campaigns/%s", project->state, id)),
               *tree = NULL, *config = project->config_path;
    bool dirty;
    json_t *plan = json_pack("{s:s, s:s}", "schema", schema, "id", id);
    json_put_text(plan, "started", label_utc("%Y-%m-%dT%H:%M:%SZ").text);
    json_put_real(plan, "clock", now());
    json_put_text(plan, "mark",
                  arena_printf(arena, "%s-%08x%08x", id, random_number(), random_number()));
    json_put_text(plan, "commit", git_commit(arena, &dirty));
    json_object_set_new(plan, "dirty", json_boolean(dirty));
    json_put_text(plan, "folder", git_folder(arena));
    json_put_text(plan, "root", project->root);
    json_put_text(plan, "state", project->state);
    json_put_text(plan, "compiler", project->compiler);
    json_object_set_new(plan, "prefix", json_from_strings(project->prefix));
    put_wishes(plan, wishes, arena);
    put_targets(plan, gate);
    bool ok = snapshot_make(gate, path_join(arena, folder, "tree"), &tree, error);
    if (ok && config && *config == '/')
        ok = file_replace_lazily(config = path_join(arena, folder, CONFIG_NAME),
                                 file_contents(arena, project->config_path, CONFIG_MAX_BYTES),
                                 error);
    json_put_text(plan, "config", config);
    json_put_text(plan, "tree", ok ? path_relative(folder, tree) : NULL);
    ok = ok && json_save(path_join(arena, folder, "campaign.json"), plan, error) &&
         campaign_open(campaign, arena, folder, error);
    if (!ok)
        path_remove(folder);
    json_decref(plan);
    return ok;
}

bool campaign_open(struct campaign *campaign, struct arena *arena, const char *folder,
                   struct error *error) {
    *campaign = (struct campaign){arena, path_name(folder), path_absolute(arena, folder)};
    campaign->plan = json_read_file(campaign_path(campaign, "campaign.json"));
    campaign->workers = json_count(campaign->plan, "workers");
    campaign->on_slurm = json_text_is(campaign->plan, "on", "slurm");
    if (json_text_is(campaign->plan, "schema", schema))
        return true;
    campaign_close(campaign);
    error_usage(error, "%s/campaign.json is damaged, or from a newer fuzzgate", folder);
    return error_hint(
        error,
        "upgrade fuzzgate, or remove that folder; the corpus and the findings are not in it");
}

void campaign_close(struct campaign *campaign) {
    json_decref(campaign->plan);
    campaign->plan = NULL;
}

bool campaign_list(struct project *project, struct strings *folders, struct error *error) {
    struct arena *arena = &project->arena;
    struct strings names = {0};
    const char *all = path_join(arena, project->state, "campaigns");
    bool ok = folder_names(arena, all, &names, error);
    for (size_t i = 0; i < names.count; i++)
        if (path_exists(arena_printf(arena, "%s/%s/campaign.json", all, names.items[i])))
            strings_add(arena, folders, path_join(arena, all, names.items[i]));
    return ok;
}

/* Ids tell the time only to the second. */
static const char *latest_of(struct arena *arena, struct strings folders) {
    const char *best = NULL, *last = path_name(folders.items[folders.count - 1]);
    double best_clock = -1;
    for (size_t i = folders.count;
         i-- > 0 && strncmp(path_name(folders.items[i]), last, RUN_ID_TIME_BYTES) == 0;) {
        json_t *plan = json_read_file(path_join(arena, folders.items[i], "campaign.json"));
        best = json_seconds(plan, "clock") > best_clock ? folders.items[i] : best;
        best_clock = later(best_clock, json_seconds(plan, "clock"));
        json_decref(plan);
    }
    return best;
}

bool campaign_find(struct campaign *campaign, struct project *project, const char *prefix,
                   struct error *error) {
    struct strings all = {0}, matches = {0};
    if (!campaign_list(project, &all, error))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (!prefix || text_starts(path_name(all.items[i]), prefix) ||
            text_ends(path_name(all.items[i]), arena_printf(&project->arena, "-%s", prefix)))
            strings_add(&project->arena, &matches, all.items[i]);
    if (matches.count == 1 || (matches.count && !prefix))
        return campaign_open(campaign, &project->arena, latest_of(&project->arena, matches), error);
    if (prefix)
        error_usage(error, "%s campaign has an id that starts with '%s'",
                    matches.count ? "more than one" : "no", prefix);
    else
        error_usage(error, "there has been no campaign yet");
    return error_hint(error, all.count ? "`fuzzgate campaign status` lists them"
                                       : "`fuzzgate campaign start --time 8h` starts one");
}

/* The leg is read first: the worker may join it to the rest in between, but never take it away. */
json_t *worker_read(const struct campaign *campaign, size_t worker, const struct config *config) {
    json_t *leg = json_read_file(worker_path(campaign, worker, "leg.json")),
           *record = json_read_file(worker_path(campaign, worker, "worker.json"));
    record = record ? record : json_object();
    if (!receipt_is_sound(json_object_get(record, "receipt")))
        json_object_del(record, "receipt");
    if (receipt_is_sound(leg) && !json_text_is(record, "last_leg", json_text(leg, "run"))) {
        struct join join = join_open(campaign->id);
        join_add(&join, json_object_get(record, "receipt"), ORDER_IN_TURN);
        join_add(&join, leg, ORDER_IN_TURN);
        json_object_set_new(record, "receipt",
                            join_close(&join, config, (struct circumstances){0}));
        json_put_text(record, "last_leg", json_text(leg, "run"));
        json_put_count(record, "legs", json_count(record, "legs") + 1);
    }
    json_decref(leg);
    return record;
}
