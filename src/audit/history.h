/* Places where the project's past suggests a defect: variants of its findings, and recent fixes. */
#pragma once

#include "audit/sources.h"

/* Other calls of a finding's faulty function, and other lines that read like its faulty line. */
struct cards history_variants(struct excerpts *excerpts, struct findings findings);
/* A line of each of the last commits whose subject speaks of a fix. It asks git. */
struct cards history_fixes(struct excerpts *excerpts);
