/* Guesses from a project's files how its HTTP server is started. */
#pragma once

#include "base/memory.h"

struct server_command {
    struct strings words;    /* none if nothing was found */
    struct strings compile;  /* may be empty */
    const char *python_path; /* may be NULL */
};

/* Files under `folder` come first, and of those the shallowest. */
struct server_command server_command_guess(struct arena *arena, struct strings files,
                                           const char *folder);
