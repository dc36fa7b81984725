/* The linker says which symbols are missing, and only for those is a further library looked for. A
 * project may well have one that replaces malloc or open, and that must stay out. */
#include "kinds/project/resolve.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/project/config.h"
#include "kinds/project/diagnose.h"
#include "kinds/project/harness.h"
#include "kinds/project/outside.h"
#include "kinds/project/plugins.h"

enum { MAX_HELPERS_TRIED = 32 };

static struct units members_of(struct arena *arena, struct artifact *artifact) {
    struct artifacts all = {0};
    struct units units = {0};
    artifacts_add_closure(arena, &all, artifact);
    FOR_EACH(each, all)
        FOR_EACH(unit, (*each)->members)
            *LIST_PUSH(arena, &units) = *unit;
    return units;
}

struct artifacts programs_with(struct arena *arena, const struct graph *graph,
                               const char *harness) {
    struct artifacts programs = {0};
    const char *source = path_join(arena, graph->root, harness);
    FOR_EACH(artifact, graph->artifacts) {
        if ((*artifact)->kind != OUTPUT_PROGRAM)
            continue;
        /* A harness inside the project's library is in every program, and is run by none. */
        const struct unit *shared = units_find(members_of(arena, *artifact), source);
        if (shared && (units_find((*artifact)->members, source) || !unit_is_product(graph, shared)))
            *LIST_PUSH(arena, &programs) = *artifact;
    }
    return programs;
}

const struct unit *harness_of_program(struct planner *planner, struct artifact *program) {
    planner_load(planner, program->members);
    FOR_EACH(unit, program->members)
        if (unit_is_harness(*unit))
            return *unit;
    return NULL;
}

static size_t count_defined(struct units units, const struct map *missing) {
    SCOPED(map) found = {0};
    FOR_EACH(unit, units) {
        FOR_EACH(symbol, (*unit)->symbols.strong)
            if (map_has(missing, *symbol))
                map_add(&found, *symbol);
        FOR_EACH(symbol, (*unit)->symbols.weak)
            if (map_has(missing, *symbol))
                map_add(&found, *symbol);
    }
    return map_count(&found);
}

static struct units own_code_of(const struct planner *planner, struct units units) {
    struct units own = {0};
    FOR_EACH(unit, units)
        if (unit_is_product(planner->graph, *unit))
            *LIST_PUSH(planner->arena, &own) = *unit;
    return own;
}

/* Of two that define as much, a shared library knows its dependencies, and the smaller is less
 * likely to hold a copy of the other. */
static bool enter_library(struct selection *selection, const struct map *missing) {
    struct planner *planner = selection->planner;
    struct artifact *best = NULL;
    size_t best_score = 0, best_size = 0;
    FOR_EACH(each, planner->graph->artifacts) {
        if ((*each)->kind == OUTPUT_PROGRAM)
            continue;
        struct units units = members_of(planner->arena, *each);
        if (!own_code_of(planner, units).count)
            continue;
        planner_load(planner, units);
        size_t score = 2 * count_defined(units, missing);
        score += score && (*each)->kind == OUTPUT_SHARED;
        if (score > best_score || (score && score == best_score && units.count < best_size))
            best = *each, best_score = score, best_size = units.count;
    }
    size_t before = selection->entered.count;
    if (best)
        selection_enter(selection, best);
    return selection->entered.count > before;
}

/* For code that is in no library: that of one program if it has any, so that its flags agree. */
static bool offer_loose_code(struct selection *selection, const struct map *missing) {
    struct planner *planner = selection->planner;
    struct units all = graph_product_units(planner->arena, planner->graph), best = all;
    size_t best_count = 0;
    planner_load(planner, all);
    FOR_EACH(artifact, planner->graph->artifacts) {
        struct units own = own_code_of(planner, (*artifact)->members);
        size_t count = count_defined(own, missing);
        if (count > best_count)
            best = own, best_count = count;
    }
    if (!count_defined(best, missing))
        return false;
    selection_offer(selection, best);
    return true;
}

/* A file of the project that does not compile must not be replaced by an installed version of it.
 */
static bool meet_failed_unit(struct planner *planner, struct strings missing) {
    FOR_EACH(unit, planner->graph->units)
        if ((*unit)->failure && source_may_define((*unit)->source, missing)) {
            planner->build->blocker =
                diagnose_step(planner->arena, bytes_of((*unit)->failure), false);
            return true;
        }
    return false;
}

/* Files of tests and fuzzers, and those beside the harness if the build has left them to it. Those
 * in the harness's folder come first, and then those under each folder above it. */
