#include "engine/stages/checksums.h"

#include "engine/mutators/spellings.h"

enum {
    MAX_REPAIRS = 24, /* an inner field breaks each outer one again, so nesting doubles the count */
    MAX_PLACES = 4,
    REACH_FIELDS = 8,
    TRIED_PLACES = 4,
    CARRIES = 2,
    PROOF_RUNS = 12,
    MAX_FAILURES = 200, /* failures in a row, plus one per repair, until a site is dropped */
    FIELD_MAX_BYTES = 2 * TEXT_MAX_BYTES + 4,
};

/* A field's current bytes, and the correct ones. */
struct patch {
    size_t old_size, new_size;
    uint8_t old[FIELD_MAX_BYTES], fixed[FIELD_MAX_BYTES];
};

/* Text numbers are often padded with zeros to the width of their field. */
static size_t spell_field(const struct checksum *checksum, uint64_t value, uint8_t *out) {
    size_t size = spell(checksum->spelling, value,
                        checksum->spelling <= SPELLING_BIG ? checksum->width : 8, out);
    if (checksum->spelling <= SPELLING_BIG || size >= checksum->width)
        return size;
    memmove(out + checksum->width - size, out, size);
    memset(out, '0', checksum->width - size);
    return checksum->width;
}

static bool plan_patch(const struct checksum *checksum, const struct compare *compare,
                       struct patch *patch) {
    int side = checksum->stored_side;
    if (compare->kind == COMPARE_TEXT) {
        const struct text_pair *pair = &tracer.log->texts[compare->a];
        patch->old_size = encode(checksum->spelling, text_side(pair, side), patch->old);
        patch->new_size = encode(checksum->spelling, text_side(pair, !side), patch->fixed);
    } else {
        uint64_t stored = side ? compare->b : compare->a, right = side ? compare->a : compare->b;
        if (checksum->spelling <= SPELLING_BIG && (stored | right) > width_mask(checksum->width))
            return false;
        patch->old_size = spell_field(checksum, stored, patch->old);
        patch->new_size = spell_field(checksum, right, patch->fixed);
    }
    return patch->old_size > 0;
}

static bool holds_field(const struct input *input, size_t at, const struct patch *patch) {
    return at <= input->size && patch->old_size <= input->size - at &&
           matches_folded(input->data + at, (struct span){patch->old, patch->old_size});
}

/* Lists the field's last position, and then other positions that hold its bytes. */
static size_t find_places(const struct checksum *checksum, const struct input *input,
                          const struct patch *patch, size_t places[MAX_PLACES]) {
    size_t count = 0, from_start = checksum->from_start,
           from_end = input->size - checksum->from_end;
    if (holds_field(input, from_end, patch))
        places[count++] = from_end;
    if (from_start != from_end && holds_field(input, from_start, patch))
        places[count++] = from_start;
    for (size_t at = 0; at < input->size && count < MAX_PLACES; at++)
        if (at != from_start && at != from_end && holds_field(input, at, patch))
            places[count++] = at;
    return count;
}

/* A wrong place leaves the stored operand as it was. If the compare is not reached any more, an
 * outer checksum has broken, and the place was probably right. */
static bool took_effect(const struct checksum *checksum, const struct compare *compare,
                        bool must_be_equal) {
    const struct compare *now = trace_log_find(tracer.log, compare);
    if (!now)
        return !must_be_equal;
    if (compare_is_equal(now) || must_be_equal || compare->kind == COMPARE_TEXT)
        return compare_is_equal(now);
    return checksum->stored_side ? now->b != compare->b : now->a != compare->a;
}

