/* The tools of Rust, Go and Python that this machine has. */
#ifndef FUZZGATE_BUILD_LANGUAGES_H
#define FUZZGATE_BUILD_LANGUAGES_H

#include "build/build.h"

/* Each returns NULL, with an obstacle, if there is none. `wish` is a target's `toolchain` or NULL.
 */

/* Its name is the toolchain's for rustup, or NULL for the folder's own. With `sanitized`, an
 * installed nightly is taken before that. */
const struct compiler *rust_find(struct toolchain *toolchain, const char *folder, const char *wish,
                                 bool sanitized, struct obstacle *obstacle);
bool rust_has_sanitizers(const struct compiler *rust);
/* The flags that decide how the code behaves, which a build without fuzzgate needs too. */
void rust_code_flags(struct arena *arena, const struct variant *variant, struct strings *flags);
/* What follows `cargo build` to make a target's program, its features included. */
void cargo_selection(struct arena *arena, const struct target *target, struct strings *words);

const struct compiler *go_find(struct toolchain *toolchain, const char *wish,
                               struct obstacle *obstacle);

/* One that can import Atheris. */
const struct compiler *python_find(struct toolchain *toolchain, const char *wish,
                                   struct obstacle *obstacle);

#endif
