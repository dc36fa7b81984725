#include "engine/stages/input_to_state.h"

#include "engine/hooks.h"
#include "engine/mutators/spellings.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/tracing.h"

enum {
    MAX_PLACES = 4, /* per spelling of an operand */
    HEADER_BYTES = 768,
    TRAILER_BYTES = 256,
    NEAR_EDIT_BYTES = 32,
    MAX_CASES = 256,
    MAX_CANDIDATES = 768, /* per input */
    PLACEHOLDER = 'z',
    KEYWORD_MAX_BYTES = TRACE_PER_SITE - 1,
    MAX_LENGTH_SLACK = 64,
    ENCODED_MAX_BYTES = 2 * TEXT_MAX_BYTES + 4,
};

struct pass {
    struct fuzzer *fuzzer;
    struct solver *solver;
    size_t budget;
    enum mean mean;
};

/* Looks for `pattern` from `end` back to `start`, and keeps the first hit and a random few. */
static void search_back(struct pass *pass, struct span pattern, struct range range,
                        size_t places[MAX_PLACES], size_t *found) {
    const uint8_t *data = pass->solver->base.data;
    for (size_t end = range.end; end >= range.start + pattern.size && end > 0; end--) {
        size_t at = end - pattern.size;
        if (!matches_folded(data + at, pattern))
            continue;
        size_t slot =
            *found < MAX_PLACES ? *found : 1 + rng_below(pass->fuzzer->sources.rng, *found);
        if (slot < MAX_PLACES)
            places[slot] = at;
        ++*found;
    }
}

/* The last place that holds `pattern`, where a parser is likeliest to have stopped, and a random
 * few of the others. Case is ignored, because the target may have folded it. In a large input, a
 * short pattern is everywhere by chance, so the last edit, the trailer and the header come first.
 */
static size_t find_places(struct pass *pass, struct span pattern, size_t places[MAX_PLACES]) {
    struct span base = input_span(&pass->solver->base);
    size_t found = 0;
    if (base.size <= HEADER_BYTES + TRAILER_BYTES) {
        search_back(pass, pattern, (struct range){0, base.size}, places, &found);
        return smaller(found, MAX_PLACES);
    }
    size_t edited = smaller(pass->solver->edited, base.size);
    struct range ranges[] = {{edited - smaller(edited, NEAR_EDIT_BYTES),
                              edited ? smaller(edited + NEAR_EDIT_BYTES, base.size) : 0},
                             {base.size - TRAILER_BYTES, base.size},
                             {0, HEADER_BYTES}};
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        found = smaller(found, i);
        search_back(pass, pattern, ranges[i], places, &found);
    }
    const uint8_t *exact = found ? NULL : memmem(base.data, base.size, pattern.data, pattern.size);
    if (exact)
        places[found++] = (size_t)(exact - base.data);
    return smaller(found, MAX_PLACES);
}

static void try_edit(struct pass *pass, size_t at, size_t removed, struct span bytes) {
    struct input *candidate = &pass->solver->candidate;
    if (solver_is_late(pass->fuzzer))
        pass->budget = 0;
    if (pass->budget == 0 || !fuzzer_uses(pass->fuzzer, pass->mean))
        return;
    input_set(candidate, input_span(&pass->solver->base));
    if (!input_replace(candidate, at, smaller(removed, candidate->size - at), bytes))
        return;
    pass->budget--;
    solver_try(pass->fuzzer, MEAN_BIT(pass->mean));
}

/* The same edit, with the length fields around it changed to fit. */
static void try_resizing_edit(struct pass *pass, size_t at, size_t removed, struct span bytes) {
    try_edit(pass, at, removed, bytes);
    if (removed == bytes.size || !fuzzer_uses(pass->fuzzer, MEAN_REPAIR))
        return;
    pass->solver->candidate.keep_lengths = pass->fuzzer->sources.rng;
    try_edit(pass, at, removed, bytes);
    pass->solver->candidate.keep_lengths = NULL;
}

/* Whether `value` survives truncation to `narrow` bytes and zero or sign extension. */
static bool fits(uint64_t value, size_t narrow, size_t width) {
    return value <= width_mask(narrow) ||
           ((uint64_t)sign_extend(value, narrow) & width_mask(width)) == value;
}

static size_t replace_spelled(struct pass *pass, enum spelling spelling, size_t width,
                              uint64_t seen, uint64_t wanted) {
    uint8_t from[SPELLING_MAX_BYTES], to[SPELLING_MAX_BYTES];
    struct span pattern = {from, spell(spelling, seen, width, from)};
    size_t places[MAX_PLACES] = {0}, count = pattern.size ? find_places(pass, pattern, places) : 0;
    /* Also tries wanted + 1 and wanted - 1, which flip a < or a >. */
    for (size_t i = 0; i < count; i++)
        for (int step = 0; step < (i == 0 || width > 1 ? 3 : 1); step++) {
            size_t size = spell(spelling, wanted + (uint64_t)(step == 2 ? -1 : step), width, to);
            if (size)
                try_edit(pass, places[i], pattern.size, (struct span){to, size});
        }
    return count;
}

