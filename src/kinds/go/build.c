/* Go's fuzz tests. Each package's tests become one program, which Go's own cache keeps current. */
#include "build/kind.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/engines.h"
#include "build/tool_cache.h"
#include "kinds/go/overlay.h"
#include "kinds/go/seeds.h"
#include "kinds/go/tools.h"

#include <fcntl.h>
#include <unistd.h>

enum { GENERATION_MAX_BYTES = 16, FIRST_PAGE_BYTES = 4096, LIBRARY_MAX_BYTES = 1 << 28 };

/* The edges of these depend on the scheduler, the clock, a random seed or a cache, or only say how
 * a message was formatted or a sum was computed. */
static const char *const uninstrumented[] = {"runtime/...",
                                             "internal/...",
                                             "sync/...",
                                             "testing/...",
                                             "context",
                                             "reflect",
                                             "syscall",
                                             "time",
                                             "os/...",
                                             "net",
                                             "fmt",
                                             "log/...",
                                             "flag",
                                             "sort",
                                             "slices",
                                             "unique",
                                             "weak",
                                             "iter",
                                             "math/rand/...",
                                             "hash/...",
                                             "crypto/internal/...",
                                             "vendor/golang.org/x/sys/..."};

static void leave_to_go(struct build *build, const char *reason) {
    build->possible = ENGINE_BIT(ENGINE_GO);
    build->engine_reason = reason;
}

static const struct go_tools *tools_for(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const struct target *target = build->target;
    const char *key =
        arena_printf(arena, "go env %s %s %s %s", or_empty(target->toolchain),
                     path_absolute(arena, target->place), strings_join(arena, target->env, " "),
                     strings_join(arena, target->pass_env, " "));
    const struct go_tools *tools = builder_recall(builder, key);
    if (!tools && (tools = go_tools_find(&builder->toolchain, target, &build->blocker)))
        builder_remember(builder, key, tools);
    return tools;
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    struct go_program *program = arena_take(arena, sizeof *program);
    const char *name = target_binary(build->target);
    if (!(program->tools = tools_for(builder, build)))
        return;
    struct strings tags =
        bytes_split(arena, bytes_of(or_empty(go_tools_flag(arena, program->tools, "-tags"))), ", ");
    struct target *target = build_amend(builder, build);
    program->harness = go_harness_find(arena, target->place, name, tags);
    program->sanitizers_asked = target->sanitizers;
    build->own = program;
    build->compiler = program->tools->go;
    target->sanitizers &= SANITIZE_THREAD;
    target->leaks = false; /* a finalizer may be about to free what C has allocated */
    if (!program->harness.file)
        build->blocker = (struct blocker){
            arena_printf(arena, "%s has no test %s", target->place, name),
            "name the target after its Fuzz function, or give that under `binary`"};
    else if (program->harness.is_function)
        strings_add(arena, &build->corpus, path_join(arena, target->place, "corpus"));
    if (program->tools->no_native)
        leave_to_go(build, program->tools->no_native);
    else if (builder->for_coverage || build->wanted == ENGINE_BIT(ENGINE_GO))
        leave_to_go(build, "only Go's engine was asked for");
    else if (go_overlay_possible(program->tools) != GO_OVERLAY_NATIVE)
        leave_to_go(build,
                    arena_printf(arena, "the native engine does not fit the package testing of %s",
                                 build->compiler->version));
}

/* AddressSanitizer has nothing to check without C code, and only Go's list shows if there is any.
 */
static bool survey(struct builder *builder, struct build *build, struct error *error) {
    const struct go_program *program = go_program_of(build);
    if (program->packages)
        return true;
    if (!go_list_packages(builder, build, error))
        return false;
    if (program->packages && program->packages->uses_cgo &&
        program->sanitizers_asked & SANITIZE_ADDRESS) {
        build_amend(builder, build)->sanitizers |= SANITIZE_ADDRESS;
        engines_plan(builder, build);
    }
    return true;
}

