#include "kinds/script/config.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/c/config.h"

extern const struct kind_discovery script_discovery;

bool build_is_script(const char *build) {
    return (path_exists(build) && !path_is_folder(build)) ||
           (!strpbrk(build, " \t\n") && (text_ends(build, ".sh") || strchr(build, '/')));
}

static bool check_place(struct arena *arena, const struct target *target, struct error *error) {
    (void)arena;
    return !build_is_script(target->place) || target_need_path(target, target->place, error);
}

/* Another script may build the same program. */
static const char *identity(struct arena *arena, const struct target *target) {
    (void)arena;
    return target_binary(target);
}

const struct kind_setup script_setup = {
    .key = PLACE_KEY("build"),
    .keys = (const struct key[]){C_KEYS, KEY(target, binary, KEY_TEXT), {0}},
    .build_files = (const char *const[]){"*.sh", "*.bash", "*[Mm]akefile*", "*.mk",
                                         "CMakeLists.txt", "*.cmake", "meson.build", NULL},
    .builds_program = true,
    .hides_harness = true,
    .discovery = &script_discovery,
    .complete = c_check_flags,
    .check_place = check_place,
    .identity = identity,
};
