#include "engine/feedback/cmp_trace.h"

enum {
    MODE_FEEDBACK = TRACE_FEEDBACK & ~TRACE_WATCHED,
    MODE_LOG_ALL = TRACE_ALL & ~TRACE_FEEDBACK,
    SMALL_VALUE = 1 << 12, /* above this a value is data, not a state, an index or a size */
    MAX_STREAK = 64,
    FIRST_VALUES = 3, /* the first changes at a site show that the input reaches it */
    EXACT_POSITIONS = 48,
    /* Tracing stops once an input has done far more work than is usual. */
    SPARE_EVENTS = 1 << 13,
    MAX_EVENTS = 1 << 19,
    EVENTS_PER_BYTE = 128,
    NEIGHBOUR_BYTES = 32, /* as far apart as two indexes of one expression */
};

__attribute__((weak)) extern const char __executable_start[], _edata[];

struct tracer tracer;

void trace_begin(size_t input_size) {
    tracer.events = 0;
    tracer.input_size = input_size;
    tracer.event_limit =
        EVENTS_PER_BYTE * input_size +
        (tracer.wanted_mode == TRACE_ALL ? MAX_EVENTS : SPARE_EVENTS + 2 * tracer.usual_events);
    tracer.memory->execution++;
    tracer.reproduced = false;
    tracer.last_index = 0;
    if (tracer.wanted_mode == TRACE_RECHECK)
        return;
    tracer.log->count = tracer.log->text_count = 0;
    tracer.novelty = 0;
}

static inline uint16_t site_number(const void *caller) {
    uintptr_t offset = (uintptr_t)caller - (uintptr_t)trace_begin;
    return (uint16_t)(offset >> 2 ^ offset >> 18);
}

static inline struct site *enter_site(uint16_t number) {
    struct site *site = &tracer.memory->sites[number];
    tracer.site = number;
    if (UNLIKELY(++tracer.events > tracer.event_limit))
        tracer.mode = TRACE_OFF;
    if (site->execution != tracer.memory->execution) {
        site->execution = tracer.memory->execution;
        site->occurrences = site->streak = site->last_difference = 0;
    }
    return site;
}

static inline uint64_t key_of(const struct compare *compare) {
    return mix(mix(compare->site | (uint32_t)compare->streak << 16, compare->a), compare->b);
}

static void note(uint64_t key, enum record_kind kind, enum mean mean) {
    if (tracer.novelty && tracer.novelty < kind)
        return;
    tracer.novelty = kind;
    tracer.novel_mean = mean;
    tracer.novel_key = key;
    tracer.novel_site = tracer.site;
}

void trace_mark_focus(const uint8_t *code, size_t size) {
    for (size_t i = 1; i <= size; i++)
        tracer.memory->sites[site_number(code + i)].flags |= SITE_FOCUS;
}

void trace_mark_flaky(void) {
    struct site *site = &tracer.memory->sites[tracer.novel_site];
    site->values =
        (uint16_t)smaller(site->values + tracer.values_per_site / 2U, 4U * tracer.values_per_site);
}

static inline bool is_logged(const struct site *site) {
    return tracer.mode & MODE_LOG_ALL || site->flags & (SITE_WATCHED | SITE_CHECKSUM);
}

/* Threads may race here, so each index is read once and checked. */
static inline void log_compare(struct site *site, struct compare compare) {
    struct trace_log *log = tracer.log;
    size_t index = site->occurrences < TRACE_PER_SITE ? log->count : site->last;
    if (index >= TRACE_MAX_COMPARES)
        return;
    if (site->occurrences < TRACE_PER_SITE) {
        log->count = index + 1;
        site->last = (uint16_t)index;
        site->occurrences++;
    }
    compare.occurrence = (uint8_t)(site->occurrences - 1);
    log->compares[index] = compare;
}

/* Grows as the operands get closer: by one per step when they are close, by ratio when not. */
static inline uint16_t closeness(const struct compare *compare) {
    int64_t difference = sign_extend(compare->a - compare->b, compare->width);
    uint64_t distance = difference < 0 ? -(uint64_t)difference : (uint64_t)difference;
    int shift = distance < 128 ? 0 : 60 - __builtin_clzll(distance);
    return (uint16_t)(UINT16_MAX -
                      (shift ? 96 + 8 * (unsigned)shift + (distance >> shift) : distance));
}

