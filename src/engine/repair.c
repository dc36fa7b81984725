#include "engine/repair.h"

#include "engine/spellings.h"

enum {
    MAX_REPAIRS = 24, /* an inner field breaks each outer one again, so nesting doubles the count */
    MAX_PLACES = 4,
    PROOF_RUNS = 12,
    MAX_FAILURES =
        200, /* in a row, and one for each repair, before a site stops counting as a checksum */
    FIELD_MAX_BYTES = 2 * TEXT_MAX_BYTES + 4,
};

/* A field as the input holds it now, and as it should be. */
struct mend {
    size_t old_size, new_size;
    uint8_t old[FIELD_MAX_BYTES], fixed[FIELD_MAX_BYTES];
};

const struct compare *log_find(const struct trace_log *log, const struct compare *like) {
    for (size_t i = 0; i < log->count; i++)
        if (log->compares[i].site == like->site &&
            log->compares[i].occurrence == like->occurrence && log->compares[i].kind == like->kind)
            return &log->compares[i];
    return NULL;
}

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

static bool plan(const struct checksum *checksum, const struct compare *compare,
                 struct mend *mend) {
    int side = checksum->stored_side;
    if (compare->kind == COMPARE_TEXT) {
        const struct text_pair *pair = &tracer.log->texts[compare->a];
        mend->old_size = encode(checksum->spelling, text_side(pair, side), mend->old);
        mend->new_size = encode(checksum->spelling, text_side(pair, !side), mend->fixed);
    } else {
        uint64_t stored = side ? compare->b : compare->a, right = side ? compare->a : compare->b;
        if (checksum->spelling <= SPELLING_BIG && (stored | right) > width_mask(checksum->width))
            return false;
        mend->old_size = spell_field(checksum, stored, mend->old);
        mend->new_size = spell_field(checksum, right, mend->fixed);
    }
    return mend->old_size > 0;
}

static bool holds_field(const struct input *input, size_t at, const struct mend *mend) {
    if (at > input->size || mend->old_size > input->size - at)
        return false;
    for (size_t i = 0; i < mend->old_size; i++)
        if (fold_case(input->data[at + i]) != fold_case(mend->old[i]))
            return false;
    return true;
}

/* Where the field was last, and then wherever else its bytes are. */
static size_t find_places(const struct checksum *checksum, const struct input *input,
                          const struct mend *mend, size_t places[MAX_PLACES]) {
    size_t count = 0, from_start = checksum->from_start,
           from_end = input->size - checksum->from_end;
    if (holds_field(input, from_end, mend))
        places[count++] = from_end;
    if (from_start != from_end && holds_field(input, from_start, mend))
        places[count++] = from_start;
    for (size_t at = 0; at < input->size && count < MAX_PLACES; at++)
        if (at != from_start && at != from_end && holds_field(input, at, mend))
            places[count++] = at;
    return count;
}

/* A wrong place leaves the stored operand as it was. If the compare is not reached any more, an
 * outer checksum has broken, and the place was probably right. */
static bool took_effect(const struct checksum *checksum, const struct compare *compare,
                        bool must_be_equal) {
    const struct compare *now = log_find(tracer.log, compare);
    if (!now)
        return !must_be_equal;
    if (compare_is_equal(now) || must_be_equal || compare->kind == COMPARE_TEXT)
        return compare_is_equal(now);
    return checksum->stored_side ? now->b != compare->b : now->a != compare->a;
}

/* After a failure the input is as it was, but the log and the scan are not its own. */
static bool mend_field(struct worker *worker, struct checksum *checksum, struct compare compare,
                       const struct mend *mend, struct input *input, enum outcome *outcome) {
    size_t places[MAX_PLACES], count = find_places(checksum, input, mend, places);
    for (size_t i = 0; i < count; i++) {
        uint8_t saved[FIELD_MAX_BYTES];
        memcpy(saved, input->data + places[i], mend->old_size);
        if (!input_replace(input, places[i], mend->old_size,
                           (struct span){mend->fixed, mend->new_size}))
            continue;
        *outcome = execute(worker, input_span(input));
        if (*outcome == OUTCOME_DIED || took_effect(checksum, &compare, false)) {
            checksum->from_start = (uint32_t)places[i];
            checksum->from_end = (uint32_t)(input->size - places[i]);
            return true;
        }
        input_replace(input, places[i], mend->new_size, (struct span){saved, mend->old_size});
    }
    if (count)
        *outcome = execute(worker, input_span(input));
    return false;
}

