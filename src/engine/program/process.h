/* Runs one input of a program in a new process, and brings its coverage and its compares back. That
 * process stands in for the fork server's child: it reports its own faults, and is the one that the
 * fork server watches. */
#pragma once

#include "engine/basics.h"

#include <setjmp.h>
#include <ucontext.h>

/* Where each new process starts, and where it jumps to recover from a duplicate crash. Both frames
 * lie above the engine's. */
struct program_places {
    ucontext_t start;
    sigjmp_buf recovery;
    const void *frame; /* of main's caller */
};

/* Call in each new child of the fork server. */
void process_prepare(const struct program_places *places);

/* Returns the program's exit status. After a crash it does not return: the caller ends as the
 * program did, or recovers as from a harness's duplicate crash. */
int process_run(void);

/* The rest is for the new process. */

bool process_is_current(void);

/* Call last before the program's code goes on. */
void process_enter(void);

_Noreturn void process_exit(int status);
_Noreturn void process_recover(void);
