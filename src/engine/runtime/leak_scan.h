/* Finds leaks where LeakSanitizer cannot, because ptrace is denied. It notes the blocks that inputs
 * allocate, and looks for pointers to them in all of the process's own memory. It needs ASan. */
#pragma once

#include "engine/basics.h"

enum leak_scan_result { LEAK_SCAN_CLEAN, LEAK_SCAN_LEAKED, LEAK_SCAN_UNSURE };

/* Set when the target tells LeakSanitizer to ignore a block, which the scan would not know. */
extern bool leak_scan_lacks_exemptions;

/* For the allocator's hooks. */
void leak_scan_note_block(const volatile void *block, size_t size);
void leak_scan_note_free(const volatile void *block);

/* Logs leaks in LeakSanitizer's format. The result is unsure if a suppression might cover an
 * unreachable block, or if blocks are live while other threads run. */
enum leak_scan_result leak_scan(void);
