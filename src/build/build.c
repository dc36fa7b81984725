#include "build/kind.h"

#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

enum { REQUIRES_SECONDS = 30 };

static const struct build_kind *const kinds[] = {
    [KIND_SOURCES] = &sources_kind, [KIND_BUILD] = &script_kind, [KIND_PREBUILT] = &prebuilt_kind,
    [KIND_CARGO] = &cargo_kind,     [KIND_GO] = &go_kind,        [KIND_PYTHON] = &python_kind,
    [KIND_COMMAND] = &command_kind, [KIND_MODEL] = &model_kind,
};

bool builder_init(struct builder *builder, struct project *project, bool dry, struct error *error) {
    *builder = (struct builder){
        .project = project, .jobs = usable_cores(), .limit = project->config.build_time};
    return (dry || project_make_state(project, error)) &&
           toolchain_init(&builder->toolchain, &project->arena, dry ? NULL : project->cache, error);
}

static struct obstacle check_requirement(struct arena *arena, const struct target *target) {
    struct task task = {0};
    struct error error;
    struct obstacle obstacle = {.of_machine = true};
    const char *command = shell_join(arena, target->requires);
    if (!task_run(&task, (struct launch){.argv = target->requires}, now() + REQUIRES_SECONDS,
                  &error))
        obstacle.reason = arena_printf(arena, "it requires `%s`: %s", command, error.message);
    else if (!task_succeeded(&task))
        obstacle.reason = arena_printf(arena, "it requires `%s`, which %s", command,
                                       task.timed_out ? "did not end in time"
                                                      : describe_ending(arena, task.wait_status));
    if (obstacle.reason)
        obstacle.fix = "provide what it needs, or set `posture: optional`";
    buffer_release(&task.output);
    return obstacle;
}

void build_prepare(struct builder *builder, const struct target *target, struct build *build) {
    static const struct compiler none = {0};
    const struct build_kind *kind = kinds[target->kind];
    struct arena *arena = &builder->project->arena;
    struct error error;
    *build = (struct build){.target = target,
                            .compiler = &none,
                            .folder = builder->project->root,
                            .wanted = builder->engines ? builder->engines : target->engines,
                            .possible = kind->engines,
                            .engine_reason = kind->engine_reason};
    if (target->requires.count)
        build->obstacle = check_requirement(arena, target);
    if (!build->obstacle.reason && !target_check_place(arena, target, &error))
        build->obstacle = obstacle_of_error(arena, &error, false);
    if (!build->obstacle.reason)
        kind->prepare(builder, build);
    if (!build->obstacle.reason)
        engines_plan(builder, build);
}

static bool make_each(struct builder *builder, const struct build_kind *kind,
                      struct build *const *builds, size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        for (size_t slot = 0; slot < BUILD_SLOTS; slot++) {
            struct variant *variant = build_slot(builds[i], slot);
            if (variant && !kind->make_one(builder, builds[i], variant, error))
                return false;
        }
    return true;
}

static bool make_round(struct builder *builder, struct build *const *builds, size_t count,
                       struct error *error) {
    struct build **batch =
        (struct build **)arena_take(&builder->project->arena, (count + 1) * sizeof *batch);
    for (size_t k = 0; k < LENGTH(kinds); k++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (builds[i]->target->kind == k && !builds[i]->obstacle.reason)
                batch[size++] = builds[i];
        if (size && !(kinds[k]->make_all ? kinds[k]->make_all(builder, batch, size, error)
                                         : make_each(builder, kinds[k], batch, size, error)))
            return false;
    }
    return true;
}

/* False if no other engine is left; the build then keeps its obstacle. */
static bool plan_again(struct builder *builder, struct build *build) {
    struct obstacle before = build->obstacle;
    build->try_again = false;
    build->obstacle = (struct obstacle){0};
    engines_plan(builder, build);
    if (build->obstacle.reason && before.output)
        build->obstacle = before;
    return !build->obstacle.reason;
}

/* A wrapper or a build script may drop the flag, and all would then look clean. */
static void check_sanitizers(struct arena *arena, struct build *build) {
    static const char *const marks[] = {"__asan_init", "__ubsan_handle_", "__tsan_func_entry",
                                        "__msan_init"};
    bool ours = (build->target->kind == KIND_SOURCES || build->target->kind == KIND_BUILD) &&
                !build->prebuilt;
    for (size_t slot = 0; ours && slot < BUILD_SLOTS; slot++) {
        const struct variant *variant = build_variant(build, slot);
        if (!variant->binary || !variant->sanitizers)
            continue;
        /* Code with nothing for it to check has no call of `undefined`. */
        unsigned others = variant->sanitizers & ~(unsigned)SANITIZE_UNDEFINED;
        int index = __builtin_ctz(others ? others : variant->sanitizers);
        if (!file_mentions(variant->binary, marks[index]))
            build->obstacle = (struct obstacle){
                arena_printf(arena, "its build has no %s sanitizer in it", sanitizer_names[index]),
                "make the compiler or the build script pass on the -fsanitize flags that it is "
                "given"};
    }
}

bool build_all(struct builder *builder, struct build *const *builds, size_t count,
               struct error *error) {
    builder->deadline = now() + builder->limit;
    for (bool again = true; again;) {
        if (!make_round(builder, builds, count, error))
            return false;
        again = false;
        for (size_t i = 0; i < count && !events_interrupt(); i++)
            again |= builds[i]->try_again && plan_again(builder, builds[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!builds[i]->obstacle.reason)
            check_sanitizers(&builder->project->arena, builds[i]);
        if (!builds[i]->obstacle.reason)
            engines_settle(builder, builds[i]);
    }
    return true;
}

bool build_one(struct builder *builder, const struct target *target, struct build *build,
               struct error *error) {
    build_prepare(builder, target, build);
    return build_all(builder, &build, 1, error);
}

unsigned build_sanitizers(const struct build *build) {
    unsigned sanitizers = 0;
    for (size_t i = 0; i < build->variant_count; i++)
        sanitizers |= build->variants[i].sanitizers;
    return sanitizers;
}
