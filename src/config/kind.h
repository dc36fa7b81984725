/* A kind of target. All that is particular to one lies in its folder under src/kinds, and the rest
 * of the program reaches it only through this row. */
#pragma once

#include "config/target.h"

struct target_kind {
    const char *name;
    const struct kind_setup *setup;       /* how it is configured and found */
    const struct kind_building *building; /* how it is built, and with which tools */
    const struct kind_running *running; /* how it is started, and how its inputs and crashes read */
    const struct kind_measuring *measuring; /* what it depends on, and what inputs reach of it */
};

enum { KINDS_MAX = 16 };

/* Both end in NULL. */
extern const char *const kind_names[];
extern const struct target_kind *const target_kinds[];

static inline const struct target_kind *kind_of(const struct target *target) {
    return target_kinds[target->kind];
}
