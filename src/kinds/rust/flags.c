#include "kinds/rust/flags.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "build/variables.h"
#include "engine/protocol.h"
#include "kinds/rust/toolchain.h"

enum { FIRST_LLVM_TO_SKIP_PASSES = 22 };

/* cargo drops the flags of its configuration once a variable sets any, and which of its tables
 * apply takes all of cargo to decide. So it is asked: it tells a build script the result. */
static const char *const question[][2] = {
    {"Cargo.toml", "[package]\nname = \"flags\"\nversion = \"0.0.0\"\n"
                   "[lib]\npath = \"lib.rs\"\n[workspace]\n"},
    {"lib.rs", "//! Nothing.\n"},
    {"build.rs", "fn main() {\n"
                 "    let flags = std::env::var(\"CARGO_ENCODED_RUSTFLAGS\").unwrap_or_default();\n"
                 "    println!(\"cargo:rustc-env=FLAGS={}\", flags);\n"
                 "}\n"},
};

static const char *const flag_variables[] = {"CARGO_ENCODED_RUSTFLAGS=", "RUSTFLAGS="};

static void add_config_file(struct arena *arena, const char *folder, struct strings *files) {
    const char *old = path_join(arena, folder, ".cargo/config"),
               *file = path_exists(old) ? old : arena_printf(arena, "%s.toml", old);
    if (path_exists(file))
        strings_add(arena, files, file);
}

/* A base commit's checkout mostly lies inside the working tree, whose configuration is the one that
 * the change has made. So cargo starts outside both, and is given the files that count. */
static void add_base_config(struct arena *arena, const char *cache, struct launch *launch) {
    struct strings files = {0};
    size_t of_checkout = 0;
    bool left_tree = false;
    for (const char *folder = launch->folder; folder[1]; folder = path_folder(arena, folder)) {
        add_config_file(arena, folder, &files);
        if (path_is_within(cache, folder)) {
            of_checkout = files.count;
        } else if (!left_tree && path_exists(path_join(arena, folder, ".git"))) {
            files.count = of_checkout;
            left_tree = true;
        }
    }
    const char *home = environment_value(launch->environment, "CARGO_HOME");
    if (!home)
        home = path_join(arena, or_empty(environment_value(launch->environment, "HOME")), ".cargo");
    while (files.count--)
        if (!path_is_within(home, files.items[files.count]))
            STRINGS_ADD(arena, &launch->argv, "--config", files.items[files.count]);
    launch->folder = "/";
}

static bool read_answer(struct arena *arena, struct bytes output, struct strings *flags) {
    for (struct bytes line; bytes_next_line(&output, &line);) {
        json_auto_t *message = json_loadb(line.data, line.size, 0, NULL);
        const char *answer = json_string_value(
            json_array_get(json_array_get(json_object_get(message, "env"), 0), 1));
        if (answer) {
            *flags = bytes_split(arena, bytes_of(answer), "\x1f");
            return true;
        }
    }
    return false;
}

static bool ask_cargo(struct builder *builder, struct build *build, const char *folder,
                      struct strings variables, struct strings *flags, struct error *error) {
    static const char fix[] = "fix cargo's configuration, until `cargo check` in the crate works";
    struct arena *arena = &builder->project->arena;
    const char *crate = builder_folder(builder, "rust flags");
    struct launch launch = {.environment = variables, .folder = folder};
    for (size_t i = 0; i < LENGTH(question); i++) {
        const char *path = path_join(arena, crate, question[i][0]);
        if (!path_exists(path) && !file_replace(path, bytes_of(question[i][1]), error))
            return false;
    }
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, "check", "--quiet", "--color=never",
                "--message-format=json-render-diagnostics", "--manifest-path",
                path_join(arena, crate, "Cargo.toml"), "--target-dir",
                path_join(arena, crate, "out"), "--target", rust_platform(arena, build->compiler));
    if (builder->for_base)
        add_base_config(arena, builder->project->cache, &launch);
    /* The answer comes before the empty library, which a flag such as a lint may well reject. */
    if (read_answer(arena, build_run(builder, build, launch, fix), flags))
        build->blocker = (struct blocker){0};
    else if (!build->blocker.reason)
        build->blocker = (struct blocker){"cargo did not tell the flags of its configuration", fix};
    return true;
}

/* The target's `env` comes before the caller's variables, and the encoded form before the other. */
static struct strings flags_of_variables(struct arena *arena, struct strings variables) {
    FOR_EACH(variable, variables)
        for (size_t i = 0; i < LENGTH(flag_variables); i++)
            if (text_starts(*variable, flag_variables[i]))
                return bytes_split(arena, bytes_of(*variable + strlen(flag_variables[i])),
                                   i ? " \t\r\n" : "\x1f");
    return (struct strings){0};
}

