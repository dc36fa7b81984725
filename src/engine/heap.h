/* Watches a sanitizer's heap for leaks and for requests past the memory limit. */
#ifndef FUZZGATE_ENGINE_HEAP_H
#define FUZZGATE_ENGINE_HEAP_H

#include "engine/worker.h"

/* Blocks taken less blocks given back. It stays 0 in a build without a sanitizer. */
extern int64_t heap_balance;

/* Call in the keeper, with the leak checker disabled for what the harness set up. It finds out
 * whether that checker can work here at all. */
void heap_test_leak_checker(struct worker *worker);

/* Call in the child. */
void heap_watch(struct worker *worker);

/* Call after each execution in a sanitized build. It does not return if there is a leak. */
void heap_review(struct worker *worker, bool unbalanced);

/* Makes up for the checks that `heap_review` put off. */
void heap_settle(struct worker *worker);

#endif
