/* Builds targets from their sources: in parallel, cached, and each object once. */
#ifndef FUZZGATE_BUILD_BUILD_H
#define FUZZGATE_BUILD_BUILD_H

#include "build/variants.h"
#include "catalog/project.h"
#include "catalog/sources.h"

/* Why a target cannot give evidence, and what to do about it. No obstacle has no reason. */
struct obstacle {
    const char *reason, *fix;
    const char *output; /* of the command that failed; may be NULL */
};

struct build {
    const struct target *target;
    const struct compiler *compiler;
    struct strings sources;
    size_t variant_count;
    struct variant variants[MAX_VARIANTS];
    struct obstacle obstacle;
    size_t commands_run; /* 0 if all of it was cached */
};

struct builder {
    struct project *project;
    struct toolchain toolchain;
    size_t jobs;
    double limit;                                             /* seconds, for each `build_all` */
    void (*progress)(void *context, size_t done, size_t all); /* may be NULL */
    void *context;
};

/* With `dry`, nothing is written. */
MUST_USE bool builder_init(struct builder *builder, struct project *project, bool dry,
                           struct error *error);

/* Finds what can be found without building: the compiler, the sources, an unmet requirement. */
void build_prepare(struct builder *builder, const struct target *target, struct build *build);

/* Builds those that have no obstacle. A build that fails gets one; only our own failure is false.
 */
MUST_USE bool build_all(struct builder *builder, struct build *const *builds, size_t count,
                        struct error *error);

/* Prepares and builds one target. */
MUST_USE bool build_one(struct builder *builder, const struct target *target, struct build *build,
                        struct error *error);

/* The compiler and the flags for a file of `language`, without the engine's. */
void build_compile_words(struct arena *arena, const struct build *build,
                         const struct variant *variant, enum language language,
                         struct strings *words);
/* What follows the objects in the link command, without the engine. */
void build_link_words(struct arena *arena, const struct build *build, const struct variant *variant,
                      struct strings *words);

#endif
