#include "kinds/model/base.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "build/programs.h"
#include "config/kind.h"
#include "kinds/model/keys.h"

/* As in `python3 -m shop.api` or `uvicorn shop.api:app`. */
static bool names_module(struct arena *arena, const struct target *target, const char *word) {
    struct strings folders =
        bytes_split(arena, bytes_of(or_empty(environment_value(target->env, "PYTHONPATH"))), ":");
    const char *path =
        strings_join(arena, bytes_split(arena, bytes_until(bytes_of(word), ":"), "."), "/");
    strings_add(arena, &folders, ".");
    FOR_EACH(folder, folders)
        if (*path && *path != '/' &&
            (path_exists(arena_printf(arena, "%s/%s.py", *folder, path)) ||
             path_exists(arena_printf(arena, "%s/%s/__init__.py", *folder, path)) ||
             path_exists(arena_printf(arena, "%s/%s/__main__.py", *folder, path))))
            return true;
    return false;
}

/* As in `npm start`, which runs what the manifest in the working folder says. */
static bool names_manifest(const char *word) {
    static const char *const tools[][2] = {{"npm", "package.json"},  {"yarn", "package.json"},
                                           {"pnpm", "package.json"}, {"go", "go.mod"},
                                           {"cargo", "Cargo.toml"},  {"rackup", "config.ru"}};
    for (size_t i = 0; i < LENGTH(tools); i++)
        if (strcmp(path_name(word), tools[i][0]) == 0 && path_exists(tools[i][1]))
            return true;
    return false;
}

/* Whether some implementation is made of the checkout's files, and none reaches back into the head.
 */
static bool runs_from_checkout(struct arena *arena, const struct target *target,
                               const char *head_root) {
    const struct model_keys *own = target->own;
    bool any = false;
    FOR_EACH(one, target->implementations) {
        struct strings words = one->command;
        /* A command that is one string is run by sh. */
        if (words.count == 3 && strcmp(words.items[1], "-c") == 0 &&
            text_ends(words.items[0], "sh"))
            words = bytes_split(arena, bytes_of(words.items[2]), " \t\n;&'\"");
        FOR_EACH(word, words) {
            if (strstr(*word, head_root) || strstr(*word, "../"))
                return false;
            any |= (**word != '/' && path_exists(*word) && !path_is_folder(*word)) ||
                   (**word != '/' && strchr(*word, '/') && own->compile.count) ||
                   names_module(arena, target, *word) || names_manifest(*word);
        }
    }
    return any;
}

/* An interpreter in a virtual environment is not committed, and is the same for both commits. */
static void borrow_interpreters(struct arena *arena, struct target *target, const char *head_root) {
    struct implementations all = {0};
    FOR_EACH(one, target->implementations) {
        const char *program = one->command.items[0], *theirs = path_join(arena, head_root, program);
        struct implementation *copy = LIST_PUSH(arena, &all);
        copy->name = one->name;
        strings_extend(arena, &copy->command, one->command);
        if (!path_exists(program) && strchr(program, '/') &&
            (strstr(program, "node_modules/.bin/") ||
             path_exists(path_join(arena, path_folder(arena, theirs), "../pyvenv.cfg"))))
            copy->command.items[0] = theirs;
    }
    target->implementations = all;
}

bool model_prepare_base(struct arena *arena, struct target *target, const struct build *head) {
    if (kind_of(head->target) == kind_of(target))
        target->place = path_join(arena, head->folder, head->target->place);
    bool runs = runs_from_checkout(arena, target, head->folder);
    borrow_interpreters(arena, target, head->folder);
    return runs;
}

/* The base's `env` has the base's paths where the head's has those of the working tree. */
static void add_base(struct arena *arena, struct variant *variant, const struct build *base) {
    struct implementation side = {"base"};
    struct strings words = {0};
    if (!variant->arguments.count)
        return;
    strings_extend(arena, &words,
                   (struct strings){variant->arguments.items, variant->arguments.count - 1});
    strings_add(arena, &side.command, "env");
    strings_extend(arena, &side.command, base->target->env);
    strings_extend(arena, &side.command, base->target->implementations.items->command);
    STRINGS_ADD(arena, &words, "--base", base->folder);
    implementation_words(arena, (struct implementations){&side, 1, 0}, &words);
    strings_add(arena, &words, "--");
    variant->arguments = words;
}

void model_pair_with_base(struct arena *arena, struct build *head, const struct build *base) {
    const struct model_keys *own = head->target->own;
    if (head->blocker.reason || !own->speaks_http || head->target->implementations.count > 1)
        return;
    if (base->blocker.reason || base->target->implementations.count != 1 ||
        kind_of(base->target) != kind_of(head->target)) {
        head->note = "its replies were not compared with the base's, whose server cannot be run";
        return;
    }
    add_base(arena, &head->variants[0], base);
    add_base(arena, &head->externals[ENGINE_MODEL], base);
}