static struct strings helper_candidates(const struct planner *planner, const char *harness) {
    struct arena *arena = planner->arena;
    const struct graph *graph = planner->graph;
    struct strings paths = {0};
    SCOPED(map) seen = {0};
    const char *home = path_folder(arena, harness);
    for (const char *folder = path_is_within(graph->root, home) ? home : graph->root;
         path_is_within(graph->root, folder); folder = path_folder(arena, folder))
        FOR_EACH(file, graph->files) {
            enum language language = source_language(*file);
            if (language != LANGUAGE_C && language != LANGUAGE_CXX)
                continue;
            const char *path = path_join(arena, graph->root, *file);
            bool is_beside = strcmp(path_folder(arena, path), home) == 0 && graph->units.count &&
                             !graph->failure;
            if (path_is_within(folder, path) && map_add(&seen, path) &&
                (is_beside || !unit_is_product(graph, &(struct unit){path})))
                strings_add(arena, &paths, path);
        }
    return paths;
}

static bool take_helper(struct selection *selection, struct strings missing,
                        const struct map *set) {
    struct planner *planner = selection->planner;
    const struct unit *harness = selection->chosen.items[0];
    if (!harness->source)
        return false;
    struct strings paths = helper_candidates(planner, harness->source);
    size_t tried = 0;
    FOR_EACH(path, paths) {
        struct unit *unit = units_find(planner->graph->units, *path);
        /* Only its name makes it a test, and a macro may hide what it defines. */
        bool is_among_products =
            unit &&
            unit_is_product(planner->graph,
                            &(struct unit){arena_printf(planner->arena, "%s/",
                                                        path_folder(planner->arena, *path))});
        if ((!unit || !unit->object) &&
            (tried >= MAX_HELPERS_TRIED ||
             !(is_among_products || source_may_define(*path, missing)) ||
             source_defines_harness(*path)))
            continue;
        tried += !unit || !unit->object;
        unit = unit ? unit : harness_compile_helper(planner, *path, harness);
        planner_load_one(planner, unit);
        if (!unit_is_harness(unit) && count_defined((struct units){&unit, 1, 0}, set)) {
            selection_take(selection, unit);
            return true;
        }
    }
    return false;
}

static bool add_libraries(struct selection *selection, struct strings words) {
    bool added = false;
    FOR_EACH(word, words)
        added |= strings_add_once(selection->planner->arena, &selection->parts.libraries, *word);
    return added;
}

static bool project_may_define(const struct planner *planner, struct strings missing) {
    const struct graph *graph = planner->graph;
    FOR_EACH(file, graph->files)
        if (source_language(*file) != LANGUAGE_NONE && !source_is_auxiliary(*file) &&
            !source_is_vendored(*file) &&
            source_may_define(path_join(planner->arena, graph->root, *file), missing))
            return true;
    return false;
}

/* Adds the likeliest source of some of the symbols. False if there is none. */
static bool supply(struct selection *selection, struct strings missing) {
    struct planner *planner = selection->planner;
    SCOPED(map) set = {0};
    FOR_EACH(symbol, missing)
        map_add(&set, *symbol);
    if (enter_library(selection, &set) || offer_loose_code(selection, &set))
        return true;
    if (meet_failed_unit(planner, missing))
        return false;
    return add_libraries(selection, outside_named_library(planner, missing)) ||
           take_helper(selection, missing, &set) ||
           (!project_may_define(planner, missing) &&
            add_libraries(selection, outside_any_library(planner, missing)));
}

/* A harness links by itself if the C library has the same functions as the project. */
static bool enter_namesake(struct selection *selection) {
    SCOPED(map) called = {0};
    if (selection->entered.count || selection->chosen.count > 1)
        return false;
    FOR_EACH(symbol, selection->chosen.items[0]->symbols.undefined)
        map_add(&called, *symbol);
    return enter_library(selection, &called);
}

static void complete(struct selection *selection) {
    struct planner *planner = selection->planner;
    struct strings missing = {0};
    struct bytes output = {0};
    /* Each round has to add something. */
    for (size_t before = 0, size; !planner_is_stopped(planner); before = size) {
        selection_close(selection);
        size =
            selection->chosen.count + selection->entered.count + selection->parts.libraries.count;
        if (size == before)
            break;
        missing = planner_try_link(planner, selection->chosen, &selection->parts, &output);
        if (missing.count ? !supply(selection, missing) : !enter_namesake(selection))
            break;
    }
    if (missing.count && !planner_is_stopped(planner))
        planner->build->blocker = diagnose_symbols(planner->arena, missing, output);
}

