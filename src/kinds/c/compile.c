#include "kinds/c/compile.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "build/rewrite.h"
#include "build/variables.h"
#include "engine/protocol.h"
#include "kinds/c/build.h"
#include "kinds/c/plugins.h"
#include "kinds/c/steps.h"

/* The steps that make a program or a plugin. */
struct linked {
    const struct c_program *parts;
    struct step **objects, *link; /* no step for an object that is taken as it is */
};

struct plan {
    struct build *build;
    struct variant *variant;
    struct strings variables;
    failure_explainer *explain;
    struct linked program, *plugins;
    struct step *opener; /* compiles share/open_plugin.c, if there are plugins */
};

static struct step *compile_step(struct builder *builder, struct steps *steps,
                                 const struct plan *plan, const struct c_unit *unit) {
    const struct variant *variant = plan->variant;
    struct toolchain *toolchain = &builder->toolchain;
    struct arena *arena = toolchain->arena;
    struct strings argv = {0};
    bool is_instrumented = unit->language != LANGUAGE_ASSEMBLY;
    if (is_instrumented && variant->compiler->clang && variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, &argv, toolchain->own_path, REWRITE_CLANG_COMMAND);
    variant_compiler_words(toolchain, variant, &argv);
    if (is_instrumented)
        variant_feedback_flags(toolchain, variant, variant->compiler, &argv);
    build_compile_words(arena, plan->build, variant, unit, &argv);
    /* Searched last, so that clang's own FuzzedDataProvider.h wins where there is one. */
    STRINGS_ADD(arena, &argv, "-idirafter", toolchain->include_folder, "-c", unit->source);
    return steps_add(steps, STEP_COMPILE, argv, plan->variables, variant->compiler->identity);
}

/* True if the step gave its output. */
static bool account(const struct builder *builder, const struct plan *plan,
                    const struct step *step) {
    struct build *build = plan->build;
    struct arena *arena = builder->toolchain.arena;
    build->commands_run += step->ran;
    if (step->output)
        strings_add(arena, &build->manifests, step->slot.manifest);
    else if (!build->blocker.reason || (step->state == STEP_FAILED && !build->blocker.output)) {
        struct strings withheld = {0};
        build->blocker = step->state == STEP_FAILED ? plan->explain(arena, bytes_of(step->printed),
                                                                    step->kind == STEP_LINK)
                                                    : blocker_of_deadline(builder);
        variables_withheld(arena, step->variables, bytes_of(step->printed ? step->printed : ""),
                           &withheld);
        build->blocker.fix = variables_fix(arena, withheld, build->blocker.fix);
    }
    return step->output != NULL;
}

static struct linked compile_all(struct steps *steps, const struct plan *plan,
                                 const struct c_program *parts) {
    struct linked linked = {parts, (struct step **)arena_take(
                                       steps->cache.arena, parts->count * sizeof(struct step *))};
    for (size_t i = 0; i < parts->count; i++)
        if (!parts->items[i].object)
            linked.objects[i] = compile_step(steps->builder, steps, plan, &parts->items[i]);
    return linked;
}

/* The link command up to its last object. */
static struct strings start_link(struct builder *builder, const struct plan *plan,
                                 const struct linked *linked) {
    struct strings argv = {0};
    variant_compiler_words(&builder->toolchain, plan->variant, &argv);
    for (size_t i = 0; i < linked->parts->count; i++)
        if (!linked->objects[i])
            strings_add(builder->toolchain.arena, &argv, linked->parts->items[i].object);
        else if (account(builder, plan, linked->objects[i]))
            strings_add(builder->toolchain.arena, &argv, linked->objects[i]->output);
    return argv;
}

/* NULL once the build has a blocker. */
static struct step *next_step(struct steps *steps, const struct plan *plan, enum step_kind kind,
                              struct strings argv) {
    return plan->build->blocker.reason
               ? NULL
               : steps_add(steps, kind, argv, plan->variables, plan->variant->compiler->identity);
}

/* Each of these adds the steps that need those of the one before. */
typedef void stage(struct steps *steps, struct plan *plan);

static void compile_units(struct steps *steps, struct plan *plan) {
    struct c_plugins plugins = plan->build->parts->plugins;
    plan->program = compile_all(steps, plan, plan->build->parts);
    plan->plugins = arena_take(steps->cache.arena, (plugins.count + 1) * sizeof *plan->plugins);
    for (size_t i = 0; i < plugins.count; i++)
        plan->plugins[i] = compile_all(steps, plan, &plugins.items[i].parts);
}

