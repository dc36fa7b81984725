#include "build/model.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "model/board.h"

enum { DESCRIBE_SECONDS = 5, SHOWN_OUTPUT_BYTES = 1000 };

static const char *optional_text(struct arena *arena, const json_t *object, const char *key) {
    return *json_text(object, key) ? arena_printf(arena, "%s", json_text(object, key)) : NULL;
}

struct obstacle model_obstacle(struct arena *arena, struct bytes output, int wait_status) {
    json_t *report = model_report(output);
    struct obstacle obstacle = {optional_text(arena, report, "reason"),
                                optional_text(arena, report, "fix"),
                                optional_text(arena, report, "output")};
    json_decref(report);
    return obstacle.reason
               ? obstacle
               : (struct obstacle){arena_printf(arena, "the process that plays its model %s",
                                                describe_ending(arena, wait_status)),
                                   "find what ends it: often the system, when memory runs out",
                                   arena_copy(arena, bytes_tail(output, SHOWN_OUTPUT_BYTES))};
}

static const char *player_path(const struct toolchain *toolchain) {
    return path_join(toolchain->arena, toolchain->support_folder, "run-model");
}

void model_describe(struct toolchain *toolchain, struct build *build) {
    struct arena *arena = toolchain->arena;
    struct task task = {.most = REPORT_MAX_BYTES, .keep_end = true};
    struct launch launch = {0};
    struct error error;
    STRINGS_ADD(arena, &launch.argv, player_path(toolchain), build->target->model, "--",
                "describe");
    if (!task_run(&task, launch, now() + DESCRIBE_SECONDS, &error))
        build->obstacle = obstacle_of_error(arena, &error, false);
    else if (task.timed_out)
        build->obstacle = (struct obstacle){arena_printf(arena, "%s did not load within %d s",
                                                         build->target->model, DESCRIBE_SECONDS),
                                            "mend the model"};
    json_t *report = model_report(buffer_view(&task.output)), *row;
    JSON_EACH(row, json_object_get(report, "actions"))
        *LIST_PUSH(arena, &build->actions) = (struct declared_action){
            optional_text(arena, row, "name"), optional_text(arena, row, "hold"),
            json_count(row, "min_accepted")};
    if (!build->obstacle.reason && !build->actions.count)
        build->obstacle = model_obstacle(arena, buffer_view(&task.output), task.wait_status);
    if (build->target->implementations.count == 1 && !json_count(report, "invariants"))
        build->note = "with one implementation and no invariant, only crashes, stalls and "
                      "malformed replies can show";
    json_decref(report);
    buffer_release(&task.output);
}

static void prepare(struct builder *builder, struct build *build) {
    build_amend(builder, build)->sanitizers = 0;
    python_set_variables(builder, build);
    model_describe(&builder->toolchain, build);
    for (size_t i = 0; i < build->target->implementations.count; i++)
        command_find(builder, build, build->target->implementations.items[i].command);
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    (void)error;
    variant->binary = player_path(&builder->toolchain);
    strings_add(arena, &variant->arguments, build->target->model);
    implementation_words(arena, build->target->implementations, &variant->arguments);
    strings_add(arena, &variant->arguments, "--");
    return true;
}

const struct build_kind model_kind = {ENGINE_BIT(ENGINE_MODEL), "it is a model", prepare,
                                      .make_one = make_one};