/* A name with a folder tells two programs of the same name apart. */
static struct artifact *program_named(struct arena *arena, struct artifacts programs,
                                      const char *name) {
    const char *wanted = arena_printf(arena, "/%s", path_relative(".", name));
    FOR_EACH(program, programs) {
        /* libtool keeps the real program in .libs. */
        const char *hidden = strstr((*program)->path, "/.libs/"), *path = (*program)->path;
        if (hidden)
            path = arena_printf(arena, "%.*s/%s", (int)(hidden - path), path, path_name(path));
        if ((*program)->kind == OUTPUT_PROGRAM && text_ends(path, wanted))
            return *program;
    }
    return NULL;
}

static void miss_program(struct planner *planner, struct artifacts programs, const char *name) {
    struct arena *arena = planner->arena;
    struct strings names = {0};
    FOR_EACH(program, programs)
        if ((*program)->kind == OUTPUT_PROGRAM)
            strings_add_once(arena, &names, path_name((*program)->path));
    planner->build->blocker = (struct blocker){
        arena_printf(arena, "its build links no program %s", name),
        names.count
            ? arena_printf(arena, "name one of those that it links: %s",
                           strings_join(arena, names, ", "))
            : "set `harness` to the harness's file, or turn the program on under `configure`"};
}

/* A main beside a harness only replays files, and the engine's takes its place. */
static void take_program(struct selection *selection, struct artifact *program,
                         const char *harness) {
    selection_enter(selection, program);
    FOR_EACH(member, program->members) {
        struct unit *unit = *member;
        if (harness && unit->source &&
            (strcmp(unit->source, harness) == 0 ||
             (unit->failure && source_has_main(unit->source))))
            continue;
        if (unit->failure && !planner_is_stopped(selection->planner))
            selection->planner->build->blocker =
                diagnose_step(selection->planner->arena, bytes_of(unit->failure), false);
        if (selection->keeps_main || unit_is_harness(unit) ||
            !strings_contain(unit->symbols.strong, "main"))
            selection_take(selection, unit);
    }
}

/* A list of compiles shows no links, so each file with a main stands for a program of its name, or
 * of its folder's name if it is called main. */
static struct artifacts programs_of_mains(struct arena *arena, const struct graph *graph) {
    struct artifacts programs = {0};
    FOR_EACH(unit, graph->units) {
        if (!(*unit)->source || !source_has_main((*unit)->source))
            continue;
        const char *folder = path_folder(arena, (*unit)->source),
                   *stem = path_stem(arena, (*unit)->source);
        struct artifact *program = arena_take(arena, sizeof *program);
        *program = (struct artifact){
            OUTPUT_PROGRAM, strcmp(stem, "main") == 0 ? folder : path_join(arena, folder, stem)};
        *LIST_PUSH(arena, &program->members) = *unit;
        *LIST_PUSH(arena, &programs) = program;
    }
    return programs;
}

struct c_program *resolve_program(struct planner *planner) {
    struct arena *arena = planner->arena;
    const struct graph *graph = planner->graph;
    const struct target *target = planner->build->target;
    const char *harness = project_harness(arena, planner->builder->project->root, target);
    const char *source = harness ? path_join(arena, graph->root, harness) : NULL;
    struct artifacts programs = harness       ? programs_with(arena, graph, harness)
                                : graph->copy ? graph->artifacts
                                              : programs_of_mains(arena, graph);
    struct artifact *program = programs.count ? programs.items[0] : NULL;
    SCOPED(selection) selection = {planner, .keeps_main = target_is_program(target)};
    if ((!harness || target->binary) &&
        !(program = program_named(arena, programs, target_binary(target)))) {
        miss_program(planner, programs, target_binary(target));
        return NULL;
    }
    if (harness) {
        struct units known = program ? members_of(arena, program) : graph->units;
        struct unit *unit = harness_compile(planner, source, units_find(known, source));
        if (!unit)
            return NULL;
        selection_take(&selection, unit);
    }
    if (program)
        take_program(&selection, program, source);
    const char *entry = selection.keeps_main ? "main" : HARNESS_ENTRY;
    selection_call(&selection, entry);
    if (!map_has(&selection.defined, entry) && !planner_is_stopped(planner))
        planner->build->blocker = (struct blocker){
            arena_printf(arena, "its program %s has no %s", target_binary(target), entry),
            "name a harness under `harness`, or fuzz an ordinary main with `program`"};
    complete(&selection);
    if (!planner_is_stopped(planner) && plugins_select(&selection))
        complete(&selection);
    if (planner_is_stopped(planner))
        return NULL;
    return memcpy(arena_take(arena, sizeof selection.parts), &selection.parts,
                  sizeof selection.parts);
}
