/* The ways in which a child ends, other than by a sanitizer's report. */
#ifndef FUZZGATE_ENGINE_FAULTS_H
#define FUZZGATE_ENGINE_FAULTS_H

#include "engine/worker.h"

#include <setjmp.h>
#include <signal.h>

/* Asks a child to print where it is. */
#define SAMPLE_SIGNAL SIGXCPU

/* Where a crash that has been seen before jumps to, while `faults_may_recover` is set. Going on in
 * the same process is a hundred times cheaper than a new one, which keeps a shallow defect from
 * using up the box. Nothing that such a process says is believed until a clean one repeats it. */
extern sigjmp_buf faults_recovery;
extern volatile sig_atomic_t faults_may_recover;

/* Where the engine called the harness from: the frames from there on are no part of a crash. */
extern const void *volatile faults_caller;

/* Call in the child. A signal that a sanitizer or the harness handles is left to them. */
void faults_install(struct worker *worker);

/* Ends the child. With `trace`, the log gets the present stack. */
_Noreturn void faults_end(struct worker *worker, enum cause cause, const char *heading, bool trace);

/* The process's own memory, without what it shares with the crew. 0 if it cannot be read. */
uint64_t private_rss_bytes(pid_t pid, uint64_t *shared_bytes);

#endif
