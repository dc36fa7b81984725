#include "gate/budget.h"

#include "base/units.h"

enum { TURNS_PER_CLAIM = 12 };

static const double longest_turn = 2;
static const double idle_priority = 0.15; /* beside 1 for a target that gains in every turn */

void budget_init(struct budget *budget, struct arena *arena, size_t claims, size_t cores,
                 double seconds) {
    size_t waves = claims > cores ? (claims + cores - 1) / cores : 1;
    *budget = (struct budget){
        .claims = arena_take(arena, (claims + 1) * sizeof *budget->claims),
        .claim_count = claims,
        .seats = arena_take(arena, cores * sizeof *budget->seats),
        .seat_count = cores,
        .turn =
            earlier(longest_turn, later(floor_seconds, seconds / (double)waves / TURNS_PER_CLAIM))};
}

static double priority(const struct claim *claim) {
    return claim->weight * (idle_priority + claim->activity);
}

static double turn_of(const struct budget *budget, const struct claim *claim) {
    return later(budget->turn, claim->turn);
}

static void end_turn(struct seat *seat, double time) {
    struct claim *claim = seat->holder;
    /* Every target gains in its first turn, which therefore says little. */
    double gained = claim->gains == claim->gains_counted ? 0 : claim->gains_counted ? 1 : 0.6;
    claim->activity = 0.6 * claim->activity + 0.4 * gained;
    claim->gains_counted = claim->gains;
    claim->virtual_time += (time - seat->since) / priority(claim);
    claim->cores--;
    seat->holder = NULL;
}

static struct claim *neediest(const struct budget *budget) {
    struct claim *best = NULL;
    double least = 0;
    for (struct claim *claim = budget->claims; claim < budget->claims + budget->claim_count;
         claim++) {
        double standing = claim->turns ? claim->virtual_time +
                                             (double)claim->cores * budget->turn / priority(claim)
                                       : -1;
        if (claim->cores < claim->most_cores && (!best || standing < least)) {
            best = claim;
            least = standing;
        }
    }
    return best;
}

double budget_update(struct budget *budget, double time) {
    double next = time + budget->turn;
    for (struct seat *seat = budget->seats; seat < budget->seats + budget->seat_count; seat++) {
        bool due = seat->holder && time >= seat->since + turn_of(budget, seat->holder);
        /* Turns keep their beat, or lateness would add up and cost the last target its floor. */
        double since =
            due ? later(seat->since + turn_of(budget, seat->holder), time - budget->turn / 2)
                : time;
        if (due || (seat->holder && seat->holder->cores > seat->holder->most_cores))
            end_turn(seat, time);
        if (!seat->holder && (seat->holder = neediest(budget))) {
            seat->holder->cores++;
            seat->holder->turns++;
            seat->since = since;
        }
        if (seat->holder)
            next = earlier(next, seat->since + turn_of(budget, seat->holder));
    }
    return next;
}
