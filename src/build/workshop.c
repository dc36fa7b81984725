#include "build/workshop.h"

#include "base/files.h"
#include "base/git.h"
#include "base/text.h"
#include "catalog/known.h"
#include "catalog/tree.h"

#include <sys/stat.h>
#include <sys/utsname.h>

enum { SCRIPT_MAX_BYTES = 1 << 22 };

#define FOLDER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"

/* $CC and $CXX. Flags that are given here cannot be lost or reordered by a build system. */
static const char wrapper_text[] =
    "#!/bin/sh\n"
    "inputs= kind=program\n"
    "for word; do\n"
    "    shift\n"
    "    case $word in\n"
    "    -flto* | -pipe | -g0 | -s%s) continue ;;\n"
    "    -c | -E | -S | -M | -MM | -fsyntax-only | -r) kind=object ;;\n"
    "    -shared) [ $kind = object ] || kind=library ;;\n"
    "    *FuzzingEngine*) [ $kind != program ] || kind=fuzzer ;;\n"
    "    [!-]*) inputs=yes ;;\n"
    "    esac\n"
    "    set -- \"$@\" \"$word\"\n"
    "done\n"
    "case $inputs$kind in\n"
    "yesprogram) set -- \"$@\" %s ;;\n"
    "yesfuzzer) set -- \"$@\" %s ;;\n"
    "esac\n"
    "exec %s \"$@\"\n";

/* What an earlier build left would be taken for up to date, and mixed into this one. */
static bool is_leftover(const char *path) {
    static const char *const endings[] = {".o",           ".lo", ".la", ".gch", "CMakeCache.txt",
                                          "config.status"};
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (text_ends(path, endings[i]))
            return true;
    return false;
}

struct strings workshop_files(struct project *project) {
    struct tree tree = tree_list(&project->arena);
    struct strings files = {0};
    for (size_t i = 0; i < tree.files.count; i++) {
        const char *path = tree.files.items[i];
        if (!tree_is_ours(project, path) && (i < tree.tracked || !is_leftover(path)) &&
            strcmp(path, KNOWN_PATH) != 0 && strcmp(path, CONFIG_NAME) != 0)
            strings_add(&project->arena, &files, path);
    }
    strings_sort(&files);
    return files;
}

/* The first folder after `marker` that is not a file beside the script. */
static const char *named_folder(struct arena *arena, struct bytes text, const char *marker,
                                const char *beside) {
    while ((text = bytes_after(text, marker)).data) {
        const char *at = text.data + strspn(text.data, "}\"");
        size_t size = *at == '/' ? strspn(at + 1, FOLDER_CHARACTERS) : 0;
        const char *name = arena_copy(arena, (struct bytes){at + 1, size});
        const char *twin = path_join(arena, beside, name);
        if (size && *name != '.' && at[size + 1] != '$' && at[size + 1] != '*' &&
            (!path_exists(twin) || (path_is_folder(twin) && strcmp(beside, ".") == 0)))
            return name;
    }
    return NULL;
}

const char *workshop_project_name(struct project *project, const char *script) {
    struct arena *arena = &project->arena;
    const char *beside = path_folder(arena, script), *name = NULL;
    if (build_is_script(script)) {
        struct bytes docker =
            file_contents(arena, path_join(arena, beside, "Dockerfile"), SCRIPT_MAX_BYTES);
        struct bytes text = file_contents(arena, script, SCRIPT_MAX_BYTES);
        name = named_folder(arena, docker, "COPY . $SRC", "/nowhere");
        name = name ? name : named_folder(arena, docker, "WORKDIR $SRC", "/nowhere");
        name = name ? name : named_folder(arena, text, "$SRC", beside);
        name = name ? name : named_folder(arena, text, "${SRC", beside);
    }
    return name ? name
                : target_name_from(arena, *path_name(project->root) ? path_name(project->root)
                                                                    : "project");
}

