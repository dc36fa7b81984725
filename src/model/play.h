/* The three things that run-model does. Each fills a report, as board.h describes it. */
#ifndef FUZZGATE_MODEL_PLAY_H
#define FUZZGATE_MODEL_PLAY_H

#include "model/shrink.h"

struct play {
    struct session *session;
    struct arena arena;
    struct value *faults;
    struct buffer printed; /* by an implementation that has crashed */
    bool stalled;
};

/* Adds a fault for the mishap that the last of `steps` has just shown; with `shrinking`, as its
 * smallest trace shows it. */
MUST_USE bool play_account(struct play *play, struct steps steps, const struct mishap *mishap,
                           bool at_reset, bool shrinking);
/* What an implementation printed, and the line of the report. */
void play_report(struct buffer *out, struct bytes printed, const struct value *report);
void play_report_faults(struct play *play, struct buffer *out);

const struct value *play_describe(struct arena *arena, const struct model *model);
/* Adds a fault for each mishap of the trace. */
MUST_USE bool play_trace(struct play *play, struct bytes text);
/* play_episodes.c: until the board's counts are reached, if it has any. */
MUST_USE bool play_episodes(struct play *play, struct board *board);

#endif
