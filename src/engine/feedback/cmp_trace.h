/* Compare tracing: the compares of one execution, as in AFL++'s CmpLog, and what was new about
 * them, as in libFuzzer's value profile. */
#pragma once

#include "engine/basics.h"
#include "engine/means.h"
#include "engine/pool.h"

enum {
    TRACE_SITES = 1 << 16,
    TRACE_MAX_COMPARES = 1 << 13,
    TRACE_MAX_TEXTS = 1 << 10,
    TRACE_PER_SITE = 48, /* later compares at a site overwrite its last one */
    TEXT_MAX_BYTES = 64,
    GOAL_BITS = 1 << 22,
};

enum trace_mode {
    TRACE_OFF = 0,
    TRACE_WATCHED = 1,  /* log the compares at watched sites and at checksums */
    TRACE_FEEDBACK = 3, /* and look for novelty everywhere */
    TRACE_ALL = 7,      /* and log everything */
    TRACE_RECHECK = 8,  /* only see whether the last novel compare recurs */
};

enum compare_kind {
    COMPARE_VARIABLE,
    COMPARE_CONSTANT, /* `b` is the constant */
    COMPARE_SWITCH,   /* `b` points to the compiler's table of cases */
    COMPARE_REAL,     /* the operands are the bits of floats or doubles */
    COMPARE_TEXT,     /* `a` indexes `texts`; `b` is 0 if they are equal */
};

struct compare {
    uint64_t a, b;
    uint16_t site;
    uint8_t occurrence; /* at this site, in this execution */
    uint8_t streak;     /* how many compares at this site were equal just before */
    uint8_t width, kind;
};

struct text_pair {
    uint8_t size[2];
    uint8_t bytes[2][TEXT_MAX_BYTES];
    bool search; /* the second is looked for in the first */
};

struct trace_log {
    size_t count, text_count;
    struct compare compares[TRACE_MAX_COMPARES];
    struct text_pair texts[TRACE_MAX_TEXTS];
};

enum site_flag {
    SITE_WATCHED = 1,
    SITE_CHECKSUM = 2,
    SITE_EQUAL = 4,          /* has been seen equal */
    SITE_UNEQUAL = 8,        /* and has been seen unequal */
    SITE_INDEX_REPEATS = 16, /* its index has repeated, so it is not a loop counter */
    SITE_FOCUS = 32,         /* it is in a changed line, or has guarded one */
};

/* A compare instruction in the target. Distant ones may share a number. */
struct site {
    uint32_t execution; /* the last one that set the next three */
    uint16_t last;      /* its latest entry in the log */
    uint8_t occurrences, streak;
    uint8_t last_difference; /* of the operands, to detect loop counters */
    uint8_t flags;
    uint8_t best_bits, best_streak;
    uint16_t best_closeness, values;
};

struct trace_memory {
    uint32_t execution;
    struct site sites[TRACE_SITES];
    uint8_t goals[GOAL_BITS / 8];  /* site and value pairs that have been seen equal */
    uint8_t values[GOAL_BITS / 8]; /* those that have been seen at all */
};

/* Compiler callbacks take no context, so this is a global. */
struct tracer {
    enum trace_mode mode, wanted_mode; /* the first is on only while the harness runs */
    struct trace_memory *memory;
    struct trace_log *log;
    bool progress, values; /* which feedback is on */
    uint16_t values_per_site;
    uint64_t last_index, last_caller, input_size;
    uint64_t events, event_limit; /* of this execution */
    uint64_t usual_events;        /* of the input that was analysed last */
    enum record_kind
        novelty; /* the first of RECORD_GOAL, RECORD_MATCH and RECORD_STEP that applies, or 0 */
    enum mean novel_mean;
    uint64_t novel_key;
    uint16_t novel_site, site; /* the latter is the current one */
    bool reproduced;
};
extern struct tracer tracer;

void trace_begin(size_t input_size);

/* Sets SITE_FOCUS for the compares in this code. */
void trace_mark_focus(const uint8_t *code, size_t size);

/* Call when the last novelty did not reproduce. A flaky site soon stops counting. */
void trace_mark_flaky(void);

/* For a compare that the program has recorded itself. `kind` is COMPARE_VARIABLE or _CONSTANT. */
void trace_integers(const void *caller, uint64_t a, uint64_t b, uint8_t width, uint8_t kind);

/* For the hooks of memcmp and similar functions. The spans cover the bytes that may be read. */
void trace_text(const void *caller, struct span a, struct span b, bool equal, bool search);

/* The compare at the same site and occurrence in `log`; NULL if there is none. */
const struct compare *trace_log_find(const struct trace_log *log, const struct compare *like);

static inline size_t goal_of(uint16_t site, uint64_t value) {
    return mix(site, value) % GOAL_BITS;
}

static inline struct span text_side(const struct text_pair *pair, int side) {
    return (struct span){pair->bytes[side], pair->size[side]};
}

static inline bool compare_is_equal(const struct compare *compare) {
    return compare->kind == COMPARE_TEXT ? compare->b == 0 : compare->a == compare->b;
}

/* The cases of a switch: their number, the width in bits, and then the values. */
static inline const uint64_t *compare_cases(const struct compare *compare) {
    return (const uint64_t *)(uintptr_t)compare->b;
}
