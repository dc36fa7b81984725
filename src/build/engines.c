#include "build/engines.h"

#include "base/files.h"
#include "build/kind.h"
#include "build/programs.h"
#include "engine/protocol.h"

static const struct engine_tools {
    const char *fuzzer, *compiler, *fix;
} tools[ENGINE_COUNT] = {
    [ENGINE_LIBFUZZER] =
        {.fix = "install clang with its runtime (on Debian: clang-19 libclang-rt-19-dev)"},
    [ENGINE_AFL] = {"afl-fuzz", "afl-clang-fast", "install AFL++ (on Debian: afl++)"},
    [ENGINE_HONGGFUZZ] = {"honggfuzz", "hfuzz-clang",
                          "build honggfuzz from its source, and put it on PATH"},
};

static struct blocker missing(struct arena *arena, enum engine engine, const char *what) {
    return (struct blocker){
        arena_printf(arena, "the engine %s is missing: %s", engine_names[engine], what),
        tools[engine].fix, NULL, true};
}

static struct blocker missing_program(struct arena *arena, enum engine engine, const char *name) {
    if (!name || program_find(arena, name))
        return (struct blocker){0};
    return missing(arena, engine, arena_printf(arena, "%s is not on PATH", name));
}

/* NULL, and a blocker, if there is none. `own` is the target's compiler, or NULL. */
static const struct compiler *compiler_for(struct toolchain *toolchain, enum engine engine,
                                           const struct compiler *own, struct blocker *blocker) {
    struct arena *arena = toolchain->arena;
    if (tools[engine].compiler) {
        struct compiler *wrapper = toolchain_program(toolchain, tools[engine].compiler);
        *blocker = missing_program(arena, engine, tools[engine].compiler);
        if (wrapper)
            wrapper->clang = true;
        return wrapper;
    }
    if ((own || toolchain_choose(toolchain, "clang", 0, &own, &(struct error){0})) &&
        toolchain_has_libfuzzer(toolchain, own))
        return own;
    *blocker =
        missing(arena, engine,
                own ? arena_printf(arena, "%s does not have it", own->name) : "there is no clang");
    return NULL;
}

struct blocker engine_absence(struct toolchain *toolchain, enum engine engine) {
    struct blocker blocker = missing_program(toolchain->arena, engine, tools[engine].fuzzer);
    if (!blocker.reason && tools[engine].fix)
        compiler_for(toolchain, engine, NULL, &blocker);
    return blocker;
}

/* Checks that the variant's engine can run, and sets its compiler where it needs one. */
static struct blocker find_engine_tools(struct builder *builder, const struct build *build,
                                        struct variant *variant) {
    struct arena *arena = &builder->project->arena;
    const struct target_kind *kind = kind_of(build->target);
    if (!(build->possible & ENGINE_BIT(variant->engine)))
        return (struct blocker){
            arena_printf(arena, "the engine %s cannot fuzz it: %s", engine_names[variant->engine],
                         build->engine_reason
                             ? build->engine_reason
                             : arena_printf(arena, "it is a %s target", kind->name)),
            arena_printf(arena, "choose among auto,%s", engines_text(arena, build->possible))};
    struct blocker blocker = missing_program(arena, variant->engine, tools[variant->engine].fuzzer);
    if (!blocker.reason && tools[variant->engine].fix && !build->prebuilt &&
        kind->building->uses_engine_compiler)
        variant->compiler =
            compiler_for(&builder->toolchain, variant->engine, build->compiler, &blocker);
    return blocker;
}

static struct variant variant_for(const struct build *build, enum engine engine) {
    return (struct variant){engine_names[engine], ROLE_VERIFY, build->variants[0].sanitizers,
                            build->prebuilt, engine};
}

/* The first that is possible and installed, as a variant; that has no name if there is none. */
static struct variant first_engine(struct builder *builder, const struct build *build) {
    for (enum engine engine = ENGINE_NATIVE; engine < ENGINE_COUNT; engine++) {
        struct variant variant = variant_for(build, engine);
        /* A kind's own engine comes before blind mutation. */
        if (engine == ENGINE_BLIND && build->possible >> (ENGINE_BLIND + 1))
            continue;
        if (!find_engine_tools(builder, build, &variant).reason)
            return variant;
    }
    return (struct variant){0};
}

