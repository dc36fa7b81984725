/* How a child exits after a fault, or recovers from a duplicate one. */
#pragma once

#include "engine/runtime/fuzzer.h"

#include <setjmp.h>
#include <signal.h>

/* Makes a child print its stack. */
#define SAMPLE_SIGNAL SIGXCPU

/* The jump target for a duplicate crash, while `faults_may_recover` is set. Recovery is a hundred
 * times cheaper than a new process, so a shallow defect does not use up the time box. A crash after
 * a recovery counts only once a clean child reproduces it. */
extern sigjmp_buf faults_recovery;
extern volatile sig_atomic_t faults_may_recover;

/* The engine's call of the harness. Frames from there on are not part of a crash's stack. */
extern const void *volatile faults_caller, *volatile faults_frame;

/* The fork server's child (0 in the fork server), and the engine's current process, which is one of
 * the two. A process with another pid was forked by the harness. */
extern pid_t faults_child, faults_owner;

static inline bool is_forked(void) {
    return syscall(SYS_getpid) != faults_owner;
}

/* Call after logging a crash. In a process that the harness forked, it marks the parent's input. */
void faults_blame_parent(void);

void faults_disable_msan(void);

/* Jumps to `faults_recovery`. */
_Noreturn void faults_recover(void);

/* Marks the running input as crashing, so that the supervisor examines it before it stops. */
void faults_mark_crashing(struct fuzzer *fuzzer);

/* Exits the child. Logs `heading` if it is not NULL, and with `trace` the current stack. */
_Noreturn void faults_exit_child(struct fuzzer *fuzzer, enum cause cause, const char *heading,
                                 bool trace);

/* Exits the child without a crash. The fork server starts a clean one. */
_Noreturn void faults_replace_child(struct fuzzer *fuzzer);

/* Aborts an input that is a duplicate and cannot continue. */
_Noreturn void faults_abandon_input(struct fuzzer *fuzzer);

/* The process's resident memory, without shared pages. 0 if it cannot be read. */
uint64_t private_rss_bytes(pid_t pid, uint64_t *shared_bytes);
