#include "coverage/kind_measuring.h"

const struct kind_measuring model_measuring = {.own_file = place_as_own_file, .not_audited = true};
