/* What a target says of itself: actions and counters, metrics, and marks. */
#ifndef FUZZGATE_GATE_FIGURES_H
#define FUZZGATE_GATE_FIGURES_H

#include "gate/gate.h"

/* Gives a built target that uses fuzzgate.h the file to write them to. */
MUST_USE bool figures_open(struct gate *gate, struct entrant *entrant, struct error *error);

/* A new object, with `stats`, `metrics` and `marks` as the receipt has them, where there are any.
 */
json_t *figures_read(const struct gate *gate, const struct entrant *entrant);

/* What those show to have been left untested. */
struct obstacle figures_lack(struct arena *arena, const struct gate *gate, const json_t *figures);

#endif
