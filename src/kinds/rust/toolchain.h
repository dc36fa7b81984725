/* Finds cargo and rustc. */
#pragma once

#include "build/kind.h"

/* NULL, with a blocker, if there is none. Its name is the toolchain's for rustup, or NULL for the
 * folder's own. With `sanitized`, an installed nightly is taken before that. */
const struct compiler *rust_find(struct toolchain *toolchain, const char *folder, const char *wish,
                                 bool sanitized, struct blocker *blocker);

bool rust_has_sanitizers(const struct compiler *rust);
/* The 85 of 1.85.0. */
uint64_t rust_release(const struct compiler *rust);
/* The triple of this machine. */
const char *rust_platform(struct arena *arena, const struct compiler *rust);

void rust_report_tools(struct toolchain *toolchain, struct tool_reports *reports);
