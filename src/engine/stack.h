/* Stack traces, written to the log in the form that the sanitizers use. */
#pragma once

#include "engine/basics.h"

#include <signal.h>

enum { STACK_MAX_FRAMES = 256, STACK_KEY_MAX_FRAMES = 64 };

struct stack {
    size_t count;
    void *frames[STACK_MAX_FRAMES];
    bool exact_top; /* the first frame is an instruction, not a return address */
};

/* Loads the unwinder, which cannot be done inside a signal handler. */
void stack_prepare(void);

/* Up to `most` frames. With a signal handler's `context`, they start at the interrupted code. */
void stack_capture(struct stack *stack, const void *context, size_t most);

/* Follows frame pointers from `frame` up to `top`, which is many times quicker. Another thread's
 * stack is captured the usual way. */
void stack_walk(struct stack *stack, const void *frame, const void *top);

/* A hash of the frames. After the first few, and `runtime_frames` more, order and repetition are
 * ignored, or every depth of a recursion would get its own key. */
uint64_t stack_key(const struct stack *stack, size_t runtime_frames);

/* The same for addresses of this process, down to the return address `end`. The key does not
 * depend on where the program was loaded. It overwrites the frames. */
uint64_t stack_place_key(struct stack *stack, size_t runtime_frames, const void *end);

bool stack_has_overflowed(const siginfo_t *info, const void *context);

/* Whether the signal with this `context` has made a system call fail with EINTR. */
bool stack_was_waiting(const void *context);

/* Makes the return from a signal handler call `function` on the interrupted stack. False if it
 * cannot be done on this processor. */
bool stack_resume_in(void *context, void (*function)(void));

/* Writes a heading and the frames, without allocating. */
void stack_print(const struct stack *stack, const char *heading);
void stack_print_frames(const struct stack *stack);

/* Gives `handler` each fatal signal that has none yet, on a stack of its own. */
void stack_catch_signals(void (*handler)(int, siginfo_t *, void *));

/* A handler that prints the stack, and lets the signal end the process. */
void stack_print_and_die(int number, siginfo_t *info, void *context);
