#include "kinds/project/introspect.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "config/sources.h"
#include "kinds/project/command.h"

static void add_fragments(struct arena *arena, const json_t *fragments, struct strings *words) {
    const json_t *item;
    JSON_EACH(item, fragments)
        strings_extend(arena, words, command_split(arena, bytes_of(json_text(item, "fragment"))));
}

static void add_members(struct arena *arena, const json_t *array, const char *key, const char *flag,
                        struct strings *words) {
    const json_t *item;
    JSON_EACH(item, array)
        strings_add(arena, words, arena_printf(arena, "%s%s", flag, json_text(item, key)));
}

/* The file API describes each target in a file that is named after it. */
static void ask_cmake(struct arena *arena, const char *made, struct usage_flags *flags) {
    struct strings names = {0};
    const json_t *group;
    const char *replies = path_join(arena, made, ".cmake/api/v1/reply");
    if (!folder_names(arena, replies, &names, &(struct error){0}))
        return;
    FOR_EACH(name, names) {
        if (!text_starts(*name, "target-fuzzgate-probe-"))
            continue;
        json_auto_t *target = json_read_file(path_join(arena, replies, *name));
        JSON_EACH(group, json_object_get(target, "compileGroups")) {
            struct strings *words = json_text_is(group, "language", "C") ? &flags->c : &flags->cxx;
            add_fragments(arena, json_object_get(group, "compileCommandFragments"), words);
            add_members(arena, json_object_get(group, "defines"), "define", "-D", words);
            add_members(arena, json_object_get(group, "includes"), "path", "-I", words);
        }
        add_fragments(arena, json_object_get(json_object_get(target, "link"), "commandFragments"),
                      &flags->link);
    }
}

static void ask_meson(struct arena *arena, const char *made, struct usage_flags *flags) {
    json_auto_t *dependencies =
        json_load_file(path_join(arena, made, "meson-info/intro-dependencies.json"), 0, NULL);
    const json_t *dependency, *word;
    JSON_EACH(dependency, dependencies)
        JSON_EACH(word, json_object_get(dependency, "link_args"))
            if (json_is_string(word))
                strings_add(arena, &flags->link,
                            arena_copy(arena, bytes_of(json_string_value(word))));
}

/* The script lists make's variables for libraries, with their values unexpanded. */
static void ask_make(struct arena *arena, const char *out, struct usage_flags *flags) {
    struct bytes text = file_contents(arena, path_join(arena, out, "libraries"), SOURCE_MAX_BYTES);
    for (struct bytes line; bytes_next_line(&text, &line);) {
        struct strings words = command_split(arena, line);
        FOR_EACH(word, words)
            if ((text_starts(*word, "-l") || text_starts(*word, "-L/")) && !strchr(*word, '$'))
                strings_add_once(arena, &flags->link, *word);
    }
}

struct usage_flags introspect(struct arena *arena, const char *made, const char *out) {
    struct usage_flags flags = {0};
    ask_cmake(arena, made, &flags);
    ask_meson(arena, made, &flags);
    ask_make(arena, out, &flags);
    return flags;
}