/* Rounds a value that may be an input offset, or every longer input would count as new. */
static inline uint64_t bucket_position(uint64_t value) {
    return value > EXACT_POSITIONS && value <= tracer.input_size
               ? (uint64_t)1 << (63 - __builtin_clzll(value))
               : value;
}

static inline void note_value(struct site *site, uint16_t number, uint64_t value, uint64_t key) {
    if (site->values < tracer.values_per_site &&
        bit_claim(tracer.memory->values, goal_of(number, value))) {
        note(key, ++site->values <= FIRST_VALUES && site->values > 1 ? RECORD_MATCH : RECORD_STEP,
             MEAN_VALUES);
    }
}

static inline void check_equal(struct site *site, const struct compare *compare) {
    bool constant = compare->kind == COMPARE_CONSTANT;
    if (!(site->flags & SITE_EQUAL)) {
        site->flags |= SITE_EQUAL;
        if (constant)
            bit_claim(tracer.memory->goals, goal_of(compare->site, compare->b));
        note(key_of(compare), RECORD_GOAL, MEAN_OPERANDS);
    } else if (site->flags & SITE_CHECKSUM ||
               (compare->width == sizeof(size_t) && !compare->streak)) {
        return; /* otherwise every new checksum or size would count as progress */
    } else if (!constant && tracer.progress && site->flags & SITE_UNEQUAL &&
               compare->b <= UINT8_MAX && compare->streak < MAX_STREAK &&
               site->values < 4 * tracer.values_per_site &&
               bit_claim(tracer.memory->values,
                         goal_of(compare->site, compare->b << 8 | compare->streak))) {
        /* A loop that matches a keyword or a sequence, one element further than before. */
        site->values++;
        note(key_of(compare), RECORD_MATCH, MEAN_PROGRESS);
    } else if (tracer.progress && compare->streak > site->best_streak && !constant &&
               compare->streak < MAX_STREAK) {
        site->best_streak = compare->streak;
        note(key_of(compare), RECORD_MATCH, MEAN_PROGRESS);
    }
}

/* Records progress towards equality, at a site that has never been equal. */
static void check_unequal(struct site *site, const struct compare *compare) {
    if (tracer.progress) {
        uint8_t bits = (uint8_t)(65 - __builtin_popcountll(compare->a ^ compare->b));
        uint16_t near = closeness(compare);
        bool more_bits = compare->kind == COMPARE_CONSTANT && bits > site->best_bits;
        if (more_bits || near > site->best_closeness) {
            bool first = site->best_closeness == 0;
            site->best_bits = (uint8_t)larger(site->best_bits, bits);
            site->best_closeness = (uint16_t)larger(site->best_closeness, near);
            if (!first)
                note(key_of(compare), RECORD_STEP, MEAN_PROGRESS);
        }
    }
    /* Large values are grouped by their byte count, which shows that the input affects them. */
    uint64_t value = compare->a < SMALL_VALUE
                         ? bucket_position(compare->a)
                         : SMALL_VALUE + (uint64_t)__builtin_clzll(compare->a) / 8;
    if (tracer.values && compare->kind == COMPARE_CONSTANT)
        note_value(site, compare->site, value, key_of(compare));
}

static inline bool is_address(uint64_t value) {
    return value >> 40 >= 0x50 && value >> 48 == 0;
}

