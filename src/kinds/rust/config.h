/* The key `cargo`: a harness of a crate. */
#pragma once

#include "config/target.h"

/* A target's `own`. */
struct rust_keys {
    struct strings features;
    bool default_features;
};

/* Where cargo-fuzz keeps the inputs that crashed. */
const char *rust_artifact_folder(struct arena *arena, const struct target *target);
