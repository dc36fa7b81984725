#include "kinds/javascript/config.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "kinds/javascript/exports.h"

#define USUAL_FUNCTION "fuzz"
#define FIRST_HARNESS "fuzz/first.mjs"

static struct strings exports_of(struct arena *arena, const char *path) {
    return javascript_exports(arena, file_contents(arena, path, SEARCHED_MAX_BYTES));
}

const char *javascript_function(struct arena *arena, const struct target *target) {
    if (target->binary)
        return target->binary;
    struct strings names = exports_of(arena, target->place);
    return !strings_contain(names, USUAL_FUNCTION) && strings_contain(names, target->name)
               ? target->name
               : USUAL_FUNCTION;
}

static bool check_place(struct arena *arena, const struct target *target, struct error *error) {
    (void)arena;
    return target_need_path(target, target->place, error) &&
           (javascript_is_source(target->place) ||
            error_refuse(error, "give `javascript` the source file of the harness",
                         "'%s' is no file of JavaScript or TypeScript", target->place));
}

/* A compiler's output has the same exports as its source. */
static bool is_output(struct arena *arena, const char *path) {
    return text_matches(path, (const char *const[]){"dist/*", "*/dist/*", "*.min.js", NULL}) ||
           file_mentions(path, "\n//# sourceMappingURL=") ||
           file_mentions(path, "Object.defineProperty(exports, \"__esModule\"") ||
           (text_ends(path, "js") &&
            path_exists(arena_printf(arena, "%.*sts", (int)(strlen(path) - strlen("js")), path)));
}

static void examine_file(struct search *search, const char *path) {
    SCOPED(arena) scratch = {0};
    if (!javascript_is_source(path) || !file_mentions(path, USUAL_FUNCTION) ||
        is_output(&scratch, path))
        return;
    struct strings names = exports_of(&scratch, path);
    if (strings_contain(names, USUAL_FUNCTION)) {
        search_add(search, (struct harness){.place = path});
        return;
    }
    FOR_EACH(name, names)
        if (text_matches(*name, (const char *const[]){USUAL_FUNCTION "[A-Z_]*", NULL}) &&
            (file_mentions(path, "@jazzer.js/") || file_mentions(path, "Buffer")) &&
            strstr(path, USUAL_FUNCTION))
            search_add(search,
                       (struct harness){.place = path, .binary = arena_text(search->arena, *name)});
    if (file_mentions(path, "it.fuzz(") || file_mentions(path, "test.fuzz("))
        STRINGS_PRINTF(search->arena, &search->found.warnings,
                       "%s has fuzz tests for Jest, which fuzzgate does not run; export each "
                       "test's function as `" USUAL_FUNCTION "` from a file of its own",
                       path);
}

static size_t language_score(struct strings files) {
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++)
        count += javascript_is_source(files.items[i]);
    return path_exists("package.json") ? count : 0;
}

static bool scaffold(struct search *search, struct error *error) {
    search_add(search, (struct harness){.place = FIRST_HARNESS});
    return scaffold_file(search, FIRST_HARNESS,
                         "// Import the code under test here.\n\n"
                         "/** @param {Buffer} data */\n"
                         "export function " USUAL_FUNCTION "(data) {\n"
                         "  // Pass the input to the code under test, as in "
                         "parse(data.toString()).\n"
                         "}\n",
                         error);
}

static void compare(struct comparison *comparison) {
    const struct javascript_keys *before = comparison->before->own, *after = comparison->after->own;
    note_replaced_place(comparison);
    note_replaced(comparison, "build_command", before->build_command, after->build_command);
}

static const char *identity(struct arena *arena, const struct target *target) {
    return path_join(arena, target->place, javascript_function(arena, target));
}

static const struct kind_discovery javascript_discovery = {
    examine_file, .language_score = language_score, .scaffold = scaffold};

const struct kind_setup javascript_setup = {
    .key = PLACE_KEY("javascript"),
    .keys =
        (const struct key[]){KEY(target, binary, KEY_TEXT), KEY(target, toolchain, KEY_TEXT), {0}},
    .own_keys = (const struct key[]){KEY(javascript_keys, build_command, KEY_TEXT), {0}},
    .own_defaults = OWN_DEFAULTS(javascript_keys, NULL),
    .unused_keys = (const char *const[]){"metrics", "must_reach", NULL},
    .code_endings = javascript_endings,
    .builds_program = true,
    .discovery = &javascript_discovery,
    .check_place = check_place,
    .compare = compare,
    .identity = identity,
};
