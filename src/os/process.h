/* Starts processes: from an argv, each in its own group, none outliving us. */
#pragma once

#include "base/environment.h"
#include "base/error.h"

#include <sys/types.h>

enum { LAUNCH_MAX_FDS = 6, OUTPUT_MAX_BYTES = 1 << 16 };

struct launch {
    struct strings argv;
    struct strings environment; /* ours if empty */
    const char *folder;         /* ours if NULL */
    size_t fd_count;            /* the standard three are /dev/null unless they are given here */
    struct {
        int ours, theirs;
    } fds[LAUNCH_MAX_FDS];
    bool for_target; /* no address randomisation where that is allowed, and no core dumps */
    struct launch_confinement {
        /* Runs in the child, before it goes to `folder`. False with errno set. */
        bool (*enter)(const void *context);
        const void *context;
    } confinement;
};

/* From now on, each new process that has no confinement of its own enters `otherwise`, and then
 * every one calls `always`. Zeroes end that. */
void process_confine_all(struct launch_confinement otherwise, bool (*always)(void));

/* Makes orphaned descendants our children, so that `process_end_all` finds them. */
void process_adopt_orphans(void);
/* Kills and reaps every descendant. */
void process_end_all(void);
/* Reaps orphans that have ended. */
void process_reap_orphans(void);

MUST_USE bool process_start(const struct launch *launch, pid_t *pid, struct error *error);
/* For a child that was forked elsewhere: it is no orphan, and `process_kill` may end it. */
void process_keep(pid_t pid);
/* Waits for a child that was forked elsewhere and soon ends, and resumes it if someone stops it.
 * Returns its wait status, or -1. */
int process_await(pid_t pid);
/* True once it has ended; the rest of its group is then killed. */
bool process_ended(pid_t pid, int *wait_status);
/* Kills it with its group, and reaps it. */
void process_kill(pid_t pid);

/* Calls `end_one` for every process that we can see, again and again until it returns false for
 * all of them. */
void process_end_matching(bool (*end_one)(pid_t pid, const void *context), const void *context);
/* Some child of `parent`, or 0. */
pid_t process_child_of(pid_t parent);
/* The number after `label` in a file of /proc/PID, such as "VmRSS:" in status; 0 if unknown. */
uint64_t process_figure(pid_t pid, const char *file, const char *label);
/* Its resident memory, and the number of reads that it has made; 0 if unknown. */
uint64_t process_rss_bytes(pid_t pid);
uint64_t process_read_calls(pid_t pid);

/* A command whose output is collected, up to a cap. */
struct task {
    pid_t pid;
    int output_fd, wait_status;
    bool timed_out;             /* or interrupted */
    size_t most;                /* OUTPUT_MAX_BYTES if 0 */
    bool stdout_only, verbatim; /* with either, the output is data, and secrets are not masked */
    bool keep_end;              /* of too much output, and not its start */
    struct buffer output;
};

MUST_USE bool task_start(struct task *task, struct launch launch, struct error *error);
/* Reads what is there. True once the task is over, or has been killed at `deadline`. */
bool task_poll(struct task *task, double deadline);
/* Starts it and waits. False only if it could not be started. */
MUST_USE bool task_run(struct task *task, struct launch launch, double deadline,
                       struct error *error);

/* Starts it with `input` on its stdin. */
MUST_USE bool task_start_fed(struct task *task, struct launch launch, struct bytes input,
                             struct error *error);
void task_wait(struct task *task, double deadline);

static inline void task_release(struct task *task) {
    buffer_release(&task->output);
}
static inline bool task_succeeded(const struct task *task) {
    return !task->timed_out && task->wait_status == 0;
}

/* What a command prints on stdout if it succeeds within a minute, trimmed; else NULL. */
const char *command_output(struct arena *arena, struct launch launch);

/* "exited with status 1", "was killed by SIGSEGV" */
const char *describe_ending(struct arena *arena, int wait_status);

/* The path of an executable, searched for in PATH if `name` has no slash. NULL if there is none. */
const char *program_find(struct arena *arena, const char *name);
const char *program_own_path(struct arena *arena);

/* The cores that this process may use, by its affinity and its cgroup's quota. */
size_t usable_cores(void);