/* Go's cache does not know the engine's library, so the linker's flags name its contents. */
static const char *link_flags(struct builder *builder, const struct go_program *program) {
    struct arena *arena = &builder->project->arena;
    const char *library = builder->toolchain.engine_library,
               *digest = builder_recall(builder, library);
    if (!digest) {
        SCOPED(arena) scratch = {0};
        digest =
            arena_text(arena, digest_sha1(file_contents(&scratch, library, LIBRARY_MAX_BYTES)).hex);
        builder_remember(builder, library, digest);
    }
    /* Only the frames of C need debug information, which takes half of the time of a link. */
    return arena_printf(arena,
                        "-ldflags=%s %s -linkmode=external \"-extldflags='%s' -lm -ldl "
                        "-Wl,--defsym=fuzzgate_library=0x%.8s\"",
                        or_empty(go_tools_flag(arena, program->tools, "-ldflags")),
                        program->packages->uses_cgo ? "" : "-w", library, digest);
}

static void add_mode_flags(struct builder *builder, const struct go_program *program,
                           const struct variant *variant, struct strings *argv) {
    struct arena *arena = &builder->project->arena;
    struct strings own = program->packages->own;
    if (variant->sanitizers)
        strings_add(arena, argv, go_sanitizer_flag(variant));
    if (variant->for_coverage) {
        STRINGS_PRINTF(arena, argv, "-coverpkg=%s",
                       own.count ? strings_join(arena, own, ",") : ".");
    } else if (variant->engine == ENGINE_GO) {
        strings_add(arena, argv, "-fuzz=.");
    } else {
        /* The last pattern that matches a package gives all its flags. */
        strings_add(arena, argv, "-gcflags=all=-d=libfuzzer");
        for (size_t i = 0; i < LENGTH(uninstrumented); i++)
            STRINGS_PRINTF(arena, argv, "-gcflags=%s=", uninstrumented[i]);
        STRINGS_ADD(arena, argv, "-gcflags=internal/strconv=-d=libfuzzer",
                    link_flags(builder, program));
    }
}

/* Go's cache does not know the headers and libraries that cgo takes from outside a package. It does
 * know cgo's flags, so a new macro there makes it compile and link again. */
static bool add_cgo_flags(struct arena *arena, const char *path, bool renew, const char *feedback,
                          struct strings *variables, struct error *error) {
    if ((renew || !path_exists(path)) &&
        !file_replace_lazily(path, bytes_of(arena_printf(arena, "%x", random_number())), error))
        return false;
    const char *generation = file_contents(arena, path, GENERATION_MAX_BYTES).data,
               *own = environment_value(*variables, "CGO_CPPFLAGS");
    environment_set(arena, variables,
                    arena_printf(arena, "CGO_CPPFLAGS=%s %s -DFUZZGATE_GENERATION=0x%s",
                                 or_empty(own), feedback, generation));
    return true;
}

static bool run_go(struct builder *builder, struct build *build, const struct variant *variant,
                   const char *folder, struct launch launch, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct go_program *program = go_program_of(build);
    const char *feedback = variant->engine != ENGINE_NATIVE ? ""
                           : strstr(program->tools->c_compiler, "clang")
                               ? "-fsanitize-coverage=inline-8bit-counters,trace-cmp"
                               : "-fsanitize-coverage=trace-pc,trace-cmp";
    struct tool_cache cache;
    struct bytes output;
    tool_cache_open(&cache, arena, folder, launch.environment);
    bool ok = (!program->packages->uses_cgo ||
               add_cgo_flags(arena, arena_printf(arena, "%s.cgo", folder),
                             cache.is_new || cache.changed.count || cache.variables_changed,
                             feedback, &launch.environment, error)) &&
              tool_cache_run(&cache, builder, build, launch, GO_BUILD_FIX, &output, error);
    tool_cache_close(&cache);
    return ok;
}

/* A program's first page has its build id. Its times change even when Go finds it up to date. */
static struct digest build_id(const char *program) {
    char page[FIRST_PAGE_BYTES];
    SCOPED_FD int fd = open(program, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, page, sizeof page);
    return digest_sha1((struct bytes){page, size > 0 ? (size_t)size : 0});
}

