/* Starts the process that runs one input of a program, and waits for it. Either way, that process
 * has the caller's memory as it was before the first input, and its own descriptors, signal
 * handlers and working folder. */
#pragma once

#include "engine/basics.h"

struct process_end {
    int wait_status;
    uint64_t peak_rss_bytes;
};

/* Call in each new child of the fork server. `begin` is called in the new processes, and must not
 * return. With `use_snapshot`, it sees the caller's private memory as of some earlier call. */
void spawn_prepare(void (*begin)(void), bool use_snapshot);

struct process_end spawn_and_wait(void);
