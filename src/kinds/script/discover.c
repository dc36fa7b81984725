/* Finds the scripts of a project that make fuzzers. */
#include "config/discover.h"
#include "base/files.h"
#include "base/text.h"
#include "kinds/script/own_name.h"

static bool is_fuzz_script(const char *path) {
    return text_ends(path, ".sh") &&
           (file_mentions(path, "$OUT") || file_mentions(path, "${OUT")) &&
           (file_mentions(path, "LIB_FUZZING_ENGINE") || file_mentions(path, "-lFuzzingEngine"));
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

static void add_build(struct search *search, const char *place) {
    *LIST_PUSH(search->arena, &search->found.builds) =
        (struct harness){search->kind, .place = place};
}

/* OSS-Fuzz's folder for a project, whose script may only call another or come from elsewhere. */
static bool starts_image_build(struct arena *arena, const char *path) {
    const char *beside = path_folder(arena, path), *name = path_name(path);
    if (strcmp(name, "build.sh") != 0 &&
        (strcmp(name, "Dockerfile") != 0 || path_exists(path_join(arena, beside, "build.sh"))))
        return false;
    const char *language = project_yaml_value(arena, beside, "language"),
               *dockerfile = path_join(arena, beside, "Dockerfile");
    return (!language || strcmp(language, "c") == 0 || strcmp(language, "c++") == 0) &&
           file_mentions(dockerfile, "oss-fuzz-base/base-builder") &&
           (strcmp(name, "build.sh") == 0 || file_mentions(dockerfile, "build.sh"));
}

/* The script that OSS-Fuzz starts comes first, because it prepares for those that it calls. */
static void examine_file(struct search *search, const char *path) {
    bool starts =
        starts_image_build(search->arena, path) || strcmp(path, ".clusterfuzzlite/build.sh") == 0;
    if (!(starts || is_fuzz_script(path)) || !builds_c(path))
        return;
    add_build(search, path);
    struct harness *builds = search->found.builds.items,
                   added = builds[search->found.builds.count - 1];
    if (starts) {
        memmove(builds + 1, builds, (search->found.builds.count - 1) * sizeof *builds);
        builds[0] = added;
    }
}

/* The names that a script writes to $OUT. */
static struct strings script_outputs(struct arena *arena, const char *script) {
    struct strings names = {0};
    struct bytes rest = file_contents(arena, script, SEARCHED_MAX_BYTES);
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

const struct kind_discovery script_discovery = {examine_file, .list_programs = script_outputs};
