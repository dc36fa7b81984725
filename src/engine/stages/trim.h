/* Makes an input smaller while it still shows what it was kept for. */
#pragma once

#include "engine/runtime/executor.h"

/* What made an input new. Without features, it is the tracer's last novel compare. */
struct novelty {
    size_t count;
    struct feature features[SCAN_MAX_FEATURES];
    enum record_kind kind;
};

bool still_novel(struct fuzzer *fuzzer, struct span input, const struct novelty *novelty);

/* Cuts ever smaller pieces out of `fuzzer->trimmed`, for up to `ticks`. `*place` is an offset in
 * it, which moves with its byte. */
void trim(struct fuzzer *fuzzer, const struct novelty *novelty, uint64_t ticks, size_t *place);