static void link_plugins(struct steps *steps, struct plan *plan) {
    for (struct linked *plugin = plan->plugins; plugin->parts; plugin++) {
        struct strings argv = start_link(steps->builder, plan, plugin);
        plugin_link_words(steps->cache.arena, plugin->parts, plan->variant, &argv);
        plugin->link = next_step(steps, plan, STEP_LINK, argv);
    }
}

static const char *opener_source(struct builder *builder) {
    return path_join(builder->toolchain.arena, builder_folder(builder, open_plugin_text),
                     "open_plugin.c");
}

static void compile_opener(struct steps *steps, struct plan *plan) {
    struct arena *arena = steps->cache.arena;
    struct strings paths = {0}, argv = {0};
    for (const struct linked *plugin = plan->plugins; plugin->parts; plugin++)
        if (plugin->link && account(steps->builder, plan, plugin->link))
            strings_add(arena, &paths, path_absolute(arena, plugin->link->output));
    if (!paths.count || plan->build->blocker.reason)
        return;
    STRINGS_ADD(arena, &argv, plan->variant->compiler->path, "-O2",
                plugins_table_flag(arena, plan->build->parts->plugins, paths), "-c",
                opener_source(steps->builder));
    plan->opener = next_step(steps, plan, STEP_COMPILE, argv);
}

static bool starts_engine_itself(const struct c_program *parts) {
    FOR_EACH(unit, *parts)
        if (unit->source && file_mentions(unit->source, "LLVMFuzzerRunDriver"))
            return true;
    return false;
}

/* -fsanitize=fuzzer links all of libFuzzer, with its main. As a plain archive it leaves that to a
 * program that has its own. The archive lies beside that of the compiler's built-in functions. */
static bool add_libfuzzer_archive(struct arena *arena, const struct plan *plan,
                                  struct strings *argv) {
    struct launch launch = {.environment = plan->variables};
    STRINGS_ADD(arena, &launch.argv, plan->variant->compiler->path, "--rtlib=compiler-rt",
                "-print-libgcc-file-name");
    struct bytes path = bytes_trim(bytes_of(or_empty(command_output(arena, launch))));
    struct bytes ending = bytes_after_last(path, "builtins");
    if (ending.data)
        STRINGS_ADD(arena, argv, "-fsanitize=fuzzer-no-link",
                    arena_printf(arena, "%.*sfuzzer%s",
                                 (int)(path.size - ending.size - strlen("builtins")), path.data,
                                 arena_copy(arena, ending)),
                    "-lstdc++");
    return ending.data;
}

static void link_program(struct steps *steps, struct plan *plan) {
    struct builder *builder = steps->builder;
    struct arena *arena = steps->cache.arena;
    struct strings argv = start_link(builder, plan, &plan->program);
    if (plan->opener && account(builder, plan, plan->opener))
        strings_add(arena, &argv, plan->opener->output);
    if (plan->variant->engine != ENGINE_LIBFUZZER || !starts_engine_itself(plan->build->parts) ||
        !add_libfuzzer_archive(arena, plan, &argv))
        variant_engine_flags(arena, plan->variant, builder->toolchain.engine_library, &argv);
    build_link_words(arena, plan->build, plan->variant, &argv);
    plan->program.link = next_step(steps, plan, STEP_LINK, argv);
}

static void take_program(struct steps *steps, struct plan *plan) {
    const struct step *link = plan->program.link;
    if (link && account(steps->builder, plan, link))
        plan->variant->binary = link->output;
    else if (link && link->printed)
        c_fall_back_on_link_error(steps->builder, plan->build, plan->variant,
                                  bytes_of(link->printed));
}

bool c_make_programs(struct builder *builder, struct build *const *builds, size_t count,
                     failure_explainer *explain, struct error *error) {
    static stage *const stages[] = {compile_units, link_plugins, compile_opener, link_program,
                                    take_program};
    struct arena *arena = builder->toolchain.arena;
    struct plan *plans = arena_take(arena, count * BUILD_SLOTS * sizeof *plans), *end = plans;
    struct steps steps;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct strings variables = {0};
        environment_for_build(arena, builds[i]->target->pass_env, &variables);
        for (size_t slot = 0; slot < BUILD_SLOTS; slot++)
            if (build_slot(builds[i], slot))
                *end++ = (struct plan){builds[i], build_slot(builds[i], slot), variables, explain};
        ok = !builds[i]->parts || !builds[i]->parts->plugins.count ||
             path_exists(opener_source(builder)) ||
             file_replace_lazily(opener_source(builder), bytes_of(open_plugin_text), error);
    }
    steps_open(&steps, builder);
    for (size_t i = 0; ok && i < LENGTH(stages); i++) {
        for (struct plan *plan = plans; plan < end; plan++)
            stages[i](&steps, plan);
        ok = steps_run(&steps, error);
    }
    steps_close(&steps);
    return ok;
}
