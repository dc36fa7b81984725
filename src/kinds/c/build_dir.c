#include "kinds/c/build_dir.h"

#include "base/files.h"
#include "base/text.h"
#include "build/recorder.h"
#include "build/variables.h"
#include "kinds/c/copies.h"
#include "kinds/c/wrappers.h"
#include "os/confine.h"
#include "os/scratch.h"

#include <stdlib.h>
#include <sys/utsname.h>

/* The text of share/build_prelude.sh, which the build embeds. */
extern const char build_prelude_text[];

/* Newer compilers refuse old C that OSS-Fuzz still builds. Each compiler gets only the names that
 * it knows, because a warning about a flag fails the checks of CMake and configure. */
static const char lenient_for_clang[] =
    "-Wno-error=incompatible-function-pointer-types -Wno-error=int-conversion "
    "-Wno-error=implicit-function-declaration -Wno-error=implicit-int "
    "-Wno-error=deprecated-declarations -Wno-error=unknown-warning-option "
    "-Wno-error=vla-extension -Wno-error=strict-prototypes -Wno-error=deprecated-non-prototype "
    "-Wno-error=unused-but-set-variable";
static const char lenient_for_gcc[] =
    "-Wno-error=incompatible-pointer-types -Wno-error=int-conversion "
    "-Wno-error=implicit-function-declaration -Wno-error=implicit-int "
    "-Wno-error=deprecated-declarations";
static const char lenient_for_gxx[] = "-Wno-error=deprecated-declarations";

/* Scripts run under `set -u`, so each of these has to exist. The wrappers add the coverage. */
static const char *const constant_variables[] = {"FUZZING_LANGUAGE=c++",
                                                 "COVERAGE_FLAGS=",
                                                 "COVERAGE_FLAGS_coverage=",
                                                 "CXXFLAGS_EXTRA=",
                                                 "FUZZER_LDFLAGS=",
                                                 "SANITIZER_FLAGS_coverage=",
                                                 "SANITIZER_FLAGS_address=-fsanitize=address",
                                                 "SANITIZER_FLAGS_undefined=-fsanitize=undefined",
                                                 "SANITIZER_FLAGS_memory=-fsanitize=memory",
                                                 "SANITIZER_FLAGS_thread=-fsanitize=thread",
                                                 NULL};

static const char *main_sanitizer(const struct variant *variant) {
    const char *sanitizer = "none";
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (variant->sanitizers >> i & 1 &&
            (strcmp(sanitizer, "none") == 0 || strcmp(sanitizer, "undefined") == 0))
            sanitizer = sanitizer_names[i];
    return sanitizer;
}

/* The target's flags, and those of the caller's $LDFLAGS that say where libraries are. */
static const char *link_flags(struct arena *arena, const struct target *target) {
    struct strings flags = {0};
    const char *callers = getenv("LDFLAGS");
    strings_extend(arena, &flags, target->ldflags);
    for (struct bytes rest = bytes_of(callers ? callers : ""); rest.data;
         rest = bytes_after(rest, " "))
        if (bytes_start(rest, "-L/") || bytes_start(rest, "-Wl,-rpath,") ||
            bytes_start(rest, "-Wl,-rpath="))
            strings_add(arena, &flags, arena_copy(arena, bytes_until(rest, " ")));
    return strings_join(arena, flags, " ");
}

void build_dir_variables(struct arena *arena, const struct build *build,
                         const struct variant *variant, struct strings *variables) {
    struct strings sanitizers = {0}, flags = {0};
    struct utsname machine;
    bool clang = variant->compiler->clang;
    variant_sanitizer_flags(arena, variant, &sanitizers);
    if (variant->sanitizers & SANITIZE_ADDRESS)
        strings_add(arena, &sanitizers, "-fno-sanitize=object-size");
    strings_add(arena, &flags, "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION");
    strings_extend(arena, &flags, sanitizers);
    strings_extend(arena, &flags, build->target->cflags);
    const char *common = strings_join(arena, flags, " ");
    uname(&machine);
    STRINGS_ADD(
        arena, variables,
        arena_printf(arena, "CFLAGS=-g %s %s", clang ? lenient_for_clang : lenient_for_gcc, common),
        arena_printf(arena, "CXXFLAGS=-g %s %s", clang ? lenient_for_clang : lenient_for_gxx,
                     common),
        arena_printf(arena, "LDFLAGS=%s", link_flags(arena, build->target)),
        arena_printf(arena, "SANITIZER=%s", main_sanitizer(variant)),
        arena_printf(arena, "SANITIZER_FLAGS=%s", strings_join(arena, sanitizers, " ")),
        arena_printf(
            arena, "FUZZING_ENGINE=%s",
            engine_names[variant->engine == ENGINE_NATIVE ? ENGINE_LIBFUZZER : variant->engine]),
        arena_printf(arena, "ARCHITECTURE=%s", machine.machine));
    strings_add_array(arena, variables, constant_variables);
}

