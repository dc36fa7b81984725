/* Targets that fuzzgate compiles itself: in parallel, cached, and each object once. */
#include "build/sources.h"

#include "base/files.h"
#include "base/text.h"
#include "build/kind.h"
#include "build/rewrite.h"
#include "build/steps.h"
#include "engine/protocol.h"

void prepare_compiler(struct builder *builder, struct build *build) {
    const struct target *target = build->target;
    const char *name = builder->project->compiler ? builder->project->compiler : target->compiler;
    const struct compiler *compiler;
    struct error error;
    if (toolchain_choose(&builder->toolchain, name, target->sanitizers, &compiler, &error))
        build->compiler = compiler;
    else
        build->obstacle = obstacle_of_error(&builder->project->arena, &error, true);
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    struct error error;
    if (sources_expand(arena, build->target, &build->sources, &error))
        prepare_compiler(builder, build);
    else
        build->obstacle = obstacle_of_error(arena, &error, false);
}

/* A standard applies to its own language alone. The other flags here would keep the engine from
 * seeing the code, or its source lines. */
static bool is_dropped(const char *flag, enum language language) {
    if (text_starts(flag, "-std="))
        return (strstr(flag, "++") != NULL) != (language == LANGUAGE_CXX);
    return text_starts(flag, "-flto") || strcmp(flag, "-pipe") == 0 || strcmp(flag, "-g0") == 0 ||
           strcmp(flag, "-s") == 0;
}

static void add_user_flags(struct arena *arena, struct strings flags, enum language language,
                           struct strings *words) {
    for (size_t i = 0; i < flags.count; i++)
        if (!is_dropped(flags.items[i], language))
            strings_add(arena, words, flags.items[i]);
}

void build_compile_words(struct arena *arena, const struct build *build,
                         const struct variant *variant, enum language language,
                         struct strings *words) {
    variant_code_flags(arena, variant, variant->compiler, words);
    add_user_flags(arena, build->target->cflags, language, words);
    if (variant->for_coverage)
        strings_add(arena, words, "-O0");
    STRINGS_ADD(arena, words, "-x", language == LANGUAGE_CXX ? "c++" : "c");
}

void build_link_words(struct arena *arena, const struct build *build, const struct variant *variant,
                      struct strings *words) {
    bool cxx = false;
    for (size_t i = 0; i < build->sources.count; i++)
        cxx |= source_language(build->sources.items[i]) == LANGUAGE_CXX;
    add_user_flags(arena, build->target->ldflags, LANGUAGE_C, words);
    for (size_t i = 0; i < build->target->cflags.count; i++) {
        const char *flag = build->target->cflags.items[i];
        if (text_starts(flag, "-fsanitize=") || text_starts(flag, "-stdlib=") ||
            text_starts(flag, "-fopenmp"))
            strings_add(arena, words, flag);
    }
    if (cxx)
        strings_add(arena, words, variant->compiler->clang ? "--driver-mode=g++" : "-lstdc++");
    variant_link_flags(arena, variant, variant->compiler, words);
}

static struct strings include_folders(struct arena *arena, const struct target *target,
                                      const char *source) {
    struct strings folders = {0};
    strings_add(arena, &folders, path_folder(arena, source));
    for (const char **flag = target->cflags.items; flag && *flag; flag++)
        if (text_starts(*flag, "-I") && ((*flag)[2] || flag[1]))
            strings_add(arena, &folders, (*flag)[2] ? *flag + 2 : flag[1]);
    return folders;
}

static struct step *compile_step(struct builder *builder, struct steps *steps,
                                 const struct build *build, const struct variant *variant,
                                 const char *source) {
    struct toolchain *toolchain = &builder->toolchain;
    struct arena *arena = toolchain->arena;
    struct strings argv = {0};
    if (variant->compiler->clang && variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, &argv, toolchain->own_path, REWRITE_CLANG_COMMAND);
    variant_compiler_words(toolchain, variant, &argv);
    variant_feedback_flags(toolchain, variant, variant->compiler, &argv);
    build_compile_words(arena, build, variant, source_language(source), &argv);
    /* Searched last, so that clang's own FuzzedDataProvider.h wins where there is one. */
    STRINGS_ADD(arena, &argv, "-idirafter", toolchain->include_folder, "-c", source);
    return steps_add(steps, STEP_COMPILE, argv, variant->compiler->identity,
                     include_folders(arena, build->target, source));
}