/* `hopeless` has a bit for each checksum to leave alone. */
static struct checksum *first_broken(struct solver *solver, uint32_t hopeless,
                                     const struct compare **broken) {
    for (size_t i = 0; i < solver->log.count; i++) {
        const struct compare *compare = &solver->log.compares[i];
        if (!(solver->memory.sites[compare->site].flags & SITE_CHECKSUM) ||
            compare_is_equal(compare))
            continue;
        for (size_t k = 0; k < solver->checksum_count; k++)
            if (solver->checksums[k].site == compare->site && !(hopeless >> k & 1)) {
                *broken = compare;
                return &solver->checksums[k];
            }
    }
    return NULL;
}

static void forget(struct solver *solver, struct checksum *checksum) {
    solver->memory.sites[checksum->site].flags &= (uint8_t)~SITE_CHECKSUM;
    *checksum = solver->checksums[--solver->checksum_count];
}

enum outcome execute_repaired(struct worker *worker, struct input *input, uint32_t *means) {
    struct solver *solver = worker->solver;
    enum outcome outcome = execute(worker, input_span(input));
    struct rng *keep_lengths = input->keep_lengths;
    uint32_t hopeless = 0;
    input->keep_lengths = NULL;
    for (size_t i = 0; solver->checksum_count && i < MAX_REPAIRS && outcome != OUTCOME_DIED; i++) {
        const struct compare *broken;
        struct checksum *checksum = first_broken(solver, hopeless, &broken);
        /* The tracer tells of a novelty only once, so an input that has one is left as it is. */
        if (!checksum || tracer.novelty == RECORD_GOAL)
            break;
        struct mend mend;
        bool mended = broken->kind == COMPARE_CONSTANT
                          ? balance_restore(worker, checksum, *broken, input, &outcome)
                          : plan(checksum, broken, &mend) &&
                                mend_field(worker, checksum, *broken, &mend, input, &outcome);
        if (!mended) {
            hopeless |= 1U << (checksum - solver->checksums);
            if (++checksum->failures > MAX_FAILURES + checksum->repairs)
                forget(solver, checksum);
            continue;
        }
        checksum->failures = 0;
        checksum->repairs++;
        *means |= MEAN_BIT(MEAN_REPAIR);
    }
    input->keep_lengths = keep_lengths;
    return outcome;
}

/* 0 or 1 for the one operand that is as it was; -1 otherwise. */
static int unchanged_side(const struct solver *solver, const struct compare *before,
                          const struct compare *after) {
    bool same[2] = {before->a == after->a, before->b == after->b};
    for (int side = 0; after->kind == COMPARE_TEXT && side < 2; side++)
        same[side] = hash_span(text_side(&solver->base_log.texts[before->a], side)) ==
                     hash_span(text_side(&solver->log.texts[after->a], side));
    return same[0] == same[1] ? -1 : same[1];
}

/* A "less" or a "more" that happens to be equal lets a longer input or a neighbouring value take
 * the same path. */
static bool is_exact(struct worker *worker, const struct checksum *checksum,
                     const struct compare *compare) {
    uint8_t *field = worker->input.data + checksum->from_start;
    bool big_endian = checksum->spelling == SPELLING_BIG;
    size_t width = checksum->spelling <= SPELLING_BIG ? checksum->width
                                                      : checksum->spelling == SPELLING_VARINT;
    uint64_t path = worker->scan.path, value = integer_load(field, width, big_endian);
    if (input_replace(&worker->input, worker->input.size, 0, (struct span){field, 1})) {
        execute(worker, input_span(&worker->input));
        worker->input.size--;
        if (worker->scan.path == path && !took_effect(checksum, compare, true))
            return false;
    }
    for (int step = -1; width && step <= 1; step += 2) {
        integer_store(field, width, big_endian, value + (uint64_t)step);
        execute(worker, input_span(&worker->input));
        if (worker->scan.path == path)
            return false;
    }
    return true;
}

