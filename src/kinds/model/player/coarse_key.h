/* The key of a divergence under signature version 2, which several causes may share. Users have
 * committed ids that were made from it, and a model's `group` gets it, so it must never change. */
#pragma once

#include "kinds/model/player/cause.h"

const char *coarse_key(const struct sighting *sighting);
