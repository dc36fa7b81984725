#include "kinds/model/player/episodes.h"

#include "kinds/model/player/choose.h"
#include "kinds/model/player/edges.h"
#include "kinds/model/player/kept.h"
#include "kinds/model/player/posting.h"

enum { MAX_IDLE_EPISODES = 100, REPLAYS_PER_STEP = 20, ROAMING_STEPS = 16 };

struct episode {
    struct arena arena;
    struct episode_steps played; /* since the last reset */
    struct steps steps;          /* the same */
    size_t count, replayed;      /* all steps that it has chosen; those that it has played again */
    struct opening opening;
    bool masks; /* it leaves out the fields that always differ */
    const struct value *mask;
    bool is_over;
};

struct fuzzing {
    struct session *session;
    struct board *board;
    struct posting posting;
    struct chooser chooser;
    struct kept kept;
    struct edges edges;
    struct episode episode;
};

static bool has_steps_left(const struct board *board) {
    return !board->steps_wanted || board->steps < board->steps_wanted;
}

static bool add_step(struct fuzzing *fuzzing, struct played played) {
    struct episode *episode = &fuzzing->episode;
    if (!post_step(&fuzzing->posting, played.step))
        return false;
    *LIST_PUSH(&episode->arena, &episode->played) = played;
    *LIST_PUSH(&episode->arena, &episode->steps) = played.step;
    return true;
}

static bool end_with(struct fuzzing *fuzzing, const struct failure *failure) {
    fuzzing->episode.is_over = true;
    return !failure->trouble ||
           post_failure(&fuzzing->posting, fuzzing->episode.steps, failure, false);
}

/* Brings the implementations back to where the steps that mattered had taken them. */
static bool rewind_episode(struct fuzzing *fuzzing) {
    struct episode *episode = &fuzzing->episode;
    struct episode_steps before = episode->played;
    struct failure failure;
    episode->opening = (struct opening){0};
    episode->replayed += before.count;
    episode->is_over = session_is_costly(fuzzing->session) ||
                       episode->replayed > REPLAYS_PER_STEP * (size_t)fuzzing->board->episode_steps;
    posting_await_turn(&fuzzing->posting);
    if (episode->is_over)
        return true;
    episode->played.count = episode->steps.count = fuzzing->board->trace_size = 0;
    if (!session_begin(fuzzing->session, &failure))
        return false;
    for (size_t i = 0; i < before.count && !failure.final; i++)
        if (before.items[i].matters && add_step(fuzzing, before.items[i]) &&
            !session_step(fuzzing->session, LIST_END(&episode->steps)[-1], &failure))
            return false;
    return failure.final ? end_with(fuzzing, &failure) : true;
}

static void count_step(struct fuzzing *fuzzing, const struct choice *choice, bool accepted) {
    struct board *board = fuzzing->board;
    board->steps++;
    for (size_t i = 0; i < fuzzing->session->count; i++)
        board->peak_rss_bytes =
            larger(board->peak_rss_bytes, fuzzing->session->sides[i].peak_rss_bytes);
    if (choice->action == SIZE_MAX)
        return;
    struct action_counts *counts = &board->actions[choice->action];
    *(choice->miss ? &counts->misses : &counts->sent) += 1;
    *(choice->miss ? &counts->misses_accepted : &counts->accepted) += accepted;
}

/* After a divergence of the states, the episode goes on as if that step had not been taken. */
static bool get_past(struct fuzzing *fuzzing, const struct choice *choice,
                     const struct failure *failure) {
    struct episode *episode = &fuzzing->episode;
    struct session *session = fuzzing->session;
    bool final = failure->final;
    uint64_t requests = session->requests;
    if (final && choice->action != SIZE_MAX && !choice->miss)
        planner_charge(&fuzzing->chooser.planner, choice->action, episode->steps.count);
    if (failure->trouble >= TROUBLE_MALFORMED)
        return end_with(fuzzing, failure);
    if (failure->trouble && !post_failure(&fuzzing->posting, episode->steps, failure, false))
        return false;
    episode->opening = (struct opening){0};
    LIST_END(&episode->played)[-1].matters &= !final;
    const struct value *mask =
        repeats_mask(&fuzzing->posting.repeats, &episode->arena, &session->script->model);
    episode->mask = episode->masks && mask ? mask : episode->mask;
    if ((final || session->requests != requests) && !rewind_episode(fuzzing))
        return false;
    return episode->is_over ||
           chooser_learn(&fuzzing->chooser, choice, !final && session_accepted(session, failure));
}

static bool learn(struct fuzzing *fuzzing, const struct choice *choice, bool accepted) {
    struct chooser *chooser = &fuzzing->chooser;
    struct episode *episode = &fuzzing->episode;
    const struct model *model = &fuzzing->session->script->model;
    if (!chooser_learn(chooser, choice, accepted))
        return false;
    struct change change = {
        &chooser->before, &chooser->now,
        choice->subject == SIZE_MAX ? NULL : &chooser->before.items[choice->subject], accepted,
        !choice->miss && choice->action != SIZE_MAX && !model->actions.items[choice->action].hold};
    change.edges = &fuzzing->edges;
    /* A count that has never been so high may be on its way to a limit. */
    chooser->repeats =
        kept_consider(&fuzzing->kept, &chooser->surveyor, &episode->played, change) &&
        !rng_one_in(&fuzzing->session->script->rng, 4);
    if (episode->opening.is_trimmed && episode->opening.played == episode->opening.steps.count)
        kept_shorten(&fuzzing->kept, &episode->opening);
    LIST_END(&episode->played)[-1].matters |= LIST_END(&episode->played)[-1].is_useful;
    return true;
}

