#include "build/build.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "build/rewrite.h"
#include "build/steps.h"
#include "engine/protocol.h"

enum { REQUIRES_SECONDS = 30 };

bool builder_init(struct builder *builder, struct project *project, bool dry, struct error *error) {
    *builder = (struct builder){
        .project = project, .jobs = usable_cores(), .limit = project->config.build_time};
    return (dry || project_make_state(project, error)) &&
           toolchain_init(&builder->toolchain, &project->arena, dry ? NULL : project->cache, error);
}

static struct obstacle check_requirement(struct arena *arena, const struct target *target) {
    struct task task = {0};
    struct error error;
    struct obstacle obstacle = {0};
    const char *command = shell_join(arena, target->requires);
    if (!task_run(&task, (struct launch){.argv = target->requires}, now() + REQUIRES_SECONDS,
                  &error))
        obstacle.reason = arena_printf(arena, "it requires `%s`: %s", command, error.message);
    else if (!task_succeeded(&task))
        obstacle.reason = arena_printf(arena, "it requires `%s`, which %s", command,
                                       task.timed_out ? "did not end in time"
                                                      : describe_ending(arena, task.wait_status));
    if (obstacle.reason)
        obstacle.fix = "provide what it needs, or set `posture: optional`";
    buffer_release(&task.output);
    return obstacle;
}

void build_prepare(struct builder *builder, const struct target *target, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *compiler =
        builder->project->compiler ? builder->project->compiler : target->compiler;
    struct error error;
    *build = (struct build){.target = target};
    build->variant_count = variants_for(target, build->variants);
    if (target->requires.count)
        build->obstacle = check_requirement(arena, target);
    if (!build->obstacle.reason &&
        (!sources_expand(arena, target, &build->sources, &error) ||
         !toolchain_choose(&builder->toolchain, compiler, target->sanitizers, &build->compiler,
                           &error)))
        build->obstacle = (struct obstacle){arena_copy(arena, bytes_of(error.message)),
                                            arena_copy(arena, bytes_of(error.hint)), NULL};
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
    variant_code_flags(arena, variant, build->compiler, words);
    add_user_flags(arena, build->target->cflags, language, words);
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
        strings_add(arena, words, build->compiler->clang ? "--driver-mode=g++" : "-lstdc++");
    variant_link_flags(arena, variant, build->compiler, words);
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
    const struct toolchain *toolchain = &builder->toolchain;
    struct arena *arena = toolchain->arena;
    struct strings argv = {0};
    if (build->compiler->clang && variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, &argv, toolchain->own_path, REWRITE_CLANG_COMMAND);
    strings_add(arena, &argv, build->compiler->path);
    variant_feedback_flags(toolchain, variant, build->compiler, &argv);
    build_compile_words(arena, build, variant, source_language(source), &argv);
    /* Searched last, so that clang's own FuzzedDataProvider.h wins where there is one. */
    STRINGS_ADD(arena, &argv, "-idirafter", toolchain->include_folder, "-c", source);
    return steps_add(steps, STEP_COMPILE, argv, build->compiler->identity,
                     include_folders(arena, build->target, source));
}

/* The first line of a compiler's output that names an error, or else its first line. */
static const char *first_error(struct arena *arena, struct bytes output) {
    struct bytes first = {0}, line;
    while (bytes_next_line(&output, &line)) {
        if (bytes_after(line, "error").data || bytes_after(line, "undefined reference").data ||
            bytes_after(line, "multiple definition").data ||
            bytes_after(line, "cannot find").data) {
            first = line;
            break;
        }
        first = first.size ? first : line;
    }
    first.size = first.size > 300 ? 300 : first.size;
    return arena_copy(arena, first);
}

static struct obstacle obstacle_of(const struct builder *builder, const struct step *step) {
    struct arena *arena = builder->toolchain.arena;
    if (step->state != STEP_FAILED)
        return (struct obstacle){
            arena_printf(arena, "the build did not finish within %s",
                         label_duration(builder->limit).text),
            "raise `build_time`, or set `builds: one`; what was finished is cached", NULL};
    const char *fix = step->kind == STEP_COMPILE
                          ? "mend the source, or the target's `cflags`"
                          : "add the missing file to `sources`, or the library to `ldflags`";
    if (strstr(step->printed, "undefined reference to `LLVMFuzzerTestOneInput'"))
        return (struct obstacle){"the build failed: no source defines LLVMFuzzerTestOneInput",
                                 "add the harness to `sources`; in C++ declare it extern \"C\"",
                                 NULL};
    if (strstr(step->printed, "multiple definition of `main'"))
        return (struct obstacle){"the build failed: a source defines main",
                                 "leave that file out of `sources`: the engine has its own main",
                                 NULL};
    return (struct obstacle){
        arena_printf(arena, "the build failed: %s", first_error(arena, bytes_of(step->printed))),
        fix, step->printed};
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
    strings_add(arena, &argv, build->compiler->path);
    for (size_t i = 0; i < build->sources.count; i++)
        if (account(builder, build, objects[i]))
            strings_add(arena, &argv, objects[i]->output);
    /* With the engine's main asked for by name, a main among the sources is an error and not a
     * program that never fuzzes. */
    STRINGS_ADD(arena, &argv, "-Wl,--undefined=fuzzgate_main", builder->toolchain.engine_library);
    build_link_words(arena, build, variant, &argv);
    return build->obstacle.reason
               ? NULL
               : steps_add(steps, STEP_LINK, argv, build->compiler->identity, (struct strings){0});
}

bool build_all(struct builder *builder, struct build *const *builds, size_t count,
               struct error *error) {
    struct arena *arena = builder->toolchain.arena;
    struct steps steps;
    steps_open(&steps, builder);
    struct {
        struct step **objects, *link;
    }(*plans)[MAX_VARIANTS] = arena_take(arena, count * sizeof *plans);
    for (size_t i = 0; i < count; i++)
        for (size_t v = 0; !builds[i]->obstacle.reason && v < builds[i]->variant_count; v++) {
            plans[i][v].objects =
                arena_take(arena, builds[i]->sources.count * sizeof(struct step *));
            for (size_t s = 0; s < builds[i]->sources.count; s++)
                plans[i][v].objects[s] =
                    compile_step(builder, &steps, builds[i], &builds[i]->variants[v],
                                 builds[i]->sources.items[s]);
        }
    bool ok = steps_run(&steps, error);
    for (size_t i = 0; ok && i < count; i++)
        for (size_t v = 0; v < MAX_VARIANTS && plans[i][v].objects; v++)
            plans[i][v].link =
                link_step(builder, &steps, builds[i], &builds[i]->variants[v], plans[i][v].objects);
    ok = ok && steps_run(&steps, error);
    for (size_t i = 0; ok && i < count; i++)
        for (size_t v = 0; v < MAX_VARIANTS; v++)
            if (plans[i][v].link && account(builder, builds[i], plans[i][v].link))
                builds[i]->variants[v].binary = plans[i][v].link->output;
    steps_close(&steps);
    return ok;
}

bool build_one(struct builder *builder, const struct target *target, struct build *build,
               struct error *error) {
    build_prepare(builder, target, build);
    return build_all(builder, &build, 1, error);
}
