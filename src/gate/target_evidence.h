/* Gathers from a run the evidence that core/verdict.h judges. */
#pragma once

#include "core/verdict.h"
#include "gate/run.h"

/* `findings` have had the excuses applied. */
struct target_result result_of_target_run(struct arena *arena, const struct gate *gate,
                                          const struct target_run *run, struct findings findings,
                                          const struct target_metrics *own);

struct circumstances circumstances_of(struct arena *arena, const struct gate *gate);
