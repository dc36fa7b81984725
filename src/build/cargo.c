/* cargo-fuzz crates. libfuzzer-sys links our engine in the place of its own when it is told to. */
#include "build/kind.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "build/languages.h"
#include "catalog/crate.h"
#include "engine/protocol.h"

#include <stdio.h>
#include <stdlib.h>

enum { LIBRARY_MAX_BYTES = 1 << 26, FIRST_TO_KEEP_FLAGS_APART = 85 };

static void add_variables(struct arena *arena, const char *toolchain, struct strings *variables) {
    if (toolchain)
        strings_add(arena, variables, arena_printf(arena, "RUSTUP_TOOLCHAIN=%s", toolchain));
    environment_inherit(arena, variables);
}

/* The identity is all that `rustc -vV` says. */
static const struct compiler *examine(struct toolchain *toolchain, const char *folder,
                                      const char *name) {
    struct arena *arena = toolchain->arena;
    struct compiler *rust = toolchain_program(toolchain, "cargo");
    struct launch launch = {.folder = folder};
    STRINGS_ADD(arena, &launch.argv, "rustc", "-vV");
    add_variables(arena, name, &launch.environment);
    if (!rust || !(rust->identity = command_output(arena, launch)))
        return NULL;
    rust->name = name;
    rust->version = arena_copy(arena, bytes_trim(bytes_until(bytes_of(rust->identity), "(\n")));
    return rust;
}

bool rust_has_sanitizers(const struct compiler *rust) {
    return strstr(rust->version, "-nightly") || strstr(rust->version, "-dev");
}

/* Only one that is installed: naming another would make rustup download it. */
static const char *installed_nightly(struct arena *arena) {
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, "rustup", "toolchain", "list");
    const char *list = command_output(arena, launch), *newest = NULL;
    for (struct bytes rest = bytes_of(list ? list : ""), line; bytes_next_line(&rest, &line);) {
        const char *name = arena_copy(arena, bytes_until(line, " "));
        if (text_starts(name, "nightly") && (!newest || strcmp(name, newest) > 0))
            newest = name;
    }
    return newest;
}

const struct compiler *rust_find(struct toolchain *toolchain, const char *folder, const char *wish,
                                 bool sanitized, struct obstacle *obstacle) {
    const struct compiler *rust = examine(toolchain, folder, wish), *nightly = NULL;
    if (!rust) {
        *obstacle = (struct obstacle){
            wish ? arena_printf(toolchain->arena, "the Rust toolchain '%s' is not installed", wish)
                 : "cargo and rustc are not installed",
            "install Rust with rustup, and put it on PATH", NULL, true};
        return NULL;
    }
    const char *name =
        sanitized && !wish && !getenv("RUSTUP_TOOLCHAIN") && !rust_has_sanitizers(rust)
            ? installed_nightly(toolchain->arena)
            : NULL;
    return name && (nightly = examine(toolchain, folder, name)) ? nightly : rust;
}

static bool choose_binary(struct builder *builder, struct build *build, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct target *target = build_amend(builder, build);
    const char *manifest = cargo_manifest(arena, target->cargo);
    const struct crate *crate = builder_recall(builder, manifest);
    struct strings names = {0}, features = {0};
    if (!crate) {
        struct crate *read = arena_take(arena, sizeof *read);
        if (!crate_read(arena, manifest, build->compiler->name, read, error))
            return false;
        builder_remember(builder, manifest, crate = read);
    }
    for (const struct crate_binary *one = crate->items; one < LIST_END(crate); one++) {
        strings_add(arena, &names, one->name);
        if (strcmp(one->name, target_binary(target)) != 0)
            continue;
        strings_extend(arena, &features, target->features);
        strings_extend(arena, &features, one->required_features);
        target->features = features;
        const char *artifacts = arena_printf(arena, "%s/artifacts/%s", crate->folder, one->name);
        if (path_is_folder(artifacts))
            strings_add(arena, &target->seeds, artifacts);
        strings_add(arena, &build->corpus,
                    arena_printf(arena, "%s/corpus/%s", crate->folder, one->name));
        strings_add(arena, &build->sources, path_relative(builder->project->root, one->source));
        return true;
    }
    error_usage(error, "%s has no binary '%s'", manifest, target_binary(target));
    return names.count && error_suggest(error, target_binary(target), names.items);
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const struct target *target = build->target;
    const char *folder = path_folder(arena, cargo_manifest(arena, target->cargo));
    bool wanted = target->sanitizers & SANITIZE_ADDRESS;
    const char *key = arena_printf(arena, "rust %s %s %d", folder,
                                   target->toolchain ? target->toolchain : "", wanted);
    const struct compiler *rust = builder_recall(builder, key);
    struct error error;
    if (!rust && !(rust = rust_find(&builder->toolchain, folder, target->toolchain, wanted,
                                    &build->obstacle)))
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
    if (!choose_binary(builder, build, &error))
        build->obstacle = obstacle_of_error(arena, &error, false);
}