/* `worker->input` has just been mended. It is run again, in case that was chance. */
static bool remember(struct worker *worker, struct checksum checksum,
                     const struct compare *compare) {
    struct solver *solver = worker->solver;
    for (int i = 0; i < PROOF_RUNS; i++) {
        execute(worker, input_span(&worker->input));
        if (!took_effect(&checksum, compare, true))
            return false;
    }
    if (compare->kind != COMPARE_TEXT && !is_exact(worker, &checksum, compare))
        return false;
    solver->checksums[solver->checksum_count++] = checksum;
    solver->memory.sites[checksum.site].flags |= SITE_CHECKSUM;
    solver_start_over(worker, checksum.site);
    return true;
}

static bool try_shape(struct worker *worker, struct checksum shape, struct compare after,
                      const struct text_pair *texts, struct input *input) {
    struct solver *solver = worker->solver;
    struct mend mend;
    if (after.kind == COMPARE_TEXT)
        solver->log.texts[after.a] = *texts;
    if (!plan(&shape, &after, &mend))
        return false;
    size_t places[MAX_PLACES], count = find_places(&shape, input, &mend, places);
    struct input *trial = &worker->input;
    for (size_t i = 0; i < count; i++) {
        uint32_t means = 0;
        input_set(trial, input_span(input));
        if (!input_replace(trial, places[i], mend.old_size,
                           (struct span){mend.fixed, mend.new_size}) ||
            hash_span(input_span(trial)) == hash_span(input_span(&solver->base)))
            continue; /* that only undoes the change */
        execute_repaired(worker, trial, &means);
        if (took_effect(&shape, &after, true)) {
            shape.from_start = (uint32_t)places[i];
            shape.from_end = (uint32_t)(trial->size - places[i]);
            return remember(worker, shape, &after);
        }
    }
    return false;
}

bool repair_learn(struct worker *worker, const struct compare *before, struct compare after,
                  size_t changed) {
    static const struct {
        uint8_t spelling, width;
    } shapes[] = {{SPELLING_LITTLE, 8},    {SPELLING_BIG, 8},       {SPELLING_LITTLE, 4},
                  {SPELLING_BIG, 4},       {SPELLING_LITTLE, 2},    {SPELLING_BIG, 2},
                  {SPELLING_LITTLE, 1},    {SPELLING_UPPER_HEX, 8}, {SPELLING_UPPER_HEX, 4},
                  {SPELLING_UPPER_HEX, 2}, {SPELLING_HEX, 8},       {SPELLING_HEX, 4},
                  {SPELLING_HEX, 2},       {SPELLING_OCTAL, 6},     {SPELLING_UNSIGNED, 3},
                  {SPELLING_UNSIGNED, 1},  {SPELLING_HEX, 1},       {SPELLING_VARINT, 1}};
    struct solver *solver = worker->solver;
    struct input *input = &solver->candidate;
    int side = unchanged_side(solver, before, &after);
    if (side < 0 || solver->checksum_count == MAX_CHECKSUMS ||
        solver->memory.sites[after.site].flags & SITE_CHECKSUM)
        return false;
    struct checksum shape = {.site = after.site, .stored_side = (uint8_t)side};
    if (after.kind == COMPARE_CONSTANT)
        return balance_learn(worker, after, changed, &shape) && remember(worker, shape, &after);
    if (after.kind == COMPARE_TEXT) {
        struct text_pair texts = solver->log.texts[after.a];
        for (enum encoding encoding = ENCODING_NONE; encoding < ENCODING_COUNT; encoding++) {
            shape.spelling = (uint8_t)encoding;
            if (try_shape(worker, shape, after, &texts, input))
                return true;
        }
        return false;
    }
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        shape.spelling = shapes[i].spelling;
        shape.width = shapes[i].width;
        if (try_shape(worker, shape, after, NULL, input))
            return true;
    }
    return false;
}
