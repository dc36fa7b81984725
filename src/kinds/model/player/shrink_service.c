#include "kinds/model/player/shrink_service.h"

#include "base/units.h"
#include "kinds/model/http/service.h"
#include "kinds/model/player/shrink.h"

enum { FEW_STEPS = 8, NOISE_ROUNDS = 8, SUSPECTS = 2 };
static const double warm_seconds = 3, cold_seconds = 3, least_stall_seconds = 0.25,
                    stall_factor = 10;

struct attempt {
    struct session *session;
    struct arena *arena;
    struct likeness *wanted;
    struct steps best;
    bool failed;
    struct failure *failure; /* of the last try */
    bool shown;              /* the last try was of `best` on new servers, and showed it */
};

/* `steps` is cut off behind the one that shows it. */
static bool shows(struct attempt *attempt, struct steps *steps, bool warm) {
    bool shown = false;
    attempt->session->warm = warm;
    attempt->failed = attempt->failed || !steps_show(attempt->session, steps, attempt->wanted,
                                                     attempt->failure, &shown);
    attempt->session->warm = false;
    attempt->shown = shown && !warm;
    attempt->best = attempt->shown ? *steps : attempt->best;
    return shown;
}

static bool shows_afresh(struct attempt *attempt, struct steps steps) {
    steps = steps_renumbered(attempt->arena, steps);
    return shows(attempt, &steps, false);
}

static struct steps shrunk(struct attempt *attempt, struct steps steps, bool warm) {
    struct session *session = attempt->session;
    session->warm = warm;
    session->shrink_deadline = now() + (warm ? warm_seconds : cold_seconds);
    attempt->failed = attempt->failed || !shrink(session, attempt->arena, &steps, attempt->wanted);
    session->shrink_deadline = 0;
    session->warm = attempt->shown = false;
    return steps;
}

/* The last `count` steps, those that made the entities which they name, and all that name one. */
static struct steps related(struct arena *arena, struct steps steps, size_t count) {
    bool *makes = arena_take(arena, steps.count * sizeof *makes);
    struct steps chosen = {0}, kept = {0};
    for (size_t i = steps.count; i-- > 0;) {
        makes[i] = i + count >= steps.count;
        for (size_t k = 0; k < chosen.count && !makes[i]; k++)
            makes[i] = value_refers_to(chosen.items[k].params, steps.items[i].number);
        if (makes[i])
            *LIST_PUSH(arena, &chosen) = steps.items[i];
    }
    for (size_t i = 0; i < steps.count; i++) {
        bool stays = makes[i];
        for (size_t k = 0; k < kept.count && !stays; k++)
            stays = value_refers_to(steps.items[i].params, kept.items[k].number);
        if (stays)
            *LIST_PUSH(arena, &kept) = steps.items[i];
    }
    return kept;
}

/* Where some earlier step has broken what the last one reads, one pass finds it: the last step is
 * sent after each of the others. Returns the steps up to that one, and the last. */
static struct steps up_to_culprit(struct attempt *attempt, struct steps steps) {
    struct step last = steps.items[steps.count - 1];
    struct steps probed = {0}, result = {0};
    for (size_t i = 0; i + 1 < steps.count; i++) {
        *LIST_PUSH(attempt->arena, &probed) = steps.items[i];
        *LIST_PUSH(attempt->arena, &probed) = last;
    }
    bool shown = shows(attempt, &probed, false);
    attempt->best = steps;
    attempt->shown = false;
    if (!shown)
        return steps;
    FOR_EACH(step, probed)
        if (step->number != last.number)
            *LIST_PUSH(attempt->arena, &result) = *step;
    *LIST_PUSH(attempt->arena, &result) = last;
    return result;
}

static void shrink_costly(struct attempt *attempt) {
    struct steps whole = attempt->best, near = related(attempt->arena, whole, 1), tried = near;
    if (shows(attempt, &tried, true) || (tried = whole, shows(attempt, &tried, true))) {
        struct steps small = shrunk(attempt, tried, true);
        if (shows_afresh(attempt, small))
            return;
    }
    /* What earlier episodes have left on the server took part, or was in the way. */
    if (near.count == whole.count || !shows_afresh(attempt, near)) {
        struct steps start = up_to_culprit(attempt, whole);
        if (!shows_afresh(attempt, related(attempt->arena, start, SUSPECTS)) &&
            start.count < whole.count)
            shows_afresh(attempt, start);
    }
    attempt->best = shrunk(attempt, attempt->best, false);
}

/* Two processes of the base can agree by chance. More rounds let the field be seen to vary. */
static bool is_noise(struct attempt *attempt) {
    const struct session *session = attempt->session;
    size_t learned = map_count(&session->service->judge.noise);
    if (attempt->wanted->trouble > TROUBLE_STATE ||
        session->sides[session->count - 1].role != SIDE_TWIN)
        return false;
    for (int round = 0; round < NOISE_ROUNDS; round++) {
        struct steps steps = related(attempt->arena, attempt->best, 1);
        shows(attempt, &steps, true);
    }
    return learned != map_count(&session->service->judge.noise) &&
           !shows_afresh(attempt, attempt->best);
}

bool shrink_on_servers(struct session *session, struct arena *arena, struct likeness *wanted,
                       struct shrinking *shrinking) {
    struct attempt attempt = {
        session, arena, wanted, shrinking->steps, .failure = &shrinking->failure, .shown = true};
    struct side_limits limits = session->limits;
    /* Each stall would cost the whole limit. */
    if (wanted->trouble == TROUBLE_STALL)
        session->limits.seconds =
            fmin(limits.seconds, fmax(least_stall_seconds, stall_factor * session->slowest));
    if ((shrinking->is_noise = is_noise(&attempt)))
        return !attempt.failed;
    /* A short trace that is replayed has most likely been shrunk before. */
    if (!session_is_costly(session) || !attempt.best.count)
        attempt.best = shrunk(&attempt, attempt.best, false);
    else if (!session->is_replaying || attempt.best.count > FEW_STEPS)
        shrink_costly(&attempt);
    session->limits = limits;
    if (!attempt.shown && wanted->trouble < TROUBLE_CRASH)
        shows_afresh(&attempt, attempt.best);
    shrinking->steps = attempt.best;
    shrinking->shown = attempt.shown && wanted->trouble < TROUBLE_CRASH;
    return !attempt.failed;
}
