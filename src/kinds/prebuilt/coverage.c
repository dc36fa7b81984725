#include "coverage/kind_measuring.h"

static const char *own_file(const struct target *target) {
    return target->binary;
}

const struct kind_measuring prebuilt_measuring = {.own_file = own_file};
