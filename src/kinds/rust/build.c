#include "kinds/rust/build.h"

#include "base/digest.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "build/cache.h"
#include "build/programs.h"
#include "build/variables.h"
#include "kinds/rust/cargo_cache.h"
#include "kinds/rust/config.h"
#include "kinds/rust/flags.h"
#include "kinds/rust/runtime/loop.h"
#include "kinds/rust/toolchain.h"
#include "os/lock.h"

#include <stdio.h>
#include <unistd.h>

enum { READ_MAX_BYTES = 1 << 26 };

/* Releases of Rust. */
enum { FIRST_TO_TAKE_ARGUMENTS_OF_MAIN = 80, FIRST_TO_KEEP_FLAGS_APART = 85 };

static const struct crate *crate_of(struct builder *builder, const struct build *build,
                                    struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *manifest = cargo_manifest(arena, build->target->place);
    const struct crate *crate = builder_recall(builder, manifest);
    if (crate)
        return crate;
    struct crate *read = arena_take(arena, sizeof *read);
    if (!crate_read(arena, manifest, build->compiler->name, read, error))
        return NULL;
    builder_remember(builder, manifest, read);
    return read;
}

static bool refuse_binary(struct arena *arena, const struct crate *crate,
                          const struct target *target, struct error *error) {
    struct rust_harnesses all = harnesses_of_crate(arena, crate);
    struct strings names = {0};
    FOR_EACH(harness, all)
        strings_add(arena, &names, harness->binary);
    FOR_EACH(unit, *crate)
        if (unit->kind == UNIT_PROGRAM)
            strings_add_once(arena, &names, unit->name);
    error_usage(error, "%s has no binary '%s'", cargo_manifest(arena, target->place),
                target_binary(target));
    return names.count && error_suggest(error, target_binary(target), names.items);
}

static bool choose_harness(struct builder *builder, struct build *build, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct target *target = build_amend(builder, build);
    const struct crate *crate = crate_of(builder, build, error);
    const struct rust_keys *given = target->own;
    struct rust_keys *keys = arena_take(arena, sizeof *keys);
    struct rust_plan *plan = arena_take(arena, sizeof *plan);
    struct strings crashes = {0};
    if (!crate)
        return false;
    plan->harness = harness_named(arena, crate, target_binary(target));
    if (!plan->harness.unit)
        return refuse_binary(arena, crate, target, error);
    if (plan->harness.test && rust_release(build->compiler) < FIRST_TO_TAKE_ARGUMENTS_OF_MAIN)
        return error_refuse(error, "name a later one under `toolchain`",
                            "a test of bolero needs Rust 1.%d, and this is %s",
                            FIRST_TO_TAKE_ARGUMENTS_OF_MAIN, build->compiler->version);
    strings_extend(arena, &keys->features, given->features);
    harness_add_features(arena, crate, &plan->harness, &keys->features);
    keys->default_features = given->default_features;
    target->own = keys;
    strings_add(arena, &crashes, path_absolute(arena, rust_artifact_folder(arena, target)));
    harness_add_folders(arena, crate, &plan->harness, &build->corpus, &crashes);
    FOR_EACH(folder, crashes)
        if (path_is_folder(*folder))
            strings_add(arena, &target->seeds, *folder);
    strings_add(arena, &build->sources,
                path_relative(builder->project->root, plan->harness.source));
    if (plan->harness.framework->has_own_loop)
        build->possible &= ~ENGINE_BIT(ENGINE_LIBFUZZER);
    if (build->wanted & ~build->possible & ENGINE_BIT(ENGINE_LIBFUZZER))
        build->engine_reason =
            arena_printf(arena, "it is written for %s", plan->harness.framework->package);
    build->own = plan;
    return true;
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const struct target *target = build->target;
    const char *folder = path_folder(arena, cargo_manifest(arena, target->place));
    bool wanted = target->sanitizers & SANITIZE_ADDRESS;
    const char *key =
        arena_printf(arena, "rust %s %s %d", folder, or_empty(target->toolchain), wanted);
    const struct compiler *rust = builder_recall(builder, key);
    struct error error;
    if (!rust && !(rust = rust_find(&builder->toolchain, folder, target->toolchain, wanted,
                                    &build->blocker)))
        return;
    builder_remember(builder, key, rust);
    build->compiler = rust;
    build_amend(builder, build)->sanitizers =
        wanted && rust_has_sanitizers(rust) ? SANITIZE_ADDRESS : 0;
    if (wanted && !rust_has_sanitizers(rust))
        build->note = "without AddressSanitizer, which needs nightly Rust; debug assertions and "
                      "overflow checks are on";
    /* The engine prints the stack, in a tenth of the time. */
    build_set_variable(builder, build, "RUST_BACKTRACE=0");
    if (!choose_harness(builder, build, &error))
        build->blocker = blocker_of_error(arena, &error, false);
}

