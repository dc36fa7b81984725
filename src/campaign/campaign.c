#include "campaign/campaign.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/tree.h"
#include "coverage/kind_measuring.h"
#include "gate/join.h"
#include "gate/receipt_json.h"
#include "os/git.h"
#include "os/process.h"

#include <sys/stat.h>

enum { COPIED_MAX_BYTES = 1 << 26 }; /* a larger file that no target names is data */

struct snapshot {
    struct arena *arena;
    const struct project *project;
    const char *top, *copy;
};

static bool copy_file(const struct snapshot *snapshot, const char *path, bool named,
                      struct error *error) {
    const char *absolute = path_absolute(snapshot->arena, path),
               *to = path_join(snapshot->arena, snapshot->copy,
                               absolute + strlen(snapshot->top) + (snapshot->top[1] != '\0'));
    struct stat status;
    if (*path == '/' || (snapshot->top[1] && !path_is_within(snapshot->top, absolute)) ||
        tree_is_ours(snapshot->project, path) || strcmp(path, KNOWN_PATH) == 0 ||
        lstat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) ||
        (!named && status.st_size > COPIED_MAX_BYTES) || lstat(to, &status) == 0)
        return true;
    return file_copy(path, to, error);
}

/* Links to all that was not copied, except .git. */
static bool link_rest(struct arena *arena, const char *real, const char *copy,
                      struct error *error) {
    struct strings names = folder_list_all(arena, real);
    struct stat status;
    FOR_EACH(name, names) {
        const char *from = path_join(arena, real, *name), *to = path_join(arena, copy, *name);
        if (strcmp(*name, ".git") != 0 &&
            !(lstat(to, &status) != 0
                  ? link_make(from, to, error)
                  : !S_ISDIR(status.st_mode) || link_rest(arena, from, to, error)))
            return false;
    }
    return true;
}

/* The repository's top, or higher if the configuration climbs there. */
static const char *top_of(struct arena *arena, const struct project *project) {
    const char *within = git_folder(arena), *top = project->root;
    struct bytes config = file_contents(arena, or_empty(project->config_path), CONFIG_MAX_BYTES);
    size_t levels = within != NULL;
    for (const char *at = within; at && (at = strchr(at, '/')); at++)
        levels++;
    const char *climb = "../";
    for (size_t level = 1; level <= levels || bytes_contain(config, climb);
         level++, climb = arena_printf(arena, "../%s", climb))
        top = path_folder(arena, top);
    return top;
}

static void add_named(struct arena *arena, const struct target_run *run, struct strings *paths) {
    const struct target *target = run->target;
    const struct kind_measuring *kind = kind_of(target)->measuring;
    const char *others[] = {target->place, kind->own_file ? kind->own_file(target) : NULL,
                            target->dict};
    strings_extend(arena, paths, run->build.sources);
    strings_extend(arena, paths, target->command);
    for (size_t i = 0; i < target->implementations.count; i++)
        strings_extend(arena, paths, target->implementations.items[i].command);
    for (size_t i = 0; i < LENGTH(others); i++)
        if (others[i])
            strings_add(arena, paths, others[i]);
}

/* Copies the project under `folder`, and says where its root is there. */
static bool snapshot_make(const struct gate *gate, const char *folder, const char **root,
                          struct error *error) {
    struct project *project = gate->project;
    SCOPED(arena) arena = {0};
    const char *top = top_of(&arena, project);
    /* A build script knows the project by its folder's name. */
    struct snapshot snapshot = {&arena, project, top,
                                top[1] ? path_join(&arena, folder, path_name(top)) : folder};
    struct strings files = tree_list(&arena).files, named = {0};
    *root = path_absolute(
        &project->arena, arena_printf(&arena, "%s/%s", snapshot.copy, project->root + strlen(top)));
    bool ok = folder_make(*root, error);
    if (project->config_path)
        strings_add(&arena, &named, project->config_path);
    for (size_t i = 0; i < gate->count; i++)
        if (!gate->items[i].absence)
            add_named(&arena, &gate->items[i], &named);
    for (size_t i = 0; ok && i < files.count + named.count; i++)
        ok = copy_file(&snapshot, i < files.count ? files.items[i] : named.items[i - files.count],
                       i >= files.count, error);
    /* What the user accepts while it runs counts from the next leg on. */
    ok =
        ok &&
        link_make(path_absolute(&arena, KNOWN_PATH), path_join(&arena, *root, KNOWN_PATH), error) &&
        link_rest(&arena, top, snapshot.copy, error);
    return ok;
}

