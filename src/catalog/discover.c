#include "catalog/discover.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/crate.h"
#include "catalog/guess.h"
#include "catalog/sources.h"
#include "catalog/tree.h"

#include <ctype.h>
#include <stdlib.h>

enum { TEXT_MAX_BYTES = 1 << 22 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

const char *yaml_word(struct arena *arena, const char *text) {
    if (*text && !text[strspn(text, NAME_CHARACTERS "./*+-=")] && *text != '*' &&
        text_index(text, (const char *[]){"null", "Null", "NULL", "-", NULL}) < 0)
        return text;
    json_t *string = json_from_bytes(bytes_of(text));
    char *dumped = json_dumps(string, JSON_ENCODE_ANY);
    text = arena_copy(arena, bytes_of(dumped));
    free(dumped);
    json_decref(string);
    return text;
}

const char *yaml_list(struct arena *arena, struct strings texts) {
    struct strings words = {0};
    for (size_t i = 0; i < texts.count; i++)
        strings_add(arena, &words, yaml_word(arena, texts.items[i]));
    return arena_printf(arena, "[%s]", strings_join(arena, words, ", "));
}

static bool is_taken(const struct harnesses *harnesses, const char *name) {
    for (size_t i = 0; i < harnesses->count; i++)
        if (strcmp(harnesses->items[i].name, name) == 0)
            return true;
    return false;
}

void harnesses_add(struct arena *arena, struct harnesses *harnesses, struct harness harness,
                   const char *more) {
    const char *wish = target_name_from(arena, harness.binary ? path_name(harness.binary)
                                                              : path_stem(arena, harness.place));
    harness.name = wish;
    for (int n = 2; is_taken(harnesses, harness.name); n++)
        harness.name = arena_printf(arena, "%s-%d", wish, n);
    if (harness.binary && strcmp(harness.binary, harness.name) != 0)
        more = arena_printf(arena, ", binary: %s%s", yaml_word(arena, harness.binary), more);
    if (!harness.definition)
        harness.definition = arena_printf(arena, "{%s: %s%s}", kind_names[harness.kind],
                                          yaml_word(arena, harness.place), more);
    if (!harness.label)
        harness.label = harness.binary
                            ? arena_printf(arena, "%s of %s", harness.binary, harness.place)
                            : harness.place;
    *LIST_PUSH(arena, harnesses) = harness;
}

static void find_crate(struct project *project, const char *manifest, struct discovery *found) {
    struct arena *arena = &project->arena;
    struct crate crate;
    struct error error;
    if (!crate_read(arena, manifest, NULL, &crate, &error))
        strings_add(
            arena, &found->warnings,
            arena_printf(arena, "the harnesses of %s are left out: %s", manifest, error.message));
    for (const struct crate_binary *one = crate.items; one < LIST_END(&crate); one++)
        if (file_mentions(one->source, "no_main") || file_mentions(one->source, "fuzz_target"))
            harnesses_add(arena, &found->harnesses,
                          (struct harness){KIND_CARGO, .place = path_folder(arena, manifest),
                                           .binary = one->name,
                                           .label = path_relative(project->root, one->source)},
                          "");
}

/* func FuzzName(f *testing.F) */
static void find_go_tests(struct arena *arena, const char *path, struct discovery *found) {
    const char *folder = path_folder(arena, path);
    struct bytes rest = file_contents(arena, path, TEXT_MAX_BYTES);
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        if (!bytes_start(line, "func Fuzz") || !bytes_contain(line, ".F)") ||
            islower((unsigned char)line.data[strlen("func Fuzz")]))
            continue;
        const char *test = arena_copy(arena, bytes_until(bytes_after(line, "func "), "( "));
        harnesses_add(arena, &found->harnesses,
                      (struct harness){
                          KIND_GO, .place = *folder == '.' ? folder : path_join(arena, ".", folder),
                          .binary = test, .label = arena_printf(arena, "%s in %s", test, path)},
                      "");
    }
}

static bool is_under(const char *path, const char *folder) {
    for (const char *at = path; (at = strstr(at, folder)); at++)
        if ((at == path || at[-1] == '/') && at[strlen(folder)] == '/')
            return true;
    return false;
}