/* Resizes the input, in case the operand is its size, or its size minus a header. */
static void replace_size(struct pass *pass, uint64_t seen, uint64_t wanted) {
    const struct input *base = &pass->solver->base;
    struct input *candidate = &pass->solver->candidate;
    if (seen > base->size + 1 || base->size + 1 - seen > MAX_LENGTH_SLACK ||
        wanted > base->capacity)
        return;
    for (size_t size = base->size + wanted - seen, step = 0; step < 2; step++, size++) {
        if (size > base->capacity || pass->budget == 0 || !fuzzer_uses(pass->fuzzer, pass->mean))
            return;
        input_set(candidate, input_span(base));
        if (size > base->size)
            memset(candidate->data + base->size, base->size ? base->data[base->size - 1] : 0,
                   size - base->size);
        candidate->size = size;
        pass->budget--;
        solver_try(pass->fuzzer, MEAN_BIT(pass->mean));
    }
}

static void replace_integer(struct pass *pass, size_t width, uint64_t seen, uint64_t wanted) {
    pass->mean = MEAN_OPERANDS;
    size_t found = 0;
    for (size_t narrow = width; narrow > 0 && (found == 0 || seen == 0); narrow--) {
        if (!fits(seen, narrow, width) || !fits(wanted, narrow, width))
            break;
        found += replace_spelled(pass, SPELLING_LITTLE, narrow, seen, wanted);
        if (narrow > 1)
            found += replace_spelled(pass, SPELLING_BIG, narrow, seen, wanted);
    }
    if (width >= 4)
        replace_size(pass, seen, wanted);
    /* One byte read as a character has no other spelling. */
    if (width == 1 || (seen <= UINT8_MAX && wanted <= UINT8_MAX &&
                       ((found && seen >= 10) || solver_is_busy(pass->fuzzer))))
        return;
    pass->mean = MEAN_SPELLINGS;
    for (enum spelling spelling = SPELLING_UNSIGNED; spelling < SPELLING_COUNT; spelling++) {
        bool negative = sign_extend(seen, width) < 0 || sign_extend(wanted, width) < 0;
        if (spelling != SPELLING_SIGNED || negative)
            replace_spelled(pass, spelling, width, seen, wanted);
    }
}

static uint64_t float_bits(double value) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    return bits;
}

static void replace_real(struct pass *pass, size_t width, uint64_t seen, uint64_t wanted) {
    double from = real_of(seen, width), to = real_of(wanted, width);
    pass->mean = MEAN_OPERANDS;
    for (enum spelling order = SPELLING_LITTLE; order <= SPELLING_BIG; order++) {
        replace_spelled(pass, order, width, seen, wanted);
        if (width == 8 && (float)from == from)
            replace_spelled(pass, order, 4, float_bits(from), float_bits(to));
    }
    pass->mean = MEAN_SPELLINGS;
    uint8_t old[SPELLING_MAX_BYTES], text[SPELLING_MAX_BYTES];
    struct span pattern = {old, spell_real(from, width, old)};
    size_t places[MAX_PLACES] = {0}, count = pattern.size ? find_places(pass, pattern, places) : 0;
    for (size_t i = 0; i < count; i++)
        for (int step = -1; step <= 1; step++) {
            size_t size = spell_real(real_of(wanted + (uint64_t)step, width), width, text);
            try_edit(pass, places[i], pattern.size, (struct span){text, size});
        }
}

static void replace_text(struct pass *pass, struct span seen, struct span wanted) {
    const struct input *base = &pass->solver->base;
    for (enum encoding encoding = ENCODING_NONE; encoding < ENCODING_COUNT; encoding++) {
        pass->mean = encoding == ENCODING_NONE ? MEAN_OPERANDS : MEAN_SPELLINGS;
        uint8_t from[ENCODED_MAX_BYTES], to[ENCODED_MAX_BYTES];
        struct span whole = {from, encode(encoding, seen, from)}, pattern = whole;
        struct span bytes = {to, encode(encoding, wanted, to)};
        /* The last digit of base64 also holds bits of the byte that follows. */
        pattern.size -= encoding == ENCODING_BASE64 && seen.size % 3 && pattern.size > 1;
        size_t places[MAX_PLACES] = {0},
               count = pattern.size ? find_places(pass, pattern, places) : 0;
        /* The operand may be a copy that runs on past the end of the input. */
        for (size_t size = smaller(pattern.size, base->size); count == 0 && size > 1; size--)
            if (matches_folded(base->data + base->size - size, (struct span){from, size}))
                places[count++] = base->size - size;
        if (seen.size == 0)
            places[count++] = base->size;
        for (size_t i = 0; i < count; i++) {
            try_resizing_edit(pass, places[i], whole.size, bytes);
            if (bytes.size != whole.size)
                try_edit(pass, places[i], bytes.size, bytes);
        }
    }
}

