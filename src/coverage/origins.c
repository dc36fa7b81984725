#include "coverage/origins.h"

#include "base/files.h"
#include "base/text.h"
#include "build/copy_paths.h"
#include "coverage/kind_measuring.h"
#include "os/process.h"
#include "runner/environment.h"
#include "runner/tracebacks.h"

#include <ctype.h>
#include <fnmatch.h>

enum { WORD_MAX_BYTES = 64 };

/* Words end at punctuation and digits, and before a capital that follows a small letter. */
static bool has_word(const char *path, const char *const *words) {
    for (const char *at = path; *at;) {
        char word[WORD_MAX_BYTES] = "";
        for (size_t size = 0;
             isalpha((unsigned char)*at) && size + 1 < sizeof word &&
             !(size && isupper((unsigned char)*at) && islower((unsigned char)at[-1]));)
            word[size++] = (char)tolower((unsigned char)*at++);
        if (text_index(word, words) >= 0)
            return true;
        at += !*word;
    }
    return false;
}

enum file_origin origin_of_file(const char *harness, const char *path) {
    static const char *const foreign[] = {"/*/include/c++/*", "/*/lib/clang/*",
                                          "/usr/local/include/*", "*fuzzgate-engine/*", NULL};
    static const char *const testing[] = {"fuzz",     "fuzzer", "fuzzers", "fuzzing",
                                          "fuzzgate", "fuzzed", "harness", "helper",
                                          "helpers",  "test",   "tests",   NULL};
    static const char *const vague[] = {"util", "utils", "common", "support", NULL};
    size_t folder = (size_t)(path_name(path) - path);
    if (strcmp(path, harness) == 0)
        return FILE_HARNESS;
    if (path_is_system(path) || text_matches(path, foreign))
        return FILE_FOREIGN;
    FOR_EACH_RUNTIME(runtime)
        if (text_matches(path, runtime->foreign_paths))
            return FILE_FOREIGN;
    if (has_word(*path == '/' ? path_name(path) : path, testing))
        return FILE_HARNESS;
    return folder == (size_t)(path_name(harness) - harness) &&
                   strncmp(path, harness, folder) == 0 && has_word(path_name(path), vague)
               ? FILE_HELPER
               : FILE_PROJECT;
}

const char *origins_path(const struct origins *origins, const char *folder, const char *path) {
    struct arena *arena = origins->arena;
    return build_dir_source_path(path_relative(
        origins->build->folder, path_absolute(arena, path_join(arena, folder, path))));
}

/* Names that C reserves, C++'s standard library and operators, engines, other languages. */
static bool has_runtime_name(const struct binary *binary, const struct symbol *function) {
    static const char *const starts[] = {"__",         "_Unwind_",
                                         "_Zn",        "_Zd",
                                         "_ZS",        "_ZNS",
                                         "_ZNKS",      "_ZN9__gnu",
                                         "_ZN6fuzzer", "asan.",
                                         "sancov.",    "LLVMFuzzer",
                                         "fuzzgate_",  "_ZN16protobuf_mutator"};
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (binary_name_starts(binary, function, starts[i]))
            return true;
    FOR_EACH_RUNTIME(runtime) {
        for (const char *const *start = runtime->symbol_prefixes; start && *start; start++)
            if (binary_name_starts(binary, function, *start))
                return true;
        if (runtime->symbol_pattern && fnmatch(runtime->symbol_pattern, function->name, 0) == 0)
            return true;
    }
    return false;
}

static bool is_runtime_library(const char *path) {
    static const char *const names[] = {"libc[.-]*",  "libc_nonshared.*", "libm[.-]*",
                                        "libmvec.*",  "libpthread[.-]*",  "libdl[.-]*",
                                        "librt[.-]*", "libutil.so*",      "libresolv.*",
                                        "ld-*",       "libstdc++*",       "libc++*",
                                        "libgcc*",    "libunwind.*",      "libatomic.*",
                                        "libgomp.*",  "libomp.*",         "lib?san.*",
                                        "libubsan.*", "libclang_rt.*",    "libfuzzgate.*",
                                        NULL};
    return text_matches(path_name(path), names);
}

/* The loader says which files it would map, and runs nothing: "libz.so.1 => /lib/libz.so.1 (0x1)".
 */
static void list_shared_libraries(struct origins *origins) {
    struct arena *arena = origins->arena;
    struct launch launch = {.folder = origins->build->folder};
    strings_add(arena, &launch.argv, origins->build->variants->binary);
    strings_add(arena, &launch.environment, "LD_TRACE_LOADED_OBJECTS=1");
    environment_whole(arena, origins->build->target, PURPOSE_READER, &launch.environment);
    const char *list = command_output(arena, launch);
    for (struct bytes rest = bytes_of(list ? list : ""), line; bytes_next_line(&rest, &line);) {
        struct bytes path =
            bytes_contain(line, " => ") ? bytes_after(line, " => ") : bytes_trim(line);
        struct bytes address = bytes_after_last(path, " (");
        const char *file = arena_copy(
            arena, (struct bytes){path.data, address.data ? path.size - address.size - 2 : 0});
        if (strchr(file, '/') && !is_runtime_library(file))
            strings_add(arena, &origins->shared_libraries,
                        path_real(arena, path_join(arena, launch.folder, file)));
    }
}

