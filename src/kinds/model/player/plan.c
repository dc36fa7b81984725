#include "kinds/model/player/plan.h"

#include <math.h>

/* An action that is hard to reach or to get accepted must not take all steps. So this many steps
 * towards it, or this many refusals, count as much as one acceptance; more for a far one. */
static const double effort_per_share = 16, refusals_per_share = 3;
static const double rare_appetite = 0.05, exploring_share = 0.15, searching_share = 0.5;
/* An action starves while it is accepted less than once in so many steps, until it has enough. */
static const double starving_steps = 16, enough_shares = 64;
static const double urgent_appetite = 0.2, far_steps = 3;

static const struct model *model_of(const struct planner *planner) {
    return &planner->surveyor->session->script->model;
}

static struct rng *rng_of(const struct planner *planner) {
    return &planner->surveyor->session->script->rng;
}

static bool is_starving(const struct planner *planner) {
    return planner->least_share < fmin(enough_shares, 1 + planner->steps / starving_steps);
}

bool planner_is_catching_up(const struct planner *planner) {
    return is_starving(planner) && !planner_lacks_an_action(planner) && !planner->is_lost;
}

bool planner_is_urgent(const struct planner *planner) {
    return planner->goal.is_urgent;
}

/* Some faults need a long stretch without a certain action, so half of the episodes make some
 * actions rare. */
void planner_new_episode(struct planner *planner) {
    bool even = is_starving(planner) || rng_one_in(rng_of(planner), 2);
    for (size_t i = 0; i < model_of(planner)->actions.count; i++)
        planner->tallies[i].is_rare = !even && rng_one_in(rng_of(planner), 4);
    planner->goal = (struct goal){.is_urgent = is_starving(planner)};
    planner->has_begun = false;
    planner->steps_needed = 0;
}

static double share_of(const struct planner *planner, size_t action) {
    const struct tally *tally = &planner->tallies[action];
    return fmax(tally->accepted + tally->refused / (refusals_per_share + tally->distance),
                tally->effort / effort_per_share) /
           model_of(planner)->actions.items[action].weight;
}

double planner_appetite(const struct planner *planner, size_t action) {
    double lead =
        fmax(0, share_of(planner, action) - planner->least_share) / (3 + planner->least_share / 8);
    return (planner->tallies[action].is_rare ? rare_appetite : 1) / (1 + lead * lead);
}

bool planner_lacks_an_action(const struct planner *planner) {
    for (size_t i = 0; i < model_of(planner)->actions.count; i++)
        if (!planner->tallies[i].accepted &&
            (!model_of(planner)->actions.items[i].hold || planner->surveyor->include_held))
            return true;
    return false;
}

/* The cheapest way to have an action accepted. */
struct way {
    const struct node *node; /* NULL if there is none */
    double cost;
};

/* It fails more often than not, so something that it depends on is still to be learnt. */
static bool is_doubtful(const struct way *way) {
    return way->node && way->cost > 2 * (way->node->route.length + 2.0);
}

static void find_ways(const struct planner *planner, uint32_t wanted, struct way *ways) {
    const struct graph *graph = &planner->graph;
    memset(ways, 0, model_of(planner)->actions.count * sizeof *ways);
    FOR_EACH(index, graph->reached) {
        const struct node *node = &graph->nodes.items[*index];
        for (size_t i = 0;
             i < node->moves && (!wanted || wanted == *index || wanted == node->coarse); i++) {
            const struct move *move = graph_trusted_move(graph, node, i);
            double cost =
                node->route.cost + (wanted ? 1 : (move->tries + 0.5) / (move->accepted + 0.5));
            if (!ways[move->action].node || cost < ways[move->action].cost)
                ways[move->action] = (struct way){node, cost};
        }
    }
}

/* Keeps each goal that it is offered with the chance of its weight among all so far. */
struct lottery {
    struct rng *rng;
    size_t steps_left;
    double total;
    struct goal winner;
};

