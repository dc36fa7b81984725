#include "kinds/model/player/sweep.h"

enum { COUNTED_CALLS = 4 }; /* a loop may call a generator any number of times */

void sweep_begin(struct sweep *sweep, uint64_t seed, uint64_t action, uint64_t state, bool counts,
                 const struct tape *replay) {
    sweep->rng = (struct rng){seed};
    sweep->action = action;
    sweep->state = state;
    sweep->counts = counts;
    sweep->is_fresh = false;
    sweep->tape.count = 0;
    sweep->replay = replay;
    memset(sweep->calls, 0, sizeof sweep->calls);
}

uint64_t sweep_site(struct sweep *sweep, uint64_t line) {
    uint64_t call = sweep->calls[line % LENGTH(sweep->calls)]++;
    return mix(mix(sweep->action, line), smaller(call, COUNTED_CALLS));
}

unsigned sweep_tries(const struct sweep *sweep, uint64_t site, size_t edge) {
    return sweep->tries[mix(site, edge) % SWEEP_SLOTS];
}

void sweep_count(struct sweep *sweep, uint64_t site, size_t edge) {
    uint16_t *tries = &sweep->tries[mix(site, edge) % SWEEP_SLOTS];
    *tries += sweep->counts && *tries < UINT16_MAX;
}

static size_t least_tried(struct sweep *sweep, uint64_t site, size_t edges) {
    size_t least = 0, ties = 0;
    for (size_t edge = 0; edge < edges; edge++) {
        unsigned tries = sweep_tries(sweep, site, edge), best = sweep_tries(sweep, site, least);
        ties = tries < best ? 0 : ties;
        if (tries <= best && rng_one_in(&sweep->rng, ++ties))
            least = edge;
    }
    return least;
}

static size_t choose_edge(struct sweep *sweep, uint64_t site, size_t edges, size_t rarity) {
    uint64_t in_state = mix(site, sweep->state);
    size_t edge = least_tried(sweep, site, edges);
    if (sweep->counts && !sweep->is_fresh && !sweep_tries(sweep, site, edge) &&
        rng_one_in(&sweep->rng, 2))
        sweep->is_fresh = true;
    else if (rng_one_in(&sweep->rng, rarity))
        edge = least_tried(sweep, in_state, edges);
    else
        return SIZE_MAX;
    sweep_count(sweep, site, edge);
    sweep_count(sweep, in_state, edge);
    return edge;
}

size_t sweep_edge(struct sweep *sweep, uint64_t site, size_t edges, size_t rarity) {
    const struct tape_choice *recorded = NULL;
    for (size_t i = 0; sweep->replay && i < sweep->replay->count && !recorded; i++)
        recorded = sweep->replay->choices[i].site == site ? &sweep->replay->choices[i] : NULL;
    size_t edge = recorded ? recorded->edge
                  : edges  ? choose_edge(sweep, site, edges, rarity)
                           : SIZE_MAX;
    sweep->rng = recorded ? recorded->rng : sweep->rng;
    if (sweep->tape.count < TAPE_CHOICES)
        sweep->tape.choices[sweep->tape.count++] = (struct tape_choice){site, edge, sweep->rng};
    return edge < edges ? edge : SIZE_MAX;
}
