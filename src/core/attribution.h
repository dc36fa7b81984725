/* Decides what each crash is: a finding, a repeat of one, flaky, or unchecked; and whether the
 * project or its base excuses it. Nothing here starts a process, or reads a file or a clock. */
#pragma once

#include "core/finding.h"

enum disposition {
    DISPOSITION_FINDING,
    DISPOSITION_REPEAT,
    DISPOSITION_FLAKY,
    DISPOSITION_UNCHECKED,
    DISPOSITION_COUNT
};

/* The crashes of a target. They balance when each of the observed has one disposition. */
struct books {
    uint64_t observed, counts[DISPOSITION_COUNT];
};

bool books_balance(struct books books);
struct books books_add(struct books a, struct books b);

/* The faults of one input, without those that are only further effects of an earlier one. */
struct faults faults_distinct(struct arena *arena, struct faults faults);

/* Sets one result for each fault that an input shows, from what it shows on the base. A fault of
 * the base stands for at most one of ours. */
void faults_compare_with_base(struct faults ours, struct faults base, enum base_result *results);

struct excuses {
    const struct known *known;
    const struct known *base_known; /* known.yaml as the base has it; NULL without a base */
};

bool crash_is_excused(struct excuses excuses, struct occurrence crash, enum base_result base);

/* The finding's status in a receipt. */
enum finding_status finding_status_under(struct excuses excuses, const struct finding *finding);

/* A crash, as read from the crashed process's log. */
struct crash {
    struct faults faults; /* none for an input that has not been seen to fail */
    bool sanitized;
};

/* What a fresh process showed when it was given the crash's input, or its history. */
struct replay {
    struct faults faults;
    bool excused; /* all of them */
    bool with_earlier_inputs;
    bool whole_history; /* it ran to the end of all that the crashed process is known to have run */
};

/* Whether the replay accounts for the crash, so that nothing else has to be tried. */
bool replay_explains(struct crash crash, struct replay replay);

struct attribution {
    enum disposition disposition;
    bool replaces; /* the crash becomes the one that represents its finding */
};

/* `sighting` is one crash, with the status new if it was reproduced, flaky if it was tried in vain,
 * and unconfirmed if there was no time to try. `met` is what the run has found so far. `place` is
 * that of its fault; `vague` says that a sanitizer might have named another cause for it. */
struct attribution attribute(struct excuses excuses, struct findings met,
                             const struct finding *sighting, const char *place, bool vague);
