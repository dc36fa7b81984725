#include "kinds/model/player/posting.h"

#include "kinds/model/player/describe.h"

#include <unistd.h>

enum { REST_MICROSECONDS = 2000 };
enum novelty { NEWS, REPEAT, NOISE };

void posting_close(struct posting *posting) {
    repeats_close(&posting->repeats);
    buffer_release(&posting->text);
}

void posting_await_turn(struct posting *posting) {
    struct board *board = posting->board;
    board->requests += posting->play->session->requests - posting->counted_requests;
    posting->counted_requests = posting->play->session->requests;
    while (!board->working || board->slot == SLOT_FULL) {
        board->resting = 1;
        usleep(REST_MICROSECONDS);
    }
    board->resting = 0;
    posting->play->session->limits.seconds = board->patience_ms / 1e3;
}

bool post_step(struct posting *posting, struct step step) {
    struct board *board = posting->board;
    buffer_truncate(&posting->text, 0);
    step_write(&posting->text, step);
    if (posting->text.size > TRACE_MAX_BYTES - board->trace_size)
        return false;
    memcpy(board->trace + board->trace_size, posting->text.data, posting->text.size);
    board->trace_size += (uint32_t)posting->text.size;
    return true;
}

static void post_report(struct posting *posting) {
    struct board *board = posting->board;
    buffer_truncate(&posting->text, 0);
    play_report_faults(posting->play, &posting->text);
    board->report_size = (uint32_t)smaller(posting->text.size, REPORT_MAX_BYTES);
    memcpy(board->report, posting->text.data + posting->text.size - board->report_size,
           board->report_size);
    board->stalled = posting->play->stalled;
    board->failures++;
    board->slot = SLOT_FULL;
    ssize_t written = write(BOARD_NOTIFY_FD, "", 1);
    (void)written; /* a full pipe has woken fuzzgate already */
}

/* The key does not identify a crash or a stall, so each of those is news. */
static bool examine(struct posting *posting, struct steps steps, const struct failure *failure,
                    bool at_reset, enum novelty *novelty) {
    struct play *play = posting->play;
    struct session *session = play->session;
    struct value *raw;
    *novelty = failure->trouble >= TROUBLE_CRASH ? NEWS : REPEAT;
    if (*novelty == NEWS)
        return play_add_fault(play, steps, failure, at_reset, false);
    if (!describe_failure(session, &play->arena, steps, failure, at_reset, &raw))
        return false;
    struct lookalikes *lookalikes = repeats_meet(&posting->repeats, raw, steps, failure);
    if (!repeats_worth_shrinking(&posting->repeats, lookalikes, session, failure))
        return true;
    uint64_t requests = session->requests;
    if (!play_add_fault(play, steps, failure, at_reset, true))
        return false;
    posting->repeats.shrinking_requests += session->requests - requests;
    if (!play->faults) {
        *novelty = NOISE;
        return true;
    }
    *novelty = repeats_is_news(&posting->repeats, lookalikes, play->faults->items[0].value)
                   ? NEWS
                   : REPEAT;
    /* One that did not show again may have come from what an earlier episode left behind. */
    if (!value_get(play->faults->items[0].value, "smallest"))
        session_restart(session);
    return true;
}

bool post_failure(struct posting *posting, struct steps steps, const struct failure *failure,
                  bool at_reset) {
    struct play *play = posting->play;
    enum novelty novelty;
    posting->board->slot = SLOT_SHRINKING;
    if (!examine(posting, steps, failure, at_reset, &novelty)) {
        play->session->script->is_at_fault =
            false; /* no miss is to blame, and the run has to end */
        return false;
    }
    if (novelty == NEWS) {
        post_report(posting);
    } else {
        posting->board->duplicates += novelty == REPEAT;
        posting->board->slot = SLOT_EMPTY;
    }
    script_forget(play->session->script);
    arena_release(&play->arena);
    buffer_release(&play->printed);
    *play = (struct play){play->session};
    return true;
}
