/* The shared memory between the supervisor and its workers.
 *
 * A worker is the builds of one target that share one core, and they take turns in time slices.
 * Each build runs as a fork server, which initialises the harness, and its child, which runs
 * inputs. A build keeps all its state in its area, so a new child resumes where a crashed one
 * stopped. The target can write to all of this, so the supervisor checks what it reads. */
#pragma once

#include "engine/focus_map.h"
#include "engine/means.h"
#include "engine/module_table.h"
#include "engine/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Holds the build's index. Without it, a fuzz binary runs standalone. */
#define WORKER_VARIABLE "FUZZGATE_MEMBER"
/* Tell a program or the runner of a command where to put the input, and how much memory that may
 * use. */
#define RUNNER_INPUT_VARIABLE "FUZZGATE_INPUT"
#define RUNNER_LIMIT_VARIABLE "FUZZGATE_MEMORY"
/* Starts the lines that the engine writes into a worker's log. */
#define ENGINE_TAG "==fuzzgate== "
/* The line that follows each sanitizer report after which the input kept running. */
#define ENGINE_CONTINUES ENGINE_TAG "continues"

enum {
    PROTOCOL_MAGIC = 0x66670004,
    WORKER_FD = 200, /* high, to stay clear of the harness's own descriptors */
    POOL_FD,
    LOG_FD,    /* the engine's copy of stderr, which the harness may silence */
    NOTIFY_FD, /* the fork server writes a byte to wake the supervisor */
    MAX_SERVERS = 5,
    HISTORY_RECORDS = 1 << 14,
    HISTORY_MIN_BYTES = 1 << 19,
    HISTORY_MAX_BYTES = 2 * INPUT_MAX_BYTES,
    HANDOFF_BYTES = 1 << 20,
    REPORTED_INPUTS = 1 << 16,
    EDIT_NOTES = 1 << 12,
    PRIVATE_BYTES = 1 << 28,
};

enum role {
    ROLE_EXPLORE = 1, /* mutates as fast as it can */
    ROLE_SOLVE = 2,   /* traces compares, and works out inputs that pass them */
    ROLE_VERIFY = 4,  /* runs under sanitizers what the others found, and fuzzes too */
    ROLE_PROBE = 8,   /* runs given inputs and nothing else */
};

enum worker_command {
    COMMAND_PAUSE,
    COMMAND_RUN,
    COMMAND_DRAIN, /* only the sanitized builds run, until they have seen every kept input */
};

enum cause {
    CAUSE_DEATH, /* the wait status and the log say more */
    CAUSE_EXIT,
    CAUSE_LEAK,
    CAUSE_HANG,
    CAUSE_MEMORY,
    CAUSE_REPORTED, /* the input ran to its end, past one or more sanitizer reports */
    CAUSE_SLOW,
};

enum probe_result { PROBE_NOT_RUN, PROBE_CLEAN, PROBE_NOVEL, PROBE_DIED };

struct settings {
    uint64_t seed;
    uint64_t memory_limit_bytes;
    uint32_t max_len;
    uint32_t history_bytes; /* a power of two, at least twice the longest input */
    uint32_t disabled_means;
    uint32_t seed_records;      /* the dictionary and the seeds, which run before all else */
    uint32_t inherited_records; /* those, and the corpus of earlier runs */
    uint8_t counted;  /* schedule by counted cost, not by the clock, so that a run repeats */
    uint8_t gives_up; /* on slow mutants */
    uint8_t check_leaks;
    uint8_t favour_values;
    uint8_t only_ascii;     /* generated inputs have only printable ASCII and white space */
    uint8_t runtime_frames; /* top frames that all crashes share, and that keys skip */
};

/* What a probe runs: the records before `end`, `rounds` times over, in one new child. */
struct job {
    _Atomic uint32_t asked, done;
    uint32_t next, end;
    uint64_t rounds;
    uint8_t track_coverage, finished;
    uint8_t keep_going; /* an input runs on past sanitizer reports, and the child ends after it */
    uint8_t mark_counters; /* `results` then has a mark for each counter that was ever raised */
};

struct server_state {
    uint32_t guard, roles;
    uint32_t slow_ms;
    uint32_t focused; /* its area has a `focus` */
    _Atomic uint32_t ready, wake, drained;
    _Atomic uint32_t crash; /* set by the fork server, which waits until it is cleared */
    uint32_t cause;
    int32_t wait_status;
    uint64_t log_start; /* where the output of the current child begins */
    struct job job;

