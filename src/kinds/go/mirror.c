#include "kinds/go/mirror.h"

#include "base/files.h"
#include "base/text.h"

enum { MAX_DATA_ENTRIES = 4096 };

struct mirror {
    struct arena *arena;
    const char *inputs;
    size_t entries_left;
};

/* filepath.Walk follows no link, so test data gets real folders while there is room for them. */
static bool fill(struct mirror *mirror, const char *from, const char *to, bool is_data, int depth,
                 struct error *error) {
    struct arena *arena = mirror->arena;
    struct strings names = folder_list_all(arena, from);
    if (!path_is_within(to, mirror->inputs)) {
        if (names.count >= mirror->entries_left || depth == FOLDER_MAX_DEPTH)
            return link_make(from, to, error);
        mirror->entries_left -= names.count + 1;
    }
    bool ok = folder_make(to, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        const char *real = path_join(arena, from, names.items[i]),
                   *place = path_join(arena, to, names.items[i]);
        bool holds_data = is_data || strcmp(names.items[i], "testdata") == 0;
        if (strcmp(place, mirror->inputs) == 0)
            continue;
        ok = path_is_within(place, mirror->inputs) || (holds_data && path_is_folder(real))
                 ? fill(mirror, real, place, holds_data, depth + 1, error)
                 : link_make(real, place, error);
    }
    return ok;
}

bool go_mirror(struct arena *arena, const struct build *build, const struct sandbox *sandbox,
               const char **package, const char **inputs, struct error *error) {
    SCOPED(arena) scratch = {0};
    const struct target *target = build->target;
    const char *absolute =
                   path_absolute(arena, path_join(arena, sandbox->folder,
                                                  path_relative(build->folder, target->place))),
               *real = path_is_within(sandbox->folder, absolute) ? sandbox->folder : absolute,
               *tree = path_join(arena, sandbox->files, "tree");
    *package = arena_printf(arena, "%s%s", tree, absolute + strlen(real));
    *inputs = arena_printf(arena, "%s/testdata/fuzz/%s", *package, target_binary(target));
    return path_exists(*inputs) || (fill(&(struct mirror){&scratch, *inputs, MAX_DATA_ENTRIES},
                                         real, tree, false, 0, error) &&
                                    folder_make(*inputs, error));
}