static void plan_coverage(struct builder *builder, struct build *build, enum engine engine) {
    const struct kind_building *kind = kind_of(build->target)->building;
    memset(build->variants, 0, sizeof build->variants);
    build->variants[0] =
        (struct variant){"coverage",           ROLE_EXPLORE,
                         .engine = engine,     .compiler = build->compiler,
                         .for_coverage = true, .has_main = target_is_program(build->target)};
    build->variant_count = 1;
    if (build->prebuilt ||
        (engine != ENGINE_NATIVE && !(kind->coverage_engines & ENGINE_BIT(engine))))
        build->blocker = (struct blocker){
            arena_printf(&builder->project->arena, "its coverage cannot be measured: %s",
                         build->engine_reason ? build->engine_reason : "it is built elsewhere"),
            kind->coverage_fix ? kind->coverage_fix
                               : "let fuzzgate build it, with the native engine"};
}

void engines_plan(struct builder *builder, struct build *build) {
    memset(build->variants, 0, sizeof build->variants);
    memset(build->externals, 0, sizeof build->externals);
    build->variant_count = variants_for(build->target, build->variants);
    struct variant first = first_engine(builder, build);
    if (!first.name) {
        build->blocker = (struct blocker){"no engine that could fuzz it is installed",
                                          "`fuzzgate doctor` says how to get one", NULL, true};
        return;
    }
    if (builder->for_coverage) {
        plan_coverage(builder, build, first.engine);
        return;
    }
    build->engines = build->wanted ? build->wanted : ENGINE_BIT(first.engine);
    for (enum engine engine = ENGINE_NATIVE; builder->fuzzing && engine < ENGINE_COUNT; engine++) {
        struct variant variant = variant_for(build, engine);
        if (!(build->engines & ENGINE_BIT(engine)))
            continue;
        if ((build->blocker = find_engine_tools(builder, build, &variant)).reason)
            return;
        if (engine != ENGINE_NATIVE && engine != ENGINE_BLIND)
            build->externals[engine] = variant;
    }
    size_t kept = build->variant_count;
    if (first.engine != ENGINE_NATIVE) {
        build->variants[0] = first;
        kept = 1;
    } else if (!(build->engines & ENGINE_BIT(ENGINE_NATIVE))) {
        /* The probe needs only the sanitized builds. */
        while (!(build->variants[kept - 1].roles & ROLE_VERIFY))
            kept--;
    }
    if (kept < build->variant_count)
        build->variants[0].roles |= ROLE_EXPLORE;
    while (build->variant_count > kept)
        build->variants[--build->variant_count] = (struct variant){0};
    for (size_t i = 0; first.engine == ENGINE_NATIVE && i < kept; i++)
        build->variants[i].compiler = build->compiler;
}

/* A variant in which the native engine runs `run-command`, with a process for each input. */
static struct variant through_runner(struct builder *builder, const struct build *build) {
    struct arena *arena = &builder->project->arena;
    const struct variant *inner = build->variants;
    struct variant runner = {inner->name, ROLE_VERIFY | ROLE_EXPLORE, inner->sanitizers,
                             path_join(arena, builder->toolchain.support_folder, "run-command"),
                             ENGINE_NATIVE};
    struct implementations all = build->target->implementations;
    struct implementation alone = {inner->name, variant_command(arena, inner)};
    if (!kind_of(build->target)->building->has_input_placeholder)
        strings_add(arena, &alone.command, "@@");
    implementation_words(arena, all.count ? all : (struct implementations){&alone, 1, 0},
                         &runner.arguments);
    return runner;
}

void engines_settle(struct builder *builder, struct build *build) {
    enum engine own = build->variants[0].engine;
    build->externals[ENGINE_BLIND] = through_runner(builder, build);
    /* These programs take one file at a time. */
    if (own == ENGINE_AFL || own == ENGINE_HONGGFUZZ || own == ENGINE_BLIND)
        build->variants[0] = build->externals[ENGINE_BLIND];
}
