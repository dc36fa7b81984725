#include "gate/gate.h"

#include "base/events.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "coverage/baseline.h"
#include "gate/compare.h"
#include "gate/figures.h"
#include "gate/fleet.h"
#include "gate/receipt.h"
#include "gate/scope.h"
#include "gate/upkeep.h"
#include "triage/sweep.h"

#include <stdlib.h>
#include <sys/stat.h>

static const double retention_grace = 1.4;

static bool is_among(struct targets targets, const struct target *target) {
    for (size_t i = 0; i < targets.count; i++)
        if (targets.items[i] == target)
            return true;
    return false;
}

static void enter_targets(struct gate *gate, struct targets selected) {
    struct arena *arena = &gate->project->arena;
    struct targets all = {0};
    for (size_t i = 0; i < gate->project->config.targets.count; i++)
        *LIST_PUSH(arena, &all) = gate->project->config.targets.items[i];
    for (size_t i = 0; i < selected.count; i++)
        if (!is_among(all, selected.items[i]))
            *LIST_PUSH(arena, &all) = selected.items[i];
    for (size_t i = 0; i < all.count; i++) {
        const struct target *target = all.items[i];
        struct entrant *entrant = LIST_PUSH(arena, gate);
        *entrant = (struct entrant){.target = target,
                                    .corpus_folder = project_corpus_folder(gate->project, target)};
        if (target->posture == POSTURE_HELD)
            entrant->absence = arena_printf(arena, "held: %s", target->reason);
        else if (!is_among(selected, target))
            entrant->absence = "not selected";
    }
}

static size_t taking_part(const struct gate *gate) {
    size_t count = 0;
    for (size_t i = 0; i < gate->count; i++)
        count += !gate->items[i].absence;
    return count;
}

/* With more shards than targets, several fuzz one target, each from another seed. */
static void take_shard(struct gate *gate) {
    struct request *request = &gate->request;
    size_t groups = request->shards < taking_part(gate) ? request->shards : taking_part(gate),
           turn = 0;
    for (size_t i = 0; groups && i < gate->count; i++)
        if (!gate->items[i].absence && turn++ % groups != (request->shard - 1) % groups)
            gate->items[i].absence =
                arena_printf(&gate->project->arena, "not selected: it is in shard %zu/%zu",
                             (turn - 1) % groups + 1, request->shards);
    gate->seed_offset = groups ? (uint64_t)((request->shard - 1) / groups) << 32 : 0;
}

static bool load_files(struct gate *gate, struct entrant *entrant, struct error *error) {
    struct stat status;
    entrant->dictionary = (struct dictionary){0};
    entrant->seeds = (struct strings){0};
    if (!project_load_files(gate->project, entrant->target, &entrant->dictionary, error) ||
        !project_seed_files(&gate->project->arena, entrant->target, &entrant->seeds, error))
        return false;
    /* Promoted findings go first: they matter most where the box is too small for all. */
    for (size_t i = 0, promoted = 0; i < entrant->seeds.count; i++) {
        const char *path = entrant->seeds.items[i];
        if (text_starts(path_name(path), "finding-")) {
            entrant->seeds.items[i] = entrant->seeds.items[promoted];
            entrant->seeds.items[promoted++] = path;
        } else if (gate->request.mode == MODE_RUN && stat(path, &status) == 0 &&
                   status.st_size > INPUT_MAX_BYTES) {
            error_usage(error, "the seed %s is larger than the limit of %s for an input", path,
                        label_size(INPUT_MAX_BYTES).text);
            return error_hint(error, "shorten or remove it");
        }
    }
    return true;
}

/* A broken harness is the project's to mend, and an engine that was named has to be the one. */
static void choose_fallback(const struct gate *gate, struct entrant *entrant) {
    struct build *build = &entrant->build;
    if (!gate->builder.fuzzing || !build->obstacle.of_machine || !entrant->target->fallback.count ||
        build->wanted)
        return;
    *build = (struct build){build->target, build->compiler, .engine_reason = build->obstacle.reason,
                            .variants = {{"fallback"}}};
    entrant->falls_back = true;
}

static void assign_engines(struct entrant *entrant) {
    entrant->effort_count = 0;
    if (entrant->falls_back)
        entrant->efforts[entrant->effort_count++] = (struct effort){entrant, &property_driver};
    for (enum engine engine = ENGINE_NATIVE; engine < ENGINE_COUNT; engine++)
        if (entrant->build.engines & ENGINE_BIT(engine))
            entrant->efforts[entrant->effort_count++] =
                (struct effort){entrant, driver_for(engine)};
}

/* A build can bring seeds, a dictionary and limits of its own. */
static void take_up_build(struct gate *gate, struct entrant *entrant) {
    struct arena *arena = &gate->project->arena;
    struct error error;
    assign_engines(entrant);
    if (!entrant_is_fit(entrant) || entrant->build.target == entrant->target)
        return;
    entrant->target = entrant->build.target;
    bool ok = load_files(gate, entrant, &error);
    for (size_t i = 0; ok && gate->request.mode == MODE_REPLAY && i < entrant->build.corpus.count;
         i++)
        ok = folder_files(arena, entrant->build.corpus.items[i], &entrant->seeds, &error);
    if (!ok)
        entrant->build.obstacle = (struct obstacle){arena_printf(arena, "%s", error.message),
                                                    arena_printf(arena, "%s", error.hint)};
}

