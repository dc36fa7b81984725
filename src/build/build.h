/* Builds targets of every kind, for the engines that are to fuzz them. */
#pragma once

#include "build/recorder.h"
#include "build/state.h"
#include "config/sources.h"

/* With `dry`, nothing is written. */
MUST_USE bool builder_init(struct builder *builder, struct project *project, bool dry,
                           struct error *error);

/* Finds what can be found without building: the tools, the sources, an unmet requirement. */
void build_prepare(struct builder *builder, const struct target *target, struct build *build);

/* Prepares it, and finds all that a bundle needs, without making its programs. */
MUST_USE bool build_survey(struct builder *builder, const struct target *target,
                           struct build *build, struct error *error);

/* Builds those that have no blocker. A build that fails gets one; only our own failure is false.
 */
MUST_USE bool build_all(struct builder *builder, struct build *const *builds, size_t count,
                        struct error *error);

/* Prepares and builds one target. */
MUST_USE bool build_one(struct builder *builder, const struct target *target, struct build *build,
                        struct error *error);

/* Whether a probe of an input reports the edges that it covers. */
static inline bool build_shows_coverage(const struct build *build) {
    return build->possible & ENGINE_BIT(ENGINE_NATIVE);
}

/* The paths that its programs depend on. They are `complete` only if that is known in full. */
struct reads build_reads(struct arena *arena, const struct build *build);

/* The sanitizers of all its variants. */
unsigned build_sanitizers(const struct build *build);
