#include "coverage/kind_measuring.h"

#include "build/state.h"

const char *place_as_own_file(const struct target *target) {
    return target->place;
}

const char *place_as_harness_file(struct arena *arena, const struct build *build) {
    (void)arena;
    return build->target->place;
}
