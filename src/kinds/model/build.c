#include "kinds/model/build.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/programs.h"
#include "kinds/model/base.h"
#include "kinds/model/board.h"
#include "kinds/model/compile.h"
#include "kinds/model/keys.h"
#include "runner/divergence.h"

enum { DESCRIBE_SECONDS = 5, SHOWN_OUTPUT_BYTES = 1000 };

static const char *optional_text(struct arena *arena, const json_t *object, const char *key) {
    return *json_text(object, key) ? arena_text(arena, json_text(object, key)) : NULL;
}

struct blocker model_blocker(struct arena *arena, struct bytes output, int wait_status) {
    json_auto_t *report = comparison_report(output);
    struct blocker blocker = {optional_text(arena, report, "reason"),
                              optional_text(arena, report, "fix"),
                              optional_text(arena, report, "output")};
    return blocker.reason
               ? blocker
               : (struct blocker){arena_printf(arena, "the process that plays its model %s",
                                               describe_ending(arena, wait_status)),
                                  "find what ends it: often the system, when memory runs out",
                                  arena_copy(arena, bytes_tail(output, SHOWN_OUTPUT_BYTES))};
}

const char *model_player_path(const struct toolchain *toolchain) {
    return path_join(toolchain->arena, toolchain->support_folder, "run-model");
}

/* Loads the model, and starts no implementation. Returns whether it speaks HTTP. */
static bool describe(struct toolchain *toolchain, struct build *build) {
    struct arena *arena = toolchain->arena;
    SCOPED(task) task = {.most = REPORT_MAX_BYTES, .keep_end = true};
    struct launch launch = {0};
    struct error error;
    STRINGS_ADD(arena, &launch.argv, model_player_path(toolchain), build->target->place, "--",
                "describe");
    environment_for_target(arena, build->target->pass_env, &launch.environment);
    if (!task_run(&task, launch, now() + DESCRIBE_SECONDS, &error))
        build->blocker = blocker_of_error(arena, &error, false);
    else if (task.timed_out)
        build->blocker = (struct blocker){arena_printf(arena, "%s did not load within %d s",
                                                       build->target->place, DESCRIBE_SECONDS),
                                          "fix the model"};
    json_t *report = comparison_report(buffer_view(&task.output)), *row;
    JSON_EACH(row, json_object_get(report, "actions"))
        *LIST_PUSH(arena, &build->actions) = (struct declared_action){
            optional_text(arena, row, "name"), optional_text(arena, row, "hold"),
            json_count(row, "min_accepted")};
    if (!build->blocker.reason && !build->actions.count)
        build->blocker = model_blocker(arena, buffer_view(&task.output), task.wait_status);
    bool speaks_http = json_is_true(json_object_get(report, "http"));
    build->note = optional_text(arena, report, "note");
    if (build->target->implementations.count == 1 && !json_count(report, "invariants") &&
        !speaks_http)
        build->note = "with one implementation and no invariant, only crashes, stalls and "
                      "malformed replies can show";
    json_decref(report);
    return speaks_http;
}

static void check(struct toolchain *toolchain, struct build *build) {
    describe(toolchain, build);
}

static void find_programs(struct builder *builder, struct build *build) {
    FOR_EACH(one, build->target->implementations)
        if (!command_is_source(one->command))
            command_find(builder, build, one->command);
}

static void prepare(struct builder *builder, struct build *build) {
    struct model_keys *own = arena_take(&builder->project->arena, sizeof *own);
    struct target *target = build_amend(builder, build);
    *own = *(const struct model_keys *)target->own;
    target->own = own;
    own->sanitizers = target->sanitizers;
    target->sanitizers = 0;
    FOR_EACH(one, target->implementations)
        own->has_sources |= command_is_source(one->command);
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++)
        if ((*kind)->building->set_script_variables)
            (*kind)->building->set_script_variables(builder, build);
    own->speaks_http = describe(&builder->toolchain, build);
    if (!own->compile.count)
        find_programs(builder, build);
}

static void compile(struct builder *builder, struct build *build, struct strings command) {
    struct launch launch = {command};
    environment_for_build(&builder->project->arena, build->target->pass_env, &launch.environment);
    build_run(builder, build, launch, "fix the target's `compile`");
    find_programs(builder, build);
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct model_keys *own = build->target->own;
    if (own->compile.count)
        compile(builder, build, own->compile);
    if (own->has_sources && !compile_implementations(builder, build, own->sanitizers, error))
        return false;
    variant->binary = model_player_path(&builder->toolchain);
    strings_add(arena, &variant->arguments, build->target->place);
    if (own->speaks_http) {
        FOR_EACH(path, build->target->writable)
            STRINGS_ADD(arena, &variant->arguments, "--writable", *path);
        STRINGS_ADD(arena, &variant->arguments, "--root", build->folder);
    }
    implementation_words(arena, build->target->implementations, &variant->arguments);
    strings_add(arena, &variant->arguments, "--");
    return true;
}

const struct kind_building model_building = {ENGINE_BIT(ENGINE_MODEL),
                                             "it is a model",
                                             .coverage_fix =
                                                 "see its actions in the receipt instead",
                                             .prepare = prepare,
                                             .make_one = make_one,
                                             .prepare_base = model_prepare_base,
                                             .pair_with_base = model_pair_with_base,
                                             .check = check};
