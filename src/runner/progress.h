/* Reads the counts that other engines and property tests print. */
#pragma once

#include "base/memory.h"

/* Of one process. */
struct progress {
    uint64_t executions, edges, behaviours, peak_rss_bytes;
    uint64_t replayed; /* executions before it began to make inputs */
    bool fuzzing;
};

/* Each takes one line of a log. */
void progress_of_libfuzzer(struct progress *progress, struct bytes line);
void progress_of_honggfuzz(struct progress *progress, struct bytes line);
/* Takes fuzzer_stats. `inherited` is the count of inputs that it was given. */
void progress_of_afl(struct progress *progress, struct bytes statistics, uint64_t inherited);

/* Each takes all that a property test printed. */
uint64_t property_cases(struct bytes output);
uint64_t property_failures(struct bytes output);
