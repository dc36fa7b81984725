#pragma once

#include "config/discover.h"

extern const struct kind_discovery model_discovery;
