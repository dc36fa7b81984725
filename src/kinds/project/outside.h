/* Finds the library on this machine that defines symbols which a project's code lacks. */
#pragma once

#include "kinds/project/planner.h"

/* Each returns the linker's words for the library that defines most of `missing`, or none. The
 * first looks among those that the build names anywhere, and the second among all that can be
 * linked. */
struct strings outside_named_library(const struct planner *planner, struct strings missing);
struct strings outside_any_library(const struct planner *planner, struct strings missing);
