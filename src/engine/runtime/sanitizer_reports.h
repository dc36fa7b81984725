/* Decides whether a sanitizer's report ends the child, which is the default. In keep-going mode, an
 * input prints each distinct report and the child exits after that input. A fuzzing child prints
 * nothing for an input that only repeats earlier reports, and continues. */
#pragma once

#include "engine/runtime/bad_access.h"
#include "engine/runtime/fuzzer.h"

/* Set only between two inputs. */
extern bool reports_keep_going;

/* Whether the linker has put our hooks in the place of the sanitizer's. */
bool reports_are_hooked(void);

/* A program linked without our hooks cannot copy a sanitizer's output. If stderr leads elsewhere,
 * this points the sanitizer at the log. Call it in each new process. */
void reports_redirect(void);

/* Call before the harness is initialised, and again in the child. */
void reports_install_hooks(void);

/* How UndefinedBehaviorSanitizer's description of a check starts. */
struct source_location {
    const char *file;
    uint32_t line, column;
};

/* Whether the sanitizer should report. `frame` is the calling wrapper's own. They do not return if
 * the input is a duplicate that cannot continue. */
bool reports_allow_ubsan(const void *frame, struct source_location *place);
bool reports_allow_asan(const void *frame, struct bad_access access);

/* For the wrapper of a function that reads `second`, and reads or writes `first`; either may be
 * NULL. Whether the wrapper does the work itself, because the sanitizer would repeat a report. */
bool reports_is_duplicate_range(const void *frame, const void *first, bool is_written,
                                const void *second, size_t size);

/* For a fatal signal: whether the input is a duplicate, which need not end the child. */
bool reports_is_duplicate_crash(uint64_t key);

/* For a signal that a bad access caused after its report: whether the input is a duplicate. It does
 * not return if the report is in the log. */
bool reports_is_duplicate_access(void);

/* Call after an input that set `build->eventful`. It does not return if the input had a report. */
void reports_end_input(struct fuzzer *fuzzer);
