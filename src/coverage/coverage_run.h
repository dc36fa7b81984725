/* A coverage run: measures what a target's inputs reach, on a separate build for coverage. */
#pragma once

#include "coverage/coverage_map.h"
#include "coverage/graph.h"
#include "runner/libraries.h"
#include "runner/probe.h"

struct coverage_run {
    struct arena arena;
    struct build build; /* its blocker says why it cannot be measured */
    const char *support_folder;
    struct program program; /* empty unless the native engine's counters are read */
    struct graph graph;
    struct probe probe;
    uint8_t *marks; /* for each counter, whether an input raised it */
    struct loaded_libraries libraries;
    struct {
        struct library_code {
            struct program program; /* empty if it has no code of the project */
            struct graph graph;
        } *items;
        size_t count, capacity;
    } library_code; /* of each of those */
    struct coverage_map map;
    struct frontier frontier;
    bool started; /* it has been given inputs */
    uint64_t inputs, ran;
    struct idle_callback idle; /* while inputs run */
};

/* Builds the targets and reads their programs. Set each `build.target` first. */
MUST_USE bool coverage_runs_open(struct builder *builder, struct coverage_run *const *runs,
                                 size_t count, struct error *error);
void coverage_run_close(struct coverage_run *run);

/* Runs more inputs, and updates the coverage map and the frontier. */
void coverage_run_run(struct coverage_run *run, struct strings paths, double deadline);

/* The two steps of `coverage_run_run`. The first returns a number that grows when anything new is
 * reached.
 */
uint64_t coverage_run_feed(struct coverage_run *run, struct strings paths, double deadline);
void coverage_run_read(struct coverage_run *run, size_t frontier_entries);

/* What one input reaches by itself. The run is left as it was. The caller releases the map. */
struct coverage_map coverage_run_alone(const struct coverage_run *run, const char *path,
                                       double deadline);

/* The first of `paths` that comes to the line, or as near as any input has; NULL if none is known.
 */
const char *coverage_run_nearest(struct coverage_run *run, struct strings paths, const char *file,
                                 uint64_t line, double deadline);

static inline bool coverage_run_has_results(const struct coverage_run *run) {
    return run && run->started && !run->build.blocker.reason;
}

/* Lists the target's seeds, and its corpus together with any corpus of another tool. */
MUST_USE bool coverage_run_list_inputs(struct coverage_run *run, struct project *project,
                                       struct strings *seeds, struct strings *grown,
                                       struct error *error);

/* The rest is for a kind's `measure`. This describes a program that writes a coverage profile when
 * it exits normally. */
struct profile {
    const char *path;
    void (*read)(struct coverage_run *run, const char *path); /* called after each process */
};
/* `profile` may be NULL. */
void coverage_run_run_files(struct coverage_run *run, struct strings paths,
                            const struct profile *profile, double deadline);
void coverage_run_fail(struct coverage_run *run, const char *reason, const char *fix);