/* After a failure the input is restored, but the log and the scan are of another execution. */
static bool patch_field(struct fuzzer *fuzzer, struct checksum *checksum, struct compare compare,
                        const struct patch *patch, struct input *input, enum outcome *outcome) {
    size_t places[MAX_PLACES], count = find_places(checksum, input, patch, places);
    for (size_t i = 0; i < count; i++) {
        uint8_t saved[FIELD_MAX_BYTES];
        memcpy(saved, input->data + places[i], patch->old_size);
        if (!input_replace(input, places[i], patch->old_size,
                           (struct span){patch->fixed, patch->new_size}))
            continue;
        *outcome = execute(fuzzer, input_span(input));
        if (*outcome == OUTCOME_CRASHED || took_effect(checksum, &compare, false)) {
            checksum->from_start = (uint32_t)places[i];
            checksum->from_end = (uint32_t)(input->size - places[i]);
            return true;
        }
        input_replace(input, places[i], patch->new_size, (struct span){saved, patch->old_size});
    }
    if (count)
        *outcome = execute(fuzzer, input_span(input));
    return false;
}

/* The next three handle checksums that add up all bytes, the sum included, and compare with a
 * constant. The sum's field cannot be told from the rest, so any field can correct the total. */
enum operation { OPERATION_ADD, OPERATION_SUBTRACT, OPERATION_XOR, OPERATION_COUNT };

/* After a failure the input is restored, but the log and the scan are of another execution. */
static bool fix_sum_at(struct fuzzer *fuzzer, const struct checksum *checksum,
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
        *outcome = execute(fuzzer, input_span(input));
        const struct compare *now = trace_log_find(tracer.log, &compare);
        if (*outcome == OUTCOME_CRASHED || (now && compare_is_equal(now)))
            return true;
        /* A sum that folds its carry back in is now off by one. */
        if (!now || now->a - now->b + 1 > 2)
            break;
        compare = *now;
    }
    integer_store(input->data + at, width, big_endian, original);
    return false;
}

static size_t place_near(struct fuzzer *fuzzer, size_t at, size_t width) {
    size_t first = at / width > REACH_FIELDS ? at - REACH_FIELDS * width : at % width;
    return first + width * rng_below(fuzzer->sources.rng, (at - first) / width + REACH_FIELDS);
}

/* Tries several positions, because the target may use the changed field later. */
static bool fix_sum(struct fuzzer *fuzzer, const struct checksum *checksum, struct compare compare,
                    struct input *input, enum outcome *outcome) {
    for (int i = 1; i <= TRIED_PLACES; i++) {
        size_t at = i < TRIED_PLACES ? place_near(fuzzer, checksum->from_start, checksum->width)
                                     : checksum->from_start;
        if (fix_sum_at(fuzzer, checksum, compare, at, input, outcome))
            return true;
    }
    *outcome = execute(fuzzer, input_span(input));
    return false;
}

static bool learn_sum(struct fuzzer *fuzzer, struct compare compare, size_t changed,
                      struct checksum *checksum) {
    static const struct checksum shapes[] = {{.spelling = SPELLING_BIG, .width = 2},
                                             {.spelling = SPELLING_LITTLE, .width = 2},
                                             {.spelling = SPELLING_LITTLE, .width = 1},
                                             {.spelling = SPELLING_LITTLE, .width = 4},
                                             {.spelling = SPELLING_BIG, .width = 4}};
    struct input *trial = &fuzzer->input;
    for (size_t i = 0; i < LENGTH(shapes) * OPERATION_COUNT; i++) {
        enum outcome outcome;
        *checksum = shapes[i / OPERATION_COUNT];
        checksum->site = compare.site;
        checksum->operation = (uint8_t)(i % OPERATION_COUNT);
        checksum->from_start = (uint32_t)(changed - changed % checksum->width + checksum->width);
        input_set(trial, input_span(&fuzzer->solver->candidate));
        if (fix_sum_at(fuzzer, checksum, compare, checksum->from_start, trial, &outcome) &&
            outcome != OUTCOME_CRASHED)
            return true;
    }
    return false;
}

