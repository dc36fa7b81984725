/* Measures a harness with Istanbul, which comes with Jazzer.js. */
#include "coverage/kind_measuring.h"

#include "base/files.h"
#include "coverage/code_record.h"
#include "coverage/coverage_run.h"
#include "coverage/lcov.h"
#include "kinds/javascript/config.h"
#include "kinds/javascript/exports.h"

static void read_report(struct coverage_run *run, const char *path) {
    SCOPED(arena) arena = {0};
    lcov_read(&run->map, file_contents(&arena, path, CODE_RECORD_MAX_BYTES), run->build.folder);
}

static void measure(struct coverage_run *run, struct strings paths, double deadline) {
    coverage_run_run_files(run, paths, &(struct profile){run->build.record, read_report}, deadline);
}

/* A module may load code and data by names that it computes. */
static enum relevance relevance(struct arena *arena, const struct build *build,
                                struct changed_input file) {
    (void)arena, (void)build;
    return javascript_is_source(file.path) ? RELEVANCE_CERTAIN : RELEVANCE_POSSIBLE;
}

const struct kind_measuring javascript_measuring = {
    .measure = measure,
    .find_parts = code_record_find_parts,
    .how_to_instrument = "import the project's code by its path, and an ES module with `import`; "
                         "to test a dependency, name it under the target's `env`, as in "
                         "JAZZER_INCLUDES: '[\"name\"]'",
    .own_file = place_as_own_file,
    .relevance = relevance,
    .harness_file = place_as_harness_file,
    .entry_point = javascript_function,
};