static void share_constant(struct fuzzer *fuzzer, uint64_t value, size_t width) {
    uint8_t bytes[sizeof value];
    if (sign_extend(value, width) < 0 && sign_extend(value, width) >= INT8_MIN)
        value &= UINT8_MAX;
    size_t size = value <= UINT8_MAX ? 1 : value <= UINT16_MAX ? 2 : value <= UINT32_MAX ? 4 : 8;
    for (int big_endian = 0; big_endian < (size > 1 ? 2 : 1); big_endian++) {
        integer_store(bytes, size, big_endian, value);
        solver_share_word(fuzzer, (struct span){bytes, size});
    }
}

/* A value that has never been equal at its site gets more tries than one that has. */
static bool is_due(struct pass *pass, const struct compare *compare, uint64_t wanted) {
    struct trace_memory *memory = &pass->solver->memory;
    bool open = compare->kind == COMPARE_VARIABLE || compare->kind == COMPARE_REAL
                    ? !(memory->sites[compare->site].flags & SITE_EQUAL)
                    : !bit_test(memory->goals, goal_of(compare->site, wanted));
    /* Both operands take unboundedly many values, so the tries per site are limited too. */
    bool busy = solver_is_busy(pass->fuzzer),
         letters = (compare->a | compare->b) <= UINT8_MAX && wanted >= ' ';
    if (compare->kind == COMPARE_VARIABLE && compare->streak == 0 &&
        !solver_is_due(pass->solver, mix(compare->site, UINT64_MAX - letters),
                       !busy     ? 1024
                       : letters ? 128
                                 : 8))
        return false;
    uint64_t key = mix(mix(compare->site, wanted), compare->streak);
    if (LLVMFuzzerCustomMutator || (busy && !open && compare->kind != COMPARE_VARIABLE))
        return false;
    if (open && solver_is_focus(pass->solver, compare))
        return solver_is_due_for(pass->solver, key, FOCUS_EAGER_VISITS, compare->a);
    if (open && compare->kind == COMPARE_CONSTANT)
        return busy ? solver_is_due(pass->solver, key, 3)
                    : solver_is_due_for(pass->solver, key, 8, compare->a);
    return solver_is_due(pass->solver, key, open || compare->streak ? 8 : 2);
}

static void replace_in_text_compare(struct pass *pass, const struct compare *compare) {
    const struct text_pair *pair = &pass->solver->base_log.texts[compare->a];
    struct span base = input_span(&pass->solver->base);
    for (int side = pair->search; side < 2; side++) {
        struct span wanted = text_side(pair, side), seen = text_side(pair, !side);
        if (wanted.size == 0 ||
            (!pair->search && memmem(base.data, base.size, wanted.data, wanted.size) && seen.size &&
             !memmem(base.data, base.size, seen.data, seen.size)))
            continue;
        if (!memmem(base.data, base.size, wanted.data, smaller(wanted.size, 3)) &&
            solver_is_due(pass->solver, mix(compare->site, UINT32_MAX), 128))
            solver_share_word(pass->fuzzer, wanted);
        if (!is_due(pass, compare, hash_span(wanted)))
            continue;
        if (pair->search)
            seen.size = smaller(seen.size, wanted.size);
        replace_text(pass, seen, wanted);
    }
}

/* The byte that the loop compared the placeholder with after `matched` equal ones, or -1. */
static int wanted_next(const struct trace_log *log, uint16_t site, size_t matched) {
    for (const struct compare *compare = log->compares; compare < log->compares + log->count;
         compare++) {
        if (compare->site != site || compare->streak < matched || compare_is_equal(compare))
            continue;
        if (fold_case((uint8_t)compare->a) == PLACEHOLDER)
            return (uint8_t)compare->b;
        if (fold_case((uint8_t)compare->b) == PLACEHOLDER)
            return (uint8_t)compare->a;
    }
    return -1;
}

static bool put(struct solver *solver, size_t at, size_t removed, struct span word) {
    input_set(&solver->candidate, input_span(&solver->base));
    return input_replace(&solver->candidate, at, removed, word);
}

