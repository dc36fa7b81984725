#include "gate/compare.h"

#include "base/units.h"
#include "build/kind.h"
#include "coverage/summary.h"

static const double least_reserve_share = 0.04, most_reserve_share = 0.3;
static const double reserve_per_target = 0.1, reserve_per_tool = 1.5;

struct coverage_runs {
    struct coverage_run **items;
    size_t count, capacity;
};

bool compare_open_coverage_runs(struct gate *gate, struct error *error) {
    struct arena *arena = &gate->project->arena;
    struct coverage_runs all = {0};
    FOR_EACH_FIT(run, gate) {
        if (!gate->builder.fuzzing || run->falls_back ||
            !(gate->change.commit || gate->request.coverage ||
              baseline_find(&gate->baseline, run->target->name)))
            continue;
        *LIST_PUSH(arena, &all) = run->coverage_run = arena_take(arena, sizeof *run->coverage_run);
        run->coverage_run->build.target = run->target;
    }
    return !all.count || coverage_runs_open(&gate->builder, all.items, all.count, error);
}

bool compare_build_base(struct gate *gate, struct error *error) {
    struct arena *arena = &gate->project->arena;
    const struct build **heads =
        (const struct build **)arena_take(arena, (gate->count + 1) * sizeof *heads);
    struct build **builds = (struct build **)arena_take(arena, (gate->count + 1) * sizeof *builds);
    size_t count = 0;
    FOR_EACH_FIT(run, gate)
        if (!run->falls_back) {
            heads[count] = &run->build;
            builds[count++] = run->on_base = arena_take(arena, sizeof *run->on_base);
        }
    if (count &&
        !base_build(&gate->base, &gate->builder, gate->change.commit, heads, builds, count, error))
        return false;
    FOR_EACH_FIT(run, gate) {
        const struct kind_building *kind = kind_of(run->target)->building;
        if (kind->pair_with_base && run->on_base)
            kind->pair_with_base(arena, &run->build, run->on_base);
    }
    return true;
}

double compare_reserve(const struct gate *gate) {
    double needed = 0;
    FOR_EACH_FIT(run, gate)
        if (run->coverage_run && !run->coverage_run->build.blocker.reason)
            needed += run->coverage_run->graph.count ? reserve_per_target : reserve_per_tool;
    return needed ? fmin(fmax(needed, gate->request.box * least_reserve_share),
                         gate->request.box * most_reserve_share)
                  : 0;
}

void compare_speed(struct target_run *run, double limit, double deadline) {
    if (!limit || !run->on_base)
        return;
    run->slowdown = base_slowdown(&run->build, run->on_base, run->seeds, deadline);
    const char *detail =
        arena_printf(&run->triage.arena,
                     "the seeds take %.1f times as long as on the base, and `max_slowdown` is %g",
                     run->slowdown, limit);
    if (run->slowdown)
        triage_without_input(&run->triage, SLOWDOWN_KIND, detail,
                             run->slowdown >= limit ? detail : NULL);
}

static void measure(struct gate *gate, struct target_run *run, double deadline) {
    struct coverage_run *coverage_run = run->coverage_run;
    struct strings paths = {0};
    struct error error;
    struct arena *arena = &gate->project->arena;
    const struct baseline_target *entry = baseline_find(&gate->baseline, run->target->name);
    /* An input that crashes is in no corpus, but it has reached its lines. */
    FOR_EACH(met, gate->finding_store.met)
        if (strings_contain((*met)->targets, run->target->name) && finding_has_input(*met) &&
            (*met)->class != CLASS_HANG && (*met)->class != CLASS_OOM)
            strings_add(&coverage_run->arena, &paths,
                        finding_store_file(arena, &gate->finding_store, (*met)->crash.id, "input"));
    finding_store_note(
        &gate->finding_store,
        coverage_run->build.blocker.reason ||
            coverage_run_list_inputs(coverage_run, gate->project, &paths, &paths, &error),
        &error);
    coverage_run_run(coverage_run, paths, deadline);
    run->coverage = summary_of_target(arena, coverage_run);
    if (entry && coverage_run_has_results(coverage_run)) {
        run->coverage->baseline = arena_take(arena, sizeof *run->coverage->baseline);
        *run->coverage->baseline = baseline_compare(
            arena, entry, coverage_map_functions(&coverage_run->arena, &coverage_run->map),
            run->stats.inherited);
    }
}

void compare_coverage(struct gate *gate, double deadline) {
    struct arena *arena = &gate->project->arena;
    struct coverage_runs all = {0};
    FOR_EACH_FIT(run, gate)
        if (run->coverage_run)
            *LIST_PUSH(arena, &all) = run->coverage_run;
    size_t left = all.count;
    FOR_EACH_FIT(run, gate)
        if (run->coverage_run)
            measure(gate, run, now() + (deadline - now()) * 2 / (double)(left-- + 1));
    if (all.count)
        gate->coverage =
            summary_of(arena, all.items, all.count, gate->change.commit ? &gate->change : NULL);
}
