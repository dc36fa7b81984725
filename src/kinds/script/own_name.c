#include "kinds/script/own_name.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "kinds/script/dockerfile.h"
#include "os/git.h"

#include <strings.h>

#define FOLDER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"

const char *project_yaml_value(struct arena *arena, const char *beside, const char *key) {
    struct bytes rest = bytes_without_bom(
        file_contents(arena, path_join(arena, beside, "project.yaml"), SEARCHED_MAX_BYTES));
    for (struct bytes line; bytes_next_line(&rest, &line);)
        if (bytes_equal(bytes_trim(bytes_until(line, ":")), bytes_of(key))) {
            const char *value =
                arena_printf(arena, "%.*s", (int)line.size, line.data) + strlen(key);
            value += strspn(value, ": \t\"'");
            return arena_copy(arena, bytes_until(bytes_of(value), " \t\"'"));
        }
    return NULL;
}

struct strings own_names(struct project *project, const char *beside) {
    struct arena *arena = &project->arena;
    struct strings names = {0};
    struct bytes origin;
    const char *main_repo = project_yaml_value(arena, beside, "main_repo");
    const char *root = project->working_root ? project->working_root : project->root;
    if (path_exists(path_join(arena, root, ".git")) &&
        GIT(arena, root, &origin, &(struct error){0}, "config", "--get", "remote.origin.url"))
        strings_add(arena, &names, repository_name(arena, origin.data));
    if (main_repo)
        strings_add(arena, &names, repository_name(arena, main_repo));
    strings_add(arena, &names, path_name(root));
    return names;
}

size_t own_name_rank(struct strings names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i], name) == 0)
            return names.count - i;
    return 0;
}

/* Besides its name, a sign is that the project has what the script names below that folder. */
static size_t rank_mention(struct arena *arena, const char *name, const char *after,
                           struct strings names) {
    const char *inner =
        arena_copy(arena, (struct bytes){after, strspn(after, FOLDER_CHARACTERS "/")});
    bool names_own_file = inner[0] == '/' && inner[1] && inner[1] != '.' && path_exists(inner + 1);
    return 1 + (own_name_rank(names, name) ? 4 : 0) +
           (names_own_file ? 2 - path_is_folder(inner + 1) : 0);
}

const char *own_name_in_script(struct arena *arena, const char *script, struct strings names) {
    const char *beside = path_folder(arena, script), *best = NULL;
    struct bytes text = file_contents(arena, script, SEARCHED_MAX_BYTES);
    size_t best_rank = 0;
    while ((text = bytes_after(text, "$")).data) {
        const char *at = text.data + (*text.data == '{');
        if (!text_starts(at, "SRC"))
            continue;
        at += strlen("SRC") + strspn(at + strlen("SRC"), "}\"");
        size_t size = *at == '/' ? strspn(at + 1, FOLDER_CHARACTERS) : 0;
        if (!size || at[1] == '.' || at[size + 1] == '$' || at[size + 1] == '*')
            continue;
        const char *name = arena_copy(arena, (struct bytes){at + 1, size});
        const char *twin = path_join(arena, beside, name);
        bool is_beside = path_exists(twin) && !(path_is_folder(twin) && strcmp(beside, ".") == 0);
        size_t rank = rank_mention(arena, name, at + size + 1, names);
        if (!is_beside && rank > best_rank)
            best = name, best_rank = rank;
    }
    return best;
}
