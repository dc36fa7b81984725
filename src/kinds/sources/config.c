#include "kinds/sources/config.h"

#include "base/files.h"
#include "config/sources.h"
#include "kinds/c/config.h"

extern const struct kind_discovery sources_discovery;

bool sources_expand(struct arena *arena, const struct target *target, struct strings *files,
                    struct error *error) {
    struct strings seen = {0};
    for (size_t i = 0; i < target->sources.count; i++) {
        struct strings matches = {0};
        size_t usable = 0;
        pattern_expand(arena, target->sources.items[i], &matches);
        for (size_t k = 0; k < matches.count; k++) {
            const char *path = matches.items[k], *absolute = path_absolute(arena, path);
            if (source_language(path) == LANGUAGE_NONE)
                continue;
            usable++;
            if (strings_contain(seen, absolute))
                continue;
            strings_add(arena, &seen, absolute);
            /* A name that starts like a flag must not be read as one. */
            strings_add(arena, files, strchr("-@", path[0]) ? path_join(arena, ".", path) : path);
        }
        if (usable == 0) {
            error_usage(error, "'%s' matches no C, C++ or assembly source file",
                        target->sources.items[i]);
            return error_hint(
                error,
                "fix `sources` of target '%s'; paths are relative to the project's root, "
                "and libraries go under `ldflags`",
                target->name);
        }
    }
    return true;
}

static bool check_place(struct arena *arena, const struct target *target, struct error *error) {
    return sources_expand(arena, target, &(struct strings){0}, error);
}

const struct kind_setup sources_setup = {
    .key = KEY(target, sources, KEY_LIST),
    .keys = (const struct key[]){C_KEYS, {0}},
    .code_endings = (const char *const[]){".h", ".hh", ".hpp", ".inc", NULL},
    .build_files = (const char *const[]){"*.rsp", "*flags*", NULL},
    .builds_program = true,
    .discovery = &sources_discovery,
    .complete = c_check_flags,
    .check_place = check_place,
};
