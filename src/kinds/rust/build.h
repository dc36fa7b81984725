/* Builds Rust harnesses. libfuzzer-sys links our engine in place of its own when told to, and the
 * other libraries get it through runtime/loop.c. */
#pragma once

#include "build/kind.h"
#include "kinds/rust/frameworks.h"

/* A build's `own`. */
struct rust_plan {
    struct rust_harness harness;
    struct strings flags; /* the project's; known once it is surveyed or built */
};

/* What follows `cargo rustc` to make a target's program, its features included. */
void cargo_selection(struct arena *arena, const struct build *build, struct strings *words);
/* Adds what all crates of the build need for its harness's library. */
void rust_harness_flags(struct arena *arena, const struct rust_harness *harness,
                        struct strings *flags);
