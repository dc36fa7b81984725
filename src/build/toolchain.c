#include "build/toolchain.h"

#include "base/digest.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/config.h"
#include "os/process.h"

#include <sys/stat.h>

enum { QUESTION_SECONDS = 60 };

const char *const compiler_candidates[] = {
    "clang-22", "clang-21", "clang-20", "clang-19", "clang-18", "clang-17", "clang",
    "clang-16", "clang-15", "clang-14", "gcc",      "cc",       NULL};

bool toolchain_init(struct toolchain *toolchain, struct arena *arena, const char *cache,
                    struct error *error) {
    /* The build tree, and then an installed one. */
    static const char *const layouts[][3] = {
        {"libfuzzgate.a", "include", "support"},
        {"../lib/libfuzzgate.a", "../include/fuzzgate", "../lib/fuzzgate"}};
    *toolchain =
        (struct toolchain){.arena = arena, .cache = cache, .own_path = program_own_path(arena)};
    const char *home = path_folder(arena, toolchain->own_path);
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        toolchain->engine_library = path_absolute(arena, path_join(arena, home, layouts[i][0]));
        toolchain->include_folder = path_absolute(arena, path_join(arena, home, layouts[i][1]));
        toolchain->support_folder = path_absolute(arena, path_join(arena, home, layouts[i][2]));
        if (path_exists(toolchain->engine_library))
            return true;
    }
    error_set(error, "libfuzzgate.a is neither in %s nor in ../lib from there", home);
    return error_hint(error,
                      "run the program from its build folder, or use `make install PREFIX=DIR`");
}

/* Runs the compiler, unless it has succeeded with these words before. A failure is asked about
 * again each time, because installing a package fixes it without changing the compiler. */
static bool ask(struct toolchain *toolchain, const struct compiler *compiler,
                const char *const *words, struct buffer *answer) {
    struct arena *arena = toolchain->arena;
    struct launch launch = {0};
    struct error error;
    strings_add(arena, &launch.argv, compiler->path);
    strings_add_array(arena, &launch.argv, words);
    const char *question =
        arena_printf(arena, "%s %s", compiler->identity, shell_join(arena, launch.argv));
    const char *path = toolchain->cache ? arena_printf(arena, "%s/compilers/%s", toolchain->cache,
                                                       digest_sha1(bytes_of(question)).hex)
                                        : NULL;
    if (path && file_read(path, OUTPUT_MAX_BYTES, answer, &error) && answer->size)
        return true;
    struct task task = {0};
    environment_for_build(arena, (struct strings){0}, &launch.environment);
    bool ok = task_run(&task, launch, now() + QUESTION_SECONDS, &error) && task_succeeded(&task);
    buffer_release(answer);
    *answer = task.output;
    buffer_add_text(answer, "\n");
    if (ok && path && !file_replace_lazily(path, buffer_view(answer), &error))
        toolchain->cache = NULL;
    return ok;
}

static const char *macro(struct arena *arena, struct bytes macros, const char *name) {
    struct bytes value = bytes_after(macros, arena_printf(arena, "#define %s ", name));
    return value.data ? arena_copy(arena, bytes_until(value, "\n")) : NULL;
}

