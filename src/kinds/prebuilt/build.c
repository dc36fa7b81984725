/* Programs that were built elsewhere, and run as they are. */
#include "kinds/c/build.h"
#include "base/files.h"
#include "kinds/c/companions.h"

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *binary = build->target->binary;
    const char *path = program_find(arena, path_absolute(arena, binary));
    if (path)
        prebuilt_adopt(builder, build, path);
    else
        build->blocker =
            (struct blocker){arena_printf(arena, "%s is missing, or is not executable", binary),
                             "build it first, or name the script that builds it under `build`"};
}

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    for (size_t i = 0; i < count; i++) {
        if (builds[i]->variants[0].engine == ENGINE_NATIVE)
            builds[i]->variants[0].binary = builds[i]->prebuilt;
        if (!companions_read(builder, builds[i], builds[i]->prebuilt, false, error))
            return false;
    }
    return true;
}

const struct kind_building prebuilt_building = {.prepare = prepare, .make_all = make_all};
