/* Keeps cargo's folder of outputs current. cargo goes by times of modification, and knows only the
 * files that build scripts and macros tell it about. */
#pragma once

#include "build/kind.h"

/* Removes from `folder` what cargo could wrongly take for current, and runs `launch`, which is
 * `cargo build` for `platform`. The caller holds the folder's lock. */
MUST_USE bool cargo_cache_build(struct builder *builder, struct build *build, struct launch launch,
                                const char *folder, const char *platform, const char *fix,
                                struct bytes *output, struct error *error);

/* Notes packages in `folder` that come from no registry. */
MUST_USE bool cargo_cache_note_packages(struct arena *arena, const char *folder,
                                        struct strings packages, struct error *error);
