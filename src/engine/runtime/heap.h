/* Malloc hooks that detect leaks and allocations above the memory limit. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* The blocks that are allocated and not freed. It stays 0 in a build without a sanitizer. */
extern struct heap_balance {
    int64_t count;
    uint64_t addresses; /* a sum of their hashes */
} heap_balance;

/* Tests whether LeakSanitizer can work here. Call in the fork server, with the checker disabled for
 * the harness's setup. */
void heap_test_leak_checker(struct fuzzer *fuzzer);

bool heap_can_check_leaks(const struct fuzzer *fuzzer);

/* Call in the child. */
void heap_install_hooks(struct fuzzer *fuzzer, bool has_wrappers);

/* Call after each execution in a sanitized build, with the balance from before it. It does not
 * return if there is a leak. */
void heap_after_execution(struct fuzzer *fuzzer, struct heap_balance before);

/* Runs the leak check that `heap_after_execution` deferred, if there is one. */
void heap_check_pending(struct fuzzer *fuzzer);

/* Checks now, whatever the balance. */
void heap_check_leaks(struct fuzzer *fuzzer);

/* Stops libc from giving freed memory back after each input, only to fault it in for the next. */
void heap_keep_freed_memory(const struct fuzzer *fuzzer);

/* Gives the sanitizer's quarantine of freed blocks back to the system. */
void heap_purge_quarantine(void);

/* What is allocated between these two is never a leak. */
void heap_start_exemption(void);
void heap_end_exemption(void);
