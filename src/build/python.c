/* Atheris harnesses. There is nothing to build. */
#include "build/kind.h"

#include "base/files.h"
#include "build/languages.h"

#include <stdlib.h>

const struct compiler *python_find(struct toolchain *toolchain, const char *wish,
                                   struct obstacle *obstacle) {
    static const char question[] =
        "import atheris, platform; print('python', platform.python_version())";
    struct arena *arena = toolchain->arena;
    const char *const usual[] = {"python3", ".venv/bin/python", "venv/bin/python", NULL};
    for (const char *const *name = wish ? (const char *const[]){wish, NULL} : usual; *name;
         name++) {
        struct compiler *python = toolchain_program(toolchain, *name);
        struct launch launch = {0};
        STRINGS_ADD(arena, &launch.argv, *name, "-B", "-c", question);
        if (python && (python->version = command_output(arena, launch)))
            return python;
    }
    *obstacle = (struct obstacle){
        arena_printf(arena, "%s is missing, or cannot import atheris", wish ? wish : usual[0]),
        "run `python3 -m pip install atheris`, or name the interpreter that has it under "
        "`toolchain`",
        NULL, true};
    return NULL;
}

/* The checkout is what is tested, and not an installed copy; and it stays clean. */
void python_set_variables(struct builder *builder, struct build *build) {
    const char *outer = getenv("PYTHONPATH");
    build_set_variable(builder, build,
                       arena_printf(&builder->project->arena, "PYTHONPATH=.:src%s%s",
                                    outer ? ":" : "", outer ? outer : ""));
    build_set_variable(builder, build, "PYTHONDONTWRITEBYTECODE=1");
    build_set_variable(builder, build, "PYTHONUNBUFFERED=1");
    build_set_variable(builder, build, "PYTHONHASHSEED=0");
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *wish = build->target->toolchain;
    const char *key = arena_printf(arena, "python %s", wish ? wish : "");
    const struct compiler *python = builder_recall(builder, key);
    if (!python && !(python = python_find(&builder->toolchain, wish, &build->obstacle)))
        return;
    builder_remember(builder, key, python);
    build->compiler = python;
    build_amend(builder, build)->sanitizers = 0;
    python_set_variables(builder, build);
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    (void)error;
    variant->binary = build->compiler->path;
    strings_add(arena, &variant->arguments, path_absolute(arena, build->target->python));
    return true;
}

const struct build_kind python_kind = {ENGINE_BIT(ENGINE_ATHERIS) | ENGINE_BIT(ENGINE_BLIND),
                                       "it is a Python harness", prepare, .make_one = make_one};
