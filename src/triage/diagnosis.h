/* Reads what a dying worker printed, and says what went wrong and where. */
#ifndef FUZZGATE_TRIAGE_DIAGNOSIS_H
#define FUZZGATE_TRIAGE_DIAGNOSIS_H

#include "engine/protocol.h"
#include "triage/symbols.h"

struct trace {
    const char *title;
    struct frames frames;
};

/* How a fault's place is found from its stacks. */
enum keying {
    KEYING_LINE,     /* the top of the first */
    KEYING_FUNCTION, /* likewise, but its line is a matter of chance */
    KEYING_SAMPLES,  /* what all have in common */
    KEYING_ROOT,     /* there is one sample: its outermost frames */
    KEYING_CYCLE,
    KEYING_PAIR,   /* the tops of the first two, in no order */
    KEYING_TARGET, /* it has no place */
};

struct fault {
    const char *class, *kind;
    const char *family; /* the same for all kinds that one defect can show as */
    const char *access; /* read, write, or NULL */
    const char *detail; /* follows the kind in the summary; may be NULL */
    enum keying keying;
    const char *reported_file; /* where a check says that it failed; may be NULL */
    unsigned reported_line;
    const char *key;      /* tells it from others where it has no frames; may be NULL */
    const char *smallest; /* a trace that shows it too; may be NULL */
    const char *fields;   /* for the finding, as a JSON object; may be NULL */
    struct trace *items;
    size_t count, capacity;

    /* Set by `signature_assign`. */
    const char *id, *signature, *summary;
    const char *place;    /* the signature without the kind */
    struct frames frames; /* the project's own, from the faulty one down */
};

struct faults {
    struct fault *items;
    size_t count, capacity;
};

struct death {
    enum cause cause;
    int wait_status;
    struct bytes log;
    uint64_t executions; /* of the process */
    bool has_tracebacks; /* it may be of Go or Python */
};

enum { MAX_FRAMES = 512 };

/* The first line of `text`, cut to the length of a summary. */
const char *short_copy(struct arena *arena, struct bytes text);
/* Its family is the kind too. */
void fault_set_kind(struct fault *fault, const char *kind, const char *class);

/* At least one. Only a leak report holds more. */
struct faults diagnose(struct arena *arena, struct symbols *symbols, struct death death);

/* The log, with names and lines in the place of addresses. */
void symbolise_log(struct symbols *symbols, struct bytes log, struct buffer *out);

#endif