void rust_code_flags(struct arena *arena, const struct variant *variant, struct strings *flags) {
    STRINGS_ADD(arena, flags, "--cfg=fuzzing", "-Cdebug-assertions", "-Coverflow-checks",
                "-Cllvm-args=-enable-tail-merge=false");
    if (variant->engine == ENGINE_NATIVE)
        strings_add(arena, flags, "--cfg=fuzzgate");
    if (variant->sanitizers)
        STRINGS_ADD(arena, flags, "-Zsanitizer=address", "-Cforce-frame-pointers");
}

void cargo_selection(struct arena *arena, const struct target *target, struct strings *words) {
    STRINGS_ADD(arena, words, "--release", arena_printf(arena, "--bin=%s", target_binary(target)),
                target->default_features ? NULL : "--no-default-features");
    if (target->features.count)
        strings_add(
            arena, words,
            arena_printf(arena, "--features=%s", strings_join(arena, target->features, ",")));
}

static const char *encoded_flags(struct arena *arena, const struct build *build,
                                 const struct variant *variant) {
    const char *own = environment_value(build->target->env, "RUSTFLAGS");
    struct strings flags = {0};
    rust_code_flags(arena, variant, &flags);
    STRINGS_ADD(arena, &flags, "-Cpasses=sancov-module", "-Cllvm-args=-sanitizer-coverage-level=3",
                "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
                "-Cllvm-args=-simplifycfg-branch-fold-threshold=0");
    if (variant->engine == ENGINE_LIBFUZZER)
        strings_add(arena, &flags, "-Cllvm-args=-sanitizer-coverage-pc-table");
    if (variant->engine == ENGINE_LIBFUZZER || variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, &flags, "-Cllvm-args=-sanitizer-coverage-trace-compares",
                    "-Cllvm-args=-max-loads-per-memcmp=0");
    if (variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, &flags, "-Cllvm-args=-sanitizer-coverage-trace-divs",
                    "-Cllvm-args=-sanitizer-coverage-trace-geps",
                    variant->sanitizers ? NULL : "-Clink-arg=" WRAP_COMPARES);
    if (variant->for_coverage)
        STRINGS_ADD(arena, &flags, "-Copt-level=0", "-Clink-dead-code",
                    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
                    "-Cllvm-args=-min-jump-table-entries=1000000");
    own = own ? own : getenv("RUSTFLAGS");
    for (struct bytes rest = bytes_trim(bytes_of(own ? own : "")); rest.size;
         rest = bytes_trim(bytes_after(rest, " ")))
        strings_add(arena, &flags, arena_copy(arena, bytes_until(rest, " ")));
    return arena_printf(arena, "CARGO_ENCODED_RUSTFLAGS=%s", strings_join(arena, flags, "\x1f"));
}

/* cargo puts a copy of the engine into its own files, and sees a new one only by a new path. */
static bool place_engine(struct builder *builder, const char **path, struct error *error) {
    struct arena *arena = &builder->project->arena;
    if ((*path = builder_recall(builder, "engine")))
        return true;
    struct bytes library =
        file_contents(arena, builder->toolchain.engine_library, LIBRARY_MAX_BYTES);
    *path = path_join(arena, builder_folder(builder, digest_sha1(library).hex), "libfuzzgate.a");
    builder_remember(builder, "engine", *path);
    return path_exists(*path) || file_replace(*path, library, error);
}

