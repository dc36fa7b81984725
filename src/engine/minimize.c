#include "engine/minimize.h"

#include <stdlib.h>

enum {
    /* A candidate that does not crash needs no new process, so they run in batches. */
    BATCH_MAX_INPUTS = 1024,
    BATCH_MAX_BYTES = 1 << 20,
    ALL_RANGES_MAX_BYTES = 96,
};

struct candidate {
    uint8_t *data;
    size_t size;
};

/* `make` builds the candidate with this number, and returns false past the last. */
struct pass {
    bool (*make)(const struct pass *pass, struct span best, size_t number, struct candidate *out);
    size_t piece, patience;
    uint64_t seed;
};

static void cut(struct span best, size_t at, size_t size, struct candidate *out) {
    out->size = best.size - size;
    memcpy(out->data, best.data, at);
    memcpy(out->data + at, best.data + at + size, out->size - at);
}

static bool without_piece(const struct pass *pass, struct span best, size_t number,
                          struct candidate *out) {
    size_t kept_tail = number * pass->piece;
    if (kept_tail >= best.size)
        return false;
    size_t size = smaller(pass->piece, best.size - kept_tail);
    cut(best, best.size - kept_tail - size, size, out);
    return true;
}

static bool without_range(const struct pass *pass, struct span best, size_t number,
                          struct candidate *out) {
    (void)pass;
    for (size_t size = best.size; size > 0 && best.size <= ALL_RANGES_MAX_BYTES;
         number -= best.size - size + 1, size--) {
        if (number <= best.size - size) {
            cut(best, number, size, out);
            return true;
        }
    }
    return false;
}

/* A cut often needs a change elsewhere: to a length, a count or a kind. */
static bool cut_and_changed(const struct pass *pass, struct span best, size_t number,
                            struct candidate *out) {
    struct rng rng = {mix(pass->seed, number)};
    if (number >= pass->patience || best.size < 2)
        return false;
    size_t size = rng_length(&rng, best.size - 1);
    size_t at = rng_one_in(&rng, 4) ? best.size - size : rng_below(&rng, best.size - size + 1);
    cut(best, at, size, out);
    for (size_t changes = 1 + rng_one_in(&rng, 3); changes; changes--) {
        size_t place =
            at && rng_one_in(&rng, 2) ? rng_length(&rng, at) - 1 : rng_below(&rng, out->size);
        uint8_t *byte = out->data + place;
        const size_t choices[] = {*byte - size,
                                  *byte - size,
                                  *byte - 1U,
                                  *byte - size / 2,
                                  rng_below(&rng, 4),
                                  rng_next(&rng),
                                  best.data[rng_below(&rng, best.size)]};
        *byte = (uint8_t)choices[rng_below(&rng, LENGTH(choices))];
    }
    if (out->size > 1 && rng_one_in(&rng, 4)) {
        size_t second = rng_length(&rng, out->size - 1),
               from = rng_below(&rng, out->size - second + 1);
        memmove(out->data + from, out->data + from + second, out->size - from - second);
        out->size -= second;
    }
    return true;
}

/* True if the input got smaller. `room` holds a batch and one more candidate. */
static bool run_pass(const struct minimizer *minimizer, struct pass pass, struct candidate *best,
                     uint8_t *room) {
    size_t start_size = best->size, most = 4;
    for (size_t number = 0; !minimizer->is_over(minimizer->context);) {
        struct span batch[BATCH_MAX_INPUTS];
        size_t count = 0;
        for (struct candidate next = {room};
             count < (minimizer->one_at_a_time ? 1 : most) && next.data < room + BATCH_MAX_BYTES &&
             pass.make(&pass, (struct span){best->data, best->size}, number + count, &next);
             next.data += next.size)
            batch[count++] = (struct span){next.data, next.size};
        if (count == 0)
            break;
        bool same = false;
        size_t at = minimizer->run(minimizer->context, batch, count, &same);
        most = smaller(at < count ? 2 * at + 4 : 4 * most, BATCH_MAX_INPUTS);
        if (same) {
            memcpy(best->data, batch[at].data, best->size = batch[at].size);
            number = pass.piece ? number + at : 0;
            pass.seed++;
        } else {
            number += smaller(at + 1, count);
        }
    }
    return best->size < start_size;
}

size_t minimizer_run(const struct minimizer *minimizer, uint8_t *data, size_t size) {
    struct candidate best = {data, size};
    uint8_t *room = malloc(BATCH_MAX_BYTES + size);
    for (bool shrank = room; shrank && best.size;) {
        shrank = false;
        for (size_t piece = (best.size + 1) / 2; piece; piece = piece == 1 ? 0 : (piece + 1) / 2)
            shrank |= run_pass(minimizer, (struct pass){without_piece, piece}, &best, room);
        struct pass random = {cut_and_changed, 0, minimizer->patience, best.size << 20};
        shrank = shrank || run_pass(minimizer, (struct pass){without_range}, &best, room) ||
                 run_pass(minimizer, random, &best, room);
    }
    free(room);
    return best.size;
}
