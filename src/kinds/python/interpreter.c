#include "kinds/python/interpreter.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/python/packages.h"

#define OPTIMISED " -O"

/* An environment may have any name. The usual two come first. */
static void add_environments(struct arena *arena, const char *folder, struct strings *programs) {
    struct strings names = {0};
    STRINGS_ADD(arena, &names, ".venv", "venv");
    strings_extend(arena, &names, folder_list_all(arena, folder));
    FOR_EACH(name, names) {
        const char *top = strcmp(folder, ".") == 0 ? *name : path_join(arena, folder, *name);
        const char *program = path_join(arena, top, "bin/python");
        if (path_exists(program) &&
            (name < names.items + 2 || path_exists(path_join(arena, top, "pyvenv.cfg")) ||
             path_exists(path_join(arena, top, "conda-meta"))))
            strings_add_once(arena, programs, program);
    }
}

static struct interpreter examine(struct toolchain *toolchain, const char *name) {
    static const char question[] =
        "import atheris, platform; print('python', platform.python_version() + "
        "('' if __debug__ else '" OPTIMISED "'))";
    struct arena *arena = toolchain->arena;
    struct compiler *program = toolchain_program(toolchain, name);
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, name, "-B", "-c", question);
    environment_for_build(arena, (struct strings){0}, &launch.environment);
    const char *version = program ? command_output(arena, launch) : NULL;
    if (!version)
        return (struct interpreter){0};
    program->version = arena_printf(arena, "%s (%s)", version,
                                    path_relative(path_absolute(arena, "."), program->path));
    return (struct interpreter){program, .is_optimised = text_ends(version, OPTIMISED)};
}

struct interpreter interpreter_find(struct toolchain *toolchain, const char *folder,
                                    const char *wish, struct blocker *blocker) {
    struct arena *arena = toolchain->arena;
    struct strings names = {0}, folders = folders_up_to_root(arena, folder);
    for (size_t i = 0; !wish && i < folders.count; i++)
        add_environments(arena, folders.items[i], &names);
    strings_add(arena, &names, wish ? wish : "python3");
    FOR_EACH(name, names) {
        struct interpreter found = examine(toolchain, *name);
        found.passed_over = name > names.items ? names.items[0] : NULL;
        if (found.program)
            return found;
    }
    *blocker = (struct blocker){
        arena_printf(arena, "%s is missing, or cannot import atheris", names.items[0]),
        arena_printf(arena,
                     "run `%s -m pip install atheris`, or name the interpreter that has it under "
                     "`toolchain`",
                     shell_quote(arena, names.items[0])),
        NULL, true};
    return (struct interpreter){0};
}
