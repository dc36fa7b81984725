/* A compile_commands.json, which lists the compiles of a build that the user has run. */
#pragma once

#include "config/project.h"
#include "kinds/project/graph.h"

/* A database that was written in another checkout is applied to this one. */
MUST_USE bool database_read(struct project *project, const char *path, struct graph *graph,
                            struct error *error);
