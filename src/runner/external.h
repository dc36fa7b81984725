/* Drives an engine that is a program of its own: a process on each core, whose log and folders are
 * read. Its exit status alone decides nothing. */
#pragma once

#include "runner/external_files.h"

/* The executions that `--runs` leaves for the lane; 0 without. */
uint64_t external_runs_left(const struct external_run *external);
/* Differs with each start, and is not 0. */
uint32_t external_seed(const struct external_run *external);

/* Adds the flag and its value, unless that is 0. */
void external_add_count(struct arena *arena, struct strings *argv, const char *flag,
                        uint64_t count);

MUST_USE bool external_open(const struct assignment *assignment, void **fuzzer,
                            struct error *error);
MUST_USE bool external_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error);
void external_stats(const void *fuzzer, struct stats *stats);
MUST_USE bool external_stop(void *fuzzer, double patience, struct error *error);
void external_close(void *fuzzer);

#define EXTERNAL_OPERATIONS                                                                        \
    .is_external = true, .open = external_open, .poll = external_poll, .stats = external_stats,    \
    .stop = external_stop, .close = external_close, .feed = external_feed
