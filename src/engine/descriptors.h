/* The engine's file descriptors. The harness may close them, or put its own files at their numbers.
 * So each is checked before it is used, and reopened from another process that still has it. */
#pragma once

#include <sys/types.h>

/* Remembers which files are open from WORKER_FD to NOTIFY_FD. */
void descriptors_note(void);

/* Where the file that had this number is open now, or -1. It makes raw system calls only. */
int descriptors_find(int number);

/* Starts a process that holds the files while the harness is set up. */
void descriptors_hold(void);

/* Reopens what the setup has closed, and ends that process. From now on `fork_server` has them. */
void descriptors_take_back(pid_t fork_server);

/* Moves each file back to its first number, for a program that this process is about to execute. */
void descriptors_renumber(void);
