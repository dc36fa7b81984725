#include "kinds/project/config.h"

#include "base/files.h"
#include "config/sources.h"
#include "kinds/c/config.h"
#include "kinds/project/systems.h"

extern const struct kind_discovery project_discovery;

const char *project_harness(struct arena *arena, const char *root, const struct target *target) {
    const char *harness = project_keys_of(target)->harness;
    return harness ? path_relative(root, path_absolute(arena, harness)) : NULL;
}

static bool complete(struct arena *arena, struct target *target, struct targets all,
                     struct error *error) {
    const char *harness = project_keys_of(target)->harness;
    if (!system_of(target->place))
        return error_refuse(
            error,
            "name its CMakeLists.txt, meson.build, configure, configure.ac, "
            "Makefile or compile_commands.json",
            "target '%s' has `project: %s`, which is not the file of a build system", target->name,
            target->place);
    if (harness && source_language(harness) != LANGUAGE_C &&
        source_language(harness) != LANGUAGE_CXX)
        return error_refuse(error, "name the file that defines LLVMFuzzerTestOneInput",
                            "target '%s' has `harness: %s`, which is no C or C++ source file",
                            target->name, harness);
    return c_check_flags(arena, target, all, error);
}

static bool check_place(struct arena *arena, const struct target *target, struct error *error) {
    const char *harness = project_keys_of(target)->harness;
    (void)arena;
    return target_need_path(target, target->place, error) &&
           (!harness || target_need_path(target, harness, error));
}

/* An option can turn off the code that has a defect. */
static void compare(struct comparison *c) {
    const struct project_keys *before = c->before->own, *after = c->after->own;
    note_replaced_place(c);
    note_replaced(c, "harness", before->harness, after->harness);
    note_added(c, "configure", before->configure, after->configure);
    note_removed(c, "configure", before->configure, after->configure);
}

static const char *identity(struct arena *arena, const struct target *target) {
    const char *harness = project_keys_of(target)->harness;
    return harness ? arena_printf(arena, "%s %s", harness, target->binary ? target->binary : "")
                   : target_binary(target);
}

const struct kind_setup project_setup = {
    .key = PLACE_KEY("project"),
    .keys = (const struct key[]){C_KEYS, KEY(target, binary, KEY_TEXT), {0}},
    .own_keys = (const struct key[]){KEY(project_keys, harness, KEY_TEXT),
                                     KEY(project_keys, configure, KEY_WORDS),
                                     {0}},
    .build_files =
        (const char *const[]){"configure", "configure.ac", "compile_commands.json", NULL},
    .builds_program = true,
    .discovery = &project_discovery,
    .complete = complete,
    .check_place = check_place,
    .compare = compare,
    .identity = identity,
};
