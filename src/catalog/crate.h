/* What `cargo metadata` says of a crate of harnesses. */
#ifndef FUZZGATE_CATALOG_CRATE_H
#define FUZZGATE_CATALOG_CRATE_H

#include "base/error.h"

struct crate {
    const char *folder; /* absolute */
    struct crate_binary {
        const char *name, *source;
        struct strings required_features;
    } *items;
    size_t count, capacity;
};

/* `toolchain` is one of rustup's, or NULL. A manifest that cargo refuses is the user's error. */
MUST_USE bool crate_read(struct arena *arena, const char *manifest, const char *toolchain,
                         struct crate *crate, struct error *error);

#endif