static bool is_foreign(const struct project *project, const char *path) {
    static const char *const folders[] = {"vendor", "third_party", "testdata", "node_modules",
                                          "site-packages"};
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (is_under(path, folders[i]))
            return true;
    return tree_is_ours(project, path);
}

static bool is_fuzz_script(const char *path) {
    return text_ends(path, ".sh") &&
           (strcmp(path, ".clusterfuzzlite/build.sh") == 0 ||
            ((file_mentions(path, "$OUT") || file_mentions(path, "${OUT")) &&
             (file_mentions(path, "LIB_FUZZING_ENGINE") ||
              file_mentions(path, "-lFuzzingEngine"))));
}

/* Scripts for other languages call tools that only OSS-Fuzz's images have. */
static bool builds_c(const char *script) {
    static const char *const others[] = {"cargo fuzz", "compile_python_fuzzer", "compile_go_fuzzer",
                                         "compile_native_go_fuzzer"};
    for (size_t i = 0; i < LENGTH(others); i++)
        if (file_mentions(script, others[i]))
            return false;
    return true;
}

/* A build file that links the engine by name can be driven without a script. */
static void find_build_systems(struct arena *arena, struct strings files, struct strings *builds) {
    static const char *const systems[][2] = {
        {"CMakeLists.txt", "cmake -S . -B $WORK && cmake --build $WORK -j$(nproc)"},
        {"meson.build", "meson setup --default-library=static $WORK && meson compile -C $WORK"},
        {"Makefile", "make -j$(nproc)"},
    };
    for (size_t s = 0; s < LENGTH(systems); s++)
        for (size_t i = 0; path_exists(systems[s][0]) && i < files.count; i++) {
            const char *path = files.items[i];
            if (strcmp(path_name(path), systems[s][0]) == 0 &&
                (file_mentions(path, "LIB_FUZZING_ENGINE") ||
                 file_mentions(path, "fuzzgate_add_target"))) {
                strings_add(arena, builds, systems[s][1]);
                break;
            }
        }
}

struct discovery discover(struct project *project, struct strings files) {
    struct arena *arena = &project->arena;
    struct discovery found = {0};
    struct strings c_harnesses = {0};
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (is_foreign(project, path))
            continue;
        if (strcmp(path_name(path), "Cargo.toml") == 0 &&
            (file_mentions(path, "libfuzzer-sys") || file_mentions(path, "cargo-fuzz")))
            find_crate(project, path, &found);
        else if (text_ends(path, "_test.go") && file_mentions(path, "func Fuzz"))
            find_go_tests(arena, path, &found);
        else if (text_ends(path, ".py") && file_mentions(path, "import atheris") &&
                 file_mentions(path, "atheris.Fuzz("))
            harnesses_add(arena, &found.harnesses, (struct harness){KIND_PYTHON, .place = path},
                          "");
        else if (is_fuzz_script(path) && builds_c(path))
            strings_add(arena, &found.builds, path);
        else if (source_language(path) != LANGUAGE_NONE && source_defines_harness(path))
            strings_add(arena, &c_harnesses, path);
    }
    struct guess guess = c_harnesses.count ? guess_library(project, files) : (struct guess){0};
    for (size_t i = 0; i < c_harnesses.count; i++)
        harnesses_add(
            arena, &found.harnesses,
            (struct harness){KIND_SOURCES, .place = c_harnesses.items[i],
                             .definition = guess_target(arena, &guess, c_harnesses.items[i])},
            "");
    find_build_systems(arena, files, &found.builds);
    return found;
}

struct strings script_outputs(struct arena *arena, const char *script) {
    struct strings names = {0};
    struct bytes rest = file_contents(arena, script, TEXT_MAX_BYTES);
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        if (bytes_start(bytes_trim(line), "#"))
            continue;
        const char *at = arena_copy(arena, line);
        while ((at = strstr(at, "-o "))) {
            at += strlen("-o") + strspn(at + strlen("-o"), " \"${");
            if (!text_starts(at, "OUT") ||
                !(at += strlen("OUT") + strspn(at + strlen("OUT"), "}\""), *at == '/'))
                continue;
            size_t size = strspn(++at, NAME_CHARACTERS "-");
            const char *name = arena_copy(arena, (struct bytes){at, size});
            if (size && (!at[size] || strchr(" \";", at[size])) && !strings_contain(names, name))
                strings_add(arena, &names, name);
        }
    }
    return names;
}