static void enter(struct lottery *lottery, struct goal goal, const struct route *route,
                  double weight) {
    weight *= route->steps < (double)lottery->steps_left ? 1 : 1e-12;
    goal.steps_left = 2 * (size_t)fmin(route->cost, 4.0 * route->length + 16) + 2;
    lottery->total += weight;
    if (rng_fraction(lottery->rng) * lottery->total <= weight)
        lottery->winner = goal;
}

/* Far nodes are as good as near ones, since what is still unknown lies behind them. */
static void enter_untried(const struct planner *planner, struct lottery *lottery) {
    const struct graph *graph = &planner->graph;
    FOR_EACH(index, graph->reached) {
        const struct node *node = &graph->nodes.items[*index],
                          *coarse = &graph->nodes.items[node->coarse];
        for (size_t i = 0; i < node->moves; i++) {
            const struct move *own = &graph->moves.items[node->first_move + i];
            /* What has failed in all states so far depends on something that sets this one apart.
             */
            bool is_lacking = !planner->tallies[own->action].accepted;
            double general = 1 + graph->moves.items[coarse->first_move + i].tries,
                   particular = 1 + own->tries,
                   novelty = 1 / (general * general) +
                             1 / (16 * (is_lacking ? 1 : general) * particular * particular);
            enter(lottery, (struct goal){own->action, *index}, &node->route,
                  novelty * sqrt(planner_appetite(planner, own->action)) /
                      (2 + node->route.cost - node->route.length));
        }
    }
}

/* While an action starves, a far one comes first: the steps towards it serve the near ones too, and
 * those can have what is left of the episode. Most worthwhile is one whose way is nearly gone. */
static struct goal lagging_goal(struct planner *planner, const struct way *ways,
                                size_t steps_left) {
    struct lottery lottery = {rng_of(planner), steps_left};
    bool starving = is_starving(planner);
    for (size_t i = 0; i < model_of(planner)->actions.count; i++) {
        double worth = pow(planner_appetite(planner, i), 2);
        if (ways[i].node)
            enter(&lottery, (struct goal){i}, &ways[i].node->route,
                  starving ? pow(worth * (1 + planner->tallies[i].distance) / ways[i].cost, 2) *
                                 (1 + planner->tallies[i].distance)
                           : worth / ways[i].cost);
    }
    lottery.winner.is_urgent =
        starving && planner_appetite(planner, lottery.winner.action) > urgent_appetite;
    return lottery.winner;
}

static void choose_goal(struct planner *planner, size_t steps_left) {
    struct lottery lottery = {rng_of(planner), steps_left};
    struct way ways[MAX_ACTIONS];
    find_ways(planner, 0, ways);
    planner->least_share = INFINITY;
    planner->is_lost &= planner->has_begun;
    for (size_t i = 0; i < model_of(planner)->actions.count; i++) {
        if (!ways[i].node)
            continue;
        planner->least_share = fmin(planner->least_share, share_of(planner, i));
        if (planner->has_begun)
            continue;
        planner->tallies[i].distance = ways[i].node->route.steps;
        planner->is_lost |= is_doubtful(&ways[i]);
    }
    planner->has_begun = true;
    planner->least_share = isfinite(planner->least_share) ? planner->least_share : 0;
    planner->goal = lagging_goal(planner, ways, steps_left);
    bool searches = (planner_lacks_an_action(planner) && planner->least_share >= 1) ||
                    (planner->goal.is_urgent && is_doubtful(&ways[planner->goal.action]));
    if ((searches || !planner->goal.is_urgent) &&
        rng_fraction(lottery.rng) < (searches ? searching_share : exploring_share)) {
        enter_untried(planner, &lottery);
        planner->goal = lottery.winner;
    }
}

