/* Finds seeds that no target runs, such as those that a renamed target has left behind. */
#pragma once

#include "config/project.h"
#include "core/blocker.h"

/* Names them, in the project's arena. It has no reason if there are none. */
struct blocker seeds_find_strays(struct project *project, size_t selected_count);
