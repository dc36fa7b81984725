#include "kinds/go/config.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "kinds/go/signatures.h"
#include "kinds/go/tags.h"
#include "kinds/go/tokens.h"

#include <ctype.h>

/* The name that a line such as `func FuzzName(f *testing.F) {` declares, or in a file that is no
 * test `func FuzzName(data []byte) int {`. Empty for any other line. */
static struct bytes harness_name(struct bytes line, bool in_test) {
    static const char start[] = "func Fuzz";
    struct bytes parameters = bytes_until(bytes_after(line, "("), ")"),
                 result = bytes_trim(bytes_until(bytes_after(line, ")"), "{"));
    if (!bytes_start(line, start) || !parameters.data ||
        islower((unsigned char)line.data[strlen(start)]))
        return (struct bytes){0};
    bool fits = in_test
                    ? bytes_contain(line, ".F)") || bytes_contain(line, "*F)")
                    : bytes_contain(line, "[]byte)") && !bytes_contain(parameters, ",") &&
                          (bytes_equal(result, bytes_of("int")) || bytes_contain(result, " int)"));
    return fits ? bytes_until(bytes_after(line, "func "), "( ") : (struct bytes){0};
}

static struct strings harness_names(struct arena *arena, struct bytes source, bool in_test) {
    SCOPED(arena) scratch = {0};
    struct strings names = {0};
    for (struct bytes code = go_code_of(&scratch, source), line, name;
         bytes_next_line(&code, &line);)
        if ((name = harness_name(line, in_test)).size)
            strings_add_once(arena, &names, arena_copy(arena, name));
    return names;
}

/* Of several with one name, one that is built here comes first, and then a test. */
struct go_harness go_harness_find(struct arena *arena, const char *package, const char *name,
                                  struct strings tags) {
    SCOPED(arena) scratch = {0};
    struct strings names = folder_list(&scratch, package);
    struct go_harness found = {.tags = tags};
    const char *start = arena_printf(&scratch, "func %s", name);
    for (int in_test = 1; in_test >= 0; in_test--)
        for (size_t i = 0; i < names.count && !found.is_built; i++) {
            const char *path = path_join(&scratch, package, names.items[i]);
            if (!text_ends(path, ".go") || text_ends(path, "_test.go") != in_test ||
                !file_mentions(path, start))
                continue;
            struct bytes source = file_contents(&scratch, path, SEARCHED_MAX_BYTES);
            struct strings declared = harness_names(arena, source, in_test);
            if (!strings_contain(declared, name))
                continue;
            found.names = declared;
            found.file = arena_text(arena, path);
            found.is_function = !in_test;
            found.is_built = go_tags_complete(arena, path, source, &found.tags);
        }
    return found;
}

static const char *seed_folder(struct arena *arena, const struct target *target) {
    const char *folder =
        arena_printf(arena, "%s/testdata/fuzz/%s", target->place, target_binary(target));
    return path_relative(path_absolute(arena, "."), path_absolute(arena, folder));
}

/* `go test` runs the files of every fuzz test that exists, whether or not it is a target. */
static void add_orphaned_seeds(struct arena *arena, const char *package, struct strings *places) {
    struct strings folders = {0};
    pattern_expand(arena, path_join(arena, package, "testdata/fuzz/Fuzz*"), &folders);
    for (size_t i = 0; i < folders.count; i++)
        if (!go_harness_find(arena, package, path_name(folders.items[i]), (struct strings){0}).file)
            strings_add(arena, places, folders.items[i]);
}

static const char go_text[] =
    "package %s\n\n"
    "import \"testing\"\n\n"
    "func FuzzFirst(f *testing.F) {\n"
    "\tf.Skip(\"pass the input to the code under test, and remove this line\")\n"
    "\tf.Fuzz(func(t *testing.T, data []byte) {\n"
    "\t\t// As in Parse(data).\n"
    "\t})\n"
    "}\n";

const char *go_package_of(struct arena *arena, const char *path) {
    const char *folder = path_folder(arena, path);
    return *folder == '.' ? folder : path_join(arena, ".", folder);
}

static void examine_file(struct search *search, const char *path) {
    struct arena *arena = search->arena;
    if (!text_ends(path, ".go") || !file_mentions(path, "func Fuzz"))
        return;
    const char *package = go_package_of(arena, path);
    struct strings names = harness_names(arena, file_contents(arena, path, SEARCHED_MAX_BYTES),
                                         text_ends(path, "_test.go"));
    for (size_t i = 0; i < names.count; i++) {
        const char *test = names.items[i];
        struct go_harness harness = go_harness_find(arena, package, test, (struct strings){0});
        if (harness.is_built && strcmp(path_name(harness.file), path_name(path)) == 0)
            search_add(search,
                       (struct harness){.place = package,
                                        .binary = test,
                                        .label = arena_printf(arena, "%s in %s", test, path)});
    }
}

/* The source file with the shortest folder name, or NULL. */
static const char *topmost_source(struct strings files) {
    const char *best = NULL;
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (text_ends(path, ".go") && !text_ends(path, "_test.go") &&
            (!best || path_name(path) - path < path_name(best) - best))
            best = path;
    }
    return best;
}

static size_t language_score(struct strings files) {
    return path_exists("go.mod") && topmost_source(files) ? SIZE_MAX : 0;
}

static bool scaffold(struct search *search, struct error *error) {
    struct arena *arena = search->arena;
    const char *sibling = topmost_source(search->files);
    const char *package =
        go_package_name(arena, bytes_without_bom(file_contents(arena, sibling, SOURCE_MAX_BYTES)));
    const char *path =
        arena_printf(arena, "%.*sfuzz_test.go", (int)(path_name(sibling) - sibling), sibling);
    search_add(search,
               (struct harness){.place = go_package_of(arena, sibling), .binary = "FuzzFirst"});
    return scaffold_file(search, path, arena_printf(arena, go_text, package), error);
}

extern const struct kind_drafting go_drafting;

static const struct kind_discovery go_discovery = {examine_file, .language_score = language_score,
                                                   .scaffold = scaffold, .drafting = &go_drafting};

const struct kind_setup go_setup = {
    .key = PLACE_KEY("go"),
    .keys =
        (const struct key[]){KEY(target, binary, KEY_TEXT), KEY(target, toolchain, KEY_TEXT), {0}},
    .unused_keys = (const char *const[]){"metrics", "must_reach", NULL},
    .code_endings = (const char *const[]){".go", NULL},
    .build_files = (const char *const[]){"go.mod", "go.work", NULL},
    .builds_program = true,
    .discovery = &go_discovery,
    .seed_folder = seed_folder,
    .add_orphaned_seeds = add_orphaned_seeds,
    .compare = note_replaced_place,
    .identity = identity_of_binary,
};
