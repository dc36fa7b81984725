#include "engine/baton.h"

#include "engine/heap.h"

enum {
    TURN_MIN_TICKS = 300000, /* short at first, so that every member runs in a tiny box */
    TURN_MAX_TICKS = 30000000,
    IDLE_WAIT_MS = 1000,
};

/* The floor is a fifth; the margin covers a run that ends in another member's turn. */
static const double verify_share = 0.215;
static const double memory_ticks = 6e9; /* how long a yield is remembered */

static uint32_t backlog(const struct worker *worker, const struct member *member) {
    return atomic_load(&worker->pool->count) - worker->settings.inherited_records -
           member->next_news;
}

static double yield(const struct crew *crew, enum role role) {
    for (uint32_t i = 0; i < crew->member_count; i++)
        if (crew->members[i].roles & role)
            return (crew->members[i].recent_gain + 0.5) / (crew->members[i].recent_time + 1e7);
    return 1;
}

static double share(const struct worker *worker) {
    if (worker->roles == ROLE_VERIFY)
        return verify_share;
    double solving = yield(worker->crew, ROLE_SOLVE), exploring = yield(worker->crew, ROLE_EXPLORE);
    const double least = 0.12F, most = 0.6F;
    double part = solving / (solving + exploring * 1.5F);
    part = part < least ? least : part > most ? most : part;
    return (worker->roles & ROLE_VERIFY ? verify_share : 0) +
           (1 - verify_share) * (worker->roles & ROLE_SOLVE ? part : 1 - part);
}

/* Seeds run under the sanitizers before anything else, and so does what a counted run has kept
 * before its last execution. */
static bool is_urgent(const struct worker *worker, const struct member *member) {
    if (!(member->roles & ROLE_VERIFY))
        return false;
    uint64_t waiting = backlog(worker, member);
    return member->next_inherited < worker->settings.seed_records ||
           (worker->settings.counted && waiting &&
            worker->crew->executions_left <= 2 * waiting + 2);
}

static uint32_t choose_next(const struct worker *worker) {
    const struct crew *crew = worker->crew;
    uint32_t best = 0;
    for (uint32_t i = 0; i < crew->member_count; i++) {
        if (is_urgent(worker, &crew->members[i]))
            return i;
        if (crew->members[i].virtual_time < crew->members[best].virtual_time)
            best = i;
    }
    return best;
}

static void end_turn(struct worker *worker) {
    struct member *self = worker->self;
    struct state *state = worker->state;
    uint64_t elapsed = clock_ns() - self->turn_started_ns;
    double used = (double)(worker->settings.counted ? state->turn_ticks : elapsed);
    self->nanoseconds += elapsed;
    self->turn_started_ns = 0;
    self->virtual_time += used / share(worker);
    self->recent_time += used;
    worker->crew->total_ticks += (uint64_t)used;
    double fading = memory_ticks / (memory_ticks + used);
    for (uint32_t i = 0; i < worker->crew->member_count; i++) {
        worker->crew->members[i].recent_time *= fading;
        worker->crew->members[i].recent_gain *= fading;
    }
    state->has_baton = 0;
    state->turn_ticks = state->turn_limit = 0;
}

static void pass_on(struct worker *worker) {
    end_turn(worker);
    uint32_t next = choose_next(worker);
    atomic_store(&worker->crew->baton, next);
    if (next != worker->index)
        member_wake(&worker->crew->members[next]);
}

static bool may_run(const struct worker *worker) {
    const struct crew *crew = worker->crew;
    if (crew->command == COMMAND_DRAIN)
        return worker->roles & ROLE_VERIFY && !worker->self->drained;
    if (worker->settings.counted && crew->executions_left == 0)
        return false;
    return crew->command == COMMAND_RUN && crew->baton == worker->index;
}

static bool another_is_urgent(const struct worker *worker) {
    for (uint32_t i = 0; i < worker->crew->member_count; i++)
        if (is_urgent(worker, &worker->crew->members[i]))
            return i != worker->index;
    return false;
}

/* A pause must not end a turn of a counted run: that would change its course. */
static void sit_out_pause(struct worker *worker) {
    struct member *self = worker->self;
    self->nanoseconds += clock_ns() - self->turn_started_ns;
    self->turn_started_ns = 0;
    for (uint32_t wake = self->wake; worker->crew->command == COMMAND_PAUSE; wake = self->wake)
        futex_wait(&self->wake, wake, IDLE_WAIT_MS);
    self->turn_started_ns = clock_ns();
}

void baton_wait(struct worker *worker) {
    struct state *state = worker->state;
    struct member *self = worker->self;
    if (state->has_baton && !self->turn_started_ns) /* a new process has taken over the turn */
        self->turn_started_ns = clock_ns();
    if (state->has_baton && worker->settings.counted && worker->crew->command == COMMAND_PAUSE)
        sit_out_pause(worker);
    if (state->has_baton && worker->settings.counted && !worker->crew->executions_left)
        heap_settle(worker);
    if (state->has_baton &&
        (state->turn_ticks >= state->turn_limit || !may_run(worker) || another_is_urgent(worker)))
        pass_on(worker);
    if (!state->has_baton) {
        for (uint32_t wake = self->wake; !may_run(worker); wake = self->wake) {
            if (worker->settings.counted && worker->crew->executions_left == 0)
                worker_notify();
            futex_wait(&self->wake, wake, IDLE_WAIT_MS);
        }
        state->has_baton = 1;
        state->turn_limit =
            smaller(larger(worker->crew->total_ticks / 64, TURN_MIN_TICKS), TURN_MAX_TICKS);
        self->turn_started_ns = clock_ns();
        self->first_turn_ns = self->first_turn_ns ? self->first_turn_ns : self->turn_started_ns;
        worker->last_tick = clock_ticks();
    }
}

void baton_drained(struct worker *worker) {
    if (worker->state->has_baton)
        pass_on(worker);
    worker->self->drained = 1;
    worker_notify();
    baton_wait(worker);
}
