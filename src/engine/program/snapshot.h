/* A copy of the process's private memory, which can be put back after a child that shares the
 * memory has ended. That is several times cheaper than a fork, which copies page tables and then
 * faults on every page that is written. It cannot hold a sanitizer's shadow memory. */
#pragma once

#include "engine/basics.h"

struct snapshot;

/* NULL if this process cannot have one. Shared mappings are left out, so the caller's stack has to
 * lie in one. */
struct snapshot *snapshot_take(void);

/* Puts back the memory and removes new mappings. `faulted` says whether the child had a page fault.
 * False if that is impossible or has become too slow; the process must then exit. */
bool snapshot_restore(struct snapshot *snapshot, bool faulted);