struct compiler *toolchain_program(struct toolchain *toolchain, const char *name) {
    struct arena *arena = toolchain->arena;
    struct stat status;
    const char *path = program_find(arena, name);
    if (!path || stat(path, &status) != 0)
        return NULL;
    struct compiler *compiler = arena_take(arena, sizeof *compiler);
    *compiler = (struct compiler){
        name, path,
        .identity = arena_printf(arena, "%s %lld %lld.%ld", path, (long long)status.st_size,
                                 (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec)};
    return compiler;
}

static bool identify(struct toolchain *toolchain, struct compiler *compiler, struct error *error) {
    struct arena *arena = toolchain->arena;
    SCOPED(buffer) answer = {0};
    bool ok = ask(toolchain, compiler, (const char *[]){"-dM", "-E", "-x", "c", "/dev/null", NULL},
                  &answer);
    struct bytes macros = buffer_view(&answer);
    compiler->clang = macro(arena, macros, "__clang_major__") != NULL;
    const char *major = macro(arena, macros, compiler->clang ? "__clang_major__" : "__GNUC__");
    const char *minor =
        macro(arena, macros, compiler->clang ? "__clang_minor__" : "__GNUC_MINOR__");
    if (!ok || !major || !minor) {
        error_set(error, "'%s' does not work as gcc or clang does", compiler->name);
        return error_hint(error,
                          "name another compiler; `fuzzgate doctor` lists those that are here");
    }
    compiler->version =
        arena_printf(arena, "%s %s.%s", compiler->clang ? "clang" : "gcc", major, minor);
    return true;
}

static bool can_link(struct toolchain *toolchain, const struct compiler *compiler,
                     const char *sanitizer, struct error *error) {
    struct arena *arena = toolchain->arena;
    SCOPED(buffer) answer = {0};
    const char *words[] = {arena_printf(arena, "-fsanitize=%s", sanitizer),
                           "-x",
                           "c",
                           "/dev/null",
                           strcmp(sanitizer, "fuzzer") == 0
                               ? "-Wl,--defsym=LLVMFuzzerTestOneInput=0"
                               : "-Wl,--defsym=main=0",
                           "-o",
                           "/dev/null",
                           NULL};
    if (ask(toolchain, compiler, words, &answer))
        return true;
    error_set(error, "%s cannot build with the %s sanitizer", compiler->name, sanitizer);
    long major = compiler->version
                     ? (long)bytes_number(bytes_after(bytes_of(compiler->version), " "), 10)
                     : 0;
    if (compiler->clang)
        return error_hint(error, "install its runtime (on Debian: libclang-rt-%ld-dev)", major);
    return strcmp(sanitizer, "memory") == 0
               ? error_hint(error, "only clang has it: set `compiler: clang`")
               : error_hint(error, "install its runtime (on Debian: libgcc-%ld-dev)", major);
}

bool toolchain_has_libfuzzer(struct toolchain *toolchain, const struct compiler *compiler) {
    return compiler->clang && can_link(toolchain, compiler, "fuzzer", &(struct error){0});
}

static const struct compiler *examine(struct toolchain *toolchain, const char *name,
                                      unsigned sanitizers, struct error *error) {
    struct compiler *compiler = toolchain_program(toolchain, name);
    if (!compiler) {
        error_set(error, "the compiler '%s' was not found", name);
        error_hint(error, "install it, or name another with --compiler; `fuzzgate doctor` lists "
                          "those that are here");
    }
    if (!compiler || !identify(toolchain, compiler, error))
        return NULL;
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (sanitizers >> i & 1 && !can_link(toolchain, compiler, sanitizer_names[i], error))
            return NULL;
    return compiler;
}

/* Plain `clang` also stands for the versioned names that distributions install. */
static const struct compiler *search(struct toolchain *toolchain, const char *name,
                                     unsigned sanitizers, struct error *error) {
    const struct compiler *compiler = NULL;
    error_set(error, "no C compiler was found");
    error_hint(error, "install clang or gcc; `fuzzgate doctor` says more");
    if (name)
        compiler = examine(toolchain, name, sanitizers, error);
    for (const char *const *other = compiler_candidates; !compiler && *other; other++)
        if ((!name || (strcmp(name, "clang") == 0 && text_starts(*other, "clang-"))) &&
            program_find(toolchain->arena, *other))
            compiler = examine(toolchain, *other, sanitizers, error);
    return compiler;
}

bool toolchain_choose(struct toolchain *toolchain, const char *name, unsigned sanitizers,
                      const struct compiler **compiler, struct error *error) {
    const char *key = or_empty(name);
    struct toolchain_answer *answer = NULL;
    FOR_EACH(one, *toolchain)
        if (one->sanitizers == sanitizers && strcmp(one->name, key) == 0)
            answer = one;
    if (!answer) {
        answer = LIST_PUSH(toolchain->arena, toolchain);
        *answer = (struct toolchain_answer){key, sanitizers, NULL,
                                            arena_take(toolchain->arena, sizeof *error)};
        answer->compiler = search(toolchain, name, sanitizers, answer->error);
    }
    *compiler = answer->compiler;
    if (!*compiler)
        *error = *answer->error;
    return *compiler != NULL;
}