enum {
    NOTE_MAX_BYTES = 4096,
    USUAL_MIN_FREE = 128 << 20,
    USUAL_CORPUS_BYTES = 1 << 30,
    USUAL_CORPUS_FILES = 1 << 20
};

static const char schema[] = "fuzzgate.campaign/1";

const char *const campaign_place_names[] = {"local", "slurm", NULL};

#define RECORD struct campaign_plan
static const struct field plan_fields[] = {{"id", AT(id)},
                                           {"started", AT(started), .always = true},
                                           {"clock", AT(clock)},
                                           {"mark", AT(mark), .always = true},
                                           {"commit", AT(commit)},
                                           {"dirty", AT(dirty), .always = true},
                                           {"folder", AT(folder)},
                                           {"root", AT(root), .always = true},
                                           {"state", AT(state), .always = true},
                                           {"compiler", AT(compiler)},
                                           {"prefix", AT(prefix)},
                                           {"on", AT(on), .names = campaign_place_names},
                                           {"workers", AT(workers)},
                                           {"time", AT(time)},
                                           {"build_time", AT(build_time)},
                                           {"jobs", AT(jobs)},
                                           {"seed", AT(seed), .always = true},
                                           {"engine", AT(engine), .always = true},
                                           {"fail_fast", AT(fail_fast), .always = true},
                                           {"until_flat", AT(until_flat)},
                                           {"on_finding", AT(on_finding)},
                                           {"min_free", AT(min_free)},
                                           {"max_size", AT(max_size)},
                                           {"max_count", AT(max_count)},
                                           {"targets", AT(targets)},
                                           {"least_leg", AT(least_leg)},
                                           {"timeout", AT(timeout)},
                                           {"config", AT(config)},
                                           {"tree", AT(tree), .always = true},
                                           {0}};
#undef RECORD

static json_t *write_receipt(const void *member) {
    return receipt_to_json(*(struct receipt *const *)member);
}

static void read_receipt(struct arena *arena, const json_t *object, void *member) {
    *(struct receipt **)member = receipt_if_sound(arena, object);
}

#define RECORD struct worker_record
static const struct field worker_fields[] = {
    {"state", AT(state), .names = campaign_state_names},
    {"host", AT(host)},
    {"receipt", AT(receipt), .write = write_receipt, .read = read_receipt, WHEN(receipt)},
    {"last_leg", AT(last_leg)},
    {"legs", AT(legs)},
    {0}};
#undef RECORD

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

struct remote campaign_exchange(const struct campaign *campaign, double seconds) {
    return (struct remote){campaign->arena, campaign_path(campaign, "exchange"), now() + seconds};
}

const char *campaign_mark(const struct campaign *campaign) {
    return arena_printf(campaign->arena, CAMPAIGN_VARIABLE "=%s", campaign->plan.mark);
}

struct strings campaign_command(const struct campaign *campaign, const char *verb,
                                const char *state, const char *cache) {
    struct strings words = {0};
    STRINGS_ADD(campaign->arena, &words, program_own_path(campaign->arena), "campaign", verb, "-C",
                campaign_path(campaign, campaign->plan.tree), "--state", state, "--cache", cache);
    if (campaign->plan.config)
        STRINGS_ADD(campaign->arena, &words, "--config", campaign->plan.config);
    strings_add(campaign->arena, &words, campaign->folder);
    return words;
}

/* A leg gives each engine of each target a turn, and should have time to confirm a hang. */
static void add_targets(struct campaign_plan *plan, const struct gate *gate) {
    size_t engine_runs = 0;
    FOR_EACH(run, *gate)
        if (!run->absence) {
            strings_add(&gate->project->arena, &plan->targets, run->target->name);
            engine_runs += run->engines.count ? run->engines.count : 1;
            plan->timeout = fmax(plan->timeout, run->target->timeout);
        }
    size_t turns = (engine_runs + gate->request.jobs - 1) / gate->request.jobs;
    plan->least_leg = fmin(gate->request.box, 2 * floor_seconds * (double)turns);
}

