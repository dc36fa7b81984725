/* Builds targets of every kind, for the engines that are to fuzz them. */
#ifndef FUZZGATE_BUILD_BUILD_H
#define FUZZGATE_BUILD_BUILD_H

#include "build/variants.h"
#include "catalog/project.h"
#include "catalog/sources.h"

/* Why a target cannot give evidence, and what to do about it. No obstacle has no reason. */
struct obstacle {
    const char *reason, *fix;
    const char *output; /* of the command that failed; may be NULL */
    bool of_machine;    /* a tool is missing, so a `fallback` may stand in */
};

struct build {
    const struct target *target; /* with what its kind and its build have added */
    const struct compiler *compiler;
    const char *folder; /* the root of its project, where it runs */
    struct strings sources;
    struct strings files_read; /* by the compiler, in a build for coverage; empty if not known */
    struct strings packages;   /* for Go, where `files_read` has the folder of each */
    struct strings corpus;     /* folders of another tool's inputs, which are only read */

    /* What inputs are probed on, and what the native engine fuzzes. */
    size_t variant_count;
    struct variant variants[MAX_VARIANTS];
    struct variant guests[ENGINE_COUNT]; /* what each other engine fuzzes; the rest have no name */

    struct declared_actions {
        struct declared_action {
            const char *name, *hold; /* the second may be NULL */
            uint64_t min_accepted;
        } *items;
        size_t count, capacity;
    } actions; /* of a model */

    unsigned wanted;           /* the engines that were asked for by name */
    unsigned possible;         /* those that this target can have */
    unsigned engines;          /* those that it gets */
    const char *engine_reason; /* why the native one is not possible */
    const char *prebuilt;      /* a program that is taken as it is */
    const char *note;          /* for the receipt; may be NULL */
    bool has_companions;
    bool try_again; /* it failed, but `possible` has changed */

    struct obstacle obstacle;
    size_t commands_run; /* 0 if all of it was cached */
};

struct builder {
    struct project *project;
    struct toolchain toolchain;
    size_t jobs;
    unsigned engines;  /* override every target's */
    bool for_coverage; /* makes that one variant instead */
    bool fuzzing;      /* without it, only what the probe needs is built */
    double limit;      /* seconds, for each `build_all` */
    double deadline;   /* of the present one */
    void (*progress)(void *context, size_t done, size_t all); /* may be NULL */
    void *context;
    struct memo {
        const char *key;
        const void *value;
    } *items; /* what the kinds have worked out once, for all targets */
    size_t count, capacity;
};

/* With `dry`, nothing is written. */
MUST_USE bool builder_init(struct builder *builder, struct project *project, bool dry,
                           struct error *error);

/* Finds what can be found without building: the tools, the sources, an unmet requirement. */
void build_prepare(struct builder *builder, const struct target *target, struct build *build);

/* Builds those that have no obstacle. A build that fails gets one; only our own failure is false.
 */
MUST_USE bool build_all(struct builder *builder, struct build *const *builds, size_t count,
                        struct error *error);

/* Prepares and builds one target. */
MUST_USE bool build_one(struct builder *builder, const struct target *target, struct build *build,
                        struct error *error);

/* Whether the probe sees its edges. */
static inline bool build_shows_coverage(const struct build *build) {
    return build->possible & ENGINE_BIT(ENGINE_NATIVE);
}

/* The sanitizers of all its variants. */
unsigned build_sanitizers(const struct build *build);

/* Why an engine cannot run on this machine; no obstacle if it can. */
struct obstacle engine_absence(struct toolchain *toolchain, enum engine engine);

#endif
