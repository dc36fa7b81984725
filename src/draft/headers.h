/* Which of a project's headers are meant for its users, judged by their paths and who includes
 * them. */
#pragma once

#include "base/memory.h"

/* Their paths, the likeliest first. One that the build writes from a template lacks that ending. */
struct strings headers_public(struct arena *arena, const char *root, struct strings files);

/* The end of the path that an #include line has. */
const char *header_as_included(const char *path);

bool is_header(const char *path);
bool header_is_cxx(const char *path);
bool header_is_private(const char *path);
