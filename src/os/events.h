/* The program's event loop waits on one pipe, which signal handlers and workers write to. */
#pragma once

#include "base/error.h"

/* From here on SIGINT, SIGTERM and SIGHUP are only noted. */
MUST_USE bool events_start(struct error *error);

/* The signal that asked the program to stop, or 0. */
int events_interrupt(void);

/* The end of the pipe for workers to write to. */
int events_notify_fd(void);

/* Returns after a signal, a child's end or a worker's notice, when one of `fds` can be read, or at
 * `deadline`. */
void events_wait(double deadline, const int *fds, size_t count);
