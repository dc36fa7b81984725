#include "gate/budget.h"

#include "base/units.h"

enum { TURNS_PER_DEMAND = 12 };

static const double longest_turn = 2;
static const double idle_priority = 0.15; /* beside 1 for a target that gains in every turn */

void budget_init(struct budget *budget, struct arena *arena, size_t demands, size_t cores,
                 double seconds) {
    size_t waves = demands > cores ? (demands + cores - 1) / cores : 1;
    *budget = (struct budget){
        .demands = arena_take(arena, (demands + 1) * sizeof *budget->demands),
        .demand_count = demands,
        .slots = arena_take(arena, cores * sizeof *budget->slots),
        .slot_count = cores,
        .turn =
            fmin(longest_turn, fmax(floor_seconds, seconds / (double)waves / TURNS_PER_DEMAND))};
}

static double priority(const struct demand *demand) {
    return demand->weight * (idle_priority + demand->activity);
}

static double turn_of(const struct budget *budget, const struct demand *demand) {
    return fmax(budget->turn, demand->turn);
}

static void end_turn(struct core_slot *slot, double time) {
    struct demand *demand = slot->holder;
    /* Every target gains in its first turn, which therefore says little. */
    double gained = demand->gains == demand->gains_counted ? 0 : demand->gains_counted ? 1 : 0.6;
    demand->activity = 0.6 * demand->activity + 0.4 * gained;
    demand->gains_counted = demand->gains;
    demand->virtual_time += (time - slot->since) / priority(demand);
    demand->cores--;
    slot->holder = NULL;
}

static struct demand *neediest(const struct budget *budget) {
    struct demand *best = NULL;
    double least = 0;
    for (size_t i = 0; i < budget->demand_count; i++) {
        struct demand *demand = &budget->demands[i];
        double standing = demand->turns ? demand->virtual_time + (double)demand->cores *
                                                                     budget->turn / priority(demand)
                                        : -1;
        if (demand->cores < demand->most_cores && (!best || standing < least)) {
            best = demand;
            least = standing;
        }
    }
    return best;
}

double budget_update(struct budget *budget, double time) {
    double next = time + budget->turn;
    for (struct core_slot *slot = budget->slots; slot < budget->slots + budget->slot_count;
         slot++) {
        bool due = slot->holder && time >= slot->since + turn_of(budget, slot->holder);
        /* A turn counts from when it was due, or delays would cost the last target its minimum. */
        double since =
            due ? fmax(slot->since + turn_of(budget, slot->holder), time - budget->turn / 2) : time;
        if (due || (slot->holder && slot->holder->cores > slot->holder->most_cores))
            end_turn(slot, time);
        if (!slot->holder && (slot->holder = neediest(budget))) {
            slot->holder->cores++;
            slot->holder->turns++;
            slot->since = since;
        }
        if (slot->holder)
            next = fmin(next, slot->since + turn_of(budget, slot->holder));
    }
    return next;
}

void budget_skip(struct budget *budget, double seconds) {
    for (size_t i = 0; i < budget->slot_count; i++)
        budget->slots[i].since += seconds;
}