static const char *crate_folder(struct arena *arena, const struct target *target) {
    return path_folder(arena, path_absolute(arena, cargo_manifest(arena, target->place)));
}

static bool survey(struct builder *builder, struct build *build, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct rust_plan *plan = arena_take(arena, sizeof *plan);
    *plan = *(const struct rust_plan *)build->own;
    build->own = plan;
    return rust_project_flags(builder, build, crate_folder(arena, build->target), &plan->flags,
                              error);
}

/* The profile `bench` is `release` for tests. */
void cargo_selection(struct arena *arena, const struct build *build, struct strings *words) {
    static const char *const options[] = {[UNIT_PROGRAM] = "--bin", [UNIT_TEST] = "--test"};
    const struct rust_keys *keys = build->target->own;
    const struct rust_harness *harness = &((const struct rust_plan *)build->own)->harness;
    const struct crate_unit *unit = harness->unit;
    STRINGS_ADD(arena, words, harness->test ? "--profile=bench" : "--release",
                unit->kind == UNIT_LIBRARY
                    ? "--lib"
                    : arena_printf(arena, "%s=%s", options[unit->kind], unit->name),
                keys->default_features ? NULL : "--no-default-features");
    if (keys->features.count)
        STRINGS_PRINTF(arena, words, "--features=%s", strings_join(arena, keys->features, ","));
}

void rust_harness_flags(struct arena *arena, const struct rust_harness *harness,
                        struct strings *flags) {
    if (harness->framework->cfg)
        STRINGS_PRINTF(arena, flags, "--cfg=%s", harness->framework->cfg);
    /* For a test, cargo also links the package's programs, which lack the engine and never run. */
    if (harness->framework->has_own_loop)
        strings_add(arena, flags, "-Clink-arg=-Wl,--unresolved-symbols=ignore-all");
}

static const char *encoded_flags(struct arena *arena, const struct build *build,
                                 const struct variant *variant) {
    const struct rust_plan *plan = build->own;
    struct strings flags = {0};
    rust_code_flags(arena, variant, plan->flags, &flags);
    rust_harness_flags(arena, &plan->harness, &flags);
    rust_feedback_flags(arena, variant, build->compiler, &flags);
    return arena_printf(arena, "CARGO_ENCODED_RUSTFLAGS=%s", strings_join(arena, flags, "\x1f"));
}

/* cargo notices a new library only if its path changes. NULL on failure. */
static const char *place_library(struct builder *builder, const char *original,
                                 struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *path = builder_recall(builder, original);
    if (path)
        return path;
    struct bytes library = file_contents(arena, original, READ_MAX_BYTES);
    path = path_join(arena, builder_folder(builder, digest_sha1(library).hex), path_name(original));
    builder_remember(builder, original, path);
    return path_exists(path) || file_replace(path, library, error) ? path : NULL;
}

