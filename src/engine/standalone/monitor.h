/* Starts and monitors the single worker of a standalone fuzz binary. */
#pragma once

#include "engine/protocol.h"
#include "engine/standalone/flags.h"

#include <signal.h>

struct monitor {
    const struct flags *flags;
    struct worker_memory *shared;
    struct server_state *build;
    struct pool *pool;
    int shared_fd, pool_fd, notify_pipe[2];
    pid_t server;
};

/* How a child ended. */
struct run_result {
    bool clean;
    enum cause cause;
    int wait_status;
    size_t at; /* the input that was running; the end if all ran */
};

/* Set by SIGINT and SIGTERM. */
extern volatile sig_atomic_t monitor_interrupted;

void monitor_open(struct monitor *monitor, const struct flags *flags, uint32_t roles);
void monitor_add_input(struct monitor *monitor, struct span input, enum record_kind kind);
/* With `quiet`, what the harness prints is dropped. */
void monitor_start(struct monitor *monitor, bool quiet);
/* Sleeps until a notification or a short timeout. Exits if the fork server has ended. */
void monitor_wait(struct monitor *monitor);
void monitor_close(struct monitor *monitor);

/* With ROLE_PROBE: runs the records from `first` to `end` in a new child. */
struct run_result monitor_probe(struct monitor *monitor, size_t first, size_t end,
                                bool track_coverage);
/* The same for these inputs, which replace all records. */
struct run_result monitor_run_inputs(struct monitor *monitor, const struct span *inputs,
                                     size_t count);

struct run_result monitor_result(const struct monitor *monitor);