static bool check_box(const struct request *request, size_t targets, struct error *error) {
    size_t engines = request->engines ? (size_t)__builtin_popcount(request->engines) : 1;
    size_t turns = (targets * engines + request->jobs - 1) / request->jobs;
    if (request->mode != MODE_RUN || request->box >= (double)turns * floor_seconds)
        return true;
    error_usage(
        error, "a box of %s is too small for %zu target%s on %zu core%s: each needs %s of one core",
        label_duration(request->box).text, targets, plural(targets), request->jobs,
        plural(request->jobs), label_duration(floor_seconds).text);
    return error_hint(
        error, "give it --time %gs or more, or split the targets over machines with --shard I/N",
        (double)turns * floor_seconds);
}

/* Reads the change, unless the flow has put the run out of scope already. */
static bool find_scope(struct gate *gate, struct error *error) {
    struct project *project = gate->project;
    const char *flow = project->config.flow, *current = getenv("CURRENT_FLOW");
    if (flow && current && *current && strcmp(flow, current) != 0 && !gate->request.for_fuzzing &&
        !gate->request.leg)
        gate->skipped =
            arena_printf(&project->arena,
                         "skipped (out-of-scope): CURRENT_FLOW is %s, and this gate belongs to %s",
                         current, flow);
    else if (gate->request.base && !change_read(project, gate->request.base, &gate->change, error))
        return false;
    else if (gate->change.ignored && !gate->change.count)
        gate->skipped = "skipped (out-of-scope): all changed files are under `ignore_paths`";
    for (size_t i = 0; gate->skipped && i < gate->count; i++)
        gate->items[i].absence = "out of scope";
    return true;
}

bool gate_plan(struct gate *gate, struct project *project, struct request request,
               struct observer observer, struct error *error) {
    struct targets selected;
    struct known known;
    request.box = request.box ? request.box : project->config.time;
    request.jobs = request.jobs ? request.jobs : usable_cores();
    *gate =
        (struct gate){.project = project, .request = request, .observer = observer, .began = now()};
    if (!project_select(project, request.names, !request.dry, &selected, error))
        return false;
    enter_targets(gate, selected);
    take_shard(gate);
    /* How many targets a change selects is known only once they are built. */
    if (!check_box(&request, request.base && taking_part(gate) ? 1 : taking_part(gate), error) ||
        !find_scope(gate, error) || !known_load(&project->arena, &known, error) ||
        !baseline_load(&gate->baseline, error))
        return false;
    for (size_t i = 0; i < gate->count; i++)
        if (!gate->items[i].absence && !load_files(gate, &gate->items[i], error))
            return false;
    if (!builder_init(&gate->builder, project, request.dry, error))
        return false;
    gate->builder.jobs = request.jobs;
    gate->builder.limit = request.build_limit ? request.build_limit : gate->builder.limit;
    gate->builder.progress = observer.building;
    gate->builder.context = observer.context;
    gate->builder.engines = request.engines;
    gate->builder.fuzzing = request.mode == MODE_RUN || request.for_fuzzing;
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        if (entrant->absence)
            continue;
        build_prepare(&gate->builder, entrant->target, &entrant->build);
        choose_fallback(gate, entrant);
        assign_engines(entrant);
    }
    return true;
}

bool gate_build(struct gate *gate, struct error *error) {
    struct build **builds =
        (struct build **)arena_take(&gate->project->arena, (gate->count + 1) * sizeof *builds);
    size_t count = 0;
    bool compares = gate->change.commit && !gate->skipped;
    if (!compare_open_gauges(gate, error))
        return false;
    if (compares)
        scope_select(gate);
    if (compares && taking_part(gate) && !check_box(&gate->request, taking_part(gate), error))
        return false;
    for (size_t i = 0; i < gate->count; i++)
        if (!gate->items[i].absence && !gate->items[i].falls_back)
            builds[count++] = &gate->items[i].build;
    bool ok = build_all(&gate->builder, builds, count, error);
    for (size_t i = 0; ok && i < gate->count; i++)
        take_up_build(gate, &gate->items[i]);
    if (ok && compares)
        scope_focus(gate);
    ok = ok && (!compares || compare_build_base(gate, error));
    gate->build_seconds = now() - gate->began;
    return ok;
}

static void store_receipt(struct gate *gate, const json_t *receipt) {
    if (!gate->request.leg)
        ledger_put_run(&gate->ledger, receipt);
}

void gate_checkpoint(struct gate *gate) {
    json_t *receipt = receipt_make(gate);
    store_receipt(gate, receipt);
    json_decref(receipt);
}

/* Each target may use its share of what is left, so that one which hangs starves no other. */
static bool replay(struct gate *gate, struct error *error) {
    double deadline = gate->started + gate->request.box;
    size_t left = 0;
    for (size_t i = 0; i < gate->count; i++)
        left += entrant_is_fit(&gate->items[i]);
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate) && !gate->cut_short;
         entrant++) {
        struct sweep sweep;
        if (!entrant_is_fit(entrant))
            continue;
        left--;
        double reserved = earlier((double)left * floor_seconds,
                                  (deadline - now()) * (double)left / (double)(left + 1));
        triage_open(&entrant->triage, &gate->ledger, NULL, &entrant->build, (struct pastime){0});
        entrant->triage.two_cores = gate->request.jobs > 1;
        if (!sweep_files(&entrant->triage, entrant->seeds, AIM_FAULTS, deadline - reserved, &sweep,
                         error))
            return false;
        entrant->tally = (struct tally){.executions = sweep.executions,
                                        .sanitized_executions = sweep.sanitized_executions,
                                        .edges = sweep.edges,
                                        .peak_rss_bytes = sweep.peak_rss_bytes,
                                        .seeds = entrant->seeds.count,
                                        .seeds_replayed = sweep.ran,
                                        .leaks_unchecked = sweep.leaks_unchecked};
        triage_finish(&entrant->triage);
        gate->cut_short = gate->request.fail_fast && receipt_fails(gate);
    }
    return true;
}

static struct retention retention_of(const struct gate *gate, const struct target *target) {
    struct retention own = target->retention,
                     usual = gate->request.leg ? gate->request.leg->retention : own;
    return (struct retention){own.max_size ? own.max_size : usual.max_size,
                              own.max_count ? own.max_count : usual.max_count,
                              own.max_age ? own.max_age : usual.max_age};
}

static void apply_retention(struct gate *gate) {
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        struct upkeep upkeep;
        struct error error;
        if (!entrant->tally.executions || entrant->falls_back || events_interrupt() ||
            gate->ledger.failed)
            continue;
        double deadline = gate->request.leg ? now() + later(retention_grace, gate->request.box / 4)
                                            : gate->started + gate->request.box + retention_grace;
        ledger_note(&gate->ledger,
                    upkeep_prune(&gate->ledger, entrant->target, &entrant->build,
                                 retention_of(gate, entrant->target), deadline, &upkeep, &error),
                    &error);
        entrant->pruned = upkeep.before.files - upkeep.after.files;
        entrant->tally.corpus -=
            entrant->pruned < entrant->tally.corpus ? entrant->pruned : entrant->tally.corpus;
    }
}

const char *gate_new_id(struct arena *arena) {
    return arena_printf(arena, "%s-%06x", label_utc("%Y%m%d-%H%M%S").text,
                        random_number() & 0xffffff);
}

bool gate_ready(struct gate *gate, struct error *error) {
    struct project *project = gate->project;

    const struct leg *leg = gate->request.leg;
    gate->id = gate_new_id(&project->arena);
    gate->folder = leg ? path_join(&project->arena, leg->folder, "logs")
                       : arena_printf(&project->arena, "%s/runs/%s", project->state, gate->id);
    if (!ledger_open(&gate->ledger, project, error) ||
        !inbox_open(&gate->inbox, &project->arena, leg ? leg->folder : project->state, gate->id,
                    error) ||
        !gate_build(gate, error))
        return false;
    if (leg) {
        gate->ledger.commit = leg->commit;
        gate->ledger.dirty = leg->dirty;
        gate->ledger.keeps_open = true;
    }
    for (size_t i = 0; i < gate->count; i++)
        if (entrant_is_fit(&gate->items[i]) && !figures_open(gate, &gate->items[i], error))
            return false;
    gate->ledger.base = gate->request.base;
    gate->started = now();
    return true;
}

bool gate_run(struct gate *gate, json_t **receipt, struct error *error) {
    *receipt = NULL;
    if (!gate_ready(gate, error))
        return false;
    if (gate->request.mode == MODE_REPLAY && !replay(gate, error))
        return false;
    if (gate->request.mode == MODE_RUN && !gate->skipped) {
        fleet_run(gate);
        compare_coverage(gate, gate->started + gate->request.box + retention_grace);
        apply_retention(gate);
    }
    gate->ended = now();
    bool failed_before = gate->ledger.failed;
    store_receipt(gate, *receipt = receipt_make(gate));
    if (gate->ledger.failed && !failed_before) {
        json_decref(*receipt);
        store_receipt(gate, *receipt = receipt_make(gate));
    }
    *error = gate->ledger.failure;
    return !gate->ledger.failed;
}

void gate_close(struct gate *gate) {
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        for (size_t i = 0; i < entrant->effort_count; i++)
            if (entrant->efforts[i].fuzzer)
                entrant->efforts[i].driver->close(entrant->efforts[i].fuzzer);
        triage_close(&entrant->triage);
        json_decref(entrant->timeline);
        if (entrant->figures_path)
            path_remove(entrant->figures_path);
    }
    compare_close(gate);
    inbox_close(&gate->inbox);
    ledger_close(&gate->ledger);
}