/* Mostly the one that was last worked on, so that a count on it keeps growing. */
static const struct entity *entity_at(struct planner *planner, const struct situation *situation,
                                      uint32_t node) {
    const struct entity *chosen = NULL;
    bool any = rng_one_in(rng_of(planner), 8);
    size_t met = 0;
    FOR_EACH(entity, *situation)
        if (graph_is_at(&planner->graph, entity, node) &&
            (!met++ || (any ? rng_one_in(rng_of(planner), met)
                            : entity_record(planner->surveyor, entity->identity)->touched >=
                                  entity_record(planner->surveyor, chosen->identity)->touched)))
            chosen = entity;
    return chosen;
}

static const struct node *node_of_goal(const struct planner *planner) {
    struct way ways[MAX_ACTIONS];
    if (!planner->goal.steps_left)
        return NULL;
    find_ways(planner, planner->goal.node, ways);
    return ways[planner->goal.action].node;
}

/* A far action that leaves the entity where it is costs one step now, and the whole way later.
 * SIZE_MAX if the node has none that is wanted. */
static size_t action_in_passing(struct planner *planner, uint32_t index) {
    const struct graph *graph = &planner->graph;
    const struct node *node = &graph->nodes.items[graph->nodes.items[index].coarse];
    for (size_t i = 0; i < node->moves; i++) {
        const struct move *move = &graph->moves.items[node->first_move + i];
        const struct tally *tally = &planner->tallies[move->action];
        if (tally->distance >= far_steps && move->accepted && move->left < move->accepted / 4 &&
            (tally->is_fresh || planner_appetite(planner, move->action) > 1 - urgent_appetite) &&
            !rng_one_in(rng_of(planner), 4))
            return move->action;
    }
    return SIZE_MAX;
}

struct plan_step planner_advise(struct planner *planner, const struct situation *situation,
                                size_t steps_left) {
    graph_search(&planner->graph, situation);
    const struct node *node = node_of_goal(planner);
    if (!node) {
        choose_goal(planner, steps_left);
        node = node_of_goal(planner);
    }
    planner->steps_needed = node ? node->route.steps : 0;
    if (!node)
        return (struct plan_step){0};
    struct route route = node->route;
    const struct entity *entity = entity_at(planner, situation, route.start);
    size_t passing =
        route.steps + 2 < (double)steps_left ? action_in_passing(planner, route.start) : SIZE_MAX;
    if (passing != SIZE_MAX && passing != planner->goal.action)
        return (struct plan_step){entity, passing};
    struct tally *tally = &planner->tallies[planner->goal.action];
    planner->goal.steps_left = route.length ? planner->goal.steps_left - 1 : 0;
    tally->effort += effort_per_share / (effort_per_share + 2 * tally->distance);
    const struct outcome *outcome = &planner->graph.outcomes.items[route.outcome];
    bool is_chancy =
        route.length && outcome->count < 0.7 * outcome->tries && !rng_one_in(rng_of(planner), 3);
    return (struct plan_step){entity, route.length ? route.action : planner->goal.action,
                              is_chancy ? &outcome->tape : NULL};
}

/* Where the model's `when` says too little, what came before each acceptance may tell the rest. */
void planner_count(struct planner *planner, const struct entity *subject, size_t action,
                   bool accepted, bool is_fresh) {
    struct entity_record *record = entity_record(planner->surveyor, subject->identity);
    struct tally *tally = &planner->tallies[action];
    planner->steps++;
    tally->is_fresh = is_fresh;
    if (accepted) {
        tally->needed = tally->accepted ? tally->needed & record->history : record->history;
        record->history |= UINT64_C(1) << action % 64;
    }
    *(accepted ? &tally->accepted : &tally->refused) += 1;
    /* Once an action has been refused often, it stays telling, so that the fine nodes hold still.
     */
    tally->is_picky |= tally->refused > 2 && tally->refused > tally->accepted / 2;
    planner->surveyor->telling = 0;
    for (size_t i = 0; i < model_of(planner)->actions.count; i++)
        if (planner->tallies[i].is_picky)
            planner->surveyor->telling |= planner->tallies[i].needed | UINT64_C(1) << i % 64;
}

void planner_charge(struct planner *planner, size_t action, size_t steps) {
    planner->tallies[action].effort += (double)steps;
}
