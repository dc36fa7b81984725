/* Chooses the next step from the live state, and learns from what it does. Most steps follow the
 * plan; the others are detours, which mix the actions, errands, and misses. */
#pragma once

#include "kinds/model/player/errands.h"
#include "kinds/model/player/guards.h"
#include "kinds/model/player/plan.h"

enum { TRANSITION_SLOTS = 1 << 16 };

struct chooser {
    struct surveyor surveyor;
    struct planner planner;
    struct errands errands;
    struct situation now, before;
    uint64_t transitions; /* distinct ones */
    uint32_t visits[TRANSITION_SLOTS];

    bool without_misses;
    size_t misses_owed;        /* they were put off, since a goal needed the steps */
    double detours;            /* their share in this episode */
    size_t roaming;            /* the next steps that are all detours */
    struct step last_accepted; /* the step before, if it was accepted and no miss */
    uint64_t focus;            /* the identity of the entity that was last made or worked on */
    uint64_t last_subject;
    size_t last_action;
    bool repeats; /* the last step is to be taken again */
};

struct choice {
    struct step step; /* has no method if nothing can be done in this state */
    size_t action;    /* SIZE_MAX if a given step is none of the model's */
    size_t subject;   /* the index of its entity in the situation; SIZE_MAX if that is not known */
    enum miss miss;
    struct tape tape;
    bool is_fresh; /* it has an argument of a kind that was untried */
    bool is_aside; /* it is an errand that leaves the focus where it is */
};

/* It starts zeroed, and must stay where it is. */
void chooser_open(struct chooser *chooser, struct session *session, bool include_held);
void chooser_close(struct chooser *chooser);
void chooser_new_episode(struct chooser *chooser);
/* Looks at the state anew, after anything but a step has changed it. */
MUST_USE bool chooser_look(struct chooser *chooser);

/* The step lies in `arena`. `steps_left` are those of the episode. */
MUST_USE bool choose_step(struct chooser *chooser, struct arena *arena, uint64_t number,
                          size_t steps_left, struct choice *choice);
/* Takes a given step as the choice. False if the model does not allow it now. */
bool chooser_adopt(struct chooser *chooser, struct step step, struct choice *choice);
/* Call after each step. `now` becomes `before`. */
MUST_USE bool chooser_learn(struct chooser *chooser, const struct choice *choice, bool accepted);
