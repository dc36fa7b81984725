#include "engine/search.h"

enum { LINEAR_MAX_BYTES = 8, SWEEP_ROUNDS = 3 };

/* Gaussian elimination over GF(2): each row is what flipping a set of input bits does. */
void search_linear_bits(struct search *search) {
    const struct goal *goal = search->goal;
    size_t count = smaller(goal->influence_count, LINEAR_MAX_BYTES);
    const uint32_t *offsets = goal->influences + goal->influence_count - count;
    struct reading start = search_measure(search);
    if (count < 2 || !start.reached)
        return;
    struct {
        uint64_t effect, flips;
    } rows[64] = {{0, 0}};
    for (size_t bit = 0; bit < 8 * count; bit++) {
        search_reset(search);
        search->candidate->data[offsets[bit / 8]] ^= (uint8_t)(1 << bit % 8);
        struct reading reading = search_measure(search);
        uint64_t effect = reading.have ^ reading.want ^ start.have ^ start.want,
                 flips = 1ULL << bit;
        while (reading.reached && effect) {
            int top = 63 - __builtin_clzll(effect);
            if (!rows[top].effect) {
                rows[top].effect = effect;
                rows[top].flips = flips;
                break;
            }
            effect ^= rows[top].effect;
            flips ^= rows[top].flips;
        }
    }
    uint64_t wrong = start.have ^ start.want, flips = 0;
    for (int top = 63; top >= 0; top--)
        if (wrong >> top & 1) {
            wrong ^= rows[top].effect;
            flips ^= rows[top].flips;
        }
    search_reset(search);
    for (size_t i = 0; i < count; i++)
        search->candidate->data[offsets[i]] ^= (uint8_t)(flips >> 8 * i);
    search_measure(search);
}

enum metric { METRIC_BITS, METRIC_LOW_BITS, METRIC_DIFFERENCE, METRIC_COUNT };

static uint64_t distance(const struct search *search, struct reading reading, enum metric metric) {
    if (!reading.reached)
        return UINT64_MAX;
    if (metric == METRIC_BITS || reading.have == reading.want)
        return reading.wrong_bits;
    if (metric == METRIC_LOW_BITS) /* carries run upwards, so low bits are settled first */
        return 64 - (uint64_t)__builtin_ctzll(reading.have ^ reading.want);
    int64_t difference = sign_extend(reading.have - reading.want, search->goal->compare.width);
    return difference < 0 ? -(uint64_t)difference : (uint64_t)difference;
}

/* Leaves the best value in place. After a few values that the compare never sees, it tries only
 * text: the byte is a digit of some encoding. */
static uint64_t sweep(struct search *search, size_t offset, enum metric metric, uint64_t best) {
    struct input *candidate = search->candidate;
    if (offset >= candidate->size)
        return best;
    uint8_t best_value = candidate->data[offset];
    size_t missed = 0;
    for (unsigned step = 0; step < 256 && search->budget && offset < candidate->size; step++) {
        uint8_t value = (uint8_t)(step + 0x80);
        if (step >= 8 && missed >= 8 && (value < ' ' || value > '~') &&
            search->goal->influence_count > 1)
            continue;
        candidate->data[offset] = value;
        struct reading reading = search_measure(search);
        missed += step < 8 && !reading.reached;
        if (distance(search, reading, metric) < best) {
            best = distance(search, reading, metric);
            best_value = value;
        }
    }
    if (!search->solved)
        candidate->data[offset] = best_value;
    return best;
}

void search_bytewise(struct search *search) {
    const struct goal *goal = search->goal;
    bool text = goal->compare.kind == COMPARE_TEXT;
    size_t count = goal->influence_count;
    if (text)
        search->budget = larger(search->budget, 256 * count);
    for (enum metric metric = 0; metric < (text || count == 1 ? 1 : METRIC_COUNT); metric++) {
        search_reset(search);
        uint64_t best = distance(search, search_measure(search), metric);
        for (size_t round = 0; round < (count == 1 ? 1 : SWEEP_ROUNDS); round++) {
            uint64_t before = best;
            for (size_t i = 0, idle = 0; i < count && idle < 4; i++) {
                uint64_t now =
                    sweep(search, goal->influences[round % 2 ? count - 1 - i : i], metric, best);
                idle = now < best || text ? 0 : idle + 1;
                best = now;
            }
            if (best == before)
                break;
        }
        /* Closer than before, even if not there: the feedback on progress may keep it. */
        tracer.wanted_mode = TRACE_FEEDBACK;
        if (!search->solved)
            solver_try(search->worker, MEAN_BIT(MEAN_SOLVE));
    }
}
