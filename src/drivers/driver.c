#include "drivers/driver.h"

static const struct driver *const drivers[] = {&native_driver};

/* `auto` has no driver of its own, and gets the first. */
const struct driver *driver_for(int engine) {
    for (size_t i = 0; i < LENGTH(drivers); i++)
        if (strcmp(drivers[i]->name, engine_names[engine]) == 0)
            return drivers[i];
    return drivers[0];
}
