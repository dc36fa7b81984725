#include "kinds/rust/config.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "kinds/rust/drafting.h"
#include "kinds/rust/frameworks.h"
#include "os/git.h"

static bool check_place(struct arena *arena, const struct target *target, struct error *error) {
    return target_need_path(target, cargo_manifest(arena, target->place), error);
}

const char *rust_artifact_folder(struct arena *arena, const struct target *target) {
    return arena_printf(arena, "%s/artifacts/%s",
                        path_folder(arena, cargo_manifest(arena, target->place)),
                        target_binary(target));
}

static bool crate_has_binary(struct arena *arena, const char *manifest, const char *name) {
    const char *own = arena_printf(arena, "%s/src/bin/%s", path_folder(arena, manifest), name);
    return file_mentions(manifest, arena_printf(arena, "\"%s\"", name)) ||
           file_mentions(manifest, arena_printf(arena, "'%s'", name)) || path_exists(own) ||
           path_exists(arena_printf(arena, "%s.rs", own));
}

/* cargo-fuzz fills these folders as it runs, so only files that git tracks are meant as seeds. */
static void add_orphaned_seeds(struct arena *arena, const char *place, struct strings *places) {
    struct strings folders = {0};
    struct error ignored;
    const char *manifest = cargo_manifest(arena, place), *crate = path_folder(arena, manifest);
    pattern_expand(arena, path_join(arena, crate, "corpus/*"), &folders);
    pattern_expand(arena, path_join(arena, crate, "artifacts/*"), &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct bytes tracked;
        if (path_is_folder(folders.items[i]) &&
            !crate_has_binary(arena, manifest, path_name(folders.items[i])) &&
            GIT(arena, NULL, &tracked, &ignored, "ls-files", "-z", "--", folders.items[i]))
            strings_extend(arena, places, bytes_split(arena, tracked, ""));
    }
}

static void compare(struct comparison *c) {
    const struct rust_keys *before = c->before->own, *after = c->after->own;
    note_replaced_place(c);
    note_removed(c, "features", before->features, after->features);
    if (before->default_features && !after->default_features)
        NOTE_LOSS(c, "sets `default_features: false`");
}

static const char rust_text[] = "#![no_main]\n\n"
                                "libfuzzer_sys::fuzz_target!(|data: &[u8]| {\n"
                                "    // Pass the input to the code under test, as in parse(data).\n"
                                "    let _ = data;\n"
                                "});\n";

/* A test's target is named after its function alone. */
static void add_harness(struct search *search, const char *place,
                        const struct rust_harness *harness) {
    struct arena *arena = search->arena;
    const char *file = path_relative(search->project->root, harness->source);
    search_add(search,
               (struct harness){.name = bytes_after_last(bytes_of(harness->binary), "::").data,
                                .label = harness->test
                                             ? arena_printf(arena, "%s of %s", harness->test, file)
                                             : file,
                                .place = place,
                                .binary = harness->binary});
}

static void examine_file(struct search *search, const char *path) {
    struct arena *arena = search->arena;
    struct crate crate;
    struct error error;
    if (strcmp(path_name(path), "Cargo.toml") != 0 || !manifest_may_fuzz(path))
        return;
    if (!crate_read(arena, path, NULL, &crate, &error))
        strings_add(
            arena, &search->found.warnings,
            arena_printf(arena, "the harnesses of %s are left out: %s", path, error.message));
    struct rust_harnesses all = harnesses_of_crate(arena, &crate);
    FOR_EACH(harness, all)
        add_harness(search, path_folder(arena, path), harness);
}

static bool covers(struct arena *arena, const struct target *target, const char *place) {
    return strcmp(path_absolute(arena, cargo_manifest(arena, target->place)),
                  path_absolute(arena, cargo_manifest(arena, place))) == 0;
}

static size_t language_score(struct strings files) {
    (void)files;
    return path_exists("Cargo.toml") ? SIZE_MAX : 0;
}

static bool scaffold(struct search *search, struct error *error) {
    struct arena *arena = search->arena;
    struct crate crate;
    bool is_read = crate_read(arena, "Cargo.toml", NULL, &crate, &(struct error){0});
    struct draft_manifest manifest =
        rust_fuzz_manifest(arena, "fuzz", is_read ? crate.name : NULL, "first");
    search_add(search, (struct harness){.place = "fuzz", .binary = "first"});
    return scaffold_file(search, manifest.path,
                         arena_printf(arena, "%s%s", manifest.start, manifest.entry), error) &&
           scaffold_file(search, "fuzz/fuzz_targets/first.rs", rust_text, error);
}

static const struct kind_discovery rust_discovery = {
    examine_file, .covers = covers, .language_score = language_score, .scaffold = scaffold,
    .drafting = &rust_drafting};

const struct kind_setup rust_setup = {
    .key = PLACE_KEY("cargo"),
    .keys =
        (const struct key[]){KEY(target, binary, KEY_TEXT), KEY(target, toolchain, KEY_TEXT), {0}},
    .own_keys = (const struct key[]){KEY(rust_keys, features, KEY_WORDS),
                                     KEY(rust_keys, default_features, KEY_FLAG),
                                     {0}},
    .own_defaults = OWN_DEFAULTS(rust_keys, .default_features = true),
    .code_endings = (const char *const[]){".rs", NULL},
    .build_files = (const char *const[]){"Cargo.toml", NULL},
    .builds_program = true,
    .discovery = &rust_discovery,
    .check_place = check_place,
    .artifact_folder = rust_artifact_folder,
    .add_orphaned_seeds = add_orphaned_seeds,
    .compare = compare,
    .identity = identity_of_binary,
};
