/* Makes one receipt of many: of shards that ran beside each other, or of legs that ran in turn. */
#pragma once

#include "gate/conclusion.h"

/* A receipt without parts. After the last `join_add`, `receipt_conclude` gives it its verdict. */
struct receipt *join_open(struct arena *arena, const char *id);

/* Beside each other, the worst verdict on a target stands; in turn, that of the last complete part.
 * `into` borrows from `part`, which may be NULL. */
void join_add(struct arena *arena, struct receipt *into, const struct receipt *part,
              enum order order);
