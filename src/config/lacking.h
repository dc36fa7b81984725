/* Matches the harnesses that a project has with the targets of its configuration. */
#pragma once

#include "config/discover.h"

/* Those that no target of the configuration stands for. */
struct harnesses harnesses_lacking(struct project *project, struct strings files);
