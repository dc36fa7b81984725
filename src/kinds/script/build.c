/* Targets that the project's own script or command makes. */
#include "build/build.h"
#include "base/files.h"
#include "kinds/c/build.h"
#include "kinds/c/product.h"
#include "kinds/script/layout.h"

static struct build_plan plan_of(struct builder *builder, const struct build *build) {
    return layout_plan(builder->project, build->target);
}

static bool compiled_own_code(const char *root, const struct build *build) {
    SCOPED(arena) arena = {0};
    struct reads reads = build_reads(&arena, build);
    const char *beside = path_absolute(&arena, path_folder(&arena, build->target->place));
    bool own = !reads.complete || strcmp(beside, root) == 0;
    FOR_EACH(read, reads)
        own |= read->use == USE_READ && is_code(read->path) && path_is_within(root, read->path) &&
               !path_is_within(beside, read->path);
    return own;
}

/* What was supplied as a dependency may be another copy of the project, which no change reaches. */
static void check_dependencies(struct builder *builder, struct build *build) {
    struct build_plan plan = plan_of(builder, build);
    FOR_EACH(copy, plan.copies)
        if (copy->is_dependency && !build->blocker.reason &&
            !compiled_own_code(builder->project->root, build))
            build->blocker = (struct blocker){
                arena_printf(&builder->project->arena,
                             "its build was given %s, and compiled none of the project's own files",
                             copy->from),
                "have the Dockerfile take the project with `COPY . $SRC/NAME`, or name its "
                "repository under `main_repo` in project.yaml"};
}

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    if (!product_make_all(builder, builds, count, plan_of, error))
        return false;
    for (size_t i = 0; i < count; i++)
        check_dependencies(builder, builds[i]);
    return true;
}

static bool list_programs(struct builder *builder, const struct target *target,
                          struct program_list *list, struct error *error) {
    return product_list_programs(builder, target, plan_of, list, error);
}

const struct kind_building script_building = {C_ENGINES,
                                              .uses_engine_compiler = true,
                                              .prepare = prepare_compiler,
                                              .make_all = make_all,
                                              .verify = c_check_sanitizers,
                                              .list_programs = list_programs};
