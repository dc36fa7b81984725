/* Stack traces, written to stderr in the form that the sanitizers use. */
#ifndef FUZZGATE_ENGINE_STACK_H
#define FUZZGATE_ENGINE_STACK_H

#include "engine/basics.h"

#include <signal.h>

enum { STACK_MAX_FRAMES = 256, STACK_KEY_FRAMES = 12 };

struct stack {
    size_t count;
    void *frames[STACK_MAX_FRAMES];
    bool exact_top; /* the first frame is an instruction, not a return address */
};

/* Loads the unwinder, which cannot be done inside a signal handler. */
void stack_prepare(void);

/* Up to `most` frames. With a signal handler's `context`, they start at the interrupted code. */
void stack_capture(struct stack *stack, const void *context, size_t most);

/* A hash of the top frames, down to the return address `end`. */
uint64_t stack_key(const struct stack *stack, size_t most, const void *end);

/* Writes a heading and the frames, without allocating. */
void stack_print(const struct stack *stack, const char *heading);

/* Gives `handler` each fatal signal that has none yet, on a stack of its own. */
void stack_catch_signals(void (*handler)(int, siginfo_t *, void *));

/* A handler that prints the stack, and lets the signal end the process. */
void stack_print_and_die(int number, siginfo_t *info, void *context);

#endif
