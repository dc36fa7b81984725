/* Fuzzes: episode after episode, with the figures and the mishaps on the board. */
#include "model/play.h"

#include "model/choose.h"
#include "model/describe.h"

#include <stdlib.h>
#include <unistd.h>

enum { REST_MICROSECONDS = 2000, MAX_IDLE_EPISODES = 100 };
enum { AGREEING_SHRINKS = 2, REQUESTS_PER_STEP = 6, MAX_OMENS = 4096 };

/* The key of a mishap before it is shrunk, and what it became. */
struct omen {
    const struct value *key, *outcome;
    int agreeing; /* negative once it has led to two outcomes */
};

struct fuzzing {
    struct play *play;
    struct board *board;
    struct chooser chooser;
    struct arena lasting, episode;
    struct value *reported; /* keys */
    struct {
        struct omen *items;
        size_t count, capacity;
    } omens;
    struct buffer text;
};

static void notify(void) {
    ssize_t written = write(BOARD_NOTIFY_FD, "", 1);
    (void)written; /* a full pipe has woken fuzzgate already */
}

static void await_turn(struct fuzzing *fuzzing) {
    struct board *board = fuzzing->board;
    while (!board->working || board->slot == SLOT_FULL) {
        board->resting = 1;
        usleep(REST_MICROSECONDS);
    }
    board->resting = 0;
    fuzzing->play->session->limits.seconds = board->patience_ms / 1e3;
}

static bool find_omen(struct fuzzing *fuzzing, struct steps steps, const struct mishap *mishap,
                      bool at_reset, struct omen **omen) {
    struct value *fault;
    if (!describe_mishap(fuzzing->play->session, &fuzzing->episode, steps, mishap, at_reset,
                         &fault))
        return false;
    for (size_t i = 0; i < fuzzing->omens.count && !*omen; i++)
        *omen = value_equal(fuzzing->omens.items[i].key, value_get(fault, "key"))
                    ? &fuzzing->omens.items[i]
                    : NULL;
    if (!*omen && fuzzing->omens.count < MAX_OMENS)
        (*omen = LIST_PUSH(&fuzzing->lasting, &fuzzing->omens))->key =
            value_copy(&fuzzing->lasting, value_get(fault, "key"));
    return true;
}

/* A frequent fault must not use up the box: its repeats are shrunk only with what is left over. */
static bool is_repeat(const struct fuzzing *fuzzing, const struct omen *omen) {
    return omen && omen->agreeing >= AGREEING_SHRINKS &&
           fuzzing->play->session->requests > REQUESTS_PER_STEP * fuzzing->board->steps;
}

static void note_outcome(struct fuzzing *fuzzing, struct omen *omen, const struct value *key) {
    if (!omen->outcome)
        omen->outcome = value_copy(&fuzzing->lasting, key);
    omen->agreeing =
        omen->agreeing >= 0 && value_equal(omen->outcome, key) ? omen->agreeing + 1 : -1;
}

/* A crash or a stall is told from others by more than its key, so each is handed over. */
static bool hand_over(struct fuzzing *fuzzing, struct steps steps, const struct mishap *mishap,
                      bool at_reset) {
    struct play *play = fuzzing->play;
    struct board *board = fuzzing->board;
    bool shrinking = mishap->trouble < TROUBLE_CRASH;
    struct omen *omen = NULL;
    board->mishaps++;
    if (shrinking && !find_omen(fuzzing, steps, mishap, at_reset, &omen))
        return false;
    if (is_repeat(fuzzing, omen))
        return true;
    board->slot = SLOT_SHRINKING;
    if (!play_account(play, steps, mishap, at_reset, shrinking))
        return false;
    const struct value *fault = play->faults->items[0].value, *key = value_get(fault, "key");
    /* One that did not show again is not in its final form. */
    bool settled = value_get(fault, "smallest") != NULL,
         news = !shrinking || !value_lists(fuzzing->reported, key->text);
    if (omen && settled)
        note_outcome(fuzzing, omen, key);
    if (news && shrinking)
        value_put(&fuzzing->lasting, fuzzing->reported, "", value_copy(&fuzzing->lasting, key));
    buffer_truncate(&fuzzing->text, 0);
    play_report_faults(play, &fuzzing->text);
    board->report_size = (uint32_t)smaller(fuzzing->text.size, REPORT_MAX_BYTES);
    memcpy(board->report, fuzzing->text.data + fuzzing->text.size - board->report_size,
           board->report_size);
    board->stalled = play->stalled;
    board->slot = news ? SLOT_FULL : SLOT_EMPTY;
    if (news)
        notify();
    if (shrinking && !settled)
        session_restart(play->session);
    script_forget(play->session->script);
    arena_release(&play->arena);
    buffer_release(&play->printed);
    *play = (struct play){play->session};
    return true;
}

