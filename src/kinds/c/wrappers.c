#include "kinds/c/wrappers.h"

#include "base/files.h"
#include "base/text.h"
#include "build/copy_paths.h"
#include "kinds/c/build.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The libraries that a fuzzer needs from its build directory are copied beside it. */
#define BESIDE_ITSELF "-Wl,-rpath,$ORIGIN"

/* Goes through a command's words, and finds out what kind of file it makes. The variant chooses the
 * engine and the sanitizers. What the build installed in /usr/local is in the build directory.
 * -pedantic-errors would overrule every -Wno-error. */
static const char filter_text[] =
    "inputs= kind=%s root=${0%%/bin/*}\n"
    "case ${0##*/} in *++*) is_c= ;; *) is_c=yes ;; esac\n"
    "for word; do\n"
    "    shift\n"
    "    case $word in\n"
    "    %s) continue ;;\n"
    "%s"
    "    -pedantic-errors) word=-pedantic ;;\n"
    "    -fsanitize=*)\n"
    "        rest=${word#*=}, word=\n"
    "        while [ -n \"$rest\" ]; do\n"
    "            case ${rest%%%%,*} in\n"
    "            fuzzer) [ $kind != program ] || kind=fuzzer ;;\n"
    "            %s) ;;\n"
    "            *) word=$word,${rest%%%%,*} ;;\n"
    "            esac\n"
    "            rest=${rest#*,}\n"
    "        done\n"
    "        [ -n \"$word\" ] || continue\n"
    "        word=-fsanitize=${word#,} ;;\n"
    "    -I/usr/local/*) [ ! -e \"$root${word#-I}\" ] || word=-I$root${word#-I} ;;\n"
    "    -L/usr/local/*) [ ! -e \"$root${word#-L}\" ] || word=-L$root${word#-L} ;;\n"
    "    /usr/local/*) inputs=yes && [ ! -e \"$root$word\" ] || word=$root$word ;;\n"
    "    -c | -E | -S | -M | -MM | -fsyntax-only | -r) kind=object ;;\n"
    "    -shared) [ $kind = object ] || kind=library ;;\n"
    "    *FuzzingEngine*) [ $kind != program ] || kind=fuzzer ;;\n"
    "    [!-]*) inputs=yes ;;\n"
    "    esac\n"
    "    set -- \"$@\" \"$word\"\n"
    "done\n";

/* Flags that are given here cannot be lost or reordered by a build system. */
static const char wrapper_text[] = "#!/bin/sh\n"
                                   "%s"
                                   "case $inputs$kind in\n"
                                   "yesprogram) set -- \"$@\" %s ;;\n"
                                   "yeslibrary) set -- \"$@\" %s ;;\n"
                                   "yesfuzzer) set -- \"$@\" %s ;;\n"
                                   "esac\n"
                                   "exec %s \"$@\" %s\n";

/* The checks of -fsanitize=undefined that OSS-Fuzz does not make. */
static const char *const unchecked_by_oss_fuzz[] = {"alignment", "float-cast-overflow",
                                                    "nonnull-attribute", "pointer-overflow"};

static bool asks_for_check(const struct target *target, const char *check) {
    for (size_t i = 0; i < target->cflags.count; i++)
        if (text_starts(target->cflags.items[i], "-fsanitize=") &&
            (strstr(target->cflags.items[i], check) ||
             strstr(target->cflags.items[i], "undefined")))
            return true;
    return false;
}

const char *wrappers_last_flags(struct arena *arena, const struct target *target,
                                const struct variant *variant, const struct build_plan *plan) {
    struct strings flags = {0};
    bool narrowed = plan->for_oss_fuzz && variant->sanitizers & SANITIZE_UNDEFINED;
    for (size_t i = 0; narrowed && i < LENGTH(unchecked_by_oss_fuzz); i++)
        if (!asks_for_check(target, unchecked_by_oss_fuzz[i]))
            strings_add(arena, &flags,
                        arena_printf(arena, "-fno-sanitize=%s", unchecked_by_oss_fuzz[i]));
    if (variant->sanitizers & SANITIZE_ADDRESS)
        strings_add(arena, &flags, "-fno-sanitize=object-size");
    strings_add(arena, &flags, KEEP_ASSERTIONS);
    /* OSS-Fuzz checks the types of function pointers only in C++. */
    bool spares_c = narrowed && variant->compiler->clang && !asks_for_check(target, "function");
    return arena_printf(arena, "%s%s", shell_join(arena, flags),
                        spares_c ? " ${is_c:+-fno-sanitize=function}" : "");
}

/* The patterns of the flags that a wrapper leaves out. */
static const char *dropped_flags(struct arena *arena, const struct variant *variant,
                                 const struct build_plan *plan) {
    struct strings patterns = {0};
    STRINGS_ADD(arena, &patterns, "-flto*", "-pipe", "-g0", "-s");
    if (variant->for_coverage)
        strings_add(arena, &patterns, "-O*");
    if (variant->engine == ENGINE_NATIVE)
        strings_add(arena, &patterns, "-fno-sanitize-recover*");
    /* OSS-Fuzz's image has libc++ and lld. This machine's libraries use its default ones. */
    if (plan->for_oss_fuzz)
        STRINGS_ADD(arena, &patterns, "-stdlib=libc++", "-lc++abi", "-fuse-ld=*");
    return strings_join(arena, patterns, " | ");
}

