/* The source that may be sent to a model: the files that git tracks and the target's build uses.
 * Source text reaches a prompt only through this module. */
#pragma once

#include "audit/outline.h"
#include "audit/state.h"

struct source {
    const char *path;
    struct bytes text;
    struct outline outline;
    bool outlined;
};

/* What one prompt or one answer may read, and the lines that it has shown. */
struct excerpts {
    struct audit *audit;
    struct subject *subject;
    struct arena *arena;
    struct strings compiled, all; /* the second has headers too */
    const char *harness;          /* may be NULL */
    struct map shown;
};

struct excerpts excerpts_open(struct audit *audit, struct arena *arena, const char *target);
void excerpts_release(struct excerpts *excerpts);

/* NULL if the file may not be sent. */
struct source *excerpts_source(struct excerpts *excerpts, const char *file);
/* Empty if the file may not be sent, or if `name` is given and the file does not have it. */
const struct outline *excerpts_outline(struct excerpts *excerpts, const char *file,
                                       const char *name);
/* Adds the numbered lines that have not been shown yet, until `out` has `most` bytes. Returns
 * whether all fitted. */
bool excerpts_put(struct excerpts *excerpts, struct buffer *out, const char *file, uint64_t first,
                  uint64_t last, size_t most);

/* Without the white space around it; empty if there is no such line. */
struct bytes text_line(struct bytes text, uint64_t number);