/* `skipped` has a bit for each checksum to leave alone. */
static struct checksum *first_broken(struct solver *solver, uint32_t skipped,
                                     const struct compare **broken) {
    for (size_t i = 0; i < solver->log.count; i++) {
        const struct compare *compare = &solver->log.compares[i];
        if (!(solver->memory.sites[compare->site].flags & SITE_CHECKSUM) ||
            compare_is_equal(compare))
            continue;
        for (size_t k = 0; k < solver->checksum_count; k++)
            if (solver->checksums[k].site == compare->site && !(skipped >> k & 1)) {
                *broken = compare;
                return &solver->checksums[k];
            }
    }
    return NULL;
}

static void drop_checksum(struct solver *solver, struct checksum *checksum) {
    solver->memory.sites[checksum->site].flags &= (uint8_t)~SITE_CHECKSUM;
    *checksum = solver->checksums[--solver->checksum_count];
}

enum outcome execute_repaired(struct fuzzer *fuzzer, struct input *input, uint32_t *means) {
    struct solver *solver = fuzzer->solver;
    enum outcome outcome = execute(fuzzer, input_span(input));
    struct rng *keep_lengths = input->keep_lengths;
    uint32_t skipped = 0;
    input->keep_lengths = NULL;
    for (size_t i = 0; solver->checksum_count && i < MAX_REPAIRS && outcome != OUTCOME_CRASHED;
         i++) {
        const struct compare *broken;
        struct checksum *checksum = first_broken(solver, skipped, &broken);
        /* The tracer reports a novelty only once, so an input that has one is not changed. */
        if (!checksum || tracer.novelty == RECORD_GOAL || tracer.novelty == RECORD_MATCH)
            break;
        struct patch patch;
        bool patched = broken->kind == COMPARE_CONSTANT
                           ? fix_sum(fuzzer, checksum, *broken, input, &outcome)
                           : plan_patch(checksum, broken, &patch) &&
                                 patch_field(fuzzer, checksum, *broken, &patch, input, &outcome);
        if (!patched) {
            skipped |= 1U << (checksum - solver->checksums);
            if (++checksum->failures > MAX_FAILURES + checksum->repairs)
                drop_checksum(solver, checksum);
            continue;
        }
        checksum->failures = 0;
        checksum->repairs++;
        *means |= MEAN_BIT(MEAN_REPAIR);
    }
    input->keep_lengths = keep_lengths;
    return outcome;
}

/* The one operand that did not change, 0 or 1; otherwise -1. */
static int unchanged_side(const struct solver *solver, const struct compare *before,
                          const struct compare *after) {
    bool same[2] = {before->a == after->a, before->b == after->b};
    for (int side = 0; after->kind == COMPARE_TEXT && side < 2; side++)
        same[side] = hash_span(text_side(&solver->base_log.texts[before->a], side)) ==
                     hash_span(text_side(&solver->log.texts[after->a], side));
    return same[0] == same[1] ? -1 : same[1];
}

/* Rejects a < or > whose operands were equal by chance: there, a longer input or a neighbouring
 * value takes the same path. */
static bool is_exact(struct fuzzer *fuzzer, const struct checksum *checksum,
                     const struct compare *compare) {
    uint8_t *field = fuzzer->input.data + checksum->from_start;
    bool big_endian = checksum->spelling == SPELLING_BIG;
    size_t width = checksum->spelling <= SPELLING_BIG ? checksum->width
                                                      : checksum->spelling == SPELLING_VARINT;
    uint64_t path = fuzzer->scan.path, value = integer_load(field, width, big_endian);
    if (input_replace(&fuzzer->input, fuzzer->input.size, 0, (struct span){field, 1})) {
        execute(fuzzer, input_span(&fuzzer->input));
        fuzzer->input.size--;
        if (fuzzer->scan.path == path && !took_effect(checksum, compare, true))
            return false;
    }
    for (int step = -1; width && step <= 1; step += 2) {
        integer_store(field, width, big_endian, value + (uint64_t)step);
        execute(fuzzer, input_span(&fuzzer->input));
        if (fuzzer->scan.path == path)
            return false;
    }
    return true;
}

