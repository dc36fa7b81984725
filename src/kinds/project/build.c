/* Targets whose code is compiled with the commands of the project's own build. */
#include "build/build.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "kinds/c/build.h"
#include "kinds/c/companions.h"
#include "kinds/project/base.h"
#include "kinds/project/config.h"
#include "kinds/project/diagnose.h"
#include "kinds/project/parts.h"
#include "kinds/project/resolve.h"

static bool survey(struct builder *builder, struct build *build, struct error *error) {
    return build->parts || parts_find(builder, build, error);
}

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    for (size_t i = 0; i < count; i++)
        if (!survey(builder, builds[i], error))
            return false;
    if (!c_make_programs(builder, builds, count, diagnose_step, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct build *build = builds[i];
        const char *harness = project_keys_of(build->target)->harness;
        /* A library that was chosen for it may have gone. */
        if (build->blocker.output && build->parts && project_parts_of(build)->saved)
            path_remove(project_parts_of(build)->saved);
        if (!build->blocker.reason && harness &&
            !companions_read(
                builder, build,
                path_join(arena, path_folder(arena, harness), path_stem(arena, harness)), false,
                error))
            return false;
    }
    return true;
}

/* Such a program's entry point comes from a macro, so no search of the sources finds it. */
static bool list_hidden_harnesses(struct builder *builder, struct build *build,
                                  struct strings *names, struct error *error) {
    struct planner planner = {builder, build, &builder->project->arena, .error = error};
    if (!parts_graph(builder, build, &planner.graph, error))
        return false;
    if (!planner.graph)
        return true;
    steps_open(&planner.steps, builder);
    FOR_EACH(artifact, planner.graph->artifacts) {
        const struct unit *unit =
            (*artifact)->kind == OUTPUT_PROGRAM ? harness_of_program(&planner, *artifact) : NULL;
        if (unit && unit->source &&
            !(source_defines_harness(unit->source) &&
              path_exists(path_relative(planner.graph->root, unit->source))))
            strings_add_once(planner.arena, names, path_name((*artifact)->path));
    }
    steps_close(&planner.steps);
    return !planner.is_broken;
}

/* One harness may be built into several programs, each with its own definitions or files. */
static struct strings programs_of(struct arena *arena, const struct graph *graph,
                                  const char *harness) {
    struct artifacts programs = programs_with(arena, graph, harness);
    struct strings names = {0}, recipes = {0};
    FOR_EACH(program, programs) {
        struct strings words = {0};
        FOR_EACH(unit, (*program)->members)
            if ((*unit)->source &&
                (!source_has_main((*unit)->source) || source_defines_harness((*unit)->source))) {
                strings_add(arena, &words, (*unit)->source);
                FOR_EACH(flag, (*unit)->flags)
                    if (text_starts(*flag, "-D"))
                        strings_add(arena, &words, *flag);
            }
        if (strings_add_once(arena, &recipes, strings_join(arena, words, "\n")))
            strings_add_once(arena, &names, path_name((*program)->path));
    }
    if (names.count < 2) {
        names.count = 0;
        strings_add(arena, &names, "");
    }
    return names;
}

static bool list_programs(struct builder *builder, const struct target *target,
                          struct program_list *list, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *harness = project_harness(arena, builder->project->root, target);
    struct build build;
    build_prepare(builder, target, &build);
    builder->deadline = now() + builder->limit;
    *list = (struct program_list){0};
    bool ok = build.blocker.reason ||
              (harness ? parts_find(builder, &build, error)
                       : list_hidden_harnesses(builder, &build, &list->names, error));
    const struct project_parts *parts = project_parts_of(&build);
    list->blocker = build.blocker;
    if (!ok || !parts || !parts->observation.graph)
        return ok;
    const struct graph *graph = parts->observation.graph;
    observation_read(builder, &parts->observation);
    list->is_hopeless = parts->is_harness_faulty;
    list->compiles_nothing = !graph->units.count && !graph->failure;
    if (!build.blocker.reason)
        list->names = programs_of(arena, graph, harness);
    return true;
}

const struct kind_building project_building = {C_ENGINES,
                                               .uses_engine_compiler = true,
                                               .prepare = prepare_compiler,
                                               .make_all = make_all,
                                               .verify = c_check_sanitizers,
                                               .prepare_base = project_prepare_base,
                                               .survey = survey,
                                               .list_programs = list_programs};
