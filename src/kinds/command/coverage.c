#include "coverage/kind_measuring.h"

static const char *own_file(const struct target *target) {
    return target->command.count ? target->command.items[0] : NULL;
}

const struct kind_measuring command_measuring = {.own_file = own_file};
