/* A process that waits for this one to be killed, and then ends all its descendants and removes its
 * scratch folder. */
#pragma once

#include "base/error.h"

/* Call before any other process is started. */
MUST_USE bool watchdog_start(struct error *error);

/* For an orderly exit: does the watchdog's work here, and ends it if it was started. */
void watchdog_finish(void);
