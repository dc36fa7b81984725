/* A copy of the project in the cache, for tools that build beside the sources. Each state of the
 * sources gets a copy of its own, so that no output of an earlier one is ever run. */
#pragma once

#include "build/kind.h"

/* The name of each copy's folder. */
#define PROJECT_COPY_NAME "project-copy"

struct copy_request {
    const char *key; /* stands for the tools; the target's variables count by themselves */
    /* Whether the build does without the file. */
    bool (*leaves_out)(struct arena *arena, const struct target *target, const char *path);
    /* Runs in the copy, every time, and has to skip by itself what it has done there before. */
    struct launch (*command)(struct builder *builder, const struct build *build,
                             const char *outputs);
    const char *fix; /* for a command that fails */
};

/* Makes or finds the copy, and runs the command. `*outputs` gets the folder that holds the copy,
 * where the command may keep files. A failed command leaves a blocker. */
MUST_USE bool project_copy_build(struct builder *builder, struct build *build,
                                 const struct copy_request *request, const char **outputs,
                                 struct error *error);