    _Alignas(64) volatile uint32_t in_target;
    volatile uint8_t eventful;     /* the running input had a report, a crash or a stack sample */
    volatile uint8_t forked_fault; /* in a process that the harness forked */
    volatile int32_t program_pid;  /* runs the input in the child's place; 0 for a harness */
    volatile uint64_t executions;
    uint64_t history_position; /* bytes ever written to the history */
    uint64_t child_start;      /* `executions` when the current child was forked */
    uint64_t fuzzed, accepted; /* executions of generated inputs; those that did not return -1 */

    uint64_t nanoseconds, turn_started_ns, first_turn_ns; /* of its time slices */
    uint64_t peak_rss_bytes;
    uint64_t duplicates;     /* crashes that repeated a reported one, and were not reported */
    uint64_t dying_since_ns; /* not 0 until the current crash is reported or deduplicated */
    uint64_t lost_ns;        /* spent on crashing and restarting */
    uint64_t news_run;       /* inputs of this run that it imported from other builds */
    uint32_t is_slow;        /* its last input took long, and so was run only once */
    uint32_t own_steps;      /* of its own fuzzing, up to a few */
    uint32_t counters, edges, behaviours;
    uint32_t next_inherited, next_news; /* the next record of each part to import */
    uint32_t leaks_unchecked;
    _Atomic uint32_t samples; /* stacks that its children have printed on request */
    uint32_t stalled_ms;      /* how long the current input has been running, roughly */
    uint64_t mean_executions[MEAN_COUNT], mean_kept[MEAN_COUNT];

    double virtual_time, recent_time, recent_gain; /* for scheduling the time slices */
    uint64_t news_due; /* the `total_ticks` from which waiting inputs get it a slice out of turn */
};

struct history_record {
    uint64_t position;
    uint32_t size;
};

struct server_area {
    uint32_t first_guard;
    /* Execution n lies at records[n % HISTORY_RECORDS]; the last one is the current input. */
    struct history_record records[HISTORY_RECORDS];
    uint8_t history[HISTORY_MAX_BYTES];
    uint8_t results[POOL_SLOTS]; /* a probe's `enum probe_result` per record */
    uint8_t reached[POOL_SLOTS]; /* a mark for each counter that an input raised */
    struct module_table modules;
    struct focus_map focus;
    uint32_t last_guard;
    _Alignas(4096) uint8_t private[PRIVATE_BYTES];
};

struct worker_memory {
    uint32_t magic, server_count;
    struct settings settings;
    _Atomic uint32_t command, running_server;
    _Atomic uint32_t hang_limit_ms;
    _Atomic uint32_t leak_known, keep_going, every_crash; /* see the supervisor's `struct advice` */
    _Atomic uint64_t executions_left;                     /* only when `settings.counted` */
    uint64_t total_ticks;
    struct server_state servers[MAX_SERVERS];

    /* Inputs that took an unseen set of edges, on their way to the sanitized build. */
    uint32_t handoff_read, handoff_written;
    uint8_t handoff[HANDOFF_BYTES];

    /* Where recently kept inputs first differ from their parents, by a hash of `offset`. */
    struct edit_note {
        uint32_t offset, edited;
    } edit_notes[EDIT_NOTES];
    uint8_t
        redundant[POOL_SLOTS / 8]; /* inherited records that showed the fast build no new edge */

    uint64_t reported_inputs[REPORTED_INPUTS]; /* hashes of those reported despite a known stack */
    _Alignas(4096) struct server_area areas[];
};

static inline void worker_memory_set_guards(struct worker_memory *memory, struct pool *pool,
                                            size_t server) {
    pool->guard = memory->servers[server].guard = PROTOCOL_MAGIC;
    memory->areas[server].first_guard = memory->areas[server].last_guard = PROTOCOL_MAGIC;
}

/* False once the target has overwritten the shared memory, whose inputs and counters are then
 * unreliable. A child that finds its last input changed clears its build's guard. */
static inline bool worker_memory_is_intact(const struct worker_memory *memory,
                                           const struct pool *pool, size_t server) {
    return memory->magic == PROTOCOL_MAGIC && pool->guard == PROTOCOL_MAGIC &&
           memory->servers[server].guard == PROTOCOL_MAGIC &&
           memory->areas[server].first_guard == PROTOCOL_MAGIC &&
           memory->areas[server].last_guard == PROTOCOL_MAGIC;
}

static inline uint32_t history_bytes_for(uint64_t longest_input) {
    uint32_t bytes = HISTORY_MIN_BYTES;
    while (bytes / 2 < longest_input)
        bytes *= 2;
    return bytes;
}

static inline void futex_wait(_Atomic uint32_t *word, uint32_t seen, long milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &limit, NULL, 0);
}

static inline void futex_wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static inline void server_wake(struct server_state *server) {
    atomic_fetch_add(&server->wake, 1);
    futex_wake(&server->wake);
}

static inline uint64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