static struct obstacle obstacle_of(const struct builder *builder, const struct step *step) {
    if (step->state != STEP_FAILED)
        return obstacle_of_deadline(builder);
    if (strstr(step->printed, "undefined reference to `LLVMFuzzerTestOneInput'"))
        return (struct obstacle){"the build failed: no source defines LLVMFuzzerTestOneInput",
                                 "add the harness to `sources`; in C++ declare it extern \"C\""};
    if (strstr(step->printed, "multiple definition of `main'"))
        return (struct obstacle){"the build failed: a source defines main",
                                 "leave that file out of `sources`: the engine has its own main"};
    if (strstr(step->printed, "' file not found") || strstr(step->printed, ".h: No such file"))
        return obstacle_of_output(
            builder->toolchain.arena, bytes_of(step->printed),
            "add its folder to `cflags` with -I; if the project's build writes that header, run "
            "that build first, or make this a `build` target");
    return obstacle_of_output(
        builder->toolchain.arena, bytes_of(step->printed),
        step->kind == STEP_COMPILE
            ? "mend the source, or the target's `cflags`"
            : "add the missing file to `sources`, or the library to `ldflags`");
}

/* True if the step gave its output. */
static bool account(const struct builder *builder, struct build *build, const struct step *step) {
    build->commands_run += step->ran;
    if (!step->output &&
        (!build->obstacle.reason || (step->state == STEP_FAILED && !build->obstacle.output)))
        build->obstacle = obstacle_of(builder, step);
    return step->output != NULL;
}

static struct step *link_step(struct builder *builder, struct steps *steps, struct build *build,
                              const struct variant *variant, struct step *const *objects) {
    struct arena *arena = builder->toolchain.arena;
    struct strings argv = {0};
    variant_compiler_words(&builder->toolchain, variant, &argv);
    for (size_t i = 0; i < build->sources.count; i++)
        if (account(builder, build, objects[i]))
            strings_add(arena, &argv, objects[i]->output);
    variant_engine_flags(arena, variant, builder->toolchain.engine_library, &argv);
    build_link_words(arena, build, variant, &argv);
    return build->obstacle.reason ? NULL
                                  : steps_add(steps, STEP_LINK, argv, variant->compiler->identity,
                                              (struct strings){0});
}

struct plan {
    struct build *build;
    struct variant *variant;
    struct step **objects, *link;
};

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    struct arena *arena = builder->toolchain.arena;
    struct plan *plans = arena_take(arena, count * BUILD_SLOTS * sizeof *plans), *end = plans;
    struct steps steps;
    steps_open(&steps, builder);
    for (size_t i = 0; i < count * BUILD_SLOTS; i++) {
        struct build *build = builds[i / BUILD_SLOTS];
        struct variant *variant = build_slot(build, i % BUILD_SLOTS);
        if (!variant)
            continue;
        *end = (struct plan){
            build, variant,
            (struct step **)arena_take(arena, build->sources.count * sizeof(struct step *))};
        for (size_t s = 0; s < build->sources.count; s++)
            end->objects[s] =
                compile_step(builder, &steps, build, variant, build->sources.items[s]);
        end++;
    }
    bool ok = steps_run(&steps, error);
    for (struct plan *plan = plans; ok && plan < end; plan++)
        plan->link = link_step(builder, &steps, plan->build, plan->variant, plan->objects);
    ok = ok && steps_run(&steps, error);
    for (struct plan *plan = plans; ok && plan < end; plan++) {
        bool known = plan->variant->for_coverage;
        for (size_t s = 0; known && s < plan->build->sources.count; s++)
            if (!(known = cache_files_read(&steps.cache, &plan->objects[s]->slot,
                                           &plan->build->files_read)))
                plan->build->files_read.count = 0;
        if (plan->link && account(builder, plan->build, plan->link))
            plan->variant->binary = plan->link->output;
        else if (plan->link && plan->link->printed)
            build_doubt_engine(builder, plan->build, plan->variant, bytes_of(plan->link->printed));
    }
    steps_close(&steps);
    return ok;
}

const struct build_kind sources_kind = {C_ENGINES, .prepare = prepare, .make_all = make_all};
