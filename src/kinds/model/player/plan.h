/* Shares the accepted steps evenly among the actions: it takes one that lags, or one that some kind
 * of state has not met, as its goal, and follows the chain that leads there. */
#pragma once

#include "kinds/model/player/graph.h"

struct planner {
    struct surveyor *surveyor;
    struct graph graph;
    struct tally {
        double accepted, refused;
        double effort;   /* the steps that were spent with it as the goal */
        double distance; /* the steps to it from the start of an episode; 0 if that is unknown */
        uint64_t needed; /* the actions that came before it each time that it was accepted */
        bool is_rare;    /* in this episode */
        bool is_fresh;   /* its last step had an argument of a kind that was untried */
        bool is_picky;   /* it has been refused often, though the model allowed it */
    } tallies[MAX_ACTIONS];
    double least_share; /* of the actions that can be reached */
    double steps;       /* of the run, but for misses */
    bool is_lost;       /* the best way to some action mostly fails */
    bool has_begun;     /* this episode */
    struct goal {
        size_t action;
        uint32_t node;     /* 0 for any */
        size_t steps_left; /* 0 without a goal */
        bool is_urgent;    /* no step is to be spent on anything else */
    } goal;
    double steps_needed; /* for the goal, after the step that was last advised */
};

/* The next step of the plan. */
struct plan_step {
    const struct entity *entity; /* NULL if there is no plan */
    size_t action;
    const struct tape *tape; /* choices that may well lead on; may be NULL */
};

void planner_new_episode(struct planner *planner);
/* `steps_left` are those of the episode. */
struct plan_step planner_advise(struct planner *planner, const struct situation *situation,
                                size_t steps_left);
/* From near 0 for an action that has had far more than its share, to 1 for one that lags most. */
double planner_appetite(const struct planner *planner, size_t action);
/* Whether some action that takes part has never been accepted. */
bool planner_lacks_an_action(const struct planner *planner);
/* Whether the ways to all actions are known, and one of them is still short of its first dozens of
 * accepted steps. Exploring then has to wait. */
bool planner_is_catching_up(const struct planner *planner);
bool planner_is_urgent(const struct planner *planner);

/* Counts a step that was no miss, before the state after it is surveyed. */
void planner_count(struct planner *planner, const struct entity *subject, size_t action,
                   bool accepted, bool is_fresh);
/* Makes an action rarer, for having cost that many steps besides its own. */
void planner_charge(struct planner *planner, size_t action, size_t steps);
