#include "kinds/project/plugins.h"

#include "base/files.h"

static bool calls_dlopen(const struct selection *program) {
    FOR_EACH(unit, program->chosen)
        if (strings_contain((*unit)->symbols.undefined, "dlopen"))
            return true;
    return false;
}

static bool is_linked_anywhere(const struct graph *graph, const struct artifact *library) {
    FOR_EACH(artifact, graph->artifacts)
        FOR_EACH(needed, (*artifact)->needs)
            if (*needed == library)
                return true;
    return false;
}

static bool has_source(const struct selection *program, const char *source) {
    FOR_EACH(artifact, program->entered)
        if (units_find((*artifact)->members, source))
            return true;
    return false;
}

/* A build often makes its library twice, as an archive and as a shared object. */
static bool has_own_code(const struct selection *program, const struct artifact *library) {
    FOR_EACH(unit, library->members)
        if ((*unit)->source && !has_source(program, (*unit)->source))
            return true;
    return false;
}

static bool compiles(struct planner *planner, const struct artifact *library) {
    planner_load(planner, library->members);
    FOR_EACH(unit, library->members)
        if (!(*unit)->object)
            return false;
    return true;
}

/* A plugin has its own copy of an archive, and shares a shared library with the program. */
static void offer_needs(struct selection *program, struct selection *plugin,
                        const struct artifact *artifact) {
    FOR_EACH(word, artifact->outside)
        strings_add_once(program->planner->arena, &plugin->parts.libraries, *word);
    FOR_EACH(needed, artifact->needs)
        if ((*needed)->kind == OUTPUT_SHARED)
            selection_enter(program, *needed);
        else if ((*needed)->kind == OUTPUT_ARCHIVE)
            selection_offer(plugin, (*needed)->members);
}

static void add_plugin(struct selection *program, const struct artifact *artifact) {
    struct planner *planner = program->planner;
    SCOPED(selection) plugin = {planner};
    offer_needs(program, &plugin, artifact);
    FOR_EACH(unit, artifact->members)
        selection_take(&plugin, *unit);
    selection_close(&plugin);
    FOR_EACH(unit, plugin.chosen)
        FOR_EACH(symbol, (*unit)->symbols.undefined)
            if (!map_has(&plugin.defined, *symbol))
                selection_call(program, *symbol);
    FOR_EACH(part, plugin.parts)
        strings_add(planner->arena, &part->flags, "-fPIC");
    *LIST_PUSH(planner->arena, &program->parts.plugins) =
        (struct c_plugin){path_relative(planner->graph->root, artifact->path), plugin.parts};
}

bool plugins_select(struct selection *program) {
    const struct graph *graph = program->planner->graph;
    if (!calls_dlopen(program))
        return false;
    FOR_EACH(artifact, graph->artifacts)
        if ((*artifact)->kind == OUTPUT_SHARED && !is_linked_anywhere(graph, *artifact) &&
            has_own_code(program, *artifact) && compiles(program->planner, *artifact))
            add_plugin(program, *artifact);
    return program->parts.plugins.count > 0;
}
