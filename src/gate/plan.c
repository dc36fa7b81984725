#include "gate/plan.h"

#include "gate/conclusion.h"
#include "gate/receipt_json.h"
#include "gate/run_receipt.h"

const char *const planned_names[] = {"run", "not-run", "blocked", NULL};

static void add_builds(struct arena *arena, struct planned_builds *builds,
                       const struct build *build) {
    for (size_t i = 0; i < build->variant_count; i++)
        *LIST_PUSH(arena, builds) =
            (struct planned_build){build->variants[i].name, build->variants[i].binary};
    for (size_t i = 0; i < ENGINE_COUNT; i++)
        if (build->externals[i].name && i != ENGINE_BLIND)
            *LIST_PUSH(arena, builds) =
                (struct planned_build){build->externals[i].name, build->externals[i].binary};
}

struct run_plan plan_of_gate(struct arena *arena, const struct gate *gate) {
    const struct request *request = &gate->request;
    struct run_plan plan = {request->dry, .scope = scope_of_gate(arena, gate), request->jobs,
                            request->runs, request->dry ? request->box : gate->build_seconds};
    size_t blocked = 0, fit = 0;
    FOR_EACH(run, *gate) {
        const struct build *build = &run->build;
        struct planned_target *target = LIST_PUSH(arena, &plan.targets);
        *target = (struct planned_target){
            run->target->name, run->target->posture,
            run->absence            ? PLANNED_NOT_RUN
            : build->blocker.reason ? PLANNED_BLOCKED
                                    : PLANNED_RUN,
            without_empty_texts(run->absence ? (struct blocker){run->absence} : build->blocker)};
        blocked += target->plan == PLANNED_BLOCKED && !target_run_is_excused(run);
        if (target->plan != PLANNED_RUN)
            continue;
        fit++;
        target->tools = tools_of_target_run(arena, run);
        target->sources = build->sources.count;
        target->seeds = run->seeds.count;
        target->built = !request->dry;
        target->cached = !build->commands_run;
        add_builds(arena, &target->builds, build);
    }
    plan.ready = (fit && !blocked) || gate->skipped;
    return plan;
}

static json_t *write_builds(const void *member) {
    json_t *object = json_object();
    FOR_EACH(build, *(const struct planned_builds *)member)
        json_object_set_new(object, build->name,
                            build->binary ? json_from_bytes(bytes_of(build->binary)) : json_null());
    return object;
}

#define RECORD struct planned_target
static const struct field target_fields[] = {
    {"name", AT(name)},
    {"posture", AT(posture), .names = posture_names},
    {"plan", AT(plan), .names = planned_names},
    {"reason", AT(why.reason)},
    {"fix", AT(why.fix)},
    {"output", AT(why.output)},
    {INLINE, AT(tools), .fields = tools_fields},
    {"sources", AT(sources)},
    {"seeds", AT(seeds), WHEN(tools.engine)},
    {"builds", AT(builds), .write = write_builds, WHEN(tools.engine)},
    {"cached", AT(cached), WHEN(built)},
    {0}};
#undef RECORD

#define RECORD struct run_plan
static const struct field plan_fields[] = {
    {"dry_run", AT(dry), .always = true},
    {"ready", AT(ready), .always = true},
    {"scope", AT(scope), .fields = scope_fields, .always = true},
    {"jobs", AT(jobs)},
    {"runs", AT(runs)},
    {"targets", ITEMS(targets, target_fields), .always = true},
    {0}};
#undef RECORD

json_t *plan_to_json(const struct run_plan *plan) {
    json_t *seconds = json_object();
    json_put_real(seconds, plan->dry ? "box" : "build", plan->seconds);
    return fields_write(json_pack("{s:s, s:o}", "schema", "fuzzgate.plan/1", "seconds", seconds),
                        plan_fields, plan);
}
