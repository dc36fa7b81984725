/* Makes one receipt of many: of shards that ran beside each other, or of legs that ran in turn. */
#ifndef FUZZGATE_GATE_JOIN_H
#define FUZZGATE_GATE_JOIN_H

#include "gate/conclusion.h"

enum order { ORDER_BESIDE, ORDER_IN_TURN };

struct join {
    json_t *receipt;
    json_t *targets, *findings, *warnings; /* by name, id and text */
};

/* Whether a receipt from elsewhere can be read and joined. */
bool receipt_is_sound(const json_t *receipt);

struct join join_open(const char *id);
/* Beside each other, the worst verdict on a target stands; in turn, that of the last complete part.
 * A part that is NULL adds nothing. */
void join_add(struct join *join, const json_t *part, enum order order);
/* Returns the receipt, which is then the caller's. */
json_t *join_close(struct join *join, const struct config *config, struct circumstances run);

#endif
