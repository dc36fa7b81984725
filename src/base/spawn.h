/* The way from our process to another program, which no stalled child can block. */
#ifndef FUZZGATE_BASE_SPAWN_H
#define FUZZGATE_BASE_SPAWN_H

#include "base/process.h"

/* The child's id once it runs `program`, or -1 with errno set and no child left. */
pid_t spawn(const struct launch *launch, const char *program);

#endif
