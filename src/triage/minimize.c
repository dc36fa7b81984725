#include "triage/minimize.h"

#include "base/events.h"
#include "base/units.h"
#include "engine/basics.h"

enum {
    /* A candidate that runs clean costs no process, so many are tried in each. */
    BATCH_MAX_INPUTS = 1024,
    BATCH_MAX_BYTES = 1 << 20,
    ALL_RANGES_MAX_BYTES = 96,
};

/* Each pass numbers its candidates. It returns false past the last. */
struct pass {
    bool (*make)(const struct pass *pass, struct bytes best, size_t number, struct buffer *out);
    size_t piece, patience;
    uint64_t seed;
};

static void cut(struct bytes best, size_t at, size_t size, struct buffer *out) {
    buffer_set(out, (struct bytes){best.data, at});
    buffer_add(out, (struct bytes){best.data + at + size, best.size - at - size});
}

static bool without_piece(const struct pass *pass, struct bytes best, size_t number,
                          struct buffer *out) {
    size_t kept_tail = number * pass->piece;
    if (kept_tail >= best.size)
        return false;
    size_t size = smaller(pass->piece, best.size - kept_tail);
    cut(best, best.size - kept_tail - size, size, out);
    return true;
}

static bool without_range(const struct pass *pass, struct bytes best, size_t number,
                          struct buffer *out) {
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
static bool cut_and_changed(const struct pass *pass, struct bytes best, size_t number,
                            struct buffer *out) {
    struct rng rng = {mix(pass->seed, number)};
    if (number >= pass->patience || best.size < 2)
        return false;
    size_t size = rng_length(&rng, best.size - 1);
    size_t at = rng_one_in(&rng, 4) ? best.size - size : rng_below(&rng, best.size - size + 1);
    cut(best, at, size, out);
    for (size_t changes = 1 + rng_one_in(&rng, 3); changes; changes--) {
        size_t place =
            at && rng_one_in(&rng, 2) ? rng_length(&rng, at) - 1 : rng_below(&rng, out->size);
        uint8_t *byte = (uint8_t *)out->data + place;
        const size_t choices[] = {*byte - size,
                                  *byte - size,
                                  *byte - 1U,
                                  *byte - size / 2,
                                  rng_below(&rng, 4),
                                  rng_next(&rng),
                                  (uint8_t)best.data[rng_below(&rng, best.size)]};
        *byte = (uint8_t)choices[rng_below(&rng, LENGTH(choices))];
    }
    if (out->size > 1 && rng_one_in(&rng, 4)) {
        size_t second = rng_length(&rng, out->size - 1),
               from = rng_below(&rng, out->size - second + 1);
        memmove(out->data + from, out->data + from + second, out->size - from - second);
        buffer_truncate(out, out->size - second);
    }
    return true;
}

static bool is_over(const struct goal *goal) {
    return now() >= goal->deadline || events_interrupt() || goal->probe->obstacle.reason;
}

static struct observation try(const struct goal *goal, const struct sequence *sequence) {
    return probe_run(goal->probe, (struct trial){goal->variant, sequence, goal->hang_limit, false},
                     goal->deadline);
}

static struct sequence as_inputs(const struct goal *goal, struct arena *arena,
                                 struct sequence batch) {
    struct sequence inputs = {0};
    struct buffer whole = {0};
    for (size_t i = 0; goal->within && i < batch.count; i++) {
        go_value_write(goal->within, batch.items[i], &whole);
        *LIST_PUSH(arena, &inputs) =
            (struct bytes){arena_copy(arena, buffer_view(&whole)), whole.size};
    }
    buffer_release(&whole);
    return goal->within ? inputs : batch;
}

/* True if the input got smaller. */
static bool run_pass(const struct goal *goal, struct pass pass, struct buffer *best) {
    struct buffer candidate = {0};
    size_t start_size = best->size, most = 4;
    for (size_t number = 0, made = 1; made && !is_over(goal);) {
        struct arena arena = {0};
        struct sequence batch = {0};
        for (size_t bytes = 0;
             batch.count < (goal->one_at_a_time ? 1 : most) && bytes < BATCH_MAX_BYTES &&
             pass.make(&pass, buffer_view(best), number + batch.count, &candidate);
             bytes += candidate.size)
            *LIST_PUSH(&arena, &batch) =
                (struct bytes){arena_copy(&arena, buffer_view(&candidate)), candidate.size};
        made = batch.count;
        struct sequence inputs = as_inputs(goal, &arena, batch);
        struct observation seen = made ? try(goal, &inputs) : (struct observation){0};
        size_t at = made == 1 ? 0 : seen.passed;
        bool faulted = seen.sight == SIGHT_FAULT && at < made;
        most = faulted ? 2 * at + 4 : smaller(4 * most, BATCH_MAX_INPUTS);
        if (faulted &&
            goal->matches(goal->context, &seen, &(struct sequence){&inputs.items[at], 1, 1, 0})) {
            buffer_set(best, batch.items[at]);
            number = pass.piece ? number + at : 0;
            pass.seed++;
        } else {
            number += faulted ? at + 1 : made;
        }
        arena_release(&arena);
    }
    buffer_release(&candidate);
    return best->size < start_size;
}

void minimize_input(const struct goal *goal, struct buffer *input) {
    for (bool smaller_now = true; smaller_now && input->size && !is_over(goal);) {
        smaller_now = false;
        for (size_t piece = (input->size + 1) / 2; piece; piece = piece == 1 ? 0 : (piece + 1) / 2)
            smaller_now |=
                run_pass(goal, (struct pass){.make = without_piece, .piece = piece}, input);
        if (!smaller_now)
            smaller_now = run_pass(goal, (struct pass){.make = without_range}, input) ||
                          run_pass(goal,
                                   (struct pass){.make = cut_and_changed,
                                                 .patience = goal->patience,
                                                 .seed = input->size << 20},
                                   input);
    }
}

void minimize_go_input(struct goal goal, struct buffer *input) {
    struct buffer bytes = {0}, whole = {0};
    struct go_value value;
    goal.within = &value;
    for (size_t i = 0; go_value_read(buffer_view(input), i, &value, &bytes); i++) {
        minimize_input(&goal, &bytes);
        go_value_write(&value, buffer_view(&bytes), &whole);
        if (whole.size < input->size)
            buffer_set(input, buffer_view(&whole));
    }
    buffer_release(&bytes);
    buffer_release(&whole);
}

static bool try_without(const struct goal *goal, struct sequence *sequence, struct bytes *spare,
                        size_t at, size_t count) {
    struct sequence shorter = {spare, sequence->count - count, 0, sequence->rounds};
    memcpy(spare, sequence->items, at * sizeof *spare);
    memcpy(spare + at, sequence->items + at + count, (shorter.count - at) * sizeof *spare);
    if (sequence->rounds > 1)
        shorter.rounds = (sequence->rounds * sequence->count + shorter.count - 1) / shorter.count;
    struct observation seen = try(goal, &shorter);
    if (seen.sight != SIGHT_FAULT || !goal->matches(goal->context, &seen, &shorter))
        return false;
    memcpy(sequence->items, spare, shorter.count * sizeof *spare);
    sequence->count = shorter.count;
    sequence->rounds = shorter.rounds;
    return true;
}

void minimize_sequence(const struct goal *goal, struct arena *arena, struct sequence *sequence) {
    size_t bytes = sequence->count * sizeof *sequence->items;
    struct bytes *spare = arena_take(arena, bytes);
    sequence->items = memcpy(arena_take(arena, bytes), sequence->items, bytes);
    sequence->capacity = 0;
    for (size_t piece = (sequence->count + 1) / 2; piece; piece = piece == 1 ? 0 : (piece + 1) / 2)
        for (size_t at = 0; at < sequence->count && !is_over(goal);) {
            size_t count = smaller(piece, sequence->count - at);
            if (count == sequence->count || !try_without(goal, sequence, spare, at, count))
                at += count;
        }
}
