/* How likely one more input is to reach a new edge, after Böhme's residual risk.
 *
 * The Good-Turing estimate divides what was seen only once by the number of inputs. A fuzzer
 * mutates each find at once, and so sees every edge again, which would make that count zero. So an
 * edge counts as seen once if it was first reached in the second half of the inputs. Coverage
 * grows about with the logarithm of the inputs, so as many inputs again should reach as many. */
#pragma once

#include "core/timeline.h"

/* All is zero where there is no estimate. */
struct residual_risk {
    uint64_t inputs, recent_edges;
    double per_input;
    bool saturated;
};

struct residual_risk residual_risk_of(struct timeline timeline, uint64_t inputs);

/* Of a corpus that holds the finds of both runs. With `in_turn`, `b` ran on what `a` had found. */
struct residual_risk residual_risk_join(struct residual_risk a, struct residual_risk b,
                                        bool in_turn);
