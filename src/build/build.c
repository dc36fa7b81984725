#include "build/build.h"

#include "base/text.h"
#include "base/units.h"
#include "build/engines.h"
#include "build/kind.h"
#include "build/manifest.h"
#include "build/seed_archives.h"
#include "build/variables.h"
#include "config/kind_setup.h"
#include "os/events.h"

enum { REQUIRES_SECONDS = 30 };

bool builder_init(struct builder *builder, struct project *project, bool dry, struct error *error) {
    *builder = (struct builder){
        .project = project, .jobs = usable_cores(), .limit = project->config.build_time};
    return (dry || project_make_state(project, error)) &&
           toolchain_init(&builder->toolchain, &project->arena, dry ? NULL : project->cache, error);
}

static struct blocker check_requirement(struct arena *arena, const struct target *target) {
    SCOPED(task) task = {0};
    struct error error;
    struct blocker blocker = {.of_machine = true};
    const char *command = shell_join(arena, target->requires);
    struct launch launch = {.argv = target->requires};
    variables_for_build(arena, target, &launch.environment);
    if (!task_run(&task, launch, now() + REQUIRES_SECONDS, &error))
        blocker.reason = arena_printf(arena, "it requires `%s`: %s", command, error.message);
    else if (!task_succeeded(&task))
        blocker.reason = arena_printf(arena, "it requires `%s`, which %s", command,
                                      task.timed_out ? "did not end in time"
                                                     : describe_ending(arena, task.wait_status));
    struct strings withheld = {0};
    variables_withheld(arena, launch.environment, bytes_of(command), &withheld);
    variables_withheld(arena, launch.environment, buffer_view(&task.output), &withheld);
    if (target->posture != POSTURE_OPTIONAL)
        blocker.fix =
            variables_fix(arena, withheld, "provide what it needs, or set `posture: optional`");
    return blocker.reason ? blocker : (struct blocker){0};
}

void build_prepare(struct builder *builder, const struct target *target, struct build *build) {
    static const struct compiler none = {0};
    const struct kind_building *kind = kind_of(target)->building;
    struct arena *arena = &builder->project->arena;
    struct error error;
    *build = (struct build){.target = target,
                            .compiler = &none,
                            .folder = builder->project->root,
                            .wanted = builder->engines ? builder->engines : target->engines,
                            .possible = kind->engines,
                            .engine_reason = kind->engine_reason};
    if (target_is_program(target))
        build->possible &= ENGINE_BIT(ENGINE_NATIVE);
    if (target_is_program(target) && build->wanted & ~build->possible)
        build->engine_reason = "it is a program with its own main";
    if (target->requires.count)
        build->blocker = check_requirement(arena, target);
    if (!build->blocker.reason && !target_check_place(arena, target, &error))
        build->blocker = blocker_of_error(arena, &error, false);
    if (!build->blocker.reason)
        kind->prepare(builder, build);
    if (!build->blocker.reason)
        engines_plan(builder, build);
}

bool build_survey(struct builder *builder, const struct target *target, struct build *build,
                  struct error *error) {
    const struct kind_building *kind = kind_of(target)->building;
    build_prepare(builder, target, build);
    builder->deadline = now() + builder->limit;
    return build->blocker.reason || !kind->survey || kind->survey(builder, build, error);
}

static bool make_each(struct builder *builder, const struct kind_building *kind,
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
    for (size_t k = 0; target_kinds[k]; k++) {
        const struct kind_building *kind = target_kinds[k]->building;
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (kind_of(builds[i]->target) == target_kinds[k] && !builds[i]->blocker.reason)
                batch[size++] = builds[i];
        if (size && !(kind->make_all ? kind->make_all(builder, batch, size, error)
                                     : make_each(builder, kind, batch, size, error)))
            return false;
    }
    return true;
}

/* False if no other engine is left; the build then keeps its blocker. */
static bool plan_again(struct builder *builder, struct build *build) {
    struct blocker before = build->blocker;
    build->try_again = false;
    build->blocker = (struct blocker){0};
    engines_plan(builder, build);
    if (build->blocker.reason && before.output)
        build->blocker = before;
    return !build->blocker.reason;
}

bool build_all(struct builder *builder, struct build *const *builds, size_t count,
               struct error *error) {
    builder->deadline = now() + builder->limit - builder->spent;
    for (bool again = true; again;) {
        if (!make_round(builder, builds, count, error))
            return false;
        again = false;
        for (size_t i = 0; i < count && !events_interrupt(); i++)
            again |= builds[i]->try_again && plan_again(builder, builds[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct kind_building *kind = kind_of(builds[i]->target)->building;
        if (!builds[i]->blocker.reason && kind->verify)
            kind->verify(&builder->project->arena, builds[i]);
        if (!builds[i]->blocker.reason)
            engines_settle(builder, builds[i]);
        if (!builds[i]->blocker.reason && !builder->for_base &&
            !seed_archives_unpack(builder, builds[i], error))
            return false;
    }
    return true;
}

bool build_one(struct builder *builder, const struct target *target, struct build *build,
               struct error *error) {
    build_prepare(builder, target, build);
    return build_all(builder, &build, 1, error);
}

struct reads build_reads(struct arena *arena, const struct build *build) {
    struct reads reads = {.complete = build->manifests.count > 0};
    for (size_t i = 0; i < build->files_read.count; i++)
        *LIST_PUSH(arena, &reads) = (struct read){build->files_read.items[i], USE_READ};
    for (size_t i = 0; i < build->manifests.count; i++)
        manifest_read(arena, build->manifests.items[i], &reads);
    reads_deduplicate(&reads);
    size_t kept = 0;
    for (size_t i = 0; i < reads.count; i++)
        if (*reads.items[i].path == '/')
            reads.items[kept++] = reads.items[i];
    reads.count = kept;
    return reads;
}

unsigned build_sanitizers(const struct build *build) {
    unsigned sanitizers = 0;
    for (size_t i = 0; i < build->variant_count; i++)
        sanitizers |= build->variants[i].sanitizers;
    return sanitizers;
}