bool campaign_create(struct campaign *campaign, struct campaign_plan plan, const struct gate *gate,
                     struct error *error) {
    struct project *project = gate->project;
    struct arena *arena = &project->arena;
    const char *id = gate_new_id(arena), *tree = NULL;
    const char *folder =
        path_absolute(arena, arena_printf(arena, "%s/campaigns/%s", project->state, id));
    plan.id = id;
    plan.started = arena_text(arena, label_utc("%Y-%m-%dT%H:%M:%SZ").text);
    plan.clock = now();
    plan.mark = arena_printf(arena, "%s-%08x%08x", id, random_number(), random_number());
    plan.folder = git_folder(arena);
    plan.root = project->root;
    plan.state = project->state;
    plan.compiler = project->compiler;
    plan.config = project->config_path;
    plan.prefix = project->prefix;
    plan.jobs = gate->request.jobs;
    plan.seed = gate->request.seed;
    plan.time = gate->request.box;
    plan.build_time = gate->builder.limit;
    plan.engine = engines_text(arena, gate->request.engines);
    plan.fail_fast = gate->request.fail_fast;
    plan.min_free = plan.min_free ? plan.min_free : USUAL_MIN_FREE;
    plan.max_size = plan.max_size ? plan.max_size : USUAL_CORPUS_BYTES;
    plan.max_count = plan.max_count ? plan.max_count : USUAL_CORPUS_FILES;
    plan.commit = git_commit(arena, &plan.dirty);
    add_targets(&plan, gate);
    bool ok = snapshot_make(gate, path_join(arena, folder, "tree"), &tree, error);
    if (ok && plan.config && *plan.config == '/')
        ok = file_replace_lazily(plan.config = path_join(arena, folder, CONFIG_NAME),
                                 file_contents(arena, project->config_path, CONFIG_MAX_BYTES),
                                 error);
    plan.tree = ok ? path_relative(folder, tree) : NULL;
    *campaign = (struct campaign){arena, id, folder, plan};
    ok = ok && campaign_save(campaign, error);
    if (!ok)
        path_remove(folder);
    return ok;
}

bool campaign_save(const struct campaign *campaign, struct error *error) {
    json_auto_t *object = json_pack("{s:s}", "schema", schema);
    return json_save(campaign_path(campaign, "campaign.json"),
                     fields_write(object, plan_fields, &campaign->plan), error);
}

bool campaign_open(struct campaign *campaign, struct arena *arena, const char *folder,
                   struct error *error) {
    *campaign = (struct campaign){arena, path_name(folder), path_absolute(arena, folder)};
    json_auto_t *object = json_read_file(campaign_path(campaign, "campaign.json"));
    fields_read(arena, object, plan_fields, &campaign->plan);
    return json_text_is(object, "schema", schema) ||
           error_refuse(
               error,
               "upgrade fuzzgate, or remove that folder; the corpus and the findings are not in it",
               "%s/campaign.json is damaged, or from a newer fuzzgate", folder);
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
        struct campaign one;
        double clock =
            campaign_open(&one, arena, folders.items[i], &(struct error){0}) ? one.plan.clock : 0;
        best = clock > best_clock ? folders.items[i] : best;
        best_clock = fmax(best_clock, clock);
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

/* The leg is read first, because the worker may join it to worker.json in between. */
struct worker_record worker_read(const struct campaign *campaign, size_t worker,
                                 const struct config *config) {
    struct arena *arena = campaign->arena;
    struct worker_record record = {0};
    const struct receipt *leg =
        config ? receipt_load(arena, worker_path(campaign, worker, "leg.json")) : NULL;
    json_auto_t *object = json_read_file(worker_path(campaign, worker, "worker.json"));
    fields_read(arena, object, worker_fields, &record);
    if (!leg || strcmp(or_empty(record.last_leg), leg->run) == 0)
        return record;
    struct receipt *joined = join_open(arena, campaign->id);
    join_add(arena, joined, record.receipt, ORDER_IN_TURN);
    join_add(arena, joined, leg, ORDER_IN_TURN);
    receipt_conclude(arena, joined, config, (struct circumstances){0});
    return (struct worker_record){record.state, record.host, leg->run, record.legs + 1, joined};
}

bool worker_save(const struct campaign *campaign, size_t worker, const struct worker_record *record,
                 struct error *error) {
    json_auto_t *object = fields_write(json_object(), worker_fields, record);
    return json_save(worker_path(campaign, worker, "worker.json"), object, error);
}