static enum go_overlay overlay_for(const struct build *build, const struct variant *variant) {
    if (variant->engine == ENGINE_NATIVE)
        return GO_OVERLAY_NATIVE;
    return go_overlay_possible(go_program_of(build)->tools) ? GO_OVERLAY_LISTING : GO_OVERLAY_PLAIN;
}

static bool compile(struct builder *builder, struct build *build, struct variant *variant,
                    struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct go_program *program = go_program_of(build);
    const struct target *target = build->target;
    struct launch launch;
    const char *overlay;
    if (!go_command(builder, build, "test", &launch, error))
        return false;
    const char *folder = builder_folder(
        builder, arena_printf(arena, "go %d %d %u %s %s %s %s %s %s", variant->engine,
                              variant->for_coverage, variant->sanitizers, build->compiler->version,
                              launch.folder, strings_join(arena, program->harness.tags, ","),
                              program->harness.is_function ? program->harness.file : "",
                              strings_join(arena, target->env, " "),
                              strings_join(arena, target->pass_env, " ")));
    variant->binary = path_join(arena, folder, "test");
    const char *manifest = builder_recall(builder, folder);
    if (manifest) {
        strings_add_once(arena, &build->manifests, manifest);
        return true;
    }
    if (!go_overlay_write(builder, build, overlay_for(build, variant), folder, &overlay, error))
        return false;
    STRINGS_ADD(arena, &launch.argv, "-c", "-vet=off", "-trimpath=false", "-overlay", overlay, "-o",
                variant->binary);
    add_mode_flags(builder, program, variant, &launch.argv);
    struct digest before = build_id(variant->binary);
    if (!run_go(builder, build, variant, folder, launch, error))
        return false;
    if (!build->blocker.reason && !path_exists(variant->binary))
        build->blocker = (struct blocker){"its package has no test that is built here",
                                          "check the build constraints of its file"};
    if (!build->blocker.reason) {
        build->commands_run += strcmp(before.hex, build_id(variant->binary).hex) != 0;
        builder_remember(builder, folder, build->manifests.items[build->manifests.count - 1]);
    }
    return true;
}

/* If the package itself is at fault, the build for Go's engine fails too, and says so. */
static void try_gos_engine(struct builder *builder, struct build *build) {
    if (now() >= builder->deadline || build->blocker.of_machine)
        return;
    leave_to_go(build, arena_printf(&builder->project->arena, "with the native engine %s",
                                    build->blocker.reason));
    build->try_again = true;
}

static bool make_target(struct builder *builder, struct build *build, struct error *error) {
    if (!survey(builder, build, error))
        return false;
    for (size_t slot = 0; slot < BUILD_SLOTS; slot++) {
        struct variant *variant = build_slot(build, slot);
        if (variant && !compile(builder, build, variant, error))
            return false;
        if (variant && build->blocker.reason && variant->engine == ENGINE_NATIVE)
            try_gos_engine(builder, build);
    }
    if (build->blocker.reason)
        return true;
    return overlay_for(build, build->variants) ? go_seeds_list(builder, build, error)
                                               : go_seeds_add_placeholder(builder, build, error);
}

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (!builds[i]->variants->binary && !make_target(builder, builds[i], error))
            return false;
    return true;
}

static void report_tools(struct toolchain *toolchain, struct tool_reports *reports) {
    struct arena *arena = toolchain->arena;
    struct blocker absence = {0};
    const struct go_tools *tools = go_tools_find(toolchain, NULL, &absence);
    const char *version = !tools             ? NULL
                          : tools->no_native ? arena_printf(arena, "%s, on its own engine: %s",
                                                            tools->go->version, tools->no_native)
                                             : tools->go->version;
    *LIST_PUSH(arena, reports) =
        (struct tool_report){"go", version, absence, ENGINE_GO, "it comes with Go"};
}

const struct kind_building go_building = {ENGINE_BIT(ENGINE_NATIVE) | ENGINE_BIT(ENGINE_GO),
                                          .coverage_engines = ENGINE_BIT(ENGINE_GO),
                                          .is_made_whole = true,
                                          .error_mark = ".go:",
                                          .prepare = prepare,
                                          .make_all = make_all,
                                          .survey = survey,
                                          .report_tools = report_tools};
