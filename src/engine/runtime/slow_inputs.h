/* Gives up on slow mutants once they have had their share of a build's time. One mutant with a huge
 * size or a deep search can cost as much as ten thousand others. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Set where SAMPLE_SIGNAL leads to `slow_inputs_on_timer`, and an input may be ended. */
extern bool slow_inputs_have_handler;

/* Call before making inputs from `parent`. One that takes far longer than it may then end the
 * child, unless it has taken a new edge. */
void slow_inputs_watch(struct fuzzer *fuzzer, struct entry *parent);

/* Call after each execution that took long. */
void slow_inputs_note(struct fuzzer *fuzzer, uint64_t ticks);

/* Whether the input that has just run was slow, and slow ones have had their share. */
bool slow_inputs_was_excess(const struct fuzzer *fuzzer);

/* For the handler of SAMPLE_SIGNAL, when the timer has sent it. */
void slow_inputs_on_timer(struct fuzzer *fuzzer);
