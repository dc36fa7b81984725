/* The shared memory between the supervisor and its workers.
 *
 * A crew is the builds of one target that share one core. Each build runs as a member: a keeper
 * process that initialises the harness, and a child of the keeper that runs inputs. One member at
 * a time holds the baton. All that a member has learnt lies in its `area`, so a new child goes on
 * where a dead one stopped. The target can write to all of this: the supervisor checks what it
 * reads. */
#ifndef FUZZGATE_ENGINE_PROTOCOL_H
#define FUZZGATE_ENGINE_PROTOCOL_H

#include "engine/means.h"
#include "engine/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Holds the member's index. Without it, a fuzz binary runs by itself. */
#define WORKER_VARIABLE "FUZZGATE_MEMBER"
/* Tell the runner of a command where to put the input, and how much memory that may use. */
#define RUNNER_INPUT_VARIABLE "FUZZGATE_INPUT"
#define RUNNER_LIMIT_VARIABLE "FUZZGATE_MEMORY"
/* Starts the lines that the engine writes into a worker's log. */
#define ENGINE_TAG "==fuzzgate== "

enum {
    PROTOCOL_MAGIC = 0x66670002,
    CREW_FD = 200, /* high, so that a harness that opens or closes files meets none of ours */
    POOL_FD,
    NOTIFY_FD, /* the keeper writes a byte when the supervisor should look at the crew */
    CREW_MAX_MEMBERS = 5,
    HISTORY_RECORDS = 1 << 14,
    HISTORY_MIN_BYTES = 1 << 19,
    HISTORY_MAX_BYTES = 2 * INPUT_MAX_BYTES,
    HANDOFF_BYTES = 1 << 20,
    PRIVATE_BYTES = 1 << 28,
};

enum role {
    ROLE_EXPLORE = 1, /* mutates as fast as it can */
    ROLE_SOLVE = 2,   /* traces compares, and works out inputs that pass them */
    ROLE_VERIFY = 4,  /* runs under sanitizers what the others found, and fuzzes too */
    ROLE_PROBE = 8,   /* runs given inputs and nothing else */
};

enum command {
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
    uint8_t counted; /* schedule by counted cost, not by the clock, so that a run repeats */
    uint8_t check_leaks;
    uint8_t favour_values;
    uint8_t runtime_frames; /* that lie above the faulty one in every death, and tell none apart */
};

/* What a probe runs: the records before `end`, `rounds` times over, in one new child. */
struct job {
    _Atomic uint32_t asked, done;
    uint32_t next, end;
    uint64_t rounds;
    uint8_t track_coverage, finished;
    uint8_t mark_counters; /* `results` then has a mark for each counter that was ever raised */
};

struct member {
    uint32_t roles;
    uint32_t slow_ms;
    uint32_t focused; /* `results` has a mark for each counter of a changed function */
    _Atomic uint32_t ready, wake, drained;
    _Atomic uint32_t incident; /* set by the keeper, which waits until the supervisor clears it */
    uint32_t cause;
    int32_t wait_status;
    uint64_t log_start; /* where the output of the present child begins */
    struct job job;

    _Alignas(64) volatile uint32_t in_target;
    volatile uint64_t executions;
    uint64_t history_position; /* bytes ever written to the history */
    uint64_t child_start;      /* `executions` when the present child was made */
    uint64_t fuzzed, accepted; /* executions of made inputs; those that did not return -1 */

    uint64_t nanoseconds, turn_started_ns, first_turn_ns; /* with the baton */
    uint64_t peak_rss_bytes, deaths;
    uint32_t counters, edges, behaviours;
    uint32_t next_inherited, next_news; /* the first records of each part not yet looked at */
    uint32_t leaks_unchecked;
    _Atomic uint32_t samples; /* stacks that its children have printed on request */
    uint32_t stalled_ms;      /* how long the present input has been running, roughly */
    uint64_t mean_executions[MEAN_COUNT], mean_kept[MEAN_COUNT];

    double virtual_time, recent_time, recent_gain; /* the baton's bookkeeping */
};

struct history_record {
    uint64_t position;
    uint32_t size;
};

struct member_area {
    /* Execution n lies at records[n % HISTORY_RECORDS]; the last one is the current input. */
    struct history_record records[HISTORY_RECORDS];
    uint8_t history[HISTORY_MAX_BYTES];
    uint8_t results[POOL_SLOTS]; /* a probe's `enum probe_result` per record */
    _Alignas(4096) uint8_t private[PRIVATE_BYTES];
};

struct crew {
    uint32_t magic, member_count;
    struct settings settings;
    _Atomic uint32_t command, baton;
    _Atomic uint32_t hang_limit_ms;
    _Atomic uint32_t leak_known;      /* then memory that builds up is no news */
    _Atomic uint64_t executions_left; /* only when `settings.counted` */
    uint64_t total_ticks;
    struct member members[CREW_MAX_MEMBERS];

    /* Inputs that took an unseen set of edges, on their way to the sanitized build. */
    uint32_t handoff_read, handoff_written;
    uint8_t handoff[HANDOFF_BYTES];
    _Alignas(4096) struct member_area areas[];
};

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

static inline void member_wake(struct member *member) {
    atomic_fetch_add(&member->wake, 1);
    futex_wake(&member->wake);
}

static inline uint64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif
