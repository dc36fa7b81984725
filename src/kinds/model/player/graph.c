#include "kinds/model/player/graph.h"

#include <math.h>

enum { MAX_FINE_NODES = 1 << 10, MAX_NODES = NODE_SLOTS / 2, MAX_OUTCOMES = 1 << 14 };
enum { OUTCOMES_PER_MOVE = 24, MAX_PASSES = 8 };
enum {
    TRUSTED_TRIES = 3,
    REMEMBERED_TRIES = 64
}; /* older ones fade, as the kinds of state shift */

static uint32_t *slot_of(struct graph *graph, uint64_t hash) {
    for (size_t at = hash;; at++) {
        uint32_t *slot = &graph->slots[at % NODE_SLOTS];
        if (!*slot || graph->nodes.items[*slot].hash == hash)
            return slot;
    }
}

static uint32_t intern(struct graph *graph, const struct entity *entity, uint32_t coarse) {
    uint64_t hash = coarse ? entity->fine : entity->coarse;
    uint32_t *slot = slot_of(graph, hash);
    if (*slot || graph->nodes.count >= (coarse ? MAX_FINE_NODES : MAX_NODES))
        return *slot ? *slot : coarse;
    *slot = (uint32_t)graph->nodes.count;
    struct node node = {hash, entity->stage, coarse ? coarse : *slot, (uint32_t)graph->moves.count};
    for (uint32_t action = 0; action < MAX_ACTIONS; action++)
        if (action_set_has(&entity->allowed, action)) {
            *LIST_PUSH(&graph->arena, &graph->moves) = (struct move){action};
            node.moves++;
        }
    *LIST_PUSH(&graph->arena, &graph->nodes) = node;
    return *slot;
}

uint32_t graph_node(struct graph *graph, const struct entity *entity) {
    if (!graph->nodes.count) {
        *LIST_PUSH(&graph->arena, &graph->nodes) = (struct node){0};
        *LIST_PUSH(&graph->arena, &graph->outcomes) = (struct outcome){0};
    }
    uint32_t coarse = intern(graph, entity, 0);
    return coarse ? intern(graph, entity, coarse) : 0;
}

bool graph_is_at(const struct graph *graph, const struct entity *entity, uint32_t node) {
    uint64_t hash = graph->nodes.items[node].hash;
    return hash == entity->fine || hash == entity->coarse;
}

static uint32_t node_at(struct graph *graph, const struct entity *entity, bool coarse) {
    uint32_t fine = graph_node(graph, entity);
    return coarse ? graph->nodes.items[fine].coarse : fine;
}

static bool is_occupied(const struct graph *graph, const struct situation *situation,
                        uint32_t node) {
    FOR_EACH(entity, *situation)
        if (graph_is_at(graph, entity, node))
            return true;
    return false;
}

static void count_try(struct graph *graph, struct move *move, const struct transition *transition) {
    float kept = move->tries >= REMEMBERED_TRIES ? 0.5F : 1;
    move->tries = kept * move->tries + 1;
    move->accepted = kept * move->accepted + (float)transition->accepted;
    move->left *= kept;
    for (uint32_t at = move->first_outcome; at; at = graph->outcomes.items[at].next) {
        struct outcome *outcome = &graph->outcomes.items[at];
        if (outcome->other && !is_occupied(graph, transition->before, outcome->other))
            continue;
        outcome->tries = kept * outcome->tries + 1;
        outcome->count *= kept;
    }
}

static void count_outcome(struct graph *graph, size_t move_index, struct outcome seen) {
    struct move *move = &graph->moves.items[move_index];
    size_t listed = 0;
    for (uint32_t at = move->first_outcome; at; at = graph->outcomes.items[at].next, listed++) {
        struct outcome *outcome = &graph->outcomes.items[at];
        if (outcome->to == seen.to && outcome->other == seen.other &&
            outcome->is_own == seen.is_own) {
            outcome->count = fminf(outcome->count + 1, outcome->tries);
            outcome->tape = seen.tape;
            return;
        }
    }
    if (!seen.to || listed >= OUTCOMES_PER_MOVE || graph->outcomes.count >= MAX_OUTCOMES)
        return;
    seen.next = move->first_outcome;
    seen.tries = seen.other ? 1 : move->tries;
    seen.count = 1;
    move->first_outcome = (uint32_t)graph->outcomes.count;
    *LIST_PUSH(&graph->arena, &graph->outcomes) = seen;
}

static void learn_at(struct graph *graph, const struct transition *transition, uint32_t from,
                     bool coarse) {
    size_t move = graph->nodes.items[from].first_move, end = move + graph->nodes.items[from].moves;
    while (move < end && graph->moves.items[move].action != transition->action)
        move++;
    if (move == end)
        return;
    count_try(graph, &graph->moves.items[move], transition);
    bool stays = false;
    FOR_EACH(entity, *transition->after) {
        const struct entity *was = situation_find(transition->before, entity->identity);
        struct outcome seen = {.tape = *transition->tape, .is_own = was == transition->subject};
        if (seen.is_own) {
            seen.to = node_at(graph, entity, coarse);
            stays = seen.to == from;
        } else if (!was) {
            seen.to = node_at(graph, entity, false);
        } else if (was->coarse != entity->coarse) {
            seen.to = node_at(graph, entity, true);
            seen.other = node_at(graph, was, true);
        }
        if (seen.to && !(seen.is_own && stays))
            count_outcome(graph, move, seen);
    }
    graph->moves.items[move].left += (float)!stays;
}

void graph_learn(struct graph *graph, const struct transition *transition) {
    uint32_t fine = graph_node(graph, transition->subject),
             coarse = graph->nodes.items[fine].coarse;
    learn_at(graph, transition, coarse, true);
    if (fine != coarse)
        learn_at(graph, transition, fine, false);
}

const struct move *graph_trusted_move(const struct graph *graph, const struct node *node,
                                      size_t index) {
    const struct move *own = &graph->moves.items[node->first_move + index];
    return own->tries >= TRUSTED_TRIES
               ? own
               : &graph->moves.items[graph->nodes.items[node->coarse].first_move + index];
}

static bool offer(struct graph *graph, uint32_t index, struct route route) {
    struct node *node = &graph->nodes.items[index];
    bool is_reached = node->search == graph->search;
    if (is_reached && node->route.cost <= route.cost)
        return false;
    if (!is_reached)
        *LIST_PUSH(&graph->arena, &graph->reached) = index;
    node->search = graph->search;
    node->route = route;
    return is_reached;
}

/* The cheapest of the routes to a coarse node and to its fine ones; NULL if there is none. */
static const struct route *route_to_any(const struct graph *graph, uint32_t coarse) {
    const struct node *node = &graph->nodes.items[coarse];
    return node->search_of_any == graph->search ? &graph->nodes.items[node->cheapest].route : NULL;
}

static void note_cheapest(struct graph *graph, uint32_t index) {
    const struct node *node = &graph->nodes.items[index];
    const struct route *best = route_to_any(graph, node->coarse);
    if (best && best->cost <= node->route.cost)
        return;
    graph->nodes.items[node->coarse].search_of_any = graph->search;
    graph->nodes.items[node->coarse].cheapest = index;
}

/* A try that leaves the entity as it was costs one step. One that takes it elsewhere costs the
 * whole way again. Returns whether another pass may find more. */
static bool follow(struct graph *graph, uint32_t from, const struct move *move) {
    const struct route here = graph->nodes.items[from].route;
    bool again = false;
    for (uint32_t at = move->first_outcome; at; at = graph->outcomes.items[at].next) {
        const struct outcome *outcome = &graph->outcomes.items[at];
        const struct route *other =
            outcome->other ? route_to_any(graph, outcome->other) : &(struct route){0};
        if (!other || outcome->count < 0.01F)
            continue;
        double tries = outcome->tries / outcome->count,
               restarts = outcome->is_own ? fmax(1, move->left / outcome->count) : 1;
        struct route route = other->length > here.length ? *other
                             : here.length               ? here
                                           : (struct route){.start = from, move->action, at};
        route.cost = here.cost * restarts + other->cost + tries + (restarts - 1);
        route.steps = here.steps + other->steps + tries / restarts;
        route.length = here.length + other->length + 1;
        again |= offer(graph, outcome->to, route);
    }
    return again;
}

void graph_search(struct graph *graph, const struct situation *situation) {
    graph->search++;
    graph->reached.count = 0;
    FOR_EACH(entity, *situation) {
        uint32_t node = graph_node(graph, entity);
        offer(graph, node, (struct route){.start = node});
        note_cheapest(graph, node);
    }
    for (size_t pass = 0, again = 1; again && pass < MAX_PASSES; pass++) {
        size_t known = graph->reached.count;
        again = 0;
        for (size_t i = 0; i < graph->reached.count; i++) {
            uint32_t from = graph->reached.items[i];
            const struct node *node = &graph->nodes.items[from];
            note_cheapest(graph, from);
            for (size_t k = 0; k < node->moves; k++) {
                const struct move *own = &graph->moves.items[node->first_move + k],
                                  *trusted = graph_trusted_move(graph, node, k);
                again |= follow(graph, from, own);
                again |= trusted != own && follow(graph, from, trusted);
            }
        }
        again |= graph->reached.count > known;
    }
}
