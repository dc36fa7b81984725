#include "kinds/project/planner.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "config/yaml_text.h"
#include "kinds/c/build.h"
#include "kinds/project/diagnose.h"

enum { LINK_OUTPUT_BYTES = 1 << 22 };

static struct variant plain_variant(const struct planner *planner) {
    return (struct variant){"plain", .engine = ENGINE_NATIVE, .compiler = planner->build->compiler,
                            .for_coverage = true};
}

struct c_unit planner_part(const struct planner *planner, const struct unit *unit) {
    struct arena *arena = planner->arena;
    struct c_unit part = {unit->source, .language = unit->language};
    /* Assembly gets no instrumentation, so the build's own object will do. */
    if (unit->language == LANGUAGE_ASSEMBLY && unit->object && planner->graph->objects)
        part.object = unit->object;
    strings_extend(arena, &part.flags, unit->flags);
    /* The build has compiled it so, perhaps with a compiler that only warns of these. */
    if (!unit->is_guess)
        STRINGS_ADD(arena, &part.flags, "-w", "-Wno-error=implicit-function-declaration",
                    "-Wno-error=implicit-int", "-Wno-error=int-conversion",
                    "-Wno-error=incompatible-pointer-types");
    strings_add(arena, &part.flags,
                arena_printf(arena, "-ffile-prefix-map=%s/=", planner->graph->root));
    /* gcc would follow the overlay's link to a header, and miss the generated ones beside it. */
    if (!planner->build->compiler->clang)
        strings_add(arena, &part.flags, "-fno-canonical-system-headers");
    return part;
}

static struct step *compile_plainly(struct planner *planner, const struct unit *unit) {
    struct arena *arena = planner->arena;
    struct variant plain = plain_variant(planner);
    struct c_unit part = planner_part(planner, unit);
    struct strings argv = {0}, variables = {0};
    strings_add(arena, &argv, plain.compiler->path);
    build_compile_words(arena, planner->build, &plain, &part, &argv);
    STRINGS_ADD(arena, &argv, "-g0", "-idirafter", planner->builder->toolchain.include_folder, "-c",
                unit->source);
    strings_add(arena, &variables, "LC_ALL=C");
    environment_for_build(arena, planner->build->target->pass_env, &variables);
    return steps_add(&planner->steps, STEP_COMPILE, argv, variables, plain.compiler->identity);
}

/* The build may have been set up for another compiler. An error that quotes a flag is about it. */
static bool drop_refused_flags(struct arena *arena, struct unit *unit, const char *printed) {
    struct strings kept = {0};
    FOR_EACH(flag, unit->flags)
        if (!(text_starts(*flag, "-f") || text_starts(*flag, "-m")) ||
            !strstr(printed, arena_printf(arena, "'%s'", *flag)))
            strings_add(arena, &kept, *flag);
    bool dropped = kept.count < unit->flags.count;
    unit->flags = kept;
    return dropped;
}

void planner_load(struct planner *planner, struct units units) {
    struct units again = {0};
    struct step **steps =
        (struct step **)arena_take(planner->arena, (units.count + 1) * sizeof *steps);
    for (size_t i = 0; i < units.count; i++)
        if (!units.items[i]->is_loaded && !units.items[i]->object && units.items[i]->source)
            steps[i] = compile_plainly(planner, units.items[i]);
    planner->is_broken = planner->is_broken || !steps_run(&planner->steps, planner->error);
    for (size_t i = 0; i < units.count; i++) {
        struct unit *unit = units.items[i];
        if (steps[i] && steps[i]->state == STEP_WAITING) {
            planner->build->blocker = blocker_of_deadline(planner->builder);
            continue;
        }
        if (steps[i] && steps[i]->printed &&
            drop_refused_flags(planner->arena, unit, steps[i]->printed)) {
            *LIST_PUSH(planner->arena, &again) = unit;
            continue;
        }
        if (steps[i]) {
            unit->object = steps[i]->output;
            unit->failure = steps[i]->printed;
        }
        if (!unit->is_loaded && unit->object)
            unit->symbols = symbols_read(planner->arena, unit->object);
        unit->is_loaded = true;
    }
    if (again.count)
        planner_load(planner, again);
}

void planner_load_one(struct planner *planner, struct unit *unit) {
    planner_load(planner, (struct units){&unit, 1, 0});
}

static struct strings missing_symbols(struct arena *arena, struct bytes output) {
    struct strings undefined = undefined_symbols(arena, output), missing = {0};
    FOR_EACH(symbol, undefined)
        if (!symbol_is_engines(*symbol))
            strings_add(arena, &missing, *symbol);
    return missing;
}

struct strings planner_try_link(struct planner *planner, struct units units,
                                const struct c_program *parts, struct bytes *output) {
    struct arena *arena = planner->arena;
    struct variant plain = plain_variant(planner);
    struct c_program alone = *parts;
    alone.plugins.count = 0;
    struct build trial = {planner->build->target, .parts = &alone};
    struct launch launch = {0};
    SCOPED(task) task = {.most = LINK_OUTPUT_BYTES};
    /* Each further main is renamed only in the real objects. */
    STRINGS_ADD(arena, &launch.argv, plain.compiler->path, "-o", "/dev/null",
                "-Wl,--warn-unresolved-symbols,--no-demangle,--allow-multiple-definition");
    FOR_EACH(unit, units)
        strings_add(arena, &launch.argv, (*unit)->object);
    build_link_words(arena, &trial, &plain, &launch.argv);
    strings_add(arena, &launch.environment, "LC_ALL=C");
    environment_for_build(arena, trial.target->pass_env, &launch.environment);
    planner->is_broken =
        planner->is_broken || !task_run(&task, launch, planner->builder->deadline, planner->error);
    *output = (struct bytes){arena_copy(arena, buffer_view(&task.output)), task.output.size};
    struct strings missing = missing_symbols(arena, *output);
    if (task.timed_out)
        planner->build->blocker = blocker_of_deadline(planner->builder);
    else if (!missing.count && !task_succeeded(&task))
        planner->build->blocker = diagnose_step(arena, *output, true);
    return missing;
}

static bool has_word(struct bytes line, const char *word) {
    for (struct bytes rest = line; (rest = bytes_after(rest, word)).data;)
        if (bytes_is_whole_word(line, rest.data - strlen(word), strlen(word)))
            return true;
    return false;
}

/* A call is indented, and a declaration ends in ");". */
bool source_may_define(const char *path, struct strings symbols) {
    enum { MAX_LOOKED_FOR = 64 };
    SCOPED(arena) arena = {0};
    struct bytes text = file_contents(&arena, path, SOURCE_MAX_BYTES);
    for (size_t i = 0; i < symbols.count && i < MAX_LOOKED_FOR; i++) {
        const char *name = symbol_identifier(&arena, symbols.items[i]);
        bool may_be_indented = name != symbols.items[i];
        for (struct bytes rest = bytes_contain(text, name) ? text : bytes_of(""), line;
             bytes_next_line(&rest, &line);)
            if (has_word(line, name) && (may_be_indented || !strchr(" \t#/", *line.data)) &&
                !bytes_start(line, "extern ") == !bytes_start(line, "extern \"C\"") &&
                (!bytes_contain(line, ");") || bytes_contain(line, "{")))
                return true;
    }
    return false;
}
