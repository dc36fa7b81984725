/* Tells from a tool's output what a project's build lacks, and how to supply it. */
#pragma once

#include "base/memory.h"
#include "core/blocker.h"

/* The header that a compiler did not find, or NULL. */
const char *diagnose_header(struct arena *arena, struct bytes output);

/* The tool, package, library or header that the output says is missing. No reason if there is none.
 */
struct blocker diagnose_dependency(struct arena *arena, struct bytes output);

/* A `failure_explainer`. */
struct blocker diagnose_step(struct arena *arena, struct bytes output, bool is_link);

struct blocker diagnose_symbols(struct arena *arena, struct strings missing, struct bytes output);