__attribute__((noinline)) static void on_compare(const void *caller, uint64_t a, uint64_t b,
                                                 uint8_t width, uint8_t kind) {
    if (kind == COMPARE_VARIABLE && width == 8 && is_address(a) && is_address(b))
        return;
    uint16_t number = site_number(caller);
    if (tracer.mode == TRACE_WATCHED && !is_logged(&tracer.memory->sites[number]))
        return;
    struct site *site = enter_site(number);
    struct compare compare = {a, b, number, 0, site->streak, width, kind};
    site->streak = a == b ? (uint8_t)(site->streak + (site->streak < UINT8_MAX)) : 0;
    if (tracer.mode == TRACE_RECHECK) {
        tracer.reproduced |= key_of(&compare) == tracer.novel_key;
        return;
    }
    if (is_logged(site))
        log_compare(site, compare);
    if (!(tracer.mode & MODE_FEEDBACK))
        return;
    /* Skips loop counters, which add nothing to the edges' hit counts. */
    uint8_t difference = (uint8_t)(a - b), before = site->last_difference;
    bool counted_up = before && (uint8_t)(before + 1) == difference,
         counted_down = before && (uint8_t)(before - 1) == difference;
    site->last_difference = difference;
    if (kind == COMPARE_VARIABLE && width > 1 && (counted_up || counted_down) &&
        site->flags & SITE_EQUAL)
        return;
    if (a == b) {
        check_equal(site, &compare);
    } else {
        site->flags |= SITE_UNEQUAL;
        if (!(site->flags & SITE_EQUAL))
            check_unequal(site, &compare);
    }
}

void trace_integers(const void *caller, uint64_t a, uint64_t b, uint8_t width, uint8_t kind) {
    on_compare(caller, a, b, width, kind);
}

#define CALLER __builtin_return_address(0)
#define DEFINE_COMPARES(width, type)                                                               \
    void __sanitizer_cov_trace_cmp##width(type a, type b) {                                        \
        if (tracer.mode)                                                                           \
            on_compare(CALLER, a, b, width, COMPARE_VARIABLE);                                     \
    }                                                                                              \
    void __sanitizer_cov_trace_const_cmp##width(type constant, type value) {                       \
        if (tracer.mode)                                                                           \
            on_compare(CALLER, value, constant, width, COMPARE_CONSTANT);                          \
    }
DEFINE_COMPARES(1, uint8_t)
DEFINE_COMPARES(2, uint16_t)
DEFINE_COMPARES(4, uint32_t)
DEFINE_COMPARES(8, uint64_t)

#define DEFINE_REAL_COMPARE(name, type, bits_type)                                                 \
    void __sanitizer_cov_trace_##name(type a, type b) {                                            \
        bits_type bits[2];                                                                         \
        memcpy(&bits[0], &a, sizeof a);                                                            \
        memcpy(&bits[1], &b, sizeof b);                                                            \
        if (tracer.mode)                                                                           \
            on_compare(CALLER, bits[0], bits[1], sizeof a, COMPARE_REAL);                          \
    }
DEFINE_REAL_COMPARE(cmpf, float, uint32_t)
DEFINE_REAL_COMPARE(cmpd, double, uint64_t)

/* A division is traced as a compare of its divisor with 0. */
void __sanitizer_cov_trace_div4(uint32_t divisor) {
    if (tracer.mode)
        on_compare(CALLER, divisor, 0, 4, COMPARE_CONSTANT);
}

void __sanitizer_cov_trace_div8(uint64_t divisor) {
    if (tracer.mode)
        on_compare(CALLER, divisor, 0, 8, COMPARE_CONSTANT);
}

void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    if (!tracer.mode || tracer.mode == TRACE_RECHECK)
        return;
    uint16_t number = site_number(CALLER);
    struct site *site = enter_site(number);
    uint8_t width = (uint8_t)larger(cases[1] / 8, 1);
    value &= width_mask(width);
    if (is_logged(site))
        log_compare(site,
                    (struct compare){value, (uintptr_t)cases, number, 0, 0, width, COMPARE_SWITCH});
    if (tracer.mode == TRACE_ALL)
        bit_claim(tracer.memory->goals, goal_of(number, value));
}

/* Records an index paired with the previous one: a row and a column, or a state and a symbol. */
void __sanitizer_cov_trace_gep(uintptr_t index) {
    if (!(tracer.mode & (MODE_FEEDBACK | TRACE_RECHECK)) || !tracer.values)
        return;
    if (index >= SMALL_VALUE) {
        tracer.last_caller = (uintptr_t)CALLER;
        tracer.last_index = 0;
        return;
    }
    uint16_t number = site_number(CALLER);
    struct site *site = enter_site(number);
    /* An index that only counts up is a loop counter, and adds nothing to the hit counts. */
    if (site->streak && (uint8_t)(index + 1) == site->streak)
        site->flags |= SITE_INDEX_REPEATS;
    bool counting = (uint8_t)index == site->streak && !(site->flags & SITE_INDEX_REPEATS);
    site->streak = (uint8_t)(index + 1);
    bool neighbours = (uintptr_t)CALLER - tracer.last_caller - 1 < NEIGHBOUR_BYTES;
    uint64_t pair =
        (neighbours && !counting ? tracer.last_index << 16 : 0) | bucket_position(index);
    tracer.last_index = counting ? 0 : bucket_position(index);
    tracer.last_caller = (uintptr_t)CALLER;
    if (tracer.mode == TRACE_RECHECK)
        tracer.reproduced |= mix(number, pair) == tracer.novel_key;
    else if (!counting || index < 32)
        note_value(site, number, pair, mix(number, pair));
}