const char *build_dir_script(struct arena *arena, const struct build_plan *plan) {
    return arena_printf(arena, "set -e\n%s%s\nexec bash -euxc %s", build_prelude_text,
                        plan->setup ? plan->setup : "", shell_quote(arena, plan->command));
}

bool build_dir_open(struct build_dir *build_dir, struct builder *builder, const struct build *build,
                    const struct variant *variant, const struct build_plan *plan,
                    struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct wrappers wrappers;
    const char *folder;
    *build_dir = (struct build_dir){0};
    if (!folder_make_temporary(arena, &folder, error))
        return false;
    folder = path_real(arena, folder);
    *build_dir = (struct build_dir){
        .folder = folder,
        .out = path_join(arena, folder, "out"),
        .layer = path_join(arena, scratch_path(), "build-layer"),
        .plan = plan,
        .launch = {.folder = path_join(arena, folder, plan->project), .for_target = true}};
    if (!wrappers_write(&wrappers, builder, build, variant, plan, folder, error))
        return false;
    struct launch *launch = &build_dir->launch;
    STRINGS_ADD(arena, &launch->argv, "bash", "-c", build_dir_script(arena, plan));
    const char *const places[][2] = {
        {"SRC", path_join(arena, folder, "src")},
        {"OUT", build_dir->out},
        {"WORK", path_join(arena, folder, "work")},
        {"TMPDIR", path_join(arena, folder, "tmp")},
        {"CC", wrappers.cc},
        {"CXX", wrappers.cxx},
        {"CCC", wrappers.cxx},
        {"LIB_FUZZING_ENGINE", wrappers.library},
        {"LIB_FUZZING_ENGINE_DEPRECATED", wrappers.library},
        {"PWD", launch->folder},
        {"fuzzgate_DIR", path_join(arena, builder->toolchain.support_folder, "cmake")},
        {"ASAN_OPTIONS", "detect_leaks=0:verify_asan_link_order=0"}};
    for (size_t i = 0; i < LENGTH(places); i++)
        strings_add(arena, &launch->environment,
                    arena_printf(arena, "%s=%s", places[i][0], places[i][1]));
    build_dir_variables(arena, build, variant, &launch->environment);
    variables_for_build(arena, build->target, &launch->environment);
    return folder_make(path_join(arena, folder, "work"), error) &&
           folder_make(path_join(arena, folder, "tmp"), error) &&
           folder_make(build_dir->out, error);
}

void build_dir_close(struct build_dir *build_dir) {
    if (!build_dir->folder)
        return;
    path_remove(build_dir->layer);
    path_remove(build_dir->folder);
}

bool build_dir_confine(struct build_dir *build_dir, struct arena *arena,
                       const struct target *target, const char *also, struct error *error) {
    struct strings writable = {0};
    STRINGS_ADD(arena, &writable, build_dir->folder, path_real(arena, also));
    /* A script for a container takes /tmp for its own, and may empty it. */
    if (!build_dir->plan->for_oss_fuzz)
        strings_add(arena, &writable, "/tmp");
    confine_add_tool_caches(arena, build_dir->launch.environment, &writable);
    for (size_t i = 0; i < target->writable.count; i++)
        strings_add(arena, &writable, path_real(arena, target->writable.items[i]));
    return scratch_make(error) &&
           confine_launch(arena, writable, build_dir->layer, &build_dir->launch, error);
}

const char *build_dir_original(struct arena *arena, const struct build_dir *build_dir,
                               const char *path) {
    const char *inside = path_relative(build_dir->folder, path);
    return inside == path ? NULL : copies_original(arena, build_dir->plan, inside);
}
