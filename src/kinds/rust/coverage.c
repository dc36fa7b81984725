#include "coverage/kind_measuring.h"

#include "base/files.h"
#include "base/text.h"
#include "build/build.h"

static enum relevance relevance(struct arena *arena, const struct build *build,
                                struct changed_input file) {
    static const char *const read_by_cargo[] = {
        "Cargo.toml",     "Cargo.lock",          "config.toml", "config",
        "rust-toolchain", "rust-toolchain.toml", "build.rs",    NULL};
    /* One build makes all the fuzzers of a crate, and so reads the other harnesses too. */
    if (text_ends(file.path, ".rs") && file_mentions(file.path, "fuzz_target!") &&
        !strings_contain(build->files_read, path_absolute(arena, file.path)))
        return RELEVANCE_NONE;
    return text_index(path_name(file.path), read_by_cargo) >= 0 ? RELEVANCE_POSSIBLE : file.usual;
}

static const char *harness_file(struct arena *arena, const struct build *build) {
    (void)arena;
    return build->sources.count ? build->sources.items[0] : NULL;
}

static const char *entry_point(struct arena *arena, const struct target *target) {
    (void)arena, (void)target;
    return "fuzz_target!";
}

const struct kind_measuring rust_measuring = {
    .how_to_instrument =
        "let the harness call the crate's own Rust code; fuzz C code with a C harness",
    .compiled_as_one = true,
    .relevance = relevance,
    .harness_file = harness_file,
    .entry_point = entry_point,
};
