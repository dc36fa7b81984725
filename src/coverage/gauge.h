/* Measures what a target's inputs reach, on a build of its own. */
#ifndef FUZZGATE_COVERAGE_GAUGE_H
#define FUZZGATE_COVERAGE_GAUGE_H

#include "base/json.h"
#include "coverage/graph.h"
#include "triage/probe.h"

struct gauge {
    struct arena arena;
    struct build build; /* its obstacle says why there are no figures */
    const char *support_folder;
    struct program program; /* for C, C++ and Rust */
    struct graph graph;
    struct probe probe;
    uint8_t *marks; /* of its counters */
    json_t *sheet, *frontier;
    uint64_t inputs, ran;
    struct pastime pastime; /* while inputs run */
};

/* Builds and reads them all. Each needs its `build.target`. */
MUST_USE bool gauges_open(struct builder *builder, struct gauge *const *gauges, size_t count,
                          struct error *error);
void gauge_close(struct gauge *gauge);

/* Runs these too, and brings the sheet and the frontier up to date. */
void gauge_run(struct gauge *gauge, struct strings paths, double deadline);

/* The two halves of that. The first returns a figure that grows with all that was ever reached. */
uint64_t gauge_feed(struct gauge *gauge, struct strings paths, double deadline);
void gauge_read(struct gauge *gauge, size_t frontier_entries);

/* The first of `paths` that comes to the line, or as near as any input has; NULL if none is known.
 */
const char *gauge_nearest(struct gauge *gauge, struct strings paths, const char *file,
                          uint64_t line, double deadline);

static inline bool gauge_has_figures(const struct gauge *gauge) {
    return gauge && gauge->sheet && !gauge->build.obstacle.reason;
}

/* The target's seeds; and its grown corpus, with another tool's. */
MUST_USE bool gauge_list_inputs(struct gauge *gauge, struct project *project, struct strings *seeds,
                                struct strings *grown, struct error *error);

/* languages.c: these add to the sheet through each language's own tool. */
void go_profile_read(struct gauge *gauge, const char *path);
void python_measure(struct gauge *gauge, struct strings paths, double deadline);

#endif
