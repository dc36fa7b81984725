#include "gate/compare.h"

#include "base/units.h"
#include "coverage/baseline.h"
#include "coverage/sheet.h"
#include "coverage/summary.h"

static const double least_reserve_share = 0.04, most_reserve_share = 0.3;
static const double reserve_per_target = 0.1, reserve_per_tool = 1.5;

static size_t list_gauges(struct gate *gate, struct gauge ***gauges) {
    size_t count = 0;
    *gauges =
        (struct gauge **)arena_take(&gate->project->arena, (gate->count + 1) * sizeof **gauges);
    for (size_t i = 0; i < gate->count; i++)
        if (gate->items[i].gauge && entrant_is_fit(&gate->items[i]))
            (*gauges)[count++] = gate->items[i].gauge;
    return count;
}

bool compare_open_gauges(struct gate *gate, struct error *error) {
    struct gauge **gauges;
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        if (!gate->builder.fuzzing || !entrant_is_fit(entrant) || entrant->falls_back ||
            !(gate->change.commit || gate->request.coverage ||
              json_object_get(gate->baseline, entrant->target->name)))
            continue;
        entrant->gauge = arena_take(&gate->project->arena, sizeof *entrant->gauge);
        entrant->gauge->build.target = entrant->target;
    }
    size_t count = list_gauges(gate, &gauges);
    return !count || gauges_open(&gate->builder, gauges, count, error);
}

bool compare_build_base(struct gate *gate, struct error *error) {
    struct arena *arena = &gate->project->arena;
    const struct build **heads =
        (const struct build **)arena_take(arena, (gate->count + 1) * sizeof *heads);
    struct build **builds = (struct build **)arena_take(arena, (gate->count + 1) * sizeof *builds);
    size_t count = 0;
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++)
        if (entrant_is_fit(entrant) && !entrant->falls_back) {
            heads[count] = &entrant->build;
            builds[count++] = entrant->on_base = arena_take(arena, sizeof *entrant->on_base);
        }
    return !count || base_build(&gate->base, &gate->builder, gate->change.commit, heads, builds,
                                count, error);
}

double compare_reserve(const struct gate *gate) {
    double needed = 0;
    for (const struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++)
        if (entrant_is_fit(entrant) && entrant->gauge && !entrant->gauge->build.obstacle.reason)
            needed += entrant->gauge->graph.count ? reserve_per_target : reserve_per_tool;
    return needed ? earlier(later(needed, gate->request.box * least_reserve_share),
                            gate->request.box * most_reserve_share)
                  : 0;
}

void compare_speed(struct gate *gate, struct entrant *entrant, double deadline) {
    double limit = gate->project->config.max_slowdown;
    if (!limit || !entrant->on_base)
        return;
    entrant->slowdown = base_slowdown(&entrant->build, entrant->on_base, entrant->seeds, deadline);
    const char *detail =
        arena_printf(&gate->project->arena,
                     "the seeds take %.1f times as long as on the base, and `max_slowdown` is %g",
                     entrant->slowdown, limit);
    if (entrant->slowdown)
        triage_without_input(&entrant->triage, SLOWDOWN_KIND, detail,
                             entrant->slowdown >= limit ? detail : NULL);
}

bool compare_finding(struct gate *gate, struct entrant *entrant, double deadline) {
    const char *id;
    json_t *finding;
    if (!entrant->on_base)
        return false;
    json_object_foreach(gate->ledger.met, id, finding) {
        if (!json_text_is(finding, "target", entrant->target->name) ||
            json_object_get(gate->ledger.on_base, id) || !finding_has_input(finding) ||
            !json_text_is(finding, "status", "new"))
            continue;
        const struct known_entry *entry = known_find(&gate->ledger.known, id);
        if (entry && !known_is_expired(entry))
            continue;
        /* Fuzzing goes on meanwhile, and may replace the record. */
        json_incref(finding);
        const char *result =
            base_try(&gate->base, entrant->on_base, &entrant->triage, finding, deadline);
        json_put_text(gate->ledger.on_base, json_text(finding, "id"), result);
        json_decref(finding);
        return true;
    }
    return false;
}

/* An input that crashes is in no corpus, but it has reached its lines. */
static void add_finding_inputs(struct gate *gate, const struct entrant *entrant,
                               struct strings *paths) {
    const char *id;
    json_t *finding;
    json_object_foreach(gate->ledger.met, id, finding)
        if (finding_concerns(finding, entrant->target->name) && finding_has_input(finding) &&
            !json_text_is(finding, "class", "hang") && !json_text_is(finding, "class", "oom"))
            strings_add(&entrant->gauge->arena, paths, ledger_path(&gate->ledger, id, "input"));
}

static void measure(struct gate *gate, struct entrant *entrant, double deadline) {
    struct gauge *gauge = entrant->gauge;
    struct strings paths = {0};
    struct error error;
    const json_t *entry = json_object_get(gate->baseline, entrant->target->name);
    add_finding_inputs(gate, entrant, &paths);
    ledger_note(&gate->ledger,
                gauge->build.obstacle.reason ||
                    gauge_list_inputs(gauge, gate->project, &paths, &paths, &error),
                &error);
    gauge_run(gauge, paths, deadline);
    entrant->coverage = summary_of_target(gauge);
    if (entry && gauge_has_figures(gauge)) {
        json_t *functions = sheet_functions(gauge->sheet);
        json_object_set_new(entrant->coverage, "baseline",
                            baseline_compare(entry, functions, entrant->tally.inherited));
        json_decref(functions);
    }
}

void compare_coverage(struct gate *gate, double deadline) {
    struct gauge **gauges;
    size_t count = list_gauges(gate, &gauges), left = count;
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++)
        if (entrant->gauge && entrant_is_fit(entrant))
            measure(gate, entrant,
                    now() + (deadline - now()) * (left > 1 ? 2 / (double)(left-- + 1) : 1));
    if (count)
        gate->coverage = summary_of(gauges, count, gate->change.commit ? &gate->change : NULL);
}

void compare_close(struct gate *gate) {
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        if (entrant->gauge)
            gauge_close(entrant->gauge);
        json_decref(entrant->coverage);
    }
    json_decref(gate->baseline);
    json_decref(gate->coverage);
    base_close(&gate->base);
}
