/* A file that the gate makes for a command or a program, and that their workers map and fill in. It
 * says what they did with their inputs, which an exit status or coverage alone does not show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INPUT_RECORD_VARIABLE "FUZZGATE_INPUT_RECORD"

enum { INPUT_RECORD_TEXT_BYTES = 512 };

struct span;

/* An input is taken if it was read and not refused. The texts may lack their NUL. */
struct input_record {
    uint8_t opened;
    uint8_t read_input, took_input, took_seed, refused_seed;
    uint8_t started_all;  /* on some input, no process ended as if its program were missing */
    uint8_t failed_start; /* on some input, one did */
    uint8_t refusal_status;
    char refusal[INPUT_RECORD_TEXT_BYTES];   /* the end of stderr, when it refused an input */
    char not_found[INPUT_RECORD_TEXT_BYTES]; /* the line that says a program is missing */
    uint64_t seed_count;
    uint64_t seeds[]; /* their `hash_span`, sorted; promoted findings are not among them */
};

static inline int input_record_order(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* NULL if no gate asks for one. */
struct input_record *input_record_map(void);

/* Keeps the end of `text`. */
void input_record_set_text(char field[INPUT_RECORD_TEXT_BYTES], struct span text);

/* Whether `input_record_note` can add nothing that matters. */
static inline bool input_record_is_settled(const struct input_record *record) {
    return record->took_input && (record->took_seed || !record->seed_count);
}

/* Notes an input that ran without a crash. A `status` other than 0 is a refusal. */
void input_record_note(struct input_record *record, struct span input, bool was_read, int status,
                       struct span printed);
