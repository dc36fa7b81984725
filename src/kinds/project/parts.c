#include "kinds/project/parts.h"

#include "base/digest.h"
#include "base/fields.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "kinds/project/config.h"
#include "kinds/project/database.h"
#include "kinds/project/diagnose.h"
#include "kinds/project/resolve.h"
#include "kinds/project/systems.h"
#include "os/events.h"

#define RECORD struct c_unit
static const struct field unit_fields[] = {{"source", AT(source)},
                                           {"object", AT(object)},
                                           {"language", AT(language)},
                                           {"flags", AT(flags)},
                                           {0}};
#undef RECORD
#define UNITS_AT(offset)                                                                           \
    FIELD_OTHER, (offset), .fields = unit_fields, .item_size = sizeof(struct c_unit)
#define RECORD struct c_plugin
static const struct field plugin_fields[] = {{"made_as", AT(made_as)},
                                             {"units", UNITS_AT(offsetof(RECORD, parts.items))},
                                             {"libraries", AT(parts.libraries)},
                                             {0}};
#undef RECORD
#define RECORD struct c_program
static const struct field program_fields[] = {{"units", UNITS_AT(offsetof(RECORD, items))},
                                              {"libraries", AT(libraries)},
                                              {"plugins", ITEMS(plugins, plugin_fields)},
                                              {0}};
#undef RECORD

static bool read_database(struct builder *builder, struct build *build,
                          struct observation *observation) {
    struct arena *arena = &builder->project->arena;
    const char *path = build->target->place, *key = arena_printf(arena, "database %s", path);
    struct error error;
    /* A base may have borrowed the working tree's. */
    if (!builder->for_base || path_is_within(builder->project->root, path_absolute(arena, path)))
        strings_add(arena, &build->files_read, path_absolute(arena, path));
    *observation = (struct observation){.graph = (struct graph *)builder_recall(builder, key)};
    if (observation->graph)
        return true;
    observation->graph = arena_take(arena, sizeof *observation->graph);
    if (database_read(builder->project, path, observation->graph, &error))
        builder_remember(builder, key, observation->graph);
    else
        build->blocker = blocker_of_error(arena, &error, false);
    return true;
}

static bool observe(struct builder *builder, struct build *build, enum scope scope,
                    struct observation *observation, struct error *error) {
    if (!system_of(build->target->place)->function)
        return read_database(builder, build, observation);
    if (!observation_make(observation, builder, build, scope, error))
        return false;
    if (!build->blocker.output)
        return true;
    struct blocker lack =
        diagnose_dependency(&builder->project->arena, bytes_of(observation->output));
    lack.of_machine = build->blocker.of_machine;
    build->blocker = lack.reason ? lack : build->blocker;
    return true;
}

static const char *saved_path(struct arena *arena, const struct target *target,
                              const struct observation *observation) {
    const char *harness = project_keys_of(target)->harness;
    const char *key = arena_printf(
        arena, "%s\n%s\n%s\n%d", observation->version, harness ? harness : "",
        !harness || target->binary ? target_binary(target) : "", target_is_program(target));
    return arena_printf(arena, "%s/parts-%.16s.json", observation->folder,
                        digest_sha1(bytes_of(key)).hex);
}

static bool load(struct arena *arena, struct project_parts *parts) {
    json_auto_t *saved = parts->saved ? json_read_file(parts->saved) : NULL;
    fields_read(arena, saved, program_fields, &parts->program);
    return parts->program.count > 0;
}

/* A part of the build that failed is the likeliest reason why something is missing. It may have
 * failed by chance, so the next run builds again. */