static bool next_choice(struct fuzzing *fuzzing, struct choice *choice) {
    struct episode *episode = &fuzzing->episode;
    struct opening *opening = &episode->opening;
    if (opening->played < opening->steps.count) {
        if (chooser_adopt(&fuzzing->chooser, opening->steps.items[opening->played++], choice)) {
            choice->step.reaches = NULL;
            episode->mask = choice->step.mask ? choice->step.mask : episode->mask;
            return true;
        }
        kept_discard(&fuzzing->kept, opening);
    }
    *opening = (struct opening){0};
    return choose_step(&fuzzing->chooser, &episode->arena, episode->count + 1,
                       fuzzing->board->episode_steps - episode->count, choice);
}

/* Sets `*goes_on` to false if no step can be made. */
static bool play_step(struct fuzzing *fuzzing, bool *goes_on) {
    struct episode *episode = &fuzzing->episode;
    struct session *session = fuzzing->session;
    struct choice choice;
    struct failure failure;
    if (!next_choice(fuzzing, &choice))
        return false;
    choice.step.mask = episode->mask;
    *goes_on = choice.step.method && add_step(fuzzing, (struct played){choice.step});
    if (!*goes_on)
        return true;
    edges_clear(&fuzzing->edges);
    bool ok = session_step(session, choice.step, &failure),
         accepted = session_accepted(session, &failure);
    LIST_END(&episode->played)[-1].matters = failure.accepted != 0;
    LIST_END(&episode->played)[-1].is_let_through = choice.miss && accepted;
    episode->count++;
    count_step(fuzzing, &choice, accepted);
    if (!ok)
        return false;
    if (choice.action != SIZE_MAX && !choice.miss)
        repeats_note_step(&fuzzing->posting.repeats, session, choice.action, episode->steps,
                          &failure);
    ok = failure.trouble || failure.final ? get_past(fuzzing, &choice, &failure)
                                          : learn(fuzzing, &choice, accepted);
    fuzzing->board->transitions = fuzzing->chooser.transitions;
    return ok;
}

/* A miss that all sides let through may leave a state that a correct model cannot read. So the
 * episode goes on without its misses, and the error counts only if it comes again. */
static bool recover(struct fuzzing *fuzzing) {
    bool any = false;
    FOR_EACH(played, fuzzing->episode.played) {
        any |= played->is_let_through;
        played->matters &= !played->is_let_through;
    }
    if (!any || !fuzzing->session->script->is_at_fault)
        return false;
    fuzzing->session->script->is_at_fault = false;
    fuzzing->chooser.without_misses = true;
    return rewind_episode(fuzzing) && (fuzzing->episode.is_over || chooser_look(&fuzzing->chooser));
}

static void open_episode(struct fuzzing *fuzzing) {
    struct episode *episode = &fuzzing->episode;
    struct script *script = fuzzing->session->script;
    fuzzing->board->trace_size = 0;
    chooser_new_episode(&fuzzing->chooser);
    episode->masks = !rng_one_in(&script->rng, 4);
    episode->mask = episode->masks
                        ? repeats_mask(&fuzzing->posting.repeats, &episode->arena, &script->model)
                        : NULL;
    if (fuzzing->board->episodes % 2 || planner_is_catching_up(&fuzzing->chooser.planner))
        return;
    episode->opening = kept_choose(&fuzzing->kept, &episode->arena, &script->rng);
    if (episode->opening.steps.count)
        fuzzing->chooser.roaming = rng_length(&script->rng, ROAMING_STEPS);
}

static bool play_episode(struct fuzzing *fuzzing) {
    struct episode *episode = &fuzzing->episode;
    struct session *session = fuzzing->session;
    struct failure failure;
    open_episode(fuzzing);
    if (!session_begin(session, &failure))
        return false;
    if (failure.trouble || failure.final)
        return end_with(fuzzing, &failure);
    if (!chooser_look(&fuzzing->chooser))
        return false;
    for (bool goes_on = true; goes_on && episode->count < fuzzing->board->episode_steps &&
                              has_steps_left(fuzzing->board);) {
        if (!play_step(fuzzing, &goes_on) && !recover(fuzzing))
            return false;
        posting_await_turn(&fuzzing->posting);
        if (episode->is_over)
            return true;
    }
    return session_end(session, &failure) &&
           (!failure.trouble || post_failure(&fuzzing->posting, episode->steps, &failure, true));
}

bool play_episodes(struct play *play, struct board *board) {
    struct fuzzing *fuzzing = memory_zeroed(sizeof *fuzzing);
    fuzzing->session = play->session;
    fuzzing->board = fuzzing->posting.board = board;
    fuzzing->posting.play = play;
    chooser_open(&fuzzing->chooser, play->session, board->include_held);
    kept_open(&fuzzing->kept, board);
    bool ok = !board->counts_edges || edges_open(&fuzzing->edges, &play->session->error);
    for (size_t idle = 0; ok && has_steps_left(board) &&
                          (!board->episodes_wanted || board->episodes < board->episodes_wanted) &&
                          idle < MAX_IDLE_EPISODES;) {
        posting_await_turn(&fuzzing->posting);
        ok = play_episode(fuzzing);
        board->episodes++;
        idle = board->steps ? 0 : idle + 1;
        script_forget(play->session->script);
        arena_release(&fuzzing->episode.arena);
        fuzzing->episode = (struct episode){0};
    }
    arena_release(&fuzzing->kept.arena);
    chooser_close(&fuzzing->chooser);
    posting_close(&fuzzing->posting);
    free(fuzzing);
    return ok;
}
