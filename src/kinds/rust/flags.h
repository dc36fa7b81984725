/* The flags of rustc: the project's own, and those of each build. */
#pragma once

#include "build/kind.h"

/* Sets `flags` to those of cargo's configuration, followed by those of RUSTFLAGS. If cargo cannot
 * tell them, the build gets a blocker. */
MUST_USE bool rust_project_flags(struct builder *builder, struct build *build, const char *folder,
                                 struct strings *flags, struct error *error);

/* Leaves out what would keep a crash from being traced to its source. */
struct strings rust_usable_flags(struct arena *arena, struct strings flags);

/* The flags that decide how the code behaves, which a build without fuzzgate needs too. */
void rust_code_flags(struct arena *arena, const struct variant *variant, struct strings project,
                     struct strings *flags);
/* The flags that let the engine see it. They go last. */
void rust_feedback_flags(struct arena *arena, const struct variant *variant,
                         const struct compiler *rust, struct strings *flags);