static void blame_build(struct arena *arena, const struct observation *observation,
                        struct blocker *blocker) {
    const struct graph *graph = observation->graph;
    const char *failure = graph->failure;
    /* It has not seen the edits, which may be what no longer compiles. */
    FOR_EACH(unit, graph->units)
        failure = failure || !observation->edited.count ? failure : (*unit)->failure;
    if (failure) {
        struct blocker failed = diagnose_step(arena, bytes_of(failure), false);
        if (!strstr(blocker->reason, failed.reason))
            *blocker = (struct blocker){
                arena_printf(arena, "%s; before that, %s", blocker->reason, failed.reason),
                strcmp(failed.fix, blocker->fix) == 0
                    ? failed.fix
                    : arena_printf(arena, "%s; otherwise %s", failed.fix, blocker->fix),
                failed.output};
        path_remove(observation->manifest);
    }
    blocker_shorten_paths(arena, blocker, arena_printf(arena, "%s/", graph->root));
}

static bool resolve(struct builder *builder, struct build *build, struct project_parts *parts,
                    struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct planner planner = {builder, build, arena, parts->observation.graph, .error = error};
    observation_read(builder, &parts->observation);
    steps_open(&planner.steps, builder);
    const struct c_program *program = resolve_program(&planner);
    steps_close(&planner.steps);
    parts->is_harness_faulty = planner.is_harness_faulty;
    if (build->blocker.reason)
        blame_build(arena, &parts->observation, &build->blocker);
    if (!program)
        return !planner.is_broken;
    parts->program = *program;
    json_auto_t *saved = fields_write(json_object(), program_fields, program);
    return !parts->saved || json_save(parts->saved, saved, error);
}

static bool find_in(struct builder *builder, struct build *build, enum scope scope,
                    struct project_parts *parts, struct error *error) {
    struct arena *arena = &builder->project->arena;
    *parts = (struct project_parts){0};
    if (!observe(builder, build, scope, &parts->observation, error))
        return false;
    if (build->blocker.reason)
        return true;
    if (parts->observation.folder)
        parts->saved = saved_path(arena, build->target, &parts->observation);
    return load(arena, parts) || resolve(builder, build, parts, error);
}

/* A build may rely on the order of its default goal. Our own additions may also be what fails. */
static bool is_worth_widening(const struct builder *builder, const struct build *build,
                              const struct observation *observation) {
    static const char *const our_additions[] = {"*fuzzgate-probe*", "*fuzzgate-wanted*",
                                                "*targets.cmake*", NULL};
    return build->blocker.reason && system_of(build->target->place)->can_widen &&
           now() < builder->deadline && !events_interrupt() &&
           (observation->graph || text_matches(or_empty(observation->output), our_additions));
}

static void add_sources(struct arena *arena, const char *root, const struct c_program *program,
                        struct strings *sources) {
    FOR_EACH(unit, *program)
        if (unit->source && path_exists(path_relative(root, unit->source)))
            strings_add_once(arena, sources, path_relative(root, unit->source));
    FOR_EACH(plugin, program->plugins)
        add_sources(arena, root, &plugin->parts, sources);
}

bool parts_find(struct builder *builder, struct build *build, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct project_parts *parts = arena_take(arena, sizeof *parts);
    if (!find_in(builder, build, SCOPE_NEEDED, parts, error))
        return false;
    if (!parts->is_harness_faulty && is_worth_widening(builder, build, &parts->observation)) {
        struct blocker narrow = build->blocker;
        bool was_configured = parts->observation.graph;
        build->blocker = (struct blocker){0};
        if (!find_in(builder, build, SCOPE_ALL, parts, error))
            return false;
        /* The whole build has more parts that may fail for reasons of their own. */
        if (build->blocker.reason && was_configured && project_keys_of(build->target)->harness)
            build->blocker = narrow;
    }
    build->own = parts;
    if (build->blocker.reason)
        return true;
    build->parts = &parts->program;
    add_sources(arena, parts->observation.graph->root, &parts->program, &build->sources);
    return true;
}

bool parts_graph(struct builder *builder, struct build *build, struct graph **graph,
                 struct error *error) {
    struct observation observation;
    if (!observe(builder, build, SCOPE_NEEDED, &observation, error))
        return false;
    *graph = build->blocker.reason ? NULL : observation.graph;
    if (*graph)
        observation_read(builder, &observation);
    return true;
}