static bool add_engine(struct builder *builder, const struct framework *framework,
                       struct launch *launch, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *engine = place_library(builder, builder->toolchain.engine_library, error);
    if (!engine)
        return false;
    STRINGS_ADD(arena, &launch->environment,
                arena_printf(arena, "CUSTOM_LIBFUZZER_PATH=%s", engine),
                "CUSTOM_LIBFUZZER_STD_CXX=none");
    if (!framework->has_own_loop)
        return true;
    const char *loop = place_library(
        builder, path_join(arena, builder->toolchain.support_folder, "librust-loop.a"), error);
    if (!loop)
        return false;
    /* rustc has named the system's libraries before these, which is too early for GNU ld. */
    const char *const link[] = {(LOOP_LINK_FLAG), PANICS_LINK_FLAG, loop,      engine,  "-lm",
                                "-lpthread",      "-ldl",           "-lgcc_s", "-lgcc", "-lc"};
    strings_add(arena, &launch->argv, "--");
    for (size_t i = 0; i < LENGTH(link); i++)
        STRINGS_PRINTF(arena, &launch->argv, "-Clink-arg=%s", link[i]);
    return true;
}

/* Sets the binary from cargo's messages, adds the packages that come from no registry, and returns
 * the rest of its output. */
static struct bytes read_messages(struct arena *arena, struct build *build, struct variant *variant,
                                  struct bytes output, struct strings *local_packages) {
    const struct rust_plan *plan = build->own;
    SCOPED(buffer) rest = {0};
    for (struct bytes line; bytes_next_line(&output, &line);) {
        json_auto_t *message =
            bytes_start(line, "{") ? json_loadb(line.data, line.size, 0, NULL) : NULL;
        if (!message)
            buffer_printf(&rest, "%.*s\n", (int)line.size, line.data);
        const char *package = json_text(message, "package_id");
        if (strstr(package, "path+file:") && *json_text(message, "manifest_path")) {
            strings_add(arena, local_packages,
                        arena_copy(arena, bytes_until(bytes_of(package), " ")));
            strings_add(arena, &build->files_read,
                        arena_text(arena, json_text(message, "manifest_path")));
        }
        if (*json_text(message, "executable") &&
            json_text_is(json_object_get(message, "target"), "src_path",
                         plan->harness.unit->source)) {
            variant->binary = arena_text(arena, json_text(message, "executable"));
            build->commands_run += !json_is_true(json_object_get(message, "fresh"));
        }
    }
    return arena_bytes(arena, buffer_view(&rest));
}

/* The next build puts its program under the same name. */
static bool keep_program(struct arena *arena, struct variant *variant, const char *folder,
                         struct error *error) {
    const char *made = variant->binary, *partial = path_partial(arena, folder);
    variant->binary = arena_printf(arena, "%s/%s.%s", folder, path_name(made), variant->name);
    bool ok =
        folder_make(folder, error) &&
        (link(made, partial) == 0 || file_copy(made, partial, error)) &&
        (rename(partial, variant->binary) == 0 || error_system(error, "write", variant->binary));
    unlink(partial);
    return ok;
}

static struct launch cargo_command(struct builder *builder, const struct build *build,
                                   const char *flags, const char *folder) {
    struct arena *arena = &builder->project->arena;
    static const char *const settings[] = {"DEBUG=1", "LTO=off", "STRIP=none", "CODEGEN_UNITS=1",
                                           "SPLIT_DEBUGINFO=off"};
    struct launch launch = {.folder = crate_folder(arena, build->target)};
    /* With --target, cargo builds build scripts and macros without our flags. */
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, "rustc", "--quiet", "--color=never",
                "--message-format=json-render-diagnostics", "--target",
                rust_platform(arena, build->compiler), "--target-dir", folder,
                arena_printf(arena, "--jobs=%zu", builder->jobs));
    cargo_selection(arena, build, &launch.argv);
    STRINGS_ADD(arena, &launch.environment, flags, "CARGO_INCREMENTAL=0");
    for (size_t i = 0; i < LENGTH(settings); i++)
        STRINGS_ADD(arena, &launch.environment,
                    arena_printf(arena, "CARGO_PROFILE_RELEASE_%s", settings[i]),
                    arena_printf(arena, "CARGO_PROFILE_BENCH_%s", settings[i]));
    if (build->compiler->name)
        STRINGS_PRINTF(arena, &launch.environment, "RUSTUP_TOOLCHAIN=%s", build->compiler->name);
    return launch;
}

