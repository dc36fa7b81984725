/* What `cargo metadata` says of a crate of harnesses. */
#pragma once

#include "base/error.h"

enum unit_kind { UNIT_LIBRARY, UNIT_PROGRAM, UNIT_TEST };

struct crate {
    const char *folder; /* absolute */
    const char *name;   /* of its package; NULL for the manifest of a workspace alone */
    /* What cargo calls a target: one run of rustc. */
    struct crate_unit {
        enum unit_kind kind;
        const char *name, *source;
        struct strings required_features;
    } *items;
    size_t count, capacity;
    struct {
        struct crate_dependency {
            const char *name;
            struct strings features; /* of this crate, which turn it on; none if it is always on */
        } *items;
        size_t count, capacity;
    } dependencies;
};

/* `toolchain` is one of rustup's, or NULL. A manifest that cargo refuses is the user's error. */
MUST_USE bool crate_read(struct arena *arena, const char *manifest, const char *toolchain,
                         struct crate *crate, struct error *error);

/* NULL if the crate does not depend on that package. */
const struct crate_dependency *crate_dependency(const struct crate *crate, const char *name);

/* The Cargo.toml that a value of `cargo` stands for. */
const char *cargo_manifest(struct arena *arena, const char *cargo);

/* Adds what rustup and cargo need of our environment. `toolchain` may be NULL. */
void rust_variables(struct arena *arena, const char *toolchain, struct strings *variables);