void workshop_variables(struct arena *arena, const struct build *build,
                        const struct variant *variant, struct strings *variables) {
    struct strings flags = {0};
    struct utsname machine;
    const char *sanitizer = "none";
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (variant->sanitizers >> i & 1 &&
            (strcmp(sanitizer, "none") == 0 || strcmp(sanitizer, "undefined") == 0))
            sanitizer = sanitizer_names[i];
    STRINGS_ADD(arena, &flags, "-g", "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION");
    variant_sanitizer_flags(arena, variant, &flags);
    if (variant->sanitizers & SANITIZE_ADDRESS)
        strings_add(arena, &flags, "-fno-sanitize=object-size");
    strings_extend(arena, &flags, build->target->cflags);
    uname(&machine);
    STRINGS_ADD(
        arena, variables, arena_printf(arena, "CFLAGS=%s", strings_join(arena, flags, " ")),
        arena_printf(arena, "CXXFLAGS=%s", strings_join(arena, flags, " ")),
        arena_printf(arena, "LDFLAGS=%s", strings_join(arena, build->target->ldflags, " ")),
        arena_printf(arena, "SANITIZER=%s", sanitizer),
        arena_printf(
            arena, "FUZZING_ENGINE=%s",
            engine_names[variant->engine == ENGINE_NATIVE ? ENGINE_LIBFUZZER : variant->engine]),
        arena_printf(arena, "ARCHITECTURE=%s", machine.machine), "FUZZING_LANGUAGE=c++");
}

struct layout {
    const char *sources, *project, *beside, *library;
};

/* g++ is named as its gcc is. */
static const char *cxx_of(struct arena *arena, const char *gcc) {
    const char *name = path_name(gcc), *at = strstr(name, "gcc");
    return at ? arena_printf(arena, "%.*sg++%s", (int)(at - gcc), gcc, at + strlen("gcc")) : "c++";
}

static bool write_wrapper(struct builder *builder, const struct variant *variant,
                          const struct layout *layout, const char *path, bool cxx,
                          struct error *error) {
    struct toolchain *toolchain = &builder->toolchain;
    struct arena *arena = toolchain->arena;
    const struct compiler *compiler = variant->compiler;
    struct strings words = {0}, program = {0}, fuzzer = {0};
    variant_compiler_words(toolchain, variant, &words);
    if (cxx && !compiler->clang)
        words.items[words.count - 1] = cxx_of(arena, compiler->path);
    if (compiler->clang)
        STRINGS_ADD(arena, &words, "-Qunused-arguments", cxx ? "--driver-mode=g++" : NULL);
    variant_feedback_flags(toolchain, variant, compiler, &words);
    variant_code_flags(arena, variant, compiler, &words);
    STRINGS_ADD(arena, &words, "-idirafter", toolchain->include_folder,
                arena_printf(arena, "-fdebug-prefix-map=%s=" WORKSHOP_FOLDER,
                             path_folder(arena, layout->sources)),
                arena_printf(arena, "-fdebug-prefix-map=%s=" WORKSHOP_ROOT "/%s", layout->sources,
                             layout->beside),
                arena_printf(arena, "-fdebug-prefix-map=%s=" WORKSHOP_ROOT, layout->project));
    STRINGS_ADD(arena, &fuzzer, "-x", "none");
    variant_engine_flags(arena, variant, layout->library, &fuzzer);
    variant_link_flags(arena, variant, compiler, &fuzzer);
    /* The build's own tools and tests are instrumented too, and have no engine. */
    if (variant->engine == ENGINE_NATIVE)
        STRINGS_ADD(arena, &program, "-x", "none",
                    path_join(arena, toolchain->support_folder, "libstubs.a"));
    /* Without a sanitizer, clang would add a runtime that takes over the engine's signals. */
    if (variant->engine == ENGINE_NATIVE && compiler->clang && !variant->sanitizers)
        strings_add(arena, &fuzzer, "-fno-sanitize-link-runtime");
    const char *text = arena_printf(arena, wrapper_text, variant->for_coverage ? " | -O*" : "",
                                    shell_join(arena, program), shell_join(arena, fuzzer),
                                    shell_join(arena, words));
    return file_replace_lazily(path, bytes_of(text), error) &&
           (chmod(path, 0755) == 0 || error_system(error, "write", path));
}