static bool needs_other_libraries(const struct binary *binary) {
    for (size_t i = 0; i < binary->libraries.count; i++)
        if (!is_runtime_library(binary->libraries.items[i]))
            return true;
    return false;
}

/* A script's libraries lie beside its program. */
static bool is_in_project(const struct origins *origins, const char *path) {
    struct arena *arena = origins->arena;
    const struct build *build = origins->build;
    return path_is_within(path_real(arena, build->folder), path) ||
           (!build->prebuilt &&
            path_is_within(path_real(arena, path_folder(arena, build->variants->binary)), path));
}

static bool has_coverage(const char *path) {
    return file_mentions(path, "__sancov_cntrs") || file_mentions(path, "__sanitizer_cov_trace_pc");
}

enum callee_origin origins_of_plugin(struct arena *arena, const struct build *build,
                                     const char *path) {
    static const char *const of_libc[] = {"*/gconv/*", "*/libnss_*", NULL};
    if (is_runtime_library(path) || text_matches(path, of_libc))
        return CALLEE_HARMLESS;
    if (has_coverage(path))
        return CALLEE_INSTRUMENTED;
    return is_in_project(&(struct origins){arena, build}, path_real(arena, path))
               ? CALLEE_UNINSTRUMENTED
               : CALLEE_FOREIGN;
}

struct strings origins_built_libraries(const struct origins *origins) {
    static const char *const names[] = {"*.so", "*.so.[0-9]*", NULL};
    struct strings files = {0}, libraries = {0};
    const struct build *build = origins->build;
    if (build->prebuilt ||
        !folder_files(origins->arena, path_folder(origins->arena, build->variants->binary), &files,
                      &(struct error){0}))
        return libraries;
    for (size_t i = 0; i < files.count; i++)
        if (text_matches(files.items[i], names) && file_mentions(files.items[i], "__sancov_cntrs"))
            strings_add(origins->arena, &libraries, files.items[i]);
    return libraries;
}

static struct callee of_import(struct origins *origins, const char *name) {
    if (!origins->listed && needs_other_libraries(origins->binary))
        list_shared_libraries(origins);
    origins->listed = true;
    for (size_t i = 0; i < origins->shared_libraries.count; i++) {
        const char *path = origins->shared_libraries.items[i], *place = path_name(path);
        if (!library_defines(path, name))
            continue;
        if (path_is_system(path))
            return (struct callee){CALLEE_FOREIGN, place};
        if (!has_coverage(path))
            return (struct callee){
                is_in_project(origins, path) ? CALLEE_UNINSTRUMENTED : CALLEE_FOREIGN, place};
        return (struct callee){!origins->sanitizer_prefix ||
                                       file_mentions(path, origins->sanitizer_prefix)
                                   ? CALLEE_INSTRUMENTED
                                   : CALLEE_UNSANITIZED,
                               place};
    }
    return (struct callee){CALLEE_HARMLESS};
}

/* Compilers sign their objects, and assemblers do not. */
static bool is_assembly_with(const char *path, const char *name) {
    static const char *const sources[] = {"*.[sS]", "*.sx", "*.asm", NULL}, *const objects[] = {
                                                                                "*.[oa]", NULL};
    return (text_matches(path, sources) ||
            (text_matches(path, objects) && !file_mentions(path, "GCC: (") &&
             !file_mentions(path, "clang version"))) &&
           file_mentions(path, name);
}

/* What the linker took from no archive outside the project is the project's. */
static struct callee of_linked(struct origins *origins, const struct symbol *function,
                               const char *source) {
    struct arena *arena = origins->arena;
    if (!origins->reads.items)
        origins->reads = build_reads(arena, origins->build);
    struct callee callee = {CALLEE_UNINSTRUMENTED,
                            source && *source == '/' ? path_name(source) : source};
    if (kind_of(origins->build->target)->measuring->compiled_as_one ||
        (origins->build->prebuilt && (!source || *source == '/')))
        callee.origin = CALLEE_FOREIGN;
    FOR_EACH(read, origins->reads) {
        if (read->use != USE_READ)
            continue;
        if (!source && !path_is_system(read->path) && is_assembly_with(read->path, function->name))
            return (struct callee){CALLEE_HARMLESS};
        if (!text_ends(read->path, ".a") || !library_defines(read->path, function->name))
            continue;
        if (is_runtime_library(read->path))
            return (struct callee){CALLEE_HARMLESS};
        callee.place = path_name(read->path);
        if (!is_in_project(origins, path_real(arena, read->path)))
            callee.origin = CALLEE_FOREIGN;
    }
    return callee;
}

struct callee origins_of_callee(struct origins *origins, const struct symbol *function) {
    const struct binary *binary = origins->binary;
    if (has_runtime_name(binary, function))
        return (struct callee){CALLEE_HARMLESS};
    if (!function->address)
        return of_import(origins, function->name);
    size_t index = binary_unit_at(binary, function->address);
    const struct unit *unit = index < binary->units.count ? &binary->units.items[index] : NULL;
    if (unit && (unit->is_assembly || strstr(unit->path, "fuzzgate-engine/")))
        return (struct callee){CALLEE_HARMLESS};
    return of_linked(origins, function, unit ? origins_path(origins, "/", unit->path) : NULL);
}
