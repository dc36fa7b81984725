/* Measures a harness through the agent in share/jazzer, which reads Jazzer's own counters. */
#include "coverage/kind_measuring.h"

#include "base/files.h"
#include "base/text.h"
#include "config/tree.h"
#include "coverage/code_record.h"
#include "coverage/coverage_run.h"
#include "coverage/lcov.h"
#include "kinds/java/harnesses.h"

/* The agent names sources as the JVM does. Those that the project lacks get a path outside it. */
static void read_report(struct coverage_run *run, const char *path) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) report = {0};
    const char *root = run->build.folder;
    struct strings files = tree_list_folder(&arena, root);
    struct bytes rest = file_contents(&arena, path, CODE_RECORD_MAX_BYTES);
    for (struct bytes line; bytes_next_line(&rest, &line); buffer_add_text(&report, "\n")) {
        if (!bytes_start(line, "SF:")) {
            buffer_add(&report, line);
            continue;
        }
        const char *source =
            java_find_source(&arena, root, files, arena_copy(&arena, bytes_after(line, ":")));
        buffer_printf(&report, "SF:%s", source ? source : "/generated");
    }
    lcov_read(&run->map, buffer_view(&report), root);
}

static void measure(struct coverage_run *run, struct strings paths, double deadline) {
    coverage_run_run_files(run, paths, &(struct profile){run->build.record, read_report}, deadline);
}

/* The JVM loads classes and resources by names that it may compute. */
static enum relevance relevance(struct arena *arena, const struct build *build,
                                struct changed_input file) {
    (void)arena, (void)build;
    return java_is_source(file.path) ? RELEVANCE_CERTAIN : RELEVANCE_POSSIBLE;
}

const struct kind_measuring java_measuring = {
    .measure = measure,
    .find_parts = code_record_find_parts,
    .how_to_instrument = "name its packages in JAZZER_INSTRUMENT for a @FuzzTest, or else in "
                         "JAZZER_INSTRUMENTATION_INCLUDES, under the target's `env`",
    .own_file = place_as_own_file,
    .relevance = relevance,
    .harness_file = place_as_harness_file,
};
