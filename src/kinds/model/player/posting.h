/* Tells fuzzgate, through the board, of the episode so far and of the failures that are new. */
#pragma once

#include "kinds/model/player/play.h"
#include "kinds/model/player/repeats.h"

struct posting {
    struct play *play;
    struct board *board;
    struct repeats repeats;
    struct buffer text;
    uint64_t counted_requests; /* of the session's, on the board */
};

void posting_close(struct posting *posting);
/* Waits until this process has a core, and fuzzgate has taken the last failure. */
void posting_await_turn(struct posting *posting);
/* False if the trace has no room for it. */
bool post_step(struct posting *posting, struct step step);
/* For the failure that the last of `steps` has just shown. It may be shrunk, which uses the
 * session. The board's trace must then stay as it is until the next turn. */
MUST_USE bool post_failure(struct posting *posting, struct steps steps,
                           const struct failure *failure, bool at_reset);