bool rust_project_flags(struct builder *builder, struct build *build, const char *folder,
                        struct strings *flags, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct strings all = {0}, others = {0}, joined = {0};
    if (build->compiler->name)
        STRINGS_PRINTF(arena, &all, "RUSTUP_TOOLCHAIN=%s", build->compiler->name);
    variables_for_build(arena, build->target, &all);
    FOR_EACH(variable, all)
        if (!text_starts(*variable, flag_variables[0]) &&
            !text_starts(*variable, flag_variables[1]))
            strings_add(arena, &others, *variable);
    const char *key = arena_printf(arena, "rust flags %s %s", folder, variables_digest(others).hex);
    const struct strings *configured = builder_recall(builder, key);
    if (!configured) {
        struct strings *answer = arena_take(arena, sizeof *answer);
        if (!ask_cargo(builder, build, folder, others, answer, error))
            return false;
        if (build->blocker.reason)
            return true;
        builder_remember(builder, key, configured = answer);
    }
    strings_extend(arena, &joined, *configured);
    strings_extend(arena, &joined, flags_of_variables(arena, all));
    *flags = rust_usable_flags(arena, joined);
    return true;
}

struct strings rust_usable_flags(struct arena *arena, struct strings flags) {
    static const char *const harmful[] = {"-Cstrip=*",
                                          "-Cdebuginfo=0",
                                          "-Cdebuginfo=none",
                                          "-Csplit-debuginfo=*",
                                          "-Cforce-unwind-tables=*",
                                          "-Clink-arg=-[sS]",
                                          "-Clink-args=-[sS]",
                                          "-Clink-arg=-Wl,-[sS]",
                                          "-Clink-args=-Wl,-[sS]",
                                          "-Clink-arg=-Wl,--strip-*",
                                          "-Ctarget-feature=+crt-static",
                                          "--remap-path-prefix*",
                                          NULL};
    struct strings usable = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        bool is_codegen = strcmp(flag, "-C") == 0 || strcmp(flag, "--codegen") == 0;
        if (is_codegen && i + 1 < flags.count)
            flag = arena_printf(arena, "-C%s", flags.items[++i]);
        i += strcmp(flag, "--remap-path-prefix") == 0;
        if (!text_matches(flag, harmful))
            strings_add(arena, &usable, flag);
    }
    return usable;
}

void rust_code_flags(struct arena *arena, const struct variant *variant, struct strings project,
                     struct strings *flags) {
    strings_extend(arena, flags, project);
    /* rustc takes the last value of a flag, so the project's flags cannot turn these off. */
    STRINGS_ADD(arena, flags, "--cfg=fuzzing", "-Cdebug-assertions", "-Coverflow-checks",
                "-Cllvm-args=-enable-tail-merge=false");
    if (variant->engine == ENGINE_NATIVE)
        strings_add(arena, flags, "--cfg=fuzzgate");
    if (variant->sanitizers)
        STRINGS_ADD(arena, flags, "-Zsanitizer=address", "-Cforce-frame-pointers");
}

void rust_feedback_flags(struct arena *arena, const struct variant *variant,
                         const struct compiler *rust, struct strings *flags) {
    STRINGS_ADD(arena, flags, "-Cpasses=sancov-module", "-Cllvm-args=-sanitizer-coverage-level=3",
                "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
                "-Cllvm-args=-simplifycfg-branch-fold-threshold=0");
    /* A harness that ends in a call would have no frame. */
    if (variant->roles != ROLE_EXPLORE &&
        bytes_number(bytes_after(bytes_of(rust->identity), "LLVM version: "), 10) >=
            FIRST_LLVM_TO_SKIP_PASSES)
        strings_add(arena, flags, "-Cllvm-args=-opt-disable=tailcallelim");
    if (variant->engine == ENGINE_LIBFUZZER)
        strings_add(arena, flags, "-Cllvm-args=-sanitizer-coverage-pc-table");
    if (variant->engine == ENGINE_LIBFUZZER || variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, flags, "-Cllvm-args=-sanitizer-coverage-trace-compares",
                    "-Cllvm-args=-max-loads-per-memcmp=0");
    if (variant->roles & ROLE_SOLVE)
        STRINGS_ADD(arena, flags, "-Cllvm-args=-sanitizer-coverage-trace-divs",
                    "-Cllvm-args=-sanitizer-coverage-trace-geps",
                    variant->sanitizers ? NULL : "-Clink-arg=" WRAP_COMPARES);
    if (variant->for_coverage)
        STRINGS_ADD(arena, flags, "-Copt-level=0", "-Clink-dead-code",
                    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
                    "-Cllvm-args=-min-jump-table-entries=1000000");
}