/* Extracts a keyword from a loop that compares a byte at a time. A placeholder follows the bytes
 * that match, and the loop's next compare reveals the byte that it expects there. `compare` expects
 * `first` at the base's byte `at`. */
static void follow_keyword(struct fuzzer *fuzzer, const struct compare *compare, size_t at,
                           uint8_t first) {
    struct solver *solver = fuzzer->solver;
    struct site *site = &solver->memory.sites[compare->site];
    uint8_t word[KEYWORD_MAX_BYTES + 1] = {first};
    size_t size = 1, end = at + 1;
    solver->watching = true;
    site->flags |= SITE_WATCHED;
    tracer.wanted_mode = TRACE_WATCHED;
    for (int next; size < KEYWORD_MAX_BYTES; word[size++] = (uint8_t)next) {
        word[size] = PLACEHOLDER;
        if (!put(solver, at, 1, (struct span){word, size + 1}))
            break;
        count_execution(fuzzer, execute(fuzzer, input_span(&solver->candidate)),
                        MEAN_BIT(MEAN_KEYWORDS), 0);
        if ((next = wanted_next(&solver->log, compare->site, compare->streak + size)) < 0)
            break;
    }
    site->flags &= (uint8_t)~SITE_WATCHED;
    solver->watching = false;
    tracer.wanted_mode = TRACE_FEEDBACK;
    if (size == 1)
        return;
    /* A loop such as strcmp's also compares the NUL at the keyword's end. */
    size_t text = strnlen((const char *)word, size);
    while (end < solver->base.size && is_word_byte(solver->base.data[end]))
        end++;
    if (put(solver, at, end - at, (struct span){word, text}))
        solver_try(fuzzer, MEAN_BIT(MEAN_KEYWORDS));
    if (put(solver, at, smaller(size, solver->base.size - at), (struct span){word, size}))
        solver_try(fuzzer, MEAN_BIT(MEAN_KEYWORDS));
}

static void replace_in_keyword_loop(struct pass *pass, const struct compare *compare, uint64_t seen,
                                    uint64_t wanted) {
    if (!fits(seen, 1, compare->width) || !fits(wanted, 1, compare->width) || compare->width == 8 ||
        !fuzzer_uses(pass->fuzzer, MEAN_KEYWORDS))
        return;
    size_t places[MAX_PLACES] = {0},
           count = find_places(pass, (struct span){&(uint8_t){(uint8_t)seen}, 1}, places);
    for (size_t i = 0; i < count && pass->budget; i++)
        follow_keyword(pass->fuzzer, compare, places[i], (uint8_t)wanted);
}

static void replace_in_compare(struct pass *pass, const struct compare *compare) {
    size_t width = compare->width;
    switch (compare->kind) {
    case COMPARE_SWITCH:
        for (size_t i = 0; i < smaller(compare_cases(compare)[0], MAX_CASES); i++) {
            uint64_t wanted = compare_cases(compare)[2 + i] & width_mask(width);
            if (compare->occurrence == 0)
                share_constant(pass->fuzzer, wanted, width);
            if (wanted != compare->a && is_due(pass, compare, wanted))
                replace_integer(pass, width, compare->a, wanted);
        }
        break;
    case COMPARE_TEXT:
        replace_in_text_compare(pass, compare);
        break;
    case COMPARE_CONSTANT:
        if (compare->occurrence == 0)
            share_constant(pass->fuzzer, compare->b, width);
        if (is_due(pass, compare, compare->b))
            replace_integer(pass, width, compare->a, compare->b);
        break;
    default:
        for (int side = 0; side < 2; side++) {
            uint64_t seen = side ? compare->b : compare->a, wanted = side ? compare->a : compare->b;
            if (!is_due(pass, compare, wanted))
                continue;
            if (compare->kind == COMPARE_REAL) {
                replace_real(pass, width, seen, wanted);
            } else {
                replace_in_keyword_loop(pass, compare, seen, wanted);
                replace_integer(pass, width, seen, wanted);
            }
        }
    }
}

/* From the last compare to the first: the last ones are those that stopped the target. Those near
 * changed code come before all others. */
void replace_operands(struct fuzzer *fuzzer) {
    struct solver *solver = fuzzer->solver;
    struct pass pass = {fuzzer, solver, MAX_CANDIDATES, MEAN_OPERANDS};
    solver->candidate.keep_lengths = NULL;
    tracer.wanted_mode = TRACE_FEEDBACK;
    for (int focus = fuzzer->coverage.focus != NULL; focus >= 0; focus--)
        for (size_t i = solver->base_log.count; i-- > 0 && pass.budget;) {
            const struct compare *compare = &solver->base_log.compares[i];
            if (!compare_is_equal(compare) && solver_is_focus(solver, compare) == focus)
                replace_in_compare(&pass, compare);
        }
}
