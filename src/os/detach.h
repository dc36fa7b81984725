/* Processes that outlive us, and how they are found again: by a mark in their environment, which no
 * process that merely has the same id has. */
#pragma once

#include "os/process.h"

enum { DETACHED_KEPT_FD = 3 };

/* In a session of its own, with its output appended to `log`, and with no descriptor of ours but
 * `kept`, as DETACHED_KEPT_FD. After this, orphans are no longer adopted. */
MUST_USE bool detach_start(struct launch launch, const char *log, int kept, pid_t *pid,
                           struct error *error);

/* Signals the process only if its environment has `mark`, which is NAME=value. */
bool marked_signal(pid_t pid, const char *mark, int number);
/* Kills all that have it, but for this one. */
void marked_end_all(const char *mark);