/* Sets the binary from cargo's messages, and returns the rest of its output. */
static struct bytes read_messages(struct arena *arena, struct build *build, struct variant *variant,
                                  struct bytes output) {
    struct buffer rest = {0};
    for (struct bytes line; bytes_next_line(&output, &line);) {
        json_t *message = bytes_start(line, "{") ? json_loadb(line.data, line.size, 0, NULL) : NULL;
        if (!message)
            buffer_printf(&rest, "%.*s\n", (int)line.size, line.data);
        if (*json_text(message, "executable")) {
            variant->binary = arena_printf(arena, "%s", json_text(message, "executable"));
            build->commands_run += !json_is_true(json_object_get(message, "fresh"));
        }
        json_decref(message);
    }
    output = (struct bytes){arena_copy(arena, buffer_view(&rest)), rest.size};
    buffer_release(&rest);
    return output;
}

/* The next build puts its program under the same name. */
static bool set_aside(struct arena *arena, struct variant *variant, const char *folder,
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

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    static const char fix[] = "mend the crate, until `cargo build` in its folder works";
    struct arena *arena = &builder->project->arena;
    const struct target *target = build->target;
    const char *flags = encoded_flags(arena, build, variant), *engine;
    struct launch launch = {
        .folder = path_folder(arena, path_absolute(arena, cargo_manifest(arena, target->cargo)))};
    const char *crate =
        arena_printf(arena, "cargo %s %s", launch.folder, build->compiler->identity);
    const char *own =
        builder_folder(builder, arena_printf(arena, "%s %s %s %d", crate, flags,
                                             strings_join(arena, target->features, ","),
                                             target->default_features));
    /* Where cargo keeps builds with different flags apart, they can share scripts and macros. */
    bool shares = bytes_number(bytes_after(bytes_of(build->compiler->version), "."), 10) >=
                  FIRST_TO_KEEP_FLAGS_APART;
    const char *folder = shares ? builder_folder(builder, crate) : own;
    const char *host = arena_copy(
        arena, bytes_until(bytes_after(bytes_of(build->compiler->identity), "host: "), "\n"));
    /* With a named platform, build scripts and macros are left without our flags. */
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, "build", "--quiet", "--color=never",
                "--message-format=json-render-diagnostics", "--target", host, "--target-dir",
                folder, arena_printf(arena, "--jobs=%zu", builder->jobs));
    cargo_selection(arena, target, &launch.argv);
    STRINGS_ADD(arena, &launch.environment, flags, "CARGO_PROFILE_RELEASE_DEBUG=1",
                "CARGO_PROFILE_RELEASE_LTO=off", "CARGO_PROFILE_RELEASE_STRIP=none",
                "CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1",
                "CARGO_PROFILE_RELEASE_SPLIT_DEBUGINFO=off", "CARGO_INCREMENTAL=0");
    if (variant->engine == ENGINE_NATIVE) {
        if (!place_engine(builder, &engine, error))
            return false;
        STRINGS_ADD(arena, &launch.environment,
                    arena_printf(arena, "CUSTOM_LIBFUZZER_PATH=%s", engine),
                    "CUSTOM_LIBFUZZER_STD_CXX=none");
    }
    strings_extend(arena, &launch.environment, target->env);
    add_variables(arena, build->compiler->name, &launch.environment);
    int lock = lock_take(arena_printf(arena, "%s.lock", folder), builder->deadline);
    struct bytes output =
        read_messages(arena, build, variant, build_run(builder, build, launch, fix));
    bool ok = !variant->binary || set_aside(arena, variant, own, error);
    lock_release(lock);
    if (build->obstacle.output || (!build->obstacle.reason && !variant->binary))
        build->obstacle = obstacle_of_output(arena, output, fix);
    else if (!build->obstacle.reason && engine_of_program(variant->binary) != variant->engine) {
        build->obstacle = (struct obstacle){"its program is not linked with the engine",
                                            "write it with fuzz_target! of libfuzzer-sys 0.4"};
        build->try_again = variant->engine == ENGINE_NATIVE &&
                           engine_of_program(variant->binary) == ENGINE_LIBFUZZER;
        build->possible &= ~ENGINE_BIT(ENGINE_NATIVE);
        build->engine_reason = "its libfuzzer-sys takes no other engine";
    }
    return ok;
}

const struct build_kind cargo_kind = {ENGINE_BIT(ENGINE_NATIVE) | ENGINE_BIT(ENGINE_LIBFUZZER) |
                                          ENGINE_BIT(ENGINE_BLIND),
                                      .prepare = prepare, .make_one = make_one};
