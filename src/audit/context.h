/* The parts of a prompt that follow the code: the route to a line, what the line uses, and the
 * answers to the model's questions. */
#pragma once

#include "audit/sources.h"

const char *context_route(struct excerpts *excerpts, const char *file, uint64_t line);
/* The macros, types, constants and functions that the statement at the line uses. */
const char *context_definitions(struct excerpts *excerpts, const char *file, uint64_t line);
const char *context_answers(struct excerpts *excerpts, struct questions questions);