static size_t common_prefix(struct span a, struct span b) {
    size_t size = 0;
    while (size < a.size && size < b.size && fold_case(a.data[size]) == fold_case(b.data[size]))
        size++;
    return size;
}

/* Where the operand that is one of the program's own constants lies in it; 0 if neither is. */
static uintptr_t expected_word(struct span a, struct span b) {
    uintptr_t start = (uintptr_t)__executable_start, size = (uintptr_t)_edata - start;
    uintptr_t first = (uintptr_t)a.data - start, second = (uintptr_t)b.data - start;
    return second < size ? second : first < size ? first : 0;
}

void trace_text(const void *caller, struct span a, struct span b, bool equal, bool search) {
    enum trace_mode mode = tracer.mode;
    tracer.mode = TRACE_OFF; /* the copies below may be wrapped too */
    a.size = smaller(a.size, TEXT_MAX_BYTES);
    b.size = smaller(b.size, TEXT_MAX_BYTES);
    uint16_t number = site_number(caller);
    struct site *site = enter_site(number);
    uint64_t matched = equal ? TEXT_MAX_BYTES + 1 : search ? 0 : common_prefix(a, b);
    uint64_t key = mix(number, equal ? hash_span(b) : matched);
    uintptr_t word = expected_word(a, b);
    size_t index = tracer.log->text_count;
    if (mode == TRACE_RECHECK) {
        tracer.reproduced |= key == tracer.novel_key || mix(number, word) == tracer.novel_key;
    } else if ((mode & MODE_LOG_ALL || site->flags & (SITE_WATCHED | SITE_CHECKSUM)) &&
               index < TRACE_MAX_TEXTS) {
        struct text_pair *pair = &tracer.log->texts[index];
        tracer.log->text_count = index + 1;
        *pair = (struct text_pair){.size = {(uint8_t)a.size, (uint8_t)b.size}, .search = search};
        memcpy(pair->bytes[0], a.data, a.size);
        memcpy(pair->bytes[1], b.data, b.size);
        log_compare(site, (struct compare){index, !equal, number, 0, 0, 1, COMPARE_TEXT});
    }
    if (mode & MODE_FEEDBACK && equal && site->values < tracer.values_per_site &&
        bit_claim(tracer.memory->goals, goal_of(number, hash_span(b)))) {
        site->values++;
        note(key, site->flags & SITE_EQUAL ? RECORD_MATCH : RECORD_GOAL, MEAN_OPERANDS);
        site->flags |= SITE_EQUAL;
    } else if (mode & MODE_FEEDBACK && !equal && tracer.progress && matched > site->best_bits) {
        site->best_bits = (uint8_t)matched;
        note(key, RECORD_MATCH, MEAN_PROGRESS);
    }
    /* A parser that takes its next word from a table shows a new state by no new edge. */
    if (mode & MODE_FEEDBACK && tracer.progress && word && site->flags & SITE_EQUAL &&
        site->values < tracer.values_per_site &&
        bit_claim(tracer.memory->values, goal_of(number, word)) && !equal) {
        site->values++;
        note(mix(number, word), RECORD_MATCH, MEAN_PROGRESS);
    }
    tracer.mode = mode;
}

const struct compare *trace_log_find(const struct trace_log *log, const struct compare *like) {
    for (size_t i = 0; i < log->count; i++)
        if (log->compares[i].site == like->site &&
            log->compares[i].occurrence == like->occurrence && log->compares[i].kind == like->kind)
            return &log->compares[i];
    return NULL;
}
