#include "kinds/python/build.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "kinds/python/config.h"
#include "kinds/python/extensions.h"
#include "kinds/python/interpreter.h"
#include "kinds/python/packages.h"

#include <stdlib.h>

/* Makes Python import the checkout and not an installed copy, write nothing into it, and behave the
 * same each time. */
static void set_variables(struct builder *builder, struct build *build, const char *folders) {
    const char *outer = getenv("PYTHONPATH");
    build_set_variable(builder, build,
                       arena_printf(&builder->project->arena, "PYTHONPATH=%s%s%s", folders,
                                    outer ? ":" : "", or_empty(outer)));
    build_set_variable(builder, build, "PYTHONDONTWRITEBYTECODE=1");
    build_set_variable(builder, build, "PYTHONUNBUFFERED=1");
    build_set_variable(builder, build, "PYTHONHASHSEED=0");
    /* It would remove assertions, so neither `env` nor `pass_env` may set it. */
    environment_set(&builder->project->arena, &build_amend(builder, build)->env, "PYTHONOPTIMIZE=");
}

static void set_script_variables(struct builder *builder, struct build *build) {
    set_variables(builder, build, ".:src");
}

static bool choose_interpreter(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *wish = build->target->toolchain, *folder = path_folder(arena, build->target->place);
    const char *key = arena_printf(arena, "python %s %s", or_empty(wish), wish ? "" : folder);
    const struct interpreter *python = builder_recall(builder, key);
    if (!python) {
        struct interpreter *found = arena_take(arena, sizeof *found);
        *found = interpreter_find(&builder->toolchain, folder, wish, &build->blocker);
        if (!found->program)
            return false;
        builder_remember(builder, key, python = found);
    }
    build->compiler = python->program;
    build->note =
        arena_printf(arena, "it runs on %s%s%s%s", python->program->version,
                     python->passed_over ? ", because " : "", or_empty(python->passed_over),
                     python->passed_over ? " cannot import atheris" : "");
    if (python->is_optimised)
        build->assertions_off = (struct blocker){
            arena_printf(arena, "%s runs with -O, which removes its assertions",
                         python->program->name),
            "name an interpreter under `toolchain` that sets neither -O nor PYTHONOPTIMIZE"};
    return true;
}

/* Atheris's engine takes no coverage from gcc. The interpreter never frees all that it holds. */
static void plan_extensions(struct builder *builder, struct build *build, struct python_plan *plan,
                            const char *package) {
    struct target *target = build_amend(builder, build);
    const struct python_keys *keys = target->own;
    struct error error;
    plan->extensions = keys->build_extensions ? package : NULL;
    target->sanitizers &= plan->extensions ? SANITIZE_ADDRESS | SANITIZE_UNDEFINED : 0;
    target->leaks &= !plan->extensions;
    if (plan->extensions &&
        (!toolchain_choose(&builder->toolchain, target->compiler ? target->compiler : "clang", 0,
                           &plan->clang, &error) ||
         !plan->clang->clang))
        build->blocker =
            (struct blocker){"its extension modules can only be built with clang",
                             "install clang, or set `build_extensions: false`", NULL, true};
}

static void prepare(struct builder *builder, struct build *build) {
    struct python_plan *plan = arena_take(&builder->project->arena, sizeof *plan);
    plan->support_folder = builder->toolchain.support_folder;
    build->own = plan;
    if (!choose_interpreter(builder, build))
        return;
    struct python_packages packages = packages_find(builder->project, build->target->place);
    plan_extensions(builder, build, plan, packages.with_extensions);
    set_variables(builder, build,
                  strings_join(&builder->project->arena, packages.import_folders, ":"));
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct python_plan *plan = arena_take(arena, sizeof *plan);
    const char *modules = NULL;
    *plan = *(const struct python_plan *)build->own;
    plan->launcher = (struct strings){0};
    build->own = plan;
    if (plan->extensions &&
        !extensions_build(builder, build, plan->extensions, plan->clang, &modules, error))
        return false;
    if (modules) {
        STRINGS_ADD(arena, &plan->launcher,
                    path_join(arena, plan->support_folder, EXTENSIONS_SCRIPT), "run", modules);
    } else if (plan->extensions && !build->blocker.reason) {
        build->note =
            arena_printf(arena, "%s; its package's build made no extension module", build->note);
        build_amend(builder, build)->sanitizers = 0;
        plan->extensions = NULL;
    }
    variant->sanitizers &= build->target->sanitizers;
    variant->binary = build->compiler->path;
    strings_extend(arena, &variant->arguments, plan->launcher);
    strings_add(arena, &variant->arguments, path_absolute(arena, build->target->place));
    return true;
}

/* The checkout has no virtual environment of its own. */
static bool prepare_base(struct arena *arena, struct target *target, const struct build *head) {
    (void)arena;
    target->toolchain = head->compiler->path;
    return true;
}

static void report_tools(struct toolchain *toolchain, struct tool_reports *reports) {
    struct blocker absence = {0};
    const struct compiler *python = interpreter_find(toolchain, ".", NULL, &absence).program;
    *LIST_PUSH(toolchain->arena, reports) =
        (struct tool_report){"python", python ? python->version : NULL, absence, ENGINE_ATHERIS,
                             "it needs Python with Atheris"};
}

const struct kind_building python_building = {ENGINE_BIT(ENGINE_ATHERIS) | ENGINE_BIT(ENGINE_BLIND),
                                              "it is a Python harness",
                                              ENGINE_BIT(ENGINE_ATHERIS),
                                              .prepare = prepare,
                                              .make_one = make_one,
                                              .prepare_base = prepare_base,
                                              .set_script_variables = set_script_variables,
                                              .report_tools = report_tools};
