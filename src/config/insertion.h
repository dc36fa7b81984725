/* Adds targets to the text of a configuration, and leaves every other byte as it is. */
#pragma once

#include "base/memory.h"

/* `lines` have one target each. The data is NULL if the file's layout has no place for them. */
struct bytes config_with_targets(struct arena *arena, struct bytes text, struct strings lines);