/* OSS-Fuzz's images also have the files from beside the script, directly under $SRC. */
static bool copy_project(struct project *project, struct strings files, const struct layout *layout,
                         struct error *error) {
    struct arena scratch = {0};
    struct error ignored;
    /* A repository of its own, for a script that asks git for a version or applies a patch. */
    if (path_exists(".git") &&
        GIT(&scratch, NULL, NULL, &ignored, "clone", "-q", "--shared", "--no-checkout", "--",
            project->root, layout->project) &&
        !GIT(&scratch, layout->project, NULL, &ignored, "reset", "-q"))
        path_remove(layout->project);
    bool ok = folder_make(layout->project, error);
    for (size_t i = 0; ok && i < files.count; i++) {
        const char *path = files.items[i], *near = path_relative(layout->beside, path);
        const char *twin = path_join(&scratch, layout->sources, near);
        bool is_near = strcmp(layout->beside, ".") == 0 ? !strchr(path, '/') : near != path;
        ok = file_copy(path, path_join(&scratch, layout->project, path), error) &&
             (!is_near || path_is_within(layout->project, twin) || file_copy(path, twin, error));
    }
    arena_release(&scratch);
    return ok;
}

bool workshop_open(struct workshop *workshop, struct builder *builder, const struct build *build,
                   const struct variant *variant, struct strings files, struct error *error) {
    struct project *project = builder->project;
    struct arena *arena = &project->arena;
    const char *folder, *script = build->target->build;
    *workshop = (struct workshop){0};
    if (!folder_make_temporary(arena, &folder, error))
        return false;
    bool is_script = build_is_script(script);
    script = is_script ? path_relative(project->root, path_absolute(arena, script)) : script;
    struct layout layout = {.sources = path_join(arena, folder, "src"),
                            .beside = is_script ? path_folder(arena, script) : "none",
                            .library = path_join(arena, folder, "lib/libFuzzingEngine.a")};
    layout.project = path_join(arena, layout.sources, workshop_project_name(project, script));
    const char *work = path_join(arena, folder, "work"),
               *cc = path_join(arena, folder, variant->compiler->clang ? "bin/clang" : "bin/gcc"),
               *cxx =
                   path_join(arena, folder, variant->compiler->clang ? "bin/clang++" : "bin/g++");
    *workshop = (struct workshop){
        folder, path_join(arena, folder, "out"), {.folder = layout.project, .for_target = true}};
    struct launch *launch = &workshop->launch;
    STRINGS_ADD(arena, &launch->argv, "bash", is_script ? "-eux" : "-euxc",
                is_script ? path_join(arena, layout.project, script) : script);
    const char *const places[][2] = {
        {"SRC", layout.sources},
        {"OUT", workshop->out},
        {"WORK", work},
        {"CC", cc},
        {"CXX", cxx},
        {"LIB_FUZZING_ENGINE", layout.library},
        {"LIBRARY_PATH", path_folder(arena, layout.library)},
        {"PWD", layout.project},
        {"fuzzgate_DIR", path_join(arena, builder->toolchain.support_folder, "cmake")},
        {"ASAN_OPTIONS", "detect_leaks=0"}};
    for (size_t i = 0; i < LENGTH(places); i++)
        strings_add(arena, &launch->environment,
                    arena_printf(arena, "%s=%s", places[i][0], places[i][1]));
    workshop_variables(arena, build, variant, &launch->environment);
    for (size_t i = 0; i < build->target->env.count; i++)
        if (!environment_value(launch->environment, build->target->env.items[i]))
            strings_add(arena, &launch->environment, build->target->env.items[i]);
    environment_inherit(arena, &launch->environment);
    /* For another engine the library is an empty archive, which only tells a fuzzer's link. */
    return (variant->engine == ENGINE_NATIVE
                ? file_copy(builder->toolchain.engine_library, layout.library, error)
                : file_replace_lazily(layout.library, bytes_of("!<arch>\n"), error)) &&
           folder_make(work, error) && folder_make(workshop->out, error) &&
           write_wrapper(builder, variant, &layout, cc, false, error) &&
           write_wrapper(builder, variant, &layout, cxx, true, error) &&
           copy_project(project, files, &layout, error);
}