const char *wrappers_filter(struct arena *arena, const struct variant *variant,
                            const struct build_plan *plan) {
    /* Any executable may be the target's program. With the engine, each still acts as itself. */
    return arena_printf(arena, filter_text, variant->has_main ? "fuzzer" : "program",
                        dropped_flags(arena, variant, plan),
                        plan->for_oss_fuzz ? "    -lc++) word=-lstdc++ ;;\n" : "",
                        variant->sanitizers
                            ? "'' | none | fuzzer-no-link | address | leak | memory | thread"
                            : "*");
}

static void add_path_maps(struct arena *arena, const struct build_plan *plan, const char *folder,
                          struct strings *words) {
    STRINGS_ADD(
        arena, words, arena_printf(arena, "-fdebug-prefix-map=%s=" BUILD_DIR_FOLDER, folder),
        arena_printf(arena, "-fdebug-prefix-map=%s/%s=" BUILD_DIR_ROOT, folder, plan->project));
    FOR_EACH(copy, plan->copies)
        if (copy->is_dependency)
            strings_add(arena, words,
                        arena_printf(arena, "-fdebug-prefix-map=%s/%s=" BUILD_DIR_ROOT "/%s",
                                     folder, copy->to, copy->from));
}

/* g++ is named as its gcc is. */
static const char *cxx_of(struct arena *arena, const char *gcc) {
    const char *name = path_name(gcc), *at = strstr(name, "gcc");
    return at ? arena_printf(arena, "%.*sg++%s", (int)(at - gcc), gcc, at + strlen("gcc")) : "c++";
}

/* The command, up to the build's own words. */
static struct strings first_words(struct toolchain *toolchain, const struct variant *variant,
                                  const struct build_plan *plan, const char *folder, bool cxx) {
    struct arena *arena = toolchain->arena;
    const struct compiler *compiler = variant->compiler;
    struct strings words = {0};
    /* Such a build has the wrappers on its PATH, where ccache would take them for the compiler. */
    if (plan->for_oss_fuzz && getenv("PATH"))
        STRINGS_ADD(arena, &words, "env", arena_printf(arena, "PATH=%s", getenv("PATH")));
    variant_compiler_words(toolchain, variant, &words);
    if (cxx && !compiler->clang)
        words.items[words.count - 1] = cxx_of(arena, compiler->path);
    if (compiler->clang)
        STRINGS_ADD(arena, &words, "-Qunused-arguments", cxx ? "--driver-mode=g++" : NULL);
    variant_feedback_flags(toolchain, variant, compiler, &words);
    variant_code_flags(arena, variant, compiler, &words);
    STRINGS_ADD(arena, &words, "-idirafter", toolchain->include_folder);
    add_path_maps(arena, plan, folder, &words);
    return words;
}

static struct strings fuzzer_link_words(struct arena *arena, const struct variant *variant,
                                        const struct build_plan *plan, const char *library) {
    struct strings words = {0};
    STRINGS_ADD(arena, &words, "-x", "none", BESIDE_ITSELF);
    variant_engine_flags(arena, variant, library, &words);
    variant_link_flags(arena, variant, variant->compiler, &words);
    /* Without a sanitizer, clang would add a runtime that takes over the engine's signals. */
    if (variant->engine == ENGINE_NATIVE && variant->compiler->clang && !variant->sanitizers)
        strings_add(arena, &words, "-fno-sanitize-link-runtime");
    /* libFuzzer brings C++'s library with it, so a script may link C++ with $CC. */
    if (plan->for_oss_fuzz)
        STRINGS_ADD(arena, &words, "-lstdc++",
                    variant->compiler->clang ? "-fsanitize-link-c++-runtime" : NULL);
    return words;
}

static bool write_program(const char *path, const char *text, struct error *error) {
    return file_replace_lazily(path, bytes_of(text), error) &&
           (chmod(path, 0755) == 0 || error_system(error, "write", path));
}

bool wrappers_write(struct wrappers *wrappers, struct builder *builder, const struct build *build,
                    const struct variant *variant, const struct build_plan *plan,
                    const char *folder, struct error *error) {
    struct toolchain *toolchain = &builder->toolchain;
    struct arena *arena = toolchain->arena;
    struct strings program = {0}, library = {0};
    bool clang = variant->compiler->clang;
    *wrappers = (struct wrappers){path_join(arena, folder, clang ? "bin/clang" : "bin/gcc"),
                                  path_join(arena, folder, clang ? "bin/clang++" : "bin/g++"),
                                  path_join(arena, folder, "lib/libFuzzingEngine.a")};
    /* The build's own tools and tests are instrumented too, and have no engine. */
    if (variant->engine == ENGINE_NATIVE) {
        STRINGS_ADD(arena, &program, "-x", "none", "-Wl,--undefined=fuzzgate_stubs",
                    path_join(arena, toolchain->support_folder, "libstubs.a"));
        variant_export_flags(arena, &program);
    }
    variant_library_flags(arena, variant, &library);
    strings_add(arena, &library, BESIDE_ITSELF);
    for (int cxx = 0; cxx <= 1; cxx++) {
        const char *text = arena_printf(
            arena, wrapper_text, wrappers_filter(arena, variant, plan), shell_join(arena, program),
            shell_join(arena, library),
            shell_join(arena, fuzzer_link_words(arena, variant, plan, wrappers->library)),
            shell_join(arena, first_words(toolchain, variant, plan, folder, cxx)),
            wrappers_last_flags(arena, build->target, variant, plan));
        if (!write_program(cxx ? wrappers->cxx : wrappers->cc, text, error))
            return false;
    }
    /* For another engine the library is an empty archive, which only marks a command as a fuzzer's
     * link. */
    return variant->engine == ENGINE_NATIVE
               ? file_copy(toolchain->engine_library, wrappers->library, error)
               : file_replace_lazily(wrappers->library, bytes_of("!<arch>\n"), error);
}
