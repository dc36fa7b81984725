/* Fuzzes a model, one episode after another. */
#pragma once

#include "kinds/model/player/play.h"

/* Goes on until the board's counts are reached, if it has any. Metrics and failures go there. */
MUST_USE bool play_episodes(struct play *play, struct board *board);
