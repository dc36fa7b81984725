/* Watches over a tool that has a cache of its own, as cargo and go have. Neither knows all that its
 * build scripts and C compilers read, so this keeps a manifest of that across their builds. */
#pragma once

#include "build/kind.h"
#include "build/manifest.h"

struct tool_cache {
    const char *manifest, *variables_path;
    struct digest variables;
    struct strings changed; /* since the last build */
    bool variables_changed;
    bool is_new; /* nothing was built here yet */
    struct file_states states;
};

/* Finds what has changed since the last build in `folder`. `variables` are the user's. */
void tool_cache_open(struct tool_cache *cache, struct arena *arena, const char *folder,
                     struct strings variables);
void tool_cache_close(struct tool_cache *cache);

/* Runs the tool as `build_run` does, and adds what the programs that it starts have used. Call it
 * once the tool can no longer take what has changed for current. */
MUST_USE bool tool_cache_run(struct tool_cache *cache, struct builder *builder, struct build *build,
                             struct launch launch, const char *fix, struct bytes *output,
                             struct error *error);
