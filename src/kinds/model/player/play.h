/* Replays a trace, and fills the reports that board.h describes. */
#pragma once

#include "kinds/model/player/shrink.h"

struct play {
    struct session *session;
    struct arena arena;
    struct value *faults;
    struct buffer printed; /* by an implementation that has crashed */
    bool stalled;
};

/* What an implementation printed, and the line of the report. */
void play_report(struct buffer *out, struct bytes printed, const struct value *report);
void play_report_faults(struct play *play, struct buffer *out);

const struct value *play_describe(struct arena *arena, const struct session *session);
/* Adds a fault for the failure that the last of `steps` has just shown; with `shrinking`, as its
 * smallest trace shows it. */
MUST_USE bool play_add_fault(struct play *play, struct steps steps, const struct failure *failure,
                             bool at_reset, bool shrinking);
/* Adds a fault for each failure of the trace. */
MUST_USE bool play_trace(struct play *play, struct bytes text);