/* Reruns `fuzzer->input`, which was just patched, to rule out chance, and records the checksum. */
static bool confirm_checksum(struct fuzzer *fuzzer, struct checksum checksum,
                             const struct compare *compare) {
    struct solver *solver = fuzzer->solver;
    for (int i = 0; i < PROOF_RUNS; i++) {
        execute(fuzzer, input_span(&fuzzer->input));
        if (!took_effect(&checksum, compare, true))
            return false;
    }
    if (compare->kind != COMPARE_TEXT && !is_exact(fuzzer, &checksum, compare))
        return false;
    solver->checksums[solver->checksum_count++] = checksum;
    solver->memory.sites[checksum.site].flags |= SITE_CHECKSUM;
    solver_restart(fuzzer, checksum.site);
    return true;
}

static bool try_shape(struct fuzzer *fuzzer, struct checksum shape, struct compare after,
                      const struct text_pair *texts, struct input *input) {
    struct solver *solver = fuzzer->solver;
    struct patch patch;
    if (after.kind == COMPARE_TEXT)
        solver->log.texts[after.a] = *texts;
    if (!plan_patch(&shape, &after, &patch))
        return false;
    size_t places[MAX_PLACES], count = find_places(&shape, input, &patch, places);
    struct input *trial = &fuzzer->input;
    for (size_t i = 0; i < count; i++) {
        uint32_t means = 0;
        input_set(trial, input_span(input));
        if (!input_replace(trial, places[i], patch.old_size,
                           (struct span){patch.fixed, patch.new_size}) ||
            hash_span(input_span(trial)) == hash_span(input_span(&solver->base)))
            continue; /* that only undoes the change */
        execute_repaired(fuzzer, trial, &means);
        if (took_effect(&shape, &after, true)) {
            shape.from_start = (uint32_t)places[i];
            shape.from_end = (uint32_t)(trial->size - places[i]);
            return confirm_checksum(fuzzer, shape, &after);
        }
    }
    return false;
}

bool checksum_learn(struct fuzzer *fuzzer, const struct compare *before, struct compare after,
                    size_t changed) {
    static const struct {
        uint8_t spelling, width;
    } shapes[] = {{SPELLING_LITTLE, 8},    {SPELLING_BIG, 8},       {SPELLING_LITTLE, 4},
                  {SPELLING_BIG, 4},       {SPELLING_LITTLE, 2},    {SPELLING_BIG, 2},
                  {SPELLING_LITTLE, 1},    {SPELLING_UPPER_HEX, 8}, {SPELLING_UPPER_HEX, 4},
                  {SPELLING_UPPER_HEX, 2}, {SPELLING_HEX, 8},       {SPELLING_HEX, 4},
                  {SPELLING_HEX, 2},       {SPELLING_OCTAL, 6},     {SPELLING_UNSIGNED, 3},
                  {SPELLING_UNSIGNED, 1},  {SPELLING_HEX, 1},       {SPELLING_VARINT, 1}};
    struct solver *solver = fuzzer->solver;
    struct input *input = &solver->candidate;
    int side = unchanged_side(solver, before, &after);
    if (side < 0 || solver->checksum_count == MAX_CHECKSUMS ||
        solver->memory.sites[after.site].flags & SITE_CHECKSUM)
        return false;
    struct checksum shape = {.site = after.site, .stored_side = (uint8_t)side};
    if (after.kind == COMPARE_CONSTANT)
        return learn_sum(fuzzer, after, changed, &shape) && confirm_checksum(fuzzer, shape, &after);
    if (after.kind == COMPARE_TEXT) {
        struct text_pair texts = solver->log.texts[after.a];
        for (enum encoding encoding = ENCODING_NONE; encoding < ENCODING_COUNT; encoding++) {
            shape.spelling = (uint8_t)encoding;
            if (try_shape(fuzzer, shape, after, &texts, input))
                return true;
        }
        return false;
    }
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        shape.spelling = shapes[i].spelling;
        shape.width = shapes[i].width;
        if (try_shape(fuzzer, shape, after, NULL, input))
            return true;
    }
    return false;
}
