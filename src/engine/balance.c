/* Checksums that are verified by adding up all bytes, the sum's own among them, and comparing with
 * a constant. No field can be told from the rest, so any field will do to restore the balance. */
#include "engine/repair.h"
#include "engine/spellings.h"

enum { REACH_FIELDS = 8, TRIED_PLACES = 4, CARRIES = 2 };

enum operation { OPERATION_ADD, OPERATION_SUBTRACT, OPERATION_XOR, OPERATION_COUNT };

/* On a failure the input is as it was, but the log and the scan are not its own. */
static bool balance_at(struct worker *worker, const struct checksum *checksum,
                       struct compare compare, size_t at, struct input *input,
                       enum outcome *outcome) {
    size_t width = checksum->width;
    bool big_endian = checksum->spelling == SPELLING_BIG;
    if (at > input->size || width > input->size - at)
        return false;
    uint64_t original = integer_load(input->data + at, width, big_endian), value = original;
    for (int round = 0; round < CARRIES; round++) {
        uint64_t gap = compare.b - compare.a;
        value = checksum->operation == OPERATION_XOR   ? value ^ compare.a ^ compare.b
                : checksum->operation == OPERATION_ADD ? value + gap
                                                       : value - gap;
        integer_store(input->data + at, width, big_endian, value);
        *outcome = execute(worker, input_span(input));
        const struct compare *now = log_find(tracer.log, &compare);
        if (*outcome == OUTCOME_DIED || (now && compare_is_equal(now)))
            return true;
        /* A sum that folds its carry back in is now off by one. */
        if (!now || now->a - now->b + 1 > 2)
            break;
        compare = *now;
    }
    integer_store(input->data + at, width, big_endian, original);
    return false;
}

static size_t place_near(struct worker *worker, size_t at, size_t width) {
    size_t first = at / width > REACH_FIELDS ? at - REACH_FIELDS * width : at % width;
    return first + width * rng_below(worker->material.rng, (at - first) / width + REACH_FIELDS);
}

/* The place varies, because the one that is chosen may be a field that matters further on. */
bool balance_restore(struct worker *worker, const struct checksum *checksum, struct compare compare,
                     struct input *input, enum outcome *outcome) {
    for (int i = 1; i <= TRIED_PLACES; i++) {
        size_t at = i < TRIED_PLACES ? place_near(worker, checksum->from_start, checksum->width)
                                     : checksum->from_start;
        if (balance_at(worker, checksum, compare, at, input, outcome))
            return true;
    }
    *outcome = execute(worker, input_span(input));
    return false;
}

bool balance_learn(struct worker *worker, struct compare compare, size_t changed,
                   struct checksum *checksum) {
    static const struct checksum shapes[] = {{.spelling = SPELLING_BIG, .width = 2},
                                             {.spelling = SPELLING_LITTLE, .width = 2},
                                             {.spelling = SPELLING_LITTLE, .width = 1},
                                             {.spelling = SPELLING_LITTLE, .width = 4},
                                             {.spelling = SPELLING_BIG, .width = 4}};
    struct input *trial = &worker->input;
    for (size_t i = 0; i < LENGTH(shapes) * OPERATION_COUNT; i++) {
        enum outcome outcome;
        *checksum = shapes[i / OPERATION_COUNT];
        checksum->site = compare.site;
        checksum->operation = (uint8_t)(i % OPERATION_COUNT);
        checksum->from_start = (uint32_t)(changed - changed % checksum->width + checksum->width);
        input_set(trial, input_span(&worker->solver->candidate));
        if (balance_at(worker, checksum, compare, checksum->from_start, trial, &outcome) &&
            outcome != OUTCOME_DIED)
            return true;
    }
    return false;
}
