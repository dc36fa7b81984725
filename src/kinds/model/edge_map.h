/* What an implementation that fuzzgate has built shares with run-model. */
#pragma once

#include <stdint.h>

/* Holds the path of the file that both map. */
#define EDGE_MAP_VARIABLE "FUZZGATE_EDGE_MAP"

enum { EDGE_SLOTS = 1 << 15 };

struct edge_map {
    _Alignas(uint64_t) uint8_t counts[EDGE_SLOTS];
};
