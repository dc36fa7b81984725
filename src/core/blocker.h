/* Why something cannot give evidence, and what to do about it. */
#pragma once

#include <stdbool.h>

/* `reason` is NULL if nothing is in the way. */
struct blocker {
    const char *reason, *fix;
    const char *output; /* of the command that failed; may be NULL */
    bool of_machine; /* a tool is missing or `requires` is not met: the project is not at fault */
};

/* `first` if it has a reason, and else `second`. */
static inline struct blocker blocker_or(struct blocker first, struct blocker second) {
    return first.reason ? first : second;
}