static void check_engine(struct build *build, const struct variant *variant) {
    enum engine linked = engine_of_program(variant->binary);
    if (linked == variant->engine)
        return;
    build->blocker = (struct blocker){
        "its program is not linked with the engine",
        "write it with libfuzzer-sys 0.4, afl, honggfuzz or bolero, and turn on the `features` "
        "that it needs for that"};
    build->try_again = variant->engine == ENGINE_NATIVE && linked == ENGINE_LIBFUZZER;
    build->possible &= ~ENGINE_BIT(ENGINE_NATIVE);
    build->engine_reason = "its libfuzzer-sys takes no other engine";
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    static const char fix[] = "fix the crate, until `cargo build` in its folder works";
    struct arena *arena = &builder->project->arena;
    if (!survey(builder, build, error))
        return false;
    if (build->blocker.reason)
        return true;
    const struct target *target = build->target;
    const struct rust_keys *keys = target->own;
    const struct rust_plan *plan = build->own;
    const char *flags = encoded_flags(arena, build, variant),
               *platform = rust_platform(arena, build->compiler);
    const char *crate =
        arena_printf(arena, "cargo %s %s %s", crate_folder(arena, target),
                     build->compiler->identity, strings_join(arena, target->env, " "));
    const char *own = builder_folder(builder, arena_printf(arena, "%s %s %s %d", crate, flags,
                                                           strings_join(arena, keys->features, ","),
                                                           keys->default_features));
    /* Where cargo keeps builds with different flags apart, they can share scripts and macros. */
    bool shares = rust_release(build->compiler) >= FIRST_TO_KEEP_FLAGS_APART;
    const char *folder = shares ? builder_folder(builder, crate) : own;
    struct launch launch = cargo_command(builder, build, flags, folder);
    if (variant->engine == ENGINE_NATIVE &&
        !add_engine(builder, plan->harness.framework, &launch, error))
        return false;
    variables_for_build(arena, target, &launch.environment);
    struct lock lock;
    struct error locked;
    if (!lock_acquire_by(&lock, arena_printf(arena, "%s.lock", folder), builder->deadline,
                         &locked)) {
        build->blocker = blocker_of_error(arena, &locked, false);
        return true;
    }
    struct strings local_packages = {0};
    struct bytes output = bytes_of("");
    bool ok = cargo_cache_build(builder, build, launch, folder, platform, fix, &output, error);
    output = read_messages(arena, build, variant, output, &local_packages);
    ok = ok && cargo_cache_note_packages(arena, folder, local_packages, error);
    if (variant->binary)
        depends_parse(
            arena,
            file_contents(arena, arena_printf(arena, "%s.d", variant->binary), READ_MAX_BYTES),
            &build->files_read);
    ok = ok && (!variant->binary || keep_program(arena, variant, own, error));
    lock_close(&lock);
    if (build->blocker.output || (!build->blocker.reason && !variant->binary))
        build->blocker =
            blocker_of_output(arena, output, build->blocker.fix ? build->blocker.fix : fix);
    else if (!build->blocker.reason)
        check_engine(build, variant);
    return ok;
}

const struct kind_building rust_building = {
    ENGINE_BIT(ENGINE_NATIVE) | ENGINE_BIT(ENGINE_LIBFUZZER) | ENGINE_BIT(ENGINE_BLIND),
    .prepare = prepare, .make_one = make_one, .survey = survey, .report_tools = rust_report_tools};
