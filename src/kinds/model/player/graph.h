/* What a run has learnt of which action takes an entity from one kind of state to another, and the
 * cheapest ways from the live state to each kind. Every entity is at a coarse node, which sums up
 * much experience, and at a fine one, which is believed once it has some of its own. */
#pragma once

#include "kinds/model/player/situation.h"

enum { NODE_SLOTS = 1 << 13 };

/* Nodes, moves and outcomes refer to each other by index. Index 0 stands for none. */
struct node {
    uint64_t hash, stage;
    uint32_t coarse;            /* itself, if it is coarse */
    uint32_t first_move, moves; /* one for each action that it allows */
    /* Set by `graph_search`, if `search` is the graph's. */
    uint32_t search;
    uint32_t search_of_any, cheapest; /* likewise, of a coarse node and its fine ones */
    struct route {
        double cost;     /* the steps that it is expected to take, with its failures */
        double steps;    /* the same, if it never has to start anew */
        uint32_t length; /* the steps that it takes at best */
        uint32_t start, action, outcome; /* of its first step, if it has any */
    } route;
};

struct move {
    uint32_t action, first_outcome;
    float tries, accepted;
    float left; /* how often the entity changed its node */
};

struct outcome {
    uint32_t to, next;
    uint32_t other; /* the node of the entity that changed, if that was another one; else 0 */
    bool is_own;    /* the entity itself changed */
    float tries, count;
    struct tape tape; /* the last choices that led to it */
};

struct graph {
    struct arena arena;
    struct {
        struct node *items;
        size_t count, capacity;
    } nodes;
    struct {
        struct move *items;
        size_t count, capacity;
    } moves;
    struct {
        struct outcome *items;
        size_t count, capacity;
    } outcomes;
    struct {
        uint32_t *items;
        size_t count, capacity;
    } reached; /* by the last search */
    uint32_t slots[NODE_SLOTS], search;
};

/* Its fine node, which is added if it is new. A full graph gives the coarse one, or 0. */
uint32_t graph_node(struct graph *graph, const struct entity *entity);
/* Whether the entity is at that node, be it fine or coarse. */
bool graph_is_at(const struct graph *graph, const struct entity *entity, uint32_t node);

struct transition {
    const struct situation *before, *after; /* the same, if the step had no effect */
    const struct entity *subject;           /* of `before` */
    size_t action;
    bool accepted;
    const struct tape *tape;
};

void graph_learn(struct graph *graph, const struct transition *transition);
/* Gives a route to every node that the situation can lead to, and lists those in `reached`. */
void graph_search(struct graph *graph, const struct situation *situation);
/* The move to believe for the node's action at `index`: its own, or that of its coarse node. */
const struct move *graph_trusted_move(const struct graph *graph, const struct node *node,
                                      size_t index);
