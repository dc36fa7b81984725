/* The key `binary`, alone: a fuzzer that was built elsewhere. */
#include "config/kind_setup.h"

static const char *identity(struct arena *arena, const struct target *target) {
    (void)arena;
    return target->binary;
}

const struct kind_setup prebuilt_setup = {
    .keys = (const struct key[]){KEY(target, binary, KEY_TEXT), {0}},
    .hides_harness = true,
    .identity = identity,
};