/* False if the trace has no room for it. */
static bool post_step(struct fuzzing *fuzzing, struct step step) {
    struct board *board = fuzzing->board;
    buffer_truncate(&fuzzing->text, 0);
    step_write(&fuzzing->text, step);
    if (fuzzing->text.size > TRACE_MAX_BYTES - board->trace_size)
        return false;
    memcpy(board->trace + board->trace_size, fuzzing->text.data, fuzzing->text.size);
    board->trace_size += (uint32_t)fuzzing->text.size;
    return true;
}

static void count_step(struct fuzzing *fuzzing, const struct choice *choice,
                       const struct mishap *mishap) {
    struct board *board = fuzzing->board;
    struct action_counts *counts = &board->actions[choice->action];
    const struct session *session = fuzzing->play->session;
    *(choice->miss ? &counts->misses : &counts->sent) += 1;
    *(choice->miss ? &counts->misses_accepted : &counts->accepted) +=
        mishap_is_accepted(session, mishap);
    board->steps++;
    board->transitions = fuzzing->chooser.transitions;
    for (size_t i = 0; i < session->count; i++)
        board->peak_rss_bytes = larger(board->peak_rss_bytes, session->sides[i].peak_rss_bytes);
}

static bool has_steps_left(const struct board *board) {
    return !board->steps_wanted || board->steps < board->steps_wanted;
}

static bool play_episode(struct fuzzing *fuzzing, struct steps *steps) {
    struct session *session = fuzzing->play->session;
    struct board *board = fuzzing->board;
    struct mishap mishap;
    struct choice choice;
    bool shown;
    board->trace_size = 0;
    chooser_new_episode(&fuzzing->chooser);
    if (!session_begin(session, &mishap))
        return false;
    for (;;) {
        bool final = mishap.final;
        /* Where the states still agree, the episode is brought back to where it was. */
        if (mishap.trouble &&
            (!hand_over(fuzzing, *steps, &mishap, false) ||
             (!final &&
              !steps_show(session, steps, &(struct likeness){.side = SIZE_MAX}, &mishap, &shown))))
            return false;
        await_turn(fuzzing);
        if (final || mishap.final)
            return true;
        if (steps->count == board->episode_steps || !has_steps_left(board))
            break;
        if (!choose_step(&fuzzing->chooser, &fuzzing->episode, steps->count + 1, &choice))
            return false;
        if (!choice.made || !post_step(fuzzing, choice.step))
            break;
        *LIST_PUSH(&fuzzing->episode, steps) = choice.step;
        if (!session_step(session, choice.step, &mishap))
            return false;
        count_step(fuzzing, &choice, &mishap);
    }
    return session_end(session, &mishap) &&
           (!mishap.trouble || hand_over(fuzzing, *steps, &mishap, true));
}

bool play_episodes(struct play *play, struct board *board) {
    struct fuzzing *fuzzing = memory_zeroed(sizeof *fuzzing);
    bool ok = true;
    fuzzing->play = play;
    fuzzing->board = board;
    fuzzing->chooser.session = play->session;
    fuzzing->chooser.include_held = board->include_held;
    fuzzing->reported = value_new(&fuzzing->lasting, VALUE_LIST);
    for (size_t idle = 0; ok && has_steps_left(board) &&
                          (!board->episodes_wanted || board->episodes < board->episodes_wanted) &&
                          idle < MAX_IDLE_EPISODES;) {
        struct steps steps = {0};
        await_turn(fuzzing);
        ok = play_episode(fuzzing, &steps);
        board->episodes++;
        idle = board->steps ? 0 : idle + 1;
        script_forget(play->session->script);
        arena_release(&fuzzing->episode);
    }
    arena_release(&fuzzing->lasting);
    buffer_release(&fuzzing->text);
    free(fuzzing);
    return ok;
}
